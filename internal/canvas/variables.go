package canvas

import (
	"cmp"
	"reflect"
	"slices"

	"go.yaml.in/yaml/v3"

	"github.com/millrace/millrace/internal/expr"
	"github.com/millrace/millrace/internal/fault"
	"github.com/millrace/millrace/internal/job"
	"github.com/millrace/millrace/internal/yamledit"
	"github.com/millrace/millrace/internal/yamlfile"
)

// Variable is a declaration, by a job or by an environment.
type Variable struct {
	Name        string       `json:"name" minLength:"1"`
	Type        string       `json:"type,omitempty" enum:"TEXT,NUMBER,DATETIME,GRID" doc:"TEXT by default"`
	Description string       `json:"description,omitempty"`
	Visibility  string       `json:"visibility,omitempty" enum:"PUBLIC,PRIVATE" doc:"PUBLIC by default"`
	Scope       string       `json:"scope,omitempty" enum:"COPIED,SHARED" doc:"By default COPIED in a job, and SHARED in an environment"`
	Value       string       `json:"value,omitempty" doc:"The default of a scalar"`
	Columns     []GridColumn `json:"columns,omitempty"`
	Rows        [][]string   `json:"rows,omitempty" doc:"The default of a grid"`
}

// GridColumn is a column of a grid variable.
type GridColumn struct {
	Name string `json:"name" minLength:"1"`
	Type string `json:"type" enum:"TEXT,NUMBER,DATETIME"`
}

func choose(second bool, words ...string) string {
	if second {
		return words[1]
	}
	return words[0]
}

// Variables gives the models of declarations, which were read from a mapping.
func Variables(declared []job.Variable, written *yaml.Node) []Variable {
	models := make([]Variable, len(declared))
	for i, v := range declared {
		models[i] = Variable{
			Name: v.Name, Type: v.Default.Type.String(), Value: v.Default.Text, Rows: v.Default.Rows,
			Visibility: choose(v.Private, "PUBLIC", "PRIVATE"), Scope: choose(v.Shared, "COPIED", "SHARED"),
			Description: cmp.Or(yamledit.TextAt(written, v.Name, "description"), yamledit.TextAt(written, v.Name, "metadata", "description")),
		}
		for _, c := range v.Default.Columns {
			models[i].Columns = append(models[i].Columns, GridColumn{c.Name, c.Type.String()})
		}
	}
	return models
}

// Declare gives a mapping of variables with this one in it. It writes only the keys that change,
// and a new one in the vendor's form if the mapping is a job's.
func (v Variable) Declare(variables *yaml.Node, inJob bool) (*yaml.Node, error) {
	blank := Variable{Name: v.Name, Type: expr.Text.String(), Visibility: "PUBLIC", Scope: choose(inJob, "SHARED", "COPIED")}
	v.Type, v.Visibility, v.Scope = cmp.Or(v.Type, blank.Type), cmp.Or(v.Visibility, blank.Visibility), cmp.Or(v.Scope, blank.Scope)
	node := yamledit.Get(variables, v.Name)
	isShort := node == nil && !inJob || node != nil && node.Kind == yaml.ScalarNode
	if blank.Value = v.Value; isShort && reflect.DeepEqual(v, blank) {
		return yamledit.Put(variables, yamledit.Text(v.Value), v.Name), nil
	}
	was, _ := readVariable(v.Name, node) // a broken one is written anew
	if inJob && yamledit.TextAt(node, "scope")+yamledit.TextAt(node, "metadata", "scope") == "" {
		was.Scope = blank.Scope
	}
	if node == nil || isShort {
		was = Variable{}
	}
	node, err := v.over(node, was, node == nil && inJob || yamledit.Get(node, "metadata") != nil)
	if err == nil {
		_, err = readVariable(v.Name, node)
	}
	return yamledit.Set(variables, node, v.Name), err
}

func readVariable(name string, node *yaml.Node) (Variable, error) {
	if node == nil {
		return Variable{}, nil
	}
	declared, err := job.EnvironmentVariables("the declaration", yamlfile.Map[yaml.Node]{{Key: name, Value: *node}})
	if err != nil {
		return Variable{}, fault.Usagef("%w", err)
	}
	return Variables(declared, yamledit.Set(nil, node, name))[0], nil
}

// over writes into a declaration what differs from how it was.
func (v Variable) over(node *yaml.Node, was Variable, hasMetadata bool) (*yaml.Node, error) {
	put := func(key string, changed bool, value *yaml.Node) {
		if path := []string{"metadata", key}; changed && hasMetadata && key != "defaultValue" && yamledit.Get(node, key) == nil {
			node = yamledit.Put(node, value, path...)
		} else if changed {
			node = yamledit.Put(node, value, key)
		}
	}
	put("type", v.Type != was.Type, yamledit.Text(v.Type))
	put("description", v.Description != was.Description, yamledit.Text(v.Description))
	put("scope", v.Scope != was.Scope, yamledit.Text(v.Scope))
	put("visibility", v.Visibility != was.Visibility, yamledit.Text(v.Visibility))
	if v.Type != expr.Grid.String() {
		put("columns", was.Columns != nil, nil)
		put("defaultValue", v.Value != was.Value || v.Type != was.Type, yamledit.Text(v.Value))
		return node, nil
	}
	var columns *yaml.Node
	for _, c := range v.Columns {
		if yamledit.Get(columns, c.Name) != nil {
			return nil, fault.Usagef("the grid %s has two columns named %q", v.Name, c.Name)
		}
		columns = yamledit.Set(columns, yamledit.Text(c.Type), c.Name, "columnType")
	}
	// Put alone would keep the old order, which counts here.
	put("columns", !slices.Equal(v.Columns, was.Columns), nil)
	put("columns", !slices.Equal(v.Columns, was.Columns), columns)
	rows, err := yamledit.Of(append([][]string{}, v.Rows...))
	put("defaultValue", !slices.EqualFunc(v.Rows, was.Rows, slices.Equal) || v.Type != was.Type, rows)
	return node, err
}
