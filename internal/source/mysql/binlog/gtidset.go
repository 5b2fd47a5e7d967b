package binlog

import (
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
)

// GTIDSet is the transactions up to some place in a log, by origin. Of
// MariaDB's it keeps only the last of each domain, as that server does.
type GTIDSet map[string][]span

// span is a run of numbers, both ends included. Spans are in order, and apart.
type span struct{ first, last uint64 }

// ParseGTIDSet reads a set as either server prints it.
func ParseGTIDSet(text string) (GTIDSet, error) {
	set, malformed := GTIDSet{}, fmt.Errorf("malformed GTID set %q", text)
	for _, entry := range strings.FieldsFunc(text, func(r rune) bool { return r == ',' || r <= ' ' }) {
		parts := strings.Split(entry, ":")
		if len(parts) == 1 {
			cut := strings.LastIndexByte(entry, '-')
			number, err := strconv.ParseUint(entry[cut+1:], 10, 64)
			if err != nil || cut < 0 {
				return nil, malformed
			}
			set[entry[:cut]] = []span{{number, number}}
			continue
		}
		origin := parts[0]
		for _, part := range parts[1:] {
			from, to, isRange := strings.Cut(part, "-")
			first, err := strconv.ParseUint(from, 10, 64)
			if err != nil { // a tag, which holds for the spans after it
				origin = parts[0] + ":" + part
				continue
			}
			last := first
			if isRange {
				if last, err = strconv.ParseUint(to, 10, 64); err != nil {
					return nil, malformed
				}
			}
			set[origin] = append(set[origin], span{first, last})
		}
	}
	return set, nil
}

func (s GTIDSet) String() string {
	var entries []string
	for _, origin := range slices.Sorted(maps.Keys(s)) {
		if isMariaDB(origin) {
			entries = append(entries, GTID{origin, s[origin][0].last}.String())
			continue
		}
		entry := origin
		for _, run := range s[origin] {
			entry += fmt.Sprintf(":%d-%d", run.first, run.last)
		}
		entries = append(entries, entry)
	}
	return strings.Join(entries, ",")
}

// Has reports whether the set has one of MySQL's transactions.
func (s GTIDSet) Has(g GTID) bool {
	return !isMariaDB(g.Origin) && slices.ContainsFunc(s[g.Origin], func(run span) bool { return run.first <= g.Number && g.Number <= run.last })
}

// Add puts a transaction into the set.
func (s GTIDSet) Add(g GTID) {
	if g.Origin == "" || s.Has(g) {
		return
	}
	if isMariaDB(g.Origin) {
		domain := g.Origin[:strings.IndexByte(g.Origin, '-')+1]
		maps.DeleteFunc(s, func(origin string, _ []span) bool { return strings.HasPrefix(origin, domain) })
	}
	runs := s[g.Origin]
	i := 0
	for i < len(runs) && runs[i].last < g.Number {
		i++
	}
	runs = slices.Insert(runs, i, span{g.Number, g.Number})
	for j := min(i+1, len(runs)-1); j >= max(i, 1); j-- {
		if runs[j-1].last+1 == runs[j].first {
			runs[j-1].last = runs[j].last
			runs = slices.Delete(runs, j, j+1)
		}
	}
	s[g.Origin] = runs
}

// Within reports whether a server that has executed the other set has every
// transaction of this one.
func (s GTIDSet) Within(other GTIDSet) bool {
	for origin, runs := range s {
		for _, run := range runs {
			if !slices.ContainsFunc(other[origin], func(o span) bool { return run.last <= o.last && (o.first <= run.first || isMariaDB(origin)) }) {
				return false
			}
		}
	}
	return true
}

// Encode writes a set of MySQL's for a request to dump all other transactions.
func (s GTIDSet) Encode() []byte {
	count := uint64(len(s))
	tagged := slices.ContainsFunc(slices.Collect(maps.Keys(s)), func(origin string) bool { return len(origin) > uuidLength })
	if tagged { // a newer format, whose number stands on both sides of the count
		count = 1<<56 | count<<8 | 1
	}
	b := binary.LittleEndian.AppendUint64(nil, count)
	for _, origin := range slices.Sorted(maps.Keys(s)) {
		uuid, tag, _ := strings.Cut(origin, ":")
		b, _ = hex.AppendDecode(b, []byte(strings.ReplaceAll(uuid, "-", ""))) // the server refuses a short one
		if tagged {
			b = append(append(b, byte(len(tag)<<1)), tag...)
		}
		b = binary.LittleEndian.AppendUint64(b, uint64(len(s[origin])))
		for _, run := range s[origin] {
			b = binary.LittleEndian.AppendUint64(binary.LittleEndian.AppendUint64(b, run.first), run.last+1)
		}
	}
	return b
}
