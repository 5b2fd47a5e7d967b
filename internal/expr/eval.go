package expr

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/dop251/goja"
)

const (
	namePattern  = `[\pL_][\pL\d_]*`
	maxCallDepth = 1000
)

var (
	anyName      = regexp.MustCompile(namePattern)
	bareSecret   = regexp.MustCompile(`^secret\.([\w.-]+)$`)
	notDefined   = regexp.MustCompile(`^ReferenceError: (\S+) is not defined`)
	errTimeLimit = errors.New("time limit")
)

// Eval returns the value of an expression as text.
func (s Scope) Eval(source string) (string, error) {
	source = strings.TrimSpace(source)
	if value, ok := s.Variables[source]; ok {
		return value.Text, nil
	}
	if match := bareSecret.FindStringSubmatch(source); match != nil {
		return s.secret(match[1])
	}
	if source == "" {
		return "", errors.New("${} is empty: put a variable's name in it")
	}
	return s.interpret(source)
}

func (s Scope) secret(name string) (string, error) {
	if s.Secret == nil {
		return "", fmt.Errorf("secret %q: no secrets are available here", name)
	}
	return s.Secret(name)
}

// interpret uses a fresh interpreter, so that no expression affects another.
func (s Scope) interpret(source string) (string, error) {
	// The conversion to text can run the user's code, so it happens inside.
	program, err := goja.Compile("", "(v => v === undefined ? v : v === null ? '' : `${v}`)(("+source+"\n))", true)
	if err != nil {
		return "", fmt.Errorf("${%s} is not a JavaScript expression", source)
	}
	vm := goja.New()
	vm.SetMaxCallStackSize(maxCallDepth)
	secrets := &secretObject{scope: s, vm: vm}
	if err := s.define(vm, secrets); err != nil {
		return "", err
	}
	limit := cmp.Or(s.TimeLimit, DefaultTimeLimit)
	defer time.AfterFunc(limit, func() { vm.Interrupt(errTimeLimit) }).Stop()

	result, err := vm.RunProgram(program)
	switch {
	case secrets.err != nil:
		return "", secrets.err
	case errors.Is(err, errTimeLimit):
		return "", fmt.Errorf("${%s} did not finish within %s", source, limit)
	case errors.As(err, new(*goja.StackOverflowError)):
		return "", fmt.Errorf("${%s} calls itself without end", source)
	case err != nil:
		cause, _, _ := strings.Cut(err.Error(), " at <eval>")
		if match := notDefined.FindStringSubmatch(cause); match != nil {
			return "", s.unknown(match[1])
		}
		return "", fmt.Errorf("${%s}: %s", source, cause)
	case goja.IsUndefined(result):
		return "", fmt.Errorf("${%s} is undefined", source)
	}
	return result.String(), nil
}

func (s Scope) define(vm *goja.Runtime, secrets *secretObject) error {
	globals := map[string]any{"secret": vm.NewDynamicObject(secrets)}
	for name, value := range s.Variables {
		globals[name] = value.script()
	}
	for name, value := range globals {
		if err := vm.Set(name, value); err != nil {
			return fmt.Errorf("variable %q has a name that JavaScript reserves: rename it", name)
		}
	}
	return nil
}

func (v Value) script() any {
	if !v.IsNumber {
		return v.Text
	}
	if number, err := strconv.ParseFloat(v.Text, 64); err == nil {
		return number
	}
	return nil // a number without a value
}

// secretObject is the global "secret". It cannot be listed or changed.
type secretObject struct {
	scope Scope
	vm    *goja.Runtime
	err   error
}

func (o *secretObject) Get(name string) goja.Value {
	value, err := o.scope.secret(name)
	o.err = cmp.Or(o.err, err)
	return o.vm.ToValue(value)
}

func (*secretObject) Set(string, goja.Value) bool { return false }
func (*secretObject) Has(string) bool             { return true }
func (*secretObject) Delete(string) bool          { return false }
func (*secretObject) Keys() []string              { return nil }
