package replicate

import (
	"errors"
	"slices"
	"time"

	"github.com/millrace/millrace/internal/change"
	"github.com/millrace/millrace/internal/sink"
	"github.com/millrace/millrace/internal/source"
)

// table is a replica table with what one attempt knows of it.
type table struct {
	*sink.Table
	options  Options
	settings *Config
	method   method
	// adopting says that the next copy takes in the columns left out so far.
	adopting bool
	// formerSecrets names the columns of an earlier definition that are hidden under later names.
	formerSecrets []string
	// seen and coverage are from the last review. Table.Source and
	// Table.Coverage are what the replica's contents rest on.
	seen     change.Table
	coverage source.Coverage
	// logged is the shape of the table's last batch, and binding that of the
	// last one applied.
	logged  []change.Column
	binding *binding
	// outgrown has the definitions that this attempt has widened ahead of the log.
	outgrown []change.Table
	// copy is set from the start of the table's round until it is published.
	copy *tableCopy
	// standsIn says that a mirror goes on taking changes until its copy replaces
	// it, since nothing is known to be wrong with it.
	standsIn bool
	// placed says that this attempt has checked the Target for a first copy.
	placed bool
	// fresh says that this attempt has copied the table.
	fresh    bool
	copyTook time.Duration
	// polled is the checksum of the rows that its last poll read, where those are added up.
	polled string
	// spoiled counts consecutive copies that a change of the table overtook.
	spoiled int
}

func (t *table) name() change.Name { return t.Source.Name }

func (t *table) isWanted() bool { return t.Status != sink.Dropped && t.Status != sink.Ignored }

// isLogged reports whether the log, and not a repeated copy, keeps the table current.
func (t *table) isLogged() bool { return t.coverage.Token != "" }

func (a *attempt) loadTables() {
	first := a.baseline == nil
	if first {
		a.baseline = map[change.Name]sink.Counts{}
	}
	for _, record := range a.state.Tables {
		t := &table{Table: record, seen: record.Source}
		a.tables[t.name()] = t
		if first {
			a.baseline[t.name()] = t.Counts
		}
		// What a recording has given is whole, wherever it ends.
		playsBack := a.ends.playsBack()
		sound := t.Resumable || playsBack && t.Status != sink.Stale
		if !playsBack && (t.Status == sink.Copying || t.Status == sink.CatchingUp) {
			t.MarkStale("its last copy was interrupted")
		}
		if a.selects(t.name()) {
			t.options, t.settings = a.optionsFor(t.seen), &a.Config
		}
		if f, failed := a.failures[t.name()]; f.retry {
			delete(a.failures, t.name())
			a.recopy(t, f.err.Error())
		} else if failed {
			a.failPoll(t, f.err, sound)
		}
	}
	a.pace.copiesDue = true
}

// recopy queues a table for the universal repair.
func (a *attempt) recopy(t *table, reason string) {
	t.MarkStale(reason)
	t.standsIn = false
	a.pace.copiesDue = true
	a.pace.touch()
}

// noteRecopy is for when the repair has been made.
func (a *attempt) noteRecopy(t *table, reason string) {
	a.recopied[t.name()] = reason
	t.Recopy = sink.Recopy{At: time.Now().UTC(), Message: reason, Requested: isRequested(reason)}
}

// fail leaves a table behind until the next run, or the next interval.
func (a *attempt) fail(t *table, err error) {
	var unfit *sink.UnfitError
	if errors.As(err, &unfit) && t.Unfit == sink.UnfitText && !slices.Contains(t.AsText, unfit.Column) {
		delete(a.failures, t.name())
		t.AsText = append(slices.Clone(t.AsText), unfit.Column)
		a.recopy(t, "column "+unfit.Column+" becomes text: "+unfit.Reason)
		return
	}
	if !errors.Is(a.failures[t.name()].err, err) {
		a.failures[t.name()] = failure{err: err, at: time.Now()}
	}
	// Without its changes, which may be what the sink refuses, the others get past them.
	t.Coverage = ""
	t.FailedAt = a.failures[t.name()].at.UTC()
	a.recopy(t, err.Error())
	if a.Follow {
		a.warn(source.Problem{Table: t.name(), Message: "table " + t.name().String() + " is stale: " + err.Error()})
	}
}

// failPoll is fail for a table that may need no more than its next poll.
func (a *attempt) failPoll(t *table, err error, resumable bool) {
	a.fail(t, err)
	t.Resumable = resumable && a.hasFailed(t)
}

func (a *attempt) hasFailed(t *table) bool {
	_, failed := a.failures[t.name()]
	return failed
}

// needsCopy reports whether a table should be in the next round.
func (a *attempt) needsCopy(t *table) bool {
	f, failed := a.failures[t.name()]
	switch {
	case !t.isWanted():
		return false
	case failed:
		return a.Follow && time.Since(f.at) >= a.interval()
	case t.Status != sink.Live:
		return true
	case t.isLogged():
		return false
	default:
		return !t.fresh || a.Follow && time.Since(t.CopiedAt) >= a.refreshEvery(t)
	}
}

// refreshEvery keeps a small table in mode cdc nearly as fresh as those in the
// log, and a large one from being copied all the time.
func (a *attempt) refreshEvery(t *table) time.Duration {
	const least, share = 5 * time.Second, 20
	if a.Interval == 0 && t.options.Mode == CDC {
		return max(least, share*t.copyTook)
	}
	return a.interval()
}
