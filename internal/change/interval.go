package change

import (
	"bytes"
	"math"
	"strconv"
)

// appendInterval writes PostgreSQL's default style: "1 year 2 mons -3 days +04:05:06".
func appendInterval(dst []byte, w Wide) []byte {
	months, days, micros := w.Interval()
	start, afterNegative := len(dst), false
	lead := func(n int64) {
		if len(dst) > start {
			dst = append(dst, ' ')
		}
		if afterNegative && n > 0 {
			dst = append(dst, '+')
		}
		afterNegative = n < 0
	}
	for _, part := range [...]struct {
		n    int32
		unit string
	}{{months / 12, " year"}, {months % 12, " mon"}, {days, " day"}} {
		if part.n == 0 {
			continue
		}
		lead(int64(part.n))
		dst = append(strconv.AppendInt(dst, int64(part.n), 10), part.unit...)
		if part.n != 1 {
			dst = append(dst, 's')
		}
	}
	if micros == 0 && len(dst) > start {
		return dst
	}
	lead(micros)
	if micros < 0 {
		return appendClock(append(dst, '-'), -uint64(micros))
	}
	return appendClock(dst, uint64(micros))
}

func parseInterval(text []byte) (Wide, bool) {
	var months, days, micros int64
	s := scanner{rest: text, failed: len(text) == 0}
	for len(s.rest) > 0 && !s.failed {
		sign := int64(1)
		if s.skip('-') {
			sign = -1
		} else {
			s.skip('+')
		}
		if bytes.IndexByte(s.rest, ' ') < 0 {
			clock := s.clock()
			s.require(clock <= math.MaxInt64 || sign < 0 && clock == -math.MinInt64)
			micros = sign * int64(clock)
			break
		}
		n := sign * s.number()
		s.require(s.skip(' '))
		var unit []byte
		unit, s.rest, _ = bytes.Cut(s.rest, []byte(" "))
		switch string(bytes.TrimSuffix(unit, []byte("s"))) {
		case "year":
			months += 12 * n
		case "mon", "month":
			months += n
		case "day":
			days += n
		default:
			s.failed = true
		}
	}
	s.require(int64(int32(months)) == months && int64(int32(days)) == days)
	return NewInterval(int32(months), int32(days), micros), s.done()
}
