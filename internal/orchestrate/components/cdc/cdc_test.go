package cdc_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/millrace/millrace/internal/changefile/agenttest"
	"github.com/millrace/millrace/internal/orchestrate/components/cdc"
	"github.com/millrace/millrace/internal/orchestrate/components/flow"
	"github.com/millrace/millrace/internal/orchestrate/jobtest"
	"github.com/millrace/millrace/internal/testserver"
	"github.com/millrace/millrace/internal/warehouse/postgres"
)

type (
	event  = agenttest.Event
	object = agenttest.Object
)

var read, create, update, remove = agenttest.Read, agenttest.Create, agenttest.Update, agenttest.Delete

// project has an agent that writes to the bucket s3://lake.
type project struct {
	*jobtest.Project
	*agenttest.Agent
}

func newProject(t *testing.T) project {
	t.Parallel()
	p := jobtest.New(t, cdc.StandIn(flow.All()), cdc.All())
	p.Must(p.Runner.Services.Buckets.Add("s3://lake", "lake", p.Dir))
	return project{p, agenttest.New(t, filepath.Join(p.Dir, "lake", "cdc"))}
}

func onEachWarehouse(t *testing.T, test func(p project)) {
	t.Parallel()
	t.Run("duckdb", func(t *testing.T) { test(newProject(t)) })
	t.Run("postgres", func(t *testing.T) {
		p := newProject(t)
		p.UseWarehouse(postgres.Open, testserver.Postgres(t).URL)
		test(p)
	})
}

func step(componentType, parameters string) string {
	return "\n    A: {type: " + componentType + ", parameters: {cloud_storage_url: 's3://lake/cdc/', " + parameters + "}}"
}

func (p project) syncs(parameters string, wants ...string) {
	p.Helper()
	p.Contains(p.Run(step("sync-all-tables", parameters), "success: A=success").Steps[0].Message, wants...)
}

func (p project) fails(parameters string, wants ...string) {
	p.Helper()
	p.Contains(p.Run(step("sync-all-tables", parameters), "failed: A=failed").Steps[0].Message, wants...)
}

func (p project) hasColumns(table, want string) {
	p.Helper()
	p.Holds("SELECT string_agg(replace(column_name, 'MTLN_CDC', ''), ' ' ORDER BY ordinal_position) FROM information_schema.columns WHERE table_name = '"+table+"'", "[["+want+"]]")
}

func TestCopyTable(t *testing.T) {
	onEachWarehouse(t, func(p project) {
		p.Write("1", read(1, 1, "a"), read(1, 2, "b"))
		p.syncs("", "1 table up to date, 2 rows written")
		p.hasColumns("SHOP_PUBLIC_ITEMS", "ID NAME _SRC_DATABASE _SRC_SCHEMA _SRC_TABLE _SRC_VERSION _LAST_CHANGE_TYPE _LAST_COMMIT_TIMESTAMP "+
			"_PROCESSED_DATE_HOUR _FILENAME _FILEPATH _SEQUENCE_NUMBER _LOAD_BATCH_ID _LOAD_TIMESTAMP _mr_loaded_at")
		p.Write("2024/02/03/04/2", update(3, 1, "A"), remove(4, 2))
		p.Write("2024/02/03/04/3", create(2, 2, "replayed"), update(3, 1, "A"))
		const all = `SELECT "ID", "NAME", "MTLN_CDC_SRC_DATABASE", "MTLN_CDC_SRC_SCHEMA", "MTLN_CDC_SRC_TABLE", "MTLN_CDC_SRC_VERSION", "MTLN_CDC_LAST_CHANGE_TYPE",
			"MTLN_CDC_LAST_COMMIT_TIMESTAMP", "MTLN_CDC_PROCESSED_DATE_HOUR", "MTLN_CDC_FILENAME", "MTLN_CDC_FILEPATH", "MTLN_CDC_SEQUENCE_NUMBER",
			"MTLN_CDC_LOAD_BATCH_ID", "MTLN_CDC_LOAD_TIMESTAMP" > '2025-01-01' FROM "SHOP_PUBLIC_ITEMS"`
		const want = "[[1 A shop public items 1 u 2024-01-01 00:30:00 2024-02-03 04:00:00 2.avro cdc/shop/public/items/1/2024/02/03/04/2.avro 0000000000000015:0000000000000019 0 true]]"
		p.syncs("")
		p.Holds(all, want)
		p.syncs("", "0 rows written")
		p.SQL(`DROP TABLE "SHOP_PUBLIC_ITEMS"`)
		p.Run(step("sync-single-table", "source_database: shop, sourceSchema: public, source_table: items, connector: postgresql"), "success: A=success")
		p.Holds(all, want)

		p.syncs("append_metadata: 'false'", "its settings have changed")
		p.hasColumns("SHOP_PUBLIC_ITEMS", "ID NAME _SRC_VERSION _PROCESSED_DATE_HOUR _FILENAME _SEQUENCE_NUMBER _mr_loaded_at")
	})
}

func TestSoftDeletes(t *testing.T) {
	onEachWarehouse(t, func(p project) {
		const soft, rows = "transformation_type: copy table with soft deletes, use_source_schemas: Y, target_prefix: x_, fully_qualify_target_table: N",
			`SELECT "ID", "NAME", "MTLN_CDC_LAST_CHANGE_TYPE", "MTLN_CDC_FILENAME", "MTLN_CDC_DELETED" FROM "PUBLIC"."X_ITEMS" ORDER BY 1`
		p.Write("1", read(1, 1, "a"), read(1, 2, "b"), read(1, 3, "c"))
		p.syncs(soft)
		p.Write("2", update(2, 1, "A"), remove(3, 1), remove(4, 2), remove(5, 9))
		p.syncs(soft)
		p.Holds(rows, "[[1 A d 2.avro true] [2 b d 2.avro true] [3 c r 1.avro false]]")
		p.Write("3", read(7, 2, "B"), read(7, 4, "d"), create(8, 1, "back"))
		p.syncs(soft)
		p.Holds(rows, "[[1 back c 3.avro false] [2 B r 3.avro false] [3 c r 1.avro true] [4 d r 3.avro false]]")
	})
}

func TestChangeLog(t *testing.T) {
	onEachWarehouse(t, func(p project) {
		const log = "transformation_type: Change Log, append_metadata: N"
		p.Write("1", read(1, 1, "a"), update(2, 1, "__debezium_unavailable_value"))
		p.syncs(log)
		p.hasColumns("SHOP_PUBLIC_ITEMS", "ID NAME _SRC_VERSION _LAST_CHANGE_TYPE _PROCESSED_DATE_HOUR _FILENAME _SEQUENCE_NUMBER _mr_loaded_at")
		p.Write("2", update(2, 1, "__debezium_unavailable_value"), remove(3, 1))
		p.Version, p.Columns = 2, append(p.Columns, "n", "int")
		p.Write("1", event{Op: "r", At: 5, After: object{"id": 2, "name": "b", "n": 7}}, create(6, 3, "c"))
		p.fails(log+", schema_drift_action: fail job", "column N of", "schema_drift_action is Fail Job")
		p.syncs(log)
		p.Holds(`SELECT "MTLN_CDC_LAST_CHANGE_TYPE", "ID", "NAME", "N" FROM "SHOP_PUBLIC_ITEMS" ORDER BY "MTLN_CDC_SRC_VERSION", "MTLN_CDC_SEQUENCE_NUMBER"`,
			"[[r 1 a ] [u 1 __debezium_unavailable_value ] [d 1  ] [r 2 b 7] [c 3 c ]]")
	})
}

func TestSequenceNumbers(t *testing.T) {
	p := newProject(t)
	wants := map[string]string{
		"mysql":     "[[000f423f:000000000000002c:00000000] [000f4241:000000000000002c:00000000]]",
		"sqlserver": "[[00000001:00000002:0002] [00000003:00000001:0002]]",
		"oracle":    "[[0x000000.00000000.0000.0000000000000000] [0x000009.00000011.0010.0000000000000000]]",
		"db2_ibm_i": "[[1] [17]]",
	}
	for connector := range wants {
		p.Table, p.Connector = connector+"/s/t", connector
		p.Write("1", read(1, 1, "a"), create(17, 2, "b"))
	}
	p.syncs("concurrency: concurrent", "4 tables up to date")
	for connector, want := range wants {
		p.Holds("SELECT MTLN_CDC_SEQUENCE_NUMBER FROM "+connector+"_s_t ORDER BY ID", want)
	}
	p.Holds("SELECT DISTINCT typeof(MTLN_CDC_SEQUENCE_NUMBER) FROM db2_ibm_i_s_t", "[[DECIMAL(38,0)]]")
	p.fails("fully_qualify_target_table: N", "mysql.s.t is not loaded, since db2_ibm_i.s.t and mysql.s.t and")
}

func TestKeys(t *testing.T) {
	p := newProject(t)
	p.Key, p.Columns = nil, append(p.Columns, "ID", "int", "mtln_cdc_filename", "string")
	p.Write("1", read(1, 1, "a"), event{Op: "u", At: 2, Before: agenttest.Item(1, "a"), After: agenttest.Item(2, "a")})
	p.syncs("append_metadata: N, primary_key_override: [[shop, public, item, name]]",
		"shop.public.items has no key, so it is loaded as a Change Log and not as a Copy Table", "primary_key_override is not used", "shop.public.item")
	p.hasColumns("SHOP_PUBLIC_ITEMS", "ID_2 NAME ID _FILENAME_2 _SRC_VERSION _LAST_CHANGE_TYPE _PROCESSED_DATE_HOUR _FILENAME _SEQUENCE_NUMBER _mr_loaded_at")
	p.Holds("SELECT ID_2 FROM SHOP_PUBLIC_ITEMS ORDER BY 1", "[[1] [2]]")
	const override = "primary_key_override: [[shop, public, items, name]]"
	p.syncs(override)
	p.Holds("SELECT ID_2, NAME FROM SHOP_PUBLIC_ITEMS", "[[2 a]]")
	p.Write("2", create(3, 3, "a"))
	p.fails(override, "is not unique")
	p.fails(strings.Replace(override, "name", "title", 1), "key column TITLE")
}

func TestOverriddenKeysAndDeletes(t *testing.T) {
	p := newProject(t)
	p.Key = nil
	p.Write("1", read(1, 1, "a"), read(1, 2, "b"), remove(2, 1))
	p.syncs("transformation_type: Copy Table With Soft Deletes, primary_key_override: [[shop, public, items, id]]")
	p.Holds("SELECT ID, NAME, MTLN_CDC_DELETED FROM SHOP_PUBLIC_ITEMS ORDER BY 1", "[[1 a true] [2 b false]]")

	p.Table, p.Key = "shop/public/keyed", []string{"id"}
	p.Write("1", read(1, 1, "a"), remove(2, 1))
	p.fails("primary_key_override: [[shop, public, keyed, name]]", "have their agent take a snapshot", "primary_key_override must be in each delete's old image")
}

func TestASingleTableWithoutFiles(t *testing.T) {
	p := newProject(t)
	p.Write("1", read(1, 1, "a"))
	for table, want := range map[string]string{"later": "success: A=success", "ITEMS": "failed: A=failed"} {
		run := p.Run(step("sync-single-table", "source_database: shop, source_schema: public, source_table: "+table), want)
		p.Contains(run.Steps[0].Message, "has no files of shop.public."+table)
	}
}

func TestATableOfAnotherIsKept(t *testing.T) {
	p := newProject(t)
	p.Must(os.MkdirAll(p.Agent.Dir, 0o700))
	p.syncs("", "0 tables up to date")
	p.Write("1", read(1, 1, "a"))
	p.Table = "shop/public/others"
	damaged := p.Write("1", read(1, 1, "a"))
	p.SQL("CREATE TABLE SHOP_PUBLIC_ITEMS AS SELECT 5 AS ID")
	p.Must(os.Truncate(damaged, 200))
	p.fails("", "set overwrite to Y", "s3://lake/cdc/shop/public/others/1/2024/01/01/00/1.avro")
	p.Holds("SELECT ID FROM SHOP_PUBLIC_ITEMS", "[[5]]")
	p.fails("overwrite: Y", "1 table up to date")
	p.Holds("SELECT ID FROM SHOP_PUBLIC_ITEMS", "[[1]]")
	p.fails("target_database: other", "database: other")
}

func TestExternalTable(t *testing.T) {
	onEachWarehouse(t, func(p project) {
		refresh := func(want string) {
			p.Helper()
			p.Contains(p.Run(step("create-or-refresh-external-table", "external_table: events, external_stage: any"), "success: A=success").Steps[0].Message, want)
		}
		p.Write("2", read(1, 9007199254740993, "a"))
		refresh("2 rows written")
		p.hasColumns("EVENTS", "VALUE DATABASE SCHEMA TABLE VERSION DATE_HOUR FILENAME FILEPATH _mr_loaded_at")
		p.Write("1", remove(2, 5), remove(2, 5))
		p.Version = 2
		p.Write("2024/01/01/07/1", create(3, 3, "c"))
		refresh("4 rows written")
		refresh("0 rows written")
		p.Holds(`SELECT "VALUE" -> 'metadata' ->> 'op', "VALUE" -> 'after' ->> 'id', "DATABASE", "SCHEMA", "TABLE", "VERSION", "DATE_HOUR", "FILENAME" FROM "EVENTS" ORDER BY 1`,
			"[[c 3 shop public items 2 2024-01-01 07:00:00 1.avro] [d  shop public items 1 2024-01-01 00:00:00 1.avro] "+
				"[d  shop public items 1 2024-01-01 00:00:00 1.avro] [r 9007199254740993 shop public items 1 2024-01-01 00:00:00 2.avro]]")
		p.Holds(`SELECT "VALUE" ->> 'name', "VERSION", "FILEPATH" FROM "EVENTS_VERSION_METADATA" ORDER BY 2`,
			"[[Event 1 cdc/shop/public/items/1/schema.avsc] [Event 2 cdc/shop/public/items/2/schema.avsc]]")
	})
}

func TestCallsOfTheVendorsJobs(t *testing.T) {
	p := newProject(t)
	p.Key = nil
	p.Write("1", read(1, 1, "a"), update(2, 1, "b"))
	call := func(componentType, callee, variables string) string {
		return "\n    A: {type: " + componentType + ", parameters: {" + callee + `, setScalarVariables: [[cloud_storage_url, "s3://lake/cdc"], ` + variables +
			"], setGridVariables: [{variable: primary_key_override, status: values, gridValues: [[shop, public, items, id]]}]}}"
	}
	const pipeline = "orchestrationJob: Imported/Matillion CDC Pipelines/Sync All Tables/1 - Iterate over tables"
	p.Run(call("run-orchestration", pipeline, `[warehouse, W], [target_database, "[Environment Default]"], [target_schema, ""], [external_table, raw],
      [transformation_type, COPY TABLE], [append_metadata, "1"], [bytes_to_decimal_function, F]`), "success: A=success")
	p.Holds("SELECT NAME, (SELECT count(*) FROM RAW) FROM SHOP_PUBLIC_ITEMS", "[[b 2]]")
	p.Run(call("run-shared-pipeline", "pipelineName: 'CDC#sync-single-table-exchange'",
		"[source_database, shop], [source_schema, public], [source_table, items], [target_prefix, one_], [snowflake_stage, S]"), "success: A=success")
	p.Holds("SELECT NAME FROM ONE_SHOP_PUBLIC_ITEMS", "[[b]]")
	p.Refuses(call("run-orchestration", pipeline, "[transformation_type, Copy]"), `transformation_type cannot be "Copy"`)
	p.Refuses(call("run-orchestration", pipeline, "[target_prefx, x]"), `no parameter "target_prefx"`)
	p.Refuses(call("run-orchestration", "orchestrationJob: Sync All Tables/mine", "[a, b]"), "mine")
}
