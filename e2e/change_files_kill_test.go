package e2e

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/millrace/millrace/e2e/harness"
	"github.com/millrace/millrace/internal/testserver"
)

// killBothSyncs kills writer and loader at random under pgbench, with disturb before each round, and ends with equal tables.
func killBothSyncs(s postgresSync, load *harness.Process, rounds int, disturb func(*rand.Rand)) {
	random := rand.New(rand.NewPCG(*seed, 7))
	s.Writer.Settings["flushSize"] = "300kB"
	kill := func(sync *harness.Process, within time.Duration) {
		select {
		case <-time.After(time.Duration(random.Int64N(int64(within)))):
		case <-sync.Ended():
		}
		sync.Stop(syscall.SIGKILL).Require(harness.Killed)
	}
	// However slow the machine, this falls within the first copy.
	writer := s.Writer.Start("sync", "--follow")
	writer.AwaitMessage("pgbench_branches: read")
	kill(writer, 300*time.Millisecond)
	began := time.Now()
	s.Writer.Run("sync").Require(0)
	whole := time.Since(began)
	kill(s.Start("sync", "--follow"), whole)
	s.Run("sync").Require(0)
	for range rounds {
		disturb(random)
		writer, loader := s.Writer.Start("sync", "--follow"), s.Start("sync", "--follow")
		kill(writer, whole)
		kill(loader, whole/4)
		s.RequireRows(balancesAgree, "true")
	}
	load.Stop(syscall.SIGKILL)
	s.awaitNoWriters()
	s.requireRecopied(s.Sync(), "public.pgbench_accounts", false)
}

// requireEachChangeOnce reads every file that is there as another loader would, and holds the result against the source.
func requireEachChangeOnce(s postgresSync, lake string) {
	type version struct {
		sequence []uint64
		balance  int64
	}
	accounts, copied, history := map[any]version{}, 0, 0
	for _, r := range testserver.ReadLake(s.T, lake) {
		if r.Metadata["table"] == "pgbench_history" {
			history++
		}
		if r.Metadata["table"] != "pgbench_accounts" {
			continue
		}
		var v version
		for _, part := range strings.Split(r.Metadata["sequence"].(string), ",") {
			n, _ := strconv.ParseUint(strings.Trim(part, `["]`), 10, 64)
			v.sequence = append(v.sequence, n)
		}
		v.balance, _ = r.After["abalance"].(json.Number).Int64()
		if slices.Compare(v.sequence, accounts[r.After["aid"]].sequence) > 0 {
			accounts[r.After["aid"]] = v
		}
		if r.Metadata["op"] == "r" {
			copied++
		}
	}
	var sum int64
	for _, v := range accounts {
		sum += v.balance
	}
	s.requireValue("SELECT concat_ws(' ', count(*), sum(abalance), (SELECT count(*) FROM pgbench_history)) FROM pgbench_accounts", fmt.Sprint(copied, sum, history))
	err := filepath.WalkDir(lake, func(path string, entry fs.DirEntry, err error) error {
		kept := strings.HasSuffix(path, ".avro") || strings.HasSuffix(path, ".avsc") || strings.HasSuffix(path, ".json") && !strings.Contains(path, "pending")
		if err == nil && !entry.IsDir() && !kept {
			s.T.Errorf("%s is left over", path)
		}
		return err
	})
	if err != nil {
		s.T.Fatal(err)
	}
}

func TestKilledWriterAndLoaderLeaveEachChangeOnce(t *testing.T) {
	t.Parallel()
	s, load := underPgbench(t)
	lake := throughFiles(s.Pipeline)
	killBothSyncs(s, load, *kills, func(*rand.Rand) {})
	requireEachChangeOnce(s, lake)
}

func TestASecondWriterIsTurnedAwayAndResyncGoesThroughTheFirst(t *testing.T) {
	t.Parallel()
	s := newSync(t, pair)
	lake := throughFiles(s.Pipeline)
	follower := s.Follow()
	second := s.Writer.Start("sync")
	s.Writer.Run("resync").Require(0)
	second.Wait().Require(1, "another process is running this sync")
	s.db.Exec("INSERT INTO t VALUES (3, 30)")
	follower.Finish()
	if records := testserver.ReadLake(t, lake); len(records) != 5 {
		t.Errorf("two copies and an insert gave %v", records)
	}
	s.Writer.Settings["name"] = "other"
	s.Writer.Run("sync").Require(2, `holds the change files of the sync "test"`)
	if err := os.RemoveAll(filepath.Join(lake, "_millrace")); err != nil {
		t.Fatal(err)
	}
	s.Writer.Run("sync").Require(2, "Avro files that no manifest lists")
}
