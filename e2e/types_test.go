package e2e

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/millrace/millrace/internal/testserver"
)

// sample is a type of PostgreSQL's, the type that DuckDB gives it, and values.
type sample struct {
	source, target string
	values         []string
}

const customTypes = `
	CREATE TYPE mood AS ENUM ('sad', 'so, so', '');
	CREATE DOMAIN positive AS int CHECK (VALUE > 0);
	CREATE DOMAIN price AS numeric(8, 2);
	CREATE DOMAIN net AS price;
	CREATE DOMAIN tags AS text[];
	CREATE DOMAIN moment AS timestamptz;
	CREATE TYPE pair AS (n int, at timestamptz, m mood);
	CREATE TYPE floatrange AS RANGE (subtype = float8);`

func asText(source string, values ...string) sample { return sample{source, "VARCHAR", values} }

var (
	nines    = strings.Repeat("9", 38)
	instants = []string{"2024-02-29 23:59:59.999999", "infinity", "-infinity", "4713-01-01 00:00:00 BC", "0001-12-31 23:59:59.5 BC",
		"0001-01-01", "1969-12-31 23:59:59.999999", "12000-01-01 01:02:03.000004", "294246-12-31 23:59:59.999999"}
)

var samples = []sample{
	{"bool", "BOOLEAN", []string{"t", "f"}},
	{"int2", "SMALLINT", []string{"-32768", "32767", "0"}},
	{"int4", "INTEGER", []string{"-2147483648", "2147483647"}},
	{"int8", "BIGINT", []string{"-9223372036854775808", "9223372036854775807", "9007199254740993"}},
	{"oid", "BIGINT", []string{"4294967295", "0"}},
	{"float4", "FLOAT", []string{"0.1", "7654321", "3.4028235e38", "1e-45", "-0", "NaN", "Infinity", "-Infinity"}},
	{"float8", "DOUBLE", []string{"0.30000000000000004", "1.7976931348623157e308", "5e-324", "-0", "NaN", "Infinity", "-Infinity"}},
	{"numeric(4,2)", "DECIMAL(4,2)", []string{"-99.99", "0", "0.01", "10"}},
	{"numeric(9,9)", "DECIMAL(9,9)", []string{"0.000000001", "-0.999999999"}},
	{"numeric(18,5)", "DECIMAL(18,5)", []string{"-9999999999999.99999", "100000000", "0.0001"}},
	{"numeric(19)", "DECIMAL(19,0)", []string{nines[:19], "-" + nines[:19]}},
	{"numeric(38)", "DECIMAL(38,0)", []string{nines, "-" + nines, "1e37", "18446744073709551616"}},
	{"numeric(38,38)", "DECIMAL(38,38)", []string{"0." + nines, "-1e-38", "0"}},
	{"money", "DECIMAL(19,2)", []string{"-92233720368547758.08", "92233720368547758.07", "-0.01", "0"}},
	{"bytea", "BLOB", []string{`\x00ff5c27`, "", `\x` + strings.Repeat("00", 50)}},
	{"uuid", "UUID", []string{"ffffffff-ffff-ffff-ffff-ffffffffffff", "00000000-0000-0000-0000-000000000000", "80000000-0000-4000-8000-0123456789ab"}},
	{"json", "JSON", []string{`{"a": 1,  "a": 1.0}`, "null", `"\u0000"`, ` [9007199254740993, 1e400] `}},
	{"jsonb", "JSON", []string{`{"b": 9007199254740993, "a": [1.10, "é\n"]}`, "null", `""`}},
	{"date", "DATE", []string{"2024-02-29", "infinity", "-infinity", "0044-03-15 BC", "4713-01-01 BC", "0001-01-01", "12000-01-01", "5874897-12-31"}},
	{"time", "TIME", []string{"24:00", "00:00", "23:59:59.999999", "01:02:03.04"}},
	{"timestamp", "TIMESTAMP", instants},
	{"timestamptz", "TIMESTAMP WITH TIME ZONE", append([]string{"2024-10-27 02:30+02", "1883-01-01 00:00-00:53:28"}, instants...)},
	{"interval", "INTERVAL", []string{"1 month", "30 days", "720 hours", "-1 year +2 days -00:00:00.000001", "0", "178000000 years", "-178000000 years",
		"-2147483648 days", "2000000000 hours", "-2000000000 hours"}},
	asText("numeric", "1e50", "1e-30", "NaN", "Infinity", "-Infinity", "1.500"),
	asText("numeric(39,1)", nines+".9", "NaN"),
	asText("text", "it's é€😀\t\r\n\\N \"q\"", "", "NULL", " ", "\x01\x7f"),
	asText("varchar(5)", "ab ", ""),
	asText("char(5)", "ab", ""),
	asText(`"char"`, "a", ""),
	asText("name", "a name"),
	asText("timetz", "24:00+15:59", "01:02:03.5-00:30:15"),
	asText("bit(3)", "101"),
	asText("varbit", "0010", ""),
	asText("inet", "10.0.0.1", "10.0.0.1/8", "::ffff:1.2.3.4"),
	asText("cidr", "10.0.0.0/8"),
	asText("macaddr", "08:00:2b:01:02:03"),
	asText("macaddr8", "08:00:2b:01:02:03:04:05"),
	asText("point", "(0.1,-1e300)"),
	asText("line", "{1,2,3}"),
	asText("lseg", "[(1,2),(3,4)]"),
	asText("box", "(1,2),(3,4)"),
	asText("path", "[(1,2),(3,4)]"),
	asText("polygon", "((0,0),(1,1),(1,0))"),
	asText("circle", "<(1,2),3>"),
	asText("tsvector", "a:1A 'b c':2", ""),
	asText("tsquery", "a & !b"),
	asText("jsonpath", "$.a[*] ? (@ > 1)"),
	asText("pg_lsn", "FFFFFFFF/FFFFFFFF"),
	asText("pg_snapshot", "10:20:10,14"),
	asText("tid", "(1,2)"),
	asText("xid", "4294967295"),
	asText("xid8", "18446744073709551615"),
	asText("regclass", "pg_class"),
	asText("regtype", "public.mood", "int4"),
	asText("int2vector", "1 2"),
	asText("int4range", "[1,5]", "empty", "(,)"),
	asText("tstzrange", "[2024-01-01 00:00+02,infinity)"),
	asText("datemultirange", "{[2024-01-01,2024-02-01),[2025-01-01,)}", "{}"),
	asText("floatrange", "[0.1,0.30000000000000004]"),
	asText("text[]", `{a,NULL,"NULL","","x,\"y\\"}`, "{}", "{{a,b},{c,NULL}}"),
	asText("int[]", "[-1:0]={1,2}", "{NULL}", "{{1},{2}}"),
	asText("numeric(4,2)[]", "{1,NaN}"),
	asText("bool[]", "{t,f}"),
	asText("bytea[]", `{"\\x00"}`),
	asText("timestamptz[]", `{"2024-01-01 00:00+02",infinity}`),
	asText("interval[]", `{"1 month -3 seconds"}`),
	asText("jsonb[]", `{"{\"a\": 1}",null,"null"}`),
	asText("box[]", "{(1,2),(3,4);(0,0),(1,1)}"),
	asText("mood", "so, so", ""),
	asText("mood[]", `{sad,"so, so","",NULL}`),
	asText("tags", "{a,b}", "{}"),
	asText("positive[]", "{1,2}"),
	asText("pair", "(,,)", `(1,"2024-01-01 00:00+02","so, so")`),
	asText("pair[]", `{"(1,,sad)",NULL}`),
	{"positive", "INTEGER", []string{"7"}},
	{"net", "DECIMAL(8,2)", []string{"-1.5"}},
	{"moment", "TIMESTAMP WITH TIME ZONE", instants[:2]},
}

// samplesSince15 have a scale outside their precision.
var samplesSince15 = []sample{
	{"numeric(3,-2)", "DECIMAL(5,0)", []string{"-99900", "100", "0"}},
	{"numeric(2,5)", "DECIMAL(5,5)", []string{"0.00099", "-0.00001"}},
}

func (s sample) literal(i int) string {
	if i >= len(s.values) {
		return "NULL::" + s.source
	}
	return "$v$" + s.values[i] + "$v$::" + s.source
}

// sentAsText has the types whose binary form is their text.
var sentAsText = regexp.MustCompile(`^(text|name|mood|(var)?char\(\d+\))$`)

// hostileSettings change how a session prints values, unless it sets its own.
var hostileSettings = []string{"DateStyle = 'SQL, DMY'", "IntervalStyle = sql_standard", "TimeZone = 'Asia/Kathmandu'", "bytea_output = escape",
	"extra_float_digits = -10", "client_encoding = LATIN1", "standard_conforming_strings = off", "array_nulls = off", "default_transaction_read_only = on"}

func TestEveryTypeHasOneFormByCopyLogAndDefault(t *testing.T) {
	test := func(t *testing.T, version int, viaFiles, binary bool) {
		all := samples
		if version == testserver.NewestPostgres {
			all = slices.Concat(samples, samplesSince15)
		}
		if binary { // one column of another type has the whole log read as text
			all = slices.DeleteFunc(slices.Clone(all), func(s sample) bool { return s.target == "VARCHAR" && !sentAsText.MatchString(s.source) })
		}
		var columns, rows, defaults, types []string
		longest := 0
		for i, s := range all {
			columns, types = append(columns, fmt.Sprintf("c%d %s", i, s.source)), append(types, fmt.Sprintf("c%d|%s", i, s.target))
			longest = max(longest, len(s.values))
			for v := range s.values {
				defaults = append(defaults, fmt.Sprintf("ADD c%d_%d %s DEFAULT %s", i, v, s.source, s.literal(v)))
			}
		}
		for v := range longest + 1 {
			row := fmt.Sprint(v)
			for _, s := range all {
				row += ", " + s.literal(v)
			}
			rows = append(rows, "("+row+")")
		}
		// Adding a column of one of these types takes a new copy.
		defaults = slices.DeleteFunc(defaults, regexp.MustCompile(` (positive|mood\[]|pair|pair\[]) DEFAULT`).MatchString)

		s := syncFrom(t, testserver.PostgresVersion(t, version), customTypes,
			"CREATE TABLE copied (id int PRIMARY KEY, "+strings.Join(columns, ", ")+"); INSERT INTO copied VALUES "+strings.Join(rows, ", "),
			`CREATE TABLE logged (LIKE copied INCLUDING ALL);
			CREATE TABLE keyless (LIKE copied); ALTER TABLE keyless REPLICA IDENTITY FULL; INSERT INTO keyless TABLE copied UNION ALL TABLE copied;
			CREATE TABLE widened (id int PRIMARY KEY); INSERT INTO widened VALUES (1)`)
		reader := "reader_" + s.db.Name
		s.db.Exec("CREATE ROLE " + reader + " LOGIN SUPERUSER")
		for _, setting := range hostileSettings {
			s.db.Exec("ALTER ROLE " + reader + " SET " + setting)
		}
		if s.Settings["from"] = s.db.URLAs(reader, ""); viaFiles {
			lake := throughFiles(s.Pipeline)
			defer testserver.ReadLake(t, lake) // which fails on a value that Python cannot hold
		}
		s.Sync()
		s.RequireRows("SELECT column_name, data_type FROM duckdb_columns() WHERE table_name = 'copied' AND column_name LIKE 'c%' ORDER BY column_index", types...)

		// A row without a key is found only if the log's values equal the copy's.
		s.db.Exec("INSERT INTO logged TABLE copied", "DELETE FROM keyless WHERE ctid IN (SELECT min(ctid) FROM keyless GROUP BY id)",
			"INSERT INTO widened VALUES (2)", "ALTER TABLE widened "+strings.Join(defaults, ", "), "INSERT INTO widened VALUES (3)")
		for name, table := range s.Sync().Tables() {
			if table.Recopied() || table.Rejected > 0 {
				t.Errorf("%s: %+v", name, table)
			}
		}
	}
	t.Run("through files", func(t *testing.T) {
		t.Parallel()
		test(t, testserver.NewestPostgres, true, false)
	})
	onEachVersion(t, func(t *testing.T, version int) {
		test(t, version, false, false)
		test(t, version, false, true)
	})
}

// The catalog no longer shows the column, so the log is begun in binary.
func TestATypeThatNeedsTextAppearsInTheMiddleOfATransaction(t *testing.T) {
	onEachVersion(t, func(t *testing.T, version int) {
		// We cannot read the first in binary, and the server cannot send the second.
		for kind, value := range map[string]string{"int[]": "'{1}'", "aclitem[]": "ARRAY[makeaclitem(10, 10, 'SELECT', false)]"} {
			s := syncFrom(t, testserver.PostgresVersion(t, version), "CREATE TABLE events (n int); ALTER TABLE events REPLICA IDENTITY FULL",
				"CREATE TABLE changing (id int PRIMARY KEY)")
			s.Sync()
			s.db.Exec("INSERT INTO events VALUES (1)", `BEGIN; INSERT INTO events VALUES (2); TRUNCATE changing; INSERT INTO events VALUES (3);
				ALTER TABLE changing ADD tags `+kind+`; INSERT INTO changing VALUES (1, `+value+`); INSERT INTO events VALUES (4);
				ALTER TABLE changing DROP tags; COMMIT`, "INSERT INTO events VALUES (5)")
			if table := s.Sync().Tables()["public.events"]; table.Recopied() || table.Emitted != 5 {
				t.Errorf("%s: got %+v", kind, table)
			}
			s.RequireRows("SELECT n FROM public.events ORDER BY n", "1", "2", "3", "4", "5")
		}
	})
}

func TestTextOfAnotherEncodingIsConverted(t *testing.T) {
	t.Parallel()
	db := testserver.Postgres(t)
	db.Server.NewDatabase(t).Exec("DROP DATABASE "+db.Name, "CREATE DATABASE "+db.Name+" ENCODING WIN1252 TEMPLATE template0")
	db.Exec("ALTER ROLE postgres IN DATABASE " + db.Name + " SET client_encoding = UTF8") // for the oracle
	s := syncFrom(t, db, `CREATE TABLE t (s text PRIMARY KEY, j jsonb, a text[]); INSERT INTO t VALUES (U&'\00e9\20ac', '"\u00e9"', ARRAY[U&'\00e9'])`)
	s.Sync()
	s.db.Exec(`UPDATE t SET s = s || U&'\00df'; ALTER TABLE t ADD U&"\00e4" text DEFAULT U&'\20ac'; INSERT INTO t VALUES ('a')`)
	s.Sync()
	s.RequireRows(`SELECT s, "ä" FROM public.t ORDER BY s`, "a|€", "é€ß|€")
}
