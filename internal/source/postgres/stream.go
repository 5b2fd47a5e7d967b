package postgres

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/jackc/pglogrepl"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgproto3"

	"github.com/millrace/millrace/internal/change"
	"github.com/millrace/millrace/internal/fault"
	"github.com/millrace/millrace/internal/pgwire"
	"github.com/millrace/millrace/internal/source"
)

const (
	// gatherFor is how long whole transactions wait to be delivered together.
	gatherFor = 25 * time.Millisecond
	// silenceLimit is how long a server that we keep asking may say nothing.
	silenceLimit = 90 * time.Second
	// xlogHeader is a data message's type, two positions and a time.
	xlogHeader     = 25
	noSuchFunction = "42883"
)

var (
	// errArrived ends a stream that has reached its goal.
	errArrived = errors.New("arrived")
	// errNeedsText ends a binary stream at a change that we cannot read, or the server cannot send.
	errNeedsText = errors.New("needs text")
)

func (l *log) Stream(ctx context.Context, request source.Request, emit func(change.Item) error) error {
	from, err := readCheckpoint(request.From)
	if err != nil {
		return err
	}
	d := newDecoder(l, request, from, emit)
	d.binary = l.suitsBinary(request.Wants)
	if err = l.read(ctx, d); errors.Is(err, errNeedsText) {
		d.repeatAsText()
		err = l.read(ctx, d)
	}
	switch code := pgwire.Code(err); {
	case errors.Is(err, errArrived):
		return l.advance(ctx)
	case ctx.Err() != nil:
		return ctx.Err()
	case code == pgwire.UndefinedObject || code == pgwire.NotInPrerequisite || code == "58P01":
		// The slot, the publication or the log is gone; attaching again repairs it.
		return fault.Transient(fmt.Errorf("read slot %s: %w", l.name, err))
	}
	return err
}

// read feeds a decoder over one connection, from the end of the last whole transaction that it has had.
func (l *log) read(ctx context.Context, d *decoder) error {
	if _, err := l.idleSlot(ctx); err != nil {
		return err
	}
	socket := new(pacedReader)
	conn, err := l.connectReplication(ctx, func(r io.Reader) io.Reader {
		socket.Reader = r
		return bufio.NewReaderSize(socket, readBuffer)
	})
	if err != nil {
		return err
	}
	defer conn.PgConn().Conn().Close() // the driver no longer knows the connection's state
	if err := narrow(ctx, conn.PgConn()); err != nil {
		return err
	}
	if err := l.startReplication(ctx, conn, d); err != nil {
		return err
	}
	socket.pause = readPause
	return l.receive(ctx, conn.PgConn(), d)
}

// startReplication asks for protocol 1, which sends only committed transactions, so a large one spills on the server.
func (l *log) startReplication(ctx context.Context, conn *pgx.Conn, d *decoder) error {
	return pgwire.Classify(pglogrepl.StartReplication(ctx, conn.PgConn(), l.name, d.position, pglogrepl.StartReplicationOptions{PluginArgs: []string{
		"proto_version '1'", "publication_names '" + strings.ReplaceAll(quote(l.publication.name), "'", "''") + "'", fmt.Sprintf("binary '%t'", d.binary),
	}}))
}

// suitsBinary reports whether the wanted tables, as they now are, have only types that we can read in binary.
// Printing values is a third of the server's work, but it has no fallback to text for one column.
func (l *log) suitsBinary(wants func(change.Name) bool) bool {
	for _, table := range *l.captured.Load() {
		for i, c := range table.stamp.Columns {
			if _, ok := builtInDecoder(c.Type, table.Columns[i].Type); !ok && !c.Enum && wants(table.Name) {
				return false
			}
		}
	}
	return true
}

func (l *log) receive(ctx context.Context, conn *pgconn.PgConn, d *decoder) error {
	socket := conn.Conn()
	r := &reporter{conn: socket}
	l.mu.Lock()
	l.reporter, r.confirmed = r, l.acknowledged
	l.mu.Unlock()

	var ticker sync.WaitGroup
	ctx, cancel := context.WithCancel(ctx)
	ticker.Go(func() {
		r.tick(ctx)
		_ = socket.SetReadDeadline(time.Now()) // wakes the reader
	})
	err := d.run(ctx, conn.Frontend(), socket, r)
	cancel()
	ticker.Wait()

	l.mu.Lock()
	l.reporter = nil
	l.mu.Unlock()
	sayGoodbye(conn.Frontend(), socket, r)
	return err
}

// sayGoodbye reads on until the server has seen the end of our side, so that it
// has seen our last report too.
func sayGoodbye(frontend *pgproto3.Frontend, socket net.Conn, r *reporter) {
	r.send(&pgproto3.CopyDone{})
	_ = socket.SetReadDeadline(time.Now().Add(time.Second))
	for {
		message, err := frontend.Receive()
		if _, more := message.(*pgproto3.CopyData); err != nil || !more {
			r.send(&pgproto3.Terminate{})
			return
		}
	}
}

// run feeds the decoder. Read deadlines are its timer: one is set when there
// is something to deliver soon, and otherwise to notice a dead server.
func (d *decoder) run(ctx context.Context, frontend *pgproto3.Frontend, socket net.Conn, r *reporter) error {
	if d.tx == nil { // the goal may lie behind us
		if err := d.reach(ctx, d.position, d.time); err != nil {
			return err
		}
	}
	r.report(0, true)
	gathering, rearm, heard := false, true, false
	for {
		if rearm {
			wait := silenceLimit
			if gathering {
				wait = gatherFor
			}
			if err := errors.Join(socket.SetReadDeadline(time.Now().Add(wait)), ctx.Err()); err != nil {
				return pgwire.Classify(err)
			}
			rearm, heard = false, false
		}
		message, err := frontend.Receive()
		if errors.Is(err, os.ErrDeadlineExceeded) && ctx.Err() == nil && (gathering || heard) {
			gathering, rearm = false, true
			if err := d.deliverSoon(ctx); err != nil {
				return err
			}
			continue
		}
		if err != nil {
			return pgwire.Classify(err)
		}
		if heard = true; !r.heard.Load() {
			r.heard.Store(true)
		}
		if err := d.message(ctx, message, r); err != nil {
			return err
		}
		if !gathering && d.undelivered && d.tx == nil {
			gathering, rearm = true, true
		}
	}
}

func (d *decoder) message(ctx context.Context, message pgproto3.BackendMessage, r *reporter) error {
	switch message := message.(type) {
	case *pgproto3.CopyData:
		switch data := message.Data; {
		case len(data) > xlogHeader && data[0] == pglogrepl.XLogDataByteID:
			return d.decode(ctx, be.Uint64(data[1:]), data[xlogHeader:])
		case len(data) > 0 && data[0] == pglogrepl.PrimaryKeepaliveMessageByteID:
			return d.keepalive(ctx, data[1:], r)
		}
		return errMalformed
	case *pgproto3.ErrorResponse:
		if d.binary && message.Code == noSuchFunction { // an array of a type with no binary form, even in a table that we skip
			return errNeedsText
		}
		return pgwire.Classify(pgconn.ErrorResponseToPgError(message))
	case *pgproto3.NoticeResponse:
		if message.Code == pgwire.NotInPrerequisite { // from 18 on, a missing publication is only a warning
			return pgconn.ErrorResponseToPgError((*pgproto3.ErrorResponse)(message))
		}
		return nil
	case *pgproto3.ParameterStatus:
		return nil
	default:
		return fault.Transient(errors.New("the server has ended the stream"))
	}
}

// keepalive moves the position over log that holds nothing for us, so that an
// idle sync does not make the server retain it.
func (d *decoder) keepalive(ctx context.Context, data []byte, r *reporter) error {
	k, err := pglogrepl.ParsePrimaryKeepaliveMessage(data)
	if err != nil {
		return err
	}
	at := k.ServerTime // unprompted, a keepalive means that the log is drained
	if k.ReplyRequested {
		r.report(0, false)
		at = d.time
	}
	if d.tx != nil || k.ServerWALEnd <= d.position {
		return nil
	}
	return d.reach(ctx, k.ServerWALEnd, at)
}
