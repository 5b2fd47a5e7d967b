package record

import (
	"encoding/hex"
	"slices"
	"time"

	"github.com/millrace/millrace/internal/change"
)

// batchSize is about how many bytes of vectors are emitted at once.
const batchSize = 1 << 20

// decoder turns records back into changes.
type decoder struct {
	file   *File
	forms  []*form
	vendor vendor
	// places gives a column's place in the batch by its name in Avro.
	places map[string]int
	batch  *change.Batch
	tx     *change.Tx
	order  []byte
	// movedFrom is the old image of a change of key whose second record is to come.
	movedFrom int32
}

// Read emits the file's records in order. A row of a copy comes as an insert. A batch has the
// Fields, and then those of the Dropped that are named: all for which the file has values.
func (f *File) Read(identity, dropped []string, emit func(*change.Batch) error) error {
	fields := slices.Concat(f.Fields, slices.DeleteFunc(slices.Clone(f.Dropped), func(d Field) bool { return !slices.Contains(dropped, d.Name) }))
	d := &decoder{file: f, vendor: vendorOf(f.Connector), places: map[string]int{}, movedFrom: change.NoImage}
	for i, field := range fields {
		if d.places[field.Avro] = i; i < len(f.Fields) {
			d.forms = append(d.forms, formOf(field.Type))
		}
	}
	columns, name := Columns(fields), change.Name{Schema: f.Name.Schema, Table: f.Name.Table}
	d.batch = change.NewBatch(name, columns, identity)
	err := f.eachBlock(func(count int64, c *cursor) error {
		for ; count > 0 && !c.failed; count-- {
			d.record(c)
		}
		if c.failed || d.batch.Size() < batchSize {
			return nil
		}
		full := d.batch
		d.batch = change.NewBatch(name, columns, identity)
		d.batch.After.Grow(full.After.Sizes())
		return emit(full)
	})
	if err != nil || d.batch.Len() == 0 {
		return err
	}
	return emit(d.batch)
}

func (d *decoder) record(c *cursor) {
	b := d.batch
	hasBefore, hasAfter := d.image(c, b.Before), d.image(c, b.After)
	for range 6 { // the names that the layout has too
		c.bytes()
	}
	c.each(func() { c.bytes() })
	op := c.bytes()
	c.long()
	c.long()
	next := change.Change{Old: change.NoImage}
	positions := *c
	next.Offset = d.vendor.get(c, nil)
	next.Tx, next.Seq = d.transaction(c, &positions), uint64(c.long())
	moved := c.fixed(1) != 0
	d.notes(c, b.Before, hasBefore)
	d.notes(c, b.After, hasAfter)
	if hasBefore {
		next.Old = int32(b.Before.Len() - 1)
	}
	switch {
	case len(op) != 1 || hasAfter == (op[0] == OpDelete):
		c.fail()
	case op[0] == OpDelete && moved:
		d.movedFrom = next.Old
		return
	case op[0] == OpDelete:
		next.Op = change.Delete
		b.After.AddState(change.Unchanged)
	case moved:
		next.Op, next.Old, d.movedFrom = change.Update, d.movedFrom, change.NoImage
	case op[0] == OpUpdate:
		next.Op = change.Update
	case op[0] == OpRead:
		d.file.IsCopy = true
	}
	b.Changes = append(b.Changes, next)
}

func (d *decoder) transaction(c, positions *cursor) *change.Tx {
	order, id, micros := c.bytes(), c.bytes(), c.long()
	if d.tx != nil && string(order) == string(d.order) && string(id) == d.tx.ID {
		return d.tx
	}
	raw, err := hex.DecodeString(string(order))
	if err != nil {
		c.fail()
	}
	d.order, d.tx = append(d.order[:0], order...), &change.Tx{Order: change.Order(raw), ID: string(id), Time: time.UnixMicro(micros).UTC()}
	d.vendor.get(positions, d.tx)
	return d.tx
}

func (d *decoder) image(c *cursor, rows change.Rows) (present bool) {
	if !c.present() {
		return false
	}
	for column, f := range d.forms {
		if c.present() {
			f.get(c, &rows[column])
		} else {
			rows[column].AddState(change.Null)
		}
	}
	rows[len(d.forms):].AddState(change.Unchanged)
	return true
}

// notes corrects the last of the rows by what the metadata says of it.
func (d *decoder) notes(c *cursor, rows change.Rows, present bool) {
	for i, bits := range c.bytes() {
		for bit := range 8 {
			if column := 8*i + bit; bits&(1<<bit) != 0 && present && column < len(d.forms) {
				rows[column].DropLast()
				rows[column].AddState(change.Unchanged)
			}
		}
	}
	c.each(func() {
		column, known := d.places[string(c.bytes())]
		if !known || !present {
			c.fail()
			return
		}
		v, branch := &rows[column], 2*c.long()
		if v.DropLast(); branch == nullBranch {
			v.AddState(change.Null)
			return
		}
		switch text := c.bytes(); {
		case branch == secondBranch || len(text) == 0:
			v.AddText(text)
		case text[0] == outlierMark:
			v.AddOutlier(string(text[1:]))
		default:
			v.AddText(text[1:])
		}
	})
}
