package orchestrate

import (
	"cmp"
	"context"
	"fmt"
	"strconv"
	"strings"
	"sync"

	"github.com/zeebo/xxh3"

	"github.com/millrace/millrace/internal/expr"
)

// Passes are an iterator's values: a row for each pass, a cell for each variable.
type Passes struct {
	Variables []string
	Rows      [][]string
	// Written says that the rows come of the job's text and variables alone.
	Written bool

	taint expr.Taint
}

// Iteration says how a step runs the component that it wraps.
type Iteration struct {
	// Passes is called once, with a thread. A resumed run keeps its answer.
	Passes         func(ctx context.Context) (Passes, error)
	Concurrent     bool
	BreakOnFailure bool
	// Stop, if set, is asked after each sequential pass.
	Stop func() (bool, error)
	// HideValues keeps the passes' values out of messages.
	HideValues bool
}

// IterationExports are the results of iterators and retries.
var IterationExports = []string{"Iterations Generated", "Iterations Attempted", "Iterations Successful"}

// Tally counts passes or attempts.
func Tally(generated, attempted, successful int) map[string]string {
	return map[string]string{
		IterationExports[0]: strconv.Itoa(generated), IterationExports[1]: strconv.Itoa(attempted), IterationExports[2]: strconv.Itoa(successful),
	}
}

// ErrTooManyPasses is for an iterator that sees early that it has more than MaxPasses.
var ErrTooManyPasses = fmt.Errorf("an iterator makes at most %d passes: narrow it, or nest two", MaxPasses)

// iteration is an Iteration under way.
type iteration struct {
	Iteration
	step   *Step
	passes Passes

	mu                sync.Mutex
	attempted, failed int
	rows              int64
	seen              passKeys
	firstFailure      error
	firstFailed       int
}

// Iterate runs the wrapped component once for each pass, and fails if any pass does.
func (s *Step) Iterate(ctx context.Context, how Iteration) (Outcome, error) {
	passes, err := s.planPasses(ctx, how)
	if err != nil {
		return Outcome{}, err
	}
	it := &iteration{Iteration: how, step: s, passes: passes, seen: passKeys{}}
	if how.Concurrent {
		it.concurrently(ctx)
	} else {
		err = it.sequentially(ctx)
	}
	total := len(passes.Rows)
	outcome := Outcome{Rows: it.rows, Exports: Tally(total, it.attempted, it.attempted-it.failed)}
	switch {
	case ctx.Err() != nil && it.attempted < total:
		return outcome, context.Cause(ctx)
	case it.failed > 0:
		return outcome, fmt.Errorf("%d of %d passes failed: %w", it.failed, it.attempted, it.firstFailure)
	case it.attempted < total:
		outcome.Message = fmt.Sprintf("stopped after pass %d of %d", it.attempted, total)
	case total == 1:
		outcome.Message = "1 pass"
	default:
		outcome.Message = fmt.Sprintf("%d passes", total)
	}
	return outcome, err
}

func (s *Step) planPasses(ctx context.Context, how Iteration) (passes Passes, err error) {
	if past := s.pastPlan(); past != nil && !past.Passes.Lost {
		passes = Passes{Variables: past.Passes.ColumnNames(), Rows: past.Passes.Rows, taint: past.Passes.Taint}
	} else if passes, err = s.listPasses(ctx, how); err != nil {
		return passes, err
	}
	grid := expr.Value{Type: expr.Grid, Rows: passes.Rows, Taint: passes.taint}
	for _, name := range passes.Variables {
		if how.Concurrent && s.IsShared(name) {
			return passes, s.Errorf("concurrency", "concurrent passes would overwrite each other's %q: declare it in the job with scope COPIED", name)
		}
		grid.Columns = append(grid.Columns, expr.Column{Name: name})
	}
	s.savePlan(plan{Passes: grid})
	return passes, nil
}

func (s *Step) listPasses(ctx context.Context, how Iteration) (Passes, error) {
	release, err := s.run.takeThread(ctx, s.branch)
	if err != nil {
		return Passes{}, err
	}
	defer release()
	defer s.release()
	passes, err := how.Passes(ctx)
	passes.taint = s.taint(passes.Written)
	if len(passes.Rows) > MaxPasses {
		return passes, ErrTooManyPasses
	}
	return passes, err
}

// sequentially runs on the step's own branch, so each pass sees what earlier ones set.
func (it *iteration) sequentially(ctx context.Context) error {
	it.step.restoreCopied()
	reached := it.reachedBefore()
	for ctx.Err() == nil {
		i, at, more := it.next()
		if !more {
			return nil
		}
		rows, err := it.run(ctx, it.step.branch, i, at)
		it.count(i, rows, err)
		if it.failed > 0 && it.BreakOnFailure {
			return nil
		}
		if it.Stop != nil && i >= reached {
			if stop, err := it.Stop(); stop || err != nil {
				return err
			}
		}
	}
	return nil
}

func (it *iteration) concurrently(ctx context.Context) {
	s := it.step
	var workers sync.WaitGroup
	for range min(cap(s.run.threads), len(it.passes.Rows)) {
		workers.Go(func() {
			for ctx.Err() == nil {
				i, at, more := it.next()
				if !more {
					return
				}
				b := s.branch.fork()
				rows, err := it.run(ctx, b, i, at)
				if b.pin != s.branch.pin {
					err = cmp.Or(err, s.run.unpin(b.frame, b.pin))
				}
				it.count(i, rows, err)
			}
		})
	}
	workers.Wait()
}

// passKeys counts equal rows. A resumed run knows a pass by its values, not by
// its number, which an edit of the list would shift.
type passKeys map[uint64]int

func (seen passKeys) key(row []string) string {
	hash := xxh3.HashString(strings.Join(row, "\x00"))
	seen[hash]++
	return fmt.Sprintf("%x.%d", hash, seen[hash])
}

// reachedBefore is the last pass that the resumed run began: it did not stop sooner.
func (it *iteration) reachedBefore() (last int) {
	if it.step.memory == nil {
		return 0
	}
	begun, seen := map[string]bool{}, passKeys{}
	for key := range it.step.memory.children {
		begun[key.pass] = true
	}
	for i, row := range it.passes.Rows {
		if begun[seen.key(row)] {
			last = i
		}
	}
	return last
}

// next hands out a pass.
func (it *iteration) next() (i int, at position, more bool) {
	it.mu.Lock()
	defer it.mu.Unlock()
	if i = it.attempted; i == len(it.passes.Rows) {
		return i, at, false
	}
	it.attempted++
	row := it.passes.Rows[i]
	at = it.step.inside()
	at.key, at.pass = it.seen.key(row), fmt.Sprintf("pass %d", i+1)
	if !it.HideValues && len(row) > 0 {
		pairs := make([]string, len(row))
		for c, name := range it.passes.Variables {
			pairs[c] = name + " = " + row[c]
		}
		at.pass = strings.Join(pairs, ", ")
	}
	return i, at, true
}

func (it *iteration) run(ctx context.Context, b *branch, i int, at position) (rows int64, err error) {
	for c, name := range it.passes.Variables {
		if err := it.step.setOn(b, name, it.passes.Rows[i][c], it.passes.taint); err != nil {
			return 0, fmt.Errorf("pass %d: %w", i+1, err)
		}
	}
	return it.step.runTarget(ctx, b, at)
}

func (it *iteration) count(i int, rows int64, err error) {
	it.mu.Lock()
	defer it.mu.Unlock()
	it.rows += rows
	if err == nil {
		return
	}
	if it.failed++; it.failed == 1 || i < it.firstFailed {
		it.firstFailure, it.firstFailed = err, i
	}
}

// Attempt runs the wrapped component. In a resumed run, attempt 1 goes on where
// the last attempt stopped.
func (s *Step) Attempt(ctx context.Context, number int) (rows int64, err error) {
	at := s.inside()
	at.pass = fmt.Sprintf("attempt %d", number)
	if number == 1 {
		s.savePlan(plan{})
	} else {
		at.memory = nil
	}
	return s.runTarget(ctx, s.branch, at)
}

func (s *Step) runTarget(ctx context.Context, b *branch, at position) (rows int64, err error) {
	target := s.run.newStep(b, b.frame.Component(s.component.Target()), at)
	target.take(ctx)
	if target.failure != nil {
		return target.outcome.Rows, target.failure
	}
	return target.outcome.Rows, nil
}
