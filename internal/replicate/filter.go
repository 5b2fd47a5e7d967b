package replicate

import (
	"errors"
	"slices"

	"github.com/millrace/millrace/internal/change"
	"github.com/millrace/millrace/internal/rowfilter"
)

func filterRows(test rowfilter.Test, rows, kept change.Rows) {
	kept.Reset()
	var i int
	row := func(column int) (*change.Vector, int) { return &rows[column], i }
	for i = range rows.Len() {
		if test(row) == rowfilter.Yes {
			kept.AddFrom(rows, i)
		}
	}
}

// markGone notes which rows fail a test, which may be nil, and returns the rows
// without those rows' hidden values. It may use spare for them.
func markGone(test rowfilter.Test, rows, spare change.Rows, gone *change.Vector, hidden func(column int) bool) change.Rows {
	gone.Reset()
	spare.Reset()
	var i int
	row := func(column int) (*change.Vector, int) { return &rows[column], i }
	for i = range rows.Len() {
		isGone := test != nil && test(row) != rowfilter.Yes
		gone.AddBool(isGone)
		for column := 0; test != nil && column < len(rows); column++ {
			if isGone && hidden(column) {
				spare[column].AddState(change.Null)
			} else {
				spare[column].AddFrom(&rows[column], i)
			}
		}
	}
	if test == nil {
		return rows
	}
	return spare
}

// filterChanges returns the changes as a filtered replica sees them: a row that
// enters the filter is inserted, and one that leaves it is deleted. Where the
// old image does not tell whether the replica has the row, it is assumed to.
func filterChanges(filter *rowfilter.Filter, t change.Table, batch *change.Batch) (*change.Batch, error) {
	columns := slices.Clone(batch.Columns)
	for i, c := range columns { // only the catalog has the vendor's types
		if known := change.IndexOf(t.Columns, c.Name); known >= 0 {
			columns[i].Type.Native = t.Columns[known].Type.Native
		}
	}
	test, err := filter.Bind(columns)
	if err != nil {
		return nil, err
	}
	kept := change.NewBatch(batch.Table, batch.Columns, batch.Identity)
	var i, old int
	before := func(column int) (*change.Vector, int) { return &batch.Before[column], old }
	after := func(column int) (*change.Vector, int) {
		if v := &batch.After[column]; v.States[i] != change.Unchanged || old == change.NoImage {
			return v, i
		}
		return before(column)
	}
	for i = range batch.Changes {
		c := batch.Changes[i]
		old = int(c.Old)
		was, is := rowfilter.Unknown, rowfilter.No
		if c.Op == change.Insert {
			was = rowfilter.No
		} else if old != change.NoImage {
			was = test(before)
		}
		if c.Op != change.Delete {
			is = test(after)
		}
		switch wasOut := was == rowfilter.No || was == rowfilter.Null; {
		case is == rowfilter.Unknown:
			return nil, errors.New("the log left out a value that its filter needs")
		case is == rowfilter.Yes && wasOut:
			addImage(kept.After, after)
			kept.Changes = append(kept.Changes, change.Change{Origin: c.Origin, Op: change.Insert, Old: change.NoImage})
		case is == rowfilter.Yes:
			kept.AddFrom(batch, i)
		case !wasOut:
			addRemoval(kept, batch, i)
		}
	}
	return kept, nil
}

func addImage(rows change.Rows, image rowfilter.Row) {
	for column := range rows {
		rows[column].AddFrom(image(column))
	}
}

// addRemoval appends a delete of the row that change i concerns. Of a row that
// is now outside the filter, nothing but its identity is taken.
func addRemoval(kept, batch *change.Batch, i int) {
	c := batch.Changes[i]
	for column := range kept.Before {
		switch v := &kept.Before[column]; {
		case c.Old != change.NoImage:
			v.AddFrom(&batch.Before[column], int(c.Old))
		case slices.Contains(batch.Identity, batch.Columns[column].Name):
			v.AddFrom(&batch.After[column], i)
		default:
			v.AddState(change.Unchanged)
		}
	}
	kept.After.AddState(change.Unchanged)
	kept.Changes = append(kept.Changes, change.Change{Origin: c.Origin, Op: change.Delete, Old: int32(kept.Before.Len() - 1)})
}
