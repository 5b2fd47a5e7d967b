package server

import (
	"cmp"
	"context"
	"maps"
	"path"
	"path/filepath"
	"reflect"
	"slices"
	"sync"

	"github.com/danielgtaylor/huma/v2"

	"github.com/millrace/millrace/internal/catalog"
	"github.com/millrace/millrace/internal/job"
	"github.com/millrace/millrace/internal/orchestrate"
	"github.com/millrace/millrace/internal/project"
	"github.com/millrace/millrace/internal/secret"
	"github.com/millrace/millrace/internal/workbench"
	"github.com/millrace/millrace/internal/workspace"
	"github.com/millrace/millrace/internal/yamledit"
	"github.com/millrace/millrace/internal/yamlfile"
)

// maxDraftBody lets a file of the largest size through, as JSON.
const maxDraftBody = 2 * workspace.MaxSize

// addDesign adds the routes that work on the working tree, to whichever commit an environment is pinned.
func (s *Server) addDesign() {
	s.api.OpenAPI().Components.Schemas.RegisterTypeAlias(reflect.TypeFor[yamledit.Value](), reflect.TypeFor[anyValue]())
	s.files = sync.OnceValue(func() *workspace.Workspace { return &workspace.Workspace{Dir: s.Service.Project().Dir} })
	s.addFiles()
	s.addCanvas()
	s.addWorkbench()
	s.addWarehouse()
	s.addSQL()
	s.addSettings()
	s.addSecrets()
	s.addSyncFiles()
	s.addGit()
}

// anyValue is the schema of a yamledit.Value.
type anyValue struct{}

func (anyValue) Schema(registry huma.Registry) *huma.Schema {
	const ref = "#/components/schemas/Value"
	value := &huma.Schema{Description: "A part of a YAML file. In replies, each scalar is a string or null", AnyOf: []*huma.Schema{
		{Type: huma.TypeString}, {Type: huma.TypeNumber}, {Type: huma.TypeBoolean}, {Type: "null"},
		{Type: huma.TypeArray, Items: &huma.Schema{Ref: ref}}, {Type: huma.TypeObject, AdditionalProperties: &huma.Schema{Ref: ref}},
	}}
	value.PrecomputeMessages()
	registry.Map()["Value"] = value
	return &huma.Schema{Ref: ref}
}

// isEditor reports whether the caller may see files as they are.
func isEditor(ctx context.Context) bool { return Require(ctx, Editor, "") == nil }

// Drafts is the part of a body that stands in for files.
type Drafts struct {
	Drafts      map[string]string `json:"drafts,omitempty" doc:"Unsaved texts by path, in place of the files; they need an editor"`
	Environment string            `json:"environment,omitempty" doc:"The project's first by default"`
}

// secrecy says what becomes of secrets that cannot be had.
type secrecy int

const (
	needSecrets secrecy = iota
	assumeSecrets
	// assumeOffline also leaves the clouds unasked.
	assumeOffline
)

// workingEnvironment reads drafts from memory, and of the disk only the project's files and its libraries'.
func (s *Server) workingEnvironment(ctx context.Context, in Drafts, secrecy secrecy) (*project.Environment, error) {
	drafts := map[string][]byte{}
	for name, text := range in.Drafts {
		if err := cmp.Or(Require(ctx, Editor, "trying a draft"), s.files().Check(name)); err != nil {
			return nil, err
		}
		drafts[path.Clean(name)] = []byte(text)
	}
	secrets := s.Service.Secrets.Afresh(ctx)
	if secrecy != needSecrets {
		secrets.Assume, secrets.Offline = secret.Placeholder, secrecy == assumeOffline
	}
	var env *project.Environment
	env, err := s.Service.Catalog.Environment(s.Service.Project().With(func(file string) ([]byte, error) {
		name := job.Folder(s.files().Dir).Name(file)
		if text, isDraft := drafts[name]; isDraft {
			return text, nil
		}
		if filepath.IsAbs(name) && slices.ContainsFunc(slices.Collect(maps.Values(env.Jobs.Libraries)), func(library job.Folder) bool { return project.IsOpen(library.Name(file)) }) {
			return yamlfile.OnDisk(file)
		}
		read, err := s.files().Read(name)
		return read.Contents, err
	}), in.Environment, secrets)
	return env, err
}

// bench refuses paths that are neither drafts nor among the project's files.
func (s *Server) bench(ctx context.Context, in Drafts, secrecy secrecy, paths ...string) (*workbench.Bench, error) {
	for _, name := range paths {
		if _, isDraft := in.Drafts[name]; !isDraft {
			if _, err := s.files().Read(name); err != nil {
				return nil, err
			}
		}
	}
	env, err := s.workingEnvironment(ctx, in, secrecy)
	if err != nil {
		return nil, err
	}
	runner := s.Service.Catalog.NewRunner(env, catalog.Host{Environ: s.Service.Environ})
	runner.Finished = func(orchestrate.StepResult) {}
	return &workbench.Bench{Catalog: s.Service.Catalog, Env: env, Runner: runner, Warn: func(string) {}}, env.Jobs.WrongDialect
}

// filesOfKind lists the paths of the project's files of some kinds.
func (s *Server) filesOfKind(kinds ...string) (paths []string, _ error) {
	entries, _, err := s.files().List()
	for _, entry := range entries {
		if slices.Contains(kinds, entry.Kind) {
			paths = append(paths, entry.Path)
		}
	}
	return paths, err
}
