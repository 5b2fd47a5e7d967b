package flatten

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/millrace/millrace/internal/change"
)

const (
	// IndexColumn holds a child row's place in its array, from 0. An array
	// within that one adds _mr_index_2, and so on.
	IndexColumn = "_mr_index"
	// ValueColumn holds a record or an element that is no object.
	ValueColumn = "value"

	childSeparator = "__"
)

// IsChild reports whether a name is one that a child table of root may have.
func IsChild(name, root change.Name) bool {
	return name.Schema == root.Schema && strings.HasPrefix(name.Table, root.Table+childSeparator)
}

// ColumnOf gives the column that a setting means by a column's name or a field's
// path, such as ship.city, in any letter case unless the table has that very
// spelling. If the table has none, it is the name that the field would get.
func ColumnOf(t change.Table, field string) string {
	place, plain := new(node), strings.ReplaceAll(field, ".", "_")
	for step := range strings.SplitSeq(field, ".") {
		place.id = place.idOf(strconv.Quote(step))
	}
	for _, isMeant := range []func(change.Column) bool{
		func(c change.Column) bool { return c.Name == field },
		func(c change.Column) bool { return c.ID == columnID(place.id) && field != plain },
		func(c change.Column) bool {
			return strings.EqualFold(c.Name, field) || strings.EqualFold(c.Name, plain)
		},
	} {
		if i := slices.IndexFunc(t.Columns, isMeant); i >= 0 {
			return t.Columns[i].Name
		}
	}
	return plain
}

func indexColumn(level int) string {
	if level == 1 {
		return IndexColumn
	}
	return IndexColumn + "_" + strconv.Itoa(level)
}

// columnID is never zero, and small enough for any reader of JSON.
func columnID(id uint64) int { return int(id>>12) + 1 }

func (n *node) tableID() string { return strconv.FormatUint(n.id, 16) }

func (n *node) plainName() string {
	if len(n.path) == 0 {
		return ValueColumn
	}
	return cmp.Or(strings.Join(n.path, "_"), "_")
}

// namespace holds the names in use, in lower case.
type namespace map[string]bool

func (taken namespace) add(name string) { taken[strings.ToLower(name)] = true }

// claim returns the wanted name or, if that is in use, the name with a suffix
// that depends only on the node's place in the records.
func (taken namespace) claim(wanted string, n *node) string {
	name := wanted
	for taken[strings.ToLower(name)] {
		name += fmt.Sprintf("_%04x", uint16(n.id))
	}
	taken.add(name)
	return name
}

// byClaim orders nodes by their right to a name, whichever was seen first: the
// least nested, then lower case before upper.
func byClaim(nodes []*node) []*node {
	return slices.SortedFunc(slices.Values(nodes), func(a, b *node) int {
		return cmp.Or(cmp.Compare(len(a.path), len(b.path)), slices.Compare(b.path, a.path))
	})
}
