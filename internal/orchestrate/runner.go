package orchestrate

import (
	"context"

	"github.com/millrace/millrace/internal/change"
	"github.com/millrace/millrace/internal/dialect"
	"github.com/millrace/millrace/internal/expr"
	"github.com/millrace/millrace/internal/job"
	"github.com/millrace/millrace/internal/warehouse"
)

// Runner is all that runs need from outside.
type Runner struct {
	Catalog Catalog
	Files   Files
	Syncs   Syncs
	// Environment holds the variables and secrets that every job sees.
	Environment expr.Scope
	// Warehouse is called once, when a step first needs it. The run closes it.
	Warehouse func(ctx context.Context) (warehouse.Warehouse, error)
	// Owner names the sync whose replica a table is, or gives "". It may be nil.
	Owner func(ctx context.Context, conn warehouse.Conn, d *dialect.Dialect, table change.Name) (string, error)
	// Redact removes secrets from a message.
	Redact func(text string) string
	// Finished hears of each step as it ends.
	Finished func(StepResult)
}

// Files reads what jobs refer to. A job.Folder is one.
type Files interface {
	ReadJob(path string) (*job.Job, error)
	ReadText(path string) (string, error)
	Locate(reference string, kind job.Kind) (path string, moved bool, err error)
}

// Syncs is the replication engine, by the paths of sync files.
type Syncs interface {
	// Check reads a sync file without connecting.
	Check(path string) error
	// Run catches up once.
	Run(ctx context.Context, path string) (Outcome, error)
}

// The types below are printed by --json: keys may be added, never changed.

// Status is how a run or a step ended.
type Status string

// The statuses. Only a step can be skipped.
const (
	Success Status = "success"
	Failed  Status = "failed"
	Skipped Status = "skipped"
)

// Result is the outcome of a run.
type Result struct {
	// ID is zero for a job that was refused before it started.
	ID      int64  `json:"id"`
	Status  Status `json:"status"`
	Message string `json:"message"`
	// Steps are in the order they began, so a caller precedes its child's steps.
	Steps    []StepResult `json:"steps"`
	Findings job.Findings `json:"findings,omitempty"`
}

// StepResult is the outcome of an orchestration's component, or of a
// transformation's writer.
type StepResult struct {
	Job       string `json:"job"`
	Component string `json:"component"`
	Status    Status `json:"status"`
	Rows      int64  `json:"rows"`
	Message   string `json:"message"`
	// Depth counts the calls between the run's job and this one.
	Depth   int     `json:"depth"`
	Seconds float64 `json:"seconds"`
}
