package merge

import (
	"cmp"
	"context"
	"fmt"

	"github.com/millrace/millrace/internal/change"
	"github.com/millrace/millrace/internal/sink"
)

// A TRUNCATE and a recopy both replace a table's contents wholesale. This file
// has what each write mode makes of that, so that none loses what it has kept.

func (w *writer) Truncate(ctx context.Context, t *sink.Table, at change.Origin) error {
	if t.Write == sink.Mirror {
		delete(w.buffered, t)
	}
	return w.then(ctx, t, func(l layout) error {
		t.Counts.Committed++
		switch t.Write {
		case sink.SoftDelete:
			return w.supersede(ctx, l, ending{})
		case sink.History:
			clock, err := w.tick(ctx, t, at.Tx)
			if err != nil {
				return err
			}
			earlier := "t." + order + " <> " + w.d.Literal(orderText(at.Tx.Order, changeRank))
			return w.supersede(ctx, l, ending{at: w.instant(clock), keep: earlier})
		case sink.Log:
			marks := rowMarks{loadedAt: w.now}
			marks.locate(truncateOp, at)
			return w.appendMarker(ctx, l, marks)
		default:
			_, err := w.deleteRows(ctx, l.relation, "", "TRUE")
			return err
		}
	})
}

// reconcile brings a table that keeps its past into line with a copy.
func (w *writer) reconcile(ctx context.Context, t *sink.Table, old, l layout, s *shadow) error {
	w.setThrifty(false)
	switch l.shape.Write {
	case sink.SoftDelete:
		if _, err := w.deleteRows(ctx, l.relation, w.table(s.relation), w.sameKey(l, l.pick(l.key))); err != nil {
			return err
		}
		if err := w.supersede(ctx, l, ending{}); err != nil {
			return err
		}
		return w.insertCopy(ctx, l, s, nil, "TRUE")
	case sink.History:
		return w.versionDifferences(ctx, t, old, l, s)
	default:
		marks := rowMarks{loadedAt: w.now, op: recopyOp, order: orderText(s.at.Order, markerRank), at: s.at.Time.UnixMicro()}
		if err := w.appendMarker(ctx, l, marks); err != nil {
			return err
		}
		return w.insertCopy(ctx, l, s, nil, "TRUE")
	}
}

// versionDifferences ends the versions that a copy does not have, and begins
// those that only it has.
func (w *writer) versionDifferences(ctx context.Context, t *sink.Table, old, l layout, s *shadow) error {
	clock, err := w.tick(ctx, t, s.at)
	if err != nil {
		return err
	}
	now, key, live := w.instant(clock), l.pick(l.key), l.pick(l.live())
	equal := w.sameValues(live, live)
	if !keyLives(old, l) { // several current versions may have become equal
		equal = "FALSE"
	}
	// Whole rows are compared once; the later statements need only their keys.
	unaltered, err := w.stageQuery(ctx, numbered("k", key), "SELECT %s FROM %s t JOIN %s s ON %s WHERE %s AND %s",
		w.list("t.", key), w.table(l.relation), w.table(s.relation), w.sameKey(l, key), l.current(), equal)
	if err != nil {
		return err
	}
	differs := func(row string) string {
		same := join(numbered("k", key), " AND ", func(i int, c change.Column) string {
			return w.d.Equal(row+"."+w.d.Quote(key[i].Name), "u."+c.Name, c.Type)
		})
		return fmt.Sprintf("NOT EXISTS (SELECT 1 FROM %s u WHERE %s)", w.table(unaltered.relation), same)
	}
	if err := w.supersede(ctx, l, ending{where: differs("t"), at: now}); err != nil {
		return err
	}
	if err := w.insertCopy(ctx, l, s, map[string]string{validFrom: now}, differs("s")); err != nil {
		return err
	}
	return w.release(ctx, unaltered)
}

// insertCopy adds the rows s of a copy that meet a condition, with some columns replaced by expressions.
func (w *writer) insertCopy(ctx context.Context, l layout, s *shadow, with map[string]string, where string) error {
	_, err := w.insert(ctx, l.relation, w.overriding("s.", l.columns, with), "s."+rowID, w.table(s.relation)+" s WHERE "+where)
	return err
}

// ending says, in SQL, which of a table's current rows t cease to be so.
type ending struct {
	// with is a table s to join, and where the condition; both are optional.
	with, where string
	// at is when a history's versions end.
	at string
	// keep is the condition for leaving a trace; without one, all rows do.
	keep string
}

// supersede flags current rows as deleted, or ends their validity. It inserts
// and deletes, since a column store may hold all of an UPDATE in memory.
func (w *writer) supersede(ctx context.Context, l layout, e ending) error {
	ended := map[string]string{deleted: "TRUE", validTo: e.at, loadedAt: w.instant(w.now)}
	for _, c := range l.shape.Columns {
		if c.MarksDeleted {
			ended[c.Target] = "TRUE"
		}
	}
	values := w.overriding("t.", l.columns, ended)
	target, where := w.table(l.relation), l.current()+" AND "+cmp.Or(e.where, "TRUE")
	from := target + " t"
	if e.with != "" {
		from += ", " + e.with + " s"
	}
	// A row ends only once, so the negative of its id is free.
	if _, err := w.insert(ctx, l.relation, values, "-t."+rowID, from+" WHERE "+where+" AND "+cmp.Or(e.keep, "TRUE")); err != nil {
		return err
	}
	_, err := w.deleteRows(ctx, l.relation, e.with, where)
	return err
}

// appendMarker adds a row to a log that has marks and no values.
func (w *writer) appendMarker(ctx context.Context, l layout, marks rowMarks) error {
	rows := change.NewRows(l.columns)
	rows[:len(l.shape.Columns)].AddState(change.Null)
	marks.addTo(rows[len(l.shape.Columns):], sink.Log)
	return w.add(ctx, l.relation, rows)
}
