package e2e

import (
	"encoding/json"
	"fmt"
	"strings"
	"syscall"
	"testing"

	"github.com/millrace/millrace/e2e/harness"
	"github.com/millrace/millrace/internal/testserver"
)

// verdicts sums up verify's report, a line for each table.
func verdicts(t *testing.T, verify harness.Outcome) string {
	t.Helper()
	var report struct {
		Tables []struct {
			Name, Status       string
			InFlight, Rejected int
			Differences        []struct{ Key, Kind string }
		}
	}
	if err := json.Unmarshal([]byte(verify.Stdout), &report); err != nil {
		t.Fatal(err, verify)
	}
	var lines []string
	for _, table := range report.Tables {
		lines = append(lines, fmt.Sprintf("%s %s, %d in flight, %d rejected %v", table.Name, table.Status, table.InFlight, table.Rejected, table.Differences))
	}
	return strings.Join(lines, "\n")
}

func (s postgresSync) requireVerdicts(t *testing.T, status int, flags []string, want ...string) {
	t.Helper()
	if got := verdicts(t, s.Run("verify", flags...).Require(status)); got != strings.Join(want, "\n") {
		t.Fatalf("verify says\n%s\nwant\n%s", got, strings.Join(want, "\n"))
	}
}

func (s postgresSync) tamper(statements string) {
	s.T.Helper()
	db, err := s.file.Open("read_write")
	if err != nil {
		s.T.Fatal(err)
	}
	defer db.Close()
	if _, err := db.ExecContext(s.T.Context(), statements); err != nil {
		s.T.Fatal(err)
	}
}

func TestVerifyNamesDamageAndRepairsIt(t *testing.T) {
	t.Parallel()
	s := newSync(t, `CREATE TABLE bag (a text, b text); ALTER TABLE bag REPLICA IDENTITY FULL; INSERT INTO bag VALUES ('x', 'yz'), ('k', NULL), ('k', NULL);
		CREATE TABLE loose (n int); INSERT INTO loose VALUES (1);
		CREATE TABLE t (id int, part text, n numeric(6, 2), s text, PRIMARY KEY (id, part));
		INSERT INTO t SELECT i, 'p', CASE i WHEN 9 THEN 'NaN' ELSE 1.0 END, '' FROM generate_series(1, 20000) i`)
	s.Run("verify").Require(1, "has not run")
	s.catchUp()
	s.db.Exec("UPDATE t SET n = 2 WHERE id = 4; UPDATE t SET id = -5 WHERE id = 5; INSERT INTO bag VALUES ('new', 'row'); INSERT INTO loose VALUES (2)")
	s.requireVerdicts(t, 0, nil, "public.bag equal, 1 in flight, 0 rejected []", "public.loose behind, 0 in flight, 0 rejected []", "public.t equal, 3 in flight, 1 rejected []")

	s.catchUp()
	s.tamper(`UPDATE public.t SET s = NULL WHERE id = 1; DELETE FROM public.t WHERE id = 12345; INSERT INTO public.t SELECT * FROM public.t WHERE id = 3;
		UPDATE public.bag SET a = 'xy', b = 'z' WHERE a = 'x'; DELETE FROM public.bag WHERE rowid = (SELECT min(rowid) FROM public.bag WHERE a = 'k');
		DELETE FROM public.loose WHERE n = 1`)
	found := []string{
		"public.bag different, 0 in flight, 0 rejected [{a=x, b=yz missing} {a=xy, b=z extra} {a=k, b=NULL missing}]",
		"public.loose different, 0 in flight, 0 rejected [{n=1 missing}]",
		"public.t different, 0 in flight, 1 rejected [{id=1, part=p changed} {id=3, part=p extra} {id=12345, part=p missing}]",
	}
	s.requireVerdicts(t, 1, nil, found...)
	s.requireVerdicts(t, 0, []string{"--repair"}, strings.ReplaceAll(strings.Join(found, "\n"), "different", "repaired"))
	s.RequireRows("SELECT count(*)::text || ' ' || count(s) FROM public.t", "20000 20000")
}

func TestVerifyRepairsATableThatWasAlteredByHand(t *testing.T) {
	t.Parallel()
	s := newSync(t, items+"CREATE TABLE u (id int PRIMARY KEY)")
	s.Sync()
	s.tamper("ALTER TABLE public.t DROP s; DROP TABLE public.u")
	s.Run("verify").Require(1, "in 2 tables")
	s.Run("verify", "--repair").Require(0, "asked for by verify --repair")
	s.Sync()
}

func TestVerifyOfACopyReportsWhatTheSourceHasChangedSince(t *testing.T) {
	t.Parallel()
	s := newSync(t, items)
	s.Settings["mode"] = "full"
	s.Sync()
	s.db.Exec("UPDATE t SET n = 0 WHERE id = 2")
	s.requireVerdicts(t, 1, nil, "public.t different, 0 in flight, 0 rejected [{id=2 changed}]")
	s.requireValue(footprint, "0")
}

func TestVerifyPassesOverRowsInFlight(t *testing.T) {
	t.Parallel()
	s, load := underPgbench(t)
	s.catchUp()
	s.Run("verify").Require(0)
	s.tamper("UPDATE public.pgbench_accounts SET aid = 0 WHERE aid = 7777")
	follower := s.Start("sync", "--follow")
	s.awaitValue(follower, "SELECT count(*) "+ownSlots+" AND active", "1")
	if got := verdicts(t, s.Run("verify").Require(1)); !strings.Contains(got, "{aid=0 extra}") || strings.Count(got, "different") != 1 {
		t.Errorf("verify says\n%s", got)
	}
	s.Run("verify", "--repair").Require(0)
	load.Stop(syscall.SIGTERM)
	follower.Await(s.Compare)
	follower.Stop(syscall.SIGTERM).Require(0)
}

func TestVerifyGoesOnPastATableThatItCannotCompare(t *testing.T) {
	t.Parallel()
	s := newSync(t, items+"CREATE TABLE a (id int PRIMARY KEY, r int)")
	s.Settings["tables"] = keys{"t": keys{}, "a": keys{"filter": "r = 1"}}
	s.catchUp()
	s.db.Exec("ALTER TABLE a RENAME r TO region")
	s.tamper("DELETE FROM public.t WHERE id = 1")
	s.requireVerdicts(t, 1, []string{"--repair"}, "public.a different, 0 in flight, 0 rejected []", "public.t repaired, 0 in flight, 0 rejected [{id=1 missing}]")
}

func TestLargeValuesAreCopiedOnceAndVerified(t *testing.T) {
	t.Parallel()
	s := syncFrom(t, testserver.Postgres(t), "CREATE TABLE docs (id int PRIMARY KEY, v text); INSERT INTO docs SELECT n, repeat(md5(n::text), 31250) FROM generate_series(1, 200) n")
	if sync := s.Run("sync").Require(0); strings.Contains(sync.Stderr, "trying again") {
		t.Error(sync)
	}
	s.requireVerdicts(t, 0, nil, "public.docs equal, 0 in flight, 0 rejected []")
}

func TestATableThatTheSourceRefusesDoesNotSpoilTheVerdictOnTheNext(t *testing.T) {
	t.Parallel()
	s := syncFrom(t, testserver.Postgres(t), "CREATE TABLE a AS SELECT n, md5(n::text) FROM generate_series(1, 300000) n; CREATE TABLE b AS SELECT 1 AS n")
	reader := "reader_" + s.db.Name
	s.db.Exec("CREATE ROLE " + reader + " LOGIN; GRANT SELECT ON a, b TO " + reader)
	s.Settings["from"], s.Settings["mode"] = s.db.URLAs(reader, ""), "full"
	s.Run("sync").Require(0)
	s.db.Exec("ALTER TABLE a ENABLE ROW LEVEL SECURITY")
	s.requireVerdicts(t, 1, nil, "public.a different, 0 in flight, 0 rejected []", "public.b equal, 0 in flight, 0 rejected []")
}
