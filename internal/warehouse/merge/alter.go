package merge

import (
	"context"
	"fmt"
	"slices"

	"github.com/millrace/millrace/internal/change"
	"github.com/millrace/millrace/internal/sink"
	"github.com/millrace/millrace/internal/warehouse"
)

// alteration is the statements that take a table from one layout to another.
type alteration struct {
	// Columns are renamed by way of spare names, since two may swap.
	aside, drops, renames, rest []string
	// disturbed names the columns that are dropped or retyped.
	disturbed []string
}

// alter changes a table's columns from one layout to another, and then runs
// the statements that refill it, if any.
func (db session) alter(ctx context.Context, from, to layout, refill ...string) error {
	a := db.planAlteration(from, to)
	statements := slices.Concat(a.aside, a.drops, a.renames, a.rest, refill)
	if len(a.disturbed) == 0 {
		return db.execAll(ctx, statements...)
	}
	if len(a.drops) == 0 { // a view follows a rename only while it exists
		renames := len(a.aside) + len(a.renames)
		if err := db.execAll(ctx, statements[:renames]...); err != nil {
			return err
		}
		statements = statements[renames:]
	}
	return db.disturb(ctx, to.name, a.disturbed, func() error { return db.execAll(ctx, statements...) })
}

// disturb runs work that views may stand in the way of.
func (db session) disturb(ctx context.Context, table change.Name, columns []string, work func() error) error {
	if alterer, ok := db.conn.(warehouse.Alterer); ok {
		return alterer.Alter(ctx, table, columns, work)
	}
	return work()
}

func (db session) planAlteration(from, to layout) (a alteration) {
	alter := func(list *[]string, format string, args ...any) {
		*list = append(*list, "ALTER TABLE "+db.table(to.relation)+" "+fmt.Sprintf(format, args...))
	}
	kept := map[string]bool{}
	for i, c := range to.columns {
		name, typeName := db.d.Quote(c.Name), db.d.TypeName(c.Type)
		column := sink.Column{Column: c, Former: c.Name} // a mark
		if i < len(to.shape.Columns) {
			column = to.shape.Columns[i]
		}
		old := change.IndexOf(from.columns, column.Former)
		if old < 0 {
			a.rest = append(a.rest, db.addColumn(to.name, c.Name, fillOf(column))...)
			continue
		}
		was := from.columns[old]
		kept[was.Name] = true
		if was.Name != c.Name {
			alter(&a.aside, "RENAME COLUMN %s TO %s%d", db.d.Quote(was.Name), scratch, i)
			alter(&a.renames, "RENAME COLUMN %s%d TO %s", scratch, i, name)
		}
		if db.d.TypeName(was.Type) != typeName {
			alter(&a.rest, "ALTER COLUMN %s TYPE %s USING %s", name, typeName, db.d.Cast(name, was.Type, c.Type))
			a.disturbed = append(a.disturbed, was.Name, c.Name)
		}
	}
	for _, c := range from.columns {
		if !kept[c.Name] {
			alter(&a.drops, "DROP COLUMN %s", db.d.Quote(c.Name))
			a.disturbed = append(a.disturbed, c.Name)
		}
	}
	return a
}

// nextShape names a shape's columns. Where a table keeps its past, a column
// gives up a Native type that would cut or round the values it has.
func (db session) nextShape(t *sink.Table, shape sink.Shape) sink.Shape {
	shape = nameColumns(db.d, shape)
	if db.d.Widens == nil || !t.Published || shape.Write == sink.Mirror || shape.Write != t.Write {
		return shape
	}
	old := layoutOf(t.Target, t.Shape).columns
	for i, c := range shape.Columns {
		if was := change.IndexOf(old, c.Former); was >= 0 && !db.d.Widens(old[was].Type, c.Type) {
			shape.Columns[i].Type.Native = ""
		}
	}
	return shape
}

// addColumn returns the statements that add a column, with fill in the rows
// that exist.
func (db session) addColumn(table change.Name, name string, fill *change.Vector) []string {
	alter := "ALTER TABLE " + db.d.Table(table)
	add := alter + " ADD COLUMN " + db.declare(columnsOf(fill.Type, name))
	if fill.States[0] == change.Null {
		return []string{add}
	}
	return []string{add + " DEFAULT " + db.d.Constant(fill, 0), alter + " ALTER COLUMN " + db.d.Quote(name) + " DROP DEFAULT"}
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
