package server

import (
	"context"
	"net/http"
	"strings"

	"github.com/millrace/millrace/internal/fault"
	"github.com/millrace/millrace/internal/launch"
	"github.com/millrace/millrace/internal/lists"
	"github.com/millrace/millrace/internal/replicate"
	"github.com/millrace/millrace/internal/workbench"
)

func (s *Server) addSyncs() {
	const tag, one = "Syncs", V1 + "/syncs/{sync}"
	Register(s, Route{Method: http.MethodGet, Path: one + "/status", Access: Viewer, ID: "get-sync-status", Tag: tag, Summary: "Give a sync's lag, counts and schema changes"}, s.syncStatus)
	Register(s, Route{Method: http.MethodGet, Path: one + "/layout", Access: Viewer, ID: "get-sync-layout", Tag: tag, Summary: "Give each replica table's key, and its columns with their types at both ends"}, s.syncLayout)
	Register(s, Route{Method: http.MethodGet, Path: one + "/check", Access: Runner, ID: "check-sync", Tag: tag, Summary: "Say what a run would do, and what it still needs"}, s.checkSync)
	Register(s, Route{Method: http.MethodPost, Path: one + "/verify", Access: Runner, ID: "verify-sync", Tag: tag, Summary: "Compare the replica with its source"}, s.verifySync)
	Register(s, Route{Method: http.MethodPost, Path: one + "/resync", Access: Runner, ID: "resync", Tag: tag, Summary: "Copy tables again"}, s.resync)
}

// SyncPath is the part of an input that names a sync.
type SyncPath struct {
	Sync string `path:"sync" doc:"Its file's name without the extension, or its path with each / as %2F"`
	InEnvironment
}

// findSync is launch.Find among the syncs alone, since a job may have the same name.
func (s *Server) findSync(environment, name string) (string, error) {
	syncs, err := s.runnables(environment, true)
	if err != nil {
		return "", err
	}
	var named []string
	for _, sync := range syncs {
		if sync.Path == name || sync.Path == name+workbench.SyncExtension {
			return sync.Path, nil
		} else if sync.Name == name {
			named = append(named, sync.Path)
		}
	}
	switch len(named) {
	case 0:
		return "", fault.Usagef("%w sync %q in the project%s", launch.ErrNotFound, name, fault.Suggest(name, lists.Map(syncs, func(r runnable) string { return r.Name })))
	case 1:
		return named[0], nil
	}
	return "", fault.Usagef("%q may be %s; name it by its path", name, strings.Join(named, " or "))
}

// atSite asks the site at which a sync runs.
func atSite[T any](s *Server, in SyncPath, ask func(launch.Site, launch.Task) (*T, error), texts func(*T) []*string) (*Reply[*T], error) {
	file, err := s.findSync(in.Environment, in.Sync)
	if err != nil {
		return nil, err
	}
	site, task, err := s.Service.Locate(in.Environment, file)
	if err != nil {
		return nil, err
	}
	answer, err := ask(site, task)
	if err != nil {
		return nil, fromSite(err)
	}
	for _, text := range texts(answer) { // only messages: a name stays whole even if a password is spelled like it
		*text = s.Redact(*text)
	}
	return reply(answer, nil)
}

// within points to a text in each item of a list.
func within[T any](list []T, text func(*T) *string) []*string {
	texts := make([]*string, len(list))
	for i := range list {
		texts[i] = text(&list[i])
	}
	return texts
}

func tableMessages(tables []replicate.TableResult) []*string {
	return append(within(tables, func(t *replicate.TableResult) *string { return &t.Message }),
		within(tables, func(t *replicate.TableResult) *string { return &t.Recopy.Message })...)
}

func (s *Server) syncStatus(ctx context.Context, in *SyncPath) (*Reply[*replicate.Status], error) {
	return atSite(s, *in, func(site launch.Site, task launch.Task) (*replicate.Status, error) { return site.Status(ctx, task) },
		func(status *replicate.Status) []*string {
			return append(tableMessages(status.Tables), within(status.Warnings, func(warning *string) *string { return warning })...)
		})
}

func (s *Server) syncLayout(ctx context.Context, in *SyncPath) (*Reply[*replicate.Layout], error) {
	return atSite(s, *in, func(site launch.Site, task launch.Task) (*replicate.Layout, error) { return site.Layout(ctx, task) },
		func(*replicate.Layout) []*string { return nil })
}

func (s *Server) checkSync(ctx context.Context, in *SyncPath) (*Reply[*replicate.Plan], error) {
	return atSite(s, *in, func(site launch.Site, task launch.Task) (*replicate.Plan, error) { return site.Plan(ctx, task) },
		func(plan *replicate.Plan) (texts []*string) {
			for i := range plan.Problems {
				texts = append(texts, &plan.Problems[i].Message, &plan.Problems[i].Fix)
			}
			return texts
		})
}

type verifyOptions struct {
	Repair bool `json:"repair,omitempty" doc:"Whether to put right what differs"`
}

func (s *Server) verifySync(ctx context.Context, in *struct {
	SyncPath
	Body *verifyOptions
}) (*Reply[*replicate.Verification], error) {
	repair := in.Body != nil && in.Body.Repair
	return atSite(s, in.SyncPath, func(site launch.Site, task launch.Task) (*replicate.Verification, error) {
		Note(ctx, "%s in %s, repair %t", task.File, task.Environment, repair)
		return site.Verify(ctx, task, repair)
	}, func(v *replicate.Verification) []*string {
		return within(v.Tables, func(t *replicate.TableVerdict) *string { return &t.Message })
	})
}

type resyncOptions struct {
	Tables []string `json:"tables,omitempty" minItems:"1" doc:"Names or patterns; all by default"`
	Adopt  bool     `json:"adopt,omitempty" doc:"Whether to take in the columns that were not adopted, which needs an editor"`
}

func (s *Server) resync(ctx context.Context, in *struct {
	SyncPath
	Body *resyncOptions
}) (*Reply[*replicate.Result], error) {
	var options resyncOptions
	if in.Body != nil {
		options = *in.Body
	}
	if err := Require(ctx, Editor, "adopting columns"); options.Adopt && err != nil { // it overrules the sync's file
		return nil, err
	}
	return atSite(s, in.SyncPath, func(site launch.Site, task launch.Task) (*replicate.Result, error) {
		Note(ctx, "%s in %s, tables %v, adopt %t", task.File, task.Environment, options.Tables, options.Adopt)
		result, err := site.Resync(ctx, task, options.Tables, options.Adopt)
		if err != nil && result != nil && len(result.Tables) > 0 && !fault.IsUsage(err) { // it says which tables failed
			Note(ctx, "failed: %v", err)
			return result, nil
		}
		return result, err
	}, func(result *replicate.Result) []*string { return append(tableMessages(result.Tables), &result.Message) })
}
