package main

import (
	"fmt"
	"testing"
)

func TestSQLiteWithoutALog(t *testing.T) {
	sh := newShell(t)
	sh.sqlite("shop.db", `
CREATE TABLE spelt (id INTEGER PRIMARY KEY, updated_at TEXT, gone TEXT);
INSERT INTO spelt VALUES (1, '2024-01-01T08:00:00Z', 'N'), (2, '2024-01-01 10:00:00', NULL);
CREATE TABLE counted (id INTEGER PRIMARY KEY, updated_at INTEGER);
INSERT INTO counted VALUES (1, 1700000000), (2, 1700009000), (3, 4000000000);
CREATE TABLE events (id INTEGER PRIMARY KEY); INSERT INTO events VALUES (1), (2);
CREATE TABLE prices (name TEXT); INSERT INTO prices VALUES ('a'), ('a'), ('b');`)
	sh.write("shop.sync.yaml", `from: sqlite:shop.db
mode: incremental
deletedFlag: gone
tables: {"*": {}, events: {mode: append}, prices: {mode: hash}}
`)
	sync := func(want string) {
		t.Helper()
		var result report
		if sh.runJSON(0, &result, "sync", "shop.sync.yaml"); fmt.Sprint(result.Tables) != want {
			t.Errorf("got  %v\nwant %s", result.Tables, want)
		}
		sh.run(0, "verify", "shop.sync.yaml")
	}
	sync("[{main.counted incremental live 3 3 0} {main.events append live 2 2 0} {main.prices hash live 3 3 0} {main.spelt incremental live 2 2 0}]")
	// As text, the first is earlier than the mark, and the second is no time at all.
	sh.sqlite("shop.db", `INSERT INTO spelt VALUES (3, '2024-01-01 06:00-05:00', ''), (4, 'today', '0'); UPDATE spelt SET gone = 'Y' WHERE id = 2;
INSERT INTO counted VALUES (4, 1700008900); INSERT INTO events VALUES (3); DELETE FROM prices WHERE rowid = 1; INSERT INTO prices VALUES (NULL)`)
	sync("[{main.counted incremental live 3 1 0} {main.events append live 2 1 0} {main.prices hash live 3 2 0} {main.spelt incremental live 3 3 0}]")
	sh.expectRows("2,2,0\n3,3,0", "SELECT emitted, committed, rejected FROM _millrace.runs WHERE table_name = 'main.spelt' ORDER BY started_at")
	sh.expectRows("1\n3\n4", "SELECT id FROM spelt ORDER BY id")
}

func TestFlagsThatLookAfterASyncKeepItsModeAndCursor(t *testing.T) {
	sh := newShell(t)
	sh.sqlite("shop.db", "CREATE TABLE a (x); CREATE TABLE b (id INTEGER PRIMARY KEY, version INT); INSERT INTO b VALUES (1, 1), (2, 2)")
	sh.run(0, "sync", "--from", "sqlite:shop.db", "--mode", "incremental", "--cursor", "version")
	sh.run(0, "resync", "--from", "sqlite:shop.db")
	var result report
	sh.runJSON(0, &result, "sync", "--from", "sqlite:shop.db", "--mode", "incremental", "--cursor", "version")
	if got := fmt.Sprint(result.Tables); got != "[{main.a full live 0 0 0} {main.b incremental live 1 0 0}]" {
		t.Error(got)
	}
	sh.expectText(sh.run(2, "sync", "--from", "sqlite:shop.db", "--mode", "append", "--cursor", "vresion").stderr, `did you mean "version"`)
}
