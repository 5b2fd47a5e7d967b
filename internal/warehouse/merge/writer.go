package merge

import (
	"context"
	"crypto/rand"
	"encoding/hex"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/millrace/millrace/internal/change"
	"github.com/millrace/millrace/internal/fault"
	"github.com/millrace/millrace/internal/sink"
	"github.com/millrace/millrace/internal/warehouse"
)

// writer keeps one transaction open between commits.
type writer struct {
	session
	sink  *Sink
	sync  string
	fence int64
	state *sink.State
	// saved has each table as the books have it.
	saved map[change.Name]sink.Table

	begun bool
	// now is the load time of the open transaction's rows.
	now      int64
	buffered map[*sink.Table][]*change.Batch
	size     int
	// bulky says that the open transaction has had a huge batch.
	bulky   bool
	rejects rejects
	changes change.Rows
	// clocks has the latest validFrom of each history table met so far.
	clocks map[*sink.Table]int64
	// found has the warehouse's columns, once the open transaction has asked.
	found   inventory
	copies  int
	schemas schemas
	// stages has those that are kept, by their columns; staged counts all so far.
	stages map[string]*stage
	staged int
	// spent has the published copies that are still to be dropped.
	spent []*shadow
}

// Open implements sink.Sink.
func (s *Sink) Open(ctx context.Context, name string) (sink.Writer, *sink.State, error) {
	if err := s.with(ctx, func(db session) error { return db.createBooks(ctx) }); err != nil {
		return nil, nil, fmt.Errorf("set up the schema %s: %w", booksSchema, err)
	}
	db, err := s.connect(ctx)
	if err != nil {
		return nil, nil, err
	}
	w := &writer{
		session: db, sink: s, sync: name, rejects: newRejects(name), changes: change.NewRows(schemaChangesBook.columns),
		saved: map[change.Name]sink.Table{}, buffered: map[*sink.Table][]*change.Batch{}, clocks: map[*sink.Table]int64{},
		stages: map[string]*stage{},
	}
	if err := w.takeOver(ctx); err != nil {
		db.close()
		return nil, nil, err
	}
	return w, w.state, nil
}

// takeOver locks the sync, which turns a second writer away, and raises the
// fence, which stops one that lost its lock without knowing.
func (w *writer) takeOver(ctx context.Context) error {
	if held, err := w.lock(ctx, "sync "+w.sync, 2*time.Second); err != nil {
		return err
	} else if !held {
		return sink.ErrBusy
	}
	name := w.d.Literal(w.sync)
	known, err := w.count(ctx, "UPDATE %s SET fence = fence + 1 WHERE name = %s", w.table(syncsBook), name)
	if err == nil && known == 0 {
		err = w.exec(ctx, "INSERT INTO %s VALUES (%s, '', '{}', 1)", w.table(syncsBook), name)
	}
	if err != nil {
		return err
	}
	if w.state, w.fence, err = w.readState(ctx, w.sync); err != nil {
		return err
	}
	if w.state.ID == "" {
		var id [8]byte
		_, _ = rand.Read(id[:]) // documented never to fail
		w.state.ID = hex.EncodeToString(id[:])
		if err := w.exec(ctx, "UPDATE %s SET id = '%s' WHERE name = %s", w.table(syncsBook), w.state.ID, name); err != nil {
			return err
		}
	}
	return w.tidy(ctx)
}

// tidy drops the copies of a run that was killed, and notices tables that
// someone has damaged.
func (w *writer) tidy(ctx context.Context) error {
	if crewed, ok := w.conn.(warehouse.Crewed); ok { // a run that stands still has its shadows locked
		crewed.Dismiss(ctx, w.copyCrew())
	}
	existing, err := w.existing(ctx)
	if err != nil {
		return err
	}
	for _, name := range existing {
		if strings.HasPrefix(name.Table, w.shadowPrefix()) {
			if err := w.drop(ctx, name); err != nil {
				return err
			}
		}
	}
	for _, t := range w.state.Tables {
		w.saved[t.Source.Name] = *t
	}
	if err := w.exec(ctx, "DELETE FROM %s WHERE starts_with(sync, '%s')", w.table(pendingRejectsBook), w.shadowPrefix()); err != nil {
		return err
	}
	return w.mendAll(ctx)
}

func (w *writer) shadowPrefix() string { return "_mr_copy_" + w.state.ID + "_" }

func (w *writer) begin(ctx context.Context) error {
	if w.begun {
		return nil
	}
	w.begun, w.now = true, time.Now().UnixMicro()
	return w.exec(ctx, "BEGIN")
}

// blame attributes an error to a table, unless any table would have met it.
func blame(ctx context.Context, table change.Name, err error) error {
	if err == nil || ctx.Err() != nil || fault.IsTransient(err) || errors.Is(err, warehouse.ErrStorage) {
		return err
	}
	return &sink.TableError{Table: table, Err: err}
}

// then applies a table's buffered changes, and then does more to it.
func (w *writer) then(ctx context.Context, t *sink.Table, more func(layout) error) error {
	if err := w.begin(ctx); err != nil {
		return err
	}
	l, batches := layoutOf(t.Target, t.Shape), w.buffered[t]
	delete(w.buffered, t)
	var err error
	if len(batches) > 0 {
		err = w.apply(ctx, t, l, batches)
	}
	if err == nil && more != nil {
		err = more(l)
	}
	return blame(ctx, t.Source.Name, err)
}

func (w *writer) flush(ctx context.Context) error {
	if err := w.begin(ctx); err != nil {
		return err
	}
	for t := range w.buffered {
		if err := w.then(ctx, t, nil); err != nil {
			return err
		}
	}
	w.size = 0
	return w.rejects.store(ctx, w.session, rejectsBook)
}

func (w *writer) Write(ctx context.Context, t *sink.Table, batch *change.Batch) error {
	rejected, err := w.rejects.sift(w.d, t.Source.Name, t.Shape, t.Unfit, batch.After)
	if err == nil {
		err = siftOldImages(w.d, t.Shape, batch.Before)
	}
	if err != nil {
		return blame(ctx, t.Source.Name, err)
	}
	t.Counts.Rejected += rejected
	if batch.Size() > bulkyBatch {
		w.bulky = true
		w.setThrifty(false)
	}
	w.buffered[t] = append(w.buffered[t], batch)
	if w.size += reducingCost(batch, t.Write); w.size+w.rejects.rows.Size() < w.sink.Buffer {
		return nil
	}
	return w.flush(ctx)
}

func (w *writer) Reshape(ctx context.Context, t *sink.Table, next sink.Shape) error {
	next = w.nextShape(t, next)
	for i, c := range next.Columns {
		if c.Former == "" {
			w.d.Unfit(fillOf(c), func(int, string) {
				next.Columns[i].Fill = nil
				t.MarkStale("the warehouse cannot hold the default of the new column " + c.Name)
			})
		}
	}
	return w.then(ctx, t, func(l layout) error {
		to := layoutOf(t.Target, next)
		if err := to.requireKey(); err != nil {
			return err
		}
		if err := w.alter(ctx, l, to); err != nil {
			return err
		}
		t.Shape, w.found = settled(next), nil
		if slices.Equal(l.shape.Key, next.Key) {
			return nil
		}
		return w.reindex(ctx, l, to)
	})
}

func (w *writer) Requests(ctx context.Context) ([]sink.Request, error) {
	rows, err := w.texts(ctx, "SELECT DISTINCT source_schema, source_table, adopt FROM %s WHERE sync = %s", w.table(requestsBook), w.d.Literal(w.sync))
	if err != nil || len(rows) == 0 {
		return nil, err
	}
	if err := w.begin(ctx); err != nil {
		return nil, err
	}
	var requests []sink.Request
	for _, row := range rows {
		r := sink.Request{Table: change.Name{Schema: row[0], Table: row[1]}, Adopt: row[2] == "true"}
		requests = append(requests, r)
		if err := w.exec(ctx, "DELETE FROM %s WHERE sync = %s AND source_schema = %s AND source_table = %s AND adopt = %t",
			w.table(requestsBook), w.d.Literal(w.sync), w.d.Literal(row[0]), w.d.Literal(row[1]), r.Adopt); err != nil {
			return nil, err
		}
	}
	return requests, nil
}

func (w *writer) Record(c sink.SchemaChange) {
	addTexts(w.changes, w.sync, c.Table, c.Column, c.Kind, c.Detail, strconv.FormatBool(c.Adopted), c.SeenAt.UTC().Format(instantLayout))
}

func (w *writer) Commit(ctx context.Context, state *sink.State) error {
	if err := w.flush(ctx); err != nil {
		return err
	}
	if err := w.append(ctx, schemaChangesBook, w.changes); err != nil {
		return err
	}
	w.changes.Reset()
	if err := w.saveState(ctx, state); err != nil {
		return err
	}
	bulky := w.bulky
	w.begun, w.bulky, w.found = false, false, nil
	if err := w.commit(ctx, bulky); err != nil {
		return err
	}
	w.sweep(ctx)
	return nil
}

// Forget keeps the tables' records and the epoch, so that a sync of the same
// name can take the tables up again with all that they have kept.
func (w *writer) Forget(ctx context.Context) error {
	forgotten := &sink.State{Epoch: w.state.Epoch, RunBegan: w.state.RunBegan, Tables: slices.Clone(w.state.Tables)}
	for _, t := range forgotten.Tables {
		t.Status, t.Message, t.Coverage = sink.Dropped, "the sync was dropped", ""
	}
	return w.Commit(ctx, forgotten)
}

func (w *writer) Close() error { return w.conn.Close() }
