package metl

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/millrace/millrace/internal/job"
)

// graph is a job's components by id, under names that differ.
type graph struct {
	job    *found
	labels map[int64]string
	names  map[int64]string
	// protected has the secret that stands for each variable that held a credential.
	protected map[string]string
}

func (im *importer) convertJob(f *found) *yaml.Node {
	g := im.nameComponents(f)
	variables := im.convertVariables(g)
	components, positions := mapping(), mapping()
	for _, e := range f.old.Components {
		old, name := e.value, g.names[e.value.ID]
		c := &converter{importer: im, graph: g, old: old, at: Place{Job: f.path, Component: name}}
		put(components, name, c.convert())
		put(positions, name, mapping(pair{"position", position(old.X, old.Y)}, pair{"tempMetlId", integer(float64(old.ID))}))
	}
	document := mapping(pair{"type", text(string(f.kind))}, pair{"version", text("1.0")})
	put(document, "pipeline", mapping(
		pair{"metadata", mapping(pair{"description", text(f.Description)})}, pair{"components", components}, pair{"variables", variables}))
	put(document, "design", mapping(pair{"components", positions}, pair{"notes", convertNotes(f.old)}))
	return document
}

// nameComponents lets the first holder of each name keep it.
func (im *importer) nameComponents(f *found) *graph {
	g := &graph{job: f, labels: map[int64]string{}, names: map[int64]string{}}
	taken := map[string]bool{}
	var repeats []int64
	for i := range f.old.Components {
		e := &f.old.Components[i]
		// The key is what links refer to, and cannot repeat.
		e.value.ID = cmp.Or(int64(e.number()), e.value.ID)
		id, label := e.value.ID, e.value.label()
		g.labels[id] = label
		if name := shorten(label); taken[name] || name == "" {
			repeats = append(repeats, id)
		} else {
			g.names[id], taken[name] = name, true
		}
	}
	tried := map[string]int{} // so that no search starts over
	for _, id := range repeats {
		wanted := cmp.Or(shorten(g.labels[id]), "Component")
		name := wanted
		for ; taken[name]; tried[wanted]++ {
			name = fmt.Sprintf("%s (%d)", wanted, 2+tried[wanted])
		}
		g.names[id], taken[name] = name, true
		im.report.add(Renamed, "a component with the name of another, or with none", Place{Job: f.path, Component: name})
	}
	return g
}

// linked names the components at the far end of those connectors that touch one.
func (g *graph) linked(connectors keyed[connector], farEnd func(connector) (int64, bool)) *yaml.Node {
	var names []string
	for _, e := range connectors {
		if id, touches := farEnd(e.value); touches && g.names[id] != "" && !slices.Contains(names, g.names[id]) {
			names = append(names, g.names[id])
		}
	}
	return texts(names...)
}

func (g *graph) links(id int64) []pair {
	old := g.job.old
	if g.job.kind == job.Transformation {
		return []pair{{"sources", g.linked(old.Connectors, func(c connector) (int64, bool) { return c.SourceID, c.TargetID == id })}}
	}
	next := func(connectors keyed[connector]) *yaml.Node {
		return g.linked(connectors, func(c connector) (int64, bool) { return c.TargetID, c.SourceID == id })
	}
	links := []pair{{"transitions", mapping(
		pair{string(job.Unconditional), next(old.UnconditionalConnectors)},
		pair{string(job.Success), next(old.SuccessConnectors)}, pair{string(job.Failure), next(old.FailureConnectors)},
		pair{string(job.True), next(old.TrueConnectors)}, pair{string(job.False), next(old.FalseConnectors)})}}
	if wrapped := next(old.IterationConnectors).Content; len(wrapped) > 0 {
		links = append(links, pair{string(job.Iteration), wrapped[0]})
	}
	return links
}

func position(x, y float64) *yaml.Node { return mapping(pair{"x", integer(x)}, pair{"y", integer(y)}) }

var themes = map[string]string{"00ce4f": "green", "e6e63c": "yellow", "f9c21b": "yellow", "d60000": "red"}

func convertNotes(old *oldJob) *yaml.Node {
	notes := mapping()
	for _, e := range old.Notes {
		n := e.value
		put(notes, e.key, mapping(
			pair{"position", position(n.X, n.Y)}, pair{"size", mapping(pair{"height", integer(n.Height)}, pair{"width", integer(n.Width)})},
			pair{"theme", text(cmp.Or(themes[strings.ToLower(n.Colour)], "white"))}, pair{"content", text(n.Text)}))
	}
	return notes
}

func (im *importer) convertVariables(g *graph) *yaml.Node {
	variables := mapping()
	g.protected = map[string]string{}
	for name, secret := range im.secrets.ofEnvironment {
		g.protected[name] = secret
	}
	for _, e := range g.job.old.Variables {
		name, value := cmp.Or(e.value.Definition.Name, e.key), string(e.value.Value)
		if isSet(get(variables, name)) {
			continue
		}
		delete(g.protected, name)
		value, secret := im.protectVariable(name, value, Place{Job: g.job.path, Field: "variables." + name})
		if secret != "" {
			g.protected[name] = secret
		}
		declared := mapping(pair{"metadata", metadata(e.value.Definition, valueType(e.value.Definition))})
		put(declared, "defaultValue", text(value))
		put(variables, name, declared)
	}
	for _, e := range g.job.old.Grids {
		d := e.value.Definition
		name := cmp.Or(d.Name, e.key)
		if isSet(get(variables, name)) {
			im.report.add(Dropped, "a grid with the name of a variable", Place{Job: g.job.path, Field: "variables." + name})
			continue
		}
		described, columns, values := metadata(d, "GRID"), mapping(), sequence()
		for _, column := range d.Definitions {
			if !isSet(get(columns, column.Name)) {
				put(columns, column.Name, mapping(pair{"columnType", text(valueType(column))}))
			}
		}
		put(described, "columns", columns)
		for _, r := range e.value.Values {
			cells := lenientTexts(r.Values)
			for i := range min(len(cells), len(d.Definitions)) {
				cells[i], _ = im.protectVariable(d.Definitions[i].Name, cells[i], Place{Job: g.job.path, Field: "variables." + name})
			}
			values.Content = append(values.Content, texts(cells...))
		}
		put(variables, name, mapping(pair{"metadata", described}, pair{"defaultValue", values}))
	}
	return variables
}

func lenientTexts(values keyed[lenient]) []string {
	return positional(values, func(l lenient) string { return string(l) })
}

func valueType(d definition) string {
	switch name := strings.ToUpper(d.Type); name {
	case "DECIMAL", "NUMERIC", "NUMBER":
		return "NUMBER"
	case "DATETIME":
		return name
	}
	return "TEXT"
}

func scopeOf(d definition) string {
	if d.Scope == "TASKBATCH" {
		return "SHARED"
	}
	return "COPIED"
}

func metadata(d definition, valueType string) *yaml.Node {
	return mapping(pair{"type", text(valueType)}, pair{"description", text(d.Description)},
		pair{"scope", text(scopeOf(d))}, pair{"visibility", text(cmp.Or(d.Visibility, "PUBLIC"))})
}
