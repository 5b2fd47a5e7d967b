package binlog

import (
	"bytes"
	"encoding/base64"
	"encoding/binary"
	"fmt"
	"math"
	"slices"
	"strconv"
)

// The types of MySQL's binary JSON.
const (
	jsonSmallObject = iota
	jsonLargeObject
	jsonSmallArray
	jsonLargeArray
	jsonLiteral
	jsonInt16
	jsonUint16
	jsonInt32
	jsonUint32
	jsonInt64
	jsonUint64
	jsonDouble
	jsonString
	jsonOpaque = 15
)

// maxJSONDepth is well above the server's limit, and ends a cycle of offsets.
const maxJSONDepth = 200

// jsonValue is a value in binary form. Its data may run on beyond its end.
type jsonValue struct {
	code byte
	data []byte
}

func readDocument(data []byte) jsonValue {
	if len(data) == 0 { // what a NOT NULL column has if it was given nothing
		return jsonValue{jsonLiteral, []byte{0}}
	}
	return jsonValue{data[0], data[1:]}
}

func (v jsonValue) isObject() bool    { return v.code <= jsonLargeObject }
func (v jsonValue) isContainer() bool { return v.code <= jsonLargeArray }

// each visits the members of an object, or the elements of an array.
func (v jsonValue) each(visit func(i int, key []byte, member jsonValue) error) error {
	width := 2 << (v.code & 1)
	keys := cursor{rest: v.data}
	count := keys.int(width)
	keys.take(width)
	values := keys
	if v.isObject() {
		values.take(count * (width + 2))
	}
	for i := range count {
		var key []byte
		at := cursor{rest: v.data}
		if v.isObject() {
			at.take(keys.int(width))
			key, at.rest = at.take(keys.int(2)), v.data
		}
		member := jsonValue{byte(values.int(1)), values.take(width)}
		inline := member.code >= jsonLiteral && (member.code <= jsonUint16 || width == 4 && member.code <= jsonUint32)
		if !inline {
			offset := int(LittleEndian(member.data))
			at.take(offset)
			member.data, at.failed = at.rest, at.failed || offset == 0
		}
		if at.failed || values.failed {
			return ErrMalformed
		}
		if err := visit(i, key, member); err != nil {
			return err
		}
	}
	return keys.err()
}

// AppendJSON appends a JSON value as the server prints it.
func AppendJSON(dst, data []byte) ([]byte, error) { return readDocument(data).append(dst, 0) }

func (v jsonValue) append(dst []byte, depth int) ([]byte, error) {
	if !v.isContainer() {
		return v.appendScalar(dst)
	}
	if depth > maxJSONDepth {
		return nil, ErrMalformed
	}
	dst = append(dst, v.brackets()[0])
	err := v.each(func(i int, key []byte, member jsonValue) (err error) {
		dst, err = member.append(v.appendLead(dst, i, key), depth+1)
		return err
	})
	return append(dst, v.brackets()[1]), err
}

func (v jsonValue) brackets() string {
	if v.isObject() {
		return "{}"
	}
	return "[]"
}

// appendLead appends what stands before a container's member i.
func (v jsonValue) appendLead(dst []byte, i int, key []byte) []byte {
	if i > 0 {
		dst = append(dst, ", "...)
	}
	if v.isObject() {
		dst = append(appendQuoted(dst, key), ": "...)
	}
	return dst
}

func (v jsonValue) appendScalar(dst []byte) ([]byte, error) {
	c := cursor{rest: v.data}
	switch v.code {
	case jsonLiteral:
		dst = append(dst, [...]string{"null", "true", "false"}[c.int(1)%3]...)
	case jsonInt16, jsonInt32, jsonInt64:
		dst = strconv.AppendInt(dst, Signed(c.take(2<<((v.code-jsonInt16)/2))), 10)
	case jsonUint16, jsonUint32, jsonUint64:
		dst = strconv.AppendUint(dst, c.uint(2<<((v.code-jsonUint16)/2)), 10)
	case jsonDouble:
		dst = appendDouble(dst, math.Float64frombits(c.uint(8)))
	case jsonString:
		dst = appendQuoted(dst, c.jsonBytes())
	case jsonOpaque:
		return appendOpaque(dst, Type(c.int(1)), &c)
	default:
		c.failed = true
	}
	return dst, c.err()
}

// Signed reads a little-endian number in two's complement.
func Signed(b []byte) int64 {
	spare := 64 - 8*len(b)
	return int64(LittleEndian(b)<<spare) >> spare
}

func (c *cursor) jsonBytes() []byte {
	size, n := binary.Uvarint(c.rest)
	c.take(n)
	c.failed = c.failed || n == 0
	return c.take(int(size))
}

// appendDouble prints the shortest digits, and keeps a whole number from
// reading as an integer.
func appendDouble(dst []byte, f float64) []byte {
	var buffer [32]byte
	mantissa, power, _ := bytes.Cut(strconv.AppendFloat(buffer[:0], f, 'e', -1, 64), []byte("e"))
	exponent, _ := strconv.Atoi(string(power)) // Go has just written it
	_, fraction, _ := bytes.Cut(mantissa, []byte("."))
	whole := len(fraction) <= exponent || f == 0
	if exponent < -15 || exponent >= 15 && whole {
		return strconv.AppendInt(append(append(dst, mantissa...), 'e'), int64(exponent), 10)
	}
	if dst = strconv.AppendFloat(dst, f, 'f', -1, 64); whole {
		dst = append(dst, ".0"...)
	}
	return dst
}

func appendQuoted(dst, text []byte) []byte {
	dst = append(dst, '"')
	for _, c := range text {
		if c >= ' ' && c != '"' && c != '\\' {
			dst = append(dst, c)
		} else if i := bytes.IndexByte([]byte("\"\\\b\f\n\r\t"), c); i >= 0 {
			dst = append(dst, '\\', `"\bfnrt`[i])
		} else {
			dst = fmt.Appendf(dst, `\u%04x`, c)
		}
	}
	return append(dst, '"')
}

// appendOpaque prints an SQL value that JSON has no type for.
func appendOpaque(dst []byte, t Type, c *cursor) ([]byte, error) {
	const oldTimestamp, oldTime, oldDateTime, oldVarChar, lineBytes = 7, 11, 12, 253, 57
	*c = cursor{rest: c.jsonBytes(), failed: c.failed}
	switch t {
	case Decimal:
		precision, scale := c.int(1), c.int(1)
		if precision == 0 || scale > precision || len(c.rest) < decimalSize(precision, scale) {
			return nil, ErrMalformed
		}
		return AppendDecimal(dst, c.rest, precision, scale), nil
	case oldVarChar:
		return appendQuoted(dst, c.rest), c.err()
	}
	dst = append(dst, '"')
	switch t {
	case Date:
		dst = unpackMoment(int64(c.uint(8))).AppendDate(dst)
	case oldDateTime, oldTimestamp:
		dst = unpackMoment(int64(c.uint(8))).Append(dst, 6)
	case oldTime:
		packed := int64(c.uint(8))
		if packed < 0 {
			dst, packed = append(dst, '-'), -packed
		}
		m := unpackMoment(packed)
		m.Hour = int(packed >> 36)
		dst = m.appendClock(dst, 6)
	default:
		dst = fmt.Appendf(dst, "base64:type%d:", t)
		separator := ""
		for line := range slices.Chunk(c.rest, lineBytes) {
			dst, separator = base64.StdEncoding.AppendEncode(append(dst, separator...), line), `\n`
		}
	}
	return append(dst, '"'), c.err()
}
