package gitrepo

import (
	"cmp"
	"context"
	"fmt"
	"maps"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/filemode"
	"github.com/go-git/go-git/v5/plumbing/object"
)

// Pulled is how a pull went. After conflicts, nothing has changed.
type Pulled struct {
	Outcome   string       `json:"outcome" enum:"up-to-date,fast-forward,merged,conflicts"`
	Theirs    string       `json:"theirs" doc:"The remote's commit"`
	Changes   []FileChange `json:"changes"`
	Conflicts []Conflict   `json:"conflicts"`
}

// Conflict is a file that both sides have changed in the same place.
type Conflict struct {
	Path    string  `json:"path"`
	Base    *string `json:"base" doc:"Null, like the others, where there is no such file"`
	Ours    *string `json:"ours"`
	Theirs  *string `json:"theirs"`
	Omitted bool    `json:"omitted,omitempty" doc:"Whether the texts are blank, being binary or too large"`
}

// Resolution settles a Conflict.
type Resolution struct {
	Take string `json:"take" enum:"ours,theirs,text"`
	Text string `json:"text,omitempty"`
}

// Resolutions are for the conflicts that a pull has shown.
type Resolutions struct {
	Theirs string                `json:"theirs" doc:"As that pull gave it, so that none is applied to a later commit"`
	Files  map[string]Resolution `json:"files" doc:"By path"`
}

// Pull fetches, and merges the remote's branch of the current one's name.
func (l *Link) Pull(ctx context.Context, by Author, resolutions Resolutions) (pulled Pulled, _ error) {
	if err := l.Fetch(ctx); err != nil {
		return pulled, err
	}
	err := l.inWorktree(func(w *worktree) error {
		at, err := l.onBranch()
		if err != nil {
			return err
		}
		theirs, err := l.tip(plumbing.NewRemoteReferenceName(l.name, at.branch()))
		if theirs == nil {
			return cmp.Or(err, refusef("%s has no branch %s; push it, or switch to another", l.name, at.branch()))
		}
		pulled = Pulled{Outcome: "up-to-date", Theirs: theirs.Hash.String(), Changes: []FileChange{}, Conflicts: []Conflict{}}
		ahead, behind, err := distance(at.commit, theirs)
		if err != nil || behind == 0 {
			return err
		}
		files, err := snapshotOf(theirs)
		if pulled.Outcome = "fast-forward"; err == nil && ahead > 0 {
			if resolutions.Theirs != pulled.Theirs {
				resolutions.Files = nil
			}
			m := merger{Repo: l.Repo, ours: at.files, theirs: files, resolutions: resolutions.Files}
			if files, err = m.merge(at.commit, theirs); err != nil || m.conflicts != nil {
				pulled.Outcome, pulled.Conflicts = "conflicts", m.conflicts
				return err
			}
			pulled.Outcome = "merged"
			theirs, err = l.storeCommit(files, fmt.Sprintf("Merge %s/%s", l.name, at.branch()), by, at.commit, theirs)
		}
		if err == nil {
			pulled.Changes, err = w.checkout(at.files, files, func() error { return l.setTip(at.ref, theirs) })
		}
		return err
	})
	return pulled, err
}

type merger struct {
	*Repo
	ours, theirs snapshot
	resolutions  map[string]Resolution
	bases        []snapshot
	conflicts    []Conflict
}

func (m *merger) merge(ours, theirs *object.Commit) (snapshot, error) {
	bases, err := ours.MergeBase(theirs)
	if err != nil || len(bases) == 0 {
		return nil, cmp.Or(err, refusef("the remote's branch has no commit in common with this one; check the remote's URL, or join them with the git program"))
	}
	for _, base := range bases {
		files, err := snapshotOf(base)
		if m.bases = append(m.bases, files); err != nil {
			return nil, err
		}
	}
	merged := maps.Clone(m.ours)
	for _, file := range m.ours.differences(m.theirs) {
		v, err := m.mergeFile(file)
		if merged.set(file, v); err != nil {
			return nil, err
		}
	}
	return merged, nil
}

func (m *merger) mergeFile(file string) (_ version, err error) {
	base, ours, theirs := m.bases[0][file], m.ours[file], m.theirs[file]
	isSure := true // after merges that crossed, the bases may disagree on who changed what
	for _, other := range m.bases {
		isSure = isSure && other[file] == base
	}
	name, isOwn := m.own(file)
	resolution := m.resolutions[name]
	switch {
	case isSure && base == ours:
		return theirs, nil
	case isSure && base == theirs:
		return ours, nil
	case !isOwn:
		return ours, refusef("both sides have changed %s, which is not among the project's files; use the git program", file)
	case resolution.Take == "ours":
		return ours, nil
	case resolution.Take == "theirs":
		return theirs, nil
	}
	merged := version{mode: cmp.Or(ours.mode, theirs.mode)}
	if ours.mode == base.mode && theirs.exists() {
		merged.mode = theirs.mode
	}
	if resolution.Take == "" {
		conflict, err := m.describe(name, base, ours, theirs)
		if err != nil {
			return ours, err
		}
		var isClean bool
		if isSure && !conflict.Omitted && isPlain(base) && isPlain(ours) && isPlain(theirs) {
			resolution.Text, isClean = mergeLines(*conflict.Base, *conflict.Ours, *conflict.Theirs)
		}
		if !isClean {
			m.conflicts = append(m.conflicts, conflict)
			return ours, nil
		}
	} else if !isPlain(merged) {
		merged.mode = filemode.Regular
	}
	merged.hash, err = m.storeBlob([]byte(resolution.Text))
	return merged, err
}

func isPlain(v version) bool { return v.mode.IsRegular() || v.mode == filemode.Executable }

func (m *merger) describe(name string, base, ours, theirs version) (Conflict, error) {
	conflict := Conflict{Path: name}
	for text, v := range map[**string]version{&conflict.Base: base, &conflict.Ours: ours, &conflict.Theirs: theirs} {
		contents, err := m.contents(v)
		if err != nil {
			return conflict, err
		}
		if !isText(contents) {
			contents, conflict.Omitted = nil, true
		}
		if v.exists() {
			*text = new(string(contents))
		}
	}
	return conflict, nil
}
