package merge

import (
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
			return w.flagDeleted(ctx, l)
		case sink.History:
			if err := w.exec(ctx, "DELETE FROM %s t WHERE %s AND t.%s = %s",
				w.table(l.relation), l.current(), order, w.d.Literal(orderText(at.Tx.Order, changeRank))); err != nil {
				return err
			}
			_, err := w.endVersions(ctx, t, l, at.Tx, "TRUE")
			return err
		case sink.Log:
			marks := rowMarks{loadedAt: w.now}
			marks.locate(truncateOp, at)
			return w.appendMarker(ctx, l, marks)
		default:
			return w.exec(ctx, "DELETE FROM %s", w.table(l.relation))
		}
	})
}

// reconcile brings a table that keeps its past into line with a copy.
func (w *writer) reconcile(ctx context.Context, t *sink.Table, l layout, s *shadow) error {
	target, copied, sameKey := w.table(l.relation), w.table(s.relation), w.sameKey(l, l.pick(l.key))
	insertAll := w.insertCopy(l, s, w.list("s.", l.columns))
	switch l.shape.Write {
	case sink.SoftDelete:
		if err := w.exec(ctx, "DELETE FROM %s t USING %s s WHERE %s", target, copied, sameKey); err != nil {
			return err
		}
		if err := w.flagDeleted(ctx, l); err != nil {
			return err
		}
		return w.execAll(ctx, insertAll)
	case sink.History:
		live := l.pick(l.live())
		differs := fmt.Sprintf("NOT EXISTS (SELECT 1 FROM %s s WHERE %s AND %s)", copied, sameKey, w.sameValues(live, live))
		now, err := w.endVersions(ctx, t, l, s.at, differs)
		if err != nil {
			return err
		}
		values := join(l.columns, ", ", func(_ int, c change.Column) string {
			if c.Name == validFrom {
				return now
			}
			return "s." + w.d.Quote(c.Name)
		})
		return w.exec(ctx, "%s WHERE NOT EXISTS (SELECT 1 FROM %s t WHERE %s AND %s)", w.insertCopy(l, s, values), target, sameKey, l.current())
	default:
		marks := rowMarks{loadedAt: w.now, op: recopyOp, order: orderText(s.at.Order, markerRank), at: s.at.Time.UnixMicro()}
		if err := w.appendMarker(ctx, l, marks); err != nil {
			return err
		}
		return w.execAll(ctx, insertAll)
	}
}

func (w *writer) flagDeleted(ctx context.Context, l layout) error {
	return w.exec(ctx, "UPDATE %s t SET %s = TRUE, %s = %s WHERE %s", w.table(l.relation), deleted, loadedAt, w.instant(w.now), l.current())
}

// endVersions ends the current versions that meet a condition, and returns
// the instant at which it did, as SQL.
func (w *writer) endVersions(ctx context.Context, t *sink.Table, l layout, tx *change.Tx, condition string) (string, error) {
	clock, err := w.tick(ctx, t, tx)
	if err != nil {
		return "", err
	}
	at := w.instant(clock)
	return at, w.exec(ctx, "UPDATE %s t SET %s = %s, %s = %s WHERE %s AND %s",
		w.table(l.relation), validTo, at, loadedAt, w.instant(w.now), l.current(), condition)
}

// appendMarker adds a row to a log that has marks and no values.
func (w *writer) appendMarker(ctx context.Context, l layout, marks rowMarks) error {
	rows := change.NewRows(l.columns)
	rows[:len(l.shape.Columns)].AddState(change.Null)
	marks.addTo(rows[len(l.shape.Columns):], sink.Log)
	return w.append(ctx, l.relation, rows)
}
