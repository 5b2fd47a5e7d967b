package gitrepo

import (
	"errors"
	"io"
	"maps"
	"slices"
	"sort"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/filemode"
	"github.com/go-git/go-git/v5/plumbing/object"
)

// version is a file as Git has it. The zero value is no file.
type version struct {
	hash plumbing.Hash
	mode filemode.FileMode
}

func (v version) exists() bool { return v != version{} }

// snapshot has files by their paths in the repository.
type snapshot map[string]version

// snapshotOf gives an empty one for nil.
func snapshotOf(commit *object.Commit) (snapshot, error) {
	files := snapshot{}
	if commit == nil {
		return files, nil
	}
	tree, err := commit.Tree()
	if err != nil {
		return nil, err
	}
	return files, files.add("", tree)
}

// add does not use go-git's walker, which takes a missing tree for the end.
func (s snapshot) add(folder string, tree *object.Tree) error {
	for _, entry := range tree.Entries {
		if entry.Mode != filemode.Dir {
			s[folder+entry.Name] = version{entry.Hash, entry.Mode}
			continue
		}
		inner, err := tree.Tree(entry.Name)
		if err == nil {
			err = s.add(folder+entry.Name+"/", inner)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (s snapshot) set(path string, v version) {
	if s[path] = v; !v.exists() {
		delete(s, path)
	}
}

// differences lists the paths at which two snapshots differ, in order.
func (s snapshot) differences(other snapshot) []string {
	paths := slices.AppendSeq(slices.Collect(maps.Keys(s)), maps.Keys(other))
	slices.Sort(paths)
	return slices.DeleteFunc(slices.Compact(paths), func(path string) bool { return s[path] == other[path] })
}

func (r *Repo) store(kind plumbing.ObjectType, encode func(plumbing.EncodedObject) error) (plumbing.Hash, error) {
	stored := r.git.Storer.NewEncodedObject()
	stored.SetType(kind)
	if err := encode(stored); err != nil {
		return plumbing.ZeroHash, err
	}
	return r.git.Storer.SetEncodedObject(stored)
}

func (r *Repo) storeBlob(contents []byte) (plumbing.Hash, error) {
	return r.store(plumbing.BlobObject, func(blob plumbing.EncodedObject) error {
		out, err := blob.Writer()
		if err != nil {
			return err
		}
		_, err = out.Write(contents)
		return errors.Join(err, out.Close())
	})
}

// storeTree stores a snapshot whose blobs are stored.
func (r *Repo) storeTree(files snapshot, folder string) (plumbing.Hash, error) {
	tree, inner := &object.Tree{}, map[string]snapshot{}
	for path, v := range files {
		name, rest, isDeeper := strings.Cut(path, "/")
		if !isDeeper {
			tree.Entries = append(tree.Entries, object.TreeEntry{Name: name, Mode: v.mode, Hash: v.hash})
			continue
		}
		if inner[name] == nil {
			inner[name] = snapshot{}
		}
		inner[name][rest] = v
	}
	for name, within := range inner {
		if files[name].exists() {
			return plumbing.ZeroHash, refusef("%s would be both a file and a folder; rename one, or commit its removal too", folder+name)
		}
		hash, err := r.storeTree(within, folder+name+"/")
		if err != nil {
			return hash, err
		}
		tree.Entries = append(tree.Entries, object.TreeEntry{Name: name, Mode: filemode.Dir, Hash: hash})
	}
	sort.Sort(object.TreeEntrySorter(tree.Entries))
	return r.store(plumbing.TreeObject, tree.Encode)
}

// contents gives nil for no file, and for a submodule.
func (r *Repo) contents(v version) ([]byte, error) {
	if !v.exists() || v.mode == filemode.Submodule {
		return nil, nil
	}
	blob, err := r.git.BlobObject(v.hash)
	if err != nil {
		return nil, err
	}
	in, err := blob.Reader()
	if err != nil {
		return nil, err
	}
	defer in.Close()
	return io.ReadAll(in)
}
