package mysql

import (
	"context"
	"crypto/rand"
	"hash/crc32"
	"sync/atomic"
	"time"

	"github.com/millrace/millrace/internal/change"
	"github.com/millrace/millrace/internal/source"
	"github.com/millrace/millrace/internal/source/mysql/binlog"
)

// log is a source.Log. The server keeps nothing for its readers, so there is
// nothing to create, acknowledge or drop.
type log struct {
	db       *database
	reader   source.Reader
	serverID uint32
	captured atomic.Pointer[capture]
	// overlapEnd is where the changes end that a snapshot may have already.
	overlapEnd atomic.Pointer[binlog.Position]
	// epoch and moves lead every order. They are set by Attach.
	epoch uint32
	moves uint64
}

func (db *database) Log(reader source.Reader) source.Log { return db.newLog(reader) }

func (db *database) newLog(reader source.Reader) *log {
	// The top bit keeps clear of the small ids that people give their servers.
	l := &log{db: db, reader: reader, serverID: crc32.ChecksumIEEE([]byte(reader.ID)) | 1<<31}
	l.captured.Store(new(capture))
	l.overlapEnd.Store(new(binlog.Position))
	return l
}

func (l *log) order(at binlog.Position) change.Order {
	return change.NewOrder(l.epoch, l.moves, at.Number(), at.Offset)
}

func (l *log) Attach(ctx context.Context, from change.Checkpoint, epoch uint32) (start source.Start, err error) {
	var c checkpoint
	if from != "" {
		if c, err = readCheckpoint(from); err != nil {
			return start, err
		}
		if c, start.Gap, err = l.db.locate(ctx, c); err != nil {
			return start, err
		}
	}
	if from == "" || start.Gap != "" {
		if c, err = l.db.present(ctx); err != nil {
			return start, err
		}
		epoch, start.Time = epoch+1, time.Now().UTC()
	}
	l.epoch, l.moves = epoch, c.Moves
	h, err := unpackHistory(l.db, c.History)
	if err == nil {
		_, err = h.reconcile(ctx, l.captured.Load(), c.Position)
	}
	if err != nil {
		return start, err
	}
	c.History = h.pack()
	start.Epoch, start.Checkpoint, start.Next = epoch, c.stored(), l.order(c.Position)
	return start, nil
}

func (l *log) Head(ctx context.Context) (change.Order, error) {
	head, err := l.db.head(ctx)
	return l.order(head), err
}

// Fork implements source.Forker.
func (l *log) Fork(ctx context.Context, epoch uint32, tables []change.Table) (source.Log, []source.Coverage, error) {
	c, err := readCheckpoint(l.reader.At)
	if err == nil {
		c, _, err = l.db.locate(ctx, c)
	}
	if err != nil {
		return nil, nil, err
	}
	fork := l.db.newLog(source.Reader{ID: rand.Text()})
	fork.epoch, fork.moves = epoch, c.Moves
	coverages, err := fork.Capture(ctx, tables)
	return fork, coverages, err
}

func (l *log) Ack(context.Context, change.Checkpoint) error { return nil }
func (l *log) Objects(context.Context) ([]string, error)    { return nil, nil }
func (l *log) Drop(context.Context) error                   { return nil }
func (l *log) Close() error                                 { return nil }
