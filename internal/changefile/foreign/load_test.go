package foreign_test

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/millrace/millrace/internal/changefile"
	"github.com/millrace/millrace/internal/changefile/agenttest"
	"github.com/millrace/millrace/internal/cloud"
	"github.com/millrace/millrace/internal/endpoint"
	"github.com/millrace/millrace/internal/replicate"
	"github.com/millrace/millrace/internal/sink"
	"github.com/millrace/millrace/internal/storage"
	"github.com/millrace/millrace/internal/warehouse"
	"github.com/millrace/millrace/internal/warehouse/duckdb"
	"github.com/millrace/millrace/internal/warehouse/merge"
)

type (
	event  = agenttest.Event
	object = agenttest.Object
)

var (
	read, create, update = agenttest.Read, agenttest.Create, agenttest.Update
	remove, item         = agenttest.Delete, agenttest.Item
)

// bench is an agent's lake and a warehouse, which has a schema for each write mode.
type bench struct {
	*testing.T
	*agenttest.Agent
	to      endpoint.Endpoint
	conn    warehouse.Conn
	options replicate.RunOptions
	policy  replicate.SchemaPolicy
}

var (
	allModes = []sink.WriteMode{sink.Mirror, sink.SoftDelete, sink.Log, sink.History}
	schemaOf = map[sink.WriteMode]string{sink.Mirror: "mirror", sink.SoftDelete: "soft", sink.Log: "log", sink.History: "history"}
)

func newBench(t *testing.T) *bench {
	t.Parallel()
	b := &bench{T: t, Agent: agenttest.New(t, filepath.Join(t.TempDir(), "lake"))}
	var err error
	b.to, err = endpoint.Parse("duckdb:w.duckdb", t.TempDir())
	b.must(err)
	w, err := duckdb.Open(t.Context(), b.to, warehouse.Options{Create: true})
	b.must(err)
	b.conn, err = w.Connect(t.Context())
	b.must(err)
	t.Cleanup(func() { b.must(errors.Join(b.conn.Close(), w.Close())) })
	return b
}

func (b *bench) must(err error) {
	b.Helper()
	if err != nil {
		b.Fatal(err)
	}
}

func (b *bench) sync(mode sink.WriteMode) *replicate.Sync {
	from, err := endpoint.Parse("file:///lake", "/")
	b.must(err)
	from.Settings = changefile.Settings{Path: b.Dir, Store: storage.Store{Dir: b.to.Dir}}
	return &replicate.Sync{
		Config: replicate.Config{
			Name: string(mode), From: from, To: b.to, Schema: schemaOf[mode], SchemaChanges: b.policy, Interval: 20 * time.Millisecond,
			Defaults: replicate.Options{Mode: replicate.CDC, Write: mode},
		},
		OpenSource: changefile.Source(func(cloud.Credentials) cloud.Client { return nil }), OpenSink: merge.Opener(duckdb.Open),
	}
}

// load returns what was said of the tables.
func (b *bench) load(modes ...sink.WriteMode) (said string) {
	b.Helper()
	for _, mode := range modes {
		result, err := b.sync(mode).Run(b.Context(), b.options)
		b.must(err)
		for _, t := range result.Tables {
			said += t.Message
		}
	}
	return said
}

// goesOn is load for tables that must not be built anew.
func (b *bench) goesOn(modes ...sink.WriteMode) {
	b.Helper()
	if said := b.load(modes...); strings.Contains(said, "copied again") {
		b.Error(said)
	}
}

func (b *bench) fails(mode sink.WriteMode, wants ...string) {
	b.Helper()
	_, err := b.sync(mode).Run(b.Context(), b.options)
	b.contains(fmt.Sprint(cmp.Or(err, errors.New("it succeeded"))), wants...)
}

func (b *bench) contains(text string, wants ...string) {
	b.Helper()
	for _, want := range wants {
		if !strings.Contains(text, want) {
			b.Errorf("%q lacks %q", text, want)
		}
	}
}

func (b *bench) query(sql string) string {
	b.Helper()
	rows, err := warehouse.Texts(b.Context(), b.conn, sql)
	b.must(err)
	var lines []string
	for _, row := range rows {
		lines = append(lines, strings.Join(row, " "))
	}
	return strings.Join(lines, ", ")
}

func (b *bench) holds(sql, want string) {
	b.Helper()
	if got := b.query(sql); got != want {
		b.Errorf("%s:\n got %s\nwant %s", sql, got, want)
	}
}

const (
	mirror = "SELECT id, name FROM mirror.items ORDER BY 1"
	soft   = "SELECT id, name, _mr_deleted FROM soft.items ORDER BY 1"
	log    = "SELECT _mr_op, id FROM log.items ORDER BY _mr_order, id"
)

func TestAReplayChangesNothing(t *testing.T) {
	b := newBench(t)
	b.Write("1", read(1, 1, "a"), read(1, 2, "b"))
	b.Write("2", create(2, 3, "c"), update(3, 1, "A"), remove(4, 3))
	b.load(allModes...)
	// After a restart, the first transaction has no commit before it.
	b.Write("3", create(2, 3, "c").With(object{"sequence": `[null,"15"]`}), update(3, 1, "A"))
	b.goesOn(allModes...)
	b.holds(mirror, "1 A, 2 b")
	b.Write("4", remove(4, 3), create(5, 4, "d"))
	b.goesOn(allModes...)
	b.holds(soft, "1 A false, 2 b false, 3 c true, 4 d false")
	b.holds(log, "copy 1, copy 2, insert 3, update 1, delete 3, insert 4")
}

func TestChangesAtOnePosition(t *testing.T) {
	b := newBench(t)
	b.Write("1", create(1, 1, "a"), create(1, 2, "b"), remove(2, 1))
	b.load(sink.Log)
	b.Write("2", create(2, 9, "a"))
	b.Write("3", remove(2, 1), create(2, 9, "a"))
	b.goesOn(sink.Log)
	b.holds(log, "insert 1, insert 2, delete 1, insert 9")

	b.Table, b.Key = "shop/public/bag", nil
	same := create(1, 1, "a")
	b.Write("1", same, same, same)
	b.Write("2", same, same, same, event{Op: "d", At: 2, Before: item(1, "a")})
	b.load(sink.Mirror)
	b.holds("SELECT id, name FROM mirror.bag", "1 a, 1 a")
}

func TestCommitsOrderTransactions(t *testing.T) {
	b := newBench(t)
	at := func(sequence string) object { return object{"sequence": sequence} }
	// Both the first and the last began before the snapshot that they committed after.
	b.Write("1", read(1, 1, "a").With(at(`[null,"100"]`)), update(2, 1, "b").With(at(`[null,"90"]`)),
		create(3, 2, "c").With(at(`["110","900"]`)), create(4, 3, "d").With(at(`["1000","150"]`)))
	b.load(sink.Mirror, sink.Log)
	b.holds(mirror, "1 b, 2 c, 3 d")
	b.Write("2", read(5, 1, "b").With(at(`[null,"2000"]`)), read(5, 3, "d").With(at(`[null,"2000"]`)))
	b.load(sink.Mirror, sink.Log)
	b.Write("3", update(6, 1, "e").With(at(`["1100","1990"]`)), update(6, 3, "f").With(at(`["1100","2010"]`)))
	b.goesOn(sink.Mirror, sink.Log)
	b.holds(mirror, "1 e, 3 f")
	b.holds(log, "copy 1, update 1, insert 2, insert 3, recopy , copy 1, copy 3, update 1, update 3")
}

func TestNeitherNamesNorTimesOrderChanges(t *testing.T) {
	b := newBench(t)
	b.Table = "db=shop/schema=public/table=items"
	early := object{"source_ts_ms": 1000, "ts_ms": 1000}
	b.Write("year=2023/month=12/day=31/hour=23/z", update(4, 1, "last").With(early), update(3, 1, "third"))
	b.Write("year=2024/month=1/day=2/hour=3/a", create(1, 1, "first"), update(2, 1, "second"))
	b.load(sink.Log)
	b.holds("SELECT name FROM log.items ORDER BY _mr_order", "first, second, third, last")
	b.Write("year=2023/month=12/day=31/hour=23/a", update(5, 1, "later"))
	b.goesOn(sink.Log)
	b.holds("SELECT arg_max(name, _mr_order), count(*) FROM log.items", "later 5")
}

func TestSnapshotsWithoutPositions(t *testing.T) {
	b := newBench(t)
	b.Connector, b.Without = "oracle", "scn commit_scn"
	b.Write("1", read(1, 1, "a"), read(1, 2, "b"), read(1, 3, "c"))
	b.Write("2", update(2, 1, "A"))
	b.load(sink.Mirror, sink.SoftDelete)
	b.Write("3", read(3, 1, "AA"))
	b.load(sink.Mirror, sink.SoftDelete)
	b.Write("4", read(4, 3, "c"))
	b.load(sink.Mirror, sink.SoftDelete)
	b.holds(soft, "1 AA false, 2 b true, 3 c false")
	// Only the repeated key and the pause tell that these are another.
	b.Write("5", read(20, 0, "new"))
	b.Write("6", read(21, 3, "C"), update(22, 0, "newer"))
	b.load(sink.Mirror)
	b.holds(mirror, "0 newer, 3 C")
}

func TestSnapshotsThatRestartOrDrift(t *testing.T) {
	b := newBench(t)
	later := object{"source_ts_ms": agenttest.TimeOf(2).UnixMilli(), "ts_ms": agenttest.TimeOf(2).UnixMilli()}
	b.Write("1", read(1, 1, "a"), read(1, 2, "b"))
	b.Write("2", read(1, 1, "a").With(later), read(1, 2, "b").With(later), read(1, 3, "c").With(later))
	b.load(sink.Log)
	b.holds(log, "copy 1, copy 2, copy 3")

	b.Table, b.Key = "shop/public/bag", nil
	b.Write("1", read(1, 1, "a"), read(1, 2, "b"))
	b.Write("2", read(1, 1, "a").With(later), read(1, 2, "b").With(later), read(1, 2, "b").With(later))
	b.load(sink.Mirror)
	b.holds("SELECT id FROM mirror.bag ORDER BY 1", "1, 2, 2")

	b.Table, b.Key, b.Connector = "shop/public/counted", []string{"id"}, "db2_ibm_i"
	serial := func(n int) object { return object{"event_serial_number": n} }
	b.Write("1", read(1, 1, "a").With(serial(1)), read(1, 2, "b").With(serial(2)))
	b.Write("2", read(1, 3, "c").With(serial(3)), update(4, 1, "A"))
	b.load(sink.Mirror)
	b.holds("SELECT id, name FROM mirror.counted ORDER BY 1", "1 A, 2 b, 3 c")
}

func TestALogThatBeganAnewIsRefused(t *testing.T) {
	b := newBench(t)
	b.Write("1", read(10, 1, "a"), update(11, 1, "b"))
	b.load(sink.Mirror)
	b.Write("2", read(100, 1, "c").With(object{"sequence": `[null,"7"]`}))
	b.fails(sink.Mirror, "log has begun anew")
}

func TestPartialImages(t *testing.T) {
	b := newBench(t)
	const placeholder = "__debezium_unavailable_value"
	b.Columns = append(b.Columns, "n", "int", "blob", "bytes", "tags", object{"type": "array", "items": []any{"null", "string"}})
	whole := func(id int) object {
		return object{"id": id, "name": "long", "n": 7, "blob": object{"$bytes": "x"}, "tags": []any{"t"}}
	}
	b.Write("1", event{Op: "r", At: 1, After: whole(1)}, event{Op: "r", At: 1, After: whole(2)})
	b.load(sink.SoftDelete)
	b.Write("2", event{Op: "u", At: 2, After: object{"id": 1, "name": placeholder, "n": 8, "blob": object{"$bytes": placeholder}, "tags": []any{placeholder}}},
		event{Op: "d", At: 3, Before: object{"id": 2, "name": "", "n": 0}}, remove(4, 99))
	b.load(sink.SoftDelete)
	b.holds("SELECT id, name, n, blob, tags, _mr_deleted FROM soft.items ORDER BY 1", `1 long 8 \x78 ["t"] false, 2 long 7 \x78 ["t"] true`)
}

func TestVersions(t *testing.T) {
	b := newBench(t)
	b.Version, b.Columns = 9, []any{"id", "int", "name", "string", "old", "int"}
	b.Write("1", event{Op: "r", At: 1, After: object{"id": 1, "name": "a", "old": 5}})
	b.policy = replicate.RefuseChanges
	b.load(sink.Mirror)
	b.Write("2", update(2, 1, "b"))
	b.Version, b.Columns = 10, []any{"id", "long", "added", "double", "name", "string"}
	b.Write("0", event{Op: "c", At: 3, After: object{"id": 1 << 40, "added": 0.5, "name": "c"}})
	for range 2 {
		b.fails(sink.Mirror, "column old of public.items removed")
		b.holds(mirror, "1 b")
	}
	b.policy = replicate.AdoptAll
	b.goesOn(allModes...)
	b.holds("SELECT id, name, added FROM mirror.items ORDER BY 1", "1 b , 1099511627776 c 0.5")
	b.holds("SELECT old, added FROM log.items ORDER BY _mr_order", "5 ,  ,  0.5")
}

func TestUntil(t *testing.T) {
	b := newBench(t)
	b.Write("1", read(2, 1, "a"), read(2, 2, "b"), update(3, 1, "A"), remove(4, 2))
	b.Write("2", read(6, 5, "e"), read(6, 6, "f"), remove(7, 6))
	b.options.Until = agenttest.TimeOf(1)
	b.fails(sink.Mirror, "choose a later time")
	for _, at := range []int{3, 3, 5, 2, 6, 7, 4} {
		b.options.Until = agenttest.TimeOf(at)
		b.load(sink.Mirror, sink.SoftDelete)
		want := map[int]string{2: "1 a, 2 b", 3: "1 A, 2 b", 4: "1 A", 5: "1 A", 6: "5 e, 6 f", 7: "5 e"}[at]
		b.holds(mirror, want)
		b.holds("SELECT id, name FROM soft.items WHERE NOT _mr_deleted ORDER BY 1", want)
	}
	b.options.Until = time.Time{}
	b.goesOn(sink.SoftDelete)
	b.holds(soft, "1 A true, 2 b true, 5 e false, 6 f true")
}

func TestADamagedFileStopsItsTable(t *testing.T) {
	b := newBench(t)
	b.Write("1", read(1, 1, "a"))
	b.load(sink.Mirror)
	b.Codec = "snappy"
	path := b.Write("2", create(2, 2, "b"))
	b.Write("3", create(3, 3, "c"))
	b.Table = "shop/public/other"
	b.Write("1", read(1, 7, "x"))
	good, err := os.ReadFile(path)
	b.must(err)
	flipped := append([]byte{}, good...)
	flipped[len(good)-25] ^= 1
	for _, bad := range [][]byte{nil, []byte("<html>"), good[:100], good[:len(good)-30], good[:len(good)-1], flipped, append(good[:len(good):len(good)], 2)} {
		b.must(os.WriteFile(path, bad, 0o600))
		b.fails(sink.Mirror, "1 of 2 tables failed", path)
		b.holds(mirror, "1 a")
	}
	b.holds("SELECT id FROM mirror.other", "7")
	b.must(os.WriteFile(path, good, 0o600))
	b.goesOn(sink.Mirror)
	b.holds(mirror, "1 a, 2 b, 3 c")
	b.must(os.WriteFile(path, good[:100], 0o600))
	b.fails(sink.Mirror, path)
}

func TestRecordsThatCannotBeLoaded(t *testing.T) {
	b := newBench(t)
	for want, e := range map[string]event{
		`its op "t"`:                {Op: "t", At: 1},
		"it lacks its row":          {Op: "d", At: 1},
		`"[1]" is no position`:      create(1, 1, "a").With(object{"sequence": "[1]"}),
		"it has no position":        create(1, 1, "a").With(object{"sequence": nil}),
		`its connector "mongodb"`:   create(1, 1, "a").With(object{"connector": "mongodb"}),
		`its key has "gone", which`: create(1, 1, "a").With(object{"key": []string{"gone"}}),
	} {
		b.fails(sink.SoftDelete, b.Write("1", e), "record 1: "+want)
	}
	b.Without = "sequence"
	b.fails(sink.SoftDelete, b.Write("1", create(1, 1, "a")), "lacks sequence")
}

func TestFilesThatExpire(t *testing.T) {
	b := newBench(t)
	first, second := b.Write("1", read(1, 1, "a"), read(1, 2, "b")), b.Write("2", update(3, 1, "A"))
	b.load(sink.Mirror, sink.SoftDelete)
	b.must(errors.Join(os.Rename(first, first+".kept"), os.Rename(second, second+".kept")))
	b.contains(b.load(sink.Mirror), "missing or cut short (at least 2, up to 2.avro")
	b.Write("4", create(4, 4, "d"))
	b.goesOn(sink.Mirror, sink.SoftDelete)

	b.Write("3", update(2, 2, "late"))
	b.fails(sink.Mirror, "a file has come late", "restore them")
	b.holds(mirror, "1 A, 2 b, 4 d")
	b.query("DROP TABLE soft.items")
	b.fails(sink.SoftDelete, "restore them")
	b.fails(sink.SoftDelete, "restore them")

	b.must(errors.Join(os.Rename(first+".kept", first), os.Rename(second+".kept", second)))
	b.load(sink.Mirror, sink.SoftDelete)
	b.holds(mirror, "1 A, 2 late, 4 d")

	// A snapshot that lands in parts needs nothing from before it.
	b.must(os.Remove(first))
	b.Write("5", read(9, 1, "x"), read(9, 5, "y"))
	b.load(sink.Mirror, sink.SoftDelete)
	b.Write("6", read(9, 4, "z"))
	b.load(sink.Mirror, sink.SoftDelete)
	b.holds(mirror, "1 x, 4 z, 5 y")
	b.holds(soft, "1 x false, 2 late true, 4 z false, 5 y false")

	_, err := b.sync(sink.SoftDelete).Resync(b.Context(), nil, false)
	b.contains(fmt.Sprint(err), "--overwrite")
	b.options.Overwrite = true
	b.contains(b.load(sink.SoftDelete), "built anew although")
}

func TestDatabasesAreNotMixed(t *testing.T) {
	b := newBench(t)
	b.Write("1", read(1, 1, "shop"))
	b.load(sink.Mirror)
	b.Table = "depot/public/items"
	b.Write("1", read(2, 2, "depot"))
	b.fails(sink.Mirror, "lake/depot/public/items", "lake/shop/public/items")
	lake := b.Dir
	b.Dir = lake + "/depot"
	b.fails(sink.Mirror, "loaded from the database shop")
	b.Dir = lake + "/shop"
	b.goesOn(sink.Mirror)
	b.holds(mirror, "1 shop")
}

func TestFollowingWaitsForTheFolder(t *testing.T) {
	b := newBench(t)
	b.fails(sink.Mirror, "there is no folder "+b.Dir)
	ctx, stop := context.WithCancel(b.Context())
	defer stop()
	ended := make(chan error, 1)
	go func() {
		_, err := b.sync(sink.Mirror).Run(ctx, replicate.RunOptions{Follow: true})
		ended <- err
	}()
	await := func(want string) {
		for {
			if rows, _ := warehouse.Texts(ctx, b.conn, mirror); fmt.Sprint(rows) == want {
				return
			}
			select {
			case err := <-ended:
				t.Fatalf("it ended: %v", err)
			case <-time.After(10 * time.Millisecond):
			}
		}
	}
	b.Write("2", read(1, 2, "b"), update(3, 2, "B"))
	await("[[2 B]]")
	b.Write("1", read(1, 1, "a"))
	await("[[1 a] [2 B]]")
	stop()
	b.must(<-ended)
}

func TestManyTablesAndLargeOnes(t *testing.T) {
	b := newBench(t)
	const tables, rows = 70, 20_000
	var snapshot, changes []event
	for i := range rows {
		snapshot, changes = append(snapshot, read(1, i, "a")), append(changes, update(2+rows-i, i%100, fmt.Sprint(i, strings.Repeat("x", 500))))
	}
	b.Codec = "null"
	b.Write("1", snapshot...)
	b.Write("2", changes...)
	for i := range tables {
		b.Table = fmt.Sprint("shop/public/t", i)
		b.Write("1", read(1, i, "a"), read(1, -1, "a"), read(2, i+1, "b"))
	}
	b.load(sink.Mirror)
	b.holds("SELECT count(*), count(*) FILTER (rtrim(name, 'x') = id::text) FROM mirror.items", "20000 100")
	b.holds("SELECT count(*) FROM _millrace.tables WHERE status = 'live'", "71")
	b.holds("SELECT id FROM mirror.t9", "10")
}
