package replicate

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/millrace/millrace/internal/change"
	"github.com/millrace/millrace/internal/sink"
)

// revision is the shape that a replica table takes for a source definition.
type revision struct {
	sink.Shape
	source  change.Table
	changes []sink.SchemaChange
	// needsCopy says why the shape cannot be taken in place, if it cannot.
	needsCopy string
}

// nextShape revises a table's shape for the definition last seen. Columns keep
// their places, dropped ones stay, and new ones go last.
func (t *table) nextShape() revision {
	r := revision{source: t.seen, Shape: sink.Shape{Write: t.options.Write, Key: t.seen.Key}}
	r.Columns = slices.Clone(t.Columns)
	if !slices.Equal(r.Key, t.Key) {
		r.needsCopy = "its key has changed"
	}
	wanted := t.seen.Columns
	matched := make([]bool, len(r.Columns))
	for _, c := range wanted {
		if slices.Contains(t.AsText, c.Name) {
			c.Type = change.Type{Kind: change.Text}
		}
		if i := t.predecessor(c, wanted); i >= 0 {
			matched[i] = true
			r.keep(i, c, t.Write == r.Write && r.Write != sink.Mirror)
		} else {
			r.Columns = append(r.Columns, sink.Column{Column: c})
		}
	}
	for i, kept := range matched {
		if !kept {
			r.drop(i, wanted)
		}
	}
	if t.Published {
		r.changes = t.schemaChanges()
	}
	return r
}

// predecessor finds a source column among the replica's live ones: by identity
// where there is one, else by name.
func (t *table) predecessor(c change.Column, all []change.Column) int {
	if c.ID != 0 && t.seen.ID == t.Source.ID {
		if i := slices.IndexFunc(t.Columns, func(old sink.Column) bool { return !old.Dropped && old.ID == c.ID }); i >= 0 {
			return i
		}
		// A name passes to a new column only if its holder is gone, as when a
		// migration drops a column and renames another to take its place.
		i := t.Index(c.Name)
		if i >= 0 && slices.ContainsFunc(all, func(other change.Column) bool { return other.ID == t.Columns[i].ID }) {
			return -1
		}
	}
	return t.Index(c.Name)
}

func (r *revision) keep(i int, c change.Column, keepsPast bool) {
	old := &r.Columns[i]
	switch {
	case old.Name != c.Name:
		old.Former, old.Target, r.needsCopy = old.Target, "", "column "+old.Name+" was renamed"
	case old.Dropped || old.ID != c.ID:
		r.needsCopy = "column " + c.Name + " was dropped and added again"
	}
	if keepsPast {
		c.Type = change.Widest(old.Type, c.Type)
	} else if !c.Type.Holds(old.Type) {
		r.needsCopy = cmp.Or(r.needsCopy, "the type of column "+c.Name+" has changed")
	}
	c.Fill = old.Fill // it is what rows from before the column hold, whatever the catalog remembers
	old.Column, old.Dropped = c, false
}

// drop keeps a column that the source has lost, under another name if a live
// column has taken its own.
func (r *revision) drop(i int, live []change.Column) {
	c := &r.Columns[i]
	c.Dropped = true
	if change.IndexOf(live, c.Name) < 0 {
		return
	}
	name := c.Name + "_dropped"
	for n := 2; r.Index(name) >= 0; n++ {
		name = c.Name + "_dropped_" + strconv.Itoa(n)
	}
	c.Name, c.Former, c.Target = name, c.Target, ""
}

// schemaChanges lists how the source's columns differ from those last taken in.
func (t *table) schemaChanges() []sink.SchemaChange {
	var changes []sink.SchemaChange
	note := func(column, kind, detail string) {
		changes = append(changes, sink.SchemaChange{Table: t.name().String(), Column: column, Kind: kind, Detail: detail, Adopted: true})
	}
	same := func(a change.Column) func(change.Column) bool {
		return func(b change.Column) bool {
			if a.ID != 0 && t.seen.ID == t.Source.ID {
				return a.ID == b.ID
			}
			return a.Name == b.Name
		}
	}
	for _, old := range t.Source.Columns {
		if !slices.ContainsFunc(t.seen.Columns, same(old)) {
			note(old.Name, "removed", "")
		}
	}
	for _, c := range t.seen.Columns {
		i := slices.IndexFunc(t.Source.Columns, same(c))
		if i < 0 {
			note(c.Name, "added", typeName(c.Type))
			continue
		}
		old := t.Source.Columns[i]
		if old.Name != c.Name {
			note(c.Name, "renamed", "from "+old.Name)
		}
		if old.Type != c.Type {
			note(c.Name, "retyped", typeName(old.Type)+" to "+typeName(c.Type))
		}
	}
	return changes
}

func typeName(t change.Type) string { return cmp.Or(t.Native, t.String()) }

// onlyGrows reports whether the key and every column keep their names.
func (r *revision) onlyGrows(from sink.Shape) bool {
	return slices.Equal(r.Key, from.Key) && !slices.ContainsFunc(r.Columns, func(c sink.Column) bool { return c.Former != "" })
}
