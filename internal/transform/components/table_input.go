package components

import (
	"cmp"

	"github.com/millrace/millrace/internal/change"
	"github.com/millrace/millrace/internal/job"
	"github.com/millrace/millrace/internal/transform"
)

var tableInput = transform.Component{
	Spec: job.Spec{
		Type: "table-input", Aliases: []string{"table-input-1"}, Title: "Table Input",
		Help: "Reads a table or a view. With a `connection`, which is Millrace's own, it reads from that database, " +
			"into a temporary table that lasts for the transformation.",
		Fields: append([]job.Field{{Key: tableField.Key, Aliases: tableField.Aliases, Help: tableField.Help}}, placeFields(
			job.Field{Key: "columnNames", Type: job.List, Help: "The columns to read. Left out, all of them."},
			job.Field{Key: "connection", Locates: true, Help: "A connection's name, or a URL."},
			job.Field{Key: "query", Aliases: []string{"sqlQuery"}, Type: job.Script, Help: "In place of the connection's table, a query in its own dialect."},
			job.Field{Key: "offsetType", Type: job.Unsupported, Default: "None", Help: "There is no time travel."},
			job.Field{Key: "timeOffset", Type: job.Unsupported, Default: "0", Help: "There is no time travel."},
		)...),
	},
	Select: selecting(func(b *builder) string {
		var err error
		b.in, err = inputTable(b.Node)
		b.check(err)
		if len(b.List("columnNames")) == 0 {
			b.keep(b.all()...)
		}
		b.keep(b.listed("columnNames")...)
		return b.in.SQL
	}),
}

func inputTable(n *transform.Node) (transform.Relation, error) {
	switch {
	case n.Has("query") && !n.Has("connection"):
		return transform.Relation{}, n.Errorf("query", "needs a connection; query the warehouse itself with the component sql")
	case n.Has("query") && n.Has("targetTable"):
		return transform.Relation{}, n.Errorf("query", "set either targetTable or query")
	case n.Has("query"):
		return n.Stage("query", transform.Extract{Connection: n.Text("connection"), Query: n.Text("query")})
	case !n.Has("targetTable"):
		return transform.Relation{}, n.Errorf("targetTable", "needs a value. %s", tableField.Help)
	case n.Has("connection"):
		table := change.Name{Schema: cmp.Or(n.Text("schema"), n.Text("database")), Table: n.Text("targetTable")}
		return n.Stage("targetTable", transform.Extract{Connection: n.Text("connection"), Table: table, Columns: n.List("columnNames")})
	}
	table, err := n.Table(n.Text("targetTable"))
	if err != nil {
		return transform.Relation{}, err
	}
	return n.Read("targetTable", table)
}
