package main

import (
	"net/url"
	"slices"
	"testing"

	old "github.com/millrace/millrace/internal/job/metl/metltest"
	"github.com/millrace/millrace/internal/lineage"
	"github.com/millrace/millrace/internal/testserver"
)

func TestLineageFollowsQueriesToTheirSources(t *testing.T) {
	sh := newShell(t)
	sh.sqlite("shop.db", "CREATE TABLE orders (id INTEGER, net REAL, tax REAL); INSERT INTO orders VALUES (1, 10, 2)")
	sh.write("millrace.yaml", "connections: {shop: 'sqlite:shop.db'}\n")
	sh.write("load.orch.yaml", `pipeline:
  components:
    All: {type: database-query, parameters: {connectionUrl: shop, dataSource: orders, targetTable: copy}, transitions: {success: Sums}}
    Sums: {type: database-query, parameters: {connectionUrl: shop, sqlQuery: "SELECT o.net + tax AS gross FROM orders o", targetTable: sums}}
`)
	expect := func(gaps int, want ...string) {
		t.Helper()
		var graph lineage.Graph
		sh.runJSON(0, &graph, "lineage")
		var got []string
		for _, edge := range graph.Edges {
			got = append(got, edge.From+" > "+edge.To)
		}
		if slices.Sort(got); !slices.Equal(got, slices.Sorted(slices.Values(want))) || len(graph.Untraced) != gaps {
			t.Errorf("got %q, and the gaps %+v", got, graph.Untraced)
		}
	}
	sums := []string{"shop:main.orders.net > main.sums.gross", "shop:main.orders.tax > main.sums.gross"}
	expect(1, sums...)
	sh.expectText(sh.run(0, "run", "load.orch.yaml").stderr, "main.copy: 1 emitted, 1 committed, 0 rejected")
	expect(0, append(sums, "shop:main.orders.id > main.copy.id", "shop:main.orders.net > main.copy.net", "shop:main.orders.tax > main.copy.tax")...)
}

func TestAnImportedQueryRuns(t *testing.T) {
	sh, shop := newShell(t), testserver.Postgres(t)
	shop.Exec("CREATE TABLE orders AS SELECT ' a' AS code")
	at, err := url.Parse(shop.URL)
	if err != nil {
		t.Fatal(err)
	}
	const databaseQuery, rdsQuery = -741198691, 716056355
	adding := old.Rows(40502, "Load Options", "On", "Off", "Off", "", "Off")
	old.Write(t, sh.dir, old.Object{
		"first.json": old.Export(old.Object{"": old.Orchestration("first", old.Component(databaseQuery, "Load", old.One(2, "Database Type", "PostgreSQL"),
			old.One(3, "Connection URL", "jdbc:postgresql://"+at.Host+at.Path), old.One(6, "Username", at.User.Username()),
			old.One(101, "Basic/Advanced Mode", "Basic"), old.One(102, "Data Source", "orders"), old.One(14, "Target Table", "t")))}),
		"second.json": old.Export(old.Object{"": old.Orchestration("second", old.Component(rdsQuery, "Load", old.One(2, "RDS Type", "PostgreSQL"),
			old.One(3, "RDS Endpoint", at.Host), old.One(4, "Database Name", at.Path[1:]), old.One(5, "Username", at.User.Username()),
			old.Rows(7, "JDBC Options", "ApplicationName|job"), old.One(8, "SQL Query", "SELECT code FROM orders"), old.One(9, "Table", "t"), adding))}),
	})
	sh.run(0, "import", "first.json", "second.json", "--out", ".")
	sh.run(0, "run", "first.orch.yaml")
	sh.run(0, "run", "second.orch.yaml")
	sh.expectRows("1\n2", "SELECT length(code) FROM t ORDER BY 1")
}
