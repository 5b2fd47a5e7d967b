package dialect

import (
	"fmt"
	"strings"
	"time"

	"github.com/millrace/millrace/internal/change"
	"github.com/millrace/millrace/internal/sqltext"
)

const snowflakeMaxText = 16 << 20

// Snowflake is that warehouse's dialect.
var Snowflake = register(&Dialect{
	Name:          "snowflake",
	DefaultSchema: PublicSchema,
	MaxName:       255,
	Fold:          snowflakeName,
	Usual:         strings.ToUpper,
	Quote:         func(name string) string { return doubleQuote(snowflakeName(name)) },
	Literal:       snowflakeLiteral,
	TypeName:      snowflakeTypes.name,
	Unfit:         limits{vendor: "Snowflake", types: snowflakeTypes, text: snowflakeMaxText, bytes: 8 << 20}.unfit,
	Same: func(a, b string, t change.Type) string {
		if isFloat(t) { // the text has too few digits, and the number no sign of zero
			return "EQUAL_NULL(" + a + ", " + b + ") AND EQUAL_NULL(TO_VARCHAR(" + a + "), TO_VARCHAR(" + b + "))"
		}
		return "EQUAL_NULL(" + a + ", " + b + ")"
	},
	Cast:    snowflakeCasts.cast,
	Replace: func(table, query string) []string { return []string{snowflakeRecreate(table, query)} },
	JSONField: func(object, name string, t change.Type) string {
		return snowflakeCasts.cast("CAST(GET(PARSE_JSON("+object+"), "+snowflakeLiteral(name)+") AS VARCHAR)", textType, t)
	},
	ViewsBindByName: true,
	// It refuses these as a column's name even in quotes.
	SystemColumns: []string{"CURRENT_DATE", "CURRENT_TIME", "CURRENT_TIMESTAMP", "CURRENT_USER", "LOCALTIME", "LOCALTIMESTAMP", "CONSTRAINT"},
	Lexicon:       sqltext.Snowflake,
	Functions:     snowflakeFunctions,
	Statements:    snowflakeStatements,
	Describe:      snowflakeDescribe,
	Databases:     true,
	Cloud: &Cloud{
		Transactions: RowChanges, MaxScript: 1_000_000, MaxText: snowflakeMaxText, CreateScratch: "CREATE TRANSIENT TABLE", Merges: true, Recreate: snowflakeRecreate,
		Credits: snowflakeCredits,
		// COPY GRANTS would keep the schema's future grants from a new table.
		Create:  func(table, query string) string { return "CREATE OR REPLACE TABLE " + table + " AS\n" + query },
		Schemas: "SELECT schema_name FROM information_schema.schemata",
		Columns: func(schema string) string {
			return "SELECT table_name, column_name FROM information_schema.columns WHERE table_schema = " + snowflakeLiteral(snowflakeName(schema))
		},
	},
	legal: func(name string, _ Part) string { return snowflakeName(name) },
	apart: func(expression string, t change.Type) string {
		if isFloat(t) {
			return expression + ", TO_VARCHAR(" + expression + ")"
		}
		return expression
	},
	spell: func(v *change.Vector, row int) string {
		if isFloat(v.Type) {
			return strings.Replace(v.Text(row), "Infinity", "inf", 1)
		}
		return spellZone(v, row)
	},
})

// Its integers all have 38 digits, and its floats 64 bits. Plain TIMESTAMP depends on a setting.
var snowflakeTypes = typeTable{
	change.Text: "VARCHAR", change.JSON: "VARIANT", change.Bytes: "BINARY", change.Bool: "BOOLEAN",
	change.Int16: "BIGINT", change.Int32: "BIGINT", change.Int64: "BIGINT", change.Float32: "FLOAT", change.Float64: "FLOAT", change.Decimal: "NUMBER",
	change.Date: "DATE", change.Time: "TIME", change.Timestamp: "TIMESTAMP_NTZ", change.TimestampTZ: "TIMESTAMP_TZ",
}

var snowflakeCasts = conversions{
	types: snowflakeTypes, typeName: snowflakeTypes.name,
	fromHex: "TO_BINARY(%s, 'HEX')", toHex: `'\\x' || HEX_ENCODE(%s, 0)`, fromJSON: "PARSE_JSON(%s)", toJSON: "TO_JSON(%s)",
	print: func(expression string, t change.Type) string {
		format, timed := map[change.Kind]string{ // the session's own lose the fraction
			change.Time: "HH24:MI:SS.FF6", change.Timestamp: "YYYY-MM-DD HH24:MI:SS.FF6", change.TimestampTZ: "YYYY-MM-DD HH24:MI:SS.FF6TZH:TZM",
		}[t.Kind]
		if !timed {
			return ""
		}
		return "TO_CHAR(" + expression + ", '" + format + "')"
	},
}

// snowflakeName raises the names that Millrace gives, so that they need no quotes here either.
func snowflakeName(name string) string {
	if strings.HasPrefix(name, "_mr_") || name == "_millrace" {
		return strings.ToUpper(name)
	}
	return name
}

var snowflakeEscaper = strings.NewReplacer(`\`, `\\`, "'", "''", "\x00", `\x00`)

func snowflakeLiteral(text string) string { return "'" + snowflakeEscaper.Replace(text) + "'" }

func snowflakeRecreate(table, query string) string {
	return "CREATE OR REPLACE TABLE " + table + " COPY GRANTS AS\n" + query
}

func snowflakeCredits(from, to time.Time) string {
	return fmt.Sprintf(`SELECT query_tag, sum(credits_attributed_compute + coalesce(credits_used_query_acceleration, 0))
FROM snowflake.account_usage.query_attribution_history
WHERE start_time BETWEEN CAST('%s' AS TIMESTAMP_TZ) AND CAST('%s' AS TIMESTAMP_TZ) AND query_tag LIKE '{"app":"millrace",%%' GROUP BY query_tag`,
		from.UTC().Format(time.RFC3339), to.UTC().Format(time.RFC3339))
}
