package e2e

import (
	"encoding/json"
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

// into points a sync at a PostgreSQL database in place of its file.
func (s postgresSync) into(db *testserver.PostgresDatabase) harness.Postgres {
	target := harness.NewPostgres(s.T, db)
	s.Target, s.Settings["to"] = target, target.URL()
	return target
}

func TestPostgresTargetFollowsRowsAndMigrations(t *testing.T) {
	t.Parallel()
	for name, style := range thorough.Sample(map[string]harness.Style{"after each step": harness.AfterEachStep, "following": harness.Following}, "following") {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			// Creating a slot waits for the writers of all the server's databases.
			s := privateSync(t)
			s.into(s.db.Server.NewDatabase(t))
			style(harness.Stage(s.Pipeline, slices.Concat(rowScenarios, ddlScenarios)...))
		})
	}
}

// outliers are values that only PostgreSQL holds.
var outliers = []sample{
	{source: "numeric(8,2)", values: []string{"1.5", "NaN"}},
	{source: "timestamp", values: []string{"294276-12-31 23:59:59.999999"}},
	{source: "timestamptz(3)", values: []string{"294276-12-31 23:59:59.999+00"}},
	{source: "interval", values: []string{"infinity", "-infinity", "-2562047788:00:54.775807"}},
	{source: "json", values: []string{`"\ud800"`}},
	{source: "money[]", values: []string{"{1234.5,-0.01}"}},
	{source: "bpchar", values: []string{"a ", "a"}},
}

func TestPostgresTargetKeepsEveryTypeAndValue(t *testing.T) {
	t.Parallel()
	s := syncFrom(t, testserver.PostgresVersion(t, testserver.NewestPostgres), customTypes)
	db := testserver.PrivatePostgres(t, testserver.PostgresOptions{Version: testserver.NewestPostgres})
	target := s.into(db)
	db.Exec("CREATE ROLE loader LOGIN SUPERUSER")
	for _, setting := range hostileSettings[:len(hostileSettings)-1] { // all but read-only
		db.Exec("ALTER ROLE loader SET " + setting)
	}
	s.Settings["to"] = db.URLAs("loader", "")

	// A table for each type, since one column decides how all are loaded.
	all := slices.Concat(samples, samplesSince15, outliers)
	var setup, changes, values, types []string
	for i, sample := range all {
		var rows []string
		for v := range len(sample.values) + 1 {
			rows = append(rows, "("+sample.literal(v)+")")
		}
		insert := fmt.Sprintf("INSERT INTO t%d (v) VALUES %s", i, strings.Join(rows, ", "))
		setup = append(setup, fmt.Sprintf("CREATE TABLE t%d (v %s); ALTER TABLE t%[1]d REPLICA IDENTITY FULL", i, sample.source), insert, insert)
		// A row without a key is found only if the log's value equals the stored one.
		changes = append(changes, fmt.Sprintf("DELETE FROM t%d WHERE ctid <= '(0,%d)'", i, len(rows)))
		values = append(values, fmt.Sprintf("SELECT %d, ROW(v)::text FROM public.t%[1]d", i))
		if custom, _, _ := strings.Cut(sample.source, "["); !strings.Contains(customTypes, " "+custom+" AS") && !strings.HasPrefix(custom, "reg") {
			types = append(types, fmt.Sprintf("SELECT %d, format_type(atttypid, atttypmod) FROM pg_attribute WHERE attrelid = 'public.t%[1]d'::regclass AND attnum = 1", i))
		}
	}
	inserts := slices.Compact(slices.DeleteFunc(slices.Clone(setup), func(s string) bool { return !strings.HasPrefix(s, "INSERT") }))
	for _, step := range [][]string{setup, changes, inserts} {
		s.db.Exec(strings.Join(step, ";"))
		for name, table := range s.Run("sync").Require(0).Tables() {
			if table.Recopied() || table.Rejected > 0 {
				t.Errorf("%s: %+v", name, table)
			}
		}
		query := "SELECT * FROM (" + strings.Join(slices.Concat(values, types), " UNION ALL ") + `) u (n, v) ORDER BY n, v COLLATE "C"`
		want, err := s.db.Query(query)
		must(t, err)
		got, err := target.Query(query)
		must(t, err)
		for i := range max(len(want), len(got)) {
			if i >= min(len(want), len(got)) || !slices.Equal(got[i], want[i]) {
				t.Fatalf("the replica goes on with %.60q, want %.60q", got[i:min(i+3, len(got))], want[i:min(i+3, len(want))])
			}
		}
	}
	s.Run("verify").Require(0)
}

func TestPostgresTargetOutlivesKillsAndRestarts(t *testing.T) {
	t.Parallel()
	s, load := underPgbench(t)
	db := testserver.PrivatePostgres(t, testserver.PostgresOptions{Version: testserver.OldestPostgres})
	s.into(db)
	agree := strings.Replace(balancesAgree, "(FROM", "(SELECT FROM", 1) + " totals"

	first := s.Start("sync")
	for first.Running() && db.Value("SELECT count(*) FROM pg_stat_progress_copy WHERE tuples_processed > 100") == "0" {
		time.Sleep(time.Millisecond)
	}
	first.Stop(syscall.SIGKILL)
	began := time.Now()
	s.Run("sync").Require(0)
	whole, random := time.Since(began), rand.New(rand.NewPCG(*seed, 0))
	for range *kills {
		sync := s.Start("sync", "--follow")
		time.Sleep(time.Duration(random.Int64N(int64(whole))))
		sync.Stop(syscall.SIGKILL).Require(harness.Killed)
		s.RequireRows(agree, "true")
	}

	sync := s.Start("sync", "--follow")
	for _, stop := range []func() error{db.Server.Stop, db.Server.Crash, nil} {
		written := s.db.Value("SELECT count(*) FROM pgbench_history")
		sync.Await(func() error {
			if db.Value("SELECT count(*) > "+written+" FROM pgbench_history") != "t" {
				return fmt.Errorf("the replica has not passed row %s of the history", written)
			}
			return nil
		})
		if stop != nil {
			must(t, stop())
			must(t, db.Server.Start())
		}
		s.RequireRows(agree, "true")
	}
	load.Stop(syscall.SIGKILL)
	s.awaitNoWriters()
	sync.Await(s.Compare)
	s.requireRecopied(sync.Stop(syscall.SIGTERM).Require(0), "public.pgbench_accounts", false)
}

func TestPostgresTargetAnswersQueries(t *testing.T) {
	t.Parallel()
	command := harness.Millrace(t.TempDir(), "sql", "--on", testserver.Postgres(t).URL, "--format", "json",
		`CREATE TABLE t AS SELECT 9007199254740993 AS n; SELECT sum(n), true AS b, 1.5::money AS m, '{"a": 1}'::jsonb AS j, ARRAY[1, 2] AS a FROM t`)
	output, err := command.Output()
	must(t, err)
	compact, err := json.Marshal(json.RawMessage(output))
	if want := `[{"sum":9007199254740993,"b":true,"m":1.50,"j":{"a":1},"a":"{1,2}"}]`; err != nil || string(compact) != want {
		t.Errorf("got %s, want %s", output, want)
	}
}
