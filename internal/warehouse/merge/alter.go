package merge

import (
	"context"
	"fmt"
	"slices"

	"github.com/millrace/millrace/internal/change"
	"github.com/millrace/millrace/internal/sink"
)

// alter changes a table's columns from one layout to another.
func (db session) alter(ctx context.Context, from, to layout) error {
	var aside, statements []string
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
			statements = append(statements, db.addColumn(to.name, c.Name, fillOf(column))...)
			continue
		}
		was := from.columns[old]
		kept[was.Name] = true
		if was.Name != c.Name { // by way of a spare name, since two columns may swap
			alter(&aside, "RENAME COLUMN %s TO %s%d", db.d.Quote(was.Name), scratch, i)
			alter(&statements, "RENAME COLUMN %s%d TO %s", scratch, i, name)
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

// addColumn returns the statements that add a column, with fill in the rows
// that exist.
func (db session) addColumn(table change.Name, name string, fill *change.Vector) []string {
	alter := "ALTER TABLE " + db.d.Table(table)
	add := alter + " ADD COLUMN " + db.d.Quote(name) + " " + db.d.TypeName(fill.Type)
	if fill.States[0] == change.Null {
		return []string{add}
	}
	return []string{add + " DEFAULT " + db.d.Constant(fill, 0), alter + " ALTER COLUMN " + db.d.Quote(name) + " DROP DEFAULT"}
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
