package record

import (
	"bytes"
	"encoding/binary"
	"math"
	"math/big"
	"regexp"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/millrace/millrace/internal/change"
)

// fit says how well Avro took a value. Unless that is exact, its text goes with the record.
type fit uint8

const (
	exact fit = iota
	near
	// none means that the field is null. Readers fail on a whole file for a date that their language lacks.
	none
)

// form is how the values of some types are written in Avro.
type form struct {
	// avro is told whether the form is new to the schema, which may define a name only once.
	avro func(t change.Type, first bool) any
	put  func(dst []byte, v *change.Vector, i int) ([]byte, fit)
	get  func(c *cursor, v *change.Vector)
	// hasPlaceholder says that the form is text or bytes.
	hasPlaceholder bool
}

const (
	microsPerDay = 24 * 60 * 60 * 1_000_000
	// The days of the years 1 to 9999.
	firstDay, lastDay = -719162, 2932896
)

var (
	plainForms = map[change.Kind]*form{
		change.Text: textForm, change.JSON: textForm, change.UUID: uuidForm, change.Bytes: bytesForm, change.Decimal: decimalForm,
		change.Float32: floatForm, change.Float64: doubleForm, change.TimestampTZ: zonedForm, change.Interval: intervalForm,
		change.Bool:      boolForm,
		change.Int16:     wordForm("int", math.MinInt32, math.MaxInt32),
		change.Int32:     wordForm("int", math.MinInt32, math.MaxInt32),
		change.Int64:     wordForm("long", math.MinInt64, math.MaxInt64),
		change.Date:      wordForm(logical("int", "date"), firstDay, lastDay),
		change.Time:      wordForm(logical("long", "time-micros"), 0, microsPerDay-1),
		change.Timestamp: wordForm(logical("long", "timestamp-micros"), firstDay*microsPerDay, (lastDay+1)*microsPerDay-1),
	}
	wideNumber = regexp.MustCompile(`^(numeric|decimal)\b[^\[]*$`)
)

func formOf(t change.Type) *form {
	switch {
	case t.Kind == change.Text && t.Vendor != "sqlite" && wideNumber.MatchString(t.Native):
		return variableScaleForm
	case t.Kind == change.Interval && t.Vendor == "mysql":
		return clockForm
	}
	return plainForms[t.Kind]
}

func logical(avroType, name string) object { return object{"type": avroType, "logicalType": name} }

func always(avroType any) func(change.Type, bool) any {
	return func(change.Type, bool) any { return avroType }
}

func exactIf(ok bool, otherwise fit) fit {
	if ok {
		return exact
	}
	return otherwise
}

func wordForm(avroType any, least, most int64) *form {
	return &form{
		avro: always(avroType),
		put: func(dst []byte, v *change.Vector, i int) ([]byte, fit) {
			return appendLong(dst, v.Words[i]), exactIf(v.Words[i] >= least && v.Words[i] <= most, none)
		},
		get: func(c *cursor, v *change.Vector) { v.AddWord(c.long()) },
	}
}

var boolForm = &form{
	avro: always("boolean"),
	put: func(dst []byte, v *change.Vector, i int) ([]byte, fit) {
		return appendBool(dst, v.Words[i] != 0), exact
	},
	get: func(c *cursor, v *change.Vector) { v.AddBool(c.fixed(1) != 0) },
}

var floatForm = &form{
	avro: always("float"),
	put: func(dst []byte, v *change.Vector, i int) ([]byte, fit) {
		return binary.LittleEndian.AppendUint32(dst, math.Float32bits(float32(v.Float(i)))), exact
	},
	get: func(c *cursor, v *change.Vector) { v.AddFloat(float64(math.Float32frombits(uint32(c.fixed(4))))) },
}

var doubleForm = &form{
	avro: always("double"),
	put: func(dst []byte, v *change.Vector, i int) ([]byte, fit) {
		return binary.LittleEndian.AppendUint64(dst, uint64(v.Words[i])), exact
	},
	get: func(c *cursor, v *change.Vector) { v.AddFloat(math.Float64frombits(c.fixed(8))) },
}

func getBytes(c *cursor, v *change.Vector) { v.AddBytes(c.bytes()) }

var textForm = &form{
	avro: always("string"), get: getBytes, hasPlaceholder: true,
	put: func(dst []byte, v *change.Vector, i int) ([]byte, fit) {
		if text := v.Bytes(i); !utf8.Valid(text) {
			return appendBytes(dst, bytes.ToValidUTF8(text, []byte(string(utf8.RuneError)))), near
		}
		return appendBytes(dst, v.Bytes(i)), exact
	},
}

var bytesForm = &form{
	avro: always("bytes"), get: getBytes, hasPlaceholder: true,
	put: func(dst []byte, v *change.Vector, i int) ([]byte, fit) { return appendBytes(dst, v.Bytes(i)), exact },
}

var uuidForm = &form{
	avro: always("string"),
	put: func(dst []byte, v *change.Vector, i int) ([]byte, fit) {
		const length = 36
		return v.AppendText(appendLong(dst, length), i), exact
	},
	get: func(c *cursor, v *change.Vector) { v.AddText(c.bytes()) },
}

var zonedForm = &form{
	avro: always(logical("string", "matillion-zoned-timestamp")),
	put: func(dst []byte, v *change.Vector, i int) ([]byte, fit) {
		micros := v.Words[i]
		if micros < firstDay*microsPerDay || micros >= (lastDay+1)*microsPerDay {
			return dst, none
		}
		var text [32]byte
		return appendBytes(dst, time.UnixMicro(micros).UTC().AppendFormat(text[:0], time.RFC3339Nano)), exact
	},
	get: func(c *cursor, v *change.Vector) {
		var at time.Time
		if err := at.UnmarshalText(c.bytes()); err == nil {
			v.AddWord(at.UnixMicro())
		} else {
			v.AddState(change.Null)
			c.fail()
		}
	},
}

func getInterval(c *cursor, v *change.Vector) { v.AddWide(change.NewInterval(0, 0, c.long())) }

var intervalForm = &form{
	avro: always("long"), get: getInterval,
	put: func(dst []byte, v *change.Vector, i int) ([]byte, fit) {
		const microsPerMonth = microsPerDay * 1461 / 48
		months, days, micros := v.Wides[i].Interval()
		if math.Abs(float64(months)*microsPerMonth+float64(days)*microsPerDay+float64(micros)) > math.MaxInt64/2 {
			return dst, none
		}
		return appendLong(dst, int64(months)*microsPerMonth+int64(days)*microsPerDay+micros), exactIf(months == 0 && days == 0, near)
	},
}

// clockForm is for MySQL's TIME, which is a span and mostly holds a time of day.
var clockForm = &form{
	avro: always(logical("long", "time-micros")), get: getInterval,
	put: func(dst []byte, v *change.Vector, i int) ([]byte, fit) {
		months, days, micros := v.Wides[i].Interval()
		return appendLong(dst, micros), exactIf(months == 0 && days == 0 && micros >= 0 && micros < microsPerDay, none)
	},
}

var decimalForm = &form{
	avro: func(t change.Type, _ bool) any {
		return object{"type": "bytes", "logicalType": "decimal", "precision": max(t.Precision, t.Scale), "scale": t.Scale}
	},
	put: func(dst []byte, v *change.Vector, i int) ([]byte, fit) {
		var digits [16]byte
		binary.BigEndian.PutUint64(digits[:8], v.Decimal(i).Hi)
		binary.BigEndian.PutUint64(digits[8:], v.Decimal(i).Lo)
		return appendBytes(dst, shortest(digits[:])), exact
	},
	get: func(c *cursor, v *change.Vector) {
		var digits [16]byte
		given := c.bytes()
		if len(given) > len(digits) || len(given) == 0 {
			c.fail()
		} else {
			for i := range len(digits) - len(given) {
				digits[i] = byte(int8(given[0]) >> 7)
			}
			copy(digits[len(digits)-len(given):], given)
		}
		v.AddDecimal(change.Wide{Hi: binary.BigEndian.Uint64(digits[:8]), Lo: binary.BigEndian.Uint64(digits[8:])})
	},
}

// shortest drops the bytes of a two's complement that only repeat its sign.
func shortest(digits []byte) []byte {
	for len(digits) > 1 && digits[0] == byte(int8(digits[1])>>7) {
		digits = digits[1:]
	}
	return digits
}

// variableScaleForm is for numbers that no Decimal holds, and that travel as text.
var variableScaleForm = &form{
	avro: func(_ change.Type, first bool) any {
		const name = "io.debezium.data.VariableScaleDecimal"
		if !first {
			return name
		}
		return recordOf(name, field("scale", "int"), field("value", "bytes"))
	},
	put: func(dst []byte, v *change.Vector, i int) ([]byte, fit) {
		text := string(v.Bytes(i))
		whole, fraction, _ := strings.Cut(text, ".")
		unscaled, isNumber := new(big.Int).SetString(whole+fraction, 10)
		if !isNumber {
			return dst, none
		}
		return appendBytes(appendLong(dst, int64(len(fraction))), twosComplement(unscaled)), exactIf(scaledText(unscaled, len(fraction)) == text, near)
	},
	get: func(c *cursor, v *change.Vector) {
		const mostScale = 1 << 16
		scale := c.long()
		if scale < 0 || scale > mostScale {
			c.fail()
			scale = 0
		}
		v.AddString(DecimalText(c.bytes(), int(scale)))
	},
}

func twosComplement(n *big.Int) []byte {
	digits := make([]byte, n.BitLen()/8+1)
	if n.Sign() >= 0 {
		return n.FillBytes(digits)
	}
	return shortest(new(big.Int).Add(n, new(big.Int).Lsh(big.NewInt(1), uint(8*len(digits)))).FillBytes(digits))
}

// DecimalText writes out a number that is given in two's complement.
func DecimalText(digits []byte, scale int) string {
	n := new(big.Int).SetBytes(digits)
	if len(digits) > 0 && int8(digits[0]) < 0 {
		n.Sub(n, new(big.Int).Lsh(big.NewInt(1), uint(8*len(digits))))
	}
	return scaledText(n, scale)
}

func scaledText(unscaled *big.Int, scale int) string {
	digits, negative := strings.CutPrefix(unscaled.String(), "-")
	if scale < 0 && digits != "0" {
		digits += strings.Repeat("0", -scale)
	} else if scale > 0 {
		digits = strings.Repeat("0", max(0, scale+1-len(digits))) + digits
		digits = digits[:len(digits)-scale] + "." + digits[len(digits)-scale:]
	}
	if negative {
		return "-" + digits
	}
	return digits
}
