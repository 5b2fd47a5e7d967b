package orchestrate

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/millrace/millrace/internal/dialect"
	"github.com/millrace/millrace/internal/expr"
	"github.com/millrace/millrace/internal/fault"
	"github.com/millrace/millrace/internal/job"
)

// checker walks a job and all that it can call, before the run.
//
// A mistake that depends on a variable's value counts only where the value is
// known and the step is sure to run: an if may guard against that very value.
type checker struct {
	run      *Run
	findings job.Findings
	// checked holds each job with the values that it was checked for.
	checked map[string]bool
	// assigned are the environment's variables that steps set, "" standing for any.
	assigned map[string]bool
	// mentioned are the names that jobs may look for in the environment.
	mentioned map[string]bool
	// blind is set once a call leads to a job that only the run can name.
	blind bool
	// sure marks the steps that run whenever their job does and nothing fails,
	// and the frames that only such steps lead to.
	sureSteps  map[*Step]bool
	sureFrames map[*frame]bool
	// callFields are the fields by which steps name the jobs that they call.
	callFields map[*Step]string
}

// Validate returns all that is wrong with a job and those that it calls,
// whatever values its variables are given.
func (r *Runner) Validate(path string) job.Findings {
	run, err := r.newRun(path, nil, launch{})
	if findings, ok := errors.AsType[job.Findings](err); ok {
		return findings
	} else if err != nil {
		return job.Findings{{Severity: job.Error, Code: job.Unreadable, Path: path, Message: err.Error()}}
	}
	return run.check(false).findings
}

func (run *Run) check(valuesAreFinal bool) *checker {
	c := &checker{
		run: run, checked: map[string]bool{}, assigned: map[string]bool{}, mentioned: map[string]bool{},
		sureSteps: map[*Step]bool{}, sureFrames: map[*frame]bool{run.root: valuesAreFinal}, callFields: map[*Step]string{},
	}
	c.checkJob(run.root)
	c.findings = c.findings.Tidy()
	for i := range c.findings {
		c.findings[i].Message = run.runner.Redact(c.findings[i].Message)
	}
	return c
}

func (c *checker) checkJob(f *frame) {
	c.findings = append(c.findings, f.findings()...)
	assigned := f.Assigned(c.run.shelf.specs, c.run.blindScope(f.program))
	for name := range assigned {
		if _, own := f.Variable(name); !own {
			c.assigned[name] = true
		}
	}
	for _, component := range f.Components {
		for _, name := range expr.Names(component.Written()) {
			if _, own := f.Variable(name); !own {
				c.mentioned[name] = true
			}
		}
	}
	b := f.begin()
	scope := c.run.scope(view{run: c.run, branch: b, pending: func(name string, own bool) bool {
		if own {
			return assigned[name] || assigned[""]
		}
		c.mentioned[name] = true
		return c.assigned[name] || c.assigned[""]
	}})
	if f.Kind == job.Transformation {
		c.checkLaunchValues(f, scope)
		return
	}
	sure := f.reach(f.entries, func(on job.Trigger) bool { return on == job.Success || on == job.Unconditional })
	for _, component := range f.Flow() {
		s := c.run.blankStep(b, component, position{})
		s.checker, s.Expansion = c, &expr.Expansion{Scope: scope, Checking: true}
		c.sureSteps[s] = sure[component]
		if !component.Skipped && s.kind.Type != "" {
			c.checkStep(s)
		}
	}
}

func (c *checker) checkStep(s *Step) {
	var findings job.Findings
	s.Params, findings = s.branch.frame.Bind(s.component, s.kind.Spec, s.Expansion)
	findings = findings.Of(job.Error)
	if s.kind.Check != nil && (s.kind.Calls || len(findings) == 0 && !s.Pending()) {
		findings = append(findings, s.findingsOf(s.kind.Check(s))...)
	}
	sure := c.sureSteps[s] && c.sureFrames[s.branch.frame]
	for _, finding := range findings {
		isOwn := finding.Path == s.branch.frame.Path && finding.Component == s.Name
		if finding.Code != job.Pending && (sure || !isOwn || !s.Varies(finding.Field)) {
			c.findings = append(c.findings, finding)
		}
	}
}

// findingsOf pins an error to the step, unless it has its own places.
func (s *Step) findingsOf(err error) job.Findings {
	if findings, ok := errors.AsType[job.Findings](err); ok || err == nil {
		return findings
	}
	if finding, ok := errors.AsType[job.Finding](err); ok {
		return job.Findings{finding}
	}
	return job.Findings{s.Errorf("", "%v", err)}
}

// CheckCall checks the job that a step will call, and all that it can reach.
func (s *Step) CheckCall(call Call) error {
	if s.surveyCall != nil {
		return s.surveyCall(call)
	}
	c := s.checker
	c.callFields[s] = call.Field
	if s.Text(call.Field) == "" || s.Pending(call.Field) {
		c.blind = true
		return nil
	}
	target, err := s.find(call)
	if err != nil {
		return err
	}
	if target.moved {
		s.Warnf(call.Field, job.MovedFile, "there is no %s; using %s, which has that name", s.Text(call.Field), target.Path)
	}
	given, wrongArguments := s.arguments(target)
	f := s.newFrame(target, given)
	c.sureFrames[f] = c.sureSteps[s] && c.sureFrames[s.branch.frame]
	if chain, endless := c.recursion(f); endless {
		finding := s.Errorf(call.Field, "the job would call itself without end (%s): remove one call, or put an if before it", chain)
		finding.Code = job.Cycle
		return finding
	} else if key := fmt.Sprint(c.sureFrames[f], f.signature()); chain == "" && !c.checked[key] {
		c.checked[key] = true
		c.checkJob(f)
	}
	return wrongArguments
}

// Dialect is the warehouse's, for Check. It is nil if that is not known.
func (s *Step) Dialect() *dialect.Dialect { return s.run.target() }

// Warnf adds a warning about a field, from Check.
func (s *Step) Warnf(field string, code job.Code, format string, args ...any) {
	if s.checker == nil {
		return // a survey reports no warnings
	}
	warning := s.Errorf(field, format, args...)
	warning.Severity, warning.Code = job.Warning, code
	s.checker.findings = append(s.checker.findings, warning)
}

func (f *frame) signature() string { return fmt.Sprint(f.Path, f.copied, f.shared, f.outer) }

// recursion gives the calls that lead from a job back to it, or "". A job whose
// variables name the next one may rightly come round with other values.
func (c *checker) recursion(callee *frame) (chain string, endless bool) {
	paths, sure, named := []string{callee.Path}, true, true
	for f := callee; f.caller != nil; {
		s := f.caller
		f = s.branch.frame
		paths = append([]string{f.Path}, paths...)
		sure, named = sure && c.sureSteps[s], named && !s.Varies(c.callFields[s])
		if f.program == callee.program && (named || f.signature() == callee.signature() || len(paths) > maxCheckedCycle) {
			return strings.Join(paths, " -> "), sure && named
		}
	}
	return "", false
}

const maxCheckedCycle = 8

// checkGiven looks at the variables that nothing reads. One that is nearly a
// declared name is refused, since the job would run with a default instead.
func (c *checker) checkGiven() error {
	run := c.run
	declared := slices.Concat(job.VariableNames(run.root.Variables), job.VariableNames(run.runner.Environment.Variables))
	for _, name := range slices.Sorted(maps.Keys(run.given)) {
		switch {
		case c.blind || c.mentioned[name] || slices.Contains(declared, name):
		case job.IsSlip(name, fault.Nearest(name, declared)):
			return fault.Usagef("%s neither declares nor uses the variable %q%s", run.root.Path, name, fault.Suggest(name, declared))
		default:
			run.Warnings = append(run.Warnings, job.Finding{
				Severity: job.Warning, Code: job.Unused, Path: run.root.Path, Message: fmt.Sprintf("neither declares nor uses the variable %q", name),
			})
		}
	}
	return nil
}
