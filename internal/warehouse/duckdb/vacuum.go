package duckdb

import (
	"context"
	"fmt"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/millrace/millrace/internal/dialect"
	"github.com/millrace/millrace/internal/warehouse"
)

// A checkpoint drops deleted rows, and merges small row groups, by writing them again: a few groups for each
// task. Left to itself, DuckDB does that to a whole table as soon as it gains a quarter, while commits wait.
// These are the tasks that one checkpoint may have for each table.
const (
	// usualTasks keeps the small groups, of which each checkpoint makes one, from piling up.
	usualTasks = 1
	// dueTasks is for when more than worthVacuuming of a table's stored rows are deleted ones.
	dueTasks, lastDueTasks = 4, 100
	worthVacuuming         = 0.35
	vacuumLookEvery        = time.Minute
)

// vacuum knows when the tasks were last set, and how many rows statements have written since.
type vacuum struct{ planned, written atomic.Int64 }

func (db *database) noteWritten(ctx context.Context, rows int64) {
	db.vacuum.written.Add(rows)
	if last := db.vacuum.planned.Load(); time.Since(time.Unix(0, last)) > vacuumLookEvery && db.vacuum.planned.CompareAndSwap(last, time.Now().UnixNano()) {
		db.vacuum.written.Store(0)
		db.planVacuum(ctx, usualTasks, dueTasks)
	}
}

// planLastVacuum comes before closing. A large batch has left no small groups to speak of, and its deleted rows are cheaper to drop with the next one's.
func (db *database) planLastVacuum(ctx context.Context) {
	if written := db.vacuum.written.Load(); written >= rowGroup {
		db.planVacuum(ctx, 0, lastDueTasks)
	} else if written > 0 {
		db.planVacuum(ctx, usualTasks, lastDueTasks)
	}
}

func (db *database) planVacuum(ctx context.Context, tasks, ifDue int) {
	c, err := db.connect(ctx, nil)
	if err != nil {
		return
	}
	defer c.Close()
	c.SetThrifty(true)
	if due, err := isVacuumDue(ctx, c); due || err != nil {
		tasks = ifDue
	}
	_ = db.administer(ctx, "SET GLOBAL max_vacuum_tasks = "+strconv.Itoa(tasks)) // else it stays as it is
}

func isVacuumDue(ctx context.Context, c *conn) (bool, error) {
	quote := dialect.DuckDB.Quote
	large, err := warehouse.Texts(ctx, c, fmt.Sprintf("SELECT database_name, schema_name, table_name, estimated_size FROM duckdb_tables() WHERE estimated_size > %d", 2*rowGroup))
	for _, t := range large {
		due, err := warehouse.Texts(ctx, c, fmt.Sprintf("SELECT count(*) < %s * %g FROM %s.%s.%s", t[3], 1-worthVacuuming, quote(t[0]), quote(t[1]), quote(t[2])))
		if err != nil || due[0][0] == "true" {
			return true, err
		}
	}
	return false, err
}
