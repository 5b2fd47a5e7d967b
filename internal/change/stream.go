package change

import (
	"encoding/binary"
	"encoding/hex"
	"time"
)

// Checkpoint says where a source resumes. It is opaque to all but the source
// that wrote it, which gives it a version. It is text, so that it can be
// stored anywhere. The empty checkpoint means "never started".
type Checkpoint string

// Order is a transaction's place in a log. Orders compare as bytes. Each is
// led by an epoch that rises at every gap, so later is always greater.
type Order string

// NewOrder joins an epoch and the parts of a log position, most significant
// first.
func NewOrder(epoch uint32, position ...uint64) Order {
	b := binary.BigEndian.AppendUint32(make([]byte, 0, 28), epoch)
	for _, part := range position {
		b = binary.BigEndian.AppendUint64(b, part)
	}
	return Order(b)
}

// String is the order in hexadecimal, which sorts as the order does.
func (o Order) String() string { return hex.EncodeToString([]byte(o)) }

// Last is the least significant part of the position, or zero if it has none.
func (o Order) Last() uint64 {
	if len(o) < 8 {
		return 0
	}
	return binary.BigEndian.Uint64([]byte(o[len(o)-8:]))
}

// MarshalText stores an order as String gives it.
func (o Order) MarshalText() ([]byte, error) { return []byte(o.String()), nil }

// UnmarshalText reads what MarshalText wrote.
func (o *Order) UnmarshalText(text []byte) error {
	raw, err := hex.DecodeString(string(text))
	*o = Order(raw)
	return err
}

// Tx is a committed source transaction.
type Tx struct {
	Order Order
	Time  time.Time // of the commit, by the source's clock
	ID    string
	// Vendor holds the source's own position fields, by the vendor's names.
	Vendor map[string]string
}

// Origin places one change in the log.
type Origin struct {
	Tx *Tx
	// Seq counts the changes of a transaction, across its tables.
	Seq uint64
	// Offset is the vendor's position of the change itself. It is no order.
	Offset uint64
}

// Item is one element of a log stream: a *Batch, Truncate, Altered, Redefined,
// Doubt or Commit. Items of one table come in log order; those of different tables are
// ordered only by the Commits between them.
type Item interface{ item() }

// Op is what a change did to its row.
type Op uint8

// The operations.
const (
	Insert Op = iota
	Update
	Delete
)

// Change describes one row of a Batch.
type Change struct {
	Origin
	Op Op
	// Old is the change's row in Batch.Before, or NoImage.
	Old int32
}

// NoImage marks a change without an old image: an insert, or an update that
// left the key alone.
const NoImage = -1

// Batch is consecutive changes to one table in one shape. Whoever receives a
// batch owns it.
type Batch struct {
	Table Name
	// Columns is the shape that the log gave these rows, which may be older
	// or newer than the catalog's.
	Columns []Column
	// Identity names the columns that old images carry; nil means all.
	Identity []string
	Changes  []Change
	// After has a row for each change. A delete's fields are all Unchanged.
	After Rows
	// Before has the old images. Fields that the source left out are Unchanged.
	Before Rows
}

// NewBatch returns an empty batch.
func NewBatch(table Name, columns []Column, identity []string) *Batch {
	return &Batch{Table: table, Columns: columns, Identity: identity, After: NewRows(columns), Before: NewRows(columns)}
}

// Len is the number of changes.
func (b *Batch) Len() int { return len(b.Changes) }

// Size estimates the memory in use, in bytes.
func (b *Batch) Size() int {
	const changeSize = 32
	return changeSize*len(b.Changes) + b.After.Size() + b.Before.Size()
}

// AddFrom appends change i of a batch of the same shape.
func (b *Batch) AddFrom(from *Batch, i int) {
	c := from.Changes[i]
	if c.Old != NoImage {
		b.Before.AddFrom(from.Before, int(c.Old))
		c.Old = int32(b.Before.Len() - 1)
	}
	b.After.AddFrom(from.After, i)
	b.Changes = append(b.Changes, c)
}

// Slice returns changes [from, to): b itself if that is all of them, else a copy.
func (b *Batch) Slice(from, to int) *Batch {
	if from == 0 && to == b.Len() {
		return b
	}
	part := NewBatch(b.Table, b.Columns, b.Identity)
	for i := from; i < to; i++ {
		part.AddFrom(b, i)
	}
	return part
}

// Truncate says that a table was emptied.
type Truncate struct {
	Table Name
	Origin
}

// Altered says that DDL ran, so the catalog is worth reading again.
type Altered struct{}

// Redefined gives a table's next definition, in a stream that has no catalog to read.
type Redefined struct {
	Table Table
	// At is the source's name for this place.
	At string
}

// Doubt says that something happened to a table which the log cannot tell row
// by row. Only a new copy makes the replica right.
type Doubt struct {
	Table  Name
	Order  Order
	Reason string
	// Lossy says that events were skipped or lack values, which no copy restores.
	Lossy bool
}

// Commit ends a run of whole transactions. A sink commits only here.
type Commit struct {
	Checkpoint Checkpoint
	// Next is above the order of every transaction delivered so far, and at
	// or below that of every one to come.
	Next Order
	// Time is the source's clock at this place in the log: the last commit's
	// time, or the present when the log is drained.
	Time time.Time
}

func (*Batch) item()    {}
func (Truncate) item()  {}
func (Altered) item()   {}
func (Redefined) item() {}
func (Doubt) item()     {}
func (Commit) item()    {}
