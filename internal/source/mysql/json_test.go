package mysql_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/millrace/millrace/internal/testserver"
)

var jsonKeys = []string{"a", "b", "ab", "é", "", "x y", "a.b", `q"`, "1"}

// randomJSON is an SQL expression for a JSON value.
func randomJSON(random *rand.Rand, depth int) string {
	kind := random.IntN(10)
	if depth > 0 && kind < 5 {
		var members []string
		for range random.IntN(5) {
			if kind < 3 {
				members = append(members, "'"+jsonKeys[random.IntN(len(jsonKeys))]+"'")
			}
			members = append(members, randomJSON(random, depth-1))
		}
		return map[bool]string{true: "JSON_OBJECT(", false: "JSON_ARRAY("}[kind < 3] + strings.Join(members, ", ") + ")"
	}
	scalars := []string{
		"NULL", "TRUE", "FALSE", "0e0", "-0e0", "1.0", "-12345678901234567890.0500", "18446744073709551615", "CAST(7 AS UNSIGNED)",
		fmt.Sprint(random.Int64() >> random.IntN(64) * int64(1-2*random.IntN(2))),
		fmt.Sprintf("%e", float64(random.IntN(200)-100)*math.Pow10(random.IntN(44)-22)),
		fmt.Sprintf("%.17e", random.NormFloat64()*math.Pow10(random.IntN(44)-22)),
		fmt.Sprintf("%.17e", random.NormFloat64()*math.Pow10(random.IntN(600)-300)),
		`'"\\/\b\n\r\t\0\Z😀 <'`, "CHAR(12, 127 USING utf8mb4)", "REPEAT('x', 200)",
		"DATE '2020-02-29'", "TIME '-838:00:01.5'", "TIME '01:02:03'", "TIMESTAMP '2020-02-29 01:02:03'", "x'00ff'", "REPEAT(x'ab', 57)", "REPEAT(x'ab', 130)", "b'101'",
	}
	return scalars[random.IntN(len(scalars))]
}

func TestJSONReadsAsTheServerPrintsIt(t *testing.T) {
	db, random := testserver.MySQL(t, servers["MySQL"]), rand.New(rand.NewPCG(2, 2))
	db.Exec("CREATE TABLE t (v json NOT NULL)")
	f := follow(t, db.URL)
	values := []string{"(JSON_OBJECT('large', JSON_ARRAY(REPEAT('x', 70000), 70000, -70000, 1, NULL), 'n', 4294967295))"}
	for range 3000 {
		values = append(values, "(JSON_EXTRACT(JSON_ARRAY("+randomJSON(random, 3)+"), '$[0]'))")
	}
	db.Exec("INSERT INTO t VALUES "+strings.Join(values, ", "), "SET sql_mode = ''", "INSERT INTO t VALUES ()")
	f.requireAsServerPrints(db)
}

func TestPartialJSONUpdatesGiveWholeDocuments(t *testing.T) {
	db, random := testserver.MySQL(t, servers["MySQL"]), rand.New(rand.NewPCG(3, 3))
	db.Exec("CREATE TABLE t (other json, v json)")
	f := follow(t, db.URL)
	session := db.Connect()
	session.Exec("SET binlog_row_value_options = PARTIAL_JSON")
	path := func() string {
		key := strings.ReplaceAll(jsonKeys[random.IntN(len(jsonKeys))], `"`, `\\"`)
		return "'$" + []string{`."` + key + `"`, `.list[1]`, `.list[last]`, `.list[9]`, `.list[0]."` + key + `"`}[random.IntN(5)] + "'"
	}
	var want []string
	for i := range 400 {
		if i%8 == 0 {
			session.Exec("TRUNCATE t", `INSERT INTO t VALUES ('[]', JSON_OBJECT('padding', REPEAT('p', 900), 'a', REPEAT('a', 300), 'é', 1, 'x y', 'text', 'q"', 2,
				'list', JSON_ARRAY(JSON_OBJECT('b', 1, '', REPEAT('b', 99), '1', 1), REPEAT('c', 99), 3, 4)))`)
		} else {
			session.Exec("UPDATE t SET v = " + []string{
				fmt.Sprintf("JSON_SET(v, %s, %s, %s, %d)", path(), randomJSON(random, 1), path(), i),
				fmt.Sprintf("JSON_REPLACE(JSON_REMOVE(v, %s), %s, %d)", path(), path(), i),
				fmt.Sprintf("JSON_REMOVE(v, %s, %s)", path(), path()),
			}[random.IntN(3)])
		}
		if row := "[]|" + db.Query("SELECT v FROM t")[0][0]; i%8 == 0 || row != want[len(want)-1] {
			want = append(want, row)
		}
	}
	requireSame(t, "documents", f.rows()["t"], want)
	if events := fmt.Sprint(db.Query("SHOW BINLOG EVENTS IN '" + lastFile(db) + "'")); strings.Count(events, "Update_rows_partial") < 50 {
		t.Error("the server logged few partial updates")
	}
}

func lastFile(db *testserver.MySQLDatabase) string {
	files := db.Query("SHOW BINARY LOGS")
	return files[len(files)-1][0]
}
