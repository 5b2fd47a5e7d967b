package gitrepo

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"strconv"
	"strings"
	"time"

	gogit "github.com/go-git/go-git/v5"
	"github.com/go-git/go-git/v5/config"
	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/transport"
	githttp "github.com/go-git/go-git/v5/plumbing/transport/http"
	gitssh "github.com/go-git/go-git/v5/plumbing/transport/ssh"
	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/knownhosts"

	"github.com/millrace/millrace/internal/fault"
	"github.com/millrace/millrace/internal/secret"
)

const connectTimeout = 30 * time.Second

// Link is a remote with its login.
type Link struct {
	*Repo
	name   string
	remote *gogit.Remote
	login  transport.AuthMethod
}

// Link reads a remote's secrets, and does not yet connect. A blank name is as for Remote.
func (r *Repo) Link(name string, secrets *secret.Store) (*Link, error) {
	remote, err := r.Remote(name)
	if err != nil {
		return nil, err
	}
	at, err := remote.endpoint()
	if err != nil {
		return nil, err
	}
	link := &Link{Repo: r, name: remote.Name, remote: gogit.NewRemote(r.git.Storer, &config.RemoteConfig{
		Name: remote.Name, URLs: []string{remote.URL}, Fetch: []config.RefSpec{config.RefSpec(fetchSpec(remote.Name))},
	})}
	if at.Protocol == "ssh" {
		link.login, err = remote.sshLogin(at, secrets)
		return link, err
	}
	secrets.Add(cmp.Or(at.Password, at.User)) // the git program may have put a token there
	if remote.TokenSecret != "" {
		var token secret.Value
		token, err = secrets.Get(remote.TokenSecret)
		link.login = &githttp.BasicAuth{Username: cmp.Or(remote.Username, "git"), Password: token.Reveal()}
	}
	return link, err
}

type sshLogin struct{ gitssh.PublicKeys }

func (l *sshLogin) ClientConfig() (*ssh.ClientConfig, error) {
	settings, err := l.PublicKeys.ClientConfig()
	if err == nil {
		settings.Timeout = connectTimeout
	}
	return settings, err
}

func (r Remote) sshLogin(at *transport.Endpoint, secrets *secret.Store) (transport.AuthMethod, error) {
	if r.KeySecret == "" {
		return nil, fault.Usagef("the remote %s needs a key; store a private key as a secret, and name that as keySecret", r.Name)
	}
	key, err := secrets.Get(r.KeySecret)
	var passphrase secret.Value
	if err == nil && r.PassphraseSecret != "" {
		passphrase, err = secrets.Get(r.PassphraseSecret)
	}
	if err != nil {
		return nil, err
	}
	keys, err := gitssh.NewPublicKeys(cmp.Or(at.User, "git"), []byte(key.Reveal()), passphrase.Reveal())
	if err != nil {
		return nil, fault.Usagef("the secret %s is no private key in OpenSSH or PEM format, or needs another passphraseSecret", r.KeySecret)
	}
	var files []string // none means the user's own
	if len(r.KnownHosts) > 0 {
		file, err := os.CreateTemp("", "millrace-hosts-") // the library reads only files
		if err != nil {
			return nil, err
		}
		defer os.Remove(file.Name())
		_, err = file.WriteString(strings.Join(r.KnownHosts, "\n") + "\n")
		if files = append(files, file.Name()); errors.Join(err, file.Close()) != nil {
			return nil, fmt.Errorf("cannot write %s; make room there", file.Name())
		}
	}
	hosts, err := gitssh.NewKnownHostsDb(files...)
	if err != nil {
		return nil, fault.Usagef("the host key of %s cannot be checked; verify it, and give the remote that as knownHosts (ssh-keyscan prints it)", at.Host)
	}
	keys.HostKeyCallback = hosts.HostKeyCallback()
	keys.HostKeyAlgorithms = hosts.HostKeyAlgorithms(net.JoinHostPort(strings.Trim(at.Host, "[]"), strconv.Itoa(cmp.Or(at.Port, 22))))
	return &sshLogin{*keys}, nil
}

// transfer returns when the context ends, which go-git heeds everywhere but in an SSH handshake.
func (l *Link) transfer(ctx context.Context, work func() error) error {
	done := make(chan error, 1)
	go func() { done <- work() }()
	select {
	case err := <-done:
		return l.explain(err)
	case <-ctx.Done():
		return l.explain(ctx.Err())
	}
}

func (l *Link) explain(err error) error {
	switch {
	case err == nil, errors.Is(err, gogit.NoErrAlreadyUpToDate), errors.Is(err, transport.ErrEmptyRemoteRepository):
		return nil
	case errors.As(err, new(*knownhosts.KeyError)), errors.As(err, new(*knownhosts.RevokedError)):
		return fmt.Errorf("the remote %s has a host key that is unknown or has changed; verify it before you put it into knownHosts", l.name)
	case errors.Is(err, transport.ErrAuthenticationRequired), errors.Is(err, transport.ErrAuthorizationFailed), strings.Contains(err.Error(), "unable to authenticate"):
		return fmt.Errorf("the remote %s refused the login; check its token or key, and what that may do there", l.name)
	}
	return fmt.Errorf("the remote %s: %w", l.name, err)
}

// Fetch learns of the remote's branches, and changes no file.
func (l *Link) Fetch(ctx context.Context) error {
	// go-git cannot move a reference that is only among the packed ones, as after git clone.
	if err := l.eachFetched(l.name, l.git.Storer.SetReference); err != nil {
		return err
	}
	return l.transfer(ctx, func() error {
		return l.remote.FetchContext(ctx, &gogit.FetchOptions{RemoteName: l.name, Auth: l.login})
	})
}

// Push sends the current branch to the remote's of that name, and never replaces a commit there.
func (l *Link) Push(ctx context.Context) error {
	at, err := l.onBranch()
	if err != nil || at.commit == nil {
		return cmp.Or(err, refusef("there is no commit to push; make the first one"))
	}
	if err := l.Fetch(ctx); err != nil {
		return err
	}
	theirs, err := l.tip(plumbing.NewRemoteReferenceName(l.name, at.branch()))
	if err != nil {
		return err
	}
	if _, behind, err := distance(at.commit, theirs); err != nil || behind > 0 {
		return cmp.Or(err, refusef("%s/%s has commits that this branch lacks; pull first", l.name, at.branch()))
	}
	return l.transfer(ctx, func() error {
		return l.remote.PushContext(ctx, &gogit.PushOptions{RemoteName: l.name, Auth: l.login, RefSpecs: []config.RefSpec{config.RefSpec(at.ref + ":" + at.ref)}})
	})
}
