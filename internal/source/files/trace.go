package files

import (
	"path"
	"slices"
	"strings"

	"github.com/millrace/millrace/internal/fileset"
)

// This file tells a new file from one that was loaded, under any name.

// trace finds the loaded entry whose rows each piece starts with, by the surest sign first.
func (p *plan) trace(pieces []*piece) {
	entries := map[contents][]int{}
	for i, e := range p.loaded.Files {
		entries[e.contents()] = append(entries[e.contents()], i)
	}
	// startsOf gives the entries, the longest first.
	startsOf := func(piece *piece) (found []int) {
		for _, start := range slices.Backward(piece.starts) {
			found = append(found, entries[start]...)
		}
		return found
	}
	sameTime := func(piece *piece, e entry) bool {
		return e.Rows == piece.records && e.Modified == piece.Modified.UnixNano()
	}
	samePath := func(piece *piece, e entry) bool { return e.place() == piece.place() }
	for _, isSame := range []func(*piece, entry) bool{
		func(piece *piece, e entry) bool { return samePath(piece, e) && sameTime(piece, e) },
		// A move keeps the time. So does packing a copy, whose original may since have grown.
		func(piece *piece, e entry) bool {
			return e.Rows > 0 && sameTime(piece, e) && !isPacked(e.Path, piece.Path)
		},
		samePath,
		func(piece *piece, e entry) bool { return e.Rows > 0 && fileset.Continues(e.Path, piece.Path) },
	} {
		for _, piece := range pieces {
			for _, i := range startsOf(piece) {
				if piece.origin == none && p.holders[i] == nil && isSame(piece, p.loaded.Files[i]) {
					p.hold(piece, i)
				}
			}
		}
	}
	fresh := map[contents]string{}
	for _, piece := range pieces {
		if piece.origin != none && piece.origin != piece.namesake {
			p.note("%s was loaded as %s", piece.member, p.loaded.Files[piece.origin].Path)
		}
		if piece.origin != none {
			continue
		}
		p.requireUnchanged(piece)
		whole := contents{piece.records, piece.digest}
		if starts := startsOf(piece); len(starts) > 0 && p.loaded.Files[starts[0]].Rows > 0 {
			p.reportTwin(piece, p.loaded.Files[starts[0]].Path)
		} else if twin, found := fresh[whole]; found && whole.rows > 0 {
			p.reportTwin(piece, twin)
		}
		fresh[whole] = piece.Path
	}
}

// isPacked tells a name such as a.csv.gz beside a.csv.
func isPacked(old, name string) bool { return strings.TrimSuffix(name, path.Ext(name)) == old }

// requireUnchanged refuses other contents under a loaded name, where they could not be told from those.
func (p *plan) requireUnchanged(piece *piece) {
	switch {
	case piece.namesake == none || p.holders[piece.namesake] != nil: // or it was rotated
	case !keepsRows(p.ask) && piece.Size == 0:
		p.refuse("%s is empty, as a failed export leaves; restore it, or delete it to have its rows removed", piece.member)
	case keepsRows(p.ask) && len(p.ask.Key) == 0 && piece.records > 0:
		p.refuse("%s has changed since it was loaded, and adding it again could repeat rows; "+
			"give the new contents another file name, set a key to add only new keys, or use mode full", piece.member)
	}
}

// reportTwin tells of a new file that starts with all the rows of another. Under a name
// of its own it is a delivery like that one; under the other's it is likely a copy.
func (p *plan) reportTwin(piece *piece, twin string) {
	isCopy := twin != piece.Path && (fileset.Continues(twin, piece.Path) || fileset.Continues(piece.Path, twin))
	switch {
	case p.ask.Mode == modeAppend && len(p.ask.Key) > 0:
	case isCopy && keepsRows(p.ask) && !slices.ContainsFunc(p.last.Files, func(e entry) bool { return e.place() == piece.place() }):
		p.refuse("%s has all the rows of %s, and looks like a copy; remove one of them, or if both count, give each a number of its own in its name", piece.member, twin)
	case len(p.ask.Key) == 0:
		p.note("%s has all the rows of %s, and is loaded too; if it is that file under another name, the table has them twice", piece.member, twin)
	}
}
