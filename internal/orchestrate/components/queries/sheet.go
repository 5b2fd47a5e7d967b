package queries

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/millrace/millrace/internal/change"
	"github.com/millrace/millrace/internal/datafile"
	"github.com/millrace/millrace/internal/datafile/infer"
	"github.com/millrace/millrace/internal/expr"
)

const (
	rowID = "RowId"
	// sheetBatch is how many rows of a sheet are staged at once.
	sheetBatch = 2048
)

// sheet is a worksheet as a table. Only its cells tell the columns' types, so
// it is read twice.
type sheet struct {
	book      *datafile.Workbook
	name      string
	within    datafile.CellRange
	hasHeader bool
	// columns start with rowID.
	columns []change.Column
}

// A workbook stores numbers in one way, whatever its locale shows.
var sheetStyle = infer.Style{Decimal: infer.Point}

func (sh *sheet) survey(ctx context.Context) error {
	var header []string
	var profiles []infer.Profile
	err := sh.each(ctx, func(record *datafile.Record, isHeader bool) error {
		profiles = append(profiles, make([]infer.Profile, max(0, len(record.Fields)-len(profiles)))...)
		for i, field := range record.Fields {
			if isHeader {
				header = append(header, strings.TrimSpace(string(field.Text)))
			} else {
				profiles[i].See(cellOf(field), record.Line)
			}
		}
		return nil
	})
	width := len(profiles)
	if sh.within.Right > 0 { // a query may name a column of the range that is empty today
		width = sh.within.Right - max(sh.within.Left, 1) + 1
	}
	sh.columns = []change.Column{{Name: rowID, Type: change.Type{Kind: change.Int64}}}
	for i := range width {
		column := change.Column{Name: sh.letters(i + 1)}
		if i < len(header) && header[i] != "" {
			column.Name = header[i]
		}
		for wanted, n := column.Name, 2; expr.IndexName(change.Names(sh.columns), column.Name) >= 0; n++ {
			column.Name = fmt.Sprint(wanted, "_", n)
		}
		if i < len(profiles) && profiles[i].HasValues() {
			column.Type, _ = profiles[i].Type(sheetStyle)
		}
		sh.columns = append(sh.columns, column)
	}
	return err
}

// letters are those of the sheet's column that has an index in columns.
func (sh *sheet) letters(index int) string {
	return datafile.ColumnLetters(max(sh.within.Left, 1) + index - 1)
}

// cellOf keeps text such as 1,234 or $5 from being taken for a number.
func cellOf(field datafile.Field) infer.Cell {
	switch text := string(field.Text); {
	case field.Null:
		return infer.Cell{}
	case expr.IsNumber(text), text == "TRUE", text == "FALSE":
		return infer.Cell{Text: field.Text, Form: infer.Written}
	}
	return infer.Cell{Text: field.Text, Form: infer.String}
}

// read is a source.Part.
func (sh *sheet) read(ctx context.Context, emit func(change.Rows) error) error {
	rows, values := change.NewRows(sh.columns), make([]infer.Reader, len(sh.columns))
	for i := range values {
		values[i].Style = sheetStyle
	}
	err := sh.each(ctx, func(record *datafile.Record, isHeader bool) error {
		if isHeader {
			return nil
		}
		rows[0].AddWord(int64(record.Line))
		for i := 1; i < len(rows); i++ {
			if i > len(record.Fields) || record.Fields[i-1].Null {
				rows[i].AddState(change.Null)
			} else {
				values[i].Add(&rows[i], cellOf(record.Fields[i-1]))
			}
		}
		if rows.Len() < sheetBatch {
			return nil
		}
		defer rows.Reset()
		return emit(rows)
	})
	if err != nil {
		return err
	}
	return emit(rows)
}

func (sh *sheet) each(ctx context.Context, visit func(record *datafile.Record, isHeader bool) error) error {
	records, err := sh.book.Sheet(sh.name, sh.within)
	if err != nil {
		return err
	}
	defer records.Close()
	for isHeader := sh.hasHeader; ctx.Err() == nil; isHeader = false {
		record, err := records.Next()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return fmt.Errorf("sheet %s: %w", sh.name, err)
		}
		if err := visit(record, isHeader); err != nil {
			return err
		}
	}
	return context.Cause(ctx)
}
