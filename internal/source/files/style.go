package files

import (
	"cmp"
	"strings"

	"github.com/millrace/millrace/internal/change"
	"github.com/millrace/millrace/internal/datafile/infer"
	"github.com/millrace/millrace/internal/fault"
)

// mixed stands for a part of a style on which the evidence disagrees.
const mixed = "mixed"

func agreed(a, b infer.Style) infer.Style {
	join := func(a, b string) string {
		if a != "" && b != "" && a != b {
			return mixed
		}
		return cmp.Or(a, b)
	}
	return infer.Style{Decimal: join(a.Decimal, b.Decimal), Order: join(a.Order, b.Order)}
}

// first is the first answer that there is, or blank if that is mixed.
func first(answers ...string) string {
	if answer := cmp.Or(answers...); answer != mixed {
		return answer
	}
	return ""
}

// settleStyles decides how each piece's numbers and dates are read: by the user's
// setting, else by the column's own values, else by the file's other columns,
// else by the same column in the table's other files.
func (s *Source) settleStyles(p *plan) {
	proofs := make([]infer.Style, len(p.pieces))
	for i, piece := range p.pieces {
		for _, c := range piece.columns {
			if proof, _ := c.proves(piece.delimiter); proof != (infer.Style{}) {
				name := strings.ToLower(c.Name)
				proofs[i], p.next.Styles[name] = agreed(proofs[i], proof), agreed(p.next.Styles[name], proof)
			}
		}
	}
	for i, piece := range p.pieces {
		piece.readings = make([]reading, len(piece.columns))
		for j := range piece.columns {
			c := &piece.columns[j]
			if c.Declared != nil {
				piece.readings[j].need = c.Declared
				continue
			}
			r := s.settle(p, c, piece.delimiter, proofs[i], p.next.Styles[strings.ToLower(c.Name)])
			if c.HasValues() {
				r.need = new(change.Type)
				*r.need, r.spoiler = c.Type(r.style)
			}
			piece.readings[j] = r
		}
	}
}

// proves does not take "1,2" between commas for a decimal, since it may be a list.
func (c *surveyed) proves(delimiter string) (proof infer.Style, list infer.Sample) {
	if proof = c.Proves(); delimiter == "," && c.MayBeLists().Found() {
		proof.Decimal, list = "", c.MayBeLists()
	}
	return proof, list
}

func (s *Source) settle(p *plan, c *surveyed, delimiter string, file, table infer.Style) (r reading) {
	own, list := c.proves(delimiter)
	number, date := c.Doubts()
	hasPoint := strings.Contains(number.Text, ".")
	switch {
	case delimiter == ";" && !number.Found() && own.Decimal == "" && file.Decimal != infer.Point:
		file.Decimal = infer.Comma // for thousands that are grouped by dots
	case delimiter == "," && hasPoint && file.Decimal == infer.Comma:
		file.Decimal = mixed // "1,2" may be a list, and must not make 1.234 a thousand
	case delimiter != ";" && hasPoint && file.Decimal == "" && (delimiter == "," || table.Decimal == ""):
		file.Decimal = infer.Point
	}
	// A setting is for what has two readings, so files of both kinds can lie side by side.
	set := s.set.Style
	if !number.Found() && own.Decimal != "" {
		set.Decimal = ""
	}
	if !date.Found() && own.Order != "" && set.Order != infer.YearFirst {
		set.Order = ""
	}
	r.style = infer.Style{
		Decimal: first(set.Decimal, own.Decimal, file.Decimal, table.Decimal),
		Order:   first(set.Order, own.Order, file.Order, table.Order),
	}
	switch {
	case r.style.Decimal == "" && list.Found():
		r.style.Decimal = infer.Comma
		r.doubt = fault.Usagef("column %s has %s at line %d, which is ambiguous: it may be a decimal number or a list; set %s or %s",
			c.Name, p.quote(c.Name, list.Text), list.Line, s.set.Setting("decimal", infer.Comma), s.set.Setting("columns."+c.Name, "text"))
	case r.style.Decimal == "" && number.Found():
		r.doubt = fault.Usagef("column %s has %s at line %d, which is ambiguous: its mark may be a decimal one or part thousands, and no other number decides; set %s if decimals follow a point, or %s",
			c.Name, p.quote(c.Name, number.Text), number.Line, s.set.Setting("decimal", infer.Point), s.set.Setting("decimal", infer.Comma))
	case r.style.Order == "" && date.Found():
		r.doubt = fault.Usagef("column %s has %s at line %d, which is ambiguous: the day or the month may come first, and no other date decides; set %s or %s",
			c.Name, p.quote(c.Name, date.Text), date.Line, s.set.Setting("dateOrder", infer.DayFirst), s.set.Setting("dateOrder", infer.MonthFirst))
	}
	return r
}
