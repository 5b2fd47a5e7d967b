// Package canvas is a job as the designer has it: a model to draw, the specs that
// its forms are made from, and edits.
//
// The file is the only truth. An edit changes the file's document, never the model,
// so all that the model leaves out stays: comments, order and unknown keys.
package canvas

import (
	"cmp"
	"math"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/millrace/millrace/internal/fault"
	"github.com/millrace/millrace/internal/job"
	"github.com/millrace/millrace/internal/yamledit"
	"github.com/millrace/millrace/internal/yamlfile"
)

// Job is what a job's file says.
type Job struct {
	Kind        job.Kind    `json:"kind" enum:"orchestration,transformation"`
	Description string      `json:"description"`
	Components  []Component `json:"components"`
	Links       []Link      `json:"links" doc:"A component's sources are in their order"`
	Notes       []Note      `json:"notes"`
	Variables   []Variable  `json:"variables"`
}

// Values are a mapping's, by key.
type Values map[string]yamledit.Value

// Component is a node.
type Component struct {
	Name       string    `json:"name" minLength:"1"`
	Type       string    `json:"type" minLength:"1"`
	Spec       string    `json:"spec,omitempty" readOnly:"true" doc:"The type of its spec; absent if it is unknown"`
	Line       int       `json:"line,omitempty" readOnly:"true"`
	Opens      string    `json:"opens,omitempty" readOnly:"true" doc:"The path of the job that it runs, if that is known"`
	Position   *Position `json:"position,omitempty" doc:"Absent until it is placed"`
	Skipped    bool      `json:"skipped,omitempty"`
	Parameters Values    `json:"parameters,omitempty" doc:"As written, but under the spec's keys where the file uses an alias"`
	Other      Values    `json:"other,omitempty" doc:"Its other keys, such as timeout and postProcessing"`
}

// Position is a place on the canvas.
type Position struct {
	X float64 `json:"x" minimum:"-1000000" maximum:"1000000"`
	Y float64 `json:"y" minimum:"-1000000" maximum:"1000000"`
}

// Size is a note's.
type Size struct {
	Height float64 `json:"height" minimum:"0" maximum:"1000000"`
	Width  float64 `json:"width" minimum:"0" maximum:"1000000"`
}

// Source is the On of a transformation's links.
const Source job.Trigger = "source"

// Link leads to what runs next, to what is wrapped, or to what takes the rows.
type Link struct {
	From string      `json:"from"`
	To   string      `json:"to"`
	On   job.Trigger `json:"on" enum:"source,success,failure,unconditional,true,false,iterationTarget"`
}

// Note is a text on the canvas.
type Note struct {
	ID       string   `json:"id,omitempty" doc:"Left out, a new one is chosen"`
	Position Position `json:"position"`
	Size     Size     `json:"size"`
	Theme    string   `json:"theme,omitempty" example:"yellow"`
	Content  string   `json:"content" doc:"Markdown"`
}

// ownKeys are those of a component that the model has fields for.
var ownKeys = []string{"type", "parameters", "skipped", "transitions", "sources", string(job.Iteration)}

func parse(path string, text []byte) (*job.Job, error) {
	node, err := yamlfile.Parse(path, text)
	if err != nil {
		return nil, err
	}
	j, err := job.FromNode(path, node)
	if err != nil {
		return nil, fault.Usagef("%w", err)
	}
	return j, nil
}

// Read gives the model of a file's text. It fails only if that is no job at all.
func Read(path string, text []byte, specs []job.Spec) (*Job, error) {
	j, err := parse(path, text)
	if err != nil {
		return nil, err
	}
	model := &Job{
		Kind: j.Kind, Description: yamledit.TextAt(j.Node, "pipeline", "metadata", "description"),
		Components: []Component{}, Links: []Link{}, Notes: []Note{},
		Variables: variablesOf(j),
	}
	for _, c := range j.Components {
		model.Components = append(model.Components, readComponent(j, c, specOf(specs, j.Kind, c.Type)))
		for _, link := range c.Links {
			if link.On != "" { // else validation says what is wrong
				model.Links = append(model.Links, Link{c.Name, link.To, link.On})
			}
		}
		for _, source := range c.Sources {
			model.Links = append(model.Links, Link{source.To, c.Name, Source})
		}
	}
	for _, note := range yamledit.Entries(yamledit.Get(j.Node, "design", "notes")) {
		model.Notes = append(model.Notes, Note{
			ID: note.Key, Position: readPosition(note.Value), Size: Size{numberAt(note.Value, "size", "height"), numberAt(note.Value, "size", "width")},
			Theme: yamledit.TextAt(note.Value, "theme"), Content: yamledit.TextAt(note.Value, "content"),
		})
	}
	return model, nil
}

// LocateCalls finds the jobs that components run, as a run of the job at a path would. It names only those that check accepts.
func (j *Job) LocateCalls(folder job.Folder, path string, check func(path string) error) {
	for i, c := range j.Components {
		for _, kind := range []job.Kind{job.Orchestration, job.Transformation} {
			reference := yamledit.TextAt(c.Parameters[string(kind)+"Job"].Node)
			if reference == "" || strings.Contains(reference, "${") {
				continue
			}
			if found, _, err := folder.Locate(reference, kind, filepath.Dir(folder.Abs(path))); err == nil && check(found) == nil {
				j.Components[i].Opens = folder.Name(folder.Abs(found))
			}
		}
	}
}

// specOf gives the zero Spec for an unknown type.
func specOf(specs []job.Spec, kind job.Kind, componentType string) job.Spec {
	if i := slices.IndexFunc(specs, func(s job.Spec) bool { return s.Kind == kind && s.Is(componentType) }); i >= 0 {
		return specs[i]
	}
	return job.Spec{}
}

// fieldOf gives the zero Field for an unknown key.
func fieldOf(fields []job.Field, key string) job.Field {
	if i := slices.IndexFunc(fields, func(f job.Field) bool { return f.Key == key || slices.Contains(f.Aliases, key) }); i >= 0 {
		return fields[i]
	}
	return job.Field{}
}

// spelling gives the key that a field is read from, or else asked.
func spelling(parameters *yaml.Node, fields []job.Field, asked string) string {
	f := fieldOf(fields, asked)
	for _, key := range append([]string{f.Key}, f.Aliases...) {
		if !yamledit.IsEmpty(yamledit.Get(parameters, key)) {
			return key
		}
	}
	return asked
}

func readComponent(j *job.Job, c *job.Component, spec job.Spec) Component {
	model := Component{Name: c.Name, Type: c.Type, Spec: spec.Type, Line: c.Line, Skipped: c.Skipped, Parameters: Values{}, Other: Values{}}
	node := yamledit.Get(j.Node, at(c.Name)...)
	parameters := yamledit.Get(node, "parameters")
	for _, entry := range yamledit.Entries(parameters) {
		if entry.Key != nameKey && spelling(parameters, spec.Fields, entry.Key) == entry.Key {
			model.Parameters[cmp.Or(fieldOf(spec.Fields, entry.Key).Key, entry.Key)] = yamledit.Value{Node: entry.Value}
		}
	}
	for _, entry := range yamledit.Entries(node) {
		if !slices.Contains(ownKeys, entry.Key) {
			model.Other[entry.Key] = yamledit.Value{Node: entry.Value}
		}
	}
	if design := yamledit.Get(j.Node, "design", "components", c.Name); yamledit.Get(design, "position") != nil {
		model.Position = new(readPosition(design))
	}
	return model
}

func readPosition(owner *yaml.Node) Position {
	return Position{numberAt(owner, "position", "x"), numberAt(owner, "position", "y")}
}

func numberAt(node *yaml.Node, path ...string) float64 {
	n, err := strconv.ParseFloat(yamledit.TextAt(node, path...), 64)
	if err != nil || math.IsNaN(n) || math.IsInf(n, 0) {
		return 0
	}
	return n
}

func variablesOf(j *job.Job) []Variable {
	return Variables(j.Variables, yamledit.Get(j.Node, "pipeline", "variables"))
}
