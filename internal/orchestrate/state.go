package orchestrate

import (
	"encoding/json"
	"fmt"
	"slices"

	"github.com/zeebo/xxh3"

	"github.com/millrace/millrace/internal/expr"
	"github.com/millrace/millrace/internal/job"
)

// These types are stored in the history as JSON, for a later version to resume
// from: keys may be added, never changed.

// runState is what a run was started with.
type runState struct {
	Given  expr.Values `json:"given,omitempty"`
	Raw    bool        `json:"raw,omitempty"`
	Launch launch      `json:"launch,omitzero"`
}

// state is what a resumed run needs in order to take a step over, or go on inside it.
type state struct {
	// Key tells the passes of an iterator apart.
	Key string `json:"key,omitempty"`
	// After names the components whose links led to the step.
	After []string `json:"after,omitempty"`
	// Run did the step's work.
	Run int64 `json:"run"`
	// Continued says that the steps inside add to those of the resumed run.
	Continued bool `json:"continued,omitempty"`
	// Idle marks a step that was skipped.
	Idle bool `json:"idle,omitempty"`
	// Redo marks a step that caused its job's failure, or that began a
	// transaction which was not seen to its end.
	Redo    bool         `json:"redo,omitempty"`
	False   bool         `json:"false,omitempty"`
	Failure *pastFailure `json:"failure,omitempty"`
	// Message is the original one of a step that was taken over.
	Message     string       `json:"message,omitempty"`
	Assignments []assignment `json:"assignments,omitempty"`
	// Settings are the statements, such as SET, that changed the connection.
	Settings []expr.Value `json:"settings,omitempty"`
	Plan     *plan        `json:"plan,omitempty"`
}

type pastFailure struct {
	Chain string `json:"chain"`
	Cause string `json:"cause"`
}

type assignment struct {
	Name string `json:"name"`
	// Own is false for a variable of the environment.
	Own bool `json:"own,omitempty"`
	// Appended says that the value holds only the rows that were added. A loop
	// that fills a grid would otherwise store it again at each pass.
	Appended bool       `json:"appended,omitempty"`
	Value    expr.Value `json:"value"`
	Time     int64      `json:"time"`
	// restored says that this run has applied it already.
	restored bool
}

// plan is what a step worked out before it ran others.
type plan struct {
	// Basis changes with the step's parameters, and with the starting values of the variables in them.
	Basis     string      `json:"basis"`
	Call      bool        `json:"call,omitempty"`
	Arguments expr.Values `json:"arguments,omitempty"`
	Passes    expr.Value  `json:"passes,omitzero"`
}

// note keeps one assignment for each variable.
func (st *state) note(a assignment) {
	i := slices.IndexFunc(st.Assignments, func(other assignment) bool { return other.Name == a.Name && other.Own == a.Own })
	if i < 0 {
		a.Value.Rows = slices.Clip(a.Value.Rows)
		st.Assignments = append(st.Assignments, a)
		return
	}
	earlier := &st.Assignments[i]
	if a.Appended {
		earlier.Value.Taint = earlier.Value.Taint.With(a.Value.Taint)
		earlier.Value.Rows, earlier.Time = append(earlier.Value.Rows, a.Value.Rows...), max(earlier.Time, a.Time)
		return
	}
	if a.Time > earlier.Time {
		a.Value.Rows = slices.Clip(a.Value.Rows)
		*earlier = a
	}
}

// mapValues returns the state with each value of the user's converted.
func (st state) mapValues(convert func(expr.Value) expr.Value) state {
	st.Assignments, st.Settings = slices.Clone(st.Assignments), slices.Clone(st.Settings)
	for i, a := range st.Assignments {
		st.Assignments[i].Value = convert(a.Value)
	}
	for i, setting := range st.Settings {
		st.Settings[i] = convert(setting)
	}
	if st.Plan != nil {
		st.Plan = &plan{st.Plan.Basis, st.Plan.Call, mapValues(st.Plan.Arguments, convert), convert(st.Plan.Passes)}
	}
	return st
}

func mapValues(values expr.Values, convert func(expr.Value) expr.Value) expr.Values {
	converted := make(expr.Values, len(values))
	for name, value := range values {
		converted[name] = convert(value)
	}
	return converted
}

// save ends the run if the history fails: a resumed run would repeat what is not in it.
func (s *Step) save() {
	s.run.mu.Lock()
	record, st := s.record, s.state
	s.run.mu.Unlock()
	var err error
	if record.State, err = json.Marshal(st.mapValues(s.run.vault.conceal)); err == nil {
		err = s.run.journal.Save(record)
	}
	if err != nil {
		s.run.abort(fmt.Errorf("the run was stopped, as its history cannot be written: %w", err))
	}
}

func (s *Step) basis() string {
	f, written := s.branch.frame, s.component.Written()
	basis := []any{written}
	for _, name := range expr.Names(written) {
		if value, found := f.initial[name]; found {
			basis = append(basis, value.Text, value.Rows)
		} else if v, found := job.FindVariable(s.run.declared, name); found {
			basis = append(basis, v.Default.Text, v.Default.Rows)
		}
	}
	return fmt.Sprintf("%x", xxh3.HashString(fmt.Sprintln(basis...)))
}

func (s *Step) savePlan(p plan) {
	p.Basis = s.basis()
	s.state.Plan = &p
	s.save()
}

// pastPlan is the resumed run's plan, unless the user has changed its basis since.
func (s *Step) pastPlan() *plan {
	if s.memory == nil || s.memory.Plan == nil || s.memory.Plan.Basis != s.basis() {
		return nil
	}
	return s.memory.Plan
}

func (s *Step) setRedo(redo bool) {
	s.run.mu.Lock()
	changed := s.state.Redo != redo
	s.state.Redo = redo
	s.run.mu.Unlock()
	if changed {
		s.save()
	}
}

// redo has a resumed run go on from the failed step, or from the start of the
// transaction that took its predecessors' work with it.
func (f *failure) redo() {
	f.step.setRedo(true)
	for _, opener := range f.step.run.lostOpeners(f.transaction) {
		if opener.branch.frame == f.step.branch.frame {
			opener.setRedo(true)
		}
	}
}
