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
	defaultMemory  = "400MB"
	leastMemory    = 16 * humanize.MByte
	// Each thread buffers rows of its own, so many threads exhaust a small limit.
	memoryPerThread = 100 * humanize.MByte
	// DuckDB keeps each block that it writes until it reaches its limit. Copies and
	// merges never read them again, so while there is no other work, this is the limit.
	thriftyMemory = 176 * humanize.MByte
	// thriftyFlushes is how many loads it has room for at their peak.
	thriftyFlushes = 2
)

// errMemory is an ErrStorage.
var errMemory = fmt.Errorf("%w", warehouse.ErrStorage)

// hungry has the files for which thriftyMemory has proved too little.
var hungry sync.Map

// budget is the memory of one database.
type budget struct {
	limit   uint64
	threads int
	// flushing has a unit for each load that may flush at once.
	flushing *semaphore.Weighted

	mu        sync.Mutex
	isThrifty bool
}

func memoryLimit() string { return cmp.Or(os.Getenv(memoryVariable), defaultMemory) }

func newBudget(path string) (*budget, error) {
	limit, err := humanize.ParseBytes(memoryLimit())
	if err != nil || limit < leastMemory {
		return nil, fault.Usagef("%s is %q: give a size of 16MB or more, such as 2GB", memoryVariable, memoryLimit())
	}
	_, isHungry := hungry.Load(path)
	b := &budget{limit: limit, threads: min(max(int(limit/memoryPerThread), 1), runtime.GOMAXPROCS(0)), isThrifty: !isHungry && os.Getenv(memoryVariable) == ""}
	b.flushing = semaphore.NewWeighted(b.flushes())
	return b, nil
}

func (b *budget) flushes() int64 {
	if os.Getenv(memoryVariable) == "" {
		return thriftyFlushes
	}
	return int64(max(b.threads, thriftyFlushes))
}

func (b *budget) first() uint64 {
	if b.isThrifty {
		return thriftyMemory
	}
	return b.limit
}

// endThrift raises the limit for good, and reports whether it was low.
func (db *database) endThrift() bool {
	b := db.budget
	b.mu.Lock()
	defer b.mu.Unlock()
	was := b.isThrifty
	if b.isThrifty = false; was {
		_ = db.administer(context.Background(), fmt.Sprintf("SET GLOBAL memory_limit = '%dB'", b.limit)) // if the database is gone, the next statement says so
	}
	return was
}

// SetThrifty implements warehouse.Embedded.
func (c *conn) SetThrifty(thrifty bool) { c.thrifty = thrifty }

// withinBudget runs work. If that fails for want of memory which was only being saved, it may be tried again.
func (c *conn) withinBudget(work func() error) error {
	b := c.db.budget
	if !c.thrifty {
		c.db.endThrift()
	}
	b.mu.Lock()
	wasThrifty := b.isThrifty
	b.mu.Unlock()
	err := work()
	if wasThrifty && errors.Is(err, errMemory) {
		hungry.Store(c.db.path, true)
		c.db.endThrift()
		return fault.Transient(fmt.Errorf("DuckDB needs more memory than the %s that a sync starts with", humanize.Bytes(thriftyMemory)))
	}
	return err
}
