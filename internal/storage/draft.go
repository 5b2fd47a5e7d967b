package storage

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"path/filepath"
	"strings"

	"github.com/millrace/millrace/internal/fault"
	"github.com/millrace/millrace/internal/folder"
)

// DraftPrefix starts the name of a file that is still being written.
const DraftPrefix = ".millrace-draft-"

func draftName() string { return DraftPrefix + rand.Text() }

// drafting is a place that writes through drafts.
type drafting interface {
	tidy(ctx context.Context, at folder.Location, subfolder string) error
}

// Tidy removes the drafts that killed processes left in one subfolder, or with
// "" in f itself. Then it removes that subfolder and those above it, short of f,
// as far as they are empty. A write that is under way there fails, as transient.
func (f Folder) Tidy(ctx context.Context, subfolder string) error {
	if subfolder = path.Clean(subfolder); !filepath.IsLocal(subfolder) {
		return fault.Usagef("%q names no folder inside %s", subfolder, f)
	}
	if place, drafts := f.place().(drafting); drafts {
		if err := place.tidy(ctx, f.at, subfolder); err != nil {
			return fmt.Errorf("tidy %s: %w", f.Sub(subfolder), err)
		}
	}
	return nil
}

// removeDrafts is Tidy on any file system with real folders.
func removeDrafts[Entry interface {
	Name() string
	IsDir() bool
}](root, subfolder string, list func(string) ([]Entry, error), remove func(string) error) error {
	dir := path.Join(root, subfolder)
	entries, err := list(dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), DraftPrefix) && !entry.IsDir() {
			if err := remove(path.Join(dir, entry.Name())); err != nil && !errors.Is(err, fs.ErrNotExist) {
				return err
			}
		}
	}
	for ; subfolder != "."; subfolder = path.Dir(subfolder) {
		// The parent tells a folder from a link to one, which remove would take even if full.
		siblings, _ := list(path.Join(root, path.Dir(subfolder))) // without them, nothing is removed
		for _, entry := range siblings {
			if entry.Name() == path.Base(subfolder) && (!entry.IsDir() || remove(path.Join(root, subfolder)) != nil) {
				return nil //nolint:nilerr // it is not empty
			}
		}
	}
	return nil
}
