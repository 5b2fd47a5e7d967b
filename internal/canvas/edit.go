package canvas

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/millrace/millrace/internal/fault"
	"github.com/millrace/millrace/internal/job"
	"github.com/millrace/millrace/internal/job/jobtext"
	"github.com/millrace/millrace/internal/yamledit"
)

// Edit is one change. It has exactly one of its keys.
type Edit struct {
	Add            *Component       `json:"add,omitempty"`
	Remove         *string          `json:"remove,omitempty" nullable:"false" doc:"A component, with its links"`
	Rename         *Renaming        `json:"rename,omitempty"`
	Move           *Placing         `json:"move,omitempty"`
	Set            *ComponentChange `json:"set,omitempty"`
	Link           *Link            `json:"link,omitempty"`
	Unlink         *Link            `json:"unlink,omitempty"`
	SetNote        *Note            `json:"setNote,omitempty"`
	RemoveNote     *string          `json:"removeNote,omitempty" nullable:"false"`
	SetVariable    *Variable        `json:"setVariable,omitempty"`
	RemoveVariable *string          `json:"removeVariable,omitempty" nullable:"false"`
	SetDescription *string          `json:"setDescription,omitempty" nullable:"false"`
}

// Renaming gives a component another name, in all that refers to it.
type Renaming struct {
	Component string `json:"component"`
	To        string `json:"to" minLength:"1"`
}

// Placing moves a component.
type Placing struct {
	Component string   `json:"component"`
	Position  Position `json:"position"`
}

// ComponentChange sets the keys that it has, and removes those that are null.
type ComponentChange struct {
	Component  string `json:"component"`
	Skipped    *bool  `json:"skipped,omitempty" nullable:"false"`
	Parameters Values `json:"parameters,omitempty"`
	Other      Values `json:"other,omitempty"`
}

// nameKey is the parameter in which the vendor repeats a component's name.
const nameKey = "componentName"

// at is the path of a component, or of keys within it.
func at(component string, keys ...string) []string {
	return append([]string{"pipeline", "components", component}, keys...)
}

// Blank gives the text of a new job, whose kind goes by its path.
func Blank(path string) ([]byte, error) {
	for _, kind := range []job.Kind{job.Orchestration, job.Transformation} {
		if strings.HasSuffix(path, kind.Extension()) {
			return fmt.Appendf(nil, "type: %q\nversion: \"1.0\"\npipeline:\n  components: {}\n", kind), nil
		}
	}
	return nil, fault.Usagef("a job's name ends in %s or %s", job.Orchestration.Extension(), job.Transformation.Extension())
}

// Apply gives a file's text after all the edits, or else an error. The job that results may have
// mistakes, as one does while it is being built.
func Apply(path string, text []byte, specs []job.Spec, edits []Edit) ([]byte, error) {
	j, err := parse(path, text)
	if err != nil {
		return nil, err
	}
	e := &editor{root: j.Node, kind: j.Kind, specs: specs}
	for i, edit := range edits {
		if err := e.apply(edit); err != nil {
			return nil, fault.Usagef("edit %d: %w", i+1, err)
		}
	}
	if text, err = jobtext.Rewrite(path, text, e.root); err != nil {
		return nil, fault.Usagef("%w", err)
	}
	return text, nil
}

type editor struct {
	root  *yaml.Node
	kind  job.Kind
	specs []job.Spec
}

func (e *editor) get(path ...string) *yaml.Node { return yamledit.Get(e.root, path...) }

func (e *editor) put(value *yaml.Node, path ...string) { e.root = yamledit.Put(e.root, value, path...) }

// putModel takes numbers, flags and texts, which always encode.
func (e *editor) putModel(model any, path ...string) {
	node, _ := yamledit.Of(model)
	e.put(node, path...)
}

func (e *editor) components() (names []string) {
	for _, entry := range yamledit.Entries(e.get("pipeline", "components")) {
		names = append(names, entry.Key)
	}
	return names
}

func (e *editor) require(component string) error {
	if e.get(at(component)...) == nil {
		return fmt.Errorf("there is no component %q%s", component, fault.Suggest(component, e.components()))
	}
	return nil
}

func (e *editor) requireFree(name string) error {
	if e.get(at(name)...) != nil || strings.TrimSpace(name) == "" {
		return fmt.Errorf("the name %q is taken or blank; choose another", name)
	}
	return nil
}

// step is what a key of an Edit asks for, or nil if it is absent.
func step[T any](given *T, do func(T) error) func() error {
	if given == nil {
		return nil
	}
	return func() error { return do(*given) }
}

func (e *editor) apply(edit Edit) error {
	steps := slices.DeleteFunc([]func() error{
		step(edit.Add, e.add), step(edit.Remove, e.remove), step(edit.Rename, e.rename), step(edit.Move, e.move), step(edit.Set, e.set),
		step(edit.Link, e.link), step(edit.Unlink, e.unlink), step(edit.SetNote, e.setNote), step(edit.SetVariable, e.setVariable),
		step(edit.RemoveNote, e.remover("design", "notes")), step(edit.RemoveVariable, e.remover("pipeline", "variables")),
		step(edit.SetDescription, func(text string) error {
			e.putModel(text, "pipeline", "metadata", "description")
			return nil
		}),
	}, func(do func() error) bool { return do == nil })
	if len(steps) != 1 {
		return fmt.Errorf("it has %d keys; give each edit one", len(steps))
	}
	return steps[0]()
}

func (e *editor) add(c Component) error {
	if err := e.requireFree(c.Name); err != nil {
		return err
	}
	e.putModel(c.Type, at(c.Name, "type")...)
	e.putModel(c.Name, at(c.Name, "parameters", nameKey)...)
	if c.Position != nil {
		e.putModel(c.Position, "design", "components", c.Name, "position")
	}
	return e.set(ComponentChange{Component: c.Name, Skipped: &c.Skipped, Parameters: c.Parameters, Other: c.Other})
}

func (e *editor) move(to Placing) error {
	e.putModel(to.Position, "design", "components", to.Component, "position")
	return e.require(to.Component)
}

func (e *editor) fieldsOf(component string) []job.Field {
	return specOf(e.specs, e.kind, yamledit.TextAt(e.root, at(component, "type")...)).Fields
}

func (e *editor) set(change ComponentChange) error {
	name := change.Component
	if err := e.require(name); err != nil {
		return err
	}
	if change.Skipped != nil && *change.Skipped {
		e.putModel(true, at(name, "skipped")...)
	} else if change.Skipped != nil {
		e.put(nil, at(name, "skipped")...)
	}
	fields := e.fieldsOf(name)
	for _, key := range inOrder(change.Parameters, fields) {
		e.put(nodeOf(change.Parameters[key]), at(name, "parameters", spelling(e.get(at(name, "parameters")...), fields, key))...)
	}
	for _, key := range inOrder(change.Other, nil) {
		if slices.Contains(ownKeys, key) {
			return fmt.Errorf("%s has an edit of its own, and cannot be among other", key)
		}
		e.put(nodeOf(change.Other[key]), at(name, key)...)
	}
	return nil
}

func nodeOf(v yamledit.Value) *yaml.Node {
	if v.IsNull() {
		return nil
	}
	return v.Node
}

// inOrder lists keys as the fields are, and then the rest by name.
func inOrder(values Values, fields []job.Field) []string {
	rank := func(key string) uint {
		return uint(slices.IndexFunc(fields, func(f job.Field) bool { return f.Key == key })) // -1 comes last
	}
	return slices.SortedFunc(maps.Keys(values), func(a, b string) int { return cmp.Or(cmp.Compare(rank(a), rank(b)), strings.Compare(a, b)) })
}

func (e *editor) setNote(note Note) error {
	for n := 1; note.ID == ""; n++ {
		if e.get("design", "notes", strconv.Itoa(n)) == nil {
			note.ID = strconv.Itoa(n)
		}
	}
	e.putModel(note.Position, "design", "notes", note.ID, "position")
	e.putModel(note.Size, "design", "notes", note.ID, "size")
	if note.Theme != "" {
		e.putModel(note.Theme, "design", "notes", note.ID, "theme")
	}
	e.putModel(note.Content, "design", "notes", note.ID, "content")
	return nil
}

func (e *editor) setVariable(v Variable) error {
	variables, err := v.Declare(e.get("pipeline", "variables"), true)
	if err == nil {
		e.root = yamledit.Set(e.root, variables, "pipeline", "variables")
	}
	return err
}

func (e *editor) remover(section, list string) func(string) error {
	return func(key string) error {
		if e.get(section, list, key) == nil {
			return fmt.Errorf("%q is not among the %s", key, list)
		}
		e.put(nil, section, list, key)
		e.prune(section, list)
		return nil
	}
}

// prune removes a key that has nothing left in it.
func (e *editor) prune(path ...string) {
	if yamledit.IsEmpty(e.get(path...)) {
		e.put(nil, path...)
	}
}
