package postgres

import (
	"bytes"
	"encoding/binary"
	"math"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/millrace/millrace/internal/change"
	"github.com/millrace/millrace/internal/pgwire"
)

// PostgreSQL counts from 2000-01-01.
const (
	epochDays   = 10_957
	epochMicros = epochDays * 86_400_000_000
)

var be = binary.BigEndian

// encoder appends a value in one type's binary form.
type encoder func(dst []byte, v *change.Vector, row int) []byte

var encoders = map[uint32]encoder{
	pgtype.TextOID: appendVerbatim, pgtype.VarcharOID: appendVerbatim, pgtype.BPCharOID: appendVerbatim,
	pgtype.JSONOID: appendVerbatim, pgtype.ByteaOID: appendVerbatim,
	pgtype.Int4OID: appendInt32, pgtype.OIDOID: appendInt32,
	pgtype.Int8OID: appendWord, pgtype.TimeOID: appendWord, pgtype.Float8OID: appendWord,
	pgtype.TimestampOID: appendTimestamp, pgtype.TimestamptzOID: appendTimestamp,
	pgtype.DateOID: appendDate, pgtype.IntervalOID: appendInterval, pgtype.NumericOID: appendNumeric,
	pgtype.JSONBOID: func(dst []byte, v *change.Vector, row int) []byte {
		const version = 1
		return append(append(dst, version), v.Bytes(row)...)
	},
	pgtype.BoolOID:  func(dst []byte, v *change.Vector, row int) []byte { return append(dst, byte(v.Words[row])) },
	pgtype.Int2OID:  func(dst []byte, v *change.Vector, row int) []byte { return be.AppendUint16(dst, uint16(v.Words[row])) },
	pgwire.MoneyOID: func(dst []byte, v *change.Vector, row int) []byte { return be.AppendUint64(dst, v.Decimal(row).Lo) },
	pgtype.Float4OID: func(dst []byte, v *change.Vector, row int) []byte {
		return be.AppendUint32(dst, math.Float32bits(float32(v.Float(row))))
	},
	pgtype.UUIDOID: func(dst []byte, v *change.Vector, row int) []byte {
		return be.AppendUint64(be.AppendUint64(dst, v.Wides[row].Hi), v.Wides[row].Lo)
	},
}

// binaryFormat reports false unless each column has an encoder. It takes no outliers.
func binaryFormat(fields []pgconn.FieldDescription, columns []change.Column, moneyScale int) (format, bool) {
	chosen := make([]encoder, len(fields))
	for i, field := range fields {
		stored := pgwire.PlainType(field.DataTypeOID, field.TypeModifier, moneyScale)
		chosen[i] = encoders[field.DataTypeOID]
		if chosen[i] == nil || stored != columns[i].Type.Plain() || field.DataTypeOID == pgtype.NumericOID && stored.Kind != change.Decimal {
			return format{}, false
		}
	}
	appendRow := func(dst []byte, rows change.Rows, row int) []byte {
		dst = be.AppendUint16(dst, uint16(len(rows)))
		for i, encode := range chosen {
			dst = be.AppendUint32(dst, math.MaxUint32) // the length of NULL
			if start := len(dst); rows[i].States[row] == change.Value {
				dst = encode(dst, &rows[i], row)
				be.PutUint32(dst[start-4:], uint32(len(dst)-start))
			}
		}
		return dst
	}
	return format{name: "binary", header: "PGCOPY\n\xff\r\n\x00\x00\x00\x00\x00\x00\x00\x00\x00", trailer: "\xff\xff", appendRow: appendRow}, true
}

func appendVerbatim(dst []byte, v *change.Vector, row int) []byte {
	return append(dst, v.Bytes(row)...)
}

func appendInt32(dst []byte, v *change.Vector, row int) []byte {
	return be.AppendUint32(dst, uint32(v.Words[row]))
}

func appendWord(dst []byte, v *change.Vector, row int) []byte {
	return be.AppendUint64(dst, uint64(v.Words[row]))
}

// rebase moves a day or an instant to PostgreSQL's epoch. Its minus infinity is
// one below ours.
func rebase(word, epoch, infinite int64) int64 {
	switch word {
	case infinite:
		return word
	case -infinite:
		return word - 1
	}
	return word - epoch
}

func appendDate(dst []byte, v *change.Vector, row int) []byte {
	return be.AppendUint32(dst, uint32(rebase(v.Words[row], epochDays, change.InfiniteDate)))
}

func appendTimestamp(dst []byte, v *change.Vector, row int) []byte {
	return be.AppendUint64(dst, uint64(rebase(v.Words[row], epochMicros, change.InfiniteTimestamp)))
}

func appendInterval(dst []byte, v *change.Vector, row int) []byte {
	months, days, micros := v.Wides[row].Interval()
	return be.AppendUint32(be.AppendUint32(be.AppendUint64(dst, uint64(micros)), uint32(days)), uint32(months))
}

// appendNumeric writes groups of four digits, counted from the decimal point.
// The server strips those that are zero at either end.
func appendNumeric(dst []byte, v *change.Vector, row int) []byte {
	const groupDigits, negative = 4, 0x4000
	// The text is written where the field will go, since dst has room to spare.
	var spare [change.MaxPrecision + 3]byte
	start := len(dst)
	dst = v.AppendText(dst, row)
	text, dst := spare[:copy(spare[:], dst[start:])], dst[:start]
	var sign uint16
	if text[0] == '-' {
		sign, text = negative, text[1:]
	}
	whole := len(text)
	if point := bytes.IndexByte(text, '.'); point >= 0 {
		whole, text = point, append(text[:point], text[point+1:]...)
	}
	padding := (groupDigits - whole%groupDigits) % groupDigits
	groups := (padding + len(text) + groupDigits - 1) / groupDigits
	weight := (padding+whole)/groupDigits - 1
	for _, field := range [...]uint16{uint16(groups), uint16(weight), sign, uint16(v.Type.Scale)} {
		dst = be.AppendUint16(dst, field)
	}
	for first := -padding; first < len(text); first += groupDigits {
		var group uint16
		for i := first; i < first+groupDigits; i++ {
			if group *= 10; i >= 0 && i < len(text) {
				group += uint16(text[i] - '0')
			}
		}
		dst = be.AppendUint16(dst, group)
	}
	return dst
}
