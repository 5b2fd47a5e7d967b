// Package replicate keeps a sink in step with a source.
//
// A sync reads one stream and keeps one checkpoint, and each of its tables has
// a status of its own. It guarantees:
//
//   - Rows and checkpoint commit together, at the end of a source transaction,
//     and only then is the source told.
//   - A copy goes live in a commit at which the stream has passed its snapshot,
//     with the changes since the snapshot applied.
//   - When the log cannot tell what happened to a table, the table is copied
//     again. A table that fails holds back neither the log nor the others.
//
// Sync.Run repeats attempts. An attempt (attempt.go) is one goroutine that owns
// the sink's writer. It compares the catalog with the replica (review.go),
// routes the stream's items (route.go) and publishes copies (round.go). A round
// also polls the tables that are read without a log (method.go, poll.go). Change
// files take the place of both stream and rounds (playback.go).
package replicate

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/millrace/millrace/internal/change"
	"github.com/millrace/millrace/internal/fault"
	"github.com/millrace/millrace/internal/sink"
	"github.com/millrace/millrace/internal/sleep"
	"github.com/millrace/millrace/internal/source"
	"github.com/millrace/millrace/internal/warehouse"
)

// Sync is a configured sync with its two ends.
type Sync struct {
	Config
	OpenSource source.Opener
	OpenSink   sink.Opener
	// AsLastRun takes the tables, schema and modes that Config leaves open from
	// the sync's last run, so that looking after a sync does not redefine it.
	AsLastRun bool
	// Observer may be nil.
	Observer Observer
	// Committed, if set, is called after each commit, and when copies or setbacks begin or end. It may call standing, which sums up the run so far.
	Committed func(standing func() *Result)
}

// RunOptions say how one run goes.
type RunOptions struct {
	// Follow keeps going until the context ends.
	Follow bool
	// Overwrite lets the sync replace tables that it did not create, and
	// change a write mode in a way that loses what the old one kept.
	Overwrite bool
	// Until, unless zero, makes the tables what they were at that moment. It takes a recorded source.
	Until time.Time
}

const (
	firstBackoff = 100 * time.Millisecond
	lastBackoff  = 10 * time.Second
	// catchUpRetries is how often a run that does not follow reconnects.
	catchUpRetries = 5
	// loginRetries gives a rotation about ten minutes to reach both the server and the secret's store.
	loginRetries = 66
)

// run is what outlives the attempts of one Run.
type run struct {
	*Sync
	RunOptions
	began time.Time
	// resyncing says that a person has asked for copies, from whichever server.
	resyncing bool
	// repairing says that verify has asked for them.
	repairing bool
	// reader is the sync as of its last commit, for the watch on retained log.
	reader atomic.Pointer[source.Reader]
	// connected says that some attempt has reached both ends.
	connected bool
	// progress rises with each step that a later attempt need not repeat.
	progress int
	// baseline has each table's totals from before the run, and committed
	// how it stood at the last commit.
	baseline  map[change.Name]sink.Counts
	committed map[change.Name]TableResult
	// failures has the tables that failed, until they are tried again.
	failures map[change.Name]failure
	// halts has the places in a recording that tables cannot pass.
	halts map[change.Name]*source.Halt
	// recopied says why tables were copied again.
	recopied map[change.Name]string
	// setback is what a following run last had to try again for, until an attempt has gone well for a while.
	setback error
	// said keeps each warning from being repeated.
	said         sync.Map
	leftInSource []string
	meter        *warehouse.Meter
}

type failure struct {
	err error
	at  time.Time
	// retry says that a copy is to be tried at once.
	retry bool
}

// Run catches up with the source as of now, or follows it. The result is never
// nil. A following run whose context ends has succeeded.
func (s *Sync) Run(ctx context.Context, options RunOptions) (*Result, error) {
	r := s.newRun(options)
	return r.result(r.repeat(ctx))
}

func (s *Sync) newRun(options RunOptions) *run {
	return &run{
		Sync: s, RunOptions: options, meter: new(warehouse.Meter), began: time.Now().UTC().Truncate(time.Microsecond), committed: map[change.Name]TableResult{},
		failures: map[change.Name]failure{}, recopied: map[change.Name]string{}, halts: map[change.Name]*source.Halt{},
	}
}

func (r *run) repeat(ctx context.Context) error {
	ctx, r.meter = warehouse.Metered(warehouse.Tagged(ctx, func(tag *warehouse.Tag) { tag.Sync = r.SyncName() }))
	backoff, retries, refusals := firstBackoff, 0, 0
	for {
		progress := r.progress
		err := r.underCeiling(ctx, r.attempt)
		if r.progress > progress {
			backoff, retries = firstBackoff, 0
		}
		if refusals++; r.progress > progress || !fault.IsStale(err) {
			refusals = 0
		}
		var tableErr *sink.TableError
		switch {
		case ctx.Err() != nil && r.Follow:
			return nil
		case err == nil:
			return nil
		case ctx.Err() != nil:
			return errors.New("interrupted; the next run resumes from the last commit")
		case errors.Is(err, errHalted):
			continue
		case errors.As(err, &tableErr) && r.failures[tableErr.Table].err == nil:
			// A warehouse undoes the whole transaction, so the others start over.
			r.blame(tableErr)
			continue
		case !r.mayRetry(err, retries) || refusals > loginRetries:
			return err
		}
		if r.notice("%v; trying again in %s", err, backoff); r.Follow {
			r.setback = err
			r.report()
		}
		sleep.For(ctx, backoff)
		backoff, retries = min(2*backoff, lastBackoff), retries+1
	}
}

func (r *run) report() {
	if r.Committed != nil {
		r.Committed(r.standing)
	}
}

func (r *run) standing() *Result {
	result, _ := r.result(r.setback) // which has the error as its Message
	result.Retrying = r.setback != nil
	return result
}

// blame gives a live table that the sink refused one recopy before it counts as failed.
func (r *run) blame(e *sink.TableError) {
	_, recopied := r.recopied[e.Table]
	retry := !recopied && r.committed[e.Table].Status == sink.Live && !errors.As(e, new(*sink.UnfitError))
	if retry {
		r.recopied[e.Table] = e.Err.Error()
	}
	r.failures[e.Table] = failure{err: e.Err, at: time.Now(), retry: retry}
}

func (r *run) mayRetry(err error, retries int) bool {
	// After a cut, the warehouse may not yet know that our last session is dead.
	passing := fault.IsTransient(err) || errors.Is(err, sink.ErrBusy) && r.reader.Load() != nil
	return passing && r.connected && (r.Follow || retries < catchUpRetries)
}

func (r *run) result(err error) (*Result, error) {
	result := &Result{Status: "success", Tables: []TableResult{}, LeftInSource: r.leftInSource, BytesBilled: r.meter.BytesBilled()}
	var failed []string
	for _, name := range slices.SortedFunc(maps.Keys(r.committed), compareNames) {
		t, before := r.committed[name], r.baseline[name]
		t.Counts = t.Since(before)
		if reason := r.recopied[name]; reason != "" && (t.Message == "" || t.Status == sink.Live && t.Mode != CDC) {
			t.Message = strings.TrimSuffix("copied again: "+reason+"; "+t.Message, "; ")
		}
		result.Tables = append(result.Tables, t)
		if r.failures[name].err != nil && t.Status != sink.Live {
			failed = append(failed, t.Name+": "+t.Message)
		}
	}
	if err == nil && len(failed) > 0 {
		err = fmt.Errorf("%d of %d tables failed, and will be tried again at the next run\n  %s", len(failed), len(result.Tables), strings.Join(failed, "\n  "))
	}
	if err != nil {
		result.Status, result.Message = "failed", err.Error()
	}
	return result, err
}

func compareNames(a, b change.Name) int { return strings.Compare(a.String(), b.String()) }

// isKept reports whether a name in the replica is the one that was wanted, in the case that was asked for.
func isKept(t *sink.Table, wanted, got string) bool {
	return wanted == got || t.UsualCase && strings.EqualFold(wanted, got)
}

func resultOf(t *sink.Table) TableResult {
	var renamed map[string]string
	for _, c := range t.Columns {
		if isKept(t, c.Name, c.Target) {
			continue
		}
		if renamed == nil {
			renamed = map[string]string{}
		}
		renamed[c.Name] = c.Target
	}
	return TableResult{
		Name: t.Source.Name.String(), Target: t.Target.String(), Mode: Mode(t.Mode),
		Status: t.Status, Message: t.Message, Counts: t.Counts, Cursor: t.Cursor, RenamedColumns: renamed, Recopy: t.Recopy,
		Unadopted: slices.Concat(t.Skipped, t.Withheld),
	}
}

func (s *Sync) notice(format string, args ...any) {
	if s.Observer != nil {
		s.Observer.Notice(fmt.Sprintf(format, args...))
	}
}

func (r *run) warn(p source.Problem) {
	p.Warning = true
	if _, repeated := r.said.LoadOrStore(p.Table.String()+p.Message, true); r.Observer != nil && !repeated {
		r.Observer.Warning(problemOf(p))
	}
}
