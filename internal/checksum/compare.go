package checksum

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/millrace/millrace/internal/change"
)

const (
	rangeBits = 16
	// examinedRows caps the rows of the ranges that are read a second time.
	examinedRows = 400_000
	// mostPasses caps how often that is done in search of a missing row.
	mostPasses = 10
	// keyLength caps the text that names a row.
	keyLength = 200
)

// Side reads one side's rows. It may be called twice, must then give the same
// rows, and may call emit from several goroutines.
type Side func(ctx context.Context, emit func(change.Rows)) error

// Comparison is a table on two sides, which have the same columns.
type Comparison struct {
	Source, Replica Side
	Columns         []change.Column
	Key             []int
	// Skip tells the keys that are not to be compared. It may be nil.
	Skip func(key Hash) bool
	// OnlyMissing takes only a row that the replica lacks for a difference.
	OnlyMissing bool
}

// Outcome is how two sides compare.
type Outcome struct {
	// Source and Replica cover all rows, skipped ones too.
	Source, Replica Sum
	// Differences is in order of key. If Partial is set, there are more.
	Differences []Difference
	Partial     bool
	// Others counts the keys that differ and that OnlyMissing leaves out.
	Others int64
}

// Difference is a key whose rows differ.
type Difference struct {
	Key string `json:"key"`
	// Kind is "missing" from the replica, "extra" in it, or "changed".
	Kind string `json:"kind"`
}

const (
	sourceSide = iota
	replicaSide
)

func rangeOf(key Hash) int { return int(key.Hi >> (64 - rangeBits)) }

type hashed struct{ key, row Hash }

// scan visits both sides' rows at once, one slice at a time.
func (c *Comparison) scan(ctx context.Context, visit func(side int, hashes []hashed, rows change.Rows)) error {
	var mu sync.Mutex
	sides, ctx := errgroup.WithContext(ctx)
	for side, read := range []Side{sourceSide: c.Source, replicaSide: c.Replica} {
		sides.Go(func() error {
			return read(ctx, func(rows change.Rows) {
				hasher, hashes := Hasher{Key: c.Key}, make([]hashed, rows.Len())
				for i := range hashes {
					hashes[i].key, hashes[i].row = hasher.Row(rows, i)
				}
				mu.Lock()
				defer mu.Unlock()
				visit(side, hashes, rows)
			})
		})
	}
	return sides.Wait()
}

func (c *Comparison) skips(key Hash) bool { return c.Skip != nil && c.Skip(key) }

// Run compares the two sides.
func (c *Comparison) Run(ctx context.Context) (outcome Outcome, err error) {
	ranges := make([][2]Sum, 1<<rangeBits)
	totals := [2]*Sum{&outcome.Source, &outcome.Replica}
	err = c.scan(ctx, func(side int, hashes []hashed, _ change.Rows) {
		for _, h := range hashes {
			if totals[side].Add(h.row); !c.skips(h.key) {
				ranges[rangeOf(h.key)][side].Add(h.row)
			}
		}
	})
	var differing []int
	for r, sums := range ranges {
		if sums[sourceSide] != sums[replicaSide] {
			differing = append(differing, r)
		}
	}
	for pass := 0; err == nil && len(differing) > 0 && len(outcome.Differences) == 0 && pass < mostPasses; pass++ {
		examined := map[int]bool{}
		for budget := int64(examinedRows); budget > 0 && len(differing) > 0; differing = differing[1:] {
			sums := ranges[differing[0]]
			examined[differing[0]], budget = true, budget-max(sums[sourceSide].Count, sums[replicaSide].Count)
		}
		outcome.Differences, err = c.examine(ctx, examined)
		outcome.Differences = slices.DeleteFunc(outcome.Differences, func(d Difference) bool {
			isOther := c.OnlyMissing && d.Kind != "missing"
			if isOther {
				outcome.Others++
			}
			return isOther
		})
	}
	outcome.Partial = len(differing) > 0
	return outcome, err
}

func (c *Comparison) examine(ctx context.Context, ranges map[int]bool) ([]Difference, error) {
	type entry struct {
		name string
		sums [2]Sum
	}
	entries := map[Hash]*entry{}
	err := c.scan(ctx, func(side int, hashes []hashed, rows change.Rows) {
		for i, h := range hashes {
			if !ranges[rangeOf(h.key)] || c.skips(h.key) {
				continue
			}
			if entries[h.key] == nil {
				entries[h.key] = &entry{name: c.name(rows, i)}
			}
			entries[h.key].sums[side].Add(h.row)
		}
	})
	var differences []Difference
	for _, e := range entries {
		if source, replica := e.sums[sourceSide], e.sums[replicaSide]; source != replica {
			kind := [...]string{"extra", "changed", "missing"}[cmp.Compare(source.Count, replica.Count)+1]
			differences = append(differences, Difference{Key: e.name, Kind: kind})
		}
	}
	// Shorter first, which puts integer keys in their order.
	slices.SortFunc(differences, func(a, b Difference) int {
		return cmp.Or(cmp.Compare(len(a.Key), len(b.Key)), cmp.Compare(a.Key, b.Key))
	})
	return differences, err
}

// name is a row's key as in "id=7, line=2".
func (c *Comparison) name(rows change.Rows, i int) string {
	var parts []string
	add := func(column int) {
		text := "NULL"
		if rows[column].States[i] != change.Null {
			text = rows[column].Text(i)
		}
		parts = append(parts, c.Columns[column].Name+"="+text[:min(len(text), keyLength)])
	}
	for _, column := range c.Key {
		add(column)
	}
	for column := 0; len(c.Key) == 0 && column < len(rows); column++ {
		add(column)
	}
	name := strings.Join(parts, ", ")
	return strings.Clone(strings.ToValidUTF8(name[:min(len(name), keyLength)], "?"))
}
