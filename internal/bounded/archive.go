package bounded

import (
	"archive/zip"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"path/filepath"
	"syscall"
)

// Unpacked is the size that files of an archive declare. Package zip fails a
// file that goes on past its own, so they cannot unpack to more.
func Unpacked(files []*zip.File) (size uint64) {
	for _, file := range files {
		size += min(file.UncompressedSize64, math.MaxUint64-size)
	}
	return size
}

// CheckRoom fails if the disk of a folder, which need not exist yet, is known to have less free than size.
func CheckRoom(dir string, size uint64) error {
	var disk syscall.Statfs_t
	err := syscall.Statfs(dir, &disk)
	if parent := filepath.Dir(dir); errors.Is(err, fs.ErrNotExist) && parent != dir {
		return CheckRoom(parent, size)
	}
	// Some mounts of remote storage report no blocks at all.
	if free := disk.Bavail * uint64(disk.Bsize); err == nil && disk.Blocks > 0 && size > free {
		return fmt.Errorf("it takes %d MiB, and its disk has %d MiB free", (size-1)>>20+1, free>>20)
	}
	return nil
}
