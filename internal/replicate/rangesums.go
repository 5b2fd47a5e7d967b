package replicate

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/millrace/millrace/internal/change"
	"github.com/millrace/millrace/internal/ranges"
	"github.com/millrace/millrace/internal/source"
)

const (
	// A table is cut into about mostRanges, of at least leastRangeRows each.
	mostRanges     = 1024
	leastRangeRows = 64
	// mostSpans keeps the condition that reads the changed ranges cheap.
	mostSpans = 256
	// lopsided is how many times fuller than the fullest a range may grow before all are cut anew.
	lopsided = 4
)

// rangeSums is the bookmark of a table in mode hash: the source's own checksums
// of the ranges of its key, as of the replica's rows. It is stored.
type rangeSums struct {
	Version int `json:"v"`
	// Of tells which columns were hashed, and by which the rows were ranged.
	Of     string       `json:"of"`
	Bounds []string     `json:"bounds,omitempty"`
	Sums   []ranges.Sum `json:"sums"`
	// Fullest is the most rows that a range had when they were cut. Equal values cannot be parted.
	Fullest int64 `json:"fullest,omitempty"`
}

// changedRanges gives the rows that may differ from those at a bookmark, or nil for all, and the next bookmark.
func changedRanges(ctx context.Context, summer source.Summer, t change.Table, by change.Column, bookmark string) (set *ranges.Set, _ string, err error) {
	digest := sha256.Sum256(fmt.Append(nil, by.Name, encodeBookmark(withoutFills(t).Columns)))
	var last rangeSums
	next := rangeSums{Version: 1, Of: fmt.Sprintf("%x", digest[:8])}
	known := json.Unmarshal([]byte(bookmark), &last) == nil && last.Version == next.Version && last.Of == next.Of && len(last.Sums) == len(last.Bounds)+1
	rows := t.Rows
	if known {
		next.Bounds, next.Fullest = last.Bounds, last.Fullest
		if next.Sums, err = summer.Sums(ctx, t, by, next.Bounds); err != nil {
			return nil, "", err
		}
		changed := make([]bool, len(next.Sums))
		for i := range changed {
			changed[i] = next.Sums[i] != last.Sums[i]
		}
		set, rows = &ranges.Set{Column: by, Spans: ranges.Between(next.Bounds, changed, mostSpans)}, totalRows(next.Sums)
		// New rows gather in the last range, until all are cut anew.
		if fullest(next.Sums) <= lopsided*max(leastRangeRows, next.Fullest) {
			return set, encodeBookmark(next), nil
		}
	}
	// A first step comes of an estimate, and is put right if that was far too low.
	for range 2 {
		step := max(leastRangeRows, rows/mostRanges)
		if next.Bounds, err = summer.Bounds(ctx, t, by, step); err != nil {
			return nil, "", err
		}
		if rows = step * int64(len(next.Bounds)); len(next.Bounds) <= 2*mostRanges {
			break
		}
	}
	next.Bounds = slices.DeleteFunc(slices.Compact(next.Bounds), func(bound string) bool {
		v := change.Vector{Type: by.Type}
		v.AddText([]byte(bound))
		return v.States[0] != change.Value
	})
	next.Sums, err = summer.Sums(ctx, t, by, next.Bounds)
	next.Fullest = fullest(next.Sums)
	return set, encodeBookmark(next), err
}

func totalRows(sums []ranges.Sum) (rows int64) {
	for _, s := range sums {
		rows += s.Rows
	}
	return rows
}

func fullest(sums []ranges.Sum) (rows int64) {
	for _, s := range sums {
		rows = max(rows, s.Rows)
	}
	return rows
}
