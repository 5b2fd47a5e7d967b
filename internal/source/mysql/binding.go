package mysql

import (
	"bytes"
	"context"
	"errors"
	"slices"

	"github.com/millrace/millrace/internal/change"
	"github.com/millrace/millrace/internal/source/mysql/binlog"
)

// binding joins a TableMap event to the table's shape at that place in the log.
type binding struct {
	definition   []byte
	name, folded change.Name
	// A table's rows are delivered, or read only for what they cascade into its
	// dependents, or neither.
	delivered  bool
	dependents []dependent
	// flaw says why the rows cannot be read, if they cannot.
	flaw string

	table    *binlog.Table
	columns  []change.Column
	decoders []decoder
	// key has the places of the key's columns.
	key []int
	// unversioned says that a copy reads the rows as they are at that moment.
	unversioned bool
}

func (s *stream) bind(ctx context.Context, e binlog.Event) error {
	b := s.bindings[e.TableID()]
	if b == nil || !bytes.Equal(b.definition, e.Definition()) {
		schema, table, err := e.TableName()
		if err != nil {
			return err
		}
		b = &binding{definition: bytes.Clone(e.Definition()), folded: s.db.fold(change.Name{Schema: schema, Table: table})}
		b.name, b.delivered = s.delivers(b.folded)
		if b.dependents = s.capture.dependents[b.folded]; b.delivered || b.dependents != nil {
			if err := s.describe(ctx, b, e); err != nil {
				return err
			}
		}
		s.bindings[e.TableID()] = b
	}
	s.tx.touch(b.folded)
	return nil
}

func (s *stream) describe(ctx context.Context, b *binding, e binlog.Event) (err error) {
	if b.table, err = e.Table(); err != nil {
		b.flaw = err.Error()
		return nil //nolint:nilerr // it concerns only this table
	}
	shape := s.history.tables[b.folded]
	if !shape.fits(b.table) {
		if shape.complete() {
			err = s.doubt(b.folded, "it was altered in a way that the log does not show")
		}
		if err = errors.Join(err, s.history.learn(ctx, []change.Name{b.name}, s.tx.start)); err != nil {
			return err
		}
		if shape = s.history.tables[b.folded]; !shape.fits(b.table) {
			b.flaw = "the log has rows of it whose columns the catalog does not describe"
			return nil
		}
	}
	for i, c := range shape.Columns {
		d, err := s.db.newDecoder(ctx, c, b.table.Columns[i], b.table.Labels[i])
		if err != nil {
			return err
		}
		b.decoders, b.columns = append(b.decoders, d), append(b.columns, change.Column{Name: c.Name, Type: d.columnType.Type})
		if t := s.capture.tables[b.folded]; t != nil && slices.Contains(t.key, c.Name) {
			b.key, b.unversioned = append(b.key, i), t.Engine != innoDB
		}
	}
	return nil
}
