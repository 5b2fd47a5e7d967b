package files

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"time"

	"github.com/millrace/millrace/internal/change"
	"github.com/millrace/millrace/internal/source"
)

// plan is how a table gets from a bookmark to its files as they are.
type plan struct {
	*group
	ask   source.Ask
	table change.Table
	// pieces are the members that were surveyed, the latest last.
	pieces []*piece
	next   bookmark
	// recopy says why only all rows will do, and fault why not even they.
	recopy string
	fault  error
	notes  []string
}

// piece is a member that may have rows to load.
type piece struct {
	member
	*survey
	// before is what the replica has of it, if known is set.
	before entry
	known  bool
	// skip is the number of its first records that are not to be loaded.
	skip int64
	// readings go by the survey's columns.
	readings []reading
}

// plan works from ask's bookmark. What recalled's says about the columns counts even if that is blank.
func (s *Source) plan(ctx context.Context, g *group, ask, recalled source.Ask) (*plan, error) {
	p := &plan{group: g, ask: ask, next: bookmark{Settings: s.set.Digest()}}
	loaded, readable := parseBookmark(ask.Bookmark)
	// Rows that were appended stay as they were read.
	if changed := readable && loaded.Settings != p.next.Settings; changed && ask.Mode != modeAppend {
		if loaded = (bookmark{}); !keepsRows(ask) {
			p.recopy = "the settings for its files have changed"
		}
	} else if ask.Bookmark != "" && !readable {
		p.fault = errors.New("its record of loaded files is not one that this version can read; upgrade, or run millrace resync")
	}
	gone, unchanged := loaded.entries(), map[place]entry{}
	for _, m := range g.members {
		before, known := gone[m.place()]
		if delete(gone, m.place()); known && before.Stamp == stampOf(m.File) {
			unchanged[m.place()] = before
		} else {
			p.pieces = append(p.pieces, &piece{member: m, before: before, known: known})
		}
	}
	if err := s.surveyAll(ctx, g.table, p.pieces); err != nil {
		return nil, err
	}
	for _, piece := range p.pieces {
		p.fault = cmp.Or(p.fault, piece.fault)
		if piece.fault == nil {
			s.compare(p, piece, gone)
		}
	}
	if err := s.rereadLater(ctx, p, unchanged); err != nil {
		return nil, err
	}
	for _, e := range loaded.Files {
		if _, isGone := gone[e.place()]; isGone && !keepsRows(ask) {
			p.recopy = cmp.Or(p.recopy, e.Path+" is gone")
		} else if _, stays := unchanged[e.place()]; stays || isGone {
			p.next.Files = append(p.next.Files, e)
		}
	}
	for _, piece := range p.pieces {
		if piece.known && piece.records == 0 && piece.before.Rows > 0 { // its rows may yet come back, and must not count as new
			p.next.Files = append(p.next.Files, piece.before)
		} else {
			p.next.Files = append(p.next.Files, s.entryOf(piece))
		}
	}
	s.shape(p, recalled)
	return p, nil
}

// compare decides which of a piece's records are new.
func (s *Source) compare(p *plan, piece *piece, gone map[place]entry) {
	if !piece.known {
		for at, e := range gone {
			if e.Rows == piece.records && e.Digest == piece.digest && (e.Modified == piece.Modified.UnixNano() || path.Base(e.Path) == path.Base(piece.Path)) {
				delete(gone, at)
				piece.skip = piece.records
				p.notes = append(p.notes, fmt.Sprintf("%s was loaded as %s", piece.member, e.Path))
				break
			}
		}
		return
	}
	switch isBlank := len(piece.columns) == 0; {
	case piece.records >= piece.before.Rows && piece.earlier == piece.before.Digest:
		piece.skip = piece.before.Rows
	case isBlank && !keepsRows(p.ask) && piece.Size == 0:
		p.fault = cmp.Or(p.fault, fmt.Errorf("%s is empty, as a failed export leaves; restore it, or delete it to have its rows removed", piece.member))
	case !keepsRows(p.ask):
		p.recopy = cmp.Or(p.recopy, piece.Path+" has changed")
	case len(p.ask.Key) == 0 && piece.records > 0:
		p.fault = cmp.Or(p.fault, fmt.Errorf("%s has changed since it was loaded, and adding it again could repeat rows; "+
			"give the new contents another file name, set a key to add only new keys, or use mode full", piece.member))
	}
}

// rereadLater has the files after one that is loaded out of turn read again, so that they still win.
func (s *Source) rereadLater(ctx context.Context, p *plan, unchanged map[place]entry) error {
	first := slices.IndexFunc(p.pieces, func(piece *piece) bool { return piece.skip < piece.records })
	if first < 0 || !p.byName || len(p.ask.Key) == 0 || p.ask.Mode == modeAppend {
		return nil
	}
	surveyed := map[place]*piece{}
	for _, piece := range p.pieces {
		surveyed[piece.place()] = piece
	}
	var again []*piece
	start := slices.IndexFunc(p.members, func(m member) bool { return m.place() == p.pieces[first].place() })
	p.pieces = p.pieces[:first+1]
	for _, m := range p.members[start+1:] {
		later := surveyed[m.place()]
		if later == nil {
			later = &piece{member: m}
			again = append(again, later)
			delete(unchanged, m.place())
		}
		later.skip, p.pieces = 0, append(p.pieces, later)
	}
	if err := s.surveyAll(ctx, p.group.table, again); err != nil {
		return err
	}
	for _, piece := range again {
		p.fault = cmp.Or(p.fault, piece.fault)
	}
	return nil
}

func (s *Source) entryOf(p *piece) entry {
	e := entry{
		Path: p.Path, Sheet: p.sheet, Sheets: p.sheets, Stamp: stampOf(p.File), Modified: p.Modified.UnixNano(),
		Rows: p.records, Digest: p.digest,
	}
	// A listing in whole seconds would not show another change within the same one.
	const coarsestClock = 2 * time.Second
	if p.Tag == "" && p.Modified.Nanosecond() == 0 && s.listedAt.Sub(p.Modified) < coarsestClock {
		e.Stamp = ""
	}
	return e
}
