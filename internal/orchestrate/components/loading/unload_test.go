package loading_test

import (
	"fmt"
	"testing"
)

const everyKind = `CREATE TABLE k (z integer, n numeric(30,2), f float8, b boolean, d date, c time, ts timestamp, tz timestamptz, u uuid, raw bytea, j json, s text);
INSERT INTO k VALUES (1, -1234567890123456789012.50, 0.1, true, '1969-12-31', '01:02:03.5', '2026-01-31 10:00:00.000001', '2026-01-31 10:00:00+02',
  '00112233-4455-6677-8899-aabbccddeeff', 'ab', '{"a":[1,"b"]}', 'x,"y"\' || chr(13) || chr(10) || 'é');
INSERT INTO k (z, s) VALUES (2, '\N'), (3, NULL);
CREATE TABLE back AS SELECT * FROM k LIMIT 0`

func TestWhatIsUnloadedLoadsAgain(t *testing.T) {
	onEachWarehouse(t, func(p project) {
		p.succeeds("sql-executor", fmt.Sprintf("sqlScript: %q", everyKind))
		want := fmt.Sprint(p.SQL("SELECT *, s IS NULL FROM k ORDER BY z"))
		for i, c := range []struct{ format, load string }{
			{"compression: AUTO", ""},
			{`compression: ZSTD, fieldOptionallyEnclosed: '"', nullIf: [nil], dateFormat: DD/MM/YYYY`, ""},
			{"fileType: JSON", ", matchByColumnName: Case Sensitive"},
			{"fileType: PARQUET", ", matchByColumnName: Case Sensitive"},
		} {
			where := fmt.Sprintf("s3ObjectPrefix: s3://lake/out%d, %s", i, c.format)
			p.succeeds("s3-unload", "targetTable: k, "+where, "wrote 1 file")
			p.SQL("TRUNCATE back")
			p.succeeds("s3-load", "targetTable: back, "+where+c.load)
			p.Holds("SELECT *, s IS NULL FROM back ORDER BY z /* "+c.format+" */", want)
		}
	})
}

func TestTextThatLooksLikeNullComesBack(t *testing.T) {
	onEachWarehouse(t, func(p project) {
		p.SQL(`INSERT INTO t VALUES (1, chr(92) || 'N'), (2, NULL)`)
		for i, format := range []string{"compression: NONE", `fieldOptionallyEnclosed: '"'`} {
			where := fmt.Sprintf("s3ObjectPrefix: s3://lake/out%d, targetTable: t, %s", i, format)
			p.succeeds("s3-unload", where)
			p.SQL("TRUNCATE t")
			p.succeeds("s3-load", where)
			p.Holds("SELECT id, length(name) FROM t WHERE name IS NOT NULL", "[[1 2]]")
		}
	})
}

func TestUnloadNamesAndKeepsFiles(t *testing.T) {
	onEachWarehouse(t, func(p project) {
		p.SQL("INSERT INTO t VALUES (1, 'a,b'), (2, NULL)")
		const single = "s3ObjectPrefix: s3://lake, targetTable: t, filePrefix: out/t.csv, singleFile: true, compression: NONE, includeHeaders: true"
		p.succeeds("s3-unload", single)
		p.fails("s3-unload", single, "s3://lake/out/t.csv exists already")
		p.fails("s3-unload", single+", overwrite: true, escapeUnenclosedField: NONE", "holds a delimiter")
		if got := p.read("lake/out/t.csv"); got != "id,name\n1,a\\,b\n2,\\N\n" {
			p.Errorf("wrote %q", got)
		}
		p.SQL("INSERT INTO t SELECT n, 'a' FROM generate_series(3, 20000) AS g (n)")
		p.succeeds("s3-unload", "s3ObjectPrefix: many, targetTable: t, maxFileSize: 1000, compression: NONE")
		p.Contains(p.read("many/data_0_0_1.csv"), ",a\n")
		p.succeeds("s3-load", "s3ObjectPrefix: many, targetTable: t, sizeLimitB: 1", "loaded 1 file", "beyond sizeLimitB")
		p.succeeds("s3-load", "s3ObjectPrefix: many, targetTable: t")
		p.Holds("SELECT count(*) FROM t", "[[40000]]")
	})
}

// DuckDB's own Parquet code is the other party.
func TestParquetAgreesWithDuckDB(t *testing.T) {
	p := newProject(t)
	p.succeeds("sql-executor", fmt.Sprintf("sqlScript: %q", everyKind))
	p.succeeds("s3-unload", "s3ObjectPrefix: ., filePrefix: ours.parquet, singleFile: true, targetTable: k, fileType: PARQUET")
	p.Holds("FROM '"+p.Dir+"/ours.parquet' ORDER BY z", fmt.Sprint(p.SQL("FROM k ORDER BY z")))

	const nested = `SELECT * FROM (VALUES ([[1, NULL], [], NULL], {a: [{b: 'x'}, NULL], c: 2}, MAP {'k': [1, 2]}, 18446744073709551615::UBIGINT, 1.5::DECIMAL(4,1)),
		(NULL, {a: NULL, c: NULL}, MAP {}, 0, -0.5)) v (l, s, m, u, d)`
	p.SQL("COPY ("+nested+") TO '"+p.Dir+"/nested.parquet'", "COPY k TO '"+p.Dir+"/theirs.parquet' (COMPRESSION zstd)", "CREATE TABLE v (doc json)")
	p.succeeds("s3-load", "s3ObjectPrefix: nested.parquet, targetTable: v, fileType: PARQUET")
	p.Holds("FROM v", fmt.Sprint(p.SQL("SELECT to_json(r) FROM ("+nested+") r")))
	p.succeeds("s3-load", "s3ObjectPrefix: theirs.parquet, targetTable: back, fileType: PARQUET, matchByColumnName: Case Sensitive")
	p.Holds("FROM back ORDER BY z", fmt.Sprint(p.SQL("FROM k ORDER BY z")))
}
