package foreign

import (
	"cmp"
	"context"
	"strconv"
	"strings"

	"github.com/millrace/millrace/internal/change"
	"github.com/millrace/millrace/internal/changefile/origin"
	"github.com/millrace/millrace/internal/changefile/record"
	"github.com/millrace/millrace/internal/source"
)

const (
	// batchSize is about how many bytes of events are emitted at once, and partSize how many make a part of a copy.
	batchSize = 1 << 20
	partSize  = 32 << 20
)

// cursor is what a table has played last. It is stored.
type cursor struct {
	// Position is that of the last change, and Count the number of changes there.
	Position change.Order `json:"position,omitempty"`
	Count    int          `json:"count,omitempty"`
	// Epoch counts the snapshots. Snapshot is the sum of a piece of the last.
	Epoch    uint32 `json:"epoch,omitempty"`
	Snapshot uint64 `json:"snapshot,omitempty"`
	// Commit is the key of the last change's transaction, Begun the position of that, and Seq the change's place in it.
	Commit uint64       `json:"commit,omitempty"`
	Begun  change.Order `json:"begun,omitempty"`
	Seq    uint64       `json:"seq,omitempty"`
	// Shape is a Stamp.
	Shape  string `json:"shape"`
	Played extent `json:"played"`
	Latest int64  `json:"latest"`
}

// pass moves over a change, and reports whether that begins a transaction.
func (c *cursor) pass(e *event, s *shape) (begins bool) {
	if c.Count++; string(e.position) != string(c.Position) {
		c.Position, c.Count = change.Order(e.position), 1
	}
	commit := e.commitKey()
	if begins = c.Count == 1 && (commit != c.Commit || commit == 0) || c.Begun == ""; begins {
		c.Begun, c.Seq = c.Position, 0
	} else {
		c.Seq++
	}
	c.Commit, c.Shape, c.Latest = commit, s.Stamp, max(c.Latest, e.time)
	c.Played.include(e)
	return begins
}

func (c *cursor) passSnapshot(s *snapshot, shapes []*shape) {
	first := s.pieces[0]
	c.Epoch, c.Snapshot, c.Begun, c.Latest = c.Epoch+1, first.sum, "", max(c.Latest, first.time)
	c.Shape = shapes[s.pieces[len(s.pieces)-1].shape].Stamp
	c.Played.include(&event{position: first.position, reach: first.position, captured: first.captured})
}

// place names the change that comes next, for a Halt.
func (c *cursor) place(e *event) string {
	count := 0
	if string(e.position) == string(c.Position) {
		count = c.Count
	}
	return change.Order(e.position).String() + ":" + strconv.Itoa(count)
}

// advance moves the plan's bookmark up to an offset, or up to a new definition at the place stop.
func (p *plan) advance(to int64, stop string) (stopped bool, _ error) {
	err := p.scan(p.offset, to, func(e *event, offset int64) bool {
		if s := p.shapes[e.shape]; stop != "" && s.Stamp != p.at.Shape && p.at.place(e) == stop {
			to, stopped = offset, true
		} else {
			p.at.pass(e, s)
		}
		return !stopped
	})
	p.offset = to
	return stopped, err
}

// chapter takes the next snapshot, if that comes first, and the changes up to the one after.
func (p *plan) chapter(stop string) (c source.Chapter, err error) {
	c = source.Chapter{Table: p.name, Anew: p.anew}
	switch {
	case p.next < p.last && p.snapshots[p.next].pieces[0].slot == p.offset:
		s := p.snapshots[p.next]
		p.at.passSnapshot(s, p.shapes)
		c.Copy, p.next, p.at.Note = p.copyOf(s), p.next+1, s.note
	case p.anew && len(p.shapes) == 0:
		return c, refusef("its files in %s have no records", p.lake.Folder)
	case p.anew: // it was captured without a snapshot
		err = p.scan(p.offset, p.end, func(e *event, _ int64) bool {
			c.Copy, p.at.Shape = p.emptyCopy(p.shapes[e.shape], e.position, e.time), p.shapes[e.shape].Stamp
			return false
		})
	}
	from, to, at := p.offset, p.end, p.at.cursor
	if p.next < p.last {
		to = p.snapshots[p.next].pieces[0].slot
	}
	if err == nil {
		c.Stopped, err = p.advance(to, stop)
	}
	if p.offset > from {
		c.Read = p.reader(from, p.offset, at)
	}
	p.anew, p.at.Rest = false, p.offset < p.changes.End() || p.next < len(p.snapshots)
	c.Bookmark, c.Lags = encode(p.at), !c.Stopped && p.next < p.last
	return c, err
}

// definition is a shape as the engine is given it.
func (d *decoder) definition(s *shape) change.Table {
	t := s.Table
	if d.traced {
		t.Columns = origin.Traced(t.Columns)
	}
	return t
}

// emptyCopy is Partial like every other: nothing says that a snapshot is whole, or that no file is still to come.
func (p *plan) emptyCopy(s *shape, position []byte, micros int64) *source.Copy {
	at := &change.Tx{Order: change.NewOrder(p.at.Epoch) + change.Order(strings.Repeat("\x00", len(position))), Time: timeOf(micros)}
	return &source.Copy{Table: p.definition(s), At: at, Partial: true, Parts: []source.Part{func(context.Context, func(change.Rows) error) error { return nil }}}
}

func (p *plan) copyOf(s *snapshot) *source.Copy {
	c := p.emptyCopy(p.shapes[s.pieces[len(s.pieces)-1].shape], s.pieces[0].position, s.pieces[0].time)
	c.Parts = nil
	start, size := 0, int64(0)
	for i, next := range s.pieces {
		if c.Rows, size = c.Rows+int64(next.count), size+next.to-next.from; size < partSize && i < len(s.pieces)-1 {
			continue
		}
		part := s.pieces[start : i+1]
		c.Parts = append(c.Parts, func(ctx context.Context, emit func(change.Rows) error) error {
			for _, piece := range part {
				if err := p.readPiece(ctx, piece, c.Table.Columns, emit); err != nil {
					return err
				}
			}
			return nil
		})
		start, size = i+1, 0
	}
	return c
}

func (p *plan) readPiece(ctx context.Context, piece *piece, columns []change.Column, emit func(change.Rows) error) error {
	own := p.definition(p.shapes[piece.shape]).Columns
	rows, key := change.NewRows(own), p.lake.Key(p.files[piece.file].path)
	var e event
	row, size := 0, 0
	for record, err := range p.rows.Records(piece.from, piece.to) {
		if err != nil {
			return err
		}
		if e.decode(record.Bytes); piece.has(row) {
			p.addAfter(rows, &e, key)
		}
		if row, size = row+1, size+len(record.Bytes); size < batchSize && row < piece.count || rows.Len() == 0 {
			continue
		}
		if err := emit(project(rows, own, columns)); err != nil || ctx.Err() != nil {
			return cmp.Or(err, ctx.Err())
		}
		rows, size = change.NewRows(own), 0
	}
	return nil
}

// project gives rows the columns of a later version, by name.
func project(rows change.Rows, from, to []change.Column) change.Rows {
	projected := change.NewRows(to)
	for i, c := range to {
		if at := change.IndexOf(from, c.Name); at >= 0 {
			projected[i] = rows[at].Convert(c.Type)
			continue
		}
		for range rows.Len() {
			projected[i].AddState(change.Null)
		}
	}
	return projected
}

func (p *plan) addAfter(rows change.Rows, e *event, key string) {
	if p.traced {
		var trace change.Rows
		rows, trace = origin.Split(rows)
		origin.Add(trace, e.op, key, e.sequence, e.time)
	}
	if len(e.after) == 0 {
		rows.AddState(change.Unchanged)
	} else {
		addImage(rows, e.after)
	}
}

var ops = map[byte]change.Op{record.OpCreate: change.Insert, record.OpUpdate: change.Update, record.OpDelete: change.Delete}

// reader plays the changes between two offsets, from a cursor.
func (p *plan) reader(from, to int64, start cursor) func(context.Context, func(change.Item) error) error {
	return func(ctx context.Context, emit func(change.Item) error) (err error) {
		var (
			batch *change.Batch
			tx    *change.Tx
			key   string
			begun int64
		)
		send := func(item change.Item) {
			if err = cmp.Or(err, ctx.Err()); err == nil {
				err = emit(item)
			}
		}
		at, file := start, -1
		failure := p.scan(from, to, func(e *event, offset int64) bool {
			s := p.shapes[e.shape]
			if batch != nil && (s.Stamp != at.Shape || offset-begun >= batchSize) {
				send(batch)
				batch = nil
			}
			if s.Stamp != at.Shape {
				send(change.Redefined{Table: p.definition(s), At: at.place(e)})
			}
			if batch == nil {
				batch, begun = change.NewBatch(p.name, p.definition(s).Columns, nil), offset
			}
			if at.pass(e, s) || tx == nil {
				tx = &change.Tx{Order: change.NewOrder(at.Epoch) + at.Begun, Time: timeOf(e.time), ID: string(e.tx)}
			}
			if p.traced && e.file != file {
				file, key = e.file, p.lake.Key(p.files[e.file].path)
			}
			next := change.Change{Origin: change.Origin{Tx: tx, Seq: at.Seq}, Op: ops[e.op], Old: change.NoImage}
			if p.addAfter(batch.After, e, key); len(e.before) > 0 {
				next.Old = int32(batch.Before.Len())
				addImage(batch.Before[:len(s.Columns)], e.before)
				batch.Before[len(s.Columns):].AddState(change.Unchanged)
			}
			batch.Changes = append(batch.Changes, next)
			return err == nil
		})
		if err = cmp.Or(err, failure); batch != nil {
			send(batch)
		}
		return err
	}
}
