package postgres_test

import (
	"errors"
	"strconv"
	"testing"

	"github.com/millrace/millrace/internal/change"
	"github.com/millrace/millrace/internal/sink"
	"github.com/millrace/millrace/internal/testserver"
	"github.com/millrace/millrace/internal/warehouse"
	"github.com/millrace/millrace/internal/warehouse/warehousetest"
)

func TestValuesThatTheServerCannotHoldAreRejected(t *testing.T) {
	t.Parallel()
	r := newReplica(t, testserver.PostgresVersion(t, testserver.OldestPostgres))
	for i, c := range []struct {
		typ        change.Type
		fit, unfit string
	}{
		{text, "a", "a\x00b"},
		{change.Type{Kind: change.JSON}, `"\u0000"`, "{"},
		{change.Type{Kind: change.Date}, "4714-11-24 BC", "4714-11-23 BC"},
		{change.Type{Kind: change.Date}, "5874897-12-31", "5874898-01-01"},
		{change.Type{Kind: change.Date}, "infinity", "0000-00-00"},
		{change.Type{Kind: change.Timestamp}, "4714-11-24 00:00:00 BC", "4714-11-23 23:59:59 BC"},
		{native(change.Type{Kind: change.Interval}, "interval"), "1 day", "infinity"},
	} {
		name := "t" + strconv.Itoa(i)
		must(t, r.copy(r.table(name, sink.Mirror), c.typ, c.fit, c.unfit))
		r.expect("SELECT v FROM "+name+" ORDER BY id", c.fit+"\n"+testserver.Null)
		r.expect("SELECT row_key FROM _millrace.rejects WHERE table_name = '"+name+"'", "id=1")
	}
	for _, name := range []string{"numeric(3,-2)", "future"} {
		refuses(t, r.copy(r.table(name, sink.Mirror), native(text, name)), "PostgreSQL 14, has no such type")
	}
}

func TestMissingPrivilegeGivesTheGrant(t *testing.T) {
	t.Parallel()
	db := testserver.Postgres(t)
	db.Exec("CREATE ROLE " + db.Name + " LOGIN; CREATE SCHEMA \"Raw\"; REVOKE TEMPORARY ON DATABASE " + db.Name + " FROM PUBLIC")
	_, conn := connect(t, db.URLAs(db.Name, ""))
	for statement, grant := range map[string]string{
		"CREATE SCHEMA s":                  "GRANT CREATE ON DATABASE " + db.Name,
		`CREATE TABLE "Raw".t (n int)`:     `GRANT USAGE, CREATE ON SCHEMA "Raw"`,
		"CREATE TEMPORARY TABLE t (n int)": "GRANT TEMPORARY ON DATABASE " + db.Name,
	} {
		_, err := conn.Exec(t.Context(), statement)
		refuses(t, err, grant+" TO "+db.Name)
		db.Exec(grant + " TO " + db.Name)
		warehousetest.Exec(t, conn, statement)
	}
	_, err := conn.Exec(t.Context(), "/* rows */ copy t FROM stdin")
	refuses(t, err, "needs psql")
}

func TestFullDiskConcernsNoOneTable(t *testing.T) {
	t.Parallel()
	r := newReplica(t, testserver.Postgres(t))
	table := r.table("t", sink.Mirror)
	must(t, r.copy(table, integer, "1"))
	r.Exec(`CREATE FUNCTION fill() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RAISE disk_full; END';
		CREATE TRIGGER fill BEFORE INSERT ON t FOR EACH ROW EXECUTE FUNCTION fill()`)
	must(t, r.update(table, 50_000, 1, true))
	if err := r.commit(); !errors.Is(err, warehouse.ErrStorage) || errors.As(err, new(*sink.TableError)) {
		t.Errorf("got %v, want ErrStorage", err)
	}
}

func TestRunningOutOfLocksGivesTheSetting(t *testing.T) {
	t.Parallel()
	_, conn := connect(t, testserver.PrivatePostgres(t, testserver.PostgresOptions{}).URL)
	_, err := conn.Exec(t.Context(), "SELECT count(pg_advisory_xact_lock(n)) FROM generate_series(1, 1000000) n")
	refuses(t, err, "ALTER SYSTEM SET max_locks_per_transaction")
}
