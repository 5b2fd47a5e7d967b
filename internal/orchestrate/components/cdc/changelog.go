package cdc

import (
	"context"

	"github.com/millrace/millrace/internal/change"
	"github.com/millrace/millrace/internal/changefile/origin"
	"github.com/millrace/millrace/internal/changefile/record"
	"github.com/millrace/millrace/internal/source"
)

// To the engine, a change log is a mirror without a key in which every event is an insert.

// atCopy is the place of the definition that comes with a later copy.
const atCopy = "copy"

type reader = func(ctx context.Context, emit func(change.Item) error) error

// appendCopy plays a copy as inserts, and then the rest of its chapter.
func appendCopy(c *source.Copy, rest reader) reader {
	return func(ctx context.Context, emit func(change.Item) error) error {
		err := emit(change.Redefined{Table: c.Table, At: atCopy})
		for _, part := range c.Parts {
			if err != nil {
				break
			}
			err = part(ctx, func(rows change.Rows) error {
				b := change.NewBatch(c.Table.Name, c.Table.Columns, nil)
				for i := range rows.Len() {
					b.After.AddFrom(rows, i)
					addInsert(b, change.Origin{Tx: c.At})
				}
				return emit(b)
			})
		}
		if err != nil || rest == nil {
			return err
		}
		return rest(ctx, emit)
	}
}

// addInsert makes a change of the row that was last added to After.
func addInsert(b *change.Batch, at change.Origin) {
	b.Changes = append(b.Changes, change.Change{Origin: at, Op: change.Insert, Old: change.NoImage})
}

func (m *marked) logBatch(b *change.Batch) *change.Batch {
	after, trace := origin.Split(b.After)
	logged, s := change.NewBatch(m.target, m.columns(b.Columns), nil), m.newStamp()
	for i, c := range b.Changes {
		add := func(op byte) {
			for column := range after {
				switch v := &logged.After[column]; {
				case op != record.OpDelete && after[column].States[i] != change.Unchanged:
					v.AddFrom(&after[column], i)
				case c.Old != change.NoImage && b.Before[column].States[c.Old] != change.Unchanged:
					v.AddFrom(&b.Before[column], int(c.Old))
				case op == record.OpDelete:
					v.AddState(change.Null)
				default:
					addPlaceholder(v)
				}
			}
			s.op = op
			m.addMarks(logged.After[len(after):], s)
			addInsert(logged, c.Origin)
		}
		if s.read(trace, i); m.moves(b, i) {
			add(record.OpDelete)
			s.op = record.OpCreate
		}
		add(s.op)
	}
	return logged
}

// addPlaceholder shows a value that the log left out, where NULL would say that there was none.
func addPlaceholder(v *change.Vector) {
	switch plain := v.Type.Native == "" || v.Type.Native == "text" || v.Type.Kind != change.Text; {
	case v.Type.Kind == change.JSON:
		v.AddString(`"` + record.Placeholder + `"`)
	case v.Type.Layout() == change.InBytes && plain:
		v.AddString(record.Placeholder)
	default: // such as an array or a number, which the warehouse may declare as one
		v.AddOutlier(record.Placeholder)
	}
}

// logTruncate gives a row with nothing but marks.
func (m *marked) logTruncate(t change.Truncate, columns []change.Column) *change.Batch {
	logged, s := change.NewBatch(m.target, columns, nil), m.newStamp()
	s.op, s.time, s.sequence = opTruncate, t.Tx.Time.UnixMicro(), origin.AppendOwn(nil, m.Connector(m.latest.Name), t.Origin)
	own := len(columns) - len(m.marks)
	logged.After[:own].AddState(change.Null)
	m.addMarks(logged.After[own:], s)
	addInsert(logged, t.Origin)
	return logged
}
