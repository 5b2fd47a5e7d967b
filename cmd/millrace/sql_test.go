package main

import (
	"slices"
	"strings"
	"testing"
)

func TestSQLFormats(t *testing.T) {
	sh := newShell(t)
	const query = `SELECT * FROM (VALUES
		(9007199254740993, 12345678901234567890.10, '', 'nan'::DOUBLE, true, [1, 2]),
		(NULL, NULL, e'世,"\n', 0.1, NULL, NULL)) AS t(id, amount, note, ratio, paid, list)`
	for format, want := range map[string]string{
		"csv": "id,amount,note,ratio,paid,list\n" +
			"9007199254740993,12345678901234567890.10,\"\",NaN,true,\"[1,2]\"\n" +
			",,\"世,\"\"\n\",0.1,,\n",
		"json": "[\n" +
			`{"id":9007199254740993,"amount":12345678901234567890.10,"note":"","ratio":"NaN","paid":true,"list":[1,2]},` + "\n" +
			`{"id":null,"amount":null,"note":"世,\"\n","ratio":0.1,"paid":null,"list":null}` + "\n]\n",
		"table": `              id                   amount  note    ratio  paid  list
----------------  -----------------------  ------  -----  ----  -----
9007199254740993  12345678901234567890.10            NaN  true  [1,2]
            NULL                     NULL  世,"\n    0.1  NULL  NULL
(2 rows)
`,
	} {
		if got := sh.run(0, "sql", "--format", format, query).stdout; got != want {
			t.Errorf("%s:\n%s\nwant\n%s", format, got, want)
		}
	}
	for query, want := range map[string]string{
		"SELECT 1 AS a WHERE false":            "[]",
		"CREATE TABLE t (a INT)":               "[]",
		"-- a comment\nSELECT 1 AS a":          `[{"a":1}]`,
		"SELECT 1 AS a, 2 AS a":                `[{"a":1,"a_2":2}]`,
		"SELECT sum(range) AS n FROM range(4)": `[{"n":6}]`,
	} {
		if got := strings.ReplaceAll(sh.run(0, "sql", "--json", query).stdout, "\n", ""); got != want {
			t.Errorf("%s: %s", query, got)
		}
	}
	sh.expectText(sh.run(2, "sql", "--format", "xml", "SELECT 1").stderr, "choose from table, csv, json")
}

func TestSQLScript(t *testing.T) {
	sh := newShell(t)
	sh.stdin = "BEGIN; CREATE TABLE t (a TEXT); INSERT INTO t VALUES ('x;y'); -- so; far\nSELECT a FROM t; COMMIT;"
	sh.expectRows("x;y", "-")
	if !slices.Contains(sh.files(), ".millrace/warehouse.duckdb") {
		t.Errorf("files: %q", sh.files())
	}
	sh.expectText(sh.run(1, "sql", "BEGIN; DELETE FROM t; SELECT nothing FROM t; COMMIT").stderr, "statement 3", "nothing")
	sh.expectText(sh.run(2, "sql", "DELETE FROM t; BEGIN; INSERT INTO t VALUES ('a'), ('b')").stderr, "transaction open", "COMMIT")
	sh.expectRows("1", "--on", "duckdb:.millrace/warehouse.duckdb", "SELECT count(*) FROM t")
}

func TestSQLWithManyRows(t *testing.T) {
	sh := newShell(t)
	for format, otherLines := range map[string]int{"csv": 1, "json": 2, "table": 3} {
		if lines := strings.Count(sh.run(0, "sql", "--format", format, "FROM range(30000)").stdout, "\n"); lines != 30000+otherLines {
			t.Errorf("%s: %d lines", format, lines)
		}
	}
	var document struct{ Status, Message string }
	sh.runJSON(1, &document, "sql", "SELECT CASE WHEN range < 400000 THEN range ELSE error('late') END FROM range(400001)")
	sh.expectText(document.Message, "late")
}
