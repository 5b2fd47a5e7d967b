package components

import (
	"slices"

	"github.com/millrace/millrace/internal/job"
	"github.com/millrace/millrace/internal/sqltext"
	"github.com/millrace/millrace/internal/transform"
)

var calculator = transform.Component{
	Spec: job.Spec{
		Type: "calculator", Kind: job.Transformation, Title: "Calculator", Inputs: job.OneInput,
		Help: "Adds columns. A result that has the name of an existing column replaces it in place. " +
			"Each calculation sees the results of those before it, replacements included.",
		Fields: []job.Field{
			{Key: "includeInputColumns", Type: job.Flag, Default: "Yes", Help: "Keeps the input's columns, in front of the new ones."},
			{Key: "calculations", Type: job.Rows, Required: true, Help: "The new columns.", Cells: []job.Field{
				{Key: "expression", Type: job.Expression, Required: true, Help: "In the warehouse's SQL."},
				{Key: "name", Required: true, Help: "The column's name."},
			}},
		},
	},
	Select: calculate,
}

// calculate starts a new level of subquery whenever a calculation needs a
// result of the current one, since warehouses disagree on what an alias means
// within its own select list.
func calculate(n *transform.Node) (transform.Select, error) {
	from, inputs := n.Inputs[0].SQL, n.Inputs[0].Names()
	var level []job.Params
	for _, row := range n.Rows("calculations") {
		uses := append(sqltext.Names(row.Text("expression")), row.Text("name"))
		if slices.ContainsFunc(level, func(earlier job.Params) bool { return indexFolded(n, uses, earlier.Text("name")) >= 0 }) {
			inner := calculateLevel(n, inputs, level).from(from)
			from, inputs, level = "(\n"+transform.Indent(inner.SQL)+"\n) AS "+n.Inputs[0].SQL, inner.Columns, nil
		}
		level = append(level, row)
	}
	if !n.Flag("includeInputColumns") {
		inputs = nil
		for _, row := range n.Rows("calculations") {
			if indexFolded(n, inputs, row.Text("name")) < 0 {
				inputs = append(inputs, row.Text("name"))
			}
		}
	}
	return calculateLevel(n, inputs, level).from(from), nil
}

func calculateLevel(n *transform.Node, kept []string, level []job.Params) *projection {
	results := make([]string, len(level))
	for i, row := range level {
		results[i] = row.Text("name")
	}
	list := new(projection)
	for _, name := range kept {
		if i := indexFolded(n, results, name); i >= 0 {
			list.add(n, level[i].Text("expression"), results[i])
		} else {
			list.add(n, n.Dialect.Quote(name), name)
		}
	}
	for i, name := range results {
		if indexFolded(n, kept, name) < 0 {
			list.add(n, level[i].Text("expression"), name)
		}
	}
	return list
}

func indexFolded(n *transform.Node, names []string, name string) int {
	return slices.IndexFunc(names, func(other string) bool { return n.Dialect.Fold(other) == n.Dialect.Fold(name) })
}
