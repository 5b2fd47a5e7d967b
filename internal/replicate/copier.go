package replicate

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/millrace/millrace/internal/change"
	"github.com/millrace/millrace/internal/checksum"
	"github.com/millrace/millrace/internal/sink"
	"github.com/millrace/millrace/internal/source"
)

// progressEvery spaces the reports of one table's progress.
const progressEvery = 100 * time.Millisecond

// copyTables loads a round's copies over a capped number of connections, and
// sends an event as each ends. It touches nothing that the attempt changes.
func (e *ends) copyTables(ctx context.Context, snapshot source.Snapshot, copies []*tableCopy, events chan<- roundEvent) {
	defer snapshot.Close()
	// Small tables first: more of them are safe if the copy is interrupted.
	slices.SortStableFunc(copies, func(a, b *tableCopy) int { return cmp.Compare(a.source.Bytes, b.source.Bytes) })
	var workers errgroup.Group
	workers.SetLimit(e.connections())
	limit := &throttle{rate: e.ReadRate, began: time.Now()}
	for _, c := range copies {
		l := &loading{ends: e, copy: c, began: time.Now(), events: events}
		loads, err := e.loadsOf(ctx, snapshot, c, limit)
		if err != nil || len(loads) == 0 {
			l.end(err)
			continue
		}
		queues := queuesOf(loads, e.connections())
		l.left = len(queues)
		for _, queue := range queues {
			workers.Go(func() error {
				l.load(ctx, queue)
				return nil
			})
		}
	}
	_ = workers.Wait() // errors travel as events
}

// queue has parts that go to one target. A sink pays for each load, so one takes part after part.
type queue struct {
	target sink.Copy
	parts  chan load
}

// queuesOf lists each target's queue once for each connection that can work on it.
func queuesOf(loads []load, connections int) (queues []queue) {
	parts := map[sink.Copy]chan load{}
	for _, one := range loads {
		if parts[one.target] == nil {
			parts[one.target] = make(chan load, len(loads))
		}
		if parts[one.target] <- one; len(parts[one.target]) <= connections {
			queues = append(queues, queue{one.target, parts[one.target]})
		}
	}
	for _, waiting := range parts {
		close(waiting)
	}
	return queues
}

// loading is one table's parts under way.
type loading struct {
	*ends
	copy   *tableCopy
	began  time.Time
	events chan<- roundEvent
	rows   atomic.Int64
	failed atomic.Bool

	mu       sync.Mutex
	left     int
	err      error
	sum      checksum.Sum
	reported time.Time
}

func (l *loading) load(ctx context.Context, q queue) {
	var err error
	if one, more := <-q.parts; more && !l.failed.Load() {
		err = q.target.Load(ctx, func(emit func(change.Rows) error) error {
			for ; more && !l.failed.Load(); one, more = <-q.parts {
				if err := l.read(ctx, one, emit); err != nil {
					return err
				}
			}
			return nil
		})
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if err != nil && !l.failed.Swap(true) {
		l.err = err
	}
	if l.left--; l.left == 0 {
		l.end(l.err)
	}
}

func (l *loading) read(ctx context.Context, one load, emit func(change.Rows) error) error {
	return one.part(ctx, func(rows change.Rows) error {
		if !one.aside {
			l.count(rows.Len())
		}
		if err := emit(rows); err != nil || !l.copy.summed {
			return err
		}
		l.addUp(rows)
		return nil
	})
}

// addUp lets verify tell a damaged replica from one that is merely older than
// its source, where no log can.
func (l *loading) addUp(rows change.Rows) {
	if viewer, ok := l.sink.(sink.Viewer); ok {
		viewer.Blank(rows)
	}
	var (
		hasher checksum.Hasher
		sum    checksum.Sum
	)
	for i := range rows.Len() {
		_, row := hasher.Row(rows, i)
		sum.Add(row)
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.sum.Merge(sum)
}

func (l *loading) count(rows int) {
	l.rows.Add(int64(rows))
	l.mu.Lock()
	defer l.mu.Unlock()
	if time.Since(l.reported) >= progressEvery {
		l.reported = time.Now()
		l.report(false)
	}
}

func (l *loading) report(done bool) {
	if l.Observer != nil {
		source := l.copy.source
		if l.copy.poll != nil {
			source.Rows = 0 // only some are read
		}
		l.Observer.Progress(Progress{Table: source.Name.String(), Rows: l.rows.Load(), Total: source.Rows, Elapsed: time.Since(l.began), Done: done})
	}
}

func (l *loading) end(err error) {
	if idle := l.resumable && l.copy.poll != nil && l.reported.IsZero(); !idle {
		l.report(true)
	}
	l.events <- roundEvent{copy: l.copy, copied: copied{rows: l.rows.Load(), took: time.Since(l.began), sum: l.sum, err: err}}
}
