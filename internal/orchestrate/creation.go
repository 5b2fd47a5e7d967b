package orchestrate

import (
	"context"
	"sync"

	"github.com/millrace/millrace/internal/change"
)

// creating has a lock for each name under which something is being created.
// IF NOT EXISTS is not enough: when parallel steps try it, all but one fail.
var creating sync.Map

// OneAtATime runs create while no other step does for the same name.
func OneAtATime(ctx context.Context, name change.Name, create func() error) error {
	done := make(chan struct{})
	for {
		other, taken := creating.LoadOrStore(name, done)
		if !taken {
			break
		}
		select {
		case <-other.(chan struct{}):
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	defer close(done)
	defer creating.Delete(name)
	return create()
}
