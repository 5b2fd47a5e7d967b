// Package matillion has the JSON in which Matillion's clients launch runs and
// hear of them. The server's routes and the cloud queues both speak it.
package matillion

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/millrace/millrace/internal/fault"
	"github.com/millrace/millrace/internal/launch"
)

// Default is the name of the one group, and of the one version.
const Default = "default"

// Place is where a client looks for a job. A blank part is taken as right.
type Place struct {
	Group   string `json:"group"`
	Project string `json:"project"`
	Version string `json:"version"`
}

// Check refuses a place that is not the project of that name.
func (p Place) Check(project string) error {
	for _, part := range [][3]string{{"group", p.Group, Default}, {"project", p.Project, project}, {"version", p.Version, Default}} {
		if kind, asked, own := part[0], part[1], part[2]; cmp.Or(asked, own) != own {
			return fault.Usagef("%w %s %.200q; this server's is %q", launch.ErrNotFound, kind, asked, own)
		}
	}
	return nil
}

// Variables are those of a launch, under each key that Matillion has for them.
type Variables struct {
	Plain   map[string]json.RawMessage `json:"variables"`
	Scalars map[string]json.RawMessage `json:"scalarVariables"`
	Grids   map[string]json.RawMessage `json:"gridVariables"`
}

// Texts gives them as a launch.Order takes them. A number keeps its digits.
func (v Variables) Texts() (map[string]string, error) {
	texts := map[string]string{}
	for _, given := range []map[string]json.RawMessage{v.Plain, v.Scalars, v.Grids} {
		for _, name := range slices.Sorted(maps.Keys(given)) {
			text, isValue := textOf(given[name])
			if !isValue {
				return nil, fault.Usagef(`variable %.200q must be text, a number, true or false, or a grid's rows such as [["a", 1]]`, name)
			}
			if earlier, twice := texts[name]; twice && earlier != text {
				return nil, fault.Usagef("variable %.200q is given two values; leave one out", name)
			}
			texts[name] = text
		}
	}
	return texts, nil
}

func textOf(value json.RawMessage) (text string, isValue bool) {
	switch value[0] {
	case '"', 'n':
		err := json.Unmarshal(value, &text)
		return text, err == nil
	case '[':
		var rows [][]json.RawMessage
		isNested := func(cell json.RawMessage) bool { return cell[0] == '[' || cell[0] == '{' }
		return string(value), json.Unmarshal(value, &rows) == nil && !slices.ContainsFunc(slices.Concat(rows...), isNested)
	}
	return string(value), value[0] != '{'
}

// Decode reads a JSON object, and passes over keys that it does not know. What names it in errors.
func Decode(what string, body []byte, into any) error {
	body = bytes.TrimSpace(bytes.TrimPrefix(body, []byte("\ufeff")))
	err := json.Unmarshal(body, into)
	if !bytes.HasPrefix(body, []byte("{")) {
		err = errors.New("it does not start with {")
	} else if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		err = fmt.Errorf("%s cannot be a JSON %s", wrong.Field, wrong.Value)
	}
	if err != nil {
		return fault.Usagef("%s is not the JSON object that is expected: %v", what, err)
	}
	return nil
}
