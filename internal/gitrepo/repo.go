// Package gitrepo commits a project's files, and exchanges them with remotes.
//
// It needs no git program, and runs none that a repository configures. go-git
// stores the objects and speaks the protocols; the working tree is compared and
// changed here, so that nothing is written outside the project or into its state,
// and no work that is not committed is ever replaced.
package gitrepo

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/go-git/go-billy/v5"
	gogit "github.com/go-git/go-git/v5"
	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/object"
	"github.com/go-git/go-git/v5/storage/filesystem"

	"github.com/millrace/millrace/internal/fault"
	"github.com/millrace/millrace/internal/project"
	"github.com/millrace/millrace/internal/workspace"
)

// ErrState marks what the repository's state does not allow.
var ErrState = errors.New("not now")

// ErrNoRepository says that the project is in none.
var ErrNoRepository = refusef("the project is in no Git repository; create one first")

type refusal struct{ error }

func (refusal) Is(target error) bool { return target == ErrState }

func refusef(format string, args ...any) error { return refusal{fmt.Errorf(format, args...)} }

// Repo is the repository that a project is in. It is for one goroutine.
type Repo struct {
	files  *workspace.Workspace
	git    *gogit.Repository
	gitDir billy.Filesystem
	// top is the working tree's folder, and prefix leads from there to the project's: "" or "a/b/".
	top, prefix string
}

// Open finds the repository in the project's folder, or above it.
func Open(files *workspace.Workspace) (*Repo, error) {
	dir, err := filepath.EvalSymlinks(files.Dir)
	if err != nil {
		return nil, err
	}
	git, err := gogit.PlainOpenWithOptions(dir, &gogit.PlainOpenOptions{DetectDotGit: true, EnableDotGitCommonDir: true})
	if errors.Is(err, gogit.ErrRepositoryNotExists) {
		return nil, ErrNoRepository
	} else if err != nil {
		return nil, refusef("the Git repository cannot be read: %w; use the git program", err)
	}
	work, err := git.Worktree()
	if err != nil {
		return nil, err
	}
	r := &Repo{files: files, git: git, gitDir: git.Storer.(*filesystem.Storage).Filesystem(), top: work.Filesystem.Root()}
	within, err := filepath.Rel(r.top, dir)
	if within != "." {
		r.prefix = filepath.ToSlash(within) + "/"
	}
	return r, err
}

// Init makes the project's folder a repository, with a .gitignore if it has none.
func Init(files *workspace.Workspace, branch string) error {
	name, err := branchNamed(branch)
	if err != nil {
		return err
	}
	return files.Exclusively(func(*os.Root) error {
		if _, err := Open(files); !errors.Is(err, ErrNoRepository) {
			return refusef("the project is in a Git repository already")
		}
		if _, err := gogit.PlainInitWithOptions(files.Dir, &gogit.PlainInitOptions{InitOptions: gogit.InitOptions{DefaultBranch: name}}); err != nil {
			return err
		}
		_, err := project.WriteMissing(files.Dir, []project.File{project.GitIgnore})
		return err
	})
}

func branchNamed(branch string) (plumbing.ReferenceName, error) {
	name := plumbing.NewBranchReferenceName(branch)
	if name.Validate() != nil || branch == "HEAD" {
		return "", fault.Usagef("%q cannot name a branch; use letters, digits and - _ /", branch)
	}
	return name, nil
}

// own gives a path of the repository as the project has it, and false if it is not among the project's files.
func (r *Repo) own(path string) (string, bool) {
	name, within := strings.CutPrefix(path, r.prefix)
	return name, within && project.IsOpen(name) && filepath.ToSlash(filepath.Clean(name)) == name
}

// position is where the working tree stands.
type position struct {
	// ref is HEAD itself when no branch is checked out.
	ref plumbing.ReferenceName
	// commit is nil before the first.
	commit *object.Commit
	files  snapshot
}

func (r *Repo) head() (at position, err error) {
	head, err := r.git.Reference(plumbing.HEAD, false)
	if err != nil {
		return at, err
	}
	if at.ref = plumbing.HEAD; head.Type() == plumbing.SymbolicReference {
		at.ref = head.Target()
	}
	if at.commit, err = r.tip(at.ref); err == nil {
		at.files, err = snapshotOf(at.commit)
	}
	return at, err
}

func (p position) branch() string {
	if !p.ref.IsBranch() {
		return ""
	}
	return strings.TrimPrefix(p.ref.String(), "refs/heads/")
}

// onBranch is head for a change that would be lost without one.
func (r *Repo) onBranch() (position, error) {
	at, err := r.head()
	if err == nil && at.branch() == "" {
		err = refusef("no branch is checked out; switch to one, or create one")
	}
	return at, err
}

// tip gives nil for a reference that does not exist.
func (r *Repo) tip(name plumbing.ReferenceName) (*object.Commit, error) {
	ref, err := r.git.Reference(name, true)
	if errors.Is(err, plumbing.ErrReferenceNotFound) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	return r.git.CommitObject(ref.Hash())
}

func (r *Repo) revision(name string) (*object.Commit, error) {
	hash, err := r.git.ResolveRevision(plumbing.Revision(name))
	if err != nil || strings.Contains(name, "..") {
		return nil, workspace.Missingf("the repository has no branch, tag or commit %q", name)
	}
	return r.git.CommitObject(*hash)
}

func (r *Repo) setTip(name plumbing.ReferenceName, commit *object.Commit) error {
	return r.git.Storer.SetReference(plumbing.NewHashReference(name, commit.Hash))
}

// replaceLocked replaces one of Git's files as the git program does, so that neither loses the other's change.
func (r *Repo) replaceLocked(name string, write func(billy.File) error) error {
	lock, err := r.gitDir.OpenFile(name+".lock", os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	if errors.Is(err, os.ErrExist) {
		return refusef("another Git process is at work; try again, or if there is none remove .git/%s.lock", name)
	} else if err != nil {
		return err
	}
	if err = errors.Join(write(lock), lock.Close()); err == nil {
		err = r.gitDir.Rename(name+".lock", name)
	}
	if err != nil {
		_ = r.gitDir.Remove(name + ".lock") // the first error says more
	}
	return err
}
