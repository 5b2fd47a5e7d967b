package expr

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/dop251/goja"
)

var timeLayouts = func() (layouts []string) {
	for _, clock := range []string{"", " 15:04:05", "T15:04:05", " 15:04", "T15:04"} {
		for _, zone := range []string{"", "Z07:00", "Z07", "Z0700", " Z07:00", " Z0700"} {
			layouts = append(layouts, time.DateOnly+clock+zone)
		}
	}
	return layouts
}()

// ParseTime reads a DATETIME. One without a zone is in UTC.
func ParseTime(text string) (time.Time, bool) {
	for _, layout := range timeLayouts {
		if t, err := time.Parse(layout, text); err == nil {
			return t.UTC(), true
		}
	}
	return time.Time{}, false
}

// Time makes a DATETIME, with milliseconds or as many more digits as it needs.
func Time(t time.Time) Value {
	layout := "2006-01-02 15:04:05.000"
	if t.Nanosecond()%int(time.Millisecond) != 0 {
		layout = "2006-01-02 15:04:05.999999999"
	}
	return Value{Type: DateTime, Text: t.UTC().Format(layout)}
}

// Now is the present moment, to the millisecond.
func Now() Value { return Time(time.Now().Truncate(time.Millisecond)) }

var errBlankDate = errors.New("the DATETIME is blank: give it a value, or start from .now()")

// newDate makes a JavaScript Date that has the vendor's chainable helpers too.
func newDate(vm *goja.Runtime, text string) goja.Value {
	t, isSet := ParseTime(text)
	millis := goja.NaN()
	if isSet {
		millis = vm.ToValue(t.UnixMilli())
	}
	date, err := vm.New(vm.Get("Date"), millis)
	if err != nil {
		return goja.Undefined() // a variable named Date hides the constructor
	}
	for name, method := range map[string]any{
		"toString": func() string { return text },
		"now":      func() goja.Value { return newDate(vm, Now().Text) },
		"add": func(unit string, n float64) (goja.Value, error) {
			if !isSet {
				return nil, errBlankDate
			}
			sum, err := addTime(t, unit, n)
			return newDate(vm, Time(sum).Text), err
		},
		"format": func(pattern string) (string, error) {
			if !isSet {
				return "", errBlankDate
			}
			return formatTime(t, pattern)
		},
		"parse": func(pattern, text string) (goja.Value, error) {
			parsed, err := parseTime(pattern, text)
			return newDate(vm, Time(parsed).Text), err
		},
	} {
		_ = date.Set(name, method) // a new object takes any key
	}
	// A job is to give the same values in whatever zone the machine is.
	for _, part := range []string{"FullYear", "Month", "Date", "Day", "Hours", "Minutes"} {
		_ = date.Set("get"+part, date.Get("getUTC"+part))
		if setter := date.Get("setUTC" + part); setter != nil {
			_ = date.Set("set"+part, setter)
		}
	}
	return date
}

func addTime(t time.Time, unit string, amount float64) (time.Time, error) {
	n := int(amount)
	if float64(n) != amount {
		return t, fmt.Errorf("add takes a unit and a whole number, not %v", amount)
	}
	seconds := func(each int) time.Time { return time.Unix(t.Unix()+int64(n*each), int64(t.Nanosecond())).UTC() }
	switch strings.TrimSuffix(strings.ToLower(unit), "s") {
	case "second":
		return seconds(1), nil
	case "minute":
		return seconds(60), nil
	case "hour":
		return seconds(3600), nil
	case "day":
		return t.AddDate(0, 0, n), nil
	case "week":
		return t.AddDate(0, 0, 7*n), nil
	case "month":
		return addMonths(t, n), nil
	case "year":
		return addMonths(t, 12*n), nil
	}
	return t, fmt.Errorf("unknown unit %q: use seconds, minutes, hours, days, weeks, months or years", unit)
}

// addMonths stops at the end of a shorter month, where AddDate runs over.
func addMonths(t time.Time, n int) time.Time {
	sum := t.AddDate(0, n, 0)
	if sum.Day() != t.Day() {
		return sum.AddDate(0, 0, -sum.Day())
	}
	return sum
}
