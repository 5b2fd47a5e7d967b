package changefile

import (
	"context"
	"iter"
	"sync"
)

const (
	// A store answers slowly and many at once, so small files are fetched well ahead.
	mostAhead      = 16
	mostBytesAhead = 8 << 20
)

// readAhead yields the results of count reads in order, and ends after the first error.
func readAhead[T any](ctx context.Context, count int, size func(i int) int64, read func(ctx context.Context, i int) (T, error)) iter.Seq2[T, error] {
	type result struct {
		value T
		err   error
	}
	return func(yield func(T, error) bool) {
		var readers sync.WaitGroup
		defer readers.Wait()
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		var queue []chan result
		var bytes int64
		for i, next := 0, 0; i < count; i++ {
			for ; next < count && (next == i || next-i < mostAhead && bytes+size(next) <= mostBytesAhead); next++ {
				done, n := make(chan result, 1), next
				queue, bytes = append(queue, done), bytes+size(n)
				readers.Go(func() {
					value, err := read(ctx, n)
					done <- result{value, err}
				})
			}
			r := <-queue[0]
			queue, bytes = queue[1:], bytes-size(i)
			if !yield(r.value, r.err) || r.err != nil {
				return
			}
		}
	}
}
