// Package orchestrate runs jobs. Prepare reads a job and everything that it
// can reach, and refuses it if anything is wrong or unsupported; Execute then
// follows the links, one step at a time, on one warehouse connection.
package orchestrate

import (
	"context"
	"slices"

	"github.com/millrace/millrace/internal/job"
	"github.com/millrace/millrace/internal/transform"
)

// Component is a type of step.
type Component struct {
	job.Spec
	// Check looks, before the run starts, at what the parameters refer to.
	// It changes nothing, and may be nil.
	Check func(s *Step) error
	Run   func(ctx context.Context, s *Step) (Outcome, error)
}

// Outcome is what a step has to tell.
type Outcome struct {
	Rows    int64
	Message string
}

// Catalog lists the types of component for both kinds of job.
type Catalog struct {
	Steps      []Component
	Transforms transform.Catalog
}

// Specs returns the spec of each type.
func (c Catalog) Specs() []job.Spec {
	var specs []job.Spec
	for _, component := range c.Steps {
		specs = append(specs, component.Spec)
	}
	return append(specs, c.Transforms.Specs()...)
}

// step gives the zero Component for a type that validation refuses.
func (c Catalog) step(componentType string) Component {
	i := slices.IndexFunc(c.Steps, func(component Component) bool { return component.Is(componentType) })
	if i < 0 {
		return Component{}
	}
	return c.Steps[i]
}
