package cdc

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/millrace/millrace/internal/change"
	"github.com/millrace/millrace/internal/changefile"
	"github.com/millrace/millrace/internal/changefile/origin"
	"github.com/millrace/millrace/internal/changefile/record"
	"github.com/millrace/millrace/internal/source"
)

// marked is one table of a lake as the vendor's loader shows it: under its
// target's name, with columns in upper case, and with the marks after them.
type marked struct {
	changefile.Traced
	source, target change.Name
	// latest is the table as the lake has it.
	latest change.Table
	// kind is the transformation type.
	kind     string
	override []string

	marks       []mark
	markColumns []change.Column
	loadedAt    int64
}

func (m *marked) Discover(context.Context, func(change.Name) bool) ([]change.Table, error) {
	return []change.Table{m.definition(m.latest)}, nil
}

// Check has nothing to add to what the step says of the whole lake.
func (*marked) Check(context.Context, []change.Table) ([]source.Problem, error) { return nil, nil }

// columns gives a name that another has in upper case a number. One that is in upper case already keeps its own.
func (m *marked) columns(traced []change.Column) []change.Column {
	own, _ := origin.Split(traced)
	renamed := slices.Concat(own, m.markColumns)
	taken := map[string]bool{}
	for _, c := range m.markColumns {
		taken[c.Name] = true
	}
	for _, upperFirst := range []bool{true, false} {
		for i, c := range own {
			upper := strings.ToUpper(c.Name)
			if (upper == c.Name) != upperFirst {
				continue
			}
			name := upper
			for n := 2; taken[name]; n++ {
				name = upper + "_" + strconv.Itoa(n)
			}
			renamed[i].Name, taken[name] = name, true
		}
	}
	return renamed
}

// definition has no key where the engine is given one, which it then checks for being unique.
func (m *marked) definition(t change.Table) change.Table {
	defined := change.Table{Name: m.target, Columns: m.columns(t.Columns), ID: t.ID, Stamp: t.Stamp}
	if m.kind != changeLog && m.override == nil {
		for _, name := range t.Key {
			defined.Key = append(defined.Key, defined.Columns[change.IndexOf(t.Columns, name)].Name)
		}
	}
	return defined
}

// Play has the table built anew if its bookmark was made with other settings.
func (m *marked) Play(ctx context.Context, request source.Playback) (source.Stretch, error) {
	place, asked := request.Tables[m.target]
	if !asked {
		return source.Stretch{End: change.Commit{Checkpoint: request.From}}, nil
	}
	inner, settings := place, fmt.Sprintf("%s with %d marks", m.kind, len(m.marks))
	_, inner.Former, _ = strings.Cut(place.Former, "\n")
	was, bookmark, _ := strings.Cut(place.Bookmark, "\n")
	if inner.Bookmark = bookmark; bookmark != "" && was != settings {
		inner.Bookmark, inner.Former = "", bookmark
	}
	inner.Skips = inner.Skips && m.kind != changeLog
	request.Tables = map[change.Name]source.Place{m.latest.Name: inner}
	stretch, err := m.Traced.Play(ctx, request)
	if err != nil {
		return stretch, err
	}
	c := &stretch.Chapters[0]
	if c.Table = m.target; c.Bookmark == "" {
		c.Bookmark = place.Bookmark
	} else {
		c.Bookmark = settings + "\n" + c.Bookmark
	}
	if inner.Bookmark != bookmark {
		c.Reason = "its settings have changed"
	}
	if m.kind == changeLog && c.Copy != nil && !c.Anew && place.StopAt == atCopy {
		*c = source.Chapter{Table: m.target, Bookmark: place.Bookmark, Stopped: true}
		return source.Stretch{Chapters: stretch.Chapters, End: change.Commit{Checkpoint: request.From}}, nil
	}
	m.convert(c, place.Columns)
	return stretch, nil
}

func (m *marked) convert(c *source.Chapter, columns []change.Column) {
	if c.Copy != nil {
		c.Copy = m.copyOf(*c.Copy)
		columns = c.Copy.Table.Columns
	}
	if read := c.Read; read != nil {
		c.Read = func(ctx context.Context, emit func(change.Item) error) error {
			return read(ctx, func(item change.Item) error {
				switch item = m.item(item, columns); item := item.(type) {
				case nil:
					return nil
				case change.Redefined:
					columns = item.Table.Columns
				}
				return emit(item)
			})
		}
	}
	if m.kind == changeLog && c.Copy != nil && !c.Anew {
		c.Read, c.Copy = appendCopy(c.Copy, c.Read), nil
	}
}

func (m *marked) copyOf(c source.Copy) *source.Copy {
	c.Table, c.Parts = m.definition(c.Table), slices.Clone(c.Parts)
	for i, part := range c.Parts {
		c.Parts[i] = func(ctx context.Context, emit func(change.Rows) error) error {
			return part(ctx, func(rows change.Rows) error {
				own, trace := origin.Split(rows)
				marks, s := change.NewRows(m.markColumns), m.newStamp()
				for row := range rows.Len() {
					s.read(trace, row)
					m.addMarks(marks, s)
				}
				return emit(append(own, marks...))
			})
		}
	}
	return &c
}

func (m *marked) item(item change.Item, columns []change.Column) change.Item {
	switch item := item.(type) {
	case change.Redefined:
		item.Table = m.definition(item.Table)
		return item
	case change.Truncate:
		if item.Table = m.target; m.kind == changeLog {
			return m.logTruncate(item, columns)
		}
		return item
	case change.Doubt:
		if item.Table = m.target; m.kind == changeLog {
			return nil // it has every event that there is
		}
		return item
	case *change.Batch:
		if m.kind == changeLog {
			return m.logBatch(item)
		}
		return m.markBatch(item)
	}
	return item
}

// markBatch marks each old image as deleted, since a soft delete takes the row that it leaves from that.
func (m *marked) markBatch(b *change.Batch) *change.Batch {
	after, trace := origin.Split(b.After)
	before, _ := origin.Split(b.Before)
	newMarks, oldMarks, s := change.NewRows(m.markColumns), change.NewRows(m.markColumns), m.newStamp()
	for i, c := range b.Changes {
		if s.read(trace, i); m.moves(b, i) {
			s.op = record.OpCreate
		}
		if m.kind == softDeletes && len(m.latest.Key) == 0 && c.Op == change.Delete && c.Old != change.NoImage {
			m.keepLastValues(before, b.Columns, int(c.Old))
		}
		m.addMarks(newMarks, s)
		for s.op = record.OpDelete; oldMarks.Len() <= int(c.Old); {
			m.addMarks(oldMarks, s)
		}
	}
	return &change.Batch{
		Table: m.target, Columns: m.columns(b.Columns), Identity: m.identity(b), Changes: b.Changes,
		After: append(after, newMarks...), Before: append(before, oldMarks...),
	}
}

// keepLastValues lets no null of an old image replace a value: a lake that
// does not know the key cannot tell an image that has nothing else.
func (m *marked) keepLastValues(before change.Rows, columns []change.Column, row int) {
	for i := range before {
		if state := &before[i].States[row]; *state == change.Null && !slices.Contains(m.override, strings.ToUpper(columns[i].Name)) {
			*state = change.Unchanged
		}
	}
}

func (m *marked) identity(b *change.Batch) []string {
	if b.Identity == nil {
		return nil
	}
	names, columns := []string{}, m.columns(b.Columns)
	for i, c := range b.Columns {
		if slices.Contains(b.Identity, c.Name) {
			names = append(names, columns[i].Name)
		}
	}
	return names
}

// moves reports whether a change gives its row another key. In the files, that is a delete and an insert.
func (m *marked) moves(b *change.Batch, i int) bool {
	old := int(b.Changes[i].Old)
	return b.Changes[i].Op == change.Update && old != change.NoImage && slices.ContainsFunc(m.latest.Key, func(name string) bool {
		at := change.IndexOf(b.Columns, name)
		return at >= 0 && b.Before[at].States[old] != change.Unchanged && b.After[at].States[i] != change.Unchanged && b.Before[at].Text(old) != b.After[at].Text(i)
	})
}
