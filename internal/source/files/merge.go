package files

import (
	"slices"

	"github.com/millrace/millrace/internal/fileset"
)

// This file keeps the latest row of each key in place. A file is read again only
// if all that was merged after it can be read again too.

// arrange gives the pieces to be read, of all in their members' order. With again,
// those that were loaded are among them.
func (p *plan) arrange(all []*piece, again bool) (due []*piece) {
	merges := len(p.ask.Key) > 0 && p.ask.Mode != modeAppend
	lastGone, overlaid := p.lastGone(), p.overlaid()
	var first *piece
	for _, piece := range all {
		// Those after one that comes out of turn must still win.
		if merges && first != nil && p.order == fileset.ByName && piece.origin > lastGone {
			if !piece.hasRows() && len(due) == 1 {
				p.note("%s comes before %s by its name, so that file's rows win", first.member, piece.member)
			}
			piece.skip, piece.again = 0, true
		}
		if piece.hasRows() {
			if due = append(due, piece); first == nil {
				first = piece
			}
			if merges && lastGone != none {
				p.requireInTurn(piece, p.loaded.Files[lastGone])
			}
		}
	}
	if !again {
		return due
	}
	var repeated []*piece
	var left []string
	for i, piece := range p.holders {
		switch {
		case piece == nil:
		case i < max(lastGone, overlaid) && !piece.again:
			left = append(left, piece.String())
		case !piece.hasRows():
			piece.skip, piece.again, repeated = 0, true, append(repeated, piece)
		case !p.growsOutOfTurn(piece):
			piece.skip, piece.again = 0, true
		}
	}
	if len(left) > 0 {
		p.note("not reading %s again, which could undo later rows that the files no longer have", some(left))
	}
	return append(repeated, due...)
}

// requireInTurn tells of a file whose rows may be older than those of one that cannot be read again.
func (p *plan) requireInTurn(piece *piece, gone entry) {
	switch byName, byDate := fileset.Precedes(piece.Path, gone.Path); {
	case !keepsRows(p.ask):
	case byDate:
		p.refuse("%s is dated before %s, which was merged and is gone, so it could bring back older values; "+
			"restore that file, or give this one a later date if its rows are to win", piece.member, gone.Path)
	case byName:
		p.note("%s comes before %s by its name, but that is gone, so its rows win", piece.member, gone.Path)
	}
}

// lastGone gives the place of the last loaded entry whose file is gone or has lost all its rows.
func (p *plan) lastGone() int { return p.lastLost(false) }

// overlaid counts the first loaded entries, over which a file was merged that has had other contents since.
func (p *plan) overlaid() int { return max(p.loaded.Overlaid, p.lastLost(true)) }

func (p *plan) lastLost(replaced bool) int {
	for i, e := range slices.Backward(p.loaded.Files) {
		if p.holders[i] == nil && e.Rows > 0 && p.replaced[e.place()] == replaced {
			return i
		}
	}
	return none
}

// growsOutOfTurn tells a file with new rows at its end, whose earlier ones cannot be read again after the others'.
func (p *plan) growsOutOfTurn(piece *piece) bool {
	if piece.again || piece.skip == 0 || !piece.hasRows() || p.ask.Mode != modeIncremental {
		return false
	}
	return piece.origin < max(p.lastGone(), p.overlaid()) || p.order != fileset.ByName && piece.origin < len(p.loaded.Files)-1
}
