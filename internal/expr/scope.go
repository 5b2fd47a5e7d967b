// Package expr expands ${...} in the parameters of a job. What stands between
// the braces is one JavaScript expression, with the variables as globals and
// no access to files or the network. A bare name never starts the interpreter.
package expr

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/millrace/millrace/internal/fault"
)

// DefaultTimeLimit is how long one expression may run.
const DefaultTimeLimit = 2 * time.Second

// Value is a scalar variable's value. A number keeps its text, so that a bare
// name pastes digits that JavaScript would round.
type Value struct {
	Text     string
	IsNumber bool
}

// Scope is what expressions can see. Expanding does not change it.
type Scope struct {
	Variables map[string]Value
	// Secret gives the value of ${secret.NAME}.
	Secret func(name string) (string, error)
	// Raw pastes values into SQL without escaping them.
	Raw bool
	// TimeLimit replaces DefaultTimeLimit unless it is zero.
	TimeLimit time.Duration
}

// With returns a scope in which the given variables hide those of s.
func (s Scope) With(variables map[string]Value) Scope {
	merged := make(map[string]Value, len(s.Variables)+len(variables))
	maps.Copy(merged, s.Variables)
	maps.Copy(merged, variables)
	s.Variables = merged
	return s
}

// Texts makes text variables.
func Texts(texts map[string]string) map[string]Value {
	variables := make(map[string]Value, len(texts))
	for name, text := range texts {
		variables[name] = Value{Text: text}
	}
	return variables
}

func (s Scope) unknown(name string) error {
	return fmt.Errorf("unknown variable %q: declare it in the job or the environment, or pass --var %s=VALUE%s",
		name, name, fault.Suggest(name, slices.Sorted(maps.Keys(s.Variables))))
}
