package project

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/millrace/millrace/internal/endpoint"
	"github.com/millrace/millrace/internal/secret"
	"github.com/millrace/millrace/internal/webapi"
	"github.com/millrace/millrace/internal/yamlfile"
)

// apiKeys are a sync file's api block.
type apiKeys struct {
	Auth      yamlfile.Located[authKeys]   `yaml:"auth"`
	CAFile    string                       `yaml:"caFile"`
	Headers   yamlfile.Map[string]         `yaml:"headers"`
	Params    yamlfile.Map[string]         `yaml:"params"`
	Paging    yamlfile.Located[pagingKeys] `yaml:"paging"`
	Resources yamlfile.Map[resourceKeys]   `yaml:"resources"`
}

type authKeys struct {
	Type         string               `yaml:"type"`
	User         string               `yaml:"user"`
	Password     string               `yaml:"password"`
	Token        string               `yaml:"token"`
	Key          string               `yaml:"key"`
	Header       string               `yaml:"header"`
	Param        string               `yaml:"param"`
	TokenURL     string               `yaml:"tokenUrl"`
	ClientID     string               `yaml:"clientId"`
	ClientSecret string               `yaml:"clientSecret"`
	Scope        string               `yaml:"scope"`
	TokenParams  yamlfile.Map[string] `yaml:"tokenParams"`
}

type pagingKeys struct {
	Type      string `yaml:"type"`
	Param     string `yaml:"param"`
	Start     *int   `yaml:"start"`
	SizeParam string `yaml:"sizeParam"`
	Size      int    `yaml:"size"`
	Next      string `yaml:"next"`
	After     string `yaml:"after"`
	More      string `yaml:"more"`
	Total     string `yaml:"total"`
	InBody    bool   `yaml:"inBody"`
}

type resourceKeys struct {
	Path       *string                      `yaml:"path"`
	PathParams yamlfile.Map[string]         `yaml:"pathParams"`
	Method     string                       `yaml:"method"`
	Params     yamlfile.Map[string]         `yaml:"params"`
	Headers    yamlfile.Map[string]         `yaml:"headers"`
	Body       yaml.Node                    `yaml:"body"`
	Records    string                       `yaml:"records"`
	Paging     yamlfile.Located[pagingKeys] `yaml:"paging"`
	Key        []string                     `yaml:"key"`
	Cursor     cursorKeys                   `yaml:"cursor"`
	KeepJSON   []string                     `yaml:"keepJson"`
	KeepArrays bool                         `yaml:"keepArrays"`
}

type cursorKeys struct {
	Field    string `yaml:"field"`
	Param    string `yaml:"param"`
	Format   string `yaml:"format"`
	Template string `yaml:"template"`
	InBody   bool   `yaml:"inBody"`
}

// apiReader puts in the secrets, and notes each so that no other host gets it.
type apiReader struct {
	*syncReader
	secrets []secret.Value
	// mayChange says that one of them may be rotated.
	mayChange bool
}

// withAPI gives a REST endpoint the settings of the api block, which may be absent.
func (r *syncReader) withAPI(from endpoint.Endpoint, block yamlfile.Located[apiKeys]) endpoint.Endpoint {
	if from.Scheme != "http" && from.Scheme != "https" {
		if block.Line > 0 {
			r.fail(block.Line, "api", " describes a REST API, so from must be its URL, such as https://HOST/v1")
		}
		return from
	}
	a, keys := &apiReader{syncReader: r}, block.Value
	for _, values := range from.URL.Query() { // its secrets are in it already
		if r.env.Secrets.Redact(values[0]) != values[0] {
			a.secrets = append(a.secrets, secret.NewValue(values[0]))
		}
	}
	settings := webapi.Settings{Auth: a.auth(keys.Auth), Headers: a.pairs(keys.Headers), Params: a.pairs(keys.Params), Paging: a.paging(keys.Paging)}
	if keys.CAFile != "" {
		settings.CAFile = endpoint.Endpoint{Dir: r.dir}.Resolve(keys.CAFile)
	}
	a.check(block.Line, "headers", webapi.CheckHeaders(settings.Headers))
	for _, entry := range keys.Resources {
		settings.Resources = append(settings.Resources, a.resource(entry, settings.Paging))
	}
	settings.Secrets = a.secrets
	from.Settings = settings
	if !a.mayChange && !from.IsRenewable() {
		return from
	}
	return r.env.renewedBy(from, func(ctx context.Context, fresh *Environment) (endpoint.Endpoint, error) {
		at, err := from.Afresh(ctx)
		again := &syncReader{env: fresh, path: r.path, dir: r.dir, err: err}
		at = again.withAPI(at, block)
		return at, again.err
	})
}

func (a *apiReader) check(line int, key string, err error) {
	if err != nil {
		a.fail(line, key, ": %w", err)
	}
}

func (a *apiReader) text(line int, written string) string {
	text, secrets, err := a.env.Secrets.ExpandListing(written)
	a.check(line, "api", err)
	a.secrets, a.mayChange = append(a.secrets, secrets...), a.mayChange || a.env.Secrets.MayChange(written)
	return text
}

func (a *apiReader) pairs(written yamlfile.Map[string]) map[string]string {
	pairs := map[string]string{}
	for _, entry := range written {
		pairs[entry.Key] = a.text(entry.Line, entry.Value)
	}
	return pairs
}

func (a *apiReader) auth(block yamlfile.Located[authKeys]) webapi.Auth {
	keys, line := block.Value, block.Line
	auth := webapi.Auth{Type: keys.Type, Header: keys.Header, Param: keys.Param, TokenURL: a.text(line, keys.TokenURL), TokenParams: a.pairs(keys.TokenParams)}
	if line > 0 && keys.Type == "" {
		a.fail(line, "auth", " needs a type; choose from basic, bearer, apiKey, oauth, none")
	}
	if keys.Scope != "" {
		auth.TokenParams["scope"] = a.text(line, keys.Scope)
	}
	given := slices.DeleteFunc([]string{keys.Password, keys.Token, keys.Key, keys.ClientSecret}, func(text string) bool { return text == "" })
	if len(given) > 1 {
		a.fail(line, "auth", " takes only one of password, token, key and clientSecret")
	}
	auth.User, auth.Secret = a.text(line, cmp.Or(keys.User, keys.ClientID)), secret.NewValue(a.text(line, cmp.Or(given...)))
	a.env.Secrets.Add(auth.Secret.Reveal()) // even if the file spells it out
	a.check(line, "auth", auth.Check())
	return auth
}

func (a *apiReader) paging(block yamlfile.Located[pagingKeys]) webapi.Paging {
	paging := webapi.Paging(block.Value)
	a.check(block.Line, "paging", paging.Check())
	return paging
}

func (a *apiReader) resource(entry yamlfile.Entry[resourceKeys], paging webapi.Paging) webapi.Resource {
	keys, line := entry.Value, entry.Line
	resource := webapi.Resource{
		Name: entry.Key, Path: a.text(line, *cmp.Or(keys.Path, &entry.Key)), Method: keys.Method, Body: a.body(&keys.Body),
		PathParams: a.pairs(keys.PathParams), Params: a.pairs(keys.Params), Headers: a.pairs(keys.Headers),
		Records: keys.Records, Paging: cmp.Or(a.paging(keys.Paging), paging), Key: keys.Key, Cursor: webapi.Cursor(keys.Cursor),
		KeepJSON: keys.KeepJSON, KeepArrays: keys.KeepArrays,
	}
	if entry.Key == "" {
		a.fail(line, "resources", " has an empty name; give each the name of its table")
	}
	a.check(line, "resource "+entry.Key, resource.Check())
	return resource
}

// body sends text as it is, and YAML as JSON.
func (a *apiReader) body(node *yaml.Node) string {
	switch {
	case node.IsZero() || node.ShortTag() == "!!null":
		return ""
	case node.Kind == yaml.ScalarNode:
		return a.text(node.Line, node.Value)
	}
	return a.json(node)
}

func (a *apiReader) json(node *yaml.Node) string {
	var parts []string
	for _, child := range node.Content {
		parts = append(parts, a.json(child))
	}
	switch tag := node.ShortTag(); {
	case node.Kind == yaml.AliasNode:
		return a.json(node.Alias)
	case node.Kind == yaml.SequenceNode:
		return "[" + strings.Join(parts, ",") + "]"
	case node.Kind == yaml.MappingNode:
		var fields []string
		for i := 0; i < len(parts); i += 2 {
			fields = append(fields, quoteJSON(node.Content[i].Value)+":"+parts[i+1])
		}
		return "{" + strings.Join(fields, ",") + "}"
	case tag == "!!null":
		return "null"
	case tag == "!!bool":
		return strings.ToLower(node.Value)
	case (tag == "!!int" || tag == "!!float") && json.Valid([]byte(node.Value)):
		return node.Value
	}
	return quoteJSON(a.text(node.Line, node.Value))
}

func quoteJSON(text string) string {
	quoted, _ := json.Marshal(text) // a string cannot fail
	return string(quoted)
}
