package folder

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"time"
)

// File is an entry of a folder.
type File struct {
	// Path is relative to the folder, with slashes. A subfolder's ends in one.
	Path     string
	Size     int64
	Modified time.Time
	// Tag changes with the contents even if size and time do not. It may be blank.
	Tag string
}

// Reach says which files a listing takes in.
type Reach struct {
	// Depth is the number of levels of subfolders, or Unlimited.
	Depth int
	// SkipHidden leaves out files and subfolders whose names start with a dot.
	SkipHidden bool
	// Prefix is how their paths start. It has no slash.
	Prefix string
}

// Unlimited is the Depth that reaches every subfolder.
const Unlimited = -1

func (r Reach) includes(path string) bool {
	hidden := strings.Contains("/"+path, "/.")
	return strings.HasPrefix(path, r.Prefix) && (!r.SkipHidden || !hidden) && (r.Depth == Unlimited || strings.Count(path, "/") <= r.Depth)
}

// Walk returns the files within reach, in byte order of their paths. It calls
// read with "" and then with the Path of each subfolder that read has given.
func Walk(ctx context.Context, reach Reach, read func(subfolder string) ([]File, error)) ([]File, error) {
	var files []File
	for unread := []string{""}; len(unread) > 0; unread = unread[1:] {
		if ctx.Err() != nil {
			return nil, context.Cause(ctx)
		}
		entries, err := read(unread[0])
		if err != nil {
			return nil, err
		}
		for _, entry := range entries {
			switch {
			case !reach.includes(entry.Path):
			case strings.HasSuffix(entry.Path, "/"):
				unread = append(unread, entry.Path)
			default:
				files = append(files, entry)
			}
		}
	}
	slices.SortFunc(files, func(a, b File) int { return strings.Compare(a.Path, b.Path) })
	return files, nil
}

// ListLocal lists a folder on this machine.
func ListLocal(ctx context.Context, at Location, reach Reach) ([]File, error) {
	return walkDisk(ctx, localDisk{}, at, at.Path, reach)
}

// disk is a file system with real folders and links.
type disk interface {
	ReadDir(path string) ([]fs.FileInfo, error)
	Stat(path string) (fs.FileInfo, error)
}

// walkDisk follows links to files but not links to folders, which may loop.
func walkDisk(ctx context.Context, d disk, at Location, root string, reach Reach) ([]File, error) {
	return Walk(ctx, reach, func(subfolder string) (entries []File, err error) {
		infos, err := d.ReadDir(path.Join(root, subfolder))
		if subfolder != "" && errors.Is(err, fs.ErrNotExist) {
			return nil, nil // removed since its parent was read
		}
		if err != nil {
			if inner := new(fs.PathError); errors.As(err, &inner) {
				err = inner.Err
			}
			return nil, fmt.Errorf("cannot list the folder %s%s: %w; check its path and permissions", at, subfolder, err)
		}
		for _, info := range infos {
			name := subfolder + info.Name()
			if info.IsDir() {
				entries = append(entries, File{Path: name + "/"})
				continue
			}
			if info.Mode()&fs.ModeSymlink != 0 {
				if target, err := d.Stat(path.Join(root, name)); err == nil {
					info = target
				}
			}
			if info.Mode().IsRegular() {
				entries = append(entries, File{Path: name, Size: info.Size(), Modified: info.ModTime(), Tag: tagOf(info)})
			}
		}
		return entries, nil
	})
}

type localDisk struct{}

func (localDisk) Stat(path string) (fs.FileInfo, error) { return os.Stat(path) }

func (localDisk) ReadDir(path string) ([]fs.FileInfo, error) {
	dir, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer dir.Close()
	return dir.Readdir(0)
}
