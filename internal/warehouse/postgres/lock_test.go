package postgres_test

import (
	"io"
	"net"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/millrace/millrace/internal/change"
	"github.com/millrace/millrace/internal/sink"
	"github.com/millrace/millrace/internal/testserver"
)

// To the server, a killed client is a socket that closes without a word.
func TestLockOfAClientThatDiesMidStatementIsFreed(t *testing.T) {
	t.Parallel()
	db := testserver.Postgres(t)
	address := "127.0.0.1:" + strconv.Itoa(db.Server.Port())
	relay, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	defer relay.Close()
	sockets := make(chan net.Conn, 2) // one for Open, one for Connect
	go func() {
		for range cap(sockets) {
			client, err := relay.Accept()
			if err != nil {
				return
			}
			server, err := net.Dial("tcp", address)
			if err != nil {
				return
			}
			sockets <- server
			go func() { _, _ = io.Copy(server, client) }()
			go func() { _, _ = io.Copy(client, server); _ = client.Close() }()
		}
	}()
	_, doomed := connect(t, strings.Replace(db.URL, address, relay.Addr().String(), 1)+"?sslmode=disable")
	if taken, err := doomed.TryLock(t.Context(), "a"); !taken {
		t.Fatalf("the free lock was not taken: %v", err)
	}
	ended := make(chan error)
	go func() {
		_, err := doomed.Exec(t.Context(), "SELECT pg_sleep(3600)")
		ended <- err
	}()
	for db.Value("SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND wait_event = 'PgSleep'") == "0" {
		time.Sleep(10 * time.Millisecond)
	}
	_, _ = (<-sockets).Close(), (<-sockets).Close()
	refuses(t, <-ended, "connection to PostgreSQL was lost")

	_, next := connect(t, db.URL)
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(10 * time.Millisecond) {
		if taken, err := next.TryLock(t.Context(), "a"); taken {
			return
		} else if err != nil || time.Now().After(deadline) {
			t.Fatalf("the lock is still held: %v", err)
		}
	}
}

func TestACopyThatStandsStillDoesNotHoldUpTheNextWriter(t *testing.T) {
	t.Parallel()
	db := testserver.Postgres(t)
	old := newReplica(t, db)
	table := old.table("t", sink.Mirror)
	table.Shape.Columns[1].Type = integer
	rows := change.Rows{{Type: integer}, {Type: integer}}
	rows[0].AddWord(1)
	rows[1].AddWord(2)
	wake, ended := make(chan struct{}), make(chan error)
	shadow := old.writer.Copy(table, table.Shape, old.tx())
	go func() {
		ended <- shadow.Load(t.Context(), func(emit func(change.Rows) error) error {
			defer func() { <-wake }()
			return emit(rows)
		})
	}()
	for db.Value("SELECT count(*) FROM pg_stat_progress_copy WHERE datname = current_database()") == "0" {
		time.Sleep(10 * time.Millisecond)
	}
	must(t, old.writer.Close())

	newReplica(t, db)
	if left := db.Value("SELECT count(*) FROM pg_tables WHERE schemaname = 'public'"); left != "0" {
		t.Errorf("%s shadows are left", left)
	}
	if close(wake); <-ended == nil {
		t.Error("the old copy has gone on")
	}
}
