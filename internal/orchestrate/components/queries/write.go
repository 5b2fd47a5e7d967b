package queries

import (
	"cmp"
	"context"
	"fmt"
	"strconv"
	"strings"

	"github.com/millrace/millrace/internal/change"
	"github.com/millrace/millrace/internal/expr"
	"github.com/millrace/millrace/internal/fault"
	"github.com/millrace/millrace/internal/lists"
	"github.com/millrace/millrace/internal/orchestrate"
	"github.com/millrace/millrace/internal/sqltext"
)

// write moves staged rows into the table, all or none.
func (d *delivery) write(ctx context.Context, rows relation) error {
	rows = d.cleaned(rows)
	key, err := d.keyAmong(rows.columns)
	if err != nil {
		return err
	}
	d.committed = d.emitted - d.rejected
	if d.existing == nil {
		// Parallel steps may each find the table missing; the later ones then add to it.
		err := orchestrate.OneAtATime(ctx, d.table.Name, func() error {
			if err := d.describe(ctx); err != nil || d.existing != nil {
				return err
			}
			return d.create(ctx, rows, key)
		})
		if err != nil || d.existing == nil {
			return err
		}
	}
	if d.ifThere == replace {
		return d.create(ctx, rows, key)
	}
	rows, statements, err := d.fitted(ctx, rows)
	if err != nil {
		return err
	}
	switch overwrite := d.db.Dialect.Statements.Overwrite; {
	case d.ifThere == catchUp:
		return d.merge(ctx, rows, statements)
	case d.ifThere != refill:
		statements = append(statements, d.insert(rows))
	case overwrite != nil:
		statements = append(statements, overwrite(d.table.SQL, lists.Map(change.Names(rows.columns), d.db.Dialect.Quote), rows.query))
	default:
		statements = append(statements, d.db.Dialect.Empty(d.table.SQL, false), d.insert(rows))
	}
	_, err = d.db.Exec(ctx, statements...)
	return err
}

// cleaned applies the options that change text.
func (d *delivery) cleaned(rows relation) relation {
	if !d.trim && !d.nullText {
		return rows
	}
	rows.query = "SELECT " + lists.Join(rows.columns, ", ", func(c change.Column) string {
		name := d.db.Dialect.Quote(c.Name)
		if !isText(d.db.Dialect, c.Type) {
			return name
		}
		value := name
		if d.trim {
			value = d.db.Dialect.Trim(value)
		}
		if d.nullText {
			value = "NULLIF(" + value + ", 'null')"
		}
		return value + " AS " + name
	}) + " FROM " + rows.as(rowsAlias)
	return rows
}

func (d *delivery) keyAmong(columns []change.Column) (key []change.Column, _ error) {
	for _, name := range d.List(primaryKeysField.Key) {
		column, err := findColumn(d.Params, primaryKeysField.Key, "the result", columns, name)
		if err != nil {
			return nil, err
		}
		key = append(key, column)
	}
	return key, nil
}

func (d *delivery) create(ctx context.Context, rows relation, key []change.Column) error {
	schema := change.Name{Database: d.table.Name.Database, Schema: d.table.Name.Schema}
	if err := orchestrate.OneAtATime(ctx, schema, func() error { return d.db.Prepare(ctx, d.table) }); err != nil {
		return err
	}
	if d.ifThere == catchUp {
		if err := d.checkUnique(ctx, rows, key); err != nil {
			return err
		}
	}
	cloud := d.db.Dialect.Cloud
	if cloud != nil && cloud.Recreate != nil {
		define := cloud.Recreate
		if d.existing == nil && cloud.Create != nil {
			define = cloud.Create
		}
		_, err := d.db.Exec(ctx, define(d.table.SQL, "SELECT "+lists.Join(rows.columns, ", ", d.declared)+" FROM "+rows.as(rowsAlias)))
		return err
	}
	parts := lists.Map(rows.columns, d.definition)
	// No cloud warehouse enforces a key, and its jobs may load rows that break one.
	if len(key) > 0 && cloud == nil && d.db.Language().Lexicon() != sqltext.Snowflake {
		parts = append(parts, "PRIMARY KEY ("+d.names(key)+")")
	}
	statements := []string{"DROP TABLE IF EXISTS " + d.table.SQL, "CREATE TABLE " + d.table.SQL + " (\n  " + strings.Join(parts, ",\n  ") + "\n)"}
	if after := d.db.Dialect.AfterCreate; after != nil {
		statements = append(statements, after(d.table.SQL))
	}
	var underViews []change.Name
	if d.pinned {
		underViews = append(underViews, d.table.Name)
	}
	return d.db.ExecUnderViews(ctx, underViews, append(statements, d.insert(rows))...)
}

// fitted gives the rows under the names and types of the table's columns, and
// the statements that add those it lacks.
func (d *delivery) fitted(ctx context.Context, rows relation) (fit relation, additions []string, _ error) {
	var values []string
	have, addColumn := change.Names(d.existing), " ADD COLUMN IF NOT EXISTS "
	if d.db.Dialect.Cloud != nil {
		addColumn = " ADD COLUMN "
	}
	for _, c := range rows.columns {
		into, value := c, d.db.Dialect.Quote(c.Name)
		switch i := expr.IndexName(have, c.Name); {
		case i >= 0:
			into = d.existing[i]
			value = d.converted(value, c.Type, into.Type)
			if err := d.noteLoss(ctx, rows, c, into); err != nil {
				return fit, nil, err
			}
		case d.grows:
			additions = append(additions, "ALTER TABLE "+d.table.SQL+addColumn+d.definition(c))
			d.notes = append(d.notes, "added the column "+c.Name)
		default:
			return fit, nil, fmt.Errorf("%s has no column %q%s", d.table.Name, c.Name,
				cmp.Or(fault.Suggest(c.Name, have), "; add it, or leave it out of the query"))
		}
		fit.columns, values = append(fit.columns, into), append(values, value+" AS "+d.db.Dialect.Quote(into.Name))
	}
	fit.query = "SELECT " + strings.Join(values, ", ") + " FROM " + rows.as(rowsAlias)
	return fit, additions, nil
}

// converted leaves a string's length to the column, since a cast would cut the string to it.
func (d *delivery) converted(value string, from, to change.Type) string {
	if d.db.Dialect.Cloud != nil {
		return d.db.Dialect.Convert(value, from, to)
	}
	name := cmp.Or(to.Native, d.db.Dialect.TypeName(to))
	if isText(d.db.Dialect, to) && strings.Contains(name, "(") {
		name = d.db.Dialect.TypeName(change.Type{Kind: change.Text})
	}
	if strings.EqualFold(name, d.db.Dialect.TypeName(from)) {
		return value
	}
	return "CAST(" + value + " AS " + name + ")"
}

// noteLoss tells of values that a narrower column rounds or cuts, as Snowflake's would.
func (d *delivery) noteLoss(ctx context.Context, rows relation, from, into change.Column) error {
	if from.Type.Layout() == change.InBytes && !isWideNumber(from.Type) || into.Type.Holds(from.Type) {
		return nil
	}
	name := d.db.Dialect.Quote(from.Name)
	back := d.converted(d.converted(name, from.Type, into.Type), into.Type, from.Type)
	changed, err := d.count(ctx, rows.as(rowsAlias)+" WHERE "+back+" <> "+name)
	if changed > 0 {
		d.notes = append(d.notes, fmt.Sprintf("%s: %s rounded or cut to fit its type, %s", into.Name, orchestrate.Counted(changed, "value"), into.Type))
	}
	if err != nil {
		return fmt.Errorf("column %q of %s: %w", into.Name, d.table.Name, err)
	}
	return nil
}

func (d *delivery) count(ctx context.Context, from string) (int64, error) {
	answer, err := d.db.Inspect(ctx, "SELECT COUNT(*) FROM "+from)
	if err != nil {
		return 0, err
	}
	return strconv.ParseInt(answer.Rows[0][0].Text, 10, 64)
}

func (d *delivery) insert(rows relation) string {
	return "INSERT INTO " + d.table.SQL + " (" + d.names(rows.columns) + ")\n" + rows.query
}

func (d *delivery) definition(c change.Column) string {
	return d.db.Dialect.Quote(c.Name) + " " + d.db.Dialect.TypeName(c.Type)
}

// declared is a column with the type that its definition would give it.
func (d *delivery) declared(c change.Column) string {
	name := d.db.Dialect.Quote(c.Name)
	if c.Type.Kind == change.JSON {
		return name
	}
	return d.db.Dialect.PlainCast(name, c.Type) + " AS " + name
}

func (d *delivery) names(columns []change.Column) string {
	return lists.Join(change.Names(columns), ", ", d.db.Dialect.Quote)
}
