package replicate

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/millrace/millrace/internal/change"
	"github.com/millrace/millrace/internal/checksum"
	"github.com/millrace/millrace/internal/sink"
	"github.com/millrace/millrace/internal/source"
)

// round copies some tables from one snapshot, beside the stream. A nil round
// has no events.
type round struct {
	copies []*tableCopy
	// at and mark place the snapshot in the log; at is nil until it is taken.
	at   *change.Tx
	mark source.Mark

	queue   chan roundEvent
	ctx     context.Context //nolint:containedctx // it bounds the round's goroutines
	cancel  context.CancelFunc
	workers sync.WaitGroup
}

// tableCopy is one table's part in a round.
type tableCopy struct {
	table *table
	// revision and coverage are from before the snapshot.
	revision
	coverage string
	options  Options
	// empty says that no rows are read, and summed that those read are added up.
	empty, summed bool
	target        sink.Copy
	// poll is nil for a copy. Either reads from bookmark on, by the method.
	poll     *poll
	method   method
	bookmark string
	sighted  sighting
	began    time.Time
	// again, if set, says why the table needs another copy after this one.
	again      string
	adoptAfter bool

	// The rest is set when the copy has ended.
	ended bool
	copied
	nextBookmark string
	notes        []string
	rejects      func() []change.Reject
}

// copied is how a copy has ended.
type copied struct {
	rows int64
	took time.Duration
	sum  checksum.Sum
	err  error
}

// roundEvent tells that the snapshot is taken, or that one copy has ended.
type roundEvent struct {
	snapshot  source.Snapshot
	sightings map[change.Name]sighting
	mark      source.Mark
	time      time.Time

	copy *tableCopy
	copied
}

func (r *round) events() <-chan roundEvent {
	if r == nil {
		return nil
	}
	return r.queue
}

func (r *round) stop() {
	r.cancel()
	r.workers.Wait()
	close(r.queue)
	for event := range r.queue {
		if event.snapshot != nil {
			_ = event.snapshot.Close() // it was never read
		}
	}
}

// startRound begins to copy the tables that need it.
func (a *attempt) startRound(ctx context.Context) error {
	if a.round != nil || !a.Follow && a.stream != nil || !a.pace.copiesDue && !a.Follow {
		return nil
	}
	a.pace.copiesDue = false
	if !slices.ContainsFunc(a.state.Tables, func(t *sink.Table) bool { return a.needsCopy(a.tables[t.Source.Name]) }) {
		return nil
	}
	for name, t := range a.tables {
		if a.needsCopy(t) {
			delete(a.failures, name)
		}
	}
	// The first round follows hard on the first review, and may share its
	// snapshot with the start of the log.
	if a.rounds++; a.rounds > 1 || a.streamed {
		if err := a.review(ctx); err != nil {
			return err
		}
	}
	r := new(round)
	for _, record := range a.state.Tables {
		if t := a.tables[record.Source.Name]; a.needsCopy(t) {
			if err := a.enlist(ctx, r, t); err != nil {
				return err
			}
		}
	}
	if len(r.copies) == 0 {
		return nil
	}
	a.reportCopies(r)
	r.ctx, r.cancel = context.WithCancel(ctx)
	r.queue, a.round = make(chan roundEvent, len(r.copies)+1), r
	var names []change.Name
	for _, c := range r.copies {
		names = append(names, c.source.Name)
	}
	sightings, cursors := a.sightings, []sought(nil)
	if a.sightings = nil; sightings == nil {
		cursors = a.cursors(func(t *table) bool { return t.copy != nil })
	}
	r.workers.Go(func() {
		event := roundEvent{sightings: sightings}
		if cursors != nil {
			event.sightings, event.err = a.ends.sight(r.ctx, cursors)
		}
		if event.err == nil {
			a.takeSnapshot(r.ctx, names, &event)
		}
		r.queue <- event
	})
	return a.commit(ctx)
}

func (a *attempt) cursors(wanted func(*table) bool) (all []sought) {
	for _, t := range a.tables {
		if t.method.cursor != nil && t.isWanted() && wanted(t) {
			all = append(all, sought{t.seen, t.method.cursor})
		}
	}
	return all
}

func (a *attempt) enlist(ctx context.Context, r *round, t *table) error {
	if err := a.widenAhead(ctx, t); err != nil {
		return err
	}
	next := t.nextShape()
	if next.unsuited != nil {
		a.fail(t, next.unsuited)
		return nil //nolint:nilerr // only this table fails
	}
	polls, err := a.mayPoll(ctx, t, next)
	if polls && err == nil {
		a.enlistPoll(r, t)
	}
	if polls || err != nil || a.hasFailed(t) {
		return err
	}
	next = t.copyShape()
	for i := range next.Columns {
		next.Columns[i].Late, next.Columns[i].Respelled = false, false
	}
	if t.Status != sink.Live {
		if t.Published {
			a.notice("copying %s again: %s", t.name(), t.Message)
		}
		t.Status = sink.Copying
	}
	t.copy = &tableCopy{table: t, revision: next, coverage: t.coverage.Token, options: t.options, method: t.method}
	t.copy.empty = t.Partial && !t.Published && t.isLogged()
	t.copy.summed = t.options.Mode == CDC && !t.isLogged()
	r.copies = append(r.copies, t.copy)
	return nil
}

func (a *attempt) takeSnapshot(ctx context.Context, tables []change.Name, event *roundEvent) {
	if selective, ok := a.log.(source.Selective); ok {
		event.snapshot, event.mark, event.err = selective.SnapshotOf(ctx, a.connections(), tables)
	} else if a.log != nil {
		event.snapshot, event.mark, event.err = a.log.Snapshot(ctx, a.connections())
	} else {
		event.snapshot, event.err = a.ends.source.Snapshot(ctx, a.connections())
	}
	if event.time = time.Now(); event.err != nil {
		event.snapshot = nil
	}
}

func (a *attempt) roundEvent(ctx context.Context, event roundEvent) error {
	if c := event.copy; c != nil {
		c.ended, c.copied = true, event.copied
		if c.table.Status == sink.Copying && c.err == nil {
			c.table.Status = sink.CatchingUp
		}
		if concernsAll(c.err) {
			return c.err
		}
		return nil
	}
	if event.err != nil {
		return event.err
	}
	r := a.round
	r.mark, r.at = event.mark, &change.Tx{Order: event.mark.From, Time: event.time, Vendor: event.mark.Vendor}
	if a.log == nil { // without a log, each snapshot is an epoch
		a.state.Epoch++
		r.at.Order = change.NewOrder(a.state.Epoch)
	}
	a.goal = max(a.goal, r.mark.Until)
	for _, c := range r.copies {
		c.sighted, c.began = event.sightings[c.source.Name], event.time.UTC()
		a.prepareTargets(c, r.at)
	}
	copies := slices.Clone(r.copies)
	r.workers.Go(func() { a.ends.copyTables(r.ctx, event.snapshot, copies, r.queue) })
	for _, c := range r.copies {
		if err := a.replay(ctx, c.table); err != nil {
			return err
		}
	}
	return nil
}

func (a *attempt) replay(ctx context.Context, t *table) error {
	return a.held.take(t.name(), func(item change.Item) error { return a.route(ctx, t, item) })
}
