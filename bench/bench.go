package main

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/millrace/millrace/internal/testserver"
)

var (
	//go:embed a-copy.sql
	copySQL string
	//go:embed b-changes.sql
	changesSQL string
)

// source is the database that every route reads.
const source = "shop"

// workload is a change to the source, and the routes that then carry it.
type workload struct {
	name   string
	script string
	// share is the rows or changes to carry, for each row of -rows.
	share float64
	// prepare runs untimed, between the script and the routes.
	prepare func(*bench, context.Context) error
	routes  []route
}

// route is one row of the report. The first of a workload is its baseline.
type route struct {
	name string
	run  func(*bench, context.Context) (measurement, error)
	// digest summarises the target, for comparison with the source.
	digest func(*bench, context.Context) (string, error)
}

var workloads = []workload{
	{name: "A: copy", script: copySQL, share: 1, prepare: (*bench).subscribe, routes: []route{
		{"psql CSV piped into DuckDB", (*bench).pipeCSV, digestOfFile(pipeFile, "orders")},
		{"Millrace into DuckDB", (*bench).sync, digestOfFile(replicaFile, "public.orders")},
	}},
	{name: "B: changes", script: changesSQL, share: 0.5, routes: []route{
		{"PostgreSQL subscription", (*bench).catchUpSubscription, digestOfDatabase(subscriber)},
		{"Millrace into DuckDB", (*bench).sync, digestOfFile(replicaFile, "public.orders")},
	}},
}

type bench struct {
	options
	dir    string
	self   string                     // this program
	server *testserver.PostgresServer // during a round
	// serverVersion outlasts it, for the report.
	serverVersion string
}

func setUp(ctx context.Context, o options) (b *bench, err error) {
	b = &bench{options: o}
	if b.self, err = os.Executable(); err != nil {
		return nil, err
	}
	if b.dir, err = os.MkdirTemp("", "millrace-bench-"); err != nil {
		return nil, err
	}
	if b.binary != "" {
		b.binary, err = filepath.Abs(b.binary)
	} else {
		b.binary = filepath.Join(b.dir, "millrace")
		_, err = output(exec.CommandContext(ctx, "go", "build", "-tags", "lite", "-o", b.binary, "github.com/millrace/millrace/cmd/millrace"))
	}
	if err != nil {
		return nil, errors.Join(err, b.close())
	}
	return b, nil
}

func (b *bench) close() error { return os.RemoveAll(b.dir) }

// targets is the folder of the files that one round writes.
func (b *bench) targets() string { return filepath.Join(b.dir, "targets") }

// round measures every route once, from a new server and empty targets.
func (b *bench) round(ctx context.Context, results results) error {
	return b.withServer(ctx, func() error {
		for _, w := range workloads {
			if err := b.measure(ctx, w, results); err != nil {
				return fmt.Errorf("%s: %w", w.name, err)
			}
		}
		return nil
	})
}

func (b *bench) withServer(ctx context.Context, work func() error) (err error) {
	b.server, err = testserver.StartPostgres(testserver.PostgresOptions{Settings: map[string]string{
		"shared_buffers": "2GB", "max_wal_size": "8GB", "autovacuum": "off", "fsync": "on",
		"wal_retrieve_retry_interval": "50ms", // so that a subscription starts promptly
	}})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, b.server.Close(), os.RemoveAll(b.targets())) }()
	if err := errors.Join(os.Mkdir(b.targets(), 0o700), b.psql(ctx, "postgres", "CREATE DATABASE "+source)); err != nil {
		return err
	}
	if b.serverVersion, err = b.value(ctx, source, "SHOW server_version"); err != nil {
		return err
	}
	return work()
}

func (b *bench) measure(ctx context.Context, w workload, results results) error {
	if err := b.psql(ctx, source, fmt.Sprintf("SET bench.rows = %d;\n%s", b.rows, w.script)); err != nil {
		return err
	}
	if w.prepare != nil {
		if err := w.prepare(b, ctx); err != nil {
			return err
		}
	}
	want, err := digestOfDatabase(source)(b, ctx)
	if err != nil {
		return err
	}
	for _, r := range w.routes {
		// No route pays for writing out what an earlier step left in memory.
		if err := b.psql(ctx, source, "CHECKPOINT"); err != nil {
			return err
		}
		m, err := r.run(b, ctx)
		if err != nil {
			return fmt.Errorf("%s: %w", r.name, err)
		}
		if got, err := r.digest(b, ctx); err != nil {
			return fmt.Errorf("check %s: %w", r.name, err)
		} else if got != want {
			return fmt.Errorf("%s gave a wrong result: its digest is %s and the source's %s", r.name, got, want)
		}
		fmt.Fprintf(os.Stderr, "  %s, %s: %s\n", w.name, r.name, m.elapsed.Round(10*time.Millisecond))
		results.add(w, r, m)
	}
	return nil
}

func (b *bench) psqlCommand(ctx context.Context, database string, args ...string) *exec.Cmd {
	return exec.CommandContext(ctx, b.server.Tool("psql"), append([]string{"-Xq", "-v", "ON_ERROR_STOP=1", "-d", b.server.URL(database)}, args...)...)
}

// psql runs a script, each statement in a transaction of its own.
func (b *bench) psql(ctx context.Context, database, script string) error {
	cmd := b.psqlCommand(ctx, database)
	cmd.Stdin = strings.NewReader(script)
	_, err := output(cmd)
	return err
}

func (b *bench) value(ctx context.Context, database, query string) (string, error) {
	rows, err := b.server.Query(ctx, database, query)
	if err != nil {
		return "", err
	}
	return rows[0][0], nil
}
