// Package storage lists, reads and writes the data files that a job names,
// wherever the environment has them: on this machine, in a bucket, on an SFTP
// server or on the web. It imports no cloud library.
//
// A file that is written appears whole or not at all, and is durable. The error
// for a missing file wraps fs.ErrNotExist, which that for a missing bucket does
// not. An outage is fault.Transient, and a write that ends in one may have
// taken effect.
package storage

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/millrace/millrace/internal/bounded"
	"github.com/millrace/millrace/internal/cloud"
	"github.com/millrace/millrace/internal/fault"
	"github.com/millrace/millrace/internal/folder"
	"github.com/millrace/millrace/internal/tunnel"
)

// Store is one environment's view of the files.
type Store struct {
	// Dir is where relative paths start.
	Dir     string
	Buckets Map
	Cloud   cloud.Client
	Sandbox *Sandbox
}

// Folder is a folder of a Store. It prints as the job named it.
type Folder struct {
	// Login and FromHome are for SFTP, as in folder.WithSFTP.
	Login    tunnel.Login
	FromHome bool

	store     Store
	named, at folder.Location
	// root is the local folder that stands for a bucket, if one does.
	root string
	held cloud.Files
}

// Folder finds the folder that a path or a URL names.
func (s Store) Folder(text string) (Folder, error) {
	named, err := folder.Parse(text, s.Dir)
	if err != nil {
		return Folder{}, err
	}
	target, root, err := s.Buckets.redirect(named.String())
	if err != nil || target == "" {
		return s.At(named), err
	}
	at, err := folder.Parse(target, s.Dir)
	return Folder{store: s, named: named, at: at, root: root}, err
}

// At is the folder at a location, whatever the environment maps.
func (s Store) At(at folder.Location) Folder { return Folder{store: s, named: at, at: at} }

// Split finds the folder of a path or URL that may go on with a file's name,
// or the start of one.
func (s Store) Split(text string) (_ Folder, name string, _ error) {
	text = strings.TrimSpace(text)
	whole, err := s.Folder(text)
	isTop := whole.named.Scheme != folder.Local && strings.Trim(whole.named.Path, "/") == ""
	if err != nil || isTop || strings.HasSuffix(text, "/") || s.Buckets.has(whole.String()) || whole.named.Scheme == folder.Local && isFolder(whole.at.Path) {
		return whole, "", err
	}
	path := strings.TrimSuffix(whole.named.Path, "/")
	name = path[strings.LastIndex(path, "/")+1:]
	parent := whole.named
	if parent.Path = strings.TrimSuffix(path, name); whole.named.String() == whole.at.String() {
		return s.At(parent), name, nil
	}
	f, err := s.Folder(parent.String())
	return f, name, err
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

func (f Folder) String() string { return f.named.String() }

// Key is a file's path from the top of its bucket or file system.
func (f Folder) Key(name string) string {
	if f.named.Path == "" {
		return name
	}
	return strings.TrimSuffix(f.named.Path, "/") + "/" + name
}

// URL names a file for people and for the record: a local one from the project.
func (f Folder) URL(name string) string {
	return strings.TrimPrefix(f.String()+name, f.store.Dir+"/")
}

// Sub is a folder below f, by a path with slashes. It shares f's Hold.
func (f Folder) Sub(subfolder string) Folder {
	f.named, f.at = f.named.Sub(subfolder), f.at.Sub(subfolder)
	return f
}

// Hold returns the folder in a form that is cheap to use many times, from any
// number of goroutines: a bucket is opened at its first use and stays open until
// release. The credentials are read once, so hold it anew after a failure.
func (f Folder) Hold() (_ Folder, release func()) {
	if f.held != nil || f.store.Cloud == nil {
		return f, func() {}
	}
	f.held, release = f.store.Cloud.Hold()
	return f, release
}

// place is the kind of storage that has the folder.
func (f Folder) place() cloud.Files {
	switch sandbox := f.store.Sandbox; {
	case f.at.Scheme == folder.Local && sandbox != nil:
		return sandbox
	case f.at.Scheme == folder.Local:
		return disk{}
	case sandbox != nil:
		return cloud.Refusing{Err: offline(f.String())}
	case f.at.Scheme == folder.SFTP:
		return server{f.Login, f.FromHome}
	case f.held != nil:
		return f.held
	}
	return f.store.Cloud
}

// advise adds the way to run without a cloud.
func (f Folder) advise(err error) error {
	if errors.Is(err, cloud.ErrLite) {
		return fmt.Errorf("%w, or map %s to a folder under buckets: in millrace.yaml", err, f)
	}
	return err
}

// List returns the files in order of path.
func (f Folder) List(ctx context.Context, reach folder.Reach) ([]folder.File, error) {
	files, err := f.place().ListFiles(ctx, f.at, reach)
	if errors.Is(err, fs.ErrNotExist) && f.root != "" && isFolder(f.root) {
		return nil, nil // as in the bucket that it stands for
	}
	return files, f.advise(err)
}

// Read gives use the contents of a file.
func (f Folder) Read(ctx context.Context, name string, use func(io.Reader) error) error {
	return f.advise(f.place().ReadFile(ctx, f.at, name, use))
}

// HasGrown reports whether a file is longer than it was listed. Only a local one
// can be seen while it is written.
func (f Folder) HasGrown(file folder.File) bool {
	if _, local := f.place().(disk); !local {
		return false
	}
	info, err := os.Stat(filepath.Join(f.at.Path, file.Path))
	return err == nil && info.Size() > file.Size
}

// Write makes or replaces a file, and the folders above it, unless fill fails.
func (f Folder) Write(ctx context.Context, name string, fill func(io.Writer) error) error {
	if err := f.CheckName(name); err != nil {
		return err
	}
	return f.advise(f.place().WriteFile(ctx, f.at, name, fill))
}

// Create is Write for a file that is not there. Of any number of callers one
// succeeds, and the others' errors wrap fs.ErrExist.
func (f Folder) Create(ctx context.Context, name string, fill func(io.Writer) error) error {
	if err := f.CheckName(name); err != nil {
		return err
	}
	return f.advise(f.place().CreateFile(ctx, f.at, name, fill))
}

// ProveCreate finds out a store that ignores Create's condition. It tries to
// create a small file that is there, with its own contents, so nothing is lost
// if the store gives way.
func (f Folder) ProveCreate(ctx context.Context, name string) error {
	var contents bytes.Buffer
	if err := f.Read(ctx, name, func(in io.Reader) error { _, err := contents.ReadFrom(in); return err }); err != nil {
		return err
	}
	switch err := f.Create(ctx, name, FillWith(contents.Bytes())); {
	case errors.Is(err, fs.ErrExist):
		return nil
	case err != nil:
		return err
	}
	return fault.Usagef("%s replaced %s when told to write it only if absent, so two writers could undo each other's work there; "+
		"use a store, or a version of it, that honours conditional writes", f, name)
}

// FillWith is the fill for a file whose contents are at hand.
func FillWith(contents []byte) func(io.Writer) error {
	return func(out io.Writer) error {
		_, err := out.Write(contents)
		return err
	}
}

// CheckRoom fails if files of some size are known not to fit, as only a local folder can tell.
func (f Folder) CheckRoom(size uint64) error {
	if _, local := f.place().(disk); !local {
		return nil
	}
	return bounded.CheckRoom(f.at.Path, size)
}

// CheckName fails for a name that Write would refuse.
func (f Folder) CheckName(name string) error {
	if !filepath.IsLocal(name) || strings.HasSuffix(name, "/") {
		return fault.Usagef("%q names no file inside %s", name, f)
	}
	return nil
}

// Delete removes a file.
func (f Folder) Delete(ctx context.Context, name string) error {
	return f.advise(f.place().DeleteFile(ctx, f.at, name))
}
