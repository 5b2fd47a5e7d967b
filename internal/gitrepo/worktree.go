package gitrepo

import (
	"errors"
	"io"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"strings"
	"time"

	"github.com/go-git/go-billy/v5/util"
	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/filemode"
	"github.com/go-git/go-git/v5/plumbing/format/gitignore"
	"github.com/go-git/go-git/v5/plumbing/format/index"

	"github.com/millrace/millrace/internal/project"
)

// worktree is the project's folder while no one else changes it. Its paths are the repository's.
type worktree struct {
	*Repo
	root  *os.Root
	index *index.Index
	// staged is the index by path, as it was at indexed.
	staged  map[string]*index.Entry
	indexed time.Time
}

func (r *Repo) inWorktree(work func(*worktree) error) error {
	return r.files.Exclusively(func(root *os.Root) error {
		w := &worktree{Repo: r, root: root}
		if err := w.readIndex(); err != nil {
			return err
		}
		return work(w)
	})
}

func (w *worktree) readIndex() (err error) {
	if info, err := w.gitDir.Stat("index"); err == nil {
		w.indexed = info.ModTime()
	}
	if w.index, err = w.git.Storer.Index(); err != nil {
		return refusef("Git's index cannot be read: %w; use the git program", err)
	}
	w.staged = map[string]*index.Entry{}
	for _, entry := range w.index.Entries {
		w.staged[entry.Name] = entry
	}
	return nil
}

// name takes a path that own has accepted.
func (w *worktree) name(path string) string { return strings.TrimPrefix(path, w.prefix) }

// blocker gives what stands in the place of one of a path's folders, or "". Git follows no link.
func (w *worktree) blocker(file string) string {
	name := w.name(file)
	for i, c := range name {
		if c != '/' {
			continue
		}
		if info, err := w.root.Lstat(name[:i]); err == nil && !info.IsDir() {
			return w.prefix + name[:i]
		}
	}
	return ""
}

// open gives a file's contents as Git would store them, or nil if there is no such file.
func (w *worktree) open(file string) (io.ReadCloser, fs.FileInfo, error) {
	info, err := w.root.Lstat(w.name(file))
	switch {
	case errors.Is(err, fs.ErrNotExist) || w.blocker(file) != "":
		return nil, nil, nil
	case err != nil:
		return nil, nil, err
	case info.Mode()&fs.ModeSymlink != 0:
		target, err := w.root.Readlink(w.name(file))
		return io.NopCloser(strings.NewReader(target)), info, err
	case !info.Mode().IsRegular():
		return nil, nil, nil
	}
	in, err := w.root.Open(w.name(file))
	if err != nil {
		return nil, nil, err
	}
	return in, info, nil
}

// current hashes a file, unless the index vouches for it.
func (w *worktree) current(file string) (version, error) {
	if known := w.staged[file]; known != nil {
		info, err := w.root.Lstat(w.name(file))
		if known.SkipWorktree || err == nil && info.ModTime().Equal(known.ModifiedAt) && info.Size() == int64(known.Size) && info.ModTime().Before(w.indexed) && modeOf(info) == known.Mode {
			return version{known.Hash, known.Mode}, nil
		}
	}
	in, info, err := w.open(file)
	if in == nil || err != nil {
		return version{}, err
	}
	defer in.Close()
	hasher := plumbing.NewHasher(plumbing.BlobObject, info.Size())
	_, err = io.Copy(hasher, in)
	return version{hasher.Sum(), modeOf(info)}, err
}

func modeOf(info fs.FileInfo) filemode.FileMode {
	mode, _ := filemode.NewFromOSFileMode(info.Mode()) // that of a device is no file's
	return mode
}

// unhashed stands for the version of a new file, which may be large and need not be read.
var unhashed = version{mode: filemode.Regular}

// scan gives the committed files as they are now, and the new ones that are not ignored.
func (w *worktree) scan(committed snapshot) (snapshot, error) {
	now := maps.Clone(committed)
	for file := range w.staged { // it may have been added against .gitignore
		now[file] = committed[file]
	}
	for file, was := range now {
		var err error
		if _, isOwn := w.own(file); isOwn && was.mode != filemode.Submodule {
			was, err = w.current(file)
		}
		if now.set(file, was); err != nil {
			return nil, err
		}
	}
	exclude, _ := util.ReadFile(w.gitDir, "info/exclude") // there may be none
	ignored := patternsIn(exclude, nil)
	folders := strings.Split(w.prefix, "/")
	for depth := range len(folders) - 1 {
		above, _ := os.ReadFile(filepath.Join(w.top, path.Join(folders[:depth]...), ".gitignore"))
		ignored = append(ignored, patternsIn(above, folders[:depth])...)
	}
	return now, fs.WalkDir(w.root.FS(), ".", func(name string, entry fs.DirEntry, unreadable error) error {
		parts := strings.Split(path.Join(w.prefix, name), "/")
		if name == "." {
			parts = folders[:len(folders)-1]
		}
		passed := unreadable != nil || name != "." && (!project.IsOpen(name) || gitignore.NewMatcher(ignored).Match(parts, entry.IsDir()))
		if entry == nil || !entry.IsDir() {
			if !passed && !now[w.prefix+name].exists() && entry.Type()&^fs.ModeSymlink == 0 {
				now[w.prefix+name] = unhashed
			}
			return nil
		}
		if _, err := w.root.Lstat(name + "/.git"); passed || err == nil && name != "." { // a repository of its own
			return fs.SkipDir
		}
		own, _ := w.root.ReadFile(name + "/.gitignore")
		ignored = append(ignored, patternsIn(own, parts)...)
		return nil
	})
}

func patternsIn(text []byte, folder []string) (patterns []gitignore.Pattern) {
	for line := range strings.Lines(string(text)) {
		if line = strings.TrimRight(line, "\r\n"); strings.TrimSpace(line) != "" && !strings.HasPrefix(line, "#") {
			patterns = append(patterns, gitignore.ParsePattern(line, folder))
		}
	}
	return patterns
}
