package components

import (
	"strings"

	"github.com/millrace/millrace/internal/job"
	"github.com/millrace/millrace/internal/transform"
)

var directions = map[string]string{"Asc": "ASC", "Desc": "DESC", "Nulls First": "NULLS FIRST", "Nulls Last": "NULLS LAST"}

var rewriteTable = transform.Component{
	Spec: job.Spec{
		Type: "rewrite-table", Kind: job.Transformation, Title: "Rewrite Table", Inputs: job.OneInput, Writes: true,
		Help: "Replaces a table with its input, creating the table and its schema if need be. A failure leaves the old table as it was.",
		Fields: tableFields(
			job.Field{Key: "warehouse", Type: job.Ignored, Help: "Snowflake's compute warehouse."},
			job.Field{Key: "orderBy", Type: job.Rows, Help: "The order in which rows are stored.", Cells: []job.Field{
				{Key: "column", Required: true, Help: "A column of the input."},
				{Key: "direction", Default: "Asc", Help: "The last two are ascending.", Choices: []job.Choice{
					{"Asc", "Ascending"}, {"Desc", "Descending"}, {"Nulls First"}, {"Nulls Last"},
				}},
			}},
		),
	},
	Table: targetTable,
	Select: func(n *transform.Node) (transform.Select, error) {
		var order []string
		for _, row := range n.Rows("orderBy") {
			column, err := n.Inputs[0].Column(row, "column", row.Text("column"))
			if err != nil {
				return transform.Select{}, err
			}
			order = append(order, n.Dialect.Quote(column.Name)+" "+directions[row.Text("direction")])
		}
		if len(order) == 0 {
			return everything(n, ""), nil
		}
		return everything(n, "\nORDER BY "+strings.Join(order, ", ")), nil
	},
	Write: func(n *transform.Node, query string) []string {
		var statements []string
		table := targetTable(n)
		if table.Schema != n.Dialect.DefaultSchema {
			statements = append(statements, "CREATE SCHEMA IF NOT EXISTS "+n.Dialect.Schema(table.Schema))
		}
		return append(statements, n.Dialect.Replace(n.Dialect.Table(table), query)...)
	},
}
