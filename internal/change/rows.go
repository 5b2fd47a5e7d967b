package change

import (
	"encoding/binary"
	"slices"
)

// Rows is some rows as one vector per column, all of one length.
type Rows []Vector

// NewRows returns empty rows of the columns' types.
func NewRows(columns []Column) Rows {
	rows := make(Rows, len(columns))
	for i, c := range columns {
		rows[i].Type = c.Type
	}
	return rows
}

// Len is the number of rows.
func (r Rows) Len() int {
	if len(r) == 0 {
		return 0
	}
	return r[0].Len()
}

// Size estimates the memory in use, in bytes.
func (r Rows) Size() int {
	size := 0
	for i := range r {
		size += r[i].Size()
	}
	return size
}

// Reset empties the rows and keeps their memory.
func (r Rows) Reset() {
	for i := range r {
		r[i].Reset()
	}
}

// AddState appends a row whose fields are all Null or all Unchanged.
func (r Rows) AddState(s State) {
	for i := range r {
		r[i].AddState(s)
	}
}

// AddFrom appends one row of rows of the same types.
func (r Rows) AddFrom(from Rows, row int) {
	for i := range r {
		r[i].AddFrom(&from[i], row)
	}
}

// AppendKey appends an encoding of row i that equals another's exactly when
// the two fields do. Joined encodings cannot collide, and NULL differs from
// the empty string.
func (v *Vector) AppendKey(dst []byte, i int) []byte {
	state := v.States[i]
	dst = append(dst, byte(state))
	switch {
	case state == Outlier:
		text := v.Outliers[i]
		return append(binary.AppendUvarint(dst, uint64(len(text))), text...)
	case state != Value:
		return dst
	case len(v.Words) > 0:
		return binary.BigEndian.AppendUint64(dst, uint64(v.Words[i]))
	case len(v.Wides) > 0:
		return binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64(dst, v.Wides[i].Hi), v.Wides[i].Lo)
	default:
		b := v.Bytes(i)
		return append(binary.AppendUvarint(dst, uint64(len(b))), b...)
	}
}

// Convert returns the vector's values as another type, sharing memory where
// it can. A value that the type cannot express becomes an Outlier.
func (v *Vector) Convert(to Type) Vector {
	from := v.Type
	sameForm := from.Plain() == to.Plain() ||
		to.Holds(from) && to.Layout() == from.Layout() && to.Scale == from.Scale && from.Kind != Bytes && len(v.Outliers) == 0
	if sameForm {
		converted := *v
		converted.Type = to
		return converted
	}
	converted := Vector{Type: to}
	var text []byte
	for i, state := range v.States {
		if state == Null || state == Unchanged {
			converted.AddState(state)
			continue
		}
		text = v.AppendText(text[:0], i)
		converted.AddText(text)
	}
	return converted
}

// Sizes is how much a vector holds: its rows, and its bytes of Data.
type Sizes struct{ rows, data int }

// Sizes measures each vector.
func (r Rows) Sizes() []Sizes {
	sizes := make([]Sizes, len(r))
	for i := range r {
		sizes[i] = Sizes{rows: r[i].Len(), data: len(r[i].Data)}
	}
	return sizes
}

// Grow makes room for about as much as other rows held, which saves growing
// step by step. One huge value is no guide to the next.
func (r Rows) Grow(like []Sizes) {
	const mostData = 1 << 20
	for i, s := range like {
		v, rows := &r[i], s.rows+s.rows/16
		v.States = slices.Grow(v.States, rows)
		switch v.Type.Layout() {
		case InWords:
			v.Words = slices.Grow(v.Words, rows)
		case InWides:
			v.Wides = slices.Grow(v.Wides, rows)
		case InBytes:
			v.Ends, v.Data = slices.Grow(v.Ends, rows), slices.Grow(v.Data, min(s.data+s.data/16, mostData))
		}
	}
}
