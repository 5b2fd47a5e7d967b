package datafile

import (
	"fmt"
	"slices"
	"strings"

	"github.com/millrace/millrace/internal/change"
)

// csvEncoder fails on a value that the format has no way to write.
type csvEncoder struct {
	speller
	marks
	columns   []change.Column
	keepEmpty bool
	// breaks are the marks that would end a field without quotes.
	breaks  []string
	escaper *strings.Replacer
}

func newCSVEncoder(s speller, f Format, columns []change.Column) (*csvEncoder, error) {
	m, err := f.marks()
	e := &csvEncoder{speller: s, marks: m, columns: columns, keepEmpty: f.KeepEmpty}
	e.breaks = slices.DeleteFunc([]string{m.field, m.record, "\r"}, func(mark string) bool { return mark == "" })
	if m.record == "\r\n" {
		e.breaks = append(e.breaks, "\n")
	}
	var pairs []string
	switch {
	case m.quote != "" && m.escape != "":
		pairs = []string{m.quote, m.escape + m.quote, m.escape, m.escape + m.escape}
	case m.quote != "":
		pairs = []string{m.quote, m.quote + m.quote}
	case m.escapeUnenclosed != "":
		for _, mark := range slices.Concat([]string{"\r\n", m.escapeUnenclosed}, e.breaks) {
			pairs = append(pairs, mark, m.escapeUnenclosed+mark)
		}
	}
	e.escaper = strings.NewReplacer(pairs...)
	return e, err
}

func (e *csvEncoder) appendHeader(out []byte) (_ []byte, err error) {
	names := make(change.Rows, len(e.columns))
	for i, column := range e.columns {
		names[i].AddString(column.Name)
	}
	return e.appendRow(out, names, 0)
}

func (e *csvEncoder) appendRow(out []byte, rows change.Rows, row int) ([]byte, error) {
	for c := range rows {
		if c > 0 {
			out = append(out, e.field...)
		}
		v := &rows[c]
		if v.States[row] == change.Null {
			if len(e.nulls) > 0 {
				out = append(out, e.nulls[0]...)
			} else if e.keepEmpty {
				return out, fmt.Errorf("column %s: NULL would be read as empty text; set nullIf, or turn emptyFieldAsNull on", e.columns[c].Name)
			}
			continue
		}
		text := e.text(v, row)
		breaks := slices.ContainsFunc(e.breaks, func(mark string) bool { return strings.Contains(text, mark) })
		switch isText := v.Type.Layout() == change.InBytes; {
		case e.quote != "" && (isText || breaks):
			out = append(append(append(out, e.quote...), e.escaper.Replace(text)...), e.quote...)
		case breaks && e.escapeUnenclosed == "":
			return out, fmt.Errorf("column %s: %s holds a delimiter; set fieldOptionallyEnclosed", e.columns[c].Name, excerpt([]byte(text)))
		case text == "" && !e.keepEmpty:
			return out, fmt.Errorf("column %s: empty text would be read as NULL; set fieldOptionallyEnclosed, or turn emptyFieldAsNull off", e.columns[c].Name)
		default:
			out = append(out, e.escaper.Replace(text)...)
		}
	}
	return append(out, e.record...), nil
}
