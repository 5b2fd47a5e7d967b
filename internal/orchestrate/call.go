package orchestrate

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"

	"github.com/millrace/millrace/internal/expr"
	"github.com/millrace/millrace/internal/fault"
	"github.com/millrace/millrace/internal/job"
)

// Call describes a call to another job. The step's fields setScalarVariables
// and setGridVariables give its variables.
type Call struct {
	// Kind is "" for a shared job, which may be of either.
	Kind job.Kind
	// Field is the parameter that holds the job's path, or a shared job's name.
	Field string
}

// callee is the job that a call leads to.
type callee struct {
	*program
	files     job.Folder
	published *job.Shared
	moved     bool
}

// Call runs another job, and returns the rows that its steps wrote.
func (s *Step) Call(ctx context.Context, call Call) (rows int64, err error) {
	target, err := s.find(call)
	if err != nil {
		return 0, err
	}
	// A job whose path only the run knows has not been checked yet.
	if mistakes := target.findings().Of(job.Error); len(mistakes) > 0 {
		if slices.ContainsFunc(mistakes, func(f job.Finding) bool { return f.Code == job.UnsupportedComponent }) {
			s.run.abort(mistakes) // as it would have been refused, had it been known
		}
		return 0, mistakes
	}
	given, err := s.arguments(target)
	if err != nil {
		return 0, err
	}
	s.recallArguments(given)
	s.savePlan(plan{Call: true, Arguments: given})

	f := s.newFrame(target, given)
	if f.isRecursive() {
		s.run.recursiveCalls.Add(1)
		defer s.run.recursiveCalls.Add(-1)
	}
	if f.depth > maxDepth || s.run.recursiveCalls.Load() > maxRecursiveCalls {
		// No failure link may handle this, or the recursion would go on through it.
		s.run.abort(fmt.Errorf("%s%s calls itself without end (over %d deep, or %d times at once): give the recursion an end",
			s.describe(), target.Path, maxDepth, maxRecursiveCalls))
		return 0, errors.New("too many calls")
	}
	b := f.begin()
	rows, err = s.run.runJob(ctx, b, s.inside())
	s.branch.pin = b.pin
	s.export(b)
	return rows, err
}

// recallArguments has a resumed call go on with the values that it had. If the
// user has changed one, it starts again, so as not to mix old work with new.
func (s *Step) recallArguments(given expr.Values) {
	if s.memory == nil || s.memory.Plan == nil {
		return
	}
	past, unchanged := s.memory.Plan.Arguments, s.pastPlan() != nil
	for name, fresh := range given {
		switch old, found := past[name]; {
		case old.Lost:
		case unchanged && found && fresh.Type == old.Type && slices.Equal(fresh.Columns, old.Columns):
			given[name] = old
		case !found || old.Text != fresh.Text || !slices.EqualFunc(old.Rows, fresh.Rows, slices.Equal):
			s.memory, s.state.Continued = nil, false
		}
	}
}

func (f *frame) isRecursive() bool {
	for s := f.caller; s != nil; s = s.branch.frame.caller {
		if s.branch.frame.program == f.program {
			return true
		}
	}
	return false
}

func (s *Step) newFrame(target callee, given expr.Values) *frame {
	outer := maps.Clone(s.branch.outer)
	for name, value := range given {
		if _, own := target.Variable(name); !own { // the environment's, with another value for this call
			outer[name] = cell{value: value}
		}
	}
	f := newFrame(target.program, target.files, s, given, outer)
	f.published = target.published
	return f
}

func (s *Step) find(call Call) (target callee, err error) {
	ref := reference{s.Files, s.Text(call.Field), call.Kind, filepath.Dir(s.run.runner.Files.Abs(s.branch.frame.Path))}
	if call.Kind == "" {
		if ref, target.published, err = s.findShared(ref.path); err != nil {
			return target, s.fieldError(call.Field, err)
		}
	}
	at, err := s.run.shelf.locate(ref)
	if err != nil && call.Kind == "" {
		ref.kind = job.Transformation
		if other, otherErr := s.run.shelf.locate(ref); otherErr == nil {
			at, err = other, nil
		}
	}
	if err != nil {
		return target, s.fieldError(call.Field, err)
	}
	target.files, target.moved = ref.folder, at.moved
	if target.program, err = s.run.shelf.read(at.file); err != nil {
		return target, err
	}
	if call.Kind != "" && target.Kind != call.Kind {
		return target, s.Errorf(call.Field, "%s has type %s: call it with run-%[2]s", target.Path, target.Kind)
	}
	return target, nil
}

// fieldError pins an error to a field, unless it is about another file.
func (s *Step) fieldError(field string, err error) error {
	if _, ok := errors.AsType[job.Findings](err); ok {
		return err
	}
	return s.Errorf(field, "%v", err)
}

// arguments are the values that the step passes down.
func (s *Step) arguments(target callee) (expr.Values, error) {
	given := expr.Values{}
	var mistakes job.Findings
	pass := func(row job.Params, convert func(job.Variable) (expr.Value, error)) {
		name := row.Text("variable")
		if row.Pending("variable") {
			return
		}
		value, err := target.accept(name, convert)
		if _, own := target.Variable(name); !own {
			if v, inEnvironment := job.FindVariable(s.run.declared, name); inEnvironment {
				value, err = convert(v)
			}
		}
		if _, declared := parameter(target.published, name); !declared {
			err = fmt.Errorf("the shared job has no parameter %q%s", name, fault.Suggest(name, parameterNames(target.published)))
		}
		if err != nil {
			mistakes = append(mistakes, row.Errorf("variable", "%v", err))
		}
		value.Pending = row.Pending()
		given[name] = value.Tainted(row.Taint("value").With(row.Taint("gridValues")))
	}
	for _, row := range s.Rows("setScalarVariables") {
		pass(row, func(v job.Variable) (expr.Value, error) { return scalarFor(v, row.Text("value")) })
	}
	for _, row := range s.Rows("setGridVariables") {
		pass(row, func(v job.Variable) (expr.Value, error) { return gridFor(v, row.Matrix("gridValues")) })
	}
	if target.published != nil {
		mistakes = append(mistakes, s.completeArguments(target, given)...)
	}
	if len(mistakes) > 0 {
		return given, mistakes
	}
	return given, nil
}

// export shows the public variables of a job that has ended to the step's post-processing.
func (s *Step) export(end *branch) {
	s.results = expr.Values{}
	for _, v := range end.frame.Variables {
		if p, _ := parameter(end.frame.published, v.Name); p.Exported && !v.Private {
			value, _ := view{run: s.run, branch: end}.Lookup(v.Name)
			s.results[job.ChildPrefix+v.Name] = value
			if !slices.Contains(s.kind.Results(), v.Name) {
				s.results[job.ResultPrefix+v.Name] = value
			}
		}
	}
}
