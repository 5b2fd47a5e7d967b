package merge

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/millrace/millrace/internal/change"
)

// The books are the tables in which syncs keep their state.
const (
	booksSchema = "_millrace"
	// booksVersion rises, with a migration, when a book changes.
	booksVersion = 1

	instantLayout = "2006-01-02 15:04:05.999999"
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
	runsBook           = book("runs", columnsOf(textType, "sync", "table_name"), columnsOf(instantType, "started_at"), columnsOf(countType, "emitted", "committed", "rejected"))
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
	for _, b := range []relation{formatBook, syncsBook, tablesBook, rejectsBook, pendingRejectsBook, requestsBook, runsBook, schemaChangesBook} {
		if err := db.create(ctx, b); err != nil {
			return err
		}
	}
	return db.execAll(ctx, fmt.Sprintf("INSERT INTO %s VALUES (%d)", db.table(formatBook), booksVersion), "COMMIT")
}
