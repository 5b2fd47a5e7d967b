package project

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/millrace/millrace/internal/cloud"
	"github.com/millrace/millrace/internal/endpoint"
	"github.com/millrace/millrace/internal/fault"
	"github.com/millrace/millrace/internal/secret"
	"github.com/millrace/millrace/internal/secret/keeper"
	"github.com/millrace/millrace/internal/yamlfile"
)

// embeddedWarehouse serves an environment that names no other.
const embeddedWarehouse = "duckdb:.millrace/warehouse.duckdb"

// Environment is a project as one of its environments sees it.
type Environment struct {
	Project *Project
	Name    string
	Jobs    JobSettings
	Secrets *secret.Store
	// Connect reaches the stores of secrets that are in a cloud. It may be nil.
	Connect func(cloud.Credentials) cloud.Client

	warehouse yamlfile.Text
	// connections has the environment's own before the project's.
	connections yamlfile.Map[string]
	mail        mailKeys
	cloud       cloudKeys
	local       *keeper.Local
}

// Environment returns the named environment, or for "" the first.
func (p *Project) Environment(name string, secrets *secret.Store) (*Environment, error) {
	names := p.EnvironmentNames()
	name = cmp.Or(name, names[0])
	if !slices.Contains(names, name) {
		return nil, fault.Usagef("unknown environment %q: choose from %s, or add it to %s", name, strings.Join(names, ", "), p.path())
	}
	keys, _ := p.file.Environments.Get(name)
	e := &Environment{
		Project: p, Name: name, Secrets: secrets,
		warehouse: keys.Warehouse, connections: slices.Concat(keys.Connections, p.file.Connections),
		mail: keys.Mail.over(p.file.Mail), cloud: keys.Cloud,
	}
	e.openStores(keys.Secrets)
	var err error
	e.Jobs, err = p.jobSettings(keys)
	return e, err
}

// ConnectionNames lists those that an environment has, sorted.
func (p *Project) ConnectionNames(environment string) []string {
	keys, _ := p.file.Environments.Get(environment)
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(keys.Connections, p.file.Connections).Keys())))
}

// Warehouse returns where the environment's jobs run.
func (e *Environment) Warehouse() (endpoint.Endpoint, error) {
	at, err := e.Endpoint(cmp.Or(e.warehouse.Value, embeddedWarehouse), e.Project.Dir)
	if err != nil {
		return at, yamlfile.Errorf(e.Project.path(), e.warehouse.Line, "warehouse: %w", err)
	}
	return at, nil
}

// Endpoint resolves a connection's name, or a URL whose paths are relative to dir.
func (e *Environment) Endpoint(nameOrURL, dir string) (endpoint.Endpoint, error) {
	if !connectionName.MatchString(nameOrURL) {
		return e.parseURL(nameOrURL, dir)
	}
	for _, c := range e.connections {
		if c.Key != nameOrURL {
			continue
		}
		at, err := e.parseURL(c.Value, e.Project.Dir)
		if err != nil {
			return at, yamlfile.Errorf(e.Project.path(), c.Line, "connection %s: %w", c.Key, err)
		}
		return at, nil
	}
	fix := fault.Suggest(nameOrURL, e.connections.Keys())
	if fix == "" || strings.Contains(nameOrURL, ".") {
		fix = "; write postgres://USER:PASSWORD@HOST/DATABASE, sqlite:PATH, duckdb:PATH or file://FOLDER, or name another project with --project"
	}
	return endpoint.Endpoint{}, fault.Usagef("%q is neither a URL nor a connection in %s%s", nameOrURL, e.Project.path(), fix)
}

// ErrAssumedURL says that nothing is known of a URL, since it is a secret that cannot be had here.
var ErrAssumedURL = fault.Usagef("its URL is a secret that is not set here")

func (e *Environment) parseURL(text, dir string) (endpoint.Endpoint, error) {
	url, err := e.Secrets.ExpandURL(text)
	if err != nil {
		return endpoint.Endpoint{}, err
	}
	if e.Secrets.Assume != nil && strings.HasPrefix(url, secret.Placeholder(nil)) {
		return endpoint.Endpoint{}, ErrAssumedURL
	}
	at, err := endpoint.Parse(url, dir)
	if at.Scheme == "bigquery" || at.Scheme == "redshift" { // which sign in to their clouds
		at.Settings = cloud.Credentials(e)
	}
	if e.Secrets.MayChange(text) {
		at = e.renewedBy(at, func(_ context.Context, fresh *Environment) (endpoint.Endpoint, error) {
			return fresh.parseURL(text, dir)
		})
	}
	return at, err
}

// ConnectionName names an endpoint for people: by the connection that leads
// there, or else by its URL without the login.
func (e *Environment) ConnectionName(at endpoint.Endpoint) string {
	for _, c := range e.connections {
		if named, err := e.Endpoint(c.Key, e.Project.Dir); err == nil && named.String() == at.String() {
			return c.Key
		}
	}
	return at.String()
}
