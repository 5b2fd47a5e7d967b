package flow

import (
	"context"
	"slices"

	"github.com/millrace/millrace/internal/job"
	"github.com/millrace/millrace/internal/orchestrate"
)

var (
	runTransformation = runJob(job.Transformation, "Run Transformation")
	runOrchestration  = runJob(job.Orchestration, "Run Orchestration")
)

func runJob(kind job.Kind, title string) orchestrate.Component {
	return caller(kind, job.Spec{
		Type: "run-" + string(kind), Title: title,
		Help: "Runs another job and waits for it. If that job fails, so does this step.",
		Fields: []job.Field{
			{Key: string(kind) + "Job", Locates: true, Required: true, Help: "The job's path from the project's folder, with or without `" + kind.Extension() + "`."},
			{Key: string(kind) + "PipelineLink", Type: job.Ignored, Help: "The vendor's copy of the path."},
		},
	})
}

var runShared = func() orchestrate.Component {
	component := caller("", job.Spec{
		Type: "run-shared-pipeline", Aliases: []string{"run-shared-job"}, Title: "Run Shared Job",
		Help: "Runs a job that this project or a library publishes, and waits for it.",
		Fields: []job.Field{
			{Key: "pipelineName", Locates: true, Required: true, Help: "`LIBRARY#ID`, or `ID` for one of this project."},
			{Key: "version", Default: latest, Help: "A folder holds one version, so any other than `" + latest + "` gives a warning."},
		},
	})
	checkCall := component.Check
	component.Check = func(s *orchestrate.Step) error {
		if version := s.Text("version"); version != latest {
			s.Warnf("version", job.UnsupportedFeature, "the job runs as its folder has it now: check version %s out there", version)
		}
		return checkCall(s)
	}
	return component
}()

const latest = "[Latest]"

// caller completes a component whose first field names the job to run.
func caller(kind job.Kind, spec job.Spec) orchestrate.Component {
	call := orchestrate.Call{Kind: kind, Field: spec.Fields[0].Key}
	spec.Kind, spec.Calls = job.Orchestration, true
	spec.Fields = slices.Concat(spec.Fields, []job.Field{
		{Key: "setScalarVariables", Type: job.Rows, Help: "Values for that job's variables.", Cells: []job.Field{
			{Key: "variable", Required: true, Help: "A public variable that it declares."},
			{Key: "value", Help: "Expanded with the caller's variables."},
		}},
		{Key: "setGridVariables", Type: job.Rows, Help: "Rows for that job's grids.", Cells: []job.Field{
			{Key: "variable", Required: true, Help: "A public grid that it declares."},
			{Key: "status", Type: job.Ignored, Help: "Whether the rows are written out or come from a grid."},
			{Key: "gridValues", Type: job.Matrix, Help: "The rows, or a `fromGrid`."},
		}},
	})
	return orchestrate.Component{
		Spec:  spec,
		Check: func(s *orchestrate.Step) error { return s.CheckCall(call) },
		Run: func(ctx context.Context, s *orchestrate.Step) (orchestrate.Outcome, error) {
			rows, err := s.Call(ctx, call)
			return orchestrate.Outcome{Rows: rows}, err
		},
	}
}
