package components

import (
	"github.com/millrace/millrace/internal/job"
	"github.com/millrace/millrace/internal/transform"
)

var tableInput = transform.Component{
	Spec: job.Spec{
		Type: "table-input", Aliases: []string{"table-input-1"}, Kind: job.Transformation, Title: "Table Input",
		Help: "Reads a table or a view.",
		Fields: tableFields(
			job.Field{Key: "columnNames", Type: job.List, Help: "The columns to read. Left out, all of them."},
			job.Field{Key: "offsetType", Type: job.Unsupported, Default: "None", Help: "There is no time travel."},
			job.Field{Key: "timeOffset", Type: job.Unsupported, Default: "0", Help: "There is no time travel."},
		),
	},
	Table: targetTable,
	Select: func(n *transform.Node) (transform.Select, error) {
		names := n.List("columnNames")
		if len(names) == 0 {
			names = n.Inputs[0].Names()
		}
		if len(names) == 0 {
			return transform.Select{}, n.Errorf("columnNames", "the warehouse cannot give the columns of %s: list them, or create the table first", n.Inputs[0].Name)
		}
		var list projection
		for _, name := range names {
			if _, err := list.addColumn(n, "columnNames", name); err != nil {
				return transform.Select{}, err
			}
		}
		return list.from(n.Inputs[0].SQL), nil
	},
}
