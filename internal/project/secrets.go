package project

import (
	"cmp"
	"context"
	"maps"
	"net/url"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/millrace/millrace/internal/cloud"
	"github.com/millrace/millrace/internal/endpoint"
	"github.com/millrace/millrace/internal/fault"
	"github.com/millrace/millrace/internal/secret"
	"github.com/millrace/millrace/internal/secret/keeper"
	"github.com/millrace/millrace/internal/yamlfile"
)

// storeList is a secrets key: the stores, in the order of the search.
type storeList = yamlfile.Located[[]yamlfile.Located[storeKeys]]

type storeKeys struct {
	Type     string                      `yaml:"type"`
	Names    yamlfile.Map[string]        `yaml:"names"`
	Prefix   string                      `yaml:"prefix"`
	Dir      string                      `yaml:"dir"`
	KeyFile  string                      `yaml:"keyFile"`
	Region   string                      `yaml:"region"`
	Project  string                      `yaml:"project"`
	Vault    string                      `yaml:"vault"`
	Endpoint string                      `yaml:"endpoint"`
	Cloud    yamlfile.Located[cloudKeys] `yaml:"cloud"`
}

const (
	localStore = "local"
	filesStore = "files"
)

// storeTypes has the keys that each type takes besides type and names.
var storeTypes = map[string]struct {
	needs    string
	optional []string
}{
	localStore:     {"", []string{"dir", "keyFile"}},
	filesStore:     {"dir", []string{"prefix"}},
	cloud.OfAWS:    {"", []string{"prefix", "region", "endpoint", "cloud"}},
	cloud.OfGoogle: {"project", []string{"prefix", "region", "endpoint", "cloud"}},
	cloud.OfAzure:  {"vault", []string{"prefix", "cloud"}},
}

// label is what may become part of a host's name, to which a login is sent.
var label = regexp.MustCompile(`^[a-zA-Z0-9-]*$`)

func (p *Project) checkStores(stores storeList) error {
	for _, store := range stores.Value {
		if err := p.checkStore(store.Value); err != nil {
			return yamlfile.Errorf(p.path(), cmp.Or(store.Line, stores.Line), "secrets: %w", err)
		}
	}
	return nil
}

func (p *Project) checkStore(keys storeKeys) error {
	kind, known := storeTypes[keys.Type]
	if !known {
		return fault.Usagef("each store needs a type; choose from %s", strings.Join(slices.Sorted(maps.Keys(storeTypes)), ", "))
	}
	given := map[string]string{
		"prefix": keys.Prefix, "dir": keys.Dir, "keyFile": keys.KeyFile, "region": keys.Region, "project": keys.Project, "vault": keys.Vault, "endpoint": keys.Endpoint,
	}
	if keys.Cloud.Line > 0 {
		given["cloud"] = "given"
	}
	for _, key := range slices.Sorted(maps.Keys(given)) {
		switch value := given[key]; {
		case value == "" && key == kind.needs:
			return fault.Usagef("a store of type %s needs %s", keys.Type, key)
		case value != "" && key != kind.needs && !slices.Contains(kind.optional, key):
			return fault.Usagef("a store of type %s takes no %s; remove it", keys.Type, key)
		case strings.Contains(value, "${"):
			return fault.Usagef("%s takes no ${...}; write it out, and give an environment a secrets key of its own where it differs", key)
		case strings.HasPrefix(value, "~") && (key == "dir" || key == "keyFile"):
			return fault.Usagef("%s takes no ~; write the whole path", key)
		}
	}
	for _, entry := range keys.Names {
		if id, key, hasKey := strings.Cut(entry.Value, "#"); strings.TrimSpace(id) != id || id == "" || hasKey && key == "" {
			return fault.Usagef("write names as %s: ID, or as %s: ID#KEY for one key of a JSON secret", entry.Key, entry.Key)
		}
	}
	vault, err := url.Parse(keys.Vault)
	keyFile, _ := filepath.Rel(p.Dir, p.resolve(keys.KeyFile)) // both are absolute
	switch {
	case keys.Endpoint != "" && !isWebURL(keys.Endpoint):
		return fault.Usagef("endpoint must be a URL, such as https://secrets.example.com")
	case !label.MatchString(keys.Region):
		return fault.Usagef("region must be a name, such as eu-west-1")
	case !label.MatchString(keys.Vault) && (err != nil || vault.Scheme != "https" || vault.Host == "" || vault.User != nil || strings.Trim(vault.Path, "/") != ""):
		return fault.Usagef("vault must be a Key Vault's name, or its URL such as https://NAME.vault.azure.net")
	case keys.KeyFile != "" && filepath.IsLocal(keyFile):
		return fault.Usagef("keyFile is inside the project, and so would be copied with the secrets that it locks; keep it elsewhere")
	}
	return nil
}

func (p *Project) resolve(path string) string { return endpoint.Endpoint{Dir: p.Dir}.Resolve(path) }

// openStores gives the environment its secrets. It reads and contacts nothing.
func (e *Environment) openStores(own storeList) {
	stores := []yamlfile.Located[storeKeys]{{Value: storeKeys{Type: localStore}}}
	for _, named := range []storeList{e.Project.file.Secrets, own} {
		if named.Line > 0 {
			stores = named.Value
		}
	}
	var sources []*secret.Source
	for _, store := range stores {
		// A store's login may come from those before it, so none can depend on itself.
		sources = append(sources, e.source(store.Value, e.Secrets.Over(sources...)))
	}
	e.Secrets = e.Secrets.Over(sources...)
}

func (e *Environment) source(keys storeKeys, earlier *secret.Store) *secret.Source {
	source := &secret.Source{Prefix: keys.Prefix, Names: map[string]string{}}
	for _, entry := range keys.Names {
		source.Names[entry.Key] = entry.Value
	}
	vault := cloud.Vault{Vendor: keys.Type, Project: keys.Project, Region: keys.Region, Endpoint: cmp.Or(keys.Endpoint, keys.Vault)}
	switch keys.Type {
	case localStore:
		local := e.openLocal(keys)
		e.local = cmp.Or(e.local, &local)
		source.Keeper, source.Title = local, "the local store"
		return source
	case filesStore:
		dir := e.Project.resolve(keys.Dir)
		source.Keeper, source.Title = keeper.Files{Dir: dir}, dir
		return source
	case cloud.OfGoogle:
		source.Respell = strings.NewReplacer(".", "_")
	case cloud.OfAzure:
		source.Respell = strings.NewReplacer(".", "-", "_", "-")
		if label.MatchString(keys.Vault) {
			vault.Endpoint = "https://" + keys.Vault + ".vault.azure.net"
		}
	}
	login := e.cloud
	if keys.Cloud.Line > 0 {
		login = keys.Cloud.Value
	}
	// These open only a storage account, and may well be kept in the vault.
	login.Azure.AccountKey, login.Azure.SASToken = yamlfile.Text{}, yamlfile.Text{}
	source.Title, source.Remote = vault.String(), true
	source.Keeper = keeper.Cloud{Vault: vault, Connect: func(ctx context.Context) cloud.Client {
		if e.Connect == nil {
			return cloud.Refusing{Err: cloud.ErrLite}
		}
		return e.Connect(&Environment{Project: e.Project, Secrets: earlier.Afresh(ctx), cloud: login})
	}}
	return source
}

func (e *Environment) openLocal(keys storeKeys) keeper.Local {
	if keys.KeyFile != "" {
		keys.KeyFile = e.Project.resolve(keys.KeyFile)
	}
	key, _ := e.Secrets.LookupEnv(secret.KeyVariable)
	e.Secrets.Add(key)
	local := keeper.Local{Dir: e.Project.resolve(cmp.Or(keys.Dir, ".millrace/secrets")), Environment: e.Name, Key: keeper.FindKey(e.Secrets.LookupEnv, keys.KeyFile)}
	if e.Name != e.Project.EnvironmentNames()[0] {
		local.Flags = " --env " + e.Name
	}
	return local
}

// LocalSecrets returns the store that millrace secret works on.
func (e *Environment) LocalSecrets() (*keeper.Local, error) {
	if e.local == nil {
		return nil, fault.Usagef("environment %s has no local store; add {type: local} to its secrets in %s, or use the tools of the stores named there", e.Name, e.Project.path())
	}
	return e.local, nil
}

// renewedBy lets an endpoint be resolved again, with the secrets of that moment.
func (e *Environment) renewedBy(at endpoint.Endpoint, resolve func(context.Context, *Environment) (endpoint.Endpoint, error)) endpoint.Endpoint {
	return at.RenewedBy(func(ctx context.Context) (endpoint.Endpoint, error) {
		fresh := *e
		fresh.Secrets = e.Secrets.Afresh(ctx)
		return resolve(ctx, &fresh)
	})
}
