package orchestrate

import (
	"context"
	"fmt"
	"slices"

	"github.com/millrace/millrace/internal/change"
	"github.com/millrace/millrace/internal/expr"
	"github.com/millrace/millrace/internal/job"
	"github.com/millrace/millrace/internal/source"
	"github.com/millrace/millrace/internal/transform"
)

// extract is the transform.Extractor. It reads through the connectors that
// syncs use, so a value has the same form either way.
func (t *transformation) extract(ctx context.Context, e transform.Extract) ([]change.Column, source.Part, error) {
	services := t.holder.run.runner.Services
	at, err := services.Connection(e.Connection)
	if err != nil {
		return nil, nil, err
	}
	from := t.sources[e.Connection]
	if from == nil {
		if from, err = services.Source(ctx, at); err != nil {
			return nil, nil, err
		}
		t.sources[e.Connection] = from
	}
	if e.Query == "" {
		table, err := FindTable(ctx, from, at, e.Table)
		wanted := slices.DeleteFunc(slices.Clone(table.Columns), func(c change.Column) bool { return expr.IndexName(e.Columns, c.Name) < 0 })
		// With a name that matches none, all stay, for the error to suggest from.
		if len(wanted) >= len(e.Columns) && len(wanted) > 0 {
			table.Columns = wanted
		}
		return table.Columns, func(ctx context.Context, emit func(change.Rows) error) error {
			return ReadTable(ctx, from, table, emit)
		}, err
	}
	querier, ok := from.(source.Querier)
	if !ok {
		return nil, nil, fmt.Errorf("a %s connection cannot be queried: name a table", at.Scheme)
	}
	query, err := SourceQuery(&expr.Expansion{Scope: t.scope}, querier.Lexicon(), e.Query)
	if err != nil {
		return nil, nil, err
	}
	return querier.Query(ctx, query)
}

// stage fills the temporary tables that a plan reads.
func (t *transformation) stage(ctx context.Context, plan *transform.Plan) error {
	for _, stage := range plan.Stages() {
		if err := t.fill(ctx, stage); err != nil {
			f := t.holder.branch.frame
			return job.Findings{{
				Severity: job.Error, Code: job.InvalidValue, Path: f.Path, Component: stage.Component, Line: f.Component(stage.Component).Line, Message: err.Error(),
			}}
		}
	}
	return nil
}

func (t *transformation) fill(ctx context.Context, stage transform.Stage) error {
	if err := t.db.checkLoadable(stage.Table); err != nil {
		return err
	}
	t.staged = append(t.staged, stage.Table)
	return t.db.fillTemporary(ctx, stage.Table, stage.Columns, func(write func(change.Rows) error) error {
		return stage.Read(ctx, func(rows change.Rows) error {
			if unfit := t.db.Unfit(stage.Columns, rows); len(unfit) > 0 {
				return fmt.Errorf("%w; convert it in a query", unfit[0])
			}
			return write(rows)
		})
	})
}

// UnfitValue is one that the warehouse cannot hold.
type UnfitValue struct {
	Row                  int
	Column, Text, Reason string
}

func (v UnfitValue) Error() string {
	return fmt.Sprintf("column %q has the value %.80q: %s", v.Column, v.Text, v.Reason)
}

// Unfit finds such values among a source's rows.
func (db *Warehouse) Unfit(columns []change.Column, rows change.Rows) (unfit []UnfitValue) {
	for c := range rows {
		db.Dialect.Unfit(&rows[c], func(row int, reason string) {
			unfit = append(unfit, UnfitValue{row, columns[c].Name, rows[c].Text(row), reason})
		})
	}
	return unfit
}
