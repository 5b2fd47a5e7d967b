package storage

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/millrace/millrace/internal/folder"
)

// Sandbox lets a test's job read local files, and see its own changes to them,
// while they stay as they are. Nothing else is within its reach.
type Sandbox struct {
	// Dir takes the files that are written.
	Dir string
	// hidden has the paths of the files that were written over or deleted.
	hidden sync.Map
}

// ErrOffline is how a Sandbox refuses everything else.
var ErrOffline = errors.New("a test does not reach")

func offline(what string) error {
	return fmt.Errorf("%w %s: map it to a folder under buckets in millrace.yaml, or skip or allow the step", ErrOffline, what)
}

func (s *Sandbox) shadow(at folder.Location) folder.Location {
	return folder.Location{Scheme: folder.Local, Path: filepath.Join(s.Dir, at.Path)}
}

func (s *Sandbox) hides(at folder.Location, name string) bool {
	_, hidden := s.hidden.Load(filepath.Join(at.Path, name))
	return hidden
}

// ListFiles merges the real folder with what was written to it.
func (s *Sandbox) ListFiles(ctx context.Context, at folder.Location, reach folder.Reach) ([]folder.File, error) {
	written, noneWritten := folder.ListLocal(ctx, s.shadow(at), reach)
	files, err := folder.ListLocal(ctx, at, reach)
	if err != nil && (noneWritten != nil || !errors.Is(err, fs.ErrNotExist)) {
		return nil, err
	}
	files = append(slices.DeleteFunc(files, func(f folder.File) bool { return s.hides(at, f.Path) }), written...)
	slices.SortFunc(files, func(a, b folder.File) int { return strings.Compare(a.Path, b.Path) })
	return files, nil
}

// ReadFile prefers what was written.
func (s *Sandbox) ReadFile(ctx context.Context, at folder.Location, name string, use func(io.Reader) error) error {
	if s.hides(at, name) {
		at = s.shadow(at)
	}
	return disk{}.ReadFile(ctx, at, name, use)
}

// WriteFile writes below Dir.
func (s *Sandbox) WriteFile(ctx context.Context, at folder.Location, name string, fill func(io.Writer) error) error {
	err := disk{}.WriteFile(ctx, s.shadow(at), name, fill)
	if err == nil {
		s.hidden.Store(filepath.Join(at.Path, name), true)
	}
	return err
}

// CreateFile writes below Dir, unless the file is in either place.
func (s *Sandbox) CreateFile(ctx context.Context, at folder.Location, name string, fill func(io.Writer) error) error {
	path := filepath.Join(at.Path, name)
	if _, err := os.Lstat(path); err == nil && !s.hides(at, name) {
		return fmt.Errorf("create %s: %w", path, fs.ErrExist)
	}
	err := disk{}.CreateFile(ctx, s.shadow(at), name, fill)
	if err == nil {
		s.hidden.Store(path, true)
	}
	return err
}

// DeleteFile only hides a real file.
func (s *Sandbox) DeleteFile(ctx context.Context, at folder.Location, name string) error {
	path := filepath.Join(at.Path, name)
	if _, written := s.hidden.Swap(path, true); written {
		return disk{}.DeleteFile(ctx, s.shadow(at), name)
	}
	_, err := os.Lstat(path)
	return err
}
