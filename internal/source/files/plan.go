package files

import (
	"cmp"
	"context"
	"errors"
	"fmt"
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
	// loaded is the bookmark to go on from. Last is the recalled one, whose word on
	// the columns counts even for a new copy.
	loaded, last, next bookmark
	// holders has, for each entry of loaded, the piece that still starts with its rows, or nil.
	holders []*piece
	// replaced has the places of the files whose listing is new, and is false where one awaits its rows.
	replaced map[place]bool
	// pieces are the members that were surveyed, in the order of loading.
	pieces []*piece
	// recopy says why only all rows will do, and fault why not even they.
	recopy string
	fault  error
	notes  []string
}

// piece is a member that may have rows to load.
type piece struct {
	member
	// survey is nil while there is no need to open it.
	*survey
	// origin is the place among the loaded entries of the one whose rows it starts with, and
	// namesake that of the one with its path. Either may be none.
	origin, namesake int
	// skip is the number of its first records that are not to be loaded, and again
	// says that it is read although the replica has had them.
	skip  int64
	again bool
	// readings go by the survey's columns.
	readings []reading
}

const none = -1

func (p *piece) hasRows() bool { return p.again || p.survey != nil && p.skip < p.records }

func (p *plan) refuse(format string, args ...any) {
	p.fault = cmp.Or(p.fault, fmt.Errorf(format, args...))
}

func (p *plan) note(format string, args ...any) {
	p.notes = append(p.notes, fmt.Sprintf(format, args...))
}

// plan works from ask's bookmark.
func (s *Source) plan(ctx context.Context, g *group, ask, recalled source.Ask) (*plan, error) {
	again := ask.Bookmark == source.Again
	if again {
		ask.Bookmark = recalled.Bookmark
	}
	p := &plan{group: g, ask: ask, next: bookmark{Settings: s.set.Digest(), Style: s.set.Style}}
	p.last, _ = parseBookmark(recalled.Bookmark)
	var readable bool
	p.loaded, readable = parseBookmark(ask.Bookmark)
	switch {
	case !readable && ask.Bookmark != "":
		p.fault = errors.New("its record of loaded files cannot be read; give the table another target")
	case !readable || p.loaded.Settings == p.next.Settings:
	case keepsRows(ask):
		again = ask.Mode != modeAppend // rows that were appended stay as they were read
	default:
		p.loaded, p.recopy = bookmark{}, "the settings for its files have changed"
	}
	all, changed := p.listPieces()
	// A copy surveys against the recalled files too, and so finds Discover's surveys.
	sought := newSought(p.last, p.loaded)
	if err := s.surveyAll(ctx, p, changed, sought); err != nil {
		return nil, err
	}
	for _, piece := range changed {
		p.fault = cmp.Or(p.fault, piece.fault)
	}
	if p.fault == nil {
		p.trace(changed)
	}
	p.replaced = map[place]bool{}
	for _, piece := range changed {
		p.replaced[piece.place()] = !p.awaitsRows(piece)
	}
	due := p.arrange(all, again)
	if err := s.surveyAll(ctx, p, due, sought); err != nil {
		return nil, err
	}
	p.pieces = append(slices.DeleteFunc(changed, (*piece).hasRows), due...)
	for _, piece := range due {
		p.fault = cmp.Or(p.fault, piece.fault)
	}
	s.record(p)
	s.shape(p)
	return p, nil
}

// listPieces gives one for each member, and apart from that those whose listing is new.
func (p *plan) listPieces() (all, changed []*piece) {
	places := map[place]int{}
	for i, e := range p.loaded.Files {
		places[e.place()] = i
	}
	p.holders = make([]*piece, len(p.loaded.Files))
	for _, m := range p.members {
		next := &piece{member: m, origin: none, namesake: none}
		if i, known := places[m.place()]; known {
			next.namesake = i
		}
		if all = append(all, next); next.namesake != none && p.loaded.Files[next.namesake].Stamp == stampOf(m.File) {
			p.hold(next, next.namesake)
		} else {
			changed = append(changed, next)
		}
	}
	return all, changed
}

func (p *plan) hold(piece *piece, origin int) {
	p.holders[origin], piece.origin, piece.skip = piece, origin, p.loaded.Files[origin].Rows
}

// record makes the next bookmark's entries: first those that stay, then those that are loaded now.
func (s *Source) record(p *plan) {
	overlaid := p.overlaid()
	for i, e := range p.loaded.Files {
		switch holder := p.holders[i]; {
		case holder == nil && !keepsRows(p.ask):
			what := " is gone"
			if _, listed := p.replaced[e.place()]; listed {
				what = " has changed"
			}
			p.recopy = cmp.Or(p.recopy, e.Path+what)
		case holder == nil && p.replaced[e.place()], holder != nil && holder.hasRows():
			continue
		case holder != nil && holder.survey != nil:
			e = s.entryOf(holder)
		}
		if p.next.Files = append(p.next.Files, e); i < overlaid {
			p.next.Overlaid = len(p.next.Files)
		}
	}
	for _, piece := range p.pieces {
		if piece.hasRows() || piece.origin == none && !p.awaitsRows(piece) {
			p.next.Files = append(p.next.Files, s.entryOf(piece))
		}
		if p.growsOutOfTurn(piece) {
			p.next.Overlaid = len(p.next.Files)
		}
	}
}

// awaitsRows tells a file that has lost all its rows. They may yet come back, and must not count as new.
func (p *plan) awaitsRows(piece *piece) bool {
	return piece.records == 0 && piece.namesake != none && p.holders[piece.namesake] == nil && p.loaded.Files[piece.namesake].Rows > 0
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
