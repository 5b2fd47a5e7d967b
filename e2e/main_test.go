// Package e2e tests the built program from outside, against real servers.
package e2e

import (
	"fmt"
	"os"
	"testing"

	"github.com/millrace/millrace/e2e/harness"
	"github.com/millrace/millrace/internal/testserver"
	"github.com/millrace/millrace/internal/thorough"
)

func TestMain(m *testing.M) { os.Exit(harness.Main(m)) }

// anyVersion is whichever PostgreSQL the system has.
const anyVersion = 0

// Most other tests run on anyVersion, which lies between these.
var postgresVersions = []int{testserver.OldestPostgres, testserver.NewestPostgres}

// onEachVersion runs a parallel test on postgresVersions.
func onEachVersion(t *testing.T, test func(t *testing.T, version int)) {
	t.Parallel()
	for _, version := range thorough.OneOf(t, postgresVersions...) {
		t.Run(fmt.Sprint("postgres", version), func(t *testing.T) {
			t.Parallel()
			test(t, version)
		})
	}
}

// postgresSync is a pipeline from PostgreSQL into DuckDB.
type postgresSync struct {
	*harness.Pipeline
	db   harness.Postgres
	file *harness.DuckDB
}

func syncFrom(t *testing.T, db *testserver.PostgresDatabase, setup ...string) postgresSync {
	t.Helper()
	db.Exec(setup...)
	s := postgresSync{db: harness.NewPostgres(t, db), file: harness.NewDuckDB(t)}
	s.Pipeline = harness.NewPipeline(t, s.db, s.file)
	return s
}

// newSync syncs a database on the shared server.
func newSync(t *testing.T, setup ...string) postgresSync {
	t.Helper()
	return syncFrom(t, testserver.Postgres(t), setup...)
}

// privateSync syncs a database on a server that the test may stop or stall.
func privateSync(t *testing.T, setup ...string) postgresSync {
	t.Helper()
	return syncFrom(t, testserver.PrivatePostgres(t, testserver.PostgresOptions{}), setup...)
}

// awaitValue waits until a query of the source gives one value.
func (s postgresSync) awaitValue(while *harness.Process, query, want string) {
	s.T.Helper()
	while.Await(func() error {
		if got := s.db.Value(query); got != want {
			return fmt.Errorf("%s gives %s, want %s", query, got, want)
		}
		return nil
	})
}

func (s postgresSync) requireValue(query, want string) {
	s.T.Helper()
	if got := s.db.Value(query); got != want {
		s.T.Fatalf("%s gives %s, want %s", query, got, want)
	}
}

// requireRecopied requires that a sync copied the table again, or that it did not.
func (s postgresSync) requireRecopied(sync harness.Outcome, table string, want bool) {
	s.T.Helper()
	if report, found := sync.Tables()[table]; !found || report.Recopied() != want {
		s.T.Fatalf("want %s copied again: %t, but %s", table, want, sync)
	}
}

const (
	ownSlots = "FROM pg_replication_slots WHERE database = current_database()"
	// footprint counts what syncs have made in the source.
	footprint = "SELECT (SELECT count(*) " + ownSlots + ") + (SELECT count(*) FROM pg_publication WHERE pubname LIKE 'millrace\\_%')"

	// items is a small table for tests that are not about tables.
	items = "CREATE TABLE t (id int PRIMARY KEY, n int, s text); INSERT INTO t SELECT i, i, 'v' || i FROM generate_series(1, 5) i;"
	// toasted is new text that is too large and too random to be stored in its row.
	toasted = "(SELECT string_agg(md5(random()::text), '') FROM generate_series(1, 400))"
)
