// Package warehousetest is the conformance suite for warehouse.Conn. Every
// warehouse runs it, and so does every route to one.
package warehousetest

import (
	"context"
	"errors"
	"strings"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/millrace/millrace/internal/change"
	"github.com/millrace/millrace/internal/fault"
	"github.com/millrace/millrace/internal/warehouse"
)

// Run checks the contract against an open warehouse. Endless is a query that
// runs until it is cancelled.
func Run(t *testing.T, w warehouse.Warehouse, endless string) {
	t.Run("values", func(t *testing.T) { testValues(t, w) })
	t.Run("row counts", func(t *testing.T) { testRowCounts(t, w) })
	t.Run("transactions", func(t *testing.T) { testTransactions(t, w) })
	t.Run("temporary tables", func(t *testing.T) { testTemporary(t, w) })
	t.Run("parallel loads", func(t *testing.T) { testParallelLoads(t, w) })
	t.Run("failures", func(t *testing.T) { testFailures(t, w) })
	t.Run("locks", func(t *testing.T) { testLocks(t, w) })
	t.Run("cancellation", func(t *testing.T) { testCancellation(t, w, endless) })
}

func testRowCounts(t *testing.T, w warehouse.Warehouse) {
	conn := Connect(t, w)
	table := w.Dialect().Table(createTable(t, w, conn, w.Dialect().DefaultSchema, idOnly))
	for _, step := range []struct {
		statement string
		rows      int64
	}{
		{"INSERT INTO " + table + " VALUES (1), (2), (3)", 3},
		{"UPDATE " + table + " SET id = id + 10 WHERE id > 1", 2},
		{"CREATE TABLE " + uniqueName() + " AS SELECT * FROM " + table, 3},
		{"DELETE FROM " + table + " WHERE id = 1", 1},
		{"DELETE FROM " + table + " WHERE id = 1", 0},
		{"SELECT * FROM " + table, 0},
	} {
		if got := Exec(t, conn, step.statement); got != step.rows {
			t.Errorf("%s wrote %d rows, want %d", step.statement, got, step.rows)
		}
	}
	for _, where := range []string{"", " WHERE id < 0"} {
		columns, err := conn.Query(t.Context(), "SELECT id FROM "+table+where, nil)
		if err != nil || len(columns) != 1 || columns[0].Type.Kind != change.Int64 {
			t.Errorf("columns without emit are %v, %v", columns, err)
		}
	}
}

func testTransactions(t *testing.T, w warehouse.Warehouse) {
	writer, reader := Connect(t, w), Connect(t, w)
	table := createTable(t, w, writer, w.Dialect().DefaultSchema, idOnly)
	count := "SELECT count(*) FROM " + w.Dialect().Table(table)
	for _, end := range []struct{ statement, before, after string }{{"ROLLBACK", "0", "0"}, {"COMMIT", "0", "10"}} {
		Exec(t, writer, "BEGIN")
		must(t, warehouse.Load(t.Context(), writer, table, idOnly, ids(0, 10)))
		Expect(t, writer, count, "10")
		Expect(t, reader, count, end.before)
		Exec(t, writer, end.statement)
		Expect(t, reader, count, end.after)
	}
	Exec(t, writer, "BEGIN")
	Exec(t, writer, "DELETE FROM "+w.Dialect().Table(table))
	loader, err := writer.Load(t.Context(), table, idOnly)
	must(t, err)
	must(t, loader.Write(ids(0, 3)))
	must(t, writer.Close())
	if loader.Close() == nil {
		t.Error("a load succeeded after its connection closed")
	}
	if got := Exec(t, reader, "DELETE FROM "+w.Dialect().Table(table)); got != 10 {
		t.Errorf("%d rows are left after Close in a transaction, want 10", got)
	}
}

func testTemporary(t *testing.T, w warehouse.Warehouse) {
	conn, other := Connect(t, w), Connect(t, w)
	Exec(t, conn, "BEGIN")
	table := createTable(t, w, conn, "", idOnly)
	must(t, warehouse.Load(t.Context(), conn, table, idOnly, ids(0, 0)))
	must(t, warehouse.Load(t.Context(), conn, table, idOnly, ids(1, 5)))
	Exec(t, conn, "COMMIT")
	sum := "SELECT sum(id) FROM " + w.Dialect().Table(table)
	Expect(t, conn, sum, "10")
	if _, err := other.Exec(t.Context(), sum); err == nil {
		t.Error("another connection sees the temporary table")
	}
}

func testParallelLoads(t *testing.T, w warehouse.Warehouse) {
	const loads, writes, size = 3, 50, 3000
	table := createTable(t, w, Connect(t, w), w.Dialect().DefaultSchema, idOnly)
	var group errgroup.Group
	for i := range loads {
		conn := Connect(t, w)
		Exec(t, conn, "BEGIN")
		loader, err := conn.Load(t.Context(), table, idOnly)
		must(t, err)
		group.Go(func() error {
			for n := i * writes; n < (i+1)*writes; n++ {
				rows := ids(n*size, (n+1)*size)
				if err := loader.Write(rows); err != nil {
					return err
				}
				clear(rows[0].Words) // Write must not have kept them
			}
			if err := loader.Close(); err != nil {
				return err
			}
			_, err := conn.Exec(t.Context(), "COMMIT")
			return err
		})
	}
	must(t, group.Wait())
	Expect(t, Connect(t, w), "SELECT count(DISTINCT id) FROM "+w.Dialect().Table(table), "450000")
}

func testFailures(t *testing.T, w warehouse.Warehouse) {
	conn, d := Connect(t, w), w.Dialect()
	table := change.Name{Schema: d.DefaultSchema, Table: uniqueName()}
	_, err := conn.Exec(t.Context(), "SELECT * FROM "+d.Table(table))
	if err == nil || !strings.Contains(err.Error(), table.Table) || fault.IsTransient(err) || errors.Is(err, warehouse.ErrStorage) {
		t.Errorf("a missing table gives %v, want a plain error that names it", err)
	}
	if warehouse.Load(t.Context(), conn, table, idOnly, ids(0, 1)) == nil {
		t.Error("a load into a missing table succeeded")
	}
	Exec(t, conn, "CREATE TABLE "+d.Table(table)+" (id "+d.TypeName(idColumn.Type)+" NOT NULL)")
	rows := ids(0, 10)
	rows.AddState(change.Null)
	if warehouse.Load(t.Context(), conn, table, idOnly, rows) == nil {
		t.Error("a load of NULL into a NOT NULL column succeeded")
	}
	must(t, warehouse.Load(t.Context(), conn, table, idOnly, ids(0, 50_000)))
	enough := errors.New("enough")
	_, err = conn.Query(t.Context(), "SELECT * FROM "+d.Table(table), func([]change.Column, change.Rows) error { return enough })
	if !errors.Is(err, enough) {
		t.Errorf("Query returned %v, want the error of emit", err)
	}
	Expect(t, conn, "SELECT count(*) FROM "+d.Table(table), "50000")
}

func testLocks(t *testing.T, w warehouse.Warehouse) {
	first, second := Connect(t, w), Connect(t, w)
	try := func(conn warehouse.Conn, name string, want bool) {
		t.Helper()
		if got, err := conn.TryLock(t.Context(), name); err != nil || got != want {
			t.Errorf("TryLock(%q) = %v, %v; want %v", name, got, err, want)
		}
	}
	try(first, "a", true)
	try(first, "a", true)
	try(second, "a", false)
	try(second, "b", true)
	must(t, first.Close())
	try(second, "a", true)
}

func testCancellation(t *testing.T, w warehouse.Warehouse, endless string) {
	conn := Connect(t, w)
	for _, delay := range []time.Duration{0, 100 * time.Microsecond, 50 * time.Millisecond} {
		ctx, cancel := context.WithTimeout(t.Context(), delay)
		_, err := conn.Exec(ctx, endless)
		cancel()
		if !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("a cancelled statement gives %v", err)
		}
		Expect(t, conn, "SELECT 1", "1")
	}
	table := createTable(t, w, conn, w.Dialect().DefaultSchema, idOnly)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	loader, err := conn.Load(ctx, table, idOnly)
	must(t, err)
	must(t, loader.Write(ids(0, 10)))
	cancel()
	if err := loader.Close(); !errors.Is(err, context.Canceled) {
		t.Errorf("a cancelled load gives %v", err)
	}
	Expect(t, conn, "SELECT count(*) FROM "+w.Dialect().Table(table), "0")
}
