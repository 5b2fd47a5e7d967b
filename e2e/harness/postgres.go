package harness

import (
	"strings"
	"testing"

	"github.com/millrace/millrace/internal/testserver"
)

// Postgres is a PostgreSQL database, as a Source or a Target.
type Postgres struct {
	*testserver.PostgresDatabase
	sessions *testserver.PostgresSessions
	t        testing.TB
}

// NewPostgres wraps a test's database.
func NewPostgres(t testing.TB, db *testserver.PostgresDatabase) Postgres {
	return Postgres{db, db.Sessions(), t}
}

// URL logs in as the superuser.
func (db Postgres) URL() string { return db.PostgresDatabase.URL }

// WrittenBy implements Target. A server has room for readers beside its writer.
func (Postgres) WrittenBy(*Process) {}

// CreateSchema implements Source.
func (db Postgres) CreateSchema(name string) { db.ExecIn(name, "CREATE SCHEMA "+quote(name)) }

// Exec runs each script in a transaction of its own, and on a session that is as good as new.
func (db Postgres) Exec(scripts ...string) {
	db.t.Helper()
	for _, script := range scripts {
		if _, err := db.sessions.Run(script); err != nil {
			db.t.Fatal(err)
		}
	}
}

// ExecIn implements Source. A statement that cannot run in a transaction, such
// as VACUUM, must be a script by itself.
func (db Postgres) ExecIn(schema string, scripts ...string) {
	if _, err := db.sessions.Run(append([]string{"SET search_path = " + quote(schema)}, scripts...)...); err != nil {
		db.t.Fatalf("in %s: %v", schema, err)
	}
}

// Query implements Database. It prints values alike whatever the database has set.
func (db Postgres) Query(query string) ([][]string, error) {
	return db.sessions.Run(`SET DateStyle = 'ISO, YMD'; SET IntervalStyle = postgres; SET TimeZone = UTC;
		SET bytea_output = hex; SET extra_float_digits = 1; SET search_path = pg_catalog; SET jit = off;` + query)
}

// A numeric is a decimal if it is declared with at most 38 digits.
const postgresColumns = `
	WITH RECURSIVE typed AS (
		SELECT attrelid, attnum, attname, atttypid AS type, atttypmod AS modifier FROM pg_attribute
		WHERE attrelid >= 16384 AND attnum > 0 AND NOT attisdropped
		UNION ALL SELECT attrelid, attnum, attname, typbasetype, typtypmod FROM typed JOIN pg_type ON oid = type AND typtype = 'd'
	)
	SELECT nspname, relname, attname, format_type(type, modifier),
		CASE WHEN typname = 'numeric' AND modifier >> 16 BETWEEN 1 AND 38 THEN 'decimal' ELSE typname END, relkind
	FROM typed JOIN pg_type t ON t.oid = type AND typtype <> 'd' JOIN pg_class c ON c.oid = attrelid JOIN pg_namespace n ON n.oid = relnamespace
	WHERE relkind IN ('r', 'p') AND NOT relispartition AND relpersistence <> 't' AND nspname <> '_millrace' ORDER BY 1, 2, attnum`

const postgresInstant = `CASE WHEN isfinite(@) THEN round((@::date - date '1970-01-01') * 86400e6 + extract(epoch FROM @::time) * 1e6)::text ELSE @::text END`

var postgresReadings = map[string]reading{
	"bool":        {sql: "@::text"},
	"bytea":       {sql: "encode(@, 'hex')"},
	"decimal":     {"@::text", Decimal},
	"money":       {"@::numeric::text", Decimal},
	"float4":      {"@::text", Float32},
	"float8":      {"@::text", Float64},
	"date":        {sql: "CASE WHEN isfinite(@) THEN (@ - date '1970-01-01')::text ELSE @::text END"},
	"time":        {sql: "round(extract(epoch FROM @) * 1e6)::text"},
	"timestamp":   {sql: postgresInstant},
	"timestamptz": {sql: postgresInstant},
	"interval": {sql: `extract(year FROM @) * 12 + extract(month FROM @) || ' ' || extract(day FROM @) || ' '
		|| round(extract(hour FROM @) * 3600e6 + extract(minute FROM @) * 60e6 + extract(microsecond FROM @))`},
}

// Describe implements Database. Partitions are read through their root.
func (db Postgres) Describe() ([]Table, error) {
	rows, err := db.Query(postgresColumns)
	return gather(rows, func(row []string) Table {
		from := quote(row[0]) + "." + quote(row[1])
		if row[5] == "r" {
			from = "ONLY " + from
		}
		return Table{From: from, Array: func(expressions []string) string {
			return "to_json(ARRAY[" + strings.Join(expressions, ", ") + "])::text"
		}}
	}, func(row []string) Column {
		r, known := postgresReadings[row[4]]
		if !known {
			r.sql = `CASE WHEN @ IS DISTINCT FROM NULL THEN format('%s', @) COLLATE "C" END`
		}
		return r.column(row[2], row[3])
	}), err
}
