package orchestrate

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/millrace/millrace/internal/expr"
	"github.com/millrace/millrace/internal/fault"
	"github.com/millrace/millrace/internal/job"
)

// Run is one run of a job.
type Run struct {
	// Warnings were found while preparing.
	Warnings job.Findings

	runner      *Runner
	root        *frame
	environment expr.Scope
	// jobs keeps each file as it was checked, whatever happens to it later.
	jobs    map[string]*job.Job
	session session
	steps   []StepResult

	findings job.Findings
	// mentioned are the names that jobs look for in the environment.
	mentioned []string
}

// frame is one call of a job.
type frame struct {
	job    *job.Job
	scope  expr.Scope
	caller *frame
	depth  int
}

// Prepare checks a job and all that it can reach, without the warehouse. Its
// errors are usage errors, and wrap job.Findings if the files are at fault.
func (r *Runner) Prepare(path string, variables map[string]string) (*Run, error) {
	root, err := r.Files.ReadJob(path)
	if err != nil {
		return nil, fault.Usagef("%w", err)
	}
	scope, environment, err := root.RootScope(r.Environment, variables)
	if err != nil {
		return nil, err
	}
	run := &Run{
		runner: r, root: &frame{job: root, scope: scope}, environment: environment,
		jobs: map[string]*job.Job{}, session: session{open: r.Warehouse}, steps: []StepResult{},
	}
	run.check(run.root)
	findings := run.findings.Tidy()
	for i := range findings {
		findings[i].Message = r.Redact(findings[i].Message)
	}
	if mistakes := findings.Of(job.Error); len(mistakes) > 0 {
		return nil, fault.Usagef("%w", mistakes)
	}
	run.Warnings = findings
	return run, run.checkGiven(variables)
}

// Job returns the run's job and what its expressions see.
func (run *Run) Job() (*job.Job, expr.Scope) { return run.root.job, run.root.scope }

// checkGiven refuses a variable that nothing reads. It is likely misspelt, and
// the job would run with a default instead.
func (run *Run) checkGiven(variables map[string]string) error {
	known := slices.Concat(run.root.job.Scalars(), slices.Sorted(maps.Keys(run.runner.Environment.Variables)), run.mentioned)
	for _, name := range slices.Sorted(maps.Keys(variables)) {
		if !slices.Contains(known, name) {
			return fault.Usagef("%s neither declares nor uses the variable %q%s", run.root.job.Path, name, fault.Suggest(name, known))
		}
	}
	return nil
}

// check sees the very values that the run will, as no step sets a variable.
func (run *Run) check(f *frame) {
	x := &expr.Expansion{Scope: f.scope}
	run.findings = append(run.findings, f.job.Validate(run.runner.Catalog.Specs(), x)...)
	if f.job.Kind == job.Orchestration {
		for _, c := range f.job.Flow() {
			run.checkStep(f, c, x)
		}
	}
	own := f.job.Scalars()
	for _, name := range x.Mentioned() {
		if !slices.Contains(own, name) {
			run.mentioned = append(run.mentioned, name)
		}
	}
}

func (run *Run) checkStep(f *frame, c *job.Component, x *expr.Expansion) {
	component := run.runner.Catalog.step(c.Type)
	if component.Check == nil || c.Skipped {
		return
	}
	step, err := run.newStep(f, c, component, x)
	if err != nil {
		return // validation has reported it
	}
	err = component.Check(step)
	if findings, ok := errors.AsType[job.Findings](err); ok {
		run.findings = append(run.findings, findings...)
	} else if finding, ok := errors.AsType[job.Finding](err); ok {
		run.findings = append(run.findings, finding)
	} else if err != nil {
		run.findings = append(run.findings, step.Errorf("", "%v", err))
	}
}

func (run *Run) readJob(path string) (*job.Job, error) {
	if j, ok := run.jobs[path]; ok {
		return j, nil
	}
	j, err := run.runner.Files.ReadJob(path)
	if err == nil {
		run.jobs[path] = j
	}
	return j, err
}

// callChain returns the calls that lead from path back to it, or "".
func (f *frame) callChain(path string) string {
	chain := path
	for ; f != nil; f = f.caller {
		chain = fmt.Sprintf("%s -> %s", f.job.Path, chain)
		if f.job.Path == path {
			return chain
		}
	}
	return ""
}
