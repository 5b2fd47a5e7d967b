package cli

import (
	"bytes"
	"database/sql"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	_ "modernc.org/sqlite"

	"github.com/millrace/millrace/internal/orchestrate"
	steps "github.com/millrace/millrace/internal/orchestrate/components"
	"github.com/millrace/millrace/internal/source"
	"github.com/millrace/millrace/internal/source/sqlite"
	transforms "github.com/millrace/millrace/internal/transform/components"
	"github.com/millrace/millrace/internal/warehouse"
	"github.com/millrace/millrace/internal/warehouse/duckdb"
)

// jobProject is a folder with a SQLite shop, its sync and the jobs over it.
type jobProject struct {
	*testing.T
	dir string
}

func newJobProject(t *testing.T) jobProject {
	p := jobProject{t, t.TempDir()}
	for name, text := range map[string]string{
		"millrace.yaml":  "environments:\n  dev: {variables: {region: eu}}\n  prod: {variables: {region: us}}",
		"shop.sync.yaml": "{type: sync, from: 'sqlite:shop.db', schema: raw}",
		"load.orch.yaml": `pipeline:
  components:
    Sync: {type: run-sync, parameters: {sync: shop.sync.yaml}, transitions: {success: Build}}
    Build: {type: run-transformation, parameters: {transformationJob: revenue}}`,
		"revenue.tran.yaml": `pipeline:
  components:
    Orders: {type: table-input, parameters: {schema: raw, targetTable: orders, columnNames: [region, amount]}}
    Here: {type: filter, sources: Orders, parameters: {filterConditions: [[region, Is, Equal to, "${region}"], [region, Not, Equal to, "${secret.key}"]]}}
    Total: {type: aggregate, sources: Here, parameters: {aggregations: [[amount, Sum]]}}
    Save: {type: rewrite-table, sources: Total, parameters: {targetTable: revenue}}`,
		"broken.orch.yaml": `pipeline:
  components:
    Sync: {type: run-sync, parameters: {sync: gone.sync.yaml}}
    Mail: {type: send-pigeon}`,
	} {
		if err := os.WriteFile(filepath.Join(p.dir, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	db, err := sql.Open("sqlite", filepath.Join(p.dir, "shop.db"))
	if err != nil {
		t.Fatal(err)
	}
	_, err = db.Exec(`CREATE TABLE orders (id INTEGER PRIMARY KEY, region TEXT, amount INTEGER);
		INSERT INTO orders VALUES (1, 'eu', 5), (2, 'eu', 7), (3, 'us', 30), (4, 'Côte d''Or', 9)`)
	if err := errors.Join(err, db.Close()); err != nil {
		t.Fatal(err)
	}
	return p
}

// millrace runs a command, checks its exit status and returns its standard output.
func (p jobProject) millrace(status int, args ...string) string {
	p.Helper()
	var stdout, stderr bytes.Buffer
	catalog := Catalog{
		Sources:    map[string]source.Opener{"sqlite": sqlite.Open},
		Warehouses: map[string]warehouse.Opener{"duckdb": duckdb.Open},
		Components: orchestrate.Catalog{Steps: steps.All(), Transforms: transforms.All()},
	}
	got := Run(p.Context(), catalog, Process{
		Program: "millrace", Args: args, Dir: p.dir, Stdout: &stdout, Stderr: &stderr,
		LookupEnv: func(name string) (string, bool) {
			value, found := map[string]string{"MILLRACE_SECRET_KEY": "hunter2"}[name]
			return value, found
		},
	})
	if output := stdout.String() + stderr.String(); got != status || strings.Contains(output, "hunter2") {
		p.Fatalf("%v: exit status %d, want %d and no secret:\n%s", args, got, status, output)
	}
	return stdout.String()
}

func (p jobProject) run(status int, args ...string) (result orchestrate.Result) {
	p.Helper()
	if err := json.Unmarshal([]byte(p.millrace(status, append([]string{"run", "--json"}, args...)...)), &result); err != nil {
		p.Fatal(err)
	}
	return result
}

func (p jobProject) wantRevenue(want string) {
	p.Helper()
	if got := strings.Fields(p.millrace(exitDone, "sql", "--format", "csv", "FROM revenue")); got[1] != want {
		p.Errorf("got %v, want %s", got, want)
	}
}

func (p jobProject) wantNoState() {
	p.Helper()
	if _, err := os.Stat(filepath.Join(p.dir, ".millrace")); !errors.Is(err, fs.ErrNotExist) {
		p.Errorf("the project's state was touched: %v", err)
	}
}

func TestRunSyncsAndThenTransforms(t *testing.T) {
	p := newJobProject(t)
	if early := p.run(exitFailed, "revenue.tran.yaml"); early.ID != 1 || early.Steps[0].Component != "Orders" {
		t.Errorf("got %+v", early)
	}
	if result := p.run(exitDone, "load.orch.yaml"); result.ID != 2 || len(result.Steps) != 3 || result.Steps[0].Rows != 4 {
		t.Errorf("got %+v", result)
	}
	p.wantRevenue("12")
	p.run(exitDone, "revenue.tran.yaml", "--env", "prod")
	p.wantRevenue("30")
	p.millrace(exitDone, "run", "load.orch.yaml", "--var", "region=Côte d'Or")
	p.wantRevenue("9")
	p.run(exitDone, "revenue.tran.yaml", "--var", "region=lower('US')", "--substitution", "raw")
	p.wantRevenue("30")
}

func TestRunRefusesBeforeItChangesAnything(t *testing.T) {
	p := newJobProject(t)
	if result := p.run(exitUsage, "broken.orch.yaml"); result.Status != orchestrate.Failed || len(result.Findings) != 2 {
		t.Errorf("got %+v", result)
	}
	p.run(exitUsage, "missing.orch.yaml")
	p.run(exitUsage, "shop.sync.yaml")
	p.run(exitUsage, "load.orch.yaml", "--var", "region")
	p.run(exitUsage, "load.orch.yaml", "--substitution", "cooked")
	p.wantNoState()
}
