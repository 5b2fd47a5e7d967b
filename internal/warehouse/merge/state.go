package merge

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"strconv"
	"strings"

	"github.com/millrace/millrace/internal/change"
	"github.com/millrace/millrace/internal/sink"
)

// readState returns nil for a sync that has no row. It is one query, so that it
// cannot see half of another process's commit.
func (db session) readState(ctx context.Context, name string) (state *sink.State, fence int64, err error) {
	rows, err := db.texts(ctx, `SELECT state, fence, 0, 0, id, '', 0 FROM %[1]s WHERE name = %[3]s
		UNION ALL SELECT record, emitted, committed, rejected, source_schema, source_table, 1 FROM %[2]s WHERE sync = %[3]s
		ORDER BY 7, 5, 6`, db.table(syncsBook), db.table(tablesBook), db.d.Literal(name))
	if err != nil || len(rows) == 0 || rows[0][6] != "0" {
		return nil, 0, err
	}
	state = &sink.State{ID: rows[0][4]}
	decode := func(text string, into any) { err = errors.Join(err, json.Unmarshal([]byte(text), into)) }
	decode(rows[0][0], state)
	decode(rows[0][1], &fence)
	for _, row := range rows[1:] {
		t := new(sink.Table)
		decode(row[0], t)
		decode(row[1], &t.Counts.Emitted)
		decode(row[2], &t.Counts.Committed)
		decode(row[3], &t.Counts.Rejected)
		state.Tables = append(state.Tables, t)
	}
	if err != nil {
		return nil, 0, fmt.Errorf("the state of sync %s in the schema %s is damaged; restore the warehouse from a backup: %w", name, booksSchema, err)
	}
	return state, fence, nil
}

// saveState writes what has changed, and fails if the writer has been fenced.
func (w *writer) saveState(ctx context.Context, state *sink.State) error {
	encoded, err := json.Marshal(state)
	if err != nil {
		return err
	}
	updated, err := w.count(ctx, "UPDATE %s SET id = %s, state = %s WHERE name = %s AND fence = %d",
		w.table(syncsBook), w.d.Literal(state.ID), w.d.Literal(string(encoded)), w.d.Literal(w.sync), w.fence)
	if err != nil {
		return err
	}
	if updated != 1 {
		return sink.ErrFenced
	}
	return w.saveTables(ctx, state.Tables)
}

// saveTables updates counts in place and replaces other records that have
// changed, in a few statements however many tables there are.
func (w *writer) saveTables(ctx context.Context, tables []*sink.Table) error {
	var counted, replaced []string
	records := change.NewRows(tablesBook.columns)
	for _, t := range tables {
		name, counts := t.Source.Name, t.Counts
		saved, known := w.saved[name]
		savedCounts := saved.Counts
		w.saved[name], saved.Counts = *t, counts
		if known && reflect.DeepEqual(&saved, t) {
			if counts != savedCounts {
				counted = append(counted, fmt.Sprintf("(%s, %s, %d, %d, %d)",
					w.d.Literal(name.Schema), w.d.Literal(name.Table), counts.Emitted, counts.Committed, counts.Rejected))
			}
			continue
		}
		if known {
			replaced = append(replaced, fmt.Sprintf("(%s, %s)", w.d.Literal(name.Schema), w.d.Literal(name.Table)))
		}
		record, err := json.Marshal(t)
		if err != nil {
			return err
		}
		addTexts(records, w.sync, name.Schema, name.Table, t.Target.Schema, t.Target.Table, string(t.Status), string(record),
			strconv.FormatInt(counts.Emitted, 10), strconv.FormatInt(counts.Committed, 10), strconv.FormatInt(counts.Rejected, 10))
	}
	match := "t.sync = " + w.d.Literal(w.sync) + " AND t.source_schema = s.a AND t.source_table = s.b"
	if len(counted) > 0 {
		if err := w.exec(ctx, "UPDATE %s t SET emitted = s.e, committed = s.c, rejected = s.r FROM (VALUES %s) s (a, b, e, c, r) WHERE %s",
			w.table(tablesBook), strings.Join(counted, ", "), match); err != nil {
			return err
		}
	}
	if len(replaced) > 0 {
		if err := w.exec(ctx, "DELETE FROM %s t USING (VALUES %s) s (a, b) WHERE %s", w.table(tablesBook), strings.Join(replaced, ", "), match); err != nil {
			return err
		}
	}
	return w.append(ctx, tablesBook, records)
}
