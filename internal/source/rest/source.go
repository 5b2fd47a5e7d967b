// Package rest reads a JSON API that webapi.Settings describe.
//
// Only its records tell what columns a resource has, so Discover fetches them,
// into a temporary file. That one fetch then serves the first snapshot, for the
// root table and its children alike; a later snapshot fetches anew (resource.go).
// A fetch that has not reached the last page gives an error, never fewer rows.
package rest

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/millrace/millrace/internal/change"
	"github.com/millrace/millrace/internal/endpoint"
	"github.com/millrace/millrace/internal/fault"
	"github.com/millrace/millrace/internal/flatten"
	"github.com/millrace/millrace/internal/source"
	"github.com/millrace/millrace/internal/webapi"
)

type api struct {
	resources []*resource

	mu     sync.Mutex
	memory memory
}

// memory is what Recall was told.
type memory struct {
	known []change.Table
	ask   func(change.Name) source.Ask
	// told is false for a job, whose table may have rows that we know nothing of.
	told bool
}

var (
	_ source.Tracked = (*api)(nil)
	_ source.Nester  = (*api)(nil)
)

// Open checks the settings, and makes no request yet.
func Open(_ context.Context, at endpoint.Endpoint) (source.Source, error) {
	settings, _ := at.Settings.(webapi.Settings)
	if at.URL.Hostname() == "" {
		return nil, fault.Usagef("the URL names no host; write https://HOST/PATH")
	}
	if err := cmp.Or(settings.Auth.Check(), webapi.CheckHeaders(settings.Headers)); err != nil {
		return nil, fault.Usagef("api: %w", err)
	}
	if len(settings.Resources) == 0 {
		settings.Resources = []webapi.Resource{{Name: tableNameOf(at.URL)}}
	}
	client := newClient(at.URL, settings)
	client.Refused = at.Refused
	if settings.CAFile != "" {
		if err := client.Trust(settings.CAFile); err != nil {
			return nil, fault.Usagef("api: caFile: %w", err)
		}
	}
	a := &api{memory: memory{ask: func(change.Name) source.Ask { return source.Ask{} }}}
	for _, described := range settings.Resources {
		if described.Paging.Type == "" {
			described.Paging = settings.Paging
		}
		if err := described.Check(); err != nil {
			return nil, fault.Usagef("resource %s: %w", described.Name, err)
		}
		a.resources = append(a.resources, newResource(client, settings, described))
	}
	for _, r := range a.resources {
		if root := a.resourceOf(r.name); root != r {
			return nil, fault.Usagef("resource %s has a name that a table of %s may need; rename it", r.name, root.name)
		}
	}
	return a, nil
}

var nonWord = regexp.MustCompile(`[^\pL\pN]+`)

func tableNameOf(u *url.URL) string {
	return cmp.Or(strings.Trim(nonWord.ReplaceAllString(strings.TrimSuffix(path.Base(u.Path), ".json"), "_"), "_"), "records")
}

// credentialName tells a credential that is written out among other parameters or headers.
var credentialName = regexp.MustCompile(`(?i)(^|(api|access|app|auth|private|subscription)[_-]?)(key|token)$|secret|password|^(auth|authorization|sig|signature|appid|cookie)$`)

func newClient(base *url.URL, settings webapi.Settings) *webapi.Client {
	client := &webapi.Client{Home: base, Header: http.Header{}, Query: url.Values{}}
	for _, s := range settings.Secrets {
		client.Conceal(s.Reveal())
	}
	if password, _ := base.User.Password(); base.User != nil {
		client.UseBasic(base.User.Username(), password)
	}
	auth, key := settings.Auth, settings.Auth.Secret.Reveal()
	client.Conceal(key)
	switch {
	case auth.Type == webapi.Basic:
		client.UseBasic(auth.User, key)
	case auth.Type == webapi.Bearer:
		client.Header.Set("Authorization", "Bearer "+key)
	case auth.Type == webapi.APIKey && auth.Header != "":
		client.Header.Set(auth.Header, key)
	case auth.Type == webapi.APIKey:
		client.Query.Set(auth.Param, key)
	case auth.Type == webapi.OAuth:
		tokenURL, _ := base.Parse(auth.TokenURL) // Auth.Check has parsed it
		client.Tokens = &webapi.Tokens{URL: tokenURL, TryBasic: true, Grant: func() (url.Values, error) {
			form := url.Values{"grant_type": {"client_credentials"}, "client_id": {auth.User}, "client_secret": {key}}
			for name, value := range auth.TokenParams {
				form.Set(name, value)
			}
			return form, nil
		}}
	}
	return client
}

func newResource(client *webapi.Client, settings webapi.Settings, described webapi.Resource) *resource {
	r := &resource{Resource: described, name: change.Name{Table: described.Name}, client: client, selected: map[change.Name]bool{}}
	below, _ := url.Parse(r.FilledPath()) // Resource.Check has parsed it
	at := *client.Home
	if below.Path != "" {
		at = *at.JoinPath(below.EscapedPath())
	}
	at.User, at.RawQuery = nil, strings.ReplaceAll(strings.Trim(at.RawQuery+"&"+below.RawQuery, "&"), " ", "%20")
	r.request = webapi.Request{Method: strings.ToUpper(r.Method), URL: &at, Header: http.Header{}}
	for _, params := range []map[string]string{settings.Params, r.Params} {
		for _, name := range slices.Sorted(maps.Keys(params)) {
			webapi.SetParam(&at, name, params[name])
		}
	}
	for _, headers := range []map[string]string{settings.Headers, r.Headers} {
		for name, value := range headers {
			r.request.Header.Set(name, value)
		}
	}
	for _, named := range []map[string][]string{at.Query(), r.request.Header} {
		for name, values := range named {
			if credentialName.MatchString(name) {
				client.Conceal(values...)
			}
		}
	}
	for name, values := range at.Query() {
		if client.Conceals(values[0]) {
			r.credentials = append(r.credentials, param{name: name, value: values[0]})
		}
	}
	if r.Body != "" {
		r.request.Body = []byte(r.Body)
	}
	if r.Method == "" && (r.Body != "" || r.Paging.InBody || r.Cursor.InBody) {
		r.request.Method = http.MethodPost
	}
	return r
}

func (a *api) resourceOf(name change.Name) *resource {
	for _, r := range a.resources {
		if flatten.IsChild(name, r.name) {
			return r
		}
	}
	for _, r := range a.resources {
		if name == r.name {
			return r
		}
	}
	return nil
}

func (a *api) RootOf(name change.Name) change.Name {
	if r := a.resourceOf(name); r != nil {
		return r.name
	}
	return name
}

func (*api) ColumnOf(table change.Table, field string) string { return flatten.ColumnOf(table, field) }

func (a *api) Recall(known []change.Table, ask func(change.Name) source.Ask) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.memory = memory{known: known, ask: ask, told: true}
}

func (a *api) recalled() memory {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.memory
}

func (a *api) FindsNewBy(table change.Table) string {
	if r := a.resourceOf(table.Name); r != nil {
		return flatten.ColumnOf(table, r.cursorFor(a.recalled().ask(r.name)).Field)
	}
	return ""
}

func (a *api) Discover(ctx context.Context, want func(change.Name) bool) ([]change.Table, error) {
	var tables []change.Table
	for _, r := range a.resources {
		found, err := r.discover(ctx, a.recalled(), want)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", r.name, err)
		}
		tables = append(tables, found...)
	}
	slices.SortFunc(tables, func(a, b change.Table) int { return strings.Compare(a.Name.Table, b.Name.Table) })
	return tables, nil
}

func (a *api) Check(_ context.Context, tables []change.Table) (problems []source.Problem, _ error) {
	for _, t := range tables {
		if r := a.resourceOf(t.Name); r != nil && r.name == t.Name {
			problems = append(problems, r.problems(a.recalled())...)
		}
	}
	return problems, nil
}

func (a *api) Close() error {
	for _, r := range a.resources {
		r.close()
	}
	return nil
}
