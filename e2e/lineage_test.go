package e2e

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/millrace/millrace/e2e/harness"
	"github.com/millrace/millrace/internal/testserver"
)

// The replica is in public, which comes after the jobs' schema in the search path.
func TestLineageOnAPostgresWarehouse(t *testing.T) {
	t.Parallel()
	source, warehouse := testserver.Postgres(t), testserver.Postgres(t)
	source.Exec(`CREATE TABLE "Orders" (id int PRIMARY KEY, "Region" text, amount numeric(8,2)); INSERT INTO "Orders" VALUES (1, 'eu', 5), (2, 'eu', 7)`)
	warehouse.Exec("CREATE SCHEMA work; CREATE SCHEMA mart")
	dir := writeProject(t, map[string]string{
		"millrace.yaml":  fmt.Sprintf("connections: {shop: %q}\nenvironments: {dev: {warehouse: %q, schema: work}}", source.URL, warehouse.URL),
		"shop.sync.yaml": "{type: sync, from: shop}",
		"load.orch.yaml": `
pipeline:
  components:
    Sync: {type: run-sync, parameters: {sync: shop.sync.yaml}, transitions: {success: Build}}
    Build: {type: run-transformation, parameters: {transformationJob: revenue}, transitions: {success: Report}}
    Report:
      type: sql-executor
      parameters:
        sqlScript: |
          CREATE TEMP TABLE firsts AS SELECT DISTINCT ON ("Region") * FROM Revenue ORDER BY "Region";
          SET search_path = mart, work, public;
          CREATE TABLE Report AS SELECT id::text AS region, amount AS gross, now() AS loaded FROM "Orders" WITH NO DATA;
          INSERT INTO report SELECT "Region"::text, GROSS FROM firsts;
          UPDATE report SET loaded = o._mr_loaded_at FROM "Orders" o WHERE o."Region" = report.region`,
		"revenue.tran.yaml": `
pipeline:
  components:
    Orders: {type: sql, parameters: {query: 'SELECT * FROM "Orders"'}}
    Taxed: {type: calculator, sources: Orders, parameters: {calculations: [[amount * 1.2, gross]]}}
    Total: {type: sql, sources: Taxed, parameters: {query: 'SELECT "Region", sum(gross) AS gross FROM $T{Taxed} GROUP BY 1'}}
    Save: {type: rewrite-table, sources: Total, parameters: {targetTable: revenue}}`,
	})
	millrace := func(args ...string) string {
		t.Helper()
		return harness.Start(t, harness.Millrace(dir, args...)).Wait().Require(0).Stdout
	}
	if early := millrace("lineage"); !strings.Contains(early, "shop.sync.yaml: it has not run yet") {
		t.Errorf("before the first run, got\n%s", early)
	}
	if made := warehouse.Value(`SELECT count(*) FROM pg_namespace WHERE nspname = '_millrace'`); made != "0" {
		t.Error("lineage made the schema of the bookkeeping")
	}
	millrace("run", "load.orch.yaml")
	if got := warehouse.Value("SELECT region || ' ' || gross::numeric(8,2) FROM mart.report"); got != "eu 14.40" {
		t.Fatalf("the report holds %s", got)
	}
	const want = `mart.report
├─ region
│  └─ work.revenue.Region  [load.orch.yaml: Report]
│     └─ public.Orders.Region  [revenue.tran.yaml: Save]
│        └─ shop:public.Orders.Region  [shop.sync.yaml]
├─ gross
│  └─ work.revenue.gross  [load.orch.yaml: Report]
│     └─ public.Orders.amount  [revenue.tran.yaml: Save]
│        └─ shop:public.Orders.amount  [shop.sync.yaml]
└─ loaded
   └─ public.Orders._mr_loaded_at  [load.orch.yaml: Report]
      └─ generated from no column  [shop.sync.yaml]
`
	if got := millrace("lineage", "report"); got != want {
		t.Errorf("got\n%s", got)
	}
	var graph struct {
		Edges    []struct{ To string }
		Untraced []any
	}
	if err := json.Unmarshal([]byte(millrace("lineage", "shop:public.Orders.amount", "--downstream", "--json")), &graph); err != nil {
		t.Fatal(err)
	}
	if !slices.Equal(graph.Edges, []struct{ To string }{{"public.Orders.amount"}, {"work.revenue.gross"}, {"mart.report.gross"}}) || len(graph.Untraced) > 0 {
		t.Errorf("got %+v", graph)
	}
}
