// Package checksum compares two streams of rows in bounded memory, whatever
// order they come in.
//
// Keys are ranged by their hash, since two databases rarely sort alike. Each
// range has a count and a 128-bit sum of its rows' hashes; the ranges that
// differ are then read again, row by row.
package checksum

import (
	"fmt"
	"math/bits"

	"github.com/zeebo/xxh3"

	"github.com/millrace/millrace/internal/change"
)

// Hash is a 128-bit hash.
type Hash = xxh3.Uint128

// Sum stands for a multiset of rows.
type Sum struct {
	Count  int64
	hi, lo uint64
}

// Add adds one row.
func (s *Sum) Add(row Hash) { s.Merge(Sum{Count: 1, hi: row.Hi, lo: row.Lo}) }

// Merge adds all the rows of another sum.
func (s *Sum) Merge(other Sum) {
	var carry uint64
	s.lo, carry = bits.Add64(s.lo, other.lo, 0)
	s.hi, s.Count = s.hi+other.hi+carry, s.Count+other.Count
}

// String may be stored: its prefix names the way that rows are hashed.
func (s Sum) String() string { return fmt.Sprintf("1:%d:%016x%016x", s.Count, s.hi, s.lo) }

// Hasher hashes rows. It is for one goroutine.
type Hasher struct {
	// Key has the key's columns. Without any, the whole row is the key.
	Key    []int
	buffer []byte
}

// Row hashes a row and its key.
func (h *Hasher) Row(rows change.Rows, i int) (key, row Hash) {
	h.buffer = h.buffer[:0]
	for column := range rows {
		h.buffer = rows[column].AppendKey(h.buffer, i)
	}
	if row = xxh3.Hash128(h.buffer); len(h.Key) == 0 {
		return row, row
	}
	h.buffer = h.buffer[:0]
	for _, column := range h.Key {
		h.buffer = rows[column].AppendKey(h.buffer, i)
	}
	return xxh3.Hash128(h.buffer), row
}
