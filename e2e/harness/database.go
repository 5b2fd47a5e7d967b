package harness

import (
	"encoding/json"
	"fmt"
	"math"
	"math/big"
	"strconv"
	"strings"
)

// Database is either end of a sync, as the oracle reads it.
type Database interface {
	// URL is how a sync names it.
	URL() string
	// Query returns a result whose columns are all text, and never NULL.
	Query(query string) ([][]string, error)
	// Describe lists the tables that hold users' rows.
	Describe() ([]Table, error)
}

// Source is a database that a test writes to. Its methods fail the test on any error.
type Source interface {
	Database
	// CreateSchema makes a schema for one scenario.
	CreateSchema(name string)
	// ExecIn runs each script as a transaction, with bare names in the schema.
	ExecIn(schema string, scripts ...string)
}

// Target is a warehouse. It can be read while a sync writes to it.
type Target interface {
	Database
	// WrittenBy tells of a sync that has started, for a target that can then
	// be read only through it.
	WrittenBy(sync *Process)
}

// Table is a table with the SQL that reads it.
type Table struct {
	// Name is SCHEMA.TABLE, unquoted.
	Name    string
	Columns []Column
	// From follows FROM in a query of the table's own rows.
	From string
	// Array returns SQL for the text of a JSON array of the expressions.
	Array func(expressions []string) string
}

// Column is a column with the SQL that reads it.
type Column struct {
	Name string
	// Type is the database's own name for the type.
	Type string
	// Canonical is SQL for the value as text in the column's Form.
	Canonical string
	Form      Form
}

// Form says how SQL prints a value for comparison.
type Form int

// The forms. Exact is the same text in every database: true and false; bytes in
// lower-case hex; dates as days, and times and timestamps as microseconds, since
// 1970 or midnight, or else infinity and -infinity; intervals as "months days
// microseconds"; anything else as the source prints it. The others are numbers
// in any notation.
const (
	Exact Form = iota
	Decimal
	Float32
	Float64
)

func (f Form) normalize(text string) string {
	switch f {
	case Decimal:
		if number, ok := new(big.Rat).SetString(text); ok {
			return number.RatString()
		}
	case Float32, Float64:
		bits := map[Form]int{Float32: 32, Float64: 64}[f]
		if number, err := strconv.ParseFloat(text, bits); err == nil {
			return strconv.FormatFloat(number, 'g', -1, 64)
		} else if text == "-nan" {
			return fmt.Sprint(math.NaN())
		}
	case Exact:
	}
	return text
}

// multiset counts rows.
type multiset map[string]int

// readRows reads tables in one statement, and so as of one moment.
func readRows(db Database, tables []Table) ([]multiset, error) {
	selects, contents := make([]string, len(tables)), make([]multiset, len(tables))
	for i, table := range tables {
		var expressions []string
		for _, c := range table.Columns {
			expressions = append(expressions, c.Canonical)
		}
		selects[i], contents[i] = fmt.Sprintf("SELECT '%d' AS a, %s AS b FROM %s", i, table.Array(expressions), table.From), multiset{}
	}
	if len(tables) == 0 {
		return nil, nil
	}
	rows, err := db.Query(strings.Join(selects, " UNION ALL "))
	if err != nil {
		return nil, err
	}
	for _, row := range rows {
		i, err := strconv.Atoi(row[0])
		if err != nil {
			return nil, err
		}
		var fields []*string
		if err := json.Unmarshal([]byte(row[1]), &fields); err != nil {
			return nil, err
		}
		contents[i][rowText(tables[i].Columns, fields)]++
	}
	return contents, nil
}

// rowText has a line for each field.
func rowText(columns []Column, fields []*string) string {
	var text []byte
	for i, field := range fields {
		if field == nil {
			text = append(text, "NULL\n"...)
		} else {
			text = append(strconv.AppendQuote(text, columns[i].Form.normalize(*field)), '\n')
		}
	}
	return string(text)
}

// gather makes tables of catalog rows: schema, table, column, type and maybe more.
func gather(rows [][]string, table func(row []string) Table, column func(row []string) Column) []Table {
	var tables []Table
	for _, row := range rows {
		if name := row[0] + "." + row[1]; len(tables) == 0 || tables[len(tables)-1].Name != name {
			t := table(row)
			t.Name = name
			tables = append(tables, t)
		}
		last := &tables[len(tables)-1]
		last.Columns = append(last.Columns, column(row))
	}
	return tables
}

func quote(name string) string { return `"` + strings.ReplaceAll(name, `"`, `""`) + `"` }

// reading is how a type is read; @ stands for the column.
type reading struct {
	sql  string
	form Form
}

func (r reading) column(name, typeName string) Column {
	return Column{Name: name, Type: typeName, Canonical: strings.ReplaceAll(r.sql, "@", quote(name)), Form: r.form}
}
