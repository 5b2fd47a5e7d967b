// Package merge makes any warehouse a replication sink.
//
// Changes are buffered, reduced to what each key needs, and applied with a few
// set-based statements over temporary tables. A copy is loaded into a shadow
// table and swapped in. The sync's state lives in the schema _millrace and is
// written in the same transaction as the rows.
package merge

import (
	"context"
	"fmt"
	"strconv"
	"time"

	"github.com/millrace/millrace/internal/change"
	"github.com/millrace/millrace/internal/endpoint"
	"github.com/millrace/millrace/internal/sink"
	"github.com/millrace/millrace/internal/warehouse"
)

// defaultBuffer is how many bytes of changes are gathered before a merge. Each
// merge scans the target's key, so fewer are cheaper.
const defaultBuffer = 48 << 20

// Sink is a warehouse as a sink.
type Sink struct {
	// Buffer is how many bytes of changes a writer holds in memory.
	Buffer int

	warehouse warehouse.Warehouse
}

// New returns a sink that owns the warehouse.
func New(w warehouse.Warehouse) *Sink { return &Sink{Buffer: defaultBuffer, warehouse: w} }

// Opener turns a warehouse's opener into a sink's.
func Opener(open warehouse.Opener) sink.Opener {
	return func(ctx context.Context, at endpoint.Endpoint, options sink.Options) (sink.Sink, error) {
		w, err := open(ctx, at, options)
		if err != nil {
			return nil, err
		}
		return New(w), nil
	}
}

// Identity implements endpoint.Identified.
func (s *Sink) Identity() string { return endpoint.IdentityOf(s.warehouse) }

// TypeName implements sink.Typed.
func (s *Sink) TypeName(t change.Type) string { return s.warehouse.Dialect().TypeName(t) }

// Close implements sink.Sink.
func (s *Sink) Close() error { return s.warehouse.Close() }

func (s *Sink) connect(ctx context.Context) (session, error) {
	conn, err := s.warehouse.Connect(ctx)
	db := session{conn: conn, d: s.warehouse.Dialect()}
	if db.setThrifty(true); err == nil && db.d.SinkSettings != "" {
		if err = db.execAll(ctx, db.d.SinkSettings); err != nil {
			db.close()
		}
	}
	return db, err
}

// with runs work on a connection of its own.
func (s *Sink) with(ctx context.Context, work func(session) error) error {
	db, err := s.connect(ctx)
	if err != nil {
		return err
	}
	defer db.close()
	return work(db)
}

// withBooks is with, unless no sync has ever written to the warehouse.
func (s *Sink) withBooks(ctx context.Context, work func(session) error) error {
	return s.with(ctx, func(db session) error {
		if found, err := db.hasBooks(ctx); err != nil || !found {
			return err
		}
		return work(db)
	})
}

// Read implements sink.Sink.
func (s *Sink) Read(ctx context.Context, name string) (state *sink.State, err error) {
	err = s.withBooks(ctx, func(db session) error {
		state, _, err = db.readState(ctx, name)
		return err
	})
	if err != nil || state == nil || state.ID == "" && len(state.Tables) == 0 {
		return nil, err
	}
	return state, nil
}

// Ask implements sink.Sink.
func (s *Sink) Ask(ctx context.Context, name string, requests []sink.Request) error {
	return s.withBooks(ctx, func(db session) error {
		rows := change.NewRows(requestsBook.columns)
		for _, r := range requests {
			addTexts(rows, name, r.Table.Schema, r.Table.Table, strconv.FormatBool(r.Adopt))
		}
		return db.append(ctx, requestsBook, rows)
	})
}

// SchemaChanges implements sink.Sink.
func (s *Sink) SchemaChanges(ctx context.Context, name string) (changes []sink.SchemaChange, err error) {
	err = s.withBooks(ctx, func(db session) error {
		query := fmt.Sprintf("SELECT seen_at, table_name, column_name, kind, detail, adopted FROM %s WHERE sync = %s ORDER BY 1, 2, 3",
			db.table(schemaChangesBook), db.d.Literal(name))
		_, err := db.conn.Query(ctx, query, func(_ []change.Column, rows change.Rows) error {
			for i := range rows.Len() {
				changes = append(changes, sink.SchemaChange{
					SeenAt: time.UnixMicro(rows[0].Words[i]).UTC(), Table: rows[1].Text(i), Column: rows[2].Text(i),
					Kind: rows[3].Text(i), Detail: rows[4].Text(i), Adopted: rows[5].Words[i] != 0,
				})
			}
			return nil
		})
		return err
	})
	return changes, err
}
