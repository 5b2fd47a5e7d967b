package translate

import (
	"strconv"
	"strings"

	"github.com/millrace/millrace/internal/lists"
)

// variantPath reads :field.field[0] after a value. Fields keep their case.
func (p *parser) variantPath(n node) node {
	steps := ""
	flush := func() {
		if steps != "" {
			n = node{lead: n.lead, sql: "json_extract(" + n.sql + ", " + literal("$"+steps) + ")", kind: variant}
		}
		steps = ""
	}
	for {
		if p.is(":", ".") && p.peek(1).isName() {
			p.next()
			field := p.next()
			if field.class == wordToken {
				field.value = field.sql
			}
			steps += fieldStep(field.value)
			continue
		}
		if !p.skip("[") {
			flush()
			return n
		}
		index := p.expression()
		p.expect("]")
		if step := constantStep(index); step != "" {
			steps += step
		} else {
			flush()
			n = p.nest(variant, "sf_get($*)", n, index)
		}
	}
}

func fieldStep(name string) string {
	if name != "" && strings.TrimFunc(name, isPlain) == "" {
		return "." + name
	}
	return `."` + strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(name) + `"`
}

func isPlain(r rune) bool {
	return r == '_' || r >= '0' && r <= '9' || r >= 'a' && r <= 'z' || r >= 'A' && r <= 'Z'
}

func constantStep(index node) string {
	if index.isString() {
		return fieldStep(index.value)
	}
	if i, isConstant := index.integer(); isConstant && i >= 0 {
		return "[" + strconv.Itoa(i) + "]"
	}
	return ""
}

// pathInto follows a path that is given as text.
func (p *parser) pathInto(n node, steps string) node {
	if steps == "" {
		return n
	}
	if !strings.HasPrefix(steps, "[") {
		steps = ":" + steps
	}
	inner := newParser(p.Snowflake, steps, p.depth)
	n = inner.variantPath(n)
	inner.end()
	return n
}

// collection reads [a, b] or {'key': value}. Those that DuckDB's own functions take stay DuckDB's.
func (p *parser) collection() node {
	isArray := p.next().is("[")
	closing := map[bool]string{true: "]", false: "}"}[isArray]
	var items []node
	for more := !p.is(closing); more; more = p.skip(",") {
		if !isArray {
			items = append(items, p.primary())
			p.expect(":")
		}
		items = append(items, p.expression())
	}
	p.expect(closing)
	switch {
	case !p.native && isArray:
		return array(items)
	case !p.native:
		return p.newVariantObject("sf_object", items)
	case isArray:
		return node{sql: "[" + asWritten(items) + "]", native: true}
	}
	var fields []node
	for i := 0; i < len(items); i += 2 {
		fields = append(fields, fill(unknown, "$1: $2", items[i:]...))
	}
	return node{sql: "{" + joined(fields, ", ") + "}", native: true}
}

func array(items []node) node { return fill(variant, "json_array($*)", lists.Map(items, asVariant)...) }

func entry(key, value node) node {
	return fill(unknown, "{'k': $1, 'v': $2}", asText(key), asVariant(value))
}

func (p *parser) newVariantObject(macro string, args []node) node {
	if len(args)%2 == 1 {
		p.fail("an object needs a value for each key")
	}
	if len(args) == 0 {
		return node{sql: "json_object()", kind: variant}
	}
	var entries []node
	for i := 0; i < len(args); i += 2 {
		entries = append(entries, entry(args[i], args[i+1]))
	}
	return fill(variant, macro+"([$*])", entries...)
}

func isOfType(types string) function {
	return form(boolean, "v", "(sf_type_of($1) IN ("+types+"))")
}

var variantFunctions = map[string]function{
	"PARSE_JSON":           form(variant, "t", "sf_parse_json($1)"),
	"TRY_PARSE_JSON":       form(variant, "t", "sf_parse_json(TRY_CAST($1 AS JSON))"),
	"TO_JSON":              form(text, "v", "json_normalize($1)"),
	"TO_VARIANT TO_OBJECT": form(variant, "v", "($1)"),
	"TO_ARRAY":             form(variant, "v", "sf_to_array($1)"),
	"STRIP_NULL_VALUE":     form(variant, "v", "CAST(sf_null_if(CAST($1 AS VARCHAR), 'null') AS JSON)"),
	"GET":                  form(variant, "va", "sf_get($*)"),
	"GET_PATH":             custom(2, 2, func(p *parser, c *call) node { return p.pathInto(asVariant(c.args[0]), p.constantText(c, 1, "path")) }),
	"JSON_EXTRACT_PATH_TEXT": custom(2, 2, func(p *parser, c *call) node {
		return asText(p.pathInto(c.args[0], p.constantText(c, 1, "path")))
	}),
	"TYPEOF":                       form(text, "v", "sf_type_of($1)"),
	"IS_NULL_VALUE":                isOfType("'NULL_VALUE'"),
	"IS_ARRAY":                     isOfType("'ARRAY'"),
	"IS_OBJECT":                    isOfType("'OBJECT'"),
	"IS_BOOLEAN":                   isOfType("'BOOLEAN'"),
	"IS_INTEGER":                   isOfType("'INTEGER'"),
	"IS_CHAR IS_VARCHAR":           isOfType("'VARCHAR'"),
	"IS_DECIMAL IS_DOUBLE IS_REAL": isOfType("'INTEGER', 'DECIMAL'"),
	"AS_CHAR AS_VARCHAR":           form(text, "v", "sf_text(sf_only($1, ['VARCHAR']))"),
	"AS_INTEGER":                   form(whole, "v", "CAST(sf_only($1, ['INTEGER']) AS BIGINT)"),
	"AS_DOUBLE AS_REAL":            form(float, "v", "CAST(sf_only($1, ['INTEGER', 'DECIMAL']) AS DOUBLE)"),
	"AS_BOOLEAN":                   form(boolean, "v", "CAST(sf_only($1, ['BOOLEAN']) AS BOOLEAN)"),
	"AS_ARRAY":                     form(variant, "v", "sf_only($1, ['ARRAY'])"),
	"AS_OBJECT":                    form(variant, "v", "sf_only($1, ['OBJECT'])"),
	"OBJECT_CONSTRUCT":             custom(0, many, func(p *parser, c *call) node { return p.newVariantObject("sf_object", c.args) }),
	"OBJECT_CONSTRUCT_KEEP_NULL":   custom(0, many, func(p *parser, c *call) node { return p.newVariantObject("sf_object_with_nulls", c.args) }),
	"OBJECT_KEYS":                  form(variant, "v", "to_json(list_sort(json_keys($1)))"),
	"OBJECT_INSERT":                form(variant, "vtvb", "sf_object_insert($*, false)", "sf_object_insert($*)"),
	"OBJECT_DELETE":                custom(2, many, someFields("false")),
	"OBJECT_PICK":                  custom(2, many, someFields("true")),
	"ARRAY_CONSTRUCT":              custom(0, many, func(_ *parser, c *call) node { return array(c.args) }),
	"ARRAY_CONSTRUCT_COMPACT":      custom(1, many, func(_ *parser, c *call) node { return fill(variant, "sf_array([$*])", lists.Map(c.args, asVariant)...) }),
	"ARRAY_SIZE":                   form(whole, "v", "len(sf_items($1))"),
	"ARRAY_CONTAINS":               form(boolean, "vv", "list_contains(sf_items($2), $1)"),
	"ARRAY_POSITION":               form(whole, "vv", "(list_position(sf_items($2), $1) - 1)"),
	"ARRAY_TO_STRING":              form(text, "vt", "sf_join(list_transform(sf_items($1), lambda _e: coalesce(_e ->> '$', '')), $2)"),
	"ARRAY_APPEND":                 form(variant, "vv", "to_json(sf_items($1) || [$2])"),
	"ARRAY_PREPEND":                form(variant, "vv", "to_json([$2] || sf_items($1))"),
	"ARRAY_CAT":                    form(variant, "vv", "to_json(sf_items($1) || sf_items($2))"),
	"ARRAY_COMPACT":                form(variant, "v", "to_json(list_filter(sf_items($1), lambda _e: json_type(_e) <> 'NULL'))"),
	"ARRAY_DISTINCT":               form(variant, "v", "sf_array_distinct(sf_items($1))"),
	"ARRAY_SLICE":                  form(variant, "vii", "sf_array_slice(sf_items($1), $2, $3)"),
	"ARRAYS_OVERLAP":               form(boolean, "vv", "list_has_any(sf_items($1), sf_items($2))"),
	"ARRAY_GENERATE_RANGE":         form(variant, "lll", "to_json(range($*))", "to_json(range($*))"),
}

func someFields(keepsNamed string) func(*parser, *call) node {
	return func(p *parser, c *call) node {
		for _, key := range c.args[1:] {
			if key.kind == variant {
				p.refuse("%s with an array of keys", c.name)
			}
		}
		return fill(variant, "sf_object_filter($1, [$2], "+keepsNamed+")", asVariant(c.args[0]), node{sql: joined(lists.Map(c.args[1:], asText), ", ")})
	}
}
