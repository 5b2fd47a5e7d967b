package mysql

import (
	"context"
	"errors"
	"slices"

	"github.com/millrace/millrace/internal/change"
	"github.com/millrace/millrace/internal/source"
)

var errNoExactPlace = errors.New("it has no key, so its copy needs a brief lock, and none was to be had; " +
	"grant LOCK TABLES, end the long transaction that is using it, or give it a primary key")

func (l *log) Snapshot(ctx context.Context, connections int) (source.Snapshot, source.Mark, error) {
	return l.SnapshotOf(ctx, connections, l.captured.Load().names())
}

// SnapshotOf implements source.Selective.
func (l *log) SnapshotOf(ctx context.Context, connections int, tables []change.Name) (source.Snapshot, source.Mark, error) {
	captured := l.captured.Load()
	var logged, keyless []change.Name
	for _, name := range tables {
		if t := captured.tables[l.db.fold(name)]; t != nil {
			if logged = append(logged, name); len(t.key) == 0 {
				keyless = append(keyless, name)
			}
		}
	}
	// Writes to tables that are not being copied need not wait.
	locks := []string{globalLock, tableLock(logged)}
	if len(logged) < len(captured.tables) {
		slices.Reverse(locks)
	}
	if len(keyless) > 0 { // they have no other way, so they are worth a second wait
		locks = append(locks, locks...)
	}
	v, err := l.db.newViews(ctx, connections)
	if err != nil {
		return nil, source.Mark{}, err
	}
	s, err := v.finish(v.place(ctx, locks))
	if err != nil {
		return nil, source.Mark{}, err
	}
	if v.from != v.until {
		s.unsuited = map[change.Name]error{}
		for _, name := range keyless {
			s.unsuited[name] = errNoExactPlace
		}
	}
	return s, source.Mark{From: l.order(v.from), Until: l.order(v.until)}, nil
}

// place opens the views at an exact place in the log if it can, and else between
// two. The changes between those are applied again, which a key makes harmless.
func (v *views) place(ctx context.Context, locks []string) error {
	exact, err := v.openFreely(ctx)
	for _, lock := range locks {
		if exact || err != nil {
			break
		}
		exact, err = v.openLocked(ctx, lock, func() (err error) {
			v.from, err = v.db.head(ctx)
			v.until = v.from
			return err
		})
	}
	if exact || err != nil {
		return err
	}
	settled, err := v.openBetween(ctx, settleTimeout)
	if err == nil && !settled {
		return errUnsettled
	}
	return err
}
