package mysql_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/millrace/millrace/internal/source"
	"github.com/millrace/millrace/internal/testserver"
)

func hasGTIDs(options testserver.MySQLOptions) bool {
	return options.Version == testserver.MariaDB || strings.Contains(options.Flags, testserver.WithGTIDs)
}

func TestPurgingWhatWasReadIsNoGapWithGTIDs(t *testing.T) {
	onEachServer(t, func(t *testing.T, options testserver.MySQLOptions) {
		db := testserver.MySQL(t, options)
		db.Exec("CREATE TABLE t (id int PRIMARY KEY)")
		f := follow(t, db.URL)
		tagged := func(id int) {
			if insert := fmt.Sprintf("INSERT INTO t VALUES (%d)", id); hasGTIDs(options) && !db.Server.IsMariaDB() {
				db.Exec("SET gtid_next = 'AUTOMATIC:night_job'", insert)
			} else {
				db.Exec(insert)
			}
		}
		tagged(1)
		db.Exec("FLUSH BINARY LOGS; INSERT INTO t VALUES (2)")
		requireSame(t, "across files", f.rows()["t"], []string{"1", "2"})
		db.PurgeLog()
		if f.restart(db.URL); (f.start.Gap == "") != hasGTIDs(options) {
			t.Fatalf("with nothing new, the gap is %q", f.start.Gap)
		}
		if !hasGTIDs(options) {
			return
		}
		db.PurgeLog()
		tagged(3)
		if f.restart(db.URL); f.start.Gap != "" {
			t.Fatal(f.start.Gap)
		}
		requireSame(t, "after the purge", f.rows()["t"], []string{"3"})
	})
}

func TestPreparedTransactionArrivesWithItsCommitOrIsDoubted(t *testing.T) {
	onEachServer(t, func(t *testing.T, options testserver.MySQLOptions) {
		db := testserver.MySQL(t, options)
		db.Exec("CREATE TABLE t (id int PRIMARY KEY, s longtext); CREATE TABLE other (id int PRIMARY KEY)")
		prepare := func(id int) testserver.MySQLSession {
			session := db.Connect()
			session.Exec("SET SESSION TRANSACTION ISOLATION LEVEL READ COMMITTED", fmt.Sprintf(`XA START 'x%d', 'b', 7; INSERT INTO t VALUES (%[1]d, '');
				SAVEPOINT s; INSERT INTO t VALUES (-%[1]d, REPEAT('x', 3000000)); ROLLBACK TO s; XA END 'x%[1]d', 'b', 7; XA PREPARE 'x%[1]d', 'b', 7`, id))
			return session
		}
		doubted := func(f *follower) (tables []string) {
			for _, e := range f.drain() {
				tables = append(tables, e.table+map[bool]string{true: " is doubted"}[e.doubt != ""])
			}
			return tables
		}
		early := prepare(1)
		f := follow(t, db.URL)
		early.Exec("XA COMMIT 'x1', 'b', 7")
		requireSame(t, "prepared before the start", slices.Compact(slices.Sorted(slices.Values(doubted(f)))), []string{"other is doubted", "t is doubted"})

		kept, undone, lost := prepare(2), prepare(3), prepare(4)
		requireSame(t, "while prepared", f.rows()["t"], nil)
		kept.Exec("XA COMMIT 'x2', 'b', 7")
		undone.Exec("XA ROLLBACK 'x3', 'b', 7")
		f.restart(db.URL)
		requireSame(t, "after a restart", f.rows()["t"], []string{"2|"})

		db.Exec("FLUSH BINARY LOGS; INSERT INTO other VALUES (1)")
		f.drain()
		for len(db.Query("SHOW BINARY LOGS")) > 1 {
			db.Exec("PURGE BINARY LOGS TO '" + lastFile(db) + "'")
		}
		lost.Exec("XA COMMIT 'x4', 'b', 7")
		requireSame(t, "after its rows were purged", doubted(f), []string{"t is doubted"})
	})
}

func TestReplicaTakesOverByGTIDAndAStrangerIsRefused(t *testing.T) {
	for name, options := range map[string]testserver.MySQLOptions{"MariaDB": servers["MariaDB"], "MySQL": servers["MySQL full"]} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			first := testserver.PrivateMySQL(t, options)
			first.Exec("CREATE TABLE t (id int PRIMARY KEY)")
			f := follow(t, first.URL)
			first.Exec("INSERT INTO t VALUES (1)")
			before := f.drain()

			stranger := open(t, testserver.MySQL(t, options).URL).(source.Logged).Log(source.Reader{})
			if _, err := stranger.Backlog(t.Context(), f.at); !errors.Is(err, source.ErrOtherServer) {
				t.Errorf("on another server: %v", err)
			}

			options.Flags += " --server-id=2 --log-bin=second --log-slave-updates"
			server, err := testserver.StartMySQL(options)
			must(t, err)
			defer server.Close()
			first.Exec("INSERT INTO t VALUES (2)")
			if server.IsMariaDB() {
				server.Database(t, "").Exec(fmt.Sprintf("CHANGE MASTER TO MASTER_HOST = '127.0.0.1', MASTER_PORT = %d, MASTER_USER = 'root'; START SLAVE", first.Server.Port()),
					"DO MASTER_GTID_WAIT('"+first.Query("SELECT @@gtid_binlog_pos")[0][0]+"', 60); STOP SLAVE")
			} else {
				server.Database(t, "").Exec(fmt.Sprintf("CHANGE REPLICATION SOURCE TO SOURCE_HOST = '127.0.0.1', SOURCE_PORT = %d, SOURCE_USER = 'root'; START REPLICA", first.Server.Port()),
					"DO WAIT_FOR_EXECUTED_GTID_SET('"+first.Query("SELECT @@gtid_executed")[0][0]+"', 60); STOP REPLICA")
			}
			second := server.Database(t, first.Name)
			second.Exec("INSERT INTO t VALUES (3)")
			if f.restart(second.URL); f.start.Gap != "" || f.start.Next <= before[0].order {
				t.Fatalf("after the failover: %+v", f.start)
			}
			requireSame(t, "after the failover", f.rows()["t"], []string{"2", "3"})
		})
	}
}
