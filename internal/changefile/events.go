package changefile

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/millrace/millrace/internal/change"
	"github.com/millrace/millrace/internal/changefile/foreign"
	"github.com/millrace/millrace/internal/changefile/origin"
	"github.com/millrace/millrace/internal/source"
)

// The ops of the events that are no records. The others are r, c, u and d.
const (
	OpTruncate = "truncate"
	// OpRecopy says that the rows which follow replace all before.
	OpRecopy = "recopy"
	// OpDoubt says that the events do not tell all that happened.
	OpDoubt = "doubt"
)

// Event is one thing that happened to a table. It is valid only while it is visited.
type Event struct {
	// Table has its Database.
	Table   change.Name
	Columns []change.Column
	Key     []string
	Op      string
	// Tx has only a Time for a row of a copy, and nothing for a doubt.
	Tx             change.Tx
	Before, After  Image
	Sequence, File string
	Reason         string
}

// Image is one row of some vectors, or none if they are nil.
type Image struct {
	Rows change.Rows
	Row  int
}

// Events visits those of some tables, each table's in log order. A table whose
// files cannot be read ends there, and the error names all such.
func (r *Reader) Events(ctx context.Context, tables []change.Name, visit func(*Event) error) error {
	var failures []error
	for len(tables) > 0 {
		database := tables[0].Database
		others := slices.DeleteFunc(slices.Clone(tables), func(name change.Name) bool { return name.Database == database })
		v := &visitor{database: database, visit: visit, keys: map[change.Name][]string{}}
		if err := v.play(ctx, r, slices.DeleteFunc(slices.Clone(tables), func(name change.Name) bool { return name.Database != database })); err != nil {
			return err
		}
		failures, tables = append(failures, v.failures...), others
	}
	return errors.Join(failures...)
}

// IsUnreadable reports whether a definition only stands for a table whose files are all damaged.
func IsUnreadable(t change.Table) bool { return foreign.IsStandIn(t) }

// visitor plays the tables of one database.
type visitor struct {
	database string
	visit    func(*Event) error
	keys     map[change.Name][]string
	// err is visit's, which ends all.
	err      error
	failures []error
}

func (v *visitor) play(ctx context.Context, r *Reader, names []change.Name) error {
	s := r.Source(names...)
	defer s.Close()
	tables, err := s.Discover(ctx, func(change.Name) bool { return true })
	request := source.Playback{Tables: map[change.Name]source.Place{}}
	for _, t := range tables {
		request.Tables[t.Name] = source.Place{}
	}
	for more := true; more && err == nil; {
		var stretch source.Stretch
		stretch, err = s.Play(ctx, request)
		for _, c := range stretch.Chapters {
			if err != nil {
				break
			}
			request.Tables[c.Table] = source.Place{Bookmark: c.Bookmark}
			if failure := v.chapter(ctx, c); v.err != nil || ctx.Err() != nil {
				err = failure
			} else if failure != nil {
				delete(request.Tables, c.Table)
				v.failures = append(v.failures, fmt.Errorf("table %s: %w", c.Table, failure))
			}
		}
		request.From, more = stretch.End.Checkpoint, stretch.More
	}
	return err
}

func (v *visitor) send(name change.Name, e Event) error {
	e.Table, e.Key = change.Name{Database: v.database, Schema: name.Schema, Table: name.Table}, v.keys[name]
	v.err = v.visit(&e)
	return v.err
}

func (v *visitor) chapter(ctx context.Context, c source.Chapter) error {
	if c.Copy != nil {
		if err := v.copy(ctx, c); err != nil {
			return err
		}
	}
	if c.Read == nil {
		return c.Err
	}
	return errors.Join(c.Read(ctx, func(item change.Item) error {
		switch item := item.(type) {
		case change.Redefined:
			v.keys[c.Table] = item.Table.Key
		case change.Truncate:
			return v.send(c.Table, Event{Op: OpTruncate, Tx: *item.Tx})
		case change.Doubt:
			return v.send(c.Table, Event{Op: OpDoubt, Reason: item.Reason})
		case *change.Batch:
			return v.batch(c.Table, item)
		}
		return nil
	}), c.Err)
}

func (v *visitor) copy(ctx context.Context, c source.Chapter) (err error) {
	if v.keys[c.Table] = c.Copy.Table.Key; !c.Anew {
		err = v.send(c.Table, Event{Op: OpRecopy, Tx: *c.Copy.At})
	}
	for _, part := range c.Copy.Parts {
		if err != nil {
			break
		}
		err = part(ctx, func(rows change.Rows) (err error) {
			for i := 0; i < rows.Len() && err == nil; i++ {
				err = v.send(c.Table, recordEvent(c.Copy.Table.Columns, rows, i))
			}
			return err
		})
	}
	return err
}

func (v *visitor) batch(name change.Name, b *change.Batch) error {
	for i, c := range b.Changes {
		e := recordEvent(b.Columns, b.After, i)
		if e.Tx.ID = c.Tx.ID; c.Op == change.Delete {
			e.After = Image{}
		}
		if c.Old != change.NoImage {
			e.Before = Image{b.Before[:len(e.Columns)], int(c.Old)}
		}
		if err := v.send(name, e); err != nil {
			return err
		}
	}
	return nil
}

func recordEvent(columns []change.Column, rows change.Rows, i int) Event {
	columns, _ = origin.Split(columns)
	rows, trace := origin.Split(rows)
	return Event{
		Columns: columns, After: Image{rows, i}, Op: trace[origin.Op].Text(i), Sequence: trace[origin.Sequence].Text(i), File: trace[origin.File].Text(i),
		Tx: change.Tx{Time: time.UnixMicro(trace[origin.Time].Words[i]).UTC()},
	}
}
