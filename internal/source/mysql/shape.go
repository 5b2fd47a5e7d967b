package mysql

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/millrace/millrace/internal/change"
	"github.com/millrace/millrace/internal/source/mysql/binlog"
	"github.com/millrace/millrace/internal/source/mysql/statement"
)

// shape is a table's columns at one place in the log. It is stored: keys may be added, never changed.
type shape struct {
	Name    change.Name `json:"name"`
	Columns []column    `json:"columns"`
	Hashes  int         `json:"hashes,omitempty"`
	// Recent names the columns that were added or dropped without a new copy.
	// If one is touched again, the catalog no longer tells its values.
	Recent []string `json:"recent,omitempty"`
}

// isAffected is false where IF EXISTS or IF NOT EXISTS makes an edit do nothing.
func (s *shape) isAffected(e statement.Edit) bool {
	return s == nil || !e.Optional || (indexOf(s.Columns, cmp.Or(e.Old, e.New)) >= 0) != (e.Old == "")
}

// edit does what the server does: first what concerns the old columns, all at
// once, and then the additions and moves in order. It reports whether they fit.
func (s *shape) edit(edits []statement.Edit) bool {
	next := slices.Clone(s.Columns)
	var placing []statement.Edit
	for _, e := range edits {
		switch i := indexOf(s.Columns, e.Old); {
		case e.Old == "":
		case i < 0:
			return false
		case e.Retyped, e.New == "":
			next[i] = column{Name: e.New, Declared: e.Type}
		case e.New == e.Old:
			next[i].Steady, next[i].Default = false, nil
		default:
			next[i].Name = e.New
		}
		if e.Old == "" || e.First || e.After != "" {
			placing = append(placing, e)
		}
	}
	next = slices.DeleteFunc(next, func(c column) bool { return c.Name == "" })
	for _, e := range placing {
		if i := indexOf(next, e.New); (i >= 0) == (e.Old == "") {
			return false
		} else if i >= 0 {
			next = slices.Delete(next, i, i+1)
		}
		at := len(next)
		if e.First || e.After != "" {
			if at = indexOf(next, e.After) + 1; at == 0 && !e.First {
				return false
			}
		}
		next = slices.Insert(next, at, column{Name: e.New, Declared: e.Type})
	}
	s.Columns = next
	return true
}

// complete reports whether every column's type is known.
func (s *shape) complete() bool {
	return s != nil && !slices.ContainsFunc(s.Columns, func(c column) bool { return c.Type == "" })
}

// fillIn takes today's types for the columns that later edits have left alone.
func (s *shape) fillIn(today []column, later []statement.Edit) {
	for i, c := range s.Columns {
		name, known := c.Name, c.Type != ""
		for _, e := range later {
			if strings.EqualFold(e.Old, name) || strings.EqualFold(e.New, name) {
				known = known || e.Retyped || e.New != e.Old
			}
		}
		if j := indexOf(today, name); j >= 0 && !known {
			s.Columns[i] = column{Name: name, Type: today[j].Type, Charset: today[j].Charset, Generated: today[j].Generated}
		}
	}
}

// fits reports whether the log's columns are the shape's, as far as it says.
func (s *shape) fits(logged *binlog.Table) bool {
	if s == nil || len(logged.Columns) != len(s.Columns)+s.Hashes {
		return false
	}
	for i, c := range s.Columns {
		if t := typeOf(c.Type); c.Type != "" && !t.matches(logged.Columns[i]) || logged.Names != nil && !strings.EqualFold(logged.Names[i], c.Name) {
			return false
		}
	}
	return true
}

// declaredType returns the type that DDL gave a column, if the log bears it out.
func (c column) declaredType(logged binlog.Column) string {
	declared := c.Declared
	if strings.HasPrefix(declared, "decimal") {
		declared = fmt.Sprintf("decimal(%d,%d)", logged.Length, logged.Scale)
	}
	if t := typeOf(declared); !t.matches(logged) {
		return ""
	}
	return declared
}
