package datafile

import (
	"bytes"
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/millrace/millrace/internal/datafile/infer"
	"github.com/millrace/millrace/internal/fault"
)

// grid reads the rows of CSV or of a sheet, which are laid out for people.
type grid struct {
	*Table
	hints Hints
	read  func() (*Record, error)
	// ahead has the records that were read and not yet given.
	ahead  []sampled
	header []Field
	// least and most bound a row's fields, except in a sheet.
	least, most int
	isSheet     bool
	repeated    bool
	// lastLine is that of the latest row. Footnote is where a gap is followed by only lone cells so far, or zero.
	lastLine, footnote int
	// subtotalled says that a row of totals has been found before the end.
	subtotalled bool
	// sums go by column, and tell a row of totals.
	sums []infer.Sum
}

func (t *Table) openSheet(name string) error {
	hints := t.file.hints
	if hints.SkipLines != nil {
		hints.Cells.Top = max(hints.Cells.Top, 1) + *hints.SkipLines
	}
	sheet, err := t.file.book.Sheet(name, hints.Cells)
	if err != nil {
		return err
	}
	t.file.reader.closers = append(t.file.reader.closers, sheet.Close)
	return t.openGrid(sheet.Next, true)
}

func (t *Table) openGrid(read func() (*Record, error), isSheet bool) error {
	all, err := sample(read)
	rows := withoutBlanks(all)
	if err != nil || len(rows) == 0 {
		return err
	}
	g := &grid{Table: t, hints: t.file.hints, read: read, isSheet: isSheet}
	t.HasHeader = g.hints.Header == nil || *g.hints.Header
	if top := g.hints.findHeader(rows); top > 0 {
		t.remark("the table starts at line %d, and what is above is left out; to choose, set %s", rows[top].Line, g.hints.Setting("skipLines", "N"))
		rows = rows[top:]
	}
	first := rows[0]
	if first.err != nil {
		first.err.Final = true
		return first.err
	}
	if g.hints.Header == nil && looksLikeData(rows) {
		return fault.Usagef("line %d looks like data, not like names of columns; set %s, or %s if it has the names",
			first.Line, g.hints.Setting("header", "false"), g.hints.Setting("header", "true"))
	}
	if filledWidth(first.Fields) > mostColumns {
		return tooManyColumns(first.Line)
	}
	// A spreadsheet may save thousands of empty columns after the last.
	names := make([]string, min(len(first.Fields), mostColumns))
	if g.ahead, g.least = rows, filledWidth(first.Fields); t.HasHeader {
		g.ahead, g.header = rows[1:], first.Fields[:g.least]
		for i, field := range first.Fields[:len(names)] {
			names[i] = strings.Join(strings.Fields(string(field.Text)), " ")
		}
	}
	for i, name := range names {
		t.addColumn(name, names[i+1:])
	}
	if g.isOneColumn() {
		g.ahead = slices.DeleteFunc(all, func(row sampled) bool { return row.Line < first.Line || row.Line == first.Line && t.HasHeader })
	}
	// Some programs end each row but the header with a delimiter.
	if g.most = len(first.Fields); len(g.ahead) > 0 && !slices.ContainsFunc(g.ahead, func(row sampled) bool { return row.err == nil && len(row.Fields) <= g.most }) {
		g.most = max(g.most, len(g.ahead[0].Fields))
	}
	t.next = g.next
	return nil
}

// isOneColumn tells CSV in which a line with only "" is a row.
func (g *grid) isOneColumn() bool { return !g.isSheet && len(g.Columns) == 1 }

// take gives the next record with anything in it.
func (g *grid) take() (*Record, error) {
	if len(g.ahead) > 0 {
		return takeFirst(&g.ahead)
	}
	for {
		if record, err := g.read(); err != nil || filledWidth(record.Fields) > 0 || g.isOneColumn() && len(record.Fields) == 1 {
			return record, err
		}
	}
}

// storedNumber is how a workbook has its numbers, whatever its locale shows.
var storedNumber = regexp.MustCompile(`^-?(0|[1-9]\d*)(\.\d+)?([eE][-+]\d+)?$`)

func (g *grid) next(into *Row) error {
	record, err := g.take()
	for ; err == nil && g.isHeader(record); record, err = g.take() {
		if !g.repeated {
			g.remark("line %d repeats the header; it is left out, and so are any more", record.Line)
		}
		g.repeated = true
	}
	if err == nil && !g.hints.KeepTotals && looksLikeTotals(record) {
		record, err = g.unlessLast(record)
	}
	if isEOF(err) && g.footnote > 0 {
		g.remark("from line %d on there may be notes under the table, which are loaded; to leave them out, give the sync a filter", g.footnote)
		g.footnote = 0
	}
	if err != nil {
		return err
	}
	g.watchForFootnote(record)
	fields := record.Fields
	if !g.isSheet && (len(fields) < g.least || len(fields) > g.most || filledWidth(fields) > len(g.Columns)) {
		return g.ragged(record)
	}
	if g.isSheet && len(fields) > mostColumns {
		return tooManyColumns(record.Line)
	}
	for g.isSheet && len(g.Columns) < len(fields) {
		g.addColumn("", nil)
	}
	into.Line, into.Cells = record.Line, into.Cells[:0]
	for len(g.sums) < len(g.Columns) {
		g.sums = append(g.sums, infer.Sum{})
	}
	for i, field := range fields[:min(len(fields), len(g.Columns))] {
		cell := infer.Cell{Text: field.Text, Form: infer.Written}
		if g.isSheet {
			if cell.Text = trimmed(field); storedNumber.Match(cell.Text) {
				cell.Form = infer.Literal
			}
		}
		if len(cell.Text) == 0 || isOneOf(cell.Text, g.hints.NullIf) {
			cell = infer.Cell{}
		} else if !g.hints.KeepTotals {
			g.sums[i].Add(cell.Text)
		}
		into.Cells = append(into.Cells, cell)
	}
	return nil
}

func (g *grid) watchForFootnote(record *Record) {
	if afterGap := g.lastLine > 0 && record.Line > g.lastLine+1; g.least > 1 && (afterGap || g.footnote > 0) {
		g.footnote = cmp.Or(g.footnote, record.Line)
		if filled, _ := census(sampled{Record: *record}); filled > 1 {
			g.footnote = 0
		}
	}
	g.lastLine = record.Line
}

func (g *grid) ragged(record *Record) *RowError {
	reason := fmt.Sprintf("expected %d fields and found %d", len(g.Columns), len(record.Fields))
	if len(record.Fields) > len(g.Columns) {
		reason += fmt.Sprintf("; a value with %q in it needs quotes", g.Delimiter)
	}
	var texts [][]byte
	for _, field := range record.Fields {
		texts = append(texts, field.Text)
	}
	return &RowError{Line: record.Line, Reason: reason, Text: string(bytes.Join(texts, []byte(g.Delimiter)))}
}

// isHeader finds the seams of files that were joined.
func (g *grid) isHeader(record *Record) bool {
	return len(g.header) > 1 && len(record.Fields) >= len(g.header) &&
		slices.EqualFunc(record.Fields[:len(g.header)], g.header, func(a, b Field) bool { return bytes.Equal(a.Text, b.Text) })
}
