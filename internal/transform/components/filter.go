package components

import (
	"strings"

	"github.com/millrace/millrace/internal/change"
	"github.com/millrace/millrace/internal/job"
	"github.com/millrace/millrace/internal/sqltext"
	"github.com/millrace/millrace/internal/transform"
)

var filter = transform.Component{
	Spec: job.Spec{
		Type: "filter", Kind: job.Transformation, Title: "Filter", Inputs: job.OneInput,
		Help: "Keeps the rows that meet the conditions. As in SQL, NULL meets no comparison, with `Is` or with `Not`.",
		Fields: []job.Field{
			{Key: "filterConditions", Type: job.Rows, Required: true, Help: "The conditions.", Cells: []job.Field{
				{Key: "column", Required: true, Help: "A column of the input."},
				{Key: "qualifier", Default: "Is", Choices: []job.Choice{{"Is"}, {"Not", "Is not"}}, Help: "`Not` reverses the test."},
				{Key: "comparator", Default: "Equal to", Help: "The test. The last two take no value.", Choices: []job.Choice{
					{"Equal to", "Equals", "="}, {"Less than", "<"}, {"Less than or equal to", "<="},
					{"Greater than", ">"}, {"Greater than or equal to", ">="}, {"Like"}, {"Ilike"}, {"Null"}, {"Null or blank", "Blank"},
				}},
				{Key: "value", Type: job.Operand, Help: "SQL if it starts with a quoted string or name, a function call, " +
					"CURRENT_DATE or CURRENT_TIMESTAMP; otherwise a plain value."},
			}},
			{Key: "combineCondition", Default: "And", Choices: []job.Choice{{"And"}, {"Or"}}, Help: "Whether all conditions must hold, or any."},
		},
	},
	Select: func(n *transform.Node) (transform.Select, error) {
		var conditions []string
		for _, row := range n.Rows("filterConditions") {
			column, err := n.Inputs[0].Column(row, "column", row.Text("column"))
			if err != nil {
				return transform.Select{}, err
			}
			test := condition(n, row, column)
			if row.Text("qualifier") == "Not" {
				test = "NOT (" + test + ")"
			}
			conditions = append(conditions, test)
		}
		return everything(n, "\nWHERE "+strings.Join(conditions, "\n  "+strings.ToUpper(n.Text("combineCondition"))+" ")), nil
	},
}

var operators = map[string]string{
	"Equal to": "=", "Less than": "<", "Less than or equal to": "<=", "Greater than": ">", "Greater than or equal to": ">=",
}

func condition(n *transform.Node, row job.Params, column change.Column) string {
	name := n.Dialect.Quote(column.Name)
	asText := "CAST(" + name + " AS " + n.Dialect.TypeName(change.Type{Kind: change.Text}) + ")"
	if column.Type.Native == n.Dialect.TypeName(change.Type{Kind: change.Text}) {
		asText = name
	}
	switch comparator := row.Text("comparator"); comparator {
	case "Null":
		return name + " IS NULL"
	case "Null or blank":
		return "COALESCE(" + asText + ", '') = ''"
	case "Like", "Ilike":
		return asText + " " + strings.ToUpper(comparator) + " " + operand(n, row, false)
	default:
		mayBeNumber := column.Type.Kind.IsNumber() || column.Type.Native == "" || strings.HasSuffix(column.Type.Native, "INT")
		return name + " " + operators[comparator] + " " + operand(n, row, mayBeNumber)
	}
}

// operand leaves a number bare: as a string, 1.5 would be rounded to the type
// of an integer column.
func operand(n *transform.Node, row job.Params, mayBeNumber bool) string {
	text := row.Text("value")
	switch {
	case row.IsSQL("value") && len(sqltext.Code(text)) > 1:
		return "(" + text + ")"
	case row.IsSQL("value"):
		return text
	case mayBeNumber && job.IsNumber(strings.TrimSpace(text)):
		return strings.TrimSpace(text)
	default:
		return n.Dialect.Literal(text)
	}
}
