package duckdb

import (
	"math/big"
	"unsafe"

	capi "github.com/duckdb/duckdb-go-bindings"

	"github.com/millrace/millrace/internal/change"
	"github.com/millrace/millrace/internal/dialect"
)

// reader turns the chunks of one result into rows.
type reader struct {
	columns []change.Column
	types   []capi.LogicalType
	rows    change.Rows
	// decoders has nil for each column that goes through the printer.
	decoders []decoder
	printer  *printer
}

// decoder appends the first n rows of a DuckDB vector.
type decoder func(to *change.Vector, from capi.Vector, n int)

// integers are DuckDB's integer types that have no kind of their own.
var integers = map[capi.Type]struct {
	as     change.Type
	decode decoder
}{
	capi.TypeTinyInt:   {change.Type{Kind: change.Int16, Native: "TINYINT"}, decodeWords[int8]},
	capi.TypeUTinyInt:  {change.Type{Kind: change.Int16, Native: "UTINYINT"}, decodeWords[uint8]},
	capi.TypeUSmallInt: {change.Type{Kind: change.Int32, Native: "USMALLINT"}, decodeWords[uint16]},
	capi.TypeUInteger:  {change.Type{Kind: change.Int64, Native: "UINTEGER"}, decodeWords[uint32]},
	capi.TypeUBigInt:   {change.Type{Kind: change.Decimal, Precision: 20, Native: "UBIGINT"}, decodeUnsigned},
	capi.TypeHugeInt:   {change.Type{Kind: change.Decimal, Precision: change.MaxPrecision, Native: "HUGEINT"}, decodeHuge(true)},
	capi.TypeUHugeInt:  {change.Type{Kind: change.Decimal, Precision: change.MaxPrecision, Native: "UHUGEINT"}, decodeHuge(false)},
}

func newReader(db *database, result *capi.Result) (*reader, error) {
	r := &reader{}
	var printed []int
	for i := range capi.ColumnCount(result) {
		logical := capi.ColumnLogicalType(result, i)
		t, decode := decoderFor(logical)
		if decode == nil {
			printed = append(printed, int(i))
		}
		t.Vendor = dialect.DuckDB.Name
		r.columns = append(r.columns, change.Column{Name: capi.ColumnName(result, i), Type: t})
		r.types, r.decoders = append(r.types, logical), append(r.decoders, decode)
	}
	if len(printed) > 0 {
		r.printer = &printer{positions: printed}
		if err := r.printer.start(db, r.types, r.columns); err != nil {
			r.close()
			return nil, err
		}
	}
	r.rows = change.NewRows(r.columns)
	return r, nil
}

func (r *reader) read(chunk capi.DataChunk) (change.Rows, error) {
	r.rows.Reset()
	n := int(capi.DataChunkGetSize(chunk))
	for i, decode := range r.decoders {
		if decode != nil {
			decode(&r.rows[i], capi.DataChunkGetVector(chunk, capi.IdxT(i)), n)
		}
	}
	if r.printer != nil {
		return r.rows, r.printer.print(chunk, r.rows)
	}
	return r.rows, nil
}

func (r *reader) close() {
	if r.printer != nil {
		r.printer.close()
	}
	destroyTypes(r.types)
}

func decoderFor(logical capi.LogicalType) (change.Type, decoder) {
	if integer, ok := integers[capi.GetTypeId(logical)]; ok {
		return integer.as, integer.decode
	}
	t, ok := directType(logical)
	switch size := wordSize(t); {
	case !ok:
		return printedType(logical), nil
	case t.Layout() == change.InBytes:
		return t, decodeStrings
	case t.Layout() == change.InWides:
		return t, decodeWides
	case t.Kind == change.Float32:
		return t, decodeFloats[float32]
	case t.Kind == change.Float64:
		return t, decodeFloats[float64]
	case size == 1:
		return t, decodeWords[int8]
	case size == 2:
		return t, decodeWords[int16]
	case size == 4:
		return t, decodeWords[int32]
	}
	return t, decodeWords[int64]
}

// decodeEach calls add for the values; a NULL's slot holds garbage.
func decodeEach[T any](to *change.Vector, from capi.Vector, n int, add func(*T)) {
	mask, values := validityOf(from, n), slots[T](from, n)
	for i := range values {
		if mask.isNull(i) {
			to.AddState(change.Null)
		} else {
			add(&values[i])
		}
	}
}

func decodeWords[T int8 | int16 | int32 | int64 | uint8 | uint16 | uint32](to *change.Vector, from capi.Vector, n int) {
	decodeEach(to, from, n, func(x *T) { to.AddWord(int64(*x)) })
}

func decodeFloats[T float32 | float64](to *change.Vector, from capi.Vector, n int) {
	decodeEach(to, from, n, func(x *T) { to.AddFloat(float64(*x)) })
}

func decodeUnsigned(to *change.Vector, from capi.Vector, n int) {
	decodeEach(to, from, n, func(x *uint64) { to.AddWide(change.Wide{Lo: *x}) })
}

func decodeWides(to *change.Vector, from capi.Vector, n int) {
	var flip uint64
	if to.Type.Kind == change.UUID {
		flip = uuidFlip
	}
	decodeEach(to, from, n, func(w *change.Wide) { to.AddWide(change.Wide{Lo: w.Lo, Hi: w.Hi ^ flip}) })
}

// decodeHuge reads 128-bit integers, of which the largest have 39 digits.
func decodeHuge(signed bool) decoder {
	limit := change.Wide{Lo: 1e19}.MulAdd(1e19, 0)
	return func(to *change.Vector, from capi.Vector, n int) {
		decodeEach(to, from, n, func(w *change.Wide) {
			size, sign := *w, ""
			if signed && int64(w.Hi) < 0 {
				size, sign = w.Neg(), "-"
			}
			if size.Hi < limit.Hi || size.Hi == limit.Hi && size.Lo < limit.Lo {
				to.AddWide(*w)
				return
			}
			digits := new(big.Int).SetUint64(size.Hi)
			digits.Lsh(digits, 64).Add(digits, new(big.Int).SetUint64(size.Lo))
			to.AddOutlier(sign + digits.String())
		})
	}
}

func decodeStrings(to *change.Vector, from capi.Vector, n int) {
	decodeEach(to, from, n, func(slot *stringSlot) {
		start := &slot.head[0]
		if int(slot.length) > len(slot.head) {
			start = *(**byte)(unsafe.Pointer(&slot.head[prefixSize]))
		}
		to.AddBytes(unsafe.Slice(start, slot.length))
	})
}
