package translate

import (
	"strconv"
	"strings"
)

// suffixed reads a value with its casts and the paths into it.
func (p *parser) suffixed() node {
	n, depth := p.primary(), p.depth
	for {
		switch {
		case p.skip("::"):
			n = p.cast(n, p.dataType(), false)
		case p.is("[") && n.native:
			n.sql += p.next().String() + p.expressionSQL() + p.expect("]")
		case p.is("[") || p.is(":") && p.peek(1).isName() || p.is(".") && n.kind == variant && p.peek(1).isName():
			n = p.variantPath(n)
		case p.is("->>") || p.is("->") && !p.native:
			n = node{lead: n.lead, sql: "(" + n.sql + p.next().String() + spaced(p.primary().String()) + ")"}
		case p.is("COLLATE"):
			p.refuse("COLLATE")
		case p.sees("( + )"):
			p.refuse("outer join by (+)")
		case p.sees("AT TIME ZONE"):
			n = node{lead: n.lead, sql: "(" + n.sql + spaced(p.accept("AT TIME ZONE")) + spaced(p.primary().String()) + ")"}
		default:
			p.depth = depth
			return n
		}
		p.descend()
	}
}

// primary reads a value that no operator splits.
func (p *parser) primary() node {
	defer p.descend()()
	lead := p.peek(0).lead
	p.tokens[p.at].lead = ""
	n := p.value()
	n.lead = lead
	return n
}

func (p *parser) value() node {
	switch t := p.peek(0); {
	case t.class == stringToken:
		return stringNode(p.next().value)
	case t.class == numberToken:
		return numberNode(p.next().value)
	case p.startsSubquery():
		return node{sql: p.parenthesized(func() string { return p.query(false) })}
	case t.is("("):
		return p.bracketed()
	case t.is("[", "{"):
		return p.collection()
	case t.is("$"):
		return p.dollar()
	case t.is("*"):
		return node{sql: p.next().sql}
	case t.is("?", ":"):
		p.refuse("bind variable (? or :name)")
	case t.is("@"):
		p.refuse("stage (@...)")
	case t.class == wordToken:
		if n, found := p.keywordValue(t); found {
			return n
		}
	}
	return p.reference()
}

// startsSubquery looks past further opening parentheses only for a set operation.
func (p *parser) startsSubquery() bool {
	return p.is("(") && (p.peek(1).is("SELECT", "WITH", "FROM", "VALUES") || p.peek(1).is("(") && p.combines(p.at+1))
}

func (p *parser) bracketed() node {
	opening, all, closing := p.next().String(), p.expressions(), p.expect(")")
	n := node{sql: opening + asWritten(all) + closing, row: len(all) > 1}
	if len(all) == 1 {
		n.instant = all[0].instant
		n.kind, n.constant, n.value, n.native = all[0].kind, all[0].constant, all[0].value, all[0].native
	}
	return n
}

var clockWords = setOf("CURRENT_DATE CURRENT_TIME CURRENT_TIMESTAMP LOCALTIME LOCALTIMESTAMP CURRENT_USER")

func (p *parser) keywordValue(t token) (node, bool) {
	following := p.peek(1)
	switch {
	case t.is("NULL"):
		return node{sql: p.next().sql, kind: null}, true
	case t.is("TRUE", "FALSE"):
		return node{sql: p.next().sql, kind: boolean}, true
	case t.is("CASE"):
		return p.choice(), true
	case t.is("EXISTS"):
		return node{sql: p.next().sql + p.primary().String(), kind: boolean}, true
	case t.is("INTERVAL") && (following.class == stringToken || following.class == numberToken || following.is("(")):
		return p.interval(), true
	case t.is("X") && following.class == stringToken && following.lead == "":
		p.next()
		return node{sql: "unhex(" + p.next().sql + ")", kind: binary}, true
	case following.class == stringToken && dataTypes[t.value].kind.isMoment():
		to := p.dataType()
		return p.cast(stringNode(p.next().value), to, false), true
	case t.is("LAMBDA") && p.native:
		return node{sql: p.next().sql + p.list(p.name) + p.expect(":") + p.expressionSQL()}, true
	case clockWords[t.value] && !following.is("("):
		return p.apply(&call{name: p.next().value}), true
	case t.is("CONNECT_BY_ROOT", "PRIOR") && following.isName() && !reserved[following.value] && !clauseWords[following.value]:
		p.refuse("CONNECT BY")
	case following.is("(") && !t.is("IDENTIFIER") && (!reserved[t.value] || functions[t.value].translate != nil):
		return p.call(), true
	case reserved[t.value]:
		p.unexpected()
	}
	return node{}, false
}

// reference reads a column, the columns of a table, or a sequence's next value.
func (p *parser) reference() node {
	if !p.peek(0).isName() {
		p.unexpected()
	}
	name := p.dotted()
	last, qualifier := name.last(), path{parts: name.parts[:len(name.parts)-1]}
	switch {
	case p.is("(") && !p.peek(1).is("+"):
		p.refuse("user-defined or schema function %s", name.sql())
	case p.skip(". *"):
		return node{sql: p.located(name, 3).sql() + ".*"}
	case p.skip(". $"):
		return node{sql: name.sql() + ".COLUMN" + p.take(numberToken).sql}
	case last.is("NEXTVAL") && len(name.parts) > 1:
		return node{sql: nextValue(p.located(qualifier, 3)), kind: whole}
	}
	n := node{sql: p.located(name, 4).sql(), column: &name}
	if p.flattens && (last.value == "VALUE" || last.value == "THIS") {
		n.kind = variant
	}
	return n
}

func nextValue(sequence path) string { return "nextval(" + literal(sequence.sql()) + ")" }

// dollar reads a column by its position, or a session variable.
func (p *parser) dollar() node {
	p.next()
	if p.peek(0).class == numberToken {
		return node{sql: "#" + p.next().sql}
	}
	return node{sql: "sf_variable(" + literal(p.take(wordToken).value) + ")"}
}

// choice reads a CASE.
func (p *parser) choice() node {
	// Each result follows the text of the same index.
	var texts []string
	var tests, results []node
	head, hasSubject := p.next().sql, !p.is("WHEN")
	if hasSubject {
		tests = []node{p.expression()}
	}
	var whens []string
	for first := true; first || p.is("WHEN"); first = false {
		whens, tests = append(whens, spaced(p.expect("WHEN"))), append(tests, p.expression())
		texts, results = append(texts, spaced(p.expect("THEN"))), append(results, p.expression())
	}
	if hasSubject {
		tests = compared(tests...)
		head, tests = head+spaced(tests[0].String()), tests[1:]
	}
	for i, test := range tests {
		texts[i] = whens[i] + spaced(test.String()) + texts[i]
	}
	if p.is("ELSE") {
		texts = append(texts, spaced(p.next().String()))
		results = append(results, p.expression())
	}
	k := unite(results)
	for i, result := range results {
		texts[i] += spaced(result.String())
	}
	return node{sql: head + strings.Join(texts, "") + spaced(p.expect("END")), kind: k}
}

// interval reads INTERVAL '1 year, 2 days'. A number without a part is seconds.
func (p *parser) interval() node {
	keyword, amount := p.next().sql, p.primary()
	if part, found := dateParts[p.peek(0).value]; found && p.peek(0).class == wordToken && len(p.peek(0).value) > 2 && spans[part] != "" {
		p.next()
		return span(part, amount)
	}
	if !amount.isString() {
		p.fail("%s needs a string or a date part, found %s", keyword, p.found())
	}
	var terms []node
	k := period
	for term := range strings.SplitSeq(amount.value, ",") {
		term = strings.TrimSpace(term)
		unit := strings.TrimLeft(term, "+-"+digits)
		count, err := strconv.Atoi(term[:len(term)-len(unit)])
		part := dateParts[strings.ToUpper(strings.TrimSpace(unit))]
		if unit == "" {
			part = "second"
		}
		if err != nil || spans[part] == "" {
			return node{sql: keyword + " " + amount.sql, kind: interval} // DuckDB has more forms
		}
		if terms = append(terms, span(part, integerNode(count))); terms[len(terms)-1].kind == interval {
			k = interval
		}
	}
	if len(terms) == 1 {
		return terms[0]
	}
	return node{sql: "(" + joined(terms, " + ") + ")", kind: k}
}
