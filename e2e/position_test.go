package e2e

import (
	"errors"
	"os"
	"strings"
	"syscall"
	"testing"

	"github.com/millrace/millrace/e2e/harness"
	"github.com/millrace/millrace/internal/testserver"
)

func must(t *testing.T, errs ...error) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}

// begin runs statements in a transaction that stays open.
func (s postgresSync) begin(statements string) (commit func()) {
	conn := s.db.Connect()
	exec := func(script string) {
		if _, err := conn.Exec(s.T.Context(), script); err != nil {
			s.T.Fatal(err)
		}
	}
	exec("BEGIN;" + statements)
	return func() { exec("COMMIT") }
}

func TestTransactionsArriveInOrderOfCommit(t *testing.T) {
	t.Parallel()
	s := privateSync(t, items, "CREATE TABLE keyless (n int); ALTER TABLE keyless REPLICA IDENTITY FULL")
	commit := s.begin("INSERT INTO keyless VALUES (1)")
	first := s.Start("sync")
	s.awaitValue(first, "SELECT count(*) FROM pg_stat_activity WHERE backend_type = 'walsender' AND wait_event = 'transactionid'", "1")
	commit()
	first.Wait().Require(0)

	commit = s.begin("UPDATE t SET n = 0 WHERE id = 1; INSERT INTO keyless VALUES (2)")
	s.db.Exec("UPDATE t SET n = 0 WHERE id = 2")
	s.Sync()
	commit()
	// These rows share one position in the log.
	_, err := s.db.Connect().PgConn().CopyFrom(t.Context(), strings.NewReader("3\n3\n3\n"), "COPY keyless FROM STDIN")
	must(t, err)
	s.db.Exec("SET synchronous_commit = off; DELETE FROM t WHERE id = 3")
	s.requireRecopied(s.Sync(), "public.keyless", false)
}

func TestIdleSyncDoesNotRetainTheLog(t *testing.T) {
	t.Parallel()
	s := privateSync(t, items)
	other := s.db.Server.NewDatabase(t)
	passed := func() string {
		other.Exec("CREATE TABLE IF NOT EXISTS noise (n int); INSERT INTO noise SELECT generate_series(1, 1000)")
		return "SELECT confirmed_flush_lsn >= '" + other.Value("SELECT pg_current_wal_flush_lsn()") + "' " + ownSlots
	}
	s.Sync()
	query := passed()
	s.Sync()
	s.requireValue(query, "t")
	follower := s.Follow()
	s.awaitValue(follower.Process, passed(), "t")
	follower.Finish()
}

func TestLostSlotOrPublicationIsNamedAndRepaired(t *testing.T) {
	const (
		dropSlot = `DO $$ BEGIN LOOP BEGIN
			PERFORM pg_terminate_backend(active_pid, 60000) ` + ownSlots + `; PERFORM pg_drop_replication_slot(slot_name) ` + ownSlots + `; RETURN;
			EXCEPTION WHEN object_in_use THEN END; END LOOP; END $$`
		dropPublication = "DO $$ BEGIN EXECUTE 'DROP PUBLICATION ' || (SELECT pubname FROM pg_publication); END $$"
	)
	onEachVersion(t, func(t *testing.T, version int) {
		s := syncFrom(t, testserver.PostgresVersion(t, version), items)
		s.Sync()
		for _, loss := range []string{dropSlot, dropPublication} {
			s.db.Exec(loss, write)
			if loss == dropSlot {
				if found := s.Run("check").Require(0); !strings.Contains(found.Stdout, "gap in the log") {
					t.Errorf("want a warning of the gap, but %s", found)
				}
				s.Run("verify").Require(1, "gap in the log")
			}
			s.requireRecopied(s.Sync().Require(0, "gap in the log"), "public.t", true)
		}
		s.db.Exec(write)
		follower := s.Follow()
		for _, loss := range []string{dropSlot, dropPublication} {
			s.db.Exec(write + loss)
			follower.AwaitEqual()
			s.db.Exec(write)
			follower.AwaitEqual()
		}
		follower.Finish().Require(0, "gap in the log")
		s.requireValue("SELECT count(*) FROM pg_publication", "1")
	})
}

func TestDiscardedLogIsNamedAndRepaired(t *testing.T) {
	t.Parallel()
	s := syncFrom(t, testserver.PrivatePostgres(t, testserver.PostgresOptions{Settings: map[string]string{"max_slot_wal_keep_size": "0"}}), items)
	s.Sync()
	s.db.Exec(write, "SELECT pg_switch_wal()", write, "SELECT pg_switch_wal()", "CHECKPOINT")
	s.requireValue("SELECT wal_status "+ownSlots, "lost")
	s.requireRecopied(s.Sync().Require(0, "discarded the log"), "public.t", true)
}

func TestWarehouseRestoredFromAnOlderCopyIsRepaired(t *testing.T) {
	t.Parallel()
	s := newSync(t, items)
	s.Sync()
	backup, err := os.ReadFile(s.file.Path)
	must(t, err)
	s.db.Exec(write)
	s.Sync()
	must(t, os.WriteFile(s.file.Path, backup, 0o600))
	s.requireRecopied(s.Sync().Require(0, "restored from a backup"), "public.t", true)
}

func TestAnotherServerAtTheSameAddressIsRefused(t *testing.T) {
	t.Parallel()
	s := privateSync(t, items)
	s.Sync()
	server, other := s.db.Server, testserver.PrivatePostgres(t, testserver.PostgresOptions{Stranger: true})
	other.Exec("CREATE DATABASE " + s.db.Name)
	must(t, server.Stop(), other.Server.Stop(), os.RemoveAll(server.DataDir()), os.Rename(other.Server.DataDir(), server.DataDir()), server.Start())
	s.db.Exec(items, "DELETE FROM t")
	if found := s.Run("check").Require(1); !strings.Contains(found.Stdout, "not the server") {
		t.Errorf("want the other server named, but %s", found)
	}
	s.Run("sync").Require(1, "not the server", "resync")
	s.Run("sync", "--follow").Require(1, "not the server")
	s.RequireRows("SELECT count(*) FROM public.t", "5")
	s.requireValue(footprint, "0")
}

func TestFollowingOutlastsRestartsAndCuts(t *testing.T) {
	t.Parallel()
	s := privateSync(t, twins)
	server, follower := s.db.Server, s.Follow()
	for _, cut := range []func(){
		func() { must(t, server.Stop(), server.Start()) },
		func() { must(t, server.Crash(), server.Start()) },
		func() {
			s.db.Exec("SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE application_name = 'millrace'")
		},
	} {
		s.db.Exec("INSERT INTO t VALUES (1, 'a')")
		cut()
		s.db.Exec("INSERT INTO t VALUES (1, 'a')")
		follower.AwaitEqual()
	}
	s.requireRecopied(follower.Finish(), "public.t", false)
}

func TestSignalStopsACopyCleanly(t *testing.T) {
	t.Parallel()
	for status, flags := range [][]string{{"--follow"}, nil} {
		s := newSync(t, items)
		sync, release := holdCopy(s.Pipeline, flags...)
		sync.Stop(syscall.SIGTERM).Require(status)
		release()
		s.db.Exec(write)
		s.Sync()
	}
}

func TestTableRewrittenAfterTheSnapshotIsNotTakenForEmpty(t *testing.T) {
	t.Parallel()
	for _, mode := range []string{"cdc", "full"} {
		for _, rewrite := range []string{"VACUUM FULL t", "ALTER TABLE t ALTER n TYPE bigint"} {
			s := newSync(t, items)
			s.Settings["mode"] = mode
			sync, release := holdCopy(s.Pipeline)
			s.db.Exec(rewrite)
			release()
			sync.Wait().Require(0)
			must(t, s.Compare())
		}
	}
}

func TestTransactionThatSpillsOnTheServerArrivesWhole(t *testing.T) {
	t.Parallel()
	s := syncFrom(t, testserver.PrivatePostgres(t, testserver.PostgresOptions{Settings: map[string]string{"logical_decoding_work_mem": "64kB"}}), items)
	harness.Following(harness.Stage(s.Pipeline, scenario{Name: "huge", Setup: items, Steps: steps{{
		`BEGIN; INSERT INTO t SELECT i, i, repeat('x', 1000) FROM generate_series(10, 70000) i;
		SAVEPOINT a; DELETE FROM t; ROLLBACK TO a; DELETE FROM t WHERE id % 100 <> 0; COMMIT`,
	}}}))
}
