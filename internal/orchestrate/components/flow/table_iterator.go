package flow

import (
	"context"

	"github.com/millrace/millrace/internal/job"
	"github.com/millrace/millrace/internal/orchestrate"
	"github.com/millrace/millrace/internal/orchestrate/components/tables"
)

var tableIterator = iterator(job.Spec{
	Type: "table-iterator", Title: "Table Iterator",
	Help: "Runs the component that it wraps once for each row of a table or a query. The rows are read before the first pass. NULL gives a blank.",
	Fields: tables.QueryFields(
		job.Field{Key: "columnMapping1", Type: job.Rows, Cells: mappingCells, Unless: job.Condition{Key: "mode", Is: "Basic"}, Help: "The variables to set from the query."},
		job.Field{Key: "columnMapping", Type: job.Rows, Cells: mappingCells, Help: "The variables to set from the table, or from the query if `columnMapping1` is left out."},
	),
}, func(ctx context.Context, s *orchestrate.Step) (orchestrate.Passes, error) {
	answer, err := tables.Read(ctx, s, orchestrate.AllRows)
	if err != nil {
		return orchestrate.Passes{}, err
	}
	mapping := s.Rows("columnMapping")
	if s.Has("query") && s.Has("columnMapping1") {
		mapping = s.Rows("columnMapping1")
	}
	return mapped(mapping, answer.Column, len(answer.Rows), func(r, c int) string { return answer.Rows[r][c].Text })
})
