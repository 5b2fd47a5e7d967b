package e2e

import (
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"strings"
	"testing"

	"github.com/millrace/millrace/internal/testserver"
)

const password = "hunter2-swordfish"

// requireRefusal requires a short failure that shows no password and changes nothing.
func (s postgresSync) requireRefusal(status int, messages ...string) {
	s.T.Helper()
	for _, flags := range [][]string{nil, {"--follow"}} {
		sync := s.Run("sync", flags...).Require(status, messages...)
		if strings.Contains(sync.Stdout+sync.Stderr, password) || strings.Count(sync.Stderr, "\n") > 20 {
			s.T.Errorf("the output is long or has the password: %s", sync)
		}
	}
	if _, err := os.Stat(s.file.Path); !errors.Is(err, fs.ErrNotExist) {
		s.T.Errorf("the warehouse was created: %v", err)
	}
}

// applyFixes runs the script that check prints.
func (s postgresSync) applyFixes() {
	s.T.Helper()
	var report struct{ Script string }
	if err := json.Unmarshal([]byte(s.Run("check").Stdout), &report); err != nil {
		s.T.Fatal(err)
	}
	s.db.Exec(report.Script)
}

func TestBadSourceIsRefusedWithItsCause(t *testing.T) {
	t.Parallel()
	db := testserver.PrivatePostgres(t, testserver.PostgresOptions{Password: password, Settings: map[string]string{"wal_level": "replica"}})
	s := syncFrom(t, db, items)
	s.requireRefusal(1, "wal_level is replica", "ALTER SYSTEM SET wal_level = logical")

	s.Settings["tables"] = map[string]any{"public.tt": map[string]any{}}
	s.requireRefusal(2, "public.tt")
	delete(s.Settings, "tables")

	for url, want := range map[string]struct {
		status  int
		message string
	}{
		db.URLAs("postgres", password+"x"): {1, "password"},
		db.Server.URL("missing"):           {1, `"missing" does not exist`},
		db.URL + "?sslmode=require":        {1, "does not offer TLS"},
		db.URL + "?sslmode=perhaps":        {2, "sslmode"},
	} {
		s.Settings["from"] = url
		s.requireRefusal(want.status, want.message)
	}
	s.requireValue(footprint, "0")

	s.Settings["from"] = db.URL
	if err := db.Server.Stop(); err != nil {
		t.Fatal(err)
	}
	s.requireRefusal(1, "cannot reach")
}

func TestMissingPrivilegesAreNamedAndCheckFixesThem(t *testing.T) {
	onEachVersion(t, func(t *testing.T, version int) {
		s := syncFrom(t, testserver.PostgresVersion(t, version), items,
			"CREATE SCHEMA closed; CREATE TABLE closed.secured (id int PRIMARY KEY); INSERT INTO closed.secured VALUES (1); ALTER TABLE closed.secured ENABLE ROW LEVEL SECURITY")
		role := "reader_" + s.db.Name
		s.db.Exec("CREATE ROLE " + role + " LOGIN")
		s.Settings["from"] = s.db.URLAs(role, password)
		s.requireRefusal(1, "GRANT SELECT", "GRANT USAGE", "REPLICATION")
		s.requireValue(footprint, "0")
		s.applyFixes()
		s.Sync()
		s.db.Exec("UPDATE t SET n = 0; DELETE FROM closed.secured")
		s.requireRecopied(s.Sync(), "public.t", false)
	})
}

func TestWarehouseHeldByAnotherProgramIsRefused(t *testing.T) {
	t.Parallel()
	s := newSync(t, items)
	holder, err := s.file.Open("read_write")
	if err != nil {
		t.Fatal(err)
	}
	s.Run("sync").Require(1, s.file.Path, "another program")
	s.requireValue(footprint, "0")
	if _, err := holder.Exec("CREATE SCHEMA public; CREATE TABLE public.t AS SELECT 'mine' AS s"); err != nil {
		t.Fatal(err)
	}
	if err := holder.Close(); err != nil {
		t.Fatal(err)
	}

	s.Run("sync").Require(2, "public.t", "--overwrite")
	s.requireValue(footprint, "0")
	s.RequireRows("SELECT s FROM public.t", "mine")
	s.Run("sync", "--overwrite").Require(0)
	s.Sync()
}

func TestDropLeavesTheSourceAsItWas(t *testing.T) {
	t.Parallel()
	s := newSync(t, items)
	s.Run("sync", "--dry-run").Require(0)
	s.requireValue(footprint, "0")
	s.Sync().Require(0, "millrace drop")
	s.Run("drop")
	s.requireValue(footprint, "2")
	s.Run("drop", "--yes").Require(0)
	s.requireValue(footprint, "0")
	if err := s.Compare(); err != nil {
		t.Fatal(err)
	}
}

func TestWarehouseInTheSourceNeitherOverwritesItNorReplicatesItself(t *testing.T) {
	t.Parallel()
	s := newSync(t, items)
	s.Settings["to"] = strings.Replace(s.db.URL(), "127.0.0.1", "localhost", 1)
	s.Run("sync", "--overwrite").Require(2, "the source's own database")
	s.Settings["schema"] = "raw"
	for range 3 {
		s.db.Exec(write)
		s.catchUp()
	}
	s.requireValue("SELECT string_agg(tablename, ' ') FROM pg_tables WHERE schemaname = 'raw'", "t")
	s.requireValue("SELECT count(*) FROM raw.t JOIN public.t USING (id)", "5")
	s.Run("verify").Require(0)
}

func TestOneScriptReadiesAKeylessTableForAPlainRole(t *testing.T) {
	t.Parallel()
	s := privateSync(t, items+"CREATE TABLE bare (n int); CREATE ROLE reader LOGIN")
	s.Settings["from"] = s.db.URLAs("reader", "")
	s.applyFixes()
	if check := s.Run("check").Require(0); !strings.Contains(check.Stdout, `"problems": []`) {
		t.Errorf("problems remain: %s", check)
	}
}

func TestCollidingNamesAreReported(t *testing.T) {
	t.Parallel()
	s := newSync(t, `CREATE TABLE "T" (id int PRIMARY KEY, a int, "A" int); INSERT INTO "T" VALUES (1, 2, 3);`+items)
	if sync := s.catchUp().Require(0, "public.t goes to public.t_2"); !strings.Contains(sync.Stdout, `"A": "A_2"`) {
		t.Errorf("the column's suffix is not reported: %s", sync)
	}
	s.RequireRows(`SELECT concat(a, A_2, (SELECT count(*) FROM public.t_2)) FROM public."T"`, "235")
}
