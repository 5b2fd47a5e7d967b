package postgres_test

import (
	"crypto/rand"
	"strings"
	"testing"

	"github.com/millrace/millrace/internal/change"
	"github.com/millrace/millrace/internal/endpoint"
	"github.com/millrace/millrace/internal/source"
	"github.com/millrace/millrace/internal/source/postgres"
	"github.com/millrace/millrace/internal/testserver"
)

func TestBacklogHasAGapOnceThePublicationIsDropped(t *testing.T) {
	t.Parallel()
	db := testserver.Postgres(t)
	db.Exec("CREATE TABLE t (id int PRIMARY KEY)", "CREATE PUBLICATION dba FOR TABLE t")
	at, err := endpoint.Parse(db.URL, "")
	must(t, err)
	opened, err := postgres.Open(t.Context(), at)
	must(t, err)
	defer opened.Close()
	log := opened.(source.Logged).Log(source.Reader{ID: strings.ToLower(rand.Text()[:16]), Publication: "dba"})
	defer log.Close()
	tables, err := opened.Discover(t.Context(), func(change.Name) bool { return true })
	must(t, err)
	_, err = log.Capture(t.Context(), tables)
	must(t, err)
	start, err := log.Attach(t.Context(), "", 0)
	must(t, err)
	requireGap := func(want string) {
		t.Helper()
		if backlog, err := log.Backlog(t.Context(), start.Checkpoint); err != nil || backlog.Gap != want {
			t.Errorf("want the gap %q, but got %+v, %v", want, backlog, err)
		}
	}
	requireGap("")
	db.Exec("DROP PUBLICATION dba", "CREATE PUBLICATION dba FOR TABLE t")
	requireGap("publication dba was dropped or replaced")
}
