// Package cloud tests the built program against a real source and each cloud warehouse's stand-in.
package cloud

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/millrace/millrace/e2e/harness"
	"github.com/millrace/millrace/internal/standin"
	"github.com/millrace/millrace/internal/testserver"
	"github.com/millrace/millrace/internal/thorough"
	"github.com/millrace/millrace/internal/warehouse/bigquery/bigquerytest"
	"github.com/millrace/millrace/internal/warehouse/databricks/databrickstest"
	"github.com/millrace/millrace/internal/warehouse/redshift/redshifttest"
	"github.com/millrace/millrace/internal/warehouse/snowflake/snowflaketest"
)

func TestMain(m *testing.M) { os.Exit(harness.MainWithClouds(m)) }

var vendors = map[string]func(testing.TB) *standin.Server{
	"snowflake":  func(t testing.TB) *standin.Server { return &snowflaketest.Start(t).Server },
	"bigquery":   func(t testing.TB) *standin.Server { return &bigquerytest.Start(t).Server },
	"redshift":   func(t testing.TB) *standin.Server { return &redshifttest.Start(t).Server },
	"databricks": func(t testing.TB) *standin.Server { return &databrickstest.Start(t).Server },
}

const syncFile = "shop.sync.yaml"

// shop is a project that syncs a PostgreSQL database into a stand-in, under names that need no quotes.
type shop struct {
	*harness.Project
	source    *testserver.PostgresDatabase
	warehouse *standin.Server
}

func onEachVendor(t *testing.T, test func(*testing.T, shop)) {
	t.Parallel()
	for _, name := range thorough.OneOf(t, slices.Sorted(maps.Keys(vendors))...) {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, newShop(t, vendors[name](t)))
		})
	}
}

func newShop(t *testing.T, warehouse *standin.Server) shop {
	s := withoutSource(t, warehouse)
	s.source = testserver.Postgres(t)
	return s
}

func withoutSource(t *testing.T, warehouse *standin.Server) shop {
	s := shop{Project: harness.NewProject(t, nil), warehouse: warehouse}
	s.Env = append(slices.Clone(warehouse.Environ), "TMPDIR="+t.TempDir())
	s.Write("millrace.yaml", fmt.Sprintf("environments:\n  dev: {warehouse: %q}\n", warehouse.URL))
	return s
}

func (s shop) syncs(tables map[string]any) {
	text, err := json.Marshal(map[string]any{
		"type": "sync", "from": s.source.URL, "mode": "cdc", "schema": "raw_data", "naming": "warehouse", "flushEvery": "100ms", "interval": "200ms", "tables": tables,
	})
	if err != nil {
		s.T.Fatal(err)
	}
	s.Write(syncFile, string(text))
}

// differs compares two queries' rows, each as its own database prints them.
func (s shop) differs(inSource, inWarehouse string) error {
	lines := func(rows [][]string) (all []string) {
		for _, row := range rows {
			all = append(all, strings.Join(row, "|"))
		}
		slices.Sort(all)
		return all
	}
	if want, got := lines(s.source.Query(inSource)), lines(s.warehouse.Texts(s.T, inWarehouse)); !slices.Equal(got, want) {
		return fmt.Errorf("%s gives %d rows %.500q, want %d rows %.500q", inWarehouse, len(got), got, len(want), want)
	}
	return nil
}

func (s shop) requireSame(inSource, inWarehouse string) {
	s.T.Helper()
	if err := s.differs(inSource, inWarehouse); err != nil {
		s.T.Fatal(err)
	}
}

// requireTidy requires that nothing is left but the notes which tell of the last commit and request.
func (s shop) requireTidy() {
	s.T.Helper()
	if left := slices.DeleteFunc(s.warehouse.Shelved(), func(name string) bool { return strings.Contains(name, "note_") }); len(left) > 0 {
		s.T.Errorf("files are left: %q", left)
	}
	if left := s.warehouse.Own(s.T, "SELECT table_name FROM standin.tables WHERE table_name ILIKE '%mr_copy%'"); len(left) > 0 {
		s.T.Errorf("tables are left: %q", left)
	}
}
