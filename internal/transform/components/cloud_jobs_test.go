package components_test

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/millrace/millrace/internal/change"
	"github.com/millrace/millrace/internal/dialect"
	"github.com/millrace/millrace/internal/expr"
	"github.com/millrace/millrace/internal/job"
	"github.com/millrace/millrace/internal/lineage"
	"github.com/millrace/millrace/internal/query"
	"github.com/millrace/millrace/internal/sqltext"
	"github.com/millrace/millrace/internal/standin"
	"github.com/millrace/millrace/internal/thorough"
	"github.com/millrace/millrace/internal/warehouse"
)

// onEachCloud is for the steps of orchestrations, whose own packages try them on DuckDB and PostgreSQL.
func onEachCloud(t *testing.T, test func(s shop)) {
	t.Parallel()
	for _, name := range thorough.OneOf(t, clouds...) {
		t.Run(name, func(t *testing.T) { test(newShop(t, name)) })
	}
}

func alone(kind, parameters string) string {
	return "\n    A: {type: " + kind + ", parameters: {" + parameters + "}}"
}

// inTransaction puts a step between a begin and an end.
func inTransaction(kind, parameters, end string) string {
	return "\n    Begin: {type: begin, transitions: {success: A}}\n    A: {type: " + kind + ", transitions: {success: End}, parameters: {" + parameters + "}}\n    End: {type: " + end + "}"
}

// ends runs an orchestration, and looks for the parts in its messages.
func (s shop) ends(status, components string, parts ...string) {
	s.Helper()
	result := s.Execute(s.Context(), components)
	if string(result.Status) != status {
		s.Errorf("%s\ngot %+v", components, result)
	}
	s.Contains(fmt.Sprintf("%+v", result), parts...)
}

func (s shop) step(kind, parameters string, parts ...string) {
	s.Helper()
	s.ends("success", alone(kind, parameters), parts...)
}

// own spells a text's double quotes as the vendor's.
func (s shop) own(text string) string {
	return strings.ReplaceAll(text, `"`, s.cloud.dialect.Quote("a")[:1])
}

func TestSQLCompiledOnDuckDBRunsOnTheCloud(t *testing.T) {
	onEachCloud(t, func(s shop) {
		local := newShop(s.T, "duckdb")
		text, err := os.ReadFile("testdata/revenue.tran.yaml")
		s.Must(err)
		local.File(file, string(text))
		local.SQL("CREATE SCHEMA raw", "CREATE TABLE raw.orders AS FROM orders", "CREATE TABLE raw.customers AS FROM customers")
		s.SQL("CREATE SCHEMA raw", "CREATE TABLE raw.orders AS SELECT * FROM orders", "CREATE TABLE raw.customers AS SELECT * FROM customers")
		local.Runner.Environment.Schema = "raw"
		run, err := local.Runner.Prepare(file, nil)
		s.Must(err)
		d, err := dialect.Named(s.cloud.dialect.Name)
		s.Must(err)
		plan, doubts, err := run.PlanFor(s.Context(), d)
		if err != nil || doubts != nil {
			s.Fatal(doubts, err)
		}
		s.Project.SQL(d.Lexicon.Split(plan.SQL())...)
		s.Holds("SELECT * FROM mart.revenue ORDER BY 1", "[[Ann 7.00 8.00] [O'Brien  ]]")
	})
}

func TestDoubleQuotesAreNeverSilentlyText(t *testing.T) {
	onEachCloud(t, func(s shop) {
		filter := over("customers", "filter", `filterConditions: [[name, Is, Equal to, '"name"']]`)
		calculator := over("customers", "calculator", `includeInputColumns: No, calculations: [['UPPER("name") || ''\''', n]]`)
		if s.Runner.Environment.Language = nil; s.is("bigquery", "databricks") {
			s.refuses(filter, `"name" is text`, "sqlDialect: standard")
			s.refuses(over("customers", "sql", `query: 'SELECT "name" AS n FROM $T{customers} c'`), `"name" is text`)
		}
		s.Runner.Environment.Language = sqltext.Native{Own: sqltext.Standard}
		s.gives(filter, "id,name: 1,Ann | 2,O'Brien | 3,")
		s.gives(calculator, `n: ANN\ | O'BRIEN\ | \ | ~`)
		s.step("sql-executor", `sqlScript: 'INSERT INTO "customers" VALUES (5, ''\''); INSERT INTO "customers" VALUES (6, ''${who}'')'`)
		s.Holds("SELECT name FROM customers WHERE id > 4 ORDER BY id", `[[\] [O'Brien]]`)
	})
}

func TestUsersSQLIsSentAsWrittenAndTagged(t *testing.T) {
	onEachCloud(t, func(s shop) {
		const awkward = `a\'; "b` + "`\n${c}"
		s.Runner.Environment.Language = nil
		s.Runner.Environment.Variables = []job.Variable{{Name: "text", Default: expr.Value{Text: awkward}}}
		second := s.own(`INSERT INTO "customers" VALUES (8, 'x\';y')`)
		s.File("a.sql", s.own(`INSERT INTO "customers" VALUES (7, '${text}'); `)+second)
		before := len(s.cloud.Log())
		result := s.Run(alone("sql-executor", "scriptLocation: File, fileName: a.sql"), "success")
		requests := s.cloud.Log()[before:]
		if at := slices.IndexFunc(requests, func(r standin.Request) bool { return strings.Contains(r.SQL, second) }); at < 0 {
			s.Errorf("got %q", requests)
		} else {
			s.Contains(requests[at].Tag, "main", "run", fmt.Sprint(result.ID), "component")
		}
		s.Holds("SELECT name FROM customers WHERE id > 6 ORDER BY id", "[["+awkward+"] [x';y]]")

		script := s.own(`cursor = context.cursor()
cursor.execute('INSERT INTO "customers" VALUES (?, ?)', [9, text])
rows = cursor.execute('SELECT "id", "name" FROM "customers" WHERE "name" = :name ORDER BY 1', {'name': text}).fetchall()
assert rows == [(7, text), (9, text)], rows`)
		s.step("python-script", fmt.Sprintf("script: %q", script))

		s.Job("main.orch.yaml", alone("sql-executor", fmt.Sprintf("sqlScript: %q", s.own(`INSERT INTO "customers" ("id") SELECT "qty" FROM "orders"`))))
		graph, err := lineage.Project{Runner: &s.Runner, Dialect: s.cloud.dialect, Online: true, Jobs: []string{"main.orch.yaml"}}.Trace(s.Context())
		s.Must(err)
		s.Contains(fmt.Sprintf("%#v", graph.Edges), `orders.qty", To:"`, `customers.id"`)
	})
}

func TestBrowsingAndQueryingACloud(t *testing.T) {
	onEachCloud(t, func(s shop) {
		s.SQL("CREATE VIEW v AS SELECT 1 AS n")
		s.withCatalog(func(c warehouse.Catalog) {
			b, place := query.Browser(c), change.Name{Schema: c.Dialect.DefaultSchema, Table: "orders"}
			schemas, schemasErr := b.Schemas(s.Context(), change.Name{})
			tables, tablesErr := b.Tables(s.Context(), place)
			columns, err := b.Columns(s.Context(), place)
			s.Must(errors.Join(schemasErr, tablesErr, err))
			s.Contains(fmt.Sprint(schemas, tables, columns), "["+place.Schema+"] [{customers false} {docs false} {orders false} {v true}] [{id ", "{price ")
		})
		w, err := s.Runner.Warehouse(s.Context())
		s.Must(err)
		defer w.Close()
		for text, want := range map[string]string{
			`SELECT 'a\';'; SELECT "name" FROM "customers" ORDER BY "id"`: "name\nAnn\nO'Brien\n",
			`DELETE FROM "orders" WHERE TRUE`:                             "it may write",
		} {
			script, err := query.Parse(s.own(text), s.cloud.dialect.Name)
			s.Must(err)
			var out strings.Builder
			_, err = script.Export(s.Context(), w, 2, true, &out)
			s.Contains(strings.ReplaceAll(fmt.Sprint(out.String(), err), "\r", ""), want)
		}
	})
}

const shownVariables = `
  variables: {text: "", layout: {metadata: {type: GRID, columns: {a: {columnType: TEXT}, b: {columnType: TEXT}, c: {columnType: TEXT}}}}}`

// shows runs a step, and looks for a text in the variables that it leaves.
func (s shop) shows(kind, parameters, want string) {
	s.Helper()
	s.ends("success", "\n    A: {type: "+kind+", transitions: {success: B}, parameters: {"+parameters+"}}"+`
    B: {type: print-variables, parameters: {variablesToPrint: [text, layout]}}`+shownVariables, want)
}

func TestTablesOnACloud(t *testing.T) {
	onEachCloud(t, func(s shop) {
		const people = `schema: mart, table: people, primaryKeys: [id], comment: "it's", columns: [[id, NUMBER, 9, 0], [total, NUMBER, 12, 2, 1 + 1, Yes, No, "a \\ b's"],
      [name, VARCHAR, 20], [f, FLOAT], [b, BOOLEAN], [d, DATE], [at, TIMESTAMP_NTZ], [v, VARIANT]]`
		s.step("create-table-v2", people)
		s.SQL("INSERT INTO mart.people (id, name) VALUES (1, 'Ann')")
		s.ends("failed", alone("create-table-v2", "createMethod: Create, "+people), "exists")
		s.step("create-table-v2", "createMethod: Create if not exists, "+people)
		s.step("assert-table", "schema: mart, tableName: people, rowCountValue: 1, tableMetadata: [[id, NUMBER], [total, NUMBER, 12, 2], [name, TEXT], [f, FLOAT], [b, BOOLEAN], [d, DATE], [at, TIMESTAMP_NTZ], [v, VARIANT]]")
		s.shows("table-metadata-to-grid", "schema: mart, targetTable: people, gridVariable: layout, gridVariableMapping: [Name, Primary Key, Comment]", `[id, Yes, ], [total, No, a \ b's], [name, No, ]`)

		s.step("alter-table", "schema: mart, targetTable: people, dropColumns: [f, b, d, at, v], renameColumns: [[NAME, called]], addColumns: [[day, DATE]], renameTo: folk")
		s.Holds("SELECT id, total, called, day FROM mart.folk", "[[1 2.00 Ann ]]")
		s.step("create-table-v2", "createMethod: Replace, schema: mart, table: folk, columns: [[id, INT]]")
		s.Holds("SELECT * FROM mart.folk", "[]")

		s.shows("query-to-scalar", `mode: Basic, table: customers, filterConditions: [[name, Is, Equal to, "O'Brien"]], scalarVariableMapping: [[text, name]]`, "O'Brien")
		s.shows("query-to-grid", "mode: Basic, table: orders, orderBy: [id], sort: Descending, limit: 2, gridVariable: layout, gridVariableMapping: [[id, a], [qty, b], [customer, c]]", "[[4, 5, 9], [3, 2, 2]]")
		s.ends("success", `
    Each: {type: table-iterator, iterationTarget: A, parameters: {mode: Basic, targetTable: orders, columnMapping: [[qty, text]], orderBy: [id]}}
    A: {type: print-variables, parameters: {variablesToPrint: [text]}}`+shownVariables, "5")

		s.step("alter-table", "targetTable: docs, swapWith: customers")
		s.Holds("SELECT (SELECT COUNT(name) FROM docs), (SELECT COUNT(doc) FROM customers)", "[[3 2]]")
		s.ends("failed", alone("truncate-table", "targetTable: [orders, none]"), "there is no table")
		s.step("truncate-table", "targetTable: [docs, customers]")
		s.Holds("SELECT (SELECT COUNT(*) FROM docs), (SELECT COUNT(*) FROM orders)", "[[0 4]]")
		s.step("delete-tables", "targetTable: [docs, none], ignoreMissing: Yes")
		s.lacks("docs")
	})
}

func TestTransactionsHoldWhatTheCloudAllows(t *testing.T) {
	onEachCloud(t, func(s shop) {
		s.write(over("Ann", "table-output", "targetTable: customers, outputMode: Truncate") + ann)
		if s.is("databricks") {
			s.ends("failed", inTransaction("run-transformation", "transformationJob: t", "commit"), "has no transactions")
			return
		}
		s.ends("success", inTransaction("run-transformation", "transformationJob: t", "rollback"))
		s.ends("success", inTransaction("truncate-table", "targetTable: [customers]", "rollback"))
		s.Holds("SELECT COUNT(*) FROM customers", "[[4]]")
		s.ends("success", inTransaction("run-transformation", "transformationJob: t", "commit"))
		s.Holds("SELECT name FROM customers", "[[Ann]]")

		if create := inTransaction("create-table-v2", "table: made, columns: [[id, INT]]", "rollback"); s.is("redshift") {
			s.ends("success", create)
		} else {
			s.ends("failed", create, "inside a transaction")
		}
		s.lacks("made")
		if s.is("snowflake") {
			s.ends("failed", inTransaction("sql-executor", "sqlScript: CREATE TABLE made (id INT)", "rollback"), "nothing was rolled back")
		}
	})
}

func TestAnotherDatabaseIsNamedAndNeverMade(t *testing.T) {
	onEachCloud(t, func(s shop) {
		s.Job(file, `
    In: {type: table-input, parameters: {database: lake, schema: raw, targetTable: t, columnNames: [id]}}
    Out: {type: rewrite-table, sources: In, parameters: {database: marts, schema: s, targetTable: u}}`)
		run, err := s.Runner.Prepare(file, nil)
		s.Must(err)
		plan, err := run.PlanOffline(s.Context(), s.cloud.dialect)
		s.Must(err)
		if s.Contains(plan.SQL(), s.own(`"lake"."raw"."t"`), s.own(`"marts"."s"."u"`)); strings.Contains(plan.SQL(), "DATABASE") {
			s.Errorf("got %s", plan.SQL())
		}
	})
}
