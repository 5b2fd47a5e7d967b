package postgres

import (
	"context"
	"crypto/rand"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/jackc/pglogrepl"
	"github.com/jackc/pgx/v5"

	"github.com/millrace/millrace/internal/change"
	"github.com/millrace/millrace/internal/fault"
	"github.com/millrace/millrace/internal/pgwire"
	"github.com/millrace/millrace/internal/sleep"
	"github.com/millrace/millrace/internal/source"
)

const (
	namePrefix = "millrace_"
	// ownNames matches the slots and publications that syncs make.
	ownNames = "^" + namePrefix + "[0-9a-f]{16}$"
	// slotPatience is how long a slot's last user gets to notice that it is over.
	slotPatience = 5 * time.Second
)

// log is a sync's replication slot and publication.
type log struct {
	db     *database
	reader source.Reader
	// name is that of the slot, and of the publication if it is ours.
	name        string
	publication *publication
	// captured has the tables that the log carries, by OID.
	captured atomic.Pointer[map[uint32]*candidate]
	// shed is as of the last Capture.
	shed shedColumns

	// base and epoch are set by Attach.
	base  checkpoint
	epoch uint32

	mu sync.Mutex
	// first is the snapshot that came with a new slot, until it is used.
	first *exported
	// acknowledged is the position to confirm, and reporter the running
	// stream's means of doing so.
	acknowledged pglogrepl.LSN
	reporter     *reporter
}

// exported is a slot's snapshot, valid while its connection stays idle. It has
// exactly the transactions that commit before lsn.
type exported struct {
	conn *pgx.Conn
	name string
	lsn  pglogrepl.LSN
}

func (db *database) Log(reader source.Reader) source.Log {
	return &log{db: db, reader: reader, name: namePrefix + reader.ID}
}

func (l *log) displayName() string {
	if l.reader.ID == "" {
		return namePrefix + "<id>"
	}
	return l.name
}

func (l *log) order(lsn pglogrepl.LSN) change.Order { return change.NewOrder(l.epoch, uint64(lsn)) }

func (l *log) commitAt(lsn pglogrepl.LSN, at time.Time, sightings ...sighting) change.Commit {
	return change.Commit{Checkpoint: l.base.at(lsn, sightings), Next: l.order(lsn), Time: at.UTC()}
}

func (l *log) connectReplication(ctx context.Context, reader func(io.Reader) io.Reader) (*pgx.Conn, error) {
	return l.db.server.Connect(ctx, pgwire.Options{Replication: true, Reader: reader, Settings: l.db.settings + "SET wal_sender_timeout = '60s'"})
}

func (l *log) Attach(ctx context.Context, from change.Checkpoint, epoch uint32) (start source.Start, err error) {
	s, err := l.idleSlot(ctx)
	if err != nil {
		return start, err
	}
	l.base = checkpoint{Version: checkpointVersion, lineage: s.lineage, Publication: l.publication.name, PublicationOID: l.publication.oid}
	if from != "" {
		c, err := readCheckpoint(from)
		if err != nil {
			return start, err
		}
		if start.Gap, err = l.gap(c, s); err != nil {
			return start, err
		}
		if start.Gap == "" && c.PublicationOID != l.publication.oid {
			start.Gap = c.lostPublication()
		}
		if start.Gap == "" {
			l.epoch, l.acknowledged = epoch, s.confirmed
			return source.Start{Commit: l.commitAt(c.LSN, time.Time{}, c.Sightings...), Epoch: epoch}, nil
		}
	}
	if err := l.dropSlot(ctx); err != nil {
		return start, err
	}
	if l.first, err = l.createSlot(ctx, l.name, false); err != nil {
		return start, err
	}
	l.epoch, l.acknowledged = epoch+1, l.first.lsn
	start.Commit, start.Epoch = l.commitAt(l.first.lsn, time.Now()), l.epoch
	return start, nil
}

// idleSlot waits for the server to end the session of a reader that has died.
func (l *log) idleSlot(ctx context.Context) (slotState, error) {
	for deadline := time.Now().Add(slotPatience); ; {
		s, err := l.slotState(ctx)
		if err != nil || !s.active {
			return s, err
		}
		if time.Now().After(deadline) {
			return s, fault.Transient(fmt.Errorf("replication slot %s is in use; stop the process that reads it", l.name))
		}
		if !sleep.For(ctx, 10*time.Millisecond) {
			return s, ctx.Err()
		}
	}
}

// createSlot returns once the transactions now open have ended.
func (l *log) createSlot(ctx context.Context, name string, temporary bool) (*exported, error) {
	conn, err := l.connectReplication(ctx, nil)
	if err != nil {
		return nil, err
	}
	// Without this, a killed run's wait would keep the slot taken.
	err = pgwire.Exec(ctx, conn.PgConn(), "SET client_connection_check_interval = 500")
	if fault.IsTransient(err) { // any other error says that the platform lacks it
		pgwire.Close(conn)
		return nil, err
	}
	made, err := pglogrepl.CreateReplicationSlot(ctx, conn.PgConn(), name, "pgoutput",
		pglogrepl.CreateReplicationSlotOptions{Temporary: temporary, SnapshotAction: "EXPORT_SNAPSHOT"})
	var lsn pglogrepl.LSN
	if err == nil {
		lsn, err = pglogrepl.ParseLSN(made.ConsistentPoint)
	}
	if err != nil {
		pgwire.Close(conn)
		if pgwire.Code(err) == pgwire.LimitExceeded {
			err = fault.Transient(fmt.Errorf("%w; drop an unused slot, or raise max_replication_slots", err))
		}
		return nil, fmt.Errorf("create replication slot %s: %w", name, pgwire.Classify(err))
	}
	return &exported{conn: conn, name: made.SnapshotName, lsn: lsn}, nil
}

func (l *log) takeFirstSnapshot() *exported {
	l.mu.Lock()
	defer l.mu.Unlock()
	first := l.first
	l.first = nil
	return first
}

func (l *log) dropFirstSnapshot() {
	if first := l.takeFirstSnapshot(); first != nil {
		pgwire.Close(first.conn)
	}
}

// Snapshot takes a slot's snapshot, the only kind with an exact place in the log.
func (l *log) Snapshot(ctx context.Context, connections int) (_ source.Snapshot, _ source.Mark, err error) {
	e := l.takeFirstSnapshot()
	if e == nil {
		if e, err = l.createSlot(ctx, l.name+"_"+strings.ToLower(rand.Text()[:8]), true); err != nil {
			return nil, source.Mark{}, err
		}
	}
	defer pgwire.Close(e.conn)
	held, err := l.db.holdSnapshot(ctx, e.name, connections)
	return held, source.Mark{From: l.order(e.lsn), Until: l.order(e.lsn)}, err
}

// Head covers asynchronous commits too. They are not on disk yet, where the
// stream reads, so it forces them there with a message of its own.
func (l *log) Head(ctx context.Context) (change.Order, error) {
	var (
		lsn     pglogrepl.LSN
		pending bool
	)
	err := l.db.row(ctx, "SELECT ("+endOfLog+")::text, CASE WHEN pg_is_in_recovery() THEN false ELSE pg_current_wal_insert_lsn() > pg_current_wal_flush_lsn() END",
		nil, &lsn, &pending)
	if err == nil && pending {
		err = l.db.row(ctx, "SELECT pg_logical_emit_message(true, 'millrace', '')::text FROM set_config('synchronous_commit', 'local', true)", nil, &lsn)
	}
	if pgwire.Code(err) == pgwire.InsufficientPrivilege { // a bare commit is flushed too, only later
		err = l.db.row(ctx, "SELECT pg_current_wal_insert_lsn()::text FROM pg_current_xact_id()", nil, &lsn)
	}
	return l.order(lsn), err
}

func (l *log) Objects(ctx context.Context) (objects []string, err error) {
	err = l.db.row(ctx, `SELECT ARRAY(SELECT 'replication slot ' || slot_name FROM pg_replication_slots WHERE slot_name = $1)
		|| ARRAY(SELECT 'publication ' || pubname FROM pg_publication WHERE pubname = $1)`, []any{l.name}, &objects)
	return objects, err
}

func (l *log) dropSlot(ctx context.Context) error {
	var dropped int
	err := l.db.row(ctx, "SELECT count(pg_drop_replication_slot(slot_name)::text) FROM pg_replication_slots WHERE slot_name = $1", []any{l.name}, &dropped)
	if err != nil {
		return fmt.Errorf("drop replication slot %s: %w", l.name, err)
	}
	return nil
}

func (l *log) Drop(ctx context.Context) error {
	l.dropFirstSnapshot()
	if _, err := l.idleSlot(ctx); err != nil {
		return err
	}
	if err := l.dropSlot(ctx); err != nil {
		return err
	}
	var exists bool
	if err := l.db.row(ctx, "SELECT EXISTS (SELECT FROM pg_publication WHERE pubname = $1)", []any{l.name}, &exists); err != nil || !exists {
		return err
	}
	return l.db.exec(ctx, "SET TRANSACTION READ WRITE; DROP PUBLICATION "+quote(l.name))
}

func (l *log) Close() error {
	l.dropFirstSnapshot()
	return nil
}

// ReaderOf implements source.Sweeper. It offers no slot but a sync's.
func (db *database) ReaderOf(ctx context.Context, slot string) (source.Reader, error) {
	var ours []string
	if err := db.row(ctx, `SELECT ARRAY(SELECT slot_name::text FROM pg_replication_slots WHERE database = current_database() AND slot_name ~ $1
		UNION SELECT pubname::text FROM pg_publication WHERE pubname ~ $1)`, []any{ownNames}, &ours); err != nil {
		return source.Reader{}, err
	}
	// No suggestion: the nearest name is most likely a sync that is in use.
	if !slices.Contains(ours, slot) {
		return source.Reader{}, fault.Usagef("%s has no slot %q that was made by Millrace; pg_replication_slots lists those named %s...", db.server, slot, namePrefix)
	}
	return source.Reader{ID: strings.TrimPrefix(slot, namePrefix)}, nil
}
