package gitrepo

import (
	"errors"
	"path"
	"strings"
	"time"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/object"
	"github.com/go-git/go-git/v5/plumbing/storer"
)

// GitCommit describes one.
type GitCommit struct {
	ID      string    `json:"id"`
	Parents []string  `json:"parents"`
	Author  string    `json:"author"`
	Email   string    `json:"email"`
	Time    time.Time `json:"time"`
	Message string    `json:"message"`
}

func describeCommit(c *object.Commit) GitCommit {
	described := GitCommit{c.Hash.String(), []string{}, c.Author.Name, c.Author.Email, c.Author.When.UTC(), strings.TrimSpace(c.Message)}
	for _, parent := range c.ParentHashes {
		described.Parents = append(described.Parents, parent.String())
	}
	return described
}

// Log lists commits from a revision back, newest first, and after the one named before if there is one.
// With a name, or in a repository that has more than the project, it lists only those that changed that.
func (r *Repo) Log(revision, name, before string, limit int) (commits []GitCommit, err error) {
	var start *object.Commit
	if revision == "" {
		start, err = r.tip(plumbing.HEAD)
	} else {
		start, err = r.revision(revision)
	}
	if start == nil {
		return nil, err
	}
	within := path.Join(r.prefix, name)
	err = object.NewCommitIterCTime(start, nil, nil).ForEach(func(c *object.Commit) error {
		switch {
		case len(commits) == limit:
			return storer.ErrStop
		case before == c.Hash.String():
			before = ""
		case before == "" && (within == "" || touches(c, within)):
			commits = append(commits, describeCommit(c))
		}
		return nil
	})
	if errors.Is(err, plumbing.ErrObjectNotFound) { // where a shallow clone ends
		err = nil
	}
	return commits, err
}

// touches reports whether a commit differs at a path from each of its parents.
func touches(c *object.Commit, file string) bool {
	at := func(c *object.Commit) (hash plumbing.Hash) {
		if tree, err := c.Tree(); err == nil {
			if entry, err := tree.FindEntry(file); err == nil {
				hash = entry.Hash
			}
		}
		return hash
	}
	for i := range c.NumParents() {
		if parent, err := c.Parent(i); err == nil && at(parent) == at(c) {
			return false
		}
	}
	return c.NumParents() > 0 || !at(c).IsZero()
}
