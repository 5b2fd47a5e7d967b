package cdc

import (
	"slices"
	"time"

	"github.com/millrace/millrace/internal/change"
	"github.com/millrace/millrace/internal/changefile/foreign"
	"github.com/millrace/millrace/internal/changefile/origin"
	"github.com/millrace/millrace/internal/changefile/record"
)

// opTruncate is ours: the vendor has no such event.
const opTruncate = 't'

// stamp is what the marks say of one event. A truncate has no file.
type stamp struct {
	table          change.Name
	op             byte
	sequence       []byte
	time, loadedAt int64
	file           string
	path           origin.Path
}

// read takes row i of a trace.
func (s *stamp) read(trace change.Rows, i int) {
	s.op, s.sequence, s.time = trace[origin.Op].Bytes(i)[0], trace[origin.Sequence].Bytes(i), trace[origin.Time].Words[i]
	if file := trace[origin.File].Bytes(i); string(file) != s.file {
		s.file = string(file)
		s.path, _ = origin.Parse(s.file) // the lake has found it by this
	}
}

// mark is one of the vendor's columns.
type mark struct {
	name string
	kind change.Kind
	// needed says that it is there without append_metadata, and ofFile that it tells of the file.
	needed, ofFile bool
	add            func(v *change.Vector, s *stamp)
}

const changeTypeMark, sequenceMark, deletedMark = "LAST_CHANGE_TYPE", "SEQUENCE_NUMBER", "DELETED"

var allMarks = []mark{
	{name: "SRC_DATABASE", add: func(v *change.Vector, s *stamp) { v.AddString(s.table.Database) }},
	{name: "SRC_SCHEMA", add: func(v *change.Vector, s *stamp) { v.AddString(s.table.Schema) }},
	{name: "SRC_TABLE", add: func(v *change.Vector, s *stamp) { v.AddString(s.table.Table) }},
	{name: "SRC_VERSION", kind: change.Int64, needed: true, ofFile: true, add: func(v *change.Vector, s *stamp) { v.AddWord(s.path.Version) }},
	{name: changeTypeMark, add: func(v *change.Vector, s *stamp) { v.AddBytes([]byte{s.op}) }},
	{name: "LAST_COMMIT_TIMESTAMP", kind: change.Timestamp, add: func(v *change.Vector, s *stamp) { v.AddWord(s.time) }},
	{name: "PROCESSED_DATE_HOUR", kind: change.Timestamp, needed: true, ofFile: true, add: func(v *change.Vector, s *stamp) { v.AddWord(s.path.Hour.UnixMicro()) }},
	{name: "FILENAME", needed: true, ofFile: true, add: func(v *change.Vector, s *stamp) { v.AddString(s.path.Name) }},
	{name: "FILEPATH", ofFile: true, add: func(v *change.Vector, s *stamp) { v.AddString(s.file) }},
	{name: sequenceMark, needed: true, add: func(v *change.Vector, s *stamp) { v.AddText(s.sequence) }},
	{name: "LOAD_BATCH_ID", kind: change.Int64, add: func(v *change.Vector, _ *stamp) { v.AddWord(0) }},
	{name: "LOAD_TIMESTAMP", kind: change.TimestampTZ, add: func(v *change.Vector, s *stamp) { v.AddWord(s.loadedAt) }},
	{name: deletedMark, kind: change.Bool, needed: true, add: func(v *change.Vector, s *stamp) { v.AddBool(s.op == record.OpDelete) }},
}

func (m *marked) chooseMarks(all bool) {
	m.loadedAt = time.Now().UnixMicro()
	m.marks = slices.DeleteFunc(slices.Clone(allMarks), func(k mark) bool {
		if k.name == deletedMark {
			return m.kind != softDeletes
		}
		return !all && !k.needed && (k.name != changeTypeMark || m.kind != changeLog)
	})
	for _, k := range m.marks {
		c := change.Column{Name: "MTLN_CDC_" + k.name, Type: change.Type{Kind: k.kind}, MarksDeleted: k.name == deletedMark}
		if k.name == sequenceMark && m.Connector(m.latest.Name) == foreign.IBMi {
			c.Type = change.Type{Kind: change.Decimal, Precision: change.MaxPrecision}
		}
		m.markColumns = append(m.markColumns, c)
	}
}

func (m *marked) newStamp() *stamp { return &stamp{table: m.source, loadedAt: m.loadedAt} }

// addMarks appends one row to the vectors of the marks.
func (m *marked) addMarks(rows change.Rows, s *stamp) {
	for i, k := range m.marks {
		if k.ofFile && s.file == "" {
			rows[i].AddState(change.Null)
		} else {
			k.add(&rows[i], s)
		}
	}
}
