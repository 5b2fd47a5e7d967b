package flow

import (
	"context"
	"strings"

	"github.com/millrace/millrace/internal/job"
	"github.com/millrace/millrace/internal/orchestrate"
)

var fixedIterator = iterator(job.Spec{
	Type: "fixed-iterator", Title: "Fixed Iterator", Help: "Runs the component that it wraps once for each row of values.",
	Fields: []job.Field{
		{Key: "variablesToIterate", Type: job.List, Assigns: true, Required: true, Help: "The variables to set."},
		{Key: "iterationValues", Aliases: []string{"values"}, Type: job.Matrix, Help: "A row for each pass, with a cell for each variable."},
	},
}, func(_ context.Context, s *orchestrate.Step) (orchestrate.Passes, error) {
	passes := orchestrate.Passes{Variables: s.List("variablesToIterate"), Written: true}
	width := len(passes.Variables)
	for i, written := range s.Matrix("iterationValues") {
		if len(written) > width && strings.Join(written[width:], "") != "" {
			return passes, s.Errorf("iterationValues", "row %d has %d cells for %d variables: quote a cell that holds a comma", i+1, len(written), width)
		}
		row := make([]string, width)
		copy(row, written)
		passes.Rows = append(passes.Rows, row)
	}
	return passes, nil
})
