package foreign

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/twmb/avro"

	"github.com/millrace/millrace/internal/change"
	"github.com/millrace/millrace/internal/changefile/record"
)

// form is how the values of an Avro type are read.
type form struct {
	change.Type
	// add is given what the library decodes for the plain type, and never nil.
	add func(v *change.Vector, value any)
}

// Debezium writes these for a timestamp of any unit.
const (
	plusInfinity  = 9223372036825200000
	minusInfinity = -9223372036832400000
)

// mostScale bounds the text of a number. No database has more places.
const mostScale = 1 << 17

// wideNumber is a number that no decimal holds. It travels as text, as from PostgreSQL itself.
var wideNumber = change.Type{Kind: change.Text, Native: "numeric", Vendor: "postgres"}

func kindForm(kind change.Kind, add func(*change.Vector, any)) form {
	return form{change.Type{Kind: kind}, add}
}

var (
	textForm   = kindForm(change.Text, func(v *change.Vector, value any) { v.AddString(textOf(value)) })
	bytesForm  = kindForm(change.Bytes, func(v *change.Vector, value any) { v.AddBytes(bytesOf(value)) })
	plainForms = map[string]form{
		"null": textForm, "string": textForm, "enum": textForm, "bytes": bytesForm, "fixed": bytesForm,
		"boolean": kindForm(change.Bool, func(v *change.Vector, value any) { v.AddBool(value == true) }),
		"int":     kindForm(change.Int32, addInteger), "long": kindForm(change.Int64, addInteger),
		"float": kindForm(change.Float32, addFloat), "double": kindForm(change.Float64, addFloat),
	}
	// countedForms are the logical types of int and long, by the names of Avro, Matillion and Debezium.
	countedForms = byNames(map[string]form{
		"date io.debezium.time.Date":                                              kindForm(change.Date, addDate),
		"time-millis io.debezium.time.Time":                                       timeForm(1000),
		"time-micros io.debezium.time.MicroTime":                                  timeForm(1),
		"timestamp-millis local-timestamp-millis io.debezium.time.Timestamp":      timestampForm(1000),
		"timestamp-micros local-timestamp-micros io.debezium.time.MicroTimestamp": timestampForm(1),
		// A warehouse's times end at microseconds, so these are text.
		"matillion-time-nanos io.debezium.time.NanoTime":                                                 kindForm(change.Text, addNanoTime),
		"matillion-timestamp-nanos timestamp-nanos local-timestamp-nanos io.debezium.time.NanoTimestamp": kindForm(change.Text, addNanoTimestamp),
	})
	zonedForm = kindForm(change.TimestampTZ, addZoned)
)

func byNames(forms map[string]form) map[string]form {
	named := map[string]form{}
	for names, f := range forms {
		for name := range strings.FieldsSeq(names) {
			named[name] = f
		}
	}
	return named
}

// formOfField also finds a logical type that stands beside the field's type.
func formOfField(f avro.SchemaField) form {
	node := *withoutNull(&f.Type)
	if f.Props[logicalKey] != nil && node.Props[logicalKey] == nil {
		node.Props = f.Props
	}
	return formOf(&node)
}

func formOf(node *avro.SchemaNode) form {
	node = withoutNull(node)
	logical := textOf(node.Props[logicalKey])
	if logical == "" {
		logical = textOf(node.Props["connect.name"])
	}
	plain, isPlain := plainForms[node.Type]
	counted, isCounted := countedForms[logical]
	switch {
	case isCounted && (node.Type == "int" || node.Type == "long"):
		return counted
	case node.Type == "string" && (logical == "matillion-zoned-timestamp" || logical == "io.debezium.time.ZonedTimestamp"):
		return zonedForm
	case plain.Kind == change.Bytes && logical == "decimal":
		return decimalForm(int(integerOf(node.Props["precision"])), int(integerOf(node.Props["scale"])))
	case isPlain:
		return plain
	case isVariableScale(node):
		return form{wideNumber, func(v *change.Vector, value any) {
			fields, _ := value.(map[string]any)
			addNumber(v, bytesOf(fields["value"]), int(integerOf(fields["scale"])))
		}}
	}
	write := jsonOf(node)
	return kindForm(change.JSON, func(v *change.Vector, value any) { v.AddBytes(write(nil, value)) })
}

func isVariableScale(node *avro.SchemaNode) bool {
	types := map[string]string{}
	for _, f := range node.Fields {
		types[f.Name] = f.Type.Type
	}
	return len(types) == 2 && types["scale"] == "int" && types["value"] == "bytes"
}

// decimalForm makes room for Oracle's scales, which may be negative or exceed the precision.
func decimalForm(precision, scale int) form {
	t := change.Type{Kind: change.Decimal, Precision: max(precision, scale, precision-scale), Scale: max(scale, 0)}
	if precision <= 0 || t.Precision > change.MaxPrecision {
		t = wideNumber
	}
	return form{t, func(v *change.Vector, value any) { addNumber(v, bytesOf(value), scale) }}
}

func addNumber(v *change.Vector, digits []byte, scale int) {
	if scale > mostScale || scale < -mostScale {
		v.AddOutlier(record.DecimalText(digits, 0) + "e" + strconv.Itoa(-scale))
		return
	}
	v.AddText([]byte(record.DecimalText(digits, scale)))
}

func addInteger(v *change.Vector, value any) { v.AddWord(integerOf(value)) }

func addFloat(v *change.Vector, value any) {
	wide, _ := value.(float64)
	if narrow, ok := value.(float32); ok {
		wide = float64(narrow)
	}
	v.AddFloat(wide)
}

func addDate(v *change.Vector, value any) {
	v.AddWord(min(max(integerOf(value), -change.InfiniteDate), change.InfiniteDate))
}

func timeForm(microsPerUnit int64) form {
	return kindForm(change.Time, func(v *change.Vector, value any) {
		if n := integerOf(value); n >= 0 && n <= (24*time.Hour).Microseconds()/microsPerUnit {
			v.AddWord(n * microsPerUnit)
		} else { // MySQL's is a span
			v.AddOutlier(clockText(n, 1e6/microsPerUnit))
		}
	})
}

func clockText(n, perSecond int64) string {
	sign, seconds, fraction := "", n/perSecond, n%perSecond
	if n < 0 {
		sign, seconds, fraction = "-", -seconds, -fraction
	}
	return fmt.Sprintf("%s%02d:%02d:%02d.%0*d", sign, seconds/3600, seconds/60%60, seconds%60, int(math.Round(math.Log10(float64(perSecond)))), fraction)
}

// addZoned also takes a whole minute without its seconds, as Java writes one.
func addZoned(v *change.Vector, value any) {
	text := strings.TrimPrefix(textOf(value), "+")
	if end := strings.IndexByte(text, 'T') + len("T00:00"); end >= len("T00:00") && end < len(text) && strings.IndexByte("Z+-", text[end]) >= 0 && text[end-3] == ':' {
		text = text[:end] + ":00" + text[end:]
	}
	v.AddText([]byte(text))
}

func addNanoTime(v *change.Vector, value any) { v.AddString(clockText(integerOf(value), 1e9)) }

func timestampForm(microsPerUnit int64) form {
	return kindForm(change.Timestamp, func(v *change.Vector, value any) {
		switch n, most := integerOf(value), change.MaxTimestamp/microsPerUnit; {
		case n == plusInfinity:
			v.AddWord(change.InfiniteTimestamp)
		case n == minusInfinity:
			v.AddWord(-change.InfiniteTimestamp)
		case n > most || n < -most:
			perSecond := 1e6 / microsPerUnit
			v.AddOutlier(time.Unix(n/perSecond, n%perSecond*microsPerUnit*1000).UTC().Format("2006-01-02 15:04:05.999999"))
		default:
			v.AddWord(n * microsPerUnit)
		}
	})
}

func addNanoTimestamp(v *change.Vector, value any) {
	switch n := integerOf(value); n {
	case plusInfinity:
		v.AddString("infinity")
	case minusInfinity:
		v.AddString("-infinity")
	default:
		v.AddString(time.Unix(0, n).UTC().Format("2006-01-02 15:04:05.000000000"))
	}
}

// integerOf gives zero for what is none.
func integerOf(value any) int64 {
	switch n := value.(type) {
	case int32:
		return int64(n)
	case int64:
		return n
	case string:
		parsed, _ := strconv.ParseInt(n, 10, 64)
		return parsed
	}
	return 0
}

// textOf gives "" for nil.
func textOf(value any) string {
	if text, ok := value.(string); ok || value == nil {
		return text
	}
	return fmt.Sprint(value)
}

func bytesOf(value any) []byte {
	b, _ := value.([]byte)
	return b
}

// isPlaceholder tells what Debezium writes for a large value that the log left out.
func isPlaceholder(value any) bool {
	switch value := value.(type) {
	case string:
		return value == record.Placeholder
	case []byte:
		return string(value) == record.Placeholder
	case map[string]any:
		return len(value) == 1 && value[record.Placeholder] == record.Placeholder
	case []any:
		if len(value) != len(record.Placeholder) {
			return len(value) == 1 && isPlaceholder(value[0])
		}
		for i, item := range value { // an array of numbers has its bytes
			if _, isText := item.(string); isText || integerOf(item) != int64(record.Placeholder[i]) {
				return false
			}
		}
		return true
	}
	return false
}
