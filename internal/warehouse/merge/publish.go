package merge

import (
	"context"
	"fmt"
	"slices"

	"github.com/millrace/millrace/internal/change"
	"github.com/millrace/millrace/internal/sink"
)

func (w *writer) Publish(ctx context.Context, t *sink.Table, c sink.Copy) error {
	s, ok := c.(*shadow)
	if !ok {
		return fmt.Errorf("publish %s: the copy belongs to another sink", t.Source.Name)
	}
	return w.then(ctx, t, func(old layout) error {
		if err := s.settle(ctx, w.session); err != nil {
			return err
		}
		if _, err := w.mend(ctx, t); err != nil {
			return err
		}
		if err := w.requireUniqueKey(ctx, t, s); err != nil {
			return err
		}
		if err := w.putInPlace(ctx, t, old, s); err != nil {
			return err
		}
		if err := w.publishRejects(ctx, t, s); err != nil {
			return err
		}
		t.Published, t.Overwrite, t.Shape = true, false, settled(s.shape)
		t.Counts.Committed += s.rows.Load()
		t.Counts.Rejected += s.rejected.Load()
		if w.d.CostlyDDL || w.isCloud() {
			w.spent = append(w.spent, s)
			return nil
		}
		return s.discard(ctx, w.session)
	})
}

func (w *writer) putInPlace(ctx context.Context, t *sink.Table, old layout, s *shadow) error {
	next := layoutOf(t.Target, s.shape)
	if !t.Published {
		delete(w.clocks, t)
		if w.isCloud() {
			return w.draftFirst(ctx, t, s)
		}
		if !t.Overwrite { // a table that has appeared since Place makes this fail
			return w.rename(ctx, s, next)
		}
		return w.disturb(ctx, t.Target, nil, func() error {
			if err := w.drop(ctx, t.Target); err != nil {
				return err
			}
			if err := w.claim(ctx, t); err != nil {
				return err
			}
			return w.rename(ctx, s, next)
		})
	}
	if s.shape.Write != sink.Log || old.shape.Write != sink.Log {
		if err := w.carryDroppedColumns(ctx, old, s); err != nil {
			return err
		}
	}
	if s.shape.Write == sink.Mirror || s.shape.Write != old.shape.Write {
		delete(w.clocks, t)
		return w.replace(ctx, old, next, s)
	}
	if err := w.alter(ctx, old, withoutFills(next)); err != nil {
		return err
	}
	if err := w.reindex(ctx, old, next); err != nil {
		return err
	}
	return w.reconcile(ctx, t, old, next, s)
}

// withoutFills suits a recopy, after which a default says nothing of old rows.
func withoutFills(l layout) layout {
	l.shape.Columns = slices.Clone(l.shape.Columns)
	for i := range l.shape.Columns {
		l.shape.Columns[i].Fill = nil
	}
	return l
}

// draftFirst has a first copy become its table at the commit.
func (w *writer) draftFirst(ctx context.Context, t *sink.Table, s *shadow) error {
	if err := w.survey(ctx); err != nil {
		return err
	}
	if _, exists := w.found[w.fold(t.Target)]; exists && !t.Overwrite {
		return &sink.TakenError{Table: t.Target}
	}
	w.drafts.rebase(relation{name: t.Target}, s.columns, s.name)
	if !t.Overwrite {
		return nil
	}
	return w.claim(ctx, t)
}

// claim sees to it that a sync which let a table go does not take it up again as its own.
func (w *writer) claim(ctx context.Context, t *sink.Table) error {
	others, err := w.texts(ctx, "SELECT DISTINCT target_schema, target_table FROM %s t WHERE sync <> %s", w.table(w.books.tables), w.d.Literal(w.sync))
	for _, row := range others {
		if err == nil && w.fold(change.Name{Schema: row[0], Table: row[1]}) == w.fold(t.Target) {
			_, err = w.deleteRows(ctx, w.books.tables, "", fmt.Sprintf("sync <> %s AND target_schema = %s AND target_table = %s",
				w.d.Literal(w.sync), w.d.Literal(row[0]), w.d.Literal(row[1])))
		}
	}
	return err
}

func (w *writer) rename(ctx context.Context, s *shadow, next layout) error {
	if err := w.exec(ctx, "ALTER TABLE %s RENAME TO %s", w.table(s.relation), w.d.Quote(next.name.Table)); err != nil {
		return err
	}
	s.created = false
	return w.reindex(ctx, layout{}, next)
}

// replace swaps the contents, in a way that views over the table survive.
func (w *writer) replace(ctx context.Context, old, next layout, s *shadow) error {
	if w.isCloud() {
		w.drafts.rebase(old.relation, next.columns, s.name)
		return nil
	}
	if w.d.ViewsBindByName {
		if err := w.drop(ctx, old.name); err != nil {
			return err
		}
		return w.rename(ctx, s, next)
	}
	// Not TRUNCATE, which would show a reader's older snapshot an empty table.
	if err := w.exec(ctx, "DELETE FROM %s", w.table(old.relation)); err != nil {
		return err
	}
	refill := fmt.Sprintf("INSERT INTO %s (%s) SELECT %[2]s FROM %s", w.table(next.relation), w.list("", next.columns), w.table(s.relation))
	if err := w.alter(ctx, old, withoutFills(next), refill); err != nil {
		return err
	}
	return w.reindex(ctx, old, next)
}
