package duckdb

import (
	"cmp"
	"context"
	"fmt"
	"runtime"

	capi "github.com/duckdb/duckdb-go-bindings"

	"github.com/millrace/millrace/internal/change"
	"github.com/millrace/millrace/internal/dialect"
	"github.com/millrace/millrace/internal/warehouse"
)

const (
	// rowGroup is the rows that DuckDB compresses and writes as one. Flushing
	// exactly so many sends them straight to the file.
	rowGroup = 122_880
	// flushBytes bounds what the appender buffers when rows are wide.
	flushBytes = 48 << 20
	// A flush pins up to half a megabyte for each column, so loads of more
	// columns than this take turns.
	wideTable = 64
	// Rows of more bytes than this need more than thriftyMemory.
	wideRow = 8 << 10
)

// loader feeds DuckDB's appender whole chunks.
type loader struct {
	ctx      context.Context
	conn     *conn
	columns  []change.Column
	appender capi.Appender
	chunk    capi.DataChunk
	capacity int // of the chunk, in rows

	pendingRows, pendingBytes int // since the last flush
	err                       error
}

func (c *conn) Load(ctx context.Context, table change.Name, columns []change.Column) (warehouse.Loader, error) {
	l := &loader{ctx: ctx, conn: c, columns: columns, capacity: int(capi.VectorSize())}
	c.thrifty = c.thrifty && len(columns) <= wideTable
	if err := c.use(ctx, nil, func() error { return l.start(table) }); err != nil {
		return nil, err
	}
	return l, nil
}

func (l *loader) start(table change.Name) error {
	catalog, schema := cmp.Or(table.Database, dialect.DuckDBCatalog), table.Schema
	if schema == "" {
		catalog, schema = "temp", "main"
	}
	if capi.AppenderCreateExt(l.conn.session.handle, catalog, schema, table.Table, &l.appender) == capi.StateError {
		defer capi.AppenderDestroy(&l.appender)
		return appenderError(l.appender)
	}
	if have := int(capi.AppenderColumnCount(l.appender)); have != len(l.columns) {
		capi.AppenderDestroy(&l.appender)
		return fmt.Errorf("table %s has %d columns, not the %d being loaded", table, have, len(l.columns))
	}
	// By name: a column that was added later lies behind those listed after it.
	for _, column := range l.columns {
		if capi.AppenderAddColumn(l.appender, column.Name) == capi.StateError {
			defer capi.AppenderDestroy(&l.appender)
			return appenderError(l.appender)
		}
	}
	types := make([]capi.LogicalType, len(l.columns))
	for i, column := range l.columns {
		types[i] = logicalType(column.Type)
	}
	defer destroyTypes(types)
	l.chunk = capi.CreateDataChunk(types)
	l.conn.loader = l
	return nil
}

func (l *loader) Write(rows change.Rows) error {
	if l.err == nil {
		l.conn.thrifty = l.conn.thrifty && rows.Size() <= max(rows.Len(), 1)*wideRow
		l.err = l.conn.use(l.ctx, l, func() error { return l.write(rows) })
	}
	return l.err
}

func (l *loader) write(rows change.Rows) error {
	total := rows.Len()
	if total == 0 {
		return nil
	}
	if err := l.checkShape(rows); err != nil {
		return err
	}
	rowSize := rows.Size() / total
	for from := 0; from < total; {
		n := min(total-from, l.capacity, rowGroup-l.pendingRows)
		if err := l.appendChunk(rows, from, from+n); err != nil {
			return err
		}
		from += n
		l.pendingRows += n
		l.pendingBytes += n * rowSize
		if l.pendingRows == rowGroup || l.pendingBytes >= flushBytes {
			if err := l.flushLarge(); err != nil {
				return err
			}
		}
	}
	return nil
}

// checkShape guards the chunk's memory, which is laid out for the columns.
func (l *loader) checkShape(rows change.Rows) error {
	if len(rows) != len(l.columns) {
		return fmt.Errorf("rows of %d columns in a load of %d", len(rows), len(l.columns))
	}
	for i, column := range l.columns {
		if v := &rows[i]; v.Type.Plain() != column.Type.Plain() || v.Len() != rows.Len() {
			return fmt.Errorf("column %s needs %d values of %s, not %d of %s", column.Name, rows.Len(), column.Type, v.Len(), v.Type)
		}
	}
	return nil
}

func (l *loader) appendChunk(rows change.Rows, from, to int) error {
	var pins runtime.Pinner
	defer pins.Unpin()
	defer capi.DataChunkReset(l.chunk)
	for i := range rows {
		if err := fill(capi.DataChunkGetVector(l.chunk, capi.IdxT(i)), &rows[i], from, to, &pins); err != nil {
			return fmt.Errorf("column %s: %w", l.columns[i].Name, err)
		}
	}
	capi.DataChunkSetSize(l.chunk, capi.IdxT(to-from))
	if capi.AppendDataChunk(l.appender, l.chunk) == capi.StateError {
		return appenderError(l.appender)
	}
	return nil
}

// flushLarge takes DuckDB's plain insert. The one that keeps order stages each
// flush apart and then copies it, a fifth more work.
func (l *loader) flushLarge() error {
	if !l.conn.unordered {
		l.conn.unordered = true
		if err := l.conn.session.exec("SET SESSION preserve_insertion_order = false"); err != nil {
			return err
		}
	}
	return l.flush()
}

func (l *loader) flush() error {
	l.pendingRows, l.pendingBytes = 0, 0
	b, turns := l.conn.db.budget, int64(1)
	if len(l.columns) > wideTable {
		turns = b.flushes
	}
	if err := b.flushing.Acquire(l.ctx, turns); err != nil {
		return err
	}
	defer b.flushing.Release(turns)
	if capi.AppenderFlush(l.appender) == capi.StateError {
		return appenderError(l.appender)
	}
	return nil
}

func (l *loader) Close() error {
	if l.appender.Ptr == nil {
		return l.err
	}
	if l.err == nil {
		l.err = l.conn.use(l.ctx, l, l.flush)
	}
	l.conn.mu.Lock()
	defer l.conn.mu.Unlock()
	if l.conn.loader == l {
		l.release()
	}
	return l.err
}

// free abandons a load whose connection is closing.
func (l *loader) free() {
	l.err = errClosed
	l.release()
}

// release drops the rows not yet flushed, which destroying would write.
func (l *loader) release() {
	capi.AppenderClear(l.appender)
	capi.AppenderDestroy(&l.appender)
	capi.DestroyDataChunk(&l.chunk)
	l.conn.loader = nil
}
