package replicate

import (
	"context"
	"fmt"
	"sort"

	"github.com/millrace/millrace/internal/change"
	"github.com/millrace/millrace/internal/sink"
)

// receive takes one item of the stream.
func (a *attempt) receive(ctx context.Context, item change.Item) error {
	var name change.Name
	switch item := item.(type) {
	case change.Commit:
		a.position, a.midway, a.pace.quiet = item, false, false
		return nil
	case change.Altered:
		a.pace.reviewNow = true
		return nil
	case *change.Batch:
		name = item.Table
	case change.Truncate:
		name = item.Table
	case change.Doubt:
		name = item.Table
	default:
		return fmt.Errorf("unknown item %T in the stream", item)
	}
	a.midway = true
	if t := a.tables[name]; t != nil {
		return a.route(ctx, t, item)
	}
	return nil // the table's first snapshot is still to come, and will have it
}

// route sends a table's item where its status says: into the replica, or into
// the spool until its copy is published.
func (a *attempt) route(ctx context.Context, t *table, item change.Item) error {
	switch {
	case t.copy == nil:
		return a.apply(ctx, t, item)
	case t.copy.coverage == "":
		return nil
	case a.round.at == nil:
		return a.held.add(t.name(), item)
	}
	contained, later := split(item, a.round.mark.From)
	if contained != nil {
		if err := a.apply(ctx, t, contained); err != nil {
			return err
		}
	}
	if later == nil {
		return nil
	}
	return a.held.add(t.name(), later)
}

// split divides an item into what comes before an order and the rest. Either
// may be nil.
func split(item change.Item, at change.Order) (before, after change.Item) {
	var order change.Order
	switch item := item.(type) {
	case *change.Batch:
		n := sort.Search(item.Len(), func(i int) bool { return item.Changes[i].Tx.Order >= at })
		if n > 0 && n < item.Len() {
			return item.Slice(0, n), item.Slice(n, item.Len())
		}
		order = item.Changes[0].Tx.Order
	case change.Truncate:
		order = item.Tx.Order
	case change.Doubt:
		order = item.Order
	}
	if order < at {
		return item, nil
	}
	return nil, item
}

// takesChanges reports whether the log's changes go into the replica. A table
// that keeps its past takes them even while it waits for a copy, since the copy
// will only tell how they ended.
func (t *table) takesChanges() bool {
	switch {
	case !t.Published || t.Coverage == "":
		return false
	case t.copy == nil && (t.Status == sink.Live || t.Status == sink.Dropped):
		return true
	default:
		return t.Write != sink.Mirror && t.Write == t.options.Write
	}
}

func (a *attempt) apply(ctx context.Context, t *table, item change.Item) error {
	if !t.takesChanges() || a.failures[t.name()].err != nil {
		return nil
	}
	a.pace.touch()
	switch item := item.(type) {
	case change.Doubt:
		a.doubt(t, item.Reason)
	case change.Truncate:
		t.Counts.Emitted++
		return a.writer.Truncate(ctx, t.Table, item.Origin)
	case *change.Batch:
		if err := a.rebind(ctx, t, item); err != nil || !t.takesChanges() || !t.binding.identifiesRows(t.Table) {
			return err
		}
		t.Counts.Emitted += int64(item.Len())
		return a.writer.Write(ctx, t.Table, t.binding.align(t.Table, item))
	}
	return nil
}

func (a *attempt) doubt(t *table, reason string) {
	switch {
	case t.Status == sink.Dropped:
		t.Coverage = ""
	case t.Status == sink.Live && t.copy == nil:
		a.recopy(t, reason)
	}
}

// rebind makes sure that the table has a binding for the batch's shape.
func (a *attempt) rebind(ctx context.Context, t *table, batch *change.Batch) error {
	if t.binding.fits(batch) {
		return nil
	}
	if !sameColumns(batch.Columns, t.Source.Columns) && t.copy == nil {
		// The catalog is at least as new as the batch, so it will explain it
		// if anything does.
		if err := a.review(ctx); err != nil {
			return err
		}
		if err := a.widenAhead(ctx, t); err != nil {
			return err
		}
	}
	if t.binding = bind(t.Table, batch); t.binding.flaw != "" {
		a.doubt(t, t.binding.flaw)
	}
	return nil
}

// widenAhead gives a table that keeps its past its next shape before its copy
// is ready, so that it has room for the changes that come first.
func (a *attempt) widenAhead(ctx context.Context, t *table) error {
	if t.Status != sink.Stale || !t.takesChanges() || t.seen.Stamp == t.Source.Stamp {
		return nil
	}
	next := t.nextShape()
	if !next.onlyGrows(t.Shape) {
		return nil
	}
	return a.reshape(ctx, t, next)
}
