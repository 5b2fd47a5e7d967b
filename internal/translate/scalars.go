package translate

import (
	"fmt"
	"strings"

	"github.com/millrace/millrace/internal/lists"
)

var choiceFunctions = map[string]function{
	"COALESCE":   custom(1, many, firstOf("coalesce")),
	"NVL IFNULL": custom(2, 2, firstOf("coalesce")),
	"IFF": custom(3, 3, func(_ *parser, c *call) node {
		return fill(unite(c.args[1:]), "CASE WHEN $1 THEN $2 ELSE $3 END", c.args...)
	}),
	"NVL2": custom(3, 3, func(_ *parser, c *call) node {
		return fill(unite(c.args[1:]), "CASE WHEN ($1) IS NOT NULL THEN $2 ELSE $3 END", c.args...)
	}),
	"NULLIF": custom(2, 2, func(_ *parser, c *call) node {
		if c.args[0].kind == variant {
			c.args[0] = toward(c.args[0], c.args[1].kind)
		}
		return fill(c.args[0].kind, "sf_null_if($*)", c.args...)
	}),
	"DECODE":                custom(3, many, decode),
	"GREATEST LEAST":        custom(1, maxDepth, extreme),
	"GREATEST_IGNORE_NULLS": custom(1, many, firstOf("greatest")),
	"LEAST_IGNORE_NULLS":    custom(1, many, firstOf("least")),
	"ZEROIFNULL":            form(number, "n", "coalesce($1, 0)"),
	"NULLIFZERO":            form(number, "n", "sf_null_if($1, 0)"),
	"EQUAL_NULL":            form(boolean, "aa", "(($1) IS NOT DISTINCT FROM ($2))"),
	"BOOLAND":               form(boolean, "aa", "(sf_boolean($1) AND sf_boolean($2))"),
	"BOOLOR":                form(boolean, "aa", "(sf_boolean($1) OR sf_boolean($2))"),
	"BOOLXOR":               form(boolean, "aa", "(sf_boolean($1) <> sf_boolean($2))"),
	"BOOLNOT":               form(boolean, "a", "(NOT sf_boolean($1))"),
}

func firstOf(name string) func(*parser, *call) node {
	return func(_ *parser, c *call) node { return fill(unite(c.args), name+"($*)", c.args...) }
}

// extreme is NULL if any argument is.
func extreme(_ *parser, c *call) node {
	k, result := unite(c.args), c.args[0].wrap(unknown, "($1)")
	for i, arg := range c.args[1:] {
		if i == 0 {
			result = c.args[0]
		}
		result = fill(k, "sf_"+strings.ToLower(c.name)+"($*)", result, arg)
	}
	return result
}

// decode differs from CASE in that NULL matches NULL.
func decode(_ *parser, c *call) node {
	searched, results, constants := []node{c.args[0]}, []node(nil), true
	for i := 1; i < len(c.args); i += 2 {
		if i+1 < len(c.args) {
			searched, constants = append(searched, c.args[i]), constants && c.args[i].constant
		}
		results = append(results, c.args[min(i+1, len(c.args)-1)])
	}
	searched = compared(searched...)
	k, subject, keys := unite(results), searched[0].argument(), searched[1:]
	if !constants {
		subject = "list_position([" + joined(keys, ", ") + "], " + subject + ")"
		for i := range keys {
			keys[i] = integerNode(i + 1)
		}
	}
	var out strings.Builder
	for i, result := range results {
		if i < len(keys) {
			fmt.Fprintf(&out, " WHEN %s THEN %s", keys[i].argument(), result.argument())
		} else {
			out.WriteString(" ELSE " + result.argument())
		}
	}
	return node{sql: "CASE " + subject + out.String() + " END", kind: k}
}

func sameName(result kind, parameters string) function {
	return custom(len(parameters), len(parameters), func(_ *parser, c *call) node {
		return fill(result, strings.ToLower(c.name)+"($*)", convert(c.args, parameters)...)
	})
}

const leastPositive = "5e-324"

// within is a function that fails outside its domain, where DuckDB's gives NaN or infinity.
func within(count int, low, high string) function {
	return custom(count, count, func(_ *parser, c *call) node {
		return fill(float, strings.ToLower(c.name)+"($*)", lists.Map(c.args, func(n node) node {
			return n.wrap(float, "sf_domain(CAST($1 AS DOUBLE), "+low+", "+high+", '"+c.name+"')")
		})...)
	})
}

var numberFunctions = map[string]function{
	"ABS SIGN": sameName(number, "n"),
	"CBRT EXP SIN COS TAN COT ATAN SINH COSH TANH ASINH DEGREES RADIANS": sameName(float, "n"),
	"SQRT":            within(1, "0", "'inf'"),
	"LN":              within(1, leastPositive, "'inf'"),
	"ASIN ACOS ATANH": within(1, "-1", "1"),
	"ACOSH":           within(1, "1", "'inf'"),
	"LOG":             within(2, leastPositive, "'inf'"),
	"ATAN2":           sameName(float, "nn"),
	"POW POWER":       form(float, "nn", "sf_power(CAST($1 AS DOUBLE), CAST($2 AS DOUBLE))"),
	"PI":              sameName(float, ""),
	"FACTORIAL":       sameName(whole, "i"),
	"SQUARE":          form(float, "n", "pow($1, 2)"),
	"MOD":             form(number, "nn", "(($1) % ($2))"),
	"DIV0":            form(number, "nn", "sf_div0($*)"),
	"DIV0NULL":        form(number, "nn", "sf_div0($1, coalesce($2, 0))"),
	"CEIL":            form(number, "ni", "sf_ceil($1, 0)", "sf_ceil($*)"),
	"FLOOR":           form(number, "ni", "sf_floor($1, 0)", "sf_floor($*)"),
	"ROUND":           custom(1, 3, round),
	"TRUNC TRUNCATE": custom(1, 2, func(p *parser, c *call) node {
		if _, isCount := c.or(1, integerNode(0)).integer(); !isCount && (c.args[1].isString() || c.args[0].kind.isMoment()) {
			return truncateMoment(p, &call{name: c.name, args: []node{c.args[1], c.args[0]}})
		}
		return fill(number, "trunc($*)", convert(c.args, "ni")...)
	}),
	"BITAND":        form(whole, "ll", "($1 & $2)"),
	"BITOR":         form(whole, "ll", "($1 | $2)"),
	"BITXOR":        form(whole, "ll", "xor($*)"),
	"BITNOT":        form(whole, "l", "(~ $1)"),
	"BITSHIFTLEFT":  form(whole, "li", "(CAST($1 AS HUGEINT) << ($2))"),
	"BITSHIFTRIGHT": form(whole, "li", "($1 >> ($2))"),
	"WIDTH_BUCKET":  form(whole, "nnni", "sf_width_bucket($*)"),
	"RANDOM":        form(whole, "", "CAST(CAST(hash(random()) AS HUGEINT) - 9223372036854775808 AS BIGINT)"),
	"UNIFORM": custom(3, 3, func(p *parser, c *call) node {
		if c.args[2].constant {
			p.refuse("UNIFORM with a constant generator")
		}
		if c.args[0].kind == whole && c.args[1].kind == whole {
			return fill(whole, "sf_uniform_whole($*)", c.args...)
		}
		return fill(float, "sf_uniform($*)", c.args...)
	}),
	"SEQ4 SEQ8": form(whole, "", "(row_number() OVER () - 1)"),
}

func round(p *parser, c *call) node {
	name := "round"
	if len(c.args) == 3 {
		mode := strings.ToUpper(p.constantText(c, 2, "mode"))
		if name = map[string]string{"HALF_AWAY_FROM_ZERO": "round", "HALF_TO_EVEN": "sf_round_even"}[mode]; name == "" {
			p.fail("ROUND has no mode %q", mode)
		}
		c.args = c.args[:2]
	}
	return fill(number, name+"($*)", convert(c.args, "ni")...)
}

var contextFunctions = map[string]function{
	"CURRENT_DATABASE": custom(0, 0, func(p *parser, _ *call) node { return node{sql: p.databaseName("current_database()"), kind: text} }),
	"CURRENT_SCHEMA":   form(text, "", "current_schema()"),
	"CURRENT_USER":     form(text, "", "'MILLRACE'"),
	// There is neither, as in a session of Snowflake's that has chosen none.
	"CURRENT_ROLE CURRENT_WAREHOUSE": form(text, "", "CAST(NULL AS VARCHAR)"),
	"UUID_STRING":                    form(text, "", "CAST(uuid() AS VARCHAR)"),
}
