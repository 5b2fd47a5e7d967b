package e2e

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/sync/errgroup"

	"github.com/millrace/millrace/e2e/harness"
	"github.com/millrace/millrace/internal/testserver"
)

const mysqlReplication = "REPLICATION SLAVE, REPLICATION CLIENT ON *.*"

func (s mysqlSync) as(grants ...string) { s.Settings["from"] = s.db.NewUser(grants...).String() }

// keepWriting moves amounts between rows and notes each move, until it is stopped.
func (s mysqlSync) keepWriting() (stop func()) {
	writing, cancel := context.WithCancel(s.T.Context())
	var writers errgroup.Group
	for w := range 2 {
		session := s.db.Connect()
		writers.Go(func() (err error) {
			for i := w; err == nil && writing.Err() == nil; i += 2 {
				err = session.Try(fmt.Sprintf(`BEGIN; UPDATE shop.t SET n = n - 1 WHERE id = 1; UPDATE shop.t SET n = n + 1 WHERE id = 3;
					INSERT INTO shop.moves VALUES (%d %% 5); COMMIT; DO SLEEP(0.002)`, i))
			}
			return err
		})
	}
	return func() {
		if cancel(); writers.Wait() != nil {
			s.T.Fatal(writers.Wait())
		}
	}
}

// A table without a key shows any change that is applied twice, or not at all.
func TestMySQLWritesDuringACopyAreAppliedOnce(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		options   testserver.MySQLOptions
		privilege string
		warning   string
	}{
		"MariaDB without locks":  {mariaDB, "USAGE", ""},
		"MySQL by a global lock": {mysql84Full, "RELOAD", ""},
		"MySQL by table locks":   {mysql84, "LOCK TABLES", ""},
		"MySQL without locks":    {mysql84, "USAGE", "shop.moves has no key"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newMySQLSync(t, c.options, mysqlItems+"CREATE TABLE moves (n int)")
			s.as(mysqlReplication, "SELECT ON shop.*", c.privilege+" ON *.*")
			stop := s.keepWriting()
			s.Run("sync").Require(0, c.warning)
			s.RequireRows("SELECT sum(n)::text FROM shop.t", "6")
			if c.warning == "" {
				s.Run("verify").Require(0)
				s.Run("resync", "--tables", "shop.moves").Require(0)
			}
			stop()
			s.Sync()
		})
	}
}

func (s mysqlSync) resetLog() {
	if s.db.Server.IsMariaDB() {
		harness.Await(s.T, func() error { return s.db.Connect().Try("RESET MASTER") }) // once the last reader has gone
	} else {
		s.db.Exec("RESET BINARY LOGS AND GTIDS")
	}
}

func TestMySQLLostLogIsNamedAndRepaired(t *testing.T) {
	t.Parallel()
	for name, options := range map[string]testserver.MySQLOptions{"MariaDB": mariaDB, "MySQL": mysql84, "MySQL with GTIDs": mysql84Full} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newMySQLSync(t, options, mysqlItems)
			s.Sync()
			s.exec("DELETE FROM t WHERE id = 1")
			s.db.PurgeLog()
			s.requireRecopies("shop.t").Require(0, "has purged")

			// The second time, the new log has the old one's name, and is longer.
			for id := 2; id <= 3; id++ {
				s.exec(fmt.Sprint("DELETE FROM t WHERE id = ", id))
				s.resetLog()
				for i := range 5 * id {
					s.exec(fmt.Sprintf("INSERT INTO t VALUES (%d, 0, 'after the reset')", 100*id+i))
				}
				s.requireRecopies("shop.t").Require(0, "was reset")
			}
			s.exec("UPDATE t SET n = 1")
			s.requireRecopies()
		})
	}
}

func TestMySQLRestoredFromABackupIsRepairedAndAnotherServerRefused(t *testing.T) {
	t.Parallel()
	s := newMySQLSync(t, mariaDB, mysqlItems)
	server := s.db.Server
	whileStopped := func(script string) {
		err := server.Stop()
		if err == nil {
			err = exec.Command("sh", "-c", script, "sh", server.DataDir()).Run()
		}
		if err == nil {
			err = server.Start()
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	whileStopped(`cp -Rp "$1" "$1.backup"`)
	s.exec("DELETE FROM t WHERE id = 1")
	s.Sync()
	whileStopped(`rm -r "$1" && mv "$1.backup" "$1"`)
	s.exec("INSERT INTO t VALUES (9, 9, REPEAT('x', 9999))")
	s.requireRecopies("shop.t").Require(0, "restored from a backup")

	other := newMySQLSync(t, mariaDB, mysqlItems)
	s.Source, s.Settings["from"] = other.db, other.db.URL()
	s.Run("sync").Require(1, "not the server that this replica was made from", "resync")
	s.Run("resync").Require(0)
	s.Sync()
}

func TestMySQLCutsAndRestartsLoseAndRepeatNothing(t *testing.T) {
	onBothServers(t, func(t *testing.T, options testserver.MySQLOptions) {
		s := newMySQLSync(t, options, "CREATE TABLE loose (n int, s text); INSERT INTO loose VALUES (0, REPEAT('x', 4000))",
			strings.Repeat("INSERT INTO loose SELECT * FROM loose;", 11))
		proxy := harness.NewProxy(t, s.db.URL())
		s.Settings["from"] = proxy.URL
		s.Run("sync").Require(0)
		follower := s.Start("sync", "--follow")
		await := func(want string) {
			follower.Await(func() error {
				if rows, err := s.Target.Query("SELECT concat_ws(' ', count(*), min(n), max(n)) FROM shop.loose"); err != nil || rows[0][0] != want {
					return fmt.Errorf("the replica has %v, want %s; %w", rows, want, err)
				}
				return nil
			})
		}
		proxy.Arm(harness.Cut{After: 10 << 20}) // within the transaction, and after its first batches
		s.exec("UPDATE loose SET n = n + 1")
		await("2048 1 1")
		if proxy.Disarm() != 1 {
			t.Error("no connection was cut")
		}
		if err := errors.Join(s.db.Server.Stop(), s.db.Server.Start()); err != nil {
			t.Fatal(err)
		}
		s.exec("DELETE FROM loose LIMIT 48")
		await("2000 1 1")
		if report := follower.Stop(syscall.SIGTERM).Require(0).Tables()["shop.loose"]; report.Recopied() {
			t.Error(report.Message)
		}
	})
}

func TestMySQLPreparedRowsWaitAcrossRuns(t *testing.T) {
	onBothServers(t, func(t *testing.T, options testserver.MySQLOptions) {
		s := newMySQLSync(t, options, mysqlItems)
		s.Sync()
		kept, undone := s.db.Connect(), s.db.Connect()
		kept.Exec("XA START 'kept'; DELETE FROM shop.t WHERE id = 1; XA END 'kept'; XA PREPARE 'kept'")
		undone.Exec("XA START 'undone'; DELETE FROM shop.t WHERE id = 2; XA END 'undone'; XA PREPARE 'undone'")
		s.exec("UPDATE t SET n = 0 WHERE id = 3")
		s.requireRecopies()
		kept.Exec("XA COMMIT 'kept'")
		undone.Exec("XA ROLLBACK 'undone'")
		s.requireRecopies()
	})
}
