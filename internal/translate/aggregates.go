package translate

import (
	"strings"

	"github.com/millrace/millrace/internal/lists"
)

// window is an OVER clause.
type window struct {
	// opening runs to where the frame would be. For a window's name it is all.
	opening, frame, closing string
}

// sql writes the clause with a frame for when it has none. A nil window is "".
func (w *window) sql(defaultFrame string) string {
	switch {
	case w == nil:
		return ""
	case w.frame == "" && w.closing != "":
		return w.opening + defaultFrame + w.closing
	}
	return w.opening + w.frame + w.closing
}

func (p *parser) window(keyword string) *window {
	if !p.is("(") {
		return &window{opening: keyword + spaced(p.name())}
	}
	w := &window{opening: keyword + p.next().String()}
	if p.peek(0).isName() && !p.is("PARTITION", "ORDER", "ROWS", "RANGE", "GROUPS") {
		w.opening += p.name()
	}
	if partition := p.accept("PARTITION BY"); partition != "" {
		w.opening += partition + spaced(p.list(p.expressionSQL))
	}
	w.opening += p.orderBy()
	for !p.is(")") {
		w.frame += p.group()
	}
	w.frame, w.closing = spaced(w.frame), p.next().String()
	return w
}

// orderBy puts NULL where Snowflake does, above every value.
func (p *parser) orderBy() string {
	keyword := p.accept("ORDER BY")
	if keyword == "" {
		return ""
	}
	return spaced(keyword) + spaced(p.list(func() string {
		key := p.accept("ALL")
		if key == "" {
			key = inOrder(p.expression()).String()
		}
		descending := p.is("DESC")
		direction, nulls := p.accept("ASC", "DESC"), p.accept("NULLS FIRST", "NULLS LAST")
		if descending && nulls == "" {
			nulls = " NULLS FIRST"
		}
		return key + spaced(direction) + nulls
	}))
}

// aggregated writes a call of DuckDB's function with the clauses of this one.
func (c *call) aggregated(k kind, name string, args ...node) node {
	return node{sql: name + "(" + c.distinct + joined(args, ", ") + c.order + c.nulls + ")" + c.filter + c.over.sql(""), kind: k}
}

func aggregate(least, most int, translate func(p *parser, c *call) node) function {
	return function{least: least, most: most, translate: translate, aggregate: true}
}

// like is an aggregate that DuckDB has under a name, or for "" under the same one.
// Its result is of the first argument's kind if it is declared as unknown.
func like(name string, result kind, least int, parameters string) function {
	return aggregate(least, len(parameters), func(_ *parser, c *call) node {
		name, result := name, result
		if name == "" {
			name = strings.ToLower(c.name)
		}
		if result == unknown {
			result = c.args[0].kind
		}
		return c.aggregated(result, name, convert(c.args, parameters)...)
	})
}

var aggregateFunctions = map[string]function{
	"ANY_VALUE MODE": like("", unknown, 1, "a"),
	"MIN MAX": aggregate(1, 1, func(p *parser, c *call) node {
		value, name := c.args[0], strings.ToLower(c.name)
		if value.kind == variant {
			return c.aggregated(variant, "arg_"+name, value, node{sql: p.again(inOrder(value).sql)})
		}
		return c.aggregated(value.kind, name, value)
	}),
	"SUM":                        like("", number, 1, "n"),
	"MIN_BY":                     like("arg_min_null", unknown, 2, "aa"),
	"MAX_BY":                     like("arg_max_null", unknown, 2, "aa"),
	"ROW_NUMBER RANK DENSE_RANK": like("", whole, 0, ""),
	"PERCENT_RANK CUME_DIST":     like("", float, 0, ""),
	"NTILE":                      like("", whole, 1, "i"),
	"STDDEV STDDEV_SAMP STDDEV_POP VARIANCE VAR_SAMP VAR_POP": like("", float, 1, "n"),
	"VARIANCE_SAMP": like("var_samp", float, 1, "n"),
	"VARIANCE_POP":  like("var_pop", float, 1, "n"),
	"SKEW":          like("skewness", float, 1, "n"),
	"KURTOSIS":      like("", float, 1, "n"),
	"CORR COVAR_POP COVAR_SAMP REGR_AVGX REGR_AVGY REGR_INTERCEPT REGR_R2 REGR_SLOPE REGR_SXX REGR_SXY REGR_SYY": like("", float, 2, "nn"),
	"REGR_COUNT":           like("", whole, 2, "nn"),
	"BOOLAND_AGG":          like("bool_and", boolean, 1, "b"),
	"BOOLOR_AGG":           like("bool_or", boolean, 1, "b"),
	"BITAND_AGG":           like("bit_and", whole, 1, "l"),
	"BITOR_AGG":            like("bit_or", whole, 1, "l"),
	"BITXOR_AGG":           like("bit_xor", whole, 1, "l"),
	"GROUPING GROUPING_ID": aggregate(1, many, func(_ *parser, c *call) node { return c.aggregated(whole, "grouping", c.args...) }),
	"COUNT":                aggregate(1, many, count),
	"COUNT_IF":             like("count_if", whole, 1, "b"),
	"APPROX_COUNT_DISTINCT HLL": aggregate(1, many, func(p *parser, c *call) node {
		c.distinct = "DISTINCT "
		return count(p, c)
	}),
	"AVG": aggregate(1, 1, func(p *parser, c *call) node {
		value := asNumber(c.args[0])
		return node{sql: "sf_divide(" + c.aggregated(number, "sum", value).sql + ", " + p.again(c.aggregated(whole, "count", value).sql) + ")", kind: number}
	}),
	"RATIO_TO_REPORT": aggregate(1, 1, func(p *parser, c *call) node {
		value := asNumber(c.args[0])
		return node{sql: "sf_divide(" + p.again(value.argument()) + ", " + c.aggregated(number, "sum", value).sql + ")", kind: number}
	}),
	"MEDIAN": aggregate(1, 1, func(_ *parser, c *call) node {
		return c.aggregated(number, "median", c.args[0].wrap(number, "sf_finer($1)"))
	}),
	"PERCENTILE_CONT PERCENTILE_DISC": aggregate(1, 1, percentile),
	"LAG LEAD":                        aggregate(1, 3, neighbour),
	"FIRST_VALUE LAST_VALUE":          aggregate(1, 1, valueOfPartition),
	"NTH_VALUE":                       aggregate(2, 2, valueOfPartition),
	"LISTAGG": aggregate(1, 2, func(_ *parser, c *call) node {
		if c.distinct != "" && c.order != "" {
			return fill(text, "sf_list_text($*)", c.aggregated(unknown, "list", c.args[0]), c.or(1, stringNode("")))
		}
		return c.aggregated(text, "string_agg", asText(c.args[0]), c.or(1, stringNode(""))).wrap(text, "coalesce($1, '')")
	}),
	"ARRAY_AGG ARRAYAGG ARRAY_UNIQUE_AGG": aggregate(1, 1, func(_ *parser, c *call) node {
		if c.name == "ARRAY_UNIQUE_AGG" {
			c.distinct = "DISTINCT "
		}
		return c.aggregated(unknown, "list", c.args[0]).wrap(variant, "sf_array($1)")
	}),
	"OBJECT_AGG": aggregate(2, 2, func(_ *parser, c *call) node {
		return c.aggregated(unknown, "list", entry(c.args[0], c.args[1])).wrap(variant, "sf_object($1)")
	}),
}

// neighbour widens the value to hold the default, which DuckDB would round to its type.
func neighbour(p *parser, c *call) node {
	args := convert(c.args, "aia")
	if otherwise := c.or(2, integerNode(0)); (mayBeDecimal(otherwise) || otherwise.kind == float) && otherwise.sql != args[0].sql {
		both := []node{args[0], otherwise}
		k := unite(both)
		args[0] = both[0].wrap(k, "sf_widened($1, "+p.again(both[1].sql)+")")
	}
	return c.aggregated(args[0].kind, strings.ToLower(c.name), args...)
}

// count leaves out a row in which any of several values is NULL.
func count(p *parser, c *call) node {
	if len(c.args) > 1 {
		return c.aggregated(whole, "count", fill(unknown, "sf_complete([$*])", lists.Map(c.args, asText)...))
	}
	if strings.HasSuffix(c.args[0].sql, ".*") {
		p.refuse("COUNT(table.*)")
	}
	return c.aggregated(whole, "count", c.args...)
}

func percentile(p *parser, c *call) node {
	if c.sortKey.sql == "" {
		p.fail("%s needs WITHIN GROUP (ORDER BY ...)", c.name)
	}
	key, name := c.sortKey, "quantile_disc"
	if c.name == "PERCENTILE_CONT" {
		key, name = key.wrap(number, "sf_finer($1)"), "quantile_cont"
	}
	fraction := c.args[0]
	if c.descending {
		fraction = fraction.wrap(number, "-($1)") // which DuckDB counts from the top
	}
	return c.aggregated(number, name, key, fraction)
}

// valueOfPartition looks at the whole partition, where DuckDB would stop at the current row.
func valueOfPartition(_ *parser, c *call) node {
	const wholePartition = " ROWS BETWEEN UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING"
	if c.over != nil && c.over.closing == "" {
		_, name, _ := strings.Cut(strings.TrimSpace(c.over.opening), " ")
		c.over = &window{opening: " OVER (" + name, closing: ")"}
	}
	c.over = &window{opening: c.over.sql(wholePartition)}
	return c.aggregated(c.args[0].kind, strings.ToLower(c.name), convert(c.args, "ai")...)
}
