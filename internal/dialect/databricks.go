package dialect

import (
	"strings"
	"unicode"

	"github.com/millrace/millrace/internal/change"
	"github.com/millrace/millrace/internal/sqltext"
)

// databricksMaxText keeps a row within what a result can carry.
const databricksMaxText = 16 << 20

// Columns are mapped so that their names may have any character, and a zoneless timestamp can be added later.
const databricksOptions = " TBLPROPERTIES ('delta.columnMapping.mode' = 'name', 'delta.feature.timestampNtz' = 'supported')"

// Databricks is the dialect of its SQL warehouses, with Unity Catalog and Delta tables.
var Databricks = register(&Dialect{
	Name:          "databricks",
	DefaultSchema: "default",
	MaxName:       255,
	Fold:          strings.ToLower,
	Usual:         strings.ToLower,
	Quote:         func(name string) string { return "`" + strings.ReplaceAll(name, "`", "``") + "`" },
	Literal:       databricksLiteral,
	TypeName:      databricksTypes.name,
	Unfit:         limits{vendor: "Databricks", types: databricksTypes, text: databricksMaxText, bytes: databricksMaxText}.unfit,
	Same: func(a, b string, t change.Type) string {
		if isFloat(t) {
			a, b = "CAST("+a+" AS STRING)", "CAST("+b+" AS STRING)"
		}
		return a + " <=> " + b
	},
	Cast:    databricksCasts.cast,
	Replace: func(table, query string) []string { return []string{databricksRecreate(table, query)} },
	JSONField: func(object, name string, t change.Type) string {
		return databricksCasts.cast("try_element_at(from_json("+object+", 'MAP<STRING, STRING>'), "+databricksLiteral(name)+")", textType, t)
	},
	ViewsBindByName: true,
	SystemColumns:   []string{"_change_type", "_commit_version", "_commit_timestamp", "_metadata"},
	Lexicon:         sqltext.Databricks,
	Functions:       databricksFunctions,
	Statements:      databricksStatements,
	Describe:        databricksDescribe,
	Databases:       true,
	Cloud: &Cloud{
		Transactions: OneStatement, MaxText: databricksMaxText, CreateScratch: "CREATE TABLE", TableOptions: databricksOptions,
		Merges: true, Recreate: databricksRecreate,
		Overwrite: func(table, columns, query string) string {
			return "INSERT OVERWRITE TABLE " + table + " (" + columns + ") " + query
		},
		Schemas: "SELECT schema_name FROM information_schema.schemata",
		Columns: func(schema string) string {
			return "SELECT table_name, column_name FROM information_schema.columns WHERE table_schema = " + databricksLiteral(strings.ToLower(schema))
		},
	},
	legal: databricksName,
	apart: func(expression string, t change.Type) string {
		if isFloat(t) {
			return "CAST(" + expression + " AS STRING)"
		}
		return expression
	},
	spell: spellZone,
})

// It has no TIME, and its intervals cannot mix months with days.
var databricksTypes = typeTable{
	change.Text: "STRING", change.Bytes: "BINARY", change.Bool: "BOOLEAN",
	change.Int16: "SMALLINT", change.Int32: "INT", change.Int64: "BIGINT", change.Float32: "FLOAT", change.Float64: "DOUBLE", change.Decimal: "DECIMAL",
	change.Date: "DATE", change.Timestamp: "TIMESTAMP_NTZ", change.TimestampTZ: "TIMESTAMP",
}

var databricksCasts = conversions{
	types: databricksTypes, typeName: databricksTypes.name, fromHex: "unhex(%s)", toHex: `'\\x' || lower(hex(%s))`,
	print: func(expression string, t change.Type) string {
		if t.Kind == change.TimestampTZ { // whose text has no zone, and sessions are in UTC
			return "CAST(" + expression + " AS STRING) || '+00'"
		}
		return ""
	},
}

// Two quotes would end one constant and begin the next, and ${name} is replaced before a statement is parsed.
var databricksEscaper = strings.NewReplacer(`\`, `\\`, "'", `\'`, "\x00", `\u0000`, "${", `\u0024{`)

func databricksLiteral(text string) string { return "'" + databricksEscaper.Replace(text) + "'" }

func databricksName(name string, of Part) string {
	if name = strings.ReplaceAll(name, "${", "_{"); of == OfColumn {
		return name
	}
	return replacing(strings.ToLower(name), func(r rune) bool { return !unicode.IsControl(r) && !strings.ContainsRune(". /", r) })
}

func databricksRecreate(table, query string) string {
	return "CREATE OR REPLACE TABLE " + table + databricksOptions + " AS\n" + query
}
