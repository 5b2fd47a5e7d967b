package mysql_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/millrace/millrace/internal/source/sourcetest"
	"github.com/millrace/millrace/internal/testserver"
)

// sample is a type with some literals, each followed by the value's one form.
type sample struct {
	declared string
	pairs    []string
}

var samples = []sample{
	{"tinyint(1)", []string{"4", "4", "-128", "-128"}},
	{"tinyint unsigned", []string{"255", "255"}},
	{"smallint unsigned", []string{"65535", "65535"}},
	{"mediumint", []string{"-8388608", "-8388608"}},
	{"mediumint unsigned", []string{"9000000", "9000000"}},
	{"int(8) unsigned zerofill", []string{"4294967295", "4294967295", "7", "7"}},
	{"bigint", []string{"-9223372036854775808", "-9223372036854775808"}},
	{"bigint unsigned", []string{"18446744073709551615", "18446744073709551615", "0", "0"}},
	{"bit(1)", []string{"1", "1", "0", "0"}},
	{"bit(9)", []string{"257", "257"}},
	{"bit(64)", []string{"18446744073709551615", "18446744073709551615"}},
	{"year", []string{"0", "0", "1901", "1901", "2155", "2155"}},
	{"float", []string{"7654321", "7654321", "1.1", "1.1", "-3.4e38", "-3.4e+38", "1e-40", "1e-40"}},
	{"float(9,2)", []string{"1234567.89", "1234567.9"}},
	{"double", []string{"0.1e0 + 0.2e0", "0.30000000000000004", "5e-324", "5e-324", "1.7976931348623157e308", "1.7976931348623157e+308"}},
	{"double(20,3) zerofill", []string{"1.5", "1.5"}},
	{"decimal(5,5)", []string{"-0.00001", "-0.00001", "0", "0.00000"}},
	{"decimal(9,2) zerofill", []string{"1.5", "1.50"}},
	{"decimal(38,0)", []string{"-" + strings.Repeat("9", 38), "-" + strings.Repeat("9", 38)}},
	{"decimal(65,30) zerofill", []string{"1000000000.5", "1000000000.5" + strings.Repeat("0", 29), "0", "0." + strings.Repeat("0", 30)}},
	{"date", []string{"'0000-00-00'", "!0000-00-00", "'2020-05-00'", "!2020-05-00", "'2021-02-31'", "!2021-02-31", "'0000-01-01'", "!0000-01-01",
		"'0001-01-01'", "0001-01-01", "'9999-12-31'", "9999-12-31"}},
	{"datetime", []string{"'0000-00-00'", "!0000-00-00 00:00:00", "'1969-12-31 23:59:59'", "1969-12-31 23:59:59"}},
	{"datetime(3)", []string{"'2020-00-05 01:02:03.04'", "!2020-00-05 01:02:03.040", "'9999-12-31 23:59:59.999'", "9999-12-31 23:59:59.999"}},
	{"timestamp(1) NULL", []string{"0", "!0000-00-00 00:00:00.0", "'2024-06-01 02:00:00.5'", "2024-06-01 00:00:00.5+00"}},
	{"timestamp(6) NULL", []string{"'2038-01-19 05:14:07.999999'", "2038-01-19 03:14:07.999999+00"}},
	{"time", []string{"'-838:59:59'", "-838:59:59", "'0:00'", "00:00:00"}},
	{"time(1)", []string{"'-100:00:00.5'", "-100:00:00.5", "'-0:00:00.1'", "-00:00:00.1"}},
	{"time(4)", []string{"'-1:00:00.0001'", "-01:00:00.0001", "'25:00:00.9999'", "25:00:00.9999"}},
	{"time(6)", []string{"'-0:00:00.000001'", "-00:00:00.000001"}},
	{`enum('a', 'b', 'it''s', 'x\\y,z', '')`, []string{"'b'", "b", "'none'", "", "3", "it's", "4", `x\y,z`, "5", ""}},
	{"enum('é', '€') CHARACTER SET latin1", []string{"2", "€"}},
	{"enum(" + labels(300) + ")", []string{"300", "v300"}},
	{"set('a', 'b', 'ü') CHARACTER SET utf16", []string{"'ü,a'", "a,ü", "''", ""}},
	{"set(" + labels(64) + ")", []string{"'v64,v1'", "v1,v64"}},
	{"char(4)", []string{"' a  '", " a", "''", ""}},
	{"char(255)", []string{"REPEAT('😀', 255)", strings.Repeat("😀", 255)}},
	{"char(3) CHARACTER SET utf32", []string{"'😀 '", "😀"}},
	{"varchar(9) CHARACTER SET latin1", []string{"'é€ '", "é€ ", `'a\0b'`, "a\x00b"}},
	{"binary(4)", []string{"x'01020000'", `\x01020000`, "x'20'", `\x20000000`, "''", `\x00000000`}},
	{"varbinary(300)", []string{"x'ff0000'", `\xff0000`, "''", `\x`}},
	{"tinyblob", []string{"x'00'", `\x00`}},
	{"longtext", []string{"REPEAT('ab', 40000)", strings.Repeat("ab", 40000)}},
	{"point", []string{"POINT(1, 2)", `\x000000000101000000000000000000f03f0000000000000040`}},
}

var mariaDBSamples = []sample{
	{"json", []string{`'{"b":1.0,  "a":2}'`, `{"b":1.0,  "a":2}`}},
	{"uuid", []string{"'123e4567-e89b-12d3-a456-426655440000'", "123e4567-e89b-12d3-a456-426655440000",
		"'018f4e2a-7b3c-7def-8123-456789abcdef'", "018f4e2a-7b3c-7def-8123-456789abcdef"}},
	{"inet4", []string{"'10.0.0.0'", "10.0.0.0"}},
}

func labels(n int) string {
	var all []string
	for i := range n {
		all = append(all, fmt.Sprintf("'v%d'", i+1))
	}
	return strings.Join(all, ", ")
}

// requireOneForm requires each table's rows from the log and from a copy.
func (f *follower) requireOneForm(want func(table string) []string) {
	f.Helper()
	logged := f.rows()
	for _, table := range f.tables {
		what, rows := fmt.Sprintf("%s %.40s", table.Name.Table, table.Columns[0].Type.Native), want(table.Name.Table)
		requireSame(f.T, what+" by log", logged[table.Name.Table], rows)
		requireSame(f.T, what+" by copy", sourcetest.ReadAll(f.T, f.source, table), rows)
	}
}

func TestEveryTypeHasOneFormByLogAndCopy(t *testing.T) {
	onEachServer(t, func(t *testing.T, options testserver.MySQLOptions) {
		db, all := testserver.MySQL(t, options), samples
		if db.Server.IsMariaDB() {
			all = append(mariaDBSamples, all...)
		}
		creates, inserts := []string{}, []string{"SET sql_mode = 'ALLOW_INVALID_DATES', time_zone = '+02:00'"}
		want := map[string][]string{}
		for i, s := range all {
			table := fmt.Sprint("t", i)
			creates = append(creates, fmt.Sprintf("CREATE TABLE %s (v %s)", table, s.declared))
			for pairs := append([]string{"NULL", "NULL"}, s.pairs...); len(pairs) > 0; pairs = pairs[2:] {
				inserts, want[table] = append(inserts, fmt.Sprintf("INSERT INTO %s VALUES (%s)", table, pairs[0])), append(want[table], pairs[1])
			}
		}
		db.Exec(creates...)
		f := follow(t, db.URL)
		db.Exec(inserts...)
		f.requireOneForm(func(table string) []string { return want[table] })
	})
}

func (f *follower) requireAsServerPrints(db *testserver.MySQLDatabase) {
	f.Helper()
	f.requireOneForm(func(table string) []string { return column(db.Query("SELECT v FROM " + table)) })
}

func TestEveryCharacterSetReadsAsSelectGivesIt(t *testing.T) {
	var sample, bytes strings.Builder
	for _, block := range [][2]rune{{1, 0x700}, {0xe00, 0xe60}, {0x2010, 0x2700}, {0x3000, 0x3100}, {0x4e00, 0x5100}, {0xac00, 0xac80}, {0xff00, 0xffa0}, {0x1f600, 0x1f610}} {
		for r := block[0]; r < block[1]; r++ {
			sample.WriteRune(r)
		}
	}
	for b := range 256 {
		fmt.Fprintf(&bytes, "%02x", b)
	}
	for _, name := range []string{"MariaDB", "MySQL"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			db := testserver.MySQL(t, servers[name])
			inserts := []string{"SET sql_mode = ''"}
			for _, set := range db.Query("SELECT CHARACTER_SET_NAME, MAXLEN FROM information_schema.CHARACTER_SETS WHERE CHARACTER_SET_NAME <> 'binary'") {
				db.Exec(fmt.Sprintf("CREATE TABLE in_%s (v text CHARACTER SET %[1]s)", set[0]))
				inserts = append(inserts, fmt.Sprintf("INSERT INTO in_%s VALUES (CONVERT(_utf8mb4 X'%x' USING %[1]s))", set[0], sample.String()))
				if set[1] == "1" {
					inserts = append(inserts, fmt.Sprintf("INSERT INTO in_%s VALUES (X'%s')", set[0], bytes.String()))
				}
			}
			f := follow(t, db.URL)
			db.Exec(inserts...)
			f.requireAsServerPrints(db)
		})
	}
}

func TestRandomDecimalsAndAddressesReadAsTheServerPrintsThem(t *testing.T) {
	db, random := testserver.MySQL(t, servers["MariaDB"]), rand.New(rand.NewPCG(1, 1))
	digits := func(most int) string {
		text := make([]byte, random.IntN(most+1))
		for i := range text {
			text[i] = "0000123456789"[random.IntN(13)]
		}
		return string(text)
	}
	db.Exec("CREATE TABLE addresses (v inet6)")
	var inserts []string
	for i := range 60 {
		precision := 1 + random.IntN(65)
		scale := random.IntN(min(precision, 38) + 1)
		db.Exec(fmt.Sprintf("CREATE TABLE t%d (v decimal(%d, %d))", i, precision, scale))
		for range 10 {
			inserts = append(inserts, fmt.Sprintf("INSERT INTO t%d VALUES ('%c0%s.%s')", i, "+-"[random.IntN(2)], digits(precision-scale), digits(scale)))
			address := ""
			for range 8 {
				address += []string{"0000", "0000", "0000", "0000", "ffff", "0a01"}[random.IntN(6)]
			}
			inserts = append(inserts, "INSERT INTO addresses VALUES (X'"+address+"')")
		}
	}
	f := follow(t, db.URL)
	db.Exec(inserts...)
	f.requireAsServerPrints(db)
}

func TestLabelThatTheCatalogGarblesIsReadFromFullMetadataOrDoubted(t *testing.T) {
	onEachServer(t, func(t *testing.T, options testserver.MySQLOptions) {
		db := testserver.MySQL(t, options)
		db.Exec("CREATE TABLE t (v enum('plain', '😀'))")
		f := follow(t, db.URL)
		db.Exec("INSERT INTO t VALUES ('plain')")
		requireSame(t, "a plain label", f.rows()["t"], []string{"plain"})
		db.Exec("INSERT INTO t VALUES ('😀')")
		if strings.Contains(options.Flags, "FULL") {
			requireSame(t, "an emoji", f.rows()["t"], []string{"😀"})
		} else if events := f.drain(); events[len(events)-1].doubt == "" {
			t.Errorf("no doubt in %+v", events)
		}
	})
}
