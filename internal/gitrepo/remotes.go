package gitrepo

import (
	"bytes"
	"errors"
	"io/fs"
	"net/netip"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/go-git/go-billy/v5"
	"github.com/go-git/go-billy/v5/util"
	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/format/config"
	"github.com/go-git/go-git/v5/plumbing/transport"
	"golang.org/x/crypto/ssh"

	"github.com/millrace/millrace/internal/fault"
	"github.com/millrace/millrace/internal/workspace"
)

// Remote is one of Git's, with the names of the secrets that sign in there. Those are kept beside it in .git/config.
type Remote struct {
	Name             string   `json:"name,omitempty" readOnly:"true"`
	URL              string   `json:"url" example:"git@github.com:shop/warehouse.git"`
	Username         string   `json:"username,omitempty" doc:"With a token; git by default"`
	TokenSecret      string   `json:"tokenSecret,omitempty" doc:"For https"`
	KeySecret        string   `json:"keySecret,omitempty" doc:"For SSH: the secret that holds a private key"`
	PassphraseSecret string   `json:"passphraseSecret,omitempty"`
	KnownHosts       []string `json:"knownHosts,omitempty" doc:"Lines as ssh-keyscan prints them; left out, the server's ~/.ssh/known_hosts"`
}

const knownHostKey = "millrace-known-host"

type configKey struct {
	name  string
	value *string
}

func (r *Remote) keys() []configKey {
	return []configKey{
		{"url", &r.URL}, {"millrace-username", &r.Username}, {"millrace-token-secret", &r.TokenSecret},
		{"millrace-key-secret", &r.KeySecret}, {"millrace-passphrase-secret", &r.PassphraseSecret},
	}
}

// config is read raw, since go-git's own model writes back other keys than it has read.
func (r *Repo) config() (*config.Config, error) {
	text, err := util.ReadFile(r.gitDir, "config")
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	settings := config.New()
	return settings, config.NewDecoder(bytes.NewReader(text)).Decode(settings)
}

// Remotes lists them. A URL may have a password in it.
func (r *Repo) Remotes() (remotes []Remote, _ error) {
	settings, err := r.config()
	if err != nil {
		return nil, err
	}
	for _, section := range settings.Section("remote").Subsections {
		remote := Remote{Name: section.Name, KnownHosts: section.OptionAll(knownHostKey)}
		for _, key := range remote.keys() {
			*key.value = section.Option(key.name)
		}
		remotes = append(remotes, remote)
	}
	return remotes, nil
}

// Remote gives one by name, or for a blank name origin or else the first.
func (r *Repo) Remote(name string) (Remote, error) {
	remotes, err := r.Remotes()
	switch i := slices.IndexFunc(remotes, func(o Remote) bool { return o.Name == name || name == "" && o.Name == "origin" }); {
	case err != nil:
		return Remote{}, err
	case i >= 0 || name == "" && len(remotes) > 0:
		return remotes[max(i, 0)], nil
	}
	return Remote{}, workspace.Missingf("the repository has no such remote; add one")
}

var (
	remoteName = regexp.MustCompile(`^\w[\w-]*$`)
	// A login before an https host is a token as often as not.
	httpLogin = regexp.MustCompile(`(?i)^(https?://)[^/]*@|^(\w+://[^/:]*):[^/]*(@)`)
)

// WithoutLogin gives a URL that may be shown.
func WithoutLogin(url string) string { return httpLogin.ReplaceAllString(url, "$1$2$3") }

// endpoint refuses a folder, which would lead out of the project.
func (r Remote) endpoint() (*transport.Endpoint, error) {
	at, err := transport.NewEndpoint(r.URL)
	if err != nil || !slices.Contains([]string{"https", "http", "ssh"}, at.Protocol) || at.Host == "" {
		return nil, fault.Usagef("a remote's URL is https://HOST/PATH, ssh://USER@HOST/PATH or USER@HOST:PATH")
	}
	address, _ := netip.ParseAddr(strings.Trim(at.Host, "[]"))
	if at.Protocol == "http" && r.TokenSecret != "" && !address.IsLoopback() && at.Host != "localhost" {
		return nil, fault.Usagef("http would show the token to the network; use https")
	}
	return at, nil
}

func (r Remote) check() error {
	if !remoteName.MatchString(r.Name) {
		return fault.Usagef("a remote's name has letters, digits, _ and -")
	}
	for _, key := range r.keys() {
		if strings.ContainsFunc(*key.value, unicode.IsControl) {
			return fault.Usagef("a remote's settings are each one line of text")
		}
	}
	for _, line := range r.KnownHosts {
		if _, _, _, _, _, err := ssh.ParseKnownHosts([]byte(line)); err != nil || strings.ContainsFunc(line, unicode.IsControl) {
			return fault.Usagef("each of knownHosts is one line of HOST TYPE KEY, as ssh-keyscan prints it")
		}
	}
	if WithoutLogin(r.URL) != r.URL {
		return fault.Usagef("take the login out of the URL; store the token as a secret, and name that as tokenSecret")
	}
	_, err := r.endpoint()
	return err
}

func (r *Repo) changeRemotes(change func(*config.Section)) error {
	return r.replaceLocked("config", func(out billy.File) error {
		settings, err := r.config()
		if err != nil {
			return err
		}
		change(settings.Section("remote"))
		return config.NewEncoder(out).Encode(settings)
	})
}

// SetRemote adds or replaces one.
func (r *Repo) SetRemote(remote Remote) error {
	if err := remote.check(); err != nil {
		return err
	}
	return r.changeRemotes(func(remotes *config.Section) {
		section := remotes.Subsection(remote.Name).RemoveOption(knownHostKey)
		for _, key := range remote.keys() {
			if section.RemoveOption(key.name); *key.value != "" {
				section.AddOption(key.name, *key.value)
			}
		}
		for _, line := range remote.KnownHosts {
			section.AddOption(knownHostKey, line)
		}
		if !section.HasOption("fetch") {
			section.AddOption("fetch", fetchSpec(remote.Name))
		}
	})
}

func fetchSpec(remote string) string { return "+refs/heads/*:refs/remotes/" + remote + "/*" }

// DeleteRemote removes one, with what has been fetched of its branches.
func (r *Repo) DeleteRemote(name string) error {
	if _, err := r.Remote(name); err != nil {
		return err
	}
	err := r.changeRemotes(func(remotes *config.Section) { remotes.RemoveSubsection(name) })
	if err != nil {
		return err
	}
	return r.eachFetched(name, func(ref *plumbing.Reference) error { return r.git.Storer.RemoveReference(ref.Name()) })
}

func (r *Repo) eachFetched(remote string, do func(*plumbing.Reference) error) error {
	refs, err := r.git.References()
	if err != nil {
		return err
	}
	return refs.ForEach(func(ref *plumbing.Reference) error {
		if strings.HasPrefix(ref.Name().String(), "refs/remotes/"+remote+"/") {
			return do(ref)
		}
		return nil
	})
}
