// Package jobtest gives the tests of components a project with a real
// warehouse and a real history.
package jobtest

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/millrace/millrace/internal/endpoint"
	"github.com/millrace/millrace/internal/fault"
	"github.com/millrace/millrace/internal/history"
	"github.com/millrace/millrace/internal/job"
	"github.com/millrace/millrace/internal/orchestrate"
	"github.com/millrace/millrace/internal/secret"
	"github.com/millrace/millrace/internal/store"
	transforms "github.com/millrace/millrace/internal/transform/components"
	"github.com/millrace/millrace/internal/warehouse"
	"github.com/millrace/millrace/internal/warehouse/duckdb"
	"github.com/millrace/millrace/internal/warehouse/merge"
)

// Main is the job that Run, Execute and Refuses write.
const Main = "main.orch.yaml"

// Project is a folder of jobs.
type Project struct {
	*testing.T
	Dir    string
	Runner orchestrate.Runner
	// Variables are given to each run, as by --var.
	Variables map[string]string
	// Secrets starts with the secret key.
	Secrets map[string]string
	History *history.Store
}

// New makes a project on DuckDB with the given families of components.
func New(t *testing.T, families ...[]orchestrate.Component) *Project {
	p := &Project{T: t, Dir: t.TempDir(), Secrets: map[string]string{"key": "hunter2'x"}}
	secrets := secret.NewStore(func(variable string) (string, bool) {
		value, found := p.Secrets[strings.ToLower(strings.TrimPrefix(variable, "MILLRACE_SECRET_"))]
		return value, found
	})
	p.Runner = orchestrate.Runner{
		Catalog: orchestrate.Catalog{Steps: slices.Concat(families...), Transforms: transforms.All()},
		Files:   job.Folder(p.Dir), Environment: orchestrate.Environment{Project: "shop", Name: "dev"}, Owner: merge.Owner,
		Redact: secrets.Redact, Conceal: secrets.Add, Finished: func(orchestrate.StepResult) {},
		Services: orchestrate.Services{
			Environ:    os.Environ(),
			Connection: func(url string) (endpoint.Endpoint, error) { return endpoint.Parse(url, p.Dir) },
			Secret: func(name string) (string, error) {
				value, err := secrets.Get(name)
				return value.Reveal(), err
			},
		},
	}
	p.UseWarehouse(duckdb.Open, "duckdb:w.duckdb")
	var err error
	p.History, err = history.OpenAt(t.Context(), store.Local(p.Dir))
	p.Must(err)
	t.Cleanup(func() { p.Must(p.History.Close()) })
	return p
}

// UseWarehouse points the project at another warehouse.
func (p *Project) UseWarehouse(open warehouse.Opener, url string) {
	at, err := endpoint.Parse(url, p.Dir)
	p.Must(err)
	p.Runner.Services.Warehouse = func() (endpoint.Endpoint, error) { return at, nil }
	p.Runner.Services.Sink = merge.Opener(open)
	p.Runner.Warehouse = func(ctx context.Context) (warehouse.Warehouse, error) {
		return open(ctx, at, warehouse.Options{Create: true})
	}
}

// Must ends the test on an error.
func (p *Project) Must(err error) {
	p.Helper()
	if err != nil {
		p.Fatal(err)
	}
}

// File writes a file of the project.
func (p *Project) File(name, text string) {
	path := filepath.Join(p.Dir, name)
	p.Must(os.MkdirAll(filepath.Dir(path), 0o750))
	p.Must(os.WriteFile(path, []byte(text), 0o600))
}

// Job writes a job from the text that follows its key components.
func (p *Project) Job(name, components string) { p.File(name, "pipeline:\n  components:"+components) }

// Execute runs an orchestration, however it ends.
func (p *Project) Execute(ctx context.Context, components string) orchestrate.Result {
	p.Helper()
	p.Job(Main, components)
	run, err := p.Runner.Prepare(Main, p.Variables)
	p.Must(err)
	return p.execute(ctx, run, 0)
}

func (p *Project) execute(ctx context.Context, run *orchestrate.Run, resumed int64) orchestrate.Result {
	p.Helper()
	record, err := run.Record()
	p.Must(err)
	record.ResumedFrom = resumed
	journal, err := p.History.Begin(p.Context(), record)
	p.Must(err)
	return run.Execute(ctx, journal)
}

// Run runs an orchestration, and checks the result as Wants does.
func (p *Project) Run(components, want string) orchestrate.Result {
	p.Helper()
	return p.Wants(p.Execute(p.Context(), components), want)
}

// Resume goes on with a run, and checks the result as Wants does.
func (p *Project) Resume(id int64, want string) orchestrate.Result {
	p.Helper()
	last, err := p.History.Run(p.Context(), id)
	p.Must(err)
	run, err := p.Runner.Resume(p.Context(), p.History, last, p.Variables)
	p.Must(err)
	return p.Wants(p.execute(p.Context(), run, id), want)
}

// Wants checks a run's status and each step's, as in "failed: A=success B=failed".
// A bare status leaves the steps unchecked.
func (p *Project) Wants(result orchestrate.Result, want string) orchestrate.Result {
	p.Helper()
	got := string(result.Status)
	if strings.Contains(want, ":") {
		got += ":"
		for _, step := range result.Steps {
			got += fmt.Sprintf(" %s=%s", step.Component, step.Status)
		}
	}
	if got != want {
		p.Fatalf("got  %s\nwant %s\n%+v", got, want, result)
	}
	return result
}

// Refuses checks that an orchestration is refused before it starts, and why.
func (p *Project) Refuses(components string, wants ...string) {
	p.Helper()
	p.Job(Main, components)
	_, err := p.Runner.Prepare(Main, p.Variables)
	if !fault.IsUsage(err) {
		p.Fatalf("got %v", err)
	}
	p.Contains(err.Error(), wants...)
}

// Contains checks that a text has each of the parts.
func (p *Project) Contains(text string, wants ...string) {
	p.Helper()
	for _, want := range wants {
		if !strings.Contains(text, want) {
			p.Errorf("%q is not in: %s", want, text)
		}
	}
}

// SQL runs statements outside any job, and returns the last one's rows.
func (p *Project) SQL(statements ...string) (rows [][]string) {
	p.Helper()
	w, err := p.Runner.Warehouse(p.Context())
	p.Must(err)
	conn, err := w.Connect(p.Context())
	p.Must(err)
	for _, statement := range statements {
		if err == nil {
			rows, err = warehouse.Texts(p.Context(), conn, statement)
		}
	}
	p.Must(errors.Join(err, conn.Close(), w.Close()))
	return rows
}

// Holds checks a query's rows, as in "[[1 a] [2 b]]".
func (p *Project) Holds(query, want string) {
	p.Helper()
	if got := fmt.Sprint(p.SQL(query)); got != want {
		p.Errorf("%s: got %s, want %s", query, got, want)
	}
}
