package settings

import (
	"cmp"
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/millrace/millrace/internal/endpoint"
	"github.com/millrace/millrace/internal/fault"
	"github.com/millrace/millrace/internal/secret"
	"github.com/millrace/millrace/internal/yamledit"
)

// Connection is a URL in its parts. Any text may hold ${secret.NAME}.
type Connection struct {
	Type     string    `json:"type,omitempty" pattern:"^[a-zA-Z][a-zA-Z0-9+.-]*$" doc:"The URL's scheme" example:"postgres"`
	Host     string    `json:"host,omitempty"`
	Port     string    `json:"port,omitempty"`
	Database string    `json:"database,omitempty" doc:"All that follows the host"`
	Path     string    `json:"path,omitempty" doc:"Of a file or a folder, or a bucket with a path in it, in place of host and database"`
	User     string    `json:"user,omitempty"`
	Password *Password `json:"password,omitempty"`
	TLS      TLS       `json:"tls,omitzero"`
	Bastion  Bastion   `json:"bastion,omitzero"`

	Options       map[string]string    `json:"options,omitempty" doc:"The URL's other options"`
	SecretOptions map[string]*Password `json:"secretOptions,omitempty" doc:"Those that are passwords"`
	URL           *Password            `json:"url,omitempty" doc:"In place of all else: a URL that is a secret as a whole"`
}

// TLS has paths of files on the machine that connects.
type TLS struct {
	Mode     string `json:"mode,omitempty" enum:"disable,allow,prefer,require,verify-ca,verify-full"`
	RootCert string `json:"rootCert,omitempty"`
	Cert     string `json:"cert,omitempty"`
	Key      string `json:"key,omitempty"`
}

// Bastion is an SSH server on the way.
type Bastion struct {
	Login      string    `json:"login,omitempty" example:"tunnel@bastion.example.com:22"`
	Key        string    `json:"key,omitempty" doc:"The path of a private key"`
	Passphrase *Password `json:"passphrase,omitempty"`
	KnownHosts string    `json:"knownHosts,omitempty" doc:"The path of a file with its host key"`
}

const passphraseOption = "ssh_passphrase"

// namedOptions are those that have fields.
func (c *Connection) namedOptions() map[string]*string {
	return map[string]*string{
		"sslmode": &c.TLS.Mode, "sslrootcert": &c.TLS.RootCert, "sslcert": &c.TLS.Cert, "sslkey": &c.TLS.Key,
		"ssh": &c.Bastion.Login, "ssh_key": &c.Bastion.Key, "ssh_known_hosts": &c.Bastion.KnownHosts,
	}
}

// net/url refuses the braces of ${secret.NAME}.
var (
	serverURL = regexp.MustCompile(`^([a-zA-Z][a-zA-Z0-9+.-]*)://(?:([^:/?#]*?)(?::([^/?#]*))?@)?(\[[^\]]*\]|[^:/?#@]*)(?::(\d+|\$\{[^}]*\}))?(?:/([^?#@]*))?(?:\?(.*))?$`)
	fileURL   = regexp.MustCompile(`(?i)^(sqlite3?|duckdb):(.+)$`)
	// A bucket's keys and a glob's signs are taken as they are written, so these have no escapes and no options.
	storageURL = regexp.MustCompile(`(?i)^(file|s3|gs|azure)://([^@/]*(?:/.*)?)$`)
)

// hidden has a URL's passwords as they are written: the user's under "", and the others by their options.
type hidden map[string]string

func unescape(text string) string {
	plain, err := url.PathUnescape(text)
	if err != nil {
		return text
	}
	return plain
}

// parseConnection takes what it cannot cut up for a secret, as there is no telling where its password is.
func parseConnection(text string) (Connection, hidden) {
	if m := fileURL.FindStringSubmatch(text); m != nil {
		return Connection{Type: m[1], Path: m[2]}, nil
	}
	if m := storageURL.FindStringSubmatch(text); m != nil {
		return Connection{Type: m[1], Path: m[2]}, nil
	}
	m := serverURL.FindStringSubmatch(text)
	if m == nil {
		return Connection{URL: passwordOf(text)}, nil
	}
	c := Connection{
		Type: m[1], User: unescape(m[2]), Password: passwordOf(m[3]), Host: unescape(strings.Trim(m[4], "[]")), Port: m[5], Database: unescape(m[6]),
		Options: map[string]string{}, SecretOptions: map[string]*Password{},
	}
	passwords := hidden{"": m[3]}
	for option := range strings.SplitSeq(m[7], "&") {
		key, written, _ := strings.Cut(option, "=")
		value := unescape(strings.ReplaceAll(written, "+", " "))
		switch key = unescape(key); {
		case key == "":
		case key == passphraseOption:
			c.Bastion.Passphrase, passwords[key] = passwordOf(written), written
		case secret.IsSensitive(key) && written != "":
			c.SecretOptions[key], passwords[key] = passwordOf(written), written
		case c.namedOptions()[key] != nil:
			*c.namedOptions()[key] = value
		default:
			c.Options[key] = value
		}
	}
	return c, passwords
}

// Outline gives a connection's name, a path or a URL without all that might be a password, for those who may not read the file.
func Outline(text string) string {
	if !strings.ContainsAny(text, ":@=") {
		return text
	}
	c, _ := parseConnection(text)
	if c.URL != nil {
		return secret.Mask
	}
	path, _, _ := strings.Cut(c.Path, "?")
	bare, _ := Connection{Type: c.Type, Host: c.Host, Port: c.Port, Database: c.Database, Path: path}.url("", new(vault)) // blank on an error
	return bare
}

func readConnections(owner *yaml.Node) map[string]Connection {
	all := map[string]Connection{}
	for _, entry := range yamledit.Entries(yamledit.Get(owner, "connections")) {
		all[entry.Key], _ = parseConnection(yamledit.TextAt(entry.Value))
	}
	return all
}

// readable undoes the escapes that a path or an option's value does not need.
var readable = strings.NewReplacer("%2F", "/", "%3A", ":", "%2C", ",").Replace

// url writes a connection in place of an old one.
func (c Connection) url(old string, v *vault) (string, error) {
	was, passwords := parseConnection(old)
	v.moved = was.Host != c.Host || was.Port != c.Port || was.User != c.User
	switch {
	case c.URL != nil && c.Type == "" && (was.URL != nil || *c.URL != Password{}):
		if v.spell != nil {
			v.spell = func(whole string) string { return whole }
		}
		text := v.written(c.URL, "url", old)
		return text, v.err
	case c.Type == "" || c.URL != nil:
		return "", fault.Usagef("a connection needs either its type, such as postgres, or a url with a value or a secret")
	case fileURL.MatchString(c.Type + ":x"):
		return c.Type + ":" + c.Path, nil
	case c.Path != "" && storageURL.MatchString(c.Type+"://"+c.Path):
		return c.Type + "://" + c.Path, nil
	case c.Path != "":
		return "", fault.Usagef("only sqlite, duckdb, file and buckets take a path, and that has no login; give host and database")
	}
	text := c.Type + "://"
	if password := v.written(c.Password, "password", passwords[""]); password != "" {
		text += secret.EscapeURL(c.User) + ":" + password + "@"
	} else if c.User != "" {
		text += secret.EscapeURL(c.User) + "@"
	}
	if host := strings.ReplaceAll(secret.EscapeURL(c.Host), "%3A", ":"); strings.Count(host, ":") > 1 {
		text += "[" + host + "]"
	} else {
		text += host
	}
	if c.Port != "" {
		text += ":" + secret.EscapeURL(c.Port)
	}
	if c.Database != "" {
		text += "/" + readable(secret.EscapeURL(c.Database))
	}
	options, err := c.options(passwords, v)
	return strings.TrimSuffix(text+"?"+options, "?"), cmp.Or(err, v.err)
}

func (c Connection) options(old hidden, v *vault) (string, error) {
	written := map[string]string{passphraseOption: v.written(c.Bastion.Passphrase, passphraseOption, old[passphraseOption])}
	write := func(key, value string) {
		written[key] = strings.ReplaceAll(readable(secret.EscapeURL(value)), "%40", "@")
	}
	for key, value := range c.namedOptions() {
		write(key, *value)
	}
	for key, value := range c.Options {
		if secret.IsSensitive(key) && value != "" && secret.NameIn(value) == "" {
			return "", fault.Usagef("the option %s would be written into the file; give it among secretOptions", key)
		}
		write(key, value)
	}
	for key, password := range c.SecretOptions {
		if !secret.IsSensitive(key) && password != nil && password.Secret == "" && password.Value == "" {
			return "", fault.Usagef("the option %s needs a value or a secret", key)
		}
		written[key] = v.written(password, key, old[key])
	}
	var pairs []string
	for _, key := range slices.Sorted(maps.Keys(written)) {
		if written[key] != "" {
			pairs = append(pairs, secret.EscapeURL(key)+"="+written[key])
		}
	}
	return strings.Join(pairs, "&"), nil
}

// SetConnection adds or replaces one, without connecting.
func (f *File) SetConnection(at Place, c Connection) error {
	text, err := c.url(yamledit.TextAt(f.root, at...), &vault{file: f, at: at})
	if err == nil {
		err = f.checkURL(text, c)
	}
	if err == nil {
		f.root = yamledit.Set(f.root, yamledit.Text(text), at...)
	}
	return err
}

func (f *File) checkURL(text string, c Connection) (err error) {
	if c.URL != nil {
		text = c.URL.Value // one that stays cannot be judged here
	} else {
		anyValue := secret.NewStore(func(string) (string, bool) { return "1", true })
		text, err = anyValue.ExpandURL(text)
	}
	if err == nil && text != "" && !storageURL.MatchString(text) {
		_, err = endpoint.Parse(text, f.dir)
	}
	return err
}

// TrialURL gives the URL of a connection's form in an environment, with new passwords spelled out. It changes nothing.
func (f *File) TrialURL(environment, name string, c Connection) (string, error) {
	own := yamledit.TextAt(f.root, "environments", cmp.Or(environment, f.project.EnvironmentNames()[0]), "connections", name)
	return c.url(cmp.Or(own, yamledit.TextAt(f.root, "connections", name)), &vault{spell: secret.PercentEncode})
}
