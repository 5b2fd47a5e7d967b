package foreign_test

import (
	"bytes"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/millrace/millrace/internal/changefile"
	"github.com/millrace/millrace/internal/changefile/agenttest"
	"github.com/millrace/millrace/internal/cloud"
	"github.com/millrace/millrace/internal/sink"
)

// These are lakes that the published format allows or leaves open, and that must not load silently wrong.

func TestASnapshotWithAPositionForEachRow(t *testing.T) {
	b := newBench(t)
	for table, key := range map[string][]string{"items": {"id"}, "bag": nil} {
		b.Table, b.Key = "shop/public/"+table, key
		b.Write("1", read(1, 1, "a"), read(2, 2, "b"))
		b.Write("2", read(3, 3, "c"))
		b.load(sink.Mirror)
		b.Write("3", read(4, 4, "d"), read(5, 5, "e"))
		b.load(sink.Mirror)
		b.holds("SELECT id FROM mirror."+table+" ORDER BY 1", "1, 2, 3, 4, 5")
		b.Write("4", read(8, 1, "a"), read(9, 3, "C"))
		b.load(sink.Mirror)
		b.holds("SELECT id, name FROM mirror."+table+" ORDER BY 1", "1 a, 3 C")
	}
}

func TestAFileThatEndsOneSnapshotAndHasTheNext(t *testing.T) {
	b := newBench(t)
	at := func(lsn int) object { return object{"sequence": fmt.Sprintf(`[null,"%d"]`, lsn)} }
	b.Write("1", read(1, 1, "a"), read(1, 2, "b"))
	b.Write("2", read(1, 3, "c"), read(1, 1, "A").With(at(20)), read(1, 2, "b").With(at(20)))
	b.load(sink.Mirror)
	b.holds(mirror, "1 A, 2 b")

	b.Table = "shop/public/drifting"
	var rows []event
	for i, id := range []int{1, 2, 3, 4, 1, 2, 4} {
		rows = append(rows, read(1, id, "a").With(at(10+i)))
	}
	b.Write("1", rows...)
	b.load(sink.Mirror)
	b.holds("SELECT id FROM mirror.drifting ORDER BY 1", "1, 2, 4")
}

func TestTwoSnapshotsWithoutPositionsInOneFile(t *testing.T) {
	b := newBench(t)
	b.Connector, b.Without = "oracle", "scn commit_scn"
	soon := object{"source_ts_ms": agenttest.TimeOf(1).UnixMilli() + 900, "ts_ms": agenttest.TimeOf(1).UnixMilli() + 900}
	b.Write("1", read(1, 1, "a"), read(1, 2, "b"), read(1, 3, "c"), read(1, 1, "A").With(soon), read(1, 3, "c").With(soon))
	b.load(sink.Mirror)
	b.holds(mirror, "1 A, 3 c")
	b.Write("2", read(3, 1, "A"), read(3, 3, "c"), read(5, 3, "C"), read(5, 4, "d"))
	b.load(sink.Mirror)
	b.holds(mirror, "3 C, 4 d")
}

func TestSnapshotsWithNoKeyInCommonAreReported(t *testing.T) {
	b := newBench(t)
	b.Write("1", read(1, 1, "a"), read(1, 2, "b"))
	b.Write("2", read(2, 3, "c"), read(2, 4, "d"))
	b.contains(b.load(sink.Mirror), "no key in common")
	b.Write("3", read(3, 4, "d"), read(3, 5, "e"))
	if said := b.load(sink.Mirror) + b.load(sink.Mirror); strings.Contains(said, "in common") {
		t.Error(said)
	}
}

func TestChangesAreNotBuriedUnderASnapshot(t *testing.T) {
	b := newBench(t)
	b.Write("1", read(10, 1, "a"))
	b.load(sink.Mirror)
	// One transaction may have been open at the snapshot, for however long.
	b.Write("2", update(30, 1, "b").With(object{"sequence": `[null,"95"]`}))
	b.load(sink.Mirror)
	b.Write("3", update(40, 1, "c").With(object{"sequence": `["5","7"]`}))
	b.fails(sink.Mirror, "log has begun anew", "new prefix")
	b.holds(mirror, "1 b")
}

func TestOracleEventsWithAndWithoutNumbers(t *testing.T) {
	b := newBench(t)
	b.Connector = "oracle"
	bare := object{"scn": nil, "commit_scn": nil}
	b.Write("1", create(1, 1, "a").With(bare), read(2, 1, "b"))
	b.load(sink.Mirror)
	b.holds(mirror, "1 b")
	b.Write("2", update(3, 1, "c").With(bare))
	b.fails(sink.Mirror, "00/2.avro has an event without scn")
}

func TestUntilPassesOverATransactionThatSortsEarly(t *testing.T) {
	b := newBench(t)
	// The last to commit began before the others, and was the first after a restart.
	b.Write("1", read(1, 1, "a"), create(3, 2, "b"), update(4, 2, "B"))
	b.Write("2", create(5, 3, "c").With(object{"sequence": `[null,"12"]`}))
	for _, at := range []int{2, 3, 3, 4, 5, 4} {
		b.options.Until = agenttest.TimeOf(at)
		b.load(sink.Mirror)
		b.holds(mirror, map[int]string{2: "1 a", 3: "1 a, 2 b", 4: "1 a, 2 B", 5: "1 a, 2 B, 3 c"}[at])
	}
	b.goesOn(sink.Mirror)
	b.options.Until = time.Time{}
	b.load(sink.Mirror)
	b.holds(mirror, "1 a, 2 B, 3 c")
}

func TestUntilTakesWholeTransactions(t *testing.T) {
	b := newBench(t)
	b.Connector = "mysql"
	in := func(n int) object { return object{"gtid": fmt.Sprint("server:", n)} }
	b.Write("1", create(1, 1, "a").With(in(1)), remove(2, 1).With(in(2)), create(3, 2, "a").With(in(2)))
	for _, at := range []int{2, 3} {
		b.options.Until = agenttest.TimeOf(at)
		b.goesOn(sink.Mirror)
		b.holds(mirror, fmt.Sprint(at-1, " a"))
	}
}

func TestUntilNeedsTimes(t *testing.T) {
	b := newBench(t)
	b.Without, b.options.Until = "ts_ms source_ts_ms", agenttest.TimeOf(1)
	b.Write("1", create(2, 1, "a"))
	b.fails(sink.Mirror, "neither source_ts_ms nor ts_ms")
}

func TestDamageThatLooksWhole(t *testing.T) {
	b := newBench(t)
	b.Codec = "null"
	b.Write("1", read(1, 1, "a"))
	path := b.Write("2", create(2, 2, "b"), create(3, 3, "c"))
	good, err := os.ReadFile(path)
	b.must(err)
	header := bytes.Index(good, good[len(good)-16:]) + 16
	for count, want := range map[byte]string{0: "counts no records", 6: "it is corrupt (short buffer"} {
		bad := bytes.Clone(good)
		bad[header] = count
		b.must(os.WriteFile(path, bad, 0o600))
		b.fails(sink.Mirror, path, want)
	}
	b.must(os.WriteFile(path, good[:header+9], 0o600))
	b.fails(sink.Mirror, path+" cannot be loaded: it is cut short; restore the file")
	b.must(os.WriteFile(path, good[:header], 0o600))
	b.contains(b.load(sink.Mirror), path+" has no records")
	b.must(os.WriteFile(path, good, 0o600))
	if said := b.load(sink.Mirror) + b.load(sink.Mirror); strings.Contains(said, "no records") {
		t.Error(said)
	}
	b.holds(mirror, "1 a, 2 b, 3 c")
}

func TestAVersionWithoutFilesIsReported(t *testing.T) {
	b := newBench(t)
	for b.Version = 1; b.Version <= 5; b.Version++ {
		if path := b.Write("1", create(b.Version, b.Version, "a")); b.Version%2 == 1 {
			b.must(os.Remove(path))
		}
	}
	lake, err := changefile.OpenReader(b.Context(), b.sync(sink.Mirror).From, func(cloud.Credentials) cloud.Client { return nil })
	b.must(err)
	defer lake.Close()
	if said := lake.Warning(); strings.Count(said, "has no data files") != 1 || !strings.Contains(said, "items/3/schema.avsc") {
		t.Errorf("it says %q", said)
	}
}

func TestSpellingsOfMetadata(t *testing.T) {
	b := newBench(t)
	b.Key, b.Columns = []string{"ID"}, append(b.Columns, "at", object{"type": "string", "logicalType": "matillion-zoned-timestamp"})
	b.Write("1", read(1, 2, "b"), remove(2, 2).With(object{"key": nil}),
		event{Op: "c", At: 3, After: object{"id": 1, "at": "2024-01-01T10:00+02:00"}, Metadata: object{"connector": "PostgreSQL"}})
	b.load(sink.Mirror)
	b.holds(`SELECT id, "at" = '2024-01-01 08:00:00+00' FROM mirror.items`, "1 true")
	b.Write("2", event{Op: "t", At: 4})
	b.fails(sink.Mirror, "correct the file, or leave the table out")
}
