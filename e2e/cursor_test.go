package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/millrace/millrace/e2e/harness"
	"github.com/millrace/millrace/internal/testserver"
	"github.com/millrace/millrace/internal/thorough"
)

// polledSync is a pipeline from any server, by a user who may only read.
type polledSync struct {
	*harness.Pipeline
	// begin runs a script in a transaction that stays open until commit is called.
	begin func(script string) (commit func())
	// seesWriters is false for a user to whom the server hides open transactions.
	seesWriters bool
	zoneless    string
}

func (s polledSync) exec(scripts ...string) {
	s.T.Helper()
	s.Source.ExecIn("shop", scripts...)
}

// create makes shop.t, in which AT stands for the server's timestamp without a zone.
func (s polledSync) create(columns string, scripts ...string) {
	s.T.Helper()
	s.exec(append([]string{"CREATE TABLE t (" + strings.ReplaceAll(columns, " AT", " "+s.zoneless) + ")"}, scripts...)...)
}

// requireCounts syncs, and requires an equal replica without a recopy. A negative count is any.
func (s polledSync) requireCounts(emitted, committed int64) harness.Outcome {
	s.T.Helper()
	outcome := s.Sync()
	if r := outcome.Tables()["shop.t"]; r.Recopied() || emitted >= 0 && r.Emitted != emitted || r.Committed != committed {
		s.T.Fatalf("want %d emitted and %d committed, but %s", emitted, committed, outcome)
	}
	return outcome
}

func pollPostgres(t *testing.T) polledSync {
	db := newSync(t)
	role := "reader_" + db.db.Value("SELECT current_database()")
	db.db.Exec(fmt.Sprintf(`CREATE SCHEMA shop; CREATE ROLE %[1]s LOGIN; GRANT USAGE ON SCHEMA shop TO %[1]s;
		ALTER DEFAULT PRIVILEGES IN SCHEMA shop GRANT SELECT ON TABLES TO %[1]s`, role))
	db.Settings["from"] = db.db.URLAs(role, "")
	return polledSync{Pipeline: db.Pipeline, seesWriters: true, zoneless: "timestamp", begin: func(script string) func() {
		conn := db.db.Connect()
		run := func(sql string) {
			if _, err := conn.Exec(t.Context(), sql); err != nil {
				t.Fatal(err)
			}
		}
		run("BEGIN; SET search_path = shop; " + script)
		return func() { run("COMMIT") }
	}}
}

func pollMySQL(t *testing.T, options testserver.MySQLOptions, grants ...string) polledSync {
	db := newMySQLSync(t, options)
	db.Settings["from"] = db.db.NewUser(append(grants, "SELECT ON shop.*")...).String()
	return polledSync{Pipeline: db.Pipeline, seesWriters: len(grants) > 0, zoneless: "datetime(6)", begin: func(script string) func() {
		session := db.db.Connect()
		session.Exec("USE shop", "BEGIN", script)
		return func() { session.Exec("COMMIT") }
	}}
}

func onEachPolledServer(t *testing.T, mode string, test func(*testing.T, polledSync)) {
	t.Parallel()
	for name, open := range thorough.Sample(map[string]func(*testing.T) polledSync{
		"PostgreSQL": pollPostgres,
		"MariaDB":    func(t *testing.T) polledSync { return pollMySQL(t, mariaDB) },
		"MySQL":      func(t *testing.T) polledSync { return pollMySQL(t, mysql84, "PROCESS ON *.*") },
	}, append(thorough.OneOf(t, "MariaDB", "MySQL"), "PostgreSQL")...) {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := open(t)
			s.Settings["mode"] = mode
			test(t, s)
		})
	}
}

const stamped = "id int PRIMARY KEY, n int, updated_at AT"

func TestCursorLosesNoTieNullOrRowBehindAFutureOne(t *testing.T) {
	onEachPolledServer(t, "incremental", func(_ *testing.T, s polledSync) {
		s.Settings["overlap"] = "0s"
		s.create(stamped, "INSERT INTO t VALUES (1, 0, '2024-01-01 09:00:00'), (2, 0, '2024-01-01 10:00:00.123456'), (3, 0, '2099-01-01')")
		s.requireCounts(3, 3).Require(0, "has no index", "picked updated_at")
		s.exec("INSERT INTO t VALUES (4, 0, '2024-01-01 10:00:00.123456'), (5, 0, NULL)")
		s.requireCounts(4, 2)
		s.exec("UPDATE t SET n = 1, updated_at = '2024-01-01 10:00:00.123457' WHERE id = 1", "UPDATE t SET n = 1 WHERE id = 5")
		s.requireCounts(5, 2)
		s.requireCounts(3, 0) // the mark has all six decimals, so it has left rows 2 and 4 behind
		s.Run("verify").Require(0)
	})
}

func TestMySQLCursorsOfEachType(t *testing.T) {
	onBothServers(t, func(t *testing.T, options testserver.MySQLOptions) {
		s := pollMySQL(t, options)
		s.Settings["mode"], s.Settings["cursor"], s.Settings["overlap"] = "incremental", "c", 0
		values := map[string][3]string{
			"timestamp(3) NULL": {"'2024-01-01 10:00:00.001'", "'2024-01-01 10:00:00.002'", "NULL"},
			"date":              {"'2024-01-01'", "'2024-01-02'", "'0000-00-00'"},
			"bigint unsigned":   {"18446744073709551613", "18446744073709551614", "18446744073709551615"},
		}
		for declared, v := range values {
			s.exec(fmt.Sprintf("CREATE TABLE t%[1]s (id int PRIMARY KEY, c %[2]s); INSERT INTO t%[1]s VALUES (1, %[3]s), (2, %[4]s)", declared[:4], declared, v[0], v[1]))
		}
		s.Sync()
		for declared, v := range values {
			s.exec(fmt.Sprintf("SET sql_mode = ''; INSERT INTO t%s VALUES (3, %s)", declared[:4], v[2]))
		}
		for name, r := range s.Run("sync").Require(0).Tables() {
			if r.Emitted != 2 || r.Committed != 1 {
				t.Errorf("%s: %+v", name, r)
			}
		}
	})
}

func TestCursorWaitsForALateCommit(t *testing.T) {
	onEachPolledServer(t, "incremental", func(_ *testing.T, s polledSync) {
		s.create(stamped, "INSERT INTO t VALUES (1, 0, '2024-01-01 09:00:00')")
		s.Sync()
		later := "2024-01-01 10:04:00"
		if s.seesWriters {
			later = "2024-01-01 18:00:00"
		}
		commit := s.begin("INSERT INTO t VALUES (2, 0, '2024-01-01 10:00:00')")
		s.exec("INSERT INTO t VALUES (3, 0, '" + later + "')")
		s.requireCounts(-1, 1)
		s.requireCounts(-1, 0)
		commit()
		s.requireCounts(-1, 1)
	})
}

func TestSequenceWaitsForALateCommitEvenAtTheFirstRun(t *testing.T) {
	onEachPolledServer(t, "append", func(_ *testing.T, s polledSync) {
		s.create("id int PRIMARY KEY", "INSERT INTO t VALUES (1)")
		commit := s.begin("INSERT INTO t VALUES (2)")
		s.exec("INSERT INTO t VALUES (3)")
		if outcome := s.Sync(); !s.seesWriters {
			outcome.Require(0, "GRANT PROCESS")
		}
		commit()
		s.requireCounts(3, 1)
		s.Settings["overlap"] = 0
		s.requireCounts(1, 0)
	})
}

func TestZonelessCursorReadsTheRepeatedHourAgain(t *testing.T) {
	onEachPolledServer(t, "incremental", func(_ *testing.T, s polledSync) {
		s.Settings["timeZone"] = "America/New_York"
		s.create(stamped, "INSERT INTO t VALUES (1, 0, '2024-11-03 00:30:00'), (2, 0, '2024-11-03 01:50:00')")
		s.Sync()
		s.exec("INSERT INTO t VALUES (3, 0, '2024-11-03 01:10:00')") // twenty minutes later
		s.requireCounts(2, 1)
	})
}

func TestDeletesByFlagAndByReconciling(t *testing.T) {
	onEachPolledServer(t, "incremental", func(_ *testing.T, s polledSync) {
		s.Settings["deletedFlag"], s.Settings["write"], s.Settings["reconcile"] = "deleted_at", "soft-delete", "24h"
		s.create(stamped+", deleted_at AT", `INSERT INTO t VALUES (1, 0, '2024-01-01', NULL), (2, 0, '2024-01-01', NULL),
			(3, 0, '2024-01-02', NULL), (4, 0, '2024-01-01', '2024-01-01')`)
		const rows = "SELECT concat_ws(' ', id, n, deleted_at IS NOT NULL, _mr_deleted) FROM shop.t ORDER BY id"
		s.Run("sync").Require(0)
		s.exec("UPDATE t SET deleted_at = '2024-01-03', updated_at = '2024-01-03' WHERE id = 3", "DELETE FROM t WHERE id = 2")
		s.Run("sync").Require(0)
		s.RequireRows(rows, "1 0 false false", "2 0 false false", "3 0 true true")
		s.Run("verify").Require(1)

		s.Settings["reconcile"] = "1ms"
		s.exec("INSERT INTO t VALUES (5, 0, '2020-01-01', NULL)", "UPDATE t SET n = 1, updated_at = '2024-01-02' WHERE id = 1")
		s.Run("sync").Require(0, "2 rows of shop.t changed behind its cursor")
		s.RequireRows(rows, "1 1 false false", "2 0 false true", "3 0 true true", "5 0 false false")
		s.Run("verify").Require(0)
	})
}

func TestReconcilingDeletesNothingAfterABrokenScan(t *testing.T) {
	t.Parallel()
	s := newSync(t, `CREATE TABLE raw AS SELECT i AS id, 1 AS divisor, timestamp '2024-01-01' + i * interval '1 hour' AS updated_at FROM generate_series(1, 20000) i;
		CREATE VIEW t AS SELECT id / divisor AS id, updated_at FROM raw`)
	s.Settings["mode"], s.Settings["reconcile"], s.Settings["tables"] = "incremental", "1ms", map[string]any{"t": map[string]any{"key": []string{"id"}}}
	s.catchUp()
	s.db.Exec("UPDATE raw SET divisor = 0 WHERE id = 10", "DELETE FROM raw WHERE id = 11")
	s.Run("sync").Require(1, "division by zero")
	s.RequireRows("SELECT count(*)::VARCHAR FROM public.t", "20000")
	s.db.Exec("UPDATE raw SET divisor = 1")
	if r := s.catchUp().Tables()["public.t"]; r.Committed != 1 || r.Status != "live" {
		t.Errorf("the next run gave %+v", r)
	}
	s.RequireRows("SELECT count(*)::VARCHAR FROM public.t", "19999")
}

// Each update moves a row's cursor on while other rows are being read.
func TestCursorLosesNothingWrittenDuringARead(t *testing.T) {
	t.Parallel()
	s := newSync(t, "CREATE SEQUENCE v; CREATE TABLE t AS SELECT i AS id, nextval('v') AS version FROM generate_series(1, 30000) i; ALTER TABLE t ADD PRIMARY KEY (id)")
	s.Settings["mode"], s.Settings["cursor"], s.Settings["readRate"] = "incremental", "version", 20000
	for sync := s.Start("sync"); sync.Running(); {
		s.db.Exec("UPDATE t SET version = nextval('v') WHERE id = (SELECT 1 + (random() * 29999)::int)")
	}
	s.requireRecopied(s.Sync(), "public.t", false)
}

func TestCursorChoicesAreSaidAndMistakesRefused(t *testing.T) {
	t.Parallel()
	s := newSync(t, `CREATE TABLE dated (id int PRIMARY KEY, created_at timestamptz, "LastModified" timestamptz); CREATE INDEX ON dated ("LastModified");
		CREATE TABLE plain (id serial PRIMARY KEY, created_at timestamptz, updated int); CREATE TABLE keyless (updated_at date)`)
	s.Settings["mode"] = "incremental"
	outcome := s.Sync()
	for table, want := range map[string]string{"dated": "incremental picked LastModified", "plain": "full falls back to mode full, since it has no obvious", "keyless": "full falls back to mode full, since it has no key"} {
		if r := outcome.Tables()["public."+table]; !strings.HasPrefix(r.Mode+" "+r.Message, want) {
			t.Errorf("%s: %+v", table, r)
		}
	}
	if strings.Contains(s.Run("check").Require(0).Stdout, "no index") {
		t.Error("the cursor has an index")
	}
	s.Settings["cursor"] = "created_at"
	if check := s.Run("check").Require(0); !strings.Contains(check.Stdout, "created_at of table public.plain has no index") {
		t.Error(check)
	}
	s.Settings["overlap"] = 5
	s.Run("sync").Require(2, "needs a unit")
	s.Settings["cursor"] = "xmin" // it wraps around, so it is no cursor here
	s.Run("sync").Require(2, `a column "xmin"`)
	s.Settings["mode"] = "hash"
	s.Run("sync").Require(2, "modes incremental and append")
}

func TestCursorsBesideTheLog(t *testing.T) {
	t.Parallel()
	s := newSync(t, items, "CREATE TABLE e (id int PRIMARY KEY); CREATE TABLE h (id int PRIMARY KEY); INSERT INTO e VALUES (1); INSERT INTO h VALUES (1)")
	s.Settings["interval"], s.Settings["tables"] = "200ms", map[string]any{"t": map[string]any{}, "e": map[string]any{"mode": "append"}, "h": map[string]any{"mode": "hash"}}
	sync := s.Follow()
	s.db.Exec("DELETE FROM t WHERE id = 1; INSERT INTO e VALUES (2); UPDATE h SET id = 2")
	sync.Finish()
}

func TestALostDeletedFlagRevivesNoRow(t *testing.T) {
	onEachPolledServer(t, "incremental", func(_ *testing.T, s polledSync) {
		s.Settings["deletedFlag"] = "gone"
		s.create(stamped+", gone int", "INSERT INTO t VALUES (1, 0, '2024-01-01', 0), (2, 0, '2024-01-01', 1)")
		s.Run("sync").Require(0)
		s.exec("ALTER TABLE t RENAME COLUMN gone TO removed")
		s.Run("sync").Require(1, "deletedFlag column gone is gone")
		s.RequireRows("SELECT id::VARCHAR FROM shop.t", "1")
		s.Settings["deletedFlag"] = "removed"
		s.Run("sync").Require(0)
		s.RequireRows("SELECT id::VARCHAR FROM shop.t", "1")
	})
}

func TestCursorWaitsForATransactionThatHasOnlyRead(t *testing.T) {
	t.Parallel()
	s := pollPostgres(t)
	s.Settings["mode"] = "incremental"
	s.create(stamped, "INSERT INTO t VALUES (1, 0, '2024-01-01 09:00:00')")
	s.Sync()
	commit := s.begin("SELECT now()")
	s.exec("INSERT INTO t VALUES (3, 0, '2024-01-01 18:00:00')")
	s.requireCounts(-1, 1)
	s.exec("INSERT INTO t VALUES (2, 0, '2024-01-01 10:00:00')") // as the reader would write it
	commit()
	s.requireCounts(-1, 1)
}

func TestAMarkThatIsTooHighIsGivenUp(t *testing.T) {
	onEachPolledServer(t, "incremental", func(_ *testing.T, s polledSync) {
		s.create("id int PRIMARY KEY, updated_at bigint", "INSERT INTO t VALUES (1, 1700000000), (2, 1700000001000), (3, 99999999999)")
		s.Sync()
		s.exec("INSERT INTO t VALUES (4, 1700000002)")
		s.requireCounts(-1, 1)

		s.exec("DROP TABLE t")
		s.create(stamped, "INSERT INTO t VALUES (1, 0, '2024-01-01 12:00:00')")
		s.Sync()
		s.exec("INSERT INTO t VALUES (2, 0, '2024-01-01 07:00:00')")
		s.Settings["timeZone"] = "America/New_York"
		s.requireCounts(2, 1)
	})
}

func TestARedefinedViewIsCopiedAgain(t *testing.T) {
	t.Parallel()
	for _, s := range []polledSync{pollPostgres(t), pollMySQL(t, mysql84, "SHOW VIEW ON shop.*")} {
		s.Settings["mode"], s.Settings["tables"] = "incremental", map[string]any{"shop.v": map[string]any{"key": []string{"id"}}}
		s.create(stamped, "INSERT INTO t VALUES (1, 1, '2024-01-01'), (2, 2, '2024-02-01')", "CREATE VIEW v AS SELECT * FROM t WHERE n = 2")
		s.Run("sync").Require(0)
		s.exec("CREATE OR REPLACE VIEW v AS SELECT * FROM t WHERE n = 1")
		s.Run("sync").Require(0)
		s.RequireRows("SELECT id::VARCHAR FROM shop.v", "1")
	}
}
