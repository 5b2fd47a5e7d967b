package merge

import (
	"context"
	"slices"

	"github.com/millrace/millrace/internal/change"
	"github.com/millrace/millrace/internal/sink"
)

// This file deals with tables and columns that someone has dropped by hand.

// mendAll makes damaged tables Stale, and fit to take changes until their copy.
func (w *writer) mendAll(ctx context.Context) error {
	if err := w.survey(ctx); err != nil {
		return err
	}
	for _, t := range w.state.Tables {
		_, exists := w.found[w.fold(t.Target)]
		if exists && t.Status == sink.Dropped {
			continue // it is the user's now
		}
		// A column that only the replica still had is the user's to drop, too.
		if unwanted := func(c sink.Column) bool { return c.Dropped && !w.hasColumn(w.found, t, c.Target) }; slices.ContainsFunc(t.Columns, unwanted) {
			t.Columns = slices.DeleteFunc(slices.Clone(t.Columns), unwanted)
		}
		damage, err := w.mend(ctx, t)
		if err != nil {
			return blame(ctx, t.Source.Name, err)
		}
		if damage != "" && t.Status != sink.Dropped {
			t.MarkStale(damage + " is missing from the warehouse")
		}
	}
	if w.found = nil; !w.begun {
		return nil
	}
	return w.Commit(ctx, w.state)
}

// mend gives a table its missing columns back, empty, or notes that it is gone
// altogether. It names what was missing.
func (w *writer) mend(ctx context.Context, t *sink.Table) (damage string, err error) {
	if !t.Published {
		return "", nil
	}
	if err := w.survey(ctx); err != nil {
		return "", err
	}
	if _, exists := w.found[w.fold(t.Target)]; !exists {
		t.Published, t.Shape = false, sink.Shape{}
		return "the table", nil
	}
	for _, c := range layoutOf(t.Target, t.Shape).columns {
		if w.hasColumn(w.found, t, c.Name) {
			continue
		}
		if err := w.begin(ctx); err != nil {
			return "", err
		}
		damage = "column " + c.Name
		delete(w.clocks, t)
		if err := w.execAll(ctx, w.addColumn(t.Target, c.Name, w.lostMark(c))...); err != nil {
			return "", err
		}
	}
	return damage, nil
}

// lostMark is what a column's old rows get. No row counts as current on a guess.
func (w *writer) lostMark(c change.Column) *change.Vector {
	v := &change.Vector{Type: c.Type}
	switch c.Name {
	case deleted:
		v.AddBool(true)
	case validTo, loadedAt:
		v.AddWord(w.now)
	case order:
		v.AddString("")
	default:
		v.AddState(change.Null)
	}
	return v
}

// survey reads which columns exist, once in a transaction.
func (w *writer) survey(ctx context.Context) (err error) {
	if w.found == nil {
		w.found, err = w.takeInventory(ctx)
	}
	return err
}

// inventory has the columns that the warehouse's tables have, all names folded.
type inventory map[change.Name][]string

func (db session) takeInventory(ctx context.Context) (inventory, error) {
	found := inventory{}
	const query = "SELECT table_schema, table_name, column_name FROM information_schema.columns WHERE table_catalog = current_database()"
	_, err := db.conn.Query(ctx, query, func(_ []change.Column, rows change.Rows) error {
		for i := range rows.Len() {
			name := db.fold(change.Name{Schema: rows[0].Text(i), Table: rows[1].Text(i)})
			found[name] = append(found[name], db.d.Fold(rows[2].Text(i)))
		}
		return nil
	})
	return found, err
}

func (db session) hasColumn(found inventory, t *sink.Table, name string) bool {
	return slices.Contains(found[db.fold(t.Target)], db.d.Fold(name))
}
