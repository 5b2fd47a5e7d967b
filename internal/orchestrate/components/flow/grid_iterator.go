package flow

import (
	"context"

	"github.com/millrace/millrace/internal/job"
	"github.com/millrace/millrace/internal/orchestrate"
)

var gridIterator = iterator(job.Spec{
	Type: "grid-iterator", Title: "Grid Iterator", Help: "Runs the component that it wraps once for each row that a grid has at the start.",
	Fields: []job.Field{
		{Key: "gridVariable", Type: job.GridName, Required: true, Help: "The grid."},
		{Key: "gridIteratorVariableMapping", Type: job.Rows, Required: true, Cells: mappingCells, Help: "The variables to set."},
	},
}, func(_ context.Context, s *orchestrate.Step) (orchestrate.Passes, error) {
	grid, err := s.Variable(s.Text("gridVariable"))
	if err != nil {
		return orchestrate.Passes{}, err
	}
	passes, err := mapped(s.Rows("gridIteratorVariableMapping"), grid.Column, len(grid.Rows), func(r, c int) string { return grid.Rows[r][c] })
	passes.Written = true
	return passes, err
})
