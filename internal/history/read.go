package history

import (
	"context"
	"errors"
	"fmt"
	"path"
	"strings"

	"github.com/millrace/millrace/internal/fault"
	"github.com/millrace/millrace/internal/store"
)

// didRun selects the steps whose times tell how long their work took.
const didRun = `status <> 'skipped' AND finished IS NOT NULL`

// RunStep is a step with the ID of its run.
type RunStep struct {
	Run int64
	Step
}

// Run returns one run. An unknown ID is a usage error.
func (s *Store) Run(ctx context.Context, id int64) (Run, error) {
	runs, err := read(ctx, s, `SELECT `+runColumns+`, state FROM runs WHERE id = $1`, []any{id},
		func(r *Run) []any { return append(r.targets(), &r.State) })
	if err != nil {
		return Run{}, err
	}
	if len(runs) == 0 {
		return Run{}, noSuchRun(id)
	}
	return runs[0], nil
}

// ErrNoRun says that an ID is unknown.
var ErrNoRun = errors.New("no run")

func noSuchRun(id int64) error {
	return fault.Usagef("there is %w %d; millrace history lists the runs", ErrNoRun, id)
}

// Steps returns a run's steps in the order of their numbers.
func (s *Store) Steps(ctx context.Context, id int64) ([]Step, error) {
	return read(ctx, s, `SELECT `+stepColumns+`, state FROM steps WHERE run = $1 ORDER BY number`, []any{id},
		func(s *Step) []any { return append(s.targets(), &s.State) })
}

// StepsAfter returns up to a number of a run's steps after one, without State.
func (s *Store) StepsAfter(ctx context.Context, id, after int64, limit int) ([]Step, error) {
	return read(ctx, s, `SELECT `+stepColumns+` FROM steps WHERE run = $1 AND number > $2 ORDER BY number`+Filter{Limit: limit}.limit(), []any{id, after}, (*Step).targets)
}

// Runs returns the runs that a filter selects, newest first and without State.
func (s *Store) Runs(ctx context.Context, filter Filter) ([]Run, error) {
	where, args := filter.condition()
	return read(ctx, s, `SELECT `+runColumns+` FROM runs WHERE `+where+` ORDER BY id DESC`+filter.limit(), args, (*Run).targets)
}

// Slowest returns the slowest finished steps of the runs that a filter selects,
// slowest first and without State. The filter's Limit counts steps.
func (s *Store) Slowest(ctx context.Context, filter Filter) ([]RunStep, error) {
	where, args := filter.condition()
	// The N slowest steps lie in the N runs whose slowest steps are slowest,
	// or in a run that has not ended.
	return read(ctx, s, `
		WITH ended AS (SELECT id FROM runs WHERE `+where+` AND slowest_step IS NOT NULL ORDER BY slowest_step DESC, id DESC`+filter.limit()+`),
			live AS (SELECT id FROM runs WHERE `+where+` AND status = 'running')
		SELECT run, `+stepColumns+` FROM steps
		WHERE run IN (SELECT id FROM ended UNION ALL SELECT id FROM live) AND `+didRun+`
		ORDER BY finished - started DESC, run DESC, number`+filter.limit(), args,
		func(s *RunStep) []any { return append([]any{&s.Run}, s.targets()...) })
}

// read is store.Collect, once no dead run counts as running.
func read[T any](ctx context.Context, s *Store, query string, args []any, targets func(*T) []any) (all []T, err error) {
	if err = s.Settle(ctx); err == nil {
		all, err = store.Collect(ctx, s.DB.Reader, targets, query, args...)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot read the history: %w", err)
	}
	return all, nil
}

// condition is the filter as SQL on the table of runs.
func (f Filter) condition() (string, []any) {
	terms, args := []string{"TRUE"}, []any(nil)
	add := func(wanted bool, comparison string, value any) {
		if wanted {
			args = append(args, value)
			terms = append(terms, fmt.Sprintf("%s $%d", comparison, len(args)))
		}
	}
	name := JobName(f.Job)
	add(f.Run != 0, "id =", f.Run)
	add(f.Before != 0, "id <", f.Before)
	add(f.Job != "", "job_name =", name)
	add(f.Job != "" && f.Job != name, "job =", f.Job)
	add(f.Environment != "", "environment =", f.Environment)
	add(f.Status != "", "status =", f.Status)
	add(f.NotSkipped, "status <>", Skipped)
	add(f.Kind != "", "kind =", f.Kind)
	add(f.Schedule != "", "schedule =", f.Schedule)
	add(!f.Since.IsZero(), "started >=", store.Micros(f.Since))
	add(!f.Until.IsZero(), "started <", store.Micros(f.Until))
	add(!f.EndedSince.IsZero(), "finished >=", store.Micros(f.EndedSince))
	add(!f.EndedUntil.IsZero(), "finished <", store.Micros(f.EndedUntil))
	return strings.Join(terms, " AND "), args
}

func (f Filter) limit() string {
	if f.Limit <= 0 {
		return ""
	}
	return fmt.Sprintf(" LIMIT %d", f.Limit)
}

// JobName is a job's file name without its extension.
func JobName(job string) string {
	name := path.Base(job)
	for _, extension := range []string{".yaml", ".yml", ".orch", ".tran", ".sync"} {
		name = strings.TrimSuffix(name, extension)
	}
	return name
}
