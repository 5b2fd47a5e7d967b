package rest

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math/big"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"
	"github.com/zeebo/xxh3"

	"github.com/millrace/millrace/internal/flatten"
	"github.com/millrace/millrace/internal/source"
	"github.com/millrace/millrace/internal/webapi"
)

const bookmarkVersion = 1

// position is a value of the cursor: a whole number or a time.
type position struct {
	Number *big.Int  `json:"number,omitempty"`
	Time   time.Time `json:"time,omitzero"`
	// Layout is how the API wrote the time.
	Layout string `json:"layout,omitempty"`
}

func (p position) isTime() bool { return p.Number == nil }

func (p position) compare(other position) int {
	if p.isTime() {
		return p.Time.Compare(other.Time)
	}
	return p.Number.Cmp(other.Number)
}

// bookmark is how far a table has been read. The overlap comes off when it is
// used, so that a new setting applies at once.
type bookmark struct {
	Version int `json:"version"`
	position
	// Request is a digest of the settings under which it holds.
	Request string `json:"request"`
	// Stamp is the table's. With another, old records may have more to tell.
	Stamp string `json:"stamp"`
	// Unfiltered says that the server must be asked for every record.
	Unfiltered bool `json:"unfiltered,omitempty"`
	// Unique says that the cursor is the key, and so has no ties.
	Unique   bool     `json:"unique,omitempty"`
	Children []string `json:"children,omitempty"`
}

func isIncremental(ask source.Ask) bool { return ask.Mode == "incremental" || ask.Mode == "append" }

// bookmarkOf is nil unless a table has one that holds under its root's settings.
func (r *resource) bookmarkOf(table, root source.Ask) *bookmark {
	b := new(bookmark)
	if !isIncremental(root) || !isIncremental(table) || json.Unmarshal([]byte(table.Bookmark), b) != nil || b.Version != bookmarkVersion || b.Request != r.digest(root) {
		return nil
	}
	return b
}

// digest leaves out secrets, which may be replaced at any time.
func (r *resource) digest(ask source.Ask) string {
	request := r.client.Redact(r.request.URL.RequestURI() + " " + r.Body)
	cursor := r.cursorFor(ask)
	cursor.Field = columnName(cursor.Field)
	text := fmt.Sprintf("%q %q %v %q %s", request, r.Records, cursor, r.KeepJSON, zoneOf(ask))
	if len(ask.Hidden) > 0 { // a child table may have been made of such a field
		text += fmt.Sprintf(" %q", slices.Sorted(slices.Values(ask.Hidden)))
	}
	return strconv.FormatUint(xxh3.HashString(text), 16)
}

func zoneOf(ask source.Ask) *time.Location { return cmp.Or(ask.TimeZone, time.UTC) }

var numeral = regexp.MustCompile(`^-?\d+(\.\d+)?([eE][+-]?\d\d?)?$`)

// timeLayouts also read a fraction of a second.
var timeLayouts = []string{
	time.RFC3339, "2006-01-02T15:04:05Z0700", "2006-01-02 15:04:05Z07:00", "2006-01-02 15:04:05Z07",
	"2006-01-02T15:04:05", time.DateTime, time.DateOnly,
}

// positionOf is nil for a record without a cursor.
func (f *fetch) positionOf(l *flatten.Layout, record string) (*position, error) {
	cursor := f.cursorFor(f.ask)
	value := l.Value(record, f.cursor)
	text := flatten.Text(value)
	if value.Type == gjson.Null || text == "" {
		return nil, nil
	}
	if numeral.MatchString(text) {
		number, _ := new(big.Rat).SetString(text)
		unit := map[string]float64{"unix": 1, "unixMillis": 1000}[cursor.Format]
		if count, _ := number.Float64(); unit > 0 {
			const never = 1e15 // milliseconds
			return &position{Time: time.UnixMilli(int64(min(count*1000/unit, never))).UTC()}, nil
		}
		if number.IsInt() {
			return &position{Number: number.Num()}, nil
		}
	}
	for _, layout := range timeLayouts {
		if t, err := time.ParseInLocation(layout, text, zoneOf(f.ask)); err == nil {
			return &position{Time: t.UTC(), Layout: layout}, nil
		}
	}
	return nil, fmt.Errorf("the cursor %s has the value %q, which is neither an ISO time nor a whole number; choose another, or mode full", cursor.Field, f.client.Excerpt(text))
}

// lowerBound is the least cursor that must be read again after a bookmark.
func (f *fetch) lowerBound(b *bookmark) position {
	bound := b.position
	if !bound.isTime() {
		return position{Number: new(big.Int).Sub(b.Number, big.NewInt(f.ask.OverlapValues))}
	}
	overlap := source.DefaultOverlap
	if f.ask.Overlap != nil {
		overlap = *f.ask.Overlap
	}
	bound.Time = bound.Time.Add(-overlap)
	// Around a change of the clocks, a local time may stand for two instants, both
	// where we read it and where the server does.
	const nearby = 3 * time.Hour
	_, before := bound.Time.Add(-nearby).In(zoneOf(f.ask)).Zone()
	_, after := b.Time.Add(nearby).In(zoneOf(f.ask)).Zone()
	bound.Time = bound.Time.Add(-2 * (time.Duration(before-after) * time.Second).Abs())
	if bound.Layout == time.DateOnly { // a bookmark that the clock has capped lies within its day
		year, month, day := bound.Time.In(zoneOf(f.ask)).Date()
		bound.Time = time.Date(year, month, day, 0, 0, 0, 0, zoneOf(f.ask))
	}
	return bound
}

// cursorParam asks from just below the bookmark, since the server may compare
// with > and more records may come to have the same cursor.
func (f *fetch) cursorParam(b *bookmark) param {
	cursor, bound := f.cursorFor(f.ask), f.lowerBound(b)
	p := param{name: cursor.Param, inBody: cursor.InBody, isNumber: true}
	if bound.isTime() && !bound.Time.Before(b.Time) {
		bound.Time = bound.Time.Add(-time.Nanosecond)
	}
	switch {
	case !bound.isTime() && (b.Unique || f.ask.OverlapValues > 0):
		p.value = bound.Number.String()
	case !bound.isTime():
		p.value = new(big.Int).Sub(bound.Number, big.NewInt(1)).String()
	case cursor.Format == "unix":
		p.value = strconv.FormatInt(bound.Time.Unix(), 10)
	case cursor.Format == "unixMillis":
		p.value = strconv.FormatInt(bound.Time.UnixMilli(), 10)
	default:
		layout, zone := cmp.Or(webapi.CursorFormats[cursor.Format], bound.Layout), zoneOf(f.ask)
		if strings.Contains(layout, "Z") {
			zone = time.UTC
		}
		p.value, p.isNumber = bound.Time.In(zone).Format(layout), false
	}
	if cursor.Template != "" {
		p.value, p.isNumber = strings.ReplaceAll(cursor.Template, webapi.CursorMark, p.value), false
	}
	return p
}
