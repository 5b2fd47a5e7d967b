package binlog_test

import (
	"encoding/binary"
	"hash/crc32"
	"io"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/millrace/millrace/internal/source/mysql/binlog"
)

// Real servers' events are read in the tests of package mysql. These are the
// ones that no server here can be made to send.

const rotate, format, commit, tableMap, update = 4, 15, 16, 19, 31

func event(code byte, end uint32, flags uint16, body ...byte) []byte {
	b := append(binary.LittleEndian.AppendUint32(nil, 1), code, 1, 0, 0, 0)
	b = binary.LittleEndian.AppendUint32(b, uint32(19+len(body)+4))
	b = append(binary.LittleEndian.AppendUint16(binary.LittleEndian.AppendUint32(b, end), flags), body...)
	return binary.LittleEndian.AppendUint32(b, crc32.ChecksumIEEE(b))
}

// readerAt has read the header of a file with checksums.
func readerAt(t testing.TB, offset uint64, events ...[]byte) *binlog.Reader {
	events = append([][]byte{event(rotate, 0, 0, append(binary.LittleEndian.AppendUint64(nil, offset), "log.000007"...)...), event(format, 0, 0, 1)}, events...)
	r := binlog.NewReader(func() (next []byte, err error) {
		if len(events) == 0 {
			return nil, io.EOF
		}
		next, events = events[0], events[1:]
		return next, nil
	})
	for range 2 {
		if _, err := r.Next(); err != nil {
			t.Fatal(err)
		}
	}
	return r
}

func TestOffsetsKeepRisingWhereHeadersWrapOrAreZero(t *testing.T) {
	const start, size = 1<<32 - 30, 23
	r := readerAt(t, start, event(commit, start+size, 0), event(commit, 0, 0), event(commit, 3*size-30, 0))
	for i := range uint64(3) {
		if _, err := r.Next(); err != nil || r.From.Offset != start+i*size || r.At != (binlog.Position{File: "log.000007", Offset: start + (i+1)*size}) {
			t.Fatalf("event %d lies from %s to %s; %v", i, r.From, r.At, err)
		}
	}
	if !r.At.Before(binlog.Position{File: "log.000008", Offset: 4}) || (binlog.Position{File: "log.1000000"}).Before(binlog.Position{File: "log.999999"}) {
		t.Error("files are not ordered by number")
	}
}

func TestUnknownOrDamagedEventIsAnError(t *testing.T) {
	damaged := event(commit, 223, 0, 1)
	damaged[19]++
	for want, e := range map[string][]byte{"unknown type 99 at log.000007:200": event(99, 223, 0), "fails its checksum": damaged, "malformed": {1}} {
		if _, err := readerAt(t, 200, e).Next(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
	if e, err := readerAt(t, 200, event(99, 223, 0x80)).Next(); err != nil || e.Kind() != binlog.Filler {
		t.Errorf("an event that may be ignored: %v", err)
	}
}

func TestGTIDSetHasWhatWasAddedInAnyOrder(t *testing.T) {
	const uuid = "3e11fa47-71ca-11e1-9e33-c80aa9429562"
	set, err := binlog.ParseGTIDSet(uuid + ":1-5:7:tag:3,\n")
	if err != nil {
		t.Fatal(err)
	}
	random, added := rand.New(rand.NewPCG(1, 1)), map[uint64]bool{1: true, 2: true, 3: true, 4: true, 5: true, 7: true}
	for _, n := range random.Perm(40) {
		before, _ := binlog.ParseGTIDSet(set.String())
		set.Add(binlog.GTID{Origin: uuid, Number: uint64(n + 1)})
		if !before.Within(set) || set.Within(before) != added[uint64(n+1)] {
			t.Fatalf("%s became %s", before, set)
		}
		added[uint64(n+1)] = true
		for number := range uint64(42) {
			if set.Has(binlog.GTID{Origin: uuid, Number: number}) != added[number] {
				t.Fatalf("%s is wrong about %d", set, number)
			}
		}
	}
	if want := uuid + ":1-40," + uuid + ":tag:3-3"; set.String() != want {
		t.Errorf("got %s, want %s", set, want)
	}
}

func TestGTIDSetKeepsTheLastOfEachMariaDBDomain(t *testing.T) {
	set, _ := binlog.ParseGTIDSet("0-1-9,10-1-4")
	set.Add(binlog.GTID{Origin: "0-2", Number: 10})
	if set.String() != "0-2-10,10-1-4" {
		t.Error(set)
	}
}

// FuzzEvents requires that no bytes make a parser crash, or read on for ever.
func FuzzEvents(f *testing.F) {
	columns := []byte{1, 0, 0, 0, 0, 0, 0, 0, 1, 'd', 0, 1, 't', 0, 3, 246, 245, 19, 4, 9, 2, 4, 3, 0}
	row := []byte{0, 0x80, 0, 0, 1, 5, 2, 0, 0, 0, 4, 1, 0x80, 0, 1, 0, 0}
	f.Add(byte(update), columns, append(append([]byte{1, 0, 0, 0, 0, 0, 0, 0, 2, 0, 3, 7, 7}, row...), row...))
	for code := range byte(43) {
		f.Add(code, columns, []byte{2, 1, 0, 9, 0, 12, 7, 0, 1, 'a'})
	}
	f.Fuzz(func(t *testing.T, code byte, definition, body []byte) {
		e := binlog.Event(event(code, 0, 0, body...))
		e = e[:len(e)-4]
		_, _ = e.Statement()
		_, _ = e.Opening()
		_, _ = e.XID()
		_, _ = binlog.AppendPatchedJSON(nil, definition, body)
		m := binlog.Event(event(tableMap, 0, 0, definition...))
		table, err := m[:len(m)-4].Table()
		var rows binlog.Rows
		if err != nil || rows.Reset(e, table) != nil {
			return
		}
		for count := 0; rows.Next(); count++ {
			for i, field := range rows.After {
				switch c := table.Columns[i]; {
				case field.Presence != binlog.Whole:
				case c.Type == binlog.Decimal:
					binlog.AppendDecimal(nil, field.Data, c.Length, c.Scale)
				case c.Type == binlog.Time:
					binlog.ReadTime(field.Data)
				case c.Type == binlog.DateTime:
					binlog.ReadDateTime(field.Data).Append(nil, c.Scale)
				case c.Type == binlog.JSON:
					_, _ = binlog.AppendJSON(nil, field.Data)
				}
			}
			if code < 165 && count > len(body) {
				t.Fatal("more rows than bytes")
			}
		}
	})
}
