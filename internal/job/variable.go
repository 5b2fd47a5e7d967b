package job

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/millrace/millrace/internal/expr"
	"github.com/millrace/millrace/internal/fault"
	"github.com/millrace/millrace/internal/yamlfile"
)

// Variable is a job's declaration of a variable.
type Variable struct {
	Name string
	// Type is TEXT, NUMBER or GRID.
	Type    string
	Private bool
	// Default is the starting value of a scalar.
	Default string
}

const (
	numberType = "NUMBER"
	gridType   = "GRID"
)

var (
	variableTypes = []Choice{{"TEXT"}, {numberType}, {gridType}}
	visibilities  = []Choice{{"PUBLIC"}, {"PRIVATE"}}
	decimal       = regexp.MustCompile(`^[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?$`)
)

// IsNumber reports whether text is a number as both SQL and JavaScript write it.
func IsNumber(text string) bool { return decimal.MatchString(text) }

// variable reads the vendor's form, or the short one, NAME: VALUE.
func (r *reader) variable(at place, entry yamlfile.Entry[yaml.Node]) Variable {
	v := Variable{Name: entry.Key, Type: variableTypes[0][0]}
	if entry.Value.Kind == yaml.ScalarNode {
		v.Default = r.text(at, entry.Value)
		return v
	}
	keys := r.mapping(at, entry.Value)
	r.checkKeys(at, keys, "metadata", "defaultValue")
	metadata := r.mapping(field(at, keys, "metadata"))
	r.checkKeys(at, metadata, "type", "description", "scope", "visibility", "columns")
	v.Type = r.choiceOf(at, metadata, "type", variableTypes)
	v.Private = r.choiceOf(at, metadata, "visibility", visibilities) == "PRIVATE"
	if v.Type != gridType {
		v.Default = r.text(field(at, keys, "defaultValue"))
		if _, err := v.value(v.Default); err != nil {
			r.errorf(at, InvalidValue, "%v", err)
		}
	}
	return v
}

func (v Variable) value(text string) (expr.Value, error) {
	if v.Type != numberType {
		return expr.Value{Text: text}, nil
	}
	value := expr.Value{Text: strings.TrimSpace(text), IsNumber: true}
	if value.Text != "" && !IsNumber(value.Text) {
		return value, fmt.Errorf("variable %q is a NUMBER, and %q is not one", v.Name, text)
	}
	return value, nil
}

// Scalars names the job's scalar variables.
func (j *Job) Scalars() []string {
	var names []string
	for _, v := range j.Variables {
		if v.Type != gridType {
			names = append(names, v.Name)
		}
	}
	return names
}

// Scope returns what the job's expressions see: its own variables, with the
// values that its caller sets, in front of the environment's.
func (j *Job) Scope(environment expr.Scope, set map[string]string) (expr.Scope, error) {
	own := map[string]expr.Value{}
	for _, v := range j.Variables {
		if v.Type != gridType {
			own[v.Name], _ = v.value(v.Default) // Validate reports a bad default
		}
	}
	for _, name := range slices.Sorted(maps.Keys(set)) {
		i := slices.IndexFunc(j.Variables, func(v Variable) bool { return v.Name == name && v.Type != gridType })
		if i < 0 {
			return environment, fault.Usagef("%s declares no variable %q%s", j.Path, name, fault.Suggest(name, j.Scalars()))
		}
		if j.Variables[i].Private {
			return environment, fault.Usagef("variable %q of %s is private: make it PUBLIC to set it", name, j.Path)
		}
		value, err := j.Variables[i].value(set[name])
		if err != nil {
			return environment, fault.Usagef("%w", err)
		}
		own[name] = value
	}
	scope := environment.With(own)
	scope.Raw = scope.Raw || j.RawSubstitution
	return scope, nil
}

// RootScope is Scope for the job that a person starts. Given values set the
// job's own variables where it has them, and the environment's otherwise; it
// returns that environment too, for the jobs that this one calls.
func (j *Job) RootScope(environment expr.Scope, given map[string]string) (scope, widened expr.Scope, err error) {
	own, shared := map[string]string{}, map[string]string{}
	for name, text := range given {
		_, inEnvironment := environment.Variables[name]
		declared := slices.Contains(j.Scalars(), name)
		if declared {
			own[name] = text
		}
		if inEnvironment || !declared {
			shared[name] = text
		}
	}
	widened = environment.With(expr.Texts(shared))
	scope, err = j.Scope(widened, own)
	return scope, widened, err
}
