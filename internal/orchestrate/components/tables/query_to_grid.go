package tables

import (
	"context"

	"github.com/millrace/millrace/internal/expr"
	"github.com/millrace/millrace/internal/job"
	"github.com/millrace/millrace/internal/orchestrate"
)

var gridField = job.Field{Key: "gridVariable", Type: job.GridName, Assigns: true, Required: true, Help: "The grid whose rows are replaced."}

var queryToGrid = orchestrate.Component{
	Spec: job.Spec{
		Type: "query-to-grid", Kind: job.Orchestration, Title: "Query Result To Grid",
		Help: "Replaces a grid's rows with a result of at most a million rows. Numbers keep every digit, and NULL is blank.",
		Fields: QueryFields(gridField, job.Field{Key: "gridVariableMapping", Type: job.Rows,
			Help: "Which column of the grid gets which of the result; the others are blank. Left out, each gets the one with its name.",
			Cells: []job.Field{
				{Key: "column", Required: true, Help: "A column of the result."},
				{Key: "gridColumn", Required: true, Help: "A column of the grid."},
			}}),
	},
	Check: CheckSource,
	Run:   readGrid,
}

func readGrid(ctx context.Context, s *orchestrate.Step) (outcome orchestrate.Outcome, err error) {
	name := s.Text(gridField.Key)
	grid, err := s.Expansion.Scope.Declared(name)
	if err != nil {
		return outcome, err
	}
	answer, err := Read(ctx, s, orchestrate.AllRows)
	if err != nil {
		return outcome, err
	}
	sourceOf, err := mapColumns(s, grid, answer)
	if err != nil {
		return outcome, err
	}
	rows := make([][]string, len(answer.Rows))
	for r, cells := range answer.Rows {
		rows[r] = make([]string, len(grid.Columns))
		for to, from := range sourceOf {
			rows[r][to] = cells[from].Text
		}
	}
	if err := s.SetGrid(name, rows); err != nil {
		return outcome, err
	}
	return orchestrate.Outcome{Rows: int64(len(rows))}, nil
}

// mapColumns maps the grid's columns to the result's.
func mapColumns(s *orchestrate.Step, grid expr.Value, result orchestrate.Answer) (sourceOf map[int]int, err error) {
	sourceOf = map[int]int{}
	if !s.Has("gridVariableMapping") {
		for to, name := range grid.ColumnNames() {
			if sourceOf[to], err = result.Column(name); err != nil {
				return nil, s.Errorf("gridVariableMapping", "%v", err)
			}
		}
	}
	for _, row := range s.Rows("gridVariableMapping") {
		to, err := grid.Column(row.Text("gridColumn"))
		if err != nil {
			return nil, row.Errorf("gridColumn", "%v", err)
		}
		if sourceOf[to], err = result.Column(row.Text("column")); err != nil {
			return nil, row.Errorf("column", "%v", err)
		}
	}
	return sourceOf, nil
}
