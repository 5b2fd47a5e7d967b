package datafile

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/millrace/millrace/internal/change"
)

// Match says how a record's fields find their columns.
type Match uint8

// The ways to match. By name, CSV needs a Header.
const (
	ByPosition Match = iota
	ByName
	ByNameInAnyCase
)

// Target is the table that records are meant for.
type Target struct {
	Columns []Column
	Match   Match
	// Truncate cuts text that is longer than its column allows.
	Truncate bool
	// Unfit is the warehouse's dialect.Dialect.Unfit.
	Unfit func(v *change.Vector, report func(row int, reason string))
}

// Batch gathers one file's records as typed columns.
type Batch struct {
	target     Target
	format     Format
	notes      *Notes
	converters []converter
	// places gives the column of a name.
	places map[string]int
	// header gives the column of each field of CSV, or -1, once it has been read.
	header []int
	fields []Field

	rows  change.Rows
	lines []int
	// unfit says why a row must be left out.
	unfit map[int]string
}

// NewBatch takes a format that has passed Check.
func NewBatch(target Target, format Format, notes *Notes) *Batch {
	b := &Batch{target: target, format: format, notes: notes, places: map[string]int{}, unfit: map[int]string{}}
	layouts, _ := format.layouts()
	for i, column := range target.Columns {
		empty := change.Vector{Type: column.Type}
		b.converters = append(b.converters, converter{
			Column: column, format: &b.format, truncate: target.Truncate, trial: empty,
			moments: newMomentReader(column.Type.Kind, layouts[column.Type.Kind]),
		})
		b.rows, b.places[b.fold(column.Name)] = append(b.rows, empty), i
	}
	return b
}

func (b *Batch) fold(name string) string {
	if b.target.Match == ByNameInAnyCase {
		return strings.ToLower(name)
	}
	return name
}

// Full reports that it is time to Take the rows.
func (b *Batch) Full() bool {
	const mostRows, mostBytes = 2048, 8 << 20
	return len(b.lines) >= mostRows || b.rows.Size() >= mostBytes
}

// Add takes a record. Whether it fits shows at Take; an error here is final.
func (b *Batch) Add(record *Record) *RowError {
	if b.format.Type == CSV && b.format.Header && b.header == nil {
		return b.readHeader(record)
	}
	row := len(b.lines)
	b.lines = append(b.lines, record.Line)
	fields, unfit := b.arrange(record)
	if unfit != "" {
		b.unfit[row] = unfit
		b.rows.AddState(change.Null)
		return nil
	}
	for i := range b.converters {
		c := &b.converters[i]
		switch note, unfit := c.add(&b.rows[i], fields[i]); {
		case unfit != "":
			b.refuse(row, i, unfit)
			b.rows[i].AddState(change.Null)
		case note != "":
			b.notes.add(Note{What: note, Column: c.Name, Line: record.Line})
		}
	}
	return nil
}

func (b *Batch) refuse(row, column int, reason string) {
	b.unfit[row] = cmp.Or(b.unfit[row], "column "+b.converters[column].Name+": "+reason)
}

// Take empties the batch. It gives emit the rows that fit, which are valid only
// during the call, and the others in order of line.
func (b *Batch) Take(emit func(change.Rows, []*RowError) error) error {
	for i := range b.rows {
		b.target.Unfit(&b.rows[i], func(row int, reason string) { b.refuse(row, i, reason) })
	}
	good := b.rows
	var bad []*RowError
	for _, row := range slices.Sorted(maps.Keys(b.unfit)) {
		bad = append(bad, &RowError{Line: b.lines[row], Reason: b.unfit[row]})
	}
	if len(bad) > 0 {
		good = make(change.Rows, len(b.rows))
		for i := range good {
			good[i].Type = b.rows[i].Type
		}
		for row := range b.lines {
			if b.unfit[row] == "" {
				good.AddFrom(b.rows, row)
			}
		}
	}
	err := emit(good, bad)
	b.rows.Reset()
	b.lines = b.lines[:0]
	clear(b.unfit)
	return err
}

func (b *Batch) readHeader(record *Record) *RowError {
	b.header = []int{}
	if b.target.Match == ByPosition {
		return nil
	}
	for _, field := range record.Fields {
		place, found := b.places[b.fold(strings.TrimSpace(string(field.Text)))]
		if !found {
			place = -1
			b.notes.add(Note{What: "names in the header that no column has", Line: record.Line})
		} else if slices.Contains(b.header, place) {
			return &RowError{Line: record.Line, Reason: "the header has " + excerpt(field.Text) + " twice", Final: true}
		}
		b.header = append(b.header, place)
	}
	if slices.Max(b.header) < 0 {
		return &RowError{Line: record.Line, Reason: "the header names none of the table's columns; check skipHeader and fieldDelimiter", Final: true}
	}
	return nil
}

// arrange gives a field for each column, or says why it cannot.
func (b *Batch) arrange(record *Record) (_ []Field, unfit string) {
	byName, want := b.target.Match != ByPosition, len(b.converters)
	if !byName && len(record.Fields) == want {
		return record.Fields, ""
	}
	b.fields = b.fields[:0]
	for range want {
		b.fields = append(b.fields, Field{Null: true})
	}
	if byName && b.format.Type != CSV {
		return b.fields, b.spread(record)
	}
	if byName {
		want = len(b.header)
	}
	switch have := len(record.Fields); {
	case have == want:
	case have == 1 && len(record.Fields[0].Text) == 0 && !b.format.Ragged:
		return nil, "the line is blank; set skipBlankLines"
	case !b.format.Ragged:
		return nil, fmt.Sprintf("expected %d fields and found %d; check fieldDelimiter, fieldOptionallyEnclosed and loadColumns", want, have)
	case have < want:
		b.notes.add(Note{What: "rows with too few fields, filled with NULL", Line: record.Line})
	default:
		b.notes.add(Note{What: "rows with too many fields, the rest left out", Line: record.Line})
	}
	for i, field := range record.Fields[:min(want, len(record.Fields))] {
		if !byName {
			b.fields[i] = field
		} else if place := b.header[i]; place >= 0 {
			b.fields[place] = field
		}
	}
	return b.fields, ""
}

// spread deals a document's members out to the columns.
func (b *Batch) spread(record *Record) (unfit string) {
	document, matched := record.Fields[0].Text, false
	if document[0] != '{' {
		return "matchByColumnName needs an object, not " + excerpt(document) + "; check stripOuterArray"
	}
	for key, value := range members(document) {
		place, found := b.places[b.fold(string(unquote(key)))]
		if !found {
			continue
		}
		if b.fields[place].IsJSON {
			return "two keys match the column " + b.converters[place].Name + "; match case-sensitively"
		}
		b.fields[place], matched = Field{Text: value, IsJSON: true, Null: isNull(value)}, true
	}
	if !matched {
		return "none of its keys names a column; check the names, and matchByColumnName for their case"
	}
	return ""
}
