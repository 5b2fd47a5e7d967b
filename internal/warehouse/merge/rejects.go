package merge

import (
	"context"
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
}

func newRejects(owner string) rejects {
	return rejects{owner: owner, rows: change.NewRows(rejectsBook.columns)}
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

func (r *rejects) add(table change.Name, key, column, reason, original string) {
	addTexts(r.rows, r.owner, table.String(), key, column, reason, original)
	r.rows[len(r.rows)-1].AddWord(time.Now().UnixMicro())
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

func (r *rejects) store(ctx context.Context, db session, book relation) error {
	defer r.rows.Reset()
	return db.append(ctx, book, r.rows)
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
