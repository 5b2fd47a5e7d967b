package postgres_test

import (
	"context"
	"fmt"
	"testing"

	"github.com/millrace/millrace/internal/conform"
	"github.com/millrace/millrace/internal/endpoint"
	"github.com/millrace/millrace/internal/sink/sinktest"
	"github.com/millrace/millrace/internal/testserver"
	"github.com/millrace/millrace/internal/thorough"
	"github.com/millrace/millrace/internal/warehouse"
	"github.com/millrace/millrace/internal/warehouse/merge/mergetest"
	"github.com/millrace/millrace/internal/warehouse/postgres"
	"github.com/millrace/millrace/internal/warehouse/warehousetest"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// open returns a warehouse for the caller to close.
func open(t testing.TB, url string) warehouse.Warehouse {
	t.Helper()
	at, err := endpoint.Parse(url, "")
	must(t, err)
	w, err := postgres.Open(t.Context(), at, warehouse.Options{})
	must(t, err)
	return w
}

func connect(t testing.TB, url string) (warehouse.Warehouse, warehouse.Conn) {
	t.Helper()
	w := open(t, url)
	t.Cleanup(func() { must(t, w.Close()) })
	return w, warehousetest.Connect(t, w)
}

func TestWarehouseConformance(t *testing.T) {
	t.Parallel()
	for _, version := range []int{testserver.OldestPostgres, testserver.NewestPostgres} {
		t.Run(fmt.Sprint(version), func(t *testing.T) {
			w, _ := connect(t, testserver.PostgresVersion(t, version).URL)
			warehousetest.Run(t, w, "SELECT pg_sleep(3600)")
		})
	}
}

// The older server has a publication of everything, under which a table without
// a replica identity refuses deletes.
func TestSinkConformance(t *testing.T) {
	t.Parallel()
	for version, setup := range map[int]string{testserver.OldestPostgres: "CREATE PUBLICATION everything FOR ALL TABLES", testserver.NewestPostgres: ""} {
		t.Run(fmt.Sprint(version), func(t *testing.T) {
			conform.Test(t, sinktest.Cases(func(c conform.T) sinktest.Target {
				t := c.(*testing.T)
				db := testserver.PostgresVersion(t, version)
				db.Exec(setup)
				return mergetest.Target(t, mergetest.Place{Open: func(context.Context) warehouse.Warehouse { return open(t, db.URL) }})
			}, thorough.Choose(sinktest.Depth{Brief: true, Seeds: 1}, sinktest.Depth{Seeds: 2})))
		})
	}
}
