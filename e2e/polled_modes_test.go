package e2e

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/millrace/millrace/e2e/harness"
	"github.com/millrace/millrace/internal/testserver"
	"github.com/millrace/millrace/internal/thorough"
)

func onBothWarehouses(t *testing.T, name string, test func(s postgresSync)) {
	intoDuckDB(t, name, test)
	intoPostgres(t, name, test)
}

// onEitherWarehouse is onBothWarehouses only in a thorough run.
func onEitherWarehouse(t *testing.T, name string, duckDB bool, test func(s postgresSync)) {
	if thorough.On || duckDB {
		intoDuckDB(t, name, test)
	}
	if thorough.On || !duckDB {
		intoPostgres(t, name, test)
	}
}

func intoDuckDB(t *testing.T, name string, test func(s postgresSync)) {
	t.Run(name+" into DuckDB", func(t *testing.T) {
		t.Parallel()
		test(newSync(t))
	})
}

func intoPostgres(t *testing.T, name string, test func(s postgresSync)) {
	t.Run(name+" into PostgreSQL", func(t *testing.T) {
		t.Parallel()
		s := newSync(t)
		s.into(testserver.Postgres(t))
		test(s)
	})
}

func TestPolledModesWriteEachChangeOnce(t *testing.T) {
	t.Parallel()
	for write, want := range map[string][]string{
		"mirror":      {"id, n", "1 11", "3 30", "4"},
		"soft-delete": {"id, n, _mr_deleted::text", "1 11 false", "2 20 true", "3 30 false", "4 false"},
		"history":     {"id, n, (_mr_valid_to IS NULL)::text", "1 10 false", "1 11 true", "2 20 false", "3 30 true", "4 true"},
		"log":         {"id, n, _mr_op, _mr_before ->> 'n'", "1 10 copy", "1 11 update 10", "2 20 copy", "2 20 delete 20", "3 30 insert", "4 copy"},
	} {
		for _, mode := range []string{"incremental", "hash"} {
			onEitherWarehouse(t, mode+" "+write, mode == "hash", func(s postgresSync) {
				s.db.Exec("CREATE TABLE t (id int PRIMARY KEY, n int, doc json, updated_at timestamptz DEFAULT now()); INSERT INTO t VALUES (1, 10, '{}'), (2, 20, NULL), (4, NULL, '[1]')")
				if s.Settings["mode"], s.Settings["write"] = mode, write; mode == "incremental" {
					s.Settings["reconcile"] = "1ms"
				}
				s.catchUp()
				s.db.Exec("UPDATE t SET n = 11, updated_at = now() WHERE id = 1; DELETE FROM t WHERE id = 2; INSERT INTO t VALUES (3, 30)")
				for _, committed := range []int64{3, 0} {
					if r := s.catchUp().Tables()["public.t"]; r.Committed != committed || r.Recopied() {
						s.T.Fatalf("want %d committed, got %+v", committed, r)
					}
				}
				s.RequireRows("SELECT concat_ws(' ', "+want[0]+") FROM public.t ORDER BY 1", want[1:]...)
				s.Run("verify").Require(0)
			})
		}
	}
}

func TestHashFollowsRowsAndMigrations(t *testing.T) {
	t.Parallel()
	follow := func(p *harness.Play) {
		p.Settings["mode"] = "hash"
		p.Sync()
		for step := range p.Steps {
			p.Step(step)
			p.Sync()
		}
		for name, r := range p.Sync().Tables() {
			if r.Committed != 0 {
				p.T.Errorf("%s had nothing to write, but %+v", name, r)
			}
		}
	}
	onEitherWarehouse(t, "PostgreSQL", false, func(s postgresSync) { follow(harness.Stage(s.Pipeline, slices.Concat(rowScenarios, ddlScenarios)...)) })
}

func TestHashTellsValuesApartThatConcatenateAlike(t *testing.T) {
	onEachPolledServer(t, "hash", func(t *testing.T, s polledSync) {
		// Each step from one row to the next has a table of its own, so that no other change gives it away.
		rows := []string{"'x', 'yz', 1", "'xy', 'z', 1", "'XY', 'z', 1", "'XY ', 'z', 1", "NULL, '', 1", "'', NULL, 1", "'N', NULL, 1", "',', '', 1", "'', ',', 1", "'', ',', 1.0000001"}
		for i := range rows[1:] {
			s.exec(fmt.Sprintf("CREATE TABLE t%d (id int PRIMARY KEY, a varchar(9), b text, f float4); INSERT INTO t%[1]d VALUES (1, %s)", i, rows[i]))
		}
		s.Sync()
		for i, row := range rows[1:] {
			s.exec(fmt.Sprintf("DELETE FROM t%d; INSERT INTO t%[1]d VALUES (1, %s)", i, row))
		}
		for _, want := range []int64{1, 0} {
			for name, r := range s.Sync().Tables() {
				if r.Recopied() || r.Emitted != want || r.Committed != want {
					t.Errorf("want %d rows of %s, but %+v", want, name, r)
				}
			}
		}
	})
}

func TestHashReadsOnlyTheChangedRanges(t *testing.T) {
	onEachPolledServer(t, "hash", func(t *testing.T, s polledSync) {
		const rows = 4000
		// Letters of both cases sort otherwise in each database's own collation.
		keys := map[string]func(i int) string{
			"bigint":      func(i int) string { return fmt.Sprint((i - rows/2) << 50) },
			"varchar(20)": func(i int) string { return fmt.Sprintf("'%s%d'", []string{"a", "B", "é", "_", "''"}[i*5/(2*rows)], i) },
			"date":        func(i int) string { return time.Unix(int64(i)*86400, 0).UTC().Format("'2006-01-02'") },
		}
		insert := func(table, key string, from, to int) string {
			var values []string
			for i := from; i < to; i++ {
				values = append(values, "("+keys[key](i)+", "+fmt.Sprint(i)+")")
			}
			return "INSERT INTO " + table + " VALUES " + strings.Join(values, ", ")
		}
		for key := range keys {
			s.exec("CREATE TABLE t_"+key[:4]+" (id "+key+" PRIMARY KEY, n int)", insert("t_"+key[:4], key, 0, rows))
		}
		s.Sync()
		random := rand.New(rand.NewPCG(1, 2))
		for round := range thorough.Choose(2, 3) {
			for key := range keys {
				table, at := "t_"+key[:4], round*1000+random.IntN(900)
				s.exec(fmt.Sprintf("DELETE FROM %s WHERE n IN (%d, %d)", table, at, at+1), fmt.Sprintf("UPDATE %s SET n = -n WHERE n = %d", table, 3500+round),
					insert(table, key, rows+200*round, rows+200*(round+1)))
			}
			for name, r := range s.Sync().Tables() {
				if r.Committed != 203 || r.Emitted > 1000 {
					t.Fatalf("round %d of %s: %+v", round, name, r)
				}
			}
		}
	})
}

func TestAppendNeverChangesOrRepeatsARow(t *testing.T) {
	t.Parallel()
	for _, write := range []string{"mirror", "log"} {
		onEitherWarehouse(t, write, write == "mirror", func(s postgresSync) {
			s.db.Exec(`CREATE TABLE keyed (id int PRIMARY KEY, s text); INSERT INTO keyed VALUES (1, 'a'), (2, 'b');
				CREATE TABLE keyless (s text, created_at timestamp DEFAULT '2024-01-01'); INSERT INTO keyless VALUES ('a'), ('a'), (NULL)`)
			s.Settings["mode"], s.Settings["write"] = "append", write
			const rows = "SELECT string_agg(s, '' ORDER BY s) FROM public.keyed UNION ALL SELECT string_agg(coalesce(s, 'n'), '' ORDER BY s) FROM public.keyless ORDER BY 1"
			s.catchUp()
			s.db.Exec("DELETE FROM keyed WHERE id = 1; UPDATE keyed SET s = 'x'; INSERT INTO keyed VALUES (3, 'c'); INSERT INTO keyless VALUES ('a'), ('b')")
			s.catchUp()
			s.RequireRows(rows, "aaabn", "abc")
			s.Run("verify").Require(0)

			s.db.Exec("ALTER TABLE keyless ADD luck float8 DEFAULT random(); INSERT INTO keyless VALUES ('b'); TRUNCATE keyed; INSERT INTO keyed VALUES (4, 'd')")
			s.Run("verify").Require(1)
			s.catchUp()
			s.Run("resync").Require(0)
			s.RequireRows(rows, "aaabbn", "abcd")
			s.Run("verify").Require(0)

			s.Settings["exclude"] = []string{"luck"}
			s.Run("sync").Require(1, "--overwrite")
			s.Settings["mode"] = "full"
			s.Run("sync").Require(2, "kept in mode append")
			s.RequireRows(rows, "aaabbn", "abcd")
		})
	}
}

func TestKilledAppendNeverRepeatsARow(t *testing.T) {
	t.Parallel()
	s := newSync(t, "CREATE TABLE t (n int, created_at timestamptz DEFAULT now())")
	s.Settings["mode"] = "append"
	began := time.Now()
	s.Sync()
	random, whole := rand.New(rand.NewPCG(*seed, 6)), 2*time.Since(began)
	for range *kills {
		s.db.Exec("INSERT INTO t SELECT i % 10 FROM generate_series(1, 5000) i")
		sync := s.Start("sync")
		time.Sleep(time.Duration(random.Int64N(int64(whole))))
		sync.Stop(syscall.SIGKILL)
	}
	s.Sync()
	s.RequireRows("SELECT sum(committed)::VARCHAR FROM _millrace.runs", fmt.Sprint(5000**kills))
}

func TestPollsKeepSecretsAndCountARejectOnce(t *testing.T) {
	t.Parallel()
	s := newSync(t, `CREATE TABLE t (id int PRIMARY KEY, region text, mail text, x numeric(5,1), updated_at timestamptz DEFAULT now());
		INSERT INTO t VALUES (1, 'eu', 'a'), (2, 'eu', 'b')`)
	s.Settings["mode"], s.Settings["write"], s.Settings["filter"] = "incremental", "soft-delete", "region = 'eu'"
	s.Settings["mask"], s.Settings["maskKey"] = []string{"mail"}, "a key for the test"
	s.catchUp()
	s.db.Exec("UPDATE t SET region = 'us' WHERE id = 1; INSERT INTO t VALUES (3, 'eu', 'c', 'NaN'), (4, 'us', 'd', 'NaN')")
	for _, rejected := range []int64{1, 0} {
		if r := s.catchUp().Tables()["public.t"]; r.Rejected != rejected {
			t.Fatalf("want %d rejected, got %+v", rejected, r)
		}
	}
	s.RequireRows("SELECT concat_ws(' ', id, region, length(mail), _mr_deleted) FROM public.t ORDER BY id", "1 eu 64 true", "2 eu 64 false", "3 eu 64 false")
	s.RequireRows("SELECT row_key || original FROM _millrace.rejects", "id=3NaN")
	s.Run("verify").Require(0)
}

func TestAppendRefusesWhatWouldRepeatOrHideRows(t *testing.T) {
	t.Parallel()
	onBothWarehouses(t, "retyped", func(s postgresSync) {
		s.db.Exec(`CREATE TABLE keyless (n int, day date, at timestamp); INSERT INTO keyless VALUES (1, '2024-01-01', '2024-01-01 10:00');
			CREATE TABLE keyed (id numeric(5,2) PRIMARY KEY); INSERT INTO keyed VALUES (1.5)`)
		s.Settings["mode"] = "append"
		const counts = "SELECT concat((SELECT count(*) FROM public.keyless), (SELECT count(*) FROM public.keyed))"
		s.catchUp()
		s.db.Exec("ALTER TABLE keyless ALTER n TYPE text, ALTER day TYPE timestamp")
		s.Sync()
		s.db.Exec("ALTER TABLE keyless ALTER at TYPE timestamptz; ALTER TABLE keyed ALTER id TYPE float8")
		for range 2 {
			s.Run("sync").Require(1, "the type of column at has changed", "the type of column id has changed")
		}
		s.RequireRows(counts, "11")
		s.Run("sync", "--overwrite").Require(0)
		s.Sync()
	})
	onBothWarehouses(t, "cursor that is not compared", func(s postgresSync) {
		s.db.Exec(`CREATE TABLE hidden (s text, created_at timestamp); INSERT INTO hidden VALUES ('a', '2024-01-01'), ('b', '2024-01-02');
			CREATE TABLE late (s text); INSERT INTO late VALUES ('a')`)
		s.Settings["mode"], s.Settings["tables"] = "append", map[string]any{"hidden": map[string]any{"exclude": []string{"created_at"}}, "late": map[string]any{}}
		s.catchUp()
		s.db.Exec("ALTER TABLE late ADD created_at timestamp DEFAULT '2024-01-01'; INSERT INTO late VALUES ('b', '2024-01-02')")
		s.catchUp()
		s.db.Exec("INSERT INTO hidden VALUES ('a', '2024-01-03'); INSERT INTO late VALUES ('a', '2024-01-03')")
		s.catchUp().Require(0, "lacks values of its cursor")
		s.RequireRows("SELECT concat((SELECT count(*) FROM public.hidden), (SELECT count(*) FROM public.late))", "33")
	})
	onBothWarehouses(t, "key used again", func(s postgresSync) {
		s.db.Exec("CREATE TABLE t (id int PRIMARY KEY, s text); INSERT INTO t VALUES (1, 'a'), (2, 'b')")
		s.Settings["mode"] = "append"
		s.catchUp()
		s.db.Exec("TRUNCATE t; INSERT INTO t VALUES (1, 'c')")
		s.catchUp().Require(0, "left out 1 row whose keys the replica has")
	})
}
