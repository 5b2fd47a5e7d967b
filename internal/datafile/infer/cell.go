// Package infer finds the types of columns whose values people have written, and
// reads those values. It does no I/O.
//
// A Profile sees every cell of a column in fixed memory. It gives the narrowest
// type that holds them all, and tells what they prove about the Style in which
// numbers and dates are written. A Reader then makes values of the cells. What
// has two readings is never guessed here: the Profile reports it as a Doubt.
package infer

import (
	"bytes"
)

// Cell is a value as a file has it.
type Cell struct {
	Text []byte
	Form Form
}

// Form is what a file itself says about a cell.
type Form uint8

// The forms.
const (
	Empty    Form = iota
	Written       // text that may stand for anything, as in CSV
	String        // a string of JSON, which may be a date but is no number
	Literal       // a number or a boolean in JSON's notation
	Document      // an array or an object
)

// Style settles the spellings that have two readings. Blank means not known.
// Styles are stored as JSON, so the keys must not change.
type Style struct {
	// Decimal is Point or Comma. The other one may then group thousands.
	Decimal string `json:"decimal,omitempty"`
	// Order is that of dates in digits which do not start with four.
	Order string `json:"order,omitempty"`
}

// The values of a Style.
const (
	Point = "point"
	Comma = "comma"

	DayFirst   = "dmy"
	MonthFirst = "mdy"
	YearFirst  = "ymd"
)

// isPlaceholder tells the words that exports put for no value. In a column of
// text they are text.
func isPlaceholder(text []byte) bool {
	switch string(text) {
	case "NULL", "null", `\N`, "NA", "N/A", "n/a", "#N/A":
		return true
	}
	return false
}

func parseBool(text []byte) (truth, ok bool) {
	truth = bytes.EqualFold(text, []byte("true"))
	return truth, truth || bytes.EqualFold(text, []byte("false"))
}

// Class is the family of one value, as far as it shows by itself.
type Class uint8

// The classes.
const (
	Words Class = iota
	Number
	Truth
	Moment
)

// ClassOf looks at a value without regard to its column.
func ClassOf(text []byte) Class {
	if _, ok := parseBool(text); ok {
		return Truth
	}
	if _, ok := parseMoment(text); ok {
		return Moment
	}
	var n number
	if n.parse(text, Point) || n.parse(text, Comma) {
		return Number
	}
	return Words
}

func isDigit(c byte) bool { return c-'0' < 10 }

func leadingDigits(text []byte) (n int) {
	for n < len(text) && isDigit(text[n]) {
		n++
	}
	return n
}

func cut(text *[]byte, prefix string) bool {
	if len(*text) < len(prefix) || string((*text)[:len(prefix)]) != prefix {
		return false
	}
	*text = (*text)[len(prefix):]
	return true
}
