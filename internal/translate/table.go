package translate

import (
	"fmt"
	"strings"
)

// column is the definition of one.
type column struct {
	name token
	// dataType has no sql in the list before an AS that gives only names.
	dataType  dataType
	byDefault string
	notNull   bool
}

func (c column) sql() string {
	sql := c.name.lead + spelling(c.name) + " " + c.dataType.sql
	if c.byDefault != "" {
		sql += " DEFAULT " + c.byDefault
	}
	return sql
}

func (p *parser) createTable(c creation, name path) string {
	head := c.sql("TABLE") + name.String()
	if p.is("LIKE", "CLONE") {
		limit := map[string]string{"LIKE": " LIMIT 0"}[p.next().value]
		original := p.object()
		if p.is("AT", "BEFORE") {
			p.refuse("time travel (%s)", p.peek(0).value)
		}
		p.describe("TABLE", name.sql(), p.options())
		return copyMark + head + " AS SELECT * FROM" + original.String() + limit
	}
	if p.sees("USING TEMPLATE") {
		p.refuse("CREATE TABLE USING TEMPLATE")
	}
	p.describe("TABLE", name.sql(), p.options())
	var columns []column
	var opening, closing string
	if p.is("(") && !p.startsSubquery() {
		opening = p.next().String()
		for more := true; more; more = p.skip(",") {
			if !p.tableConstraint() {
				columns = append(columns, p.column(c, name))
			}
		}
		closing = p.expect(")")
	}
	p.describe("TABLE", name.sql(), p.options())
	if as := p.accept("AS"); as != "" || columns == nil {
		return head + p.tableOfQuery(name, columns)
	}
	definitions := make([]string, len(columns))
	for i, column := range columns {
		if column.dataType.sql == "" {
			p.fail("the column %s needs a type", column.name.sql)
		}
		if definitions[i] = column.sql(); column.notNull {
			definitions[i] += " NOT NULL"
		}
	}
	return head + opening + strings.Join(definitions, ",") + closing
}

// tableOfQuery casts the query's columns to those declared, which DuckDB takes only names for.
func (p *parser) tableOfQuery(table path, columns []column) string {
	query := spaced(p.query(columns == nil))
	if columns == nil {
		return " AS" + query
	}
	var names, values []string
	for _, c := range columns {
		name := spelling(c.name)
		value := node{sql: name}
		if c.dataType.sql != "" {
			value = p.cast(value, c.dataType, false)
		}
		names, values = append(names, name), append(values, value.sql+" AS "+name)
		alter := "ALTER TABLE " + table.sql() + " ALTER COLUMN " + name
		if c.byDefault != "" {
			p.after = append(p.after, alter+" SET DEFAULT "+c.byDefault)
		}
		if c.notNull {
			p.after = append(p.after, alter+" SET NOT NULL")
		}
	}
	return " AS SELECT " + strings.Join(values, ", ") + " FROM (" + query + ") AS _rows(" + strings.Join(names, ", ") + ")"
}

// tableConstraint passes over a key, which Snowflake records but does not enforce.
func (p *parser) tableConstraint() bool {
	if p.skip("CONSTRAINT") {
		p.nameToken()
	} else if !p.sees("PRIMARY KEY") && !p.sees("FOREIGN KEY") && !p.sees("UNIQUE (") && !p.sees("CHECK (") {
		return false
	}
	if p.is("CHECK") {
		p.refuse("CHECK constraint")
	}
	for !p.is(",", ")", ";") && !p.atEnd() {
		p.group()
	}
	return true
}

// keyOptions are the phrases around a column's key.
var keyOptions = []string{
	"PRIMARY KEY", "FOREIGN KEY", "UNIQUE", "NULL", "NOT ENFORCED", "ENFORCED", "NOT DEFERRABLE", "DEFERRABLE", "INITIALLY DEFERRED",
	"INITIALLY IMMEDIATE", "ENABLE", "DISABLE", "VALIDATE", "NOVALIDATE", "RELY", "NORELY", "MATCH FULL", "MATCH SIMPLE", "MATCH PARTIAL",
	"ON DELETE", "ON UPDATE", "CASCADE", "RESTRICT", "NO ACTION", "SET NULL", "SET DEFAULT",
}

func (p *parser) column(creating creation, table path) column {
	c := column{name: p.nameToken()}
	if !p.is(",", ")") {
		c.dataType = p.dataType()
	}
	for {
		p.describe("COLUMN", table.sql()+"."+spelling(c.name), p.options())
		switch {
		case p.skip("NOT NULL"):
			c.notNull = true
		case p.skip("DEFAULT"):
			c.byDefault = p.defaultValue()
		case p.skip("AUTOINCREMENT", "IDENTITY"):
			c.byDefault = p.ownSequence(creating, table, c.name.value, p.steps())
		case p.skip("CONSTRAINT"):
			p.nameToken()
		case p.skip("REFERENCES"):
			if p.dotted(); p.is("(") {
				p.group()
			}
		case p.is("COLLATE", "CHECK"):
			p.refuse("%s on a column", p.peek(0).value)
		case p.is("AS"):
			p.refuse("virtual column")
		case !p.skip(keyOptions...):
			return c
		}
	}
}

func (p *parser) defaultValue() string {
	value := p.sum()
	if value.constant || value.kind == null {
		return value.sql
	}
	return "(" + value.sql + ")"
}

// ownSequence gives an identity column its sequence, which starts again with each new table.
func (p *parser) ownSequence(creating creation, table path, column string, s steps) string {
	name := fmt.Sprintf("%s_%s_IDENTITY", table.last().value, column)
	if s.increment != 1 {
		name += fmt.Sprintf("_BY_%d", s.increment)
	}
	sequence := table.sibling(quotedToken(name))
	p.before = append(p.before, creation{temporary: creating.temporary, ifNotExists: true}.sql("SEQUENCE")+sequence.String()+s.sql())
	if !creating.ifNotExists {
		p.after = append(p.after, s.restart(sequence))
	}
	return nextValue(sequence)
}
