package duckdb

import (
	"context"
	"slices"
	"sync"

	capi "github.com/duckdb/duckdb-go-bindings"

	"github.com/millrace/millrace/internal/change"
	"github.com/millrace/millrace/internal/sqltext"
)

// conn implements warehouse.Conn.
type conn struct {
	db *database

	// mu turns misuse into an error, where C would corrupt memory.
	mu      sync.Mutex
	session *session // nil once closed
	loader  *loader  // the load under way
	// unordered says that a large load has left the session free to reorder rows.
	unordered bool
	// thrifty is as in warehouse.Embedded, and retries says that the caller is one that uses that.
	thrifty, retries bool
}

// use runs work with the session to itself, on behalf of a loader or of none.
func (c *conn) use(ctx context.Context, by *loader, work func() error) error {
	if !c.mu.TryLock() {
		return errBusy
	}
	defer c.mu.Unlock()
	switch {
	case c.session == nil:
		return errClosed
	case c.loader != by:
		return errBusy
	}
	return c.withinBudget(func() error { return c.session.interruptible(ctx, work) })
}

// run runs a statement of the caller's.
func (c *conn) run(ctx context.Context, statement string, assisted bool, read func(*capi.Result) error) error {
	return c.use(ctx, nil, func() error {
		if command, ok := parseDatabaseCommand(statement); ok {
			return c.db.manage(ctx, command)
		}
		// In an aborted transaction this fails, as all but ROLLBACK will.
		if c.unordered && c.session.exec("RESET SESSION preserve_insertion_order") == nil {
			c.unordered = false
		}
		if assisted {
			defer c.db.workers.assist()()
		}
		return c.session.run(statement, read)
	})
}

func (c *conn) Exec(ctx context.Context, statement string) (rows int64, err error) {
	returning := sync.OnceValue(func() bool {
		return slices.ContainsFunc(sqltext.Code(statement), func(t sqltext.Token) bool { return t.Is("RETURNING") })
	})
	count := func(result *capi.Result) error {
		counts := capi.ResultReturnType(*result) == capi.ResultTypeChangedRows
		return eachChunk(result, func(chunk capi.DataChunk) error {
			switch size := int(capi.DataChunkGetSize(chunk)); {
			case counts:
				for _, n := range slots[int64](capi.DataChunkGetVector(chunk, 0), size) {
					rows += n
				}
			case returning():
				rows += int64(size)
			}
			return nil
		})
	}
	if err = c.run(ctx, statement, true, count); rows > 0 {
		c.db.noteWritten(ctx, rows)
	}
	return rows, err
}

func (c *conn) Query(ctx context.Context, query string, emit func([]change.Column, change.Rows) error) (columns []change.Column, err error) {
	stream := func(result *capi.Result) error {
		r, err := newReader(c.db, result)
		if err != nil {
			return err
		}
		defer r.close()
		columns = r.columns
		return eachChunk(result, func(chunk capi.DataChunk) error {
			if err := ctx.Err(); err != nil || emit == nil {
				return err
			}
			rows, err := r.read(chunk)
			if err != nil {
				return err
			}
			return emit(columns, rows)
		})
	}
	// A plain scan outruns its reader, which would then spin while a worker waits for it.
	err = c.run(ctx, query, !c.thrifty, stream)
	return columns, err
}

func (c *conn) TryLock(ctx context.Context, name string) (taken bool, err error) {
	err = c.use(ctx, nil, func() error {
		taken = c.db.tryLock(c, name)
		return nil
	})
	return taken, err
}

func (c *conn) Close() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.session == nil {
		return nil
	}
	if c.loader != nil {
		c.loader.free()
	}
	c.session.close()
	c.session = nil
	// Locks go after the rollback, so that their next owner meets no conflict.
	c.db.forget(c)
	return nil
}
