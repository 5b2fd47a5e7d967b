package change

import (
	"bytes"
	"encoding/binary"
	"encoding/hex"
	"math"
	"strconv"
)

// Text returns row i as AppendText writes it.
func (v *Vector) Text(i int) string { return string(v.AppendText(nil, i)) }

// AppendText appends row i in its one text form, which AddText reads back
// exactly: ISO dates with a BC suffix, instants in UTC, bytes as \x and hex.
// A field that is Null or Unchanged appends nothing.
func (v *Vector) AppendText(dst []byte, i int) []byte {
	if v.States[i] != Value {
		return append(dst, v.Outliers[i]...)
	}
	switch v.Type.Kind {
	case Text, JSON:
		return append(dst, v.Bytes(i)...)
	case Bytes:
		return hex.AppendEncode(append(dst, `\x`...), v.Bytes(i))
	case Bool:
		return strconv.AppendBool(dst, v.Words[i] != 0)
	case Float32, Float64:
		return appendFloat(dst, v.Float(i), floatBits(v.Type.Kind))
	case Decimal:
		return appendDecimal(dst, v.Decimal(i), v.Type.Scale)
	case Date:
		return appendDate(dst, v.Words[i])
	case Time:
		return appendClock(dst, uint64(v.Words[i]))
	case Timestamp, TimestampTZ:
		return appendTimestamp(dst, v.Words[i], v.Type.Kind == TimestampTZ)
	case Interval:
		return appendInterval(dst, v.Wides[i])
	case UUID:
		return appendUUID(dst, v.Wides[i])
	default:
		return strconv.AppendInt(dst, v.Words[i], 10)
	}
}

// AddText appends a value given as text: the form of AppendText, or what
// PostgreSQL and MySQL print with ISO styles. Text that is no value of the
// type becomes an Outlier, so nothing is ever rounded or guessed.
func (v *Vector) AddText(text []byte) {
	var (
		word int64
		wide Wide
		ok   bool
	)
	switch kind := v.Type.Kind; kind {
	case Text, JSON:
		v.AddBytes(text)
		return
	case Bytes:
		v.addHex(text)
		return
	case Bool:
		word, ok = parseBool(text)
	case Int16, Int32, Int64:
		var err error
		word, err = strconv.ParseInt(string(text), 10, 16<<(kind-Int16))
		ok = err == nil
	case Float32, Float64:
		if f, valid := parseFloat(text, floatBits(kind)); valid {
			v.AddFloat(f)
			return
		}
	case Decimal:
		wide, ok = parseDecimal(text, v.Type)
		word = int64(wide.Lo)
	case Date:
		word, ok = parseDate(text)
	case Time:
		word, ok = parseTime(text)
	case Timestamp, TimestampTZ:
		word, ok = parseTimestamp(text, kind == TimestampTZ)
	case Interval:
		wide, ok = parseInterval(text)
	case UUID:
		wide, ok = parseUUID(text)
	}
	switch {
	case !ok:
		v.AddOutlier(string(text))
	case v.Type.Layout() == InWides:
		v.AddWide(wide)
	default:
		v.AddWord(word)
	}
}

func (v *Vector) addHex(text []byte) {
	if digits, ok := bytes.CutPrefix(text, []byte(`\x`)); ok {
		if data, err := hex.AppendDecode(v.Data, digits); err == nil {
			v.Data = data
			v.endBytes()
			return
		}
	}
	v.AddOutlier(string(text))
}

func parseBool(text []byte) (int64, bool) {
	switch string(text) {
	case "t", "true", "1":
		return 1, true
	case "f", "false", "0":
		return 0, true
	}
	return 0, false
}

func floatBits(k Kind) int {
	if k == Float32 {
		return 32
	}
	return 64
}

// parseFloat refuses Go's own notations, and a number too small to tell from zero.
func parseFloat(text []byte, bits int) (float64, bool) {
	f, err := strconv.ParseFloat(string(text), bits)
	if err != nil || bytes.IndexByte(text, '_') >= 0 || bytes.IndexByte(text, 'x') >= 0 || bytes.IndexByte(text, 'X') >= 0 {
		return 0, false
	}
	if f != 0 {
		return f, true
	}
	rest := bytes.TrimLeft(text, "+-0.")
	return f, len(rest) == 0 || !isDigit(rest[0])
}

func appendFloat(dst []byte, f float64, bits int) []byte {
	format := byte('f')
	switch size := math.Abs(f); {
	case math.IsInf(f, 1):
		return append(dst, "Infinity"...)
	case math.IsInf(f, -1):
		return append(dst, "-Infinity"...)
	case size != 0 && (size < 1e-4 || size >= 1e15):
		format = 'e'
	}
	return strconv.AppendFloat(dst, f, format, -1, bits)
}

// NewUUID reads the 16 bytes of a UUID.
func NewUUID(b []byte) Wide {
	return Wide{Hi: binary.BigEndian.Uint64(b), Lo: binary.BigEndian.Uint64(b[8:])}
}

// uuidGroups are the byte offsets at which a UUID's groups start and end.
var uuidGroups = [...]int{0, 4, 6, 8, 10, 16}

func appendUUID(dst []byte, w Wide) []byte {
	var b [16]byte
	binary.BigEndian.PutUint64(b[:], w.Hi)
	binary.BigEndian.PutUint64(b[8:], w.Lo)
	for g := range len(uuidGroups) - 1 {
		if g > 0 {
			dst = append(dst, '-')
		}
		dst = hex.AppendEncode(dst, b[uuidGroups[g]:uuidGroups[g+1]])
	}
	return dst
}

func parseUUID(text []byte) (Wide, bool) {
	if len(text) != 36 {
		return Wide{}, false
	}
	var b [16]byte
	for g := range len(uuidGroups) - 1 {
		from, to := uuidGroups[g], uuidGroups[g+1]
		if g > 0 && text[2*from+g-1] != '-' {
			return Wide{}, false
		}
		if _, err := hex.Decode(b[from:to], text[2*from+g:2*to+g]); err != nil {
			return Wide{}, false
		}
	}
	return NewUUID(b[:]), true
}
