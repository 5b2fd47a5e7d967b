package tables

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/millrace/millrace/internal/job"
	"github.com/millrace/millrace/internal/job/where"
	"github.com/millrace/millrace/internal/orchestrate"
)

// QueryFields are the parameters of a step that reads rows, followed by more.
func QueryFields(more ...job.Field) []job.Field {
	basic := tableFields(job.Field{Key: "table", Aliases: []string{"targetTable"}, Help: tableHelp}, append(where.Fields(false),
		job.Field{Key: "tableColumns", Type: job.List, Help: "The columns to read. Left out, all."},
		job.Field{Key: "orderBy", Type: job.List, Help: "The columns to sort by. NULL counts as the greatest value."},
		job.Field{Key: "sort", Default: "Ascending", Choices: []job.Choice{{"Ascending", "Asc"}, {"Descending", "Desc"}}, Help: "The direction of each."},
		job.Field{Key: "limit", Type: job.Integer, Help: "The most rows to read."},
	)...)
	basic[0].Required = false // CheckSource asks for it or for the query
	for i := range basic {
		basic[i].Unless = job.Condition{Key: "mode", Is: "Advanced"}
	}
	return slices.Concat([]job.Field{
		{Key: "mode", Choices: []job.Choice{{"Basic", "Simple"}, {"Advanced"}}, Help: "A table or a query. Left out, whichever is set."},
		{Key: "query", Type: job.SQL, Unless: job.Condition{Key: "mode", Is: "Basic"}, Help: "The query."},
	}, basic, more)
}

// CheckSource sees to it that QueryFields name a table or a query.
func CheckSource(s *orchestrate.Step) error {
	switch {
	case s.Has("query") && s.Has("table"):
		return s.Errorf("mode", "choose Basic to read the table, or Advanced to run the query")
	case s.Has("query"):
		return s.CheckSQL("query", s.Text("query"))
	case s.Has("table"):
		return nil
	case s.Text("mode") == "Basic":
		return s.Errorf("table", "is empty: name a table, or set mode to Advanced for a query")
	default:
		return s.Errorf("query", "is empty: write a query, or set mode to Basic for a table")
	}
}

// Read returns the rows that QueryFields describe.
func Read(ctx context.Context, s *orchestrate.Step, quota orchestrate.Quota) (orchestrate.Answer, error) {
	if err := CheckSource(s); err != nil {
		return orchestrate.Answer{}, err
	}
	db, err := s.Warehouse(ctx)
	if err != nil {
		return orchestrate.Answer{}, err
	}
	if s.Has("query") {
		return db.Ask(ctx, s.Text("query"), quota)
	}
	t, err := existing(ctx, s, "table")
	if err == nil {
		err = t.readTypes(ctx)
	}
	if err != nil {
		return orchestrate.Answer{}, err
	}
	if mistakes := s.MapExpressions(s.Language().Expression); len(mistakes) > 0 {
		return orchestrate.Answer{}, mistakes
	}
	most := int64(quota.Rows)
	if !quota.Cut {
		most++ // to tell a result that is too long
	}
	query, err := basicQuery(s.Params, t, most)
	if err != nil {
		return orchestrate.Answer{}, err
	}
	return db.Query(ctx, query, quota)
}

func basicQuery(p job.Params, t *table, most int64) (string, error) {
	list := func(key, suffix string) (string, error) {
		var items []string
		for _, name := range p.List(key) {
			c, err := t.column(p, key, name)
			if err != nil {
				return "", err
			}
			items = append(items, t.db.Dialect.Quote(c.Name)+suffix)
		}
		return strings.Join(items, ", "), nil
	}
	columns, err := list("tableColumns", "")
	if err != nil {
		return "", err
	}
	if columns == "" {
		columns = "*"
	}
	filter, err := where.Clause(t.db.Dialect, p, t.column)
	if err != nil {
		return "", err
	}
	// Warehouses differ in where NULL goes unless they are told.
	direction := " ASC NULLS LAST"
	if p.Text("sort") == "Descending" {
		direction = " DESC NULLS FIRST"
	}
	order, err := list("orderBy", direction)
	if err != nil {
		return "", err
	}
	if order != "" {
		order = "\nORDER BY " + order
	}
	if p.Has("limit") {
		if most = min(most, p.Int("limit")); most < 0 {
			return "", p.Errorf("limit", "must be 0 or more")
		}
	}
	return fmt.Sprintf("SELECT %s\nFROM %s%s%s\nLIMIT %d", columns, t.sql, filter, order, most), nil
}
