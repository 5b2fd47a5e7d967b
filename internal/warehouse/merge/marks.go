package merge

import (
	"encoding/json"
	"strings"

	"github.com/millrace/millrace/internal/change"
	"github.com/millrace/millrace/internal/sink"
)

// The values of a log's operation mark.
const (
	copyOp     = "copy"
	recopyOp   = "recopy" // a marker: the rows that follow replace all before
	truncateOp = "truncate"
)

var changeOps = [...]string{change.Insert: "insert", change.Update: "update", change.Delete: "delete"}

// rowMarks has the marks of one row, for any write mode. Empty text means NULL.
type rowMarks struct {
	loadedAt       int64
	deleted, ended bool
	// at is when the source committed the row, until when it replaced it.
	at, until                        int64
	order, op, tx, before, unchanged string
}

// addTo appends the marks in the order of marksOf.
func (m *rowMarks) addTo(rows change.Rows, mode sink.WriteMode) {
	switch mode {
	case sink.Mirror:
		rows[0].AddWord(m.loadedAt)
	case sink.SoftDelete:
		rows[0].AddBool(m.deleted)
		rows[1].AddWord(m.loadedAt)
	case sink.History:
		rows[0].AddWord(m.at)
		if !m.ended {
			rows[1].AddState(change.Null)
		} else {
			rows[1].AddWord(m.until)
		}
		rows[2].AddString(m.order)
		rows[3].AddWord(m.loadedAt)
	case sink.Log:
		for i, text := range [...]string{m.op, m.order, m.tx, m.before, m.unchanged} {
			if text == "" {
				rows[i].AddState(change.Null)
			} else {
				rows[i].AddString(text)
			}
		}
		rows[5].AddWord(m.at)
		rows[6].AddWord(m.loadedAt)
	}
}

// locate sets the marks that place an event in the log.
func (m *rowMarks) locate(op string, at change.Origin) {
	m.op, m.order, m.tx, m.at = op, orderText(at.Tx.Order, changeRank+at.Seq), at.Tx.ID, at.Tx.Time.UnixMicro()
}

// describe sets a log's marks for one change.
func (m *rowMarks) describe(shape sink.Shape, b *change.Batch, i int) {
	c := b.Changes[i]
	m.locate(changeOps[c.Op], c.Origin)
	if c.Old != change.NoImage {
		m.before = imageJSON(shape, b.Before, int(c.Old))
	}
	if c.Op != change.Update {
		return
	}
	var names []string
	for column, col := range shape.Columns {
		if !col.Dropped && b.After[column].States[i] == change.Unchanged {
			names = append(names, col.Target)
		}
	}
	m.unchanged = strings.Join(names, ",")
}

// imageJSON is an object of the fields that an image has. A decimal that a
// reader of JSON would round is a string.
func imageJSON(shape sink.Shape, rows change.Rows, row int) string {
	const floatDigits = 15
	object := []byte{'{'}
	for column, c := range shape.Columns {
		v := &rows[column]
		if v.States[row] == change.Unchanged {
			continue
		}
		if len(object) > 1 {
			object = append(object, ',')
		}
		object = append(appendJSONString(object, c.Target), ':')
		switch text := v.Text(row); {
		case v.States[row] == change.Null:
			object = append(object, "null"...)
		case (c.Type.Kind.IsNumber() || c.Type.Kind == change.Bool) && c.Type.Precision <= floatDigits && json.Valid([]byte(text)):
			object = append(object, text...)
		default:
			object = appendJSONString(object, text)
		}
	}
	return string(append(object, '}'))
}

func appendJSONString(dst []byte, text string) []byte {
	quoted, _ := json.Marshal(text) // a string always encodes
	return append(dst, quoted...)
}
