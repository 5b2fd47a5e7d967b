package orchestrate

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/millrace/millrace/internal/expr"
	"github.com/millrace/millrace/internal/fault"
	"github.com/millrace/millrace/internal/history"
	"github.com/millrace/millrace/internal/job"
)

// memory is what earlier runs know of a step, and of the steps inside it.
type memory struct {
	state
	finished bool
	message  string
	rows     int64
	children map[memoryKey]*memory
}

type memoryKey struct{ job, component, componentType, pass string }

// Past is the store of runs. A history.Store is one.
type Past interface {
	Run(ctx context.Context, id int64) (history.Run, error)
	Steps(ctx context.Context, id int64) ([]history.Step, error)
}

// Record describes the prepared run for the history.
func (run *Run) Record() (history.Run, error) {
	started := runState{Given: expr.Values{}, Raw: run.runner.Environment.Raw, Launch: run.launch}
	for name, text := range run.given {
		started.Given[name] = run.vault.conceal(expr.Value{Text: text})
	}
	encoded, err := json.Marshal(started)
	return history.Run{Job: run.root.Path, Environment: run.runner.Environment.Name, State: encoded}, err
}

// Resume is Prepare for going on with a run that did not succeed. It reads the
// files as they are now, and the given variables replace those of that run.
func (r *Runner) Resume(ctx context.Context, store Past, last history.Run, variables map[string]string) (*Run, error) {
	var started runState
	if err := json.Unmarshal(last.State, &started); err != nil {
		return nil, fmt.Errorf("run %d cannot be resumed, as its record is damaged: %w", last.ID, err)
	}
	r.Environment.Raw = r.Environment.Raw || started.Raw
	given, secrets := map[string]string{}, vault{runner: r, values: map[string]string{}}
	for _, name := range slices.Sorted(maps.Keys(started.Given)) {
		value := secrets.reveal(started.Given[name])
		if _, again := variables[name]; value.Lost && !again {
			return nil, fault.Usagef("variable %q held a password, which the history does not keep: give it again with --var", name)
		}
		given[name] = value.Text
	}
	var changed job.Findings
	for _, name := range slices.Sorted(maps.Keys(variables)) {
		if old, found := given[name]; !found || old != variables[name] && !started.Given[name].Lost {
			changed = append(changed, job.Finding{Severity: job.Warning, Code: job.InvalidValue, Path: last.Job,
				Message: fmt.Sprintf("the steps that are taken over ran with the earlier value of %q", name)})
		}
		given[name] = variables[name]
	}
	run, err := r.prepare(last.Job, given, started.Launch.with(variables, r.Launched))
	if err != nil {
		return nil, err
	}
	run.past, run.Warnings = new(memory), append(run.Warnings, changed...)
	return run, run.remember(ctx, store, last)
}

// remember lays a run over those that it resumed. It may have been killed
// before it had taken over all of their steps.
func (run *Run) remember(ctx context.Context, store Past, past history.Run) error {
	run.firstID, run.started = past.ID, expr.Time(past.Started.Truncate(time.Millisecond))
	if past.ResumedFrom != 0 {
		earlier, err := store.Run(ctx, past.ResumedFrom)
		if err == nil {
			err = run.remember(ctx, store, earlier)
		}
		if err != nil {
			return err
		}
	}
	steps, err := store.Steps(ctx, past.ID)
	if err != nil {
		return err
	}
	byNumber := map[int64]*memory{0: run.past}
	for _, step := range steps {
		m := &memory{message: step.Message, rows: step.Rows}
		parent := byNumber[step.Parent]
		if err := json.Unmarshal(step.State, &m.state); err != nil || parent == nil {
			return fmt.Errorf("run %d cannot be resumed, as the record of its step %d is damaged", past.ID, step.Number)
		}
		// The history calls a step failed if its process died; it has no Failure.
		m.finished = !m.Idle && (step.Status == Success || step.Reused || m.Failure != nil)
		if m.state = m.mapValues(run.vault.reveal); step.Reused {
			m.message = m.Message
		}
		for _, a := range m.Assignments {
			run.clock = max(run.clock, a.Time)
		}
		key := memoryKey{step.Job, step.Component, step.Type, m.Key}
		if earlier := parent.children[key]; earlier != nil && m.Continued {
			m.children = earlier.children
		}
		if parent.children == nil {
			parent.children = map[memoryKey]*memory{}
		}
		parent.children[key], byNumber[step.Number] = m, m
	}
	return nil
}

func (s *Step) recall() {
	if s.at.memory == nil {
		return
	}
	m := s.at.memory.children[memoryKey{s.record.Job, s.Name, s.record.Type, s.at.key}]
	if m != nil && m.Run >= s.at.since {
		s.memory, s.state.Continued = m, true
	}
}

func (s *Step) canReuse() bool { return s.memory != nil && s.memory.finished && !s.memory.Redo }

// reuse gives the step the effects that it had, without its work.
func (s *Step) reuse(ctx context.Context) {
	m := s.memory
	s.record.Started = time.Now()
	before := s.run.sessionOf(s.branch)
	for _, setting := range m.Settings {
		if err := s.restoreSetting(ctx, setting); err != nil {
			s.run.abort(fmt.Errorf("%scannot restore its session setting: %w; start a new run", s.describe(), err))
		}
	}
	s.noteSession(before)
	for i := range m.Assignments {
		s.reassign(&m.Assignments[i])
	}
	s.record.Reused, s.outcome.Rows = true, m.rows
	s.state.Run, s.state.False, s.state.Message, s.state.Plan = m.Run, m.False, m.message, m.Plan
	if m.Failure == nil {
		s.finish(Skipped, fmt.Sprintf("done in run %d", m.Run))
		return
	}
	s.fail(m.Failure.Chain, m.Failure.Cause, nil)
	s.finish(Skipped, fmt.Sprintf("failed in run %d, which went on", m.Run))
}

func (s *Step) restoreSetting(ctx context.Context, setting expr.Value) error {
	if setting.Lost {
		return errors.New("it held a password, which the history does not keep")
	}
	db, err := s.Warehouse(ctx)
	if err != nil {
		return err
	}
	defer s.release()
	_, err = db.Exec(ctx, setting.Text)
	return err
}
