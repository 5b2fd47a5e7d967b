package translate

import (
	"fmt"
	"slices"
	"strings"

	"github.com/millrace/millrace/internal/sqltext"
)

// Marks that open a translated statement, for Fit to act on.
const (
	ifExistsMark = "/* if it exists */ "
	copyMark     = "/* with defaults and NOT NULL */ "
)

// Fit implements sqltext.Language. It converts what a statement stores as
// Snowflake would, where DuckDB's own conversion to the column's type differs.
func (s Snowflake) Fit(translated string, ask sqltext.Ask) (statements []string, err error) {
	f := &fitter{Snowflake: s, ask: ask, sql: translated, words: topLevel(translated)}
	switch {
	case len(f.words) < 2:
	case strings.HasPrefix(translated, ifExistsMark):
		if !f.exists(f.text(f.words[1:])) {
			return nil, f.err
		}
	case strings.HasPrefix(translated, copyMark):
		return f.copyDefinition(), f.err
	case f.words[0].Is("INSERT"):
		f.insert()
	case f.words[0].Is("UPDATE"):
		f.assignments(f.words, f.columnsOf(f.table(1)))
	case f.words[0].Is("MERGE"):
		f.merge()
	case f.words[0].Is("CREATE"):
		f.tableOfQuery()
	}
	return []string{f.edited()}, f.err
}

// fitter edits one statement. It keeps the warehouse's first error and carries on.
type fitter struct {
	Snowflake
	ask   sqltext.Ask
	sql   string
	words words
	edits []edit
	err   error
}

// edit puts text in place of a part of the statement. Edits are made in the order of the text.
type edit struct {
	start, end int
	text       string
}

func (f *fitter) text(part words) string { return f.sql[part[0].start:part[len(part)-1].end] }

func (f *fitter) replace(part words, text string) {
	f.edits = append(f.edits, edit{part[0].start, part[len(part)-1].end, text})
}

func (f *fitter) edited() string {
	var out strings.Builder
	done := 0
	for _, e := range f.edits {
		out.WriteString(f.sql[done:e.start] + e.text)
		done = e.end
	}
	return out.String() + f.sql[done:]
}

func (f *fitter) rows(query string) (rows [][]string) {
	if f.err == nil {
		rows, f.err = f.ask(query)
	}
	return rows
}

// described is a column as DuckDB's DESCRIBE gives it.
type described struct {
	name, dataType, byDefault string
	notNull                   bool
}

func (f *fitter) describe(what string) (columns []described) {
	for _, row := range f.rows("DESCRIBE " + f.Inline(what)) {
		columns = append(columns, described{name: row[0], dataType: row[1], notNull: row[2] == "NO", byDefault: row[4]})
	}
	return columns
}

func (f *fitter) columnsOf(table words) []described {
	if len(table) == 0 {
		return nil
	}
	return f.describe(f.text(table))
}

// table is the dotted name at a position.
func (f *fitter) table(at int) words {
	end := at + 1
	for f.words.at(end).Is(".") {
		end += 2
	}
	return f.words[min(at, len(f.words)):min(end, len(f.words))]
}

// named picks columns in the order of a list of names. One that is missing is left for DuckDB to report.
func named(columns []described, names []string) []described {
	picked := make([]described, len(names))
	for i, name := range names {
		if at := slices.IndexFunc(columns, func(c described) bool { return strings.EqualFold(c.name, name) }); at >= 0 {
			picked[i] = columns[at]
		}
	}
	return picked
}

func (f *fitter) insert() {
	at := f.words.index("INTO") + 1
	table := f.table(at)
	columns, rest := f.columnsOf(table), f.words[at+len(table):]
	if rest.at(0).Is("(") && !rest[0].inside.startsQuery() {
		columns, rest = named(columns, sqltext.Names(f.text(rest[:1]))), rest[1:]
	}
	for i := range rest {
		if rest[i].Is("RETURNING") || rest[i].Is("ON") && rest.at(i+1).Is("CONFLICT") {
			rest = rest[:i]
			break
		}
	}
	switch {
	case rest.at(0).Is("VALUES"):
		for _, row := range rest[1:] {
			f.values(row.inside, columns)
		}
	case rest.startsQuery():
		f.query(rest, columns)
	}
}

func (f *fitter) merge() {
	columns := f.columnsOf(f.table(2))
	for _, action := range f.words.split("WHEN")[1:] {
		switch action = action[action.index("THEN")+1:]; {
		case action.at(0).Is("UPDATE"):
			f.assignments(action, columns)
		case action.at(1).Is("VALUES"):
			f.values(action.at(2).inside, columns)
		case action.at(2).Is("VALUES") && action[1].Is("("):
			f.values(action.at(3).inside, named(columns, sqltext.Names(f.text(action[1:2]))))
		case action.at(2).Is("POSITION"): // INSERT OVERWRITE
			f.query(f.words.at(f.words.index("USING")+1).inside, columns)
		}
	}
}

func (f *fitter) assignments(clause words, columns []described) {
	list := clause[clause.index("SET")+1:]
	for i, w := range list {
		if w.Is("FROM") && !list.at(i-1).Is("DISTINCT") || w.Is("WHERE") || w.Is("RETURNING") {
			list = list[:i]
			break
		}
	}
	for _, assignment := range list.split(",") {
		if len(assignment) > 2 {
			f.values(assignment[2:], named(columns, sqltext.Names(assignment[0].Text)))
		}
	}
}

// values converts expressions, whose types are not known, for their columns.
func (f *fitter) values(list words, columns []described) {
	for i, value := range list.split(",") {
		if i >= len(columns) || len(value) == 0 {
			continue
		}
		from, first := "", value[0]
		switch {
		case len(value) > 1:
		case first.Is("DEFAULT") || first.Is("NULL") || strings.Trim(first.Text, digits) == "":
			continue
		case first.Kind == sqltext.String && (columns[i].dataType == "VARCHAR" || len(first.Text) > 5 && first.Text[5] == '-'):
			continue // DuckDB reads an ISO date alike
		case first.Kind == sqltext.String:
			from = "VARCHAR"
		}
		if macro := storing(from, columns[i].dataType); macro != "" {
			f.replace(value, macro+"("+f.text(value)+")")
		}
	}
}

// query converts the columns of a query. If there are too few or many, DuckDB says so.
func (f *fitter) query(query words, columns []described) {
	if len(query) == 0 {
		return
	}
	given, converts := f.describe("FROM ("+f.text(query)+")"), false
	if len(given) != len(columns) {
		return
	}
	values := make([]string, len(given))
	for i := range given {
		values[i] = fmt.Sprint("#", i+1)
		if macro := storing(given[i].dataType, columns[i].dataType); macro != "" {
			values[i], converts = macro+"("+values[i]+")", true
		}
	}
	if converts {
		f.replace(query, "SELECT "+strings.Join(values, ", ")+" FROM ("+f.text(query)+")")
	}
}

// storing names the macro that converts a value for a column, or is blank if
// DuckDB's cast does the same. From is blank for a value of any type.
func storing(from, to string) string {
	isOneOf := func(types ...string) bool { return from != to && slices.Contains(types, from) }
	switch to {
	case "VARCHAR":
		if isOneOf("", "JSON", "DOUBLE", "TIMESTAMP", "TIMESTAMP WITH TIME ZONE", "TIME", "BLOB") {
			return "sf_text"
		}
	case "BIGINT", "INTEGER", "SMALLINT":
		if isOneOf("", "JSON", "DOUBLE") {
			return "sf_integer"
		}
	case "DATE", "TIME", "TIMESTAMP", "BOOLEAN":
		if isOneOf("VARCHAR", "JSON") {
			return "sf_" + strings.ToLower(to)
		}
	}
	return ""
}

// tableOfQuery gives the columns that DuckDB derives from constants and sums a type of Snowflake's.
func (f *fitter) tableOfQuery() {
	as, table := f.words.index("AS"), f.words.index("TABLE")
	if table >= 0 && as > table && f.words[as+1:].startsQuery() {
		f.replace(f.words[as+1:], "SELECT sf_column(COLUMNS(*)) FROM ("+f.text(f.words[as+1:])+")")
	}
}

// exists asks the catalog, since trying the table would abort an open transaction.
func (f *fitter) exists(table string) bool {
	return len(f.rows("SELECT 1 FROM duckdb_tables() WHERE "+inCatalog("table_name", table))) > 0
}

// inCatalog is the condition for an object in one of DuckDB's lists.
func inCatalog(nameColumn, object string) string {
	name := sqltext.Names(object)
	place := []string{"current_database()", "current_schema()", "''"}[:max(3-len(name), 0)]
	for _, part := range name {
		place = append(place, literal(part))
	}
	return fmt.Sprintf("lower(%s) = lower(%s) AND (temporary OR lower(schema_name) = lower(%s) AND lower(database_name) = lower(%s))",
		nameColumn, place[2], place[1], place[0])
}
