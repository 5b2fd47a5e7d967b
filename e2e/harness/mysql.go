package harness

import (
	"slices"
	"strings"
	"testing"

	"github.com/millrace/millrace/internal/testserver"
)

// MySQL is a whole MySQL or MariaDB server, as a Source. Its schemas are databases.
type MySQL struct {
	*testserver.MySQLDatabase
	t testing.TB
}

// NewMySQL wraps a server that the test has to itself.
func NewMySQL(t testing.TB, server *testserver.MySQLServer) MySQL {
	return MySQL{server.Database(t, ""), t}
}

// URL logs in as root.
func (db MySQL) URL() string { return db.MySQLDatabase.URL }

// CreateSchema implements Source.
func (db MySQL) CreateSchema(name string) { db.Exec("CREATE DATABASE " + backquote(name)) }

// ExecIn implements Source. The scripts share a session, and DDL commits as ever.
func (db MySQL) ExecIn(schema string, scripts ...string) {
	db.t.Helper()
	session := db.Connect()
	defer session.Close()
	session.Exec("USE " + backquote(schema))
	for _, script := range scripts {
		if strings.HasPrefix(script, "SET ") || strings.HasPrefix(script, "XA ") { // these cannot run in a transaction
			session.Exec(script)
		} else {
			session.Exec("BEGIN", script, "COMMIT")
		}
	}
}

// Query implements Database. Names are in double quotes.
func (db MySQL) Query(query string) ([][]string, error) {
	return db.TryQuery("SET sql_mode = 'ANSI_QUOTES', time_zone = '+00:00'; " + query)
}

func backquote(name string) string { return "`" + strings.ReplaceAll(name, "`", "``") + "`" }

// A date that is in no calendar reads as NULL, which is what a replica makes of it.
const mysqlInstant = "TIMESTAMPDIFF(MICROSECOND, '1970-01-01', @)"

var mysqlReadings = map[string]reading{
	"bit":       {"@ + 0", Decimal},
	"tinyint":   {"@", Decimal},
	"int":       {"@", Decimal},
	"bigint":    {"@", Decimal},
	"decimal":   {"@", Decimal},
	"year":      {sql: "@ + 0"},
	"float":     {"@ + 0e0", Float32},
	"double":    {"@ + 0e0", Float64},
	"date":      {sql: "DATEDIFF(@, '1970-01-01')"},
	"datetime":  {sql: mysqlInstant},
	"timestamp": {sql: mysqlInstant},
	"time":      {sql: "CONCAT('0 0 ', IF(@ < 0, -1, 1) * CAST(((HOUR(@) * 60 + MINUTE(@)) * 60 + SECOND(@)) * 1000000 + MICROSECOND(@) AS SIGNED))"},
}

// Describe implements Database.
func (db MySQL) Describe() ([]Table, error) {
	rows, err := db.Query(`SELECT TABLE_SCHEMA, TABLE_NAME, COLUMN_NAME, COLUMN_TYPE, DATA_TYPE, IF(NUMERIC_PRECISION > 38, 'wide', '')
		FROM information_schema.COLUMNS
		WHERE TABLE_SCHEMA NOT IN ('mysql', 'sys', 'information_schema', 'performance_schema') ORDER BY 1, 2, ORDINAL_POSITION`)
	if err != nil {
		return nil, err
	}
	views, err := db.Query("SELECT CONCAT(TABLE_SCHEMA, '.', TABLE_NAME) FROM information_schema.TABLES WHERE TABLE_TYPE = 'VIEW' AND TABLE_SCHEMA NOT IN ('mysql', 'sys')")
	tables := gather(rows, func(row []string) Table {
		return Table{From: quote(row[0]) + "." + quote(row[1]), Array: func(expressions []string) string {
			// JSON_ARRAY would embed MariaDB's JSON as JSON.
			return "CONCAT('[', CONCAT_WS(',', COALESCE(JSON_QUOTE(" + strings.Join(expressions, "), 'null'), COALESCE(JSON_QUOTE(") + "), 'null')), ']')"
		}}
	}, func(row []string) Column {
		r, known := mysqlReadings[row[4]]
		switch {
		case strings.HasSuffix(row[4], "binary"), strings.HasSuffix(row[4], "blob"), row[4] == "point", row[4] == "vector":
			r.sql = "LOWER(HEX(@))"
		case !known, row[4] == "decimal" && row[5] == "wide":
			r = reading{sql: "@"}
		}
		r.sql = "CONVERT(" + r.sql + " USING utf8mb4) COLLATE utf8mb4_bin"
		return r.column(row[2], row[3])
	})
	return slices.DeleteFunc(tables, func(t Table) bool {
		return slices.ContainsFunc(views, func(view []string) bool { return view[0] == t.Name })
	}), err
}
