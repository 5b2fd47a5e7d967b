package translate

import (
	"strings"

	"github.com/millrace/millrace/internal/sqltext"
)

func (p *parser) alter() string {
	start := p.at
	switch p.next(); {
	case p.skip("SESSION"):
		return p.alterSession()
	case p.is("SCHEMA", "DATABASE", "SEQUENCE") && !p.sees("DATABASE ROLE"):
		what := p.next().value
		p.skip("IF EXISTS")
		if p.dotted(); !p.skip("SET") || !p.is("COMMENT") && !harmlessOptions[p.peek(0).value] {
			p.refuse("ALTER %s ... %s", what, strings.ToUpper(p.peek(0).sql))
		}
		p.options()
		return ""
	case !p.is("TABLE", "VIEW"):
		return p.otherObject("ALTER", start)
	}
	what := p.next().value
	head := "ALTER " + what + p.accept("IF EXISTS")
	table := p.object()
	switch head += table.String(); {
	case p.skip("RENAME TO"):
		return head + " RENAME TO " + spelling(p.inSameSchema(table, "RENAME TO").last())
	case p.skip("SWAP WITH"):
		other, spare := p.inSameSchema(table, "SWAP WITH"), table.sibling(quotedToken(sqltext.SwapSpare))
		rename := func(from, to path) string { return "ALTER TABLE" + from.String() + " RENAME TO " + spelling(to.last()) }
		// The first fails if the other table is missing, before anything has moved.
		p.before = append(p.before, "SELECT 1 FROM"+other.String()+" LIMIT 0", rename(table, spare), rename(other, table))
		return rename(spare, other)
	case p.skip("RENAME COLUMN"):
		return head + " RENAME COLUMN" + spaced(p.name()) + spaced(p.expect("TO")) + spaced(p.name())
	case p.is("ADD", "DROP") && p.peek(1).is("CONSTRAINT", "PRIMARY", "UNIQUE", "FOREIGN", "SEARCH", "CLUSTERING"):
		if p.next().is("ADD") && p.tableConstraint() {
			return ""
		}
		return p.passOver()
	case p.is("CLUSTER", "RECLUSTER", "SUSPEND", "RESUME", "UNSET"), p.sees("SET TAG"), p.sees("SET SECURE"), p.sees("RENAME CONSTRAINT"):
		return p.passOver()
	case p.skip("SET"):
		p.describe(what, table.sql(), p.options())
	case p.skip("ADD"):
		p.eachColumn(func() { p.addColumn(head, table) })
	case p.skip("DROP"):
		p.eachColumn(func() {
			p.before = append(p.before, head+" DROP COLUMN"+spaced(p.accept("IF EXISTS"))+spaced(p.name()))
		})
	case p.skip("ALTER", "MODIFY"):
		p.eachColumn(func() { p.alterColumn(head, table) })
	default:
		p.refuse("ALTER %s ... %s", what, strings.ToUpper(p.peek(0).sql))
	}
	return ""
}

// inSameSchema reads a second table. DuckDB cannot move one between schemas.
func (p *parser) inSameSchema(table path, action string) path {
	other := p.object()
	for i := 2; i <= min(len(table.parts), len(other.parts)); i++ {
		if !strings.EqualFold(table.parts[len(table.parts)-i].value, other.parts[len(other.parts)-i].value) {
			p.refuse("%s across schemas", action)
		}
	}
	if len(table.parts) == 1 && len(other.parts) > 1 {
		p.refuse("%s that names the schema of only the second table", action)
	}
	return table.sibling(other.last())
}

// eachColumn reads a list of changes, which DuckDB takes one at a time.
func (p *parser) eachColumn(change func()) {
	p.skip("COLUMN")
	enclosed := p.skip("(")
	for more := true; more; more = p.skip(",") {
		p.skip("COLUMN")
		change()
	}
	if enclosed {
		p.expect(")")
	}
}

func (p *parser) addColumn(head string, table path) {
	ifNotExists := spaced(p.accept("IF NOT EXISTS"))
	c := p.column(creation{ifNotExists: true}, table)
	p.before = append(p.before, head+" ADD COLUMN"+ifNotExists+spaced(c.sql()))
	if c.notNull {
		p.before = append(p.before, head+" ALTER COLUMN "+spelling(c.name)+" SET NOT NULL")
	}
}

func (p *parser) alterColumn(head string, table path) {
	name, change := spelling(p.nameToken()), ""
	switch {
	case p.is("COMMENT"):
		p.describe("COLUMN", table.sql()+"."+name, p.options())
		return
	case p.skip("UNSET COMMENT"):
		p.describe("COLUMN", table.sql()+"."+name, "NULL")
		return
	case p.skip("SET NOT NULL", "NOT NULL"):
		change = "SET NOT NULL"
	case p.skip("DROP NOT NULL"):
		change = "DROP NOT NULL"
	case p.skip("DROP DEFAULT"):
		change = "DROP DEFAULT"
	case p.skip("SET DEFAULT"):
		change = "SET DEFAULT " + p.defaultValue()
	case p.skip("SET DATA TYPE", "SET TYPE", "TYPE") || !p.is("SET", "UNSET"):
		change = "TYPE " + p.dataType().sql
	default:
		p.refuse("ALTER COLUMN ... %s %s", p.peek(0).value, strings.ToUpper(p.peek(1).sql))
	}
	p.before = append(p.before, head+" ALTER COLUMN "+name+" "+change)
}

func (p *parser) drop() string {
	start := p.at
	if p.next(); p.sees("MATERIALIZED VIEW") {
		p.next()
	}
	if !p.is("TABLE", "VIEW", "SEQUENCE", "SCHEMA", "DATABASE") || p.sees("DATABASE ROLE") {
		return p.otherObject("DROP", start)
	}
	what := p.next().value
	head, name := "DROP "+what+p.accept("IF EXISTS"), p.dotted()
	restricted := p.skip("RESTRICT")
	switch p.skip("CASCADE"); {
	case what == "DATABASE" && p.isOwn(name.last()):
		p.fail("%s is the warehouse's own database, which cannot be dropped: drop its schemas instead", name.sql())
	case what == "DATABASE":
		return head + " " + quote(name.last().value)
	case what == "SCHEMA" && !restricted:
		return head + p.located(name, 2).String() + " CASCADE"
	case what == "SCHEMA":
		return head + p.located(name, 2).String()
	}
	return head + p.located(name, 3).String()
}

func (p *parser) commentOn() string {
	p.next()
	p.skip("IF EXISTS")
	if p.expect("ON"); !p.is("TABLE", "VIEW", "COLUMN") {
		return p.passOver()
	}
	what, fullLength := p.next().value, 3
	if what == "COLUMN" {
		fullLength++
	}
	name := p.located(p.dotted(), fullLength)
	p.expect("IS")
	p.describe(what, name.sql(), p.take(stringToken).sql)
	return ""
}
