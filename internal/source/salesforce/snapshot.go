package salesforce

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"github.com/tidwall/gjson"
	"github.com/zeebo/xxh3"

	"github.com/millrace/millrace/internal/change"
	"github.com/millrace/millrace/internal/flatten"
	"github.com/millrace/millrace/internal/source"
)

const bookmarkVersion = 1

// snapshot is none in truth: each object is read as it is at the time.
type snapshot struct{ *org }

var _ source.Tracker = snapshot{}

func (o *org) Snapshot(context.Context, int) (source.Snapshot, error) { return snapshot{o}, nil }

func (snapshot) Close() error { return nil }

// bookmark is how far an object has been read, before the overlap comes off.
type bookmark struct {
	Version int       `json:"version"`
	Field   string    `json:"field"`
	At      time.Time `json:"at"`
	// Columns is a digest of their names. A new field has values in old records too.
	Columns uint64 `json:"columns,string"`
}

func (s snapshot) Split(ctx context.Context, table change.Table) ([]source.Part, error) {
	d, err := s.describe(ctx, table.Name.Table)
	if err != nil {
		return nil, err
	}
	return []source.Part{s.part(d, table, "")}, nil
}

func (s snapshot) Since(ctx context.Context, table change.Table, ask source.Ask) (source.Delta, error) {
	d, err := s.describe(ctx, table.Name.Table)
	if err != nil {
		return source.Delta{}, err
	}
	cursor := d.cursor(ask.Cursor)
	if cursor == nil || ask.Mode != "incremental" && ask.Mode != "append" {
		return source.Delta{Parts: []source.Part{s.part(d, table, "")}}, nil
	}
	next := bookmark{Version: bookmarkVersion, Field: cursor.Name, Columns: xxh3.HashString(strings.Join(change.Names(table.Columns), ","))}
	var (
		last  bookmark
		where string
	)
	if json.Unmarshal([]byte(ask.Bookmark), &last) == nil && last.Version == next.Version && last.Field == next.Field && last.Columns == next.Columns {
		next.At, where = last.At, changedSince(*cursor, last.At, ask)
	}
	// The bookmark is fixed first, so that what changes during the reading lies beyond it.
	newest, now, err := s.newest(ctx, d, *cursor, where)
	if err != nil {
		return source.Delta{}, s.explain(ctx, table, err)
	}
	if newest.After(next.At) {
		next.At = newest.UTC()
	}
	if next.At.After(now) { // or a time in the future would hide the present
		next.At = now.UTC()
	}
	delta := source.Delta{Parts: []source.Part{s.part(d, table, where)}}
	if next.At.IsZero() { // no record has a cursor yet
		return delta, nil
	}
	text, err := json.Marshal(next)
	delta.Bookmark = string(text)
	return delta, err
}

// changedSince writes the bound in whole seconds, which is what Salesforce stores.
func changedSince(cursor field, at time.Time, ask source.Ask) string {
	overlap, layout := source.DefaultOverlap, time.RFC3339
	if ask.Overlap != nil {
		overlap = *ask.Overlap
	}
	if cursor.Type == "date" {
		layout = time.DateOnly
	}
	where := " WHERE " + cursor.Name + " >= " + at.Add(-overlap).UTC().Format(layout)
	if cursor.Nillable {
		where += " OR " + cursor.Name + " = null"
	}
	return where
}

// newest returns the greatest cursor, or zero, and the server's clock.
func (s snapshot) newest(ctx context.Context, d *object, cursor field, where string) (newest, now time.Time, err error) {
	soql := fmt.Sprintf("SELECT %[1]s FROM %s%s ORDER BY %[1]s DESC NULLS LAST LIMIT 1", cursor.Name, d.Name, where)
	result, err := s.query(ctx, "queryAll", soql, func(record gjson.Result) error {
		v := change.Vector{Type: change.Type{Kind: change.TimestampTZ}}
		text := lookUp(record, cursor.Name).Str
		if flatten.AddText(&v, text); v.States[0] == change.Value {
			newest = time.UnixMicro(v.Words[0])
		} else if text != "" {
			return fmt.Errorf("the cursor %s has the value %q, which is no time", cursor.Name, text)
		}
		return nil
	})
	return newest, result.began, err
}

// part reads by Bulk if it is to read all records, and Bulk takes the object.
func (s snapshot) part(d *object, table change.Table, where string) source.Part {
	return func(ctx context.Context, emit func(change.Rows) error) error {
		b := &batcher{columns: table.Columns, emit: emit, widening: s.wideningOf(d.Name)}
		byBulk, names := s.useBulk && where == "", change.Names(table.Columns)
		for _, name := range names {
			f := d.field(name)
			if f == nil {
				return source.ErrOvertaken
			}
			b.fields, byBulk = append(b.fields, *f), byBulk && f.suitsCSV()
		}
		soql := "SELECT " + strings.Join(names, ",") + " FROM " + d.Name + where
		var err error
		if byBulk {
			byBulk, err = s.bulk(ctx, soql, names, b.add)
		}
		if !byBulk && err == nil {
			texts, places := make([]string, len(names)), placesOf(names)
			err = s.queryWhole(ctx, soql, func(record gjson.Result) error {
				clear(texts)
				for name, value := range record.ForEach {
					if i, wanted := places[name.Str]; wanted {
						texts[i] = textOf(value)
					}
				}
				return b.add(texts)
			})
		}
		if err != nil {
			return s.explain(ctx, table, err)
		}
		return b.finish()
	}
}

func placesOf(names []string) map[string]int {
	places := make(map[string]int, len(names))
	for i, name := range names {
		places[name] = i
	}
	return places
}
