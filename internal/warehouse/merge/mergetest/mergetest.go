// Package mergetest lets the sinks' conformance suite run over any warehouse.
package mergetest

import (
	"cmp"
	"context"
	"testing"

	"github.com/millrace/millrace/internal/change"
	"github.com/millrace/millrace/internal/sink"
	"github.com/millrace/millrace/internal/sink/sinktest"
	"github.com/millrace/millrace/internal/warehouse"
	"github.com/millrace/millrace/internal/warehouse/merge"
)

// Target returns the warehouse that open opens, which starts out empty. The
// test reads it over a connection of its own.
func Target(t *testing.T, open func() warehouse.Warehouse) sinktest.Target {
	w := &target{t: t, open: open, reader: open()}
	t.Cleanup(func() { w.must(w.reader.Close()) })
	var err error
	w.conn, err = w.reader.Connect(t.Context())
	w.must(err)
	t.Cleanup(func() { w.must(w.conn.Close()) })
	return w
}

type target struct {
	t      *testing.T
	open   func() warehouse.Warehouse
	reader warehouse.Warehouse
	conn   warehouse.Conn
}

func (w *target) must(err error) {
	w.t.Helper()
	if err != nil {
		w.t.Fatal(err)
	}
}

func (w *target) Open(options sinktest.Options) sink.Sink {
	opened := w.open()
	if options.Unlocked {
		opened = unlocked{opened}
	}
	s := merge.New(opened)
	s.Buffer = cmp.Or(options.Buffer, s.Buffer)
	return s
}

func (w *target) Tables(schema string) (names []string) {
	rows, err := warehouse.Texts(w.t.Context(), w.conn,
		"SELECT table_name FROM information_schema.tables WHERE table_schema = "+w.reader.Dialect().Literal(schema))
	w.must(err)
	for _, row := range rows {
		names = append(names, row[0])
	}
	return names
}

func (w *target) Rows(table change.Name) (all []sinktest.Row) {
	_, err := w.conn.Query(w.t.Context(), "SELECT * FROM "+w.reader.Dialect().Table(table), func(columns []change.Column, rows change.Rows) error {
		for i := range rows.Len() {
			row := sinktest.Row{}
			for c, column := range columns {
				if row[column.Name] = rows[c].Text(i); rows[c].States[i] == change.Null {
					row[column.Name] = sinktest.Null
				}
			}
			all = append(all, row)
		}
		return nil
	})
	w.must(err)
	return all
}

func (w *target) Exec(statement string) {
	_, err := w.conn.Exec(w.t.Context(), statement)
	w.must(err)
}

// unlocked is a warehouse whose connections only believe that they hold locks.
type unlocked struct{ warehouse.Warehouse }

type unlockedConn struct{ warehouse.Conn }

func (u unlocked) Connect(ctx context.Context) (warehouse.Conn, error) {
	conn, err := u.Warehouse.Connect(ctx)
	return unlockedConn{conn}, err
}

func (unlockedConn) TryLock(context.Context, string) (bool, error) { return true, nil }
