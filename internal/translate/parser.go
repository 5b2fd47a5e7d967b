package translate

import (
	"fmt"
	"strings"

	"github.com/millrace/millrace/internal/dialect"
)

// maxDepth bounds nesting, and the length of a chain of rewritten operators.
const maxDepth = 200

// parser reads one statement. Its methods return DuckDB's SQL for what they read.
type parser struct {
	Snowflake
	tokens []token
	at     int
	depth  int
	// room is how much more text aggregates may write a second time.
	room int
	// flattens is set if the text has a FLATTEN, whose column VALUE is a variant.
	flattens bool
	// native is set among the arguments of a function that only DuckDB has.
	native bool
	// before and after are statements that go with the one being read.
	before, after []string
}

func newParser(s Snowflake, text string, depth int) *parser {
	p := &parser{Snowflake: s, tokens: lex(text), depth: depth, room: 32*len(text) + 1024}
	for i, t := range p.tokens {
		if t.is("$") && strings.Contains(p.tokens[i+1].sql, "$") && p.tokens[i+1].class != stringToken {
			p.refuse("$ before a name with another $") // DuckDB would read the start of a string
		}
		p.flattens = p.flattens || t.is("FLATTEN")
	}
	return p
}

func (p *parser) peek(ahead int) token { return p.tokens[min(p.at+ahead, len(p.tokens)-1)] }

func (p *parser) is(texts ...string) bool { return p.peek(0).is(texts...) }

func (p *parser) atEnd() bool { return p.peek(0).class == endToken }

// sees reports whether the next tokens are the words of a phrase.
func (p *parser) sees(phrase string) bool {
	ahead := 0
	for word := range strings.SplitSeq(phrase, " ") {
		if !p.peek(ahead).is(word) {
			return false
		}
		ahead++
	}
	return true
}

func (p *parser) next() token {
	if p.atEnd() {
		p.unexpected()
	}
	p.at++
	return p.tokens[p.at-1]
}

// accept reads the first of the phrases that is there, and returns it as written.
func (p *parser) accept(phrases ...string) (sql string) {
	for _, phrase := range phrases {
		if p.sees(phrase) {
			for range strings.Count(phrase, " ") + 1 {
				sql += p.next().String()
			}
			break
		}
	}
	return sql
}

func (p *parser) skip(phrases ...string) bool { return p.accept(phrases...) != "" }

func (p *parser) expect(phrase string) string {
	if !p.sees(phrase) {
		p.fail("expected %s, found %s", phrase, p.found())
	}
	return p.accept(phrase)
}

// take reads a token that must be of a class.
func (p *parser) take(c class) token {
	if p.peek(0).class != c {
		p.unexpected()
	}
	return p.next()
}

// end returns the comments that close the text.
func (p *parser) end() string {
	if !p.atEnd() {
		p.unexpected()
	}
	return p.peek(0).lead
}

// list reads items with commas between them.
func (p *parser) list(item func() string) string {
	var out strings.Builder
	for {
		out.WriteString(item())
		comma := p.accept(",")
		if comma == "" {
			return out.String()
		}
		out.WriteString(comma)
	}
}

func (p *parser) parenthesized(inner func() string) string {
	return p.expect("(") + inner() + p.expect(")")
}

// group copies one token, or all up to the parenthesis that closes it.
func (p *parser) group() string {
	var out strings.Builder
	for open := 0; ; {
		t := p.next()
		out.WriteString(t.String())
		if t.is("(") {
			open++
		} else if t.is(")") {
			open--
		}
		if open <= 0 {
			return out.String()
		}
	}
}

// rest copies what is left of the statement.
func (p *parser) rest() string {
	var out strings.Builder
	for !p.atEnd() && !p.is(";") {
		out.WriteString(p.next().String())
	}
	return out.String()
}

// descend counts a level of nesting until its result is called.
func (p *parser) descend() (ascend func()) {
	if p.depth++; p.depth > maxDepth {
		p.fail("the SQL is nested more than %d levels deep: split it into steps", maxDepth)
	}
	return func() { p.depth-- }
}

// again allows text to be written a second time, which nesting would multiply.
func (p *parser) again(sql string) string {
	if p.room -= len(sql); p.room < 0 {
		p.fail("too many aggregates are nested in each other: split the query into steps")
	}
	return sql
}

func (p *parser) fail(format string, args ...any) { panic(refusal(fmt.Sprintf(format, args...))) }

// refuse names something of Snowflake's that has no faithful translation.
func (p *parser) refuse(format string, args ...any) {
	p.fail("Snowflake's %s cannot be translated to DuckDB", fmt.Sprintf(format, args...))
}

func (p *parser) unexpected() { p.fail("unexpected %s", p.found()) }

// found describes the next token and its place. It shows no string, which may hold a secret.
func (p *parser) found() string {
	describe := func(t token) string {
		switch t.class {
		case endToken:
			return "end of the SQL"
		case stringToken:
			return "string"
		case nameToken:
			return t.sql
		default:
			return `"` + t.sql + `"`
		}
	}
	if p.at == 0 {
		return describe(p.peek(0))
	}
	return describe(p.peek(0)) + " after " + describe(p.tokens[p.at-1])
}

// spaced keeps text from fusing with the word before it.
func spaced(sql string) string {
	if sql == "" || sql[0] <= ' ' {
		return sql
	}
	return " " + sql
}

func literal(text string) string { return dialect.DuckDB.Literal(text) }

func quote(name string) string { return dialect.DuckDB.Quote(name) }

func setOf(words string) map[string]bool {
	set := map[string]bool{}
	for word := range strings.FieldsSeq(words) {
		set[word] = true
	}
	return set
}

// byEachName turns tables whose keys list several names into one with a key for each.
func byEachName[T any](tables ...map[string]T) map[string]T {
	all := map[string]T{}
	for _, table := range tables {
		for names, value := range table {
			for name := range strings.FieldsSeq(names) {
				all[name] = value
			}
		}
	}
	return all
}
