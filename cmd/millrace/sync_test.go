package main

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

const smallShop = `
CREATE TABLE orders (id INTEGER PRIMARY KEY, total DECIMAL(10,2), placed DATE);
INSERT INTO orders VALUES (1, 19.99, '2025-01-31'), (2, 5, 'soon');
CREATE TABLE notes (body TEXT);
INSERT INTO notes VALUES ('a'), ('a'), (NULL);`

// report holds the keys of --json that scripts rely on.
type report struct {
	Status string
	Tables []struct {
		Name, Mode, Status           string
		Emitted, Committed, Rejected int
	}
}

func TestSyncFromFlags(t *testing.T) {
	sh := newShell(t)
	sh.sqlite("shop.db", smallShop)
	sync := func(command string, more ...string) []string {
		return append([]string{command, "--from", "sqlite:shop.db", "--to", "duckdb:w.duckdb", "--schema", "raw"}, more...)
	}
	sh.expectText(sh.run(0, sync("check")...).stdout, "No problems")
	sh.expectText(sh.run(0, sync("sync", "--dry-run")...).stdout, "main.orders", "raw.orders", "nothing")
	sh.expectText(sh.run(0, sync("status")...).stdout, "has not run")
	sh.expectText(sh.run(0, sync("drop", "--yes")...).stdout, "nothing to remove")
	if files := sh.files(); !slices.Equal(files, []string{"shop.db"}) {
		t.Fatalf("looking left %q", files)
	}

	var result report
	sh.runJSON(0, &result, sync("sync")...)
	if got := fmt.Sprint(result); got != "{success [{main.notes full live 3 3 0} {main.orders full live 2 2 1}]}" {
		t.Error(got)
	}
	sh.expectRows("1,19.99,2025-01-31\n2,5.00,", "--on", "duckdb:w.duckdb", "SELECT id, total, placed FROM raw.orders ORDER BY id")

	sh.sqlite("shop.db", "DELETE FROM notes WHERE body = 'a'")
	out := sh.run(0, sync("sync")...)
	sh.expectText(out.stdout, "emitted  committed  rejected", "_millrace.rejects")
	sh.expectText(out.stderr, "main.notes: read 1 row in")
	sh.expectRows("1", "--on", "duckdb:w.duckdb", "SELECT count(*) FROM raw.notes")
	sh.expectText(sh.run(0, sync("status")...).stdout, "Last commit", "main.orders", "live")
}

func TestSyncFileInEnvironments(t *testing.T) {
	sh := newShell(t)
	sh.write("p/millrace.yaml", `connections: {shop: "sqlite:dev.db"}
environments:
  dev:
  prod: {warehouse: "duckdb:prod.duckdb", connections: {shop: "sqlite:${secret.file}"}}
`)
	sh.write("p/syncs/shop.sync.yaml", "type: sync\nfrom: shop\ntables: [notes]\n")
	sh.sqlite("p/dev.db", smallShop)
	sh.sqlite("p/real.db", smallShop+"DELETE FROM notes")
	sh.run(0, "sync", "--project", "p", "syncs/shop.sync.yaml")
	sh.variables["MILLRACE_SECRET_FILE"] = "real.db"
	sh.run(0, "sync", "--project", "p", "--env", "prod", "p/syncs/shop.sync.yaml")
	sh.expectRows("3", "--project", "p", "SELECT count(*) FROM notes")
	sh.expectRows("0", "--on", "duckdb:p/prod.duckdb", "SELECT count(*) FROM notes")
}

func TestSyncKeepsOthersTablesUnlessOverwriting(t *testing.T) {
	sh := newShell(t)
	sh.sqlite("shop.db", smallShop)
	sh.run(0, "sql", "CREATE TABLE notes AS SELECT 'mine' AS body")
	sh.expectText(sh.run(2, "sync", "--from", "sqlite:shop.db").stderr, "--overwrite")
	sh.expectRows("mine", "SELECT body FROM notes")
	sh.run(0, "sync", "--from", "sqlite:shop.db", "--overwrite")
	sh.expectRows("3", "SELECT count(*) FROM notes")
}

func TestOneFailedTableFailsTheRun(t *testing.T) {
	sh := newShell(t)
	sh.sqlite("shop.db", smallShop)
	var result report
	sh.runJSON(1, &result, "sync", "--from", "sqlite:shop.db", "--unfit", "fail")
	if result.Status != "failed" || len(result.Tables) != 2 || result.Tables[0].Status != "live" || result.Tables[1].Status != "stale" {
		t.Errorf("%+v", result)
	}
}

func TestJobLeavesAReplicaAlone(t *testing.T) {
	sh := newShell(t)
	sh.sqlite("shop.db", smallShop)
	sh.write("shop.sync.yaml", "from: sqlite:shop.db")
	sh.write("trim.tran.yaml", `
type: transformation
pipeline:
  components:
    Notes: {type: table-input, parameters: {targetTable: notes}}
    Save: {type: rewrite-table, sources: [Notes], parameters: {targetTable: Orders}}`)
	sh.run(0, "sync", "shop.sync.yaml")
	sh.expectText(sh.run(1, "run", "trim.tran.yaml").stderr, `belongs to the sync "shop"`)
	sh.expectRows("2", "SELECT count(*) FROM orders")

	sh.run(0, "drop", "shop.sync.yaml", "--yes")
	sh.run(0, "run", "trim.tran.yaml")
	sh.expectRows("3", "SELECT count(*) FROM orders")
}

func TestRenamedReplicaIsPointedOut(t *testing.T) {
	sh := newShell(t)
	sh.sqlite("shop.db", smallShop)
	sh.write("shop.sync.yaml", "from: sqlite:shop.db\nschema: raw\ntables: {notes: {}, orders: {target: sales}}")
	for _, command := range []string{"sync", "status"} {
		out := sh.run(0, command, "shop.sync.yaml").stdout
		sh.expectText(out, "main.orders: its replica is raw.sales")
		if strings.Contains(out, "raw.notes") {
			t.Errorf("%s points out a table that kept its name:\n%s", command, out)
		}
	}
}
