package datafile

import (
	"bytes"
	"regexp"
	"slices"

	"github.com/millrace/millrace/internal/datafile/infer"
)

// mostTitleRows is how far down a header is looked for.
const mostTitleRows = 30

func trimmed(field Field) []byte { return bytes.TrimSpace(field.Text) }

// filledWidth counts the fields up to the last with anything in it.
func filledWidth(fields []Field) int {
	n := len(fields)
	for n > 0 && len(trimmed(fields[n-1])) == 0 {
		n--
	}
	return n
}

var year = regexp.MustCompile(`^(19|20)\d\d$`)

// census counts a row's cells that are not blank, and those of them that are no
// names. Years are common as names.
func census(row sampled) (filled, values int) {
	for _, field := range row.Fields {
		if text := trimmed(field); len(text) > 0 {
			if filled++; infer.ClassOf(text) != infer.Words && !year.Match(text) {
				values++
			}
		}
	}
	return filled, values
}

// findHeader gives the number of rows above the table: titles, details of the
// export and names of groups. The header is a row of names wider than all those.
func (h Hints) findHeader(rows []sampled) int {
	if h.SkipLines != nil || h.Cells.Top > 0 || lacksOnlyIndexNames(rows) {
		return 0
	}
	top, widest := 0, 0
	for i, row := range rows[:min(len(rows), mostTitleRows)] {
		filled, values := census(row)
		if filled == 0 || isLabelled(row, rows[i+1:]) {
			continue
		}
		if i > 0 && filled > max(widest, 1) {
			afterGap := row.Line > rows[i-1].Line+1
			aboveValues := slices.ContainsFunc(rows[i+1:], hasValues)
			isHeader := values == 0 && (widest <= 1 || aboveValues && (afterGap || !isStray(rows[i:], widest))) || widest <= 1 && afterGap && values < filled
			if !isHeader {
				break
			}
			top = i
		} else if values > 0 && filled == widest && widest > 2 {
			break // the data has begun
		}
		widest = max(widest, filled)
	}
	return top
}

// lacksOnlyIndexNames tells a first row such as ",name", which pandas and R write, from a title.
func lacksOnlyIndexNames(rows []sampled) bool {
	if len(rows) < 2 || rows[1].Line > rows[0].Line+1 {
		return false
	}
	width := filledWidth(rows[0].Fields)
	named, _ := census(rows[0])
	if filled, _ := census(rows[1]); named == width || filled != width || filledWidth(rows[1].Fields) != width || filledWidth(rows[0].Fields[:width-named]) > 0 {
		return false
	}
	// Names of groups stand above words, and those above values.
	return len(rows) == 2 || !hasValues(rows[2])
}

func hasValues(row sampled) bool {
	_, values := census(row)
	return values > 0
}

// isStray tells a row with a field too many from a header: those below are no wider than those above.
func isStray(rows []sampled, widest int) bool {
	return !slices.ContainsFunc(rows[1:], func(row sampled) bool { filled, _ := census(row); return filled > widest })
}

// isLabelled tells a row such as "Exported:, 2026-01-31", or a comment.
func isLabelled(row sampled, below []sampled) bool {
	first := trimmed(row.Fields[0])
	if len(below) == 0 || !bytes.HasSuffix(first, []byte(":")) && !bytes.HasPrefix(first, []byte("# ")) {
		return false
	}
	_, values := census(below[len(below)-1])
	return values > 0 || len(row.Fields) != len(below[len(below)-1].Fields)
}

// looksLikeData reports whether the first row has values wherever the second
// has, and of the same class.
func looksLikeData(rows []sampled) bool {
	filled, values := census(rows[0])
	if len(rows) == 1 || values == 0 {
		return values > 0 && 2*values >= filled
	}
	for i, field := range rows[0].Fields[:min(len(rows[0].Fields), len(rows[1].Fields))] {
		above, below := trimmed(field), trimmed(rows[1].Fields[i])
		if len(above) > 0 && len(below) > 0 && infer.ClassOf(above) != infer.ClassOf(below) {
			return false
		}
	}
	return true
}
