package orchestrate

import (
	"context"

	"github.com/millrace/millrace/internal/expr"
	"github.com/millrace/millrace/internal/job"
)

// Step is a component's view of the run.
type Step struct {
	job.Params
	// Expansion expands further text, such as a script from a file.
	Expansion *expr.Expansion
	Files     Files
	Syncs     Syncs

	run   *Run
	frame *frame
}

func (run *Run) newStep(f *frame, c *job.Component, component Component, x *expr.Expansion) (*Step, error) {
	params, findings := f.job.Bind(c, component.Spec, x)
	if mistakes := findings.Of(job.Error); len(mistakes) > 0 {
		return nil, mistakes
	}
	return &Step{Params: params, Expansion: x, Files: run.runner.Files, Syncs: run.runner.Syncs, run: run, frame: f}, nil
}

// Exec runs one statement on the run's connection. If it fails, an open
// transaction is rolled back.
func (s *Step) Exec(ctx context.Context, statement string) (rows int64, err error) {
	return s.run.session.exec(ctx, statement)
}

// Call describes a call to another job.
type Call struct {
	Kind job.Kind
	// Field is the parameter that holds the job's path.
	Field     string
	Variables map[string]string
}

// CheckCall checks the job that a step will call, and all that it can reach.
func (s *Step) CheckCall(call Call) error {
	child, moved, err := s.child(call)
	if err != nil {
		return err
	}
	if moved {
		warning := s.Errorf(call.Field, "there is no %s; using %s, which has that name", s.Text(call.Field), child.job.Path)
		warning.Severity, warning.Code = job.Warning, job.MovedFile
		s.run.findings = append(s.run.findings, warning)
	}
	s.run.check(child)
	return nil
}

// Call runs another job, and returns the rows that its steps wrote.
func (s *Step) Call(ctx context.Context, call Call) (rows int64, err error) {
	child, _, err := s.child(call)
	if err != nil {
		return 0, err
	}
	return s.run.runJob(ctx, child)
}

func (s *Step) child(call Call) (child *frame, moved bool, err error) {
	path, moved, err := s.Files.Locate(s.Text(call.Field), call.Kind)
	if err != nil {
		return nil, false, s.Errorf(call.Field, "%v", err)
	}
	j, err := s.run.readJob(path)
	if err != nil {
		return nil, false, err
	}
	if j.Kind != call.Kind {
		return nil, false, s.Errorf(call.Field, "%s has type %s: call it with run-%[2]s", j.Path, j.Kind)
	}
	if chain := s.frame.callChain(j.Path); chain != "" {
		finding := s.Errorf(call.Field, "the job would call itself without end (%s): remove one call", chain)
		finding.Code = job.Cycle
		return nil, false, finding
	}
	scope, err := j.Scope(s.run.environment, call.Variables)
	if err != nil {
		return nil, false, s.Errorf("setScalarVariables", "%v", err)
	}
	return &frame{job: j, scope: scope, caller: s.frame, depth: s.frame.depth + 1}, moved, nil
}
