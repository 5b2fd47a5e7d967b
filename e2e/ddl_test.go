package e2e

import (
	"errors"
	"os/exec"
	"slices"
	"testing"

	"github.com/millrace/millrace/e2e/harness"
)

func TestReplicaFollowsMigrations(t *testing.T) {
	playEveryWay(t, ddlScenarios, "after all steps", "racing", "during the first copy")
}

func TestAMigrationThatIsInTheLogBeforeItIsVisibleNeedsNoCopy(t *testing.T) {
	t.Parallel()
	s := privateSync(t, items)
	follower := s.Follow()
	s.db.Exec("ALTER SYSTEM SET synchronous_standby_names = 'absent'", "SELECT pg_reload_conf()")
	s.awaitValue(follower.Process, "SHOW synchronous_standby_names", "absent")
	migration := harness.Start(t, exec.Command(s.db.Tool("psql"), "-Xc", "ALTER TABLE t DROP n;"+write, s.db.URL()))
	follower.Await(func() error {
		// Unless the server has not yet taken the setting in everywhere, the sync comes to ask for the transaction.
		if migration.Running() && s.db.Value("SELECT count(*) FROM pg_stat_activity WHERE query LIKE 'SELECT age(%'") == "0" {
			return errors.New("the sync has not come to the migration")
		}
		return nil
	})
	s.db.Exec("ALTER SYSTEM RESET synchronous_standby_names", "SELECT pg_reload_conf()")
	migration.Wait().Require(0)
	follower.AwaitEqual()
	s.requireRecopied(follower.Finish(), "public.t", false)
}

const (
	// write needs no column but the key. Each use changes another row.
	write = "INSERT INTO t (id) SELECT max(id) + 1 FROM t; DELETE FROM t WHERE id = (SELECT min(id) FROM t);"
	moods = `CREATE TYPE mood AS ENUM ('sad', 'ok'); CREATE TABLE t (id int PRIMARY KEY, m mood); INSERT INTO t VALUES (1, 'sad'), (2, 'ok');`
)

// amidWrites has a migration come with no write after it, and between the writes
// of one transaction.
func amidWrites(name string, recopy harness.Recopy, migration string) []scenario {
	return []scenario{
		{Name: name + " last", Setup: items, Recopy: recopy, Steps: steps{{write, migration}, {write}}},
		{Name: name + " within", Setup: items, Recopy: recopy, Steps: steps{{write}, {write + migration + ";" + write, write}}},
	}
}

var ddlScenarios = slices.Concat(
	amidWrites("added default", harness.Never, "ALTER TABLE t ADD c int DEFAULT 5, ADD d text; ALTER TABLE t ALTER c SET DEFAULT 6"),
	amidWrites("added volatile default", harness.Needed, "ALTER TABLE t ADD c float8 DEFAULT random(), ADD d serial"),
	amidWrites("dropped column", harness.Never, "ALTER TABLE t DROP n"),
	amidWrites("one column goes and one comes", harness.Never, "ALTER TABLE t DROP n, ADD c int DEFAULT 5"),
	amidWrites("column replaced", harness.Needed, "ALTER TABLE t DROP n; ALTER TABLE t ADD n int DEFAULT 9"),
	amidWrites("renamed column", harness.Needed, "ALTER TABLE t RENAME s TO z"),
	amidWrites("swapped columns", harness.Needed, "ALTER TABLE t RENAME s TO z; ALTER TABLE t RENAME n TO s; ALTER TABLE t RENAME z TO n"),
	amidWrites("rewritten values", harness.Needed, "ALTER TABLE t ALTER n TYPE int USING n * 100"),
	amidWrites("retyped column", harness.Needed, "ALTER TABLE t ALTER n TYPE text USING 'n' || n, ALTER s TYPE int USING length(s)"),
	amidWrites("recreated table", harness.Needed, "DROP TABLE t; CREATE TABLE t (s date, id int PRIMARY KEY); INSERT INTO t VALUES ('2024-01-01', 7)"),
	[]scenario{
		{Name: "upkeep needs no copy", Setup: items, Steps: steps{
			{write, "VACUUM FULL t", write},
			{"CLUSTER t USING t_pkey", "CREATE INDEX ON t (n)", "REINDEX TABLE t", "GRANT SELECT ON t TO PUBLIC", "ANALYZE t", write},
			{"ALTER TABLE t ALTER n SET DEFAULT 3, ALTER s SET STATISTICS 5", "ALTER TABLE t REPLICA IDENTITY FULL", write},
		}},
		{Name: "types widen in place", Setup: "CREATE TABLE t (id int PRIMARY KEY, s varchar(2), d numeric(4, 2)); INSERT INTO t VALUES (1, 'a', 1.5)", Steps: steps{
			{"INSERT INTO t VALUES (2, 'b', 2)", "ALTER TABLE t ALTER s TYPE text, ALTER d TYPE numeric(30, 2)", "INSERT INTO t VALUES (3, 'longer', 1e25)"},
		}},
		{Name: "retyped without a rewrite", Setup: "CREATE TABLE t (id int PRIMARY KEY, at timestamp, d numeric(4, 2)); INSERT INTO t VALUES (1, '2024-01-01', 1.5)", Recopy: harness.Needed, Steps: steps{
			{"ALTER TABLE t ALTER d TYPE numeric"}, {"ALTER TABLE t ALTER at TYPE timestamptz"},
		}},
		{Name: "default of a column then a rewrite", Setup: items, Recopy: harness.Maybe, Steps: steps{
			{"ALTER TABLE t ADD c int DEFAULT 5", "ALTER TABLE t ALTER c DROP DEFAULT", write, "VACUUM FULL t"},
		}},
		{Name: "added default without a key", Setup: twins, Steps: steps{
			{"DELETE FROM t" + oneOf("n = 1"), "ALTER TABLE t ADD c int DEFAULT 5", "DELETE FROM t" + oneOf("n = 1"), "UPDATE t SET c = 6" + oneOf("n = 2")},
		}},
		{Name: "dropped column without a key", Setup: twins, Recopy: harness.Maybe, Steps: steps{
			{"DELETE FROM t WHERE s = ''", "ALTER TABLE t DROP s", "DELETE FROM t" + oneOf("n = 2"), "UPDATE t SET n = 7" + oneOf("n = 1")},
		}},
		{Name: "added default beside large values", Setup: documents, Steps: steps{
			{"UPDATE t SET n = 0", "ALTER TABLE t ADD c text DEFAULT 'x'", "UPDATE t SET id = 9 WHERE id = 1"},
		}},
		{Name: "key moves to other columns", Setup: items, Recopy: harness.Needed, Steps: steps{
			{"ALTER TABLE t DROP CONSTRAINT t_pkey, ADD PRIMARY KEY (s)", "UPDATE t SET id = 1"},
			{"DELETE FROM t WHERE n = 1"},
		}},
		{Name: "key goes and comes", Setup: items, Recopy: harness.Needed, Steps: steps{
			{write, "ALTER TABLE t DROP CONSTRAINT t_pkey", "INSERT INTO t VALUES (9)"},
			{"ALTER TABLE t ADD PRIMARY KEY (id)", write},
			{write},
		}},
		{Name: "tables come and go", Setup: items, Recopy: harness.Maybe, Steps: steps{
			{"CREATE TABLE u (id int PRIMARY KEY); INSERT INTO u VALUES (1)", write, "ALTER TABLE t RENAME TO v", "DELETE FROM v WHERE id = 3"},
			{"DROP TABLE u", "ALTER TABLE v RENAME TO t", write},
			{"CREATE TABLE u AS SELECT 'back' AS s", write},
		}},
		{Name: "tables swap names", Setup: items + "CREATE TABLE u (LIKE t INCLUDING ALL); INSERT INTO u VALUES (50)", Recopy: harness.Needed, Steps: steps{
			{write, "ALTER TABLE t RENAME TO x; ALTER TABLE u RENAME TO t; ALTER TABLE x RENAME TO u", write},
		}},

		{Name: "undone rename of a table", Setup: items, Recopy: harness.Maybe, Steps: steps{
			{"ALTER TABLE t RENAME TO u", "DELETE FROM u WHERE id = 1", "ALTER TABLE u RENAME TO t"},
		}},
		{Name: "undone rename of a column", Setup: items, Recopy: harness.Maybe, Steps: steps{
			{"ALTER TABLE t RENAME n TO m", "UPDATE t SET m = 0", "ALTER TABLE t RENAME m TO n"},
		}},
		{Name: "undone swap of columns", Setup: "CREATE TABLE t (id int PRIMARY KEY, a int, b int); INSERT INTO t VALUES (1, 2, 3)", Recopy: harness.Maybe, Steps: steps{
			{swapAB, "UPDATE t SET a = 10", swapAB},
		}},
		{Name: "undone change of type", Setup: "CREATE TABLE t (id int PRIMARY KEY, d numeric(4, 2)); INSERT INTO t VALUES (1, 1.55)", Recopy: harness.Needed, Steps: steps{
			{"ALTER TABLE t ALTER d TYPE int", "ALTER TABLE t ALTER d TYPE numeric(4, 2)"},
		}},
		{Name: "undone added column", Setup: items, Recopy: harness.Maybe, Steps: steps{
			{"ALTER TABLE t ADD c int", "UPDATE t SET c = 1, n = 0", "ALTER TABLE t DROP c"},
			{"ALTER TABLE t ADD c int", "UPDATE t SET c = 1", "ALTER TABLE t DROP c", "ALTER TABLE t ADD c int DEFAULT 2"},
		}},
		{Name: "name of a dropped column taken", Setup: items, Recopy: harness.Needed, Steps: steps{
			{"ALTER TABLE t RENAME s TO c", "UPDATE t SET n = 0", "ALTER TABLE t DROP c", "ALTER TABLE t ADD c text"},
		}},
		{Name: "swap undone by a drop", Setup: "CREATE TABLE t (id int PRIMARY KEY, a int, b int); INSERT INTO t VALUES (1, 2, 3)", Recopy: harness.Maybe, Steps: steps{
			{swapAB, "UPDATE t SET a = 10", "ALTER TABLE t DROP b; ALTER TABLE t RENAME a TO b"},
		}},
		{Name: "name of a dropped column borrowed", Setup: "CREATE TABLE t (id int PRIMARY KEY, a int, b int); INSERT INTO t VALUES (1, 2, 3)", Recopy: harness.Maybe, Steps: steps{
			{"ALTER TABLE t DROP a; ALTER TABLE t RENAME b TO a; UPDATE t SET a = 10; ALTER TABLE t RENAME a TO b"},
		}},
		{Name: "undone loss of the key", Setup: items + "ALTER TABLE t REPLICA IDENTITY FULL", Recopy: harness.Needed, Steps: steps{
			{"ALTER TABLE t DROP CONSTRAINT t_pkey", "INSERT INTO t VALUES (1, 0)", "DELETE FROM t WHERE n = 0", "ALTER TABLE t ADD PRIMARY KEY (id)"},
		}},
		{Name: "undone change of identity", Setup: items + "ALTER TABLE t ALTER s SET NOT NULL; CREATE UNIQUE INDEX u ON t (s)", Recopy: harness.Maybe, Steps: steps{
			{"ALTER TABLE t REPLICA IDENTITY USING INDEX u", "DELETE FROM t WHERE id = 1; UPDATE t SET id = 9 WHERE id = 2", "ALTER TABLE t REPLICA IDENTITY DEFAULT"},
		}},

		{Name: "added label", Setup: moods, Steps: steps{{"ALTER TYPE mood ADD VALUE 'glad' BEFORE 'ok'", "INSERT INTO t VALUES (3, 'glad')"}}},
		{Name: "renamed label", Setup: moods + "CREATE TABLE nested (id int PRIMARY KEY, m mood[]); INSERT INTO nested VALUES (1, '{sad}')", Recopy: harness.Needed, Steps: steps{
			{"ALTER TYPE mood RENAME VALUE 'sad' TO 'blue'"},
			{"ALTER TYPE mood RENAME VALUE 'ok' TO 'fine'", "INSERT INTO t VALUES (3, 'fine')", "ALTER TYPE mood RENAME VALUE 'fine' TO 'ok'"},
		}},
		{Name: "label added used and renamed", Setup: moods + "CREATE TABLE nested (id int PRIMARY KEY, m mood[])", Recopy: harness.Needed, Steps: steps{
			{"ALTER TYPE mood ADD VALUE 'gald'", "INSERT INTO t VALUES (3, 'gald'); INSERT INTO nested VALUES (1, '{gald}')", "ALTER TYPE mood RENAME VALUE 'gald' TO 'glad'"},
		}},
		{Name: "label of an added column renamed", Setup: items + "CREATE TYPE mood AS ENUM ('sad')", Recopy: harness.Needed, Steps: steps{
			{"ALTER TABLE t ADD m mood", "UPDATE t SET m = 'sad'", "ALTER TYPE mood RENAME VALUE 'sad' TO 'blue'"},
		}},
		{Name: "composite gains a field", Setup: "CREATE TYPE pair AS (a int); CREATE TABLE t (id int PRIMARY KEY, p pair); INSERT INTO t VALUES (1, ROW(1))", Recopy: harness.Needed, Steps: steps{
			{"ALTER TYPE pair ADD ATTRIBUTE b text"},
		}},
	},
)

const swapAB = "ALTER TABLE t RENAME a TO x; ALTER TABLE t RENAME b TO a; ALTER TABLE t RENAME x TO b"

func TestViewsAndDroppedColumnsOutliveARecopy(t *testing.T) {
	t.Parallel()
	s := newSync(t, items, "CREATE TABLE gone AS SELECT 1 AS n")
	s.Sync()
	harness.Start(t, harness.Millrace(t.TempDir(), "sql", "--on", s.file.URL(), "CREATE VIEW total AS SELECT sum(n) AS n, max(s) AS s FROM public.t")).Wait().Require(0)
	s.db.Exec("DROP TABLE gone; ALTER TABLE t DROP s")
	s.Sync()
	s.db.Exec("ALTER TABLE t ALTER n TYPE bigint USING n * 100")
	s.requireRecopied(s.Sync(), "public.t", true)
	s.RequireRows("SELECT total.n::VARCHAR, s, gone.n FROM total, public.gone", "1500|v5|1")
}

// It is no scenario, because it would wait for the snapshot of a held copy.
func TestConcurrentReindexNeedsNoCopy(t *testing.T) {
	t.Parallel()
	s := newSync(t, items)
	s.Sync()
	s.db.Exec("REINDEX INDEX CONCURRENTLY t_pkey", write)
	s.requireRecopied(s.Sync(), "public.t", false)
}
