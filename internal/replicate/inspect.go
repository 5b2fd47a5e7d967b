package replicate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/millrace/millrace/internal/change"
	"github.com/millrace/millrace/internal/sink"
	"github.com/millrace/millrace/internal/source"
)

// retainedWarning is how much log held on our account earns a warning.
const retainedWarning = 256 << 20

// Check lists every missing prerequisite. It changes nothing.
func (s *Sync) Check(ctx context.Context) ([]Problem, error) {
	e, err := s.open(ctx)
	if lacking, known := errors.AsType[*source.Unprepared](err); known {
		var problems []Problem
		for _, p := range lacking.Problems {
			problems = append(problems, problemOf(p))
		}
		if s.usesLog() {
			for _, p := range lacking.ForLog {
				problems = append(problems, problemOf(p))
			}
		}
		return problems, nil
	} else if err != nil {
		return nil, err
	}
	defer e.close()
	plan, err := e.plan(ctx, true)
	if err != nil {
		return nil, err
	}
	if probed, ok := e.sink.(sink.Probed); ok {
		if err := probed.Probe(ctx); err != nil {
			plan.Problems = append(plan.Problems, problemOf(source.Problem{Message: "the warehouse cannot be loaded: " + err.Error()}))
		}
	}
	return plan.Problems, nil
}

// Plan says what a run would do. It changes nothing.
func (s *Sync) Plan(ctx context.Context, overwrite bool) (*Plan, error) {
	e, err := s.open(ctx)
	if err != nil {
		return nil, err
	}
	defer e.close()
	return e.plan(ctx, overwrite)
}

func (e *ends) plan(ctx context.Context, overwrite bool) (*Plan, error) {
	found, err := e.survey(ctx)
	if err != nil {
		return nil, err
	}
	records, err := e.rehearsePlacing(ctx, found.tables, overwrite)
	if err != nil {
		return nil, err
	}
	if found.refusal(e.state.ID != "") == nil { // else the log may not be readable
		problems, err := e.placeProblems(ctx)
		if err != nil {
			return nil, err
		}
		found.problems = append(found.problems, problems...)
	}
	plan := &Plan{Tables: []TablePlan{}, Creates: append([]string{}, found.creates...), Problems: []Problem{}}
	for _, p := range found.problems {
		plan.Problems = append(plan.Problems, problemOf(p))
	}
	for _, t := range found.tables {
		options, target := e.options(t.Name), records[t.Name].Target
		if target.Table == "" {
			target = records[t.Name].Wanted
		}
		key, method := t.Key, e.methodOf(t, options)
		if options.Key != nil {
			key = options.Key
		}
		plan.Tables = append(plan.Tables, TablePlan{
			Name: t.Name.String(), Target: target.String(), Mode: method.mode, Cursor: method.findsBy, Write: options.Write,
			Key: append([]string{}, key...), Rows: t.Rows, Bytes: t.Bytes,
		})
	}
	return plan, nil
}

// placeProblems says what a run would find when it looks for its place in the log.
func (e *ends) placeProblems(ctx context.Context) ([]source.Problem, error) {
	if _, logged := e.source.(source.Logged); !logged || !e.usesLog() || e.state.Checkpoint == "" {
		return nil, nil
	}
	log := e.openLog()
	defer log.Close()
	switch backlog, err := log.Backlog(ctx, e.state.Checkpoint); {
	case errors.Is(err, source.ErrOtherServer):
		return []source.Problem{{Message: adviseOnOtherServer(err).Error()}}, nil
	case err != nil || backlog.Gap == "":
		return nil, err
	default:
		return []source.Problem{{Warning: true, Message: gapAhead(backlog)}}, nil
	}
}

func gapAhead(backlog source.Backlog) string {
	return "there is a gap in the log: " + backlog.Gap + "; the next run copies all tables again"
}

// rehearsePlacing finds the tables' targets on copies of their records.
func (e *ends) rehearsePlacing(ctx context.Context, tables []change.Table, overwrite bool) (map[change.Name]*sink.Table, error) {
	records := map[change.Name]*sink.Table{}
	var all []*sink.Table
	for _, t := range e.state.Tables {
		record := *t
		records[t.Source.Name], all = &record, append(all, &record)
	}
	for _, t := range tables {
		record, known := records[t.Name]
		if !known {
			record = &sink.Table{Source: t, Status: sink.Ignored}
			records[t.Name], all = record, append(all, record)
		}
		if wanted := e.target(t.Name); e.moves(record, wanted) && e.mayAdopt(record, known) {
			*record = sink.Table{Source: t, Wanted: wanted, UsualCase: e.UsualCase}
		}
	}
	if e.sink == nil {
		return records, nil
	}
	return records, e.place(ctx, all, overwrite)
}

// moves reports whether the settings send a table to another place than it has.
func (e *ends) moves(record *sink.Table, wanted change.Name) bool {
	cased, ok := e.sink.(sink.Cased)
	return record.Wanted != wanted || record.UsualCase != e.UsualCase && ok && cased.CaseMatters(wanted)
}

// mayAdopt leaves out the tables that are new in the source: should their names
// be taken, they fail alone.
func (e *ends) mayAdopt(record *sink.Table, known bool) bool {
	if known {
		return record.Status != sink.Ignored
	}
	return !wasSelected(e.state.Selection, record.Source.Name)
}

// Status says how the sync stands. It changes nothing, and needs the source
// only for the lag.
func (s *Sync) Status(ctx context.Context) (*Status, error) {
	e := &ends{Sync: s, glance: true}
	defer e.close()
	if err := e.openSink(ctx); err != nil {
		return nil, err
	}
	status := &Status{Name: s.SyncName(), Started: e.state.ID != "", Tables: []TableResult{}, SchemaChanges: []sink.SchemaChange{}, Warnings: []string{}}
	if !status.Started {
		return status, nil
	}
	status.CommittedAt = e.state.CommittedAt
	for _, t := range e.state.Tables {
		status.Tables = append(status.Tables, resultOf(t))
	}
	changes, err := e.sink.SchemaChanges(ctx, s.SyncName())
	if err != nil {
		return nil, err
	}
	status.SchemaChanges = append(status.SchemaChanges, changes...)
	if e.state.Checkpoint == "" {
		return status, nil
	}
	backlog, err := e.backlog(ctx)
	switch {
	case err != nil:
		status.Warnings = append(status.Warnings, fmt.Sprintf("the lag is unknown: %v", err))
	case backlog.Gap != "":
		status.Warnings = append(status.Warnings, backlog.Gap+"; the next run copies all tables again")
	default:
		status.Lag = &Lag{Bytes: backlog.Bytes, RetainedBytes: backlog.Retained}
		if backlog.Bytes > 0 {
			status.Lag.Seconds = max(0, time.Since(cmp.Or(e.state.AsOf, e.state.CommittedAt)).Round(time.Millisecond).Seconds())
		}
		if patient := patientOf(e.sink); patient != nil {
			patience, _ := patient.Patience()
			if status.Lag.PlannedSeconds = 2 * patience.Seconds(); s.ToFiles {
				status.Lag.PlannedSeconds = (idlePatience * patience).Seconds()
			}
		}
	}
	if backlog.Retained >= retainedWarning || s.MaxRetainedLog > 0 && backlog.Retained >= s.MaxRetainedLog/2 {
		status.Warnings = append(status.Warnings, fmt.Sprintf(
			"the source retains %s of log for this sync; run it, or drop it, before that fills the source's disk", humanize.IBytes(uint64(backlog.Retained))))
	}
	if slices.ContainsFunc(e.state.Tables, func(t *sink.Table) bool { return t.Status == sink.Stale }) {
		status.Warnings = append(status.Warnings, "stale tables are behind the source until they are copied again")
	}
	return status, nil
}

func (e *ends) backlog(ctx context.Context) (source.Backlog, error) {
	if err := e.openSource(ctx); err != nil {
		return source.Backlog{}, err
	}
	if recorded, ok := e.source.(source.Recorded); ok {
		return recorded.Backlog(ctx, e.state.Checkpoint)
	}
	log := e.openLog()
	if log == nil {
		return source.Backlog{}, source.ErrOtherServer
	}
	defer log.Close()
	return log.Backlog(ctx, e.state.Checkpoint)
}
