package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"github.com/jackc/pgx/v5"
)

const (
	replicaFile = "replica.duckdb"
	pipeFile    = "pipe.duckdb"
	subscriber  = "subscriber" // a database
)

// sync runs Millrace with its defaults: the first time it copies, and the next
// it applies the changes since.
func (b *bench) sync(ctx context.Context) (measurement, error) {
	cmd := exec.CommandContext(ctx, b.binary, "sync", "--from", b.server.URL(source), "--to", "duckdb:"+replicaFile, "--mode", "cdc")
	cmd.Dir = b.targets()
	start := time.Now()
	if _, err := output(cmd); err != nil {
		return measurement{}, err
	}
	return measured(start, cmd), nil
}

const loadCSV = `
CREATE TABLE orders (id BIGINT, customer_id INTEGER, amount DECIMAL(12,2), status VARCHAR, note VARCHAR,
	is_gift BOOLEAN, order_date DATE, updated_at TIMESTAMPTZ, token UUID, attrs JSON);
COPY orders FROM '/dev/stdin' (FORMAT csv, HEADER false, AUTO_DETECT false, DELIMITER ',', QUOTE '"', ESCAPE '"');
CHECKPOINT`

func (b *bench) pipeCSV(ctx context.Context) (measurement, error) {
	psql, duckdb := b.psqlCommand(ctx, source, "-c", "COPY orders TO STDOUT (FORMAT csv)"), b.duckdbCommand(ctx, pipeFile, loadCSV)
	pipe, err := psql.StdoutPipe()
	if err != nil {
		return measurement{}, err
	}
	duckdb.Stdin, psql.Stderr = pipe, os.Stderr
	start := time.Now()
	if err := psql.Start(); err != nil {
		return measurement{}, err
	}
	_, err = output(duckdb)
	if err = errors.Join(err, pipe.Close(), psql.Wait()); err != nil {
		return measurement{}, err
	}
	return measured(start, psql, duckdb), nil
}

func (b *bench) duckdbCommand(ctx context.Context, file, statements string) *exec.Cmd {
	return exec.CommandContext(ctx, b.self, "-duckdb", filepath.Join(b.targets(), file), statements)
}

// subscribe makes a subscription that has the source's rows, and is paused. It
// comes before Millrace's slot, whose backlog would otherwise hold the clone.
func (b *bench) subscribe(ctx context.Context) error {
	// Within one server, CREATE SUBSCRIPTION would wait for itself to make the
	// slot. Nothing writes to the source between the clone and the slot.
	return b.psql(ctx, "postgres", fmt.Sprintf(`
		CREATE DATABASE %[2]s TEMPLATE %[1]s;
		\connect %[1]s
		CREATE PUBLICATION baseline FOR TABLE orders;
		SELECT pg_create_logical_replication_slot('baseline', 'pgoutput');
		\connect %[2]s
		SELECT count(*) FROM orders;
		CREATE SUBSCRIPTION baseline CONNECTION '%[3]s' PUBLICATION baseline
			WITH (create_slot = false, copy_data = false, enabled = false);`,
		source, subscriber, b.server.URL(source)))
}

// catchUpSubscription times the subscription from its worker's start until the
// workload's last insert is visible.
func (b *bench) catchUpSubscription(ctx context.Context) (measurement, error) {
	last, err := b.value(ctx, source, "SELECT max(id) FROM orders")
	if err != nil {
		return measurement{}, err
	}
	conn, err := pgx.Connect(ctx, b.server.URL(subscriber))
	if err != nil {
		return measurement{}, err
	}
	defer conn.Close(ctx)
	if _, err := conn.Exec(ctx, "ALTER SUBSCRIPTION baseline ENABLE"); err != nil {
		return measurement{}, err
	}
	if err := await(ctx, conn, "SELECT FROM pg_stat_subscription WHERE pid IS NOT NULL"); err != nil {
		return measurement{}, err
	}
	start := time.Now()
	if err := await(ctx, conn, "SELECT FROM orders WHERE id = "+last); err != nil {
		return measurement{}, err
	}
	m := measurement{elapsed: time.Since(start)}
	_, err = conn.Exec(ctx, "ALTER SUBSCRIPTION baseline DISABLE")
	return m, err
}

// await polls until a query has a row.
func await(ctx context.Context, conn *pgx.Conn, query string) error {
	ctx, cancel := context.WithTimeout(ctx, time.Hour)
	defer cancel()
	for {
		var found bool
		if err := conn.QueryRow(ctx, "SELECT EXISTS ("+query+")").Scan(&found); err != nil || found {
			return err
		}
		time.Sleep(10 * time.Millisecond)
	}
}
