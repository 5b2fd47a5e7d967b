package components_test

import (
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/millrace/millrace/internal/change"
	"github.com/millrace/millrace/internal/expr"
	"github.com/millrace/millrace/internal/job"
	"github.com/millrace/millrace/internal/orchestrate"
	steps "github.com/millrace/millrace/internal/orchestrate/components"
	"github.com/millrace/millrace/internal/orchestrate/jobtest"
	"github.com/millrace/millrace/internal/testserver"
	"github.com/millrace/millrace/internal/thorough"
	"github.com/millrace/millrace/internal/warehouse/postgres"
)

var update = flag.Bool("update", false, "rewrite the golden files")

// shop is a project whose real warehouse has a few small tables.
type shop struct {
	*jobtest.Project
	// cloud is nil on DuckDB and PostgreSQL.
	cloud *standIn
}

func newShop(t *testing.T, name string) shop {
	s := shop{Project: jobtest.New(t, steps.All())}
	if name == "postgres" {
		s.UseWarehouse(postgres.Open, testserver.PostgresVersion(t, testserver.NewestPostgres).URL)
	} else if name != "duckdb" {
		s.useStandIn(name)
	}
	held, err := s.Runner.Warehouse(t.Context()) // or DuckDB would start anew for each case
	s.Must(err)
	t.Cleanup(func() { s.Must(held.Close()) })
	s.Runner.Environment.Variables = []job.Variable{{Name: "who", Default: expr.Value{Text: "O'Brien"}}, {Name: "sly", Default: expr.Value{Text: "'' OR true"}}}
	s.SQL(`CREATE TABLE customers (id INT, name TEXT)`, `INSERT INTO customers VALUES (1, 'Ann'), (2, 'O''Brien'), (3, ''), (4, NULL)`,
		`CREATE TABLE orders (id INT, customer INT, qty INT, price DECIMAL(6, 2))`,
		`INSERT INTO orders VALUES (1, 1, 2, 1.50), (2, 1, 1, 4.00), (3, 2, 2, NULL), (4, 9, 5, 2.50)`,
		`CREATE TABLE docs (id INT, doc JSON)`,
		`INSERT INTO docs SELECT 1, CAST('{"a":{"b/c":"x"},"n":"1.5","items":[{"k":1,"tags":["p","q"]},{"k":2,"tags":[]}]}' AS JSON)
		UNION ALL SELECT 2, CAST('{"a":null,"n":"no","items":[]}' AS JSON)`)
	return s
}

// onEachWarehouse holds all warehouses to the same expected values.
func onEachWarehouse(t *testing.T, test func(s shop)) {
	t.Parallel()
	for _, name := range slices.Concat([]string{"duckdb", "postgres"}, thorough.OneOf(t, clouds...)) {
		t.Run(name, func(t *testing.T) { test(newShop(t, name)) })
	}
}

const file = "t.tran.yaml"

// write puts the component X, and any that follow it, behind inputs named after the tables.
func (s shop) write(x string) {
	s.Job(file, `
    orders: {type: table-input, parameters: {targetTable: orders}}
    customers: {type: table-input, parameters: {targetTable: customers}}
    docs: {type: table-input, parameters: {targetTable: docs}}
    X: `+x)
}

// sample prints X's columns, then its sorted rows, with ~ for NULL and JSON without spaces.
func (s shop) sample(x string) (string, error) {
	s.write(x)
	run, err := s.Runner.Open(file, nil)
	if err != nil {
		return "", err
	}
	var lines []string
	sampled, err := run.Sample(s.Context(), orchestrate.Sample{Component: "X", Limit: 100, Count: true, Emit: func(_ []change.Column, rows change.Rows) error {
		for i := range rows.Len() {
			cells := make([]string, len(rows))
			for c := range rows {
				if cells[c] = rows[c].Text(i); rows[c].States[i] == change.Null {
					cells[c] = "~"
				} else if rows[c].Type.Kind == change.JSON {
					cells[c] = strings.ReplaceAll(cells[c], " ", "")
				}
			}
			lines = append(lines, strings.Join(cells, ","))
		}
		return nil
	}})
	if err == nil && sampled.Count != int64(len(lines)) {
		err = fmt.Errorf("counted %d of %d rows", sampled.Count, len(lines))
	}
	slices.Sort(lines)
	return strings.Join(change.Names(sampled.Columns), ",") + ": " + strings.Join(lines, " | "), err
}

// over writes a component of a type, with its sources and parameters.
func over(sources, kind, parameters string) string {
	return fmt.Sprintf("{type: %s, sources: [%s], parameters: {%s}}", kind, sources, parameters)
}

func (s shop) gives(x, want string) {
	s.Helper()
	if got, err := s.sample(x); s.alike(got) != s.alike(want) || err != nil {
		s.Errorf("%s\ngot  %s\nwant %s\n%v", x, got, want, err)
	}
}

func (s shop) refuses(x string, wants ...string) {
	s.Helper()
	_, err := s.sample(x)
	s.Contains(fmt.Sprint(err), wants...)
}

// run runs the job, and returns the step that called it.
func (s shop) run(x, status string) orchestrate.StepResult {
	s.Helper()
	s.write(x)
	return s.Run("\n    Call: {type: run-transformation, parameters: {transformationJob: t}}", status).Steps[0]
}

func TestVendorStyleJobGivesGoldenSQLAndRightRows(t *testing.T) {
	s := newShop(t, "duckdb")
	text, err := os.ReadFile("testdata/revenue.tran.yaml")
	s.Must(err)
	s.File(file, string(text))
	run, err := s.Runner.Prepare(file, nil)
	s.Must(err)
	plan, err := run.Plan(t.Context())
	s.Must(err)
	const golden = "testdata/revenue.duckdb.sql"
	if *update {
		s.Must(os.WriteFile(golden, []byte(plan.SQL()), 0o600))
	}
	if want, err := os.ReadFile(golden); err != nil || plan.SQL() != string(want) {
		t.Errorf("the SQL differs from %s (-update rewrites it):\n%s", golden, plan.SQL())
	}
	s.SQL(plan.SQL())
	s.Holds("SELECT * FROM mart.revenue ORDER BY 1", "[[Ann 7.00 8.00] [O'Brien  ]]")
	if got := plan.Writes()[0].Columns[1]; got.Name != "sum_amount" || fmt.Sprint(got.From) != "[{ main.orders qty } { main.orders price }]" {
		t.Errorf("got %v", got)
	}
}

func TestCTEsHideNeitherTablesNorEachOther(t *testing.T) {
	onEachWarehouse(t, func(s shop) {
		s.gives(over("ORDERS", "calculator", `calculations: [["(SELECT count(*) FROM customers c, orders)", all]]`)+`
    ORDERS: {type: aggregate, sources: Orders, parameters: {aggregations: [[id, Count]]}}
    Orders: {type: filter, sources: orders, parameters: {filterConditions: [[id, Is, Less than, 3]]}}`, "count_id,all: 2,16")
	})
}

func TestMistakesThatNeedNoWarehouseAreFoundBeforeTheRun(t *testing.T) {
	s := newShop(t, "duckdb")
	s.write(over("In", "rename", `columnMapping: [[namx, a]]`) + `
    In: {type: table-input, parameters: {schema: "${who}", targetTable: t, columnNames: [name]}}
    Save: {type: rewrite-table, sources: X, parameters: {targetTable: a}}
    Varying: {type: table-input, parameters: {targetTable: t, columnNames: ["${who}"]}}
    Fine: {type: rename, sources: Varying, parameters: {columnMapping: [anything]}}
    Other: {type: rewrite-table, sources: Fine, parameters: {targetTable: b}}`)
	if got := s.Runner.Validate(file).Of(job.Error).Error(); got != file+`:6: component "X": columnMapping.column: "In" has no column "namx"; did you mean "name"?` {
		t.Errorf("got %s", got)
	}
}
