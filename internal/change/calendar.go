package change

import (
	"bytes"
	"math"
	"time"
)

const (
	microsPerSecond = 1_000_000
	secondsPerDay   = 86_400
	microsPerDay    = secondsPerDay * microsPerSecond
)

func appendInfinity(dst []byte, sign int64) []byte {
	if sign < 0 {
		dst = append(dst, '-')
	}
	return append(dst, "infinity"...)
}

func parseInfinity(text []byte, infinite int64) (int64, bool) {
	switch string(text) {
	case "infinity":
		return infinite, true
	case "-infinity":
		return -infinite, true
	}
	return 0, false
}

// appendDay appends the calendar day and returns the era, which goes last.
func appendDay(dst []byte, days int64) (_ []byte, era string) {
	year, month, day := time.Unix(days*secondsPerDay, 0).UTC().Date()
	if year <= 0 {
		year, era = 1-year, " BC"
	}
	dst = append(appendPadded(dst, uint64(year), 4), '-')
	dst = append(appendPadded(dst, uint64(month), 2), '-')
	return appendPadded(dst, uint64(day), 2), era
}

func appendDate(dst []byte, days int64) []byte {
	if days == InfiniteDate || days == -InfiniteDate {
		return appendInfinity(dst, days)
	}
	dst, era := appendDay(dst, days)
	return append(dst, era...)
}

func appendClock(dst []byte, micros uint64) []byte {
	seconds := micros / microsPerSecond
	dst = append(appendPadded(dst, seconds/3600, 2), ':')
	dst = append(appendPadded(dst, seconds/60%60, 2), ':')
	dst = appendPadded(dst, seconds%60, 2)
	if fraction := micros % microsPerSecond; fraction > 0 {
		dst = bytes.TrimRight(appendPadded(append(dst, '.'), fraction, 6), "0")
	}
	return dst
}

func appendTimestamp(dst []byte, micros int64, zoned bool) []byte {
	if micros == InfiniteTimestamp || micros == -InfiniteTimestamp {
		return appendInfinity(dst, micros)
	}
	days, clock := micros/microsPerDay, micros%microsPerDay
	if clock < 0 {
		days, clock = days-1, clock+microsPerDay
	}
	dst, era := appendDay(dst, days)
	dst = appendClock(append(dst, ' '), uint64(clock))
	if zoned {
		dst = append(dst, "+00"...)
	}
	return append(dst, era...)
}

// scanner reads dates and times. After a mistake it stays failed.
type scanner struct {
	rest   []byte
	failed bool
}

func (s *scanner) done() bool { return !s.failed && len(s.rest) == 0 }

func (s *scanner) require(ok bool) { s.failed = s.failed || !ok }

func (s *scanner) skip(c byte) bool {
	if len(s.rest) == 0 || s.rest[0] != c {
		return false
	}
	s.rest = s.rest[1:]
	return true
}

// number reads up to ten digits, which no later arithmetic can overflow.
func (s *scanner) number() (n int64) {
	const maxDigits = 10
	i := 0
	for ; i < len(s.rest) && isDigit(s.rest[i]); i++ {
		n = n*10 + int64(s.rest[i]-'0')
	}
	s.require(i > 0 && i <= maxDigits)
	s.rest = s.rest[i:]
	return n
}

// day reads a calendar day from the front and its era from the back.
func (s *scanner) day() int64 {
	var bc bool
	s.rest, bc = bytes.CutSuffix(s.rest, []byte(" BC"))
	year := s.number()
	s.require(year > 0 && s.skip('-'))
	month := s.number()
	s.require(s.skip('-'))
	day := s.number()
	if bc {
		year = 1 - year
	}
	t := time.Date(int(year), time.Month(month), int(day), 0, 0, 0, 0, time.UTC)
	s.require(month >= 1 && month <= 12 && (day >= 1 && day <= 28 || int64(t.Day()) == day))
	return t.Unix() / secondsPerDay
}

// clock reads hours, minutes, seconds and a fraction, as microseconds.
func (s *scanner) clock() uint64 {
	const maxHours = math.MaxInt64 / microsPerSecond / 3600
	hours := s.number()
	s.require(s.skip(':'))
	minutes := s.number()
	s.require(s.skip(':'))
	seconds := s.number()
	s.require(hours <= maxHours && minutes < 60 && seconds < 60)
	micros := uint64(hours*3600+minutes*60+seconds) * microsPerSecond
	if s.skip('.') {
		for unit := uint64(microsPerSecond / 10); len(s.rest) > 0 && isDigit(s.rest[0]); unit /= 10 {
			digit := uint64(s.rest[0] - '0')
			s.require(unit > 0 || digit == 0)
			micros += digit * unit
			s.rest = s.rest[1:]
		}
	}
	return micros
}

// offset reads an optional zone, as seconds east of UTC.
func (s *scanner) offset() int64 {
	sign := int64(1)
	if s.skip('-') {
		sign = -1
	} else if !s.skip('+') {
		s.skip('Z')
		return 0
	}
	var seconds int64
	for unit := int64(3600); unit > 0 && (unit == 3600 || s.skip(':')); unit /= 60 {
		// Were "+0005" let through, it would read as five hours.
		left := len(s.rest)
		part := s.number()
		s.require(left-len(s.rest) <= 2 && part < 60)
		seconds += part * unit
	}
	s.require(seconds < secondsPerDay)
	return sign * seconds
}

func parseDate(text []byte) (int64, bool) {
	if infinite, ok := parseInfinity(text, InfiniteDate); ok {
		return infinite, true
	}
	s := scanner{rest: text}
	days := s.day()
	return days, s.done() && days > -InfiniteDate && days < InfiniteDate
}

func parseTime(text []byte) (int64, bool) {
	s := scanner{rest: text}
	micros := s.clock()
	return int64(micros), s.done() && micros <= microsPerDay
}

// MaxTimestamp is the last finite timestamp: the end of the year 294246, the
// last whole year within 64 bits.
const MaxTimestamp = 9223371244800*microsPerSecond - 1

func parseTimestamp(text []byte, zoned bool) (int64, bool) {
	if infinite, ok := parseInfinity(text, InfiniteTimestamp); ok {
		return infinite, true
	}
	s := scanner{rest: text}
	seconds := s.day() * secondsPerDay
	var clock uint64
	if s.skip(' ') || s.skip('T') {
		clock = s.clock()
	}
	if zoned {
		seconds -= s.offset()
	}
	const limit = MaxTimestamp / microsPerSecond
	s.require(clock < microsPerDay && seconds >= -limit && seconds <= limit)
	micros := seconds*microsPerSecond + int64(clock)
	return micros, s.done() && micros <= MaxTimestamp
}
