package foreign

import (
	"encoding/binary"
	"slices"

	"github.com/zeebo/xxh3"

	"github.com/millrace/millrace/internal/change"
)

// event is one record of a file. Its slices are valid until the next is read.
type event struct {
	op byte
	// position compares as bytes with those of the table's other events. It is all zeros if the record has none.
	position []byte
	// reach is how far the log is known to have come at the commit. It is at or after position.
	reach []byte
	// spot, unless zero, tells a change from others even if a replay has given it another position.
	spot uint64
	// time is that of the commit and captured the agent's, in microseconds.
	time, captured int64
	// tx is the source's id. With time, it and a transaction that is not zero tell the changes that committed together.
	tx          []byte
	transaction uint64
	sequence    []byte
	// before and after have each field as Vector.AppendKey writes it, or are empty.
	before, after []byte
	// identity is the same for a change and its replay, and for the rows of snapshots that have the same key.
	identity xxh3.Uint128

	// file and shape are indexes, and number counts the file's records. known says that the ledger has the file.
	file, shape, number int
	known               bool
}

func isPlaced(position []byte) bool {
	return slices.ContainsFunc(position, func(b byte) bool { return b != 0 })
}

// encode gives bytes that sort by position. Equal positions stay as they were written, with the known ones first.
func (e *event) encode(dst []byte) []byte {
	dst = append(append(dst, byte(len(e.position))), e.position...)
	fresh := uint64(1)
	if e.known {
		fresh = 0
	}
	dst = append(appendWords(dst, fresh<<32|uint64(e.file), uint64(e.number), e.identity.Hi, e.identity.Lo), e.op)
	for _, n := range [...]int64{int64(e.shape), int64(e.transaction), e.time, e.captured} {
		dst = binary.AppendVarint(dst, n)
	}
	for _, b := range [...][]byte{e.reach, e.tx, e.sequence, e.before, e.after} {
		dst = append(binary.AppendUvarint(dst, uint64(len(b))), b...)
	}
	return dst
}

func (e *event) decode(encoded []byte) {
	in := fields(encoded)
	e.position = in.take(int(in.take(1)[0]))
	file := in.word()
	e.known, e.file, e.number = file>>32 == 0, int(uint32(file)), int(in.word())
	e.identity, e.op = xxh3.Uint128{Hi: in.word(), Lo: in.word()}, in.take(1)[0]
	e.shape, e.transaction, e.time, e.captured = int(in.number()), uint64(in.number()), in.number(), in.number()
	e.reach, e.tx, e.sequence, e.before, e.after = in.bytes(), in.bytes(), in.bytes(), in.bytes(), in.bytes()
}

// fields reads what this process has written, and so checks nothing.
type fields []byte

func (f *fields) take(n int) []byte {
	taken := (*f)[:n:n]
	*f = (*f)[n:]
	return taken
}

func (f *fields) word() uint64 { return binary.BigEndian.Uint64(f.take(8)) }

func (f *fields) number() int64 {
	n, size := binary.Varint(*f)
	f.take(size)
	return n
}

func (f *fields) bytes() []byte {
	n, size := binary.Uvarint(*f)
	return f.take(size + int(n))[size:]
}

// addImage appends an event's before or after to rows.
func addImage(rows change.Rows, image []byte) {
	in := fields(image)
	for i := range rows {
		v := &rows[i]
		switch state := change.State(in.take(1)[0]); {
		case state == change.Outlier:
			v.AddOutlier(string(in.bytes()))
		case state != change.Value:
			v.AddState(state)
		case v.Type.Layout() == change.InWords:
			v.AddWord(int64(in.word()))
		case v.Type.Layout() == change.InWides:
			v.AddWide(change.Wide{Hi: in.word(), Lo: in.word()})
		default:
			v.AddBytes(in.bytes())
		}
	}
}
