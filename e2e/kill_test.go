package e2e

import (
	"flag"
	"math/rand/v2"
	"syscall"
	"testing"
	"time"

	"github.com/millrace/millrace/e2e/harness"
	"github.com/millrace/millrace/internal/thorough"
)

var (
	seed  = flag.Uint64("seed", 1, "seeds the moments at which syncs are killed")
	kills = flag.Int("kills", thorough.Choose(4, 8), "how often each test kills a sync")
)

// Every pgbench transaction adds the same amount to each of these sums. A table
// that waits for a new copy stands still, and the same commit says so.
const balancesAgree = `SELECT (count(DISTINCT total) = 1 OR EXISTS (FROM _millrace.tables WHERE status <> 'live'))::VARCHAR FROM (
	SELECT sum(abalance) AS total FROM public.pgbench_accounts UNION ALL SELECT sum(tbalance) FROM public.pgbench_tellers
	UNION ALL SELECT sum(bbalance) FROM public.pgbench_branches UNION ALL SELECT coalesce(sum(delta), 0) FROM public.pgbench_history)`

// underPgbench returns a sync whose source is busy until the load is stopped.
func underPgbench(t *testing.T) (s postgresSync, load *harness.Process) {
	s = privateSync(t)
	return s, harness.StartBank(t, s.db.PostgresDatabase)
}

func TestKilledSyncEndsEqualAndNeverShowsHalfATransaction(t *testing.T) {
	t.Parallel()
	for name, flags := range map[string][]string{"catching up": nil, "following": {"--follow"}} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s, load := underPgbench(t)
			random := rand.New(rand.NewPCG(*seed, uint64(len(flags))))
			kill := func(sync *harness.Process, within time.Duration) {
				select {
				case <-time.After(time.Duration(random.Int64N(int64(within)))):
				case <-sync.Ended():
				}
				if outcome := sync.Stop(syscall.SIGKILL); outcome.Status != 0 {
					outcome.Require(harness.Killed)
				}
			}
			// However slow the machine, these two fall within the first copy.
			for _, stage := range []string{ownSlots, "FROM pg_stat_activity WHERE query LIKE 'COPY%' AND application_name = 'millrace'"} {
				sync := s.Start("sync", flags...)
				for sync.Running() && s.db.Value("SELECT count(*) "+stage) == "0" {
					time.Sleep(time.Millisecond)
				}
				kill(sync, 20*time.Millisecond)
			}
			// The time that a whole run takes here scales the other moments.
			began := time.Now()
			s.Run("sync").Require(0)
			whole := time.Since(began)
			for range *kills {
				kill(s.Start("sync", flags...), whole)
				s.RequireRows(balancesAgree, "true")
			}
			load.Stop(syscall.SIGKILL)
			s.awaitNoWriters()
			s.requireRecopied(s.Sync(), "public.pgbench_accounts", false)
			s.requireValue("SELECT count(*) "+ownSlots, "1")
		})
	}
}

func (s postgresSync) awaitNoWriters() {
	s.db.Exec("SELECT pg_terminate_backend(pid, 60000) FROM pg_stat_activity WHERE application_name = 'pgbench'")
}

func TestReaderBesideAFollowingSyncSeesWholeTransactions(t *testing.T) {
	t.Parallel()
	s, load := underPgbench(t)
	s.Run("sync").Require(0)
	sync := s.Start("sync", "--follow")
	s.awaitValue(sync, "SELECT bool_or(active) "+ownSlots, "t")
	// Each state that the reader sees is of a different commit.
	for seen := map[string]bool{}; len(seen) < 8 && sync.Running(); {
		if len(seen) == 4 {
			s.db.Exec("ALTER TABLE pgbench_tellers ALTER tbalance TYPE bigint") // a copy beside the stream
		}
		rows, err := s.file.Query("SELECT count(*) FROM public.pgbench_history")
		must(t, err)
		s.RequireRows(balancesAgree, "true")
		seen[rows[0][0]] = true
	}
	load.Stop(syscall.SIGKILL)
	s.awaitNoWriters()
	sync.Await(s.Compare)
	sync.Stop(syscall.SIGTERM).Require(0)
}

func TestSecondSyncIsRefusedAndNothingIsAppliedTwice(t *testing.T) {
	t.Parallel()
	s := newSync(t, twins)
	for range 3 {
		first, second := s.Start("sync"), s.Start("sync")
		a, b := first.Wait(), second.Wait()
		if a.Status != 0 {
			a, b = b, a
		}
		if a.Require(0); b.Status != 0 {
			b.Require(1, "another")
		}
		if err := s.Compare(); err != nil {
			t.Fatal(err)
		}
		s.db.Exec("INSERT INTO t VALUES (1, 'a')")
	}
	follower := s.Follow()
	s.awaitValue(follower.Process, "SELECT bool_or(active) "+ownSlots, "t")
	s.Run("sync").Require(1, "another")
	s.Run("status").Require(0)
	s.db.Exec("INSERT INTO t VALUES (1, 'a')")
	follower.Finish()
	s.requireValue(footprint, "2")
}
