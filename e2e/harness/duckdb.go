package harness

import (
	"database/sql"
	"encoding/csv"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	_ "github.com/duckdb/duckdb-go/v2" // the oracle's own way into the file
)

// DuckDB is a warehouse file, as a Target.
type DuckDB struct {
	Path string
	// syncs are those that were started on the file.
	syncs []*Process
}

// NewDuckDB names a file that does not exist yet.
func NewDuckDB(t testing.TB) *DuckDB {
	return &DuckDB{Path: filepath.Join(t.TempDir(), "replica.duckdb")}
}

// WrittenBy implements Target.
func (db *DuckDB) WrittenBy(sync *Process) { db.syncs = append(db.syncs, sync) }

// URL implements Database.
func (db *DuckDB) URL() string { return "duckdb:" + db.Path }

// Open opens the file as any other program would. It attaches it, since DuckDB replays a main
// file's log before it has loaded its JSON type, which the log of a killed sync may name.
func (db *DuckDB) Open(accessMode string) (*sql.DB, error) {
	pool, err := sql.Open("duckdb", "?threads=1&autoinstall_known_extensions=false&autoload_known_extensions=false")
	if err != nil {
		return nil, err
	}
	pool.SetMaxOpenConns(1) // USE holds for one
	if _, err := pool.Exec(fmt.Sprintf("ATTACH '%s' AS replica (%s); USE replica; PRAGMA disable_optimizer", strings.ReplaceAll(db.Path, "'", "''"), accessMode)); err != nil {
		return nil, errors.Join(err, pool.Close())
	}
	return pool, nil
}

// Query reads the file with the driver. A running sync has the file to itself,
// so then the query goes through it.
func (db *DuckDB) Query(query string) ([][]string, error) {
	if slices.ContainsFunc(db.syncs, (*Process).Running) {
		return db.queryThroughMillrace(query)
	}
	pool, err := db.Open("read_only")
	if err != nil {
		return nil, err
	}
	defer pool.Close()
	return queryTexts(pool, query)
}

func (db *DuckDB) queryThroughMillrace(query string) ([][]string, error) {
	command := Millrace(filepath.Dir(db.Path), "sql", "--on", db.URL(), "--format", "csv", "-")
	command.Stdin = strings.NewReader(query)
	output, err := command.Output()
	if exit, failed := errors.AsType[*exec.ExitError](err); failed {
		return nil, fmt.Errorf("millrace sql: %w: %s", err, exit.Stderr)
	} else if err != nil {
		return nil, err
	}
	rows, err := csv.NewReader(strings.NewReader(string(output))).ReadAll()
	return rows[min(1, len(rows)):], err
}

func queryTexts(pool *sql.DB, query string) ([][]string, error) {
	rows, err := pool.Query(query)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	columns, err := rows.Columns()
	if err != nil {
		return nil, err
	}
	var result [][]string
	for rows.Next() {
		row, into := make([]string, len(columns)), make([]any, len(columns))
		for i := range row {
			into[i] = &row[i]
		}
		if err := rows.Scan(into...); err != nil {
			return nil, err
		}
		result = append(result, row)
	}
	return result, rows.Err()
}

const (
	duckDBInstant = "CASE WHEN isfinite(@) THEN epoch_us(@)::VARCHAR ELSE @::VARCHAR END"
	duckDBClock   = "(hour(@) * 3600000000 + minute(@) * 60000000 + microsecond(@))::VARCHAR"
)

var duckDBReadings = map[string]reading{
	"BLOB":                     {sql: "lower(hex(@))"},
	"DECIMAL":                  {"@::VARCHAR", Decimal},
	"FLOAT":                    {"@::VARCHAR", Float32},
	"DOUBLE":                   {"@::VARCHAR", Float64},
	"DATE":                     {sql: "CASE WHEN isfinite(@) THEN (@ - DATE '1970-01-01')::VARCHAR ELSE @::VARCHAR END"},
	"TIME":                     {sql: duckDBClock},
	"TIMESTAMP":                {sql: duckDBInstant},
	"TIMESTAMP WITH TIME ZONE": {sql: duckDBInstant},
	"INTERVAL":                 {sql: "(year(@) * 12 + month(@)) || ' ' || day(@) || ' ' || " + duckDBClock},
}

// Describe implements Database.
func (db *DuckDB) Describe() ([]Table, error) {
	rows, err := db.Query(`SELECT schema_name, table_name, column_name, data_type FROM duckdb_columns()
		WHERE database_name = current_database() AND NOT internal AND schema_name <> '_millrace' ORDER BY 1, 2, column_index`)
	return gather(rows, func(row []string) Table {
		return Table{From: quote(row[0]) + "." + quote(row[1]), Array: func(expressions []string) string {
			return "to_json([" + strings.Join(expressions, ", ") + "])::VARCHAR"
		}}
	}, func(row []string) Column {
		family, _, _ := strings.Cut(row[3], "(")
		r, known := duckDBReadings[family]
		if !known {
			r.sql = "(@::VARCHAR || '')" // a plain cast would leave JSON to be embedded as JSON
		}
		return r.column(row[2], row[3])
	}), err
}
