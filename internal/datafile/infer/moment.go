package infer

import (
	"bytes"
	"strings"
	"time"
	"unicode"
)

// moment is a date, a time of day or both, taken apart. It is our own, since
// trying layouts in turn is slow and cannot tell that two of them fit.
type moment struct {
	// parts are year, month and day, unless the order is open.
	parts             [3]int
	hasDate, hasClock bool
	// open says that the parts are as written, and dotted that dots part them.
	open, dotted bool
	shortYear    bool

	micros int64
	// finer says that it has digits beyond microseconds.
	finer  bool
	zoned  bool
	offset int
}

// monthNames has the months in English, German, French, Spanish and Dutch.
var monthNames = func() map[string]int {
	names := map[string]int{}
	for i, spellings := range []string{
		"jan january januar janv janvier ene enero januari", "feb february februar févr février febrero februari",
		"mar march mär mrz märz mars marzo mrt maart", "apr april avr avril abr abril", "may mai mayo mei", "jun june juni juin junio",
		"jul july juli juil juillet julio", "aug august août ago agosto augustus", "sep sept september septembre septiembre",
		"oct october okt oktober octobre octubre", "nov november novembre noviembre", "dec december dez dezember déc décembre dic diciembre",
	} {
		for name := range strings.FieldsSeq(spellings) {
			names[name] = i + 1
		}
	}
	return names
}()

func parseMoment(text []byte) (m moment, ok bool) {
	const shortest, longest = len("1:00"), 64
	if len(text) < shortest || len(text) > longest {
		return m, false
	}
	if n := leadingDigits(text); n == 0 || n >= len(text) || text[n] != ':' {
		if m.hasDate = m.takeDigitDate(&text) || m.takeNamedDate(&text); !m.hasDate || len(text) == 0 {
			return m, m.hasDate
		}
		if !cut(&text, "T") && !cut(&text, ", ") && !cut(&text, " ") {
			return m, false
		}
		text = bytes.TrimLeft(text, " ")
	}
	m.hasClock = m.takeClock(&text)
	return m, m.hasClock && (len(text) == 0 || m.hasDate && m.takeZone(text))
}

// takeNumber reads up to four digits.
func takeNumber(text *[]byte) (n, digits int) {
	for ; digits < min(len(*text), 4) && isDigit((*text)[digits]); digits++ {
		n = n*10 + int((*text)[digits]-'0')
	}
	*text = (*text)[digits:]
	return n, digits
}

func (m *moment) takeDigitDate(text *[]byte) bool {
	rest := *text
	var sizes [3]int
	m.parts[0], sizes[0] = takeNumber(&rest)
	if sizes[0] == 0 || len(rest) == 0 || rest[0] != '-' && rest[0] != '/' && rest[0] != '.' {
		return false
	}
	mark := rest[0]
	for i := 1; i < 3; i++ {
		if len(rest) == 0 || rest[0] != mark {
			return false
		}
		rest = rest[1:]
		if m.parts[i], sizes[i] = takeNumber(&rest); sizes[i] == 0 {
			return false
		}
	}
	switch {
	case sizes[1] > 2:
		return false
	case sizes[0] == 4 && sizes[2] <= 2:
	case sizes[0] <= 2 && sizes[2] == 4:
		m.open = true
	case sizes[0] <= 2 && sizes[2] == 2 && (mark == '/' || mark == '.' && sizes[0]+sizes[1] == 4): // not a version, nor a sort code
		m.open, m.shortYear = true, true
	default:
		return false
	}
	m.dotted, *text = mark == '.', rest
	return true
}

func takeWord(text *[]byte) string {
	rest := bytes.TrimLeftFunc(*text, unicode.IsLetter)
	word := (*text)[:len(*text)-len(rest)]
	*text = rest
	return strings.ToLower(string(word))
}

func isWeekday(word string) bool {
	for day := range time.Weekday(7) {
		if len(word) >= 3 && strings.HasPrefix(strings.ToLower(day.String()), word) {
			return true
		}
	}
	return false
}

// takeNamedDate reads 31 Jan 2026, 31-JAN-26 and January 31st, 2026, after a weekday or not.
func (m *moment) takeNamedDate(text *[]byte) bool {
	rest := *text
	if !bytes.ContainsAny(rest, "0123456789") {
		return false
	}
	gap := func() { rest = bytes.TrimLeft(rest, " ,.-/") }
	word := takeWord(&rest)
	if isWeekday(word) {
		gap()
		word = takeWord(&rest)
	}
	if word != "" {
		gap()
	}
	day, daySize := takeNumber(&rest)
	_ = cut(&rest, "st") || cut(&rest, "nd") || cut(&rest, "rd") || cut(&rest, "th")
	if gap(); word == "" {
		word = takeWord(&rest)
		gap()
	}
	year, yearSize := takeNumber(&rest)
	if monthNames[word] == 0 || daySize == 0 || daySize > 2 || yearSize != 4 && yearSize != 2 || bytes.HasPrefix(rest, []byte(":")) {
		return false
	}
	m.parts, m.shortYear, *text = [3]int{year, monthNames[word], day}, yearSize == 2, rest
	return true
}

func (m *moment) takeClock(text *[]byte) bool {
	hour, hourSize := takeNumber(text)
	if hourSize == 0 || hourSize > 2 || !cut(text, ":") {
		return false
	}
	minute, minuteSize := takeNumber(text)
	second, secondSize := 0, 2
	if cut(text, ":") {
		if second, secondSize = takeNumber(text); (cut(text, ".") || cut(text, ",")) && !m.takeFraction(text) {
			return false
		}
	}
	if half := bytes.TrimLeft(*text, " \u202f"); len(half) >= 2 && half[1]|0x20 == 'm' && (half[0]|0x20 == 'a' || half[0]|0x20 == 'p') {
		if hour == 0 || hour > 12 {
			return false
		}
		if hour, *text = hour%12, half[2:]; half[0]|0x20 == 'p' {
			hour += 12
		}
	}
	m.micros += int64(hour*3600+minute*60+second) * 1e6
	return minuteSize == 2 && secondSize == 2 && hour < 24 && minute < 60 && second < 60
}

func (m *moment) takeFraction(text *[]byte) bool {
	digits, unit := leadingDigits(*text), int64(1e5)
	for _, c := range (*text)[:digits] {
		m.micros += int64(c-'0') * unit
		m.finer = m.finer || unit == 0 && c != '0'
		unit /= 10
	}
	*text = (*text)[digits:]
	return digits > 0
}

func (m *moment) takeZone(text []byte) bool {
	text = bytes.TrimLeft(text, " ")
	if m.zoned = true; (cut(&text, "Z") || cut(&text, "UTC") || cut(&text, "GMT")) && len(text) == 0 {
		return true
	}
	west := cut(&text, "-")
	if !west && !cut(&text, "+") {
		return false
	}
	hours, size := takeNumber(&text)
	minutes := 0
	if size == 4 {
		hours, minutes, size = hours/100, hours%100, 2
	} else if size == 2 && cut(&text, ":") {
		minutes, size = takeNumber(&text)
	}
	if m.offset = hours*3600 + minutes*60; west {
		m.offset = -m.offset
	}
	return len(text) == 0 && size == 2 && hours < 24 && minutes < 60
}

// centuryTurn is the first two-digit year that is of the last century, as on Windows.
const centuryTurn = 50

// day gives the date's midnight in UTC, if the calendar has it in that order.
func (m *moment) day(order string) (_ time.Time, exists bool) {
	year, month, day := m.parts[0], m.parts[1], m.parts[2]
	switch {
	case !m.open, order == YearFirst && m.shortYear:
	case order == MonthFirst:
		month, day, year = year, month, day
	default:
		day, year = year, day
	}
	if m.shortYear {
		if year += 1900; year < 1900+centuryTurn {
			year += 100
		}
	}
	t := time.Date(year, time.Month(month), day, 0, 0, 0, 0, time.UTC)
	return t, year > 0 && month >= 1 && month <= 12 && t.Day() == day
}
