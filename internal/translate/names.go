package translate

import (
	"cmp"
	"slices"
	"strings"

	"github.com/millrace/millrace/internal/dialect"
	"github.com/millrace/millrace/internal/lists"
)

// reserved cannot be a bare name in Snowflake, as far as the grammar here cares.
var reserved = setOf(`ALL AND ANY AS BETWEEN BY CONNECT CREATE DELETE DISTINCT DROP ELSE EXISTS FOR FROM GROUP HAVING
	ILIKE IN INSERT INTERSECT INTO IS LIKE MINUS NOT NULL ON OR ORDER QUALIFY REGEXP RLIKE SELECT SET START TABLE
	TABLESAMPLE THEN UNION UPDATE VALUES WHEN WHENEVER WHERE WITH`)

// clauseWords end an item, where another word would be its alias.
var clauseWords = setOf(`ANTI ASOF CROSS END EXCEPT FETCH FULL INNER JOIN LATERAL LEFT LIMIT MATCH_CONDITION MATCH_RECOGNIZE
	NATURAL OFFSET PIVOT POSITIONAL RETURNING RIGHT SAMPLE SEMI UNPIVOT USING WINDOW`)

// duckKeywords need quotes to be names in DuckDB.
var duckKeywords = setOf(`ALL ANALYSE ANALYZE AND ANTI ANY ARRAY AS ASC ASOF ASYMMETRIC AT AUTHORIZATION BINARY BOTH BY CASE CAST
	CHECK COLLATE COLLATION COLUMN COLUMNS CONCURRENTLY CONSTRAINT CREATE CROSS DEFAULT DEFERRABLE DESC DESCRIBE DISTINCT DO ELSE
	END EXCEPT FALSE FETCH FOR FOREIGN FREEZE FROM FULL GENERATED GLOB GROUP HAVING ILIKE IN INITIALLY INNER INTERSECT INTERVAL INTO IS
	ISNULL JOIN LAMBDA LATERAL LEADING LEFT LIKE LIMIT MAP NATURAL NOT NOTNULL NULL OFFSET ON ONLY OR ORDER OUTER OVERLAPS PIVOT
	PIVOT_LONGER PIVOT_WIDER PLACING POSITIONAL PRIMARY QUALIFY REFERENCES RETURNING RIGHT SELECT SEMI SHOW SIMILAR SOME STRUCT
	SUMMARIZE SYMMETRIC TABLE TABLESAMPLE THEN TO TRAILING TRUE TRY_CAST TUPLE UNION UNIQUE UNPACK UNPIVOT USING VARIADIC VERBOSE
	WHEN WHERE WINDOW WITH`)

// spelling writes a name, in upper case unless it has quotes.
func spelling(t token) string {
	switch {
	case t.class == nameToken:
		return t.sql
	case duckKeywords[t.value] || strings.Contains(t.value, "$"):
		return quote(t.value)
	}
	return t.value
}

func (p *parser) nameToken() token {
	if !p.peek(0).isName() {
		p.fail("expected a name, found %s", p.found())
	}
	return p.next()
}

func (p *parser) name() string {
	t := p.nameToken()
	return t.lead + spelling(t)
}

func (p *parser) names() string { return p.parenthesized(func() string { return p.list(p.name) }) }

// alias reads an alias if there is one. DuckDB is always given the AS.
func (p *parser) alias() string {
	if as := p.accept("AS"); as != "" {
		return spaced(as) + spaced(p.name())
	}
	if t := p.peek(0); t.class == nameToken || t.class == wordToken && !reserved[t.value] && !clauseWords[t.value] {
		return " AS" + spaced(p.name())
	}
	return ""
}

// path is a name with dots.
type path struct {
	lead  string
	parts []token
}

func (n path) last() token { return n.parts[len(n.parts)-1] }

func (n path) sql() string { return lists.Join(n.parts, ".", spelling) }

func (n path) String() string { return spaced(n.lead + n.sql()) }

// sibling names another object of the same schema.
func (n path) sibling(name token) path {
	return path{parts: append(slices.Clone(n.parts[:len(n.parts)-1]), name)}
}

func quotedToken(name string) token { return token{class: nameToken, sql: quote(name), value: name} }

// dotted reads a name as it is written, or as the constant of IDENTIFIER() spells it.
func (p *parser) dotted() path {
	n := path{lead: p.peek(0).lead}
	if p.skip("IDENTIFIER (") {
		if p.peek(0).class != stringToken {
			p.refuse("IDENTIFIER() of anything but a constant, except after FROM,")
		}
		n.parts = p.nameIn(p.next().value).parts
		p.expect(")")
		return n
	}
	n.parts = []token{p.nameToken()}
	for p.is(".") && !p.peek(1).is("*", "$") {
		if p.next(); len(n.parts) == 1 && p.skip(".") {
			n.parts = append(n.parts, p.publicSchema(n.parts[0]))
		}
		n.parts = append(n.parts, p.nameToken())
	}
	return n
}

func (p *parser) nameIn(text string) path {
	defer p.descend()()
	inner := newParser(p.Snowflake, text, p.depth)
	n := inner.dotted()
	inner.end()
	return n
}

// publicSchema is where a database keeps what names no schema.
func (p *parser) publicSchema(database token) token {
	if p.isOwn(database) && p.Schema == "" {
		return quotedToken(dialect.DuckDB.DefaultSchema)
	}
	return quotedToken("PUBLIC")
}

func (p *parser) isOwn(database token) bool {
	return strings.EqualFold(database.value, cmp.Or(p.Database, dialect.DuckDBCatalog)) || strings.EqualFold(database.value, dialect.DuckDBCatalog)
}

// located puts the warehouse's own name for its database into a name, if that
// is so long that it begins with a database.
func (p *parser) located(n path, fullLength int) path {
	if len(n.parts) == fullLength && p.isOwn(n.parts[0]) {
		n.parts[0] = quotedToken(dialect.DuckDBCatalog)
	}
	return n
}

// object reads the name of a table, view or sequence.
func (p *parser) object() path {
	if p.is("@") {
		p.refuse("stage (@...)")
	}
	return p.located(p.dotted(), 3)
}

// newObject also has the object's database and schema made.
func (p *parser) newObject() path {
	n := p.object()
	p.provide(n.parts[:len(n.parts)-1])
	return n
}

// provide makes a schema, given with or without its database, unless it exists.
func (p *parser) provide(schema []token) {
	if len(schema) == 2 {
		p.provideDatabase(schema[0])
	}
	if len(schema) > 0 {
		p.before = append(p.before, "CREATE SCHEMA IF NOT EXISTS "+path{parts: schema}.sql())
	}
}

func (p *parser) provideDatabase(database token) {
	if !p.isOwn(database) {
		p.before = append(p.before, "CREATE DATABASE IF NOT EXISTS "+quote(database.value))
	}
}

// databaseName is SQL for the name by which jobs know one of DuckDB's catalogs.
func (p *parser) databaseName(catalog string) string {
	if p.Database == "" {
		return catalog
	}
	return "coalesce(nullif(" + catalog + ", " + literal(dialect.DuckDBCatalog) + "), " + literal(p.Database) + ")"
}
