package postgres

import (
	"context"
	"encoding/json"
	"fmt"
	"strconv"

	"github.com/jackc/pglogrepl"

	"github.com/millrace/millrace/internal/change"
	"github.com/millrace/millrace/internal/source"
)

const checkpointVersion = 1

// checkpoint is a place in one database's log. It is stored: keys may be
// added, never changed.
type checkpoint struct {
	Version int `json:"version"`
	lineage
	Publication    string `json:"publication"`
	PublicationOID uint32 `json:"publicationOid"`
	// LSN is where decoding resumes: past every commit that was delivered.
	LSN       pglogrepl.LSN `json:"lsn"`
	Sightings []sighting    `json:"sightings,omitempty"`
}

// lineage says whose log a position is in.
type lineage struct {
	System   string `json:"system"`
	Database string `json:"database"`
	Timeline uint32 `json:"timeline"`
}

func readCheckpoint(stored change.Checkpoint) (checkpoint, error) {
	return source.ReadCheckpoint(stored, "PostgreSQL", checkpointVersion, func(c checkpoint) bool { return c.System != "" })
}

func (c checkpoint) at(lsn pglogrepl.LSN, sightings []sighting) change.Checkpoint {
	c.LSN, c.Sightings = lsn, sightings
	encoded, _ := json.Marshal(c) // plain data always encodes
	return change.Checkpoint(encoded)
}

func (c checkpoint) lostPublication() string {
	return "publication " + c.Publication + " was dropped or replaced"
}

// slotState is the server's side of a checkpoint.
type slotState struct {
	lineage
	exists, lost, active bool
	confirmed, restart   pglogrepl.LSN
	// end is the end of the server's log.
	end pglogrepl.LSN
}

// endOfLog is the last position that a stream can reach.
const endOfLog = "CASE WHEN pg_is_in_recovery() THEN pg_last_wal_replay_lsn() ELSE pg_current_wal_flush_lsn() END"

const slotQuery = `
	SELECT (SELECT system_identifier::text FROM pg_control_system()), current_database(),
		CASE WHEN pg_is_in_recovery() THEN (SELECT to_hex(timeline_id) FROM pg_control_checkpoint())
			ELSE left(pg_walfile_name(pg_current_wal_lsn()), 8) END,
		s.slot_name IS NOT NULL, coalesce(s.wal_status = 'lost' OR (to_jsonb(s) ->> 'conflicting')::bool, false), coalesce(s.active, false),
		coalesce(s.confirmed_flush_lsn, '0/0')::text, coalesce(s.restart_lsn, '0/0')::text, (` + endOfLog + `)::text
	FROM (SELECT) one LEFT JOIN pg_replication_slots s ON s.slot_name = $1 AND s.database = current_database()`

func (l *log) slotState(ctx context.Context) (s slotState, err error) {
	var timeline string
	if err := l.db.row(ctx, slotQuery, []any{l.name},
		&s.System, &s.Database, &timeline, &s.exists, &s.lost, &s.active, &s.confirmed, &s.restart, &s.end); err != nil {
		return s, fmt.Errorf("read slot %s: %w", l.name, err)
	}
	number, err := strconv.ParseUint(timeline, 16, 32)
	s.Timeline = uint32(number)
	return s, err
}

// gap says why the log no longer continues a checkpoint, or "".
func (l *log) gap(c checkpoint, s slotState) (string, error) {
	switch {
	case c.System != s.System:
		return "", fmt.Errorf("%w: its system identifier is %s, not %s", source.ErrOtherServer, s.System, c.System)
	case c.Database != s.Database:
		return "", fmt.Errorf("%w: its database is %s, not %s", source.ErrOtherServer, s.Database, c.Database)
	case !s.exists:
		return "replication slot " + l.name + " is gone", nil
	case s.lost || s.restart == 0:
		return "the server has discarded the log that slot " + l.name + " needs", nil
	case c.Timeline != s.Timeline || c.LSN > s.end:
		return "the server has failed over, or was restored from a backup", nil
	case s.confirmed > c.LSN:
		return "slot " + l.name + " is ahead of the replica, which may have been restored from a backup", nil
	}
	return "", nil
}

func (l *log) Backlog(ctx context.Context, at change.Checkpoint) (backlog source.Backlog, err error) {
	c, err := readCheckpoint(at)
	if err != nil {
		return backlog, err
	}
	s, err := l.slotState(ctx)
	if err != nil {
		return backlog, err
	}
	if s.active { // its reader has committed more since the checkpoint was read
		c.LSN = max(c.LSN, s.confirmed)
	}
	if backlog.Gap, err = l.gap(c, s); backlog.Gap == "" {
		backlog.Bytes = int64(s.end - c.LSN)
	}
	if s.restart != 0 {
		backlog.Retained = max(0, int64(s.end-s.restart))
	}
	if err != nil || backlog.Gap != "" {
		return backlog, err
	}
	var published bool
	if err := l.db.row(ctx, "SELECT EXISTS (SELECT FROM pg_publication WHERE oid = $1)", []any{c.PublicationOID}, &published); err != nil {
		return backlog, fmt.Errorf("read publication %s: %w", c.Publication, err)
	}
	if !published {
		backlog.Gap, backlog.Bytes = c.lostPublication(), 0
	}
	return backlog, nil
}
