package replicate

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/millrace/millrace/internal/change"
	"github.com/millrace/millrace/internal/fault"
	"github.com/millrace/millrace/internal/sink"
)

// askedFor begins the reason for a copy that a person has requested.
const askedFor = "asked for by "

func isRequested(reason string) bool { return strings.HasPrefix(reason, askedFor) }

// requestReason names both commands to a run that is neither, since a request does not say which left it.
func (r *run) requestReason() string {
	switch {
	case r.resyncing:
		return askedFor + "resync"
	case r.repairing:
		return askedFor + "verify --repair"
	}
	return askedFor + "resync or verify --repair"
}

// Resync copies the tables that match the patterns again, or all if there are
// none, and returns when they are live. If the sync is running, that process
// does it while the other tables stream on. With adopt, the copies take in the
// columns that were left out. The result is never nil.
func (s *Sync) Resync(ctx context.Context, patterns []string, adopt bool) (*Result, error) {
	r := s.newRun(RunOptions{})
	r.resyncing = true
	return s.resync(ctx, r, adopt, func(e *ends) ([]change.Name, error) { return e.toResync(ctx, patterns) })
}

func (s *Sync) resync(ctx context.Context, r *run, adopt bool, choose func(*ends) ([]change.Name, error)) (*Result, error) {
	before, err := s.ask(ctx, adopt, choose)
	for err == nil {
		if err = r.repeat(ctx); !errors.Is(err, sink.ErrBusy) {
			break
		}
		var done bool
		if done, err = r.observe(ctx, before); done {
			break
		}
	}
	return r.result(err)
}

// ask leaves the requests, and returns how the tables stood.
func (s *Sync) ask(ctx context.Context, adopt bool, choose func(*ends) ([]change.Name, error)) (map[change.Name]sink.Table, error) {
	e, err := s.open(ctx)
	if err != nil {
		return nil, err
	}
	defer e.close()
	if e.state.ID == "" {
		return nil, fault.Usagef("sync %s has not run into %s yet; run millrace sync", s.SyncName(), s.To)
	}
	names, err := choose(e)
	if err != nil {
		return nil, err
	}
	before := map[change.Name]sink.Table{}
	var requests []sink.Request
	for _, name := range names {
		before[name], requests = sink.Table{}, append(requests, sink.Request{Table: name, Adopt: adopt})
	}
	for _, t := range e.state.Tables {
		if _, asked := before[t.Source.Name]; asked {
			before[t.Source.Name] = *t
		}
	}
	return before, e.sink.Ask(ctx, s.SyncName(), requests)
}

// toResync adopts an ignored table only if a pattern asks for it.
func (e *ends) toResync(ctx context.Context, patterns []string) ([]change.Name, error) {
	tables, err := e.discover(ctx)
	if err != nil {
		return nil, err
	}
	var names []change.Name
	var all []string
	for _, t := range tables {
		ignored := slices.ContainsFunc(e.state.Tables, func(r *sink.Table) bool { return r.Source.Name == t.Name && r.Status == sink.Ignored })
		if len(patterns) == 0 && !ignored || slices.ContainsFunc(patterns, func(p string) bool { return matches(p, t.Name) }) {
			names = append(names, t.Name)
		}
		all = append(all, t.Name.String())
	}
	return names, unmatched(patterns, names, func() []string { return all })
}

// observe reports whether another process has finished the copies, well or not.
func (r *run) observe(ctx context.Context, before map[change.Name]sink.Table) (done bool, err error) {
	e := &ends{Sync: r.Sync}
	defer e.close()
	if err := e.openSink(ctx); err != nil {
		return false, err
	}
	pending := len(before)
	r.baseline = map[change.Name]sink.Counts{}
	for _, t := range e.state.Tables {
		name := t.Source.Name
		was, asked := before[name]
		switch {
		case !asked:
			continue
		case t.Status == sink.Live && t.CopiedAt.After(was.CopiedAt), t.Status == sink.Ignored && len(t.Withheld) > 0:
			pending--
		case t.Status == sink.Stale && t.FailedAt.After(was.FailedAt), t.Status == sink.Dropped:
			r.failures[name] = failure{err: errors.New(t.Message), at: t.FailedAt}
			pending--
		}
		r.committed[name], r.baseline[name] = resultOf(t), was.Counts
	}
	if pending > 0 {
		clear(r.failures)
		r.baseline = nil
		r.warnWaiting()
	}
	return pending == 0, nil
}

func (r *run) warnWaiting() {
	if _, repeated := r.said.LoadOrStore(askedFor, true); !repeated {
		r.notice("the sync is running in another process; waiting for that to make the copies")
	}
}

// takeRequests queues the copies that resync or a repair has asked for.
func (a *attempt) takeRequests(ctx context.Context) error {
	requests, err := a.writer.Requests(ctx)
	if err != nil || len(requests) == 0 {
		return err
	}
	a.pace.touch()
	for _, r := range requests {
		t := a.tables[r.Table]
		delete(a.failures, r.Table)
		switch {
		case !a.selects(r.Table):
			a.notice("resync asks for %s, which this run's settings leave out", r.Table)
		case t == nil && a.adoptsTable(r.Table):
			a.pace.reviewNow = true
		case t == nil: // not seen yet, and wanted whatever the schema policy
			t = a.addTable(change.Table{Name: r.Table})
			a.adoptTable(t)
		case t.Status == sink.Ignored:
			if len(t.Withheld) == 0 {
				a.adoptTable(t)
			}
		case t.copy != nil:
			t.copy.again, t.copy.adoptAfter = a.requestReason(), t.copy.adoptAfter || r.Adopt
		case t.Status != sink.Dropped:
			t.adopting, t.Partial = t.adopting || r.Adopt, t.Partial && t.Published
			sound := t.standsIn || t.Status == sink.Live && t.Write == sink.Mirror && t.Coverage != ""
			a.recopy(t, a.requestReason())
			t.standsIn = sound
		}
	}
	return nil
}
