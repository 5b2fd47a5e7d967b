package translate

import (
	_ "embed"
	"strings"
)

// call is a function's name, its arguments, and the clauses that go with them.
type call struct {
	name string
	args []node
	// distinct is "DISTINCT " or "", and the others have a space before them.
	distinct, order, nulls, filter string
	over                           *window
	// sortKey and descending are the WITHIN GROUP of a percentile.
	sortKey    node
	descending bool
}

// function translates the calls of one of Snowflake's functions.
type function struct {
	// least and most bound the number of arguments.
	least, most int
	translate   func(p *parser, c *call) node
	// aggregate marks a function that can take DISTINCT, WITHIN GROUP or OVER.
	aggregate bool
}

const many = 1 << 20

// functions holds all that are translated, by their names in upper case. It is
// filled in init, since some of them lead back to it through the parser.
var functions map[string]function

func init() {
	functions = byEachName(choiceFunctions, numberFunctions, textFunctions, patternFunctions, dateFunctions,
		conversionFunctions, variantFunctions, aggregateFunctions, contextFunctions)
}

//go:embed untranslated.txt
var untranslatedNames string

// untranslated are Snowflake's other functions. DuckDB may have one of the
// same name that does something else, so none of them passes through.
var untranslated = setOf(untranslatedNames)

func isUntranslated(name string) bool {
	for _, family := range []string{"SYSTEM$", "ST_", "H3_", "AI_", "VECTOR_", "HLL_", "BITMAP_"} {
		if strings.HasPrefix(name, family) {
			return true
		}
	}
	return untranslated[name]
}

// conversions are the letters by which a form declares its parameters.
var conversions = map[rune]func(node) node{
	't': asText, 'n': asNumber, 'i': asInteger, 'l': asBigInteger, 'm': asMoment, 'd': asDate, 'v': asVariant,
	'b': func(n node) node { return toward(n, boolean) },
	'a': func(n node) node { return n },
}

// form is a function with a template for each number of arguments. The last
// template takes all the parameters, and each before it one fewer.
func form(result kind, parameters string, templates ...string) function {
	least := len(parameters) - len(templates) + 1
	return function{least: least, most: len(parameters), translate: func(_ *parser, c *call) node {
		return fill(result, templates[len(c.args)-least], convert(c.args, parameters)...)
	}}
}

func convert(args []node, parameters string) []node {
	converted := make([]node, len(args))
	for i, arg := range args {
		converted[i] = conversions[rune(parameters[i])](arg)
	}
	return converted
}

func custom(least, most int, translate func(p *parser, c *call) node) function {
	return function{least: least, most: most, translate: translate}
}

func (p *parser) call() node {
	name := p.next()
	c := &call{name: name.value}
	if name.is("CAST", "TRY_CAST") {
		_, value, _, to, _ := p.expect("("), p.expression(), p.expect("AS"), p.dataType(), p.expect(")")
		return p.cast(value, to, name.is("TRY_CAST"))
	}
	_, known := functions[c.name]
	if !known && isUntranslated(c.name) {
		p.refuse("function %s", c.name)
	}
	defer func(native bool) { p.native = native }(p.native)
	p.native = !known
	p.arguments(c)
	p.callClauses(c)
	if known {
		return p.apply(c)
	}
	return node{sql: name.sql + "(" + c.distinct + asWritten(c.args) + c.order + c.nulls + ")" + c.filter + c.over.sql(""), native: true}
}

func (p *parser) apply(c *call) node {
	f := functions[c.name]
	if len(c.args) < f.least || len(c.args) > f.most {
		p.refuse("function %s with %d arguments", c.name, len(c.args))
	}
	if !f.aggregate && (c.over != nil || c.distinct+c.order+c.nulls+c.filter != "") {
		p.fail("%s is neither an aggregate nor a window function", c.name)
	}
	for _, arg := range c.args {
		if arg.label != "" {
			p.refuse("function %s with named arguments", c.name)
		}
		if strings.HasSuffix(arg.sql, "*") && c.name != "COUNT" {
			p.refuse("%s(*)", c.name)
		}
	}
	return f.translate(p, c)
}

func (p *parser) arguments(c *call) {
	p.expect("(")
	if p.skip("DISTINCT") {
		c.distinct = "DISTINCT "
	}
	p.skip("ALL")
	switch {
	case p.is(")"):
	case p.is("SELECT", "WITH"):
		c.args = []node{{sql: "(" + p.query(false) + ")"}}
	case c.name == "POSITION":
		for more := true; more; more = p.skip("IN", ",") {
			c.args = append(c.args, p.sum())
		}
	default:
		for more := true; more; more = p.skip(",") || c.name == "EXTRACT" && p.skip("FROM") || c.name == "SUBSTRING" && p.skip("FROM", "FOR") {
			c.args = append(c.args, p.argument())
		}
	}
	c.order, c.nulls = p.orderBy(), spaced(p.accept("IGNORE NULLS", "RESPECT NULLS"))
	p.expect(")")
}

func (p *parser) argument() node {
	if !p.peek(0).isName() || !p.peek(1).is("=>", ":=", "->") || p.peek(1).is("->") && !p.native {
		return p.expression()
	}
	label, arrow := p.next(), p.next()
	n := p.expression()
	if p.native {
		return node{lead: label.lead, sql: spelling(label) + arrow.String() + spaced(n.String())}
	}
	n.label = label.value
	return n
}

func (p *parser) callClauses(c *call) {
	if strings.HasPrefix(c.name, "PERCENTILE_") && p.skip("WITHIN GROUP ( ORDER BY") {
		c.sortKey, c.descending = p.expression(), p.skip("DESC")
		p.skip("ASC")
		p.expect(")")
	} else if p.skip("WITHIN GROUP") {
		_, c.order, _ = p.expect("("), p.orderBy(), p.expect(")")
	}
	if p.sees("FILTER (") {
		c.filter = spaced(p.next().String()) + p.parenthesized(func() string { return p.clause("WHERE") })
	}
	if c.name == "NTH_VALUE" && !p.skip("FROM FIRST") && p.sees("FROM LAST") {
		p.refuse("NTH_VALUE FROM LAST")
	}
	c.nulls += spaced(p.accept("IGNORE NULLS", "RESPECT NULLS"))
	if c.name == "ROW_NUMBER" && p.skip("OVER ( ORDER BY SEQ4 ( ) )", "OVER ( ORDER BY SEQ8 ( ) )") {
		c.over = &window{opening: " OVER (", closing: ")"} // the order in which the rows come
	} else if p.is("OVER") {
		c.over = p.window(spaced(p.next().String()))
	}
}

// constantText returns an argument that shapes the translation, and so must be known now.
func (p *parser) constantText(c *call, i int, what string) string {
	if !c.args[i].isString() {
		p.refuse("%s with a %s that is not a constant", c.name, what)
	}
	return c.args[i].value
}

func (p *parser) constantInteger(c *call, i int, what string) int {
	value, isConstant := c.args[i].integer()
	if !isConstant {
		p.refuse("%s with a %s that is not a constant", c.name, what)
	}
	return value
}

// or returns an optional argument, or its default.
func (c *call) or(i int, otherwise node) node {
	if i < len(c.args) {
		return c.args[i]
	}
	return otherwise
}
