package job

import (
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/millrace/millrace/internal/fault"
	"github.com/millrace/millrace/internal/yamledit"
)

// WithParameter returns the job with one parameter of a component set to a text,
// or the same job if it has that value. The key and the value are checked if
// one of the specs is the component's.
func (j *Job) WithParameter(specs []Spec, component, key, text string) (*Job, error) {
	c, err := j.Find(component)
	if err != nil {
		return nil, err
	}
	at, old := field(j.placeOf(c), c.parameters, key)
	value := yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: text}
	isText := !isSet(old) || old.Kind == yaml.ScalarNode
	if i := slices.IndexFunc(specs, func(s Spec) bool { return s.Kind == j.Kind && s.Is(c.Type) }); i >= 0 {
		f, err := settable(at, specs[i], key, value)
		if err != nil {
			return nil, err
		}
		key = c.spelling(f, key)
		old, _ = c.parameters.Get(key)
		isText = !slices.Contains([]FieldType{List, Rows, Matrix}, f.Type)
	}
	switch {
	case !isText:
		return nil, at.finding(Error, InvalidValue, "takes a list or rows, not text: edit the file itself")
	case text == "" && !isSet(old), text != "" && isSet(old) && old.Value == text:
		return j, nil
	}
	return FromNode(j.Path, yamledit.Set(j.Node, &value, "pipeline", "components", c.Name, "parameters", key))
}

// settable finds the field of a key, and checks a value as far as that needs no variables.
func settable(at place, spec Spec, key string, value yaml.Node) (Field, error) {
	fields := spec.Fields
	if spec.Kind == Orchestration {
		fields = append(slices.Clone(fields), Field{Key: timeoutKey})
	}
	i := slices.IndexFunc(fields, func(f Field) bool { return f.Key == key || slices.Contains(f.Aliases, key) })
	if i < 0 {
		return Field{}, at.finding(Error, UnknownKey, "%s has no such parameter%s", spec.Type, fault.Suggest(key, namesOf(fields)))
	}
	if slices.Contains([]FieldType{Text, Flag, Integer}, fields[i].Type) && !strings.Contains(value.Value, "${") {
		b := binder{literal: true}
		if b.value(at, fields[i], value); b.findings != nil {
			return Field{}, b.findings
		}
	}
	return fields[i], nil
}

// spelling gives the key that the component reads a field from, or else asked.
func (c *Component) spelling(f Field, asked string) string {
	for _, key := range keysOf([]Field{f}) {
		if node, _ := c.parameters.Get(key); isSet(node) {
			return key
		}
	}
	return asked
}
