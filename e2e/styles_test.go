package e2e

import (
	"syscall"
	"testing"

	"github.com/millrace/millrace/e2e/harness"
	"github.com/millrace/millrace/internal/testserver"
	"github.com/millrace/millrace/internal/thorough"
)

type (
	scenario = harness.Scenario
	steps    = []harness.Step
)

// playEveryWay plays scenarios together in each style. A usual run takes the
// first, and those that are named, so that each style meets some scenarios.
func playEveryWay(t *testing.T, scenarios []scenario, usual ...string) {
	t.Parallel()
	for name, way := range thorough.Sample(map[string]struct {
		style   harness.Style
		version int
	}{
		"after each step":       {harness.AfterEachStep, testserver.NewestPostgres},
		"after all steps":       {harness.AfterAllSteps, anyVersion},
		"racing":                {harness.Racing, testserver.NewestPostgres},
		"during the first copy": {duringFirstCopy, testserver.OldestPostgres},
		"on the oldest server":  {harness.AfterEachStep, testserver.OldestPostgres},
		"following":             {harness.Following, anyVersion},
		"during a later copy":   {duringLaterCopy, anyVersion},
		"in mode full":          {harness.InModeFull, anyVersion},
	}, append(usual, "after each step")...) {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			way.style(harness.Stage(syncFrom(t, testserver.PostgresVersion(t, way.version)).Pipeline, scenarios...))
		})
	}
}

// holdCopy starts a sync, and holds it between its snapshot and the reading of
// its tables. The one connection that copies is first given a view, whose size
// is nothing, and that view waits for a lock.
func holdCopy(p *harness.Pipeline, flags ...string) (sync *harness.Process, release func()) {
	s := postgresSync{Pipeline: p, db: p.Source.(harness.Postgres)}
	s.db.Exec(`CREATE SCHEMA "0"; CREATE VIEW "0".gate AS SELECT pg_advisory_xact_lock_shared(1)::text AS passed`)
	p.Settings["connections"], p.Settings["interval"] = 1, "5s"
	p.Settings["tables"] = map[string]any{"*": map[string]any{}, "0.gate": map[string]any{"mode": "full"}}
	holder := s.db.Connect()
	exec := func(statement string) {
		if _, err := holder.Exec(p.T.Context(), statement); err != nil {
			p.T.Fatal(err)
		}
	}
	exec("SELECT pg_advisory_lock(1)")
	sync = p.Start("sync", flags...)
	s.awaitValue(sync, "SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND wait_event = 'advisory'", "1")
	return sync, func() { exec("SELECT pg_advisory_unlock(1)") }
}

func duringFirstCopy(p *harness.Play) {
	sync, release := holdCopy(p.Pipeline)
	p.Rest(0)
	release()
	sync.Wait().Require(0)
	p.Sync()
}

// duringLaterCopy has a following sync copy tables that its stream carries too.
func duringLaterCopy(p *harness.Play) {
	p.Sync()
	p.Step(0)
	sync, release := holdCopy(p.Pipeline, "--follow")
	p.Rest(1)
	release()
	sync.Await(p.Compare)
	sync.Stop(syscall.SIGTERM).Require(0)
	p.Sync()
}
