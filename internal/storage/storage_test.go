package storage_test

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"testing"

	"github.com/millrace/millrace/internal/fault"
	"github.com/millrace/millrace/internal/storage"
	"github.com/millrace/millrace/internal/storage/storagetest"
	"github.com/millrace/millrace/internal/testserver"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func open(t *testing.T, store storage.Store, url string) storage.Folder {
	t.Helper()
	f, err := store.Folder(url)
	must(t, err)
	return f
}

func overSFTP(t *testing.T) (_ storage.Folder, dir string) {
	server := testserver.StartSFTP(t)
	dir = filepath.Join(server.Home, "lake")
	must(t, errors.Join(os.Mkdir(dir, 0o777), os.Chmod(dir, 0o777))) // the server may run as another user
	return open(t, storage.Store{}, "sftp://"+server.Login+dir+"?ssh_key="+server.Key+"&ssh_passphrase="+server.Passphrase+"&ssh_known_hosts="+server.KnownHosts), dir
}

func TestDisk(t *testing.T) {
	storagetest.Run(t, open(t, storage.Store{Dir: t.TempDir()}, "new/lake"))
}

func TestSFTP(t *testing.T) {
	t.Parallel()
	f, dir := overSFTP(t)
	storagetest.Run(t, f)
	must(t, f.Write(t.Context(), "old/hour/"+storage.DraftPrefix+"X", storagetest.Text("")))
	must(t, f.Tidy(t.Context(), "old/hour"))
	if _, err := os.Stat(filepath.Join(dir, "old")); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("the tidied folder is there: %v", err)
	}
}

func TestSandbox(t *testing.T) {
	dir := t.TempDir()
	f := open(t, storage.Store{Sandbox: &storage.Sandbox{Dir: t.TempDir()}}, dir)
	storagetest.Run(t, f)
	must(t, os.WriteFile(filepath.Join(dir, "real"), nil, 0o600))
	if err := f.Create(t.Context(), "real", storagetest.Text("")); !errors.Is(err, fs.ErrExist) {
		t.Errorf("creating over a real file gave %v", err)
	}
	if got := tree(t, dir); !slices.Equal(got, []string{".", "real"}) {
		t.Errorf("the real folder has %q", got)
	}
}

func tree(t *testing.T, dir string) (paths []string) {
	must(t, fs.WalkDir(os.DirFS(dir), ".", func(path string, _ fs.DirEntry, err error) error {
		paths = append(paths, path)
		return err
	}))
	return paths
}

func TestTidyTakesOnlyDraftsAndEmptyFolders(t *testing.T) {
	const draft = storage.DraftPrefix + "X"
	dir, ctx := t.TempDir(), t.Context()
	f := open(t, storage.Store{}, dir)
	for _, name := range []string{"a/b/c/" + draft, "a/d/" + draft, "a/d/.kept", "a/d/deeper/" + draft, "e/f/" + draft, draft} {
		must(t, f.Write(ctx, name, storagetest.Text("")))
	}
	must(t, errors.Join(os.MkdirAll(filepath.Join(dir, "half/made"), 0o700), os.Symlink("a/d", filepath.Join(dir, "link"))))
	for _, subfolder := range []string{"a/b/c", "a/d/", "half/made/never", "link", "absent", ""} {
		must(t, f.Tidy(ctx, subfolder))
	}
	must(t, f.Sub("e").Tidy(ctx, "f"))
	if got, want := tree(t, dir), []string{".", "a", "a/d", "a/d/.kept", "a/d/deeper", "a/d/deeper/" + draft, "e", "link"}; !slices.Equal(got, want) {
		t.Errorf("left %q, want %q", got, want)
	}
	if err := f.Sub("e").Tidy(ctx, "../a"); !fault.IsUsage(err) {
		t.Errorf("a folder outside gave %v", err)
	}
}

func TestAWriteWhoseDraftIsTidiedAwayMayBeTriedAgain(t *testing.T) {
	f := open(t, storage.Store{}, t.TempDir())
	err := f.Create(t.Context(), "a/file", func(io.Writer) error { return f.Tidy(t.Context(), "a") })
	if !fault.IsTransient(err) || errors.Is(err, fs.ErrNotExist) {
		t.Errorf("got %v", err)
	}
}

func TestTidyingDoesNotDisturbWritesNearby(t *testing.T) {
	f := open(t, storage.Store{}, t.TempDir())
	var writers sync.WaitGroup
	for i := range 4 {
		writers.Go(func() {
			subfolder := fmt.Sprint("shared/", i)
			for range 30 {
				name := subfolder + "/file"
				if err := errors.Join(f.Create(t.Context(), name, storagetest.Text("x")), f.Delete(t.Context(), name), f.Tidy(t.Context(), subfolder)); err != nil {
					t.Error(err)
				}
			}
		})
	}
	writers.Wait()
}

func TestAFileInAFoldersPlaceIsNotTheFileToCreate(t *testing.T) {
	f := open(t, storage.Store{}, t.TempDir())
	must(t, f.Write(t.Context(), "a", storagetest.Text("")))
	if err := f.Create(t.Context(), "a/file", storagetest.Text("")); err == nil || errors.Is(err, fs.ErrExist) {
		t.Errorf("got %v", err)
	}
}
