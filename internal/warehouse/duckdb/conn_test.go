package duckdb_test

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/millrace/millrace/internal/change"
	"github.com/millrace/millrace/internal/endpoint"
	"github.com/millrace/millrace/internal/warehouse"
	"github.com/millrace/millrace/internal/warehouse/duckdb"
	wt "github.com/millrace/millrace/internal/warehouse/warehousetest"
)

const endless = "SELECT count(*) FROM range(1e15::BIGINT) WHERE hash(range) = 1"

var create = warehouse.Options{Create: true}

func at(path string) endpoint.Endpoint { return endpoint.Endpoint{Scheme: "duckdb", Path: path} }

func newPath(t testing.TB) string { return filepath.Join(t.TempDir(), "shop.duckdb") }

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func open(t testing.TB, path string, options warehouse.Options) warehouse.Warehouse {
	t.Helper()
	w, err := duckdb.Open(t.Context(), at(path), options)
	must(t, err)
	t.Cleanup(func() { must(t, w.Close()) })
	return w
}

func TestConformance(t *testing.T) {
	eachRoute(t, func(t *testing.T, w warehouse.Warehouse) { wt.Run(t, w, endless) })
}

func TestTypesWithoutAKind(t *testing.T) {
	conn := wt.Connect(t, open(t, newPath(t), create))
	for _, c := range []struct{ value, native, typ, text string }{
		{"-128", "TINYINT", "int16", "-128"},
		{"255", "UTINYINT", "int16", "255"},
		{"65535", "USMALLINT", "int32", "65535"},
		{"4294967295", "UINTEGER", "int64", "4294967295"},
		{"18446744073709551615", "UBIGINT", "decimal(20,0)", "18446744073709551615"},
		{"-5", "HUGEINT", "decimal(38,0)", "-5"},
		{"'-170141183460469231731687303715884105728'", "HUGEINT", "decimal(38,0)", "-170141183460469231731687303715884105728"},
		{"'340282366920938463463374607431768211455'", "UHUGEINT", "decimal(38,0)", "340282366920938463463374607431768211455"},
		{"'b'", "ENUM('a', 'b')", "text", "b"},
		{"'0101'", "BIT", "text", "0101"},
		{"'12:00:00+02'", "TIME WITH TIME ZONE", "text", "12:00:00+02"},
		{"'2020-01-01 00:00:00.123456789'", "TIMESTAMP_NS", "text", "2020-01-01 00:00:00.123456789"},
		{"[1, NULL]", "INTEGER[]", "json", "[1,null]"},
		{"[1, 2]", "INTEGER[2]", "json", "[1,2]"},
		{`{a: 'x"y', b: [true]}`, "STRUCT(a VARCHAR, b BOOLEAN[])", "json", `{"a":"x\"y","b":[true]}`},
		{"MAP {'k': 1}", "MAP(VARCHAR, INTEGER)", "json", `{"k":1}`},
		{"{a: 1}", "VARIANT", "json", `{"a":1}`},
	} {
		query := "SELECT CAST(" + c.value + " AS " + c.native + "), 1 AS i UNION ALL SELECT NULL, 2 ORDER BY i"
		column, got := wt.Column(t, conn, query)
		if column.Type.Native != c.native || column.Type.String() != c.typ || strings.Join(got, " ") != c.text+" "+wt.Null {
			t.Errorf("%s gives %+v %q, want %s %s", query, column.Type, got, c.typ, c.text)
		}
	}
}

func TestEveryTypeAndStatementGivesRows(t *testing.T) {
	conn := wt.Connect(t, open(t, newPath(t), create))
	wt.Exec(t, conn, "CREATE TABLE t (k VARCHAR, l INTEGER[])")
	for _, c := range []struct {
		query string
		rows  int
	}{
		{"FROM test_all_types()", 3},
		{"SELECT NULL, [], [NULL], (1, 'a'), row(), 'POINT(1 2)'::GEOMETRY", 1},
		{"INSERT INTO t VALUES ('a', [1]), ('b', NULL) RETURNING *", 2},
		{"PIVOT t ON k USING first(l)", 1},
		{"DESCRIBE t", 2},
		{"SELECT [range] FROM range(5000); -- done", 5000},
		{"-- nothing", 0},
	} {
		got := 0
		_, err := conn.Query(t.Context(), c.query, func(columns []change.Column, rows change.Rows) error {
			got += rows.Len()
			for i, column := range columns {
				if rows[i].Len() != rows.Len() || column.Type.Native == "" {
					t.Errorf("%s: column %+v has %d of %d values", c.query, column, rows[i].Len(), rows.Len())
				}
			}
			return nil
		})
		if err != nil || got != c.rows {
			t.Errorf("%s gives %d rows, %v; want %d", c.query, got, err, c.rows)
		}
	}
}

func TestAWriteThatReturnsItsRowsCountsThem(t *testing.T) {
	conn := wt.Connect(t, open(t, newPath(t), create))
	wt.Exec(t, conn, "CREATE TABLE t AS FROM range(3000) r(i)")
	for statement, want := range map[string]int64{
		"UPDATE t SET i = i RETURNING i": 3000, "WITH k AS (SELECT 1) UPDATE t SET i = i WHERE i < 7 RETURNING 5": 7, "SELECT 'RETURNING' FROM t": 0,
	} {
		if rows, err := conn.Exec(t.Context(), statement); rows != want || err != nil {
			t.Errorf("%s wrote %d rows, %v; want %d", statement, rows, err, want)
		}
	}
}

func TestEndlessNestingIsRefusedBeforeItIsParsed(t *testing.T) {
	conn := wt.Connect(t, open(t, newPath(t), create))
	wt.Exec(t, conn, "SELECT '"+strings.Repeat("(", 20_000)+"'")
	if _, err := conn.Exec(t.Context(), "SELECT "+strings.Repeat("([", 10_000)); err == nil || !strings.Contains(err.Error(), "nests more than") {
		t.Errorf("got %.200v", err)
	}
}

func TestErrorAfterTheFirstRows(t *testing.T) {
	conn := wt.Connect(t, open(t, newPath(t), create))
	_, err := conn.Query(t.Context(), "SELECT CASE WHEN range = 5000000 THEN error('late') END FROM range(6000000)", nil)
	if err == nil || !strings.Contains(err.Error(), "late") {
		t.Errorf("got %v, want the query's error", err)
	}
}
