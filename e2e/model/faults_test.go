package model

import (
	"strings"
	"syscall"
	"time"

	"github.com/millrace/millrace/e2e/harness"
)

func (r *trial) start(command string, flags ...string) *harness.Process {
	r.journal.add("start %s %s", command, flags)
	return r.Start(command, flags...)
}

// ended notes how a run went, and holds it against the steady tables.
func (r *trial) ended(o harness.Outcome) harness.Outcome {
	r.T.Helper()
	r.journal.add("%s ended with status %d\n%s", o.Args[0], o.Status, o.Stderr)
	for _, name := range r.steady {
		if strings.Contains(o.Stderr, "copying "+name+" again") && !r.excused(name) {
			r.T.Fatalf("the log should have been enough for %s, but %s", name, o)
		}
	}
	return o
}

// lasts reports whether a process still runs after some time.
func lasts(p *harness.Process, d time.Duration) bool {
	select {
	case <-p.Ended():
		return false
	case <-time.After(d):
		return true
	}
}

func (r *trial) within(d time.Duration) time.Duration { return time.Duration(r.Float64() * float64(d)) }

// doomedRun starts a sync, maybe cuts it off, and kills it unless it is done first.
func (r *trial) doomedRun() {
	var flags []string
	follows, cuts := r.oneIn(2), r.oneIn(3)
	life := r.span/10 + r.within(r.span)
	if follows {
		flags = []string{"--follow"}
		life *= time.Duration(pick(r.dice, 1, 1, 1, 1, 2))
	}
	cutAt, proxy := r.within(life), pick(r.dice, r.proxies...)
	cut := harness.Cut{After: r.IntN(pick(r.dice, 10, 1000, 10000)), All: r.oneIn(2), Linger: pick(r.dice, 0, 0, 200*time.Millisecond)}

	began, sync := time.Now(), r.start("sync", flags...)
	if cuts && lasts(sync, cutAt) {
		r.journal.add("cut %s: %+v", proxy.URL, cut)
		proxy.Arm(cut)
	}
	lasts(sync, life) // after a cut, that leaves time to recover
	outcome := r.ended(sync.Stop(syscall.SIGKILL))
	made := proxy.Disarm()
	r.cuts += made

	switch {
	case outcome.Status == harness.Killed:
		r.kills++
		if !follows {
			r.span += r.span / 8
		}
	case outcome.Status == 0 && !follows:
		r.span = (r.span + time.Since(began)) / 2
	case made > 0 && outcome.Status == 1 && len(outcome.Tables()) == 0:
		// A run that has never reached both ends does not try again.
	default:
		r.T.Fatalf("the sync gave up: %s", outcome)
	}
	if r.oneIn(3) {
		r.checkWholeTransactions()
	}
}

// upset now and then loses the log, or asks for a table to be copied again.
func (r *trial) upset() {
	switch r.IntN(6) {
	case 0:
		time.Sleep(r.span) // for changes to fall into the gap
		r.journal.add("the log is lost")
		r.loseLog()
		r.gaps++
		r.excused = func(string) bool { return true }
	case 1:
		table := pick(r.dice, r.steady...)
		r.excused = func(name string) bool { return name == table }
		resync := r.start("resync", "--tables", table)
		lasts(resync, r.within(2*r.span))
		if outcome := r.ended(resync.Stop(syscall.SIGKILL)); outcome.Status == harness.Killed {
			r.kills++
		} else {
			outcome.Require(0)
		}
		r.resyncs++
	case 2:
		time.Sleep(r.span / 2)
		r.checkVerifyInFlight()
	}
}
