package cli

import (
	"bytes"
	"context"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/millrace/millrace/internal/change"
	"github.com/millrace/millrace/internal/changefile"
	"github.com/millrace/millrace/internal/changefile/origin"
	"github.com/millrace/millrace/internal/expr"
	"github.com/millrace/millrace/internal/fault"
)

// eventFilter is the flags of millrace changes.
type eventFilter struct {
	patterns     []string
	key          string
	hasKey       bool
	since, until time.Time

	// columns and values are what key names. Without columns, its one value is of the table's key.
	columns, values []string
	// removal is the last event, if that was a delete. The agent writes a change of key as that and an insert at one position.
	removal struct {
		table    change.Name
		sequence string
		// line is nil if it was printed.
		line []byte
	}
}

// choose names the tables that can have such events.
func (f *eventFilter) choose(ctx context.Context, lake *changefile.Reader) (chosen []change.Name, _ error) {
	all := lake.Tables()
	if !f.until.IsZero() && f.since.After(f.until) {
		return nil, fault.Usagef("--since is later than --until; swap them")
	}
	for _, pattern := range f.patterns {
		if !slices.ContainsFunc(all, func(name change.Name) bool { return isNamed(pattern, name) }) {
			var known []string
			for _, name := range all {
				known = append(known, spellings(name)...)
			}
			return nil, fault.Usagef("no table in the change files matches %q%s", pattern, fault.Suggest(pattern, known))
		}
	}
	chosen = slices.DeleteFunc(all, func(name change.Name) bool {
		return len(f.patterns) > 0 && !slices.ContainsFunc(f.patterns, func(pattern string) bool { return isNamed(pattern, name) })
	})
	if !f.hasKey || len(chosen) == 0 {
		return chosen, nil
	}
	return f.chooseByKey(ctx, lake, chosen)
}

func spellings(name change.Name) []string {
	return []string{name.Table, name.Schema + "." + name.Table, name.String()}
}

func isNamed(pattern string, name change.Name) bool {
	whole := regexp.MustCompile(`(?s)^` + strings.ReplaceAll(regexp.QuoteMeta(pattern), `\*`, ".*") + `$`)
	return slices.ContainsFunc(spellings(name)[:min(3, 1+strings.Count(pattern, "."))], whole.MatchString)
}

// chooseByKey takes the key for COLUMN=VALUE only if a table has such columns, since a value may look like that.
func (f *eventFilter) chooseByKey(ctx context.Context, lake *changefile.Reader, names []change.Name) ([]change.Name, error) {
	for pair := range strings.SplitSeq(f.key, ",") {
		if column, value, isPair := strings.Cut(pair, "="); isPair || len(f.values) == 0 {
			f.columns, f.values = append(f.columns, strings.TrimSpace(column)), append(f.values, value)
		} else {
			f.values[len(f.values)-1] += "," + pair
		}
	}
	// An unreadable table may have the key, so it is kept, to fail with its file's name.
	var byColumns, byKey, unreadable []change.Name
	for _, name := range names {
		tables, err := lake.Source(name).Discover(ctx, func(change.Name) bool { return true })
		if err != nil {
			return nil, err
		}
		for _, t := range tables {
			if changefile.IsUnreadable(t) {
				unreadable = append(unreadable, name)
				continue
			}
			columns, _ := origin.Split(t.Columns)
			if strings.Contains(f.key, "=") && !slices.ContainsFunc(f.columns, func(c string) bool { return expr.IndexName(change.Names(columns), c) < 0 }) {
				byColumns = append(byColumns, name)
			}
			if len(t.Key) == 1 && f.mayBe(columns[change.IndexOf(columns, t.Key[0])].Type) {
				byKey = append(byKey, name)
			}
		}
	}
	if len(byColumns) > 0 {
		return append(byColumns, unreadable...), nil
	}
	if f.columns, f.values = nil, []string{f.key}; len(byKey)+len(unreadable) == 0 {
		return nil, fault.Usagef("--key %q is neither a value of a table's one key column, nor COLUMN=VALUE,... with a table's columns", f.key)
	}
	return append(byKey, unreadable...), nil
}

func (f *eventFilter) mayBe(t change.Type) bool {
	v := change.Vector{Type: t}
	v.AddText([]byte(f.key))
	return v.States[0] == change.Value
}

// pass prints an event if it is wanted. What concerns a whole table concerns every key.
func (f *eventFilter) pass(e *changefile.Event, out *eventWriter) error {
	if at := e.Tx.Time; at.Before(f.since) || !f.until.IsZero() && at.After(f.until) {
		return nil
	}
	if !f.hasKey || e.File == "" {
		return out.print(out.format(e))
	}
	wanted, last := f.has(e, e.Before) || f.has(e, e.After), f.removal
	if f.removal.table = (change.Name{}); e.Op == "d" {
		if f.removal.table, f.removal.sequence, f.removal.line = e.Table, e.Sequence, nil; !wanted {
			f.removal.line = bytes.Clone(out.format(e))
		}
	} else if e.Op == "c" && last.table == e.Table && last.sequence == e.Sequence {
		if wanted = wanted || last.line == nil; wanted && last.line != nil {
			_ = out.print(last.line) // the next print has its error
		}
	}
	if !wanted {
		return nil
	}
	return out.print(out.format(e))
}

// has compares values and not their spellings, so 1.50 is 1.5.
func (f *eventFilter) has(e *changefile.Event, m changefile.Image) bool {
	columns := f.columns
	if columns == nil {
		columns = e.Key
	}
	if m.Rows == nil || len(columns) != len(f.values) {
		return false
	}
	for i, name := range columns {
		at := change.IndexOf(e.Columns, name)
		if at < 0 {
			at = expr.IndexName(change.Names(e.Columns), name)
		}
		if at < 0 {
			return false
		}
		given := change.Vector{Type: m.Rows[at].Type}
		if given.AddText([]byte(f.values[i])); !bytes.Equal(given.AppendKey(nil, 0), m.Rows[at].AppendKey(nil, m.Row)) {
			return false
		}
	}
	return true
}
