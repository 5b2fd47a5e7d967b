package gitrepo

import (
	"errors"
	"io"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/object"

	"github.com/millrace/millrace/internal/fault"
)

// FileChange says how a file differs.
type FileChange struct {
	Path   string `json:"path"`
	Change string `json:"change" enum:"added,modified,deleted"`
}

// changes lists those among the project's files.
func (r *Repo) changes(from, to snapshot) []FileChange {
	changes := []FileChange{}
	for _, file := range from.differences(to) {
		name, isOwn := r.own(file)
		switch {
		case !isOwn:
		case !from[file].exists():
			changes = append(changes, FileChange{name, "added"})
		case !to[file].exists():
			changes = append(changes, FileChange{name, "deleted"})
		default:
			changes = append(changes, FileChange{name, "modified"})
		}
	}
	return changes
}

// GitStatus compares the working tree with its commit.
type GitStatus struct {
	Repository bool         `json:"repository" doc:"Whether the project is in one"`
	Branch     string       `json:"branch,omitempty"`
	Commit     string       `json:"commit,omitempty"`
	Changes    []FileChange `json:"changes"`
	Upstream   string       `json:"upstream,omitempty" doc:"The branch at the default remote, as last fetched"`
	Ahead      int          `json:"ahead"`
	Behind     int          `json:"behind"`
}

// Status asks no remote.
func (r *Repo) Status() (status GitStatus, _ error) {
	err := r.inWorktree(func(w *worktree) error {
		at, err := r.head()
		if err != nil {
			return err
		}
		now, err := w.scan(at.files)
		if err != nil {
			return err
		}
		if status = (GitStatus{Repository: true, Branch: at.branch(), Changes: r.changes(at.files, now)}); at.commit != nil {
			status.Commit = at.commit.Hash.String()
		}
		return r.compareUpstream(at, &status)
	})
	return status, err
}

func (r *Repo) compareUpstream(at position, status *GitStatus) error {
	remote, _ := r.Remote("") // there may be none
	if remote.Name == "" || at.branch() == "" {
		return nil
	}
	theirs, err := r.tip(plumbing.NewRemoteReferenceName(remote.Name, at.branch()))
	if theirs == nil {
		return err
	}
	status.Upstream = remote.Name + "/" + at.branch()
	status.Ahead, status.Behind, err = distance(at.commit, theirs)
	return err
}

// distance counts the commits that each has and the other lacks. Either may be nil.
func distance(ours, theirs *object.Commit) (ahead, behind int, _ error) {
	if ours != nil && theirs != nil && ours.Hash == theirs.Hash {
		return 0, 0, nil
	}
	sides := map[plumbing.Hash]int{}
	for side, tip := range []*object.Commit{ours, theirs} {
		if tip == nil {
			continue
		}
		err := object.NewCommitPreorderIter(tip, nil, nil).ForEach(func(c *object.Commit) error {
			sides[c.Hash] |= 1 << side
			return nil
		})
		if err != nil && !errors.Is(err, plumbing.ErrObjectNotFound) { // where a shallow clone ends
			return 0, 0, err
		}
	}
	counts := map[int]int{}
	for _, side := range sides {
		counts[side]++
	}
	return counts[1], counts[2], nil
}

// Author is who makes a commit.
type Author struct{ Name, Email string }

var outOfSignature = strings.NewReplacer("<", "", ">", "", "\n", " ", "\x00", "")

func (r *Repo) storeCommit(files snapshot, message string, by Author, parents ...*object.Commit) (*object.Commit, error) {
	signature := object.Signature{Name: outOfSignature.Replace(by.Name), Email: outOfSignature.Replace(by.Email), When: time.Now()}
	commit := &object.Commit{Author: signature, Committer: signature, Message: strings.TrimSpace(message) + "\n"}
	for _, parent := range parents {
		if parent != nil {
			commit.ParentHashes = append(commit.ParentHashes, parent.Hash)
		}
	}
	var err error
	if commit.TreeHash, err = r.storeTree(files, ""); err != nil {
		return nil, err
	}
	hash, err := r.store(plumbing.CommitObject, commit.Encode)
	if err != nil {
		return nil, err
	}
	return r.git.CommitObject(hash)
}

// chosen gives the repository's paths of files that must have changed.
func (w *worktree) chosen(names []string, committed snapshot) ([]string, error) {
	now, err := w.scan(committed)
	if err != nil {
		return nil, err
	}
	var paths []string
	for _, name := range names {
		file := w.prefix + name
		if _, isOwn := w.own(file); !isOwn {
			return nil, fault.Usagef("%q is not a path among the project's files", name)
		} else if now[file] == committed[file] {
			if info, err := w.root.Lstat(name); err == nil && info.IsDir() {
				return nil, fault.Usagef("%s is a folder; name each changed file, as the status lists them", name)
			}
			return nil, refusef("%s is not among the changes: it is as committed, ignored or missing", name)
		}
		paths = append(paths, file)
	}
	slices.Sort(paths)
	return slices.Compact(paths), nil
}

// maxCommitted is the size of the largest file that is committed, and about that which the hosting services take.
const maxCommitted = 100 << 20

// read gives nil for no file, and no more than one byte over a size.
func (w *worktree) read(file string, most int64) ([]byte, version, error) {
	in, info, err := w.open(file)
	if in == nil || err != nil {
		return nil, version{}, err
	}
	defer in.Close()
	contents, err := io.ReadAll(io.LimitReader(in, most+1))
	return contents, version{plumbing.ComputeHash(plumbing.BlobObject, contents), modeOf(info)}, err
}

// Commit commits the named files as they are, and nothing else, whatever has been staged.
func (r *Repo) Commit(names []string, message string, by Author) (made GitCommit, _ error) {
	if strings.TrimSpace(message) == "" || strings.ContainsRune(message, 0) {
		return made, fault.Usagef("the commit needs a message, of text")
	}
	err := r.inWorktree(func(w *worktree) error {
		at, err := r.onBranch()
		if err != nil {
			return err
		}
		paths, err := w.chosen(names, at.files)
		if err != nil {
			return err
		}
		files := maps.Clone(at.files)
		for _, file := range paths {
			contents, v, err := w.read(file, maxCommitted)
			if len(contents) > maxCommitted {
				return fault.Usagef("%s is larger than %d MiB; leave it out", w.name(file), maxCommitted>>20)
			} else if err == nil && v.exists() {
				_, err = r.storeBlob(contents)
			}
			if files.set(file, v); err != nil {
				return err
			}
		}
		return w.restage(paths, files, func() error {
			commit, err := r.storeCommit(files, message, by, at.commit)
			if err != nil {
				return err
			}
			made = describeCommit(commit)
			return r.setTip(at.ref, commit)
		})
	})
	return made, err
}

// Discard puts the named files back as they are committed, and removes those that are new.
func (r *Repo) Discard(names []string) error {
	return r.inWorktree(func(w *worktree) error {
		at, err := r.head()
		if err != nil {
			return err
		}
		paths, err := w.chosen(names, at.files)
		if err != nil {
			return err
		}
		return w.restage(paths, at.files, func() error { return w.write(paths, at.files) })
	})
}
