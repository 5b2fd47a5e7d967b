package loading

import (
	"archive/zip"
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/millrace/millrace/internal/bounded"
	"github.com/millrace/millrace/internal/spill"
)

// largestUnpacked is for all of an archive's files, wherever they go.
const largestUnpacked = 256 << 30

// unpack copies the archive to disk, since its index is at the end.
func (t *transfer) unpack(ctx context.Context, contents io.Reader) error {
	spool, err := spill.File("zip")
	if err != nil {
		return err
	}
	defer spool.Close()
	defer context.AfterFunc(ctx, func() { _ = spool.Close() })() // which ends the reading
	size, err := io.Copy(spool, contents)
	if err != nil {
		return fmt.Errorf("copy %s: %w", t.source, err)
	}
	archive, err := zip.NewReader(spool, size)
	if err != nil {
		return fmt.Errorf("unpack %s: %w; check unpackZipFile", t.source, err)
	}
	files := slices.DeleteFunc(archive.File, func(f *zip.File) bool { return !f.Mode().IsRegular() || strings.HasPrefix(f.Name, "__MACOSX/") })
	if len(files) == 0 {
		return fmt.Errorf("%s holds no file", t.source)
	}
	if err := t.checkArchive(files); err != nil {
		return cmp.Or(context.Cause(ctx), fmt.Errorf("unpack %s: %w", t.source, err))
	}
	chosen := ""
	if len(files) == 1 {
		chosen = t.s.Text("targetObjectName")
	}
	for _, file := range files {
		entry, err := file.Open()
		if err != nil {
			return fmt.Errorf("unpack %s from %s: %w", file.Name, t.source, err)
		}
		if err := cmp.Or(t.write(ctx, chosen, file.Name, entry), entry.Close()); err != nil {
			return err
		}
	}
	return nil
}

// checkArchive finds what would stop the unpacking midway, before any file is written.
func (t *transfer) checkArchive(files []*zip.File) error {
	size := bounded.Unpacked(files)
	if size > largestUnpacked {
		return fmt.Errorf("it unpacks to more than %d GiB; split it, or unpack it in a script", largestUnpacked>>30)
	}
	if err := t.target.CheckRoom(size); err != nil && !t.s.Flag("gzipData") {
		return fmt.Errorf("%w; make room for %s, or set gzipData", err, t.target)
	}
	if len(files) == 1 {
		return nil // it appears whole or not at all
	}
	for _, file := range files {
		if err := t.target.CheckName(file.Name); err != nil {
			return err
		}
		if err := readThrough(file); err != nil {
			return fmt.Errorf("%s: %w", file.Name, err)
		}
	}
	return nil
}

// readThrough has package zip compare a file with its declared size and checksum.
func readThrough(file *zip.File) error {
	entry, err := file.Open()
	if err != nil {
		return err
	}
	_, err = io.Copy(io.Discard, entry)
	return cmp.Or(err, entry.Close())
}
