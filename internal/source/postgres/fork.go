package postgres

import (
	"bufio"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/millrace/millrace/internal/change"
	"github.com/millrace/millrace/internal/pgwire"
	"github.com/millrace/millrace/internal/source"
)

// fork reads a temporary copy of a sync's slot. The copy lives as long as conn,
// and only conn can read it, once.
type fork struct {
	*log
	conn *pgx.Conn
}

// Fork implements source.Forker.
func (l *log) Fork(ctx context.Context, epoch uint32, tables []change.Table) (source.Log, []source.Coverage, error) {
	base, err := readCheckpoint(l.reader.At)
	if err != nil {
		return nil, nil, err
	}
	p, err := l.plan(ctx, tables)
	if err != nil {
		return nil, nil, err
	}
	if p.chosen == nil || p.chosen.oid != base.PublicationOID {
		return nil, nil, fmt.Errorf("publication %s was dropped; run millrace sync, which copies all tables again", base.Publication)
	}
	f := &fork{log: &log{
		db: l.db, reader: l.reader, name: l.name + "_" + strings.ToLower(rand.Text()[:8]), publication: p.chosen, base: base, epoch: epoch,
	}}
	coverages := f.cover(p)
	if f.conn, err = l.connectReplication(ctx, func(r io.Reader) io.Reader { return bufio.NewReaderSize(r, readBuffer) }); err != nil {
		return nil, nil, err
	}
	if err := pgwire.Exec(ctx, f.conn.PgConn(), fmt.Sprintf("SELECT pg_copy_logical_replication_slot('%s', '%s', true)", l.name, f.name)); err != nil {
		pgwire.Close(f.conn)
		return nil, nil, fmt.Errorf("copy replication slot %s, which needs a free slot: %w", l.name, err)
	}
	return f, coverages, nil
}

func (f *fork) Stream(ctx context.Context, request source.Request, emit func(change.Item) error) error {
	from, err := readCheckpoint(request.From)
	d := newDecoder(f.log, request, from, emit) // in text, since its slot would not outlive a new start
	if err == nil {
		err = f.startReplication(ctx, f.conn, d)
	}
	if err == nil {
		err = f.receive(ctx, f.conn.PgConn(), d)
	}
	if errors.Is(err, errArrived) {
		return nil
	}
	return err
}

func (f *fork) Close() error { return f.conn.PgConn().Conn().Close() }
