package sqlite

import (
	"bytes"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"

	"github.com/millrace/millrace/internal/change"
)

// field is an sql.Scanner that appends a column's values to a vector.
type field struct {
	vector *change.Vector
	text   []byte // reused
}

func (f *field) Scan(value any) error {
	switch value := value.(type) {
	case nil:
		f.vector.AddState(change.Null)
	case int64:
		f.addInteger(value)
	case float64:
		f.addReal(value)
	case string:
		f.addText(value)
	case []byte:
		f.addBlob(value)
	default:
		return fmt.Errorf("the driver gave a %T, which SQLite does not store", value)
	}
	return nil
}

// addInteger takes no number for a time: it might count days, seconds or
// milliseconds.
func (f *field) addInteger(n int64) {
	switch f.vector.Type.Kind {
	case change.Int64:
		f.vector.AddWord(n)
	case change.Text, change.JSON, change.Decimal, change.Bool:
		f.text = strconv.AppendInt(f.text[:0], n, 10)
		f.vector.AddText(f.text)
	case change.Float64:
		if exact := int64(1) << 53; n >= -exact && n <= exact {
			f.vector.AddFloat(float64(n))
			return
		}
		fallthrough
	default:
		f.vector.AddOutlier(strconv.FormatInt(n, 10))
	}
}

// addReal reads a float in a DECIMAL column as the shortest decimal that gives
// that float: 19.99 is what was written, while 0.1+0.2 fits no two places.
func (f *field) addReal(x float64) {
	switch kind := f.vector.Type.Kind; {
	case kind == change.Float64:
		f.vector.AddFloat(x)
	case kind == change.Decimal:
		f.text = strconv.AppendFloat(f.text[:0], x, 'f', -1, 64)
		f.vector.AddText(f.text)
	case kind == change.Text, kind == change.JSON && !math.IsInf(x, 0):
		f.vector.AddString(realText(x))
	default:
		f.vector.AddOutlier(realText(x))
	}
}

// realText keeps 1.0 apart from 1, as SQLite does.
func realText(x float64) string {
	v := change.Vector{Type: change.Type{Kind: change.Float64}}
	v.AddFloat(x)
	text := v.Text(0)
	if !strings.ContainsAny(text, ".eI") {
		text += ".0"
	}
	return text
}

func (f *field) addBlob(data []byte) {
	if f.vector.Type.Kind == change.Bytes {
		f.vector.AddBytes(data)
	} else {
		f.vector.AddOutlier(`\x` + hex.EncodeToString(data))
	}
}

func (f *field) addText(text string) {
	v := f.vector
	if v.Type.Kind == change.Text {
		v.AddString(text)
		return
	}
	f.text = append(f.text[:0], text...)
	var standard []byte
	switch v.Type.Kind {
	case change.JSON:
		if json.Valid(f.text) {
			standard = f.text
		}
	case change.Bool:
		standard = bytes.ToLower(f.text)
	case change.Date, change.Time, change.Timestamp, change.TimestampTZ:
		standard = standardTime(f.text, v.Type.Kind)
	default: // SQLite has already turned any text that is a number into one
	}
	if standard == nil {
		v.AddOutlier(text)
		return
	}
	v.AddText(standard)
	if last := v.Len() - 1; v.States[last] == change.Outlier {
		v.Outliers[last] = text
	}
}

// isoTime matches the forms that SQLite's own date functions read.
var isoTime = regexp.MustCompile(`^(\d{4}-\d\d-\d\d)?(?:(?:^|[ T])(\d\d:\d\d)(:\d\d(?:\.\d+)?)? ?(Z|[+-]\d\d(?::\d\d)?)?)?$`)

// standardTime rewrites a date or time for Vector.AddText, or returns nil if
// the kind would lose part of it. As in SQLite, a time without a zone is UTC.
func standardTime(text []byte, kind change.Kind) []byte {
	m := isoTime.FindSubmatch(text)
	if m == nil {
		return nil
	}
	day, minutes, seconds, zone := m[1], m[2], m[3], m[4]
	if len(minutes) == 0 {
		minutes = []byte("00:00")
	}
	if len(seconds) == 0 {
		seconds = []byte(":00")
	}
	isZero := func(part []byte) bool { return !bytes.ContainsAny(part, "123456789") }
	switch {
	case kind == change.TimestampTZ:
		return bytes.Join([][]byte{day, []byte(" "), minutes, seconds, zone}, nil)
	case !isZero(zone):
	case kind == change.Timestamp:
		return bytes.Join([][]byte{day, []byte(" "), minutes, seconds}, nil)
	case kind == change.Date && isZero(minutes) && isZero(seconds):
		return day
	case kind == change.Time && len(day) == 0 && len(text) > 0:
		return bytes.Join([][]byte{minutes, seconds}, nil)
	}
	return nil
}
