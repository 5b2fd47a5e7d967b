// Package model tests the built program against a random application, while it
// is killed and cut off at random. docs/testing.md describes the method.
package model

import (
	"database/sql"
	"errors"
	"flag"
	"fmt"
	"os"
	"sync"
	"testing"
	"time"

	"github.com/millrace/millrace/e2e/harness"
	"github.com/millrace/millrace/internal/testserver"
	"github.com/millrace/millrace/internal/thorough"
)

var (
	firstSeed = flag.Uint64("seed", 1, "the first trial's seed; further trials count up from it")
	kills     = flag.Int("kills", 1, "start trials until each source has had so many kills")
)

func TestMain(m *testing.M) { os.Exit(harness.Main(m)) }

func must(t testing.TB, errs ...error) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}

// origin is an empty source database.
type origin struct {
	harness.Source
	*dialect
	about, schema string
	// pool gives the application's connections.
	pool         *sql.DB
	logsCascades bool
	// loseLog takes away the log that a stopped sync has yet to read.
	loseLog func()
}

// tally counts the faults that met a live process.
type tally struct{ kills, cuts, gaps, resyncs, checks int }

// explore runs trials, each with a seed and databases of its own.
func explore(t *testing.T, newOrigin func(*testing.T, dice) origin) {
	t.Parallel()
	var total tally
	for seed := *firstSeed; total.kills < *kills && !t.Failed(); seed++ {
		ran := false
		t.Run(fmt.Sprint("seed", seed), func(t *testing.T) {
			ran = true
			r := newTrial(t, seed, newOrigin)
			r.run()
			if !t.Failed() {
				t.Logf("%s: %+v", r.about, r.tally)
				total = tally{total.kills + r.kills, total.cuts + r.cuts, total.gaps + r.gaps, total.resyncs + r.resyncs, total.checks + r.checks}
			}
		})
		if !ran {
			t.Fatal("choose a trial with -seed, not with -run")
		}
	}
	t.Logf("passed in all: %+v", total)
}

// trial is one sync, from its first copy on.
type trial struct {
	*harness.Pipeline
	dice
	origin
	tally
	journal *journal
	clients []*client
	proxies []*harness.Proxy
	// span is about how long a run takes to catch up, on this machine as it is now.
	span time.Duration
	// steady names the tables that only a gap or a resync may have copied again.
	steady []string
	// excused says which steady tables may be copied again before the next check.
	excused func(table string) bool
}

func newTrial(t *testing.T, seed uint64, newOrigin func(*testing.T, dice) origin) *trial {
	r := &trial{dice: newDice(seed, 0), journal: newJournal(t, seed), span: 300 * time.Millisecond}
	r.origin = newOrigin(t, r.dice)
	t.Cleanup(func() { must(t, r.pool.Close()) })

	var target harness.Target = harness.NewDuckDB(t)
	to, into := target.URL(), " into DuckDB"
	r.proxies = []*harness.Proxy{harness.NewProxy(t, r.URL())}
	if r.oneIn(4) {
		target = harness.NewPostgres(t, testserver.Postgres(t))
		r.proxies = append(r.proxies, harness.NewProxy(t, target.URL()))
		to, into = r.proxies[1].URL, " into PostgreSQL"
	}
	r.about += into
	r.journal.add("seed %d: %s", seed, r.about)

	r.Pipeline = harness.NewPipeline(t, r.origin.Source, currentRows{target, r})
	tables := map[string]any{"*": map[string]any{}}
	for suffix, mode := range writeModes {
		tables["*_"+suffix] = map[string]any{"write": mode}
	}
	r.Settings["from"], r.Settings["to"], r.Settings["tables"] = r.proxies[0].URL, to, tables

	for i, name := range []string{"a", "b"} {
		conn, err := r.pool.Conn(t.Context())
		must(t, err)
		t.Cleanup(func() { must(t, conn.Close()) })
		c := &client{dice: newDice(seed, uint64(1+i)), dialect: r.dialect, t: t, name: name, conn: conn, journal: r.journal}
		c.setUp(i == 0 && r.oneIn(2))
		r.clients = append(r.clients, c)
		r.steady = append(r.steady, r.qualified(c.entries()), r.qualified(c.total()))
		for _, table := range c.tables {
			if table.steady && (table.parent == "" || r.logsCascades) {
				r.steady = append(r.steady, r.qualified(table.name))
			}
		}
	}
	return r
}

// run is some episodes of faults, each with a check at its end. Whatever has
// steady tables copied again comes right after a check, so it can hide nothing.
func (r *trial) run() {
	episodes, runs := thorough.Choose(2, 3), thorough.Choose(9, 12)
	for episode := 0; episode < episodes && !r.T.Failed(); episode++ {
		r.excused = func(string) bool { return false }
		r.whileBusy(func() {
			if episode > 0 {
				r.upset()
			}
			for range runs {
				r.doomedRun()
			}
		})
		r.check()
	}
}

// whileBusy has the application work for as long as something else takes.
func (r *trial) whileBusy(meanwhile func()) {
	var working sync.WaitGroup
	stop := make(chan struct{})
	defer working.Wait()
	defer close(stop)
	// The work for each run stays alike on a slow machine, which could otherwise never catch up.
	pause := max(30*time.Millisecond, r.span/8)
	for _, c := range r.clients {
		working.Go(func() { c.work(stop, pause) })
	}
	meanwhile()
}
