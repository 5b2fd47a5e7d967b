package queries

import (
	"cmp"
	"slices"

	"github.com/millrace/millrace/internal/job"
	"github.com/millrace/millrace/internal/orchestrate"
)

var (
	postgresInput = databaseInput(postgresDriver)
	mysqlInput    = databaseInput(mysqlDriver)
	mariadbInput  = databaseInput(mariadbDriver)
)

// databaseInput is the modular component for one kind of database.
func databaseInput(d driver) orchestrate.Component {
	id := d.protocol + "-input-v1"
	input := slices.Concat(
		[]job.Field{
			connectionBlock(job.Field{Key: referenceKey, Locates: true, Help: "The name of a connection in `millrace.yaml`."},
				job.Field{Key: "url", Locates: true, Aliases: []string{"connectionUrl"}, Help: "A JDBC URL, in place of the connection."}, usernameField, passwordField,
				ignored("A password is used if there is one.", "authType")),
			optionsField, tunnelField,
			{Key: "schema", Aliases: []string{"database"}, Help: "The schema of `dataSource`. Left out, the connection's own."},
		},
		selectionFields("mode", "A table or a view."),
	)
	return databaseComponent(job.Spec{
		Type: "modular-" + id, Title: d.types[0] + " Load", Help: "Loads a table or a query's result, whole or from a high-water mark.",
		Fields: append(modularFields(id, input), incrementalField),
	}, func(s *orchestrate.Step) databaseLoad {
		in := s.Block(id)
		login := in.Block("connection").Block("overrides")
		return databaseLoad{
			address:   address{login: login, route: in, key: "url", place: cmp.Or(login.Text("url"), in.Block("connection").Text(referenceKey))},
			selection: selection{Params: in}, schema: in.Text("schema"), target: modularTarget(s), only: &d,
		}
	})
}
