package tables

import (
	"context"

	"github.com/millrace/millrace/internal/job"
	"github.com/millrace/millrace/internal/orchestrate"
)

var deleteTables = orchestrate.Component{
	Spec: job.Spec{
		Type: "delete-tables", Kind: job.Orchestration, Title: "Delete Tables",
		Help:   "Drops tables: all of them, or after a failure none. A cloud warehouse [may stop part of the way](cloud-jobs.md#transactions).",
		Fields: tableFields(tableList, job.Field{Key: "ignoreMissing", Type: job.Flag, Default: "No", Help: "Whether a table may be missing."}),
	},
	Run: func(ctx context.Context, s *orchestrate.Step) (orchestrate.Outcome, error) {
		// A table may be listed twice, or dropped by a parallel step.
		return onEachTable(ctx, s, func(_ *orchestrate.Warehouse, table string) string { return "DROP TABLE IF EXISTS " + table }, "dropped")
	},
}
