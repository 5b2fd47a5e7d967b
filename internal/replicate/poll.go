package replicate

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/dustin/go-humanize/english"

	"github.com/millrace/millrace/internal/change"
	"github.com/millrace/millrace/internal/ranges"
	"github.com/millrace/millrace/internal/sink"
	"github.com/millrace/millrace/internal/source"
)

// poll is a table's part in a round when its rows are merged into the replica,
// where a copy would replace them. It commits whole, with its bookmark.
type poll struct {
	// parents and present are as in sink.Merge, and nil where they do not apply.
	parents, present sink.Copy
	reconciles       bool

	// The rest is set by reading. Idle says that there was nothing to read.
	whole, unseen, idle bool
	within              *ranges.Set
	recopy              string
}

// goneColumn follows a table's columns in the rows of a poll.
var goneColumn = sink.Column{Column: change.Column{Name: "_mr_gone", Type: change.Type{Kind: change.Bool}}}

// mayPoll reports whether a table's next reading can be merged, and gives the
// replica its next shape for that. If not, the table is copied.
func (a *attempt) mayPoll(ctx context.Context, t *table, next revision) (bool, error) {
	m := t.method
	if !t.Published || m.mode == CDC || m.mode == Full && t.Bookmark == "" || a.ToFiles {
		return false, nil
	}
	sound := t.Status == sink.Live || t.Resumable
	altered := t.seen.Stamp != t.Source.Stamp
	retyped := slices.ContainsFunc(next.changes, func(c sink.SchemaChange) bool { return c.Kind != "added" })
	switch {
	case next.digest != t.Settings || next.Write != t.Write || !slices.Equal(next.Key, t.Key):
		if m.isSoleCopy() && !a.Overwrite {
			a.fail(t, errors.New("its key or settings have changed, and a new copy would lose the rows that only the replica has; undo that, or pass --overwrite"))
		}
		return false, nil
	case sound && !altered && !isRequested(t.Message):
		return true, nil
	case m.isSoleCopy():
		if !a.mayGoOn(t, next, sound, retyped) {
			return false, nil
		}
	case !sound:
		return false, nil
	case !m.tracked || retyped && !m.keepsRows():
		t.MarkStale("its definition or storage has changed")
		return false, nil
	case retyped:
		t.Bookmark = "" // a value's text is the source's to give
	}
	for i, c := range next.Columns {
		next.Columns[i].Late = c.Late || t.Index(c.Name) < 0 && c.Former == ""
	}
	t.adopting = false
	return true, a.reshape(ctx, t, next)
}

func (a *attempt) enlistPoll(r *round, t *table) {
	// The margin keeps a daily run from missing a daily schedule by a moment.
	due := t.options.Reconcile > 0 && time.Since(t.ReconciledAt) >= t.options.Reconcile-t.options.Reconcile/100
	t.copy = &tableCopy{
		table: t, options: t.options, method: t.method, bookmark: t.Bookmark,
		revision: revision{Shape: t.Shape, source: t.seen},
		poll:     &poll{reconciles: due && t.method.mode == Incremental},
	}
	t.copy.summed = a.sleeper() != nil
	if t.method.again {
		t.copy.bookmark, t.method.again = source.Again, false
	}
	r.copies = append(r.copies, t.copy)
}

// prepareTargets starts the loads of a table's part in a round.
func (a *attempt) prepareTargets(c *tableCopy, at *change.Tx) {
	t := c.table.Table
	if c.poll == nil {
		c.target = a.writer.Copy(t, c.Shape, at)
		return
	}
	c.target = a.writer.Copy(t, sink.Shape{Write: sink.Mirror, Columns: append(slices.Clone(c.Columns), goneColumn), Key: c.Key}, at)
	if c.poll.reconciles {
		c.poll.present = a.writer.Copy(t, c.presentShape(), at)
	} else if len(c.source.Parent) > 0 && c.method.mode != Hash {
		c.poll.parents = a.writer.Copy(t, c.only(c.source.Parent), at)
	}
}

// presentShape has the cursor too, by which a change that came too late shows.
func (c *tableCopy) presentShape() sink.Shape {
	if c.method.cursor == nil {
		return c.only(c.Key)
	}
	return c.only(append(slices.Clone(c.Key), c.method.cursor.Name))
}

// only is the shape of some of the table's columns, in the order of their names.
func (c *tableCopy) only(names []string) sink.Shape {
	shape := sink.Shape{Write: sink.Mirror}
	for _, name := range names {
		if i := c.Index(name); i >= 0 && shape.Index(name) < 0 {
			shape.Columns = append(shape.Columns, c.Columns[i])
		}
	}
	return shape
}

func (c *tableCopy) discard(ctx context.Context) error {
	err := c.target.Discard(ctx)
	if c.poll != nil {
		for _, side := range []sink.Copy{c.poll.parents, c.poll.present} {
			if side != nil {
				err = errors.Join(err, side.Discard(ctx))
			}
		}
	}
	return err
}

// repeats tells a poll that has read just what this attempt's last did, as one with an overlap does while nothing happens.
func (c *tableCopy) repeats() bool {
	p, t := c.poll, c.table
	last := t.polled
	t.polled = c.sum.String()
	return c.summed && !p.idle && t.fresh && t.Status == sink.Live && last == t.polled && c.nextBookmark == c.bookmark &&
		!p.unseen && p.present == nil && p.parents == nil && p.within == nil
}

// mergePoll writes what a poll has found.
func (a *attempt) mergePoll(ctx context.Context, c *tableCopy) error {
	t, p := c.table, c.poll
	var missed int64
	var err error
	if c.repeats() {
		c.rows, c.rejects, err = 0, nil, c.discard(ctx)
	} else if !p.idle {
		missed, err = a.writer.Merge(ctx, t.Table, sink.Merge{
			Rows: c.target, GoneHaveValues: !c.options.filtered, OnlyAdd: c.method.mode == Append, Unseen: p.unseen,
			Present: p.present, Parents: p.parents, Whole: p.whole, Within: p.within,
		})
	}
	if err != nil {
		return err
	}
	if t.Status == sink.Stale && !t.Resumable && c.bookmark != "" { // the sink or a request has found it so meanwhile
		t.copy, a.pace.copiesDue = nil, true
		return nil
	}
	if a.noteReading(c); p.reconciles {
		t.ReconciledAt = c.began
	}
	switch rows := english.Plural(int(missed), "row", ""); {
	case missed == 0:
	case c.method.mode == Append:
		t.Message = fmt.Sprintf("mode append left out %s whose keys the replica has with other values; if rows change or keys are used again, choose another mode", rows)
		a.warn(source.Problem{Table: t.name(), Message: t.name().String() + ": " + t.Message})
	default:
		a.notice("%s of %s changed behind its cursor, so it is compared whole; a longer overlap may spare that", rows, t.name())
		t.Bookmark, t.fresh, a.pace.copiesDue = "", false, true
	}
	if c.again != "" {
		t.adopting = c.adoptAfter
		a.recopy(t, c.again)
	}
	return nil
}

// noteReading records what a copy and a poll have in common.
func (a *attempt) noteReading(c *tableCopy) {
	t := c.table
	t.copy, t.standsIn, t.fresh, t.spoiled, t.copyTook = nil, false, true, 0, c.took
	t.Status, t.Message, t.Resumable, t.Bookmark, t.CopiedAt = sink.Live, c.method.note, false, c.nextBookmark, time.Now().UTC()
	if len(c.source.Parent) == 0 { // a child's rows came within its parent's
		t.Counts.Emitted += c.rows
	}
	if c.rejects != nil {
		a.writer.Reject(t.Table, c.rejects())
	}
	for _, note := range c.notes {
		a.notice("%s: %s", t.name(), note)
	}
	// What was read may have shown further tables.
	a.pace.reviewNow = a.pace.reviewNow || c.method.tracked
}
