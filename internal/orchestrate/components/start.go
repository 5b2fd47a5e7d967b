package components

import (
	"context"

	"github.com/millrace/millrace/internal/job"
	"github.com/millrace/millrace/internal/orchestrate"
)

var start = orchestrate.Component{
	Spec: job.Spec{
		Type: job.StartType, Kind: job.Orchestration, Title: "Start",
		Help: "Where the job begins. Without one, it begins at each component that no transition leads to.",
	},
	Run: func(context.Context, *orchestrate.Step) (orchestrate.Outcome, error) {
		return orchestrate.Outcome{}, nil
	},
}
