package duckdb_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/millrace/millrace/internal/fault"
	"github.com/millrace/millrace/internal/warehouse"
	wt "github.com/millrace/millrace/internal/warehouse/warehousetest"
)

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("gave up waiting until " + what)
		}
	}
}

func expectCut(t *testing.T, conn warehouse.Conn) {
	t.Helper()
	if _, err := conn.Exec(t.Context(), "SELECT 1"); !fault.IsTransient(err) {
		t.Errorf("a guest without its holder gets %v, want a transient error", err)
	}
}

// eachRoute tests a warehouse held here, and one held by another process.
func eachRoute(t *testing.T, test func(*testing.T, warehouse.Warehouse)) {
	t.Run("holder", func(t *testing.T) { test(t, open(t, newPath(t), create)) })
	t.Run("guest", func(t *testing.T) {
		path := newPath(t)
		start(t, asMillrace, path)
		test(t, open(t, path, warehouse.Options{}))
	})
}

func TestGuestByLongPathAndLink(t *testing.T) {
	path := filepath.Join(t.TempDir(), strings.Repeat("long", 50), "it's?.duckdb")
	start(t, asMillrace, path).do("CREATE TABLE t AS SELECT 7")
	link := newPath(t)
	must(t, os.Symlink(path, link))
	wt.Expect(t, wt.Connect(t, open(t, link, warehouse.Options{})), "FROM t", "7")
	info, err := os.Stat(path + ".run")
	must(t, err)
	if info.Mode().Perm() != 0o700 {
		t.Errorf("the socket's folder has mode %v", info.Mode())
	}
}

func TestKilledHolderIsReplaced(t *testing.T) {
	path := newPath(t)
	holder := start(t, asMillrace, path)
	conn := wt.Connect(t, open(t, path, create))
	wt.Exec(t, conn, "CREATE TABLE t AS SELECT 1")
	holder.kill()
	expectCut(t, conn)
	conn = wt.Connect(t, open(t, path, create))
	guest := start(t, asMillrace, path)
	guest.do("INSERT INTO t VALUES (2)")
	wt.Expect(t, conn, "FROM t", "1", "2")
}

func TestKilledGuestLeavesNothing(t *testing.T) {
	path := newPath(t)
	conn := wt.Connect(t, open(t, path, create))
	wt.Exec(t, conn, "CREATE TABLE t AS SELECT 1 AS n")
	guest := start(t, asMillrace, path)
	guest.do("lock", "BEGIN", "UPDATE t SET n = 100")
	guest.send(endless)
	locked := func() bool {
		taken, err := conn.TryLock(t.Context(), "lock")
		must(t, err)
		return taken
	}
	if locked() {
		t.Fatal("took the guest's lock")
	}
	guest.kill()
	eventually(t, "the lock is free", locked)
	wt.Exec(t, conn, "UPDATE t SET n = n + 1")
	wt.Expect(t, conn, "FROM t", "2")
}

func TestLeavingHolderWaitsOnlyForGuestsThatCannotResume(t *testing.T) {
	path := newPath(t)
	holder := start(t, asMillrace, path)
	resumable := wt.Connect(t, open(t, path, warehouse.Options{Resumable: true}))
	job := open(t, path, warehouse.Options{})
	holder.leave()
	for range 20 {
		conn := wt.Connect(t, job)
		wt.Exec(t, conn, "CREATE OR REPLACE TABLE t AS SELECT 7")
		must(t, conn.Close())
	}
	must(t, job.Close())
	holder.await()
	expectCut(t, resumable)
	wt.Expect(t, wt.Connect(t, open(t, path, warehouse.Options{})), "FROM t", "7")
}

func TestCancelledHolderCutsEveryGuest(t *testing.T) {
	t.Parallel()
	path := newPath(t)
	holder := start(t, asMillrace, path)
	conn := wt.Connect(t, open(t, path, warehouse.Options{}))
	holder.do("cancel")
	holder.leave()
	if _, err := conn.Exec(t.Context(), endless); !fault.IsTransient(err) {
		t.Errorf("got %v, want a transient error", err)
	}
	holder.await()
}

func TestProcessesStartAndLeaveTogether(t *testing.T) {
	path := newPath(t)
	var all []*process
	for _, name := range strings.Fields("a b c d e f") {
		p := launch(t, asMillrace, path)
		p.send("CREATE TABLE " + name + " (n INTEGER)")
		p.leave()
		all = append(all, p)
	}
	for _, p := range all {
		p.await() // open
		p.await() // create
		p.await() // close
	}
	wt.Expect(t, wt.Connect(t, open(t, path, warehouse.Options{})), "SHOW TABLES", "a", "b", "c", "d", "e", "f")
}
