package replicate

import (
	"context"
	"slices"
	"time"

	"github.com/millrace/millrace/internal/change"
	"github.com/millrace/millrace/internal/sink"
)

// follow carries a live table over to its present definition: in place if the
// log can tell all that happened to its rows, else by a new copy.
func (a *attempt) follow(ctx context.Context, t *table) error {
	var reason string
	changed := t.seen.Stamp != t.Source.Stamp
	switch {
	case !t.isLogged() && t.Coverage == "":
		return nil // each copy takes the definition anew
	case t.seen.ID != t.Source.ID:
		reason = "the table was replaced by another of the same name"
	case !t.isLogged():
		reason = "the log no longer carries it"
	case t.coverage.Token != t.Coverage:
		reason = "the log has not carried it all along"
	case changed:
		reason = a.log.Explain(t.Source, t.seen)
	}
	if reason == "" && !changed {
		return nil
	}
	next := t.nextShape()
	if reason == "" {
		reason = next.needsCopy
	}
	if reason == "" && next.unsuited != nil {
		reason = next.unsuited.Error() // the copy then fails the table
	}
	if reason != "" {
		a.recopy(t, reason)
		return nil
	}
	return a.reshape(ctx, t, next)
}

func (a *attempt) reshape(ctx context.Context, t *table, next revision) error {
	if err := a.writer.Reshape(ctx, t.Table, next.Shape); err != nil {
		return err
	}
	a.adopt(t, next)
	return nil
}

// adopt notes that the replica now has a revision's definition.
func (a *attempt) adopt(t *table, r revision) {
	t.Source, t.binding, t.Skipped, t.Withheld, t.Settings = withoutFills(r.source), nil, r.skipped, r.withheld, r.digest
	for _, c := range r.changes {
		a.record(c)
	}
	a.pace.touch()
}

func (a *attempt) record(c sink.SchemaChange) {
	c.SeenAt = time.Now().UTC()
	a.writer.Record(c)
	a.notice("schema change: %s", c)
	a.pace.touch()
}

// withoutFills keeps the source's values out of the sync's state.
func withoutFills(t change.Table) change.Table {
	t.Columns = slices.Clone(t.Columns)
	for i := range t.Columns {
		t.Columns[i].Fill = nil
	}
	return t
}
