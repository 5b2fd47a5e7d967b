package merge

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"time"

	"github.com/millrace/millrace/internal/change"
	"github.com/millrace/millrace/internal/sink"
)

// The books are the tables in which syncs keep their state.
const (
	booksSchema = "_millrace"
	// booksVersion rises, with a migration, when a book changes.
	booksVersion = 1
)

var (
	textType    = change.Type{Kind: change.Text}
	countType   = change.Type{Kind: change.Int64}
	boolType    = change.Type{Kind: change.Bool}
	instantType = change.Type{Kind: change.TimestampTZ}
)

var (
	formatBook = book("format", columnsOf(countType, "version"))
	// A sync that was dropped keeps its row, with an empty id.
	syncsBook  = book("syncs", columnsOf(textType, "name", "id", "state"), columnsOf(countType, "fence"))
	tablesBook = book("tables",
		columnsOf(textType, "sync", "source_schema", "source_table", "target_schema", "target_table", "status", "record"),
		columnsOf(countType, "emitted", "committed", "rejected"))
	rejectsBook = book("rejects",
		columnsOf(textType, "sync", "table_name", "row_key", "column_name", "reason", "original"), columnsOf(instantType, "rejected_at"))
	// A copy's rejects wait here, with its shadow's name for the sync's.
	pendingRejectsBook = book("pending_rejects", rejectsBook.columns)
	requestsBook       = book("requests", columnsOf(textType, "sync", "source_schema", "source_table"), columnsOf(boolType, "adopt"))
	schemaChangesBook  = book("schema_changes",
		columnsOf(textType, "sync", "table_name", "column_name", "kind", "detail"), columnsOf(boolType, "adopted"), columnsOf(instantType, "seen_at"))
)

func book(name string, columns ...[]change.Column) relation {
	return relation{name: change.Name{Schema: booksSchema, Table: name}, columns: slices.Concat(columns...)}
}

func columnsOf(t change.Type, names ...string) []change.Column {
	columns := make([]change.Column, len(names))
	for i, name := range names {
		columns[i] = change.Column{Name: name, Type: t}
	}
	return columns
}

// hasBooks reports whether the books exist, and refuses newer ones.
func (db session) hasBooks(ctx context.Context) (bool, error) {
	found, err := db.word(ctx, "SELECT count(*) FROM information_schema.tables WHERE table_catalog = current_database() AND table_schema = %s AND table_name = %s",
		db.d.Literal(booksSchema), db.d.Literal(formatBook.name.Table))
	if err != nil || found == 0 {
		return false, err
	}
	version, err := db.word(ctx, "SELECT max(version) FROM %s", db.table(formatBook))
	if err == nil && version > booksVersion {
		err = fmt.Errorf("the schema %s has format %d, and this Millrace knows only %d; upgrade Millrace", booksSchema, version, booksVersion)
	}
	return true, err
}

// createBooks holds a lock until the session ends, so it gets one of its own.
func (db session) createBooks(ctx context.Context) error {
	if found, err := db.hasBooks(ctx); err != nil || found {
		return err
	}
	if held, err := db.lock(ctx, booksSchema, 10*time.Second); err != nil {
		return err
	} else if !held {
		return errors.New("another process is setting up the warehouse; try again")
	}
	if found, err := db.hasBooks(ctx); err != nil || found {
		return err
	}
	if err := db.exec(ctx, "BEGIN"); err != nil {
		return err
	}
	if err := db.createSchema(ctx, booksSchema); err != nil {
		return err
	}
	for _, b := range []relation{formatBook, syncsBook, tablesBook, rejectsBook, pendingRejectsBook, requestsBook, schemaChangesBook} {
		if err := db.create(ctx, b); err != nil {
			return err
		}
	}
	return db.execAll(ctx, fmt.Sprintf("INSERT INTO %s VALUES (%d)", db.table(formatBook), booksVersion), "COMMIT")
}

// readState returns nil for a sync that has no row.
func (db session) readState(ctx context.Context, name string) (state *sink.State, fence int64, err error) {
	syncs, err := db.texts(ctx, "SELECT id, state, fence FROM %s WHERE name = %s", db.table(syncsBook), db.d.Literal(name))
	if err != nil || len(syncs) == 0 {
		return nil, 0, err
	}
	tables, err := db.texts(ctx, "SELECT record, emitted, committed, rejected FROM %s WHERE sync = %s ORDER BY source_schema, source_table",
		db.table(tablesBook), db.d.Literal(name))
	if err != nil {
		return nil, 0, err
	}
	state = &sink.State{ID: syncs[0][0]}
	decode := func(text string, into any) { err = errors.Join(err, json.Unmarshal([]byte(text), into)) }
	decode(syncs[0][1], state)
	decode(syncs[0][2], &fence)
	for _, row := range tables {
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
	records := change.NewRows(tablesBook.columns)
	for _, t := range state.Tables {
		if err := w.saveTable(ctx, t, records); err != nil {
			return err
		}
	}
	return w.append(ctx, tablesBook, records)
}

// saveTable updates a table's counts in place, or adds a whole new record.
func (w *writer) saveTable(ctx context.Context, t *sink.Table, records change.Rows) error {
	name := t.Source.Name
	saved, known := w.saved[name]
	w.saved[name] = *t
	where := func() string {
		return fmt.Sprintf("sync = %s AND source_schema = %s AND source_table = %s", w.d.Literal(w.sync), w.d.Literal(name.Schema), w.d.Literal(name.Table))
	}
	counted := saved.Counts != t.Counts
	saved.Counts = t.Counts
	switch unchanged := known && reflect.DeepEqual(&saved, t); {
	case unchanged && !counted:
		return nil
	case unchanged:
		return w.exec(ctx, "UPDATE %s SET emitted = %d, committed = %d, rejected = %d WHERE %s",
			w.table(tablesBook), t.Counts.Emitted, t.Counts.Committed, t.Counts.Rejected, where())
	case known:
		if err := w.exec(ctx, "DELETE FROM %s WHERE %s", w.table(tablesBook), where()); err != nil {
			return err
		}
	}
	record, err := json.Marshal(t)
	addTexts(records, w.sync, name.Schema, name.Table, t.Target.Schema, t.Target.Table, string(t.Status), string(record),
		strconv.FormatInt(t.Counts.Emitted, 10), strconv.FormatInt(t.Counts.Committed, 10), strconv.FormatInt(t.Counts.Rejected, 10))
	return err
}
