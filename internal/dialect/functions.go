package dialect

import (
	"fmt"
	"strings"

	"github.com/millrace/millrace/internal/change"
)

// Functions are the SQL of transformations that differs between warehouses.
// Each gives the same values on all of them.
type Functions struct {
	// Text prints a value that is not JSON.
	Text func(expression string, from change.Type) string
	// TryCast converts text to a type, or gives NULL. It returns "" if the warehouse cannot.
	TryCast func(text string, to change.Type) string
	// Member is the JSON at a path of keys and indexes, and MemberText a
	// string's or a number's own text, with NULL for a JSON null.
	Member, MemberText func(json string, path []string) string
	// Elements is a lateral subquery with a row for each item of a JSON array,
	// or value of an object, in its column "value". Other JSON gives no row.
	Elements func(json string, arrays, objects bool) string
	// SHA256 is the hash of text in UTF-8, in lower-case hexadecimal.
	SHA256 func(text string) string
	// ReplaceView creates a view, or replaces it.
	ReplaceView func(view, query string) string
	// UseSchema makes a schema the default one of a session.
	UseSchema func(schema string) string
	// IgnoresNulls means that LEAD and LAG take IGNORE NULLS.
	IgnoresNulls bool
	// DistinctWindows means that COUNT(DISTINCT) takes a window.
	DistinctWindows bool
	// UnscaledSums means that the type of a sum does not tell its scale.
	UnscaledSums bool
}

var pointerEscaper = strings.NewReplacer("~", "~0", "/", "~1")

func duckDBPointer(path []string) string {
	if len(path) == 0 {
		return "'$'"
	}
	var pointer strings.Builder
	for _, step := range path {
		pointer.WriteString("/" + pointerEscaper.Replace(step))
	}
	return duckDBLiteral(pointer.String())
}

var duckDBFunctions = Functions{
	Text: func(expression string, from change.Type) string {
		text := "CAST(" + expression + " AS VARCHAR)"
		switch from.Kind {
		case change.Bytes:
			return "lower(hex(" + expression + "))"
		case change.Float32, change.Float64:
			return "regexp_replace(" + text + `, '\.0$', '')`
		default:
			return text
		}
	},
	TryCast: func(text string, to change.Type) string { return "TRY_CAST(" + text + " AS " + duckDBType(to) + ")" },
	Member: func(json string, path []string) string {
		return "json_extract(" + json + ", " + duckDBPointer(path) + ")"
	},
	MemberText: func(json string, path []string) string {
		return "json_extract_string(" + json + ", " + duckDBPointer(path) + ")"
	},
	Elements: func(json string, arrays, objects bool) string {
		var lists []string
		if arrays {
			lists = append(lists, "json_extract("+json+", '$[*]')")
		}
		if objects {
			lists = append(lists, "json_extract("+json+", '$.*')")
		}
		return "(SELECT unnest(" + strings.Join(lists, " || ") + `) AS "value")`
	},
	SHA256:       func(text string) string { return "sha256(" + text + ")" },
	ReplaceView:  func(view, query string) string { return "CREATE OR REPLACE VIEW " + view + " AS\n" + query },
	UseSchema:    func(schema string) string { return "USE " + DuckDBCatalog + "." + doubleQuote(schema) },
	IgnoresNulls: true,

	DistinctWindows: true,
}

func postgresPath(path []string) string {
	steps := make([]string, len(path))
	for i, step := range path {
		steps[i] = postgresLiteral(step)
	}
	return "ARRAY[" + strings.Join(steps, ", ") + "]::text[]"
}

func (s PostgresServer) functions() Functions {
	return Functions{
		Text: func(expression string, from change.Type) string {
			if from.Kind == change.Bytes {
				return "encode(" + expression + ", 'hex')"
			}
			return "CAST(" + expression + " AS text)"
		},
		TryCast:    s.tryCast,
		Member:     func(json string, path []string) string { return "(" + json + " #> " + postgresPath(path) + ")" },
		MemberText: func(json string, path []string) string { return "(" + json + " #>> " + postgresPath(path) + ")" },
		Elements: func(json string, arrays, objects bool) string {
			var selects []string
			only := func(function, kind string) {
				selects = append(selects, fmt.Sprintf(`SELECT "value" FROM %s(CASE WHEN json_typeof(%s::json) = '%s' THEN %[2]s::json END)`, function, json, kind))
			}
			if arrays {
				only("json_array_elements", "array")
			}
			if objects {
				only("json_each", "object")
			}
			return "(" + strings.Join(selects, " UNION ALL ") + ")"
		},
		SHA256: func(text string) string { return "encode(sha256(convert_to(" + text + ", 'UTF8')), 'hex')" },
		// Replacing keeps the views over it, but can only add columns.
		ReplaceView: func(view, query string) string {
			return "DO " + dollarQuote("view", "\nDECLARE definition text := "+dollarQuote("sql", "CREATE OR REPLACE VIEW "+view+" AS\n"+query+"\n")+";\n"+
				"BEGIN EXECUTE definition;\nEXCEPTION WHEN invalid_table_definition THEN DROP VIEW "+view+"; EXECUTE definition;\nEND ")
		},
		UseSchema:    func(schema string) string { return "SET search_path = " + doubleQuote(schema) + ", public" },
		UnscaledSums: true,
	}
}

func (s PostgresServer) tryCast(text string, to change.Type) string {
	name := s.typeName(to)
	var valid string
	switch {
	case s.Major >= 16:
		valid = "pg_input_is_valid(" + text + ", " + postgresLiteral(name) + ")"
	case to.Kind.IsNumber():
		valid = text + ` ~ '^\s*[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?\s*$'`
	case to.Kind == change.Bool:
		valid = "lower(" + text + ") IN ('true', 'false', 't', 'f', 'yes', 'no', 'y', 'n', '1', '0')"
	default:
		return ""
	}
	return "CASE WHEN " + valid + " THEN CAST(" + text + " AS " + name + ") END"
}

// dollarQuote makes a constant of any text, with a tag that the text lacks.
func dollarQuote(tag, text string) string {
	for strings.Contains(text, "$"+tag) {
		tag = "_" + tag
	}
	return "$" + tag + "$" + text + "$" + tag + "$"
}

// IsNumber reports whether a column of a result holds numbers. Those that may
// be too wide for a decimal have the kind Text.
func IsNumber(t change.Type) bool {
	return t.Kind.IsNumber() || t.Kind == change.Text && strings.HasPrefix(t.Native, "numeric") && !strings.HasSuffix(t.Native, "]")
}

// InOrder makes text sort by its bytes, as it does in DuckDB and Snowflake.
func (d *Dialect) InOrder(expression string, t change.Type) string {
	if t.Native == "text" || strings.HasPrefix(t.Native, "character") {
		return expression + d.Bytewise
	}
	return expression
}
