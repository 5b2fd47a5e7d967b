package expr

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/millrace/millrace/internal/fault"
)

// Type is the type of a variable or of a grid's column. The history stores
// these numbers, so they never change.
type Type uint8

// The types.
const (
	Text Type = iota
	Number
	DateTime
	Grid
)

func (t Type) String() string { return [...]string{"TEXT", "NUMBER", "DATETIME", "GRID"}[t] }

// Value is a variable's value. A scalar keeps its text, so that a bare name
// pastes digits that JavaScript would round. Blank text stands for NULL.
// Nobody changes the slices of a value: a new value takes its place.
type Value struct {
	Type    Type       `json:"type,omitempty"`
	Text    string     `json:"text,omitempty"`
	Columns []Column   `json:"columns,omitempty"`
	Rows    [][]string `json:"rows,omitempty"`
	// Pending marks, while a job is checked, a value that only the run will know.
	Pending bool `json:"-"`
	// Lost marks, in a resumed run, a value that the history did not keep.
	Lost  bool  `json:"lost,omitempty"`
	Taint Taint `json:"taint,omitzero"`
}

// Column is a column of a grid.
type Column struct {
	Name string `json:"name"`
	Type Type   `json:"type,omitempty"`
}

var decimal = regexp.MustCompile(`^[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d{1,4})?$`)

// IsNumber reports whether text is a number as both SQL and JavaScript write it.
func IsNumber(text string) bool { return decimal.MatchString(text) }

// Parse makes a scalar of the type. Any type can be blank.
func (t Type) Parse(text string) (Value, error) {
	if t == Text {
		return Value{Text: text}, nil
	}
	value := Value{Type: t, Text: strings.TrimSpace(text)}
	switch {
	case t == Grid:
		return value, errors.New("is a GRID, which takes rows and not one value")
	case value.Text == "":
	case t == Number && !IsNumber(value.Text):
		return value, fmt.Errorf("is a NUMBER, and %q is not one", text)
	case t == DateTime:
		if _, ok := ParseTime(value.Text); !ok {
			return value, fmt.Errorf("is a DATETIME, and %q is not one: write 2026-01-31 or 2026-01-31 23:59:00", text)
		}
	}
	return value, nil
}

// A grid is held in memory, and stored in the history as one value.
const (
	MaxGridRows  = 1_000_000
	MaxGridBytes = 512 << 20
)

// CellSize is what a cell counts towards MaxGridBytes. A blank one takes memory too.
func CellSize(text string) int { return len(text) + 16 }

func checkGridSize(rows [][]string, columns int) error {
	const advice = "keep that much in a table"
	if len(rows) > MaxGridRows {
		return fmt.Errorf("would have more than the %d rows that a grid holds: %s", MaxGridRows, advice)
	}
	size := len(rows) * columns * CellSize("")
	for _, row := range rows {
		for _, text := range row {
			size += len(text)
		}
	}
	if size > MaxGridBytes {
		return fmt.Errorf("would be larger than the %d MiB that a grid holds: %s", MaxGridBytes>>20, advice)
	}
	return nil
}

// WithRows returns a grid with the same columns and other rows. Short rows are
// padded with blanks.
func (v Value) WithRows(rows [][]string) (Value, error) {
	if v.Type != Grid {
		return v, fmt.Errorf("is a %s, not a GRID", v.Type)
	}
	if err := checkGridSize(rows, len(v.Columns)); err != nil {
		return v, err
	}
	grid := Value{Type: Grid, Columns: v.Columns, Rows: make([][]string, len(rows))}
	for r, row := range rows {
		grid.Rows[r] = make([]string, len(v.Columns))
		for c, text := range row {
			if c >= len(v.Columns) {
				if text == "" {
					continue
				}
				return v, fmt.Errorf("has the columns [%s], and row %d has %d cells", strings.Join(v.ColumnNames(), ", "), r+1, len(row))
			}
			cell, err := v.Columns[c].Type.Parse(text)
			if err != nil {
				return v, fmt.Errorf("has a column %q that %w (row %d)", v.Columns[c].Name, err, r+1)
			}
			grid.Rows[r][c] = cell.Text
		}
	}
	return grid, nil
}

// ColumnNames lists a grid's columns.
func (v Value) ColumnNames() []string {
	names := make([]string, len(v.Columns))
	for i, column := range v.Columns {
		names[i] = column.Name
	}
	return names
}

// Column finds a grid's column: exactly, or else in another case.
func (v Value) Column(name string) (int, error) {
	names := v.ColumnNames()
	i := IndexName(names, name)
	if i < 0 {
		return 0, fmt.Errorf("the grid has no column %q%s", name, fault.Suggest(name, names))
	}
	return i, nil
}

// IndexName finds a name exactly, or else in another case, or gives -1.
func IndexName(names []string, name string) int {
	if i := slices.Index(names, name); i >= 0 {
		return i
	}
	return slices.IndexFunc(names, func(other string) bool { return strings.EqualFold(other, name) })
}
