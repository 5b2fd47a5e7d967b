package translate

import (
	"slices"
	"strings"

	"github.com/millrace/millrace/internal/lists"
)

func (p *parser) expression() node {
	defer p.descend()()
	return p.chain("OR", func() node { return p.chain("AND", p.negation) })
}

func (p *parser) expressionSQL() string { return p.expression().String() }

// clause reads a keyword and its condition, if the keyword is there.
func (p *parser) clause(keyword string) string {
	if !p.is(keyword) {
		return ""
	}
	return spaced(p.next().String()) + spaced(p.expressionSQL())
}

func (p *parser) chain(operator string, operand func() node) node {
	first := operand()
	if !p.is(operator) {
		return first
	}
	var out strings.Builder
	out.WriteString(first.sql)
	for p.is(operator) {
		out.WriteString(spaced(p.next().String()) + spaced(operand().String()))
	}
	return node{lead: first.lead, sql: out.String(), kind: boolean}
}

func (p *parser) negation() node {
	if !p.is("NOT") {
		return p.comparison()
	}
	defer p.descend()()
	not := p.next()
	return node{lead: not.lead, sql: not.sql + spaced(p.negation().String()), kind: boolean}
}

// infix writes an operator between its operands, so that no two symbols fuse.
func infix(k kind, left node, operator string, right node) node {
	if right.lead == "" && strings.ContainsAny(right.sql[:1], "+-#") || right.lead != "" && right.lead[0] > ' ' {
		operator += " "
	}
	return node{lead: left.lead, sql: left.sql + operator + right.String(), kind: k}
}

func (p *parser) comparison() node {
	left := p.sum()
	for count := 0; ; count++ {
		if count > 0 && p.is("=", "<>", "!=", "<", "<=", ">", ">=") {
			left = left.wrap(boolean, "($1)")
		}
		test, found := p.test(left)
		if !found {
			return left
		}
		if count > maxDepth {
			p.unexpected()
		}
		test.lead = left.lead
		left = test
	}
}

// test reads one comparison of a value.
func (p *parser) test(left node) (node, bool) {
	if p.is("=", "==", "<>", "!=", "<", "<=", ">", ">=") {
		operator := p.next().String()
		if p.is("ANY", "ALL", "SOME") && p.peek(1).is("(") {
			return node{sql: left.sql + operator + p.next().String() + p.primary().String(), kind: boolean}, true
		}
		return compare(left, operator, p.sum()), true
	}
	if operator := p.accept("IS DISTINCT FROM", "IS NOT DISTINCT FROM"); operator != "" {
		return compare(left, spaced(operator)+" ", p.sum()), true
	}
	if is := p.accept("IS NULL", "IS NOT NULL", "IS TRUE", "IS NOT TRUE", "IS FALSE", "IS NOT FALSE"); is != "" {
		return node{sql: left.sql + spaced(is), kind: boolean}, true
	}
	not := ""
	if p.is("NOT") && p.peek(1).is("IN", "BETWEEN", "LIKE", "ILIKE", "RLIKE", "REGEXP") {
		not = spaced(p.next().String())
	}
	switch {
	case p.is("IN"):
		return p.membership(left, not+spaced(p.next().String())), true
	case p.is("BETWEEN"):
		between, low, and, high := p.next().String(), p.sum(), p.expect("AND"), p.sum()
		all := compared(left, low, high)
		return node{sql: all[0].sql + not + spaced(between) + spaced(all[1].String()) + spaced(and) + spaced(all[2].String()), kind: boolean}, true
	case p.is("LIKE", "ILIKE"):
		return p.like(asText(left), not, p.next()), true
	case p.skip("RLIKE", "REGEXP"):
		match := fill(boolean, "regexp_full_match($*)", asText(node{sql: left.sql, kind: left.kind}), asText(p.sum()))
		if not != "" {
			match = match.wrap(boolean, "(NOT $1)")
		}
		return match, true
	}
	return left, false
}

func compare(left node, operator string, right node) node {
	left, right = asInstant(left), asInstant(right)
	if left.kind == variant && right.kind == variant {
		return infix(boolean, inOrder(left), operator, inOrder(right))
	}
	common := commonKind([]node{left, right})
	if common == variant && (left.kind == unknown || right.kind == unknown) {
		if strings.ContainsAny(strings.ReplaceAll(operator, "<>", ""), "<>") {
			left.kind, right.kind = unknown, unknown
			return infix(boolean, unrounded(left, right), operator, unrounded(right, left))
		}
		// As JSON, a string has quotes that the column beside it lacks.
		return infix(boolean, asText(left), operator, asText(right))
	}
	left, right = toward(left, common), toward(right, common)
	return infix(boolean, unrounded(left, right), operator, unrounded(right, left))
}

// compared prepares a value and those that BETWEEN or IN compare it with.
func compared(all ...node) []node {
	all = lists.Map(all, asInstant)
	common, fractional := commonKind(all), 0
	for _, n := range all {
		if mayBeDecimal(n) && n.isValue() {
			fractional++
		}
	}
	all = lists.Map(all, func(n node) node { return toward(n, common) })
	subject, model := all[0], all[len(all)-1]
	for i, other := range all[1:] {
		all[i+1] = unrounded(other, subject)
	}
	if at := slices.IndexFunc(all, func(n node) bool { return n.kind.isNumber() }); at > 0 {
		all[0] = unrounded(subject, all[at])
	} else if at < 0 && len(all) > 1 {
		all[0] = unrounded(subject, model)
	}
	if common == decimal || common == number || fractional > 1 && (common == unknown || common == whole) {
		return lists.Map(all, withRoom)
	}
	return all
}

func (p *parser) membership(left node, in string) node {
	if p.startsSubquery() || !p.is("(") {
		if left.kind == variant {
			left = asText(left)
		}
		return node{sql: left.sql + in + spaced(p.primary().String()), kind: boolean}
	}
	opening := p.next().String()
	all := compared(append([]node{left}, p.expressions()...)...)
	return node{sql: all[0].sql + in + opening + asWritten(all[1:]) + p.expect(")"), kind: boolean}
}

func (p *parser) expressions() (all []node) {
	for more := true; more; more = p.skip(",") {
		all = append(all, p.expression())
	}
	return all
}

// asWritten joins nodes with their own spacing.
func asWritten(all []node) string { return lists.Join(all, ",", node.String) }

func (p *parser) like(subject node, not string, operator token) node {
	escape := func() string {
		if !p.is("ESCAPE") {
			return ""
		}
		return spaced(p.next().String()) + spaced(p.take(stringToken).String())
	}
	if !p.is("ANY", "ALL") {
		return node{sql: subject.sql + not + spaced(operator.String()) + spaced(asText(p.sum()).String()) + escape(), kind: boolean}
	}
	joint := map[string]string{"ANY": " OR ", "ALL": " AND "}[p.next().value]
	if p.startsSubquery() || not != "" {
		p.refuse("%s ANY or ALL with NOT or a subquery", operator.value)
	}
	p.expect("(")
	patterns := p.expressions()
	p.expect(")")
	escaping := escape()
	return once(boolean, node{sql: subject.sql, kind: text}, func(name string) string {
		return joined(lists.Map(patterns, func(pattern node) node {
			return asText(pattern).wrap(boolean, name+" "+operator.value+" $1"+p.again(escaping))
		}), joint)
	})
}
