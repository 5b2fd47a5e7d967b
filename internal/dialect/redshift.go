package dialect

import (
	"encoding/json"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/millrace/millrace/internal/change"
	"github.com/millrace/millrace/internal/sqltext"
)

const redshiftMaxText = 65535

// Redshift is that warehouse's dialect.
var Redshift = register(&Dialect{
	Name:          "redshift",
	DefaultSchema: "public",
	MaxName:       127,
	Fold:          foldASCII,
	Usual:         foldASCII,
	Quote:         doubleQuote,
	Literal:       redshiftLiteral,
	TypeName:      redshiftTypeName,
	Unfit:         limits{vendor: "Redshift", types: redshiftTypes, text: redshiftMaxText, bytes: 1_024_000, noZeroByte: true}.unfit,
	Same:          redshiftSame,
	Cast:          redshiftCast,
	JSONField: func(object, name string, t change.Type) string {
		// It gives the empty text for a member that is missing.
		key, _ := json.Marshal(name) // a string always encodes
		return redshiftCast("CASE WHEN STRPOS("+object+", "+redshiftLiteral(string(key)+":")+") > 0 THEN JSON_EXTRACT_PATH_TEXT("+
			object+", "+redshiftLiteral(name)+") END", textType, t)
	},
	SystemColumns: []string{"oid", "tableoid", "xmin", "xmax", "cmin", "cmax", "ctid", "insertxid", "deletexid"},
	Lexicon:       sqltext.Redshift,
	Functions:     redshiftFunctions,
	Statements:    redshiftStatements,
	Describe:      redshiftDescribe,
	Databases:     true,
	Replace:       redshiftReplace,
	Cloud: &Cloud{
		Transactions: Everything, MaxText: redshiftMaxText, CreateScratch: "CREATE TABLE",
		Lock:    func(table string) string { return "LOCK " + table },
		Schemas: "SELECT nspname FROM pg_catalog.pg_namespace",
		Columns: func(schema string) string {
			return "SELECT table_name, column_name FROM pg_catalog.svv_columns WHERE table_schema = " + redshiftLiteral(foldASCII(schema))
		},
	},
	legal: redshiftName,
	equal: func(a, b string, t change.Type) string {
		if isRedshiftText(t) {
			return a + " = " + b + " AND OCTET_LENGTH(" + a + ") = OCTET_LENGTH(" + b + ")"
		}
		return ""
	},
	apart: func(expression string, t change.Type) string {
		switch {
		case isRedshiftText(t):
			return expression + ", OCTET_LENGTH(" + expression + ")"
		case isFloat(t):
			return expression + ", CAST(" + expression + " AS VARCHAR)"
		}
		return expression
	},
	spell: redshiftSpell,
})

// Its TEXT and its bare VARCHAR hold 256 bytes.
var redshiftTypes = typeTable{
	change.Text: "VARCHAR(65535)", change.JSON: "SUPER", change.Bytes: "VARBYTE(1024000)", change.Bool: "BOOLEAN",
	change.Int16: "SMALLINT", change.Int32: "INTEGER", change.Int64: "BIGINT", change.Float32: "REAL", change.Float64: "DOUBLE PRECISION", change.Decimal: "DECIMAL",
	change.Date: "DATE", change.Time: "TIME", change.Timestamp: "TIMESTAMP", change.TimestampTZ: "TIMESTAMPTZ",
}

// redshiftTypeName avoids DECIMAL(19), which has 64 bits and so lacks the largest numbers of that many digits.
func redshiftTypeName(t change.Type) string {
	if t.Precision == 19 {
		t.Precision++
	}
	return redshiftTypes.name(t)
}

var redshiftCasts = conversions{
	types: redshiftTypes, typeName: redshiftTypeName,
	fromHex: "TO_VARBYTE(%s, 'hex')", toHex: `'\\x' || TO_HEX(%s)`, fromJSON: "JSON_PARSE(%s)", toJSON: "JSON_SERIALIZE(%s)",
	print: func(expression string, t change.Type) string {
		if t.Kind == change.Bool {
			return "CASE WHEN " + expression + " THEN 'true' WHEN NOT " + expression + " THEN 'false' END"
		}
		return ""
	},
}

// redshiftCast goes from text to BOOLEAN by way of a number, since only a constant has that cast. Other words fail there.
func redshiftCast(expression string, from, to change.Type) string {
	if to.Kind != change.Bool || from.Kind == change.Bool || slices.Contains([]string{"NULL", "'true'", "'false'"}, expression) {
		return redshiftCasts.cast(expression, from, to)
	}
	if !isRedshiftText(from) {
		expression = redshiftCasts.text(expression, from)
	}
	return "CAST(CAST(CASE LOWER(" + expression + ") WHEN 'true' THEN '1' WHEN 't' THEN '1' WHEN 'false' THEN '0' WHEN 'f' THEN '0' ELSE " +
		expression + " END AS INTEGER) AS BOOLEAN)"
}

// redshiftSpell gives the largest REAL all its digits: read as a double first, its short form is too large.
func redshiftSpell(v *change.Vector, row int) string {
	if v.Type.Kind == change.Float32 && math.Abs(v.Float(row)) == math.MaxFloat32 {
		return strconv.FormatFloat(v.Float(row), 'e', -1, 64)
	}
	return spellZone(v, row)
}

// redshiftName has no # at the start of a table's, which would make that temporary.
func redshiftName(name string, of Part) string {
	if of == OfTable && strings.HasPrefix(name, "#") {
		name = "_" + name[1:]
	}
	return replacing(foldASCII(name), func(r rune) bool { return !unicode.IsControl(r) })
}

// isRedshiftText tells the types whose comparisons overlook blanks at the end.
func isRedshiftText(t change.Type) bool { return redshiftTypes.name(t) == redshiftTypes[change.Text] }

// redshiftSame avoids OR, which would make the join a nested loop.
func redshiftSame(a, b string, t change.Type) string {
	same := func(format string) string {
		return strings.ReplaceAll(format, "@", a) + " = " + strings.ReplaceAll(format, "@", b)
	}
	switch {
	case isRedshiftText(t):
		return same("COALESCE(@, '')") + " AND " + same("COALESCE(OCTET_LENGTH(@), -1)")
	case t.Kind == change.Bytes:
		return same("COALESCE(@, CAST('' AS VARBYTE))") + " AND " + same("COALESCE(OCTET_LENGTH(@), -1)")
	case isFloat(t):
		return same("COALESCE(@, 0)") + " AND " + same("COALESCE(CAST(@ AS VARCHAR), '')")
	}
	return same("COALESCE(" + redshiftCasts.text("@", t) + ", '')")
}

var redshiftEscaper = strings.NewReplacer(`\`, `\\`, "'", "''")

// redshiftLiteral doubles backslashes, which escape in every constant there.
func redshiftLiteral(text string) string {
	return spellNUL("'"+redshiftEscaper.Replace(text)+"'", "'")
}
