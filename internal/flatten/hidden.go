package flatten

import (
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/millrace/millrace/internal/change"
)

// This file follows masked and excluded fields through changes of shape. Such a
// field stays one column, whatever it holds. Where what lies around it changes,
// its values move to another column, and Layout.Secrets tells which.

// secrets knows the hidden fields of a family of tables.
type secrets struct {
	hidden func(table change.Name) []string
	// routes lead to them from the record, in loose spelling.
	routes []string
	// ids are those of their columns in the known tables.
	ids []int
}

// loose makes ship.city, ship_city and Ship__City one name.
func loose(name string) string { return separators.Replace(strings.ToLower(name)) }

var separators = strings.NewReplacer(childSeparator, "_", ".", "_")

func newSecrets(root change.Name, options Options) (s secrets) {
	if s.hidden = options.Hidden; s.hidden == nil {
		return s
	}
	for _, t := range append([]change.Table{{Name: root}}, options.Known...) {
		array := strings.TrimPrefix(loose(t.Name.Table), loose(root.Table))
		for _, name := range s.hidden(t.Name) {
			s.routes = append(s.routes, array+"_"+loose(name))
			i := change.IndexOf(t.Columns, ColumnOf(t, name))
			if i < 0 {
				continue
			}
			s.ids = append(s.ids, t.Columns[i].ID)
			if id, err := strconv.ParseUint(t.ID, 16, 64); err == nil && t.Columns[i].ID == columnID((&node{id: id}).idOf(elementStep)) {
				s.routes = append(s.routes, array) // the elements themselves are hidden
			}
		}
	}
	return s
}

// mark notes what a new node has to do with them.
func (s secrets) mark(n, parent *node) {
	if s.hidden == nil {
		return
	}
	isNamed := func(name string) bool { return loose(name) == loose(n.plainName()) }
	n.whole = slices.Contains(s.ids, columnID(n.id)) || len(n.path) > 0 && slices.ContainsFunc(s.hidden(n.table), isNamed)
	route := n.looseRoute()
	n.secret, n.nearSecret = parent.secret || slices.Contains(s.routes, route), s.lieBelow(route)
}

func (n *node) looseRoute() string { return "_" + loose(strings.Join(n.route, "_")) }

func (s secrets) lieBelow(route string) bool {
	return slices.ContainsFunc(s.routes, func(secret string) bool { return strings.HasPrefix(secret, route+"_") })
}

// areIn reports whether the value at a route has a hidden field within it.
func (s secrets) areIn(value gjson.Result, route string) bool {
	if value.Type != gjson.JSON || !s.lieBelow(route) {
		return false
	}
	for name, inner := range value.ForEach {
		below := route
		if value.IsObject() {
			below += "_" + loose(name.Str)
		}
		if inner.Type != gjson.Null && slices.Contains(s.routes, below) || s.areIn(inner, below) {
			return true
		}
	}
	return false
}

// Secrets names the columns of one of its Tables that get values of a field
// which is hidden in any table.
func (l *Layout) Secrets(table change.Table) (columns []string) {
	p := l.plans[table.Name]
	if p == nil {
		return nil
	}
	for _, c := range table.Columns {
		if n := p.nodes[c.Name]; n != nil {
			keepsArray := n.hasArray && (n.element == nil || len(l.Tables[0].Key) == 0)
			if n.secret && (n.scalars.seen || keepsArray) || n.holdsSecret && (n.kept || keepsArray) {
				columns = append(columns, c.Name)
			}
		}
	}
	return columns
}
