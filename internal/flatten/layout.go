package flatten

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"
	"github.com/zeebo/xxh3"

	"github.com/millrace/millrace/internal/change"
	"github.com/millrace/millrace/internal/source"
)

// Layout says which tables and columns the surveyed records make. It is safe for
// concurrent use, as long as nothing is added to its Survey.
type Layout struct {
	// Tables has the root, then its children. A Stamp changes only with the
	// columns and the key. The IDs stand for places in the records: they are how
	// a later run knows which field a name was given to.
	Tables []change.Table
	// Notes report the names that have a suffix.
	Notes []string

	plans map[change.Name]*plan
}

// plan ties a table to the records.
type plan struct {
	row *node
	// arrays lead from the record to the rows.
	arrays []*node
	nodes  map[string]*node // by column
}

// Layout names and types the tables. Those of them that are among known keep
// their columns and names, and their types only widen. The key and the expected
// columns are there even if no record has them. Given its own Tables as known,
// it returns the same again.
func (s *Survey) Layout(known []change.Table, key []string, expected ...string) *Layout {
	b := &builder{Layout: &Layout{plans: map[change.Name]*plan{}}, keyed: len(key) > 0, tableNames: namespace{}}
	root := change.Table{Name: s.name, Key: key}
	var recalled []change.Column
	for _, t := range known {
		if t.Name == s.name {
			recalled = t.Columns
		} else if b.keyed && len(t.Parent) > 0 && IsChild(t.Name, s.name) {
			b.children = append(b.children, t)
			b.tableNames.add(t.Name.Table)
		}
	}
	b.addColumns(&root, &plan{row: s.root}, recalled)
	for _, name := range slices.Concat(key, expected) {
		if name != "" && change.IndexOf(root.Columns, name) < 0 {
			root.Columns = append(root.Columns, change.Column{Name: name})
		}
	}
	b.addTable(root)
	for i := 0; b.keyed && i < len(b.Tables); i++ {
		b.addChildrenOf(b.Tables[i].Name)
	}
	for _, old := range b.children {
		if b.plans[old.Name] == nil { // no record has its array now
			t := b.newChild(old.Name, old.ID, len(old.Key)-len(old.Parent))
			t.Columns = append(t.Columns, ownColumns(old)...)
			b.addTable(t)
		}
	}
	return b.Layout
}

// Value finds a column of the root in a record. It is null if there is none.
func (l *Layout) Value(record, column string) gjson.Result {
	if n := l.plans[l.Tables[0].Name].nodes[column]; n != nil {
		return n.find(gjson.Parse(record))
	}
	return gjson.Result{}
}

// Has reports whether some record has a field for a column of the root.
func (l *Layout) Has(column string) bool { return l.plans[l.Tables[0].Name].nodes[column] != nil }

type builder struct {
	*Layout
	keyed bool
	// children are the known ones.
	children   []change.Table
	tableNames namespace
}

func (b *builder) addTable(t change.Table) {
	t.Stamp = strconv.FormatUint(xxh3.HashString(fmt.Sprintf("%q %v", t.Key, t.Columns)), 16)
	b.Tables = append(b.Tables, t)
}

func (b *builder) addChildrenOf(parent change.Name) {
	var arrays []*node
	b.plans[parent].row.each(func(n *node) {
		if n.element != nil {
			arrays = append(arrays, n)
		}
	})
	for _, n := range byClaim(arrays) {
		name, wanted := parent, parent.Table+childSeparator+n.plainName()
		var recalled []change.Column
		if i := slices.IndexFunc(b.children, func(t change.Table) bool { return t.ID == n.tableID() }); i >= 0 {
			name, recalled = b.children[i].Name, ownColumns(b.children[i])
		} else {
			name.Table = b.tableNames.claim(wanted, n)
		}
		if name.Table != wanted {
			b.Notes = append(b.Notes, fmt.Sprintf("the array %s is the table %s, since another has the name %s", strings.Join(n.route, "."), name.Table, wanted))
		}
		p := &plan{row: n.element, arrays: append(slices.Clip(b.plans[parent].arrays), n)}
		t := b.newChild(name, n.tableID(), len(p.arrays))
		b.addColumns(&t, p, recalled)
		b.addTable(t)
	}
}

// newChild returns a table that has only its key.
func (b *builder) newChild(name change.Name, id string, levels int) change.Table {
	t, root := change.Table{Name: name, ID: id}, b.Tables[0]
	add := func(name string, typ change.Type) {
		t.Key, t.Columns = append(t.Key, name), append(t.Columns, change.Column{Name: name, Type: typ, ID: columnID(xxh3.HashString(name))})
	}
	for _, key := range root.Key {
		add(source.ParentPrefix+key, root.Columns[change.IndexOf(root.Columns, key)].Type)
	}
	t.Parent = slices.Clone(t.Key)
	for level := 1; level <= levels; level++ {
		add(indexColumn(level), change.Type{Kind: change.Int64})
	}
	return t
}

func ownColumns(child change.Table) []change.Column {
	return slices.DeleteFunc(slices.Clone(child.Columns), func(c change.Column) bool { return slices.Contains(child.Key, c.Name) })
}

func (b *builder) addColumns(t *change.Table, p *plan, recalled []change.Column) {
	b.plans[t.Name], p.nodes = p, map[string]*node{}
	t.Columns = append(t.Columns, recalled...)
	taken := namespace{}
	for _, c := range t.Columns {
		taken.add(c.Name)
	}
	var nodes []*node
	p.row.each(func(n *node) {
		// A field that is only ever null waits for its type, except in a new table.
		onlyNull := len(recalled) == 0 && len(n.path) > 0 && len(n.fields) == 0 && !n.hasArray
		if b.extentOf(n).seen || onlyNull {
			nodes = append(nodes, n)
		}
	})
	fresh := map[*node]string{}
	for _, n := range byClaim(nodes) {
		name := n.plainName()
		i := slices.IndexFunc(t.Columns, func(c change.Column) bool {
			return c.ID == columnID(n.id) || c.ID == 0 && c.Name == name && p.nodes[name] == nil
		})
		if i >= 0 {
			name, t.Columns[i].Type = t.Columns[i].Name, b.extentOf(n).widen(t.Columns[i].Type)
		} else {
			name = taken.claim(name, n)
			fresh[n] = name
		}
		if p.nodes[name] = n; name != n.plainName() {
			b.Notes = append(b.Notes, fmt.Sprintf("the field %s is the column %s of %s, since another has the name %s", strings.Join(n.route, "."), name, t.Name.Table, n.plainName()))
		}
	}
	for _, n := range nodes {
		if name, isFresh := fresh[n]; isFresh {
			t.Columns = append(t.Columns, change.Column{Name: name, Type: b.extentOf(n).newType(), ID: columnID(n.id)})
		}
	}
}

// extentOf covers all that goes into a node's own column.
func (b *builder) extentOf(n *node) extent {
	if n.hasArray && (n.element == nil || !b.keyed) {
		return n.scalars.join(extent{seen: true, kind: change.JSON})
	}
	return n.scalars
}
