// Package scripts holds the components that run a program on this machine:
// Bash, Python and dbt. The packages below it know each program; this one ties
// them to a step.
package scripts

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/millrace/millrace/internal/expr"
	"github.com/millrace/millrace/internal/orchestrate"
	"github.com/millrace/millrace/internal/process"
	"github.com/millrace/millrace/internal/secret"
)

// All lists the components, in the order of the reference page.
func All() []orchestrate.Component {
	return []orchestrate.Component{bashScript, pythonScript, pythonPushdown, dbtCommand}
}

// program is one of the user's programs.
type program struct {
	name string
	// override is the environment variable that names another, if there is one.
	override string
}

// command finds the program, to run in the project's folder without our secrets.
func (p program) command(s *orchestrate.Step) (process.Command, error) {
	env, dir := process.Environment(s.Services.Environ).Without(secret.VariablePrefix).Without(secret.KeyVariable+"="), s.Files.Abs(".")
	var chosen string
	if p.override != "" {
		chosen = env.Get(p.override)
	}
	path, found := env.Find(cmp.Or(chosen, p.name), dir)
	switch {
	case found:
		return process.Command{Path: path, Dir: dir, Env: env}, nil
	case chosen != "":
		return process.Command{}, fmt.Errorf("%s names %s, which is not a program: correct it or unset it", p.override, chosen)
	case p.override != "":
		return process.Command{}, fmt.Errorf("%s is not on the PATH: install it, or name it in %s", p.name, p.override)
	}
	return process.Command{}, fmt.Errorf("%s is not on the PATH: install it", p.name)
}

// outcome makes a message of what a program printed, and of our notes. If the
// program failed, that is part of the error, which a failure branch can read.
// The runner replaces the error of a step that was stopped.
func outcome(ctx context.Context, err error, printed string, notes ...string) (orchestrate.Outcome, error) {
	lines := append([]string{strings.TrimRight(printed, "\r\n")}, notes...)
	message := strings.TrimLeft(strings.Join(lines, "\n"), "\r\n")
	if err != nil && ctx.Err() == nil && message != "" {
		return orchestrate.Outcome{}, fmt.Errorf("%w\n%s", err, message)
	}
	return orchestrate.Outcome{Message: message}, err
}

// values are what a script's ${...} are made of.
type values struct {
	variables expr.Values
	eval      func(source string) (string, error)
}

// current includes, unlike Step.Variables, what a resumed run has lost: the
// shell would take a missing variable for a blank one.
func current(s *orchestrate.Step) values {
	scope := s.Expansion.Scope
	v := values{expr.Values{}, scope.Eval}
	for _, name := range scope.Variables.Names() {
		v.variables[name], _ = scope.Variables.Lookup(name)
	}
	return v
}

// refusePasted fails if prepare would paste a launch's value into code. It finds
// out by giving prepare a marker in the place of each value that must stay text.
func refusePasted(s *orchestrate.Step, where, otherwise string, prepare func(eval func(string) (string, error)) string) error {
	if !s.HasLaunchValues() {
		return nil
	}
	marker, refusals := rand.Text(), map[string]error{}
	code := prepare(func(source string) (string, error) {
		text, taint, err := s.Expansion.Scope.Trace(source)
		if refusal := taint.CheckCode(text, where, otherwise); err == nil && refusal != nil {
			text = fmt.Sprintf("%s_%d_", marker, len(refusals))
			refusals[text] = fmt.Errorf("${%s}: %w", source, refusal)
		}
		return text, err
	})
	for _, text := range slices.Sorted(maps.Keys(refusals)) {
		if strings.Contains(code, text) {
			return refusals[text]
		}
	}
	return nil
}

// rehearsal has the names and none of the values. Before the run it finds only
// the mistakes that no value could mend, since an if may guard against others.
func rehearsal(s *orchestrate.Step) values {
	variables := current(s).variables
	for name, value := range variables {
		variables[name] = expr.Value{Type: value.Type, Columns: value.Columns, Pending: true}
	}
	scope := expr.Scope{Variables: variables, Secret: func(string) (string, error) { return "", expr.ErrPending }}
	return values{variables, func(source string) (string, error) {
		text, err := scope.Eval(source)
		if errors.Is(err, expr.ErrPending) {
			return "pending", nil
		}
		return text, err
	}}
}

// about pins an error, if there is one, to a field.
func about(s *orchestrate.Step, key string, err error) error {
	if err == nil {
		return nil
	}
	return s.Errorf(key, "%v", err)
}
