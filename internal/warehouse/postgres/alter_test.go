package postgres_test

import (
	"testing"

	"github.com/millrace/millrace/internal/change"
	"github.com/millrace/millrace/internal/sink"
	"github.com/millrace/millrace/internal/testserver"
	"github.com/millrace/millrace/internal/warehouse/warehousetest"
)

func TestViewsAreRebuiltOverARetypedColumn(t *testing.T) {
	t.Parallel()
	r := newReplica(t, testserver.Postgres(t))
	table := r.table("t", sink.Mirror)
	must(t, r.copy(table, integer, "1"))
	r.Exec(`CREATE VIEW "a view" (n) WITH (security_barrier) AS SELECT v FROM t; CREATE VIEW above AS SELECT n + v AS twice FROM "a view", t;
		CREATE MATERIALIZED VIEW untouched AS SELECT id FROM t;
		ALTER VIEW above OWNER TO pg_monitor; GRANT SELECT ON "a view", t TO pg_monitor WITH GRANT OPTION; GRANT SELECT (twice) ON above TO PUBLIC;
		COMMENT ON VIEW above IS 'it''s'; COMMENT ON COLUMN above.twice IS 'sum';
		ALTER DEFAULT PRIVILEGES GRANT SELECT ON TABLES TO pg_signal_backend`)
	const trimmings = `SELECT string_agg(concat(relname, relowner, reloptions, coalesce(relacl, acldefault('r', relowner)), attacl, obj_description(c.oid), col_description(c.oid, 1)), ' ' ORDER BY relname)
		FROM pg_class c JOIN pg_attribute ON attrelid = c.oid WHERE relkind = 'v' AND relnamespace = 'public'::regnamespace`
	before := r.Value(trimmings)
	must(t, r.copy(table, bigint, "5000000000"))
	r.expect("TABLE above", "10000000000")
	r.expect(trimmings, before)
	refuses(t, r.copy(table, text, "a"), "the view public.above cannot be rebuilt")
}

func TestViewThatCannotBeRebuiltIsNamed(t *testing.T) {
	t.Parallel()
	r := newReplica(t, testserver.Postgres(t))
	table := r.table("t", sink.Mirror)
	must(t, r.copy(table, integer, "1"))
	r.Exec("CREATE MATERIALIZED VIEW stored AS TABLE t")
	refuses(t, r.copy(table, bigint, "1"), "view public.stored, which is no plain view")
}

func TestEarlierTransactionSeesAWholeTable(t *testing.T) {
	t.Parallel()
	r := newReplica(t, testserver.Postgres(t))
	_, reader := connect(t, r.URL)
	for _, mode := range []sink.WriteMode{sink.Mirror, sink.History} {
		table := r.table(string(mode), mode)
		must(t, r.copy(table, integer, "1", "2"))
		for _, typ := range []change.Type{integer, bigint} {
			warehousetest.Exec(t, reader, "BEGIN ISOLATION LEVEL REPEATABLE READ")
			warehousetest.Expect(t, reader, "SELECT 1", "1")
			must(t, r.copy(table, typ, "1", "2"))
			warehousetest.Expect(t, reader, "SELECT v FROM "+string(mode)+" ORDER BY 1", "1", "2")
			warehousetest.Exec(t, reader, "COMMIT")
		}
	}
}

func TestHistoryOutlivesANarrowerType(t *testing.T) {
	t.Parallel()
	r := newReplica(t, testserver.Postgres(t))
	table := r.table("t", sink.History)
	for _, step := range [][3]string{
		{"character varying(3)", "abc", "character varying"}, {"character varying(5)", "abcde", "character varying"},
		{"character varying(1)", "a", "text"}, {"inet", "10.0.0.1", "text"},
	} {
		must(t, r.copy(table, native(text, step[0]), step[1]))
		r.expect("SELECT DISTINCT pg_typeof(v) FROM t", step[2])
	}
	r.expect("SELECT v FROM t ORDER BY _mr_order", "abc\nabcde\na\n10.0.0.1")
}

func TestReplaceKeepsViewsAndMayReadItsOwnTable(t *testing.T) {
	t.Parallel()
	w, conn := connect(t, testserver.Postgres(t).URL)
	const table = `public."it's $swap$"`
	replace := func(query string) {
		for _, statement := range w.Dialect().Replace(table, query) {
			warehousetest.Exec(t, conn, statement)
		}
	}
	replace("SELECT 'a' AS old")
	replace("SELECT length(old) AS n FROM " + table)
	warehousetest.Exec(t, conn, "CREATE VIEW v AS TABLE "+table)
	replace("SELECT n + 1 AS n FROM " + table)
	warehousetest.Expect(t, conn, "TABLE v", "2")
}
