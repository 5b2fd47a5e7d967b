package rest

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync"

	"github.com/millrace/millrace/internal/change"
	"github.com/millrace/millrace/internal/fault"
	"github.com/millrace/millrace/internal/flatten"
	"github.com/millrace/millrace/internal/source"
	"github.com/millrace/millrace/internal/webapi"
)

// resource decides when to fetch, and from where.
type resource struct {
	webapi.Resource
	name   change.Name
	client *webapi.Client
	// request has neither the page nor the cursor yet.
	request webapi.Request
	// credentials are those in its query, which a link may lack.
	credentials []param

	mu sync.Mutex
	// latest is nil before the first fetch.
	latest *fetch
	// selected has the tables that a Discover has asked for.
	selected map[change.Name]bool
	// warned has the warnings that were last passed on.
	warned []string
}

// family returns the resource's tables that the replica holds.
func (r *resource) family(m memory) []change.Table {
	return slices.DeleteFunc(slices.Clone(m.known), func(t change.Table) bool { return t.Name != r.name && !flatten.IsChild(t.Name, r.name) })
}

func (r *resource) discover(ctx context.Context, m memory, want func(change.Name) bool) ([]change.Table, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	wanted := func(t change.Table) bool { return want(t.Name) }
	tables := r.family(m)
	if r.latest == nil {
		if !want(r.name) && !slices.ContainsFunc(tables, wanted) {
			return nil, nil
		}
		r.refresh(ctx, m, want)
	}
	// A known table fails alone, when it is read.
	if err := r.latest.err; err == nil {
		tables = r.latest.layout(m).Tables
	} else if fault.IsUsage(err) || ctx.Err() != nil || len(tables) == 0 && want(r.name) {
		return nil, err
	}
	tables = slices.DeleteFunc(slices.Clone(tables), func(t change.Table) bool { return !wanted(t) })
	for _, t := range tables {
		r.selected[t.Name] = true
	}
	return tables, nil
}

// refresh fetches from the earliest bookmark of the selected tables. If what
// comes shows that one of them needs every record, it fetches those.
func (r *resource) refresh(ctx context.Context, m memory, selected func(change.Name) bool) {
	from := r.earliest(m, selected, r.family(m))
	r.fetchFrom(ctx, m, from)
	if f := r.latest; f.err == nil && f.from != nil && r.earliest(m, selected, f.layout(m).Tables) == nil {
		r.fetchFrom(ctx, m, nil)
	}
}

func (r *resource) fetchFrom(ctx context.Context, m memory, from *bookmark) {
	r.latest.release()
	r.latest = newFetch(ctx, r, m, from)
	// A total that we found ourselves may ignore the cursor, and only all records can be held to that.
	if short, ok := errors.AsType[shortfall](r.latest.err); ok && r.latest.from != nil && r.Paging.Total == "" {
		r.fetchFrom(ctx, m, nil)
		r.latest.warnings = append(r.latest.warnings, "all records were fetched, since the new ones did not add up: "+short.Error())
	}
}

// earliest is nil if some table has no bookmark. That may be a child which the
// replica lacks, as after an interruption: the others' bookmarks still name it.
func (r *resource) earliest(m memory, selected func(change.Name) bool, tables []change.Table) (first *bookmark) {
	names := []change.Name{r.name}
	for _, t := range tables {
		names = append(names, t.Name)
	}
	for i := 0; i < len(names); i++ {
		if !selected(names[i]) {
			continue
		}
		b := r.bookmarkOf(m.ask(names[i]), m.ask(r.name))
		if b == nil || first != nil && first.isTime() != b.isTime() {
			return nil
		}
		if first == nil || b.compare(first.position) < 0 {
			first = b
		}
		for _, child := range b.Children {
			if name := (change.Name{Schema: r.name.Schema, Table: child}); !slices.Contains(names, name) {
				names = append(names, name)
			}
		}
	}
	return first
}

// fetchFor returns a fetch that reaches back to a bookmark, or for nil has every
// record. The snapshot must release it.
func (r *resource) fetchFor(ctx context.Context, s *snapshot, m memory, table change.Table, from *bookmark) (*fetch, *flatten.Layout, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if f := r.latest; f == nil || f.reader != nil && f.reader != s && !f.overtaken {
		if from == nil {
			r.fetchFrom(ctx, m, nil)
		} else {
			r.refresh(ctx, m, func(name change.Name) bool { return r.selected[name] })
		}
	}
	if r.latest.err == nil && !r.latest.covers(from) {
		r.fetchFrom(ctx, m, from)
	}
	f := r.latest
	if f.reader != s {
		f.reader, f.overtaken = s, false
	}
	if f.err != nil {
		return nil, nil, f.err
	}
	l := f.layout(m)
	f.overtaken = f.overtaken || !isCurrent(l, table)
	f.users.Add(1)
	return f, l, nil
}

func isCurrent(l *flatten.Layout, table change.Table) bool {
	return slices.ContainsFunc(l.Tables, func(t change.Table) bool { return t.Name == table.Name && t.Stamp == table.Stamp })
}

// cursorFor drops the request's parameter if the sync names another field than
// the one that it is for.
func (r *resource) cursorFor(ask source.Ask) webapi.Cursor {
	c := r.Cursor
	switch {
	case c.Field == "":
		c.Field = ask.Cursor
	case ask.Cursor != "" && columnName(ask.Cursor) != columnName(c.Field):
		c = webapi.Cursor{Field: ask.Cursor}
	}
	return c
}

// columnName makes one name of a nested field's path and its usual column.
func columnName(field string) string { return strings.ReplaceAll(field, ".", "_") }

func (r *resource) problems(m memory) (problems []source.Problem) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.latest == nil {
		return nil
	}
	if err := r.latest.err; err != nil {
		return []source.Problem{{Table: r.name, Message: r.name.String() + ": " + err.Error()}}
	}
	r.warned = r.latest.warnings
	for _, warning := range slices.Concat(r.latest.warnings, r.latest.layout(m).Notes) {
		problems = append(problems, source.Problem{Table: r.name, Warning: true, Message: r.name.String() + ": " + warning})
	}
	return problems
}

// newWarnings are for the later fetches of a following sync, which no Check sees.
func (r *resource) newWarnings(f *fetch) []string {
	r.mu.Lock()
	defer r.mu.Unlock()
	fresh := slices.DeleteFunc(slices.Clone(f.warnings), func(warning string) bool { return slices.Contains(r.warned, warning) })
	r.warned = f.warnings
	return fresh
}

func (r *resource) close() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.latest.release()
	r.latest = nil
}
