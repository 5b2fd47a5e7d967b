package files

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/millrace/millrace/internal/change"
	"github.com/millrace/millrace/internal/datafile/infer"
	"github.com/millrace/millrace/internal/fileset"
	"github.com/millrace/millrace/internal/source"
)

// snapshot is the files of one listing.
type snapshot struct {
	*Source
	groups map[string]*group
}

// Split implements source.Snapshot.
func (s *snapshot) Split(ctx context.Context, table change.Table) ([]source.Part, error) {
	s.mu.Lock()
	ask := s.ask(table.Name)
	s.mu.Unlock()
	ask.Bookmark = ""
	delta, err := s.Since(ctx, table, ask)
	return delta.Parts, err
}

// Since implements source.Tracker.
func (s *snapshot) Since(ctx context.Context, table change.Table, ask source.Ask) (source.Delta, error) {
	p, err := s.planFor(ctx, table, ask)
	if err != nil {
		return source.Delta{}, s.relistAfter(err)
	}
	if p.recopy != "" {
		return source.Delta{Recopy: p.recopy}, nil
	}
	l := &load{Source: s.Source, plan: p, columns: table.Columns}
	delta := source.Delta{Bookmark: p.next.String(), Unseen: len(ask.Key) == 0, Notes: p.notes, Rejects: l.rejected}
	pieces := slices.DeleteFunc(slices.Clone(p.pieces), func(p *piece) bool { return p.skip >= p.records })
	if len(ask.Key) > 0 {
		repeats, err := l.findWinners(ctx, pieces)
		if err != nil {
			return source.Delta{}, s.relistAfter(err)
		}
		if repeats > 0 {
			delta.Notes = append(delta.Notes, fmt.Sprintf("rows left out because another has the same key: %d", repeats))
		}
		if repeats > 0 && len(pieces) > 1 && p.order == fileset.ByTimeInDoubt {
			delta.Notes = append(delta.Notes, "the dates in the files' names have two readings, so the files' times decide which is the latest; to rule that out, write them as 2026-01-31")
		}
	}
	var names []string
	for i, piece := range pieces {
		names = append(names, piece.String())
		delta.Parts = append(delta.Parts, func(ctx context.Context, emit func(change.Rows) error) error {
			return s.relistAfter(l.emit(ctx, i, piece, emit))
		})
	}
	if len(p.members) > 1 && len(names) > 0 {
		delta.Notes = slices.Insert(delta.Notes, 0, "reading "+some(names))
	}
	return delta, nil
}

func (s *snapshot) planFor(ctx context.Context, table change.Table, ask source.Ask) (*plan, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	g := s.groups[table.Name.Table]
	if g == nil {
		return nil, source.ErrOvertaken
	}
	p, err := s.plan(ctx, g, ask, s.ask(table.Name))
	switch {
	case err != nil:
		return nil, err
	case p.fault != nil:
		return nil, p.fault
	case p.recopy != "":
		return p, nil
	}
	// A file may have come or changed since Discover.
	for _, c := range p.table.Columns {
		given := s.columns[g.table]
		if i := change.IndexOf(given, c.Name); i < 0 || given[i].Type != infer.Join(given[i].Type, c.Type) {
			return nil, source.ErrOvertaken
		}
	}
	return p, nil
}

// relistAfter makes sure that the next try sees the files as they have become.
func (s *snapshot) relistAfter(err error) error {
	if errors.Is(err, source.ErrOvertaken) {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.listedAt = s.listedAt.Add(-listingLife)
	}
	return err
}

// GivesRowsOnce implements source.Unrepeating.
func (*Source) GivesRowsOnce() {}
