package orchestrate

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/millrace/millrace/internal/expr"
	"github.com/millrace/millrace/internal/job"
)

// view is the variables as a branch sees them: the job's, then the
// environment's, then the automatic ones.
type view struct {
	run    *Run
	branch *branch
	// step is nil outside a step.
	step *Step
	// pending is set while a job is checked.
	pending func(name string, own bool) bool
}

// home says where a declared variable is kept.
type home struct {
	cells cells
	// own is true for the job's variable, and false for the environment's.
	own, shared bool
}

// find needs the run's mutex.
func (v view) find(name string) (home, bool) {
	b := v.branch
	for _, h := range [...]home{{b.copied, true, false}, {b.frame.shared, true, true}, {b.outer, false, false}, {v.run.shared, false, true}} {
		if _, found := h.cells[name]; found {
			return h, true
		}
	}
	return home{}, false
}

func (v view) Lookup(name string) (expr.Value, bool) {
	v.run.mu.Lock()
	h, found := v.find(name)
	value := h.cells[name].value
	if v.step != nil {
		v.step.read = v.step.read.With(value.Taint)
	}
	v.run.mu.Unlock()
	if found {
		value.Pending = value.Pending || v.pending != nil && v.pending(name, h.own)
		return value, true
	}
	if v.step != nil {
		if value, found := v.step.results[name]; found {
			return value, true
		}
	}
	return v.automatic(name)
}

func (v view) Names() []string {
	names := slices.Concat(job.VariableNames(v.branch.frame.Variables), job.VariableNames(v.run.declared), automaticNames)
	if v.step != nil {
		names = append(names, slices.Sorted(maps.Keys(v.step.results))...)
	}
	return names
}

func (run *Run) scope(v view) expr.Scope {
	return expr.Scope{
		Variables: v, Secret: run.vault.secret, Derived: run.runner.Conceal,
		HoldsSecret: func(text string) bool { return run.runner.Redact(text) != text },
		Lexicon:     run.language().Lexicon(),
		Raw:         run.runner.Environment.Raw || v.branch.frame.RawSubstitution,
	}
}

// blindScope has the variables that a job can name, and none of their values.
func (run *Run) blindScope(p *program) expr.Scope {
	b := newFrame(p, "", nil, nil, run.root.outer).begin()
	return run.scope(view{run: run, branch: b, pending: func(string, bool) bool { return true }})
}

// Variable returns the value of a variable.
func (s *Step) Variable(name string) (expr.Value, error) { return s.Expansion.Scope.Get(name) }

// Variables returns all that have a plain name, automatic ones included.
func (s *Step) Variables() map[string]expr.Value {
	all := map[string]expr.Value{}
	for _, name := range s.Expansion.Scope.Variables.Names() {
		if value, err := s.Variable(name); err == nil && !strings.Contains(name, ".") {
			all[name] = value
		}
	}
	return all
}

// IsShared reports whether all branches see one value of a variable.
func (s *Step) IsShared(name string) bool {
	s.run.mu.Lock()
	defer s.run.mu.Unlock()
	h, _ := view{run: s.run, branch: s.branch}.find(name)
	return h.shared
}

// Set assigns a scalar variable.
func (s *Step) Set(name, text string) error {
	return s.setOn(s.branch, name, text, s.taint(s.kind.Instant))
}

// SetFrom expands a row's value, and assigns it to the row's variable.
func (s *Step) SetFrom(row job.Params) (err error) {
	var text string
	taint := s.Expansion.Follow(func() { text, err = s.Expansion.Text(row.Text("value")) })
	if err != nil {
		return err
	}
	return s.setOn(s.branch, row.Text("variable"), text, taint.With(row.Taint("value")))
}

func (s *Step) setOn(b *branch, name, text string, taint expr.Taint) error {
	return s.assign(b, name, taint, func(old expr.Value) (expr.Value, error) { return old.Type.Parse(text) })
}

// SetGrid replaces the rows of a grid variable.
func (s *Step) SetGrid(name string, rows [][]string) error {
	return s.setGrid(name, rows, s.taint(s.kind.Instant))
}

func (s *Step) setGrid(name string, rows [][]string, taint expr.Taint) error {
	return s.assign(s.branch, name, taint, func(old expr.Value) (expr.Value, error) { return old.WithRows(rows) })
}

// assign also notes the change in the step and in those around it, so that a
// resumed run can take over any of them as a whole.
func (s *Step) assign(b *branch, name string, taint expr.Taint, change func(old expr.Value) (expr.Value, error)) error {
	run := s.run
	run.mu.Lock()
	h, found := view{run: run, branch: b}.find(name)
	if !found {
		run.mu.Unlock()
		if _, err := s.Variable(name); err != nil {
			return err
		}
		return fmt.Errorf("%q is an automatic variable and cannot be set: declare one in the job", name)
	}
	defer run.mu.Unlock()
	old := h.cells[name]
	value, err := change(old.value)
	if err != nil {
		return fmt.Errorf("variable %q %w", name, err)
	}
	value = value.Tainted(taint)
	run.clock++
	a := assignment{Name: name, Own: h.own, Value: value, Time: run.clock}
	if kept := len(old.value.Rows); kept > 0 && kept <= len(value.Rows) && slices.EqualFunc(old.value.Rows, value.Rows[:kept], slices.Equal) {
		a.Appended, a.Value.Rows = true, value.Rows[kept:]
	}
	h.store(a, value)
	s.note(b, h, a)
	return nil
}

// store keeps the value that an assignment leads to. It needs the run's mutex, as does note.
func (h home) store(a assignment, value expr.Value) {
	c := h.cells[a.Name]
	if c.value, c.changed = value, max(c.changed, a.Time); !a.Appended {
		c.set = a.Time
	}
	h.cells[a.Name] = c
}

func (s *Step) note(b *branch, h home, a assignment) {
	for step := s; step != nil; step = step.at.parent {
		if !h.shared && step.branch != b || h.own && step.branch.frame != b.frame {
			break
		}
		step.state.note(a)
	}
}

// parseGiven reads a value from the command line. A grid is a JSON array of rows.
func parseGiven(v job.Variable, text string) (expr.Value, error) {
	if v.Default.Type != expr.Grid {
		return scalarFor(v, text)
	}
	var rows [][]any
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber()
	if !json.Valid([]byte(text)) || decoder.Decode(&rows) != nil { // the decoder stops at the end of the array
		return v.Default, fmt.Errorf(`variable %q is a GRID: give its rows as JSON, such as [["a", 1], ["b", 2]]`, v.Name)
	}
	texts := make([][]string, len(rows))
	for r, row := range rows {
		texts[r] = make([]string, len(row))
		for c, cell := range row {
			if cell != nil {
				texts[r][c] = fmt.Sprint(cell)
			}
		}
	}
	return gridFor(v, texts)
}

func scalarFor(v job.Variable, text string) (expr.Value, error) {
	value, err := v.Default.Type.Parse(text)
	if err != nil {
		return value, fmt.Errorf("variable %q %w", v.Name, err)
	}
	return value, nil
}

func gridFor(v job.Variable, rows [][]string) (expr.Value, error) {
	value, err := v.Default.WithRows(rows)
	if err != nil {
		return value, fmt.Errorf("variable %q %w", v.Name, err)
	}
	return value, nil
}
