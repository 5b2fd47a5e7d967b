package merge

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/millrace/millrace/internal/change"
	"github.com/millrace/millrace/internal/dialect"
)

// step makes one table what its draft says. Either it can be repeated, or it
// commits together with the end of its intent. Its JSON is stored.
type step struct {
	Table change.Name `json:"table"`
	// Source is that of a replica, and Needs the columns without which the step would fail for ever.
	Source change.Name `json:"source,omitzero"`
	Needs  []string    `json:"needs,omitempty"`
	// Definition, if set, runs outside the transaction that has the Statements.
	Definition string   `json:"definition,omitempty"`
	Statements []string `json:"statements,omitempty"`
}

// planSteps puts the books last, for a warehouse that commits table by table.
func (w *writer) planSteps(ctx context.Context) (steps []step, _ error) {
	sources := map[change.Name]change.Name{}
	for _, t := range w.state.Tables {
		sources[t.Target] = t.Source.Name
	}
	all := slices.SortedFunc(maps.Values(w.drafts.all), func(a, b *draft) int {
		return cmp.Or(cmp.Compare(a.kind, b.kind), cmp.Compare(a.name.String(), b.name.String()))
	})
	for _, d := range all {
		var s step
		switch {
		case d.replaces():
			if err := w.survey(ctx); err != nil {
				return nil, err
			}
			s = w.replacing(d)
		case d.adds || d.removes:
			s = step{Needs: change.Names(w.stored(d.relation)), Statements: w.merging(d)}
		default:
			continue
		}
		if s.Table, s.Source = d.name, sources[d.name]; d.kind != replica {
			s.Needs = nil
		}
		steps = append(steps, s)
	}
	return steps, nil
}

// merging adds the rows whose ids the table lacks, and removes those that it still has.
func (db session) merging(d *draft) (statements []string) {
	table, changes, columns := db.d.Table(d.name), db.d.Table(d.delta), db.stored(d.relation)
	if db.d.Cloud.Merges {
		if d.adds && d.removes {
			changes = fmt.Sprintf("(SELECT * FROM %s WHERE %s UNION ALL SELECT * FROM %s n)", changes, removal, db.additions(d))
		}
		merge := fmt.Sprintf("MERGE INTO %s t USING %s s ON %s", table, changes, d.sameRow("t.", "s."))
		if d.removes {
			merge += " WHEN MATCHED AND s." + removal + " THEN DELETE"
		}
		if d.adds {
			merge += fmt.Sprintf(" WHEN NOT MATCHED AND s.%s IS NULL THEN INSERT (%s) VALUES (%s)", removal, db.list("", columns), db.list("s.", columns))
		}
		return []string{merge}
	}
	if d.removes {
		const alias = scratch + "changes" // which must not be the table's name
		statements = append(statements, fmt.Sprintf("DELETE FROM %s USING %s %s WHERE %[3]s.%s AND %s", table, changes, alias, removal, d.sameRow(table+".", alias+".")))
	}
	if d.adds {
		statements = append(statements, fmt.Sprintf("INSERT INTO %s (%s) SELECT %s FROM %s s WHERE NOT EXISTS (SELECT 1 FROM %[1]s t WHERE %[5]s)",
			table, db.list("", columns), db.list("s.", columns), db.additions(d), d.sameRow("t.", "s.")))
	}
	return statements
}

// replacing keeps the table itself where it can, and with it grants, policies and clustering.
func (w *writer) replacing(d *draft) step {
	cloud, table, columns := w.d.Cloud, w.d.Table(d.name), w.stored(d.relation)
	list := w.list("", columns)
	query := fmt.Sprintf("SELECT %s FROM %s t", w.list("t.", columns), w.contents(d))
	refill := []string{"DELETE FROM " + table + " WHERE TRUE", fmt.Sprintf("INSERT INTO %s (%s) %s", table, list, query)}
	kept, alterations := w.alterationsInPlace(d)
	switch {
	case len(kept) > 0 && len(alterations) == 0 && cloud.Transactions == dialect.OneStatement:
		return step{Needs: kept, Statements: []string{cloud.Overwrite(table, list, query)}}
	case len(kept) > 0 && (len(alterations) == 0 || cloud.Recreate == nil):
		return step{Needs: kept, Statements: slices.Insert(refill, 1, alterations...)}
	case cloud.Create != nil && len(w.found[w.fold(d.name)]) == 0:
		return step{Definition: cloud.Create(table, query)}
	case cloud.Recreate != nil:
		return step{Definition: cloud.Recreate(table, query)}
	}
	return step{Statements: []string{"DROP TABLE IF EXISTS " + table, w.definition("CREATE TABLE", d.relation), refill[1]}}
}

// alterationsInPlace gives an emptied table its draft's columns, and names those that stay as they are.
func (w *writer) alterationsInPlace(d *draft) (kept, statements []string) {
	if d.was == nil {
		return nil, nil
	}
	alter, was, next := "ALTER TABLE "+w.d.Table(d.name), w.stored(relation{columns: d.was}), w.stored(d.relation)
	var additions []string
	for _, c := range next {
		old, exists := change.IndexOf(was, c.Name), w.found.has(w.session, d.name, c.Name)
		if exists && old >= 0 && w.d.TypeName(was[old].Type) == w.d.TypeName(c.Type) {
			kept = append(kept, c.Name)
			continue
		}
		if additions = append(additions, alter+" ADD COLUMN "+w.declare([]change.Column{c})); exists && old < 0 {
			was = append(was, c) // a killed run has added it
		}
	}
	for _, c := range was {
		if !slices.Contains(kept, c.Name) && w.found.has(w.session, d.name, c.Name) {
			statements = append(statements, alter+" DROP COLUMN "+w.d.Quote(c.Name))
		}
	}
	return kept, append(statements, additions...)
}
