package cli

import (
	"io"
	"strconv"
	"strings"
	"unicode"

	"golang.org/x/text/width"
)

const (
	// rowsMeasured bounds memory: later rows take the widths found so far.
	rowsMeasured = 1000
	// widestColumn keeps one long value from pushing all other rows apart.
	widestColumn = 80
)

// table prints rows in aligned columns under a heading.
type table struct {
	out     io.Writer
	right   []bool // the columns that hold numbers
	widths  []int
	pending [][]string // the heading first, until started
	started bool
	err     error
}

func newTable(out io.Writer, headings ...string) *table {
	t := &table{out: out, right: make([]bool, len(headings)), widths: make([]int, len(headings))}
	t.add(headings...)
	return t
}

func (t *table) alignRight(columns ...int) *table {
	for _, column := range columns {
		t.right[column] = true
	}
	return t
}

func (t *table) add(cells ...string) {
	for i := range cells {
		cells[i] = visible(cells[i])
		if !t.started {
			t.widths[i] = max(t.widths[i], min(displayWidth(cells[i]), widestColumn))
		}
	}
	if t.pending = append(t.pending, cells); len(t.pending) > rowsMeasured {
		_ = t.flush() // the last flush reports it
	}
}

// flush prints the rows added so far.
func (t *table) flush() error {
	var text strings.Builder
	for _, cells := range t.pending {
		text.WriteString(t.line(cells))
		if !t.started {
			rule := make([]string, len(t.widths))
			for i, w := range t.widths {
				rule[i] = strings.Repeat("-", w)
			}
			text.WriteString(t.line(rule))
			t.started = true
		}
	}
	t.pending = t.pending[:0]
	if t.err == nil {
		_, t.err = io.WriteString(t.out, text.String())
	}
	return t.err
}

func (t *table) line(cells []string) string {
	padded := make([]string, len(cells))
	for i, cell := range cells {
		padding := strings.Repeat(" ", max(t.widths[i]-displayWidth(cell), 0))
		if padded[i] = cell + padding; t.right[i] {
			padded[i] = padding + cell
		}
	}
	return strings.TrimRight(strings.Join(padded, "  "), " ") + "\n"
}

// visible spells out control characters, which would break the layout or
// command the terminal.
func visible(text string) string {
	if !strings.ContainsFunc(text, unicode.IsControl) {
		return text
	}
	var out strings.Builder
	for _, r := range text {
		if unicode.IsControl(r) {
			out.WriteString(strings.Trim(strconv.QuoteRune(r), "'"))
		} else {
			out.WriteRune(r)
		}
	}
	return out.String()
}

func displayWidth(text string) (cells int) {
	for _, r := range text {
		switch kind := width.LookupRune(r).Kind(); {
		case kind == width.EastAsianWide, kind == width.EastAsianFullwidth:
			cells += 2
		case !unicode.In(r, unicode.Mn, unicode.Cf):
			cells++
		}
	}
	return cells
}
