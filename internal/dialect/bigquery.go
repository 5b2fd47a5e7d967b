package dialect

import (
	"fmt"
	"math"
	"strings"
	"unicode"

	"github.com/millrace/millrace/internal/change"
	"github.com/millrace/millrace/internal/sqltext"
)

// bigQueryMaxText leaves room for other columns in a row, which may have 50 MB when it is loaded from Parquet.
const bigQueryMaxText = 16 << 20

// BigQuery is that warehouse's dialect. A schema is a dataset there.
var BigQuery = register(&Dialect{
	Name:          "bigquery",
	DefaultSchema: "public",
	MaxName:       300,
	Fold:          strings.ToLower, // only columns ignore case, unless the dataset is set to
	Usual:         func(name string) string { return name },
	Quote:         func(name string) string { return "`" + bigQueryNameEscaper.Replace(name) + "`" },
	Literal:       bigQueryLiteral,
	TypeName:      bigQueryType,
	Unfit:         bigQueryUnfit,
	Same:          bigQuerySame,
	Cast:          bigQueryCasts.cast,
	Replace:       func(table, query string) []string { return []string{bigQueryRecreate(table, query)} },
	JSONField: func(object, name string, t change.Type) string {
		return bigQueryCasts.cast("JSON_VALUE("+object+", "+bigQueryLiteral(`$."`+name+`"`)+")", textType, t)
	},
	ViewsBindByName: true,
	Lexicon:         sqltext.BigQuery,
	Functions:       bigQueryFunctions,
	Statements:      bigQueryStatements,
	Describe:        bigQueryDescribe,
	Databases:       true,
	Cloud:           &Cloud{Transactions: RowChanges, MostTables: 100, MaxScript: 1_000_000, MaxText: bigQueryMaxText, CreateScratch: "CREATE TABLE", Merges: true, Recreate: bigQueryRecreate},
	legal:           bigQueryName,
	equal: func(a, b string, t change.Type) string {
		if isFloat(t) { // NaN equals nothing
			return bigQuerySame(a, b, t)
		}
		return ""
	},
	apart: func(expression string, t change.Type) string {
		if isFloat(t) || t.Kind == change.JSON {
			return "TO_JSON_STRING(" + expression + ")"
		}
		return expression
	},
	spell: spellZone,
})

// Its INTERVAL cannot be loaded from a file.
var bigQueryTypes = typeTable{
	change.Text: "STRING", change.JSON: "JSON", change.Bytes: "BYTES", change.Bool: "BOOL",
	change.Int16: "INT64", change.Int32: "INT64", change.Int64: "INT64", change.Float32: "FLOAT64", change.Float64: "FLOAT64",
	change.Date: "DATE", change.Time: "TIME", change.Timestamp: "DATETIME", change.TimestampTZ: "TIMESTAMP",
}

// bigQueryType gives a decimal no size, which CAST refuses and a query's result forgets.
func bigQueryType(t change.Type) string {
	const numericDigits, numericScale = 29, 9
	switch {
	case t.Kind != change.Decimal:
		return bigQueryTypes.name(t)
	case t.Precision-t.Scale <= numericDigits && t.Scale <= numericScale:
		return "NUMERIC"
	}
	return "BIGNUMERIC"
}

var bigQueryCasts = conversions{
	types: bigQueryTypes, typeName: bigQueryType,
	fromHex: "FROM_HEX(%s)", toHex: `'\\x' || TO_HEX(%s)`, fromJSON: "PARSE_JSON(%s, wide_number_mode => 'round')", toJSON: "TO_JSON_STRING(%s)",
	print: bigQueryPrint,
}

// bigQueryPrint gives values their one text form. CAST drops a decimal's last zeros, and gives a fraction of a second three or six digits.
func bigQueryPrint(expression string, t change.Type) string {
	switch t.Kind {
	case change.Decimal:
		return fmt.Sprintf("FORMAT('%%.%df', %s)", t.Scale, expression)
	case change.Float32, change.Float64:
		return "REPLACE(REPLACE(CAST(" + expression + " AS STRING), 'nan', 'NaN'), 'inf', 'Infinity')"
	case change.Time:
		return "FORMAT_TIME('%H:%M:%E*S', " + expression + ")"
	case change.Timestamp:
		return "FORMAT_DATETIME('%E4Y-%m-%d %H:%M:%E*S', " + expression + ")"
	case change.TimestampTZ:
		return "FORMAT_TIMESTAMP('%E4Y-%m-%d %H:%M:%E*S+00', " + expression + ", 'UTC')"
	default:
		return ""
	}
}

func bigQueryUnfit(v *change.Vector, report func(row int, reason string)) {
	limits{vendor: "BigQuery", types: bigQueryTypes, text: bigQueryMaxText, bytes: bigQueryMaxText}.unfit(v, report)
	for row := 0; isFloat(v.Type) && row < v.Len(); row++ {
		if v.States[row] == change.Value && v.Float(row) == 0 && math.Signbit(v.Float(row)) {
			report(row, "BigQuery stores no negative zero")
		}
	}
}

// bigQuerySame is an equality, without which a correlated subquery cannot become a join.
func bigQuerySame(a, b string, _ change.Type) string {
	return "TO_JSON_STRING(" + a + ") = TO_JSON_STRING(" + b + ")"
}

var (
	bigQueryNameEscaper = strings.NewReplacer(`\`, `\\`, "`", "\\`", "\n", `\n`, "\r", `\r`)
	bigQueryEscaper     = strings.NewReplacer(`\`, `\\`, "'", `\'`, "\n", `\n`, "\r", `\r`, "\x00", `\x00`)
)

func bigQueryLiteral(text string) string { return "'" + bigQueryEscaper.Replace(text) + "'" }

func bigQueryName(name string, of Part) string {
	name = replacing(name, func(r rune) bool {
		switch {
		case of == OfSchema:
			return r < unicode.MaxASCII && (unicode.IsLetter(r) || unicode.IsDigit(r))
		case of == OfColumn && strings.ContainsRune("&%=+:'<>#|", r):
			return true
		}
		return r == ' ' || unicode.In(r, unicode.L, unicode.M, unicode.N, unicode.Pc, unicode.Pd)
	})
	for _, reserved := range []string{"_PARTITION", "_TABLE_", "_FILE_", "_ROW_TIMESTAMP", "__ROOT__", "_COLIDENTIFIER", "_CHANGE_", "_FIELD_"} {
		if of == OfColumn && strings.HasPrefix(strings.ToUpper(name), reserved) {
			return "c" + name
		}
	}
	return name
}

func bigQueryRecreate(table, query string) string {
	return "CREATE OR REPLACE TABLE " + table + " AS\n" + query
}
