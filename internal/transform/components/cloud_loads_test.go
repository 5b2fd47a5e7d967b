package components_test

import (
	"errors"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/xuri/excelize/v2"

	"github.com/millrace/millrace/internal/change"
	"github.com/millrace/millrace/internal/changefile/agenttest"
	"github.com/millrace/millrace/internal/cloud"
	"github.com/millrace/millrace/internal/endpoint"
	"github.com/millrace/millrace/internal/source/postgres"
	"github.com/millrace/millrace/internal/standin"
	"github.com/millrace/millrace/internal/testserver"
	"github.com/millrace/millrace/internal/thorough"
	"github.com/millrace/millrace/internal/warehouse"
	"github.com/millrace/millrace/internal/warehouse/merge"
)

const intoT = "s3ObjectPrefix: s3://lake/in/, targetTable: t"

// withLake has the folder lake for the bucket s3://lake, with two files for the table t.
func (s shop) withLake() {
	s.Runner.Services.Cloud = cloud.Refusing{Err: cloud.ErrLite}
	s.Must(s.Runner.Services.Buckets.Add("s3://lake", "lake", s.Dir))
	s.SQL("CREATE TABLE t (id INT NOT NULL, name TEXT)")
	s.File("lake/in/a.csv", "1,Ann\n2,O'Brien\n")
	s.File("lake/in/it's.csv", "3,\n")
}

func TestACloudLoadsEachFileOnce(t *testing.T) {
	onEachCloud(t, func(s shop) {
		s.withLake()
		s.step("s3-load", intoT)
		s.step("s3-load", intoT)
		s.Holds("SELECT * FROM t ORDER BY 1", "[[1 Ann] [2 O'Brien] [3 ]]")

		s.File("lake/in/c.csv", "4,Di\nfive,Eve\n")
		s.ends("failed", alone("s3-load", intoT), "five")
		s.step("s3-load", intoT+", onError: Continue")
		s.Holds("SELECT COUNT(*) FROM t", "[[4]]")

		s.step("truncate-table", "targetTable: [t]")
		s.step("s3-load", intoT+", pattern: .*a.csv")
		s.Holds("SELECT COUNT(*) FROM t", "[[2]]")

		s.step("create-file-format", `fileFormatName: semi, fieldDelimiter: ";"`)
		s.step("create-file-format", `fileFormatName: semi, createReplace: Replace, fieldDelimiter: "|"`)
		s.step("s3-unload", "s3ObjectPrefix: s3://lake/out/, filePrefix: t, targetTable: t, format: semi", "wrote 1 file")
		s.step("s3-load", "s3ObjectPrefix: s3://lake/out/, targetTable: t, format: semi")
		s.Holds("SELECT COUNT(*), MAX(name) FROM t", "[[4 O'Brien]]")
	})
}

func TestALoadThatIsCutOffNeverRepeatsRows(t *testing.T) {
	onEachCloud(t, func(s shop) {
		s.withLake()
		insert := "INSERT INTO " + s.cloud.dialect.Table(change.Name{Schema: s.cloud.dialect.DefaultSchema, Table: "t"})
		var begun atomic.Bool
		s.cloud.Intercept(func(r standin.Request) (before, after error) {
			if begun.Swap(begun.Load() || strings.Contains(r.SQL, insert)) && !strings.Contains(r.SQL, "ROLLBACK") {
				return errors.New("cut off"), nil
			}
			return nil, nil
		})
		s.Execute(s.Context(), alone("s3-load", intoT))
		if s.cloud.Intercept(nil); s.is("databricks") {
			s.ends("failed", alone("s3-load", intoT), "an earlier load of s3://lake/in/a.csv was cut off")
		} else {
			s.step("s3-load", intoT)
		}
		s.Holds("SELECT COUNT(*) FROM t", "[[3]]")
	})
}

func TestCloudLoadsSideBySideAndInATransaction(t *testing.T) {
	onEachCloud(t, func(s shop) {
		s.withLake()
		switch undone := inTransaction("s3-load", intoT, "rollback"); {
		case s.is("bigquery"):
			s.ends("failed", undone, "inside a transaction")
		case !s.is("databricks"):
			s.ends("success", undone)
		}
		s.Holds("SELECT COUNT(*) FROM t", "[[0]]")
		s.ends("success", `
    Each: {type: file-iterator, iterationTarget: Load, parameters: {inputDataUrl: s3://lake/in, concurrency: Concurrent, variables: [[url, URL]]}}
    Load: {type: s3-load, parameters: {s3ObjectPrefix: "${url}", targetTable: t}}
  variables:
    url: {metadata: {type: TEXT, scope: COPIED}}`)
		s.Holds("SELECT COUNT(*) FROM t", "[[3]]")
	})
}

func TestALoadInATransactionKeepsItsTurnToTheEnd(t *testing.T) {
	t.Parallel()
	for _, name := range thorough.OneOf(t, "snowflake", "redshift") {
		s := newShop(t, name)
		s.withLake()
		s.withCatalog(func(other warehouse.Catalog) {
			turnIsFree := func() bool {
				locked, err := other.Conn.TryLock(s.Context(), "load into "+other.Dialect.Fold(other.Dialect.DefaultSchema+".t"))
				return locked || err != nil
			}
			var loaded, kept atomic.Bool
			s.cloud.Intercept(func(r standin.Request) (before, after error) {
				if strings.Contains(strings.ToLower(r.SQL), "s3://lake/in/a.csv") {
					loaded.Store(true)
				} else if r.SQL == "COMMIT" && loaded.Swap(false) {
					kept.Store(!turnIsFree())
				}
				return nil, nil
			})
			s.ends("success", inTransaction("s3-load", intoT, "commit"))
			if s.cloud.Intercept(nil); !kept.Load() || !turnIsFree() {
				s.Errorf("the turn should be kept until the commit (%t), and be free after it", kept.Load())
			}
		})
	}
}

func TestANewTableOnSnowflakeIsLeftToTheFutureGrants(t *testing.T) {
	t.Parallel()
	s := newShop(t, "snowflake")
	s.SQL("CREATE TABLE t AS SELECT 1 AS id")
	var copies atomic.Int32
	s.cloud.Intercept(func(r standin.Request) (before, after error) {
		copies.Add(int32(strings.Count(r.SQL, "COPY GRANTS")))
		return nil, nil
	})
	for want := range int32(2) {
		s.writes(over("In", "rewrite-table", "targetTable: copy")+"\n    In: "+over("", "table-input", "targetTable: t, columnNames: [id]"), 1)
		if got := copies.Load(); got != want {
			t.Errorf("run %d has copied grants %d times", want+1, got)
		}
	}
}

func TestQueriesLoadACloud(t *testing.T) {
	onEachCloud(t, func(s shop) {
		origin := testserver.Postgres(s.T)
		origin.Exec("CREATE TABLE things AS SELECT 1 AS id, 'a' AS name, timestamp '2026-01-01' AS at")
		s.Runner.Services.Source = postgres.Open
		s.Runner.Services.Connection = func(string) (endpoint.Endpoint, error) { return endpoint.Parse(origin.URL, s.Dir) }
		load := func(output, loading string, parts ...string) {
			s.Helper()
			s.step("modular-postgresql-input-v1", `componentId: postgresql, inputId: postgresql-input-v1, outputId: snowflake-output-connector-v0,
      postgresql-input-v1: {connection: {connectionReferenceId: shop}, mode: BASIC, schema: public, dataSource: things},
      snowflake-output-connector-v0: {tableName: t, `+output+`}, dataLoading: {`+loading+`}`, parts...)
		}
		load("createTableMode: REPLACE", "")
		load("createTableMode: APPEND", "")
		s.Holds("SELECT id, name FROM t", "[[1 a] [1 a]]")
		origin.Exec("ALTER TABLE things ADD size int DEFAULT 5")
		load("createTableMode: TRUNCATE_AND_INSERT", "", "added the column size")
		s.Holds("SELECT id, size FROM t", "[[1 5]]")

		const since = "loadType: INCREMENTAL_LOAD, incrementalLoading: {highWaterMarkSelection: at}"
		origin.Exec("INSERT INTO things VALUES (2, 'b', '2026-01-01'), (3, 'c', '2026-01-02')")
		load("createTableMode: APPEND", since)
		load("createTableMode: APPEND", since)
		s.Holds("SELECT id FROM t ORDER BY 1", "[[1] [2] [3]]")
		origin.Exec("UPDATE things SET name = 'z', at = '2026-01-03' WHERE id = 1")
		load("primaryKeys: [id]", since)
		s.Holds("SELECT id, name FROM t ORDER BY 1", "[[1 z] [2 b] [3 c]]")

		s.gives(over("", "table-input", "connection: shop, schema: public, targetTable: things, columnNames: [id, name]"), "id,name: 1,z | 2,b | 3,c")
		s.writes(over("In", "rewrite-table", "targetTable: copy")+"\n    In: "+over("", "table-input", "connection: shop, query: SELECT id FROM things"), 3)

		s.withWorkbook()
		s.step("excel-query", "storageType: Amazon S3 Storage, storageUrl: s3://lake/book.xlsx, targetTable: sheet, containsHeaderRow: Yes, dataSource: Sheet1")
		s.Holds("SELECT code, n FROM sheet", "[[007 2]]")
	})
}

func (s shop) withWorkbook() {
	book := excelize.NewFile()
	s.Must(errors.Join(
		book.SetSheetRow("Sheet1", "A1", &[]any{"code", "n"}), book.SetSheetRow("Sheet1", "A2", &[]any{"007", 2}),
		book.SaveAs(filepath.Join(s.Dir, "book.xlsx")), s.Runner.Services.Buckets.Add("s3://lake", ".", s.Dir),
	))
}

func TestChangeFilesLoadACloud(t *testing.T) {
	onEachCloud(t, func(s shop) {
		const lake = "cloud_storage_url: 's3://lake/cdc/'"
		s.Must(s.Runner.Services.Buckets.Add("s3://lake", "lake", s.Dir))
		agent := agenttest.New(s.T, filepath.Join(s.Dir, "lake", "cdc"))
		agent.Write("1", agenttest.Read(1, 1, "a"), agenttest.Read(1, 2, "b"))
		s.step("sync-all-tables", lake, "2 rows written")
		s.Holds(`SELECT "ID", "NAME" FROM "SHOP_PUBLIC_ITEMS" ORDER BY 1`, "[[1 a] [2 b]]")
		s.step("create-or-refresh-external-table", lake+", external_table: EVENTS")
		s.Holds(`SELECT COUNT(*) FROM "EVENTS"`, "[[2]]")
		s.withCatalog(func(c warehouse.Catalog) {
			if rejects, err := merge.Rejects(s.Context(), c.Conn, c.Dialect, "shop", "", 0, 10); err != nil || rejects == nil {
				s.Errorf("the rejects cannot be listed: %v", err)
			}
		})
	})
}
