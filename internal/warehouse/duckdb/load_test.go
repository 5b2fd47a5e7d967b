package duckdb_test

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"

	"golang.org/x/sync/errgroup"

	"github.com/millrace/millrace/internal/change"
	"github.com/millrace/millrace/internal/dialect"
	"github.com/millrace/millrace/internal/warehouse"
	wt "github.com/millrace/millrace/internal/warehouse/warehousetest"
)

var loaded = change.Name{Schema: "main", Table: "loaded"}

func columnsOf(kinds ...change.Kind) []change.Column {
	columns := make([]change.Column, len(kinds))
	for i, kind := range kinds {
		columns[i] = change.Column{Name: "c" + strconv.Itoa(i), Type: change.Type{Kind: kind}}
		if kind == change.Decimal {
			columns[i].Type.Precision, columns[i].Type.Scale = 12, 2
		}
	}
	return columns
}

func declare(table string, columns []change.Column) string {
	var parts []string
	for _, column := range columns {
		parts = append(parts, column.Name+" "+dialect.DuckDB.TypeName(column.Type))
	}
	return "CREATE OR REPLACE " + table + " (" + strings.Join(parts, ", ") + ")"
}

func TestLoadRefusesWhatItWouldStoreWrongly(t *testing.T) {
	conn, columns := wt.Connect(t, open(t, newPath(t), create)), columnsOf(change.Date)
	wt.Exec(t, conn, declare("TABLE loaded", columns))
	outlier, text := change.NewRows(columns), change.NewRows(columnsOf(change.Text))
	outlier[0].AddText([]byte("0000-00-00"))
	text[0].AddString("2024-01-01")
	expectError(t, warehouse.Load(t.Context(), conn, loaded, columns, outlier), "c0", "0000-00-00")
	expectError(t, warehouse.Load(t.Context(), conn, loaded, columns, text), "c0", "date")
	expectError(t, warehouse.Load(t.Context(), conn, loaded, columnsOf(change.Date, change.Date), nil), "columns")
	wt.Expect(t, conn, "SELECT count(*) FROM loaded", "0")
}

func TestQueriesKeepOrderAfterALargeLoad(t *testing.T) {
	conn, columns := wt.Connect(t, open(t, newPath(t), create)), columnsOf(change.Int64)
	wt.Exec(t, conn, declare("TABLE loaded", columns))
	rows := change.NewRows(columns)
	for i := range int64(300_000) {
		rows[0].AddWord(i)
	}
	must(t, warehouse.Load(t.Context(), conn, loaded, columns, rows))
	wt.Expect(t, conn, "SELECT current_setting('preserve_insertion_order')", "true")
}

func TestLargeValue(t *testing.T) {
	conn, columns := wt.Connect(t, open(t, newPath(t), create)), columnsOf(change.Bytes)
	wt.Exec(t, conn, declare("TABLE loaded", columns))
	rows, value := change.NewRows(columns), bytes.Repeat([]byte("0123456789"), 10_000_000)
	rows[0].AddBytes(value)
	must(t, warehouse.Load(t.Context(), conn, loaded, columns, rows))
	wt.Exec(t, conn, "CHECKPOINT")
	wt.Expect(t, conn, "SELECT sha256(c0) FROM loaded", fmt.Sprintf("%x", sha256.Sum256(value)))
}

// orders returns batches like those of the benchmark's copy.
func orders(batches, size int) ([]change.Column, []change.Rows) {
	columns := columnsOf(change.Int64, change.Int32, change.Decimal, change.Text, change.Text,
		change.Bool, change.Date, change.TimestampTZ, change.UUID, change.JSON)
	random, statuses := rand.New(rand.NewPCG(1, 2)), strings.Fields("new paid packed shipped delivered returned")
	all := make([]change.Rows, batches)
	for b := range all {
		rows := change.NewRows(columns)
		for id := int64(b * size); id < int64((b+1)*size); id++ {
			rows[0].AddWord(id)
			rows[1].AddWord(random.Int64N(250_000))
			rows[2].AddWord(random.Int64N(10_000_000))
			rows[3].AddString(statuses[random.IntN(len(statuses))])
			rows[4].AddString(fmt.Sprintf("Leave at the front desk, reference: %x", sha256.Sum256(fmt.Append(nil, id))))
			rows[5].AddBool(id%7 == 0)
			rows[6].AddWord(19_000 + id/2000)
			rows[7].AddWord(id * 43_200_017)
			rows[8].AddWide(change.Wide{Lo: random.Uint64(), Hi: random.Uint64()})
			rows[9].AddString(fmt.Sprintf(`{"items": %d, "coupon": "C%d", "channel": "web"}`, id%9+1, id*17%10_000))
		}
		all[b] = rows
	}
	return columns, all
}

// BenchmarkCopy loads two million rows over two connections, and checkpoints.
func BenchmarkCopy(b *testing.B) {
	columns, batches := orders(250, 4000)
	for b.Loop() {
		w := open(b, newPath(b), create)
		wt.Exec(b, wt.Connect(b, w), declare("TABLE loaded", columns))
		var group errgroup.Group
		for range 2 {
			conn := wt.Connect(b, w)
			wt.Exec(b, conn, "BEGIN")
			loader, err := conn.Load(b.Context(), loaded, columns)
			must(b, err)
			group.Go(func() error {
				for _, rows := range batches {
					if err := loader.Write(rows); err != nil {
						return err
					}
				}
				if err := loader.Close(); err != nil {
					return err
				}
				_, err := conn.Exec(b.Context(), "COMMIT")
				return err
			})
		}
		must(b, group.Wait())
		must(b, w.Close())
	}
}

// BenchmarkStage loads a few rows into a temporary table in a transaction.
func BenchmarkStage(b *testing.B) {
	columns, batches := orders(1, 100)
	conn := wt.Connect(b, open(b, newPath(b), create))
	wt.Exec(b, conn, declare("TEMP TABLE stage", columns)+"; BEGIN")
	for b.Loop() {
		must(b, warehouse.Load(b.Context(), conn, change.Name{Table: "stage"}, columns, batches[0]))
	}
}
