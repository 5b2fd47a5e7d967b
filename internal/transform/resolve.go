package transform

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/millrace/millrace/internal/change"
	"github.com/millrace/millrace/internal/dialect"
	"github.com/millrace/millrace/internal/expr"
	"github.com/millrace/millrace/internal/job"
)

// Describer returns the columns of a query's result.
type Describer func(ctx context.Context, query string) ([]change.Column, error)

// Resolver works out what each component of a transformation gives.
type Resolver struct {
	Catalog Catalog
	Dialect *dialect.Dialect
	// Describe asks the warehouse. If it is nil, the columns are those that
	// the job lists, and the user's SQL goes unchecked.
	Describe Describer
}

// Plan is a resolved transformation.
type Plan struct {
	job     *job.Job
	parts   map[*job.Component]*part
	writers []*job.Component
}

// part is one component of a plan.
type part struct {
	component Component
	node      Node
	notes     []string
	body      string
	output    Relation
	resolved  bool
}

// Resolve plans a job that has passed validation. Mistakes in the job come
// back together, as job.Findings.
func (r Resolver) Resolve(ctx context.Context, j *job.Job, scope expr.Scope) (*Plan, error) {
	plan := &Plan{job: j, parts: map[*job.Component]*part{}}
	for _, c := range j.Components {
		if r.Catalog.find(c.Type).Writes && !c.Skipped {
			plan.writers = append(plan.writers, c)
		}
	}
	order := j.Upstream(plan.writers...)
	if err := r.bind(plan, order, scope); err != nil {
		return nil, err
	}
	plan.nameCTEs(order, r.Dialect)
	findings := plan.checkTables(order)
	for _, c := range order {
		err := r.resolve(ctx, plan, c)
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
		if finding, ok := errors.AsType[job.Finding](err); ok {
			findings = append(findings, finding)
		} else if err != nil {
			return nil, err
		}
	}
	if len(findings) > 0 {
		return nil, findings.Tidy()
	}
	return plan, nil
}

func (r Resolver) bind(plan *Plan, order []*job.Component, scope expr.Scope) error {
	for _, c := range order {
		component := r.Catalog.find(c.Type)
		x := &expr.Expansion{Scope: scope}
		params, findings := plan.job.Bind(c, component.Spec, x)
		if mistakes := findings.Of(job.Error); len(mistakes) > 0 {
			return mistakes
		}
		plan.parts[c] = &part{component: component, node: Node{Params: params, Dialect: r.Dialect}, notes: x.Notes()}
	}
	return nil
}

func (r Resolver) resolve(ctx context.Context, plan *Plan, c *job.Component) error {
	p := plan.parts[c]
	for _, link := range c.Sources {
		source := plan.parts[plan.job.Component(link.To)]
		if !source.resolved {
			return nil // the cause is reported upstream
		}
		p.node.Inputs = append(p.node.Inputs, source.output)
	}
	if p.component.Table != nil && !p.component.Writes {
		if err := r.addTable(ctx, p); err != nil {
			return err
		}
	}
	rows, err := p.component.Select(&p.node)
	if err != nil {
		return err
	}
	p.body = rows.SQL
	if p.output.Columns, err = p.columns(rows.Columns); err != nil {
		return err
	}
	if r.Describe != nil && !p.component.Writes {
		described, err := r.describe(ctx, p, "(\n"+plan.query(c)+"\n) AS q")
		if err != nil {
			return err
		}
		if len(described) != len(rows.Columns) {
			return p.node.Errorf("", "gives %d columns for %d names: each expression must be one value", len(described), len(rows.Columns))
		}
		for i, column := range described {
			p.output.Columns[i].Type = column.Type
		}
	}
	p.resolved = true
	return nil
}

func (r Resolver) addTable(ctx context.Context, p *part) (err error) {
	name := p.component.Table(&p.node)
	table := Relation{Name: name.String(), SQL: r.Dialect.Table(name)}
	if r.Describe != nil {
		table.Columns, err = r.describe(ctx, p, table.SQL)
	}
	p.node.Inputs = append(p.node.Inputs, table)
	return err
}

func (r Resolver) describe(ctx context.Context, p *part, from string) ([]change.Column, error) {
	columns, err := r.Describe(ctx, "SELECT * FROM "+from+" LIMIT 0")
	if err != nil {
		// After a blank line comes an excerpt of a query that the user never wrote.
		cause, _, _ := strings.Cut(err.Error(), "\n\n")
		return nil, p.node.Errorf("", "%s", strings.Join(strings.Fields(cause), " "))
	}
	return columns, nil
}

// columns refuses names that collide, which a warehouse might quietly rename.
func (p *part) columns(names []string) ([]change.Column, error) {
	columns, seen := make([]change.Column, len(names)), map[string]bool{}
	for i, name := range names {
		folded := p.node.Dialect.Fold(name)
		if seen[folded] {
			return nil, p.node.Errorf("", "two columns are named %q: rename one", name)
		}
		seen[folded], columns[i].Name = true, name
	}
	return columns, nil
}

// checkTables refuses a job whose result would depend on the order of its writers.
func (plan *Plan) checkTables(order []*job.Component) job.Findings {
	var findings job.Findings
	for _, writer := range plan.writers {
		for _, c := range order {
			p := plan.parts[c]
			if c == writer || p.table() != plan.parts[writer].table() {
				continue
			}
			feedsAnother := slices.ContainsFunc(plan.writers, func(other *job.Component) bool {
				return other != writer && slices.Contains(plan.job.Upstream(other), c)
			})
			if feedsAnother {
				findings = append(findings, p.node.Errorf("", "%q writes table %s in the same job, and writers have no set order: use two transformations",
					writer.Name, p.component.Table(&p.node)))
			}
		}
	}
	return findings
}

// table identifies the table that the part reads or writes, if any.
func (p *part) table() string {
	if p.component.Table == nil {
		return ""
	}
	return p.node.Dialect.Fold(p.node.Dialect.Table(p.component.Table(&p.node)))
}
