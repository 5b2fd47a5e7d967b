package gitrepo

import (
	"cmp"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/utils/diff"
	"github.com/sergi/go-diff/diffmatchpatch"
)

// hunk replaces a range of a text's bytes, in whole lines.
type hunk struct {
	from, to int
	text     string
}

func hunksOf(base, changed string) (hunks []hunk) {
	at := 0
	for _, d := range diff.Do(base, changed) {
		if d.Type == diffmatchpatch.DiffEqual {
			at += len(d.Text)
			continue
		}
		if len(hunks) == 0 || hunks[len(hunks)-1].to != at {
			hunks = append(hunks, hunk{from: at, to: at})
		}
		if last := &hunks[len(hunks)-1]; d.Type == diffmatchpatch.DiffInsert {
			last.text += d.Text
		} else {
			at += len(d.Text)
			last.to = at
		}
	}
	return hunks
}

// mergeLines makes both sides' changes. As Git does, it gives up on two that differ and have no line between them.
func mergeLines(base, ours, theirs string) (merged string, isClean bool) {
	hunks := append(hunksOf(base, ours), hunksOf(base, theirs)...)
	slices.SortFunc(hunks, func(a, b hunk) int { return cmp.Compare(a.from, b.from) })
	var out strings.Builder
	done := 0
	for i, h := range slices.Compact(hunks) {
		if i > 0 && h.from <= done {
			return "", false
		}
		out.WriteString(base[done:h.from] + h.text)
		done = h.to
	}
	return out.String() + base[done:], true
}
