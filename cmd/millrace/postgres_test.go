package main

import (
	"context"
	"strings"
	"testing"
	"time"

	"github.com/millrace/millrace/internal/testserver"
)

const (
	createOrders = "CREATE TABLE orders (id int PRIMARY KEY, note text); INSERT INTO orders VALUES (1, 'a')"
	countObjects = `SELECT (SELECT count(*) FROM pg_replication_slots WHERE database = current_database())
		+ (SELECT count(*) FROM pg_publication)`
)

func TestLogSyncSaysWhatItLeavesAndHowToDropIt(t *testing.T) {
	sh, db := newShell(t), testserver.Postgres(t)
	db.Exec(createOrders)
	sync := []string{"--from", db.URLAs("postgres", "hunter2"), "--to", "duckdb:my replica.duckdb", "--mode", "cdc"}
	sh.expectText(sh.run(0, append([]string{"sync", "--dry-run"}, sync...)...).stdout, "slot", "publication")
	if left := db.Value(countObjects); left != "0" {
		t.Fatalf("the dry run left %s objects", left)
	}

	out := sh.run(0, append([]string{"sync"}, sync...)...)
	commands := suggestions(out.stderr)
	if len(commands) != 1 || strings.Contains(out.stdout+out.stderr, "hunter2") {
		t.Fatalf("%+v", out)
	}
	sh.expectText(sh.run(0, append([]string{"status"}, sync...)...).stdout, "Lag:", "public.orders")
	sh.expectText(sh.run(0, append([]string{"drop"}, sync...)...).stdout, "slot", "Add --yes")
	if left := db.Value(countObjects); left != "2" {
		t.Fatalf("%s objects after the preview", left)
	}
	sh.paste(commands[0])
	if left := db.Value(countObjects); left != "0" {
		t.Errorf("%s objects after the drop", left)
	}
	sh.expectRows("1,a", "--on", "duckdb:my replica.duckdb", "SELECT id, note FROM public.orders")
}

func TestDropOrphanedSlot(t *testing.T) {
	sh, db := newShell(t), testserver.Postgres(t)
	db.Exec(createOrders)
	sh.run(0, "sync", "--from", db.URL, "--to", "duckdb:lost.duckdb", "--mode", "cdc")
	slot := db.Value("SELECT slot_name FROM pg_replication_slots WHERE database = current_database()")
	sh.expectText(sh.run(0, "drop", "--from", db.URL, "--slot", slot, "--yes").stdout, slot)
	if left := db.Value(countObjects); left != "0" {
		t.Errorf("%s objects after the drop", left)
	}
}

func TestCommandsBesideFollow(t *testing.T) {
	sh, db := newShell(t), testserver.Postgres(t)
	db.Exec(createOrders)
	sh.write("shop.sync.yaml", "type: sync\nmode: cdc\nfrom: "+db.URL)
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	ended := make(chan output, 1)
	go func() { ended <- sh.runContext(ctx, "sync", "shop.sync.yaml", "--follow") }()
	await := func(note string) {
		for !strings.HasSuffix(sh.runContext(ctx, "sql", "--format", "csv", "SELECT note FROM public.orders").stdout, "\n"+note+"\n") {
			select {
			case out := <-ended:
				t.Fatalf("the sync ended: %+v", out)
			case <-time.After(20 * time.Millisecond):
			}
		}
	}
	await("a")
	db.Exec("UPDATE orders SET note = 'b'")
	await("b")
	sh.expectText(sh.run(0, "status", "shop.sync.yaml").stdout, "public.orders", "live")
	interrupt()
	out := <-ended
	if out.status != 0 {
		t.Errorf("%+v", out)
	}
	sh.expectText(out.stderr, "millrace drop shop.sync.yaml --yes")
	sh.run(0, "drop", "shop.sync.yaml", "--yes")
}

func TestCheckPrintsAScriptThatFixesAll(t *testing.T) {
	sh, db := newShell(t), testserver.PrivatePostgres(t, testserver.PostgresOptions{Password: "owner"})
	db.Exec(createOrders, "CREATE TABLE more (id int PRIMARY KEY)", "CREATE ROLE reader LOGIN PASSWORD 'p@ss/hunter2'")
	sh.write("shop.sync.yaml", "type: sync\nfrom: "+strings.Replace(db.URLAs("reader", "X"), ":X@", ":${secret.pw}@", 1))

	sh.variables["MILLRACE_SECRET_PW"] = "wrong-hunter2"
	if out := sh.run(1, "check", "shop.sync.yaml"); !strings.Contains(out.stderr, "password") || strings.Contains(out.stderr, "hunter2") {
		t.Errorf("%+v", out)
	}
	sh.variables["MILLRACE_SECRET_PW"] = "p@ss/hunter2"
	script := sh.run(1, "check", "shop.sync.yaml").stdout
	sh.expectText(script, "orders", "more", "GRANT")
	db.Exec(script)
	sh.expectText(sh.run(0, "check", "shop.sync.yaml").stdout, "No problems")
	sh.run(0, "sync", "shop.sync.yaml")
}
