package sinktest

import (
	"cmp"
	"maps"
	"slices"

	"github.com/millrace/millrace/internal/sink"
)

// values has a row's fields by column position, which never changes. A field
// that is absent is NULL.
type values map[int]string

func (v values) get(column int) string {
	if text, ok := v[column]; ok {
		return text
	}
	return Null
}

func (v values) agrees(other values, columns []int) bool {
	return !slices.ContainsFunc(columns, func(c int) bool { return v.get(c) != other.get(c) })
}

// kept is a row of the model's table.
type kept struct {
	values values
	// over means deleted or ended, at the time until.
	over        bool
	from, until string
	op          string
	// tx is the transaction that wrote the row; empty for a copy.
	tx string
}

// model is what a write mode should keep, worked out one event at a time from
// whole rows.
type model struct {
	mode         sink.WriteMode
	key          []int // all live columns, if the table has no key
	live         []int
	rows         []*kept
	now, current string // the time and id of the transaction
}

func (m *model) find(v values) *kept {
	for _, r := range m.rows {
		if !r.over && r.values.agrees(v, m.key) {
			return r
		}
	}
	return nil
}

func (m *model) end(r *kept) {
	r.over, r.until = true, m.now
	if m.mode == sink.Mirror || m.mode == sink.History && r.tx == m.current {
		m.rows = slices.DeleteFunc(m.rows, func(other *kept) bool { return other == r })
	}
}

// put adds a row, with the dropped columns of the one that it replaces.
func (m *model) put(v values, replaced *kept, tx string) {
	all := values{}
	if replaced != nil {
		maps.Copy(all, replaced.values)
	}
	for _, c := range m.live {
		all[c] = v.get(c)
	}
	if m.mode == sink.SoftDelete {
		m.rows = slices.DeleteFunc(m.rows, func(r *kept) bool { return r.values.agrees(v, m.key) })
	}
	m.rows = append(m.rows, &kept{values: all, from: m.now, tx: tx})
}

func (m *model) event(op string, v values, tx string) {
	r := &kept{values: values{}, op: op, from: m.now, tx: tx}
	for _, c := range m.live {
		r.values[c] = v.get(c)
	}
	m.rows = append(m.rows, r)
}

// change takes an insert, update or delete. Of a deleted row, a log has only
// what was sent.
func (m *model) change(old, next, sent values) {
	switch {
	case m.mode != sink.Log:
		var replaced *kept
		if old != nil {
			replaced = m.find(old)
			m.end(replaced)
		}
		if next != nil {
			m.put(next, replaced, m.current)
		}
	case old == nil:
		m.event("insert", next, m.current)
	case next == nil:
		m.event("delete", sent, m.current)
	default:
		m.event("update", next, m.current)
	}
}

func (m *model) truncate() {
	if m.mode == sink.Log {
		m.event("truncate", nil, m.current)
		return
	}
	for _, r := range slices.Clone(m.rows) {
		if !r.over {
			m.end(r)
		}
	}
}

func (m *model) recopy(rows []values, first bool) {
	if m.mode == sink.Log {
		if !first {
			m.event("recopy", nil, "")
		}
		for _, v := range rows {
			m.event("copy", v, "")
		}
		return
	}
	before := slices.DeleteFunc(slices.Clone(m.rows), func(r *kept) bool { return r.over })
	for _, v := range rows {
		var replaced *kept
		if i := slices.IndexFunc(before, func(r *kept) bool { return r.values.agrees(v, m.key) }); i >= 0 {
			replaced = before[i]
			before = slices.Delete(before, i, i+1)
			if m.mode == sink.History && replaced.values.agrees(v, m.live) {
				continue
			}
			m.end(replaced)
		}
		m.put(v, replaced, "")
	}
	for _, r := range before {
		m.end(r)
	}
}

// markNames are the columns that the sink adds and the model foretells.
var markNames = map[sink.WriteMode][]string{
	sink.SoftDelete: {"_mr_deleted"},
	sink.History:    {"_mr_valid_from", "_mr_valid_to"},
	sink.Log:        {"_mr_op", "_mr_committed_at", "_mr_tx"},
}

func (m *model) marks(r *kept) []string {
	switch {
	case m.mode == sink.SoftDelete && r.over:
		return []string{"true"}
	case m.mode == sink.SoftDelete:
		return []string{"false"}
	case m.mode == sink.History:
		return []string{r.from, cmp.Or(r.until, Null)}
	case m.mode == sink.Log:
		return []string{r.op, r.from, cmp.Or(r.tx, Null)}
	}
	return nil
}
