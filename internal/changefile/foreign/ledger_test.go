package foreign

import (
	"fmt"
	"slices"
	"testing"
)

func fileNumbered(n int, modified int64) *file {
	order := fmt.Sprintf("2024-01-01T00/000001/%020d.avro", n)
	return &file{path: order, size: 10, modified: modified, order: order, hash: digestOf(order)}
}

func TestALedgerOfAYear(t *testing.T) {
	const year = 365 * 24 * 60
	var files []*file
	for minute := range year {
		files = append(files, fileNumbered(1000*minute, int64(minute)))
	}
	l := ledger{}.take(files[:year-5], nil).take(files, nil)
	if size := len(encode(l)); size > 5000 {
		t.Errorf("it has %d bytes", size)
	}
	late := func(first, count int, modified int64) (some []*file) {
		for i := range count {
			some = append(some, fileNumbered(first+i, modified))
		}
		return some
	}
	for name, c := range map[string]struct {
		expired int
		added   []*file
		unsure  bool
	}{
		"nothing":                    {},
		"one late, with an old time": {added: late(1, 1, 0)},
		"many late":                  {added: late(1, 500, year)},
		"recent, with old times":     {added: late(1000*(year-30)+1, 20, 0)},
		"expired":                    {expired: 1000},
		"expired and late":           {expired: 1, added: late(5001, 1, year)},
		"hidden behind each other":   {expired: 1, added: late(5001, 2, 0), unsure: true},
	} {
		st := l.compare(slices.SortedFunc(slices.Values(slices.Concat(files[c.expired:], c.added)), byOrder))
		lost := st.lost()
		if st.unsure != c.unsure || (lost != nil) != (c.expired > 0) {
			t.Errorf("%s: unsure is %t, and lost %v", name, st.unsure, lost)
		}
		if !c.unsure && (len(st.fresh) != len(c.added) || slices.ContainsFunc(c.added, func(f *file) bool { return !st.fresh[f] })) {
			t.Errorf("%s: %d files are fresh", name, len(st.fresh))
		}
	}
}
