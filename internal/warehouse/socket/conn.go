package socket

import (
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"net"
	"sync"
	"time"

	"github.com/millrace/millrace/internal/change"
	"github.com/millrace/millrace/internal/warehouse"
)

// patience is how long a guest waits for the holder to confirm a cancellation
// or a close. A suspended holder never would.
const patience = 5 * time.Second

var errBusy = errors.New("the warehouse connection is in the middle of a load or query")

// conn is the guest's side of a session.
type conn struct {
	guest   *guest
	link    *net.UnixConn
	replies *gob.Decoder
	busy    bool  // with a load or a query's rows
	ended   error // why the session is over

	sending  sync.Mutex // cancellations come from another goroutine
	requests *gob.Encoder
}

func (c *conn) send(message any) error {
	c.sending.Lock()
	defer c.sending.Unlock()
	return c.requests.Encode(message)
}

// cancel needs no result: if the socket has failed, the next read does too.
func (c *conn) cancel() { _ = c.send(request{Op: opCancel}) }

// call sends a request and waits for its answer.
func (c *conn) call(ctx context.Context, message any, part func(reply)) (reply, error) {
	if c.ended != nil {
		return reply{}, c.ended
	}
	sent, cancelled := make(chan struct{}), make(chan struct{})
	stop := context.AfterFunc(ctx, func() {
		defer close(cancelled)
		_ = c.link.SetDeadline(time.Now().Add(patience)) // fails only if closed
		<-sent
		c.cancel()
	})
	err := c.send(message)
	close(sent)
	var answer reply
	if err == nil {
		answer, err = c.await(part)
	}
	if !stop() {
		<-cancelled
		_ = c.link.SetDeadline(time.Time{})
	}
	if err != nil {
		c.guest.drop(c.link)
		c.ended = fmt.Errorf("%w (%s)", ErrNoHolder, c.guest.file)
		err = c.ended
	} else {
		err = answer.Failure.unpack()
	}
	if err != nil && ctx.Err() != nil {
		err = ctx.Err()
	}
	return answer, err
}

func (c *conn) await(part func(reply)) (reply, error) {
	for {
		var r reply
		if err := c.replies.Decode(&r); err != nil || !r.More {
			return r, err
		}
		part(r)
	}
}

// start is call for a request that begins a statement or a load.
func (c *conn) start(ctx context.Context, r request, part func(reply)) (reply, error) {
	if err := ctx.Err(); err != nil {
		return reply{}, err
	}
	if c.busy {
		return reply{}, errBusy
	}
	c.busy = true
	defer func() { c.busy = false }()
	return c.call(ctx, r, part)
}

func (c *conn) Exec(ctx context.Context, statement string) (int64, error) {
	answer, err := c.start(ctx, request{Op: opExec, Text: statement}, nil)
	return answer.Count, err
}

func (c *conn) Query(ctx context.Context, query string, emit func([]change.Column, change.Rows) error) ([]change.Column, error) {
	r := request{Op: opQuery, Text: query}
	if emit == nil {
		r.Op = opDescribe
	}
	var refused error
	answer, err := c.start(ctx, r, func(part reply) {
		if refused != nil {
			return // sent before the cancellation arrived
		}
		if refused = ctx.Err(); refused == nil {
			refused = emit(part.Columns, part.Rows)
		}
		if refused != nil {
			c.cancel()
		}
	})
	if refused != nil {
		err = refused
	}
	return answer.Columns, err
}

func (c *conn) TryLock(ctx context.Context, name string) (bool, error) {
	answer, err := c.start(ctx, request{Op: opLock, Text: name}, nil)
	return answer.Taken, err
}

func (c *conn) Load(ctx context.Context, table change.Name, columns []change.Column) (warehouse.Loader, error) {
	if _, err := c.start(ctx, request{Op: opLoad, Table: table, Columns: columns}, nil); err != nil {
		return nil, err
	}
	c.busy = true
	return &loader{ctx: ctx, conn: c}, nil
}

// Close waits for the holder to hang up, which it does after the rollback and
// after freeing the locks. If it cannot be reached, both have happened or will.
func (c *conn) Close() error {
	if c.ended == nil && c.link.SetDeadline(time.Now().Add(patience)) == nil && c.link.CloseWrite() == nil {
		_, _ = io.Copy(io.Discard, c.link)
	}
	c.guest.drop(c.link)
	c.ended = errClosed
	return nil
}

type loader struct {
	ctx    context.Context
	conn   *conn
	closed bool
	err    error
}

func (l *loader) Write(rows change.Rows) error {
	if l.closed {
		return errClosed
	}
	if l.err == nil {
		l.err = l.ctx.Err()
	}
	if l.err == nil {
		_, l.err = l.conn.call(l.ctx, request{Op: opWrite, Rows: rows}, nil)
	}
	return l.err
}

func (l *loader) Close() error {
	if l.closed {
		return l.err
	}
	l.closed, l.conn.busy = true, false
	if l.ctx.Err() != nil {
		l.conn.cancel() // ahead of opFinish, so that the last rows are dropped
	}
	if _, err := l.conn.call(l.ctx, request{Op: opFinish}, nil); l.err == nil {
		l.err = err
	}
	return l.err
}
