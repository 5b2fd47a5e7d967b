package merge

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/millrace/millrace/internal/change"
	"github.com/millrace/millrace/internal/dialect"
	"github.com/millrace/millrace/internal/sink"
)

// rejects gathers the values that the warehouse cannot hold.
type rejects struct {
	owner string
	rows  change.Rows
	cut   func(text string) []string
}

func newRejects(db session, owner string) rejects {
	return rejects{owner: owner, rows: change.NewRows(rejectsColumns), cut: db.pieces}
}

// sift replaces unfit values with NULL and keeps their text, or fails as the
// policy says. The rows have the shape's columns.
func (r *rejects) sift(d *dialect.Dialect, table change.Name, shape sink.Shape, policy sink.UnfitPolicy, rows change.Rows) (count int64, err error) {
	for i, c := range shape.Columns {
		v := &rows[i]
		d.Unfit(v, func(row int, reason string) {
			key, inKey := keyText(shape, rows, row), slices.Contains(shape.Key, c.Name)
			if inKey || policy == sink.UnfitFail || policy == sink.UnfitText && c.Type.Kind != change.Text {
				err = &sink.UnfitError{Column: c.Name, Key: key, Reason: reason, InKey: inKey}
				return
			}
			r.add(table, key, c.Name, reason, printable(v.Text(row)))
			blank(v, row)
			count++
		})
		if err != nil {
			return 0, err
		}
	}
	return count, nil
}

// add spreads a text that is too long for the book itself over several rows.
func (r *rejects) add(table change.Name, key, column, reason, original string) {
	pieces := r.cut(original)
	for i, piece := range pieces {
		numbered := reason
		if len(pieces) > 1 {
			numbered += fmt.Sprintf(" (part %d of %d)", i+1, len(pieces))
		}
		addTexts(r.rows, r.owner, table.String(), r.cut(key)[0], column, numbered, piece)
		r.rows[len(r.rows)-1].AddWord(time.Now().UnixMicro())
	}
}

// siftOldImages makes old images read as the replica has them. Their unfit
// values were recorded when they arrived.
func siftOldImages(d *dialect.Dialect, shape sink.Shape, rows change.Rows) (err error) {
	for i, c := range shape.Columns {
		d.Unfit(&rows[i], func(row int, reason string) {
			if slices.Contains(shape.Key, c.Name) {
				err = &sink.UnfitError{Column: c.Name, Key: keyText(shape, rows, row), Reason: reason, InKey: true}
			}
			blank(&rows[i], row)
		})
	}
	return err
}

func blank(v *change.Vector, row int) {
	v.States[row] = change.Null
	delete(v.Outliers, row)
}

func (w *writer) storeRejects(ctx context.Context) error {
	defer w.rejects.rows.Reset()
	return w.add(ctx, w.books.rejects, w.rejects.rows)
}

// keyText names a row, as in "id=7, line=2".
func keyText(shape sink.Shape, rows change.Rows, row int) string {
	return nameRow(shape, func(column int) string { return rows[column].Text(row) })
}

func nameRow(shape sink.Shape, field func(column int) string) string {
	if len(shape.Key) == 0 {
		return "(no key)"
	}
	return join(shape.Key, ", ", func(_ int, name string) string {
		return name + "=" + printable(field(shape.Index(name)))
	})
}

// printable escapes text that a warehouse would refuse a second time.
func printable(text string) string {
	if utf8.ValidString(text) && !strings.Contains(text, "\x00") {
		return text
	}
	return strconv.Quote(text)
}

// publishRejects makes the copy's rejects the table's. A mirror's earlier ones
// concern rows that it no longer has.
func (w *writer) publishRejects(ctx context.Context, t *sink.Table, s *shadow) error {
	if s.shape.Write == sink.Mirror && t.Counts.Rejected > 0 {
		if err := w.storeRejects(ctx); err != nil {
			return err
		}
		ofTable := fmt.Sprintf("sync = %s AND table_name = %s", w.d.Literal(w.sync), w.d.Literal(t.Source.Name.String()))
		if _, err := w.deleteRows(ctx, w.books.rejects, "", ofTable); err != nil {
			return err
		}
	}
	if s.rejected.Load() == 0 {
		return nil
	}
	_, err := w.adoptRejects(ctx, w.table(w.books.pendingRejects)+" p WHERE sync = "+w.d.Literal(s.owner))
	return err
}

// adoptRejects makes the pending rejects p of a FROM and WHERE clause the sync's, and counts them.
func (w *writer) adoptRejects(ctx context.Context, from string) (int64, error) {
	return w.insert(ctx, w.books.rejects, w.d.Literal(w.sync)+", "+w.list("p.", w.books.rejects.columns[1:]), "p."+rowID, from)
}

// addNewRejects leaves out those of a row that was only read again.
func (w *writer) addNewRejects(ctx context.Context, t *sink.Table, s *shadow, all bool) error {
	if s.rejected.Load() == 0 {
		return nil
	}
	from := fmt.Sprintf("%s p WHERE sync = %s", w.table(w.books.pendingRejects), w.d.Literal(s.owner))
	if !all {
		same := join([]string{"table_name", "row_key", "column_name", "original"}, " AND ", func(_ int, name string) string { return "r." + name + " = p." + name })
		from += fmt.Sprintf(" AND NOT EXISTS (SELECT 1 FROM %s r WHERE r.sync = %s AND %s)", w.table(w.books.rejects), w.d.Literal(w.sync), same)
	}
	added, err := w.adoptRejects(ctx, from)
	added = min(added, s.rejected.Load()) // a long text has several rows
	t.Counts.Rejected += added
	return err
}

func (w *writer) Reject(t *sink.Table, records []change.Reject) {
	for _, r := range records {
		w.rejects.add(t.Source.Name, printable(r.Place), "", printable(r.Reason), printable(r.Text))
	}
	t.Counts.Rejected += int64(len(records))
}
