package e2e

import (
	"bytes"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"os"
	"strings"
	"syscall"
	"testing"
)

type keys = map[string]any

func masked(text string) string {
	mac := hmac.New(sha256.New, []byte("pepper"))
	mac.Write([]byte(text))
	return hex.EncodeToString(mac.Sum(nil))
}

func TestExcludedAndMaskedValuesReachNothing(t *testing.T) {
	t.Parallel()
	s := newSync(t, `CREATE TABLE t (id int PRIMARY KEY, ssn text, email text, pay numeric(6, 2), n int); ALTER TABLE t REPLICA IDENTITY FULL;
		INSERT INTO t VALUES (1, 'SECRET-1', 'SECRET@a', 'NaN', 1), (2, 'SECRET-2', NULL, 1.5, 2)`)
	s.Settings["write"], s.Settings["maskKey"] = "log", "pepper"
	s.Settings["tables"] = keys{"t": keys{"exclude": []string{"ssn"}, "mask": []string{"email", "pay"}}}
	said := s.catchUp().String()
	s.db.Exec("UPDATE t SET email = 'SECRET@b' WHERE id = 2")
	said += s.catchUp().String()
	s.RequireRows("SELECT concat_ws(' ', id, email, pay) FROM public.t ORDER BY _mr_order, id",
		"1 "+masked("SECRET@a")+" "+masked("NaN"), "2 "+masked("1.50"), "2 "+masked("SECRET@b")+" "+masked("1.50"))
	s.Run("verify").Require(0)

	// Neither a new name nor another column's name brings them out.
	s.db.Exec("ALTER TABLE t RENAME ssn TO tax_id", "ALTER TABLE t RENAME email TO address", "UPDATE t SET n = 3")
	said += s.catchUp().String()
	s.db.Exec("UPDATE t SET n = 4")
	said += s.catchUp().String() + s.Run("status").Require(0).String()
	s.RequireRows("SELECT count(*)::text FROM public.t t WHERE t::text LIKE '%SECRET%'", "0")
	s.RequireRows("SELECT count(*)::text FROM public.t WHERE n = 4", "2")
	s.RequireRows("SELECT count(*)::text FROM _millrace.rejects", "0")
	file, err := os.ReadFile(s.file.Path)
	if err != nil || bytes.Contains(file, []byte("SECRET")) || strings.Contains(said, "SECRET") {
		t.Errorf("a secret is in the file or the output (%v)\n%s", err, said)
	}
}

func TestColumnsHiddenLaterLeaveTheReplica(t *testing.T) {
	t.Parallel()
	s := newSync(t, items)
	s.Settings["write"] = "history"
	s.catchUp()
	s.Settings["exclude"], s.Settings["mask"], s.Settings["maskKey"] = []string{"n"}, []string{"s"}, "pepper"
	s.catchUp()
	s.RequireRows("SELECT coalesce(s, 'none') FROM public.t WHERE id = 1 ORDER BY _mr_order", "none", masked("v1"))
	s.RequireRows("SELECT count(*)::text FROM duckdb_columns() WHERE table_name = 't' AND column_name = 'n'", "0")
}

func TestMistakenTableSettingsChangeNothing(t *testing.T) {
	t.Parallel()
	s := newSync(t, items)
	s.Settings["maskKey"] = "pepper"
	for message, settings := range map[string]keys{
		`no table that matches t has a column "ss" to exclude or mask; did you mean "s"`: {"mask": []string{"ss"}},
		"key column id is excluded":         {"exclude": []string{"id"}},
		"key column nope":                   {"key": []string{"nope"}, "write": "history"},
		`the filter names no column "m"`:    {"filter": "m > 1"},
		`with "many", which is no int32`:    {"filter": "n > 'many'"},
		"filter: unexpected (":              {"filter": "lower(s) = 'a'"},
		"write TABLE or SCHEMA.TABLE under": {"target": "raw."},
	} {
		s.Settings["tables"] = keys{"t": settings}
		s.Run("sync").Require(2, message)
	}
	s.requireValue(footprint, "0")
}

// PostgreSQL's own WHERE is the oracle.
func TestFilteredReplicaHasTheRowsThatTheSourceWouldSelect(t *testing.T) {
	t.Parallel()
	const filter = `region IN ('eu', 'o''c') AND (amount >= 10.5 OR "Flag") AND day NOT BETWEEN '2024-02-01' AND '2024-02-03' OR note LIKE 'keep%' AND amount IS NULL`
	for _, identity := range []string{"DEFAULT", "FULL"} {
		t.Run(identity, func(t *testing.T) {
			t.Parallel()
			values := func(salt string) string {
				pick := func(n, list string) string {
					return "(ARRAY[" + list + "])[1 + abs(hashtext(id || '" + n + salt + "')) % 4]"
				}
				return strings.Join([]string{
					pick("r", "'eu', 'us', 'o''c', NULL"), pick("a", "10.49, 10.5, 9, NULL"), pick("f", "true, false, false, NULL"),
					pick("d", "'2024-01-31', '2024-02-01', '2024-02-04', NULL") + "::date", pick("n", "'keep', 'keeper', 'Keep', NULL"),
				}, ", ")
			}
			s := newSync(t, `CREATE TABLE t (id int PRIMARY KEY, region char(3), amount numeric, "Flag" bool, day date, note text, doc text);
				ALTER TABLE t REPLICA IDENTITY `+identity+`; INSERT INTO t SELECT id, `+values("")+`, `+toasted+` FROM generate_series(1, 150) id`)
			s.Settings["tables"] = keys{"t": keys{"filter": filter, "exclude": []string{"note"}}}
			const contents = "SELECT string_agg(id || ':' || md5(doc), ' ' ORDER BY id) FROM public.t"
			for _, change := range []string{
				"SELECT",
				`UPDATE t SET (region, amount, "Flag", day, note) = (` + values("1") + `)`,
				`UPDATE t SET id = -id, (region, amount, "Flag", day, note) = (` + values("2") + `) WHERE id % 2 = 0; DELETE FROM t WHERE id % 7 = 0`,
				"UPDATE t SET region = 'us', note = NULL; UPDATE t SET doc = doc || 'x' WHERE id < 0; UPDATE t SET region = 'eu' WHERE id % 3 = 0",
			} {
				s.db.Exec(change)
				if sync := s.catchUp(); identity == "FULL" {
					s.requireRecopied(sync, "public.t", false)
				}
				s.RequireRows(contents, s.db.Value(contents+" WHERE "+filter))
			}
			s.Run("verify").Require(0)
		})
	}
}

func TestChosenKeyAndTarget(t *testing.T) {
	t.Parallel()
	s := newSync(t, "CREATE TABLE t (code text, n int); ALTER TABLE t REPLICA IDENTITY FULL; INSERT INTO t VALUES ('a', 1), ('b', 2)")
	s.Settings["tables"] = keys{"t": keys{"key": []string{"code"}, "target": "mart.codes", "write": "history"}}
	s.catchUp()
	s.db.Exec("UPDATE t SET n = 3 WHERE code = 'a'")
	s.requireRecopied(s.catchUp(), "public.t", false)
	s.RequireRows("SELECT concat_ws(' ', code, n, _mr_valid_to IS NULL) FROM mart.codes ORDER BY code, n", "a 1 false", "a 3 true", "b 2 true")
	s.db.Exec("INSERT INTO t VALUES ('b', 4)")
	s.Run("sync").Require(1, "not unique")
	s.RequireRows("SELECT concat_ws(' ', n, _mr_valid_to) FROM mart.codes WHERE code = 'b'", "2")
}

func TestSnapshotNeverStartsFromNow(t *testing.T) {
	t.Parallel()
	s := newSync(t, items+"ALTER TABLE t ADD doc text; UPDATE t SET doc = "+toasted)
	s.Settings["snapshot"] = "never"
	s.catchUp()
	s.db.Exec("INSERT INTO t VALUES (6, 6)", "UPDATE t SET n = 0 WHERE id = 2", "DELETE FROM t WHERE id = 3", "CREATE TABLE later AS SELECT 1 AS id; ALTER TABLE later ADD PRIMARY KEY (id)")
	if table := s.catchUp().Tables()["public.t"]; table.Recopied() || table.Rejected != 1 {
		t.Errorf("want no copy and the missing value reported, but %+v", table)
	}
	s.RequireRows("SELECT id::text FROM public.t UNION ALL SELECT id::text FROM public.later ORDER BY 1", "1", "2", "6")
	s.Run("resync", "--tables", "t").Require(0)
	s.Sync()
}

func TestTablesComeAndGoWithTheSettings(t *testing.T) {
	t.Parallel()
	s := newSync(t, items+"CREATE TABLE tmp_a (id int PRIMARY KEY); CREATE TABLE tmp_b (id int PRIMARY KEY)")
	s.Settings["excludeTables"], s.Settings["schemaChanges"], s.Settings["readRate"] = []string{"tmp_*"}, "ignore", 1000
	s.catchUp()
	const published = "SELECT string_agg(tablename, ' ' ORDER BY tablename) FROM pg_publication_tables"
	s.requireValue(published, "t")
	s.Settings["excludeTables"] = []string{"public.t"}
	s.db.Exec(write, "INSERT INTO tmp_a VALUES (1)")
	s.catchUp()
	s.requireValue(published, "tmp_a tmp_b")
	s.RequireRows("SELECT max(id)::text FROM public.t", "5")
	delete(s.Settings, "excludeTables")
	s.requireRecopied(s.Sync(), "public.tmp_a", false)
}

func TestResyncBesideFollowLeavesTheOthersStreaming(t *testing.T) {
	t.Parallel()
	s := privateSync(t, items+"CREATE TABLE other (id int PRIMARY KEY)")
	follower := s.Follow()
	s.Run("resync", "--tables", "nope").Require(2, "no table matches")
	// An open transaction holds the new snapshot back, and with it the copy.
	blocker := s.db.Connect()
	if _, err := blocker.Exec(t.Context(), "BEGIN; UPDATE t SET n = 0 WHERE id = 5"); err != nil {
		t.Fatal(err)
	}
	resync := s.Start("resync", "--tables", "t")
	follower.AwaitMessage("copying public.t again")
	s.db.Exec("INSERT INTO other VALUES (1)", write)
	s.awaitRows(follower.Process, "SELECT count(*)::text FROM public.other", "1")
	s.awaitRows(follower.Process, "SELECT max(id)::text FROM public.t", "6")
	if _, err := blocker.Exec(t.Context(), "COMMIT"); err != nil {
		t.Fatal(err)
	}
	if table := resync.Wait().Require(0).Tables()["public.t"]; table.Status != "live" || table.Emitted < 5 {
		t.Errorf("resync reports %+v", table)
	}
	follower.Finish()
}

func TestCeilingGivesUpTheSlot(t *testing.T) {
	t.Parallel()
	s := privateSync(t, items)
	s.Settings["maxRetainedLog"] = "8MB"
	const flood = "SELECT pg_logical_emit_message(false, 'test', repeat('x', 1000000)) FROM generate_series(1, 12); " + write
	s.Sync()
	s.db.Exec(flood)
	if status := s.Run("status").Require(0); !strings.Contains(status.Stdout, "retains") {
		t.Errorf("no warning of retained log in %s", status)
	}
	s.requireRecopied(s.Sync().Require(0, "above maxRetainedLog"), "public.t", true)

	// An open transaction keeps the server from freeing log, however well we read.
	follower := s.Follow()
	blocker := s.db.Connect()
	if _, err := blocker.Exec(t.Context(), "BEGIN; INSERT INTO t VALUES (100)"); err != nil {
		t.Fatal(err)
	}
	s.db.Exec(flood)
	follower.AwaitMessage("above maxRetainedLog")
	if _, err := blocker.Exec(t.Context(), "COMMIT"); err != nil {
		t.Fatal(err)
	}
	follower.AwaitEqual()
	follower.Stop(syscall.SIGTERM).Require(0)
}

func TestHiddenColumnStaysHiddenInARenamedTableAndInAnotherCase(t *testing.T) {
	t.Parallel()
	s := newSync(t, "CREATE TABLE t (id int PRIMARY KEY, ssn text); INSERT INTO t VALUES (1, 'SECRET'); CREATE TABLE u (n int PRIMARY KEY); INSERT INTO u VALUES (1)")
	s.Settings["exclude"] = []string{"ssn"}
	s.catchUp()
	s.db.Exec(`ALTER TABLE t RENAME TO moved; ALTER TABLE moved RENAME ssn TO tax; ALTER TABLE u ADD "SSN" text DEFAULT 'SECRET'`, "CREATE TABLE plain (id int PRIMARY KEY, note text)")
	if tables := s.catchUp().Tables(); tables["public.moved"].Status != "ignored" || tables["public.plain"].Status != "live" {
		t.Errorf("the tables are reported as %+v", tables)
	}
	s.RequireRows("SELECT string_agg(column_name, ' ' ORDER BY column_index) FROM duckdb_columns() WHERE table_name = 'u'", "n _mr_loaded_at")
}
