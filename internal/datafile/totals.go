package datafile

import (
	"errors"
	"io"
	"regexp"
	"slices"
	"strings"

	"github.com/millrace/millrace/internal/datafile/infer"
)

var totalsLabel = regexp.MustCompile(`(?i)^(grand total|totals?|sum|summe|gesamt(summe)?|totaal):?$`)

// looksLikeTotals tells a row that has such a label, and otherwise only numbers.
func looksLikeTotals(record *Record) bool {
	first := slices.IndexFunc(record.Fields, func(field Field) bool { return len(trimmed(field)) > 0 })
	if first < 0 {
		return false
	}
	label := trimmed(record.Fields[first])
	if strings.IndexByte("gtsGTS", label[0]) < 0 || !totalsLabel.Match(label) || filledWidth(record.Fields) == first+1 {
		return false
	}
	return !slices.ContainsFunc(record.Fields[first+1:], func(field Field) bool {
		return len(trimmed(field)) > 0 && infer.ClassOf(trimmed(field)) != infer.Number
	})
}

// unlessLast ends the table before a last row of totals. One that fills every
// column or has no column's sum may as well be data, and stays.
func (g *grid) unlessLast(record *Record) (*Record, error) {
	totals := keep(record)
	following, err := g.take()
	switch bad, isBadRow := errors.AsType[*RowError](err); {
	case isBadRow:
		g.ahead = slices.Insert(g.ahead, 0, sampled{err: bad})
	case err == nil:
		g.ahead = slices.Insert(g.ahead, 0, keep(following))
		if !g.subtotalled && g.hasSum(totals.Fields) {
			g.subtotalled = true
			g.remark("line %d may be a row of totals, but is not the last and is loaded; to leave it out, give the sync a filter", totals.Line)
		}
	case !isEOF(err):
		return nil, err
	default:
		g.read = func() (*Record, error) { return nil, io.EOF }
		switch filled, _ := census(totals); {
		case filled >= g.least:
			g.remark("line %d may be a row of totals, but has a value in every column and is loaded", totals.Line)
		case !g.hasSum(totals.Fields):
			g.remark("line %d may be a row of totals, but has no column's sum and is loaded", totals.Line)
		default:
			g.remark("line %d is a row of totals, and is left out; to load it, set %s", totals.Line, g.hints.Setting("keepTotals", "true"))
			return nil, io.EOF
		}
	}
	return &totals.Record, nil
}

// hasSum is content with one, since the other numbers may be averages.
func (g *grid) hasSum(fields []Field) bool {
	for i, field := range fields[:min(len(fields), len(g.sums))] {
		if g.sums[i].Is(trimmed(field)) {
			return true
		}
	}
	return false
}
