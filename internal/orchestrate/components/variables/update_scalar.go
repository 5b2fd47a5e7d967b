package variables

import (
	"context"
	"strings"

	"github.com/millrace/millrace/internal/job"
	"github.com/millrace/millrace/internal/orchestrate"
)

var updateScalar = orchestrate.Component{
	Spec: job.Spec{
		Type: "update-scalar", Kind: job.Orchestration, Title: "Update Scalar",
		Help: "Sets variables, in order: each row sees what the rows above it have set.",
		Fields: []job.Field{
			{Key: "scalarsToUpdate", Type: job.Rows, Required: true, Help: "The assignments.", Cells: []job.Field{
				{Key: "variable", Type: job.ScalarName, Assigns: true, Required: true, Help: "The variable to set."},
				{Key: "value", Type: job.Template, Help: "Its new value. Left out, blank."},
			}},
		},
	},
	Instant: true,
	Run: func(_ context.Context, s *orchestrate.Step) (orchestrate.Outcome, error) {
		var assigned []string
		for _, row := range s.Rows("scalarsToUpdate") {
			if err := s.SetFrom(row); err != nil {
				return orchestrate.Outcome{}, row.Errorf("value", "%v", err)
			}
			assigned = append(assigned, row.Text("variable"))
		}
		if len(assigned) == 0 {
			return orchestrate.Outcome{Message: "nothing to set"}, nil
		}
		return orchestrate.Outcome{Message: "set " + strings.Join(assigned, ", ")}, nil
	},
}
