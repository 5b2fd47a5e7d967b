package orchestrate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/millrace/millrace/internal/dialect"
	"github.com/millrace/millrace/internal/expr"
	"github.com/millrace/millrace/internal/fault"
	"github.com/millrace/millrace/internal/history"
	"github.com/millrace/millrace/internal/job"
	"github.com/millrace/millrace/internal/sqltext"
	"github.com/millrace/millrace/internal/warehouse"
)

// Run is one run of a job.
type Run struct {
	// Warnings were found while preparing.
	Warnings job.Findings

	runner *Runner
	root   *frame
	given  map[string]string
	launch launch
	// declared are the environment's variables, and those given that nobody declares.
	declared []job.Variable
	shelf    shelf
	vault    vault
	pool     pool
	past     *memory
	// language and dialect are worked out once. The second may be nil.
	language func() sqltext.Language
	dialect  func() *dialect.Dialect

	journal Journal
	// firstID and started are those of the run that this one resumes, if it does.
	firstID int64
	started expr.Value
	abort   context.CancelCauseFunc
	threads chan struct{}
	// recursiveCalls counts the open calls of jobs that are among their own callers.
	recursiveCalls atomic.Int64
	// swept says that the tables which other runs have left were looked for.
	swept sync.Once
	// instant is held by an instant step, and during post-processing.
	instant sync.Mutex

	// mu guards what branches share: variables, pins and the steps' results.
	mu     sync.Mutex
	shared cells
	clock  int64 // counts assignments
	steps  []StepResult
}

var errCancelled = errors.New("the run was cancelled")

// Prepare checks a job and all that it can reach, without the warehouse. Its
// errors are usage errors, and wrap job.Findings if the files are at fault.
func (r *Runner) Prepare(path string, variables map[string]string) (*Run, error) {
	return r.prepare(path, variables, launch{}.with(variables, r.Launched))
}

func (r *Runner) prepare(path string, variables map[string]string, launched launch) (*Run, error) {
	run, err := r.newRun(path, variables, launched)
	if err != nil {
		return nil, fault.Usagef("%w", err)
	}
	c := run.check(true)
	if mistakes := c.findings.Of(job.Error); len(mistakes) > 0 {
		return nil, fault.Usagef("%w", mistakes)
	}
	run.Warnings = c.findings
	return run, c.checkGiven()
}

func (r *Runner) newRun(path string, given map[string]string, launched launch) (*Run, error) {
	run := &Run{runner: r, given: given, launch: launched, declared: slices.Clone(r.Environment.Variables), shared: cells{}, steps: []StepResult{}}
	run.shelf = shelf{run: run, specs: r.Catalog.Specs()}
	run.vault = vault{runner: r, values: map[string]string{}}
	run.language, run.dialect = sync.OnceValue(r.Language), sync.OnceValue(r.dialect)
	run.pool = pool{open: r.Warehouse, schema: r.Environment.Schema, place: run.ownDialect}
	root, err := run.shelf.read(path)
	if err != nil {
		return nil, err
	}
	// A given value sets the job's own variable if it has one, and the environment's too if that has.
	own := expr.Values{}
	for _, name := range slices.Sorted(maps.Keys(given)) {
		_, inJob := root.Variable(name)
		i := slices.IndexFunc(run.declared, func(v job.Variable) bool { return v.Name == name })
		switch {
		case launched.gave(name) && i >= 0 && run.declared[i].Private:
			err = fmt.Errorf("variable %q of the environment is private, so a launch cannot set it", name)
		case launched.gave(name) && i < 0 && !inJob:
			_, err = root.accept(name, nil) // which refuses it
		case i >= 0:
			run.declared[i].Default, err = run.launch.parse(run.declared[i], given[name])
		case !inJob:
			run.declared = append(run.declared, job.Variable{Name: name, Shared: true, Default: expr.Value{Text: given[name]}})
		}
		if inJob && err == nil {
			own[name], err = root.accept(name, func(v job.Variable) (expr.Value, error) { return run.launch.parse(v, given[name]) })
		}
		if err != nil {
			return nil, err
		}
	}
	outer := cells{}
	declare(run.declared, nil, run.shared, outer)
	run.root = newFrame(root, r.Files, nil, own, outer)
	return run, nil
}

// Job returns the run's job and what its expressions see at the start.
func (run *Run) Job() (*job.Job, expr.Scope) {
	return run.root.Job, run.scope(view{run: run, branch: run.root.begin()})
}

// Execute runs the prepared job, once.
func (run *Run) Execute(outside context.Context, journal Journal) Result {
	ctx, abort := context.WithCancelCause(context.WithoutCancel(outside))
	defer abort(nil)
	defer context.AfterFunc(outside, func() { abort(errCancelled) })()
	run.journal, run.abort = journal, abort
	if run.firstID == 0 {
		run.firstID, run.started = journal.ID(), expr.Now()
	}
	run.threads = make(chan struct{}, cmp.Or(run.runner.Environment.Threads, DefaultThreads))

	rows, err := run.runJob(ctx, run.root.begin(), position{memory: run.past})
	err = errors.Join(err, run.pool.close())
	result, status := Result{ID: journal.ID(), Status: Success, Steps: run.steps, Findings: run.Warnings}, Success
	if err != nil {
		result.Status, result.Message, status = Failed, run.runner.Redact(err.Error()), Failed
	}
	if errors.Is(err, errCancelled) {
		status = history.Cancelled
	}
	end := journal.End
	if retrier, ok := journal.(Retrier); ok && status == Failed && fault.IsTransient(err) {
		end = func(_ Status, message string, rows int64) error { return retrier.Fail(message, rows) }
	}
	if err := end(status, result.Message, rows); err != nil && result.Status == Success {
		result.Status, result.Message = Failed, fmt.Sprintf("every step succeeded, but the history cannot say so: %v", err)
	}
	return result
}

// runJob runs the job of a new branch. It leaves on the branch the connection,
// if any, that the caller should go on with.
func (run *Run) runJob(ctx context.Context, b *branch, at position) (rows int64, err error) {
	ctx = warehouse.Tagged(ctx, func(tag *warehouse.Tag) { *tag = warehouse.Tag{Job: b.frame.Path, Run: run.journal.ID()} })
	inherited := b.pin
	run.restoreShared(b, at.memory)
	if b.frame.Kind == job.Transformation {
		rows, err = run.transform(ctx, b, at)
	} else {
		rows, err = run.follow(ctx, b, at)
	}
	if ctx.Err() != nil && err != nil {
		err = context.Cause(ctx)
	}
	unfinished := run.unpinAll(b, inherited)
	return rows, cmp.Or(err, unfinished)
}

// takeThread waits for a thread. A transaction has a spare one, or it could
// wait for ever behind steps that wait for its locks.
func (run *Run) takeThread(ctx context.Context, b *branch) (release func(), err error) {
	var spare chan struct{}
	if tx := run.transactionOf(b); tx != nil {
		spare = tx.spareThread
	}
	select {
	case run.threads <- struct{}{}:
		return func() { <-run.threads }, nil
	case spare <- struct{}{}:
		return func() { <-spare }, nil
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
}

// WithWarehouse lends work a connection like that of a step, before or after the run.
func (run *Run) WithWarehouse(ctx context.Context, work func(*Warehouse) error) error {
	s := &Step{run: run, branch: run.root.begin()}
	db, err := s.Warehouse(ctx)
	if err == nil {
		err = work(db)
	}
	s.release()
	return errors.Join(err, run.unpinAll(s.branch, nil), run.pool.close())
}
