package foreign

import (
	"bytes"
	"cmp"
	"context"
	"io"

	"github.com/zeebo/xxh3"

	"github.com/millrace/millrace/internal/change"
	"github.com/millrace/millrace/internal/changefile/record"
	"github.com/millrace/millrace/internal/spill"
)

// timeline is the events of some files of a table, each once and in order.
type timeline struct {
	*decoder
	files []*file
	// changes has them in order, and rows those of all snapshots.
	changes, rows spill.Tape
	snapshots     []*snapshot
	// extents has that of each file that was read, and latest the last time in any.
	extents map[*file]extent
	latest  int64

	// played is where the changes end that the table has. Overtaken says that one before there is new to it.
	played    int64
	overtaken bool

	sorter spill.Sorter
	pieces pieces
	// lowest and earliest bound the fresh changes from below.
	lowest   []byte
	earliest int64
	// hollow is a file without records.
	hollow *file
	scns   scnUse
}

func newTimeline(t *tableFiles, traced bool) *timeline {
	return &timeline{decoder: newDecoder(change.Name{Schema: t.name.Schema, Table: t.name.Table}, traced), files: t.files, extents: map[*file]extent{}}
}

func (t *timeline) close() {
	t.changes.Close()
	t.rows.Close()
	t.sorter.Close()
	t.pieces.keys.Close()
}

// gather reads the files that want accepts.
func (t *timeline) gather(ctx context.Context, l Lake, known bool, want func(*file) bool) error {
	var files []*file
	var indexes []int
	for i, f := range t.files {
		if want(f) {
			files, indexes = append(files, f), append(indexes, i)
		}
	}
	var encoded []byte
	return l.readEach(ctx, files, func(i int, in io.Reader) error {
		var x extent
		defer func() {
			if t.extents[files[i]] = x; t.event.number == 0 {
				t.hollow = files[i]
			}
		}()
		return t.read(in, func(e *event) error {
			e.file, e.known, t.latest = indexes[i], known, max(t.latest, e.time)
			if x.include(e); t.shapes[e.shape].connector == oracle {
				t.scns.include(e)
			}
			if encoded = e.encode(encoded[:0]); e.op == record.OpRead {
				return t.pieces.add(e, t.shapes[e.shape], encoded, &t.rows)
			}
			if !known {
				if t.lowest == nil {
					t.lowest, t.earliest = bytes.Clone(e.position), e.captured
				} else if bytes.Compare(e.position, t.lowest) < 0 {
					t.lowest = append(t.lowest[:0], e.position...)
				}
				t.earliest = min(t.earliest, e.captured)
			}
			return t.sorter.Add(encoded)
		})
	})
}

// arrange orders what was gathered. The table stands at a bookmark, and has lost some files.
func (t *timeline) arrange(at bookmark, lost *loss) error {
	defer t.sorter.Close()
	defer t.pieces.keys.Close()
	if t.scns.isDropped() {
		return refusef("%s has an event without scn that was captured after others with one, so they have no common order; %s", t.files[t.scns.file].path, newPrefix)
	}
	var (
		e, last     event
		kept        []byte
		seen        repeats
		count       int
		fresh       bool
		places      = t.pieces.placer(t.shapes)
		lastOfKnown int
	)
	err := t.sorter.Each(func(encoded []byte) error {
		if e.decode(encoded); seen.has(&e) {
			return nil
		}
		if count++; !bytes.Equal(e.position, last.position) {
			count, lastOfKnown = 1, 0
		}
		places.before(&e, last.op != 0 && e.commitsWith(&last), t.changes.End())
		if err := t.changes.Add(encoded); err != nil {
			return err
		}
		if e.known && (!at.Rest || cmp.Or(bytes.Compare(e.position, []byte(at.Position)), count-at.Count) <= 0) {
			t.played, t.overtaken, lastOfKnown = t.changes.End(), t.overtaken || fresh, e.file
		} else {
			fresh, t.overtaken = true, t.overtaken || e.file < lastOfKnown || lost != nil && !lost.Extent.precedes(e.reach, e.captured)
		}
		kept = append(kept[:0], encoded...)
		last.decode(kept)
		return nil
	})
	if err != nil {
		return err
	}
	places.finish(t.changes.End())
	if t.snapshots, err = t.pieces.snapshots(t.shapes); err == nil && places.reset && len(t.snapshots) > 1 {
		return refusef("a snapshot lies in the log before events that were captured long before it, as when the source's log has begun anew; " +
			"move the files from before that snapshot away, and load the table anew with --overwrite")
	}
	if err == nil && places.buried {
		return refusef("changes lie in the log before a snapshot that was captured long before them, as when the source's log has begun anew; %s", newPrefix)
	}
	return err
}

const newPrefix = "have the agent take a snapshot under a new prefix, and load that"

// commitKey is the same for the changes of a transaction, or zero if that cannot be told.
func (e *event) commitKey() uint64 {
	if e.transaction == 0 {
		return 0
	}
	return xxh3.HashSeed(e.tx, e.transaction*0x9e3779b97f4a7c15^uint64(e.time))
}

func (e *event) commitsWith(other *event) bool {
	return e.transaction != 0 && e.transaction == other.transaction
}

// repeats remembers the latest changes. In order of position a replay follows close on its original.
type repeats struct{ recent, older map[xxh3.Uint128]sighting }

type sighting struct {
	position uint64
	time     int64
}

func (r *repeats) has(e *event) bool {
	const generation = 100_000
	now := sighting{xxh3.Hash(e.position), e.time}
	for _, known := range [...]map[xxh3.Uint128]sighting{r.recent, r.older} {
		if then, found := known[e.identity]; found && (then.position == now.position || then.time == now.time) {
			return true
		}
	}
	if r.recent == nil {
		r.recent, r.older = map[xxh3.Uint128]sighting{}, map[xxh3.Uint128]sighting{}
	} else if len(r.recent) == generation {
		clear(r.older)
		r.recent, r.older = r.older, r.recent
	}
	r.recent[e.identity] = now
	return false
}
