package job

import (
	"slices"
	"strings"
)

// linked returns the components that links name, leaving out dangling ones.
func (j *Job) linked(links []Link) []*Component {
	var components []*Component
	for _, link := range links {
		if c := j.byName[link.To]; c != nil {
			components = append(components, c)
		}
	}
	return components
}

// edges are the links that the job's kind uses.
func (j *Job) edges(c *Component) []Link {
	if j.Kind == Transformation {
		return c.Sources
	}
	return c.Links
}

// unlinked returns the components that no other names.
func (j *Job) unlinked() []*Component {
	named := map[string]bool{}
	for _, c := range j.Components {
		for _, link := range j.edges(c) {
			named[link.To] = true
		}
	}
	return slices.DeleteFunc(slices.Clone(j.Components), func(c *Component) bool { return named[c.Name] })
}

func (j *Job) starts() []*Component {
	return slices.DeleteFunc(slices.Clone(j.Components), func(c *Component) bool { return c.Type != StartType })
}

// Entries returns where an orchestration begins: at its Start, or, without
// one, at every component that no link leads to.
func (j *Job) Entries() []*Component {
	if starts := j.starts(); len(starts) > 0 {
		return starts
	}
	return j.unlinked()
}

// Flow returns the components that an orchestration can reach, each after all
// that link to it, and otherwise in the order of the links.
func (j *Job) Flow() []*Component {
	backwards := func(components []*Component) []*Component {
		slices.Reverse(components)
		return components
	}
	order, _ := postOrder(backwards(j.Entries()), func(c *Component) []*Component { return backwards(j.linked(c.Links)) })
	return backwards(order)
}

// Upstream returns the given components of a transformation and all that feed
// them, each after its sources.
func (j *Job) Upstream(of ...*Component) []*Component {
	order, _ := postOrder(of, func(c *Component) []*Component { return j.linked(c.Sources) })
	return order
}

// postOrder lists what can be reached from the roots, each component after
// those it leads to, and the cycles met on the way.
func postOrder(roots []*Component, next func(*Component) []*Component) (order []*Component, cycles [][]*Component) {
	seen := map[*Component]bool{}
	var path []*Component
	var visit func(*Component)
	visit = func(c *Component) {
		if seen[c] {
			if i := slices.Index(path, c); i >= 0 {
				cycles = append(cycles, append(slices.Clone(path[i:]), c))
			}
			return
		}
		seen[c], path = true, append(path, c)
		for _, n := range next(c) {
			visit(n)
		}
		path, order = path[:len(path)-1], append(order, c)
	}
	for _, root := range roots {
		visit(root)
	}
	return order, cycles
}

// checkShape reports what is wrong with the graph as a whole.
func (r *reader) checkShape(j *Job) {
	_, cycles := postOrder(j.Components, func(c *Component) []*Component { return j.linked(j.edges(c)) })
	for _, cycle := range cycles {
		names := make([]string, len(cycle))
		for i, c := range cycle {
			names[i] = c.Name
		}
		r.errorf(j.placeOf(cycle[0]), Cycle, "the links form a cycle (%s): remove one", strings.Join(names, " -> "))
	}
	if starts := j.starts(); len(starts) > 1 {
		r.errorf(j.placeOf(starts[1]), InvalidLinks, "a job has one start, and %q is one already", starts[0].Name)
	}
	for _, c := range j.Components {
		if j.Kind == Transformation && len(c.Links) > 0 {
			r.errorf(j.placeOf(c).at("transitions", c.Links[0].Line), InvalidLinks, "a transformation is linked by sources")
		}
		if j.Kind == Orchestration && len(c.Sources) > 0 {
			r.errorf(j.placeOf(c).at("sources", c.Sources[0].Line), InvalidLinks, "an orchestration is linked by transitions")
		}
	}
}
