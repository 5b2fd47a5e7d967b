package datafile

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/xuri/excelize/v2"

	"github.com/millrace/millrace/internal/bounded"
	"github.com/millrace/millrace/internal/fault"
)

// Workbook is an Excel file in the xlsx format. The packed file is held in
// memory; large sheets are unpacked to the temporary folder and streamed.
type Workbook struct {
	file     *excelize.File
	from1904 bool
}

// OpenWorkbook reads the source to its end. A file that is no workbook gives a
// *RowError, and any other error is the source's.
func OpenWorkbook(source io.Reader) (*Workbook, error) {
	watched := &watchedReader{Reader: source}
	w, err := openWorkbook(watched)
	switch {
	case watched.err != nil:
		return nil, watched.err
	case errors.As(err, new(outsize)), errors.As(err, new(bounded.TooLarge)):
		return nil, &RowError{Line: 1, Final: true, Reason: fmt.Sprintf("cannot be read as a workbook: %v; split it, or save its sheets as CSV", err)}
	case err != nil:
		return nil, &RowError{Line: 1, Final: true, Reason: fmt.Sprintf("cannot be read as a workbook (%v); save it as .xlsx, without a password", err)}
	}
	return w, nil
}

func openWorkbook(source io.Reader) (_ *Workbook, err error) {
	defer recoverDamage(&err)
	packed, err := bounded.ReadAll(source, largestWorkbook)
	if err != nil {
		return nil, err
	}
	if err := checkParts(packed); err != nil {
		return nil, err
	}
	file, err := excelize.OpenReader(bytes.NewReader(packed), excelize.Options{UnzipXMLSizeLimit: largestHeldSheet})
	if err != nil {
		return nil, err
	}
	w := &Workbook{file: file}
	properties, err := file.GetWorkbookProps()
	if w.from1904 = properties.Date1904 != nil && *properties.Date1904; err == nil && len(file.GetSheetList()) == 0 {
		err = errors.New("it has no sheets")
	}
	if err = errors.Join(err, w.markMoments()); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return w, nil
}

// Close removes the temporary files.
func (w *Workbook) Close() error { return w.file.Close() }

// Sheets names the sheets in the order of their tabs, hidden ones too.
func (w *Workbook) Sheets() []string { return w.file.GetSheetList() }

// Hides reports whether a sheet is hidden.
func (w *Workbook) Hides(sheet string) bool {
	visible, _ := w.file.GetSheetVisible(sheet) // it fails only for a malformed name
	return !visible
}

// CellRange is a rectangle of a sheet, counted from 1. Zero leaves a side open.
type CellRange struct{ Left, Top, Right, Bottom int }

var cellRange = regexp.MustCompile(`^([A-Z]{0,3})(\d{0,7})(?::([A-Z]{0,3}|\*)(\d{0,7}|\*))?$`)

// ParseCellRange reads forms such as A5:D20, A5:D*, A5:*, B:D and A5, which is
// all from there on. Blank is the whole sheet.
func ParseCellRange(text string) (r CellRange, _ error) {
	sides := cellRange.FindStringSubmatch(strings.ToUpper(strings.NewReplacer("$", "", " ", "").Replace(text)))
	if sides != nil { // a side that is no number or column is open
		r.Left, _ = excelize.ColumnNameToNumber(sides[1])
		r.Top, _ = strconv.Atoi(sides[2])
		r.Right, _ = excelize.ColumnNameToNumber(sides[3])
		r.Bottom, _ = strconv.Atoi(sides[4])
		r.Left, r.Right = max(r.Left, 0), max(r.Right, 0)
	}
	if sides == nil || r.Right > 0 && r.Right < r.Left || r.Bottom > 0 && r.Bottom < r.Top {
		return r, fault.Usagef("%q is no range of cells; write one such as A5:D20, or A5:D* for all rows from the fifth", text)
	}
	return r, nil
}

// ColumnLetters names a sheet's column, counted from 1.
func ColumnLetters(column int) string {
	letters, _ := excelize.ColumnNumberToName(column) // blank beyond a sheet's last
	return letters
}

// Sheet reads the rows of one sheet. Cells come as text: numbers in full and
// without their format, dates and times in ISO form, TRUE and FALSE, and a
// formula as the result that was saved with it.
type Sheet struct {
	book   *Workbook
	name   string
	within CellRange
	rows   *excelize.Rows
	record Record
	// stored reads the same rows without formats, and has come to storedRow.
	stored    *excelize.Rows
	storedRow int
}

// Sheet opens a sheet, whose name may be in any case.
func (w *Workbook) Sheet(name string, within CellRange) (*Sheet, error) {
	names := w.Sheets()
	i := slices.IndexFunc(names, func(other string) bool { return strings.EqualFold(other, name) })
	if i < 0 {
		return nil, fault.Usagef("the workbook has no sheet %q; choose from %s", name, strings.Join(names, ", "))
	}
	rows, err := w.file.Rows(names[i])
	if err != nil {
		return nil, fmt.Errorf("sheet %s: %w", name, err)
	}
	return &Sheet{book: w, name: names[i], within: within, rows: rows}, nil
}

// Next returns the next row with a value, valid until the next call, or io.EOF.
// Its Line is the row's number. Its Fields go from the left of the range to the
// last cell with a value, and empty cells are Null.
func (s *Sheet) Next() (_ *Record, err error) {
	found, err := s.advance()
	switch {
	case errors.Is(err, excelize.ErrMaxRows):
		return nil, &RowError{Line: excelize.TotalRows + 1, Final: true, Reason: fmt.Sprintf("the sheet has more than %d rows, which is Excel's limit; split it, or save it as CSV", excelize.TotalRows)}
	case err != nil:
		return nil, &RowError{Line: s.record.Line, Reason: "cannot be read as a sheet: " + err.Error(), Final: true}
	case !found:
		return nil, io.EOF
	}
	return &s.record, nil
}

func (s *Sheet) advance() (found bool, err error) {
	defer recoverDamage(&err)
	for (s.within.Bottom == 0 || s.record.Line < s.within.Bottom) && s.rows.Next() {
		s.record.Line++
		cells, err := s.rows.Columns()
		if err == nil && slices.ContainsFunc(cells, isRounded.MatchString) {
			err = s.restoreDigits(cells)
		}
		if err != nil {
			return false, err
		}
		if s.within.Right > 0 {
			cells = cells[:min(len(cells), s.within.Right)]
		}
		cells = cells[min(len(cells), max(s.within.Left-1, 0)):]
		for len(cells) > 0 && cells[len(cells)-1] == "" {
			cells = cells[:len(cells)-1]
		}
		if len(cells) == 0 || s.record.Line < s.within.Top {
			continue
		}
		s.record.Fields = s.record.Fields[:0]
		for _, cell := range cells {
			s.record.Fields = append(s.record.Fields, Field{Text: s.book.cellText(cell), Null: cell == ""})
		}
		return true, nil
	}
	return false, s.rows.Error()
}

// isRounded matches a long whole number that the library has cut to Excel's 15
// digits. Other programs write all of an id's.
var isRounded = regexp.MustCompile(`^-?\d(\.\d+)?E\+\d\d$`)

func (s *Sheet) restoreDigits(cells []string) (err error) {
	if s.stored == nil {
		if s.stored, err = s.book.file.Rows(s.name); err != nil {
			return err
		}
	}
	var stored []string
	for ; err == nil && s.storedRow < s.record.Line && s.stored.Next(); s.storedRow++ {
		stored, err = s.stored.Columns(excelize.Options{RawCellValue: true})
	}
	for i := range min(len(cells), len(stored)) {
		if isRounded.MatchString(cells[i]) {
			cells[i] = stored[i]
		}
	}
	return err
}

// Close leaves the workbook open.
func (s *Sheet) Close() error {
	if s.stored != nil {
		return errors.Join(s.stored.Close(), s.rows.Close())
	}
	return s.rows.Close()
}
