package replicate

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/millrace/millrace/internal/fault"
	"github.com/millrace/millrace/internal/source"
)

// ceilingEvery is how often the retained log is measured against the ceiling.
const ceilingEvery = 2 * time.Second

var errOverCeiling = fault.Transient(errors.New("the source retains too much log"))

func (c *Config) isOverCeiling(b source.Backlog) bool {
	return c.MaxRetainedLog > 0 && b.Retained > c.MaxRetainedLog
}

func (r *run) giveUpLog(ctx context.Context, log source.Log, b source.Backlog) error {
	r.warn(source.Problem{Message: fmt.Sprintf("the source retains %s of log for this sync, above maxRetainedLog; giving up its place in the log, so all tables are copied again",
		humanize.IBytes(uint64(b.Retained)))})
	return log.Drop(ctx)
}

// underCeiling runs an attempt while a connection of its own watches the
// retained log, which grows just when the attempt is stuck or cannot start.
func (r *run) underCeiling(ctx context.Context, attempt func(context.Context) error) error {
	if r.MaxRetainedLog == 0 || !r.usesLog() {
		return attempt(ctx)
	}
	e := &ends{Sync: r.Sync}
	defer e.close()
	var watcher sync.WaitGroup
	working, stop := context.WithCancelCause(ctx)
	ended := make(chan struct{})
	watcher.Go(func() {
		for {
			// Errors pass: the attempt meets them too, and reports them.
			_ = r.enforceCeiling(ctx, e, func() { stop(errOverCeiling) })
			select {
			case <-ended:
				return
			case <-time.After(ceilingEvery):
			}
		}
	})
	err := attempt(working)
	close(ended)
	watcher.Wait()
	if cause := context.Cause(working); errors.Is(cause, errOverCeiling) {
		err = cause
	}
	stop(nil)
	return err
}

func (r *run) enforceCeiling(ctx context.Context, e *ends, stopAttempt func()) error {
	reader := r.reader.Load()
	if reader == nil {
		return nil
	}
	if e.source == nil {
		if err := e.openSource(ctx); err != nil {
			return err
		}
	}
	logged, ok := e.source.(source.Logged)
	if !ok {
		return nil
	}
	log := logged.Log(*reader)
	defer log.Close()
	backlog, err := log.Backlog(ctx, reader.At)
	if err != nil || !r.isOverCeiling(backlog) {
		return err
	}
	stopAttempt()
	return r.giveUpLog(ctx, log, backlog)
}
