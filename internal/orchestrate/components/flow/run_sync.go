package flow

import (
	"context"

	"github.com/millrace/millrace/internal/job"
	"github.com/millrace/millrace/internal/orchestrate"
)

var runSync = orchestrate.Component{
	Spec: job.Spec{
		Type: "run-sync", Kind: job.Orchestration, Title: "Run Sync",
		Help:   "Catches a sync up once, as `millrace sync` does, in the run's environment. Matillion has no such component.",
		Fields: []job.Field{{Key: "sync", Locates: true, Required: true, Help: "The sync file's path from the project's folder."}},
	},
	Check: func(s *orchestrate.Step) error {
		if err := s.Syncs.Check(s.Text("sync")); err != nil {
			return s.Errorf("sync", "%v", err)
		}
		return nil
	},
	Run: func(ctx context.Context, s *orchestrate.Step) (orchestrate.Outcome, error) {
		return s.Syncs.Run(ctx, s.Text("sync"))
	},
}
