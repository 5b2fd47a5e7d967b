package orchestrate

import (
	"slices"

	"github.com/millrace/millrace/internal/expr"
	"github.com/millrace/millrace/internal/job"
)

// The values of a launch carry an expr.Taint. Expressions, assignments and calls
// hand it on exactly. What comes back from a warehouse, a script or a file may be
// anything that the run put there, so it has the worst taint of the whole launch.

// launch says which of a run's given values a launch gave, and not an author.
type launch struct {
	Variables []string `json:"variables,omitempty"`
	// Worst is that of all values that the run has had, before a resume too.
	Worst expr.Taint `json:"worst,omitzero"`
}

// with takes in the values of one more command or launch.
func (l launch) with(variables map[string]string, launched bool) launch {
	l.Variables = slices.DeleteFunc(slices.Clone(l.Variables), func(name string) bool {
		_, again := variables[name]
		return again
	})
	for name := range variables {
		if launched {
			l.Variables = append(l.Variables, name)
		}
	}
	slices.Sort(l.Variables)
	return l
}

func (l *launch) gave(name string) bool { return slices.Contains(l.Variables, name) }

// parse reads a given value, and marks it if it is the launch's.
func (l *launch) parse(v job.Variable, text string) (expr.Value, error) {
	value, err := parseGiven(v, text)
	if l.gave(v.Name) {
		value = value.Launched(v.Name)
		l.Worst = l.Worst.With(value.Taint)
	}
	return value, err
}

// outside is the taint of what enters the run's variables from elsewhere.
func (l *launch) outside() expr.Taint {
	if l.Worst.Level < expr.Words {
		return expr.Taint{}
	}
	return l.Worst
}

// taint is that of a value which the step has worked out, perhaps from the variables alone.
func (s *Step) taint(fromVariables bool) expr.Taint {
	s.run.mu.Lock()
	defer s.run.mu.Unlock()
	if fromVariables {
		return s.read
	}
	return s.read.With(s.run.launch.outside())
}

// HasLaunchValues reports whether any value of the run can have a taint.
func (s *Step) HasLaunchValues() bool { return s.run.launch.Worst.Level > expr.Clean }

// checkLaunchValues finds those that a transformation would refuse.
func (c *checker) checkLaunchValues(f *frame, scope expr.Scope) {
	if c.run.launch.Worst.Level == expr.Clean || !c.sureFrames[f] {
		return
	}
	for _, component := range f.Components {
		if kind := c.run.runner.Catalog.Transforms.Find(component.Type); kind.Type != "" && !component.Skipped {
			_, findings := f.Bind(component, kind.Spec, &expr.Expansion{Scope: scope, Checking: true})
			c.findings = append(c.findings, slices.DeleteFunc(findings, func(f job.Finding) bool { return f.Code != job.LaunchValue })...)
		}
	}
}
