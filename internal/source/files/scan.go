package files

import (
	"bytes"
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/zeebo/xxh3"

	"github.com/millrace/millrace/internal/datafile"
	"github.com/millrace/millrace/internal/datafile/infer"
	"github.com/millrace/millrace/internal/fileset"
)

// scan is one pass over a member's records, good and bad.
type scan struct {
	table *datafile.Table
	// partitions are the columns that the member's folders stand for, and
	// constants their cells. They come before the file's own.
	partitions []datafile.Heading
	constants  []infer.Cell
	cells      []infer.Cell

	// records counts those read, and digest stands for their names and values. A
	// file that is packed or saved anew, with the same contents, keeps its digest.
	records int64
	digest  xxh3.Uint128
	salts   []uint64
	spelt   []byte
}

func (s *Source) scan(ctx context.Context, m member, hidden []string, use func(*scan) error) error {
	hints := s.set.Hints
	hints.Hidden = hidden
	return m.folder.Read(ctx, m.Path, func(contents io.Reader) error {
		file, err := datafile.OpenFile(&wholeLines{Reader: contents, left: m.Size}, m.Path, hints)
		if err != nil {
			return err
		}
		defer file.Close()
		sheet := cmp.Or(m.sheet, s.set.Sheet)
		if book := file.Workbook(); book != nil && sheet == "" {
			sheet = slices.Concat(m.sheets, book.Sheets())[0]
		}
		sc := new(scan)
		if sc.table, err = file.Table(sheet); err != nil {
			return err
		}
		if book := file.Workbook(); book != nil && len(m.sheets) > 0 && sheet == m.sheets[0] {
			if others := slices.DeleteFunc(book.Sheets(), func(name string) bool { return slices.Contains(m.sheets, name) }); len(others) > 0 {
				sc.table.Remarks = append(sc.table.Remarks, fmt.Sprintf("sheets that are hidden or hold no table are left out: %s; to read one, set %s", some(others), s.set.Setting("sheet", "NAME")))
			}
		}
		columns, values := fileset.Partitions(m.Path)
		for i, name := range columns {
			if slices.ContainsFunc(sc.columns(), func(h datafile.Heading) bool { return strings.EqualFold(h.Name, name) }) {
				continue
			}
			cell := infer.Cell{Text: []byte(values[i])}
			if values[i] != "" {
				cell.Form = infer.Written
			}
			sc.partitions, sc.constants = append(sc.partitions, datafile.Heading{Name: name}), append(sc.constants, cell)
		}
		return use(sc)
	})
}

func (sc *scan) columns() []datafile.Heading { return slices.Concat(sc.partitions, sc.table.Columns) }

// next gives a row or a bad record. At the end it gives io.EOF.
func (sc *scan) next() (datafile.Row, *datafile.RowError, error) {
	row, err := sc.table.Next()
	if err != nil {
		bad, isBadRow := errors.AsType[*datafile.RowError](err)
		if !isBadRow || bad.Final {
			return datafile.Row{}, nil, err
		}
		sc.count(append(sc.spelt[:0], bad.Text...))
		return datafile.Row{}, bad, nil
	}
	cells := row.Cells
	if len(sc.constants) > 0 {
		sc.cells = append(append(sc.cells[:0], sc.constants...), cells...)
		cells = sc.cells
	}
	if len(sc.salts) < len(cells) {
		for _, h := range sc.columns()[len(sc.salts):] {
			sc.salts = append(sc.salts, xxh3.HashString(strings.ToLower(h.Name)))
		}
	}
	var sum uint64 // which the order of the columns does not change
	for i, cell := range cells {
		if cell.Form != infer.Empty {
			sum += xxh3.HashSeed(cell.Text, sc.salts[i])
		}
	}
	sc.count(binary.LittleEndian.AppendUint64(sc.spelt[:0], sum))
	return datafile.Row{Line: row.Line, Cells: cells}, nil, nil
}

func (sc *scan) count(record []byte) {
	sc.spelt = binary.LittleEndian.AppendUint64(binary.LittleEndian.AppendUint64(record, sc.digest.Hi), sc.digest.Lo)
	sc.records, sc.digest = sc.records+1, xxh3.Hash128(sc.spelt)
}

func (sc *scan) sum() string { return strconv.FormatUint(sc.digest.Lo, 36) }

// wholeLines ends a growing file at the first end of a line after its listed size.
type wholeLines struct {
	io.Reader
	left    int64
	midLine bool
}

func (w *wholeLines) Read(p []byte) (int, error) {
	if w.left <= 0 && !w.midLine {
		return 0, io.EOF
	}
	n, err := w.Reader.Read(p)
	if from := max(w.left-1, 0); int64(n) > from {
		if end := bytes.IndexByte(p[from:n], '\n'); end >= 0 {
			n = int(from) + end + 1
		}
	}
	if w.left -= int64(n); n > 0 {
		w.midLine = p[n-1] != '\n'
	}
	return n, err
}

// blame puts the member's name before an error.
func blame(m member, err error) error {
	if _, hasLine := errors.AsType[*datafile.RowError](err); hasLine {
		return fmt.Errorf("%s %w", m, err)
	}
	return fmt.Errorf("%s: %w", m, err)
}
