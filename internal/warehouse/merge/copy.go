package merge

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/millrace/millrace/internal/change"
	"github.com/millrace/millrace/internal/sink"
	"github.com/millrace/millrace/internal/warehouse"
)

// shadow is a copy: a table beside its target, with the target's next layout.
type shadow struct {
	layout
	sink    *Sink
	schemas *schemas
	crew    string
	source  change.Name
	unfit   sink.UnfitPolicy
	at      *change.Tx

	created        bool // guarded by schemas
	rows, rejected atomic.Int64
}

// schemas keeps two copies from creating one schema at once, and spares all but
// the first a look at the catalog.
type schemas struct {
	sync.Mutex
	ready []string
}

func (w *writer) Copy(t *sink.Table, shape sink.Shape, at *change.Tx) sink.Copy {
	w.copies++
	name := change.Name{Schema: t.Target.Schema, Table: fmt.Sprintf("%s%d_%d", w.shadowPrefix(), w.fence, w.copies)}
	return &shadow{layout: layoutOf(name, w.nextShape(t, shape)), sink: w.sink, schemas: &w.schemas, crew: w.copyCrew(), source: t.Source.Name, unfit: t.Unfit, at: at}
}

// copyCrew names the connections that load the sync's shadows.
func (w *writer) copyCrew() string { return "copies of " + w.state.ID }

func (s *shadow) Load(ctx context.Context, read func(emit func(change.Rows) error) error) error {
	if err := s.requireKey(); err != nil {
		return err
	}
	return s.sink.with(ctx, func(db session) error {
		if crewed, ok := db.conn.(warehouse.Crewed); ok {
			if err := crewed.Join(ctx, s.crew); err != nil {
				return err
			}
		}
		if err := s.ensure(ctx, db); err != nil {
			return err
		}
		if err := db.exec(ctx, "BEGIN"); err != nil {
			return err
		}
		l := &load{session: db, shadow: s, rejects: newRejects(s.name.Table), rows: change.NewRows(s.columns), marks: rowMarks{
			loadedAt: time.Now().UnixMicro(), at: s.at.Time.UnixMicro(), op: copyOp, order: orderText(s.at.Order, copyRank),
		}}
		if err := read(func(rows change.Rows) error { return l.write(ctx, rows) }); err != nil {
			if l.loader != nil {
				_ = l.loader.Close() // the load is being abandoned
			}
			return err
		}
		if err := l.finish(ctx); err != nil {
			return err
		}
		l.rows = nil
		return db.commit(ctx, l.bulky)
	})
}

func (s *shadow) ensure(ctx context.Context, db session) error {
	s.schemas.Lock()
	defer s.schemas.Unlock()
	if s.created {
		return nil
	}
	if !slices.Contains(s.schemas.ready, s.name.Schema) {
		if err := db.createSchema(ctx, s.name.Schema); err != nil {
			return err
		}
		s.schemas.ready = append(s.schemas.ready, s.name.Schema)
	}
	err := db.create(ctx, s.relation)
	s.created = err == nil
	return err
}

func (s *shadow) Discard(ctx context.Context) error {
	if !s.created {
		return nil
	}
	return s.sink.with(ctx, func(db session) error { return s.discard(ctx, db) })
}

func (s *shadow) discard(ctx context.Context, db session) error {
	if s.created {
		if err := db.drop(ctx, s.name); err != nil {
			return err
		}
	}
	if s.rejected.Load() == 0 {
		return nil
	}
	return db.exec(ctx, "DELETE FROM %s WHERE sync = %s", db.table(pendingRejectsBook), db.d.Literal(s.name.Table))
}

// load is one connection's part of a copy.
type load struct {
	session
	shadow  *shadow
	loader  warehouse.Loader
	rejects rejects
	marks   rowMarks
	bulky   bool
	// rows has all of the shadow's columns; the live ones are borrowed.
	rows change.Rows
}

func (l *load) write(ctx context.Context, live change.Rows) error {
	const rejectsBuffer = 4 << 20
	s, count := l.shadow, live.Len()
	if live.Size() > bulkyBatch {
		l.bulky = true
		l.setThrifty(false)
	}
	for column, c := range s.shape.Columns {
		if !c.Dropped {
			l.rows[column], live = live[0], live[1:]
			continue
		}
		l.rows[column].Reset()
		for range count {
			l.rows[column].AddState(change.Null)
		}
	}
	marks := l.rows[len(s.shape.Columns):]
	marks.Reset()
	for range count {
		l.marks.addTo(marks, s.shape.Write)
	}
	rejected, err := l.rejects.sift(l.d, s.source, s.shape, s.unfit, l.rows)
	if err == nil && l.loader == nil {
		l.loader, err = l.conn.Load(ctx, s.name, s.columns)
	}
	if err == nil {
		err = errors.Join(l.requireKeys(), l.loader.Write(l.rows))
	}
	if err != nil {
		return err
	}
	s.rows.Add(int64(count))
	s.rejected.Add(rejected)
	if l.rejects.rows.Size() > rejectsBuffer {
		return l.finish(ctx)
	}
	return nil
}

// requireKeys guards a key that the user chose, which no constraint backs.
func (l *load) requireKeys() error {
	for _, column := range l.shadow.key {
		for _, state := range l.rows[column].States {
			if state == change.Null {
				return fmt.Errorf("key column %s is NULL in some row; choose a key that never is", l.shadow.shape.Columns[column].Name)
			}
		}
	}
	return nil
}

// finish ends the running load, which frees the connection to store rejects.
func (l *load) finish(ctx context.Context) error {
	if loader := l.loader; loader != nil {
		l.loader = nil
		if err := loader.Close(); err != nil {
			return err
		}
	}
	return l.rejects.store(ctx, l.session, pendingRejectsBook)
}
