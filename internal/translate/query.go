package translate

import "strings"

// query reads a SELECT with all its clauses. Named is set if anything can see the names of its columns.
func (p *parser) query(named bool) string {
	defer p.descend()()
	defer func(native bool) { p.native = native }(p.native)
	p.native = false
	var out strings.Builder
	out.WriteString(p.with())
	combined := p.combines(p.at)
	for {
		out.WriteString(p.queryTerm(named, combined))
		if !p.is("UNION", "INTERSECT", "EXCEPT", "MINUS") {
			return out.String() + p.orderBy() + p.limit()
		}
		operator := p.next()
		if operator.is("MINUS") {
			operator.sql = "EXCEPT"
		}
		out.WriteString(spaced(operator.String()) + p.accept("ALL", "DISTINCT") + p.accept("BY NAME"))
		if p.tokens[p.at].lead == "" {
			out.WriteString(" ")
		}
	}
}

// combines reports whether a set operation follows a position, before the parenthesis around it closes.
func (p *parser) combines(from int) bool {
	open := 0
	for _, t := range p.tokens[from:] {
		switch {
		case t.is("("):
			open++
		case t.is(")"):
			open--
		case open == 0 && t.is("UNION", "INTERSECT", "EXCEPT", "MINUS"):
			return true
		}
		if open < 0 || t.is(";") {
			break
		}
	}
	return false
}

// with adds RECURSIVE where a table reads itself, which Snowflake does not ask for.
func (p *parser) with() string {
	with := p.accept("WITH")
	if with == "" {
		return ""
	}
	recursive := p.accept("RECURSIVE")
	tables := p.list(func() string {
		name, sql := p.peek(0), p.name()
		if p.is("(") {
			sql += p.names()
		}
		sql += spaced(p.expect("AS")) + p.accept("MATERIALIZED", "NOT MATERIALIZED")
		if p.is("PROCEDURE") {
			p.refuse("anonymous procedure")
		}
		start := p.at
		sql += p.parenthesized(func() string { return p.query(true) })
		if recursive == "" && readsItself(name, p.tokens[start:p.at]) {
			recursive = " RECURSIVE"
		}
		return sql
	})
	return with + recursive + spaced(tables)
}

func readsItself(name token, body []token) bool {
	united := false
	for i, t := range body[:len(body)-1] {
		united = united || t.is("UNION")
		if t.isName() && t.value == name.value && body[i-1].is("FROM", "JOIN", ",") && !body[i+1].is(".") && (united || !body[i-1].is(",")) {
			return united
		}
	}
	return false
}

func (p *parser) queryTerm(named, combined bool) string {
	switch {
	case p.is("("):
		return p.parenthesized(func() string { return p.query(named) })
	case p.is("VALUES"):
		rows, _ := p.values()
		return rows
	}
	var from, selection, top string
	if p.is("FROM") {
		from = p.from()
	}
	if from == "" || p.is("SELECT") {
		selection = p.expect("SELECT") + p.accept("ALL", "DISTINCT")
		if p.sees("ON (") {
			selection += p.next().String() + p.primary().String()
		}
		if p.is("TOP") && p.peek(1).class == numberToken {
			_, top = p.next(), " LIMIT "+p.next().sql
		}
		selection += spaced(p.list(func() string { return p.selected(named, combined) }))
	}
	if p.is("INTO") {
		p.refuse("SELECT INTO, which sets a variable of Snowflake Scripting,")
	}
	sql := selection + spaced(p.from())
	if from != "" {
		sql = from + spaced(sql)
	}
	sql += p.clause("WHERE")
	if p.sees("START WITH") || p.sees("CONNECT BY") {
		p.refuse("CONNECT BY")
	}
	sql += p.groupBy() + p.clause("HAVING") + p.namedWindows() + p.clause("QUALIFY")
	switch {
	case top != "" && combined:
		return " (" + sql + top + ")"
	case top != "":
		return sql + p.orderBy() + top
	}
	return sql
}

// selected reads one item of a SELECT.
func (p *parser) selected(named, combined bool) string {
	if p.is("FROM") && p.tokens[p.at-1].is(",") {
		return ""
	}
	start := p.at
	if p.is("*") {
		star := p.next()
		return p.star(node{lead: star.lead, sql: star.sql}, combined)
	}
	n := p.expression()
	if strings.HasSuffix(n.sql, ".*") {
		return p.star(n, combined)
	}
	written, alias := p.tokens[start:p.at], p.alias()
	if combined {
		if n.column != nil && alias == "" && mayBeDecimal(n) {
			alias = " AS " + spelling(n.column.last())
		}
		n = withRoom(n)
	}
	if alias == "" && named && n.column == nil && !n.native {
		alias = columnName(written)
	}
	return n.String() + alias
}

// columnName is Snowflake's name for an expression: its text in upper case.
// Strings stay as they are, or a secret in one would escape redaction.
func columnName(written []token) string {
	const longest = 255
	var name strings.Builder
	for i, t := range written {
		if i > 0 && t.apart {
			name.WriteString(" ")
		}
		switch {
		case t.class == stringToken && (strings.Contains(t.sql, `"`) || strings.Contains(t.value, "\x00")), name.Len() > longest:
			return ""
		case t.class == stringToken:
			name.WriteString(t.sql)
		default:
			name.WriteString(strings.ToUpper(t.sql))
		}
	}
	return " AS " + quote(name.String())
}

// star reads what follows a * in a SELECT.
func (p *parser) star(n node, combined bool) string {
	if n.sql += p.starOptions(); combined {
		n = n.wrap(unknown, "sf_mix(COLUMNS($1))")
	}
	return n.String()
}

func (p *parser) starOptions() (sql string) {
	if p.is("ILIKE") {
		sql = spaced(p.next().String()) + p.take(stringToken).String()
	}
	for p.is("EXCLUDE", "RENAME", "REPLACE") {
		sql += spaced(p.next().String())
		item := func() string { return p.expressionSQL() + p.alias() }
		if p.is("(") {
			sql += p.parenthesized(func() string { return p.list(item) })
		} else {
			sql += " (" + item() + ")"
		}
	}
	return sql
}

func (p *parser) groupBy() string {
	keyword := spaced(p.accept("GROUP BY"))
	switch {
	case keyword == "":
		return ""
	case p.is("ALL"):
		return keyword + p.next().String()
	}
	return keyword + spaced(p.list(p.grouping))
}

func (p *parser) grouping() string {
	defer p.descend()()
	if sets := p.accept("GROUPING SETS (", "ROLLUP (", "CUBE ("); sets != "" {
		return sets + p.list(p.grouping) + p.expect(")")
	}
	if none := p.accept("( )"); none != "" {
		return none
	}
	return p.expressionSQL()
}

func (p *parser) namedWindows() string {
	if !p.is("WINDOW") {
		return ""
	}
	return spaced(p.next().String()) + spaced(p.list(func() string { return p.window(p.name() + spaced(p.expect("AS"))).sql("") }))
}

func (p *parser) limit() (sql string) {
	count := func() string {
		n := p.expression()
		if n.isString() && n.value == "" {
			return " NULL"
		}
		return spaced(n.String())
	}
	for {
		switch {
		case p.is("LIMIT", "OFFSET"):
			sql += spaced(p.next().String()) + count()
			p.skip("ROW", "ROWS")
		case p.skip("FETCH"):
			p.skip("FIRST", "NEXT")
			sql += " LIMIT" + count()
			p.skip("ROW", "ROWS")
			p.skip("ONLY")
		default:
			p.skip("FOR UPDATE")
			return sql
		}
	}
}

// values reads VALUES and its rows, and returns their width.
func (p *parser) values() (sql string, width int) {
	sql = p.expect("VALUES")
	first := p.at
	p.group()
	several := p.sees(", (")
	p.at = first
	var out strings.Builder
	for {
		width = 0
		out.WriteString(p.parenthesized(func() string {
			return p.list(func() string {
				width++
				if p.is("DEFAULT") || !several {
					return p.valueOrDefault()
				}
				return withRoom(p.expression()).String()
			})
		}))
		if !p.sees(", (") || p.peek(2).is("SELECT", "WITH", "VALUES") {
			return sql + out.String(), width
		}
		out.WriteString(p.next().String())
	}
}

func (p *parser) valueOrDefault() string {
	if p.is("DEFAULT") {
		return p.next().String()
	}
	return p.expressionSQL()
}
