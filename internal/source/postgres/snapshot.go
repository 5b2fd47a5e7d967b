package postgres

import (
	"bufio"
	"bytes"
	"context"
	"fmt"
	"io"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/millrace/millrace/internal/change"
	"github.com/millrace/millrace/internal/fault"
	"github.com/millrace/millrace/internal/pgwire"
	"github.com/millrace/millrace/internal/source"
)

const (
	// minPartBytes is the least that is worth a connection of its own.
	minPartBytes = 16 << 20
	readBuffer   = 256 << 10
	// Rows are passed on in slices of at most this many, or about this size.
	sliceRows  = 8192
	sliceBytes = 2 << 20

	beginSnapshot = "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY;"
)

// snapshot is one exported snapshot and the connections that read in it.
type snapshot struct {
	db *database
	// holder keeps the snapshot alive, and locks nothing.
	holder *pgx.Conn
	name   string
	// readers has a slot for each connection allowed: an idle one, or nil.
	readers chan *pgx.Conn
}

func (db *database) Snapshot(ctx context.Context, connections int) (source.Snapshot, error) {
	return db.holdSnapshot(ctx, "", connections)
}

// holdSnapshot takes over an exported snapshot, or takes a new one.
func (db *database) holdSnapshot(ctx context.Context, exported string, connections int) (source.Snapshot, error) {
	begin := beginSnapshot
	if exported != "" {
		begin += importSnapshot(exported)
	}
	holder, err := db.server.Connect(ctx, pgwire.Options{Settings: db.settings})
	if err != nil {
		return nil, err
	}
	s := &snapshot{db: db, holder: holder, readers: make(chan *pgx.Conn, connections)}
	if err = pgwire.Exec(ctx, holder.PgConn(), begin); err == nil {
		err = pgwire.Classify(holder.QueryRow(ctx, "SELECT pg_export_snapshot()").Scan(&s.name))
	}
	if err != nil {
		pgwire.Close(holder)
		return nil, fmt.Errorf("take a snapshot: %w", err)
	}
	for range connections {
		s.readers <- nil
	}
	return s, nil
}

func importSnapshot(name string) string { return "SET TRANSACTION SNAPSHOT '" + name + "';" }

func (s *snapshot) Close() error {
	for range cap(s.readers) {
		if conn := <-s.readers; conn != nil {
			pgwire.Close(conn)
		}
	}
	pgwire.Close(s.holder)
	return nil
}

// Split divides a table by physical position, which needs no key or index and
// holds within one snapshot. The last range is open, so sizes may be estimates.
func (s *snapshot) Split(ctx context.Context, table change.Table) ([]source.Part, error) {
	st := stampOf(table)
	files := []uint32{st.OID}
	for _, p := range st.Partitions {
		files = append(files, p.OID)
	}
	count := min(int64(cap(s.readers)), table.Bytes/minPartBytes)
	var pages int64
	if count > 1 && !st.hasUnfitPartition() {
		if err := s.db.row(ctx, "SELECT coalesce(max(pg_relation_size(f)), 0) / current_setting('block_size')::int FROM unnest($1::oid[]) f",
			[]any{files}, &pages); err != nil {
			return nil, err
		}
	}
	if pages < count || count < 1 {
		count = 1
	}
	parts := make([]source.Part, count)
	for i := range count {
		where := "TRUE"
		if i > 0 {
			where += fmt.Sprintf(" AND ctid >= '(%d,0)'", pages*i/count)
		}
		if i < count-1 {
			where += fmt.Sprintf(" AND ctid < '(%d,0)'", pages*(i+1)/count)
		}
		var err error
		if parts[i], err = s.part(table, where); err != nil {
			return nil, err
		}
	}
	return parts, nil
}

// rowsOf names a table after FROM. A child by inheritance is a table of its own; a partition is not.
func rowsOf(table change.Table) string {
	if stampOf(table).Kind == partitioned {
		return quoteTable(table.Name)
	}
	return "ONLY " + quoteTable(table.Name)
}

// part reads the rows that meet a condition.
func (s *snapshot) part(table change.Table, where string) (source.Part, error) {
	st := stampOf(table)
	fields, decoders := make([]string, len(table.Columns)), make([]fieldDecoder, len(table.Columns))
	for i, c := range table.Columns {
		column := st.column(c.Name)
		if column == nil {
			return nil, fmt.Errorf("table %s has no column %s", table.Name, c.Name)
		}
		fields[i], decoders[i] = selectField(c, column.Type)
	}
	query := fmt.Sprintf("COPY (SELECT %s FROM %s WHERE %s) TO STDOUT (FORMAT binary)", strings.Join(fields, ", "), rowsOf(table), where)
	return func(ctx context.Context, emit func(change.Rows) error) error {
		receiver := &copyReceiver{decoders: decoders, rows: change.NewRows(table.Columns), emit: emit}
		if err := s.with(ctx, func(conn *pgx.Conn) error { return receiver.copyFrom(ctx, conn, query) }); err != nil {
			return err
		}
		return receiver.flush()
	}, nil
}

// with lends a connection in a transaction of its own, so that its lock is brief.
func (s *snapshot) with(ctx context.Context, work func(*pgx.Conn) error) (err error) {
	var conn *pgx.Conn
	select {
	case conn = <-s.readers:
	case <-ctx.Done():
		return ctx.Err()
	}
	defer func() {
		if err != nil && conn != nil {
			pgwire.Close(conn)
			conn = nil
		}
		s.readers <- conn
	}()
	if conn == nil {
		conn, err = s.db.server.Connect(ctx, pgwire.Options{
			Settings: s.db.settings + "SET enable_seqscan = off; SET max_parallel_workers_per_gather = 0",
			Reader:   func(r io.Reader) io.Reader { return bufio.NewReaderSize(r, readBuffer) },
		})
		if err != nil {
			return err
		}
	}
	if err := pgwire.Exec(ctx, conn.PgConn(), beginSnapshot+importSnapshot(s.name)); err != nil {
		return fault.Transient(fmt.Errorf("the snapshot was lost: %w", err))
	}
	if err := work(conn); err != nil {
		return err
	}
	return pgwire.Exec(ctx, conn.PgConn(), "COMMIT")
}

// copyReceiver is handed a COPY's messages, of which each holds one row.
type copyReceiver struct {
	decoders []fieldDecoder
	rows     change.Rows
	emit     func(change.Rows) error
	begun    bool
	bytes    int
	err      error
}

func (r *copyReceiver) copyFrom(ctx context.Context, conn *pgx.Conn, query string) error {
	_, err := conn.PgConn().CopyTo(ctx, r, query)
	switch {
	case r.err != nil:
		return r.err
	case pgwire.Code(err) == pgwire.InsufficientPrivilege:
		return fmt.Errorf("%w; millrace check prints the SQL that fixes it", err)
	}
	return pgwire.Classify(err)
}

func (r *copyReceiver) Write(message []byte) (int, error) {
	row := message
	if !r.begun {
		if row, r.begun = bytes.CutPrefix(message, copySignature); !r.begun {
			r.err = errMalformed
			return 0, r.err
		}
	}
	r.bytes += len(row)
	if r.err = decodeCopyRow(row, r.decoders, r.rows); r.err == nil && (r.bytes >= sliceBytes || r.rows.Len() >= sliceRows) {
		r.err = r.flush()
	}
	return len(message), r.err
}

func (r *copyReceiver) flush() error {
	if r.rows.Len() == 0 {
		return nil
	}
	defer r.rows.Reset()
	r.bytes = 0
	return r.emit(r.rows)
}
