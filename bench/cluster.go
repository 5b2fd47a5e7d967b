package main

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"os/exec"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/millrace/millrace/internal/testserver"
)

var (
	//go:embed a-copy.sql
	copySQL string
	//go:embed b-changes.sql
	changesSQL string
)

// shop is the database that every route reads.
const shop = "shop"

// cluster is a PostgreSQL server with durable settings, and the database shop.
type cluster struct{ *testserver.PostgresServer }

func withCluster(ctx context.Context, work func(cluster) error) (err error) {
	server, err := testserver.StartPostgres(testserver.PostgresOptions{Settings: map[string]string{
		"shared_buffers": "2GB", "max_wal_size": "8GB", "autovacuum": "off", "fsync": "on",
		"wal_retrieve_retry_interval": "50ms", // so that a subscription starts promptly
		"max_worker_processes":        "32", "max_logical_replication_workers": "16",
	}})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, server.Close()) }()
	if err := (cluster{server}).script(ctx, "postgres", "CREATE DATABASE "+shop); err != nil {
		return err
	}
	return work(cluster{server})
}

func (c cluster) psql(ctx context.Context, database string, args ...string) *exec.Cmd {
	return exec.CommandContext(ctx, c.Tool("psql"), append([]string{"-Xq", "-v", "ON_ERROR_STOP=1", "-d", c.URL(database)}, args...)...)
}

// script runs each statement in a transaction of its own.
func (c cluster) script(ctx context.Context, database, statements string) error {
	cmd := c.psql(ctx, database)
	cmd.Stdin = strings.NewReader(statements)
	_, err := output(cmd)
	return err
}

// sized tells a workload's script how many rows there are.
func (b *bench) sized(script string) string {
	return fmt.Sprintf("SET bench.rows = %d;\n%s", b.rows, script)
}

func (c cluster) value(ctx context.Context, database, query string) (string, error) {
	rows, err := c.Query(ctx, database, query)
	if err != nil {
		return "", err
	}
	return rows[0][0], nil
}

func (c cluster) digest(ctx context.Context, database string) (string, error) {
	return c.value(ctx, database, fmt.Sprintf(postgresDigest, "(extract(epoch FROM updated_at) * 1000000)::bigint"))
}

// await polls until each query in turn has a row, and gives the time from the first's to the last's.
func (c cluster) await(ctx context.Context, database string, queries ...string) (usage, error) {
	ctx, cancel := context.WithTimeout(ctx, time.Hour)
	defer cancel()
	conn, err := pgx.Connect(ctx, c.URL(database))
	if err != nil {
		return usage{}, err
	}
	defer conn.Close(ctx)
	var start time.Time
	for i, query := range queries {
		for found := false; !found; time.Sleep(20 * time.Millisecond) {
			if err := conn.QueryRow(ctx, "SELECT EXISTS ("+query+")").Scan(&found); err != nil {
				return usage{}, err
			}
		}
		if i == 0 {
			start = time.Now()
		}
	}
	return usage{elapsed: time.Since(start)}, nil
}

// requireReplica compares the table orders in a DuckDB file with the source's.
func (b *bench) requireReplica(ctx context.Context, source cluster, file string) error {
	want, err := source.digest(ctx, shop)
	if err != nil {
		return err
	}
	return requireDigest(want, func() (string, error) { return b.digestOfFile(ctx, file, "public.orders") })
}
