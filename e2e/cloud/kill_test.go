package cloud

import (
	"fmt"
	"math/rand/v2"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/millrace/millrace/e2e/harness"
	"github.com/millrace/millrace/internal/standin"
	"github.com/millrace/millrace/internal/thorough"
)

// The warehouse carries out the request during which the program dies. Transfers have no key, so one that is applied twice shows.
func TestKilledSyncAppliesEachChangeOnce(t *testing.T) {
	onEachVendor(t, func(_ *testing.T, s shop) {
		s.source.Exec(`CREATE TABLE accounts (id int PRIMARY KEY, balance int NOT NULL); INSERT INTO accounts SELECT i, 0 FROM generate_series(1, 20) i;
			CREATE TABLE transfers (account int, amount int); ALTER TABLE transfers REPLICA IDENTITY FULL;
			CREATE TABLE counter (id int PRIMARY KEY, n int); INSERT INTO counter VALUES (1, 0)`)
		s.syncs(map[string]any{"accounts": struct{}{}, "transfers": struct{}{}, "counter": map[string]string{"write": "history"}})
		random, rounds := rand.New(rand.NewPCG(1, 2)), 0
		write := func() {
			rounds++
			s.source.Exec(fmt.Sprintf(`UPDATE accounts SET balance = balance + 1 WHERE id = %d; INSERT INTO transfers VALUES (%[1]d, 1), (0, 0);
				DELETE FROM transfers WHERE ctid = (SELECT min(ctid) FROM transfers WHERE account = 0); UPDATE counter SET n = n + 1`, 1+random.IntN(20)))
		}
		// A run takes about 60 requests, and the first twice as many.
		early := thorough.Choose([]int64{60}, []int64{5, 30, 60})
		for _, requests := range append(early, thorough.Choose([]int64{0, 39, 48}, []int64{0, 22, 33, 39, 44, 48, 52})...) {
			if requests == 0 {
				s.Run("sync", syncFile).Require(0)
				continue
			}
			write()
			var seen atomic.Int64
			running := make(chan *harness.Process, 1)
			s.warehouse.Intercept(func(standin.Request) (before, after error) {
				if seen.Add(1) == requests {
					(<-running).Signal(syscall.SIGKILL)
				}
				return nil, nil
			})
			sync := s.Start("sync", syncFile)
			running <- sync
			if outcome := sync.Wait(); outcome.Status != 0 {
				outcome.Require(harness.Killed)
			}
		}
		s.warehouse.Intercept(nil)
		write()
		s.Run("sync", syncFile).Require(0)
		s.requireSame("SELECT id, balance FROM accounts", "SELECT id, balance FROM raw_data.accounts")
		s.requireSame("SELECT account, amount FROM transfers", "SELECT account, amount FROM raw_data.transfers")
		// The early rounds came before the copy.
		s.requireSame(fmt.Sprintf("SELECT generate_series(%d, %d)", len(early), rounds), fmt.Sprint("SELECT n FROM raw_data.counter WHERE n >= ", len(early)))
		s.Run("verify", syncFile).Require(0)
		s.requireTidy()
	})
}
