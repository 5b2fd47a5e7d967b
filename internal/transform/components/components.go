// Package components holds the components of transformations, one to a file.
package components

import (
	"cmp"
	"strings"

	"github.com/millrace/millrace/internal/change"
	"github.com/millrace/millrace/internal/job"
	"github.com/millrace/millrace/internal/transform"
)

// All lists the components, in the order of the reference page.
func All() transform.Catalog {
	return transform.Catalog{tableInput, join, calculator, filter, aggregate, rewriteTable}
}

// tableFields are the parameters that name a table, followed by more.
func tableFields(more ...job.Field) []job.Field {
	return append([]job.Field{
		{Key: "targetTable", Required: true, Help: "The table's name, without its schema."},
		{Key: "schema", Help: "Left out or `[Environment Default]`, the warehouse's default schema."},
		{Key: "database", Type: job.Unsupported, Help: "Leave it out, or write `[Environment Default]`."},
	}, more...)
}

func targetTable(n *transform.Node) change.Name {
	return change.Name{Schema: cmp.Or(n.Text("schema"), n.Dialect.DefaultSchema), Table: n.Text("targetTable")}
}

// projection is a select list.
type projection struct{ items, names []string }

func (p *projection) add(n *transform.Node, expression, name string) {
	if quoted := n.Dialect.Quote(name); expression != quoted {
		expression += " AS " + quoted
	}
	p.items, p.names = append(p.items, expression), append(p.names, name)
}

// addColumn adds the input's column that a field names, and returns it quoted.
func (p *projection) addColumn(n *transform.Node, key, name string) (string, error) {
	column, err := n.Inputs[0].Column(n.Params, key, name)
	quoted := n.Dialect.Quote(column.Name)
	p.add(n, quoted, name)
	return quoted, err
}

// from completes the query. A short list stays on one line.
func (p *projection) from(rest string) transform.Select {
	const width = 80
	list := " " + strings.Join(p.items, ", ")
	if len(list) > width {
		list = "\n" + transform.Indent(strings.Join(p.items, ",\n"))
	}
	return transform.Select{SQL: "SELECT" + list + "\nFROM " + rest, Columns: p.names}
}

// everything passes the one input on, with a clause after it.
func everything(n *transform.Node, clause string) transform.Select {
	return transform.Select{SQL: "SELECT *\nFROM " + n.Inputs[0].SQL + clause, Columns: n.Inputs[0].Names()}
}
