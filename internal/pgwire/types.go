package pgwire

import (
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/millrace/millrace/internal/change"
)

// MoneyOID is the type money, which the driver does not name.
const MoneyOID = 790

// PlainMoney is a condition: the session prints money as the C locale does.
const PlainMoney = "(-1234.5)::money::text = '-$1,234.50'"

// kinds has the types with a kind of their own. Any other, arrays included,
// travels as the server's text, which keeps its shape and its NULLs.
var kinds = map[uint32]change.Kind{
	pgtype.BoolOID: change.Bool, pgtype.ByteaOID: change.Bytes, pgtype.UUIDOID: change.UUID,
	pgtype.Int2OID: change.Int16, pgtype.Int4OID: change.Int32, pgtype.Int8OID: change.Int64, pgtype.OIDOID: change.Int64,
	pgtype.Float4OID: change.Float32, pgtype.Float8OID: change.Float64,
	pgtype.JSONOID: change.JSON, pgtype.JSONBOID: change.JSON,
	pgtype.DateOID: change.Date, pgtype.TimeOID: change.Time, pgtype.IntervalOID: change.Interval,
	pgtype.TimestampOID: change.Timestamp, pgtype.TimestamptzOID: change.TimestampTZ,
}

// PlainType maps a type that is no domain. Money has the currency's decimals.
func PlainType(oid uint32, typmod int32, moneyScale int) change.Type {
	const typmodHeader = 4 // added to the declared length of a variable-length type
	switch {
	case oid == MoneyOID:
		return change.Type{Kind: change.Decimal, Precision: 19, Scale: moneyScale}
	case oid == pgtype.NumericOID && typmod >= typmodHeader:
		declared := typmod - typmodHeader
		precision, scale := int(declared>>16), int(declared<<21>>21) // the scale has 11 bits, with sign
		if digits := max(precision, scale) - min(scale, 0); digits <= change.MaxPrecision {
			return change.Type{Kind: change.Decimal, Precision: digits, Scale: max(scale, 0)}
		}
	}
	return change.Type{Kind: kinds[oid]}
}
