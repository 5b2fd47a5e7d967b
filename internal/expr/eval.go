package expr

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"time"

	"github.com/dop251/goja"
)

const (
	namePattern = `[\pL_][\pL\d_]*`
	// shortestDerived spares results such as "false", which say nothing of a secret.
	shortestDerived = 6
	// The conversion to text can run the user's code, so it happens in the interpreter.
	asText = "(v => v === undefined || typeof v === 'number' ? v : v === null ? '' : `${v}`)"
)

var (
	anyName      = regexp.MustCompile(namePattern)
	bareSecret   = regexp.MustCompile(`^secret\.([\w.-]+)$`)
	notDefined   = regexp.MustCompile(`^ReferenceError: (\S+) is not defined`)
	errTimeLimit = errors.New("time limit")
)

// Names lists the words in an expression that could be variables.
func Names(source string) []string { return anyName.FindAllString(source, -1) }

// Eval returns the value of an expression as text.
func (s Scope) Eval(source string) (string, error) {
	text, _, err := s.Trace(source)
	return text, err
}

// Trace is Eval, with the worst taint of the variables that the expression names.
func (s Scope) Trace(source string) (string, Taint, error) {
	source = strings.TrimSpace(source)
	if value, found := s.lookup(source); found {
		switch {
		case value.Type == Grid:
			return "", Taint{}, fmt.Errorf("${%s} is a GRID: name a column, as in ${%[1]s.COLUMN.join(',')}, or use fromGrid", source)
		case value.Pending:
			return "", Taint{}, ErrPending
		}
		return value.Text, value.Taint, value.usable(source)
	}
	if match := bareSecret.FindStringSubmatch(source); match != nil {
		text, err := s.GetSecret(match[1])
		return text, Taint{}, err
	}
	if source == "" {
		return "", Taint{}, errors.New("${} is empty: put a variable's name in it")
	}
	return s.interpret(asText, source)
}

// Test evaluates a condition. Text that is not empty and numbers other than zero are true.
func (s Scope) Test(source string) (bool, error) {
	result, _, err := s.interpret("Boolean", strings.TrimRight(source, "; \t\r\n"))
	return result == "true", err
}

// Check finds in a condition what is wrong whatever the variables hold: its
// syntax, and the unknown names that an evaluation meets.
func (s Scope) Check(source string) error {
	_, err := s.Test(source)
	if errors.As(err, new(mistake)) {
		return err
	}
	return nil
}

// mistake is an error that no value of a variable would cure.
type mistake struct{ error }

// interpret uses a fresh interpreter, so that no expression affects another.
func (s Scope) interpret(convert, source string) (string, Taint, error) {
	if err := checkLength(source); err != nil {
		return "", Taint{}, err
	}
	program, err := compile(convert + "((" + source + "\n))")
	if err != nil {
		return "", Taint{}, mistake{fmt.Errorf("${%s} is not a JavaScript expression", source)}
	}
	g := &globals{scope: s, vm: goja.New()}
	names := Names(source)
	if err := cmp.Or(bound(g.vm, names), g.define(names)); err != nil {
		return "", Taint{}, err
	}
	limit := cmp.Or(s.TimeLimit, DefaultTimeLimit)
	result, err := runWithin(limit, g.vm, program)
	if errors.Is(err, errTimeLimit) {
		return "", Taint{}, fmt.Errorf("${%s} did not finish within %s: do long work in SQL or a script", source, limit)
	}
	if err := g.explain(source, result, err); err != nil {
		return "", Taint{}, err
	}
	if g.usedSecret && s.Derived != nil && len(result.String()) >= shortestDerived {
		s.Derived(result.String())
	}
	return result.String(), g.taint, nil
}

// runWithin does not wait for the interpreter, which cannot be interrupted
// inside a built-in such as a regular expression.
func runWithin(limit time.Duration, vm *goja.Runtime, program *goja.Program) (goja.Value, error) {
	var result goja.Value
	done := make(chan error, 1)
	go func() {
		var err error
		defer func() {
			if cause := recover(); cause != nil {
				err = fmt.Errorf("%v", cause)
			}
			done <- err
		}()
		result, err = vm.RunProgram(program)
	}()
	timer := time.NewTimer(limit)
	defer timer.Stop()
	select {
	case err := <-done:
		return result, err
	case <-timer.C:
		vm.Interrupt(errTimeLimit)
		return nil, errTimeLimit
	}
}

// explain gives the error of an evaluation in the user's terms, if it has one.
func (g *globals) explain(source string, result goja.Value, err error) error {
	var cause string
	if err != nil {
		cause, _, _ = strings.Cut(err.Error(), " at ")
		cause = strings.TrimPrefix(cause, "GoError: ")
	}
	missing := notDefined.FindStringSubmatch(cause)
	switch {
	case g.err != nil:
		return g.err
	case missing != nil:
		return mistake{g.scope.unknown(missing[1])}
	case g.unresolved != "":
		return g.scope.unknown(g.unresolved)
	case g.pending:
		return ErrPending
	case errors.As(err, new(*goja.StackOverflowError)):
		return fmt.Errorf("${%s} calls itself without end", source)
	case err != nil:
		return fmt.Errorf("${%s}: %s", source, cause)
	case goja.IsUndefined(result):
		return fmt.Errorf("${%s} is undefined", source)
	case goja.IsNaN(result):
		return fmt.Errorf("${%s} is not a number (NaN)", source)
	case g.rounded != "" && goja.IsNumber(result):
		return fmt.Errorf("${%s}: %s has more digits than JavaScript keeps; calculate with it in SQL", source, g.rounded)
	}
	return nil
}
