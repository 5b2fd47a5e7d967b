package rest

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"sync"

	"github.com/tidwall/gjson"

	"github.com/millrace/millrace/internal/change"
	"github.com/millrace/millrace/internal/flatten"
	"github.com/millrace/millrace/internal/rowfilter"
	"github.com/millrace/millrace/internal/source"
	"github.com/millrace/millrace/internal/webapi"
)

// snapshot is consistent within each resource: an API offers no more.
type snapshot struct {
	api *api

	mu   sync.Mutex
	held []*fetch
}

var _ source.Tracker = (*snapshot)(nil)

func (a *api) Snapshot(context.Context, int) (source.Snapshot, error) { return &snapshot{api: a}, nil }

func (s *snapshot) Close() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, f := range s.held {
		f.release()
	}
	s.held = nil
	return nil
}

// reading is one table's view of a fetch.
type reading struct {
	*fetch
	layout *flatten.Layout
	// from is the table's own bookmark, or nil.
	from *bookmark
	// least, if set, leaves out the records with a lesser cursor.
	least *position
}

func (s *snapshot) read(ctx context.Context, table change.Table, ask source.Ask) (*reading, error) {
	r, m := s.api.resourceOf(table.Name), s.api.recalled()
	if r == nil {
		return nil, fmt.Errorf("the API has no resource for the table %s", table.Name)
	}
	from := r.bookmarkOf(ask, m.ask(r.name))
	f, l, err := r.fetchFor(ctx, s, m, table, from)
	if err != nil {
		return nil, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.held = append(s.held, f)
	return &reading{fetch: f, layout: l, from: from}, nil
}

func (s *snapshot) Split(ctx context.Context, table change.Table) ([]source.Part, error) {
	r, err := s.read(ctx, table, source.Ask{})
	if err != nil {
		return nil, err
	}
	return []source.Part{r.rows(table)}, nil
}

func (s *snapshot) Since(ctx context.Context, table change.Table, ask source.Ask) (source.Delta, error) {
	r, err := s.read(ctx, table, ask)
	switch {
	case err != nil:
		return source.Delta{}, err
	case !isCurrent(r.layout, table):
		return source.Delta{}, source.ErrOvertaken
	case ask.Bookmark != "" && r.from == nil:
		return source.Delta{Recopy: "its request or cursor has changed"}, nil
	}
	if r.distrusts(r.from) {
		r.from = nil
	}
	if r.from != nil && r.fetch.from == nil && r.from.Stamp == table.Stamp {
		r.least = new(r.lowerBound(r.from))
	}
	delta := source.Delta{Parts: []source.Part{r.rows(table)}}
	if len(table.Parent) > 0 {
		delta.Parents = r.parents()
	} else {
		delta.Notes = r.newWarnings(r.fetch)
	}
	if !isIncremental(ask) {
		return delta, nil
	}
	reached := r.reached
	if r.shifted && r.Paging.Type != webapi.ByCursor {
		reached = nil
		delta.Notes = append(delta.Notes, "records moved between pages while they were read, so the next run reads the same span again")
	}
	delta.Bookmark, err = r.nextBookmark(table, reached)
	return delta, err
}

func (r *reading) nextBookmark(table change.Table, reached *position) (string, error) {
	// An API that has lost its newest records does not take the bookmark back.
	if r.from != nil && (reached == nil || reached.isTime() == r.from.isTime() && reached.compare(r.from.position) < 0) {
		reached = &r.from.position
	}
	if reached == nil {
		return "", nil
	}
	next := bookmark{
		Version: bookmarkVersion, position: *reached, Request: r.digest(r.ask), Stamp: table.Stamp,
		Unfiltered: r.lackCursor, Unique: slices.Equal(r.key, []string{r.cursor}),
	}
	for _, child := range r.layout.Tables[1:] {
		next.Children = append(next.Children, child.Name.Table)
	}
	text, err := json.Marshal(next)
	return string(text), err
}

func (r *reading) rows(table change.Table) source.Part {
	flag := r.ask.DeletedFlag
	hasNone := len(table.Parent) > 0 && flag != "" && r.ask.Mode != "append"
	return r.layout.Part(table, r.records(func(record string) bool {
		value := r.layout.Value(record, flag)
		return !hasNone || value.Type == gjson.Null || !rowfilter.MarksDeleted(flatten.Text(value))
	}))
}

// parents reads the root's key, which has the types of a child's Parent columns.
func (r *reading) parents() source.Part {
	root := r.layout.Tables[0]
	keys := change.Table{Name: root.Name}
	for _, name := range root.Key {
		keys.Columns = append(keys.Columns, root.Columns[change.IndexOf(root.Columns, name)])
	}
	return r.layout.Part(keys, r.records(func(string) bool { return true }))
}

func (r *reading) records(wanted func(record string) bool) flatten.Records {
	return func(ctx context.Context, yield func(string) error) error {
		return r.spool.Each(ctx, func(number, _ int, record string) error {
			if r.superseded[number] || !wanted(record) {
				return nil
			}
			if r.least != nil {
				if at, err := r.positionOf(r.layout, record); err != nil || at != nil && at.isTime() == r.least.isTime() && at.compare(*r.least) < 0 {
					return err
				}
			}
			return yield(record)
		})
	}
}
