package sqltrace

import (
	"slices"
	"strings"
	"testing"

	"github.com/millrace/millrace/internal/change"
	"github.com/millrace/millrace/internal/dialect"
	"github.com/millrace/millrace/internal/sqltext"
)

var tables = map[string][]string{"o": {"id", "cid", "qty", "day"}, "c": {"cid", "name", "tags"}, "t": {"a", "b"}}

// trace runs a script, and shows each write as "table: column<origins ...", with ? for what is untraced.
func trace(d *dialect.Dialect, script string) string {
	s := &Session{Dialect: d, Describe: func(name change.Name) []string { return tables[name.Table] }}
	short := func(name change.Name) string { return strings.TrimPrefix(name.String(), d.DefaultSchema+".") }
	var writes []string
	for _, statement := range sqltext.Split(script) {
		write := s.Statement(statement)
		text := short(write.Table) + ":"
		for _, c := range write.Columns {
			var from []string
			for _, origin := range c.From {
				if from = append(from, short(origin.Table)+"."+origin.Column); origin.Untraced != "" {
					from[len(from)-1] = "?"
				}
			}
			slices.Sort(from)
			text += " " + c.Name + "<" + strings.Join(from, ",")
		}
		if write.Untraced != "" {
			text += " ?"
		}
		if text != ":" {
			writes = append(writes, text)
		}
	}
	return strings.Join(writes, "; ")
}

var queries = map[string]string{
	`SELECT id, qty * 2 twice, o.day AS "When", 1 AS one FROM o WHERE cid > 0`:                                                      "id<o.id twice<o.qty When<o.day one<",
	`SELECT * FROM o JOIN c USING (cid)`:                                                                                            "id<o.id cid<o.cid qty<o.qty day<o.day name<c.name tags<c.tags",
	`SELECT cid FROM o NATURAL FULL JOIN c`:                                                                                         "cid<c.cid,o.cid",
	`SELECT y.*, left(name, 1) AS l FROM c LEFT JOIN (SELECT a FROM t) y(k) ON left(name, 1) = y.k`:                                 "k<t.a l<c.name",
	`SELECT * EXCLUDE (day, cid) REPLACE (qty + cid AS qty) RENAME (id AS k) FROM o`:                                                "k<o.id qty<o.cid,o.qty",
	`WITH o AS (SELECT a AS id FROM t), p(n) AS (FROM o) SELECT n FROM p`:                                                           "n<t.a",
	`WITH RECURSIVE r(x, y, z) AS (SELECT 1, 2, a FROM t UNION ALL SELECT y, z, x FROM r) SELECT x FROM r`:                          "x<t.a",
	`(SELECT a, b FROM t) UNION ALL SELECT id, qty FROM o EXCEPT SELECT cid, name FROM c ORDER BY 1`:                                "a<o.id,t.a b<o.qty,t.b",
	`SELECT a FROM t UNION BY NAME SELECT qty AS q, id AS a FROM o`:                                                                 "a<o.id,t.a q<o.qty",
	`SELECT (SELECT max(name) FROM c WHERE c.cid = o.cid) AS n, EXISTS (FROM t WHERE a = id) AS e FROM o`:                           "n<c.name e<o.id,t.a",
	`SELECT extract(day FROM now()) AS x, qty::DOUBLE PRECISION y, DATE '2020-01-01' + INTERVAL 1 day z FROM o`:                     "x< y<o.qty z<",
	`SELECT CASE WHEN id IS DISTINCT FROM 1 THEN CAST(qty AS DECIMAL(9, 2)) END v, v + 1 AS w FROM o`:                               "v<o.id,o.qty w<o.id,o.qty",
	`SELECT sum(qty) OVER w AS s, rank() OVER (ORDER BY day DESC ROWS UNBOUNDED PRECEDING) r FROM o WINDOW w AS (PARTITION BY cid)`: "s<o.cid,o.qty r<o.day",
	`SELECT DISTINCT ON (id) count(*) FILTER (WHERE qty > 0) AS n, count(*) AS every FROM o GROUP BY ALL`:                           "n<o.qty every<",
	`SELECT u.tag, list_transform(tags, x -> x || name) AS l, name.upper() AS n FROM c, unnest(c.tags) u(tag)`:                      "tag<c.tags l<c.name,c.tags n<c.name",
	`SELECT to_json(t) AS j, {'k': a}.k AS k FROM (t CROSS JOIN c)`:                                                                 "j<t.a,t.b k<t.a",
	`SELECT * FROM t SEMI JOIN o ON a = id, (VALUES (1), (2)) v(n)`:                                                                 "a<t.a b<t.b n<",
	`SELECT p, q + a AS r FROM (SELECT * FROM later) l, t`:                                                                          "p<later.p r<later.q,t.a",
	`SELECT p, x.q FROM later x, unmade`:                                                                                            "p<? q<later.q",
	`SELECT a, * FROM t, read_csv('f.csv')`:                                                                                         "a<t.a a<t.a b<t.b ?",
	`SELECT jan FROM o PIVOT (sum(qty) FOR day IN ('jan'))`:                                                                         "jan<?",
	`SELECT misspelt FROM t`: "misspelt<?",
}

var scripts = map[string]string{
	`INSERT INTO t SELECT qty, id FROM o`:                                                                "t: a<o.qty b<o.id",
	`WITH q AS (FROM o) INSERT INTO t (b) (SELECT qty FROM q)`:                                           "t: b<o.qty",
	`CREATE TABLE n AS FROM t LIMIT 0; INSERT INTO n SELECT id, qty FROM o`:                              "n: a<o.id b<o.qty",
	`CREATE TEMP TABLE w AS FROM t LIMIT 0; CREATE TABLE n AS FROM w`:                                    "n: a< b<",
	`CREATE TABLE n AS FROM t LIMIT 10`:                                                                  "n: a<t.a b<t.b",
	`INSERT INTO t BY NAME SELECT id AS b FROM o`:                                                        "t: b<o.id",
	`INSERT INTO t SELECT id, qty FROM o ON CONFLICT (a) DO UPDATE SET b = b + excluded.a`:               "t: a<o.id b<o.id,o.qty,t.b",
	`INSERT INTO later SELECT id FROM o`:                                                                 "later: ?",
	`UPDATE t x SET a = x.b + qty, (b) = (SELECT max(name) FROM c) FROM o WHERE id = a`:                  "t: a<o.qty,t.b b<c.name",
	`CREATE TABLE s.n (k INT, v INT, PRIMARY KEY (k)); INSERT INTO s.n SELECT * FROM t`:                  "s.n: k<t.a v<t.b",
	`CREATE TEMP TABLE w AS SELECT id FROM o; INSERT INTO w SELECT a FROM t; CREATE VIEW v(k) AS FROM w`: "v: k<o.id,t.a",
	`CREATE TABLE n AS FROM t; DROP TABLE IF EXISTS m; ALTER TABLE n RENAME TO m`:                        "n: a<t.a b<t.b; m: a<n.a b<n.b",
	`USE mart; CREATE TABLE n AS SELECT a FROM main.t; DELETE FROM n; CALL p(); COPY n FROM 'f'`:         "mart.n: a<t.a; : ?; mart.n: ?",
	`MERGE INTO t USING (SELECT id, qty AS b FROM o) s ON a = id WHEN MATCHED AND s.b = 0 THEN DELETE
	 WHEN MATCHED THEN UPDATE SET b = CASE WHEN s.b > 0 THEN t.b END WHEN NOT MATCHED THEN INSERT (a, b) VALUES (id, b)`: "t: b<o.qty,t.b a<o.id",
}

func TestQueries(t *testing.T) {
	for query, want := range queries {
		if got := trace(dialect.DuckDB, "CREATE TABLE x AS "+query); got != "x: "+want {
			t.Errorf("%s\n got %s\nwant x: %s", query, got, want)
		}
	}
}

func TestStatements(t *testing.T) {
	for script, want := range scripts {
		if got := trace(dialect.DuckDB, script); got != want {
			t.Errorf("%s\n got %s\nwant %s", script, got, want)
		}
	}
}

func TestPostgresFoldsNamesAndPutsSharedColumnsFirst(t *testing.T) {
	got := trace(dialect.Postgres, `INSERT INTO T SELECT * FROM (SELECT ID, cid FROM O) q JOIN (SELECT cid FROM c) r USING (cid)`)
	if want := "t: a<o.cid b<o.id"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestSearchPathAndWithNoData(t *testing.T) {
	for script, want := range map[string]string{
		`SET search_path = m, s; CREATE TABLE n AS TABLE x; UPDATE x SET k = 1`:          "m.n: k<s.x.k; s.x: k<",
		`SET search_path = m, s; CREATE TABLE x AS TABLE x; CREATE TABLE n AS TABLE x`:   "m.x: k<s.x.k; m.n: k<m.x.k",
		`SET search_path = m, s; ALTER TABLE x RENAME TO y`:                              "s.y: k<s.x.k",
		`SET search_path = m; CREATE TABLE n AS SELECT k FROM x`:                         "m.n: k<m.x.k",
		`CREATE TABLE n AS SELECT a FROM t WITH NO DATA; INSERT INTO n SELECT id FROM o`: "n: a<o.id",
		`CREATE MATERIALIZED VIEW n AS SELECT a FROM t WITH NO DATA`:                     "n: a<t.a",
	} {
		if got := trace(dialect.Postgres, "CREATE TABLE s.x (k int); "+script); got != want {
			t.Errorf("%s\n got %s\nwant %s", script, got, want)
		}
	}
}

// FuzzStatement checks that any text gives origins that are either whole or untraced.
func FuzzStatement(f *testing.F) {
	for query := range queries {
		f.Add("CREATE TABLE x AS " + query)
	}
	for script := range scripts {
		f.Add(script)
	}
	f.Fuzz(func(t *testing.T, script string) {
		s := &Session{Dialect: dialect.DuckDB, Describe: func(name change.Name) []string { return tables[name.Table] }}
		for _, statement := range sqltext.Split(script) {
			for _, c := range s.Statement(statement).Columns {
				if slices.ContainsFunc(c.From, func(o Origin) bool { return (o.Untraced == "") == (o.Table.Schema == "") }) {
					t.Errorf("%s is made of %+v", c.Name, c.From)
				}
			}
		}
	})
}
