package gitrepo

import (
	"cmp"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/object"

	"github.com/millrace/millrace/internal/workspace"
)

// Branch is a local one, or a remote's as last fetched.
type Branch struct {
	Name    string `json:"name"`
	Remote  string `json:"remote,omitempty"`
	Commit  string `json:"commit"`
	Current bool   `json:"current"`
}

// Branches has the local ones first.
func (r *Repo) Branches() (branches []Branch, _ error) {
	head, err := r.git.Reference(plumbing.HEAD, false)
	if err != nil {
		return nil, err
	}
	refs, err := r.git.References()
	if err != nil {
		return nil, err
	}
	err = refs.ForEach(func(ref *plumbing.Reference) error {
		b := Branch{Commit: ref.Hash().String(), Current: ref.Name() == head.Target()}
		if name, isLocal := strings.CutPrefix(ref.Name().String(), "refs/heads/"); isLocal {
			b.Name = name
		} else if name, isRemote := strings.CutPrefix(name, "refs/remotes/"); isRemote {
			b.Remote, b.Name, _ = strings.Cut(name, "/")
		}
		if b.Name != "" && ref.Type() == plumbing.HashReference {
			branches = append(branches, b)
		}
		return nil
	})
	slices.SortFunc(branches, func(a, b Branch) int {
		return cmp.Or(strings.Compare(a.Remote, b.Remote), strings.Compare(a.Name, b.Name))
	})
	return branches, err
}

// CreateBranch makes one at a revision, or for a blank one at the current commit. It does not switch.
func (r *Repo) CreateBranch(branch, from string) error {
	name, err := branchNamed(branch)
	if err != nil {
		return err
	}
	return r.inWorktree(func(*worktree) error {
		start, err := r.tip(plumbing.HEAD)
		if from != "" {
			start, err = r.revision(from)
		}
		if start == nil {
			return cmp.Or(err, refusef("there is no commit to start from; make the first one"))
		}
		return r.addBranch(name, branch, start)
	})
}

func (r *Repo) addBranch(name plumbing.ReferenceName, branch string, start *object.Commit) error {
	branches, err := r.Branches()
	for _, b := range branches {
		if b.Remote == "" && (strings.HasPrefix(branch+"/", b.Name+"/") || strings.HasPrefix(b.Name, branch+"/")) {
			return refusef("there is a branch %s; choose another name", b.Name)
		}
	}
	if err != nil {
		return err
	}
	return r.setTip(name, start)
}

// Switch checks a branch out, and makes a local one of a remote's. Changes that are
// not committed come along, unless the branches differ in those files.
func (r *Repo) Switch(branch string) error {
	name, err := branchNamed(branch)
	if err != nil {
		return err
	}
	return r.inWorktree(func(w *worktree) error {
		at, err := r.head()
		if err != nil {
			return err
		}
		branches, err := r.Branches()
		i := slices.IndexFunc(branches, func(b Branch) bool { return b.Name == branch })
		if i < 0 {
			return cmp.Or(err, workspace.Missingf("there is no branch %s; create it, or fetch", branch))
		}
		target, err := r.revision(branches[i].Commit)
		if err != nil {
			return err
		}
		files, err := snapshotOf(target)
		if err != nil {
			return err
		}
		_, err = w.checkout(at.files, files, func() error {
			if branches[i].Remote != "" {
				if err := r.addBranch(name, branch, target); err != nil {
					return err
				}
			}
			return r.git.Storer.SetReference(plumbing.NewSymbolicReference(plumbing.HEAD, name))
		})
		return err
	})
}
