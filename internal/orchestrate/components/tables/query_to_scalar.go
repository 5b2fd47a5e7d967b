package tables

import (
	"context"
	"strings"

	"github.com/millrace/millrace/internal/job"
	"github.com/millrace/millrace/internal/orchestrate"
)

var queryToScalar = orchestrate.Component{
	Spec: job.Spec{
		Type: "query-to-scalar", Kind: job.Orchestration, Title: "Query Result To Scalar",
		Help: "Sets variables from the first row of a result: all of them, or after a failure none. " +
			"Numbers keep every digit, and NULL is blank. Without a row the variables stay as they are.",
		Fields: QueryFields(job.Field{Key: "scalarVariableMapping", Type: job.Rows, Required: true, Help: "Which variable gets which column.", Cells: []job.Field{
			{Key: "variable", Type: job.ScalarName, Assigns: true, Required: true, Help: "The variable to set."},
			{Key: "column", Required: true, Help: "A column of the result."},
		}}),
	},
	Check: CheckSource,
	Run:   readScalars,
}

func readScalars(ctx context.Context, s *orchestrate.Step) (outcome orchestrate.Outcome, err error) {
	answer, err := Read(ctx, s, orchestrate.FirstRow)
	if err != nil {
		return outcome, err
	}
	var names, texts []string
	for _, row := range s.Rows("scalarVariableMapping") {
		c, err := answer.Column(row.Text("column"))
		if err != nil {
			return outcome, row.Errorf("column", "%v", err)
		}
		if len(answer.Rows) == 0 {
			continue
		}
		name, text := row.Text("variable"), answer.Rows[0][c].Text
		variable, err := s.Expansion.Scope.Declared(name)
		if err == nil {
			_, err = variable.Type.Parse(text)
		}
		if err != nil {
			return outcome, row.Errorf("variable", "%s %v", name, err)
		}
		names, texts = append(names, name), append(texts, text)
	}
	if len(answer.Rows) == 0 {
		return orchestrate.Outcome{Message: "no row, so the variables stay as they are"}, nil
	}
	for i, name := range names {
		if err := s.Set(name, texts[i]); err != nil {
			return outcome, err
		}
	}
	return orchestrate.Outcome{Rows: 1, Message: "set " + strings.Join(names, ", ")}, nil
}
