package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
)

// The limits and peers that read from PostgreSQL.

// copyToNowhere reads the two halves of the table side by side.
func (p pair) copyToNowhere() route {
	return route{name: copyLimit, run: func(ctx context.Context, _ int) (usage, error) {
		middle, err := p.source.value(ctx, shop, "SELECT pg_relation_size('orders') / 8192 / 2")
		if err != nil {
			return usage{}, err
		}
		half := func(comparison string) *exec.Cmd {
			return p.source.psql(ctx, shop, "-c", fmt.Sprintf("COPY (SELECT * FROM orders WHERE ctid %s '(%s,0)') TO STDOUT (FORMAT binary)", comparison, middle))
		}
		return timed(half("<"), half(">="))
	}}
}

const loadCSV = `
CREATE TABLE orders (id BIGINT, customer_id INTEGER, amount DECIMAL(12,2), status VARCHAR, note VARCHAR,
	is_gift BOOLEAN, order_date DATE, updated_at TIMESTAMPTZ, token UUID, attrs JSON);
COPY orders FROM '/dev/stdin' (FORMAT csv, HEADER false, AUTO_DETECT false, DELIMITER ',', QUOTE '"', ESCAPE '"');
CHECKPOINT`

func (p pair) pipeCSV() route {
	return route{
		name: csvPipe,
		run: func(ctx context.Context, round int) (usage, error) {
			psql, duckdb := p.source.psql(ctx, shop, "-c", "COPY orders TO STDOUT (FORMAT csv)"), p.duckdb(ctx, p.path("pipe-%d.duckdb", round), loadCSV)
			read, write, err := os.Pipe()
			if err != nil {
				return usage{}, err
			}
			defer read.Close()
			psql.Stdout, duckdb.Stdin = write, read
			return timed(psql, duckdb)
		},
		digest: func(ctx context.Context, round int) (string, error) {
			return p.digestOfFile(ctx, p.path("pipe-%d.duckdb", round), "orders")
		},
	}
}

func (p pair) copyDatabase() route {
	return p.intoDatabase(pgcopydb, "copied", func(ctx context.Context, database string) (usage, error) {
		if _, err := exec.LookPath("pgcopydb"); err != nil {
			return usage{}, errors.New("it is not installed: run scripts/install-tools bench, or choose other -routes")
		}
		return timed(exec.CommandContext(ctx, "pgcopydb", "copy-db", "--dir", p.path("%s", database), "--source", p.source.URL(shop), "--target", p.target.URL(database)))
	})
}

const (
	workerRuns = "SELECT FROM pg_stat_subscription WHERE subname = current_database() AND pid IS NOT NULL"
	// workerCopies holds from the start of the worker that makes the first copy.
	workerCopies = "SELECT FROM pg_subscription_rel WHERE srsubstate <> 'i'"
	hasCopied    = "SELECT FROM pg_subscription_rel WHERE srsubstate IN ('f', 's', 'r')"
	isReady      = "SELECT FROM pg_subscription_rel WHERE srsubstate = 'r'"
)

// subscribe times the first copy into a table that has its key, and then pauses the subscription.
func (p pair) subscribe() route {
	table, _, _ := strings.Cut(copySQL, ");")
	return p.intoDatabase(subscription, "subscriber", func(ctx context.Context, database string) (usage, error) {
		create := fmt.Sprintf("%s, PRIMARY KEY (id)); CREATE SUBSCRIPTION %s CONNECTION '%s' PUBLICATION baseline", table, database, p.source.URL(shop))
		if err := p.target.script(ctx, database, create); err != nil {
			return usage{}, err
		}
		u, err := p.target.await(ctx, database, workerCopies, hasCopied)
		if err == nil {
			_, err = p.target.await(ctx, database, isReady)
		}
		return u, errors.Join(err, p.target.script(ctx, database, "ALTER SUBSCRIPTION "+database+" DISABLE"))
	})
}

// catchUpSubscription times it from its worker's start until the workload's last insert is visible.
func (p pair) catchUpSubscription() route {
	return p.intoDatabase(subscription, "subscriber", func(ctx context.Context, database string) (usage, error) {
		if err := p.target.script(ctx, database, "ALTER SUBSCRIPTION "+database+" ENABLE"); err != nil {
			return usage{}, err
		}
		u, err := p.target.await(ctx, database, workerRuns, fmt.Sprint("SELECT FROM orders WHERE id = ", p.rows+p.rows/4))
		return u, errors.Join(err, p.target.script(ctx, database, "ALTER SUBSCRIPTION "+database+" DISABLE"))
	})
}

// baselineSlots makes one for each round.
func (p pair) baselineSlots() string {
	return fmt.Sprintf("SELECT pg_create_logical_replication_slot('baseline' || n, 'pgoutput') FROM generate_series(0, %d) n;\n", p.repeats-1)
}

func (p pair) decodeInServer() route {
	const peek = "SELECT count(*) FROM pg_logical_slot_peek_binary_changes('baseline%d', NULL, NULL, 'proto_version', '1', 'publication_names', 'baseline')"
	return route{name: decodeLimit, run: func(ctx context.Context, round int) (usage, error) {
		u, err := timed(p.source.psql(ctx, shop, "-c", fmt.Sprintf(peek, round)))
		return usage{elapsed: u.elapsed}, err
	}}
}

func (p pair) receiveToNowhere() route {
	return route{name: recvlogical, run: func(ctx context.Context, round int) (usage, error) {
		end, err := p.source.value(ctx, shop, "SELECT pg_current_wal_flush_lsn()")
		if err != nil {
			return usage{}, err
		}
		return timed(exec.CommandContext(ctx, p.source.Tool("pg_recvlogical"), "--dbname", p.source.URL(shop), "--slot", fmt.Sprint("baseline", round),
			"--start", "--no-loop", "--endpos", end, "--fsync-interval", "0", "--file", os.DevNull, "-o", "proto_version=1", "-o", "publication_names=baseline"))
	}}
}
