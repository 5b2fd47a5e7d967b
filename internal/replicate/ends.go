package replicate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/millrace/millrace/internal/change"
	"github.com/millrace/millrace/internal/endpoint"
	"github.com/millrace/millrace/internal/fault"
	"github.com/millrace/millrace/internal/sink"
	"github.com/millrace/millrace/internal/source"
)

// ends is a sync's source and sink, opened without changing either.
type ends struct {
	*Sync
	source source.Source
	// sink is nil if it does not exist yet.
	sink sink.Sink
	// state is never nil; before the first run it is empty.
	state *sink.State
	// resumable and glance are as in sink.Options.
	resumable, glance bool
}

func (s *Sync) open(ctx context.Context) (*ends, error) {
	e := &ends{Sync: s}
	if err := e.openBoth(ctx); err != nil {
		e.close()
		return nil, err
	}
	return e, nil
}

func (e *ends) openBoth(ctx context.Context) error {
	if err := e.openSource(ctx); err != nil {
		return err
	}
	if err := e.openSink(ctx); err != nil || !e.AsLastRun {
		return err
	}
	e.AsLastRun = false
	return e.fillIn(e.state)
}

func (e *ends) openSource(ctx context.Context) error {
	from, err := e.From.Afresh(ctx)
	if err != nil {
		return err
	}
	opened, err := e.OpenSource(ctx, from)
	if err != nil {
		return err
	}
	e.source = opened
	e.nester, _ = opened.(source.Nester)
	_, recorded := opened.(source.Recorded)
	if _, logged := opened.(source.Logged); e.usesLog() && !logged && !recorded {
		return fault.Usagef("a %s source has no change log, so mode cdc cannot read it; use mode full, incremental, append or hash", e.From.Scheme)
	}
	return nil
}

func (e *ends) openSink(ctx context.Context) error {
	e.state = new(sink.State)
	to, err := e.To.Afresh(ctx)
	if err != nil {
		return err
	}
	opened, err := e.OpenSink(ctx, to, sink.Options{Resumable: e.resumable, Glance: e.glance, Patience: e.Patience})
	if errors.Is(err, sink.ErrAbsent) {
		return nil
	}
	if err != nil {
		return err
	}
	e.sink = opened
	state, err := opened.Read(ctx, e.SyncName())
	if state != nil {
		e.state = state
	}
	return cmp.Or(err, e.refuseNewerPlaces())
}

// refuseNewerPlaces leaves a log's checkpoint to its source, which has versions of its own.
func (e *ends) refuseNewerPlaces() (err error) {
	if _, recorded := e.source.(source.Recorded); recorded {
		err = source.RefuseNewer("checkpoint", string(e.state.Checkpoint), source.BookmarkFormat)
	}
	for _, t := range e.state.Tables {
		err = cmp.Or(err, source.RefuseNewer("bookmark for "+t.Source.Name.String(), cmp.Or(t.Bookmark, t.FormerBookmark), source.BookmarkFormat))
	}
	return err
}

// close drops errors: all that matters was committed, or is meant to be lost.
func (e *ends) close() {
	if e.source != nil {
		_ = e.source.Close()
	}
	if e.sink != nil {
		_ = e.sink.Close()
	}
}

// openLog returns nil for a source without a log.
func (e *ends) openLog() source.Log {
	if logged, ok := e.source.(source.Logged); ok {
		return logged.Log(source.Reader{ID: e.state.ID, Publication: e.Publication, At: e.state.Checkpoint})
	}
	return nil
}

func (e *ends) discover(ctx context.Context) ([]change.Table, error) {
	e.recall()
	tables, err := e.source.Discover(ctx, e.selects)
	replicas := map[change.Name]bool{}
	if e.areOneDatabase() {
		for _, t := range e.state.Tables {
			replicas[t.Target] = true
		}
	}
	return slices.DeleteFunc(tables, func(t change.Table) bool { return replicas[t.Name] || t.ByNameOnly && !e.names(t.Name) }), err
}

func (e *ends) areOneDatabase() bool {
	identity := endpoint.IdentityOf(e.source)
	return identity != "" && identity == endpoint.IdentityOf(e.sink)
}

// place never overwrites in the source's own database, where the table in the
// way may be the very one that is being replicated.
func (e *ends) place(ctx context.Context, tables []*sink.Table, overwrite bool) error {
	if !e.areOneDatabase() {
		return e.sink.Place(ctx, e.SyncName(), tables, overwrite)
	}
	err := e.sink.Place(ctx, e.SyncName(), tables, false)
	if taken, ok := errors.AsType[*sink.TakenError](err); ok {
		return fault.Usagef("the warehouse is the source's own database, or a copy of it, and has a table %s already; choose another schema", taken.Table)
	}
	return err
}

func (e *ends) logged(tables []change.Table) []change.Table {
	return slices.DeleteFunc(slices.Clone(tables), func(t change.Table) bool { return e.options(t.Name).Mode != CDC })
}

// survey is what a sync finds before it changes anything.
type survey struct {
	tables   []change.Table
	problems []source.Problem
	creates  []string
}

func (e *ends) survey(ctx context.Context) (*survey, error) {
	tables, err := e.discover(ctx)
	if err != nil {
		return nil, err
	}
	if err := e.requireTables(ctx, tables); err != nil {
		return nil, err
	}
	if err := e.requireColumns(tables); err != nil {
		return nil, err
	}
	if err := e.requirePollSettings(tables); err != nil {
		return nil, err
	}
	s := &survey{tables: tables}
	read := slices.Clone(tables)
	for i, t := range read {
		read[i].Columns = slices.DeleteFunc(slices.Clone(t.Columns), e.optionsFor(t).neverReads)
	}
	if s.problems, err = e.source.Check(ctx, read); err != nil {
		return nil, err
	}
	warnings, err := e.checkMethods(ctx, tables)
	if s.problems = append(s.problems, warnings...); err != nil || !e.usesLog() {
		return s, err
	}
	log := e.openLog()
	if log == nil {
		return s, nil
	}
	defer log.Close()
	problems, creates, err := log.Check(ctx, e.logged(tables))
	s.problems, s.creates = append(s.problems, problems...), creates
	return s, err
}

// requireTables refuses a pattern that has never matched: most likely a typo.
func (e *ends) requireTables(ctx context.Context, tables []change.Table) error {
	var known []change.Name
	for _, t := range tables {
		known = append(known, t.Name)
	}
	for _, t := range e.state.Tables {
		known = append(known, t.Source.Name)
	}
	patterns := slices.DeleteFunc(e.patterns(), func(p string) bool { return !isExact(p) && (len(known) > 0 || len(e.Tables) == 0) })
	return unmatched(patterns, known, func() (all []string) {
		// The callback sees every name. Should it fail, there is just no suggestion.
		_, _ = e.source.Discover(ctx, func(name change.Name) bool {
			all = append(all, name.String())
			return false
		})
		return all
	})
}

// refusal returns an error if a run must not start. Once a sync has started,
// one table's problem no longer stops the others.
func (s *survey) refusal(started bool) error {
	var lines []string
	for _, p := range s.problems {
		if !p.Warning && (!started || p.Table == change.Name{}) {
			lines = append(lines, p.Message+"\n    "+strings.ReplaceAll(strings.TrimSpace(p.Fix), "\n", "\n    "))
		}
	}
	const most = 5
	switch {
	case len(lines) == 0:
		return nil
	case len(lines) > most:
		lines = append(lines[:most], fmt.Sprintf("and %d more; millrace check lists them all", len(lines)-most))
	}
	return fmt.Errorf("the source is not ready:\n  %s", strings.Join(lines, "\n  "))
}

func problemOf(p source.Problem) Problem {
	problem := Problem{Severity: "error", Table: p.Table.String(), Message: p.Message, Fix: p.Fix}
	if p.Warning {
		problem.Severity = "warning"
	}
	return problem
}
