package tables

import (
	"context"
	"crypto/rand"

	"github.com/millrace/millrace/internal/change"
	"github.com/millrace/millrace/internal/job"
	"github.com/millrace/millrace/internal/orchestrate"
)

var alterTable = orchestrate.Component{
	Spec: job.Spec{
		Type: "alter-table", Kind: job.Orchestration, Title: "Alter Table",
		Help: "Changes a table's columns, and then its name. The changes are made in the order below: all of them, or after a failure none. " +
			"A cloud warehouse [may stop part of the way](cloud-jobs.md#transactions). See [Tables](tables.md).",
		Fields: tableFields(job.Field{Key: "targetTable", Help: tableHelp},
			job.Field{Key: "dropColumns", Type: job.List, Help: "Columns to drop."},
			job.Field{Key: "renameColumns", Type: job.Rows, Help: "Columns to rename.", Cells: []job.Field{
				{Key: "from", Required: true, Help: "The column."},
				{Key: "to", Required: true, Help: "Its new name."},
			}},
			job.Field{Key: "addColumns", Type: job.Rows, Help: "Columns to add.", Cells: typedCells(defaultCell, notNullCell)},
			job.Field{Key: "renameTo", Help: "The table's new name, in the same schema."},
			job.Field{Key: "swapWith", Help: "A table in the same schema to trade names with."},
			job.Field{Key: "searchOptimizationService", Type: job.Unsupported, Default: "Off",
				Help: "Search optimization is Snowflake's, and changes no result: set it to `Off`, or skip the step."},
		),
	},
	Check: checkAlterations,
	Run:   alter,
}

func checkAlterations(s *orchestrate.Step) error {
	if s.Has("renameTo") && s.Has("swapWith") {
		return s.Errorf("swapWith", "give either renameTo or swapWith")
	}
	return checkColumns(s.Rows("addColumns"))
}

func alter(ctx context.Context, s *orchestrate.Step) (outcome orchestrate.Outcome, err error) {
	if err := checkAlterations(s); err != nil {
		return outcome, err
	}
	t, err := changeable(ctx, s, "targetTable")
	if err != nil {
		return outcome, err
	}
	statements, err := columnChanges(s, t)
	if err != nil {
		return outcome, err
	}
	d, message := t.db.Dialect, "altered "+t.name.String()
	rename := func(from, to string) string {
		beside := func(table string) string {
			return d.Table(change.Name{Database: t.name.Database, Schema: t.name.Schema, Table: table})
		}
		if d.Statements.RenameMoves {
			return "ALTER TABLE " + beside(from) + " RENAME TO " + beside(to)
		}
		return "ALTER TABLE " + beside(from) + " RENAME TO " + d.Quote(to)
	}
	var pinned []change.Name
	switch {
	case s.Has("renameTo"):
		if _, err := newName(d, s.Params, "renameTo"); err != nil {
			return outcome, err
		}
		statements = append(statements, rename(t.name.Table, s.Text("renameTo")))
		message = "renamed " + t.name.String() + " to " + s.Text("renameTo")
	case s.Has("swapWith"):
		other, err := changeable(ctx, s, "swapWith")
		if err != nil {
			return outcome, err
		}
		a, b, spare := t.name.Table, other.name.Table, "_mr_swap_"+rand.Text()
		if d.Fold(a) == d.Fold(b) {
			return outcome, s.Errorf("swapWith", "names the table itself")
		}
		if swap := d.Statements.Swap; swap != nil {
			statements = append(statements, swap(t.sql, other.sql))
		} else {
			statements = append(statements, rename(a, spare), rename(b, a), rename(spare, b))
		}
		pinned, message = pinnedOf(t, other), "swapped "+t.name.String()+" and "+other.name.String()
	case len(statements) == 0:
		return orchestrate.Outcome{Message: "nothing to change in " + t.name.String()}, nil
	}
	if err := t.db.ExecUnderViews(ctx, pinned, statements...); err != nil {
		return outcome, err
	}
	return orchestrate.Outcome{Message: message}, nil
}

func changeable(ctx context.Context, s *orchestrate.Step, key string) (*table, error) {
	t, err := existing(ctx, s, key)
	if err != nil {
		return nil, err
	}
	return t, t.checkChangeable(ctx)
}

func columnChanges(s *orchestrate.Step, t *table) (statements []string, err error) {
	d := t.db.Dialect
	add := func(clause string) { statements = append(statements, "ALTER TABLE "+t.sql+" "+clause) }
	for _, name := range s.List("dropColumns") {
		c, err := t.column(s.Params, "dropColumns", name)
		if err != nil {
			return nil, err
		}
		add("DROP COLUMN " + d.Quote(c.Name))
	}
	for _, row := range s.Rows("renameColumns") {
		c, err := t.column(row, "from", row.Text("from"))
		if err != nil {
			return nil, err
		}
		to, err := newName(d, row, "to")
		if err != nil {
			return nil, err
		}
		add("RENAME COLUMN " + d.Quote(c.Name) + " TO " + to)
	}
	for _, row := range s.Rows("addColumns") {
		declared, err := definition(t.db, row)
		if err != nil {
			return nil, err
		}
		if d.Statements.AddsPlainColumns && (row.Has("default") || row.Flag("notNull")) {
			return nil, row.Errorf("default", "%s cannot add a column that has a default or refuses NULL: add a plain one, and fill it with an SQL step", d.Name)
		}
		if row.Flag("notNull") {
			declared += " NOT NULL"
		}
		add("ADD COLUMN " + declared)
	}
	return statements, nil
}
