package mysql

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/millrace/millrace/internal/change"
	"github.com/millrace/millrace/internal/source"
	"github.com/millrace/millrace/internal/source/mysql/binlog"
)

// files returns the end of each file of the log, oldest first.
func (db *database) files(ctx context.Context) (ends []binlog.Position, err error) {
	const codeNoLog = 1381
	rows, err := db.query(ctx, "SHOW BINARY LOGS")
	if codeOf(err) == codeNoLog || err == nil && len(rows) == 0 {
		return nil, errNoLog
	}
	for _, row := range rows {
		size, _ := strconv.ParseUint(row[1], 10, 64) // zero if the file is missing
		ends = append(ends, binlog.Position{File: row[0], Offset: size})
	}
	return ends, err
}

// locate finds a checkpoint in the log as it is now, or says why it is not there.
func (db *database) locate(ctx context.Context, c checkpoint) (_ checkpoint, gap string, err error) {
	identity, err := db.identity(ctx)
	if err != nil {
		return c, "", err
	}
	if identity != c.Server {
		return db.failOver(ctx, c, identity)
	}
	files, err := db.files(ctx)
	if err != nil {
		return c, "", err
	}
	i := slices.IndexFunc(files, func(end binlog.Position) bool { return end.File == c.File })
	switch {
	case i < 0 && c.Before(files[0]):
		return db.findGTIDs(ctx, c, "the server has purged "+c.File+" from its binary log")
	case i >= 0 && c.Offset <= files[i].Offset:
		if created, err := db.created(ctx, c.File); err != nil || created == c.Created {
			return c, "", err
		}
	}
	return c, "the server's binary log was reset, or restored from a backup", nil
}

// failOver accepts another server only if it has replicated from the first.
func (db *database) failOver(ctx context.Context, c checkpoint, identity string) (_ checkpoint, gap string, err error) {
	seen, executed, err := db.compareGTIDs(ctx, c)
	if err != nil {
		return c, "", err
	}
	own := ""
	if db.server.mariaDB {
		if own, err = db.value(ctx, "SELECT CONCAT(@@gtid_domain_id, '-', @@server_id)"); err != nil {
			return c, "", err
		}
	}
	related := false
	for origin := range seen {
		related = related || executed[origin] != nil && origin != own
	}
	if !related {
		return c, "", fmt.Errorf("%w: it is %s, not %s", source.ErrOtherServer, identity, c.Server)
	}
	c.Server, c.Moves = identity, c.Moves+1
	for name, p := range c.Prepared { // their rows were in the other server's files
		c.Prepared[name] = prepared{Tables: p.Tables}
	}
	return db.findGTIDs(ctx, c, "the server has failed over to one whose binary log does not continue where the sync stopped")
}

func (db *database) compareGTIDs(ctx context.Context, c checkpoint) (seen, executed binlog.GTIDSet, err error) {
	query := "SELECT IF(@@gtid_mode = 'ON', @@GLOBAL.gtid_executed, '')"
	if db.server.mariaDB {
		query = "SELECT @@gtid_binlog_state"
	}
	text, err := db.value(ctx, query)
	if err != nil {
		return nil, nil, err
	}
	seen, seenErr := binlog.ParseGTIDSet(c.GTIDs)
	executed, err = binlog.ParseGTIDSet(text)
	return seen, executed, errors.Join(seenErr, err)
}

// findGTIDs moves a checkpoint to the first transaction that it has not seen. It
// returns the given gap if that, or any other unseen one, is not in the log.
func (db *database) findGTIDs(ctx context.Context, c checkpoint, gap string) (checkpoint, string, error) {
	seen, executed, err := db.compareGTIDs(ctx, c)
	// MariaDB's domains interleave otherwise on each server, and we could not
	// tell the seen transactions among the rest.
	if err != nil || len(seen) == 0 || !seen.Within(executed) || db.server.mariaDB && len(seen) > 1 {
		return c, gap, err
	}
	head, err := db.head(ctx)
	if err != nil {
		return c, "", err
	}
	d, err := db.server.dumpWithout(ctx, seen)
	if err != nil {
		return c, "", err
	}
	defer d.close()
	for {
		e, err := d.Next()
		switch {
		case codeOf(err) == codeLogUnreadable:
			return c, gap, nil
		case errors.Is(err, errEndOfLog):
			c.Position = head
			c.Created, err = db.created(ctx, head.File)
			return c, "", err
		case err != nil:
			return c, "", err
		case e.Kind() == binlog.Begin:
			c.Position, c.Created = d.From, d.Created
			return c, "", nil
		}
	}
}

func (l *log) Backlog(ctx context.Context, at change.Checkpoint) (backlog source.Backlog, err error) {
	c, err := readCheckpoint(at)
	if err != nil {
		return backlog, err
	}
	if c, backlog.Gap, err = l.db.locate(ctx, c); err != nil || backlog.Gap != "" {
		return backlog, err
	}
	files, err := l.db.files(ctx)
	for _, end := range files {
		if end.File == c.File {
			backlog.Bytes += int64(end.Offset - c.Offset)
		} else if c.Before(end) {
			backlog.Bytes += int64(end.Offset)
		}
	}
	return backlog, err
}
