package translate

import (
	"strings"

	"github.com/millrace/millrace/internal/sqltext"
)

func (p *parser) insert() string {
	sql := p.next().String()
	overwrite := p.skip("OVERWRITE")
	if p.is("ALL", "FIRST") {
		p.refuse("INSERT %s, into several tables,", p.peek(0).value)
	}
	sql += p.accept("OR REPLACE", "OR IGNORE") + p.expect("INTO")
	table, columns := p.object().String(), ""
	if p.is("(") && !p.startsSubquery() {
		columns = p.names()
	}
	if !overwrite {
		if defaults := p.accept("DEFAULT VALUES"); defaults != "" {
			return sql + table + defaults
		}
		return sql + table + columns + p.accept("BY NAME", "BY POSITION") + spaced(p.query(false)) + p.duckDBTail()
	}
	// One statement, so that the query can read the old rows and a failure keeps them.
	insertion := "BY POSITION"
	if columns != "" {
		insertion = columns + " VALUES " + qualified(columns)
	}
	return "MERGE INTO" + table + " USING (" + p.query(false) + ") AS _new" + columns +
		" ON false\nWHEN NOT MATCHED BY SOURCE THEN DELETE\nWHEN NOT MATCHED THEN INSERT " + insertion
}

// qualified turns a list of columns into those of the new rows.
func qualified(columns string) string {
	var names []string
	for _, t := range sqltext.Code(columns) {
		if t.Kind != sqltext.Symbol {
			names = append(names, "_new."+t.Text)
		}
	}
	return "(" + strings.Join(names, ", ") + ")"
}

// duckDBTail copies the clauses that only DuckDB has at the end of a change.
func (p *parser) duckDBTail() string {
	if p.is("RETURNING") || p.sees("ON CONFLICT") {
		return spaced(p.rest())
	}
	return ""
}

func (p *parser) update() string {
	return p.next().String() + p.object().String() + p.alias() + p.assignments() + spaced(p.from()) + p.clause("WHERE") + p.duckDBTail()
}

// assignments drops the table before each column, which DuckDB would take for a struct.
func (p *parser) assignments() string {
	return spaced(p.expect("SET")) + p.list(func() string {
		column := p.dotted()
		return spaced(column.lead+spelling(column.last())) + p.expect("=") + spaced(p.valueOrDefault())
	})
}

func (p *parser) deletion() string {
	sql := p.expect("DELETE FROM") + p.object().String() + p.alias()
	if p.is("USING") {
		sql += spaced(p.next().String()) + p.sources()
	}
	return sql + p.clause("WHERE") + p.duckDBTail()
}

func (p *parser) merge() string {
	var out strings.Builder
	out.WriteString(p.expect("MERGE INTO") + p.object().String() + p.alias() + spaced(p.expect("USING")) + spaced(p.source()))
	if !p.is("ON") {
		p.expect("ON")
	}
	out.WriteString(p.clause("ON"))
	for first := true; first || p.is("WHEN"); first = false {
		out.WriteString(spaced(p.expect("WHEN")) + p.accept("NOT") + p.expect("MATCHED") + p.accept("BY SOURCE", "BY TARGET") +
			p.clause("AND") + spaced(p.expect("THEN")) + p.mergeAction())
	}
	return out.String() + p.duckDBTail()
}

func (p *parser) mergeAction() string {
	switch {
	case p.skip("UPDATE ALL BY NAME"):
		return " UPDATE BY NAME"
	case p.skip("INSERT ALL BY NAME"):
		return " INSERT BY NAME"
	case p.is("UPDATE"):
		return p.next().String() + p.assignments()
	case !p.is("INSERT"):
		return p.expect("DELETE")
	}
	sql := p.next().String()
	if p.is("(") {
		sql += p.parenthesized(func() string {
			return p.list(func() string {
				column := p.dotted()
				return column.lead + spelling(column.last())
			})
		})
	}
	row, _ := p.values()
	return sql + spaced(row)
}

func (p *parser) truncate() string {
	p.next()
	if p.skip("TABLE"); p.skip("IF EXISTS") {
		return ifExistsMark + "TRUNCATE" + p.object().String()
	}
	return "TRUNCATE" + p.object().String()
}
