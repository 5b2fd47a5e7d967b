package replicate

import (
	"context"
	"fmt"

	"github.com/millrace/millrace/internal/change"
	"github.com/millrace/millrace/internal/ranges"
	"github.com/millrace/millrace/internal/sink"
	"github.com/millrace/millrace/internal/source"
)

// load is a part on its way into a copy.
type load struct {
	target sink.Copy
	part   source.Part
	// aside marks keys that are read beside a table's rows, and not counted as those.
	aside bool
}

// reading decides which rows of one table a round reads. It notes in the
// tableCopy what the sink must know of them, and the next bookmark.
type reading struct {
	*tableCopy
	snapshot source.Snapshot
	// parents is as in source.Delta.
	parents source.Part
}

func (e *ends) loadsOf(ctx context.Context, snapshot source.Snapshot, c *tableCopy, limit *throttle) (loads []load, err error) {
	add := func(target sink.Copy, parts []source.Part, aside bool) {
		if len(parts) == 0 { // a copy has at least one load
			parts = []source.Part{func(context.Context, func(change.Rows) error) error { return nil }}
		}
		for _, part := range parts {
			loads = append(loads, load{target, part, aside})
		}
	}
	r, p := &reading{tableCopy: c, snapshot: snapshot}, c.poll
	parts, err := e.read(ctx, r.split, c.source, c.options, c.Shape, limit, p != nil)
	if c.empty {
		parts = nil
	}
	if err != nil || p != nil && p.recopy != "" {
		return nil, err
	}
	if add(c.target, parts, false); p == nil {
		return loads, nil
	}
	if r.parents == nil {
		p.parents = nil
	}
	if p.idle = len(parts) == 0 && !p.whole && p.within == nil && p.parents == nil && p.present == nil; p.idle {
		return nil, nil
	}
	if p.present != nil {
		parts, err = e.read(ctx, snapshot.Split, c.source, c.options, c.presentShape(), limit, false)
		add(p.present, parts, true)
	} else if p.parents != nil {
		given := func(context.Context, change.Table) ([]source.Part, error) { return []source.Part{r.parents}, nil }
		parts, err = e.read(ctx, given, c.source, Options{}, c.only(c.source.Parent), limit, false)
		add(p.parents, parts, true)
	}
	return loads, err
}

func (r *reading) split(ctx context.Context, t change.Table) (parts []source.Part, err error) {
	var set *ranges.Set
	tracker, isTracker := r.snapshot.(source.Tracker)
	summer, isSummer := r.snapshot.(source.Summer)
	switch {
	case isTracker:
		return r.since(ctx, tracker, t)
	case r.method.cursor != nil:
		if r.sighted.err != nil {
			return nil, r.sighted.err
		}
		var next watermark
		set, next = r.method.cursor.advance(r.bookmark, r.sighted)
		if r.nextBookmark = encodeBookmark(next); len(next.Writers) > 0 {
			r.notes = append(r.notes, fmt.Sprintf("open transactions (%d) may yet commit behind its cursor, so the next run reads these rows again", len(next.Writers)))
		}
	case r.method.mode == Hash && isSummer && r.hasRangedKey(summer, t):
		if set, r.nextBookmark, err = changedRanges(ctx, summer, t, *findColumn(t, r.Key[0]), r.bookmark); err != nil {
			return nil, err
		}
		if set != nil && len(set.Spans) == 0 {
			return nil, nil
		}
	}
	if r.poll != nil && r.method.mode == Hash {
		r.poll.whole, r.poll.within = set == nil, set
	}
	if ranger, ok := r.snapshot.(source.Ranger); ok && set != nil {
		return ranger.Within(ctx, t, *set)
	}
	return r.snapshot.Split(ctx, t)
}

// hasRangedKey reports whether source and replica sort the key's first column alike.
func (r *reading) hasRangedKey(summer source.Summer, t change.Table) bool {
	if len(r.Key) == 0 {
		return false
	}
	ours, theirs := r.Columns[r.Index(r.Key[0])], findColumn(t, r.Key[0])
	return !ours.Masked && ours.Type.Kind == theirs.Type.Kind && summer.Orders(*theirs)
}

func (r *reading) since(ctx context.Context, tracker source.Tracker, t change.Table) ([]source.Part, error) {
	hashes := r.method.mode == Hash
	delta, err := tracker.Since(ctx, t, r.options.ask(r.method.mode, r.bookmark))
	r.rejects, r.notes, r.parents = delta.Rejects, delta.Notes, delta.Parents
	if !hashes {
		r.nextBookmark = delta.Bookmark
	}
	if p := r.poll; p != nil {
		p.recopy, p.whole, p.unseen = delta.Recopy, hashes, delta.Unseen && r.bookmark != ""
	}
	return delta.Parts, err
}
