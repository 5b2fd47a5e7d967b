package infer

import (
	"bytes"
	"unicode"
	"unicode/utf8"

	"github.com/millrace/millrace/internal/flatten"
)

// number is one reading of a number's spelling.
type number struct {
	// plain is the number as change.Vector reads it. Its memory is reused.
	plain []byte
	// whole and scale count its places before and after the point.
	whole, scale int
	// significant counts the digits from the first that is not zero.
	significant int
	currency    rune
	// marked says that it has the decimal mark, and grouped that it has the other.
	marked, grouped bool
	// spaced says that plain spaces group it, as they do phone numbers.
	spaced bool
	// bracketed says that it is negative in the way of accountants.
	bracketed bool
	// code says that a leading zero or plus makes it an identifier.
	code       bool
	scientific bool
}

// groupMarks part thousands whichever the decimal mark is.
var groupMarks = []string{" ", "\u00a0", "\u202f", "'", "’"}

func (n *number) parse(text []byte, decimal string) bool {
	*n = number{plain: n.plain[:0]}
	if len(text) == 0 {
		return false
	}
	plus := false
	if !isDigit(text[0]) || !isDigit(text[len(text)-1]) {
		text, plus = n.undress(text)
	}
	mark, group := ".", ","
	if decimal == Comma {
		mark, group = group, mark
	}
	start := len(n.plain)
	if !n.takeWhole(&text, group) {
		return false
	}
	whole := len(n.plain) - start
	if n.marked = cut(&text, mark); n.marked {
		n.scale = leadingDigits(text)
		n.plain, text = append(append(n.plain, '.'), text[:n.scale]...), text[n.scale:]
	}
	if n.marked && n.scale == 0 || whole+n.scale == 0 {
		return false
	}
	n.code = whole > 1 && n.plain[start] == '0' || plus && !n.marked
	n.whole = whole
	digits := bytes.TrimLeft(n.plain[start:], "0.")
	n.significant = len(digits) - bytes.Count(digits, []byte("."))
	return len(text) == 0 || n.takeExponent(text)
}

// undress takes off the sign and the currency, in any of their places.
func (n *number) undress(text []byte) (_ []byte, plus bool) {
	negative := false
	for text = bytes.TrimSpace(text); len(text) > 0; text = bytes.TrimSpace(text) {
		first, firstSize := utf8.DecodeRune(text)
		last, lastSize := utf8.DecodeLastRune(text)
		switch signed := negative || plus; {
		case !signed && (first == '-' || first == '−' || first == '+'):
			negative, plus, text = first != '+', first == '+', text[firstSize:]
		case !signed && first == '(' && last == ')':
			negative, n.bracketed, text = true, true, text[1:len(text)-1]
		case !signed && last == '-':
			negative, n.bracketed, text = true, true, text[:len(text)-1]
		case n.currency == 0 && unicode.Is(unicode.Sc, first):
			n.currency, text = first, text[firstSize:]
		case n.currency == 0 && unicode.Is(unicode.Sc, last):
			n.currency, text = last, text[:len(text)-lastSize]
		default:
			if negative {
				n.plain = append(n.plain, '-')
			}
			return text, plus
		}
	}
	return nil, false
}

// takeWhole reads digits, in groups of three or, with commas, as in India.
func (n *number) takeWhole(text *[]byte, group string) bool {
	first := leadingDigits(*text)
	mayGroup := first > 0 && first <= 3 && (*text)[0] != '0'
	n.plain, *text = append(n.plain, (*text)[:first]...), (*text)[first:]
	if !mayGroup || len(*text) < len(",000") {
		return true
	}
	for _, other := range groupMarks {
		if bytes.HasPrefix(*text, []byte(other)) {
			group = other
		}
	}
	size := 3
	for cut(text, group) {
		if size = leadingDigits(*text); size != 3 && (size != 2 || group != ",") {
			return false
		}
		n.plain, *text = append(n.plain, (*text)[:size]...), (*text)[size:]
		n.grouped, n.spaced = group == "," || group == ".", group == " "
	}
	return size == 3
}

func (n *number) takeExponent(text []byte) bool {
	rest := text
	if !cut(&rest, "e") && !cut(&rest, "E") {
		return false
	}
	signed := cut(&rest, "+") || cut(&rest, "-")
	if len(rest) == 0 || len(rest) > 3 || leadingDigits(rest) < len(rest) {
		return false
	}
	n.scientific, n.code = true, n.code || !signed && !n.marked // as in a part number 12E3
	n.plain = append(n.plain[:0], flatten.PlainNumber(string(n.plain)+string(text))...)
	whole, fraction, _ := bytes.Cut(bytes.TrimLeft(n.plain, "-0"), []byte("."))
	if n.whole, n.scale = len(whole), len(bytes.TrimRight(fraction, "0")); bytes.ContainsAny(n.plain, "eE") {
		const beyondDecimals = 100
		n.whole = beyondDecimals
	}
	return true
}

// integer is plain without a fraction of zeros.
func (n *number) integer() []byte {
	if whole, fraction, found := bytes.Cut(n.plain, []byte(".")); found && len(bytes.TrimRight(fraction, "0")) == 0 {
		if len(whole) == 0 || !isDigit(whole[len(whole)-1]) {
			return []byte("0")
		}
		return whole
	}
	return n.plain
}

func isNonFinite(text []byte) bool {
	switch string(text) {
	case "NaN", "nan", "Infinity", "-Infinity", "infinity", "-infinity", "Inf", "-Inf", "inf", "-inf":
		return true
	}
	return false
}
