package merge

import (
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"slices"

	"github.com/millrace/millrace/internal/change"
	"github.com/millrace/millrace/internal/lists"
	"github.com/millrace/millrace/internal/sink"
)

// The marks are the columns that we add to a replica. Their names need no quotes.
const (
	loadedAt    = "_mr_loaded_at"
	deleted     = "_mr_deleted"
	validFrom   = "_mr_valid_from"
	validTo     = "_mr_valid_to"
	order       = "_mr_order"
	operation   = "_mr_op"
	committedAt = "_mr_committed_at"
	transaction = "_mr_tx"
	before      = "_mr_before"
	unchanged   = "_mr_unchanged"
	// rowID is only in a cloud warehouse, and no part of a layout's columns.
	rowID = "_mr_row"
)

// Columns that exist only during a statement or two start with scratch, which
// no replica column does.
const (
	scratch = "_mr_scratch_"
	rank    = scratch + "rank"
	removal = scratch + "removal"
)

var marksOf = map[sink.WriteMode][]change.Column{
	sink.Mirror:     columnsOf(instantType, loadedAt),
	sink.SoftDelete: slices.Concat(columnsOf(boolType, deleted), columnsOf(instantType, loadedAt)),
	sink.History:    slices.Concat(columnsOf(instantType, validFrom, validTo), columnsOf(textType, order), columnsOf(instantType, loadedAt)),
	sink.Log: slices.Concat(columnsOf(textType, operation, order, transaction), columnsOf(change.Type{Kind: change.JSON}, before),
		columnsOf(textType, unchanged), columnsOf(instantType, committedAt, loadedAt)),
}

func markNames() []string {
	names := []string{rowID}
	for _, marks := range marksOf {
		for _, c := range marks {
			names = append(names, c.Name)
		}
	}
	return names
}

// Within one order, a recopy's marker sorts first, then its rows, then the
// changes of a transaction that stands at the very same place.
const (
	markerRank = iota
	copyRank
	changeRank
)

func orderText(o change.Order, rank uint64) string {
	var text [96]byte
	var rankBytes [8]byte
	binary.BigEndian.PutUint64(rankBytes[:], rank)
	return string(hex.AppendEncode(append(hex.AppendEncode(text[:0], []byte(o)), ':'), rankBytes[2:]))
}

// layout is a replica table as the warehouse has it: the shape's columns under
// their target names, then the marks.
type layout struct {
	relation
	shape sink.Shape
	key   []int
}

func layoutOf(name change.Name, shape sink.Shape) layout {
	l := layout{relation: relation{name: name}, shape: shape}
	for _, c := range shape.Columns {
		l.columns = append(l.columns, change.Column{Name: c.Target, Type: c.Type})
	}
	l.columns = append(l.columns, marksOf[shape.Write]...)
	for _, name := range shape.Key {
		l.key = append(l.key, shape.Index(name))
	}
	return l
}

// requireKey refuses a write mode that has to tell one row from another.
func (l layout) requireKey() error {
	if len(l.key) == 0 && (l.shape.Write == sink.SoftDelete || l.shape.Write == sink.History) {
		return fmt.Errorf("writing it as %s needs a key; give it one, or write it as mirror or log", l.shape.Write)
	}
	return nil
}

// column gives a mark too, as a column that has always been there.
func (l layout) column(i int) sink.Column {
	if i < len(l.shape.Columns) {
		return l.shape.Columns[i]
	}
	return sink.Column{Column: l.columns[i], Former: l.columns[i].Name}
}

func (l layout) pick(indexes []int) []change.Column {
	return lists.Map(indexes, func(i int) change.Column { return l.columns[i] })
}

// live returns the positions of the columns that the source still has.
func (l layout) live() []int {
	var indexes []int
	for i, c := range l.shape.Columns {
		if !c.Dropped {
			indexes = append(indexes, i)
		}
	}
	return indexes
}

// current is the condition that a row of t stands for one that the source has.
func (l layout) current() string {
	switch l.shape.Write {
	case sink.SoftDelete:
		return "NOT t." + deleted
	case sink.History:
		return "t." + validTo + " IS NULL"
	default:
		return "TRUE"
	}
}
