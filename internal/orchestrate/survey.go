package orchestrate

import (
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/millrace/millrace/internal/expr"
	"github.com/millrace/millrace/internal/job"
	"github.com/millrace/millrace/internal/transform"
)

// Survey goes through all that a job can reach, and runs nothing. Where only a
// run would know a variable's value, it takes the default.
type Survey struct {
	// Resolver plans the transformations. Its Dialect must be set; with Online,
	// the survey gives it the warehouse.
	transform.Resolver
	Online bool
	// Step and Transformation are told of each, in the order of the links. With
	// a nil Transformation, none is planned.
	Step           func(SurveyedStep)
	Transformation func(SurveyedTransformation)
	// Called, if set, is told the path of each job that another calls.
	Called func(path string)
}

// Surveyed is what steps and transformations have in common.
type Surveyed struct {
	Job string
	// Assumed are the variables whose defaults were taken, though the run sets them.
	Assumed []string
	// Err says why the rest is incomplete.
	Err error
}

// SurveyedStep is a step of an orchestration.
type SurveyedStep struct {
	Surveyed
	job.Params
	Name, Type string
	// Kind is the zero Component for a type that is not supported.
	Kind *Component
	// Statements are those of a step that runs SQL, in the warehouse's dialect.
	Statements []string
	// Feed is set for a kind that has one.
	Feed Feed
}

// SurveyedTransformation is one call of a transformation.
type SurveyedTransformation struct {
	Surveyed
	// Writers are the components that write, or are unsupported and may.
	Writers []string
	// Plans has the one that the warehouse checked first. A writer that is not in
	// it, perhaps as a table does not exist yet, may be in the next.
	Plans []*transform.Plan
}

// Survey surveys a job, and completes the survey's Resolver before the first visit.
func (r *Runner) Survey(ctx context.Context, path string, variables map[string]string, s *Survey) error {
	run, err := r.newRun(path, variables, launch{}.with(variables, r.Launched))
	if err != nil {
		return err
	}
	d := s.Dialect
	s.Resolver = run.resolver()
	s.Dialect, s.Tracing = d, true
	w := &surveyor{Survey: s, run: run, seen: map[string]bool{}, outer: map[string]bool{}}
	if !s.Online {
		w.job(ctx, run.root, nil)
		return context.Cause(ctx)
	}
	return run.inspect(ctx, func(t *transformation) error {
		s.Warehouse, s.Extract = t, t.extract
		w.job(ctx, run.root, nil)
		return context.Cause(ctx)
	})
}

type surveyor struct {
	*Survey
	run *Run
	// seen holds each job with the values that it was surveyed for.
	seen map[string]bool
	// outer are the environment's variables that steps set.
	outer map[string]bool
}

// watched notes which of some variables an expression reads.
type watched struct {
	expr.Variables
	varies func(name string) bool
	read   map[string]bool
}

func (w watched) Lookup(name string) (expr.Value, bool) {
	value, found := w.Variables.Lookup(name)
	if found && (w.varies(name) || automatics[name].varies) {
		w.read[name] = true
	}
	return value, found
}

// job surveys a frame, some of whose arguments may be made of assumed values.
func (w *surveyor) job(ctx context.Context, f *frame, assumed map[string]bool) {
	assigned := f.Assigned(w.run.shelf.specs, w.run.blindScope(f.program))
	for name := range assigned {
		if _, own := f.Variable(name); !own {
			w.outer[name] = true
		}
	}
	b := f.begin()
	watch := func() (expr.Scope, map[string]bool) {
		scope, read := w.run.scope(view{run: w.run, branch: b}), map[string]bool{}
		scope.Variables = watched{scope.Variables, func(name string) bool {
			if _, own := f.Variable(name); own {
				return assumed[name] || assigned[name] || assigned[""]
			}
			_, declared := job.FindVariable(w.run.declared, name)
			return declared && (w.outer[name] || w.outer[""])
		}, read}
		return scope, read
	}
	if f.Kind == job.Transformation {
		if w.Transformation != nil {
			scope, read := watch()
			surveyed := w.transformation(ctx, f, scope)
			surveyed.Assumed = slices.Sorted(maps.Keys(read))
			w.Transformation(surveyed)
		}
		return
	}
	for _, c := range f.Flow() {
		if c.Skipped || ctx.Err() != nil {
			continue
		}
		scope, read := watch()
		s := w.run.blankStep(b, c, position{})
		s.Expansion = &expr.Expansion{Scope: scope, Checking: true}
		var findings job.Findings
		if s.kind.Type != "" {
			s.Params, findings = f.Bind(c, s.kind.Spec, s.Expansion)
		}
		surveyed := SurveyedStep{Surveyed: Surveyed{Job: f.Path}, Params: s.Params, Name: c.Name, Type: c.Type, Kind: s.kind}
		switch mistakes := findings.Of(job.Error); {
		case len(mistakes) > 0:
			surveyed.Err = mistakes
		case s.kind.Script != nil:
			surveyed.Statements, surveyed.Err = w.statements(s)
		case s.kind.Feed != nil:
			surveyed.Feed, surveyed.Err = s.kind.Feed(s)
		case s.kind.Calls:
			s.surveyCall = func(call Call) error { return w.call(ctx, s, call, read) }
			surveyed.Err = s.kind.Check(s)
		}
		if surveyed.Assumed = slices.Sorted(maps.Keys(read)); w.Step != nil {
			w.Step(surveyed)
		}
	}
}

// statements passes over one that cannot be translated, and gives the others.
func (w *surveyor) statements(s *Step) (statements []string, err error) {
	script, err := s.kind.Script(s)
	for _, written := range w.Language.Split(script) {
		translated, untranslatable := w.Language.Statement(written)
		statements, err = append(statements, translated...), errors.Join(err, untranslatable)
	}
	return statements, err
}

// call leaves in read only what the job's name depends on: the rest counts where the job uses it.
func (w *surveyor) call(ctx context.Context, s *Step, call Call, read map[string]bool) error {
	target, err := s.find(call)
	if err != nil {
		return err
	}
	given, err := s.arguments(target)
	assumed := map[string]bool{}
	if len(read) > 0 {
		for _, row := range slices.Concat(s.Rows("setScalarVariables"), s.Rows("setGridVariables")) {
			assumed[row.Text("variable")] = row.Varies("value") || row.Varies("gridValues")
		}
	}
	if !s.Varies(call.Field) {
		clear(read)
	}
	f := s.newFrame(target, given)
	if w.Called != nil && !f.isRecursive() {
		w.Called(f.Path)
	}
	if key := f.signature(); !w.seen[key] && !f.isRecursive() {
		w.seen[key] = true
		w.job(ctx, f, assumed)
	}
	return err
}

func (w *surveyor) transformation(ctx context.Context, f *frame, scope expr.Scope) SurveyedTransformation {
	surveyed := SurveyedTransformation{Surveyed: Surveyed{Job: f.Path}}
	var writers []*job.Component
	for _, c := range f.Components {
		if kind := w.Catalog.Find(c.Type); !c.Skipped && (kind.Writes || kind.Type == "") {
			writers, surveyed.Writers = append(writers, c), append(surveyed.Writers, c.Name)
		}
	}
	sound, mistakes := f.sound(writers...)
	if len(mistakes) > 0 {
		surveyed.Err = mistakes
	}
	for resolver := w.Resolver; len(sound) > 0; resolver.Warehouse = nil {
		plan, err := resolver.Resolve(ctx, f.Job, scope, sound...)
		if plan != nil {
			surveyed.Plans = append(surveyed.Plans, plan)
		}
		if surveyed.Err == nil {
			surveyed.Err = err
		}
		if err == nil || resolver.Warehouse == nil {
			break
		}
	}
	return surveyed
}
