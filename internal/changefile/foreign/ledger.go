package foreign

import (
	"cmp"
	"fmt"
	"math/big"
	"slices"
	"sort"
	"strings"

	"github.com/zeebo/xxh3"

	"github.com/millrace/millrace/internal/change"
)

// The types of this file are stored as JSON: keys may be added, never changed.

// mostSpans keeps a ledger to a few kilobytes, whatever the number of files.
const mostSpans = 24

// ledger knows a set of files without listing them. Its spans are single files at the recent end, and longer with age.
type ledger []span

// span is the files that sort after the span before, up to To.
type span struct {
	To string `json:"to"`
	tally
	// Newest is when the last of them was modified.
	Newest int64  `json:"newest"`
	Extent extent `json:"extent,omitzero"`
	// Gone is those that were loaded and are no longer there.
	Gone *loss `json:"gone,omitempty"`
}

type tally struct {
	Files int   `json:"files"`
	Bytes int64 `json:"bytes"`
	// Sum is the exclusive or of their hashes.
	Sum digest `json:"sum"`
}

type loss struct {
	tally
	// Extent is the span's when the loss was found, and To its end.
	Extent extent `json:"extent"`
	To     string `json:"to"`
}

// extent bounds some events from above.
type extent struct {
	Reach    change.Order `json:"reach,omitempty"`
	Captured int64        `json:"captured,omitempty"`
	// Unplaced says that some are rows of a snapshot without a position.
	Unplaced bool `json:"unplaced,omitempty"`
}

func (x *extent) include(e *event) {
	if string(e.reach) > string(x.Reach) {
		x.Reach = change.Order(e.reach)
	}
	x.Captured, x.Unplaced = max(x.Captured, e.captured), x.Unplaced || !isPlaced(e.position)
}

func (x extent) with(other extent) extent {
	return extent{max(x.Reach, other.Reach), max(x.Captured, other.Captured), x.Unplaced || other.Unplaced}
}

// precedes reports whether all the events are known to come before another.
func (x extent) precedes(reach []byte, captured int64) bool {
	if !isPlaced(reach) {
		return x.Captured < captured
	}
	return string(x.Reach) < string(reach) && (!x.Unplaced || x.Captured < captured)
}

type digest [2]uint64

func digestOf(text string) digest {
	sum := xxh3.HashString128(text)
	return digest{sum.Hi, sum.Lo}
}

func (d digest) xor(other digest) digest { return digest{d[0] ^ other[0], d[1] ^ other[1]} }

func (t tally) plus(other tally) tally {
	return tally{t.Files + other.Files, t.Bytes + other.Bytes, t.Sum.xor(other.Sum)}
}

func (t tally) minus(other tally) tally { return t.plus(tally{-other.Files, -other.Bytes, other.Sum}) }

func tallyOf(files []*file) (t tally) {
	for _, f := range files {
		t = t.plus(tally{1, f.size, f.hash})
	}
	return t
}

// standing is how some files compare with a ledger.
type standing struct {
	// ledger has the losses as they now are.
	ledger
	// fresh has the files that it does not know.
	fresh map[*file]bool
	// unsure says that files have changed, or that the fresh ones cannot be told.
	unsure bool
}

// divide gives each span its files, and last those beyond all spans.
func (l ledger) divide(files []*file) (parts [][]*file) {
	for _, s := range l {
		n := sort.Search(len(files), func(i int) bool { return files[i].order > s.To })
		parts, files = append(parts, files[:n]), files[n:]
	}
	return append(parts, files)
}

func (l ledger) compare(files []*file) standing {
	st := standing{ledger: slices.Clone(l), fresh: map[*file]bool{}}
	for i, part := range l.divide(files) {
		if i < len(l) {
			part = st.compareSpan(&st.ledger[i], part)
		}
		for _, f := range part {
			st.fresh[f] = true
		}
	}
	return st
}

func (st *standing) compareSpan(s *span, files []*file) (added []*file) {
	var whole bool
	if s.Gone != nil {
		if added, whole = s.explain(s.Sum.xor(s.Gone.Sum), files); whole {
			s.tally, s.Gone = s.plus(s.Gone.tally), nil
		}
	}
	if !whole {
		added, whole = s.explain(s.Sum, files)
	}
	if !whole {
		added = s.newer(files)
	}
	kept := tallyOf(files).minus(tallyOf(added))
	st.unsure = st.unsure || whole && kept.Bytes != s.Bytes || !whole && kept.Files >= s.Files
	if !whole || kept.Bytes < s.Bytes {
		s.Gone = s.Gone.with(&loss{s.minus(kept), s.Extent, s.To})
	}
	s.tally = kept
	return added
}

func (l *loss) with(other *loss) *loss {
	if l == nil || other == nil {
		return cmp.Or(l, other)
	}
	return &loss{l.plus(other.tally), l.Extent.with(other.Extent), max(l.To, other.To)}
}

func (s *span) newer(files []*file) []*file {
	return slices.DeleteFunc(slices.Clone(files), func(f *file) bool { return f.modified <= s.Newest })
}

// explain finds the files without which the others have a sum, and so proves that none is missing.
// Times only guide the search, since a copy may keep or change them.
func (s *span) explain(sum digest, files []*file) (added []*file, ok bool) {
	excess := tallyOf(files).Sum.xor(sum)
	if excess == (digest{}) {
		return nil, true
	}
	if i := slices.IndexFunc(files, func(f *file) bool { return f.hash == excess }); i >= 0 {
		return files[i : i+1], true
	}
	recent := slices.SortedFunc(slices.Values(files), func(a, b *file) int { return cmp.Compare(b.modified, a.modified) })
	for _, n := range []int{len(s.newer(files)), 0} {
		if more, ok := subsetWith(excess.xor(tallyOf(recent[:n]).Sum), recent[n:]); ok {
			return slices.Concat(recent[:n], more), true
		}
	}
	return nil, false
}

// subsetWith finds, among the first of some files, those that have a sum. It is Gaussian elimination on their bits.
func subsetWith(sum digest, files []*file) (subset []*file, ok bool) {
	const most = 96 // of 128 bits, the rest guard against chance
	type row struct {
		sum     digest
		members *big.Int
	}
	var basis []row
	reduce := func(r row) row {
		for _, b := range basis {
			if reduced := r.sum.xor(b.sum); slices.Compare(reduced[:], r.sum[:]) < 0 {
				r = row{reduced, r.members.Xor(r.members, b.members)}
			}
		}
		return r
	}
	files = files[:min(most, len(files))]
	for i, f := range files {
		basis = append(basis, reduce(row{f.hash, new(big.Int).SetBit(new(big.Int), i, 1)}))
	}
	rest := reduce(row{sum, new(big.Int)})
	for i, f := range files {
		if rest.members.Bit(i) == 1 {
			subset = append(subset, f)
		}
	}
	return subset, rest.sum == digest{}
}

// take returns the ledger that knows all of some files. Extents has those of the ones that it did not know.
func (l ledger) take(files []*file, extents map[*file]extent) ledger {
	taken, total := slices.Clone(l), 0
	add := func(s *span, f *file) {
		s.tally, s.Newest, s.Extent = s.plus(tally{1, f.size, f.hash}), max(s.Newest, f.modified), s.Extent.with(extents[f])
		total++
	}
	parts := l.divide(files)
	for i := range taken {
		taken[i].tally = tally{}
		for _, f := range parts[i] {
			add(&taken[i], f)
		}
	}
	for _, f := range parts[len(l)] {
		if len(taken) == 0 || taken[len(taken)-1].To != f.order {
			taken = append(taken.compact(total), span{To: f.order})
		}
		add(&taken[len(taken)-1], f)
	}
	return taken
}

// compact makes room for a span, by joining the two that are shortest for their age.
func (l ledger) compact(files int) ledger {
	if len(l) < mostSpans {
		return l
	}
	best, least := 0, 0.0
	for i := range len(l) - 1 {
		if cost := float64(l[i].Files+l[i+1].Files) / float64(files+1); i == 0 || cost < least {
			best, least = i, cost
		}
		files -= l[i].Files
	}
	a, b := l[best], l[best+1]
	return slices.Replace(l, best, best+2, span{b.To, a.plus(b.tally), max(a.Newest, b.Newest), a.Extent.with(b.Extent), a.Gone.with(b.Gone)})
}

// lost is all that is gone, or nil.
func (l ledger) lost() (all *loss) {
	for _, s := range l {
		all = all.with(s.Gone)
	}
	return all
}

func (l *loss) String() string {
	parts := strings.SplitN(l.To, "/", 3)
	return fmt.Sprintf("files that it was loaded from are missing or cut short (at least %d, up to %s of the hour %s)", max(1, l.Files), parts[2], parts[0])
}
