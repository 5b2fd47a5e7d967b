package transform

import (
	"fmt"
	"slices"
	"strings"

	"github.com/millrace/millrace/internal/change"
	"github.com/millrace/millrace/internal/dialect"
	"github.com/millrace/millrace/internal/job"
	"github.com/millrace/millrace/internal/sqltext"
)

// Write is the work of one component that writes.
type Write struct {
	Component string
	Table     change.Name
	// Statements belong in one transaction.
	Statements []string
	// Notes tell of values that were escaped on the way here.
	Notes []string
}

// Writes renders each writer, in the file's order.
func (plan *Plan) Writes() []Write {
	writes := make([]Write, len(plan.writers))
	for i, c := range plan.writers {
		p := plan.parts[c]
		writes[i] = Write{Component: c.Name, Table: p.component.Table(&p.node), Statements: p.component.Write(&p.node, plan.query(c))}
		for _, upstream := range plan.job.Upstream(c) {
			for _, note := range plan.parts[upstream].notes {
				writes[i].Notes = append(writes[i].Notes, upstream.Name+": "+note)
			}
		}
	}
	return writes
}

// SQL renders the whole transformation as a script.
func (plan *Plan) SQL() string {
	var scripts []string
	for _, write := range plan.Writes() {
		scripts = append(scripts, strings.Join(write.Statements, ";\n")+";\n")
	}
	return strings.Join(scripts, "\n")
}

// query selects a component's rows from the tables up.
func (plan *Plan) query(c *job.Component) string {
	var ctes []string
	for _, upstream := range plan.job.Upstream(c) {
		if p := plan.parts[upstream]; upstream != c {
			ctes = append(ctes, p.output.SQL+" AS (\n"+Indent(p.body)+"\n)")
		}
	}
	if len(ctes) == 0 {
		return plan.parts[c].body
	}
	return "WITH " + strings.Join(ctes, ",\n") + "\n" + plan.parts[c].body
}

// Indent moves SQL one level in, leaving line breaks inside strings alone.
func Indent(sql string) string {
	const level = "  "
	var out strings.Builder
	out.WriteString(level)
	for token := range sqltext.Tokens(sql) {
		if token.Kind == sqltext.Space {
			token.Text = strings.ReplaceAll(token.Text, "\n", "\n"+level)
		}
		out.WriteString(token.Text)
	}
	return out.String()
}

// nameCTEs names each CTE after its component. Tables that components read
// come with their schema, so a CTE could hide only those in a user's subquery:
// it takes a suffix if such a subquery mentions its name.
func (plan *Plan) nameCTEs(order []*job.Component, d *dialect.Dialect) {
	taken := map[string]bool{}
	for _, p := range plan.parts {
		for _, sql := range p.node.FreeSQL() {
			names := sqltext.Names(sql)
			if from := slices.IndexFunc(names, func(name string) bool { return strings.EqualFold(name, "FROM") }); from >= 0 {
				for _, name := range names[from:] {
					taken[d.Fold(name)] = true
				}
			}
		}
	}
	const suffixRoom = 8
	for _, c := range order {
		stem := strings.ToValidUTF8(c.Name[:min(len(c.Name), d.MaxName-suffixRoom)], "")
		name := stem
		for n := 2; name == "" || taken[d.Fold(name)]; n++ {
			name = fmt.Sprintf("%s_%d", stem, n)
		}
		taken[d.Fold(name)] = true
		plan.parts[c].output = Relation{Name: c.Name, SQL: d.Quote(name)}
	}
}
