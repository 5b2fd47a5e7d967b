// Package socket lets other processes use a warehouse file that only one
// process can hold. The holder serves warehouse.Conn on a unix socket beside
// the file, in a folder that only its user can enter; the others are guests.
package socket

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"syscall"
)

const (
	socketName = "socket"
	// maxAddress is within the shortest sun_path of any system.
	maxAddress = 100
)

func folderOf(file string) string { return file + ".run" }

// withAddress gives use the socket's address. A path too long for one goes
// through a link, which is needed only to bind or connect.
func withAddress(file string, use func(address string) error) error {
	if address := filepath.Join(folderOf(file), socketName); len(address) <= maxAddress {
		return use(address)
	}
	short, err := os.MkdirTemp("/tmp", "millrace-") // TMPDIR may be long too
	if err != nil {
		return err
	}
	defer os.RemoveAll(short)
	link := filepath.Join(short, "run")
	if err := os.Symlink(folderOf(file), link); err != nil {
		return err
	}
	return use(filepath.Join(link, socketName))
}

func listen(file string) (listener *net.UnixListener, err error) {
	// The caller holds the file, so whatever is there was left by a killed process.
	if err := removeSocket(file); err != nil {
		return nil, err
	}
	if err := os.Mkdir(folderOf(file), 0o700); err != nil {
		return nil, err
	}
	err = withAddress(file, func(address string) (err error) {
		listener, err = net.ListenUnix("unix", &net.UnixAddr{Net: "unix", Name: address})
		return err
	})
	if err != nil {
		return nil, errors.Join(err, removeSocket(file))
	}
	listener.SetUnlinkOnClose(false)
	return listener, nil
}

func removeSocket(file string) error {
	for _, path := range []string{filepath.Join(folderOf(file), socketName), folderOf(file)} {
		if err := os.Remove(path); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}

func dial(ctx context.Context, file string) (conn *net.UnixConn, err error) {
	// In a shared folder, anyone could have made a socket of that name.
	owner, err := ownerOf(folderOf(file))
	if err != nil {
		return nil, err
	}
	if fileOwner, err := ownerOf(file); owner != os.Geteuid() && (err != nil || owner != fileOwner) {
		return nil, fmt.Errorf("%s belongs to another user: %w", folderOf(file), fs.ErrPermission)
	}
	err = withAddress(file, func(address string) (err error) {
		conn, err = new(net.Dialer).DialUnix(ctx, "unix", nil, &net.UnixAddr{Net: "unix", Name: address})
		return err
	})
	return conn, err
}

func ownerOf(path string) (int, error) {
	info, err := os.Lstat(path)
	if err != nil {
		return 0, err
	}
	return int(info.Sys().(*syscall.Stat_t).Uid), nil
}
