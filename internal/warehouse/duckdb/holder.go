package duckdb

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"

	"github.com/millrace/millrace/internal/dialect"
	"github.com/millrace/millrace/internal/warehouse"
	"github.com/millrace/millrace/internal/warehouse/socket"
)

// held has the files that this process holds, by path. DuckDB's file lock
// keeps out other processes only, and closing any descriptor of the file drops
// it: so the file is never opened twice here, by DuckDB or by us.
var held = struct {
	sync.Mutex
	files map[string]*heldFile
}{files: map[string]*heldFile{}}

type heldFile struct {
	db       *database
	server   *socket.Server // nil where the file system has no sockets
	users    int            // zero while the file is being released
	released chan struct{}  // closed after that
}

// hold opens the file in this process, or shares it if it is open already.
func hold(ctx context.Context, path string) (warehouse.Warehouse, error) {
	held.Lock()
	file := held.files[path]
	if file != nil && file.users == 0 {
		held.Unlock()
		select {
		case <-file.released:
			return hold(ctx, path)
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
	defer held.Unlock()
	if file == nil {
		db, err := openDatabase(ctx, path)
		if err != nil {
			return nil, err
		}
		file = &heldFile{db: db, released: make(chan struct{})}
		// Without a socket this process still works; others find the file held.
		file.server, _ = socket.Serve(path, func(ctx context.Context) (warehouse.Conn, error) { return asConn(db.connect(ctx, nil)) })
		held.files[path] = file
	}
	file.users++
	return &holder{db: file.db, release: sync.OnceValue(func() error { return file.release(ctx) })}, nil
}

func (f *heldFile) release(ctx context.Context) error {
	held.Lock()
	f.users--
	last := f.users == 0
	held.Unlock()
	if !last {
		return nil
	}
	var err error
	if f.server != nil {
		err = f.server.Close(ctx)
	}
	err = errors.Join(err, f.db.close())
	held.Lock()
	delete(held.files, f.db.path)
	held.Unlock()
	close(f.released)
	return err
}

// holder is one Open of a file that this process holds.
type holder struct {
	db      *database
	release func() error
	closed  atomic.Bool
}

func (h *holder) Dialect() *dialect.Dialect { return dialect.DuckDB }

func (h *holder) Connect(ctx context.Context) (warehouse.Conn, error) {
	if h.closed.Load() {
		return nil, errClosed
	}
	return asConn(h.db.connect(ctx, h))
}

func (h *holder) Close() error {
	h.closed.Store(true)
	h.db.disconnect(h)
	return h.release()
}

// asConn keeps a nil pointer from becoming a Conn that is not nil.
func asConn(c *conn, err error) (warehouse.Conn, error) {
	if err != nil {
		return nil, err
	}
	return c, nil
}
