package change

import "math"

// State says what a field holds.
type State uint8

// The states of a field.
const (
	Value State = iota
	Null
	// Unchanged means that the source did not send the field: the row keeps
	// what it had.
	Unchanged
	// Outlier is a value that the source allows and the column's Kind cannot
	// express, such as a decimal NaN or a zero date. It travels as the
	// source's text, and the sink decides what becomes of it.
	Outlier
)

// Infinite dates and timestamps. Their negations are minus infinity.
const (
	InfiniteDate      = math.MaxInt32
	InfiniteTimestamp = math.MaxInt64
)

// Wide is a 128-bit value: a decimal in two's complement, a UUID read as one
// big-endian number, or an interval.
type Wide struct{ Lo, Hi uint64 }

// NewInterval packs an interval.
func NewInterval(months, days int32, micros int64) Wide {
	return Wide{Lo: uint64(uint32(months)) | uint64(uint32(days))<<32, Hi: uint64(micros)}
}

// Interval unpacks what NewInterval packed.
func (w Wide) Interval() (months, days int32, micros int64) {
	return int32(w.Lo), int32(w.Lo >> 32), int64(w.Hi)
}

// Vector holds one column of many rows. Every row has a slot in the slices of
// the type's Layout, whatever its state, so row i is at index i.
type Vector struct {
	Type     Type
	States   []State
	Words    []int64
	Wides    []Wide
	Data     []byte
	Ends     []int // row i is Data[Ends[i-1]:Ends[i]]
	Outliers map[int]string
}

// Len is the number of rows.
func (v *Vector) Len() int { return len(v.States) }

// Size estimates the memory in use, in bytes.
func (v *Vector) Size() int {
	return len(v.States) + 8*len(v.Words) + 16*len(v.Wides) + len(v.Data) + 8*len(v.Ends)
}

// Reset empties the vector and keeps its memory.
func (v *Vector) Reset() {
	v.States, v.Words, v.Wides = v.States[:0], v.Words[:0], v.Wides[:0]
	v.Data, v.Ends, v.Outliers = v.Data[:0], v.Ends[:0], nil
}

// AddWord appends a value of layout InWords.
func (v *Vector) AddWord(x int64) {
	v.States, v.Words = append(v.States, Value), append(v.Words, x)
}

// AddBool appends a Bool.
func (v *Vector) AddBool(b bool) {
	if b {
		v.AddWord(1)
	} else {
		v.AddWord(0)
	}
}

// AddFloat appends a Float32 or Float64.
func (v *Vector) AddFloat(f float64) {
	if math.IsNaN(f) {
		f = math.NaN() // one bit pattern, so that equal rows have equal bytes
	}
	v.AddWord(int64(math.Float64bits(f)))
}

// AddWide appends a value of layout InWides.
func (v *Vector) AddWide(w Wide) {
	v.States, v.Wides = append(v.States, Value), append(v.Wides, w)
}

// AddDecimal appends an unscaled decimal that fits the type's precision.
func (v *Vector) AddDecimal(unscaled Wide) {
	if v.Type.Precision <= wordPrecision {
		v.AddWord(int64(unscaled.Lo))
	} else {
		v.AddWide(unscaled)
	}
}

// AddBytes appends a copy of a value of layout InBytes.
func (v *Vector) AddBytes(b []byte) {
	v.Data = append(v.Data, b...)
	v.endBytes()
}

// AddString is AddBytes for a string.
func (v *Vector) AddString(s string) {
	v.Data = append(v.Data, s...)
	v.endBytes()
}

func (v *Vector) endBytes() {
	v.States, v.Ends = append(v.States, Value), append(v.Ends, len(v.Data))
}

// AddState appends a field that is Null or Unchanged.
func (v *Vector) AddState(s State) {
	v.States = append(v.States, s)
	switch v.Type.Layout() {
	case InWords:
		v.Words = append(v.Words, 0)
	case InWides:
		v.Wides = append(v.Wides, Wide{})
	case InBytes:
		v.Ends = append(v.Ends, len(v.Data))
	}
}

// AddOutlier appends a value that only its text can express.
func (v *Vector) AddOutlier(text string) {
	if v.Outliers == nil {
		v.Outliers = map[int]string{}
	}
	v.Outliers[v.Len()] = text
	v.AddState(Outlier)
}

// AddFrom appends row i of a vector of the same type.
func (v *Vector) AddFrom(from *Vector, i int) {
	switch state := from.States[i]; {
	case state == Outlier:
		v.AddOutlier(from.Outliers[i])
	case state != Value:
		v.AddState(state)
	case len(from.Words) > 0:
		v.AddWord(from.Words[i])
	case len(from.Wides) > 0:
		v.AddWide(from.Wides[i])
	default:
		v.AddBytes(from.Bytes(i))
	}
}

// DropLast removes the last row.
func (v *Vector) DropLast() {
	last := v.Len() - 1
	switch v.Type.Layout() {
	case InWords:
		v.Words = v.Words[:last]
	case InWides:
		v.Wides = v.Wides[:last]
	case InBytes:
		v.Data, v.Ends = v.Data[:len(v.Data)-len(v.Bytes(last))], v.Ends[:last]
	}
	v.States = v.States[:last]
	delete(v.Outliers, last)
}

// Bytes returns row i of layout InBytes, without copying.
func (v *Vector) Bytes(i int) []byte {
	start := 0
	if i > 0 {
		start = v.Ends[i-1]
	}
	return v.Data[start:v.Ends[i]:v.Ends[i]]
}

// Float returns row i of a Float32 or Float64.
func (v *Vector) Float(i int) float64 { return math.Float64frombits(uint64(v.Words[i])) }

// Decimal returns row i of a Decimal, unscaled.
func (v *Vector) Decimal(i int) Wide {
	if v.Type.Precision > wordPrecision {
		return v.Wides[i]
	}
	return Wide{Lo: uint64(v.Words[i]), Hi: uint64(v.Words[i] >> 63)}
}
