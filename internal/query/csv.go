package query

import (
	"bytes"
	"io"
	"regexp"

	"github.com/millrace/millrace/internal/change"
)

// CSV writes NULL as nothing and the empty string as "", a difference that encoding/csv cannot make.
type CSV struct {
	Out io.Writer
	// ForSpreadsheet puts ' before each text that one would take for a formula.
	ForSpreadsheet bool

	line, text []byte
}

// Heading writes the columns' names.
func (w *CSV) Heading(columns []change.Column) error {
	heading := make(change.Rows, len(columns))
	for i, c := range columns {
		heading[i].AddString(c.Name)
	}
	if w.ForSpreadsheet {
		if _, err := io.WriteString(w.Out, "\ufeff"); err != nil { // or Excel assumes a code page
			return err
		}
	}
	return w.Write(heading, heading.Len())
}

// Write writes the first count rows.
func (w *CSV) Write(rows change.Rows, count int) error {
	for row := range count {
		w.line = w.line[:0]
		for c := range rows {
			if c > 0 {
				w.line = append(w.line, ',')
			}
			if rows[c].States[row] != change.Null {
				w.text = rows[c].AppendText(w.text[:0], row)
				w.addField(w.text)
			}
		}
		w.line = append(w.line, '\n')
		if _, err := w.Out.Write(w.line); err != nil {
			return err
		}
	}
	return nil
}

var (
	// Where the separator is ; or a tab, a cell starts after those too, whatever the quotes.
	formula = regexp.MustCompile(`(^|[;\t\r\n])([\s\p{Z}"]*[-=+@＝＋－＠])`)
	number  = regexp.MustCompile(`^-?\d+(\.\d+)?([eE][-+]?\d+)?$`)
)

func (w *CSV) addField(text []byte) {
	if w.ForSpreadsheet && bytes.ContainsAny(text, "-=+@＝＋－＠") && !number.Match(text) {
		text = formula.ReplaceAll(text, []byte("$1'$2"))
	}
	if len(text) > 0 && !bytes.ContainsAny(text, ",\"\r\n") {
		w.line = append(w.line, text...)
		return
	}
	w.line = append(append(w.line, '"'), bytes.ReplaceAll(text, []byte(`"`), []byte(`""`))...)
	w.line = append(w.line, '"')
}
