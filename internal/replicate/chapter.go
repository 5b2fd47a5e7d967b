package replicate

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/millrace/millrace/internal/change"
	"github.com/millrace/millrace/internal/sink"
	"github.com/millrace/millrace/internal/source"
)

// chapter is a table's part in a stretch of a recorded source.
type chapter struct {
	source.Chapter
	table *table
	// status and message are the table's before the chapter.
	status  sink.Status
	message string
	// current is the table as the recording last has it, and copy the load of the chapter's Copy.
	current change.Table
	copy    *tableCopy
}

// playChapters loads the copies out of sight, and then does all the rest in one transaction.
func (a *attempt) playChapters(ctx context.Context, planned []source.Chapter) ([]*chapter, error) {
	var chapters []*chapter
	for _, p := range planned {
		t := a.tables[p.Table]
		chapters = append(chapters, &chapter{Chapter: p, table: t, status: t.Status, message: t.Message, current: t.seen})
	}
	defer func() {
		for _, c := range chapters {
			c.table.seen, c.table.options = c.current, a.optionsFor(c.current)
		}
	}()
	if err := a.loadCopies(ctx, chapters); err != nil {
		return nil, err
	}
	for _, c := range chapters {
		if c.Copy != nil {
			if err := a.publishCopy(ctx, c); err != nil {
				return nil, err
			}
		} else if c.Read != nil {
			a.turnTo(c, c.table.Source)
		}
		if t := c.table; c.Read != nil {
			if t.Coverage, t.Resumable, t.Status = recordedCoverage, true, sink.Stale; t.Awaits == "" {
				t.Status = sink.Live
			}
		}
	}
	return chapters, a.readChapters(ctx, chapters)
}

// turnTo makes an earlier definition the table's present one. A column that is
// hidden under a later name, or was withheld, is left out under this one.
func (a *attempt) turnTo(c *chapter, definition change.Table) {
	t, now := c.table, a.optionsFor(c.current)
	t.seen, t.options, t.formerSecrets = definition, a.optionsFor(definition), nil
	for _, column := range definition.Columns {
		isSecret := func(later change.Column) bool {
			withheld := slices.Contains(t.Withheld, later.Name) && !t.adopting
			return (now.hides(later.Name) || withheld) && (later.ID == column.ID && column.ID != 0 || later.Name == column.Name)
		}
		if !t.options.hides(column.Name) && slices.ContainsFunc(c.current.Columns, isSecret) {
			t.formerSecrets = append(t.formerSecrets, column.Name)
		}
	}
}

func (a *attempt) loadCopies(ctx context.Context, chapters []*chapter) error {
	var copies []*tableCopy
	given := givenCopies{}
	for _, c := range chapters {
		if c.Copy == nil {
			continue
		}
		a.turnTo(c, c.Copy.Table)
		t := c.table
		if c.Anew {
			blank := *t
			blank.Table = &sink.Table{Source: t.seen, Target: t.Target, Unfit: t.Unfit, AsText: t.AsText}
			t = &blank
		}
		next := t.copyShape()
		if next.unsuited != nil {
			c.abandon(next.unsuited)
			continue
		}
		if c.Anew && c.table.Published {
			a.notice("building %s anew: %s", t.name(), c.reason(a.Until))
		}
		next.source.Rows, given[t.name()] = c.Copy.Rows, c.Copy
		c.copy = &tableCopy{table: c.table, revision: next, options: t.options, target: a.writer.Copy(t.Table, next.Shape, c.Copy.At)}
		copies = append(copies, c.copy)
	}
	if len(copies) == 0 {
		return nil
	}
	// The loads have connections of their own, which must not wait for the writer's.
	if err := a.commit(ctx); err != nil {
		return err
	}
	events := make(chan roundEvent, len(copies))
	a.ends.copyTables(ctx, given, copies, events)
	for range copies {
		event := <-events
		if event.copy.copied = event.copied; concernsAll(event.err) {
			return event.err
		}
	}
	for _, c := range chapters {
		if c.copy != nil && c.copy.err != nil {
			if c.abandon(c.copy.err); c.copy.discard(ctx) != nil {
				return c.copy.err
			}
		}
	}
	return a.commit(ctx)
}

func (c *chapter) reason(until time.Time) string {
	switch {
	case c.table.Bookmark != "" && !until.IsZero():
		return "it has changes from after that time"
	case c.table.Bookmark != "":
		return cmp.Or(c.Reason, c.Note, "its files have changed")
	}
	return cmp.Or(c.message, "its settings have changed")
}

// abandon leaves the table where it stood.
func (c *chapter) abandon(err error) {
	c.Chapter = source.Chapter{Table: c.Table, Bookmark: c.table.Bookmark, Err: err}
}

// givenCopies is the snapshot that a stretch's copies make.
type givenCopies map[change.Name]*source.Copy

func (g givenCopies) Split(_ context.Context, t change.Table) (parts []source.Part, _ error) {
	given := g[t.Name]
	for _, part := range given.Parts {
		parts = append(parts, func(ctx context.Context, emit func(change.Rows) error) error {
			picked := make(change.Rows, len(t.Columns))
			return part(ctx, func(rows change.Rows) error {
				for i, c := range t.Columns {
					picked[i] = rows[change.IndexOf(given.Table.Columns, c.Name)]
				}
				return emit(picked)
			})
		})
	}
	return parts, nil
}

func (givenCopies) Close() error { return nil }

func (a *attempt) publishCopy(ctx context.Context, c *chapter) error {
	t := c.table
	if c.Anew && t.Published {
		a.noteRecopy(t, c.reason(a.Until))
		t.Published, t.Overwrite = false, true
	}
	t.FormerBookmark = ""
	t.Source.Key = c.Copy.Table.Key // by which the sink tells a key that the user chose
	if err := a.writer.Publish(ctx, t.Table, c.copy.target); err != nil {
		return err
	}
	a.adopt(t, c.copy.revision)
	a.noteReading(c.copy)
	t.Partial, t.Awaits, t.Bookmark, t.Coverage = c.Copy.Partial, "", c.Bookmark, recordedCoverage
	return nil
}

// readChapters reads several tables at once, and applies what they give on the writer's goroutine.
func (a *attempt) readChapters(ctx context.Context, chapters []*chapter) (err error) {
	type played struct {
		*chapter
		item change.Item
		err  error
	}
	queue := make(chan played, a.connections())
	reading, stop := context.WithCancel(ctx)
	defer stop()
	go func() {
		defer close(queue)
		var readers errgroup.Group
		readers.SetLimit(a.connections())
		for _, c := range chapters {
			if c.Read != nil && reading.Err() == nil {
				readers.Go(func() error {
					queue <- played{chapter: c, err: c.Read(reading, func(item change.Item) error {
						queue <- played{chapter: c, item: item}
						return reading.Err()
					})}
					return nil
				})
			}
		}
		_ = readers.Wait() // errors travel in the queue
	}()
	for p := range queue {
		if err != nil {
			continue
		}
		if err = p.err; p.item != nil {
			err = a.play(ctx, p.chapter, p.item)
		}
		if halt, halted := errors.AsType[*source.Halt](err); halted {
			a.halts[p.Table], err = halt, errHalted
		}
		if err != nil {
			stop()
		}
	}
	return cmp.Or(err, ctx.Err())
}

func (a *attempt) play(ctx context.Context, c *chapter, item change.Item) error {
	t := c.table
	switch item := item.(type) {
	case change.Doubt:
		t.Awaits, t.Status = item.Reason, sink.Stale
		return nil
	case change.Redefined:
		if t.Write == sink.Mirror && t.Status != sink.Live {
			return nil // it takes its shape from the copy
		}
		a.turnTo(c, item.Table)
		next := t.revise(change.Widest)
		if next.unsuited != nil {
			return &source.Halt{At: item.At, Err: next.unsuited}
		}
		return a.reshape(ctx, t, next)
	case *change.Batch:
		if narrowed := t.narrow(item); narrowed != nil {
			return a.apply(ctx, t, narrowed)
		}
		return nil
	}
	return a.apply(ctx, t, item)
}
