package postgres

import (
	"context"
	"net"
	"sync"
	"sync/atomic"
	"time"

	"github.com/jackc/pglogrepl"
	"github.com/jackc/pgx/v5/pgproto3"

	"github.com/millrace/millrace/internal/change"
)

const (
	// statusEvery is well within the wal_sender_timeout that we set.
	statusEvery = 10 * time.Second
	// trimAbove is how much log a slot may hold needlessly when a run ends.
	trimAbove = 32 << 20
)

// reporter sends the server our position, on a timer too: the reading side may
// be waiting for the sink, and a silent reader is cut off.
type reporter struct {
	mu        sync.Mutex
	conn      net.Conn
	confirmed pglogrepl.LSN
	// heard says that a message has come since the last tick.
	heard atomic.Bool
}

// report raises the confirmed position. Nothing merely received is ever reported.
func (r *reporter) report(confirmed pglogrepl.LSN, wantReply bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.confirmed = max(r.confirmed, confirmed)
	status := []byte{pglogrepl.StandbyStatusUpdateByteID}
	for range 3 { // written, flushed, applied
		status = be.AppendUint64(status, uint64(r.confirmed))
	}
	status = append(be.AppendUint64(status, uint64(time.Now().UnixMicro()-epochMicros)), 0)
	if wantReply {
		status[len(status)-1] = 1
	}
	r.send(&pgproto3.CopyData{Data: status})
}

// send drops errors: the reading side meets a broken connection too.
func (r *reporter) send(message pgproto3.FrontendMessage) {
	if encoded, err := message.Encode(nil); err == nil {
		_ = r.conn.SetWriteDeadline(time.Now().Add(statusEvery))
		_, _ = r.conn.Write(encoded)
	}
}

func (r *reporter) tick(ctx context.Context) {
	ticker := time.NewTicker(statusEvery)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
			r.report(0, !r.heard.Swap(false))
		}
	}
}

func (l *log) Ack(ctx context.Context, upTo change.Checkpoint) error {
	c, err := readCheckpoint(upTo)
	if err != nil {
		return err
	}
	l.mu.Lock()
	news, r := c.LSN > l.acknowledged, l.reporter
	l.acknowledged = max(l.acknowledged, c.LSN)
	if news && r != nil {
		r.report(c.LSN, false)
	}
	l.mu.Unlock()
	if !news || r != nil {
		return nil
	}
	return l.advance(ctx)
}

// advance confirms the acknowledged position without a stream. It also frees
// log that the stream's confirmations did not: the server moves a slot's start
// only one step for each, so a short run would leave its whole backlog retained.
func (l *log) advance(ctx context.Context) error {
	s, err := l.idleSlot(ctx)
	l.mu.Lock()
	target := l.acknowledged
	l.mu.Unlock()
	if err != nil || s.confirmed >= target && s.confirmed-s.restart < trimAbove {
		return err
	}
	var reached string
	return l.db.row(ctx, "SELECT end_lsn::text FROM pg_replication_slot_advance($1, $2::text::pg_lsn)", []any{l.name, max(target, s.confirmed).String()}, &reached)
}
