package components

import (
	"github.com/millrace/millrace/internal/job"
	"github.com/millrace/millrace/internal/transform"
)

var rewriteTable = transform.Component{
	Spec: job.Spec{
		Type: "rewrite-table", Title: "Rewrite Table", Inputs: job.OneInput, Writes: true,
		Help:   "Replaces a table with its input, creating the table and its schema if need be. A failure leaves the old table as it was. On Snowflake it breaks the table's [streams](cloud-jobs.md#streams).",
		Fields: tableFields(storedOrderField),
	},
	Select: passing,
	Write: func(n *transform.Node, query string) (transform.Store, error) {
		b := &builder{Node: n, in: n.Output}
		table, err := n.Table(n.Text(tableField.Key))
		b.check(err)
		replace := n.Dialect.Replace(n.Dialect.Table(table), query)
		if cloud := n.Dialect.Cloud; cloud != nil && cloud.Create != nil && n.Online() {
			described, err := n.Catalog(table)
			if b.check(err); !described.Exists() {
				replace = []string{cloud.Create(n.Dialect.Table(table), query)}
			}
		}
		// Warehouses differ in whether CREATE TABLE AS reports its rows.
		work := append(statements(replace...), counting("SELECT COUNT(*) FROM "+n.Dialect.Table(table)))
		if n.Dialect.Statements.RigidViews { // a table that stays keeps its views and grants
			same, err := isAsStored(n, table, false)
			if b.check(err); same {
				work = b.refill(table, list(b.all()), query)
			}
		}
		return transform.Store{Table: table, Creates: true, Replaces: true, Statements: work, Columns: n.Output.Columns}, b.err
	},
}
