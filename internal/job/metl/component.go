package metl

import (
	"fmt"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/millrace/millrace/internal/job"
)

// converter converts one component.
type converter struct {
	*importer
	*graph
	old oldComponent
	at  Place
}

func (c *converter) convert() *yaml.Node {
	typeName, parameters := c.typeAndParameters()
	pairs := append([]pair{{"type", text(typeName)}}, c.links(c.old.ID)...)
	if c.old.ActivationStatus == "DISABLED" {
		pairs = append(pairs, pair{"skipped", boolean(true)})
	}
	return mapping(append(pairs, pair{"parameters", parameters}, pair{"postProcessing", c.postProcessing(typeName)})...)
}

func (c *converter) typeAndParameters() (string, *yaml.Node) {
	kind := c.job.kind
	if kind == job.Orchestration && typeWithID(kind, c.old.ImplementationID) == nil {
		if t := cdcJob(c.old); t != nil {
			return t.name, c.parameters(t)
		}
		if shared := c.matchShared(); shared != nil {
			return runShared, c.sharedCall(shared)
		}
	}
	t := identify(kind, c.old)
	switch {
	case t == nil && kind == job.Orchestration && hasVariablesAsParameters(c.old):
		return runShared, c.sharedCall(nil)
	case t == nil:
		c.report.add(UnknownComponent, fmt.Sprintf("%s (id %d)", c.commonLabels[c.old.ImplementationID], c.old.ImplementationID), c.at)
		return "unknown-" + string(kind), c.bySlot()
	case !slices.Contains(t.ids, c.old.ImplementationID):
		c.report.add(Guessed, fmt.Sprintf("id %d, taken for %s by its parameters", c.old.ImplementationID, t.name), c.at)
	}
	parameters := c.parameters(t)
	if strings.HasPrefix(t.name, "run-") {
		return c.resolveCall(t.name, parameters), parameters
	}
	return t.name, parameters
}

// parameters leaves out what is stale or not set.
func (c *converter) parameters(t *componentType) *yaml.Node {
	parameters := mapping(pair{"componentName", text(c.at.Component)})
	stages := slices.ContainsFunc(t.slots, func(s slot) bool { return s.number >= firstStagingSlot })
	for _, p := range c.old.settings() {
		s, listed := t.slotFor(c.old, p)
		if !listed {
			s = slot{key: keyFor(p.value.Name), shape: asFound}
		}
		if p.value.isStale() || s.key == "" || stages && isStaging(p) && s.number < firstStagingSlot {
			continue
		}
		if value := s.shape(c, p.value); isSet(value) {
			key := unique(s.key, "%s%d", func(key string) bool { return isSet(get(parameters, key)) })
			c.protect(key, p.value, value)
			put(parameters, key, value)
		}
	}
	return parameters
}

// bySlot keeps every parameter under its number, as the vendor's own converter
// does, with its title as a comment.
func (c *converter) bySlot() *yaml.Node {
	parameters := mapping()
	put(parameters, "implementationID", text(fmt.Sprint(c.old.ImplementationID)))
	for _, p := range c.old.Parameters {
		value := asFound(c, p.value)
		c.protect(p.key, p.value, value)
		put(parameters, p.key, value)
		parameters.Content[len(parameters.Content)-2].HeadComment = strings.Join(words(p.value.Name), " ")
	}
	return parameters
}

// resolveCall replaces a job's name with its path, and returns the type of the call.
func (c *converter) resolveCall(typeName string, parameters *yaml.Node) string {
	kind := job.Kind(strings.TrimPrefix(typeName, "run-"))
	key, wanted := string(kind)+"Job", kind
	if typeName == callInShared {
		kind, key, wanted = job.Orchestration, "orchestrationJob", ""
	}
	reference := get(parameters, key)
	jobs := c.jobsNamed(reference.Value, wanted, c.job)
	switch {
	case strings.Contains(reference.Value, "${") && jobs == nil:
		// The run finds a job by its name alone.
	case jobs == nil && reference.Value != "":
		c.report.add(MissingJob, reference.Value, c.at)
		reference.Value = safeName(reference.Value)
	case jobs != nil:
		if len(jobs) > 1 {
			c.report.add(Guessed, fmt.Sprintf("several jobs are named %s; took %s", reference.Value, jobs[0].path), c.at)
		}
		kind, reference.Value = jobs[0].kind, jobs[0].path
		parameters.Content[slices.Index(parameters.Content, reference)-1].Value = string(kind) + "Job"
	}
	return "run-" + string(kind)
}

// sourceName returns the present name of the input that had a label.
func (c *converter) sourceName(label string) string {
	for _, e := range c.job.old.Connectors {
		if id := e.value.SourceID; e.value.TargetID == c.old.ID && c.labels[id] == label && c.names[id] != "" {
			return c.names[id]
		}
	}
	return label
}

func (c *converter) postProcessing(typeName string) *yaml.Node {
	scalars, grids := sequence(), sequence()
	for _, e := range c.old.ExportMappings {
		from, to := e.value.FromName, e.value.MapTo
		isGrid := slices.ContainsFunc(c.job.old.Grids, func(grid entry[oldGrid]) bool { return grid.key == to })
		// Results have titles, such as Row Count; a called job's variables have names.
		isResult := !strings.HasPrefix(typeName, "run-") || strings.Contains(from, " ") || slices.Contains([]string{"Status", "Duration", "Component", "Message"}, from)
		switch {
		case from == "" || to == "":
		case isGrid:
			grids.Content = append(grids.Content, texts(to, from))
		case isResult:
			scalars.Content = append(scalars.Content, texts(to, "${"+job.ResultPrefix+job.ResultName(from)+"}"))
		default:
			scalars.Content = append(scalars.Content, texts(to, "${"+job.ChildPrefix+from+"}"))
		}
	}
	return mapping(pair{"updateScalarVariables", scalars}, pair{"updateGridVariables", grids})
}
