package replicate

import (
	"context"
	"errors"

	"golang.org/x/sync/semaphore"

	"github.com/millrace/millrace/internal/change"
	"github.com/millrace/millrace/internal/source"
)

// streamBuffer is how many bytes the stream may read ahead while the sink works.
const streamBuffer = 48 << 20

// stream reads the log in a goroutine of its own. A nil stream delivers nothing.
type stream struct {
	queue  chan delivery
	room   *semaphore.Weighted
	cancel context.CancelFunc
	// finish lets a stream that has reached its goal return.
	finish chan struct{}
	// err is set before queue closes.
	err error
}

type delivery struct {
	item change.Item
	size int64
}

func startStream(ctx context.Context, log source.Log, request source.Request) *stream {
	ctx, cancel := context.WithCancel(ctx)
	s := &stream{queue: make(chan delivery, 1024), room: semaphore.NewWeighted(streamBuffer), cancel: cancel, finish: make(chan struct{})}
	go func() {
		defer close(s.queue)
		s.err = log.Stream(ctx, request, func(item change.Item) error {
			if err := s.send(ctx, item); err != nil {
				return err
			}
			// Waiting keeps the connection open for the last acknowledgement.
			if c, ok := item.(change.Commit); ok && request.Until != "" && c.Next >= request.Until {
				select {
				case <-s.finish:
				case <-ctx.Done():
				}
			}
			return nil
		})
	}()
	return s
}

func (s *stream) send(ctx context.Context, item change.Item) error {
	d := delivery{item: item}
	if batch, ok := item.(*change.Batch); ok {
		d.size = min(int64(batch.Size()), streamBuffer)
	}
	if err := s.room.Acquire(ctx, d.size); err != nil {
		return err
	}
	select {
	case s.queue <- d:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (s *stream) deliveries() <-chan delivery {
	if s == nil {
		return nil
	}
	return s.queue
}

func (s *stream) release(d delivery) { s.room.Release(d.size) }

// failure says why a stream ended before it was told to.
func (s *stream) failure() error {
	if s.err == nil {
		return errors.New("the log ended before its goal")
	}
	return s.err
}

// complete waits for a stream that has delivered its last Commit.
func (s *stream) complete() error {
	close(s.finish)
	<-s.queue
	s.cancel()
	return s.err
}

func (s *stream) stop() {
	s.cancel()
	for range s.queue { //nolint:revive // emptying the queue is the wait
	}
}
