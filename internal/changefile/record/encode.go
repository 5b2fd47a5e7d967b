package record

import (
	"bytes"
	"slices"
	"strconv"
	"time"
	"unicode/utf8"

	"github.com/millrace/millrace/internal/change"
)

// Placeholder stands, for other readers, for a large value that the log left out because it had not changed.
const Placeholder = "__debezium_unavailable_value"

// The values of metadata.op.
const (
	OpRead   = 'r'
	OpCreate = 'c'
	OpUpdate = 'u'
	OpDelete = 'd'
)

// Encoder makes one file.
type Encoder struct {
	// Records counts them. A change of key makes two.
	Records int64
	// Dropped names those of the layout's for which the file has values.
	Dropped []string

	layout *Layout
	file   container
	forms  []*form
	key    []int
	vendor vendor
	// common is the start of each record's metadata, and place what the changes of tx share of its end.
	common, place []byte
	tx            *change.Tx
	before, after notes
	scratch       [2][]byte
}

// image is one row of vectors that are the layout's Fields, and then perhaps its Dropped. It may be nil.
type image struct {
	rows change.Rows
	i    int
}

// notes is what a record's metadata adds to one image.
type notes struct {
	// absent has a bit for each field that the source did not send, the first lowest.
	absent []byte
	// texts has the entries of a map, and count their number.
	texts []byte
	count int64
}

// NewEncoder starts a file.
func NewEncoder(l *Layout) *Encoder {
	e := &Encoder{layout: l, file: newContainer(), vendor: vendorOf(l.Connector)}
	for _, f := range l.Fields {
		e.forms = append(e.forms, formOf(f.Type))
	}
	for _, text := range []string{l.Connector, "matillion", "millrace-" + strconv.Itoa(Format), l.Name.Database, l.Name.Schema, l.Name.Table} {
		e.common = appendBytes(e.common, text)
	}
	for _, name := range l.Key {
		at := slices.IndexFunc(l.Fields, func(f Field) bool { return f.Name == name })
		e.key, e.common = append(e.key, at), appendBytes(appendLong(e.common, 1), l.Fields[at].Avro)
	}
	e.common = append(e.common, 0)
	return e
}

// Size is about that of the file so far.
func (e *Encoder) Size() int { return e.file.size() }

// Memory is what the encoder holds.
func (e *Encoder) Memory() int { return e.file.closed + cap(e.file.open) }

// Shrink compresses what is not yet, and frees its memory.
func (e *Encoder) Shrink() {
	e.file.closeBlock()
	e.file.open = nil
}

// Finish returns the file.
func (e *Encoder) Finish() []byte { return e.file.finish(e.layout) }

// AddRow appends row i of a copy. The rows have the layout's Fields.
func (e *Encoder) AddRow(rows change.Rows, i int, at *change.Tx, now time.Time) {
	e.add(OpRead, image{}, image{rows, i}, change.Origin{Tx: at}, now, false)
	e.endChange()
}

// AddChange appends change i of a batch, which has the layout's Fields and then its Dropped.
func (e *Encoder) AddChange(b *change.Batch, i int, now time.Time) {
	c, before, after := b.Changes[i], image{}, image{b.After, i}
	if c.Old != change.NoImage {
		before = image{b.Before, int(c.Old)}
	}
	switch {
	case c.Op == change.Insert:
		e.add(OpCreate, before, after, c.Origin, now, false)
	case c.Op == change.Delete:
		e.add(OpDelete, before, image{}, c.Origin, now, false)
	case e.moves(before, after): // other loaders would keep the row under its old key too
		e.add(OpDelete, before, image{}, c.Origin, now, true)
		e.add(OpCreate, before, after, c.Origin, now, true)
	default:
		e.add(OpUpdate, before, after, c.Origin, now, false)
	}
	e.endChange()
}

func (e *Encoder) endChange() {
	if len(e.file.open) >= blockSize {
		e.file.closeBlock()
	}
}

func (e *Encoder) moves(before, after image) bool {
	return before.rows != nil && slices.ContainsFunc(e.key, func(column int) bool {
		old, next := &before.rows[column], &after.rows[column]
		e.scratch[0], e.scratch[1] = old.AppendKey(e.scratch[0][:0], before.i), next.AppendKey(e.scratch[1][:0], after.i)
		return old.States[before.i] != change.Unchanged && next.States[after.i] != change.Unchanged && !bytes.Equal(e.scratch[0], e.scratch[1])
	})
}

// add writes one record. A create shows no image before, and may only borrow from it.
func (e *Encoder) add(op byte, before, after image, at change.Origin, now time.Time, moved bool) {
	shown := before
	if op == OpCreate {
		shown = image{}
	}
	out := e.appendImage(e.file.open, shown, nil, &e.before)
	out = e.appendImage(out, after, &before, &e.after)
	out = append(appendLong(append(out, e.common...), 1), op)
	out = e.vendor.put(appendLong(appendLong(out, now.UnixMilli()), at.Tx.Time.UnixMilli()), at)
	if at.Tx != e.tx {
		e.tx, e.place = at.Tx, appendLong(appendBytes(appendBytes(e.place[:0], at.Tx.Order.String()), at.Tx.ID), at.Tx.Time.UnixMicro())
	}
	out = appendBool(appendLong(append(out, e.place...), int64(at.Seq)), moved)
	e.file.open = e.after.appendTo(e.before.appendTo(out))
	e.file.count++
	e.Records++
}

// appendImage gives a field that is absent from a new row its value in the old one, or else the Placeholder.
func (e *Encoder) appendImage(out []byte, m image, old *image, n *notes) []byte {
	n.absent, n.texts, n.count = n.absent[:0], n.texts[:0], 0
	if m.rows == nil {
		return append(out, nullBranch)
	}
	out = append(out, secondBranch)
	for column, f := range e.forms {
		v, i := &m.rows[column], m.i
		absent := v.States[i] == change.Unchanged
		if absent {
			if n.markAbsent(column); old != nil && old.rows != nil {
				v, i = &old.rows[column], old.i
			}
		}
		start, fitted := len(out), none
		switch state := v.States[i]; {
		case state == change.Value:
			out, fitted = f.put(append(out, secondBranch), v, i)
		case state == change.Unchanged && old != nil && f.hasPlaceholder:
			out, fitted = appendBytes(append(out, secondBranch), Placeholder), exact
		}
		if fitted == none {
			out = append(out[:start], nullBranch)
		}
		if fitted != exact && !absent && v.States[i] != change.Null {
			e.addText(n, e.layout.Fields[column].Avro, v, i)
		}
	}
	for column := len(e.forms); column < len(m.rows); column++ {
		if v := &m.rows[column]; v.States[m.i] != change.Unchanged {
			dropped := e.layout.Dropped[column-len(e.forms)]
			if e.addText(n, dropped.Avro, v, m.i); !slices.Contains(e.Dropped, dropped.Name) {
				e.Dropped = append(e.Dropped, dropped.Name)
			}
		}
	}
	return out
}

func (e *Encoder) addText(n *notes, name string, v *change.Vector, i int) {
	n.count++
	n.texts, e.scratch[0] = appendBytes(n.texts, name), v.AppendText(e.scratch[0][:0], i)
	switch {
	case v.States[i] == change.Null:
		n.texts = append(n.texts, nullBranch)
	case v.States[i] == change.Outlier && !readsAsOutlier(v.Type, e.scratch[0]):
		n.texts = appendBytes(append(n.texts, thirdBranch), append([]byte{outlierMark}, e.scratch[0]...))
	case utf8.Valid(e.scratch[0]):
		n.texts = appendBytes(append(n.texts, secondBranch), e.scratch[0])
	default:
		n.texts = appendBytes(append(n.texts, thirdBranch), append([]byte{valueMark}, e.scratch[0]...))
	}
}

func readsAsOutlier(t change.Type, text []byte) bool {
	v := change.Vector{Type: t}
	v.AddText(text)
	return v.States[0] == change.Outlier && utf8.Valid(text)
}

// One of these leads a text that is given as bytes.
const (
	valueMark = iota
	outlierMark
)

func (n *notes) markAbsent(column int) {
	for len(n.absent) <= column/8 {
		n.absent = append(n.absent, 0)
	}
	n.absent[column/8] |= 1 << (column % 8)
}

func (n *notes) appendTo(out []byte) []byte {
	if out = appendBytes(out, n.absent); n.count > 0 {
		out = append(appendLong(out, n.count), n.texts...)
	}
	return append(out, 0)
}
