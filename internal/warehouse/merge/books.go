package merge

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"github.com/millrace/millrace/internal/change"
	"github.com/millrace/millrace/internal/dialect"
	"github.com/millrace/millrace/internal/lists"
	"github.com/millrace/millrace/internal/warehouse"
)

const (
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
	tablesColumns = slices.Concat(
		columnsOf(textType, "sync", "source_schema", "source_table", "target_schema", "target_table", "status", "record"),
		columnsOf(countType, "emitted", "committed", "rejected"))
	rejectsColumns = slices.Concat(
		columnsOf(textType, "sync", "table_name", "row_key", "column_name", "reason", "original"), columnsOf(instantType, "rejected_at"))
	requestsColumns      = slices.Concat(columnsOf(textType, "sync", "source_schema", "source_table"), columnsOf(boolType, "adopt"))
	runsColumns          = slices.Concat(columnsOf(textType, "sync", "table_name"), columnsOf(instantType, "started_at"), columnsOf(countType, "emitted", "committed", "rejected"))
	schemaChangesColumns = slices.Concat(
		columnsOf(textType, "sync", "table_name", "column_name", "kind", "detail"), columnsOf(boolType, "adopted"), columnsOf(instantType, "seen_at"))
)

// books are the tables in which syncs keep their state. Their names need no quotes.
type books struct {
	schema string
	// A sync that was dropped keeps its row in syncs, with an empty id. A copy's
	// rejects wait in pendingRejects, with its shadow's name for the sync's.
	format, syncs, tables, rejects, pendingRejects, requests, runs, schemaChanges relation
	// exist spares a warehouse that has them the question.
	exist atomic.Bool
}

func booksIn(d *dialect.Dialect, schema string) *books {
	b := &books{schema: cmp.Or(schema, warehouse.BooksSchema)}
	book := func(name string, kind relationKind, columns ...[]change.Column) relation {
		return relation{name: change.Name{Schema: b.schema, Table: d.Usual(name)}, columns: usual(d, slices.Concat(columns...)), kind: kind}
	}
	var intent []change.Column
	if d.Cloud != nil {
		intent = columnsOf(textType, "intent")
	}
	b.format = book("format", bare, columnsOf(countType, "version"))
	b.syncs = book("syncs", bare, columnsOf(textType, "name", "id", "state"), columnsOf(countType, "fence"), intent)
	b.tables = book("tables", ledger, tablesColumns)
	b.rejects, b.pendingRejects = book("rejects", ledger, rejectsColumns), book("pending_rejects", ledger, rejectsColumns)
	b.requests, b.runs = book("requests", ledger, requestsColumns), book("runs", ledger, runsColumns)
	b.schemaChanges = book("schema_changes", ledger, schemaChangesColumns)
	return b
}

// usual gives columns of our own the case in which statements can name them without quotes.
func usual(d *dialect.Dialect, columns []change.Column) []change.Column {
	columns = slices.Clone(columns)
	for i := range columns {
		columns[i].Name = d.Usual(columns[i].Name)
	}
	return columns
}

func columnsOf(t change.Type, names ...string) []change.Column {
	return lists.Map(names, func(name string) change.Column { return change.Column{Name: name, Type: t} })
}

// hasBooks reports whether the books exist, and refuses newer ones.
func (db session) hasBooks(ctx context.Context) (bool, error) {
	if !db.books.exist.Load() {
		if found, err := db.hasTable(ctx, db.books.format.name); err != nil || !found {
			return false, err
		}
	}
	version, err := db.word(ctx, "SELECT max(version) FROM %s", db.table(db.books.format))
	if err == nil && version > booksVersion {
		err = fmt.Errorf("the schema %s has format %d, and this Millrace knows only %d; upgrade Millrace", db.books.schema, version, booksVersion)
	}
	db.books.exist.Store(version > 0)
	return version > 0, err
}

// createBooks holds a lock until the session ends, so it gets one of its own.
// The version comes last, for a warehouse in which each table commits by itself.
func (db session) createBooks(ctx context.Context) error {
	if found, err := db.hasBooks(ctx); err != nil || found {
		return err
	}
	patience := 10 * time.Second
	if db.isCloud() {
		patience *= 10
	}
	if held, err := db.lock(ctx, db.books.schema, patience); err != nil {
		return err
	} else if !held {
		return errors.New("another process is setting up the warehouse; try again")
	}
	if found, err := db.hasBooks(ctx); err != nil || found {
		return err
	}
	if err := db.beginTransaction(ctx); err != nil {
		return err
	}
	b := db.books
	if err := db.createSchema(ctx, b.schema); err != nil {
		return err
	}
	for _, book := range []relation{b.syncs, b.tables, b.rejects, b.pendingRejects, b.requests, b.runs, b.schemaChanges, b.format} {
		if err := db.createAs(ctx, "CREATE TABLE IF NOT EXISTS", book); err != nil {
			return err
		}
	}
	if err := db.exec(ctx, "INSERT INTO %s VALUES (%d)", db.table(b.format), booksVersion); err != nil {
		return err
	}
	return db.commit(ctx, false)
}
