// Package workspace reads and changes a project's working tree for someone on the network.
//
// No path leads out of the project, into its state or into Git's: project.CheckPath
// judges each, and every access goes through an os.Root in case a link is swapped
// in between. A change names the version that it replaces, and changes take turns,
// so of two that start from one version only the first is made.
package workspace

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"sync"
	"syscall"

	"github.com/millrace/millrace/internal/fault"
	"github.com/millrace/millrace/internal/project"
)

// MaxSize is that of the largest file that is read or written.
const MaxSize = 8 << 20

type missing struct{ error }

func (missing) Is(target error) bool { return target == ErrMissing || target == fs.ErrNotExist }

// Missingf formats an ErrMissing, which is an fs.ErrNotExist too.
func Missingf(format string, args ...any) error { return missing{fmt.Errorf(format, args...)} }

// The refusals, beside fs.ErrExist.
var (
	// ErrMissing is for what a request names, and not for what the server lacks.
	ErrMissing   = errors.New("not found")
	ErrChanged   = errors.New("has changed since it was read")
	ErrNoVersion = errors.New("exists, and no version of it was named")
	ErrTooLarge  = fmt.Errorf("is larger than %d MiB", MaxSize>>20)
)

// Workspace is a project's folder. It is safe for concurrent use.
type Workspace struct {
	Dir string

	turn sync.Mutex
	// versions has a knownVersion for each path that List has met.
	versions sync.Map
}

// File is a file's contents. Its version changes with them.
type File struct {
	Path, Version string
	Contents      []byte
}

func newFile(name string, contents []byte) File {
	sum := sha256.Sum256(contents)
	return File{path.Clean(name), fmt.Sprintf("%x", sum[:12]), contents}
}

// Check refuses a path that is not among the project's files. The file need not exist.
func (w *Workspace) Check(name string) error {
	if path.Clean(name) == "." {
		return fault.Usagef("name a file in the project")
	}
	return (&project.Project{Definitions: w.Dir}).CheckPath(name)
}

// Exclusively does work while nothing else changes the files, in this server or in another.
func (w *Workspace) Exclusively(work func(*os.Root) error) error {
	w.turn.Lock()
	defer w.turn.Unlock()
	root, err := os.OpenRoot(w.Dir)
	if err != nil {
		return err
	}
	defer root.Close()
	if err := os.MkdirAll(filepath.Join(w.Dir, project.StateFolder), 0o700); err != nil {
		return err
	}
	lock, err := os.OpenFile(filepath.Join(w.Dir, project.StateFolder, "files.lock"), os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	defer lock.Close()
	if err := syscall.Flock(int(lock.Fd()), syscall.LOCK_EX); err != nil {
		return fmt.Errorf("lock the project's files: %w", err)
	}
	return work(root)
}

// Read gives a file.
func (w *Workspace) Read(name string) (File, error) {
	if err := w.Check(name); err != nil {
		return File{}, err
	}
	root, err := os.OpenRoot(w.Dir)
	if err != nil {
		return File{}, err
	}
	defer root.Close()
	return read(root, w.follow(name), name)
}

// follow gives the path that a checked name's links lead to, since an os.Root follows no absolute one.
func (w *Workspace) follow(name string) (target string) {
	dir, _ := filepath.EvalSymlinks(w.Dir) // Check has done so
	target, err := filepath.EvalSymlinks(filepath.Join(dir, name))
	if err == nil {
		target, err = filepath.Rel(dir, target)
	}
	if err != nil {
		return path.Clean(name)
	}
	return target
}

var database = regexp.MustCompile(`(?i)\.(duckdb|ddb|db|sqlite3?)([.-](wal|shm))?$`)

// IsDatabase holds for the files that are not opened: closing one would drop the locks that this process holds on it.
func IsDatabase(name string) bool { return database.MatchString(name) }

func read(root *os.Root, target, asked string) (File, error) {
	switch info, err := root.Stat(target); {
	case err != nil:
		return File{}, explain(asked, err)
	case !info.Mode().IsRegular():
		return File{}, fault.Usagef("%s is a folder or a device; name a file", asked)
	case IsDatabase(target):
		return File{}, fault.Usagef("%s is a database; query it instead", asked)
	}
	file, err := root.Open(target)
	if err != nil {
		return File{}, explain(asked, err)
	}
	defer file.Close()
	contents, err := io.ReadAll(io.LimitReader(file, MaxSize+1))
	if len(contents) > MaxSize {
		return File{}, fmt.Errorf("%s %w", asked, ErrTooLarge)
	}
	return newFile(asked, contents), err
}

// explain blames the path, and leaves the server's own folders out.
func explain(name string, err error) error {
	cause, isSystem := errors.AsType[syscall.Errno](err)
	switch {
	case !isSystem:
		return err
	case cause == syscall.ENOENT:
		return Missingf("there is no %s", name)
	case cause == syscall.ENOSPC || cause == syscall.EIO:
		return fmt.Errorf("%s: %w", name, cause)
	}
	return fault.Usagef("%s: %w", name, cause)
}
