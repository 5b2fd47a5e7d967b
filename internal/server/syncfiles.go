package server

import (
	"cmp"
	"context"
	"net/http"
	"path"
	"slices"
	"strings"

	"github.com/millrace/millrace/internal/fault"
	"github.com/millrace/millrace/internal/job"
	"github.com/millrace/millrace/internal/launch"
	"github.com/millrace/millrace/internal/replicate"
	"github.com/millrace/millrace/internal/settings"
	"github.com/millrace/millrace/internal/workbench"
	"github.com/millrace/millrace/internal/workspace"
)

func (s *Server) addSyncFiles() {
	const tag, one = "Syncs", V1 + "/syncs/{sync}"
	Register(s, Route{Method: http.MethodGet, Path: one, Access: Editor, ID: "get-sync", Tag: tag, Summary: "Read a sync's file as a model"}, s.readSync)
	Register(s, Route{Method: http.MethodPut, Path: one, Access: Editor, ID: "save-sync", Tag: tag, Summary: "Create a sync's file, or replace a version of it"}, s.saveSync)
	Register(s, Route{Method: http.MethodPost, Path: one + "/check", Access: Editor, ID: "check-sync-draft", Tag: tag, Summary: "Say what a sync that is not saved would do, and what it still needs"}, s.checkSyncDraft)
	Register(s, Route{Method: http.MethodGet, Path: one + "/rejects", Access: Runner, ID: "list-rejects", Tag: tag, Summary: "List the values that a sync could not store"}, s.listRejects)
}

// workingSync gives the path that a name means in the working tree, where the file need not exist yet.
func (s *Server) workingSync(name string) (string, error) {
	if extension := path.Ext(name); extension == ".yaml" || extension == ".yml" {
		return path.Clean(name), s.files().Check(name)
	}
	file := path.Clean(name + workbench.SyncExtension)
	syncs, err := s.filesOfKind("sync")
	namesakes := slices.DeleteFunc(syncs, func(other string) bool { return other != file && path.Base(other) != file })
	if len(namesakes) > 1 && !slices.Contains(namesakes, file) {
		return "", fault.Usagef("%q may be %s; name it by its path", name, strings.Join(namesakes, " or "))
	} else if len(namesakes) == 1 {
		file = namesakes[0]
	}
	return file, cmp.Or(err, s.files().Check(file))
}

type syncDocument struct {
	Path       string                  `json:"path"`
	Version    string                  `json:"version"`
	Definition settings.SyncDefinition `json:"definition"`
}

func showSync(file workspace.File, err error) (*Versioned[syncDocument], error) {
	if err != nil {
		return nil, err
	}
	definition, err := settings.ReadSync(file.Path, file.Contents)
	return versioned(file.Version, syncDocument{file.Path, file.Version, definition}, err)
}

func (s *Server) readSync(_ context.Context, in *struct {
	Sync string `path:"sync"`
}) (*Versioned[syncDocument], error) {
	file, err := s.workingSync(in.Sync)
	if err != nil {
		return nil, err
	}
	return showSync(s.files().Read(file))
}

// draftSync puts a definition into a file's text, and checks that without connecting. The task has each file that it names.
func (s *Server) draftSync(ctx context.Context, environment, file string, old []byte, definition settings.SyncDefinition) (task launch.Task, _ error) {
	text, err := definition.Over(file, old)
	if err != nil {
		return task, err
	}
	env, err := s.workingEnvironment(ctx, Drafts{Environment: environment}, assumeOffline)
	if err != nil {
		return task, err
	}
	saved := env.Project
	task = launch.Task{Project: saved, Environment: env.Name, File: file, Texts: launch.Texts{file: text}}
	env.Project = saved.With(func(path string) (_ []byte, err error) {
		name := job.Folder(saved.Dir).Name(path)
		if task.Texts[name] == nil {
			task.Texts[name], err = saved.Files(path)
		}
		return task.Texts[name], err
	})
	_, err = s.Service.Catalog.ReadSync(env, file, nil)
	return task, err
}

func (s *Server) saveSync(ctx context.Context, in *struct {
	SyncPath
	IfMatch
	Body settings.SyncDefinition
}) (*Versioned[syncDocument], error) {
	file, err := s.workingSync(in.Sync)
	if err != nil {
		return nil, err
	}
	return showSync(s.files().Update(file, in.version(), func(old workspace.File) ([]byte, error) {
		task, err := s.draftSync(ctx, in.Environment, file, old.Contents, in.Body)
		return task.Texts[file], err
	}))
}

func (s *Server) checkSyncDraft(ctx context.Context, in *struct {
	SyncPath
	Agent string `query:"agent" doc:"The one that is to check it; by default that of its schedules"`
	Body  settings.SyncDefinition
}) (*Reply[*replicate.Plan], error) {
	file, err := s.workingSync(in.Sync)
	if err != nil {
		return nil, err
	}
	task, err := s.draftSync(ctx, in.Environment, file, nil, in.Body)
	if err != nil {
		return nil, err
	}
	site, err := s.Service.Site(cmp.Or(in.Agent, launch.AgentOf(s.Service.Schedules(), task.Environment, file)))
	if err != nil {
		return nil, err
	}
	plan, err := site.Plan(ctx, task)
	if err != nil {
		return nil, fromSite(err)
	}
	for i, p := range plan.Problems {
		plan.Problems[i].Message, plan.Problems[i].Fix = s.Redact(p.Message), s.Redact(p.Fix)
	}
	return reply(plan, nil)
}
