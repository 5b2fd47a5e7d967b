// Package sqltrace tells which columns of tables the columns of a query, or
// those that a statement fills, are made of.
//
// A column is made of those that its expression names. Columns that only
// filter, join or sort the rows do not count. The SQL is the warehouse's own,
// and is read as far as its clauses; where that is not enough, an Origin gives
// the reason instead of a guess.
package sqltrace

import (
	"fmt"
	"slices"
	"strings"

	"github.com/millrace/millrace/internal/change"
	"github.com/millrace/millrace/internal/dialect"
)

// Origin is a column of a table.
type Origin struct {
	// Connection is set for a table that is not in the warehouse.
	Connection string
	Table      change.Name
	Column     string
	// Untraced says, in place of all that, why the origin is not known.
	Untraced string
}

// Union joins lists of origins, without repeats.
func Union(lists ...[]Origin) []Origin {
	var all []Origin
	for _, origin := range slices.Concat(lists...) {
		if !slices.Contains(all, origin) {
			all = append(all, origin)
		}
	}
	return all
}

func untraced(format string, args ...any) []Origin {
	return []Origin{{Untraced: fmt.Sprintf(format, args...)}}
}

// Column is a column of a Relation. An expression without an alias has no Name.
type Column struct {
	Name string
	From []Origin
}

// Relation is a table or the result of a query.
type Relation struct {
	Columns []Column
	// Unknown says why there may be columns besides those, in any position.
	Unknown string
	// Other then gives the origins of such a column. Nil leaves them untraced.
	Other func(name string) []Origin

	// tested are the origins of a query's WHERE, which is the value of an EXISTS.
	tested []Origin
}

func opaque(format string, args ...any) Relation {
	return Relation{Unknown: fmt.Sprintf(format, args...)}
}

func (r Relation) other(name string) []Origin {
	if r.Other == nil {
		return untraced("%s", r.Unknown)
	}
	return r.Other(name)
}

// emptied has the same columns, made of nothing.
func (r Relation) emptied() Relation {
	empty := Relation{Unknown: r.Unknown}
	for _, c := range r.Columns {
		empty.Columns = append(empty.Columns, Column{Name: c.Name})
	}
	return empty
}

// all gives the origins of a whole row.
func (r Relation) all() []Origin {
	var from []Origin
	for _, c := range r.Columns {
		from = Union(from, c.From)
	}
	if r.Unknown != "" {
		from = Union(from, untraced("%s", r.Unknown))
	}
	return from
}

// Session traces SQL as one connection would run it: it remembers the tables
// that earlier statements made, and the default schema that they chose.
type Session struct {
	Dialect *dialect.Dialect
	Home    dialect.Home
	// Describe gives the columns of a table, or none if they are not known. It may be nil.
	Describe func(change.Name) []string

	database string
	// searchPath has the schemas that SET named. Without it, the dialect's default comes after Home's.
	searchPath []string
	made       map[string][]string
	// temporary tables are seen through, like the relations that Define names.
	temporary map[string]Relation
	// swapping is the table that was last renamed to sqltext.SwapSpare.
	swapping Relation
}

// Define makes a name stand for a relation.
func (s *Session) Define(name string, r Relation) {
	if s.temporary == nil {
		s.temporary = map[string]Relation{}
	}
	s.temporary[s.Dialect.Fold(name)] = r
}

// Declare notes the columns of a table that is made by other means than SQL.
func (s *Session) Declare(table change.Name, columns []string) {
	if s.made == nil {
		s.made = map[string][]string{}
	}
	s.made[s.Dialect.Fold(s.Dialect.Table(table))] = columns
}

// Names gives those of a query's columns that its text names, and whether that is all.
func (s *Session) Names(sql string) (names []string, complete bool) {
	r := s.query(s.parse(sql), nil)
	for _, c := range r.Columns {
		if c.Name != "" {
			names = append(names, c.Name)
		}
	}
	return names, r.Unknown == "" && len(names) == len(r.Columns)
}

// Query gives the origins of the named columns, which are all those of a query.
func (s *Session) Query(sql string, names []string) [][]Origin {
	r := s.query(s.parse(sql), nil)
	origins := make([][]Origin, len(names))
	for i, name := range names {
		switch from, found := s.find(r, name); {
		case r.Unknown == "" && len(r.Columns) == len(names):
			origins[i] = r.Columns[i].From
		case found:
			origins[i] = from
		case r.Unknown != "" && !slices.ContainsFunc(r.Columns, func(c Column) bool { return c.Name == "" }):
			origins[i] = r.other(name)
		default:
			origins[i] = untraced("no expression of the query is named %s", name)
		}
	}
	return origins
}

// Expression gives the origins of an expression over a relation, whose name is alias.
func (s *Session) Expression(sql, alias string, over Relation) []Origin {
	in := &scope{}
	in.add(alias, over)
	return s.expression(s.parse(sql), in)
}

func (s *Session) same(a, b string) bool { return s.Dialect.Fold(a) == s.Dialect.Fold(b) }

// nameOf gives an identifier as the catalog has it. A warehouse that tells
// cases apart gives a bare one its usual case.
func (s *Session) nameOf(i item) string {
	if i.isQuoted() {
		return s.Dialect.Lexicon.Unquote(i.Token)
	}
	if !s.same("A", "a") {
		return s.Dialect.Usual(i.Text)
	}
	return i.Text
}

func (s *Session) index(columns []Column, name string) int {
	return slices.IndexFunc(columns, func(c Column) bool { return s.same(c.Name, name) })
}

func (s *Session) find(r Relation, name string) ([]Origin, bool) {
	if i := s.index(r.Columns, name); i >= 0 {
		return r.Columns[i].From, true
	}
	return nil, false
}

// locate resolves a dotted name of a table.
func (s *Session) locate(parts []string) (change.Name, bool) {
	if len(parts) == 0 || len(parts) > 3 {
		return change.Name{}, false
	}
	full := slices.Concat([]string{s.database, ""}[:3-len(parts)], parts)
	name, err := s.Dialect.Locate(s.Home, full[0], full[1], full[2])
	if err == nil && len(parts) == 1 && name.Database == "" {
		name = s.search(name)
	}
	return name, err == nil
}

// search looks in the later schemas of the path for a table that the first one lacks.
func (s *Session) search(first change.Name) change.Name {
	path := s.searchPath
	if path == nil {
		path = []string{s.Dialect.DefaultSchema}
	}
	for _, schema := range path {
		later := change.Name{Schema: schema, Table: first.Table}
		if later != first && s.columnsOf(later) != nil && s.columnsOf(first) == nil {
			return later
		}
	}
	return first
}

// columnsOf gives nil for a table that is not known to exist.
func (s *Session) columnsOf(table change.Name) []string {
	columns := s.made[s.Dialect.Fold(s.Dialect.Table(table))]
	if columns == nil && s.Describe != nil {
		columns = s.Describe(table)
	}
	if len(columns) == 0 {
		return nil
	}
	return columns
}

// temporaryKey gives the key under which a dotted name is among the temporary tables.
func (s *Session) temporaryKey(parts []string) (string, bool) {
	if len(parts) == 0 || len(parts) > 1 && !s.same(parts[0], "temp") && !s.same(parts[0], "pg_temp") {
		return "", false
	}
	key := s.Dialect.Fold(parts[len(parts)-1])
	_, found := s.temporary[key]
	return key, found
}

func (s *Session) table(parts []string) Relation {
	if key, found := s.temporaryKey(parts); found {
		return s.temporary[key]
	}
	name, found := s.locate(parts)
	if !found {
		return opaque("%s is not a table of the warehouse", strings.Join(parts, "."))
	}
	own := func(column string) []Origin { return []Origin{{Table: name, Column: column}} }
	columns := s.columnsOf(name)
	if columns == nil {
		return Relation{Unknown: fmt.Sprintf("the columns of %s are not known until it exists", name), Other: own}
	}
	var r Relation
	for _, column := range columns {
		r.Columns = append(r.Columns, Column{column, own(column)})
	}
	return r
}
