package files

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"sync"

	"github.com/zeebo/xxh3"

	"github.com/millrace/millrace/internal/change"
	"github.com/millrace/millrace/internal/datafile"
	"github.com/millrace/millrace/internal/fault"
	"github.com/millrace/millrace/internal/source"
)

// mostRejects bounds memory. So many say that the file is read in the wrong way.
const mostRejects = 100_000

// load makes the rows of a plan's pieces.
type load struct {
	*Source
	plan    *plan
	columns []change.Column
	// key has the places of its columns, and winners the one record that counts for each key.
	key     []int
	winners map[xxh3.Uint128]position

	rejectsMu sync.Mutex
	rejects   []change.Reject
}

// position is a record's piece, and its number there.
type position struct {
	piece  int32
	record uint32
}

// findWinners reads the pieces to learn which record has each key last, or in mode append first.
func (l *load) findWinners(ctx context.Context, pieces []*piece) (repeats int, _ error) {
	for _, name := range l.plan.ask.Key {
		at := change.IndexOf(l.columns, name)
		if at < 0 {
			return 0, fault.Usagef("the files have no key column %s%s", name, fault.Suggest(name, change.Names(l.columns)))
		}
		l.key = append(l.key, at)
	}
	l.winners = map[xxh3.Uint128]position{}
	for i, p := range pieces {
		b := l.newBatch(p, func(change.Rows) error { return nil })
		b.admit = func(key xxh3.Uint128, record int64) bool {
			_, repeated := l.winners[key]
			if repeated {
				repeats++
			}
			if !repeated || l.plan.ask.Mode != modeAppend {
				l.winners[key] = position{int32(i), uint32(record)}
			}
			return true
		}
		if err := l.read(ctx, p, b, func(change.Reject) error { return nil }); err != nil {
			return 0, err
		}
	}
	return repeats, nil
}

func (l *load) emit(ctx context.Context, index int, p *piece, emit func(change.Rows) error) error {
	b := l.newBatch(p, emit)
	b.admit = func(key xxh3.Uint128, record int64) bool {
		return l.winners[key] == position{int32(index), uint32(record)}
	}
	return l.read(ctx, p, b, l.reject)
}

func (l *load) reject(r change.Reject) error {
	l.rejectsMu.Lock()
	defer l.rejectsMu.Unlock()
	if l.rejects = append(l.rejects, r); len(l.rejects) > mostRejects {
		return fmt.Errorf("more than %d rows are bad, the first at %s: %s", mostRejects, l.rejects[0].Place, l.rejects[0].Reason)
	}
	return nil
}

func (l *load) rejected() []change.Reject {
	l.rejectsMu.Lock()
	defer l.rejectsMu.Unlock()
	return l.rejects
}

// read goes through the records that the survey saw, and makes sure that they are the same.
func (l *load) read(ctx context.Context, p *piece, b *batch, reject func(change.Reject) error) error {
	var refused, emitErr error
	changed := false
	err := l.scan(ctx, p.member, l.plan.ask.Hidden, func(sc *scan) error {
		for sc.records < p.records {
			row, bad, err := sc.next()
			if err != nil {
				return err
			}
			if sc.records <= p.skip || refused != nil {
				continue
			}
			if bad == nil {
				bad = b.add(sc, row)
			}
			switch {
			case bad == nil:
				emitErr = b.flushIfFull()
			case l.set.RejectBadRows:
				emitErr = reject(change.Reject{Place: fmt.Sprintf("%s:%d", p.member, bad.Line), Reason: bad.Reason, Text: bad.Text})
			default: // unless the rest shows that the file has changed
				refused = blame(p.member, l.refuse(bad))
			}
			if emitErr != nil {
				return emitErr
			}
		}
		changed = sc.sum() != p.digest
		return nil
	})
	_, isBadRow := errors.AsType[*datafile.RowError](err)
	switch {
	case emitErr != nil:
		return emitErr
	case changed, isBadRow, fault.IsUsage(err), errors.Is(err, fs.ErrNotExist), err == io.EOF: //nolint:errorlint // a cut connection's error may wrap one
		l.forget(p)
		return fmt.Errorf("%s changed while it was read: %w", p.member, source.ErrOvertaken)
	case err != nil:
		return blame(p.member, cmp.Or(context.Cause(ctx), err))
	case refused != nil:
		return refused
	}
	// Where the table is to equal the files, the start of one must not replace it.
	if !keepsRows(l.plan.ask) && p.folder.HasGrown(p.File.File) {
		return fmt.Errorf("%s is still being written: %w", p.member, source.ErrOvertaken)
	}
	return b.flush()
}

func (l *load) forget(p *piece) {
	l.mu.Lock()
	defer l.mu.Unlock()
	maps.DeleteFunc(l.surveys, func(key surveyKey, _ *survey) bool { return key.place == p.place() })
}
