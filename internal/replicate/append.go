package replicate

import (
	"fmt"
	"slices"
	"strings"

	"github.com/millrace/millrace/internal/change"
	"github.com/millrace/millrace/internal/fault"
	"github.com/millrace/millrace/internal/sink"
)

// Mode append tells a new row by comparing it with the replica's: by key, or
// without one by all columns. This file guards that comparison, and the rows
// that only the replica has, there and in mode incremental on files.

// requireKeeping refuses a change of mode that would lose such rows.
func (a *attempt) requireKeeping(t *table) error {
	was := method{mode: Mode(t.Mode), passing: t.method.passing}
	if !t.Published || !was.isSoleCopy() || t.method.mode == was.mode || t.method.mode == Append || a.Overwrite {
		return nil
	}
	fix := "set mode " + t.Mode
	if was.mode == Incremental {
		fix += " and the key " + strings.Join(t.Key, ", ")
	}
	return fault.Usagef("table %s is kept in mode %s, and mode %s would lose the rows that only it has; %s, or pass --overwrite", t.Target, t.Mode, t.method.mode, fix)
}

// mayGoOn readies such a table for a poll, where any other would be copied. If
// that cannot be, it fails the table, or under Overwrite leaves it to be copied.
func (a *attempt) mayGoOn(t *table, next revision, sound, retyped bool) bool {
	m, asked := t.method, isRequested(t.Message)
	// A poll commits whole, so only a request makes a source forget what it has given.
	forgets := m.mode == Append && (!m.tracked || asked)
	t.markRespelled(next)
	// Overwrite may follow a request that was refused.
	if err := t.requireComparable(next.Shape, forgets || t.Bookmark == "" || a.Overwrite && !sound); err != nil {
		if !a.Overwrite {
			a.fail(t, err)
		}
		return false
	}
	if forgets {
		t.Bookmark = ""
	}
	t.method.again, t.Resumable = m.mode == Incremental && (asked || !sound || retyped), t.Status == sink.Stale && t.Bookmark != ""
	return true
}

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
		old, i := t.origin(c), next.Index(c.Name)
		if old == nil || i < 0 {
			continue
		}
		// A file may have 1,000 or NA in a column of integers. Its source watches over keys.
		rewritten := t.method.passing && c.Type.Kind == change.Text && old.Type.Kind != change.Text && !slices.Contains(next.Key, c.Name)
		if rewritten || !keepsValues(old.Type, c.Type) {
			next.Columns[i].Respelled = true
		}
	}
}

func keepsValues(from, to change.Type) bool {
	if to.Kind == change.Text {
		return from.Kind == change.Text || from.Kind == change.UUID || from.Kind.IsInteger()
	}
	return change.Covering(from, to) == to || from.Kind.IsInteger() && to.Kind.IsInteger()
}

// requireComparable refuses a poll that would add the replica's rows a second time.
func (t *table) requireComparable(next sink.Shape, fromStart bool) error {
	if t.method.passing && len(next.Key) == 0 && !fromStart {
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
