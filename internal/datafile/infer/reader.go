package infer

import (
	"bytes"
	"encoding/json"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/millrace/millrace/internal/change"
)

const secondsPerDay = 86400

// Reader makes values of one column's cells.
type Reader struct {
	Style Style
	// Zone is that of times which name none, in a column of instants. Nil means UTC.
	Zone *time.Location

	scratch number
}

// Add appends a cell as a value of the vector's type, and reports whether it is
// one. If not, it appends an Outlier. Only digits beyond microseconds are dropped.
func (r *Reader) Add(v *change.Vector, cell Cell) bool {
	kind, text := v.Type.Kind, cell.Text
	if kind != change.Text && cell.Form == Written {
		text = bytes.TrimSpace(text)
	}
	switch {
	case cell.Form == Empty:
		v.AddState(change.Null)
	case kind == change.Text:
		v.AddBytes(text)
	case kind == change.JSON:
		addJSON(v, Cell{Text: text, Form: cell.Form})
	case kind == change.Bytes:
		v.AddText(append([]byte(`\x`), bytes.TrimPrefix(text, []byte(`\x`))...))
	case len(text) == 0, isPlaceholder(text):
		v.AddState(change.Null)
	case kind.IsNumber():
		r.addNumber(v, text, cell.Form)
	case kind == change.Bool:
		addBool(v, text)
	case !r.addMoment(v, text):
		v.AddText(text) // such as a UUID, or a date before Christ
	}
	return v.States[v.Len()-1] != change.Outlier
}

func addJSON(v *change.Vector, cell Cell) {
	switch {
	case cell.Form == String:
		quoted, _ := json.Marshal(string(cell.Text)) // any string can be written
		v.AddBytes(quoted)
	case cell.Form == Written && !json.Valid(cell.Text):
		v.AddOutlier(string(cell.Text))
	default:
		v.AddBytes(cell.Text)
	}
}

func addBool(v *change.Vector, text []byte) {
	if truth, ok := parseBool(text); ok {
		v.AddBool(truth)
		return
	}
	switch word := strings.ToLower(string(text)); word {
	case "yes", "y", "no", "n":
		v.AddBool(word[0] == 'y')
	default:
		v.AddText([]byte(word))
	}
}

func (r *Reader) addNumber(v *change.Vector, text []byte, form Form) {
	decimal, n := r.Style.Decimal, &r.scratch
	if form == Literal {
		decimal = Point
	}
	switch {
	case n.parse(text, decimal):
		if v.Type.Kind <= change.Int64 && (n.marked || n.scientific) {
			v.AddText(n.integer())
		} else {
			v.AddText(n.plain)
		}
	case isNonFinite(text):
		v.AddText(text)
	default:
		v.AddOutlier(string(text))
	}
}

func (r *Reader) addMoment(v *change.Vector, text []byte) bool {
	m, ok := parseMoment(text)
	if !ok && r.scratch.parse(text, r.Style.Decimal) {
		m, ok = momentOfNumber(&r.scratch)
	}
	if !ok {
		return false
	}
	day, exists := m.day(r.Style.Order)
	switch kind := v.Type.Kind; {
	case kind == change.Time && !m.hasDate:
		v.AddWord(m.micros)
	case !m.hasDate || !exists:
		v.AddOutlier(string(text))
	case kind == change.Date && m.micros == 0 && m.offset == 0:
		v.AddWord(day.Unix() / secondsPerDay)
	case kind == change.TimestampTZ && !m.zoned && r.Zone != nil:
		v.AddWord(time.Date(day.Year(), day.Month(), day.Day(), 0, 0, int(m.micros/1e6), 0, r.Zone).UnixMicro() + m.micros%1e6)
	case kind == change.TimestampTZ, kind == change.Timestamp && m.offset == 0:
		v.AddWord(day.UnixMicro() + m.micros - int64(m.offset)*1e6)
	default:
		v.AddOutlier(string(text))
	}
	return true
}

// momentOfNumber reads 20260131, and a spreadsheet's count of days such as 46053.5.
// No Profile takes those for dates, so only a type that the user has set leads here.
func momentOfNumber(n *number) (m moment, ok bool) {
	const compactDigits = len("20260131")
	value, err := strconv.ParseFloat(string(n.plain), 64)
	switch whole := int(value); {
	case err != nil || value < 0:
		return m, false
	case n.whole == compactDigits && !n.marked:
		return moment{hasDate: true, parts: [3]int{whole / 10000, whole / 100 % 100, whole % 100}}, true
	case n.whole == serialDigits:
		t := time.Date(1899, time.December, 30+whole, 0, 0, int(math.Round((value-float64(whole))*secondsPerDay)), 0, time.UTC)
		return moment{hasDate: true, parts: [3]int{t.Year(), int(t.Month()), t.Day()}, micros: int64(t.Hour()*3600+t.Minute()*60+t.Second()) * 1e6}, true
	}
	return m, false
}
