package duckdb

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"runtime"
	"sync"

	"github.com/dustin/go-humanize"
	"golang.org/x/sync/semaphore"

	"github.com/millrace/millrace/internal/fault"
	"github.com/millrace/millrace/internal/warehouse"
)

const (
	memoryVariable = "MILLRACE_DUCKDB_MEMORY"
	leastMemory    = 16 * humanize.MByte
	// Each thread buffers rows of its own, so many threads exhaust a small limit.
	memoryPerThread = 100 * humanize.MByte
)

// Unless the user has set it, the limit follows the work.
const (
	// DuckDB keeps each block that it writes until it reaches its limit. Copies and
	// merges never read them again, so while there is no other work, this is the limit.
	thriftyMemory = 176 * humanize.MByte
	// thriftyFlushes is how many loads it has room for at their peak.
	thriftyFlushes = 2
	usualMemory    = 400 * humanize.MByte
	// Scattered deletes pin 8 bytes for each row of their table. A sync may double the limit up to this.
	mostMemory = 8 * usualMemory
)

// errMemory is an ErrStorage.
var errMemory = fmt.Errorf("%w", warehouse.ErrStorage)

// needed has, by its file, the limit that a database has proved to need. A new attempt opens it anew.
var needed sync.Map

// budget is the memory of one database.
type budget struct {
	// isFixed says that the user has set the limit.
	isFixed bool
	threads int
	// flushing has a unit for each of the flushes that may run at once.
	flushing *semaphore.Weighted
	flushes  int64

	mu    sync.Mutex
	limit uint64
}

func newBudget(path string) (*budget, error) {
	setting := os.Getenv(memoryVariable)
	limit, err := humanize.ParseBytes(cmp.Or(setting, fmt.Sprint(usualMemory)))
	if err != nil || limit < leastMemory {
		return nil, fault.Usagef("%s is %q: give a size of 16MB or more, such as 2GB", memoryVariable, setting)
	}
	b := &budget{isFixed: setting != "", limit: limit, threads: min(max(int(limit/memoryPerThread), 1), runtime.GOMAXPROCS(0))}
	if b.flushes = int64(max(b.threads, thriftyFlushes)); !b.isFixed {
		proved, _ := needed.LoadOrStore(path, uint64(thriftyMemory))
		b.limit, _ = proved.(uint64)
		b.flushes = thriftyFlushes
	}
	b.flushing = semaphore.NewWeighted(b.flushes)
	return b, nil
}

// raiseLimit makes the limit at least so high, unless it is fixed, and returns it.
func (db *database) raiseLimit(least uint64) uint64 {
	b := db.budget
	b.mu.Lock()
	defer b.mu.Unlock()
	if !b.isFixed && b.limit < least {
		b.limit = least
		_ = db.administer(context.Background(), fmt.Sprintf("SET GLOBAL memory_limit = '%dB'", least)) // if the database is gone, the next statement says so
	}
	return b.limit
}

// SetThrifty implements warehouse.Embedded.
func (c *conn) SetThrifty(thrifty bool) { c.thrifty, c.retries = thrifty, true }

// withinBudget runs work. If a sync's fails for want of memory, there is more for its next attempt.
func (c *conn) withinBudget(work func() error) error {
	wanted := uint64(usualMemory)
	if c.thrifty {
		wanted = thriftyMemory
	}
	limit := c.db.raiseLimit(wanted)
	switch err := work(); {
	case !errors.Is(err, errMemory):
		return err
	case c.db.budget.isFixed || !c.retries || limit >= mostMemory:
		return fmt.Errorf("%w; raise its memory limit of %s, as in %s=%dGB", err, humanize.Bytes(limit), memoryVariable, 2+2*limit/humanize.GByte)
	}
	needed.Store(c.db.path, c.db.raiseLimit(max(2*limit, usualMemory)))
	return fault.Transient(fmt.Errorf("DuckDB needs more memory than %s", humanize.Bytes(limit)))
}
