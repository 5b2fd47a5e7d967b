package replicate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/millrace/millrace/internal/change"
	"github.com/millrace/millrace/internal/checksum"
	"github.com/millrace/millrace/internal/fault"
	"github.com/millrace/millrace/internal/sink"
	"github.com/millrace/millrace/internal/source"
	"github.com/millrace/millrace/internal/warehouse"
)

// namedDifferences caps the keys that a report names for one table.
const namedDifferences = 1000

// Verify compares the replica with the source. With repair, it copies the
// tables that differ again, and compares once more.
//
// The replica is read as of its last commit and the source in a later snapshot.
// The log between the two names the rows in flight, which are left out.
func (s *Sync) Verify(ctx context.Context, repair bool) (*Verification, error) {
	ctx = warehouse.Tagged(ctx, func(tag *warehouse.Tag) { tag.Sync = s.SyncName() })
	first, differing, err := s.verify(ctx)
	if err != nil || !repair || len(differing) == 0 {
		return first, err
	}
	s.notice("repairing %d of %d tables", len(differing), len(first.Tables))
	choose := func(*ends) ([]change.Name, error) { return differing, nil }
	r := s.newRun(RunOptions{})
	r.repairing = true
	_, failure := s.resync(ctx, r, false, choose) // which other tables may outlive
	if failure != nil {
		failure = fmt.Errorf("repair: %w", failure)
	}
	second, _, err := s.verify(ctx)
	if err != nil {
		return first, cmp.Or(failure, err)
	}
	for i, t := range second.Tables {
		was := slices.IndexFunc(first.Tables, func(other TableVerdict) bool { return other.Name == t.Name && other.Status == Different })
		if was >= 0 && t.Status != Different {
			second.Tables[i].Status, second.Tables[i].Different, second.Tables[i].Differences = Repaired, first.Tables[was].Different, first.Tables[was].Differences
		}
	}
	return second, failure
}

// verifier is one comparison of all tables.
type verifier struct {
	*ends
	viewer   sink.Viewer
	view     sink.View
	snapshot source.Snapshot
	limit    *throttle
	tables   map[change.Name]*verified
}

// verified is one table under comparison.
type verified struct {
	*table
	// shape has the columns that both sides have.
	shape   sink.Shape
	columns []change.Column
	key     []int
	flight
}

// errInterrupted marks a comparison that began, and met a transient error.
var errInterrupted = errors.New("interrupted")

func (s *Sync) verify(ctx context.Context) (*Verification, []change.Name, error) {
	for retries := 0; ; retries++ {
		report, differing, err := s.verifyOnce(ctx)
		if !errors.Is(err, errInterrupted) || retries == catchUpRetries {
			return report, differing, err
		}
		s.notice("%v; starting again", err)
	}
}

func (s *Sync) verifyOnce(ctx context.Context) (_ *Verification, differing []change.Name, err error) {
	e, err := s.open(ctx)
	if err != nil {
		return nil, nil, err
	}
	defer e.close()
	v := &verifier{ends: e, tables: map[change.Name]*verified{}}
	if e.state.ID == "" {
		return nil, nil, fmt.Errorf("sync %s has not run into %s yet, so there is nothing to verify; run millrace sync", s.SyncName(), s.To)
	}
	var readable bool
	v.viewer, readable = e.sink.(sink.Viewer)
	if loader := "NAME-OF-THE-LOADING-SYNC"; e.playsBack() || !readable {
		if readable {
			loader = s.SyncName()
		}
		return nil, nil, fault.Usagef("change files have no current rows to compare; hold a warehouse that is loaded from them against the database: "+
			"millrace verify --from DATABASE --to WAREHOUSE --mode full --name %s", loader)
	}
	discovered, err := e.discover(ctx)
	if err == nil {
		err = e.requireTables(ctx, discovered)
	}
	if err != nil {
		return nil, nil, err
	}
	defer v.release()
	if err := v.fixBothSides(ctx, discovered); err != nil {
		return nil, nil, err
	}
	report := &Verification{Tables: []TableVerdict{}}
	for _, d := range discovered {
		verdict, err := v.judge(ctx, d)
		if fault.IsTransient(err) && ctx.Err() == nil {
			return nil, nil, fmt.Errorf("verify %s was %w: %w", d.Name, errInterrupted, err)
		} else if err != nil {
			return nil, nil, fmt.Errorf("verify %s: %w", d.Name, err)
		}
		if verdict.Status == Different {
			differing = append(differing, d.Name)
		}
		if verdict.Status != "" {
			report.Tables = append(report.Tables, verdict)
		}
	}
	return report, differing, v.judgeConcealed(ctx, report)
}

func (v *verifier) release() {
	if v.snapshot != nil {
		_ = v.snapshot.Close() // both only read
	}
	if v.view != nil {
		_ = v.view.Close()
	}
}

// fixBothSides forks the log, then views the replica, then takes the source's
// snapshot. In that order, the fork spans from the one to the other.
func (v *verifier) fixBothSides(ctx context.Context, discovered []change.Table) (err error) {
	fork, coverages, err := v.fork(ctx, v.logged(discovered))
	if err != nil {
		return err
	}
	if fork != nil {
		defer fork.Close()
	}
	if v.view, err = v.viewer.View(ctx, v.SyncName()); err != nil {
		return err
	}
	state := v.view.State()
	if state == nil || fork != nil && state.Epoch != v.state.Epoch {
		return errors.New("the sync has started over meanwhile; run verify again")
	}
	v.state, v.limit = state, &throttle{rate: v.ReadRate, began: time.Now()}
	for _, record := range state.Tables {
		if i := slices.IndexFunc(discovered, func(d change.Table) bool { return d.Name == record.Source.Name }); i >= 0 {
			name := discovered[i].Name
			v.tables[name] = newVerified(&table{Table: record, seen: discovered[i], coverage: coverages[name], options: v.optionsFor(discovered[i]), settings: &v.Config})
		}
	}
	if fork == nil {
		v.snapshot, err = v.source.Snapshot(ctx, v.connections())
		return err
	}
	snapshot, mark, err := fork.Snapshot(ctx, v.connections())
	if err != nil {
		return err
	}
	v.snapshot = snapshot
	return v.findInFlight(ctx, fork, mark)
}

// newVerified compares what it can of a table whose definition has moved on.
func newVerified(t *table) *verified {
	v := &verified{table: t}
	for _, c := range t.Columns {
		if !c.Dropped && !v.ignores(c) && change.IndexOf(t.seen.Columns, c.Name) >= 0 {
			v.shape.Columns, v.columns = append(v.shape.Columns, c), append(v.columns, c.Column)
		}
	}
	for _, name := range t.Key {
		if v.key = append(v.key, v.shape.Index(name)); v.shape.Index(name) < 0 {
			v.key = nil
			break
		}
	}
	return v
}

func (t *verified) appends() bool { return t.Mode == string(Append) }

// ignores tells a column that a table without a key was never meant to fill in or respell in its earlier rows.
func (t *verified) ignores(c sink.Column) bool {
	return (c.Late || c.Respelled) && t.appends() && len(t.Key) == 0
}

// outlasts tells a table that is merged from files, and keeps the rows of those that are gone.
func (v *verifier) outlasts(t *verified) bool {
	return v.isPassing() && t.Mode == string(Incremental) && len(t.key) > 0
}

func (v *verifier) judge(ctx context.Context, d change.Table) (TableVerdict, error) {
	verdict := TableVerdict{Name: d.Name.String(), Differences: []checksum.Difference{}}
	say := func(status, message string) (TableVerdict, error) {
		verdict.Status, verdict.Message = status, message
		return verdict, nil
	}
	t := v.tables[d.Name]
	switch {
	case t == nil && !v.adoptsTable(d.Name) && wasSelected(v.state.Selection, v.root(d.Name)), t != nil && t.Status == sink.Ignored:
		return say("", "")
	case t != nil && len(t.columns) == 0 && slices.ContainsFunc(t.Columns, t.ignores):
		return say(NotCompared, "each of its columns has been added or has changed its type, so its rows cannot be told apart")
	case t == nil || !t.Published || len(t.columns) == 0:
		return say(Different, "the replica does not have the table yet")
	case t.whole != "":
		return say(NotCompared, "in flight: "+t.whole)
	case t.Write == sink.Log && len(t.key) == 0:
		return say(NotCompared, "a log without a key has no current rows")
	}
	outcome, unfit, err := v.compare(ctx, t)
	if changed, lookErr := v.hasChanged(ctx, d, err != nil || len(outcome.Differences) > 0); lookErr != nil {
		return verdict, errors.Join(err, lookErr)
	} else if changed || errors.Is(err, source.ErrOvertaken) {
		return say(NotCompared, "in flight: it was altered or truncated while it was read")
	}
	verdict.SourceRows, verdict.ReplicaRows, verdict.Rejected, verdict.InFlight = outcome.Source.Count, outcome.Replica.Count, unfit, int64(len(t.keys))
	respelled := slices.IndexFunc(t.Columns, func(c sink.Column) bool { return c.Respelled && t.ignores(c) })
	switch lacking := t.lacking(); {
	case errors.As(err, new(*sink.TableError)):
		return say(Different, "the replica's table cannot be read: "+errors.Unwrap(err).Error())
	case concernsAll(err):
		return verdict, err
	case err != nil:
		return say(Different, "it cannot be compared: "+err.Error())
	case len(outcome.Differences) == 0 && lacking != "":
		return say(Different, "the replica lacks column "+lacking)
	case len(outcome.Differences) == 0 && outcome.Partial:
		return say(NotCompared, "too many rows have been changed or deleted in the source to tell whether any is missing")
	case len(outcome.Differences) == 0 && respelled >= 0:
		return say(Equal, "no row is missing, as far as shows without the columns whose type has changed, such as "+t.Columns[respelled].Name)
	case len(outcome.Differences) == 0 && v.outlasts(t) && verdict.ReplicaRows > verdict.SourceRows:
		return say(Equal, fmt.Sprintf("%d of its rows cannot be compared: their files are gone or replaced, or came before one that is", verdict.ReplicaRows-verdict.SourceRows))
	case len(outcome.Differences) == 0 && outcome.Others > 0:
		return say(Equal, fmt.Sprintf("no row is missing; %d differ or are gone from the source, and mode append keeps them as they came", outcome.Others))
	case len(outcome.Differences) == 0:
		return say(Equal, "")
	case t.Status == sink.Live && t.Checksum == outcome.Replica.String():
		return say(Behind, "the replica is intact, and the source has changed since its last copy")
	}
	verdict.Different, verdict.Differences = int64(len(outcome.Differences)), outcome.Differences[:min(len(outcome.Differences), namedDifferences)]
	if outcome.Partial {
		return say(Different, "more rows differ than were counted")
	}
	return say(Different, "")
}

// hasChanged rules out that DDL, from which no snapshot shields, made a table look wrong.
func (v *verifier) hasChanged(ctx context.Context, d change.Table, suspect bool) (bool, error) {
	if !suspect {
		return false, nil
	}
	now, err := v.source.Discover(ctx, func(name change.Name) bool { return name == d.Name })
	return len(now) == 0 || now[0].Stamp != d.Stamp, err
}

// lacking names a column that the replica should have and that no log will bring.
func (t *verified) lacking() string {
	for _, c := range t.wantedColumns(new(revision)) {
		if i := t.Index(c.Name); t.shape.Index(c.Name) < 0 && !t.streaming && (i < 0 || !t.ignores(t.Columns[i])) {
			return c.Name
		}
	}
	return ""
}

func (v *verifier) compare(ctx context.Context, t *verified) (checksum.Outcome, int64, error) {
	split := v.snapshot.Split
	if tracker, ok := v.snapshot.(source.Tracker); ok && v.outlasts(t) {
		split = func(ctx context.Context, table change.Table) ([]source.Part, error) {
			ask := t.options.ask(Incremental, source.Again)
			ask.Key = t.Key
			delta, err := tracker.Since(ctx, table, ask)
			return delta.Parts, err
		}
	}
	parts, err := v.read(ctx, split, t.seen, t.options, t.shape, v.limit, false)
	if err != nil {
		return checksum.Outcome{}, 0, err
	}
	var unfit atomic.Int64
	comparison := checksum.Comparison{
		Columns: t.columns, Key: t.key, Skip: t.has, OnlyMissing: t.appends(),
		Source: func(ctx context.Context, emit func(change.Rows)) error {
			unfit.Store(0)
			readers, ctx := errgroup.WithContext(ctx)
			readers.SetLimit(v.connections())
			for _, part := range parts {
				readers.Go(func() error {
					return part(ctx, func(rows change.Rows) error {
						unfit.Add(v.viewer.Blank(rows))
						emit(rows)
						return nil
					})
				})
			}
			return readers.Wait()
		},
		// It reads on when the source has failed, since stopping a query may end the view of all tables.
		Replica: func(wanted context.Context, emit func(change.Rows)) error {
			return v.view.Read(ctx, t.Table, change.Names(t.columns), func(rows change.Rows) error {
				if wanted.Err() == nil {
					emit(rows)
				}
				return nil
			})
		},
	}
	if v.outlasts(t) {
		if err := skipOtherKeys(ctx, &comparison); err != nil {
			return checksum.Outcome{}, 0, err
		}
	}
	outcome, err := comparison.Run(ctx)
	return outcome, unfit.Load(), err
}

// skipOtherKeys leaves out those that the source lacks, which may be far more than a comparison can count.
func skipOtherKeys(ctx context.Context, c *checksum.Comparison) error {
	var mu sync.Mutex
	keys, hasher := map[checksum.Hash]struct{}{}, checksum.Hasher{Key: c.Key}
	c.Skip = func(key checksum.Hash) bool {
		_, given := keys[key]
		return !given
	}
	return c.Source(ctx, func(rows change.Rows) {
		mu.Lock()
		defer mu.Unlock()
		for i := range rows.Len() {
			key, _ := hasher.Row(rows, i)
			keys[key] = struct{}{}
		}
	})
}
