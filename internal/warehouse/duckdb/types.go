package duckdb

import (
	"unsafe"

	capi "github.com/duckdb/duckdb-go-bindings"

	"github.com/millrace/millrace/internal/change"
	"github.com/millrace/millrace/internal/dialect"
)

// typeIDs gives the DuckDB type that stores each kind.
var typeIDs = map[change.Kind]capi.Type{
	change.Text: capi.TypeVarchar, change.JSON: capi.TypeVarchar, change.Bytes: capi.TypeBlob, change.Bool: capi.TypeBoolean,
	change.Int16: capi.TypeSmallInt, change.Int32: capi.TypeInteger, change.Int64: capi.TypeBigInt,
	change.Float32: capi.TypeFloat, change.Float64: capi.TypeDouble, change.Decimal: capi.TypeDecimal,
	change.Date: capi.TypeDate, change.Time: capi.TypeTime,
	change.Timestamp: capi.TypeTimestamp, change.TimestampTZ: capi.TypeTimestampTZ,
	change.Interval: capi.TypeInterval, change.UUID: capi.TypeUUID,
}

const jsonAlias = "JSON"

// logicalType returns DuckDB's form of a type, for the caller to destroy.
func logicalType(t change.Type) capi.LogicalType {
	if t.Kind == change.Decimal {
		return capi.CreateDecimalType(uint8(t.Precision), uint8(t.Scale))
	}
	logical := capi.CreateLogicalType(typeIDs[t.Kind])
	if t.Kind == change.JSON {
		capi.LogicalTypeSetAlias(logical, jsonAlias)
	}
	return logical
}

func destroyTypes(types []capi.LogicalType) {
	for i := range types {
		capi.DestroyLogicalType(&types[i])
	}
}

// directType is the inverse of logicalType.
func directType(logical capi.LogicalType) (t change.Type, ok bool) {
	id := capi.GetTypeId(logical)
	for kind, stored := range typeIDs {
		if stored == id {
			t.Kind, ok = kind, true
		}
	}
	switch {
	case id == capi.TypeVarchar && capi.LogicalTypeGetAlias(logical) == jsonAlias:
		t.Kind = change.JSON
	case id == capi.TypeVarchar:
		t.Kind = change.Text
	case id == capi.TypeDecimal:
		t.Precision, t.Scale = int(capi.DecimalWidth(logical)), int(capi.DecimalScale(logical))
	}
	t.Native = dialect.DuckDB.TypeName(t)
	return t, ok
}

// wordSize is the bytes in which DuckDB stores a value of layout InWords.
func wordSize(t change.Type) int {
	switch decimal := t.Kind == change.Decimal; {
	case t.Kind == change.Bool:
		return 1
	case t.Kind == change.Int16, decimal && t.Precision <= 4:
		return 2
	case t.Kind == change.Int32, t.Kind == change.Date, t.Kind == change.Float32, decimal && t.Precision <= 9:
		return 4
	}
	return 8
}

// uuidFlip is the bit that DuckDB inverts, so that UUIDs sort as signed numbers.
const uuidFlip = 1 << 63

// stringSlot is duckdb_string_t. A short string lies in head, padded with
// zeros. A long one has its first four bytes there, and then its address.
type stringSlot struct {
	length uint32
	head   [12]byte
}

const prefixSize = 4

// slots is the memory of a DuckDB vector, as n values.
func slots[T any](vector capi.Vector, n int) []T {
	return unsafe.Slice((*T)(capi.VectorGetData(vector)), n)
}

// validity has a bit for each row, cleared for NULL. It is nil if none is.
type validity []uint64

func validityOf(vector capi.Vector, n int) validity {
	mask := capi.VectorGetValidity(vector)
	if mask == nil {
		return nil
	}
	return unsafe.Slice((*uint64)(mask), (n+63)/64)
}

func (v validity) isNull(row int) bool { return v != nil && v[row/64]&(1<<(row%64)) == 0 }

func (v validity) setNull(row int) { v[row/64] &^= 1 << (row % 64) }
