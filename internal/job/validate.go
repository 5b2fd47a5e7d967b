package job

import (
	"slices"
	"strings"

	"github.com/millrace/millrace/internal/expr"
)

// Validate reports all that is wrong with a job, without a warehouse. What
// concerns only components that will not run is at most a warning.
func (j *Job) Validate(specs []Spec, x *expr.Expansion) Findings {
	r := reader{findings: slices.Clone(j.findings)}
	reached := map[string]bool{}
	for _, c := range j.reached(specs) {
		reached[c.Name] = true
	}
	for _, c := range j.Components {
		r.checkComponent(j, c, specs, x)
		switch {
		case reached[c.Name] || c.Skipped:
		case j.Kind == Orchestration:
			r.warnf(j.placeOf(c), Unused, "does not run: no transition leads here from the start")
		default:
			r.warnf(j.placeOf(c), Unused, "does not run: it feeds no component that writes")
		}
	}
	for i, f := range r.findings {
		if c := j.byName[f.Component]; c != nil && (!reached[c.Name] || (c.Skipped && j.Kind == Orchestration && f.Field != "transitions")) {
			r.findings[i].Severity = Warning
		}
	}
	r.checkShape(j)
	return r.findings.Tidy()
}

func (j *Job) specOf(c *Component, specs []Spec) (Spec, bool) {
	i := slices.IndexFunc(specs, func(s Spec) bool { return s.Kind == j.Kind && s.Is(c.Type) })
	if i < 0 {
		return Spec{}, false
	}
	return specs[i], true
}

func (j *Job) reached(specs []Spec) []*Component {
	if j.Kind == Orchestration {
		return j.Flow()
	}
	ends := j.unlinked()
	writers := slices.DeleteFunc(slices.Clone(j.Components), func(c *Component) bool {
		// A type that we do not know may well be a writer.
		spec, known := j.specOf(c, specs)
		mayWrite := spec.Writes || (!known && slices.Contains(ends, c))
		return c.Skipped || !mayWrite
	})
	return j.Upstream(writers...)
}

func (r *reader) checkComponent(j *Job, c *Component, specs []Spec, x *expr.Expansion) {
	at := j.placeOf(c)
	linkField := "transitions"
	if j.Kind == Transformation {
		linkField = "sources"
	}
	for _, link := range j.edges(c) {
		if j.byName[link.To] == nil {
			r.errorf(at.at(linkField, link.Line), DanglingLink, "there is no component %q%s", link.To, j.suggestComponent(link.To))
		}
	}
	spec, known := j.specOf(c, specs)
	if !known {
		r.refuseType(j, c, specs)
		return
	}
	if j.Kind == Transformation {
		r.checkSources(j, c, spec, specs)
	}
	for _, link := range c.Links {
		if link.On == True || link.On == False || link.On == Iteration {
			r.errorf(at.at(linkField, link.Line), InvalidLinks, "%s has no link %s: use success, failure or unconditional", c.Type, link.On)
		}
	}
	_, findings := j.Bind(c, spec, x)
	r.findings = append(r.findings, findings...)
}

func (r *reader) refuseType(j *Job, c *Component, specs []Spec) {
	var types []string
	for _, spec := range specs {
		if spec.Kind == j.Kind {
			types = append(types, spec.Type)
		}
	}
	code, cause := UnsupportedComponent, c.Type+" is not supported"
	if c.Type == "" {
		code, cause = MissingValue, "needs a value"
	}
	r.errorf(j.placeOf(c).at("type", 0), code, "%s; %s components are: %s", cause, j.Kind, strings.Join(types, ", "))
}

func (r *reader) checkSources(j *Job, c *Component, spec Spec, specs []Spec) {
	at := j.placeOf(c).at("sources", 0)
	if !spec.Inputs.allows(len(c.Sources)) {
		r.errorf(at, InvalidLinks, "%s takes %s, not %d", c.Type, spec.Inputs, len(c.Sources))
	}
	for _, source := range j.linked(c.Sources) {
		if source.Skipped {
			r.errorf(at, UnsupportedFeature, "%q is skipped, so it gives no rows: link around it", source.Name)
		}
		if sourceSpec, _ := j.specOf(source, specs); sourceSpec.Writes {
			r.errorf(at, InvalidLinks, "%q writes a table and passes nothing on: link to its source", source.Name)
		}
	}
}
