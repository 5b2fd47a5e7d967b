package tables

import (
	"context"

	"github.com/millrace/millrace/internal/job"
	"github.com/millrace/millrace/internal/orchestrate"
)

var truncateTable = orchestrate.Component{
	Spec: job.Spec{
		Type: "truncate-table", Kind: job.Orchestration, Title: "Truncate Tables",
		Help:   "Empties tables: all of them, or after a failure none. Databricks empties them one by one.",
		Fields: tableFields(tableList),
	},
	Run: func(ctx context.Context, s *orchestrate.Step) (orchestrate.Outcome, error) {
		return onEachTable(ctx, s, func(db *orchestrate.Warehouse, table string) string {
			return db.Dialect.Empty(table, len(s.List(tableList.Key)) == 1 && !db.InTransaction())
		}, "emptied")
	},
}
