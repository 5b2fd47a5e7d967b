package infer

import (
	"bytes"
	"cmp"
	"strconv"
)

// Sample is the first cell of some sort. The zero value says that there was none.
type Sample struct {
	Line int
	Text string
}

// Found reports whether there was such a cell.
func (s Sample) Found() bool { return s.Line > 0 }

func (s *Sample) note(line int, text []byte) {
	const longest = 60
	if s.Line == 0 {
		*s = Sample{Line: line, Text: string(bytes.ToValidUTF8(text[:min(len(text), longest)], nil))}
	}
}

// Profile is what the cells of one column have shown. The zero value is ready.
type Profile struct {
	// Thorough keeps looking for signs of the style after the column has proved
	// to be text, as one whose type the user has set needs.
	Thorough bool

	// Placeholder is a word such as n/a, Finer a time with more than microseconds
	// and ShortYear a date without its century.
	Placeholder, Finer, ShortYear Sample
	// Currency is the sign that the numbers have, or 0.
	Currency rune

	words, documents, truths, numbers, dates, clocks tally
	// code says that some word is a number with a leading zero or plus.
	code bool

	point, comma extent
	// twoNumbers reads otherwise with each decimal mark, and twoDates in each order.
	twoNumbers, twoDates         Sample
	nonFinite, mixedCurrency     bool
	notDayFirst, notMonthFirst   Sample
	notYearFirst                 Sample
	timed, zoned, undottedDoubts bool
	// dressed says that some number has more to it than digits and a minus.
	dressed bool

	scratch number
}

type tally struct {
	count int
	first Sample
}

func (t *tally) add(line int, text []byte) {
	t.count++
	t.first.note(line, text)
}

// extent is what the numbers need if they are read with one decimal mark.
type extent struct {
	// refuted is a number that cannot be read so.
	refuted                   Sample
	whole, scale, significant int
	beyondInt64, fractional   bool
	scientific                bool
	marked, grouped, spaced   bool
	unbracketed               bool
}

func (e *extent) add(n *number) {
	e.whole, e.scale, e.significant = max(e.whole, n.whole), max(e.scale, n.scale), max(e.significant, n.significant)
	e.marked, e.grouped, e.spaced = e.marked || n.marked, e.grouped || n.grouped, e.spaced || n.spaced
	e.scientific, e.unbracketed = e.scientific || n.scientific, e.unbracketed || !n.bracketed
	e.fractional = e.fractional || n.scale > 0 && len(n.integer()) == len(n.plain)
	if n.whole > wordDigits {
		_, err := strconv.ParseInt(string(n.integer()), 10, 64)
		e.beyondInt64 = e.beyondInt64 || err != nil
	}
}

// See takes in a cell.
func (p *Profile) See(cell Cell, line int) {
	const plainlyText = 20
	if cell.Form == Empty || p.words.count > plainlyText && p.words.count > p.typed() && !p.Thorough {
		return
	}
	text := cell.Text
	if cell.Form == Written {
		text = bytes.TrimSpace(text)
	}
	switch {
	case cell.Form == Document:
		p.documents.add(line, text)
	case cell.Form != String && p.seeNumber(text, cell.Form, line), p.seeMoment(text, line):
	case cell.Form != String && p.seeTruth(text, line):
	case cell.Form == Written && isPlaceholder(text), len(text) == 0:
		p.Placeholder.note(line, text)
	default:
		p.words.add(line, text)
	}
}

func (p *Profile) typed() int {
	return p.documents.count + p.truths.count + p.numbers.count + p.dates.count + p.clocks.count
}

func (p *Profile) seeTruth(text []byte, line int) bool {
	_, ok := parseBool(text)
	if ok {
		p.truths.add(line, text)
	}
	return ok
}

func (p *Profile) seeNumber(text []byte, form Form, line int) bool {
	n := &p.scratch
	asPoint := n.parse(text, Point)
	if asPoint && n.code && form == Written {
		p.code = true
		return false
	}
	asComma, hasMark := asPoint, form == Written && (n.marked || n.grouped)
	if asPoint {
		p.point.add(n)
		p.seeCurrency(n.currency)
	}
	if !asPoint || hasMark {
		asComma = form == Written && n.parse(text, Comma) && !n.code
	}
	if asComma {
		p.comma.add(n)
		p.seeCurrency(n.currency)
	}
	switch {
	case !asPoint && !asComma && isNonFinite(text):
		p.nonFinite = true
		return true
	case !asPoint && !asComma:
		return false
	case !asPoint:
		p.point.refuted.note(line, text)
	case !asComma:
		p.comma.refuted.note(line, text)
	case hasMark:
		p.twoNumbers.note(line, text)
	}
	p.dressed = p.dressed || n.marked || !bytes.Equal(n.plain, text)
	p.numbers.add(line, text)
	return true
}

func (p *Profile) seeCurrency(sign rune) {
	p.Currency = cmp.Or(p.Currency, sign)
	p.mixedCurrency = p.mixedCurrency || sign != 0 && sign != p.Currency
}

func (p *Profile) seeMoment(text []byte, line int) bool {
	m, ok := parseMoment(text)
	if !ok || m.hasDate && !p.seeDate(&m, text, line) {
		return false
	}
	if !m.hasDate {
		p.clocks.add(line, text)
	}
	if m.finer {
		p.Finer.note(line, text)
	}
	return true
}

func (p *Profile) seeDate(m *moment, text []byte, line int) bool {
	_, dayFirst := m.day(DayFirst)
	monthFirst, yearFirst := dayFirst, dayFirst
	if m.open {
		_, monthFirst = m.day(MonthFirst)
		_, yearFirst = m.day(YearFirst)
	}
	if !dayFirst && !monthFirst && !yearFirst {
		return false
	}
	if !dayFirst {
		p.notDayFirst.note(line, text)
	}
	if !monthFirst {
		p.notMonthFirst.note(line, text)
	}
	if !yearFirst {
		p.notYearFirst.note(line, text)
	}
	if m.open && dayFirst && monthFirst && m.parts[0] != m.parts[1] {
		p.twoDates.note(line, text)
		p.undottedDoubts = p.undottedDoubts || !m.dotted
	}
	if m.shortYear {
		p.ShortYear.note(line, text)
	}
	p.timed, p.zoned = p.timed || m.hasClock, p.zoned || m.zoned
	p.dates.add(line, text)
	return true
}
