package queries

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/millrace/millrace/internal/change"
	"github.com/millrace/millrace/internal/dialect"
	"github.com/millrace/millrace/internal/expr"
	"github.com/millrace/millrace/internal/lists"
	"github.com/millrace/millrace/internal/orchestrate"
	"github.com/millrace/millrace/internal/source"
)

const cursorKey = "highWaterMarkSelection"

// markLayout spells a time for a source. Their sessions are in UTC.
const markLayout = "2006-01-02 15:04:05.999999"

func isCount(text string) bool {
	_, err := strconv.ParseUint(text, 10, 63)
	return err == nil
}

func isMoment(kind change.Kind) bool {
	return kind == change.Date || kind == change.Timestamp || kind == change.TimestampTZ
}

// timeLayouts also read a fraction of a second.
var timeLayouts = []string{"2006-01-02 15:04:05Z07:00", "2006-01-02 15:04:05Z0700", "2006-01-02 15:04:05Z07", "2006-01-02 15:04:05 Z0700", time.DateTime, time.DateOnly}

// parseMoment reads an ISO date or time. One without an offset is in UTC.
func parseMoment(text string) (time.Time, bool) {
	for _, layout := range timeLayouts {
		if at, err := time.Parse(layout, strings.Replace(text, "T", " ", 1)); err == nil {
			return at, true
		}
	}
	return time.Time{}, false
}

// resumeAt gives the cursor among a source's columns, and the least value of it
// to read. That is blank if all rows are wanted.
//
// The table is its own bookmark, so the two cannot disagree. Rows at the mark
// are read again, since more may have come with the same value.
func (d *delivery) resumeAt(ctx context.Context, columns []change.Column) (cursor change.Column, since string, err error) {
	if d.ifThere != catchUp {
		return cursor, "", nil
	}
	if cursor, err = findColumn(d.increment, cursorKey, "the result", columns, d.increment.Text(cursorKey)); err != nil {
		return cursor, "", err
	}
	overlap, moment := d.increment.Text("overlap"), isMoment(cursor.Type.Kind)
	switch {
	case !moment && !cursor.Type.Kind.IsNumber() && !isWideNumber(cursor.Type):
		return cursor, "", d.increment.Errorf(cursorKey, "%q is of type %s: name a date, a timestamp or a number", cursor.Name, cursor.Type)
	case overlap != "" && overlap != "0" && isCount(overlap) == moment:
		return cursor, "", d.increment.Errorf("overlap", "%s does not suit the %s column %q: a time takes a unit, as in 5m, and a number none", overlap, cursor.Type, cursor.Name)
	case d.existing == nil:
		return cursor, "", nil
	}
	held, err := findColumn(d.increment, cursorKey, d.table.Name.String(), d.existing, cursor.Name)
	if err != nil {
		return cursor, "", err
	}
	if isMoment(held.Type.Kind) != moment || !moment && isText(d.db.Dialect, held.Type) && !dialect.IsNumber(held.Type) {
		return cursor, "", d.increment.Errorf(cursorKey, "%q is of type %s in the source and %s in %s: drop the table to load it anew", cursor.Name, cursor.Type, held.Type, d.table.Name)
	}
	if since, err = d.readMark(ctx, held, overlap); since != "" {
		d.notes = append(d.notes, "read from "+cursor.Name+" "+since)
	}
	return cursor, since, err
}

func (d *delivery) readMark(ctx context.Context, held change.Column, overlap string) (string, error) {
	name := d.db.Dialect.Quote(held.Name)
	query := "SELECT MAX(" + name + ") - " + cmp.Or(overlap, "0") + " FROM " + d.table.SQL
	if isMoment(held.Type.Kind) {
		// A row from the future would put the mark beyond all changes until then.
		now := d.db.Dialect.Now()
		if d.db.Dialect.Cloud != nil { // not all compare one kind of time with another
			now = d.db.Dialect.PlainCast(now, held.Type)
		}
		query = "SELECT MAX(" + name + ") FROM " + d.table.SQL + " WHERE " + name + " <= " + now
	}
	answer, err := d.db.Query(ctx, query, orchestrate.FirstRow)
	if err != nil {
		return "", err
	}
	mark := answer.Rows[0][0]
	switch {
	case mark.Null:
		return "", nil
	case !isMoment(held.Type.Kind):
		return mark.Text, nil
	}
	span := source.DefaultOverlap
	if overlap != "" {
		span, _ = time.ParseDuration(overlap) // check has read it
	}
	// A mark that is no ordinary time, such as minus infinity, rules out no row.
	if at, ok := parseMoment(mark.Text); ok {
		return at.UTC().Add(-span).Format(markLayout), nil
	}
	return "", nil
}

// newerThan is the condition for a load's rows. Those without a cursor may be new at any time.
func newerThan(in syntax, cursor change.Column, since string) (string, error) {
	constant, err := in.constant(cursor, since)
	return "(" + in.name(cursor.Name) + " >= " + constant + " OR " + in.name(cursor.Name) + " " + in.isNull + ")", err
}

// merge writes, after the given statements, only the rows that the table does not hold as they are.
func (d *delivery) merge(ctx context.Context, rows relation, statements []string) error {
	key, err := d.keyAmong(rows.columns)
	if err != nil {
		return err
	}
	if err := d.checkUnique(ctx, rows, key); err != nil {
		return err
	}
	if len(key) == 0 {
		statements = append(statements, d.insert(d.unseen(rows)))
	} else {
		statements = append(statements, d.upsert(rows, key)...)
	}
	d.committed, err = d.db.Exec(ctx, statements...)
	return err
}

func (d *delivery) checkUnique(ctx context.Context, rows relation, key []change.Column) error {
	if len(key) == 0 {
		return nil
	}
	names := d.names(key)
	repeated, err := d.db.Inspect(ctx, "SELECT "+names+" FROM "+rows.as(freshAlias)+" GROUP BY "+names+" HAVING COUNT(*) > 1 LIMIT 1")
	if err == nil && len(repeated.Rows) > 0 {
		return d.Errorf(primaryKeysField.Key, "several rows have the key (%.200s): name columns that identify a row",
			lists.Join(repeated.Rows[0], ", ", func(c orchestrate.Cell) string { return cmp.Or(c.Text, "NULL") }))
	}
	return err
}

func (d *delivery) upsert(rows relation, key []change.Column) (statements []string) {
	quote := d.db.Dialect.Quote
	same := func(c change.Column) string {
		held, fresh := heldAlias+"."+quote(c.Name), freshAlias+"."+quote(c.Name)
		if d.db.Dialect.Cloud != nil && c.Type.Kind == change.JSON {
			return d.db.Dialect.Same(d.converted(held, c.Type, change.Type{}), d.converted(fresh, c.Type, change.Type{}), change.Type{})
		}
		return d.db.Dialect.Same(held, fresh, c.Type)
	}
	fresh := func(c change.Column) string { return freshAlias + "." + quote(c.Name) }
	table, matches := d.table.SQL+" AS "+heldAlias, lists.Join(key, " AND ", same)
	others := slices.DeleteFunc(slices.Clone(rows.columns), func(c change.Column) bool { return change.IndexOf(key, c.Name) >= 0 })
	settings := lists.Join(others, ", ", func(c change.Column) string { return quote(c.Name) + " = " + fresh(c) })
	differs := "NOT (" + lists.Join(others, " AND ", same) + ")"
	if cloud := d.db.Dialect.Cloud; cloud != nil && cloud.Merges {
		merge := "MERGE INTO " + table + "\nUSING " + rows.as(freshAlias) + "\nON " + matches
		if len(others) > 0 {
			merge += "\nWHEN MATCHED AND " + differs + " THEN UPDATE SET " + settings
		}
		return []string{merge + "\nWHEN NOT MATCHED THEN INSERT (" + d.names(rows.columns) + ") VALUES (" + lists.Join(rows.columns, ", ", fresh) + ")"}
	}
	if len(others) > 0 {
		statements = append(statements, "UPDATE "+table+" SET "+settings+"\nFROM "+rows.as(freshAlias)+"\nWHERE "+matches+" AND "+differs)
	}
	rows.query = "SELECT * FROM " + rows.as(freshAlias) + "\nWHERE NOT EXISTS (SELECT 1 FROM " + table + " WHERE " + matches + ")"
	return append(statements, d.insert(rows))
}

// unseen takes from the rows as many of each as the table has. Some types can
// be compared only as text.
func (d *delivery) unseen(rows relation) relation {
	quote, text := d.db.Dialect.Quote, change.Type{Kind: change.Text}
	each := func(convert func(name string, t change.Type) string) string {
		return lists.Join(rows.columns, ", ", func(c change.Column) string {
			if c.Type.Kind != change.Text && c.Type.Kind != change.JSON {
				return quote(c.Name)
			}
			return convert(quote(c.Name), c.Type) + " AS " + quote(c.Name)
		})
	}
	asText := each(func(name string, t change.Type) string { return d.converted(name, t, text) })
	asHeld := each(func(name string, t change.Type) string { return d.converted(name, text, t) })
	cursor := quote(rows.columns[expr.IndexName(change.Names(rows.columns), d.increment.Text(cursorKey))].Name)
	recent := d.table.SQL + " WHERE " + cursor + " IS NULL OR " + cursor + " >= (SELECT MIN(" + cursor + ") FROM " + rows.as(freshAlias) + ")"
	except, side := "EXCEPT ALL", func(from string) string { return "SELECT " + asText + " FROM " + from }
	if own := d.db.Dialect; own.Cloud != nil { // which lacks that, so equal rows are numbered
		apart := lists.Join(rows.columns, ", ", func(c change.Column) string {
			if c.Type.Kind == change.JSON {
				c.Type = text
			}
			return own.Apart(quote(c.Name), c.Type)
		})
		except, side = "EXCEPT"+own.Functions.Distinct, func(from string) string {
			return "SELECT *, ROW_NUMBER() OVER (PARTITION BY " + apart + " ORDER BY " + cursor + ") AS _mr_copy FROM (SELECT " + asText + " FROM " + from + ") AS " + rowsAlias
		}
	}
	rows.query = "SELECT " + asHeld + " FROM (\n" + side(rows.as(freshAlias)) + "\n" + except + "\n" + side(recent) + "\n) AS " + rowsAlias
	return rows
}
