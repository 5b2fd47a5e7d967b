package unittest

import (
	"errors"
	"io"
	"os"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/millrace/millrace/internal/datafile"
	"github.com/millrace/millrace/internal/fault"
	"github.com/millrace/millrace/internal/yamlfile"
)

// table is rows that a case gives or expects.
type table struct {
	// name is as it was written; parts are its database, schema and table.
	name  string
	parts [3]string
	// query is set in place of the parts.
	query string
	line  int

	// columns have their declared types, or blanks.
	columns yamlfile.Map[string]
	rows    []row
	// hasRows tells an empty list from none.
	hasRows, ordered bool
}

// row has a cell for each column, and knows where it was written.
type row struct {
	file  string
	line  int
	cells []cell
}

type tableKeys struct {
	Columns yamlfile.Map[string]          `yaml:"columns"`
	Rows    yamlfile.Located[[]yaml.Node] `yaml:"rows"`
	CSV     yamlfile.Text                 `yaml:"csv"`
	Ordered bool                          `yaml:"ordered"`
}

type queryKeys struct {
	SQL string `yaml:"sql"`
	tableKeys
}

// namedTable also takes a bare list for rows, and a bare path for csv.
func (r reader) namedTable(entry yamlfile.Entry[yaml.Node]) (_ *table, err error) {
	t := &table{name: entry.Key, line: entry.Line}
	parts := splitName(entry.Key)
	if len(parts) > len(t.parts) || slices.Contains(parts, "") {
		return nil, r.errorf(entry.Line, "write a table's name as TABLE, SCHEMA.TABLE or DATABASE.SCHEMA.TABLE")
	}
	copy(t.parts[len(t.parts)-len(parts):], parts)
	var keys tableKeys
	switch node := &entry.Value; node.Kind {
	case yaml.SequenceNode:
		err = yamlfile.Decode(r.file, node, &keys.Rows)
	case yaml.MappingNode:
		err = yamlfile.Decode(r.file, node, &keys)
	default:
		keys.CSV = yamlfile.Text{Value: cellOf(node).text, Line: entry.Line}
	}
	if err != nil {
		return nil, err
	}
	return t, r.fill(t, keys)
}

// splitName cuts at the dots outside double quotes.
func splitName(name string) []string {
	parts, quoted := []string{""}, false
	for _, c := range name {
		switch {
		case c == '"':
			quoted = !quoted
		case c == '.' && !quoted:
			parts = append(parts, "")
		default:
			parts[len(parts)-1] += string(c)
		}
	}
	return parts
}

func (r reader) fill(t *table, keys tableKeys) (err error) {
	t.columns, t.ordered, t.hasRows = slices.Clone(keys.Columns), keys.Ordered, keys.Rows.Line > 0 || keys.CSV.Value != ""
	switch {
	case keys.CSV.Value != "" && keys.Rows.Line > 0:
		return r.errorf(keys.CSV.Line, "give either rows or csv")
	case keys.CSV.Value != "":
		err = r.readCSV(t, keys.CSV)
	default:
		err = r.readRows(t, keys.Rows.Value)
	}
	for i := range t.rows {
		for len(t.rows[i].cells) < len(t.columns) {
			t.rows[i].cells = append(t.rows[i].cells, cell{null: true})
		}
	}
	return err
}

// place finds a column, in any case as DuckDB does, or else adds it.
func (t *table) place(name string, line int) int {
	if i := t.index(name); i >= 0 {
		return i
	}
	t.columns = append(t.columns, yamlfile.Entry[string]{Key: name, Line: line})
	return len(t.columns) - 1
}

func (t *table) index(name string) int {
	return slices.IndexFunc(t.columns, func(c yamlfile.Entry[string]) bool { return strings.EqualFold(c.Key, name) })
}

func (w *row) set(i int, c cell) {
	for len(w.cells) <= i {
		w.cells = append(w.cells, cell{null: true})
	}
	w.cells[i] = c
}

func (r reader) readRows(t *table, nodes []yaml.Node) error {
	listed := len(t.columns)
	for _, node := range nodes {
		w := row{file: r.file, line: node.Line}
		switch node.Kind {
		case yaml.MappingNode:
			var cells yamlfile.Map[yaml.Node]
			if err := yamlfile.Decode(r.file, &node, &cells); err != nil {
				return err
			}
			for _, c := range cells {
				w.set(t.place(c.Key, c.Line), cellOf(&c.Value))
			}
		case yaml.SequenceNode:
			if len(node.Content) != listed {
				return r.errorf(node.Line, "the row has %d values, and columns lists %d; quote a value that holds a comma", len(node.Content), listed)
			}
			for _, item := range node.Content {
				w.cells = append(w.cells, cellOf(item))
			}
		default:
			return r.errorf(node.Line, "write a row as {column: value}, or with columns as [value, value]")
		}
		t.rows = append(t.rows, w)
	}
	return nil
}

// csvFormat is RFC 4180. A field that is empty and has no quotes is NULL.
var csvFormat = datafile.Format{Type: datafile.CSV, Quote: `"`, EscapeUnenclosed: datafile.None, NullIf: []string{}}

func (r reader) readCSV(t *table, named yamlfile.Text) error {
	path, err := r.locate(named)
	if err != nil {
		return err
	}
	file, err := os.Open(r.project.Abs(path))
	if err != nil {
		return r.errorf(named.Line, "%w", err)
	}
	defer file.Close()
	records := datafile.NewReader(file, csvFormat, new(datafile.Notes))
	defer records.Close()
	var places []int
	for {
		record, err := records.Next()
		bad, _ := errors.AsType[*datafile.RowError](err)
		switch {
		case bad != nil:
			return yamlfile.Errorf(path, bad.Line, "%s", strings.Split(bad.Reason, "; ")[0]+"; save the file as CSV in UTF-8")
		case errors.Is(err, io.EOF) && places != nil:
			return nil
		case errors.Is(err, io.EOF):
			return r.errorf(named.Line, "%s has no header: name the columns in its first line", path)
		case err != nil:
			return r.errorf(named.Line, "read %s: %w", path, err)
		}
		// A spreadsheet pads its rows with empty fields, out to the last cell that was ever used.
		for n := len(record.Fields); n > max(len(places), 1) && record.Fields[n-1].Null; n-- {
			record.Fields = record.Fields[:n-1]
		}
		switch {
		case len(places) != 1 && len(record.Fields) == 1 && strings.TrimSpace(string(record.Fields[0].Text)) == "": // a blank line
		case places == nil:
			if places, err = r.readHeader(t, path, record); err != nil {
				return err
			}
		case len(record.Fields) != len(places):
			return yamlfile.Errorf(path, record.Line, "the row has %d fields, and the header %d", len(record.Fields), len(places))
		default:
			w := row{file: path, line: record.Line}
			for i, field := range record.Fields {
				w.set(places[i], cell{text: string(field.Text), null: field.Null})
			}
			t.rows = append(t.rows, w)
		}
	}
}

// readHeader keeps the file's order of columns, and the test's types for them.
func (r reader) readHeader(t *table, path string, header *datafile.Record) (places []int, _ error) {
	declared := t.columns
	t.columns = nil
	for _, field := range header.Fields {
		name := strings.TrimSpace(string(field.Text))
		if name == "" || t.index(name) >= 0 || len(header.Fields) == 1 && strings.ContainsAny(name, ";\t") {
			return nil, yamlfile.Errorf(path, header.Line, "the first line must name each column once, with commas between the names")
		}
		places = append(places, t.place(name, t.line))
	}
	for _, column := range declared {
		i := t.index(column.Key)
		if i < 0 {
			return nil, r.errorf(column.Line, "%s has no column %q%s", path, column.Key, fault.Suggest(column.Key, t.columns.Keys()))
		}
		t.columns[i].Line, t.columns[i].Value = column.Line, column.Value
	}
	return places, nil
}
