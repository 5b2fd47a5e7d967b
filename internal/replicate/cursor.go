package replicate

import (
	"cmp"
	"fmt"
	"math/big"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/millrace/millrace/internal/change"
	"github.com/millrace/millrace/internal/source"
)

// blindOverlap is the default overlap of an integer where open transactions cannot be seen.
const blindOverlap = 1000

// datingName tells an integer that counts from 1970 by its name.
var datingName = regexp.MustCompile(`(edat|edon|date|time|stamp|ts)(utc)?$`)

// cursor is a column whose value rises with each change of its row. Its values
// are in their text form, and never pass through another type.
type cursor struct {
	change.Column
	overlap *Overlap
	// zone is that of a time without one; nil leaves it to the server.
	zone *time.Location
}

// cursorOf is nil for a column that cannot be one.
func (e *ends) cursorOf(c change.Column, o Options) *cursor {
	if _, inText := e.source.(source.TextTimes); inText && c.Type.Kind == change.Text {
		c.Type = change.Type{Kind: change.Timestamp}
	}
	if kind := c.Type.Kind; !isMoment(c.Type) && (kind < change.Int16 || kind > change.Int64) && (kind != change.Decimal || c.Type.Scale > 0) {
		return nil
	}
	return &cursor{Column: c, overlap: o.Overlap, zone: o.TimeZone}
}

func isMoment(t change.Type) bool {
	return t.Kind == change.Date || t.Kind == change.Timestamp || t.Kind == change.TimestampTZ
}

func (c *cursor) isZoneless() bool { return c.Type.Kind == change.Timestamp }

func (c *cursor) isTime() bool { return isMoment(c.Type) || datingName.MatchString(plainName(c.Name)) }

func (c *cursor) checkOverlap() error {
	switch {
	case c.overlap == nil:
	case c.overlap.Values != 0 && isMoment(c.Type):
		return fmt.Errorf("the overlap of the cursor %s needs a unit; write one such as 5m", c.Name)
	case c.overlap.Time != 0 && !c.isTime():
		return fmt.Errorf("the cursor %s is an integer, so its overlap is a number of values; write one such as 1000", c.Name)
	}
	return nil
}

// serverZone is nil for a name that tells no rules, such as an abbreviation.
func serverZone(name string) *time.Location {
	if offset, err := time.Parse("-07:00", name); err == nil {
		_, seconds := offset.Zone()
		return time.FixedZone(name, seconds)
	}
	zone, err := time.LoadLocation(name)
	if err != nil || !strings.Contains(name, "/") && name != "UTC" && name != "GMT" {
		return nil
	}
	return zone
}

// wall is an instant's clock in a zone, written as if in UTC.
func wall(instant time.Time, zone *time.Location) time.Time {
	_, offset := instant.In(zone).Zone()
	return instant.UTC().Add(time.Duration(offset) * time.Second)
}

// limit is the least value that lies in the future, of which a mark must stay
// clear. It is nil for an integer without a unit.
func (c *cursor) limit(a source.Activity, unit time.Duration) *string {
	now := a.Now
	if !a.Oldest.IsZero() && a.Oldest.Before(now) {
		now = a.Oldest // an open transaction may yet write the time at which it began
	}
	switch {
	case !c.isTime() || !isMoment(c.Type) && unit == 0:
		return nil
	case !isMoment(c.Type):
		return new(strconv.FormatInt(now.UnixNano()/int64(unit)+1, 10))
	case c.Type.Kind == change.TimestampTZ:
	case c.zone != nil:
		now = wall(now, c.zone)
	default: // the application may write either UTC or the server's time
		if local := wall(now, cmp.Or(serverZone(a.Zone), time.UTC)); local.Before(now) {
			now = local
		}
	}
	if c.Type.Kind == change.Date {
		now = now.AddDate(0, 0, 1)
	}
	return new(c.text(now.Add(time.Microsecond)))
}

// epochUnits are what an integer may count since 1970. The first takes epochDigits, and each next three more.
var epochUnits = []time.Duration{time.Second, time.Millisecond, time.Microsecond, time.Nanosecond}

const epochDigits = 10

// epochUnit tells a value's unit by its digits, and is zero if it is no such time.
func epochUnit(value string) time.Duration {
	for i, unit := range epochUnits {
		if len(value) == epochDigits+3*i {
			return unit
		}
	}
	return 0
}

// start is the value from which a poll reads after a mark.
func (c *cursor) start(mark string, a source.Activity) string {
	overlap := Overlap{Time: source.DefaultOverlap}
	if c.overlap != nil {
		overlap = *c.overlap
	} else if a.Blind != "" && !c.isTime() {
		overlap.Values = blindOverlap
	}
	if value, isInteger := new(big.Int).SetString(mark, 10); isInteger {
		if unit := epochUnit(mark); unit != 0 && c.isTime() {
			overlap.Values += int64(overlap.Time / unit)
		}
		return value.Sub(value, big.NewInt(overlap.Values)).String()
	}
	at, _ := c.moment(mark)
	if !c.isZoneless() {
		return c.text(at.Add(-overlap.Time))
	}
	return c.text(lowestWall(at, overlap.Time, cmp.Or(c.zone, serverZone(a.Zone), time.UTC)))
}

// lowestWall is the lowest that a zone's clocks read from a while before they
// first showed a time. Around the night when they go back, that is an hour lower.
func lowestWall(shown time.Time, overlap time.Duration, zone *time.Location) time.Time {
	const day = 24 * time.Hour
	lowest := shown.Add(-overlap)
	for _, near := range []time.Time{shown.Add(-day), shown.Add(day)} {
		instant := shown.Add(near.Sub(wall(near, zone)))
		if !wall(instant, zone).Equal(shown) {
			continue
		}
		from := instant.Add(-overlap).In(zone)
		_, shift := from.ZoneBounds()
		for _, at := range []time.Time{from, shift} {
			if !at.IsZero() && wall(at, zone).Before(lowest) {
				lowest = wall(at, zone)
			}
		}
	}
	return lowest
}

const microsPerDay = 24 * 60 * 60 * 1_000_000

// moment reads a time, and reports false for an infinity or a zero date.
func (c *cursor) moment(value string) (time.Time, bool) {
	v := change.Vector{Type: c.Type}
	if v.AddText([]byte(value)); v.States[0] != change.Value {
		return time.Time{}, false
	}
	if c.Type.Kind == change.Date {
		v.Words[0] *= microsPerDay
	}
	return time.UnixMicro(v.Words[0]).UTC(), true
}

func (c *cursor) text(at time.Time) string {
	if c.Type.Kind == change.Date {
		return at.UTC().Format(time.DateOnly)
	}
	v := change.Vector{Type: c.Type}
	v.AddWord(at.UnixMicro())
	return v.Text(0)
}

// isBelow compares two marks. A blank one is below all others.
func (c *cursor) isBelow(a, b string) bool {
	if a == "" || b == "" {
		return b != ""
	}
	if isMoment(c.Type) {
		first, _ := c.moment(a)
		second, _ := c.moment(b)
		return first.Before(second)
	}
	first, _ := new(big.Int).SetString(a, 10)
	second, _ := new(big.Int).SetString(b, 10)
	return first.Cmp(second) < 0
}

// canMark refuses what has no neighbours to read from, such as an infinity or the year 1.
func (c *cursor) canMark(value string) bool {
	if isMoment(c.Type) {
		at, valid := c.moment(value)
		return valid && at.Year() > 1000
	}
	_, valid := new(big.Int).SetString(value, 10)
	return valid
}
