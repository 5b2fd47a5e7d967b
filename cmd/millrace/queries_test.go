package main

import (
	"slices"
	"testing"

	"github.com/millrace/millrace/internal/lineage"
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
