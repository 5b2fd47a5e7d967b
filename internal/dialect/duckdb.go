package dialect

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/millrace/millrace/internal/change"
)

// DuckDBCatalog is the name under which a DuckDB file is attached. Were it
// the file's own, shop.duckdb and a schema shop would be ambiguous.
const DuckDBCatalog = "millrace_db"

// DuckDB is the dialect of the embedded warehouse.
var DuckDB = register(&Dialect{
	Name:          "duckdb",
	DefaultSchema: "main",
	MaxName:       1024,
	Fold:          foldASCII,
	Usual:         foldASCII,
	Quote:         doubleQuote,
	Literal:       duckDBLiteral,
	TypeName:      duckDBType,
	Unfit:         duckDBUnfit,
	Same: func(a, b string, t change.Type) string {
		switch t.Kind {
		case change.Float32, change.Float64, change.Interval, change.JSON:
			return "CAST(" + a + " AS VARCHAR) IS NOT DISTINCT FROM CAST(" + b + " AS VARCHAR)"
		default:
			return a + " IS NOT DISTINCT FROM " + b
		}
	},
	Replace: func(table, query string) []string {
		return []string{"CREATE OR REPLACE TABLE " + table + " AS\n" + query}
	},
	Cast:             duckDBCast,
	Describe:         duckDBDescribe,
	JSONField:        duckDBField,
	Functions:        duckDBFunctions,
	Databases:        true,
	Database:         DuckDBCatalog,
	RowID:            "rowid",
	SystemColumns:    []string{"rowid"},
	ViewsBindByName:  true,
	DeletesPinMemory: true,
	spell:            duckDBText,
	catalogOf: func(schema string) string {
		if slices.Contains([]string{"temp", "system", "memory", DuckDBCatalog}, strings.ToLower(schema)) {
			return DuckDBCatalog
		}
		return ""
	},
})

var duckDBTypes = map[change.Kind]string{
	change.Text: "VARCHAR", change.JSON: "JSON", change.Bytes: "BLOB", change.Bool: "BOOLEAN",
	change.Int16: "SMALLINT", change.Int32: "INTEGER", change.Int64: "BIGINT",
	change.Float32: "FLOAT", change.Float64: "DOUBLE",
	change.Date: "DATE", change.Time: "TIME", change.Timestamp: "TIMESTAMP", change.TimestampTZ: "TIMESTAMPTZ",
	change.Interval: "INTERVAL", change.UUID: "UUID",
}

func duckDBType(t change.Type) string {
	if t.Kind == change.Decimal {
		return fmt.Sprintf("DECIMAL(%d,%d)", t.Precision, t.Scale)
	}
	return duckDBTypes[t.Kind]
}

// foldASCII lowers A to Z only: DuckDB tells É from é.
func foldASCII(name string) string {
	return strings.Map(func(r rune) rune {
		if r >= 'A' && r <= 'Z' {
			return r + 'a' - 'A'
		}
		return r
	}, name)
}

func duckDBLiteral(text string) string { return spellNUL(singleQuote(text), "'") }

// duckDBCast goes by way of text where the parser knows no cast.
func duckDBCast(expression string, from, to change.Type) string {
	if from.Kind != change.Text && !to.Holds(from) {
		expression = "CAST(" + expression + " AS VARCHAR)"
	}
	return "CAST(" + expression + " AS " + duckDBType(to) + ")"
}

func duckDBText(v *change.Vector, row int) string {
	switch v.Type.Kind {
	case change.Bytes: // each byte needs an escape of its own
		var text []byte
		for _, b := range v.Bytes(row) {
			text = fmt.Appendf(text, `\x%02x`, b)
		}
		return string(text)
	case change.Date, change.Timestamp, change.TimestampTZ:
		text, bc := strings.CutSuffix(v.Text(row), " BC")
		if !bc {
			return text
		}
		day, clock, _ := strings.Cut(text, " ")
		return strings.TrimSpace(day + " (BC) " + clock)
	case change.Interval:
		months, days, micros := v.Wides[row].Interval()
		return fmt.Sprintf("%d months %d days %d microseconds", months, days, micros)
	default:
		return v.Text(row)
	}
}

func duckDBField(object, name string, t change.Type) string {
	text := duckDBFunctions.MemberText(object, []Step{{Key: name}})
	switch t.Kind {
	case change.Bytes:
		return "unhex(substr(" + text + ", 3))"
	case change.Date, change.Timestamp, change.TimestampTZ:
		text = "regexp_replace(" + text + `, '^(\S+)(.*) BC$', '\1 (BC)\2')`
	case change.Interval:
		text = "replace(" + text + ", '+', '')"
	default:
	}
	return "CAST(" + text + " AS " + duckDBType(t) + ")"
}

func duckDBUnfit(v *change.Vector, report func(row int, reason string)) {
	for _, row := range slices.Sorted(maps.Keys(v.Outliers)) {
		report(row, duckDBType(v.Type)+" cannot hold this value")
	}
	reportInvalidUTF8(v, report)
}

func reportInvalidUTF8(v *change.Vector, report func(row int, reason string)) {
	if v.Type.Kind != change.Text && v.Type.Kind != change.JSON {
		return
	}
	// Valid data may still be cut between rows in the middle of a character.
	allValid := utf8.Valid(v.Data)
	for _, end := range v.Ends {
		allValid = allValid && (end == len(v.Data) || utf8.RuneStart(v.Data[end]))
	}
	if allValid {
		return
	}
	for row, state := range v.States {
		if state == change.Value && !utf8.Valid(v.Bytes(row)) {
			report(row, "the text is not valid UTF-8")
		}
	}
}
