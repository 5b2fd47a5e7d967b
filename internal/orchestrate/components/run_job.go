package components

import (
	"context"

	"github.com/millrace/millrace/internal/job"
	"github.com/millrace/millrace/internal/orchestrate"
)

var (
	runTransformation = runJob(job.Transformation, "Run Transformation")
	runOrchestration  = runJob(job.Orchestration, "Run Orchestration")
)

func runJob(kind job.Kind, title string) orchestrate.Component {
	pathField := string(kind) + "Job"
	call := func(s *orchestrate.Step) orchestrate.Call {
		variables := map[string]string{}
		for _, row := range s.Rows("setScalarVariables") {
			variables[row.Text("variable")] = row.Text("value")
		}
		return orchestrate.Call{Kind: kind, Field: pathField, Variables: variables}
	}
	return orchestrate.Component{
		Spec: job.Spec{
			Type: "run-" + string(kind), Kind: job.Orchestration, Title: title,
			Help: "Runs another job and waits for it. If that job fails, so does this step.",
			Fields: []job.Field{
				{Key: pathField, Required: true, Help: "The job's path from the project's folder, with or without `" + kind.Extension() + "`."},
				{Key: "setScalarVariables", Type: job.Rows, Help: "Values for that job's variables.", Cells: []job.Field{
					{Key: "variable", Required: true, Help: "A public variable that it declares."},
					{Key: "value", Help: "Expanded with the caller's variables."},
				}},
				{Key: "setGridVariables", Type: job.Unsupported, Help: "Only scalar variables can be passed."},
				{Key: string(kind) + "PipelineLink", Type: job.Ignored, Help: "The vendor's copy of the path."},
			},
		},
		Check: func(s *orchestrate.Step) error { return s.CheckCall(call(s)) },
		Run: func(ctx context.Context, s *orchestrate.Step) (orchestrate.Outcome, error) {
			rows, err := s.Call(ctx, call(s))
			return orchestrate.Outcome{Rows: rows}, err
		},
	}
}
