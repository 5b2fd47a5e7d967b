package flatten

import (
	"context"
	"fmt"
	"slices"

	"github.com/tidwall/gjson"

	"github.com/millrace/millrace/internal/change"
	"github.com/millrace/millrace/internal/source"
)

const (
	batchRows  = 4096
	batchBytes = 4 << 20
)

// Flattener makes the rows of one table.
type Flattener struct {
	// Rows grows with each Add, and is the caller's to reset. After an error it is of no use.
	Rows change.Rows

	layout *Layout
	// plan is nil for a child whose array no record has.
	plan  *plan
	slots map[*node]int
	// cells is the row in the making. Its links to the parent outlast it.
	cells []cell
	// keys and indexes say where the root's key columns and each level's index go, or -1.
	keys, indexes []int
}

type cell struct {
	node  *node
	value gjson.Result
	index int
	isOwn bool
}

// Flattener returns one for a table of this layout or of an earlier one, with
// any choice of its columns.
func (l *Layout) Flattener(table change.Table) *Flattener {
	f := &Flattener{Rows: change.NewRows(table.Columns), layout: l, plan: l.plans[table.Name], slots: map[*node]int{}, cells: make([]cell, len(table.Columns))}
	if f.plan == nil {
		return f
	}
	for i, c := range table.Columns {
		if n := f.plan.nodes[c.Name]; n != nil {
			f.slots[n], f.cells[i] = i, cell{node: n, isOwn: true}
		}
	}
	for level := range f.plan.arrays {
		f.indexes = append(f.indexes, change.IndexOf(table.Columns, indexColumn(level+1)))
	}
	for _, key := range l.Tables[0].Key {
		if len(f.indexes) > 0 {
			key = source.ParentPrefix + key
		}
		f.keys = append(f.keys, change.IndexOf(table.Columns, key))
	}
	return f
}

// Add appends the rows that a valid record gives the table. A field that the
// survey has not seen, or a value that its column cannot hold, gives
// source.ErrOvertaken. A record without its key is an error too.
func (f *Flattener) Add(record string) error {
	if f.plan == nil {
		return nil
	}
	root := f.layout.Tables[0]
	for i, key := range root.Key {
		value := f.layout.Value(record, key)
		if value.Type == gjson.Null {
			return fmt.Errorf("a record has no value for the key column %s; choose a key that every record has", key)
		}
		if at := f.keys[i]; at >= 0 && len(f.indexes) > 0 {
			f.cells[at] = cell{node: f.layout.plans[root.Name].nodes[key], value: value}
		}
	}
	return f.descend(gjson.Parse(record), 0)
}

func (f *Flattener) descend(row gjson.Result, level int) error {
	if level == len(f.plan.arrays) {
		return f.addRow(row)
	}
	array, index := f.plan.arrays[level].find(row), 0
	if !array.IsArray() {
		return nil
	}
	for _, element := range array.ForEach {
		if at := f.indexes[level]; at >= 0 {
			f.cells[at].index = index
		}
		if err := f.descend(element, level+1); err != nil {
			return err
		}
		index++
	}
	return nil
}

// Values appends what a record has for each column of the root, for a caller that
// types the values itself. It reports whether the layout has a place for every field.
func (f *Flattener) Values(record string, values []gjson.Result) (_ []gjson.Result, placed bool) {
	placed = f.refill(gjson.Parse(record))
	for _, c := range f.cells {
		values = append(values, c.value)
	}
	return values, placed
}

func (f *Flattener) refill(row gjson.Result) bool {
	for i := range f.cells {
		if f.cells[i].isOwn {
			f.cells[i].value = gjson.Result{}
		}
	}
	return f.fill(f.plan.row, row)
}

func (f *Flattener) addRow(row gjson.Result) error {
	if !f.refill(row) {
		return source.ErrOvertaken
	}
	for i, c := range f.cells {
		switch v := &f.Rows[i]; {
		case slices.Contains(f.indexes, i):
			v.AddWord(int64(c.index))
		case c.value.Type == gjson.Null:
			v.AddState(change.Null)
		case v.Type.Kind != change.Text && !c.node.measure(c.value).fits(v.Type):
			return source.ErrOvertaken
		case c.node.kept:
			v.AddString(c.value.Raw)
		default:
			AddText(v, Text(c.value))
		}
	}
	return nil
}

// fill puts a value into its cells, and reports whether the layout has a place for it.
func (f *Flattener) fill(n *node, value gjson.Result) bool {
	if n != nil && !n.kept && !n.whole && value.IsObject() {
		for name, field := range value.ForEach {
			if !f.fill(n.byName[name.Str], field) {
				return false
			}
		}
		return true
	}
	if n == nil {
		return value.Type == gjson.Null
	}
	if value.IsArray() && n.element != nil && len(f.keys) > 0 {
		return true // a child table has it
	}
	if at, wanted := f.slots[n]; wanted {
		f.cells[at].value = value
	}
	return value.Type == gjson.Null || n.scalars.seen || n.hasArray && value.IsArray()
}

// Records yields records in turn, and stops at the first error.
type Records func(ctx context.Context, yield func(record string) error) error

// Part reads a table from records, in batches.
func (l *Layout) Part(table change.Table, records Records) source.Part {
	return func(ctx context.Context, emit func(change.Rows) error) error {
		f := l.Flattener(table)
		flush := func() error {
			if f.Rows.Len() == 0 {
				return nil
			}
			defer f.Rows.Reset()
			return emit(f.Rows)
		}
		err := records(ctx, func(record string) error {
			if err := f.Add(record); err != nil || f.Rows.Len() < batchRows && f.Rows.Size() < batchBytes {
				return err
			}
			return flush()
		})
		if err != nil {
			return err
		}
		return flush()
	}
}
