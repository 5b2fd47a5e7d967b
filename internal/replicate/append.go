package replicate

import (
	"fmt"
	"slices"

	"github.com/millrace/millrace/internal/change"
	"github.com/millrace/millrace/internal/sink"
	"github.com/millrace/millrace/internal/source"
)

// Mode append tells a new row by comparing it with the replica's: by key, or
// without one by all columns. This file guards that comparison.

// comparesBy reports whether a cursor takes part in the comparison. If it does
// not, a new row that is otherwise like an old one would be taken for that.
func (e *ends) comparesBy(t change.Table, o Options, cursor string) bool {
	if len(t.Key)+len(o.Key) > 0 {
		return true
	}
	for _, record := range e.state.Tables {
		if i := record.Index(cursor); record.Source.Name == t.Name && record.Published && (i < 0 || record.Columns[i].Late) {
			return false
		}
	}
	return !slices.Contains(o.Exclude, cursor)
}

// markRespelled notes the columns whose earlier values no longer equal what the source now gives for them.
func (t *table) markRespelled(next revision) {
	for _, c := range t.seen.Columns {
		if old, i := t.origin(c), next.Index(c.Name); old != nil && i >= 0 && !keepsValues(old.Type, c.Type) {
			next.Columns[i].Respelled = true
		}
	}
}

func keepsValues(from, to change.Type) bool {
	isInteger := func(t change.Type) bool { return t.Kind >= change.Int16 && t.Kind <= change.Int64 }
	if to.Kind == change.Text {
		return from.Kind == change.Text || from.Kind == change.UUID || isInteger(from)
	}
	return change.Covering(from, to) == to || isInteger(from) && isInteger(to)
}

// requireComparable refuses a poll that would add the replica's rows a second time.
func (a *attempt) requireComparable(t *table, next sink.Shape) error {
	if _, unrepeating := a.ends.source.(source.Unrepeating); unrepeating && len(next.Key) == 0 && t.Bookmark != "" {
		return nil
	}
	for _, c := range next.Columns {
		if c.Respelled && !c.Dropped && (len(next.Key) == 0 && !c.Late || slices.Contains(next.Key, c.Name)) {
			return fmt.Errorf("the type of column %s has changed, so the replica's rows can no longer be told from new ones; "+
				"give the table another target:, or pass --overwrite to copy it anew", c.Name)
		}
	}
	return nil
}
