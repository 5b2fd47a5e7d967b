package dialect

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/millrace/millrace/internal/change"
)

// PostgresServer is what differs between PostgreSQL warehouses.
type PostgresServer struct {
	Major int
	// MoneyScale is the number of decimals in the database's currency.
	MoneyScale int
	// PlainMoney says that money prints as in the C locale.
	PlainMoney bool
}

const postgresName = "postgres"

// Postgres is the dialect of a recent PostgreSQL with default settings.
var Postgres = register(PostgresServer{Major: 18, MoneyScale: 2, PlainMoney: true}.Dialect())

// Dialect returns the server's dialect.
func (s PostgresServer) Dialect() *Dialect {
	return &Dialect{
		Name:          postgresName,
		DefaultSchema: "public",
		MaxName:       63,
		Fold:          func(name string) string { return name },
		Usual:         foldASCII,
		Quote:         doubleQuote,
		Literal:       postgresLiteral,
		TypeName:      s.typeName,
		Unfit:         s.unfit,
		// IS NOT DISTINCT FROM cannot be hashed, and some types have no equality.
		Same: func(a, b string, t change.Type) string {
			return "coalesce('=' || " + s.asText(a, t) + ", '') = coalesce('=' || " + s.asText(b, t) + ", '')"
		},
		Cast:      s.cast,
		Widens:    s.widens,
		Functions: s.functions(),
		Replace:   postgresReplace,
		Describe:  postgresDescribe,
		JSONField: func(object, name string, t change.Type) string {
			return s.cast("("+object+" ->> "+postgresLiteral(name)+")", change.Type{Kind: change.Text}, t)
		},
		// Without an identity, a table that some publication covers refuses deletes.
		AfterCreate:   func(table string) string { return "ALTER TABLE " + table + " REPLICA IDENTITY FULL" },
		SinkSettings:  postgresSinkSettings,
		BeginSnapshot: "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY",
		Savepoints:    true,
		Bytewise:      ` COLLATE "C"`,
		RowID:         "ctid",
		SystemColumns: []string{"ctid", "tableoid", "xmin", "xmax", "cmin", "cmax"},
		IndexKeys:     true,
		CostlyDDL:     true,
	}
}

// A commit must be durable before the source hears of it. The planner's default
// costs are those of a spinning disk, and would have it scan for a few keys.
const postgresSinkSettings = `SELECT pg_catalog.set_config(name, value, false) FROM (VALUES
	('search_path', 'pg_catalog'), ('default_transaction_isolation', 'read committed'), ('row_security', 'off'), ('xmloption', 'content'),
	('synchronous_commit', CASE pg_catalog.current_setting('synchronous_commit') WHEN 'off' THEN 'local' ELSE pg_catalog.current_setting('synchronous_commit') END),
	('jit', 'off'), ('random_page_cost', '1.1'), ('work_mem', '32MB')) settings (name, value)`

// These are spelled as the catalog spells them.
var postgresTypes = map[change.Kind]string{
	change.Text: "text", change.JSON: "json", change.Bytes: "bytea", change.Bool: "boolean",
	change.Int16: "smallint", change.Int32: "integer", change.Int64: "bigint",
	change.Float32: "real", change.Float64: "double precision",
	change.Date: "date", change.Time: "time without time zone",
	change.Timestamp: "timestamp without time zone", change.TimestampTZ: "timestamp with time zone",
	change.Interval: "interval", change.UUID: "uuid",
}

func (s PostgresServer) typeName(t change.Type) string {
	switch {
	case t.Vendor != postgresName, t.Native == "":
	case t.Native == "money" && t.Scale != s.MoneyScale: // it would stand for another amount here
	case t.Native == "aclitem": // it names roles
	case t.Native == "aclitem[]", t.Native == "money[]" && !s.PlainMoney:
		return "text[]"
	default:
		return t.Native
	}
	if t.Kind == change.Decimal {
		return fmt.Sprintf("numeric(%d,%d)", t.Precision, t.Scale)
	}
	return postgresTypes[t.Kind]
}

var typeModifier = regexp.MustCompile(`\((\d+)[^)]*\)`)

// family is a type's name without its length or precision.
func (s PostgresServer) family(t change.Type) string {
	return typeModifier.ReplaceAllString(s.typeName(t), "")
}

// asText gives a value's one text form, which a cast does not always.
func (s PostgresServer) asText(expression string, t change.Type) string {
	switch s.family(t) {
	case "text":
		return expression
	case "character", "bpchar", "inet", "xml":
		return "CASE WHEN " + expression + " IS NOT NULL THEN concat(" + expression + ") END"
	case "money":
		expression = "CAST(" + expression + " AS numeric)"
	}
	return "CAST(" + expression + " AS text)"
}

// cast goes by way of text, since few pairs of types have a cast. Within a
// family it does not, which spares a table being rewritten.
func (s PostgresServer) cast(expression string, from, to change.Type) string {
	if s.family(from) != s.family(to) && (from.Kind != change.Float32 || to.Kind != change.Float64) {
		if expression = s.asText(expression, from); s.family(to) == "money" {
			expression = "CAST(" + expression + " AS numeric)" // money itself reads text by the locale
		}
	}
	return "CAST(" + expression + " AS " + s.typeName(to) + ")"
}

func (s PostgresServer) widens(from, to change.Type) bool {
	const varchar = "character varying"
	length := func(t change.Type) (n int) {
		if match := typeModifier.FindStringSubmatch(s.typeName(t)); match != nil {
			n, _ = strconv.Atoi(match[1]) // they are digits
		}
		return n
	}
	switch name := s.typeName(to); {
	case name == s.typeName(from), name == s.typeName(to.Plain()), name == varchar:
		return true
	case name == "numeric":
		return from.Kind.IsNumber() || s.family(from) == name
	default:
		return s.family(from) == varchar && s.family(to) == varchar && length(from) > 0 && length(from) <= length(to)
	}
}

// postgresLiteral means the same whatever standard_conforming_strings is.
func postgresLiteral(text string) string {
	if strings.Contains(text, `\`) {
		return spellNUL("E"+singleQuote(strings.ReplaceAll(text, `\`, `\\`)), "E'")
	}
	return spellNUL(singleQuote(text), "'")
}

// postgresReplace refills a table whose columns stay the same, which keeps its
// views, indexes and grants. The query may read the table itself.
func postgresReplace(table, query string) []string {
	const columnsOf = "ARRAY(SELECT (attname, atttypid, atttypmod)::text FROM pg_attribute WHERE attrelid = to_regclass(%s) AND attnum > 0 AND NOT attisdropped ORDER BY attnum)"
	swap := fmt.Sprintf(`BEGIN
  IF %[2]s
    = %[3]s THEN
    DELETE FROM %[1]s;
    INSERT INTO %[1]s TABLE _mr_result;
  ELSE
    DROP TABLE IF EXISTS %[1]s;
    CREATE TABLE %[1]s AS TABLE _mr_result;
    ALTER TABLE %[1]s REPLICA IDENTITY FULL;
  END IF;
  DROP TABLE _mr_result;
END`, table, fmt.Sprintf(columnsOf, postgresLiteral(table)), fmt.Sprintf(columnsOf, "'_mr_result'"))
	return []string{"CREATE TEMPORARY TABLE _mr_result AS\n" + query, "DO " + dollarQuote("swap", " "+swap+" ")}
}
