package salesforcetest

import (
	"cmp"
	"fmt"
	"math/big"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

// The SOQL that the stand-in knows: fields, also through relationships, or
// COUNT(); WHERE with comparisons, LIKE, IN, NOT, AND and OR; ORDER BY one field; LIMIT.

var soqlToken = regexp.MustCompile(`'(?:[^'\\\n]|\\.)*'|[\w.:+-]+|[<>!]=|<>|\S`)

// column is a selected field, and the means to find its value.
type column struct {
	Field
	path  []string
	value func(Record) string
}

// result is a query's answer as of when it was asked.
type result struct {
	object  *Object
	columns []column
	rows    [][]string
}

// mistake is what Salesforce would refuse a query with.
type mistake struct{ code, message string }

type parser struct {
	server *Server
	object *Object
	tokens []string
	// failed is the first mistake, after which there are no more tokens.
	failed *mistake
}

func (p *parser) fail(code, format string, args ...any) {
	p.failed, p.tokens = cmp.Or(p.failed, &mistake{code, fmt.Sprintf(format, args...)}), nil
}

func (p *parser) next() string {
	if len(p.tokens) == 0 {
		p.fail("MALFORMED_QUERY", "unexpected token: <EOF>")
		return ""
	}
	token := p.tokens[0]
	p.tokens = p.tokens[1:]
	return token
}

func (p *parser) accept(words ...string) bool {
	if len(p.tokens) < len(words) || !slices.EqualFunc(p.tokens[:len(words)], words, strings.EqualFold) {
		return false
	}
	p.tokens = p.tokens[len(words):]
	return true
}

func (p *parser) expect(word string) {
	if !p.accept(word) {
		p.fail("MALFORMED_QUERY", "unexpected token: %s", p.next())
	}
}

func (s *Server) run(soql string, withDeleted bool) (*result, *mistake) {
	p := &parser{server: s, tokens: soqlToken.FindAllString(soql, -1)}
	var names []string
	if p.expect("select"); !p.accept("count", "(", ")") {
		for names = []string{p.next()}; p.accept(","); {
			names = append(names, p.next())
		}
	}
	p.expect("from")
	name := p.next()
	if p.object = s.object(name); p.object == nil {
		p.fail("INVALID_TYPE", "sObject type '%s' is not supported.", name)
		return nil, p.failed
	}
	r := &result{object: p.object}
	for _, name := range names {
		r.columns = append(r.columns, p.column(p.object, strings.Split(name, ".")))
	}
	for _, record := range p.choose(withDeleted) {
		var row []string
		for _, c := range r.columns {
			row = append(row, c.value(record))
		}
		r.rows = append(r.rows, row)
	}
	if len(p.tokens) > 0 {
		p.fail("MALFORMED_QUERY", "unexpected token: %s", p.next())
	}
	return r, p.failed
}

func (p *parser) choose(withDeleted bool) []Record {
	matches := func(Record) bool { return true }
	if p.accept("where") {
		matches = p.condition()
	}
	records := slices.DeleteFunc(slices.Clone(p.object.records), func(r Record) bool { return !withDeleted && r["IsDeleted"] == "true" || !matches(r) })
	if p.accept("order", "by") {
		c := p.column(p.object, strings.Split(p.next(), "."))
		descending := !p.accept("asc") && p.accept("desc")
		nullsLast := !p.accept("nulls", "first") && p.accept("nulls", "last")
		slices.SortStableFunc(records, func(a, b Record) int {
			x, y := c.value(a), c.value(b)
			if hasNull := x == "" || y == ""; hasNull && nullsLast || !hasNull && descending {
				x, y = y, x
			}
			return c.compare(x, y)
		})
	}
	if p.accept("limit") {
		limit, err := strconv.Atoi(p.next())
		if err != nil || limit < 0 {
			p.fail("MALFORMED_QUERY", "limit must be a non-negative value")
			return nil
		}
		records = records[:min(limit, len(records))]
	}
	return records
}

func (p *parser) column(o *Object, path []string) column {
	for _, f := range o.fields {
		if len(path) == 1 && strings.EqualFold(f.Name, path[0]) {
			return column{Field: f, path: []string{f.Name}, value: func(r Record) string { return r[f.Name] }}
		}
		if len(path) > 1 && strings.EqualFold(f.Relationship, path[0]) {
			other := p.server.object(f.ReferenceTo[0])
			c := p.column(other, path[1:])
			return column{Field: c.Field, path: append([]string{f.Relationship}, c.path...), value: func(r Record) string { return c.value(other.find(r[f.Name])) }}
		}
	}
	p.fail("INVALID_FIELD", "\nERROR at Row:1:Column:8\nNo such column '%s' on entity '%s'.", path[0], o.Name)
	return column{value: func(Record) string { return "" }}
}

// condition refuses AND beside OR without parentheses, as Salesforce does.
func (p *parser) condition() func(Record) bool {
	terms := []func(Record) bool{p.term()}
	for p.accept("and") {
		terms = append(terms, p.term())
	}
	all := len(terms) > 1
	for !all && p.accept("or") {
		terms = append(terms, p.term())
	}
	return func(r Record) bool {
		return slices.ContainsFunc(terms, func(term func(Record) bool) bool { return term(r) != all }) != all
	}
}

var operators = map[string][]int{"=": {0}, "!=": {-1, 1}, "<>": {-1, 1}, "<": {-1}, "<=": {-1, 0}, ">": {1}, ">=": {0, 1}}

func (p *parser) term() func(Record) bool {
	if p.accept("not") {
		inner := p.term()
		return func(r Record) bool { return !inner(r) }
	}
	if p.accept("(") {
		defer p.expect(")")
		return p.condition()
	}
	c := p.column(p.object, strings.Split(p.next(), "."))
	if p.accept("like") {
		pattern := regexp.MustCompile("(?is)^" + strings.NewReplacer("%", ".*", "_", ".").Replace(regexp.QuoteMeta(p.literal(c))) + "$")
		return func(r Record) bool { return pattern.MatchString(c.value(r)) }
	}
	if negated := p.accept("not", "in", "("); negated || p.accept("in", "(") {
		values := []string{p.literal(c)}
		for p.accept(",") {
			values = append(values, p.literal(c))
		}
		p.expect(")")
		return func(r Record) bool {
			return slices.ContainsFunc(values, func(v string) bool { return c.compare(c.value(r), v) == 0 }) != negated
		}
	}
	operator := p.next()
	if operators[operator] == nil {
		p.fail("MALFORMED_QUERY", "unexpected token: %s", operator)
	}
	value := p.literal(c)
	return func(r Record) bool {
		unordered := c.value(r) == "" && strings.ContainsAny(operator, "<>") && operator != "<>"
		return !unordered && slices.Contains(operators[operator], c.compare(c.value(r), value))
	}
}

func (p *parser) literal(c column) string {
	token := p.next()
	if strings.EqualFold(token, "null") {
		return ""
	}
	_, timeErr := time.Parse(time.RFC3339, token)
	isQuoted, needsQuotes := len(token) > 1 && token[0] == '\'', !c.isNumber() && !slices.Contains([]string{"boolean", "date", "datetime", "time"}, c.Type)
	if isQuoted != needsQuotes || c.Type == "datetime" && timeErr != nil {
		p.fail("INVALID_FIELD", "value of filter criterion for field '%s' must be of type %s", c.Name, c.Type)
		return ""
	}
	if isQuoted {
		return strings.NewReplacer(`\\`, `\`, `\'`, `'`, `\n`, "\n", `\r`, "\r").Replace(token[1 : len(token)-1])
	}
	return token
}

func (f Field) isNumber() bool {
	return slices.Contains([]string{"int", "long", "double", "currency", "percent"}, f.Type)
}

// compare puts null first.
func (f Field) compare(a, b string) int {
	x, isX := new(big.Rat).SetString(a)
	y, isY := new(big.Rat).SetString(b)
	if f.isNumber() && isX && isY {
		return x.Cmp(y)
	}
	if f.Type == "datetime" && a != "" && b != "" {
		return instant(a).Compare(instant(b))
	}
	return strings.Compare(strings.ToLower(a), strings.ToLower(b))
}

func instant(text string) time.Time {
	t, _ := time.Parse(time.RFC3339, text) // a test's own mistake shows as the year 1
	return t.UTC()
}
