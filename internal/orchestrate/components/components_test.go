package components

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/millrace/millrace/internal/endpoint"
	"github.com/millrace/millrace/internal/fault"
	"github.com/millrace/millrace/internal/job"
	"github.com/millrace/millrace/internal/orchestrate"
	"github.com/millrace/millrace/internal/secret"
	transforms "github.com/millrace/millrace/internal/transform/components"
	"github.com/millrace/millrace/internal/warehouse"
	"github.com/millrace/millrace/internal/warehouse/duckdb"
)

var catalog = orchestrate.Catalog{Steps: All(), Transforms: transforms.All()}

// project is a folder of jobs with a real warehouse.
type project struct {
	*testing.T
	dir       string
	runner    orchestrate.Runner
	variables map[string]string
}

func newProject(t *testing.T) *project {
	p := &project{T: t, dir: t.TempDir()}
	secrets := secret.NewStore(func(name string) (string, bool) { return "hunter2'x", name == "MILLRACE_SECRET_KEY" })
	p.runner = orchestrate.Runner{
		Catalog: catalog, Files: job.Folder(p.dir), Redact: secrets.Redact, Finished: func(orchestrate.StepResult) {},
		Warehouse: func(ctx context.Context) (warehouse.Warehouse, error) {
			return duckdb.Open(ctx, endpoint.Endpoint{Path: filepath.Join(p.dir, "w.duckdb")}, warehouse.Options{Create: true})
		},
	}
	p.runner.Environment.Secret = func(name string) (string, error) {
		value, err := secrets.Get(name)
		return value.Reveal(), err
	}
	return p
}

func (p *project) must(err error) {
	p.Helper()
	if err != nil {
		p.Fatal(err)
	}
}

func (p *project) file(name, text string) {
	p.must(os.WriteFile(filepath.Join(p.dir, name), []byte(text), 0o600))
}

func (p *project) job(name, components string) { p.file(name, "pipeline:\n  components:"+components) }

// run runs an orchestration, and checks the run's status and each step's.
func (p *project) run(components, want string) orchestrate.Result {
	p.Helper()
	p.job("main.orch.yaml", components)
	run, err := p.runner.Prepare("main.orch.yaml", p.variables)
	p.must(err)
	result := run.Execute(p.Context(), 1)
	got := string(result.Status) + ":"
	for _, step := range result.Steps {
		got += fmt.Sprintf(" %s=%s", step.Component, step.Status)
	}
	if got != want {
		p.Fatalf("got  %s\nwant %s\n%+v", got, want, result)
	}
	return result
}

func (p *project) refuses(components string, wants ...string) {
	p.Helper()
	p.job("main.orch.yaml", components)
	_, err := p.runner.Prepare("main.orch.yaml", p.variables)
	if !fault.IsUsage(err) {
		p.Fatalf("got %v", err)
	}
	p.contains(err.Error(), wants...)
}

func (p *project) contains(text string, wants ...string) {
	p.Helper()
	for _, want := range wants {
		if !strings.Contains(text, want) {
			p.Errorf("%q is not in: %s", want, text)
		}
	}
}

func (p *project) holds(query, want string) {
	p.Helper()
	w, err := p.runner.Warehouse(p.Context())
	p.must(err)
	conn, err := w.Connect(p.Context())
	p.must(err)
	rows, err := warehouse.Texts(p.Context(), conn, query)
	p.must(errors.Join(err, conn.Close(), w.Close()))
	if got := fmt.Sprint(rows); got != want {
		p.Errorf("%s: got %s, want %s", query, got, want)
	}
}

func TestAFailureWithALinkToFollowIsHandled(t *testing.T) {
	newProject(t).run(`
    Start: {type: start, transitions: {unconditional: [Bad]}}
    Bad: {type: sql-executor, parameters: {sqlScript: FROM nothing}, transitions: {success: Never, failure: Off, unconditional: Always}}
    Never: {type: sql-executor, parameters: {sqlScript: SELECT 1}}
    Off: {type: python-script, skipped: true, transitions: {success: Always}}
    Always: {type: sql-executor, parameters: {sqlScript: SELECT 1}}
    Unlinked: {type: bash-script}`,
		"success: Start=success Bad=failed Off=skipped Always=success")
}

func TestAnUnhandledFailureFailsTheRunButNotOtherBranches(t *testing.T) {
	p := newProject(t)
	result := p.run(`
    Bad: {type: sql-executor, parameters: {sqlScript: FROM nothing}, transitions: {success: Never}}
    Never: {type: sql-executor, parameters: {sqlScript: SELECT 1}}
    Other: {type: sql-executor, parameters: {sqlScript: SELECT 1}}`,
		"failed: Bad=failed Other=success")
	p.contains(result.Message, `main.orch.yaml: component "Bad"`, "nothing")
}

func TestCancellingFollowsNoFurtherLink(t *testing.T) {
	p := newProject(t)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	p.runner.Finished = func(orchestrate.StepResult) { cancel() }
	p.job("main.orch.yaml", `
    Start: {type: start, transitions: {unconditional: Next}}
    Next: {type: sql-executor, parameters: {sqlScript: SELECT 1}}`)
	run, err := p.runner.Prepare("main.orch.yaml", nil)
	p.must(err)
	if result := run.Execute(ctx, 1); result.Status != orchestrate.Failed || len(result.Steps) != 1 {
		t.Errorf("got %+v", result)
	}
}

func TestAGivenVariableThatNothingReadsIsRefused(t *testing.T) {
	p := newProject(t)
	p.variables = map[string]string{"regoin": "us"}
	p.refuses(`
    A: {type: sql-executor, parameters: {sqlScript: "SELECT '${region}'"}}
  variables: {region: eu}`, `"regoin"; did you mean "region"?`)
}
