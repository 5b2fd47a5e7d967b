package postgres

import (
	"context"
	"fmt"
	"hash/fnv"

	"github.com/millrace/millrace/internal/warehouse"
)

// advisoryKey is the number by which the server knows a lock or a crew.
func advisoryKey(name string) int64 {
	key := fnv.New64a()
	key.Write([]byte("millrace " + name))
	return int64(key.Sum64() >> 1)
}

func (c *conn) TryLock(ctx context.Context, name string) (bool, error) {
	if c.db.evicts { // a process that stands still keeps its connection, and so its lock
		c.Dismiss(ctx, name)
	}
	rows, err := warehouse.Texts(ctx, c, fmt.Sprintf("SELECT pg_catalog.pg_try_advisory_lock(%d)", advisoryKey(name)))
	taken := err == nil && rows[0][0] == "true"
	c.locked = c.locked || taken
	return taken, err
}

// Join implements warehouse.Crewed.
func (c *conn) Join(ctx context.Context, crew string) error {
	c.locked = true
	_, err := c.Exec(ctx, fmt.Sprintf("SELECT pg_catalog.pg_advisory_lock_shared(%d)", advisoryKey(crew)))
	return err
}

// Dismiss implements warehouse.Crewed. If it fails, the caller meets the locks that are left.
func (c *conn) Dismiss(ctx context.Context, crew string) {
	_, _ = c.Exec(ctx, fmt.Sprintf(`SELECT pg_catalog.pg_terminate_backend(pid, 5000) FROM pg_catalog.pg_locks l JOIN pg_catalog.pg_database d ON d.oid = l.database
		WHERE locktype = 'advisory' AND granted AND d.datname = current_database() AND (classid::bigint << 32 | objid::bigint) = %d AND pid <> pg_backend_pid()`, advisoryKey(crew)))
}
