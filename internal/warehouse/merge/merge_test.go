package merge_test

import (
	"path/filepath"
	"testing"

	"github.com/millrace/millrace/internal/endpoint"
	"github.com/millrace/millrace/internal/sink/sinktest"
	"github.com/millrace/millrace/internal/warehouse"
	"github.com/millrace/millrace/internal/warehouse/duckdb"
	"github.com/millrace/millrace/internal/warehouse/merge/mergetest"
)

// newDuckDB returns a function that opens one new warehouse, again and again.
func newDuckDB(t testing.TB) func() warehouse.Warehouse {
	at := endpoint.Endpoint{Scheme: "duckdb", Path: filepath.Join(t.TempDir(), "shop.duckdb")}
	return func() warehouse.Warehouse {
		w, err := duckdb.Open(t.Context(), at, warehouse.Options{Create: true})
		if err != nil {
			t.Fatal(err)
		}
		return w
	}
}

func TestConformanceOnDuckDB(t *testing.T) {
	sinktest.Run(t, func(t *testing.T) sinktest.Target { return mergetest.Target(t, newDuckDB(t)) })
}
