package merge_test

import (
	"context"
	"flag"
	"path/filepath"
	"testing"

	"github.com/millrace/millrace/internal/conform"
	"github.com/millrace/millrace/internal/endpoint"
	"github.com/millrace/millrace/internal/sink/sinktest"
	"github.com/millrace/millrace/internal/thorough"
	"github.com/millrace/millrace/internal/warehouse"
	"github.com/millrace/millrace/internal/warehouse/duckdb"
	"github.com/millrace/millrace/internal/warehouse/merge/mergetest"
)

var seeds = flag.Int("sink.seeds", thorough.Choose(2, 3), "random histories for each write mode in the sinks' model test")

// newDuckDB returns a function that opens one new warehouse, again and again.
func newDuckDB(t testing.TB) func(context.Context) warehouse.Warehouse {
	at := endpoint.Endpoint{Scheme: "duckdb", Path: filepath.Join(t.TempDir(), "shop.duckdb")}
	return func(ctx context.Context) warehouse.Warehouse {
		w, err := duckdb.Open(ctx, at, warehouse.Options{Create: true})
		if err != nil {
			t.Fatal(err)
		}
		return w
	}
}

func TestConformanceOnDuckDB(t *testing.T) {
	conform.Test(t, sinktest.Cases(func(t conform.T) sinktest.Target {
		return mergetest.Target(t, mergetest.Place{Open: newDuckDB(t.(*testing.T))})
	}, sinktest.Depth{Seeds: *seeds}))
}
