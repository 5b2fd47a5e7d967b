package infer

import (
	"cmp"
	"slices"

	"github.com/millrace/millrace/internal/change"
)

const (
	// wordDigits is the most digits that always fit 64 bits.
	wordDigits = 18
	// floatDigits is the most that a program prints for a float.
	floatDigits = 17
	// serialDigits is the length of a spreadsheet's count of days in our times.
	serialDigits = 5
)

// HasValues reports whether any cell says something about the type.
func (p *Profile) HasValues() bool { return p.words.count+p.typed() > 0 || p.nonFinite }

// Proves gives as much of the style as the cells admit no other reading of.
func (p *Profile) Proves() (s Style) {
	if p.words.count > 0 && !p.Thorough {
		return s
	}
	switch point, comma := !p.point.refuted.Found(), !p.comma.refuted.Found(); {
	case point && !comma:
		s.Decimal = Point
	case comma && !point && p.comma.marked: // dots alone may be those of an address
		s.Decimal = Comma
	}
	switch day, month := !p.notDayFirst.Found(), !p.notMonthFirst.Found(); {
	case month && !day:
		s.Order = MonthFirst
	case day && (!month || p.twoDates.Found() && !p.undottedDoubts): // nobody writes the month first with dots
		s.Order = DayFirst
	}
	return s
}

// MayBeLists gives a number such as 1,2, if nothing but such commas speaks for decimal ones.
func (p *Profile) MayBeLists() Sample {
	if p.Proves().Decimal != Comma || p.Thorough || p.comma.grouped || p.comma.spaced || p.comma.scientific || p.Currency != 0 {
		return Sample{}
	}
	return p.point.refuted
}

// HasPlainIntegers reports whether each number is written as an integer prints.
func (p *Profile) HasPlainIntegers() bool { return !p.dressed }

// Doubts gives a number and a date that have two readings each, if there are such.
func (p *Profile) Doubts() (number, date Sample) { return p.twoNumbers, p.twoDates }

// MayCountDays reports whether the numbers are like those that spreadsheets have for dates.
func (p *Profile) MayCountDays() bool {
	first := []byte(p.numbers.first.Text)
	return p.point.whole == serialDigits && leadingDigits(first) == serialDigits && (first[0] == '3' || first[0] == '4')
}

// Type is the narrowest that holds every cell, read in a style. If that is text
// although most cells are something else, spoiler is the first that is not.
func (p *Profile) Type(style Style) (_ change.Type, spoiler Sample) {
	tallies := []tally{p.words, p.documents, p.truths, p.numbers, p.dates, p.clocks}
	tallies = slices.DeleteFunc(tallies, func(t tally) bool { return t.count == 0 })
	switch {
	case len(tallies) > 1:
		if p.code || p.words.count > p.typed() {
			return change.Type{}, Sample{}
		}
		if p.words.count > 0 {
			return change.Type{}, p.words.first
		}
		return change.Type{}, slices.MinFunc(tallies, func(a, b tally) int { return cmp.Compare(a.count, b.count) }).first
	case p.numbers.count > 0:
		return p.numberType(style.Decimal)
	case p.nonFinite:
	case p.documents.count > 0:
		return change.Type{Kind: change.JSON}, spoiler
	case p.truths.count > 0:
		return change.Type{Kind: change.Bool}, spoiler
	case p.clocks.count > 0:
		return change.Type{Kind: change.Time}, spoiler
	case p.dates.count > 0:
		return p.dateType(style.Order)
	}
	return change.Type{}, spoiler
}

func (p *Profile) numberType(decimal string) (_ change.Type, spoiler Sample) {
	e := p.point
	if decimal == Comma {
		e = p.comma
	}
	precision := e.whole + e.scale
	switch {
	case e.refuted.Found():
		return change.Type{}, e.refuted
	case p.mixedCurrency:
	case !e.marked && p.Currency == 0 && (e.spaced || !e.unbracketed || decimal == Comma && e.grouped && e.whole > 9 && !p.twoNumbers.Found()):
		// As likely 612 345 678, (1) and 10.200.100.150 are no amounts.
	case e.significant <= floatDigits && (p.nonFinite || e.scientific && precision > change.MaxPrecision):
		return change.Type{Kind: change.Float64}, spoiler
	case p.nonFinite, precision > change.MaxPrecision:
	case !e.beyondInt64 && !e.fractional && (e.scale <= 1 || e.scientific): // 12.0 is how floats print whole numbers
		return change.Type{Kind: change.Int64}, spoiler
	case precision <= wordDigits:
		return change.Type{Kind: change.Decimal, Precision: wordDigits, Scale: e.scale}, spoiler
	default:
		return change.Type{Kind: change.Decimal, Precision: min(max(e.whole, wordDigits+1)+e.scale, change.MaxPrecision), Scale: e.scale}, spoiler
	}
	return change.Type{}, spoiler
}

func (p *Profile) dateType(order string) (_ change.Type, spoiler Sample) {
	switch order {
	case MonthFirst:
		spoiler = p.notMonthFirst
	case YearFirst:
		spoiler = p.notYearFirst
	default:
		spoiler = p.notDayFirst
	}
	switch {
	case spoiler.Found():
		return change.Type{}, spoiler
	case p.zoned:
		return change.Type{Kind: change.TimestampTZ}, spoiler
	case p.timed:
		return change.Type{Kind: change.Timestamp}, spoiler
	}
	return change.Type{Kind: change.Date}, spoiler
}

// Join gives the type of a column that has values of two. It is change.Widest,
// except that dates and numbers stay dates and numbers where they can.
func Join(a, b change.Type) change.Type {
	isDate := func(t change.Type) bool {
		return t.Kind == change.Date || t.Kind == change.Timestamp || t.Kind == change.TimestampTZ
	}
	fitsFloat := func(t change.Type) bool {
		return t.Kind.IsNumber() && t.Kind != change.Int64 && t.Kind != change.Decimal
	}
	switch {
	case a.Holds(b):
		return a
	case isDate(a) && isDate(b):
		return change.Type{Kind: max(a.Kind, b.Kind)}
	case fitsFloat(a) && fitsFloat(b) && max(a.Kind, b.Kind) >= change.Float32:
		return change.Type{Kind: change.Float64}
	}
	return change.Widest(a, b)
}
