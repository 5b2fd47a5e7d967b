package datafile

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/millrace/millrace/internal/change"
	"github.com/millrace/millrace/internal/datafile/infer"
)

// headSize is how much of a file shows how it is written.
const headSize = 256 << 10

// File is a data file that describes itself, as one that a person has saved. Its
// compression, type, encoding, delimiter and header are found from its contents.
type File struct {
	name   string
	hints  Hints
	reader *Reader
	in     *bufio.Reader
	book   *Workbook
	// longest, if set, takes the place of longestRecord in JSON.
	longest int
	// Type is blank for a file without contents.
	Type string
}

// Table is the rows of a File, or of one of its sheets.
type Table struct {
	// Columns may grow with each row.
	Columns []Heading
	// Delimiter is that of CSV.
	Delimiter string
	HasHeader bool
	// Remarks tell what was found out or left out. They too may grow.
	Remarks []string

	file *File
	next func(*Row) error
	row  Row
	// repeats counts the suffixes that were tried for each name.
	repeats map[string]int
}

// Heading is a column of a Table.
type Heading struct {
	// Name differs from the others in more than case.
	Name string
	// Declared is the type that the file gives it, if it does.
	Declared *change.Type
	// Unnamed says that the header's cell is blank.
	Unnamed bool
	// Outer marks a JSON field that was null at first, and then an object.
	Outer bool
	// Field tells a JSON field from all others, in any file. It is 0 in other types of file.
	Field int
	// Secret says that it has values of a column in Hints.Hidden. That is known after the last row.
	Secret bool
}

// Row has a cell for each of the first Columns.
type Row struct {
	Line  int
	Cells []infer.Cell
}

// OpenFile reads the start of a file. A fault in its contents is a *RowError or a
// usage error, here as in a Table; any other error is the source's.
func OpenFile(source io.Reader, name string, hints Hints) (*File, error) {
	f := &File{name: name, hints: hints, reader: NewReader(source, Format{}, new(Notes))}
	if err := f.open(); err != nil {
		_ = f.Close() // the first error says more
		return nil, f.explain(err)
	}
	return f, nil
}

func (f *File) open() error {
	plain, err := f.reader.decompress(bufio.NewReaderSize(&f.reader.source, bufferSize))
	if err != nil {
		return err
	}
	f.in = bufio.NewReaderSize(plain, headSize)
	head, err := f.in.Peek(headSize)
	_, byName := SplitName(f.name)
	switch {
	case err != nil && !isEOF(err):
		return err
	case len(bytes.Trim(head, "\ufeff \t\r\n")) == 0 && len(head) < headSize:
	case startsWith(f.in, "PAR1\x15"):
		f.Type = Parquet
	case startsWith(f.in, "Obj\x01"):
		f.Type = Avro
	case startsWith(f.in, "\xd0\xcf\x11\xe0"):
		return errors.New("it is a workbook in the old format, or has a password; save it as .xlsx without one")
	case startsWith(f.in, "PK\x03\x04"), cmp.Or(f.hints.Type, byName) == XLSX:
		f.Type = XLSX
		f.book, err = OpenWorkbook(f.in)
		return err
	case f.hints.Type == "" && byName == "" && startsLikeJSON.Match(head):
		f.Type = JSON
	default:
		f.Type = cmp.Or(f.hints.Type, byName, CSV)
	}
	return nil
}

var startsLikeJSON = regexp.MustCompile(`^\x{feff}?\s*(\[\s*)?\{\s*"`)

// Workbook is nil unless the file is one.
func (f *File) Workbook() *Workbook { return f.book }

// Close frees what the file holds. It does not close the source.
func (f *File) Close() error {
	if f.book != nil {
		return errors.Join(f.reader.Close(), f.book.Close())
	}
	return f.reader.Close()
}

// Table opens a sheet of a workbook. Any other file has one table, and no use for the name.
func (f *File) Table(sheet string) (_ *Table, err error) {
	t := &Table{file: f, repeats: map[string]int{}, next: func(*Row) error { return io.EOF }}
	switch f.reader.format.Type = f.Type; f.Type {
	case "":
	case XLSX:
		err = t.openSheet(sheet)
	case Parquet, Avro:
		err = t.openDeclared()
	case JSON:
		err = t.openJSON()
	default:
		err = t.openCSV()
	}
	if isEOF(err) {
		return t, nil
	}
	return t, f.explain(err)
}

// Next returns a row that is valid until the next call, or io.EOF. It may be
// called again after a *RowError that is not Final.
func (t *Table) Next() (*Row, error) {
	if err := t.next(&t.row); err != nil {
		return nil, t.file.explain(err)
	}
	if len(t.Columns) > mostColumns {
		return nil, tooManyColumns(t.row.Line)
	}
	return &t.row, nil
}

func (t *Table) remark(format string, args ...any) {
	t.Remarks = append(t.Remarks, fmt.Sprintf(format, args...))
}

// addColumn gives a blank or repeated name a usable one, which is none of those to come.
func (t *Table) addColumn(written string, toCome []string) {
	h := Heading{Name: written, Unnamed: written == ""}
	h.Secret = slices.ContainsFunc(t.file.hints.Hidden, func(name string) bool { return strings.EqualFold(name, written) })
	if h.Unnamed {
		h.Name = "column_" + strconv.Itoa(len(t.Columns)+1)
	}
	isTaken := func(name string) bool {
		return slices.ContainsFunc(t.Columns, func(other Heading) bool { return strings.EqualFold(other.Name, name) }) ||
			name != written && slices.ContainsFunc(toCome, func(other string) bool { return strings.EqualFold(other, name) })
	}
	for wanted := h.Name; isTaken(h.Name); t.repeats[wanted]++ {
		h.Name = wanted + "_" + strconv.Itoa(2+t.repeats[wanted])
	}
	if !h.Unnamed && h.Name != written {
		t.remark("column %d repeats the name %s, and is called %s", len(t.Columns)+1, written, h.Name)
	}
	t.Columns = append(t.Columns, h)
}
