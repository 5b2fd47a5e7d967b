package storage

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"io/fs"
	"path"

	"github.com/pkg/sftp"

	"github.com/millrace/millrace/internal/folder"
	"github.com/millrace/millrace/internal/tunnel"
)

// server is an SFTP server.
type server struct {
	login    tunnel.Login
	fromHome bool
}

func (s server) ListFiles(ctx context.Context, at folder.Location, reach folder.Reach) ([]folder.File, error) {
	return folder.ListSFTP(ctx, at, s.login, s.fromHome, reach)
}

func (s server) ReadFile(ctx context.Context, at folder.Location, name string, use func(io.Reader) error) error {
	return folder.WithSFTP(ctx, at, s.login, s.fromHome, func(client *sftp.Client, root string) error {
		file, err := client.Open(path.Join(root, name))
		if err != nil {
			return fmt.Errorf("read %s%s: %w", at, name, err)
		}
		defer file.Close()
		return use(file)
	})
}

func (s server) WriteFile(ctx context.Context, at folder.Location, name string, fill func(io.Writer) error) error {
	return s.upload(ctx, at, name, fill, func(client *sftp.Client, draft, target string) error {
		if _, replaces := client.HasExtension("posix-rename@openssh.com"); replaces {
			return client.PosixRename(draft, target)
		}
		_ = client.Remove(target) // there may be none
		return client.Rename(draft, target)
	})
}

func (s server) CreateFile(ctx context.Context, at folder.Location, name string, fill func(io.Writer) error) error {
	return s.upload(ctx, at, name, fill, func(client *sftp.Client, draft, target string) error {
		move := client.Rename // which the protocol forbids to replace a file
		if _, links := client.HasExtension("hardlink@openssh.com"); links {
			move = client.Link
		}
		err := move(draft, target)
		if err != nil { // which gives no cause
			if _, missing := client.Lstat(target); missing == nil {
				return fs.ErrExist
			}
		}
		return err
	})
}

// upload fills a draft, and has move give it its name.
func (s server) upload(ctx context.Context, at folder.Location, name string, fill func(io.Writer) error, move func(client *sftp.Client, draft, target string) error) error {
	return folder.WithSFTP(ctx, at, s.login, s.fromHome, func(client *sftp.Client, root string) (err error) {
		defer func() {
			if err != nil {
				err = fmt.Errorf("write %s%s: %w", at, name, err)
			}
		}()
		target := path.Join(root, name)
		if err := client.MkdirAll(path.Dir(target)); err != nil {
			return err
		}
		draft := path.Join(path.Dir(target), draftName())
		file, err := client.Create(draft)
		if err != nil {
			return err
		}
		defer func() { _ = client.Remove(draft) }() // a rename leaves none
		if err := cmp.Or(fill(file), file.Close()); err != nil {
			return err
		}
		return move(client, draft, target)
	})
}

func (s server) tidy(ctx context.Context, at folder.Location, subfolder string) error {
	return folder.WithSFTP(ctx, at, s.login, s.fromHome, func(client *sftp.Client, root string) error {
		return removeDrafts(root, subfolder, client.ReadDir, client.Remove)
	})
}

func (s server) DeleteFile(ctx context.Context, at folder.Location, name string) error {
	return folder.WithSFTP(ctx, at, s.login, s.fromHome, func(client *sftp.Client, root string) error {
		return client.Remove(path.Join(root, name))
	})
}
