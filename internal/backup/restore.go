package backup

import (
	"archive/zip"
	"cmp"
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/millrace/millrace/internal/bounded"
	"github.com/millrace/millrace/internal/fault"
	"github.com/millrace/millrace/internal/history"
	"github.com/millrace/millrace/internal/store"
)

// Restored says what Restore has done.
type Restored struct {
	Manifest
	// MovedAside names what was in the way, as it is now called.
	MovedAside []string `json:"movedAside"`
}

// move puts an unpacked file or folder in its place, from which others go with it.
type move struct {
	from, to   string
	companions []string
}

// Restore puts back those of some parts that a backup has. It changes nothing unless the whole
// file can be read and nothing is in use, nor, without force, if anything is in the way.
func (s State) Restore(ctx context.Context, path string, parts []Part, force bool) (r Restored, _ error) {
	dir, err := s.workshop()
	if err != nil {
		return r, err
	}
	defer os.RemoveAll(dir)
	if r.Manifest, err = unpack(path, dir); err != nil {
		return r, err
	}
	if r.Parts = slices.DeleteFunc(r.Parts, func(p Part) bool { return !slices.Contains(parts, p) }); len(r.Parts) == 0 {
		return r, fault.Usagef("%s has none of that; leave out --only", path)
	}
	moves, err := s.plan(dir, r.Manifest)
	if err != nil {
		return r, err
	}
	hasHistory, err := s.checkIdle(ctx)
	if err != nil {
		return r, err
	}
	var inTheWay []string
	if hasHistory = hasHistory && slices.Contains(r.Parts, History); hasHistory {
		inTheWay = append(inTheWay, strings.TrimPrefix(s.Store.String(), "sqlite:"))
	}
	for _, m := range moves {
		if exists(m.to) {
			inTheWay = append(inTheWay, m.to)
		}
	}
	if len(inTheWay) > 0 && !force {
		return r, fault.Usagef("restoring would replace %s; pass --force, which keeps a copy, or choose parts with --only", strings.Join(inTheWay, ", "))
	}
	aside := ".replaced-" + time.Now().UTC().Format("20060102T150405.000")
	r.MovedAside = []string{}
	if slices.Contains(r.Parts, History) {
		if err := s.restoreHistory(ctx, dir, hasHistory, aside, &r); err != nil {
			return r, err
		}
	}
	for _, m := range moves {
		if err := m.make(aside, &r); err != nil {
			return r, err
		}
	}
	return r, nil
}

func unpack(path, dir string) (m Manifest, _ error) {
	archive, err := zip.OpenReader(path)
	if err != nil {
		return m, fault.Usagef("cannot read %s: %w; name a whole file from millrace backup", path, err)
	}
	defer archive.Close()
	if m = manifestOf(archive); m.Version == 0 {
		return m, fault.Usagef("%s is not from millrace backup, or is damaged; name another", path)
	} else if m.Version > version {
		return m, fault.Usagef("%s is in format %d, and this Millrace knows formats up to %d; upgrade Millrace", path, m.Version, version)
	}
	if slices.ContainsFunc(archive.File, func(f *zip.File) bool { return f.Mode()&fs.ModeSymlink != 0 }) {
		return m, fault.Usagef("%s has a link in it, which no backup has; name another", path)
	}
	if err := bounded.CheckRoom(dir, bounded.Unpacked(archive.File)); err != nil {
		return m, fmt.Errorf("cannot unpack %s: %w; make room for %s", path, err, filepath.Dir(dir))
	}
	if err := os.CopyFS(dir, archive); err != nil {
		return m, fmt.Errorf("cannot unpack %s: %w; if it is damaged, name another", path, err)
	}
	return m, filepath.WalkDir(dir, func(file string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		} else if entry.IsDir() {
			return os.Chmod(file, 0o700)
		}
		return os.Chmod(file, 0o600)
	})
}

// manifestOf gives a blank one unless the archive has one that can be read.
func manifestOf(archive fs.FS) (m Manifest) {
	const largest = 1 << 20
	file, err := archive.Open(manifestFile)
	if err != nil {
		return m
	}
	defer file.Close()
	if described, err := bounded.ReadAll(file, largest); err != nil || json.Unmarshal(described, &m) != nil {
		return Manifest{}
	}
	return m
}

func (s State) plan(dir string, m Manifest) (moves []move, _ error) {
	if slices.Contains(m.Parts, Secrets) {
		moves = append(moves, move{from: filepath.Join(dir, string(Secrets)), to: s.folder(string(Secrets)), companions: []string{""}})
	}
	if !slices.Contains(m.Parts, Warehouses) {
		return moves, nil
	}
	for _, environment := range m.Environments {
		at, embedded := s.Embedded[environment]
		if !embedded {
			return nil, fault.Usagef("the backup has a warehouse of %q, which is no environment on DuckDB in this project; put back its millrace.yaml first, or pass --only history,secrets", environment)
		}
		if isHeld(at.Path) {
			return nil, fault.Usagef("%s is in use; stop the server, and any sync or job, first", at.Path)
		}
		moves = append(moves, move{filepath.Join(dir, string(Warehouses), url.PathEscape(environment), mainDatabase), at.Path, []string{"", ".wal", ".databases"}})
	}
	return moves, nil
}

// isHeld reports whether another process has DuckDB's lock on a file.
func isHeld(path string) bool {
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	lock := syscall.Flock_t{Type: syscall.F_WRLCK}
	return syscall.FcntlFlock(file.Fd(), syscall.F_GETLK, &lock) == nil && lock.Type != syscall.F_UNLCK
}

// checkIdle reports whether there is a history to lose. A file that cannot be opened counts as one.
func (s State) checkIdle(ctx context.Context) (hasHistory bool, _ error) {
	isFile := s.Store.Scheme == "sqlite"
	if isFile && !exists(s.Store.Path) {
		return false, nil
	}
	runs, err := history.OpenAt(ctx, s.Store)
	var counts []int
	if err == nil {
		defer runs.Close()
		if err = runs.Settle(ctx); err == nil {
			counts, err = store.Column[int](ctx, runs.DB.Reader, `SELECT CASE WHEN EXISTS (SELECT 1 FROM workers) THEN 2
				WHEN EXISTS (SELECT 1 FROM runs) OR EXISTS (SELECT 1 FROM audit) THEN 1 ELSE 0 END`)
		}
	}
	switch {
	case err != nil && isFile:
		return true, nil
	case err != nil:
		return false, err
	case counts[0] == 2:
		return false, fault.Usagef("a server or a job is using the history; stop it first, and if it was killed, wait until its lease has run out")
	}
	return counts[0] == 1, nil
}

func (s State) restoreHistory(ctx context.Context, dir string, keepOld bool, aside string, r *Restored) error {
	from := inFile(filepath.Join(dir, historyFile))
	// What was under way may have ended since, so none of it runs again by itself.
	settle := func(tx *sql.Tx) error {
		_, err := tx.ExecContext(ctx, `UPDATE runs SET status = 'cancelled', message = 'it had not ended when the backup was made', variables = NULL, finished = $1
			WHERE status IN ('queued', 'running')`, r.Created.UnixMicro())
		if err == nil {
			_, err = tx.ExecContext(ctx, `UPDATE steps SET status = 'failed', finished = $1 WHERE status = 'running'`, r.Created.UnixMicro())
		}
		return err
	}
	if s.Store.Scheme == "sqlite" {
		settled := filepath.Join(dir, "settled.db")
		if err := transfer(ctx, from, inFile(settled), settle); err != nil {
			return err
		}
		return move{settled, s.Store.Path, []string{"", "-wal", "-shm"}}.make(aside, r)
	}
	if old := history.Path(s.Project.Dir) + aside; keepOld {
		if err := copyStore(ctx, s.Store, old); err != nil {
			return err
		}
		r.MovedAside = append(r.MovedAside, old)
	}
	return transfer(ctx, from, s.Store, settle)
}

func (m move) make(aside string, r *Restored) error {
	if exists(m.to) {
		r.MovedAside = append(r.MovedAside, m.to+aside)
	}
	for _, suffix := range m.companions {
		if !exists(m.to + suffix) {
			continue
		}
		if err := os.Rename(m.to+suffix, m.to+aside+suffix); err != nil {
			return err
		}
	}
	err := os.MkdirAll(filepath.Dir(m.to), 0o700)
	for _, suffix := range m.companions {
		if err == nil && exists(m.from+suffix) {
			err = put(m.from+suffix, m.to+suffix)
		}
	}
	return err
}

// put moves a file or a folder, perhaps to another disk.
func put(from, to string) error {
	if err := os.Rename(from, to); !errors.Is(err, syscall.EXDEV) {
		return err
	}
	beside, err := os.MkdirTemp(filepath.Dir(to), ".backup")
	if err != nil {
		return err
	}
	defer os.RemoveAll(beside)
	// CopyFS takes a folder, so the one thing is put in its own.
	alone := from + ".alone"
	if err := cmp.Or(os.Mkdir(alone, 0o700), os.Rename(from, filepath.Join(alone, "it")), os.CopyFS(beside, os.DirFS(alone))); err != nil {
		return err
	}
	return os.Rename(filepath.Join(beside, "it"), to)
}
