// Package endpoint parses the URLs that name sources and targets. An Endpoint
// prints without its credentials, so it is safe in any message.
package endpoint

import (
	"net/url"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/millrace/millrace/internal/fault"
)

// Endpoint is a server (URL is set) or a local database file (Path is set).
type Endpoint struct {
	Scheme string
	URL    *url.URL
	Path   string // absolute
	// Dir is what relative paths resolve against, those in the URL's options too.
	Dir string
	// Settings are those that a URL cannot hold, in a type that the scheme's connector knows.
	Settings any

	// renew is nil unless it has secrets that may be rotated. As a pointer, it lets endpoints be compared.
	renew *renewal
}

var (
	schemePattern = regexp.MustCompile(`^[a-zA-Z][a-zA-Z0-9+.-]*$`)
	fileSchemes   = map[string]bool{"sqlite": true, "duckdb": true}
	aliases       = map[string]string{"postgresql": "postgres", "mariadb": "mysql", "sqlite3": "sqlite"}
)

const forms = "write postgres://USER:PASSWORD@HOST:PORT/DATABASE, the same with mysql://, sqlite:PATH or duckdb:PATH"

// Parse reads a URL. Errors never repeat the text, which may hold a password.
func Parse(text, dir string) (Endpoint, error) {
	scheme, rest, found := strings.Cut(strings.TrimSpace(text), ":")
	if !found || !schemePattern.MatchString(scheme) {
		return Endpoint{}, fault.Usagef("not a URL: %s", forms)
	}
	e := Endpoint{Scheme: strings.ToLower(scheme), Dir: dir}
	if alias, ok := aliases[e.Scheme]; ok {
		e.Scheme = alias
	}
	if fileSchemes[e.Scheme] {
		path := strings.TrimPrefix(rest, "//")
		if path == "" {
			return Endpoint{}, fault.Usagef("the URL names no file: write %s:PATH", e.Scheme)
		}
		var err error
		e.Path, err = filepath.Abs(e.Resolve(path))
		return e, err
	}
	if !strings.HasPrefix(rest, "//") {
		return Endpoint{}, fault.Usagef("not a URL: %s", forms)
	}
	u, err := url.Parse(e.Scheme + ":" + rest)
	// A raw / ? or # in a password would move part of it into what we print.
	if err != nil || strings.Contains(rest, "#") || strings.Contains(u.EscapedPath(), "@") ||
		u.User == nil && strings.Contains(strings.SplitN(u.RawQuery, "=", 2)[0], "@") {
		return Endpoint{}, fault.Usagef("malformed URL: write %s://USER:PASSWORD@HOST:PORT/DATABASE with a numeric port, "+
			"and percent-encode / ? # %% and spaces in the password (or use ${secret.NAME}, which does)", e.Scheme)
	}
	e.URL = u
	return e, nil
}

// Resolve makes a path that came with the endpoint relative to its Dir.
func (e Endpoint) Resolve(path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(e.Dir, path)
}

// String is the endpoint without user, password and options.
func (e Endpoint) String() string {
	if e.URL == nil {
		return e.Scheme + ":" + e.Path
	}
	return e.Scheme + "://" + e.URL.Host + e.URL.Path
}

// Identified is a source, warehouse or sink that can tell which database it is,
// by whichever URL it was reached.
type Identified interface{ Identity() string }

// IdentityOf returns "" for what cannot tell.
func IdentityOf(opened any) string {
	if identified, ok := opened.(Identified); ok {
		return identified.Identity()
	}
	return ""
}
