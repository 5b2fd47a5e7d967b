package translate

import (
	"slices"
	"strings"
)

// wholeStatement reads all of the text. Its comments go with the main statement.
func (p *parser) wholeStatement() []string {
	lead := p.peek(0).lead
	p.tokens[p.at].lead = ""
	sql := p.statement()
	p.skip(";")
	p.end()
	if sql == "" {
		return slices.Concat(p.before, p.after)
	}
	if !strings.HasPrefix(sql, ifExistsMark) && !strings.HasPrefix(sql, copyMark) {
		sql = strings.NewReplacer(ifExistsMark, "", copyMark, "").Replace(lead) + sql
	}
	return slices.Concat(p.before, []string{sql}, p.after)
}

// scriptWords begin statements that only Snowflake Scripting has.
var scriptWords = setOf("DECLARE LET IF FOR WHILE REPEAT LOOP CASE RETURN RAISE EXCEPTION OPEN FETCH CLOSE BREAK CONTINUE AWAIT ASYNC")

// statement returns "" if there is nothing to run, apart from p.before and p.after.
func (p *parser) statement() string {
	switch first := p.peek(0); {
	case p.is("SELECT", "WITH", "FROM", "VALUES", "("):
		return p.query(true)
	case p.is("INSERT"):
		return p.insert()
	case p.is("UPDATE"):
		return p.update()
	case p.is("DELETE"):
		return p.deletion()
	case p.is("MERGE"):
		return p.merge()
	case p.is("TRUNCATE"):
		return p.truncate()
	case p.is("CREATE"):
		return p.create()
	case p.is("ALTER"):
		return p.alter()
	case p.is("DROP"):
		return p.drop()
	case p.is("COMMENT"):
		return p.commentOn()
	case p.is("USE"):
		return p.use()
	case p.is("SET", "UNSET"):
		return p.setVariables()
	case p.is("BEGIN", "START"):
		return p.begin()
	case p.is("COMMIT", "ROLLBACK"):
		p.next()
		p.skip("WORK", "TRANSACTION")
		return first.value
	case p.skip("EXECUTE IMMEDIATE"):
		if p.peek(0).class != stringToken || p.peek(1).class != endToken && !p.peek(1).is(";") {
			p.refuse("EXECUTE IMMEDIATE of anything but a constant")
		}
		p.script(p.next().value)
		return ""
	case p.is("GRANT", "REVOKE"):
		return p.passOver()
	case p.sees("COPY INTO"), p.sees("COPY FILES"), p.sees("EXECUTE TASK"), p.is("SHOW", "UNDROP", "DESC", "DESCRIBE") && !p.peek(1).is("SELECT", "FROM"):
		p.refuse("%s %s", first.value, strings.ToUpper(p.peek(1).sql))
	case p.is("CALL"):
		p.refuse("CALL of a stored procedure")
	case p.is("PUT", "GET", "LIST", "LS", "REMOVE", "RM"):
		p.refuse("%s, which works on a stage,", first.value)
	case first.class == wordToken && scriptWords[first.value]:
		p.refuse("scripting statement %s", first.value)
	case p.peek(1).is(":="):
		p.refuse("scripting assignment (:=)")
	case first.class != wordToken:
		p.unexpected()
	}
	return p.rest()
}

// passOver drops a statement that could not change any data here.
func (p *parser) passOver() string {
	p.rest()
	return ""
}

// begin reads the start of a transaction, or a block that is only a sequence of statements.
func (p *parser) begin() string {
	if p.next(); p.skip("TRANSACTION", "WORK") || p.is("NAME", ";") || p.atEnd() {
		p.rest()
		return "BEGIN"
	}
	defer p.descend()()
	var statements []string
	for !p.skip("END") {
		if p.is("RETURN") && p.peek(2).is(";") && p.peek(3).is("END") && !p.peek(1).isName() {
			p.at += 3 // nothing reads a block's result
			continue
		}
		p.before, p.after = nil, nil
		if p.atEnd() {
			p.expect("END")
		}
		sql := p.statement()
		statements = slices.Concat(statements, p.before, slices.DeleteFunc([]string{sql}, func(s string) bool { return s == "" }), p.after)
		p.expect(";")
	}
	p.before, p.after = statements, nil
	return ""
}

// script translates the statements in a text.
func (p *parser) script(text string) {
	defer p.descend()()
	for _, statement := range p.Split(text) {
		p.before = append(p.before, newParser(p.Snowflake, statement, p.depth).wholeStatement()...)
	}
}
