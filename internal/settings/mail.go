package settings

import (
	"cmp"
	"net/mail"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/millrace/millrace/internal/fault"
	"github.com/millrace/millrace/internal/secret"
	"github.com/millrace/millrace/internal/yamledit"
)

// Mail has the keys of a mail section. Any text may hold ${secret.NAME}.
type Mail struct {
	Host     string    `json:"host,omitempty"`
	Port     string    `json:"port,omitempty"`
	Security string    `json:"security,omitempty" enum:"starttls,tls,none"`
	Username string    `json:"username,omitempty"`
	Password *Password `json:"password,omitempty"`
	CAFile   string    `json:"caFile,omitempty"`
	From     string    `json:"from,omitempty"`
	ReplyTo  string    `json:"replyTo,omitempty"`
}

func readMail(owner *yaml.Node) *Mail {
	if yamledit.IsEmpty(yamledit.Get(owner, "mail")) {
		return nil
	}
	text := func(key string) string { return yamledit.TextAt(owner, "mail", key) }
	return &Mail{
		Host: text("host"), Port: text("port"), Security: strings.ToLower(text("security")), Username: text("username"),
		Password: passwordOf(text("password")), CAFile: text("caFile"), From: text("from"), ReplyTo: text("replyTo"),
	}
}

// SetMail adds or replaces a mail section, without connecting.
func (f *File) SetMail(at Place, m Mail) error {
	if port, err := strconv.ParseUint(m.Port, 10, 16); m.Port != "" && secret.NameIn(m.Port) == "" && (err != nil || port == 0) {
		return fault.Usagef("the port must be a number from 1 to 65535")
	}
	for _, address := range []string{m.From, m.ReplyTo} {
		if _, err := mail.ParseAddressList(address); err != nil && address != "" && !strings.Contains(address, "${") {
			return fault.Usagef("%q is no address; write name@example.com, or Name <name@example.com>", address)
		}
	}
	old := yamledit.Get(f.root, at...)
	v := &vault{file: f, at: at, moved: m.Host != yamledit.TextAt(old, "host") || m.Username != yamledit.TextAt(old, "username")}
	password := v.written(m.Password, "password", yamledit.TextAt(old, "password"))
	m.Password = nil
	node, err := yamledit.Of(m)
	if password != "" {
		node = yamledit.Set(node, yamledit.Text(password), "password")
	}
	f.root = yamledit.Put(f.root, node, at...)
	return cmp.Or(err, v.err)
}
