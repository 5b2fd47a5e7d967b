package mysql

import (
	"context"
	"slices"

	"github.com/millrace/millrace/internal/change"
	"github.com/millrace/millrace/internal/source/mysql/binlog"
	"github.com/millrace/millrace/internal/source/mysql/statement"
)

// mostParked bounds the prepared transactions whose events stay at hand.
const mostParked = 32

// prepared is an XA transaction that is in the log and awaits its outcome. The
// checkpoint moves on, and keeps this to find the rows again.
type prepared struct {
	// At is where it starts; it has no File if the rows cannot be read again.
	At     binlog.Position `json:"at"`
	Tables []change.Name   `json:"tables,omitempty"`
	// Opaque says that it may have changed any table.
	Opaque bool `json:"opaque,omitempty"`
}

func (s *stream) prepare(e binlog.Event) error {
	name, err := e.XID()
	if t := s.tx; !t.repeated {
		s.place.Prepared[name] = prepared{At: t.start, Tables: t.tables, Opaque: t.opaque}
		if len(s.parked) < mostParked {
			s.parked[name], t.held = t.held, nil
		}
	}
	s.leave()
	return err
}

// decide gives a prepared transaction's rows the place of its commit.
func (s *stream) decide(ctx context.Context, st statement.Statement) error {
	t := s.tx
	if t.XA && st.Kind == statement.XACommit { // in one phase
		return s.end(ctx)
	}
	p, known := s.place.Prepared[st.Name]
	t.held.close()
	t.held = s.parked[st.Name]
	delete(s.place.Prepared, st.Name)
	delete(s.parked, st.Name)
	switch {
	case st.Kind == statement.XARollback || t.repeated:
		s.leave()
		return nil
	case !known || p.Opaque:
		t.tables = s.tablesIn(nil)
		return s.abandon("an XA transaction was committed whose rows are not in the log")
	case t.held == nil && slices.ContainsFunc(p.Tables, s.watches):
		if found, err := s.reread(ctx, p.At); err != nil {
			return err
		} else if !found {
			t.tables = p.Tables
			return s.abandon("an XA transaction was committed whose rows are no longer in the log")
		}
	}
	return s.end(ctx)
}

// reread holds the events of a prepared transaction as those of the present one.
func (s *stream) reread(ctx context.Context, at binlog.Position) (found bool, err error) {
	if at.File == "" {
		return false, nil
	}
	d, err := s.db.server.dumpFrom(ctx, at, visitor)
	if codeOf(err) == codeLogUnreadable {
		return false, nil
	}
	if err != nil {
		return false, err
	}
	defer d.close()
	for s.tx.held = new(held); err == nil; {
		var e binlog.Event
		if e, err = d.Next(); err != nil {
			break
		}
		switch e.Kind() {
		case binlog.Prepare:
			return true, nil
		case binlog.TableMap, binlog.Insert, binlog.Update, binlog.Delete:
			err = s.hold(e)
		case binlog.Query:
			var st statement.Statement
			if st, _, err = s.db.readStatement(ctx, e); st.Kind == statement.Savepoint || st.Kind == statement.RollbackTo {
				err = s.savepoint(st)
			}
		}
	}
	return false, err
}
