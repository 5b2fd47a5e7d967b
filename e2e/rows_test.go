package e2e

import (
	"strings"
	"testing"

	"github.com/millrace/millrace/e2e/harness"
	"github.com/millrace/millrace/internal/testserver"
)

func TestRowChangesArriveByTheLog(t *testing.T) {
	playEveryWay(t, rowScenarios, "following", "during a later copy")
}

const (
	documents = "CREATE TABLE t (id int PRIMARY KEY, n int, doc text, other text); INSERT INTO t SELECT i, i, i || " + toasted + ", " + toasted + " FROM generate_series(1, 4) i;"
	// longKey fits an index, and is stored out of line where the storage is external.
	longKey = "(SELECT string_agg(md5(random()::text), '') FROM generate_series(1, 75))"
	twins   = `CREATE TABLE t (n int, s text); ALTER TABLE t REPLICA IDENTITY FULL;
		INSERT INTO t VALUES (1, 'a'), (1, 'a'), (1, 'a'), (2, NULL), (2, NULL), (NULL, NULL), (NULL, NULL), (2, '');`
)

func oneOf(condition string) string {
	return " WHERE ctid = (SELECT min(ctid) FROM t WHERE " + condition + ")"
}

var rowScenarios = []scenario{
	{Name: "inserts updates and deletes", Setup: items, Steps: steps{
		{"INSERT INTO t VALUES (6, 6, ''), (7, NULL, NULL)", "UPDATE t SET s = NULL WHERE id = 1", "DELETE FROM t WHERE id = 2"},
		{"UPDATE t SET n = 1; UPDATE t SET n = n + id; DELETE FROM t WHERE id = 3; INSERT INTO t VALUES (3, 0, 'back')"},
		{"INSERT INTO t VALUES (8, 8, 'brief'); DELETE FROM t WHERE id = 8", "DELETE FROM t"},
	}},
	{Name: "work that is rolled back", Setup: items, Steps: steps{{
		"BEGIN; DELETE FROM t; ROLLBACK",
		"BEGIN; INSERT INTO t VALUES (6); SAVEPOINT a; TRUNCATE t; INSERT INTO t VALUES (7); ROLLBACK TO a; INSERT INTO t VALUES (8); COMMIT",
	}}},
	{Name: "null is not the default", Setup: "CREATE TABLE t (id int PRIMARY KEY, s text DEFAULT 'x'); INSERT INTO t VALUES (1, NULL), (2, '')", Steps: steps{
		{"INSERT INTO t VALUES (3, NULL), (4, ''), (5, DEFAULT)"},
	}},
	{Name: "keys change", Setup: items, Steps: steps{
		{"UPDATE t SET id = 10 WHERE id = 1"},
		{"UPDATE t SET id = 0 WHERE id = 2; UPDATE t SET id = 2 WHERE id = 3; UPDATE t SET id = 3 WHERE id = 0"},
		{"UPDATE t SET id = id + 100", "UPDATE t SET id = id - 100", "INSERT INTO t VALUES (104)"},
	}},
	{Name: "composite keys", Setup: `CREATE TABLE t (n int, b text, a text, PRIMARY KEY (a, b) INCLUDE (n));
		INSERT INTO t VALUES (1, 'x', 'yz'), (2, 'xy', 'z'), (3, '', 'xyz'), (4, 'X', 'yz'), (5, 'x ', 'yz')`, Steps: steps{
		{"UPDATE t SET n = 9 WHERE b = 'x'", "DELETE FROM t WHERE b = 'xy'"},
		{"UPDATE t SET a = b, b = a"},
	}},
	{Name: "every column is in the key", Setup: "CREATE TABLE t (a int, b int, PRIMARY KEY (a, b)); INSERT INTO t VALUES (1, 1), (1, 2)", Steps: steps{
		{"UPDATE t SET a = a", "UPDATE t SET a = 2 WHERE b = 2", "INSERT INTO t VALUES (3, 3)", "DELETE FROM t WHERE a = 1"},
	}},
	{Name: "keys that are equal but not the same", Setup: `CREATE TABLE t (id numeric PRIMARY KEY, n int); INSERT INTO t VALUES (1.0, 1);
		CREATE TABLE f (id float8 PRIMARY KEY, n int); INSERT INTO f VALUES (0, 1), ('NaN', 2);
		CREATE TABLE i (id interval PRIMARY KEY, n int); INSERT INTO i VALUES ('1 day', 1)`, Steps: steps{
		{"UPDATE t SET id = 1.00", "UPDATE f SET id = -id", "UPDATE i SET id = '24 hours'"},
		{"UPDATE t SET n = 5", "UPDATE f SET n = 5", "UPDATE i SET n = 5"},
	}},
	{Name: "unchanged large values stay", Setup: documents, Steps: steps{
		{"UPDATE t SET n = 0"},
		{"INSERT INTO t VALUES (5, 5, " + toasted + "); UPDATE t SET n = 1", "UPDATE t SET doc = " + toasted + " WHERE id = 1", "UPDATE t SET other = NULL WHERE id < 3", "UPDATE t SET n = 2"},
	}},
	{Name: "unchanged large values follow their key", Setup: documents, Steps: steps{
		{"UPDATE t SET id = 10 WHERE id = 1"},
		{"UPDATE t SET id = 0 WHERE id = 2; UPDATE t SET id = 2 WHERE id = 3; UPDATE t SET id = 3 WHERE id = 0", "UPDATE t SET n = 7"},
		{"UPDATE t SET id = 11 WHERE id = 4", "INSERT INTO t VALUES (4, 4, " + toasted + ")", "UPDATE t SET id = id + 20"},
	}},
	{Name: "a large key arrives as unchanged", Setup: `CREATE TABLE t (k text, part int, n int, PRIMARY KEY (k, part)); ALTER TABLE t ALTER k SET STORAGE EXTERNAL;
		INSERT INTO t SELECT i || ` + longKey + `, 1, i FROM generate_series(1, 3) i`, Steps: steps{
		{"UPDATE t SET n = n + 10"},
		{"UPDATE t SET part = 2 WHERE n = 11", "DELETE FROM t WHERE n = 12", "UPDATE t SET k = " + longKey + " WHERE n = 13", "UPDATE t SET n = 0"},
	}},
	{Name: "truncate is ordered", Setup: items + "CREATE TABLE child (id int PRIMARY KEY REFERENCES t); INSERT INTO child VALUES (1)", Steps: steps{
		{"INSERT INTO t VALUES (6); TRUNCATE t CASCADE; INSERT INTO t VALUES (7)"},
		{"INSERT INTO child VALUES (7)", "TRUNCATE t, child", "INSERT INTO t VALUES (1)", "TRUNCATE child"},
		{"TRUNCATE t, child"},
	}},
	{Name: "foreign keys cascade", Setup: items + `CREATE TABLE child (id int PRIMARY KEY, parent int REFERENCES t ON DELETE CASCADE ON UPDATE CASCADE);
		INSERT INTO child SELECT id, id FROM t`, Steps: steps{{"DELETE FROM t WHERE id = 1", "UPDATE t SET id = 20 WHERE id = 2"}}},
	{Name: "inherited rows arrive once", Setup: items + `CREATE TABLE child (extra int, PRIMARY KEY (id)) INHERITS (t); INSERT INTO child VALUES (1, 1, 'c', 1);
		CREATE TABLE keyless () INHERITS (t); INSERT INTO keyless VALUES (1), (9)`, Steps: steps{
		{"UPDATE t SET n = 50", "INSERT INTO child VALUES (2)", "DELETE FROM t WHERE id = 1"},
		{"TRUNCATE ONLY t"},
		{"TRUNCATE t"},
	}},
	{Name: "tables without identity still take updates", Setup: `CREATE TABLE t (n int); INSERT INTO t VALUES (1), (1), (2);
		CREATE TABLE nothing (id int PRIMARY KEY); ALTER TABLE nothing REPLICA IDENTITY NOTHING; INSERT INTO nothing VALUES (1);
		CREATE TABLE deferred (id int PRIMARY KEY DEFERRABLE); INSERT INTO deferred VALUES (1), (2);
		CREATE UNLOGGED TABLE unlogged (id int PRIMARY KEY); INSERT INTO unlogged VALUES (1)`, Steps: steps{
		{"UPDATE t SET n = n + 1", "UPDATE nothing SET id = 2", "UPDATE deferred SET id = 3 - id", "UPDATE unlogged SET id = 2"},
		{"DELETE FROM t WHERE n = 3", "DELETE FROM nothing", "DELETE FROM deferred WHERE id = 1"},
	}},
	{Name: "duplicates go one at a time", Setup: twins, Steps: steps{
		{"DELETE FROM t" + oneOf("n = 1"), "DELETE FROM t" + oneOf("n IS NULL"), "UPDATE t SET s = 'b'" + oneOf("n = 2 AND s IS NULL")},
		{"INSERT INTO t VALUES (1, 'a'), (3, 'c'), (3, 'c')", "DELETE FROM t" + oneOf("n = 3"), "UPDATE t SET n = n"},
		{"TRUNCATE t; INSERT INTO t VALUES (1, 'a'), (1, 'a'); DELETE FROM t" + oneOf("n = 1")},
	}},
	{Name: "large values without a key", Setup: "CREATE TABLE t (n int, doc text); ALTER TABLE t REPLICA IDENTITY FULL; INSERT INTO t SELECT 1, " + toasted + " FROM generate_series(1, 3)", Steps: steps{
		{"UPDATE t SET n = 2" + oneOf("n = 1"), "DELETE FROM t" + oneOf("n = 1"), "UPDATE t SET n = n + 1"},
	}},
	{Name: "a deferrable key repeats for a moment", Setup: `CREATE TABLE t (id int PRIMARY KEY DEFERRABLE, s text); ALTER TABLE t REPLICA IDENTITY FULL;
		INSERT INTO t VALUES (1, 'a'), (2, 'b'), (3, 'c')`, Steps: steps{{"UPDATE t SET id = id + 1"}, {"UPDATE t SET id = 6 - id"}}},
	{Name: "full identity with a key", Setup: documents + "ALTER TABLE t REPLICA IDENTITY FULL", Steps: steps{
		{"UPDATE t SET n = 0", "UPDATE t SET id = 9 WHERE id = 1", "DELETE FROM t WHERE id = 2"},
	}},
	{Name: "identity is another index", Setup: items + "ALTER TABLE t ALTER s SET NOT NULL; CREATE UNIQUE INDEX u ON t (s); ALTER TABLE t REPLICA IDENTITY USING INDEX u", Steps: steps{
		{"DELETE FROM t WHERE id = 1", "UPDATE t SET id = 20 WHERE id = 2", "UPDATE t SET s = 'new' WHERE id = 3"},
	}},
	{Name: "names stay text", Setup: `CREATE TABLE "a ""b"".c'; --" ("select" int PRIMARY KEY, "é ""x""" text, "?$1 %s" int); INSERT INTO "a ""b"".c'; --" VALUES (1, 'a', 1)`, Steps: steps{
		{`INSERT INTO "a ""b"".c'; --" VALUES (2, $$'); DROP TABLE t; --$$, 2)`, `UPDATE "a ""b"".c'; --" SET "select" = 3 WHERE "select" = 1`},
	}},
	{Name: "a transaction spans many batches", Setup: items, Steps: steps{
		{"INSERT INTO t SELECT i, i, repeat('x', 500) FROM generate_series(10, 6000) i; UPDATE t SET id = -id; DELETE FROM t WHERE id % 50 <> 0"},
	}},
}

func TestTableWithoutIdentityGetsTheFixingSQL(t *testing.T) {
	t.Parallel()
	const fix = `ALTER TABLE "public"."t" REPLICA IDENTITY FULL;`
	s := newSync(t, "CREATE TABLE t (n int); INSERT INTO t SELECT generate_series(1, 10)")
	s.Sync().Require(0, fix)
	s.db.Exec(fix)
	s.Sync()
	s.db.Exec("DELETE FROM t WHERE n = 1")
	if sync := s.Sync(); sync.Tables()["public.t"].Emitted != 1 {
		t.Fatalf("after the fix, want one change from the log, but %s", sync)
	}
}

func TestNamesThatCollideInTheTargetStayApart(t *testing.T) {
	t.Parallel()
	s := newSync(t, `CREATE TABLE "T" ("Id" int PRIMARY KEY, id int, rowid int); CREATE TABLE t (id int PRIMARY KEY);
		INSERT INTO "T" VALUES (1, 2, 3); INSERT INTO t VALUES (4)`)
	s.Run("sync").Require(0)
	s.db.Exec(`UPDATE "T" SET id = 5; UPDATE t SET id = 6`)
	tables := s.Run("sync").Require(0).Tables()
	s.RequireRows(`SELECT "Id", id_2, rowid_2 FROM `+tables["public.T"].Target, "1|5|3")
	s.RequireRows("SELECT id FROM "+tables["public.t"].Target, "6")
}

func TestLargeTableIsCopiedInPartsOfOneSnapshot(t *testing.T) {
	t.Parallel()
	db := testserver.PrivatePostgres(t, testserver.PostgresOptions{Settings: map[string]string{"log_statement": "all"}})
	// Sparse pages make the tables large without making them slow to compare.
	s := syncFrom(t, db, `CREATE TABLE t (id int PRIMARY KEY, s text) WITH (fillfactor = 10);
		INSERT INTO t SELECT i, repeat('x', 200) FROM generate_series(1, 20000) i;
		CREATE TABLE p (id int PRIMARY KEY, s text) PARTITION BY RANGE (id);
		CREATE TABLE small PARTITION OF p FOR VALUES FROM (0) TO (3000) WITH (fillfactor = 10);
		CREATE TABLE large PARTITION OF p DEFAULT WITH (fillfactor = 10);
		INSERT INTO p SELECT * FROM t`)
	sync := s.Start("sync")
	for sync.Running() {
		s.db.Exec("UPDATE t SET id = -id WHERE id % 997 = 0; UPDATE p SET id = -id WHERE id % 997 = 0")
	}
	for name, table := range sync.Wait().Require(0).Tables() {
		if parts := strings.Count(db.Server.Log(), `."`+strings.TrimPrefix(name, "public.")+`" WHERE TRUE AND ctid`); parts < 2 || table.Emitted < 20000 {
			t.Errorf("%s was read in %d parts, with %d rows", name, parts, table.Emitted)
		}
	}
	s.Sync()
}

func TestModeFullLeavesNothingInTheSource(t *testing.T) {
	t.Parallel()
	s := newSync(t, items)
	sync := func() {
		harness.Start(t, harness.Millrace(t.TempDir(), "sync", "--from", s.db.URL(), "--to", s.file.URL())).Wait().Require(0)
		if err := s.Compare(); err != nil {
			t.Fatal(err)
		}
	}
	sync()
	s.db.Exec("DELETE FROM t WHERE id < 3")
	sync()
	s.requireValue(footprint, "0")
}

func TestOracleSeesEachKindOfDifference(t *testing.T) {
	t.Parallel()
	s := newSync(t, twins)
	s.Sync()
	for _, change := range [][2]string{
		{"INSERT INTO t VALUES (1, 'a')", "DELETE FROM t" + oneOf("n = 1")},
		{"UPDATE t SET s = 'NULL' WHERE s IS NULL", "UPDATE t SET s = NULL WHERE s = 'NULL'"},
		{"ALTER TABLE t ADD c int", "ALTER TABLE t DROP c"},
		{"CREATE TABLE u (n int)", "DROP TABLE u"},
	} {
		if s.db.Exec(change[0]); s.Compare() == nil {
			t.Errorf("%s went unseen", change[0])
		}
		s.db.Exec(change[1])
		if err := s.Compare(); err != nil {
			t.Fatal(err)
		}
	}
}
