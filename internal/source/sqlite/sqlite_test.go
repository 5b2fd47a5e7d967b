package sqlite_test

import (
	"database/sql"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/millrace/millrace/internal/change"
	"github.com/millrace/millrace/internal/endpoint"
	"github.com/millrace/millrace/internal/fault"
	"github.com/millrace/millrace/internal/source"
	"github.com/millrace/millrace/internal/source/sourcetest"
	"github.com/millrace/millrace/internal/source/sqlite"
)

func newDatabase(t *testing.T) sourcetest.Database {
	path := filepath.Join(t.TempDir(), "a 100% #1 shop.db")
	db, err := sql.Open("sqlite", path+"?_pragma=journal_mode(WAL)&_pragma=synchronous(OFF)")
	if err != nil {
		t.Fatal(err)
	}
	db.SetMaxOpenConns(1)
	t.Cleanup(func() { _ = db.Close() })
	return sourcetest.Database{
		Endpoint: endpoint.Endpoint{Scheme: "sqlite", Path: path},
		Schema:   "main",
		Exec: func(statement string) error {
			_, err := db.Exec(statement)
			return err
		},
	}
}

func TestConformance(t *testing.T) { sourcetest.Run(t, sqlite.Open, newDatabase) }

// openWith returns a source made by a script, and its tables.
func openWith(t *testing.T, script string) (source.Source, []change.Table) {
	t.Helper()
	db := newDatabase(t)
	if err := db.Exec(script); err != nil {
		t.Fatal(err)
	}
	src, err := sqlite.Open(t.Context(), db.Endpoint)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = src.Close() })
	tables, err := src.Discover(t.Context(), func(change.Name) bool { return true })
	if err != nil {
		t.Fatal(err)
	}
	return src, tables
}

func TestValuesAreExactOrOutliers(t *testing.T) {
	for _, c := range []struct {
		declared, kind string
		values         map[string]string // from SQL to text, with ! before an outlier
	}{
		{"SMALLINT", "int64", map[string]string{"-9223372036854775808": "-9223372036854775808", "1.5": "!1.5", "'n/a'": "!n/a", "''": "!", "NULL": "NULL"}},
		{"decimal(10, 2)", "decimal(10,2)", map[string]string{"19.99": "19.99", "3": "3.00", "0.1+0.2": "!0.30000000000000004", "1e9": "!1000000000"}},
		{"NUMERIC", "text", map[string]string{"1.25": "1.25", "7": "7"}},
		{"DECIMAL(50,2)", "text", map[string]string{"1.5": "1.5"}},
		{"DOUBLE PRECISION", "float64", map[string]string{"0.1": "0.1", "9e999": "Infinity", "'NaN'": "!NaN"}},
		{"BOOLEAN", "bool", map[string]string{"1": "true", "'False'": "false", "2": "!2", "'Yes'": "!Yes", "''": "!"}},
		{"DATE", "date", map[string]string{
			"'2024-02-29'": "2024-02-29", "'2024-03-01 00:00:00'": "2024-03-01", "'2024-03-01 10:00:00'": "!2024-03-01 10:00:00",
			"'2023-02-29'": "!2023-02-29", "'03-04-05'": "!03-04-05", "20240301": "!20240301", "''": "!",
		}},
		{"DATETIME", "timestamp", map[string]string{
			"'2024-03-01T10:20'": "2024-03-01 10:20:00", "'2024-03-01T10:20:30.5Z'": "2024-03-01 10:20:30.5",
			"'2024-03-01'": "2024-03-01 00:00:00", "'2024-03-01 10:20:30+02:00'": "!2024-03-01 10:20:30+02:00",
			"'2024-03-01T10:20:30.123456789'": "!2024-03-01T10:20:30.123456789", "1700000000": "!1700000000", "'10:20'": "!10:20",
		}},
		{"TIMESTAMPTZ", "timestamptz", map[string]string{"'2024-03-01 00:20:30+02:00'": "2024-02-29 22:20:30+00"}},
		{"TIME", "time", map[string]string{"'10:20'": "10:20:00", "'25:00'": "!25:00", "''": "!"}},
		{"VARCHAR(2)", "text", map[string]string{"'00123'": "00123", "''": "", "'a'||char(0)||'b'": "a\x00b", "x'00ff'": `!\x00ff`}},
		{"BLOB", "bytes", map[string]string{"x'00ff'": `\x00ff`, "x''": `\x`, `'\x00'`: `!\x00`}},
		{"JSON", "json", map[string]string{`'{"a": 1}'`: `{"a": 1}`, "'12'": "12", "'{'": "!{"}},
		{"POINT", "text", map[string]string{"'(1,2)'": "(1,2)"}},
		{"", "text", map[string]string{"1": "1", "1.0": "1.0", "'01'": "01", "0.1+0.2": "0.30000000000000004"}},
	} {
		script := "CREATE TABLE t (v " + c.declared + ");"
		var want []string
		for literal, text := range c.values {
			script, want = script+"INSERT INTO t VALUES ("+literal+");", append(want, text)
		}
		slices.Sort(want)
		src, tables := openWith(t, script)
		got, kind := sourcetest.ReadAll(t, src, tables[0]), tables[0].Columns[0].Type.String()
		if kind != c.kind || !slices.Equal(got, want) {
			t.Errorf("%s:\ngot  %s %q\nwant %s %q", c.declared, kind, got, c.kind, want)
		}
	}
}

func TestKeyOnlyWhereItIdentifiesARow(t *testing.T) {
	for definition, want := range map[string]string{
		"(a INTEGER PRIMARY KEY)":                               "[a]",
		"(a INTEGER PRIMARY KEY DESC)":                          "[]",
		"(a INT PRIMARY KEY)":                                   "[]",
		"(a TEXT PRIMARY KEY)":                                  "[]",
		"(a TEXT PRIMARY KEY) STRICT":                           "[a]",
		"(a TEXT, b INT, PRIMARY KEY (b, a)) WITHOUT ROWID":     "[b a]",
		"(a TEXT NOT NULL, b INT, PRIMARY KEY (a, b))":          "[]",
		"(a NOT NULL PRIMARY KEY)":                              "[]",
		"(a DATETIME NOT NULL, b INT NOT NULL, PRIMARY KEY(a))": "[]",
	} {
		if _, tables := openWith(t, "CREATE TABLE t "+definition); fmt.Sprint(tables[0].Key) != want {
			t.Errorf("%s: key %v, want %s", definition, tables[0].Key, want)
		}
	}
}

func TestBrokenViewHidesNothing(t *testing.T) {
	src, tables := openWith(t, `
		CREATE TABLE a (id INTEGER PRIMARY KEY AUTOINCREMENT, twice INT AS (2 * id)); INSERT INTO a (id) VALUES (4);
		CREATE TABLE gone (x); CREATE VIEW broken AS SELECT x FROM gone; DROP TABLE gone`)
	if len(tables) != 2 || !slices.Equal(sourcetest.ReadAll(t, src, tables[0]), []string{"4|8"}) {
		t.Fatalf("tables: %+v", tables)
	}
	problems, err := src.Check(t.Context(), tables)
	if err != nil || len(problems) != 1 || problems[0].Table.Table != "broken" {
		t.Errorf("problems: %+v, %v", problems, err)
	}
}

func TestWrongFileIsRefusedAndNoneCreated(t *testing.T) {
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "notes.txt"), []byte(strings.Repeat("words ", 100)), 0o600); err != nil {
		t.Fatal(err)
	}
	for name, want := range map[string]string{"missing.db": "there is no", "notes.txt": "not a SQLite database", ".": "is a folder"} {
		_, err := sqlite.Open(t.Context(), endpoint.Endpoint{Scheme: "sqlite", Path: filepath.Join(dir, name)})
		if !fault.IsUsage(err) || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v", name, err)
		}
	}
	if entries, _ := os.ReadDir(dir); len(entries) != 1 {
		t.Errorf("the folder holds %v", entries)
	}
}
