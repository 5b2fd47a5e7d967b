package translate

import (
	"regexp"
	"strconv"
	"strings"

	"github.com/millrace/millrace/internal/sqltext"
)

var identityDefault = regexp.MustCompile(`^nextval\('(.*_IDENTITY(?:_BY_-?\d+)?"?)'\)$`)

// copyDefinition gives a table that is made by LIKE or CLONE the original's defaults and NOT NULL.
func (f *fitter) copyDefinition() []string {
	at := f.words.index("TABLE") + 1
	c := creation{temporary: f.words[at-2].Is("TEMPORARY"), ifNotExists: f.words[at].Is("IF")}
	if c.ifNotExists {
		at += 3
	}
	name, original := f.text(f.table(at)), f.text(f.table(f.words.index("FROM")+1))
	if c.ifNotExists && f.exists(name) {
		return nil
	}
	var table path
	for _, part := range sqltext.Names(name) {
		table.parts = append(table.parts, quotedToken(part))
	}
	var p parser
	for _, column := range f.describe(original) {
		alter := "ALTER TABLE " + name + " ALTER COLUMN " + quote(column.name)
		if match := identityDefault.FindStringSubmatch(column.byDefault); match != nil {
			s := f.stepsOf(strings.ReplaceAll(match[1], "''", "'"), f.words.index("LIMIT") < 0, original, column.name)
			column.byDefault = p.ownSequence(creation{temporary: c.temporary}, table, column.name, s)
		}
		if column.byDefault != "" {
			p.after = append(p.after, alter+" SET DEFAULT "+column.byDefault)
		}
		if column.notNull {
			p.after = append(p.after, alter+" SET NOT NULL")
		}
	}
	return append(append(p.before, f.sql), p.after...)
}

// stepsOf gives the steps of an identity column's copy, which goes on from any rows that it is given.
func (f *fitter) stepsOf(sequence string, keepsRows bool, table, column string) steps {
	start, s := "start_value", steps{1, 1}
	if keepsRows {
		start = "coalesce((SELECT if(increment_by > 0, high, low) FROM (SELECT max(" + quote(column) + ") high, min(" + quote(column) + ") low FROM " + table + ")) + increment_by, start_value)"
	}
	for _, row := range f.rows("SELECT CAST(" + start + " AS BIGINT), increment_by FROM duckdb_sequences() WHERE " + inCatalog("sequence_name", sequence)) {
		s.start, _ = strconv.Atoi(row[0]) // both are BIGINT
		s.increment, _ = strconv.Atoi(row[1])
	}
	return s
}
