package merge

import (
	"context"
	"fmt"
	"slices"

	"github.com/millrace/millrace/internal/change"
)

// carryDroppedColumns rebuilds a shadow with the values that only the replica
// still has: those of columns that the source has dropped.
func (w *writer) carryDroppedColumns(ctx context.Context, old layout, s *shadow) error {
	carried := false
	values := join(s.columns, ", ", func(i int, c change.Column) string {
		if i >= len(s.shape.Columns) || !s.shape.Columns[i].Dropped {
			return "s." + w.d.Quote(c.Name)
		}
		carried = true
		return "t." + w.d.Quote(s.shape.Columns[i].Former) + " AS " + w.d.Quote(c.Name)
	})
	ours, theirs := correspondence(old, s.layout)
	if !carried || len(ours) == 0 {
		return nil
	}
	// As text, since a column's type may have changed. Numbering equal rows on
	// both sides pairs them one to one.
	side := func(r relation, match []string, where string) string {
		asText := func(_ int, name string) string {
			return "CAST(" + w.d.Quote(name) + " AS " + w.d.TypeName(textType) + ")"
		}
		named := join(match, ", ", func(i int, name string) string { return fmt.Sprintf("%s AS _mr_match_%d", asText(i, name), i) })
		return fmt.Sprintf("(SELECT t.*, %s, row_number() OVER (PARTITION BY %s) AS _mr_rank FROM %s t WHERE %s)",
			named, join(match, ", ", asText), w.table(r), where)
	}
	paired := join(ours, " AND ", func(i int, _ string) string {
		return w.d.Same(fmt.Sprintf("t._mr_match_%d", i), fmt.Sprintf("s._mr_match_%d", i), textType)
	})
	rebuilt := change.Name{Schema: s.name.Schema, Table: s.name.Table + "_carried"}
	return w.execAll(ctx,
		fmt.Sprintf("CREATE TABLE %s AS SELECT %s FROM %s s LEFT JOIN %s t ON %s AND t._mr_rank = s._mr_rank",
			w.d.Table(rebuilt), values, side(s.relation, theirs, "TRUE"), side(old.relation, ours, old.current()), paired),
		"DROP TABLE "+w.table(s.relation),
		fmt.Sprintf("ALTER TABLE %s RENAME TO %s", w.d.Table(rebuilt), w.d.Quote(s.name.Table)))
}

// correspondence names the columns, before and after, by which rows are the
// same rows: the old key if it is still there, else all that both layouts have.
func correspondence(old, next layout) (before, after []string) {
	var keyBefore, keyAfter []string
	for _, c := range next.shape.Columns {
		if c.Dropped || c.Former == "" {
			continue
		}
		before, after = append(before, c.Former), append(after, c.Target)
		if slices.Contains(old.key, change.IndexOf(old.columns, c.Former)) {
			keyBefore, keyAfter = append(keyBefore, c.Former), append(keyAfter, c.Target)
		}
	}
	if len(old.key) > 0 && len(keyBefore) == len(old.key) {
		return keyBefore, keyAfter
	}
	return before, after
}
