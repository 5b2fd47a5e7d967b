// Package transform turns a transformation into SQL that runs in the
// warehouse: one query for each component that writes, with a CTE for each
// component upstream.
//
// Resolve finds each component's columns, asking the warehouse for their
// types. Rendering is pure: parameters, columns and a dialect in, SQL out.
package transform

import (
	"slices"
	"strings"

	"github.com/millrace/millrace/internal/change"
	"github.com/millrace/millrace/internal/dialect"
	"github.com/millrace/millrace/internal/fault"
	"github.com/millrace/millrace/internal/job"
)

// Component is a type of component. Its functions are pure.
type Component struct {
	job.Spec
	// Table names the table that the component writes, or else reads.
	Table func(n *Node) change.Name
	// Select renders the component's rows.
	Select func(n *Node) (Select, error)
	// Write renders the statements that store a query's rows, for a writer.
	Write func(n *Node, query string) []string
}

// Select is a query over a component's inputs, and the names of its columns.
type Select struct {
	SQL     string
	Columns []string
}

// Catalog lists the types of component.
type Catalog []Component

// Specs returns the spec of each type.
func (c Catalog) Specs() []job.Spec {
	specs := make([]job.Spec, len(c))
	for i, component := range c {
		specs[i] = component.Spec
	}
	return specs
}

// find gives the zero Component for a type that validation refuses.
func (c Catalog) find(componentType string) Component {
	i := slices.IndexFunc(c, func(component Component) bool { return component.Is(componentType) })
	if i < 0 {
		return Component{}
	}
	return c[i]
}

// Node is what a component is rendered from.
type Node struct {
	job.Params
	Dialect *dialect.Dialect
	// Inputs are the sources in the file's order, or the table that is read.
	Inputs []Relation
}

// Relation is something to select from.
type Relation struct {
	// Name is the component's or the table's, and SQL what follows FROM.
	Name, SQL string
	// Columns have no Type.Native if the warehouse was not asked, and a
	// table's are then nil.
	Columns []change.Column
}

// Column finds the column that a field names: exactly, or else in another case.
func (r Relation) Column(in job.Params, key, name string) (change.Column, error) {
	if r.Columns == nil {
		return change.Column{Name: name}, nil
	}
	i := change.IndexOf(r.Columns, name)
	if i < 0 {
		i = slices.IndexFunc(r.Columns, func(c change.Column) bool { return strings.EqualFold(c.Name, name) })
	}
	if i < 0 {
		return change.Column{}, in.Errorf(key, "%q has no column %q%s", r.Name, name, fault.Suggest(name, r.Names()))
	}
	return r.Columns[i], nil
}

// Names lists the columns' names.
func (r Relation) Names() []string {
	names := make([]string, len(r.Columns))
	for i, column := range r.Columns {
		names[i] = column.Name
	}
	return names
}
