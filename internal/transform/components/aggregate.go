package components

import (
	"cmp"
	"strings"

	"github.com/millrace/millrace/internal/job"
	"github.com/millrace/millrace/internal/transform"
)

// aggregations gives each function's SQL, and the prefix of its column's name.
var aggregations = map[string]struct{ opening, prefix string }{
	"Sum":            {"SUM(", "sum_"},
	"Count":          {"COUNT(", "count_"},
	"Count Distinct": {"COUNT(DISTINCT ", "count_distinct_"},
	"Average":        {"AVG(", "avg_"},
	"Min":            {"MIN(", "min_"},
	"Max":            {"MAX(", "max_"},
}

var aggregate = transform.Component{
	Spec: job.Spec{
		Type: "aggregate", Kind: job.Transformation, Title: "Aggregate", Inputs: job.OneInput,
		Help: "Gives one row for each group. Results are named `sum_COLUMN`, `count_COLUMN`, `count_distinct_COLUMN`, " +
			"`avg_COLUMN`, `min_COLUMN` and `max_COLUMN`.",
		Fields: []job.Field{
			{Key: "groupings", Type: job.List, Help: "The columns to group by. Left out, all rows are one group."},
			{Key: "aggregations", Type: job.Rows, Help: "What to compute for each group.", Cells: []job.Field{
				{Key: "column", Required: true, Help: "A column of the input."},
				{Key: "function", Required: true, Help: "NULLs are left out.", Choices: []job.Choice{
					{"Sum"}, {"Count"}, {"Count Distinct"}, {"Average", "Avg"}, {"Min", "Minimum"}, {"Max", "Maximum"},
				}},
				{Key: "name", Help: "Replaces the generated name. Matillion has no such cell."},
			}},
			{Key: "groupingType", Default: "Group By", Choices: []job.Choice{{"Group By"}, {"Group By Rollup", "Rollup"}},
				Help: "A rollup adds subtotals and a total."},
		},
	},
	Select: func(n *transform.Node) (transform.Select, error) {
		var list projection
		var groups []string
		for _, name := range n.List("groupings") {
			quoted, err := list.addColumn(n, "groupings", name)
			if err != nil {
				return transform.Select{}, err
			}
			groups = append(groups, quoted)
		}
		for _, row := range n.Rows("aggregations") {
			column, err := n.Inputs[0].Column(row, "column", row.Text("column"))
			if err != nil {
				return transform.Select{}, err
			}
			function := aggregations[row.Text("function")]
			list.add(n, function.opening+n.Dialect.Quote(column.Name)+")", cmp.Or(row.Text("name"), function.prefix+row.Text("column")))
		}
		if len(list.names) == 0 {
			return transform.Select{}, n.Errorf("aggregations", "add a grouping or an aggregation")
		}
		return list.from(n.Inputs[0].SQL + groupBy(groups, n.Text("groupingType") == "Group By Rollup")), nil
	},
}

func groupBy(groups []string, rollup bool) string {
	switch list := strings.Join(groups, ", "); {
	case list == "":
		return ""
	case rollup:
		return "\nGROUP BY ROLLUP (" + list + ")"
	default:
		return "\nGROUP BY " + list
	}
}
