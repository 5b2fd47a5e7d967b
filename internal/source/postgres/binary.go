package postgres

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/jackc/pgx/v5/pgtype"

	"github.com/millrace/millrace/internal/change"
)

// PostgreSQL counts from 2000-01-01.
const (
	epochDays    = 10_957
	microsPerDay = 86_400_000_000
	epochMicros  = epochDays * microsPerDay
)

var (
	be            = binary.BigEndian
	copySignature = []byte("PGCOPY\n\xff\r\n\x00\x00\x00\x00\x00\x00\x00\x00\x00")
	errMalformed  = errors.New("the server sent a malformed message")
)

// fieldDecoder reads one type's binary form.
type fieldDecoder struct {
	// size is the field's length, or zero if it varies.
	size int
	add  func(v *change.Vector, field []byte)
}

func (d *fieldDecoder) takes(size int) bool { return d.add != nil && (d.size == 0 || size == d.size) }

var (
	verbatim = fieldDecoder{add: (*change.Vector).AddBytes}
	word     = fieldDecoder{8, func(v *change.Vector, f []byte) { v.AddWord(int64(be.Uint64(f))) }}
)

// fieldDecoders has the types that are copied in binary. Others are turned to
// text by the server, with the function that the log uses.
var fieldDecoders = map[uint32]fieldDecoder{
	pgtype.TextOID: verbatim, pgtype.VarcharOID: verbatim, pgtype.BPCharOID: verbatim, pgtype.NameOID: verbatim,
	pgtype.JSONOID: verbatim, pgtype.ByteaOID: verbatim, pgtype.Int8OID: word, pgtype.TimeOID: word,
	pgtype.TimestampOID: {8, addTimestamp}, pgtype.TimestamptzOID: {8, addTimestamp},
	pgtype.DateOID: {4, addDate}, pgtype.IntervalOID: {16, addInterval}, pgtype.NumericOID: {0, addNumeric},
	pgtype.JSONBOID:  {0, func(v *change.Vector, f []byte) { v.AddBytes(f[min(1, len(f)):]) }}, // after a version byte
	pgtype.BoolOID:   {1, func(v *change.Vector, f []byte) { v.AddBool(f[0] != 0) }},
	pgtype.Int2OID:   {2, func(v *change.Vector, f []byte) { v.AddWord(int64(int16(be.Uint16(f)))) }},
	pgtype.Int4OID:   {4, func(v *change.Vector, f []byte) { v.AddWord(int64(int32(be.Uint32(f)))) }},
	pgtype.OIDOID:    {4, func(v *change.Vector, f []byte) { v.AddWord(int64(be.Uint32(f))) }},
	pgtype.Float4OID: {4, func(v *change.Vector, f []byte) { v.AddFloat(float64(math.Float32frombits(be.Uint32(f)))) }},
	pgtype.Float8OID: {8, func(v *change.Vector, f []byte) { v.AddFloat(math.Float64frombits(be.Uint64(f))) }},
	pgtype.UUIDOID:   {16, func(v *change.Vector, f []byte) { v.AddWide(change.NewUUID(f)) }},
	moneyOID: {8, func(v *change.Vector, f []byte) {
		v.AddDecimal(change.Wide{Lo: be.Uint64(f), Hi: uint64(int64(be.Uint64(f)) >> 63)})
	}},
}

// builtInDecoder gives none for a numeric that travels as text.
func builtInDecoder(oid uint32, t change.Type) (fieldDecoder, bool) {
	if oid == pgtype.NumericOID && t.Kind != change.Decimal {
		return fieldDecoder{}, false
	}
	decoder, ok := fieldDecoders[oid]
	return decoder, ok
}

// decoderOf is for a type whose domains are resolved. The caller holds db.mu.
func (db *database) decoderOf(use typeUse) (fieldDecoder, bool) {
	if len(db.labelsOf(use.oid)) > 0 {
		return verbatim, true
	}
	return builtInDecoder(use.oid, db.plainType(use))
}

// selectField returns the expression that reads a column, and its decoder.
func selectField(c change.Column, oid uint32) (string, fieldDecoder) {
	name := quote(c.Name)
	if decoder, ok := builtInDecoder(oid, c.Type); ok {
		return name, decoder
	}
	return asText(name), verbatim
}

// asText prints a value with its type's output function. A cast to text is not
// always that, and IS NULL is true of a composite whose fields all are.
func asText(expression string) string {
	return fmt.Sprintf("CASE WHEN num_nulls(%[1]s) = 0 THEN concat(%[1]s) END", expression)
}

// decodeCopyRow appends one message of a binary COPY: a row, or the trailer.
func decodeCopyRow(message []byte, decoders []fieldDecoder, rows change.Rows) error {
	const none = -1
	if len(message) < 2 {
		return errMalformed
	}
	if fields := int(int16(be.Uint16(message))); fields == none {
		return nil
	} else if fields != len(decoders) {
		return errMalformed
	}
	rest := message[2:]
	for i := range decoders {
		if len(rest) < 4 {
			return errMalformed
		}
		size, d := int(int32(be.Uint32(rest))), &decoders[i]
		if rest = rest[4:]; size == none {
			rows[i].AddState(change.Null)
			continue
		}
		if size < 0 || size > len(rest) || !d.takes(size) {
			return errMalformed
		}
		d.add(&rows[i], rest[:size])
		rest = rest[size:]
	}
	if len(rest) > 0 {
		return errMalformed
	}
	return nil
}

func addDate(v *change.Vector, field []byte) {
	switch days := int32(be.Uint32(field)); days {
	case math.MaxInt32:
		v.AddWord(change.InfiniteDate)
	case math.MinInt32:
		v.AddWord(-change.InfiniteDate)
	default:
		v.AddWord(int64(days) + epochDays)
	}
}

func addTimestamp(v *change.Vector, field []byte) {
	switch micros := int64(be.Uint64(field)); {
	case micros == math.MaxInt64:
		v.AddWord(change.InfiniteTimestamp)
	case micros == math.MinInt64:
		v.AddWord(-change.InfiniteTimestamp)
	case micros <= change.MaxTimestamp-epochMicros:
		v.AddWord(micros + epochMicros)
	default:
		// PostgreSQL's range ends thirty years after ours. The calendar repeats
		// every 400 years, so an earlier instant prints the same but for its year.
		const cycleYears, cycleMicros = 400, 146_097 * microsPerDay
		earlier := change.Vector{Type: v.Type}
		earlier.AddWord(micros - cycleMicros + epochMicros)
		digits, rest, _ := strings.Cut(earlier.Text(0), "-")
		year, _ := strconv.Atoi(digits)
		v.AddOutlier(strconv.Itoa(year+cycleYears) + "-" + rest)
	}
}

func addInterval(v *change.Vector, field []byte) {
	micros, days, months := int64(be.Uint64(field)), int32(be.Uint32(field[8:])), int32(be.Uint32(field[12:]))
	switch {
	case micros == math.MaxInt64 && days == math.MaxInt32 && months == math.MaxInt32:
		v.AddOutlier("infinity")
	case micros == math.MinInt64 && days == math.MinInt32 && months == math.MinInt32:
		v.AddOutlier("-infinity")
	default:
		v.AddWide(change.NewInterval(months, days, micros))
	}
}

var powersOfTen = [...]uint64{1, 10, 100, 1000, 10_000}

// addNumeric reads a numeric that fits its declared type: groups of four
// digits, the first of them worth 10000 to the power of the weight.
func addNumeric(v *change.Vector, field []byte) {
	const header, negative, groupDigits = 8, 0x4000, 4
	if len(field) < header || be.Uint16(field[4:])&^negative != 0 {
		v.AddOutlier("NaN") // a declared precision admits no infinity
		return
	}
	groups, weight := field[header:], int(int16(be.Uint16(field[2:])))
	var unscaled change.Wide
	for wanted := (weight+1)*groupDigits + v.Type.Scale; wanted > 0; wanted -= groupDigits {
		var group uint64
		if len(groups) >= 2 {
			group, groups = uint64(be.Uint16(groups)), groups[2:]
		}
		if wanted >= groupDigits {
			unscaled = unscaled.MulAdd(powersOfTen[groupDigits], group)
		} else {
			unscaled = unscaled.MulAdd(powersOfTen[wanted], group/powersOfTen[groupDigits-wanted])
		}
	}
	if be.Uint16(field[4:]) == negative {
		unscaled = unscaled.Neg()
	}
	v.AddDecimal(unscaled)
}

// addMoney reads money as any locale prints it: all its digits, with the sign
// as a minus or as parentheses.
func addMoney(v *change.Vector, text []byte) {
	var unscaled change.Wide
	for _, c := range text {
		if c >= '0' && c <= '9' {
			unscaled = unscaled.MulAdd(10, uint64(c-'0'))
		}
	}
	if bytes.ContainsAny(text, "-(−") {
		unscaled = unscaled.Neg()
	}
	v.AddDecimal(unscaled)
}
