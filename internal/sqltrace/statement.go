package sqltrace

import (
	"fmt"
	"slices"
	"strings"

	"github.com/millrace/millrace/internal/change"
	"github.com/millrace/millrace/internal/sqltext"
)

// Write is what a statement puts into a table. The zero value is nothing.
type Write struct {
	Table   change.Name
	Columns []Column
	// Untraced says why there may be more to it, perhaps in another table.
	Untraced string
}

// moveNoData are the statements that fill no column.
var moveNoData = []string{"DELETE", "TRUNCATE", "BEGIN", "START", "COMMIT", "END", "ROLLBACK", "ABORT", "SAVEPOINT", "RELEASE", "GRANT", "REVOKE", "COMMENT",
	"ANALYZE", "VACUUM", "CHECKPOINT", "PRAGMA", "RESET", "SHOW", "DESCRIBE", "EXPLAIN", "SUMMARIZE", "ATTACH", "DETACH", "INSTALL", "LOAD", "LOCK", "REFRESH"}

// Statement traces one statement of a script.
func (s *Session) Statement(sql string) Write {
	whole := s.parse(sql)
	in, all := s.with(whole, nil)
	for _, cte := range whole[:len(whole)-len(all)] {
		if cte.inside.at(0).is("INSERT", "UPDATE", "MERGE", "DELETE") {
			return Write{Untraced: "a CTE changes a table"}
		}
	}
	switch first := all.at(0); {
	case len(all) == 0 || first.is(moveNoData...):
	case first.is("CREATE"):
		return s.create(all[1:])
	case first.is("INSERT"):
		if _, into := all.until("INTO"); into != nil {
			return s.insert(into.from(1), in)
		}
		return s.insert(all[1:].skip("OVERWRITE", "TABLE"), in)
	case first.is("UPDATE"):
		return s.update(all[1:], in)
	case first.is("MERGE"):
		return s.mergeInto(all[1:].skip("INTO"), in)
	case first.is("ALTER"):
		return s.alter(all[1:])
	case first.is("DROP"):
		parts, _ := s.dotted(all.from(2).skip("IF", "EXISTS"))
		if key, found := s.temporaryKey(parts); found {
			delete(s.temporary, key)
		}
	case first.is("USE"):
		if !all.at(1).is("WAREHOUSE", "ROLE", "SECONDARY") || len(all) == 2 {
			s.useNamed(all[1:])
		}
	case first.is("SET"):
		if setting := all[1:].skip("SESSION", "LOCAL"); setting.at(0).is("SCHEMA", "SEARCH_PATH") {
			return s.setSchema(setting[1:].skip("TO", "="))
		}
	case first.is("COPY"):
		if _, from := all.until("FROM"); from != nil {
			parts, _ := s.dotted(all[1:])
			return s.write(parts, nil, "COPY fills it from a file")
		}
	case isQuery(all):
		if _, into := all.until("INTO"); into != nil {
			return s.createAs(into[1:].skip("TEMP", "TEMPORARY", "TABLE"), into.at(1).is("TEMP", "TEMPORARY"), s.query(whole, nil))
		}
	case first.isName() && !first.isQuoted():
		return Write{Untraced: fmt.Sprintf("a %s statement may write any table", strings.ToUpper(first.Text))}
	default:
		return Write{Untraced: "a statement is not understood"}
	}
	return Write{}
}

// useNamed reads the clouds' USE, which may say what it names.
func (s *Session) useNamed(all items) {
	switch parts, _ := s.dotted(all.from(1)); {
	case len(parts) == 1 && all[0].is("DATABASE", "CATALOG"):
		s.database, s.Home.Schema = parts[0], ""
	case len(parts) > 0 && all[0].is("SCHEMA"):
		s.use(all[1:])
	default:
		s.use(all)
	}
}

func (s *Session) use(all items) {
	s.searchPath = nil
	switch parts, _ := s.dotted(all); len(parts) {
	case 1:
		s.Home.Schema = parts[0]
	case 2:
		s.database, s.Home.Schema = parts[0], parts[1]
	}
}

func (s *Session) setSchema(value items) Write {
	if value.at(0).isString() && len(value) == 1 {
		value = s.parse(strings.Trim(value[0].Text, "'"))
	}
	s.use(value)
	for _, schema := range value.split(",") {
		if parts, _ := s.dotted(schema); len(parts) == 1 {
			s.searchPath = append(s.searchPath, parts[0])
		}
	}
	if len(s.searchPath) > 1 && s.Describe == nil {
		return Write{Untraced: "a search path has several schemas: tables are taken to be in the first"}
	}
	return Write{}
}

// write names the table, or adds to a temporary one and gives nothing.
func (s *Session) write(parts []string, columns []Column, why string) Write {
	if key, found := s.temporaryKey(parts); found {
		r := s.temporary[key]
		r.Columns = slices.Clone(r.Columns)
		for i := range r.Columns {
			from, _ := s.find(Relation{Columns: columns}, r.Columns[i].Name)
			if r.Columns[i].From = Union(r.Columns[i].From, from); why != "" {
				r.Columns[i].From = Union(r.Columns[i].From, untraced("%s", why))
			}
		}
		if r.Unknown != "" {
			r.Other = nil
		}
		s.temporary[key] = r
		return Write{}
	}
	table, found := s.locate(parts)
	if !found {
		return Write{Untraced: fmt.Sprintf("%s is not a table of the warehouse", strings.Join(parts, "."))}
	}
	return Write{table, columns, why}
}

func (s *Session) create(all items) Write {
	options, all := all.until("TABLE", "VIEW", "SCHEMA", "DATABASE", "SEQUENCE", "INDEX", "MACRO", "FUNCTION", "PROCEDURE", "TYPE", "TRIGGER")
	if all.at(0).is("TRIGGER") {
		return Write{Untraced: "a trigger may write any table"}
	} else if !all.at(0).is("TABLE", "VIEW") {
		return Write{}
	}
	all = all[1:].skip("IF", "NOT", "EXISTS")
	_, rest := s.dotted(all)
	_, temporary := options.until("TEMP", "TEMPORARY")
	if _, query := rest.until("AS"); query != nil {
		r := renamed(s.query(query[1:], nil), s.names(rest[0].inside))
		// A materialized view is filled later, by a REFRESH that names no column.
		_, view := options.until("MATERIALIZED")
		if _, limit := query.until("LIMIT"); len(limit) == 2 && limit[1].Text == "0" || view == nil && endsWithNoData(query) {
			// No row is copied. Snowflake's CREATE TABLE LIKE is translated to this.
			s.createAs(all, temporary != nil, r.emptied())
			return Write{}
		}
		return s.createAs(all, temporary != nil, r)
	}
	var empty Relation
	for _, definition := range rest.at(0).inside.split(",") {
		if first := definition.at(0); first.is("LIKE") {
			return Write{}
		} else if first.isName() && !first.is("PRIMARY", "UNIQUE", "CONSTRAINT", "FOREIGN", "CHECK") {
			empty.Columns = append(empty.Columns, Column{Name: s.nameOf(first)})
		}
	}
	s.createAs(all, temporary != nil, empty)
	return Write{}
}

func endsWithNoData(query items) bool {
	end := query.from(max(len(query)-3, 0))
	return end.at(0).is("WITH") && end.at(1).is("NO") && end.at(2).is("DATA")
}

// createAs makes the table that all starts with.
func (s *Session) createAs(all items, temporary bool, r Relation) Write {
	parts, _ := s.dotted(all)
	if temporary && parts != nil {
		s.Define(parts[len(parts)-1], r)
		return Write{}
	}
	if len(parts) == 1 { // a new table is in the first schema, whatever the later ones hold
		parts = []string{s.Home.Schema, parts[0]}
	}
	// The warehouse names a bare expression, and knows what a * stood for last time.
	columns, existing := slices.Clone(r.Columns), s.table(parts)
	var names []string
	for i := range columns {
		if columns[i].Name == "" && r.Unknown == "" && len(existing.Columns) == len(columns) {
			columns[i].Name = existing.Columns[i].Name
		} else if columns[i].Name == "" {
			columns[i].Name = fmt.Sprintf("(column %d)", i+1)
		}
		names = append(names, columns[i].Name)
	}
	if table, found := s.locate(parts); found && r.Unknown == "" {
		s.Declare(table, names)
	}
	return s.write(parts, columns, r.Unknown)
}

// alter follows the values of a table or a column to their new name.
func (s *Session) alter(all items) Write {
	if !all.at(0).is("TABLE", "VIEW") {
		return Write{}
	}
	parts, action := s.dotted(all[1:].skip("IF", "EXISTS", "ONLY"))
	old := s.table(parts)
	if parts != nil && parts[len(parts)-1] == sqltext.SwapSpare {
		old = s.swapping
	}
	var names []string
	for _, c := range old.Columns {
		names = append(names, c.Name)
	}
	var write Write
	switch subject := action.from(1).skip("COLUMN", "IF", "NOT", "EXISTS"); {
	case parts == nil:
	case action.at(0).is("RENAME") && subject.at(0).is("TO") && s.nameOf(subject.at(1)) == sqltext.SwapSpare:
		s.swapping = old
		return Write{}
	case action.at(0).is("RENAME") && subject.at(0).is("TO"):
		if _, temporary := s.temporaryKey(parts); temporary {
			return s.createAs(subject[1:], true, old)
		}
		moved := append(slices.Clone(parts[:len(parts)-1]), s.nameOf(subject.at(1)))
		if table, found := s.locate(parts); found && len(parts) == 1 {
			moved = []string{table.Schema, moved[0]}
		}
		if table, found := s.locate(moved); found {
			s.Declare(table, names)
		}
		return s.write(moved, old.Columns, old.Unknown)
	case action.at(0).is("RENAME") && subject.at(1).is("TO"):
		was, now := s.nameOf(subject[0]), s.nameOf(subject.at(2))
		if i := s.index(old.Columns, was); i >= 0 {
			names[i] = now
		}
		if table, found := s.locate(parts); found {
			write = s.write(parts, []Column{{now, []Origin{{Table: table, Column: was}}}}, "")
		}
	case action.at(0).is("ADD") && subject.at(0).isName() && !subject[0].is("PRIMARY", "UNIQUE", "CONSTRAINT", "FOREIGN", "CHECK"):
		if name := s.nameOf(subject[0]); names != nil && s.index(old.Columns, name) < 0 {
			names = append(names, name)
		}
	case action.at(0).is("DROP"):
		names = slices.DeleteFunc(names, func(name string) bool { return s.same(name, s.nameOf(subject.at(0))) })
	}
	if key, temporary := s.temporaryKey(parts); temporary {
		s.temporary[key] = opaque("a temporary table is altered")
	} else if table, found := s.locate(parts); found {
		s.Declare(table, names)
	}
	return write
}
