package e2e

import (
	"testing"

	"github.com/millrace/millrace/internal/testserver"
)

// asReader has the sync log in as a role that can only read and replicate,
// after the administrator has run some SQL.
func (s postgresSync) asReader(setup ...string) (role string) {
	s.T.Helper()
	role = "reader_" + s.db.Name
	s.db.Exec("CREATE ROLE " + role + " LOGIN REPLICATION IN ROLE pg_read_all_data")
	s.db.Exec(setup...)
	s.Settings["from"] = s.db.URLAs(role, "")
	return role
}

func TestReaderUsesTheAdministratorsPublication(t *testing.T) {
	onEachVersion(t, func(t *testing.T, version int) {
		for _, tables := range []string{"TABLE t", "ALL TABLES"} {
			s := syncFrom(t, testserver.PostgresVersion(t, version), items)
			s.asReader("CREATE PUBLICATION dba FOR " + tables)
			s.Sync()
			s.db.Exec(write, "CREATE TABLE later (id int PRIMARY KEY); INSERT INTO later VALUES (1)")
			sync := s.Sync()
			if s.requireRecopied(sync, "public.t", false); sync.Tables()["public.t"].Emitted != 2 {
				t.Fatalf("want two changes from the log, but %s", sync)
			}
			s.db.Exec("UPDATE later SET id = 2", "ALTER PUBLICATION dba SET (publish = 'insert')", write, "ALTER PUBLICATION dba SET (publish = 'insert, update, delete, truncate')")
			s.requireRecopied(s.Sync(), "public.t", true)
			s.Run("drop", "--yes").Require(0)
			s.requireValue("SELECT string_agg(pubname, ',') FROM pg_publication", "dba")
		}
	})
}

func TestPublicationThatLeavesSomethingOutIsNotTrusted(t *testing.T) {
	t.Parallel()
	for name, publication := range map[string]string{
		"rows":       "FOR TABLE t WHERE (id > 8) WITH (publish_via_partition_root)",
		"columns":    "FOR TABLE t (id, doc) WITH (publish_via_partition_root)",
		"operations": "FOR TABLE t WITH (publish = 'insert, update', publish_via_partition_root)",
		"the root":   "FOR TABLE t",
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := syncFrom(t, testserver.PostgresVersion(t, testserver.NewestPostgres), partitioned)
			s.asReader("CREATE PUBLICATION millrace " + publication)
			s.Sync().Require(0, "ALTER PUBLICATION")
			s.db.Exec("UPDATE t SET n = 0; DELETE FROM t WHERE id = 7")
			s.Sync()
			s.applyFixes()
			s.Sync()
			s.db.Exec("DELETE FROM t WHERE id = 8")
			if sync := s.Sync(); sync.Tables()["public.t"].Emitted != 1 {
				t.Fatalf("after the fix, want one change from the log, but %s", sync)
			}
		})
	}
}

func TestBreakInAPublicationIsNoticedAfterItIsUndone(t *testing.T) {
	t.Parallel()
	const change = "DELETE FROM t WHERE id = 1"
	for name, c := range map[string]struct {
		publication string
		scripts     []string
	}{
		"table left":   {"TABLE t", []string{"ALTER PUBLICATION dba DROP TABLE t", change, "ALTER PUBLICATION dba ADD TABLE t"}},
		"row filter":   {"TABLE t", []string{"ALTER PUBLICATION dba SET TABLE t WHERE (id > 1)", change, "ALTER PUBLICATION dba SET TABLE t"}},
		"made anew":    {"TABLE t", []string{"DROP PUBLICATION dba", change, "CREATE PUBLICATION dba FOR TABLE t"}},
		"was unlogged": {"ALL TABLES", []string{"ALTER TABLE t SET UNLOGGED", change, "ALTER TABLE t SET LOGGED"}},
		"schema left": {"TABLES IN SCHEMA public", []string{
			"ALTER PUBLICATION dba DROP TABLES IN SCHEMA public", change, "ALTER PUBLICATION dba ADD TABLES IN SCHEMA public"}},
		"table left its schema": {"TABLES IN SCHEMA public", []string{
			"CREATE SCHEMA away; ALTER TABLE t SET SCHEMA away", "SET search_path = away;" + change, "ALTER TABLE away.t SET SCHEMA public"}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := syncFrom(t, testserver.PostgresVersion(t, testserver.NewestPostgres), items)
			s.asReader("CREATE PUBLICATION dba FOR " + c.publication)
			s.Sync()
			s.db.Exec(c.scripts...)
			s.requireRecopied(s.Sync(), "public.t", true)
		})
	}
}

func TestRowSecurityNeverThinsOutACopy(t *testing.T) {
	t.Parallel()
	s := newSync(t, items)
	role := s.asReader("CREATE PUBLICATION dba FOR TABLE t")
	s.Sync()
	s.db.Exec("ALTER TABLE t ENABLE ROW LEVEL SECURITY, ALTER n TYPE bigint")
	s.Run("sync").Require(1, "row-level security")
	s.RequireRows("SELECT count(*) FROM public.t", "5")
	s.db.Exec("ALTER ROLE " + role + " BYPASSRLS")
	s.Sync()
}

func TestTableThatLosesItsKeyIsUnpublished(t *testing.T) {
	t.Parallel()
	s := newSync(t, items)
	s.Sync()
	s.db.Exec("ALTER TABLE t DROP CONSTRAINT t_pkey")
	s.Sync().Require(0, "REPLICA IDENTITY FULL")
	s.db.Exec("UPDATE t SET n = 0")
	s.Sync()
}
