package translate_test

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/millrace/millrace/internal/endpoint"
	"github.com/millrace/millrace/internal/translate"
	"github.com/millrace/millrace/internal/warehouse"
	"github.com/millrace/millrace/internal/warehouse/duckdb"
)

var snowflake = translate.Snowflake{Database: "DW"}

const row = `CREATE TABLE t AS SELECT 7::INT i, 5::NUMBER n, NULL::NUMBER nothing, 10.5::NUMBER(38,2) price, 2.5::FLOAT f, 'Hello' s,
	'2024-01-31'::DATE d, '2024-01-31 10:20:30.123'::TIMESTAMP_NTZ ts,
	PARSE_JSON('{"name": "Ann", "tags": ["a", "b"], "Nested": {"n": 2}, "a b": 3, "gone": null, "when": "2024-01-02"}') v`

type session struct {
	*testing.T
	conn warehouse.Conn
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func connect(t *testing.T) session {
	w := must(duckdb.Open(t.Context(), must(endpoint.Parse("duckdb:w.duckdb", t.TempDir())), warehouse.Options{Create: true}))
	conn := must(w.Connect(t.Context()))
	t.Cleanup(func() { _, _ = conn.Close(), w.Close() })
	return session{t, conn}
}

func (s session) ask(query string) ([][]string, error) {
	return warehouse.Texts(s.Context(), s.conn, query)
}

// run gives the rows of a script's last statement.
func (s session) run(script string) (rows [][]string, err error) {
	for _, written := range snowflake.Split(script) {
		statements, err := snowflake.Statement(written)
		for _, translated := range statements {
			var fitted []string
			if err == nil {
				fitted, err = snowflake.Fit(translated, s.ask)
			}
			for _, statement := range fitted {
				if err == nil {
					rows, err = s.ask(snowflake.Inline(statement))
				}
			}
		}
		if err != nil {
			return nil, fmt.Errorf("%w\nin %q", err, statements)
		}
	}
	return rows, nil
}

// wants checks a result, or after "! " part of an error.
func (s session) wants(what, want string, got any, err error) {
	s.Helper()
	part, mustFail := strings.CutPrefix(want, "! ")
	if mustFail != (err != nil) || mustFail && !strings.Contains(err.Error(), part) || !mustFail && fmt.Sprint(got) != want {
		s.Errorf("%s\n got %v, %.400v\nwant %s", what, got, err, want)
	}
}

func valueCases() (cases [][2]string) {
	for line := range strings.Lines(string(must(os.ReadFile("testdata/values.txt")))) {
		if at := strings.LastIndex(line, " => "); at >= 0 && line[0] != '#' {
			cases = append(cases, [2]string{line[:at], strings.TrimSpace(line[at+4:])})
		}
	}
	return cases
}

func TestValues(t *testing.T) {
	s := connect(t)
	must(s.run(row))
	for _, c := range valueCases() {
		if sql, err := snowflake.Expression(c[0]); err != nil {
			s.wants(c[0], c[1], nil, err)
		} else {
			s.evaluates(c, snowflake.Inline(sql))
		}
	}
}

func (s session) evaluates(c [2]string, sql string) {
	rows, err := warehouse.Texts(s.Context(), s.conn, "SELECT coalesce(CAST(("+sql+") AS VARCHAR), 'NULL') FROM t")
	s.wants(c[0], c[1], strings.Join(slices.Concat(rows...), ";"), err)
}

func TestPreludeMakesTheShownTextRunnable(t *testing.T) {
	s := connect(t)
	must(s.run(row))
	for _, c := range valueCases() {
		sql, err := snowflake.Expression(c[0])
		if err != nil {
			continue
		}
		for _, statement := range snowflake.Prelude(sql, false) {
			must(s.conn.Exec(t.Context(), statement))
		}
		s.evaluates(c, sql)
	}
}

func TestStatements(t *testing.T) {
	const numbered = `CREATE OR REPLACE SEQUENCE ids START = 10 INCREMENT = 5;
		CREATE OR REPLACE TRANSIENT TABLE a.b.k (id NUMBER IDENTITY(100, 1) PRIMARY KEY, x INT UNIQUE COMMENT 'x', at TIMESTAMP_NTZ(9) DEFAULT CURRENT_TIMESTAMP(),
			CONSTRAINT f FOREIGN KEY (x) REFERENCES nowhere (y)) CLUSTER BY (x) COMMENT = 'keys';
		CREATE OR REPLACE TABLE u (id INT DEFAULT ids.NEXTVAL, x INT, y DATE DEFAULT TO_DATE('01/02/2020'));
		INSERT INTO a.b.k (x) VALUES (1), (1); INSERT INTO u (x) SELECT x FROM a.b.k;`
	const typed = `CREATE TABLE x (a STRING, b VARCHAR(40), c INT, d DATE);
		CREATE TABLE given AS SELECT PARSE_JSON('"Ann"') v, '2024-01-02 03:04:05'::TIMESTAMP ts, 2.5::FLOAT f, '01/31/2024' w;`
	const stored = "[[Ann 2024-01-02 03:04:05.000 3 2024-01-31]]"
	for script, want := range map[string]string{
		numbered + numbered + "SELECT MAX(k.id), MAX(u.id), ids.nextval, MAX(y) FROM a.b.k, u": "[[101 15 20 2020-01-02]]",
		`CREATE TABLE x (id INT, v STRING); INSERT INTO x VALUES (1, 'a'), (2, 'b');
			MERGE INTO x AS target USING (SELECT 1 id, 'c' v UNION ALL SELECT 3, 'd') source ON target.id = source.id
			WHEN MATCHED THEN UPDATE SET target.v = source.v || target.v WHEN NOT MATCHED THEN INSERT (target.id, v) VALUES (source.id, source.v);
			UPDATE x t SET t.v = UPPER(v) WHERE id = 2; DELETE FROM x USING (SELECT 3 id) d WHERE x.id = d.id; SELECT * FROM x ORDER BY 1`: "[[1 ca] [2 B]]",
		`CREATE TABLE x (a NUMBER(5,1), b) AS SELECT 1, 2; INSERT OVERWRITE INTO x SELECT a + b, a FROM x;
			INSERT OVERWRITE INTO x (b, a) SELECT 9, a FROM x; CREATE TABLE y CLONE x; CREATE TABLE z LIKE x; TRUNCATE TABLE x;
			ALTER TABLE x SWAP WITH y; ALTER TABLE x ADD COLUMN c INT DEFAULT 4, d DATE; ALTER TABLE x DROP COLUMN d;
			SELECT *, (SELECT COUNT(*) FROM y), (SELECT COUNT(*) FROM z) FROM x`: "[[3.0 9 4 0 0]]",
		`USE ROLE r; USE WAREHOUSE w; GRANT ALL ON t TO ROLE r; ALTER SESSION SET QUERY_TAG = 'x'; USE DATABASE d; CREATE TABLE p AS SELECT 1 a;
			USE SCHEMA s; CREATE VIEW v AS SELECT a / 2 h FROM d..p; CREATE TABLE dw.s.own (a INT); USE dw.s;
			SELECT h, CURRENT_DATABASE(), table_name FROM d.s.v, d.information_schema.tables WHERE table_type = 'VIEW'`: "[[0.500000 DW V]]",
		`SET (a, name) = (2, 'x'); CREATE TABLE x AS SELECT $a * 2 b; SELECT b FROM IDENTIFIER($name)`:                                                                "[[4]]",
		`BEGIN CREATE TABLE x (a INT); INSERT INTO x SELECT CASE WHEN TRUE THEN 1 END; END; EXECUTE IMMEDIATE $$ SELECT a FROM x; $$`:                                 "[[1]]",
		`CREATE TABLE x AS SELECT count(*) + 1, 1 qty, 2 "Low" FROM dual; SELECT column_name FROM information_schema.columns ORDER BY ordinal_position`:               "[[COUNT(*) + 1] [QTY] [Low]]",
		`ALTER SESSION SET TIMEZONE = 'Asia/Kolkata'; SELECT '2024-01-01 00:00:00Z'::TIMESTAMP_LTZ::STRING`:                                                           "[[2024-01-01 05:30:00.000 +0530]]",
		typed + "INSERT INTO x SELECT * FROM given; SELECT * FROM x":                                                                                                  stored,
		typed + "INSERT OVERWRITE INTO x SELECT * FROM given; SELECT * FROM x":                                                                                        stored,
		typed + "INSERT INTO x (d, c, b, a) (SELECT w, f, ts, v FROM given); SELECT * FROM x":                                                                         stored,
		typed + `INSERT INTO x VALUES (PARSE_JSON('"Ann"'), '2024-01-02 03:04:05'::TIMESTAMP, 2.5::FLOAT, '01/31/2024'); SELECT * FROM x`:                             stored,
		typed + `INSERT INTO x (d) VALUES ('2024-01-31'); UPDATE x SET a = CASE WHEN v IS DISTINCT FROM NULL THEN v END, x.b = ts, c = f FROM given; SELECT * FROM x`: stored,
		typed + `MERGE INTO x USING given g ON false WHEN NOT MATCHED THEN INSERT (b, a, d) VALUES (g.ts, g.v, '01/31/2024');
			MERGE INTO x USING given g ON true WHEN MATCHED THEN UPDATE SET c = g.f; SELECT * FROM x`: stored,
		typed + "INSERT INTO x SELECT *, 1 FROM given":                                                               "! 5 values",
		typed + "TRUNCATE TABLE IF EXISTS nowhere; TRUNCATE IF EXISTS given; SELECT COUNT(*) FROM given":             "[[0]]",
		`CREATE TABLE x AS SELECT 100000 a, NULL b; INSERT INTO x VALUES (1, 'b'); SELECT MAX(a * a), MAX(b) FROM x`: "[[10000000000 b]]",
		`CREATE TABLE d.s.x (id INT IDENTITY(10, 5), a INT DEFAULT 3, b INT); INSERT INTO d.s.x (b) VALUES (1); CREATE TABLE y CLONE d.s.x; CREATE TABLE z LIKE d.s.x;
			CREATE TABLE IF NOT EXISTS z CLONE y; INSERT INTO y (b) VALUES (2); INSERT INTO z (b) VALUES (3); SELECT * FROM y UNION ALL SELECT * FROM z ORDER BY b`: "[[10 3 1] [15 3 2] [10 3 3]]",
		"CREATE TABLE x (a INT NOT NULL); CREATE TABLE y LIKE x; INSERT INTO y VALUES (NULL)": "! NOT NULL",
		"CALL p(1)":                          "! CALL",
		"COPY INTO t FROM @s":                "! COPY INTO",
		"CREATE STREAM s ON TABLE t":         "! CREATE STREAM",
		"DECLARE x INT; BEGIN x := 1; END":   "! DECLARE",
		"ALTER SESSION SET WEEK_START = 7":   "! WEEK_START",
		"DROP DATABASE dw":                   "! own database",
		"SELECT " + strings.Repeat("(", 999): "! levels deep",
	} {
		s := connect(t)
		rows, err := s.run(script)
		s.wants(script, want, rows, err)
	}
}

func TestLayoutIsKept(t *testing.T) {
	got := must(snowflake.Query("select qty * 2 doubled, // why\n       \"Name\"\n  from orders /* all */\n order by 1 desc"))
	if want := "select QTY * 2 AS DOUBLED, -- why\n       \"Name\"\n  from ORDERS /* all */\n order by 1 desc NULLS FIRST"; got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

// maxGrowth is far above any macro's size, and far below what doubling at each level reaches.
const maxGrowth = 20_000

func TestNestingGrowsLinearly(t *testing.T) {
	for _, template := range []string{"(@ / x)", "GREATEST(@, x)", "TO_DATE(@)", "NULLIF(@, 1)", "DECODE(@, x, 1)", "TO_CHAR(@, 'SS.FF1')", "(@ LIKE ANY (a, b))", "MAX(@ = y)", "COALESCE(IFF(@ = y, a, b), c)"} {
		const levels = 40
		text := "x"
		for range levels {
			text = strings.Replace(template, "@", text, 1)
		}
		if size := len(snowflake.Inline(must(snowflake.Expression(text)))); size > levels*maxGrowth {
			t.Errorf("%s grew to %d bytes", template, size)
		}
	}
}
