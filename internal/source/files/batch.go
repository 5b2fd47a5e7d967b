package files

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/zeebo/xxh3"

	"github.com/millrace/millrace/internal/change"
	"github.com/millrace/millrace/internal/datafile"
	"github.com/millrace/millrace/internal/datafile/infer"
)

const (
	batchRows  = 4096
	batchBytes = 4 << 20
)

// batch turns one piece's rows into the table's typed columns.
type batch struct {
	plan    *plan
	columns []change.Column
	readers []infer.Reader
	key     []int
	// admit is asked about each good row, if there is a key.
	admit func(key xxh3.Uint128, record int64) bool
	emit  func(change.Rows) error

	// from has each column's place in a row, or -1, among the first placed cells.
	from   []int
	placed int
	rows   change.Rows
	size   int
	// dropped has the rows that are not to be emitted, in order.
	dropped []int
	spelt   []byte
}

func (l *load) newBatch(p *piece, emit func(change.Rows) error) *batch {
	b := &batch{plan: l.plan, columns: l.columns, key: l.key, emit: emit, rows: change.NewRows(l.columns)}
	for _, column := range l.columns {
		reader := infer.Reader{Zone: l.plan.ask.TimeZone}
		if i := slices.IndexFunc(p.columns, func(c surveyed) bool { return strings.EqualFold(c.Name, column.Name) }); i >= 0 {
			reader.Style = p.readings[i].style
		}
		b.readers, b.from = append(b.readers, reader), append(b.from, -1)
	}
	return b
}

// add takes a row, or says why it is bad.
func (b *batch) add(sc *scan, row datafile.Row) *datafile.RowError {
	if len(row.Cells) > b.placed {
		for _, h := range sc.columns()[b.placed:] {
			if i := indexOf(b.columns, cmp.Or(b.plan.next.Fields[h.Field], h.Name)); i >= 0 {
				b.from[i] = b.placed
			}
			b.placed++
		}
	}
	reason := ""
	for i, from := range b.from {
		var cell infer.Cell
		if from >= 0 && from < len(row.Cells) {
			cell = row.Cells[from]
		}
		if b.size += len(cell.Text); !b.readers[i].Add(&b.rows[i], cell) {
			reason = cmp.Or(reason, fmt.Sprintf("column %s: %s is no %s", b.columns[i].Name, b.plan.quote(b.columns[i].Name, string(cell.Text)), b.columns[i].Type))
		}
	}
	last := b.rows.Len() - 1
	b.spelt = b.spelt[:0]
	for _, i := range b.key {
		if b.spelt = b.rows[i].AppendKey(b.spelt, last); b.rows[i].States[last] == change.Null {
			reason = cmp.Or(reason, "the key column "+b.columns[i].Name+" has no value")
		}
	}
	if reason != "" || len(b.key) > 0 && !b.admit(xxh3.Hash128(b.spelt), sc.records) {
		b.dropped = append(b.dropped, last)
	}
	if reason == "" {
		return nil
	}
	var texts [][]byte
	for _, cell := range row.Cells {
		texts = append(texts, cell.Text)
	}
	return &datafile.RowError{Line: row.Line, Reason: reason, Text: string(bytes.Join(texts, []byte(",")))}
}

func (b *batch) flushIfFull() error {
	if b.rows.Len() < batchRows && b.size < batchBytes {
		return nil
	}
	return b.flush()
}

func (b *batch) flush() error {
	good := b.rows
	if dropped := b.dropped; len(dropped) > 0 {
		good = change.NewRows(b.columns)
		for row := range b.rows.Len() {
			if len(dropped) > 0 && dropped[0] == row {
				dropped = dropped[1:]
			} else {
				good.AddFrom(b.rows, row)
			}
		}
	}
	defer b.rows.Reset()
	if b.dropped, b.size = b.dropped[:0], 0; good.Len() == 0 {
		return nil
	}
	return b.emit(good)
}
