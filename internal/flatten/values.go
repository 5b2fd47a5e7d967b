package flatten

import (
	"regexp"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/millrace/millrace/internal/change"
)

// leastPrecision gives a new decimal column room to spare, at no cost.
const leastPrecision = 18

// extent is what a type needs to hold some values.
type extent struct {
	seen bool
	kind change.Kind
	// digits and scale count a number's places before and after the point.
	digits, scale int
}

var isoMoment = regexp.MustCompile(`^\d{4}-\d\d-\d\d([T ]\d\d:\d\d:\d\d(?:\.\d+)?(Z|[+-]\d\d(?::?\d\d)?)?)?$`)

func measure(value gjson.Result) extent {
	e := extent{seen: true}
	switch value.Type {
	case gjson.True, gjson.False:
		e.kind = change.Bool
	case gjson.JSON:
		e.kind = change.JSON
	case gjson.String:
		e.kind = kindOfString(value.Str)
	case gjson.Number:
		plain := PlainNumber(value.Raw)
		whole, fraction, _ := strings.Cut(strings.TrimLeft(plain, "-0"), ".")
		e.kind, e.digits, e.scale = change.Decimal, len(whole), len(fraction)
		if strings.ContainsAny(plain, "eE") {
			e.kind = change.Text
		} else if fraction == "" {
			if _, err := strconv.ParseInt(plain, 10, 64); err == nil {
				e.kind = change.Int64
			}
		}
	}
	return e
}

func kindOfString(text string) change.Kind {
	if len(text) < len("2006-01-02") || text[4] != '-' {
		return change.Text
	}
	probe := change.Vector{Type: change.Type{Kind: change.Date}}
	switch m := isoMoment.FindStringSubmatch(text); {
	case m == nil:
		return change.Text
	case m[2] != "":
		probe.Type.Kind = change.TimestampTZ
	case m[1] != "":
		probe.Type.Kind = change.Timestamp
	}
	// The 30th of February is no date, and nanoseconds would be rounded.
	if AddText(&probe, text); probe.States[0] != change.Value {
		return change.Text
	}
	return probe.Type.Kind
}

func (e extent) join(other extent) extent {
	switch {
	case !e.seen:
		return other
	case e.kind == other.kind:
	case e.kind.IsNumber() && other.kind.IsNumber():
		e.kind = change.Decimal
	default:
		e.kind = change.Text
	}
	e.digits, e.scale = max(e.digits, other.digits), max(e.scale, other.scale)
	return e
}

func (e extent) fits(t change.Type) bool {
	if t.Kind == change.Decimal && e.kind.IsNumber() {
		return e.digits <= t.Precision-t.Scale && e.scale <= t.Scale
	}
	return !e.seen || t.Kind == change.Text || t.Kind == e.kind
}

// newType is the type of a column that has had no other values.
func (e extent) newType() change.Type {
	switch precision := e.digits + e.scale; {
	case e.kind != change.Decimal:
		return change.Type{Kind: e.kind}
	case precision > change.MaxPrecision:
		return change.Type{Kind: change.Text}
	default:
		return change.Type{Kind: change.Decimal, Precision: max(precision, leastPrecision), Scale: e.scale}
	}
}

// widen returns a type that holds both these values and all of old's.
func (e extent) widen(old change.Type) change.Type {
	switch {
	case e.fits(old):
		return old
	case e.kind.IsNumber() && e.digits+e.scale <= change.MaxPrecision:
		return change.Widest(old, change.Type{Kind: change.Decimal, Precision: max(e.digits+e.scale, 1), Scale: e.scale})
	default:
		return change.Widest(old, e.newType())
	}
}

// PlainNumber writes a number without its exponent, digit for digit. It leaves
// alone what no decimal could hold, and what is no number.
func PlainNumber(number string) string {
	e := strings.IndexAny(number, "eE")
	if e < 0 {
		return number
	}
	shift, err := strconv.Atoi(number[e+1:])
	if err != nil || shift > 2*change.MaxPrecision || shift < -2*change.MaxPrecision {
		return number
	}
	mantissa := strings.TrimPrefix(number[:e], "-")
	sign := number[:e-len(mantissa)]
	whole, fraction, _ := strings.Cut(mantissa, ".")
	switch digits, point := whole+fraction, len(whole)+shift; {
	case point <= 0:
		return sign + "0." + strings.Repeat("0", -point) + digits
	case point >= len(digits):
		return sign + digits + strings.Repeat("0", point-len(digits))
	default:
		return sign + digits[:point] + "." + digits[point:]
	}
}

// AddText is Vector.AddText for text as APIs write it: an exact number may have
// an exponent, and a zone may lack its colon.
func AddText(v *change.Vector, text string) {
	switch kind, zone := v.Type.Kind, len(text)-len("+0000"); {
	case kind == change.Text || kind == change.JSON:
		v.AddString(text)
		return
	case kind == change.Int64 || kind == change.Decimal:
		text = PlainNumber(text)
	case kind == change.TimestampTZ && zone > len("2006-01-02") && (text[zone] == '+' || text[zone] == '-'):
		text = text[:zone+3] + ":" + text[zone+3:]
	}
	v.AddText([]byte(text))
}

// Text is a string's contents, and any other value as it was written.
func Text(value gjson.Result) string {
	if value.Type == gjson.String {
		return value.Str
	}
	return value.Raw
}

// Widen returns a type that holds a number, as JSON writes it, and all values of old.
func Widen(old change.Type, number string) change.Type {
	return measure(gjson.Result{Type: gjson.Number, Raw: number}).widen(old)
}
