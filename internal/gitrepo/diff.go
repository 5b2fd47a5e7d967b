package gitrepo

import (
	"bytes"
	"strings"
	"unicode/utf8"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/filemode"
	unified "github.com/go-git/go-git/v5/plumbing/format/diff"
	"github.com/go-git/go-git/v5/plumbing/object"
	"github.com/go-git/go-git/v5/utils/diff"
	"github.com/sergi/go-diff/diffmatchpatch"

	"github.com/millrace/millrace/internal/workspace"
)

// The sizes of text that a reply shows: for one file, and in all.
const (
	maxShown      = 1 << 20
	maxShownInAll = 16 << 20
)

// FileDiff has both sides of a change.
type FileDiff struct {
	FileChange
	Before  string `json:"before"`
	After   string `json:"after"`
	Patch   string `json:"patch" doc:"A unified diff"`
	Omitted bool   `json:"omitted,omitempty" doc:"Whether the texts are left out, being binary or too large"`
}

func isText(contents []byte) bool {
	return len(contents) <= maxShown && utf8.Valid(contents) && bytes.IndexByte(contents, 0) < 0
}

// Diff gives what a commit changed, or for a blank revision what is not committed. A name keeps it to that file.
func (r *Repo) Diff(revision, name string) (diffs []FileDiff, _ error) {
	if revision != "" {
		return r.diffCommit(revision, name)
	}
	err := r.inWorktree(func(w *worktree) error {
		at, err := r.head()
		if err != nil {
			return err
		}
		now, err := w.scan(at.files)
		if err == nil {
			diffs, err = r.diffs(at.files, now, name, func(file string) ([]byte, version, error) { return w.read(file, maxShown) })
		}
		return err
	})
	return diffs, err
}

func (r *Repo) diffCommit(revision, name string) ([]FileDiff, error) {
	commit, err := r.revision(revision)
	var parent *object.Commit
	if err == nil && commit.NumParents() > 0 {
		parent, err = commit.Parent(0)
	}
	if err != nil {
		return nil, err
	}
	from, err := snapshotOf(parent)
	if err != nil {
		return nil, err
	}
	to, err := snapshotOf(commit)
	if err != nil {
		return nil, err
	}
	return r.diffs(from, to, name, func(file string) ([]byte, version, error) {
		contents, err := r.contents(to[file])
		return contents, to[file], err
	})
}

func (r *Repo) diffs(from, to snapshot, name string, readAfter func(file string) ([]byte, version, error)) (diffs []FileDiff, _ error) {
	shown := 0
	for _, change := range r.changes(from, to) {
		if name != "" && change.Path != name {
			continue
		}
		file, d := r.prefix+change.Path, FileDiff{FileChange: change, Omitted: true}
		if shown < maxShownInAll && !workspace.IsDatabase(file) {
			before, err := r.contents(from[file])
			if err != nil {
				return nil, err
			}
			after, now, err := readAfter(file)
			if err == nil && isText(before) && isText(after) {
				d.Before, d.After, d.Omitted, shown = string(before), string(after), false, shown+len(before)+len(after)
				d.Patch, err = patch{d, from[file], now}.text()
			}
			if err != nil {
				return nil, err
			}
		}
		diffs = append(diffs, d)
	}
	return diffs, nil
}

// patch, side and chunk are what go-git's encoder asks for.
type patch struct {
	FileDiff
	from, to version
}

func (p patch) text() (string, error) {
	var out strings.Builder
	err := unified.NewUnifiedEncoder(&out, unified.DefaultContextLines).Encode(p)
	return out.String(), err
}

func (p patch) FilePatches() []unified.FilePatch { return []unified.FilePatch{p} }

func (patch) Message() string { return "" }

func (patch) IsBinary() bool { return false }

func (p patch) Files() (from, to unified.File) {
	if p.from.exists() {
		from = side{p.from, p.Path}
	}
	if p.to.exists() {
		to = side{p.to, p.Path}
	}
	return from, to
}

func (p patch) Chunks() (chunks []unified.Chunk) {
	for _, d := range diff.Do(p.Before, p.After) {
		chunks = append(chunks, chunk{d})
	}
	return chunks
}

type side struct {
	version
	path string
}

func (s side) Hash() plumbing.Hash { return s.hash }

func (s side) Mode() filemode.FileMode { return s.mode }

func (s side) Path() string { return s.path }

type chunk struct{ diff diffmatchpatch.Diff }

func (c chunk) Content() string { return c.diff.Text }

func (c chunk) Type() unified.Operation {
	return map[diffmatchpatch.Operation]unified.Operation{diffmatchpatch.DiffInsert: unified.Add, diffmatchpatch.DiffDelete: unified.Delete}[c.diff.Type]
}
