package foreign

import (
	"bytes"
	"cmp"
	"slices"
	"time"

	"github.com/zeebo/xxh3"

	"github.com/millrace/millrace/internal/spill"
)

// The agent marks neither the start nor the end of a snapshot. This file finds
// which rows make one, and where it lies among the changes.

// capture is when the agent wrote an event.
type capture struct {
	captured, time int64
	file, number   int
}

func (e *event) capture() capture { return capture{e.captured, e.time, e.file, e.number} }

func (c capture) compare(other capture) int {
	return cmp.Or(cmp.Compare(c.captured, other.captured), cmp.Compare(c.time, other.time), c.file-other.file, c.number-other.number)
}

// piece is consecutive rows of one snapshot in one file.
type piece struct {
	capture
	position []byte
	known    bool
	shape    int
	// from and to are its offsets among the rows. Last is when its last row was captured.
	from, to, last int64
	count          int
	// drifts says that it has several rows, each at a position of its own. Alone is that, or one row at a position of its own.
	drifts, alone bool
	firstKey      xxh3.Uint128
	// sum is of its contents. Unless varied, all its rows are alike, and another piece may have that sum by chance.
	sum, first uint64
	varied     bool

	// slot is the offset of the first change after it, and rank its place among the pieces, from one.
	slot int64
	rank int
	// repeats is the rank of the last earlier piece from which it reads a row again.
	repeats int
	// superseded has a bit for each row that a later one of its snapshot replaces.
	superseded []uint64
	snapshot   *snapshot
}

// snapshot is all the rows that the table had at one place.
type snapshot struct {
	pieces []*piece
	// note says what is doubtful about it.
	note string
}

// pieces gathers the rows of all snapshots.
type pieces struct {
	all []*piece
	// keys has an entry for each row of a table with a key.
	keys spill.Sorter
	// ordered has all but the mere copies.
	ordered []*piece

	lastPosition []byte
	entry        []byte
}

// sameSnapshot is the longest pause between the rows of a snapshot, where positions do not tell.
const sameSnapshot = int64(time.Minute / time.Microsecond)

func (ps *pieces) add(e *event, s *shape, encoded []byte, rows *spill.Tape) error {
	var p *piece
	if len(ps.all) > 0 {
		p = ps.all[len(ps.all)-1]
	}
	switch moved := !bytes.Equal(e.position, ps.lastPosition); {
	case p != nil && p.isJustBefore(e.capture()) && p.shape == e.shape && ps.goesOn(e, s, moved):
		p.drifts = p.drifts || moved
	default:
		p = &piece{capture: e.capture(), position: bytes.Clone(e.position), known: e.known, shape: e.shape, from: rows.End(), first: xxh3.Hash(e.after)}
		p.sum, p.firstKey, ps.all = xxh3.Hash(e.position), e.identity, append(ps.all, p)
	}
	ps.lastPosition = append(ps.lastPosition[:0], e.position...)
	row := xxh3.Hash(e.after)
	p.sum, p.varied, p.last = xxh3.HashSeed(appendWords(ps.entry[:0], row, uint64(e.time)), p.sum), p.varied || row != p.first, e.captured
	if err := rows.Add(encoded); err != nil {
		return err
	}
	if p.to, p.count = rows.End(), p.count+1; len(s.Key) == 0 {
		return nil
	}
	ps.entry = appendWords(ps.entry[:0], e.identity.Hi, e.identity.Lo, uint64(len(ps.all)-1)<<32|uint64(p.count-1), uint64(e.time))
	return ps.keys.Add(ps.entry)
}

func (p *piece) isJustBefore(c capture) bool { return p.file == c.file && p.number+p.count == c.number }

// goesOn reports whether the row after the last piece is surely of its snapshot. If
// it may not be, it begins a piece, and snapshots decides with all files in view.
func (ps *pieces) goesOn(e *event, s *shape, moved bool) bool {
	p := ps.all[len(ps.all)-1]
	if s.own || !moved && !p.drifts && isPlaced(e.position) {
		return !moved
	}
	repeats := func(p *piece) bool { return len(s.Key) > 0 && e.identity == p.firstKey }
	if repeats(p) || e.captured-p.last > sameSnapshot {
		return false
	}
	if !moved {
		return !p.drifts
	}
	// Two positions may be the end of one snapshot and the start of the next. It takes a third to drift.
	if len(ps.all) < 2 {
		return false
	}
	before := ps.all[len(ps.all)-2]
	return !repeats(before) && (p.drifts || p.count == 1 && before.count == 1 && before.isJustBefore(p.capture))
}

func (p *piece) isSoonAfter(last *piece) bool {
	return max(p.captured-last.last, last.last-p.captured) < sameSnapshot
}

// placer gives the pieces their slots while the changes go by in order.
type placer struct {
	placed, unplaced []*piece
	// unsure is as in connector.
	unsure int
	// begun, position and capture are of the first change of the last transaction.
	begun    int64
	position []byte
	capture
	// taken is when the last snapshot so far was captured. Reset says that something after it is far older.
	taken int64
	reset bool
	// latest is the last commit so far, and latestBegun that before the last transaction.
	// Buried says that a change before a snapshot is far younger.
	latest, latestBegun int64
	buried              bool
}

// skew is how far the clocks may contradict the positions before the log is taken to have begun anew.
const skew = int64(time.Hour / time.Microsecond)

func (ps *pieces) placer(shapes []*shape) *placer {
	pl, sums := &placer{unsure: -1}, map[uint64]bool{}
	if len(shapes) > 0 && !shapes[0].own {
		pl.unsure = connectors[shapes[0].connector].unsure
	}
	for _, known := range []bool{true, false} {
		for _, p := range ps.all {
			if p.known == known && (!sums[p.sum] || !p.varied && len(shapes[p.shape].Key) == 0) {
				sums[p.sum], ps.ordered = true, append(ps.ordered, p)
			}
		}
	}
	slices.SortFunc(ps.ordered, func(a, b *piece) int { return cmp.Or(bytes.Compare(a.position, b.position), a.compare(b.capture)) })
	n := 0
	for n < len(ps.ordered) && !isPlaced(ps.ordered[n].position) {
		n++
	}
	pl.unplaced, pl.placed = ps.ordered[:n], ps.ordered[n:]
	return pl
}

// before places the pieces that precede a change, which is to be at an offset.
func (pl *placer) before(e *event, continues bool, offset int64) {
	for len(pl.unplaced) > 0 && pl.unplaced[0].compare(e.capture()) < 0 {
		pl.unplaced[0].slot, pl.unplaced = offset, pl.unplaced[1:]
	}
	for len(pl.placed) > 0 && bytes.Compare(pl.placed[0].position, e.reach) < 0 {
		pl.place(continues, offset)
	}
	if !continues {
		pl.begun, pl.position, pl.capture = offset, append(pl.position[:0], e.position...), e.capture()
		pl.latestBegun = pl.latest
	}
	pl.latest = max(pl.latest, e.time)
	pl.pass(e.captured)
}

func (pl *placer) finish(offset int64) {
	for _, p := range pl.unplaced {
		p.slot = offset
	}
	for len(pl.placed) > 0 {
		pl.place(false, offset)
	}
}

// place gives the pieces at the next position a slot. A transaction that goes on beyond
// the snapshot committed after it. So did one whose position cannot tell, if both its times are later.
func (pl *placer) place(continues bool, slot int64) {
	first, latest := pl.placed[0], pl.latest
	unsure := pl.position != nil && pl.unsure >= 0 && bytes.Equal(pl.position[:pl.unsure], first.position[:pl.unsure])
	if unsure && (continues || first.compare(pl.capture) < 0 && first.time <= pl.time) {
		slot, latest = pl.begun, pl.latestBegun
	}
	pl.buried = pl.buried || first.captured != 0 && latest > first.captured+skew
	pl.pass(first.captured)
	for pl.taken = first.captured; len(pl.placed) > 0 && bytes.Equal(pl.placed[0].position, first.position); pl.placed = pl.placed[1:] {
		pl.placed[0].slot = slot
	}
}

func (pl *placer) pass(captured int64) {
	pl.reset = pl.reset || captured < pl.taken-skew
}

// snapshots groups the pieces, once they have their slots.
func (ps *pieces) snapshots(shapes []*shape) (all []*snapshot, _ error) {
	byTime := len(ps.ordered) > 0 && !isPlaced(ps.ordered[0].position)
	slices.SortStableFunc(ps.ordered, func(a, b *piece) int {
		if a.slot == b.slot && byTime {
			return a.compare(b.capture)
		}
		return cmp.Compare(a.slot, b.slot)
	})
	for i, p := range ps.ordered {
		shares := func(j int) bool {
			return j >= 0 && j < len(ps.ordered) && bytes.Equal(p.position, ps.ordered[j].position)
		}
		p.rank, p.alone = i+1, p.drifts || p.count == 1 && !shares(i-1) && !shares(i+1)
	}
	err := ps.eachRepeat(func(earlier, later keyEntry) {
		if earlier.time != later.time || !bytes.Equal(earlier.position, later.position) {
			later.repeats = max(later.repeats, earlier.rank)
		}
	})
	if err != nil {
		return nil, err
	}
	for i, p := range ps.ordered {
		// Without a key, only its first row and a pause give away a snapshot that has begun again.
		if i == 0 || !p.mayJoin(all[len(all)-1], shapes[p.shape]) ||
			p.beginsLike(all[len(all)-1], shapes) && p.captured-ps.ordered[i-1].last > sameSnapshot {
			all = append(all, new(snapshot))
		}
		s := all[len(all)-1]
		if s.pieces = append(s.pieces, p); p.repeats >= s.pieces[0].rank && p.repeats < p.rank && !s.hasOnePosition() {
			all = append(all, s.split(p.repeats-s.pieces[0].rank))
		}
	}
	for n, s := range all {
		if n > 0 && s.mayBePartOf(all[n-1], shapes[s.pieces[0].shape]) {
			s.note = "its last snapshot has replaced the one just before, with which it has no key in common; if they are parts of one, rows are missing"
		}
		for i, p := range s.pieces {
			if p.snapshot = s; i > 0 && p.beginsLike(s, shapes) {
				s.note = "it has no key, and two files of its last snapshot begin with the same row; if the agent began that snapshot again, rows are there twice"
			}
		}
	}
	return all, ps.eachRepeat(func(earlier, later keyEntry) {
		if p := earlier.piece; p.snapshot == later.snapshot {
			if p.superseded == nil {
				p.superseded = make([]uint64, p.count/64+1)
			}
			p.superseded[earlier.row/64] |= 1 << (earlier.row % 64)
		}
	})
}

// mayJoin also takes rows that each have a position of their own. Debezium gives all of a snapshot the same, but the agent may not.
func (p *piece) mayJoin(to *snapshot, s *shape) bool {
	first, last := to.pieces[0], to.pieces[len(to.pieces)-1]
	switch {
	case p.slot != last.slot:
		return false
	case bytes.Equal(p.position, last.position):
		return true
	case s.own || !p.alone || !last.alone:
		return false
	case len(s.Key) == 0 && p.first == first.first && (p.file != last.file || !p.isSoonAfter(last)):
		return false
	}
	return first != last || p.drifts || last.drifts || p.file == last.file || p.isSoonAfter(last)
}

// mayBePartOf reports whether only their positions say that two snapshots are not one.
func (s *snapshot) mayBePartOf(earlier *snapshot, of *shape) bool {
	first, last := s.pieces[0], earlier.pieces[len(earlier.pieces)-1]
	return len(of.Key) > 0 && !of.own && (first.slot == last.slot || first.isSoonAfter(last)) &&
		!slices.ContainsFunc(s.pieces, func(p *piece) bool { return p.repeats >= earlier.pieces[0].rank && p.repeats <= last.rank })
}

func (p *piece) beginsLike(s *snapshot, shapes []*shape) bool {
	return p.varied && p.first == s.pieces[0].first && len(shapes[p.shape].Key) == 0 && !shapes[p.shape].own
}

func (s *snapshot) hasOnePosition() bool {
	first, last := s.pieces[0], s.pieces[len(s.pieces)-1]
	return isPlaced(first.position) && bytes.Equal(first.position, last.position)
}

// split ends a snapshot whose last piece reads a row of an earlier one again. The next begins at the longest pause between them.
func (s *snapshot) split(repeated int) *snapshot {
	pause := func(i int) int64 { return s.pieces[i].captured - s.pieces[i-1].last }
	start := len(s.pieces) - 1
	for i := start - 1; i > repeated; i-- {
		if pause(i) > pause(start) {
			start = i
		}
	}
	next := &snapshot{pieces: slices.Clone(s.pieces[start:])}
	s.pieces = s.pieces[:start]
	return next
}

// keyEntry is a row of a snapshot.
type keyEntry struct {
	*piece
	row  int
	time int64
}

// eachRepeat visits each row that has the key of an earlier one, with the last of those.
func (ps *pieces) eachRepeat(visit func(earlier, later keyEntry)) error {
	var key [16]byte
	var rows []keyEntry
	flush := func() {
		slices.SortFunc(rows, func(a, b keyEntry) int { return cmp.Or(a.rank-b.rank, a.row-b.row) })
		for i := 1; i < len(rows); i++ {
			visit(rows[i-1], rows[i])
		}
		rows = rows[:0]
	}
	err := ps.keys.Each(func(entry []byte) error {
		in := fields(entry)
		if next := [16]byte(in.take(len(key))); next != key {
			flush()
			key = next
		}
		if place := in.word(); ps.all[place>>32].rank > 0 {
			rows = append(rows, keyEntry{ps.all[place>>32], int(uint32(place)), int64(in.word())})
		}
		return nil
	})
	flush()
	return err
}

func (p *piece) has(row int) bool {
	return p.superseded == nil || p.superseded[row/64]&(1<<(row%64)) == 0
}
