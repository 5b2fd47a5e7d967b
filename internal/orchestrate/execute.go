package orchestrate

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/millrace/millrace/internal/expr"
	"github.com/millrace/millrace/internal/job"
)

var errCancelled = errors.New("the run was cancelled")

// Execute runs the prepared job, once.
func (run *Run) Execute(ctx context.Context, id int64) Result {
	_, err := run.runJob(ctx, run.root)
	err = errors.Join(err, run.session.close())
	result := Result{ID: id, Status: Success, Steps: run.steps, Findings: run.Warnings}
	if err != nil {
		result.Status, result.Message = Failed, run.runner.Redact(err.Error())
	}
	return result
}

func (run *Run) runJob(ctx context.Context, f *frame) (rows int64, err error) {
	if f.job.Kind == job.Transformation {
		return run.transform(ctx, f)
	}
	return run.orchestrate(ctx, f)
}

// orchestrate gives each component its turn after all that link to it, and
// runs it if a link to it was followed. A failure with no link to follow fails
// the job, though other branches still finish.
func (run *Run) orchestrate(ctx context.Context, f *frame) (rows int64, err error) {
	due := map[string]bool{}
	for _, c := range f.job.Entries() {
		due[c.Name] = true
	}
	var unhandled []error
	for _, c := range f.job.Flow() {
		if !due[c.Name] {
			continue
		}
		if ctx.Err() != nil {
			return rows, errCancelled
		}
		written, err := run.step(ctx, f, c)
		rows += written
		if errors.Is(err, errCancelled) {
			return rows, errCancelled
		}
		next := successors(c, err == nil)
		for _, name := range next {
			due[name] = true
		}
		if err != nil && len(next) == 0 {
			unhandled = append(unhandled, fmt.Errorf("%s: component %q: %w", f.job.Path, c.Name, err))
		}
	}
	return rows, errors.Join(unhandled...)
}

func successors(c *job.Component, succeeded bool) []string {
	trigger := job.Failure
	if succeeded {
		trigger = job.Success
	}
	var names []string
	for _, link := range c.Links {
		if link.On == trigger || link.On == job.Unconditional {
			names = append(names, link.To)
		}
	}
	return names
}

func (run *Run) step(ctx context.Context, f *frame, c *job.Component) (rows int64, err error) {
	if c.Skipped {
		run.note(f, c.Name, Skipped, "")
		return 0, nil
	}
	component := run.runner.Catalog.step(c.Type)
	x := &expr.Expansion{Scope: f.scope}
	return run.record(ctx, f, c.Name, x.Notes, func() (Outcome, error) {
		step, err := run.newStep(f, c, component, x)
		if err != nil {
			return Outcome{}, err
		}
		return component.Run(ctx, step)
	})
}

// record does the work of one step and keeps its result.
func (run *Run) record(ctx context.Context, f *frame, name string, notes func() []string, work func() (Outcome, error)) (int64, error) {
	slot, began := len(run.steps), time.Now()
	run.steps = append(run.steps, StepResult{Job: f.job.Path, Component: name, Status: Success, Depth: f.depth})
	outcome, err := work()

	result := &run.steps[slot]
	if err != nil {
		if ctx.Err() != nil {
			err = errCancelled
		}
		result.Status, outcome.Message = Failed, err.Error()
	}
	parts := slices.DeleteFunc(append([]string{outcome.Message}, notes()...), func(part string) bool { return part == "" })
	result.Message = run.runner.Redact(strings.Join(parts, "; "))
	result.Rows, result.Seconds = outcome.Rows, time.Since(began).Round(time.Millisecond).Seconds()
	run.runner.Finished(*result)
	return outcome.Rows, err
}

// note keeps the result of a step that did no work.
func (run *Run) note(f *frame, name string, status Status, message string) {
	result := StepResult{Job: f.job.Path, Component: name, Status: status, Message: run.runner.Redact(message), Depth: f.depth}
	run.steps = append(run.steps, result)
	run.runner.Finished(result)
}
