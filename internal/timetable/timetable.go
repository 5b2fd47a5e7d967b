// Package timetable works out the instants at which a schedule is due.
//
// A time of day that the clocks skip is due when they jump, and one that they
// repeat is due once. A timetable for every hour keeps its pace through both.
package timetable

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/netresearch/go-cron"
)

// Timetable is a series of instants.
type Timetable interface {
	// Next is always later than after, or zero if there is no more.
	Next(after time.Time) time.Time
	// String differs between timetables that do.
	String() string
}

// Every counts from 1970, so that all servers agree and a restart changes nothing.
type Every time.Duration

// Next implements Timetable.
func (e Every) Next(after time.Time) time.Time {
	return time.Unix(0, (after.UnixNano()/int64(e)+1)*int64(e)).UTC()
}

func (e Every) String() string { return "every " + time.Duration(e).String() }

// wallClock is a cron expression in a zone.
type wallClock struct {
	text string
	zone *time.Location
	// pattern matches the zone's clock, written as if in UTC.
	pattern cron.Schedule
	hourly  bool
}

const (
	dayFields = cron.Minute | cron.Hour | cron.Dom | cron.Month | cron.Dow | cron.Extended | cron.DowOrDom
	forms     = `write five fields such as "30 2 * * *", or Quartz's six or seven such as "0 30 2 ? * MON-FRI"`
)

// Cron reads five fields, Quartz's six or seven, or a word such as @daily.
func Cron(text string, zone *time.Location) (Timetable, error) {
	fields, options := strings.Fields(strings.ToUpper(text)), dayFields|cron.Descriptor
	hour := "0"
	switch count := len(fields); {
	case strings.EqualFold(text, "@hourly"):
		hour = "*"
	case count == 1 && strings.HasPrefix(text, "@"):
	case count == 5:
		hour = fields[1]
	case count == 6 || count == 7:
		var err error
		if fields[5], err = quartzWeekdays(fields[5]); err != nil {
			return nil, err
		}
		if hour, options = fields[2], dayFields|cron.Second; count == 7 {
			options |= cron.Year
		}
	default:
		return nil, errors.New(forms)
	}
	line := strings.Join(fields, " ")
	if len(fields) == 1 {
		line = strings.ToLower(line)
	}
	parser, err := cron.TryNewParser(options)
	if err != nil {
		return nil, err
	}
	pattern, err := parser.Parse("CRON_TZ=UTC " + line)
	if err != nil {
		return nil, fmt.Errorf("%w; %s", err, forms)
	}
	w := wallClock{text: text, zone: zone, pattern: pattern, hourly: hour == "*" || hour == "*/1" || hour == "0/1" || hour == "0-23"}
	if len(fields) < 7 && w.Next(time.Now()).IsZero() {
		return nil, errors.New("no day matches it; check the day of the month")
	}
	return w, nil
}

// quartzWeekday is a day by its number, and perhaps the L that asks for a month's last.
var quartzWeekday = regexp.MustCompile(`(^|[,-])(\d+|[A-Z]{3})(L?)`)

// quartzWeekdays renumbers the days: Quartz's Sunday is 1.
func quartzWeekdays(field string) (_ string, err error) {
	if field == "L" {
		return "SAT", nil
	}
	field = quartzWeekday.ReplaceAllStringFunc(field, func(match string) string {
		parts := quartzWeekday.FindStringSubmatch(match)
		if day, numbered := strconv.Atoi(parts[2]); numbered == nil {
			if parts[2] = strconv.Itoa(day - 1); day < 1 || day > 7 {
				err = fmt.Errorf("with seconds the days of the week go from 1 (Sunday) to 7, and not to %d; write names such as MON", day)
			}
		}
		return parts[1] + parts[2] + strings.Replace(parts[3], "L", "#L", 1)
	})
	return field, err
}

func (w wallClock) String() string { return w.text + " " + w.zone.String() }

// Next goes through the spans in which the zone's offset stays the same.
func (w wallClock) Next(after time.Time) time.Time {
	offsetAt := func(at time.Time) time.Duration {
		_, seconds := at.In(w.zone).Zone()
		return time.Duration(seconds) * time.Second
	}
	for from := after.UTC().Truncate(time.Second).Add(time.Second); ; {
		offset := offsetAt(from)
		start, end := from.In(w.zone).ZoneBounds()
		if repeatedUntil := start.Add(offsetAt(start.Add(-time.Second)) - offset); !w.hourly && !start.IsZero() && from.Before(repeatedUntil) {
			from = repeatedUntil.UTC()
		}
		shown := w.pattern.Next(from.Add(offset - time.Second))
		switch due := shown.Add(-offset); {
		case shown.IsZero():
			return shown
		case end.IsZero() || due.Before(end):
			return due
		case !w.hourly && due.Before(end.Add(offsetAt(end)-offset)):
			return end.UTC()
		}
		from = end.UTC()
	}
}
