package infer

import (
	"bytes"
	"math"
)

// Sum adds up a column's numbers, under each decimal mark. The zero value is ready.
type Sum struct {
	totals         [len(decimalMarks)]float64
	numbers, words int
	scratch        number
}

var decimalMarks = [...]string{Point, Comma}

// Add passes over what is no number.
func (s *Sum) Add(text []byte) {
	const plainlyText = 20
	if s.words > s.numbers+plainlyText {
		return
	}
	if leadingDigits(text) == len(text) { // the usual case, and the same under both marks
		value := valueOf(text)
		s.totals[0], s.totals[1], s.numbers = s.totals[0]+value, s.totals[1]+value, s.numbers+1
		return
	}
	isNumber := false
	for i, mark := range decimalMarks {
		if s.scratch.parse(text, mark) {
			s.totals[i], isNumber = s.totals[i]+valueOf(s.scratch.plain), true
		}
	}
	if isNumber {
		s.numbers++
	} else if !isPlaceholder(text) {
		s.words++
	}
}

// Is reports whether a number is the sum. One with a fraction may be off in its last
// digit, since a spreadsheet adds values before it rounds them.
func (s *Sum) Is(text []byte) bool {
	const floatError = 1e-9
	for i, mark := range decimalMarks {
		if n := &s.scratch; s.numbers > 0 && n.parse(text, mark) {
			rounding := 0.5
			if n.scale > 0 {
				rounding = math.Pow10(-n.scale) * math.Sqrt(float64(s.numbers))
			}
			if math.Abs(valueOf(n.plain)-s.totals[i]) <= rounding+floatError*math.Abs(s.totals[i]) {
				return true
			}
		}
	}
	return false
}

// valueOf reads a plain number nearly, and faster than strconv.
func valueOf(plain []byte) (value float64) {
	for _, c := range plain {
		if isDigit(c) {
			value = value*10 + float64(c-'0')
		}
	}
	if point := bytes.IndexByte(plain, '.'); point >= 0 {
		value /= math.Pow10(len(plain) - point - 1)
	}
	if bytes.HasPrefix(plain, []byte("-")) {
		return -value
	}
	return value
}
