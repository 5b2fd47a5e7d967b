package duckdb

import (
	"encoding/binary"
	"fmt"
	"math"
	"runtime"
	"unsafe"

	capi "github.com/duckdb/duckdb-go-bindings"

	"github.com/millrace/millrace/internal/change"
)

// fill writes rows [from, to) of v into a DuckDB vector, with no call into C
// for each value. Long strings are lent, not copied: pins holds them in place.
func fill(vector capi.Vector, v *change.Vector, from, to int, pins *runtime.Pinner) error {
	switch v.Type.Layout() {
	case change.InWords:
		fillWords(vector, v.Type, v.Words[from:to])
	case change.InWides:
		fillWides(vector, v.Type, v.Wides[from:to])
	case change.InBytes:
		if len(v.Data) > 0 {
			pins.Pin(&v.Data[0])
		}
		fillStrings(vector, v, from, to)
	}
	var mask validity
	for i, state := range v.States[from:to] {
		if state == change.Value {
			continue
		}
		if state == change.Outlier {
			return fmt.Errorf("%s cannot hold %q", v.Type, v.Outliers[from+i])
		}
		if mask == nil {
			capi.VectorEnsureValidityWritable(vector)
			mask = validityOf(vector, to-from)
		}
		mask.setNull(i)
	}
	return nil
}

func fillWords(vector capi.Vector, t change.Type, words []int64) {
	switch size := wordSize(t); {
	case t.Kind == change.Float32:
		floats := slots[float32](vector, len(words))
		for i, word := range words {
			floats[i] = float32(math.Float64frombits(uint64(word)))
		}
	case size == 1:
		narrow[int8](vector, words)
	case size == 2:
		narrow[int16](vector, words)
	case size == 4:
		narrow[int32](vector, words)
	default:
		copy(slots[int64](vector, len(words)), words)
	}
}

func narrow[T int8 | int16 | int32](vector capi.Vector, words []int64) {
	values := slots[T](vector, len(words))
	for i, word := range words {
		values[i] = T(word)
	}
}

func fillWides(vector capi.Vector, t change.Type, wides []change.Wide) {
	values := slots[change.Wide](vector, len(wides))
	copy(values, wides)
	if t.Kind == change.UUID {
		for i := range values {
			values[i].Hi ^= uuidFlip
		}
	}
}

func fillStrings(vector capi.Vector, v *change.Vector, from, to int) {
	values := slots[stringSlot](vector, to-from)
	for i := range values {
		text, slot := v.Bytes(from+i), &values[i]
		*slot = stringSlot{length: uint32(len(text))}
		if len(text) <= len(slot.head) {
			copy(slot.head[:], text)
			continue
		}
		copy(slot.head[:prefixSize], text[:prefixSize])
		binary.NativeEndian.PutUint64(slot.head[prefixSize:], uint64(uintptr(unsafe.Pointer(&text[0]))))
	}
}
