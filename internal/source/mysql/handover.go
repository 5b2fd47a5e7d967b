package mysql

import (
	"context"
	"errors"
	"math"
	"strconv"
	"time"

	"github.com/millrace/millrace/internal/change"
	"github.com/millrace/millrace/internal/source"
	"github.com/millrace/millrace/internal/source/mysql/binlog"
)

// lockTries is how often we ask for the lock that a table without a key needs.
const lockTries = 20

var errNoExactPlace = errors.New("it has no key, so its copy needs a brief lock, and none was to be had; " +
	"grant LOCK TABLES, end the long transaction that is using it, or give it a primary key")

func (l *log) Snapshot(ctx context.Context, connections int) (source.Snapshot, source.Mark, error) {
	return l.SnapshotOf(ctx, connections, l.captured.Load().names())
}

// handOver places a snapshot in the log: at one place if it can, and else
// between two. The changes between those are applied again, which a key makes
// harmless. A table without a key must have none.
type handOver struct {
	*views
	log             *log
	tables, keyless []change.Name
	// all says that the tables are all that the log carries. Otherwise writes to
	// the rest should not have to wait.
	all bool
}

// SnapshotOf implements source.Selective.
func (l *log) SnapshotOf(ctx context.Context, connections int, tables []change.Name) (_ source.Snapshot, _ source.Mark, err error) {
	captured, h := l.captured.Load(), handOver{log: l}
	for _, name := range tables {
		if t := captured.tables[l.db.fold(name)]; t != nil {
			if h.tables = append(h.tables, name); len(t.key) == 0 {
				h.keyless = append(h.keyless, name)
			}
		}
	}
	h.all = len(h.tables) > 0 && len(h.tables) == len(captured.tables)
	if h.views, err = l.db.newViews(ctx, connections); err != nil {
		return nil, source.Mark{}, err
	}
	suitsKeyless, err := h.place(ctx)
	s, err := h.finish(err)
	if err != nil {
		return nil, source.Mark{}, err
	}
	if !suitsKeyless {
		s.unsuited = map[change.Name]error{}
		for _, name := range h.keyless {
			s.unsuited[name] = errNoExactPlace
		}
	}
	return s, source.Mark{From: l.order(h.from), Until: l.order(h.until), Vendor: map[string]string{"file": h.from.File}}, nil
}

func (h handOver) place(ctx context.Context) (suitsKeyless bool, err error) {
	placed, err := h.openFreely(ctx)
	attempt := func(locks []string, open func(context.Context) error) {
		if !placed && err == nil && len(locks) > 0 {
			placed, err = h.db.whileLocked(ctx, locks, func() error { return open(ctx) })
		}
	}
	if h.all {
		attempt([]string{globalLock}, h.openExactly)
	}
	if len(h.tables) <= mostLockers {
		attempt(tableLocks(h.tables), h.openExactly)
	}
	for try := 0; try < lockTries && len(h.keyless) > 0 && !placed && err == nil; try++ {
		time.Sleep(lockPatience) // for the writes that we have held up
		attempt(tableLocks(h.keyless), h.openOverlapping)
		attempt([]string{globalLock}, h.openExactly)
	}
	if placed || err != nil {
		return placed, err
	}
	err = h.openOverlapping(ctx)
	return h.from == h.until, err
}

// openExactly needs all the tables locked.
func (h handOver) openExactly(ctx context.Context) (err error) {
	if err := h.open(ctx); err != nil {
		return err
	}
	h.from, err = h.db.head(ctx)
	h.until = h.from
	return err
}

func (h handOver) openOverlapping(ctx context.Context) error {
	// The stream runs on meanwhile, and must take care from now.
	h.log.overlapEnd.Store(&binlog.Position{File: strconv.Itoa(math.MaxInt)})
	settled, err := h.openBetween(ctx, settleTimeout)
	if err != nil {
		return err
	}
	if !settled {
		return errUnsettled
	}
	end := h.until
	h.log.overlapEnd.Store(&end)
	return nil
}
