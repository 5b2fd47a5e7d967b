package e2e

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/millrace/millrace/e2e/harness"
	"github.com/millrace/millrace/internal/testserver"
	"github.com/millrace/millrace/internal/thorough"
)

// throughFiles puts a new local lake between a sync's ends, and returns its folder.
func throughFiles(p *harness.Pipeline) string {
	lake := p.T.TempDir()
	p.Through("file://" + lake)
	return lake
}

// lateLoader loads only once the writer has seen each step.
func lateLoader(p *harness.Play) {
	p.Sync()
	for i := range p.Steps {
		p.Step(i)
		p.Writer.Run("sync").Require(0)
	}
	p.Sync()
}

func TestScenariosThroughChangeFiles(t *testing.T) {
	t.Parallel()
	for name, style := range thorough.Sample(map[string]harness.Style{"after each step": harness.AfterEachStep, "after all steps": harness.AfterAllSteps, "racing": harness.Racing}, "after each step") {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newSync(t)
			throughFiles(s.Pipeline)
			style(harness.Stage(s.Pipeline, slices.Concat(rowScenarios, ddlScenarios)...))
		})
	}
	t.Run("late into PostgreSQL", func(t *testing.T) {
		t.Parallel()
		s := newSync(t)
		s.into(testserver.Postgres(t))
		throughFiles(s.Pipeline)
		lateLoader(harness.Stage(s.Pipeline, slices.Concat(rowScenarios, ddlScenarios)...))
	})
	t.Run("from MySQL", func(t *testing.T) {
		t.Parallel()
		s := newMySQLSync(t, mysql84)
		throughFiles(s.Pipeline)
		thorough.Choose(harness.AfterAllSteps, harness.AfterEachStep)(harness.Stage(s.Pipeline, slices.Concat(mysqlRowScenarios, mysqlDDLScenarios)...))
	})
}

// load runs the writer, and then the loader.
func (s postgresSync) load() harness.Outcome {
	s.T.Helper()
	s.Writer.Run("sync").Require(0)
	return s.catchUp()
}

func TestEachWriteModeGetsFromFilesWhatADirectSyncGives(t *testing.T) {
	t.Parallel()
	for mode, marks := range thorough.Sample(map[string]string{
		"mirror": "", "soft-delete": ", _mr_deleted", "history": ", _mr_valid_to IS NULL", "log": ", _mr_op, _mr_before, _mr_unchanged, _mr_tx",
	}, "history", "log") {
		t.Run(mode, func(t *testing.T) {
			t.Parallel()
			direct := newSync(t, pair+"ALTER TABLE t ADD big text, ADD x numeric(3), ALTER big SET STORAGE EXTERNAL")
			s := syncFrom(t, direct.db.PostgresDatabase)
			throughFiles(s.Pipeline)
			direct.Settings["write"], s.Settings["write"] = mode, mode
			for _, step := range []string{
				"UPDATE t SET big = repeat('x', 3000)",
				"UPDATE t SET n = 11, x = 'NaN' WHERE id = 1; UPDATE t SET id = 5 WHERE id = 2; INSERT INTO t VALUES (3, 30)",
				"DELETE FROM t WHERE id = 3; ALTER TABLE t ADD later int DEFAULT 7; INSERT INTO t VALUES (6, 60)",
				"TRUNCATE t; INSERT INTO t VALUES (3, 31), (4, 40)",
				"UPDATE t SET n = 32, x = 1 WHERE id = 3; ALTER TABLE t DROP x",
				"ALTER TABLE t ALTER n TYPE bigint USING n + 1; DELETE FROM t WHERE id = 4",
				"INSERT INTO t VALUES (7, 70)",
			} {
				s.db.Exec(step)
				direct.catchUp()
				s.load()
			}
			query := "SELECT concat_ws(' ', id, n, length(big), x, later" + marks + ") FROM public.t UNION ALL SELECT original FROM _millrace.rejects ORDER BY 1"
			want, err := direct.Target.Query(query)
			if err != nil {
				t.Fatal(err)
			}
			s.RequireRows(query, slices.Concat(want...)...)
			if mode != "mirror" { // which begins at the last copy, after x was dropped
				late := s.catchUpInto(harness.NewDuckDB(t))
				late.RequireRows(query, slices.Concat(want...)...)
			}
		})
	}
}

// catchUpInto loads the same files into another warehouse.
func (s postgresSync) catchUpInto(file *harness.DuckDB) postgresSync {
	other := postgresSync{Pipeline: harness.NewPipeline(s.T, s.db, file), db: s.db, file: file}
	maps.Copy(other.Settings, s.Settings)
	other.Settings["to"] = file.URL()
	other.catchUp()
	return other
}

func TestUntilRebuildsTheTablesOfAMoment(t *testing.T) {
	t.Parallel()
	for mode, current := range thorough.Sample(map[string]string{"mirror": "TRUE", "history": "_mr_valid_to IS NULL"}, "history") {
		t.Run(mode, func(t *testing.T) {
			t.Parallel()
			s := newSync(t, pair)
			throughFiles(s.Pipeline)
			s.Settings["write"] = mode
			const rows = "SELECT coalesce(string_agg(id || ':' || n, ' ' ORDER BY id), '') FROM public.t"
			var moments, states []string
			s.Writer.Run("sync").Require(0)
			for i, step := range []string{
				"UPDATE t SET n = 11 WHERE id = 1", "INSERT INTO t VALUES (3, 30), (4, 40)", "DELETE FROM t WHERE id = 2", "TRUNCATE t",
				"INSERT INTO t VALUES (5, 50)", "ALTER TABLE t ALTER n TYPE bigint USING n + 1", "ALTER TABLE t ADD c int; INSERT INTO t VALUES (6, 60)",
			} {
				if s.db.Exec(step); i >= 4 { // the earlier ones share a commit of the lake
					s.Writer.Run("sync").Require(0)
				}
				moments, states = append(moments, s.now()), append(states, s.db.Value(rows))
			}
			s.Run("sync", "--until", "2020-01-01").Require(1, "its first copy")
			for _, i := range []int{0, 1, 1, 3, 6, 2, 5, 0, 4} {
				s.catchUp("--until", moments[i])
				s.RequireRows(rows+" WHERE "+current, states[i])
			}
			s.catchUp()
			s.RequireRows(rows+" WHERE "+current, states[6])
			s.RequireRows("SELECT count(*)::VARCHAR FROM public.t", map[string]string{"mirror": "2", "history": "8"}[mode])
		})
	}
}

func TestABadFileStopsItsTableAndIsNeverSkipped(t *testing.T) {
	t.Parallel()
	s := newSync(t, pair+"CREATE TABLE other (id int PRIMARY KEY)")
	lake := throughFiles(s.Pipeline)
	s.Settings["write"] = "log"
	const ids = "SELECT concat((SELECT string_agg(id::VARCHAR, '' ORDER BY id) FROM public.t), ' ', (SELECT count(*) FROM public.other))"
	s.load()
	for id := 3; id <= 5; id++ {
		s.db.Exec(fmt.Sprintf("INSERT INTO t VALUES (%d); INSERT INTO other VALUES (%[1]d)", id))
		s.Writer.Run("sync").Require(0)
	}
	files, _ := filepath.Glob(lake + "/*/public/t/1/*/*/*/*/*.avro")
	file := files[2]
	sound, err := os.ReadFile(file)
	flipped := slices.Clone(sound)
	flipped[len(flipped)-20] ^= 1
	for problem, contents := range map[string][]byte{"is missing": nil, "was written with": sound[:len(sound)-1], "checksum": flipped} {
		if err = errors.Join(err, os.WriteFile(file, contents, 0o600)); contents == nil {
			err = errors.Join(err, os.Remove(file))
		}
		s.Run("sync").Require(1, problem, filepath.Base(file))
		s.RequireRows(ids, "123 3")
	}
	if err := errors.Join(err, os.WriteFile(file, sound, 0o600)); err != nil {
		t.Fatal(err)
	}
	s.catchUp()
	s.RequireRows(ids, "12345 3")

	// A file that is lost for good is got past by a new copy, but a log only when told.
	s.db.Exec("INSERT INTO t VALUES (6)")
	s.Writer.Run("sync").Require(0)
	files, _ = filepath.Glob(lake + "/*/public/t/1/*/*/*/*/*.avro")
	if err := os.Remove(files[len(files)-1]); err != nil {
		t.Fatal(err)
	}
	s.Writer.Run("resync", "--tables", "t").Require(0)
	s.Run("sync").Require(1, "is missing")
	s.Settings["skipToCopy"] = true
	s.catchUp()
	s.RequireRows(ids, "11223344556 3")
}

func TestSchemaDriftIsRefusedBySetting(t *testing.T) {
	t.Parallel()
	for _, viaFiles := range []bool{false, true} {
		s := newSync(t, pair)
		if viaFiles {
			throughFiles(s.Pipeline)
		}
		s.Settings["schemaChanges"] = "fail"
		s.Sync()
		s.db.Exec("INSERT INTO t VALUES (3, 30); CREATE TABLE added (id int PRIMARY KEY)")
		s.Sync()
		s.db.Exec("ALTER TABLE t ADD c int DEFAULT 1; INSERT INTO t VALUES (4, 40); INSERT INTO added VALUES (1)")
		if viaFiles {
			s.Writer.Run("sync").Require(0)
		}
		for range 2 {
			s.Run("sync").Require(1, "column c of public.t added (integer), and schemaChanges is fail")
		}
		s.RequireRows("SELECT concat(count(*), (SELECT count(*) FROM public.added)) FROM public.t", "31")
		s.Run("resync", "--adopt").Require(0)
		s.Sync()
	}
}

func TestALoaderHidesAColumnUnderItsEarlierNameToo(t *testing.T) {
	t.Parallel()
	s := newSync(t, "CREATE TABLE t (id int PRIMARY KEY, mail text); INSERT INTO t VALUES (1, 'secret')")
	throughFiles(s.Pipeline)
	s.Writer.Run("sync").Require(0)
	s.db.Exec("INSERT INTO t VALUES (2, 'secret')", "ALTER TABLE t RENAME mail TO email", "INSERT INTO t VALUES (3, 'secret')")
	s.Settings["write"], s.Settings["mask"], s.Settings["maskKey"] = "log", []string{"email"}, "a key for the test"
	s.load()
	s.RequireRows("SELECT concat(count(*), ' ', count(*) FILTER (t::VARCHAR LIKE '%secret%'), ' ', count(email)) FROM public.t t", "7 0 3")
}

func TestAReplicaThatWasTamperedWithIsBuiltAnew(t *testing.T) {
	t.Parallel()
	s := newSync(t, "CREATE TABLE t (n int); ALTER TABLE t REPLICA IDENTITY FULL; INSERT INTO t VALUES (1), (2)")
	target := s.into(testserver.Postgres(t))
	throughFiles(s.Pipeline)
	s.Sync()
	target.Exec("CREATE VIEW public.v AS SELECT n FROM public.t; DELETE FROM public.t")
	s.db.Exec("UPDATE t SET n = 3 WHERE n = 1")
	s.requireRecopied(s.load(), "public.t", true)
	s.RequireRows("SELECT sum(n)::text FROM public.v", "5")
	target.Exec("DROP TABLE public.t CASCADE")
	s.Sync()

	s.Run("verify").Require(2, "--mode full")
	s.Settings["from"], s.Settings["mode"] = s.db.URL(), "full"
	s.Run("verify").Require(0)
	target.Exec("UPDATE public.t SET n = 9 WHERE n = 2")
	s.Run("verify").Require(1)
	s.Run("verify", "--repair").Require(2, "loads change files")
}

func (s postgresSync) now() string {
	return s.db.Value("SELECT to_char(now() AT TIME ZONE 'UTC', 'YYYY-MM-DD HH24:MI:SS.US')")
}

func TestUntilHasTheChangesBeforeARenameAndWarnsOfAGap(t *testing.T) {
	t.Parallel()
	s := newSync(t, pair+"CREATE TABLE u (LIKE t INCLUDING ALL); CREATE TABLE v (LIKE t INCLUDING ALL); CREATE TABLE w (LIKE t INCLUDING ALL)")
	throughFiles(s.Pipeline)
	s.Writer.Run("sync").Require(0)
	s.db.Exec("UPDATE t SET n = 1; INSERT INTO u VALUES (3, 3); INSERT INTO v VALUES (4, 4); INSERT INTO w VALUES (5, 5)")
	before := s.now()
	s.db.Exec("ALTER TABLE t RENAME TO x; ALTER TABLE u RENAME TO t; ALTER TABLE x RENAME TO u; ALTER TABLE v RENAME TO v_old",
		"DROP TABLE w; CREATE TABLE w (id int PRIMARY KEY, n int)", "UPDATE t SET n = 7")
	s.Writer.Run("sync").Require(0)
	s.catchUp("--until", before)
	s.RequireRows("SELECT concat_ws(' ', (SELECT sum(n) FROM public.t), (SELECT sum(n) FROM public.u), (SELECT sum(n) FROM public.v), (SELECT sum(n) FROM public.w))", "2 3 4 5")

	s.db.Exec("SELECT pg_drop_replication_slot(slot_name) "+ownSlots, "UPDATE t SET n = 8")
	inGap := s.now()
	s.Writer.Run("sync").Require(0)
	s.catchUp("--until", inGap).Require(0, "public.t is as of", "may lack earlier changes")
	s.Writer.Settings["excludeTables"] = []string{"t"}
	s.Writer.Run("sync").Require(0)
	if r := s.catchUp().Tables()["public.t"]; r.Status != "stale" {
		t.Errorf("a table that is no longer written is %+v", r)
	}
}

func TestALoaderKeepsItsPastWhileTheLakeOrATableIsAway(t *testing.T) {
	t.Parallel()
	s := newSync(t, pair+"CREATE TABLE other (id int PRIMARY KEY)")
	lake := throughFiles(s.Pipeline)
	s.Settings["write"], s.Settings["skipToCopy"] = "history", true
	s.load()
	s.db.Exec("UPDATE t SET n = 11 WHERE id = 1")
	s.Settings["excludeTables"] = []string{"t"}
	s.load()
	s.db.Exec("UPDATE t SET n = 12 WHERE id = 1")
	s.Writer.Run("resync").Require(0)
	delete(s.Settings, "excludeTables")
	s.catchUp()
	away := t.TempDir() + "/lake"
	if err := errors.Join(os.Rename(lake, away), os.Mkdir(lake, 0o700)); err != nil {
		t.Fatal(err)
	}
	s.Run("sync").Require(1, "2 of 2 tables failed")
	if err := errors.Join(os.Remove(lake), os.Rename(away, lake)); err != nil {
		t.Fatal(err)
	}
	s.catchUp()
	s.Run("resync").Require(0)
	s.RequireRows("SELECT n::VARCHAR FROM public.t ORDER BY n", "10", "11", "12", "20")
}

func TestALostManifestStopsOnlyItsTablesAndARestoredLakeIsNoticed(t *testing.T) {
	t.Parallel()
	s := newSync(t, pair+"CREATE TABLE other (id int PRIMARY KEY)")
	lake, backup := throughFiles(s.Pipeline), t.TempDir()
	s.Sync()
	if err := os.CopyFS(backup, os.DirFS(lake)); err != nil {
		t.Fatal(err)
	}
	s.db.Exec("INSERT INTO t VALUES (3, 30)")
	s.Writer.Run("sync").Require(0)
	manifests, _ := filepath.Glob(lake + "/_millrace/manifests/*/*.json")
	lost := manifests[slices.IndexFunc(manifests, func(name string) bool {
		contents, _ := os.ReadFile(name)
		return strings.Contains(string(contents), `"changes"`)
	})]
	if err := os.Remove(lost); err != nil {
		t.Fatal(err)
	}
	s.Run("sync").Require(1, "1 of 2 tables", filepath.Base(lost)+" is missing")
	s.db.Exec("INSERT INTO t VALUES (4, 40); INSERT INTO other VALUES (1)")
	s.Writer.Run("sync").Require(0)
	s.Run("sync").Require(1, "1 of 2 tables", filepath.Base(lost)+" is missing")
	s.RequireRows("SELECT concat(count(*), (SELECT count(*) FROM public.other)) FROM public.t", "21")
	s.Writer.Run("resync", "--tables", "t").Require(0)
	s.Sync()

	if err := errors.Join(os.RemoveAll(lake), os.CopyFS(lake, os.DirFS(backup))); err != nil {
		t.Fatal(err)
	}
	s.db.Exec("UPDATE t SET n = 100")
	for range 8 { // until the numbers have passed the loader's
		s.db.Exec("UPDATE other SET id = id + 1")
		s.Writer.Run("sync").Require(0)
	}
	s.Run("sync").Require(1, "public.t", "restore from a backup")
	s.Run("resync").Require(0)
	s.Sync()
}
