package cli

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"

	"github.com/millrace/millrace/internal/change"
	"github.com/millrace/millrace/internal/fault"
	"github.com/millrace/millrace/internal/query"
)

// format starts printing a result. A bufio.Writer keeps its first error, so
// the writers check only their last write.
type format func(out *bufio.Writer, columns []change.Column) resultWriter

// resultWriter prints a query's rows as they come.
type resultWriter interface {
	write(rows change.Rows) error
	end() error
}

var formats = map[string]format{"table": startTable, "csv": startCSV, "json": startJSON}

// noResult is what each format prints for a script that has no result.
var noResult = map[string]string{"table": "Done.\n", "json": "[]\n"}

func namesOf(columns []change.Column) []string {
	names := make([]string, len(columns))
	for i, c := range columns {
		names[i] = c.Name
	}
	return names
}

type tableWriter struct {
	*table
	rows int64
}

func startTable(out *bufio.Writer, columns []change.Column) resultWriter {
	t := newTable(out, namesOf(columns)...)
	for i, c := range columns {
		t.right[i] = query.IsNumber(c.Type)
	}
	return &tableWriter{table: t}
}

func (w *tableWriter) write(rows change.Rows) error {
	for row := range rows.Len() {
		cells := make([]string, len(rows))
		for c := range rows {
			if cells[c] = rows[c].Text(row); rows[c].States[row] == change.Null {
				cells[c] = "NULL"
			}
		}
		w.add(cells...)
		w.rows++
	}
	return w.err
}

func (w *tableWriter) end() error {
	if err := w.flush(); err != nil {
		return err
	}
	_, err := fmt.Fprintf(w.out, "(%s)\n", count(w.rows, "row"))
	return err
}

type csvWriter struct{ query.CSV }

func startCSV(out *bufio.Writer, columns []change.Column) resultWriter {
	w := &csvWriter{query.CSV{Out: out}}
	_ = w.Heading(columns)
	return w
}

func (w *csvWriter) write(rows change.Rows) error { return w.Write(rows, rows.Len()) }

func (*csvWriter) end() error { return nil }

// jsonWriter writes an array with an object on each line.
type jsonWriter struct {
	out     *bufio.Writer
	keys    []string
	started bool
	text    []byte
	line    bytes.Buffer
	encoder *json.Encoder // onto line
}

func startJSON(out *bufio.Writer, columns []change.Column) resultWriter {
	w := &jsonWriter{out: out, keys: namesOf(columns)}
	// A reader would keep only one of two equal keys.
	for i, c := range columns {
		if slices.Contains(w.keys[:i], c.Name) {
			unique := c.Name
			for n := 2; slices.Contains(w.keys, unique); n++ {
				unique = fmt.Sprintf("%s_%d", c.Name, n)
			}
			w.keys[i] = unique
		}
	}
	w.encoder = json.NewEncoder(&w.line)
	w.encoder.SetEscapeHTML(false)
	return w
}

func (w *jsonWriter) write(rows change.Rows) (err error) {
	for row := range rows.Len() {
		w.line.Reset()
		if w.started {
			w.line.WriteString(",\n{")
		} else {
			w.line.WriteString("[\n{")
		}
		w.started = true
		for c := range rows {
			if c > 0 {
				w.line.WriteByte(',')
			}
			w.addString(w.keys[c])
			w.line.WriteByte(':')
			w.addValue(&rows[c], row)
		}
		w.line.WriteByte('}')
		_, err = w.out.Write(w.line.Bytes())
	}
	return err
}

var jsonNumber = regexp.MustCompile(`^-?(0|[1-9]\d*)(\.\d+)?(e[-+]?\d+)?$`)

// addValue writes numbers with all their digits. What JSON has no form for,
// such as NaN, becomes a string.
func (w *jsonWriter) addValue(v *change.Vector, row int) {
	w.text = v.AppendText(w.text[:0], row)
	switch kind := v.Type.Kind; {
	case v.States[row] == change.Null:
		w.line.WriteString("null")
	case kind == change.Bool, query.IsNumber(v.Type) && jsonNumber.Match(w.text):
		w.line.Write(w.text)
	case kind == change.JSON && json.Compact(&w.line, w.text) == nil:
	default:
		w.addString(string(w.text))
	}
}

func (w *jsonWriter) addString(text string) {
	_ = w.encoder.Encode(text) // a string always encodes
	w.line.Truncate(w.line.Len() - len("\n"))
}

func (w *jsonWriter) end() error {
	closing := "[]\n"
	if w.started {
		closing = "\n]\n"
	}
	_, err := w.out.WriteString(closing)
	return err
}

// rowPrinter starts a result when it first knows the columns.
type rowPrinter struct {
	out    *bufio.Writer
	start  format
	result resultWriter
}

func (p *rowPrinter) write(columns []change.Column, rows change.Rows) error {
	if p.result == nil {
		p.result = p.start(p.out, columns)
	}
	return p.result.write(rows)
}

func (p *rowPrinter) end(columns []change.Column) error {
	if p.result == nil {
		p.result = p.start(p.out, columns)
	}
	return p.result.end()
}

func formatNamed(name string) (format, error) {
	start, known := formats[name]
	if !known {
		return nil, fault.Usagef("--format %q is unknown; choose from table, csv, json", name)
	}
	return start, nil
}
