package queries

import (
	"cmp"
	"fmt"
	"maps"
	"net/url"
	"strings"

	"github.com/millrace/millrace/internal/endpoint"
	"github.com/millrace/millrace/internal/job"
	"github.com/millrace/millrace/internal/orchestrate"
)

var (
	usernameField = job.Field{Key: "username", Aliases: []string{"user"}, Help: "In place of the URL's user."}
	passwordField = job.Field{Key: "password", Type: job.Secret, Help: "In place of the URL's password."}
	tunnelField   = job.Field{Key: "sshTunnel", Locates: true, Help: "A bastion: `USER@HOST:PORT`, or the name of a connection whose URL is `ssh://USER@HOST:PORT`."}
	optionsField  = job.Field{Key: "connectionOptions", Aliases: []string{"jdbcOptions"}, Type: job.Rows, Help: "Further options of the URL.", Cells: []job.Field{
		{Key: "name", Aliases: []string{"parameter"}, Required: true, Help: "A [JDBC option](queries.md#connecting)."},
		{Key: "value", Locates: true, Help: "Its value."},
	}}
)

// address is a step's way to a database, as its parameters give it.
type address struct {
	// login has usernameField and passwordField, and the field that key names.
	login job.Params
	key   string
	// place is a JDBC URL, one of Millrace's own, or a connection's name.
	place string
	// route has tunnelField and optionsField.
	route job.Params
}

// connection is a resolved address.
type connection struct {
	at endpoint.Endpoint
	driver
	zeroDatesAreNull bool
}

// resolve connects to nothing.
func (a address) resolve(s *orchestrate.Step) (c connection, err error) {
	place := strings.TrimSpace(a.place)
	isJDBC := strings.HasPrefix(strings.ToLower(place), "jdbc:")
	if isJDBC {
		c.at, c.driver, err = parseJDBC(place, s.Dir())
	} else if c.at, err = s.Services.Connection(place); err == nil {
		var found bool
		if c.driver, found = findDriver(func(d driver) bool { return d.scheme == c.at.Scheme }); !found {
			err = fmt.Errorf("%s is not a database that this version can query", c.at)
		}
	}
	if err != nil {
		return c, a.login.Errorf(a.key, "%v", err)
	}
	if c.at.URL == nil {
		return c, nil
	}
	return c, a.complete(s, &c, isJDBC)
}

// complete puts the login, the options and the bastion into a server's URL.
func (a address) complete(s *orchestrate.Step, c *connection, isJDBC bool) error {
	own, err := url.ParseQuery(c.at.URL.RawQuery)
	if err != nil {
		return a.login.Errorf(a.key, "the URL's options are malformed: join them with &, and percent-encode %% and ;")
	}
	o := &options{given: map[string]option{}, out: own}
	if isJDBC {
		o.out = url.Values{}
		for name := range own {
			o.given[strings.ToLower(name)] = option{name, own.Get(name)}
		}
	}
	for _, row := range a.route.Rows(optionsField.Key) {
		o.given[strings.ToLower(row.Text("name"))] = option{row.Text("name"), row.Text("value")}
	}
	u := *c.at.URL
	password, _ := u.User.Password()
	u.User = userinfo(cmp.Or(a.login.Text(usernameField.Key), o.take("user"), u.User.Username()), cmp.Or(a.login.Text(passwordField.Key), o.take("password"), password))
	if err := a.tunnel(s, o); err != nil {
		return a.route.Errorf(tunnelField.Key, "%v", err)
	}
	o.keep("sslrootcert sslcert sslkey ssh ssh_key ssh_passphrase ssh_known_hosts")
	c.translate(o)
	if err := o.refuseRest(); err != nil {
		return a.login.Errorf(a.key, "%v", err)
	}
	u.RawQuery = o.out.Encode()
	c.at = c.at.RenewedBy(nil) // which would bring back the connection's own login
	c.at.URL, c.zeroDatesAreNull = &u, o.zeroDatesAreNull
	return nil
}

func userinfo(user, password string) *url.Userinfo {
	switch {
	case password != "":
		return url.UserPassword(user, password)
	case user != "":
		return url.User(user)
	}
	return nil
}

func (a address) tunnel(s *orchestrate.Step, o *options) error {
	bastion := a.route.Text(tunnelField.Key)
	if bastion == "" || strings.EqualFold(bastion, "None") {
		return nil
	}
	if strings.Contains(bastion, "@") && !strings.Contains(bastion, "://") {
		bastion = "ssh://" + bastion
	}
	at, err := s.Services.Connection(bastion)
	if err != nil {
		return err
	}
	if at.Scheme != "ssh" {
		return fmt.Errorf("%s is no bastion: write ssh://USER@HOST:PORT?ssh_key=FILE", at)
	}
	maps.Copy(o.out, at.URL.Query())
	o.set("ssh", at.URL.User.Username()+"@"+at.URL.Host)
	return nil
}

// nameOf is how lineage knows a connection: by its name, or else by its URL without the login.
func nameOf(place string, at endpoint.Endpoint) string {
	if strings.Contains(place, ":") {
		return at.String()
	}
	return place
}
