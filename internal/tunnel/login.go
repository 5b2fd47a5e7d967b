package tunnel

import (
	"cmp"
	"context"
	"errors"
	"net"

	"golang.org/x/crypto/ssh"

	"github.com/millrace/millrace/internal/endpoint"
	"github.com/millrace/millrace/internal/fault"
	"github.com/millrace/millrace/internal/secret"
)

var errServer = errors.New("SSH server")

// Login has credentials that win over those in a server's URL.
type Login struct {
	User     string
	Password secret.Value
	// Key is a private key's text.
	Key secret.Value
}

// Connect logs in to an SSH server that is itself the destination. Its URL takes
// the same ssh_ options as a database's, and its host key is checked alike.
func Connect(ctx context.Context, at endpoint.Endpoint, login Login) (*ssh.Client, error) {
	options := at.URL.Query()
	if err := checkOptions(at, options, optionNames[1:]); err != nil {
		return nil, err
	}
	password, _ := at.URL.User.Password()
	server := &bastion{
		role: errServer, setting: "the host and port", address: sshAddress(at.URL), refused: at.Refused,
		user: cmp.Or(login.User, at.URL.User.Username()), password: cmp.Or(login.Password.Reveal(), password),
	}
	if server.user == "" {
		return nil, fault.Usagef("there is no user for %s; write %s://USER@HOST", at, at.Scheme)
	}
	if pem := login.Key.Reveal(); pem != "" {
		var err error
		if server.key, err = parseKey([]byte(pem), "in the secret", options.Get("ssh_passphrase")); err != nil {
			return nil, err
		}
		options.Del("ssh_key")
	}
	if err := server.readKeys(at, options); err != nil {
		return nil, err
	}
	return server.connect(ctx, &net.Dialer{Timeout: connectTimeout, KeepAlive: keepAliveEvery})
}

func (b *bastion) ownLogins() (logins []ssh.AuthMethod) {
	if b.key != nil {
		logins = append(logins, ssh.PublicKeys(b.key))
	}
	if b.password == "" {
		return logins
	}
	// Many servers ask for the password only as a prompt.
	return append(logins, ssh.Password(b.password), ssh.KeyboardInteractive(func(_, _ string, prompts []string, _ []bool) ([]string, error) {
		answers := make([]string, len(prompts))
		if len(answers) == 1 {
			answers[0] = b.password
		}
		return answers, nil
	}))
}
