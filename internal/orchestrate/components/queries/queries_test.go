package queries_test

import (
	"cmp"
	"context"
	"net/url"
	"testing"

	"github.com/millrace/millrace/internal/endpoint"
	"github.com/millrace/millrace/internal/orchestrate/components/flow"
	"github.com/millrace/millrace/internal/orchestrate/components/queries"
	"github.com/millrace/millrace/internal/orchestrate/components/statements"
	"github.com/millrace/millrace/internal/orchestrate/jobtest"
	"github.com/millrace/millrace/internal/source"
	"github.com/millrace/millrace/internal/source/mysql"
	"github.com/millrace/millrace/internal/source/postgres"
	"github.com/millrace/millrace/internal/source/sqlite"
	"github.com/millrace/millrace/internal/testserver"
	pgwarehouse "github.com/millrace/millrace/internal/warehouse/postgres"
)

type project struct{ *jobtest.Project }

// newProject can reach every kind of source, and knows connections by name.
func newProject(t *testing.T, connections map[string]string) project {
	p := project{jobtest.New(t, flow.All(), statements.All(), queries.All())}
	openers := map[string]source.Opener{"postgres": postgres.Open, "mysql": mysql.Open, "sqlite": sqlite.Open}
	p.Runner.Services.Source = func(ctx context.Context, at endpoint.Endpoint) (source.Source, error) {
		return openers[at.Scheme](ctx, at)
	}
	p.Runner.Services.Connection = func(name string) (endpoint.Endpoint, error) {
		return endpoint.Parse(cmp.Or(connections[name], name), p.Dir)
	}
	return p
}

// onEachWarehouse runs a test with a PostgreSQL database as the connection shop.
func onEachWarehouse(t *testing.T, test func(p project, shop *testserver.PostgresDatabase)) {
	t.Parallel()
	for _, name := range []string{"DuckDB", "PostgreSQL"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			shop := testserver.Postgres(t)
			p := newProject(t, map[string]string{"shop": shop.URL})
			if name == "PostgreSQL" {
				p.UseWarehouse(pgwarehouse.Open, testserver.Postgres(t).URL)
			}
			test(p, shop)
		})
	}
}

// step is a job of one component, whose parameters are in YAML's flow style.
func step(componentType, parameters string) string {
	return "\n    Load: {type: " + componentType + ", parameters: {" + parameters + "}}"
}

// loads runs a job, and looks for the parts in its first step's message.
func (p project) loads(components string, parts ...string) {
	p.Helper()
	p.Contains(p.Run(components, "success").Steps[0].Message, parts...)
}

func (p project) fails(components string, parts ...string) {
	p.Helper()
	p.Contains(p.Run(components, "failed").Steps[0].Message, parts...)
}

// jdbc gives the JDBC URL of a database, and its user.
func (p project) jdbc(protocol, own string) (jdbc, user string) {
	u, err := url.Parse(own)
	p.Must(err)
	return "jdbc:" + protocol + "://" + u.Host + u.Path, u.User.Username()
}
