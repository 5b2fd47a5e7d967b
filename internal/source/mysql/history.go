package mysql

import (
	"bytes"
	"cmp"
	"compress/flate"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/millrace/millrace/internal/change"
	"github.com/millrace/millrace/internal/source/mysql/binlog"
	"github.com/millrace/millrace/internal/source/mysql/statement"
)

// history has tables' columns as they were at the reader's place in the log.
// DDL in the log moves it on where the statement says how, and otherwise makes
// it forget. It takes from the catalog only what no DDL further on has touched.
type history struct {
	db *database
	// tables is by folded name.
	tables map[change.Name]*shape
	// packed is nil after a change.
	packed []byte

	reconciled *capture
	ahead      lookahead
}

// shape is stored: keys may be added, never changed.
type shape struct {
	Name    change.Name `json:"name"`
	Columns []column    `json:"columns"`
	Hashes  int         `json:"hashes,omitempty"`
	// Recent names the columns that were added or dropped without a new copy.
	// If one is touched again, the catalog no longer tells its values.
	Recent []string `json:"recent,omitempty"`
}

func unpackHistory(db *database, packed []byte) (*history, error) {
	h := &history{db: db, tables: map[change.Name]*shape{}, packed: packed, ahead: lookahead{db: db}}
	if packed == nil {
		return h, nil
	}
	var shapes []*shape
	if err := json.NewDecoder(flate.NewReader(bytes.NewReader(packed))).Decode(&shapes); err != nil {
		return nil, fmt.Errorf("the sync's checkpoint is damaged (%w); run millrace drop, and sync again", err)
	}
	for _, s := range shapes {
		h.tables[db.fold(s.Name)] = s
	}
	return h, nil
}

// pack compresses, since every commit of the sink stores the result.
func (h *history) pack() []byte {
	if h.packed == nil {
		shapes := slices.SortedFunc(maps.Values(h.tables), func(a, b *shape) int { return compareNames(a.Name, b.Name) })
		var packed bytes.Buffer
		w, _ := flate.NewWriter(&packed, flate.DefaultCompression) // nothing fails in memory
		_, _ = json.NewEncoder(w).Encode(shapes), w.Close()
		h.packed = packed.Bytes()
	}
	return h.packed
}

func (h *history) forget(name change.Name) {
	delete(h.tables, name)
	h.packed = nil
}

// apply moves a table's shape past DDL, and returns why its rows are in doubt,
// if they are.
func (h *history) apply(name change.Name, effect statement.Effect) (doubt string) {
	s := h.tables[name]
	if !effect.Opaque && len(effect.Edits) == 0 {
		return effect.Doubt
	}
	if s == nil || effect.Opaque || !s.edit(effect.Edits) {
		h.forget(name)
		return cmp.Or(effect.Doubt, "its columns were altered")
	}
	h.packed, doubt = nil, effect.Doubt
	for _, e := range effect.Edits {
		column := strings.ToLower(cmp.Or(e.Old, e.New))
		switch recent := slices.Contains(s.Recent, column); {
		case recent && e.New != "":
			doubt = cmp.Or(doubt, "column "+e.New+" was altered again since it was added or dropped")
		case !recent && (e.Old == "" || e.New == ""):
			s.Recent = append(s.Recent, column)
		}
	}
	if doubt != "" {
		s.Recent = nil
	}
	return doubt
}

// edit does what the server does: first what concerns the old columns, all at
// once, and then the additions and moves in order. It reports whether they fit.
func (s *shape) edit(edits []statement.Edit) bool {
	next := slices.Clone(s.Columns)
	var placing []statement.Edit
	for _, e := range edits {
		i := indexOf(s.Columns, cmp.Or(e.Old, e.New))
		switch exists := i >= 0; {
		case e.Optional && exists == (e.Old == ""):
			continue
		case e.Old == "":
		case !exists:
			return false
		case e.Retyped, e.New == "":
			next[i] = column{Name: e.New}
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
		next = slices.Insert(next, at, column{Name: e.New})
	}
	s.Columns = next
	return true
}

// complete reports whether every column's type is known.
func (s *shape) complete() bool {
	return s != nil && !slices.ContainsFunc(s.Columns, func(c column) bool { return c.Type == "" })
}

// learn takes from the catalog what also held at a place in the log.
func (h *history) learn(ctx context.Context, names []change.Name, at binlog.Position) error {
	if len(names) == 0 {
		return nil
	}
	wanted := map[change.Name]bool{}
	for _, name := range names {
		wanted[h.db.fold(name)] = true
	}
	today, err := h.db.readTables(ctx, scopeOf(names), func(name change.Name) bool { return wanted[h.db.fold(name)] })
	if err != nil {
		return err
	}
	// DDL is logged before the catalog shows it, so this finds all that we saw.
	if err := h.ahead.scan(ctx, at); err != nil {
		return err
	}
	for _, e := range today {
		name := h.db.fold(e.Name)
		edits, opaque := h.ahead.after(at, name)
		switch s := h.tables[name]; {
		case opaque:
		case len(edits) == 0:
			h.tables[name] = &shape{Name: e.Name, Columns: e.definition.Columns, Hashes: e.Hashes}
			if s != nil {
				h.tables[name].Recent = s.Recent
			}
		case s != nil:
			s.fillIn(e.definition.Columns, edits)
		}
	}
	h.packed = nil
	return nil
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

// reconcile compares the history with a capture, once the reader has come to
// where that was made. So a table has its shape before any DDL obscures it, and
// DDL that was kept out of the log is not missed for good.
func (h *history) reconcile(ctx context.Context, c *capture, at binlog.Position) (changed bool, err error) {
	if h.reconciled == c || at.Before(c.seenBy) {
		return false, nil
	}
	h.reconciled = c
	for name := range h.tables {
		if c.tables[name] == nil && c.dependents[name] == nil {
			h.forget(name)
		}
	}
	var differing []change.Name
	for name, t := range c.tables {
		if s := h.tables[name]; s == nil || s.Hashes != t.Hashes || !reflect.DeepEqual(s.Columns, t.Columns) {
			differing = append(differing, t.name)
		}
	}
	for name := range c.dependents {
		if c.tables[name] == nil && !h.tables[name].complete() {
			differing = append(differing, name)
		}
	}
	return true, h.learn(ctx, differing, at)
}
