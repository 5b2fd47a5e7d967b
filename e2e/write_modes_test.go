package e2e

import (
	"fmt"
	"syscall"
	"testing"

	"github.com/millrace/millrace/e2e/harness"
)

const pair = "CREATE TABLE t (id int PRIMARY KEY, n int); INSERT INTO t VALUES (1, 10), (2, 20);"

// catchUp is Sync for a replica that is not meant to equal its source.
func (s postgresSync) catchUp(flags ...string) harness.Outcome {
	s.T.Helper()
	return s.Run("sync", flags...).Require(0)
}

// awaitRows waits until a query of the target gives one value.
func (s postgresSync) awaitRows(while *harness.Process, query, want string) {
	s.T.Helper()
	while.Await(func() error {
		rows, err := s.Target.Query(query)
		if err == nil && (len(rows) != 1 || rows[0][0] != want) {
			err = fmt.Errorf("%s gives %v, want %s", query, rows, want)
		}
		return err
	})
}

// The same story in each mode: changes, a TRUNCATE, and then a gap in the log.
func TestWriteModesKeepTheirPastThroughTruncateAndRecopy(t *testing.T) {
	t.Parallel()
	for mode, want := range map[string]struct {
		query string
		rows  []string
	}{
		"mirror": {"SELECT concat_ws(' ', id, n, _mr_loaded_at IS NOT NULL) FROM public.t ORDER BY id", []string{"3 32 true", "5 50 true"}},
		"soft-delete": {"SELECT concat_ws(' ', id, n, _mr_deleted) FROM public.t ORDER BY id",
			[]string{"1 11 true", "2 20 true", "3 32 false", "4 40 true", "5 50 false"}},
		"history": {"SELECT concat_ws(' ', id, n, _mr_valid_to IS NULL, _mr_valid_to = lead(_mr_valid_from) OVER (PARTITION BY id ORDER BY _mr_order)) FROM public.t ORDER BY id, _mr_order",
			[]string{"1 10 false true", "1 11 false", "2 20 false", "3 30 false false", "3 31 false true", "3 32 true", "4 40 false", "5 50 true"}},
		"log": {"SELECT concat_ws(' ', _mr_op, id, n, _mr_before) FROM public.t ORDER BY _mr_order, id", []string{
			"copy 1 10", "copy 2 20", `update 1 11 {"id":1,"n":10}`, `delete 2 20 {"id":2,"n":20}`, "insert 3 30",
			"truncate", "insert 3 31", "insert 4 40", "recopy", "copy 3 32", "copy 5 50",
		}},
	} {
		t.Run(mode, func(t *testing.T) {
			t.Parallel()
			s := newSync(t, pair+"ALTER TABLE t REPLICA IDENTITY FULL")
			s.Settings["write"] = mode
			s.catchUp()
			s.db.Exec("UPDATE t SET n = 11 WHERE id = 1", "DELETE FROM t WHERE id = 2", "INSERT INTO t VALUES (3, 30)")
			s.catchUp()
			s.db.Exec("TRUNCATE t", "INSERT INTO t VALUES (3, 31), (4, 40)")
			s.requireRecopied(s.catchUp(), "public.t", false)
			s.Run("verify").Require(0)
			s.db.Exec("SELECT pg_drop_replication_slot(slot_name) "+ownSlots, "UPDATE t SET n = 32 WHERE id = 3; DELETE FROM t WHERE id = 4; INSERT INTO t VALUES (5, 50)")
			s.requireRecopied(s.catchUp(), "public.t", true)
			s.RequireRows(want.query, want.rows...)
			s.Run("verify").Require(0)
		})
	}
}

func TestLogHasEveryEventAroundAMigration(t *testing.T) {
	t.Parallel()
	for name, migration := range map[string]string{
		"rewrite": "ALTER TABLE t ALTER n TYPE bigint",
		"rename":  "ALTER TABLE t RENAME n TO m",
		"default": "ALTER TABLE t ADD c float8 DEFAULT random()",
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newSync(t, pair)
			s.Settings["write"] = "log"
			s.catchUp()
			s.db.Exec("INSERT INTO t VALUES (3, 30)", migration, "INSERT INTO t VALUES (4, 40)", "DELETE FROM t WHERE id = 3")
			s.catchUp()
			s.db.Exec("INSERT INTO t VALUES (5, 50)")
			s.catchUp()
			s.RequireRows("SELECT concat_ws(' ', _mr_op, id, #2) FROM public.t WHERE _mr_op <> 'copy' ORDER BY _mr_order",
				"insert 3 30", "insert 4 40", "delete 3", "recopy", "insert 5 50")
		})
	}
}

func TestChangingTheWriteModeLosesNothingUnasked(t *testing.T) {
	t.Parallel()
	s := newSync(t, pair)
	s.Sync()
	s.Settings["write"] = "soft-delete"
	s.catchUp()
	s.db.Exec("DELETE FROM t WHERE id = 1")
	s.catchUp()
	s.Settings["write"] = "mirror"
	s.Run("sync").Require(2, "would lose what it has kept", "--overwrite")
	s.RequireRows("SELECT id::text FROM public.t WHERE _mr_deleted", "1")
	s.catchUp("--overwrite")
	s.Sync()
}

func TestTableWithoutAKeyFailsAloneWhereAKeyIsNeeded(t *testing.T) {
	t.Parallel()
	s := newSync(t, pair+"CREATE TABLE bare (n int); INSERT INTO bare VALUES (1), (1); ALTER TABLE bare REPLICA IDENTITY FULL")
	s.Settings["write"] = "history"
	s.Run("sync").Require(1, "public.bare", "needs a key")
	s.RequireRows("SELECT count(*)::text FROM public.t", "2")
	s.Settings["tables"] = map[string]any{"*": map[string]any{}, "bare": map[string]any{"write": "mirror"}}
	s.Sync()
}

func TestDroppedTableKeepsItsLastChanges(t *testing.T) {
	t.Parallel()
	s := newSync(t, pair)
	s.Sync()
	s.db.Exec("INSERT INTO t VALUES (3, 30)", "ALTER TABLE t DROP n", "UPDATE t SET id = 4 WHERE id = 1")
	s.Sync()
	s.db.Exec("DELETE FROM t WHERE id = 2", "DROP TABLE t")
	follower := s.Start("sync", "--follow")
	s.awaitRows(follower, "SELECT string_agg(id || ':' || n, ' ' ORDER BY id) FROM public.t", "3:30 4:10")
	if table := follower.Stop(syscall.SIGTERM).Require(0).Tables()["public.t"]; table.Status != "dropped" {
		t.Errorf("the table is reported as %+v", table)
	}
}

func TestRepeatedCopyAddsToALogOnlyWhenTheTableHasChanged(t *testing.T) {
	t.Parallel()
	s := newSync(t, "CREATE TABLE t AS SELECT 1 AS n; CREATE TABLE clock AS SELECT 0 AS tick")
	s.Settings["write"] = "log"
	follower := s.Start("sync", "--follow")
	for tick := range 3 {
		s.db.Exec(fmt.Sprint("UPDATE clock SET tick = ", tick))
		s.awaitRows(follower, "SELECT max(tick)::text FROM public.clock", fmt.Sprint(tick))
	}
	s.db.Exec("UPDATE t SET n = 2")
	s.awaitRows(follower, "SELECT string_agg(concat(_mr_op, n), ' ' ORDER BY _mr_order) FROM public.t", "copy1 recopy copy2")
	follower.Stop(syscall.SIGTERM).Require(0)
}

func TestColumnOfAReplacedTableGetsNoValuesOfItsSuccessor(t *testing.T) {
	t.Parallel()
	s := newSync(t, pair)
	s.Settings["write"] = "log"
	s.catchUp()
	s.db.Exec("DROP TABLE t; CREATE TABLE t (id int PRIMARY KEY, other int)")
	s.catchUp()
	s.db.Exec("ALTER TABLE t ALTER other TYPE bigint", "INSERT INTO t VALUES (3, 30)")
	s.catchUp()
	s.RequireRows("SELECT concat_ws(' ', id, n, other) FROM public.t WHERE _mr_op = 'insert'", "3 30")
}

func TestTablesThatKeepFailingHoldNoOtherBack(t *testing.T) {
	t.Parallel()
	s := newSync(t, pair+"CREATE TABLE a (id int PRIMARY KEY, d numeric(4, 1)); CREATE TABLE b (LIKE a INCLUDING ALL)")
	s.Settings["write"], s.Settings["unfit"], s.Settings["interval"] = "history", "fail", "1ms"
	s.catchUp()
	s.db.Exec("INSERT INTO a VALUES (1, 'NaN'); INSERT INTO b VALUES (1, 'NaN')", "INSERT INTO t VALUES (3, 30)")
	follower := s.Start("sync", "--follow")
	s.awaitRows(follower, "SELECT max(id)::text FROM public.t", "3")
	s.db.Exec("UPDATE a SET d = 1; UPDATE b SET d = 2")
	s.awaitRows(follower, "SELECT count(*)::text FROM public.a, public.b", "1")
	follower.Stop(syscall.SIGTERM).Require(0)
}
