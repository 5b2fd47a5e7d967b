package foreign

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/zeebo/xxh3"

	"github.com/millrace/millrace/internal/change"
	"github.com/millrace/millrace/internal/changefile/origin"
	"github.com/millrace/millrace/internal/changefile/record"
)

// shape is a table's definition as some records have it.
type shape struct {
	change.Table
	connector string
	// own says that Millrace wrote the records.
	own bool
	// key has the places of the key's columns.
	key []int
}

// decoder turns the files of one table into events.
type decoder struct {
	name    change.Name
	traced  bool
	schemas schemas
	shapes  []*shape

	event   event
	scratch []byte
	// alike counts the changes of one file and position that have the same identity.
	alike   map[xxh3.Uint128]uint64
	alikeAt []byte
}

// schemas has those that were parsed, by their text.
type schemas map[string]*schema

func (all schemas) of(c container) (s *schema, err error) {
	text := c.header[schemaKey]
	if s = all[string(text)]; s == nil {
		if s, err = parseSchema(text); err != nil {
			return nil, damage{err}
		}
		all[string(text)] = s
	}
	return s, nil
}

func newDecoder(name change.Name, traced bool) *decoder {
	return &decoder{name: name, traced: traced, schemas: schemas{}, alike: map[xxh3.Uint128]uint64{}}
}

func (d *decoder) read(in io.Reader, emit func(*event) error) error {
	c, err := openContainer(in)
	if err != nil {
		return damage{err}
	}
	d.event.number, d.alikeAt = 0, d.alikeAt[:0]
	if c.header[ownKey] != nil {
		return d.readOwn(c, emit)
	}
	s, err := d.schemas.of(c)
	if err != nil {
		return err
	}
	r := &foreignRecords{decoder: d, schema: s, before: change.NewRows(s.columns), after: change.NewRows(s.columns)}
	envelope := reflect.New(s.envelope)
	return c.each(s, func(decode func(any) error) error {
		envelope.Elem().SetZero()
		if err := decode(envelope.Interface()); err != nil {
			return err
		}
		if err := r.convert(envelope.Elem()); err != nil {
			return misfit{fmt.Errorf("record %d: %w", d.event.number+1, err)}
		}
		return emit(&d.event)
	})
}

// useShape makes a definition that of the next events.
func (d *decoder) useShape(s shape) (*shape, error) {
	s.Name, s.Stamp = d.name, strconv.FormatUint(xxh3.HashString(encode([]any{s.Columns, s.Key})), 36)
	if len(d.shapes) > 0 && (d.shapes[0].connector != s.connector || d.shapes[0].own != s.own) {
		return nil, errors.New("it has another source or writer than the table's other files, so their changes have no common order")
	}
	if d.event.shape = slices.IndexFunc(d.shapes, func(other *shape) bool { return other.Stamp == s.Stamp }); d.event.shape >= 0 {
		return d.shapes[d.event.shape], nil
	}
	for _, name := range s.Key {
		s.key = append(s.key, change.IndexOf(s.Columns, name))
	}
	d.event.shape, d.shapes = len(d.shapes), append(d.shapes, &s)
	return &s, nil
}

func (d *decoder) begin(op byte) *event {
	e := &d.event
	*e = event{op: op, shape: e.shape, number: e.number, position: e.position[:0], reach: e.reach[:0], tx: e.tx[:0], sequence: e.sequence[:0], before: e.before[:0], after: e.after[:0]}
	return e
}

// image is one row of some vectors, or none if they are nil.
type image struct {
	rows change.Rows
	i    int
}

// finish gives the event its images and its identity.
func (d *decoder) finish(s *shape, before, after image) {
	e := &d.event
	if e.number++; len(e.reach) == 0 {
		e.reach = append(e.reach, e.position...)
	}
	d.scratch = append(d.scratch[:0], e.op)
	told := d.scratch
	add := func(dst []byte, m image) []byte {
		for column := range min(len(m.rows), len(s.Columns)) {
			start := len(dst)
			dst = m.rows[column].AppendKey(dst, m.i)
			// A replay may be written under a later version, with more columns.
			if state := m.rows[column].States[m.i]; e.op != record.OpRead && state != change.Null && state != change.Unchanged {
				told = append(append(told, s.Columns[column].Name...), dst[start:]...)
			}
		}
		told = append(told, 0)
		return dst
	}
	e.before, e.after = add(e.before, before), add(e.after, after)
	switch {
	case e.op == record.OpRead:
		for _, column := range s.key {
			told = after.rows[column].AppendText(append(told, 0), after.i)
		}
	case e.spot != 0:
		told = appendWords(told, e.spot)
	default:
		told = append(told, e.position...)
	}
	if d.scratch, e.identity = told, xxh3.Hash128(told); e.op == record.OpRead {
		return
	}
	if !slices.Equal(d.alikeAt, e.position) {
		if d.alikeAt = append(d.alikeAt[:0], e.position...); len(d.alike) > 8 { // clearing takes as long as it was large
			d.alike = map[xxh3.Uint128]uint64{}
		}
		clear(d.alike)
	}
	d.alike[e.identity]++
	e.identity.Lo += d.alike[e.identity]
}

// foreignRecords converts the records of one file of the agent's.
type foreignRecords struct {
	*decoder
	*schema
	before, after change.Rows
	// shape and source go with the connector and the key of the last record.
	shape  *shape
	source connector
	key    []any
}

func (r *foreignRecords) convert(envelope reflect.Value) error {
	m, _ := envelope.Field(2).Addr().Interface().(*recordMetadata)
	if err := r.follow(m); err != nil {
		return err
	}
	op := textOf(m.Op)
	if len(op) != 1 || strings.IndexByte("rcud", op[0]) < 0 {
		return fmt.Errorf("its op %q is none of r, c, u and d", op)
	}
	if op[0] == record.OpRead && m.Snapshot == "incremental" {
		return errors.New("it is part of an incremental snapshot, which has no place among the changes")
	}
	e, n := r.begin(op[0]), numbers{}
	committed, captured := integerOf(m.Committed), integerOf(m.Captured)
	e.time, e.captured, e.tx = 1000*cmp.Or(committed, captured), 1000*cmp.Or(captured, committed), append(e.tx, textOf(m.Tx)...)
	if r.source.place(m, e, &n); r.traced {
		e.sequence = r.source.sequence(e.sequence, m, &n)
	}
	before, after := r.fill(r.before, envelope.Field(0)), r.fill(r.after, envelope.Field(1))
	switch {
	case n.err != nil:
		return n.err
	case e.op != record.OpRead && !isPlaced(e.position):
		return errors.New("it has no position in the log")
	case e.op == record.OpDelete && before.rows == nil, e.op != record.OpDelete && after.rows == nil:
		return errors.New("it lacks its row")
	case e.op == record.OpDelete:
		after = image{}
	case e.op != record.OpUpdate:
		before = image{}
	}
	if e.op != record.OpRead { // a change follows a snapshot at the same position
		e.position = append(e.position, 1)
		if len(e.reach) > 0 {
			e.reach = append(e.reach, 1)
		}
	} else {
		e.position = append(e.position, 0)
	}
	if before.rows != nil {
		r.keepOnlyKey(before.rows)
	}
	r.finish(r.shape, before, after)
	return nil
}

func (r *foreignRecords) follow(m *recordMetadata) (err error) {
	key, isList := m.Key.([]any)
	if m.Key == nil { // only an empty list says that the key is gone
		key = r.key
	} else if !isList {
		return fmt.Errorf("its key %q is no array of column names", textOf(m.Key))
	}
	if r.shape != nil && strings.EqualFold(textOf(m.Connector), r.shape.connector) && slices.EqualFunc(key, r.key, func(a, b any) bool { return textOf(a) == textOf(b) }) {
		return nil
	}
	s := shape{Table: change.Table{Columns: r.columns}, connector: strings.ToLower(textOf(m.Connector))}
	for _, name := range key {
		at := change.IndexOf(r.columns, textOf(name))
		if at < 0 {
			at = change.IndexOf(r.columns, record.FreeName(textOf(name), map[string]bool{}))
		}
		if at < 0 { // the vendor's loader has all names in upper case
			at = slices.IndexFunc(r.columns, func(c change.Column) bool { return strings.EqualFold(c.Name, textOf(name)) })
		}
		if at < 0 {
			return fmt.Errorf("its key has %q, which is no column", textOf(name))
		}
		s.Key = append(s.Key, r.columns[at].Name)
	}
	if r.source, err = connectorOf(s.connector, r.declared); err != nil {
		return err
	}
	r.key = key
	r.shape, err = r.useShape(s)
	return err
}

func (r *foreignRecords) fill(rows change.Rows, row reflect.Value) image {
	if row.IsNil() {
		return image{}
	}
	rows.Reset()
	for i, f := range r.forms {
		switch value := row.Elem().Field(i).Interface(); {
		case value == nil:
			rows[i].AddState(change.Null)
		case isPlaceholder(value) && !slices.Contains(r.shape.key, i):
			rows[i].AddState(change.Unchanged)
		default:
			f.add(&rows[i], value)
		}
	}
	return image{rows: rows}
}

// keepOnlyKey takes an old image with nothing but its key for one that was logged so.
// From PostgreSQL, Debezium fills a column that cannot be null with its type's zero.
func (r *foreignRecords) keepOnlyKey(before change.Rows) {
	for i := range before {
		isFilled := r.shape.connector == postgres && isZero(&before[i])
		if state := before[i].States[0]; len(r.shape.key) == 0 || state != change.Null && state != change.Unchanged && !isFilled && !slices.Contains(r.shape.key, i) {
			return
		}
	}
	for i := range before {
		if !slices.Contains(r.shape.key, i) {
			before[i].Reset()
			before[i].AddState(change.Unchanged)
		}
	}
}

func isZero(v *change.Vector) bool {
	switch {
	case v.States[0] != change.Value:
		return false
	case len(v.Words) > 0:
		return v.Words[0] == 0
	case len(v.Wides) > 0:
		return v.Wides[0] == change.Wide{}
	}
	text := string(v.Bytes(0))
	return text == "" || v.Type.Kind == change.JSON && text == "[]" || v.Type == wideNumber && text == "0"
}

// readOwn reads a file of Millrace's, which has more than the agent's format can say.
func (d *decoder) readOwn(c container, emit func(*event) error) error {
	contents, err := io.ReadAll(c.whole())
	if err != nil {
		return err
	}
	file, err := record.Open(contents)
	if err != nil {
		return damage{err}
	}
	s, err := d.useShape(shape{Table: change.Table{Columns: record.Columns(file.Fields), Key: file.Key}, connector: file.Connector, own: true})
	if err != nil {
		return damage{err}
	}
	var emitted error
	err = file.Read(nil, change.Names(record.Columns(file.Dropped)), func(b *change.Batch) error {
		for i := 0; i < b.Len() && emitted == nil; i++ {
			emitted = emit(d.convertOwn(s, b, i, file.IsCopy))
		}
		return emitted
	})
	if err != nil && emitted == nil {
		return damage{err}
	}
	return err
}

func (d *decoder) convertOwn(s *shape, b *change.Batch, i int, isCopy bool) *event {
	c, before, after := b.Changes[i], image{}, image{b.After, i}
	e := d.begin(origin.OpOf(c.Op, isCopy))
	e.time, e.captured, e.tx, e.transaction = c.Tx.Time.UnixMicro(), c.Tx.Time.UnixMicro(), append(e.tx, c.Tx.ID...), c.Tx.Order.Last()+1
	if e.position = append(e.position, c.Tx.Order...); isCopy {
		e.position = binary.BigEndian.AppendUint64(append(e.position, 0), uint64(e.time))
	} else {
		e.position = binary.BigEndian.AppendUint64(append(e.position, 1), c.Seq)
	}
	if d.traced {
		e.sequence = origin.AppendOwn(e.sequence, s.connector, c.Origin)
	}
	if c.Old != change.NoImage {
		before = image{b.Before, int(c.Old)}
	}
	if c.Op == change.Delete {
		after = image{}
	}
	d.finish(s, before, after)
	return e
}
