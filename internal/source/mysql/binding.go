package mysql

import (
	"bytes"
	"cmp"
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
	// unread names the columns that are left out, for want of their types.
	unread []string

	table    *binlog.Table
	columns  []change.Column
	decoders []decoder
	// places has, for each of the columns, its place in the log's rows.
	places []int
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
		s.db.removed.Delete(b.folded)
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
	if !shape.complete() || !shape.fits(b.table) {
		if shape.complete() {
			if hidden, err := s.db.hiddenColumns(ctx, b.name); err != nil {
				return err
			} else if hidden != nil {
				b.flaw = hidden.Message + "; run " + hidden.Fix
				return nil
			}
			err = s.doubt(b.folded, "it was altered in a way that the log does not show")
		}
		if err = errors.Join(err, s.history.learn(ctx, []change.Name{b.name}, s.tx.start)); err != nil {
			return err
		}
		if shape = s.history.tables[b.folded]; !shape.fits(b.table) {
			b.flaw = "events of it were skipped, since neither the log nor the catalog tells which columns it had then"
			return nil
		}
	}
	return s.chooseDecoders(ctx, b, shape)
}

// chooseDecoders leaves out a column of unknown type, unless the rows would then
// lack their key, or be taken to have that column's default.
func (s *stream) chooseDecoders(ctx context.Context, b *binding, shape *shape) error {
	today := s.capture.tables[b.folded]
	for i, c := range shape.Columns {
		isKey := today != nil && slices.Contains(today.key, c.Name)
		if c.Type = cmp.Or(c.Type, c.declaredType(b.table.Columns[i])); c.Type == "" {
			if b.unread = append(b.unread, c.Name); isKey || today.hasDefault(c.Name) || len(b.unread) == len(shape.Columns) {
				b.flaw = "events of it were skipped, since neither the log nor the catalog tells which type column " + c.Name + " had then"
			}
			continue
		}
		d, err := s.db.newDecoder(ctx, c, b.table.Columns[i], b.table.Labels[i])
		if err != nil {
			return err
		}
		b.decoders, b.columns = append(b.decoders, d), append(b.columns, change.Column{Name: c.Name, Type: d.columnType.Type})
		if b.places = append(b.places, i); isKey {
			b.key, b.unversioned = append(b.key, i), today.Engine != innoDB
		}
	}
	return nil
}
