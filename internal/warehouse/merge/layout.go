package merge

import (
	"context"
	"fmt"
	"slices"

	"github.com/millrace/millrace/internal/change"
	"github.com/millrace/millrace/internal/sink"
)

// The marks are the columns that we add to a replica. Their names need no quotes.
const (
	loadedAt    = "_mr_loaded_at"
	deleted     = "_mr_deleted"
	validFrom   = "_mr_valid_from"
	validTo     = "_mr_valid_to"
	order       = "_mr_order"
	operation   = "_mr_op"
	committedAt = "_mr_committed_at"
	transaction = "_mr_tx"
	before      = "_mr_before"
	unchanged   = "_mr_unchanged"
)

var marksOf = map[sink.WriteMode][]change.Column{
	sink.Mirror:     columnsOf(instantType, loadedAt),
	sink.SoftDelete: slices.Concat(columnsOf(boolType, deleted), columnsOf(instantType, loadedAt)),
	sink.History:    slices.Concat(columnsOf(instantType, validFrom, validTo), columnsOf(textType, order), columnsOf(instantType, loadedAt)),
	sink.Log: slices.Concat(columnsOf(textType, operation, order, transaction), columnsOf(change.Type{Kind: change.JSON}, before),
		columnsOf(textType, unchanged), columnsOf(instantType, committedAt, loadedAt)),
}

func markNames() []string {
	var names []string
	for _, marks := range marksOf {
		for _, c := range marks {
			names = append(names, c.Name)
		}
	}
	return names
}

// Within one order, a recopy's marker sorts first, then its rows, then the
// changes of a transaction that stands at the very same place.
const (
	markerRank = iota
	copyRank
	changeRank
)

func orderText(o change.Order, rank uint64) string { return fmt.Sprintf("%s:%012x", o, rank) }

// layout is a replica table as the warehouse has it: the shape's columns under
// their target names, then the marks.
type layout struct {
	relation
	shape sink.Shape
	key   []int
}

func layoutOf(name change.Name, shape sink.Shape) layout {
	l := layout{relation: relation{name: name}, shape: shape}
	for _, c := range shape.Columns {
		l.columns = append(l.columns, change.Column{Name: c.Target, Type: c.Type})
	}
	l.columns = append(l.columns, marksOf[shape.Write]...)
	for _, name := range shape.Key {
		l.key = append(l.key, shape.Index(name))
	}
	return l
}

func (l layout) pick(indexes []int) []change.Column {
	picked := make([]change.Column, len(indexes))
	for i, index := range indexes {
		picked[i] = l.columns[index]
	}
	return picked
}

// live returns the positions of the columns that the source still has.
func (l layout) live() []int {
	var indexes []int
	for i, c := range l.shape.Columns {
		if !c.Dropped {
			indexes = append(indexes, i)
		}
	}
	return indexes
}

// current is the condition that a row of t stands for one that the source has.
func (l layout) current() string {
	switch l.shape.Write {
	case sink.SoftDelete:
		return "NOT t." + deleted
	case sink.History:
		return "t." + validTo + " IS NULL"
	default:
		return "TRUE"
	}
}

// sameKey is the condition that row t has the key that row s has in theirs.
func (db session) sameKey(l layout, theirs []change.Column) string {
	return join(l.pick(l.key), " AND ", func(i int, c change.Column) string {
		return "t." + db.d.Quote(c.Name) + " = s." + db.d.Quote(theirs[i].Name)
	})
}

// sameValues is the condition that rows t and s agree in the given columns.
func (db session) sameValues(ours, theirs []change.Column) string {
	return join(ours, " AND ", func(i int, c change.Column) string {
		return db.d.Same("t."+db.d.Quote(c.Name), "s."+db.d.Quote(theirs[i].Name), c.Type)
	})
}

// alter changes a table's columns from one layout to another.
func (db session) alter(ctx context.Context, from, to layout) error {
	var aside, statements []string
	alter := func(list *[]string, format string, args ...any) {
		*list = append(*list, "ALTER TABLE "+db.table(to.relation)+" "+fmt.Sprintf(format, args...))
	}
	kept := map[string]bool{}
	for i, c := range to.columns {
		name, typeName := db.d.Quote(c.Name), db.d.TypeName(c.Type)
		column := sink.Column{Former: c.Name} // a mark
		if i < len(to.shape.Columns) {
			column = to.shape.Columns[i]
		}
		old := change.IndexOf(from.columns, column.Former)
		if old < 0 {
			if fill := fillOf(column); fill.States[0] == change.Null {
				alter(&statements, "ADD COLUMN %s %s", name, typeName)
			} else {
				alter(&statements, "ADD COLUMN %s %s DEFAULT %s", name, typeName, db.d.Constant(fill, 0))
				alter(&statements, "ALTER COLUMN %s DROP DEFAULT", name)
			}
			continue
		}
		was := from.columns[old]
		kept[was.Name] = true
		if was.Name != c.Name { // by way of a spare name, since two columns may swap
			alter(&aside, "RENAME COLUMN %s TO _mr_renaming_%d", db.d.Quote(was.Name), i)
			alter(&statements, "RENAME COLUMN _mr_renaming_%d TO %s", i, name)
		}
		if db.d.TypeName(was.Type) != typeName {
			alter(&statements, "ALTER COLUMN %s TYPE %s USING %s", name, typeName, db.convert(name, was.Type, c.Type))
		}
	}
	for _, c := range from.columns {
		if !kept[c.Name] {
			alter(&aside, "DROP COLUMN %s", db.d.Quote(c.Name))
		}
	}
	return db.execAll(ctx, slices.Concat(aside, statements)...)
}

// convert casts an expression. Types without a lossless cast meet only in a
// table that has been emptied, where going by way of text satisfies the parser.
func (db session) convert(expression string, from, to change.Type) string {
	if from.Plain() != to.Plain() && !to.Holds(from) || from.Kind == change.Text {
		expression = "CAST(" + expression + " AS " + db.d.TypeName(textType) + ")"
	}
	return "CAST(" + expression + " AS " + db.d.TypeName(to) + ")"
}

func fillOf(c sink.Column) *change.Vector {
	v := &change.Vector{Type: c.Type}
	if c.Fill == nil {
		v.AddState(change.Null)
	} else {
		v.AddText([]byte(*c.Fill))
	}
	return v
}

// settled returns the shape without what only the change to it needed.
func settled(shape sink.Shape) sink.Shape {
	shape.Columns = slices.Clone(shape.Columns)
	for i := range shape.Columns {
		shape.Columns[i].Former = ""
	}
	return shape
}
