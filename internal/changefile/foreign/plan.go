package foreign

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"strings"
	"time"

	"github.com/millrace/millrace/internal/source"
)

const bookmarkFormat = 1

// bookmark is where a table stands. It is stored: keys may be added, never changed.
type bookmark struct {
	Format   int    `json:"unlisted"`
	Database string `json:"database"`
	Ledger   ledger `json:"ledger"`
	// Rest says that the ledger's files have more than was played.
	Rest bool `json:"rest,omitempty"`
	// Seen is the last time in them.
	Seen int64 `json:"seen"`
	// Note is of the last snapshot, and Short says what was gone when the table was built.
	Note  string `json:"note,omitempty"`
	Short string `json:"short,omitempty"`
	// Hollow names a file that had no records.
	Hollow string `json:"hollow,omitempty"`
	// Gap is a time, if changes from after it were passed over on the way to the cursor.
	Gap int64 `json:"gap,omitempty"`
	// Own says that Millrace wrote them.
	Own bool `json:"own,omitempty"`
	cursor
}

// plan is what a table is to play of a timeline.
type plan struct {
	*timeline
	lake Lake
	at   bookmark
	// anew says that nothing is played yet of a table that begins again, for the reason why.
	anew bool
	why  string
	// offset and next are those of the next change and snapshot. End and last are where playing ends.
	offset, end int64
	next, last  int
}

// task is one table's part in a request.
type task struct {
	*tableFiles
	source.Place
	lake   Lake
	traced bool
	until  time.Time
	// at is the bookmark, or the former one of a table that is to be built anew.
	at bookmark
	standing
}

func (t *task) locate() error {
	text := cmp.Or(t.Bookmark, t.Former)
	var err error
	switch {
	case text == "":
	case json.Unmarshal([]byte(text), &t.at) != nil || t.at.Format != bookmarkFormat:
		t.at, err = bookmark{}, refusef("it was loaded from a lake with manifests; restore the folder _millrace, or run millrace resync")
	case len(t.files) > 0 && t.at.Database != t.name.Database:
		t.at, err = bookmark{}, refusef("it was loaded from the database %s, and its files are now those of %s; correct the URL, or run millrace resync", t.at.Database, t.name.Database)
	}
	if t.standing = t.at.Ledger.compare(t.files); t.Bookmark == "" {
		return nil
	}
	return err
}

func (t *task) isPast() bool { return !t.until.IsZero() && t.at.Latest > t.until.UnixMicro() }

func (t *task) hasGap() bool { return t.at.Gap != 0 && t.at.Gap != t.until.UnixMicro() }

// isIdle reports whether there is nothing to read.
func (t *task) isIdle() bool {
	return t.Bookmark != "" && len(t.fresh) == 0 && !t.unsure && !t.at.Rest && !t.isPast() && !t.hasGap()
}

func (t *task) plan(ctx context.Context) (*plan, error) {
	switch {
	case t.Bookmark == "":
		return t.planAnew(ctx, "")
	case t.isPast():
		return t.planAnew(ctx, "it has changes from after that time")
	case t.hasGap():
		return t.planAnew(ctx, "it lacks a transaction that sorts before its last")
	case t.unsure:
		return t.planAnew(ctx, "files that it was loaded from have changed")
	}
	p, err := t.read(ctx, t.at, func(f *file) bool { return t.fresh[f] })
	if err != nil {
		return nil, err
	}
	grown, inOrder := p.resume(t.lost())
	if inOrder {
		return p, p.limit(t.until, t.Skips)
	}
	anew, err := t.planAnew(ctx, "a file has come late")
	if isRefusal(err) && grown {
		// Without its past, it can still take its last snapshot again.
		p.next--
		return p, p.limit(t.until, t.Skips)
	}
	p.close()
	return anew, err
}

// read makes a timeline of the fresh files, and of as many others as it takes to place them.
func (t *task) read(ctx context.Context, at bookmark, isFresh func(*file) bool) (_ *plan, err error) {
	p := &plan{timeline: newTimeline(t.tableFiles, t.traced), lake: t.lake, at: at}
	defer func() {
		if err != nil {
			p.close()
		}
	}()
	if err := p.gather(ctx, t.lake, false, isFresh); err != nil {
		return nil, err
	}
	nearby := map[*file]bool{}
	for i, files := range t.divide(t.files)[:len(t.ledger)] {
		if at.Rest || len(p.pieces.all) > 0 || p.lowest != nil && !t.ledger[i].Extent.precedes(p.lowest, p.earliest) {
			for _, f := range files {
				nearby[f] = !isFresh(f)
			}
		}
	}
	if err := p.gather(ctx, t.lake, true, func(f *file) bool { return nearby[f] }); err != nil {
		return nil, err
	}
	lost := t.lost()
	if at.Format == 0 {
		lost = nil
	}
	if err := p.arrange(at, lost); err != nil {
		return nil, err
	}
	p.at.Format, p.at.Database, p.at.Ledger, p.at.Seen = bookmarkFormat, t.name.Database, t.take(t.files, p.extents), max(at.Seen, p.latest)
	p.at.Own = at.Own || len(p.shapes) > 0 && p.shapes[0].own
	if p.hollow != nil {
		p.at.Hollow = t.lake.URL(p.hollow.path)
	}
	return p, nil
}

// resume finds where the table stands in the timeline, and reports whether all that it lacks comes after.
// Grown says that the only exception is rows of the snapshot that it has played last.
func (p *plan) resume(lost *loss) (grown, inOrder bool) {
	p.offset, inOrder = p.played, !p.overtaken
	isKnown := func(piece *piece) bool { return piece.known }
	lastPlayed := slices.IndexFunc(p.snapshots, func(s *snapshot) bool {
		return slices.ContainsFunc(s.pieces, func(piece *piece) bool { return piece.sum == p.at.Snapshot })
	})
	for i, s := range p.snapshots {
		first := s.pieces[0]
		played := slices.ContainsFunc(s.pieces, isKnown) && (!p.at.Rest || first.slot < p.played || i <= lastPlayed)
		afterLoss := lost == nil || lost.Extent.precedes(first.position, first.captured)
		if !played {
			inOrder = inOrder && first.slot >= p.played && afterLoss
			continue
		}
		inOrder = inOrder && !grown && i == p.next && first.slot <= p.played
		if p.next = i + 1; slices.ContainsFunc(s.pieces, func(piece *piece) bool { return !piece.known }) {
			grown, inOrder = true, inOrder && first.slot == p.played && afterLoss
		}
	}
	if p.at.Rest && lost != nil && !lost.Extent.precedes([]byte(p.at.Played.Reach), p.at.Played.Captured) {
		return false, false // what it had yet to play may be gone
	}
	return grown && inOrder, inOrder && !grown
}

func (t *task) planAnew(ctx context.Context, why string) (*plan, error) {
	p, err := t.read(ctx, bookmark{}, func(*file) bool { return true })
	if err != nil {
		return nil, err
	}
	p.anew, p.why = true, why
	if err = p.limit(t.until, t.Skips); err == nil {
		err = t.requireFiles(p)
	}
	if err != nil {
		p.close()
		return nil, err
	}
	return p, nil
}

// requireFiles refuses to begin again without files that the table has had, unless it begins at a later snapshot.
func (t *task) requireFiles(p *plan) error {
	lost := t.lost()
	if lost == nil {
		return nil
	}
	if t.Skips && p.next < p.last {
		if first := p.snapshots[p.next].pieces[0]; lost.Extent.precedes(first.position, first.captured) {
			return nil
		}
	}
	if !t.MayLose {
		return refusef("it has to be built anew%s, but %s; restore them under %s, or pass --overwrite to build it from those that are left",
			strings.TrimSuffix(", since "+p.why, ", since "), lost, t.folder)
	}
	p.at.Ledger, p.at.Short = ledger{}.take(t.files, p.extents), "it was built anew although "+lost.String()
	return nil
}

// scan visits the changes between two offsets, while visit says so.
func (t *timeline) scan(from, to int64, visit func(e *event, offset int64) bool) error {
	var e event
	for record, err := range t.changes.Records(from, to) {
		if err != nil {
			return err
		}
		if e.decode(record.Bytes); !visit(&e, record.Offset) {
			break
		}
	}
	return nil
}
