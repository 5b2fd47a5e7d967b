package main

import (
	"context"
	"errors"
	"fmt"
	"io"
)

// The routes that goals name.
const (
	intoDuckDB   = "Millrace into DuckDB"
	intoAvro     = "Millrace into Avro files"
	intoPostgres = "Millrace into PostgreSQL"
	verifying    = "Millrace verifies DuckDB"
	copyLimit    = "Limit: binary COPY to nowhere"
	csvPipe      = "psql CSV piped into DuckDB"
	subscription = "A subscription"
	pgcopydb     = "pgcopydb"
	decodeLimit  = "Limit: decoding in the server"
	recvlogical  = "pg_recvlogical to nowhere"
)

// fewChanges updates 1,000 rows, whose keys lie a given step apart.
const fewChanges = `UPDATE orders SET amount = amount + 1 WHERE id IN (
	SELECT (SELECT min(id) FROM orders WHERE id > %d + n * %d) FROM generate_series(0, 999) n)`

// pair is a source, and a second server for the targets, whose writes would otherwise be in the source's log.
type pair struct {
	*bench
	source, target cluster
}

func (b *bench) measurePostgres(ctx context.Context, out io.Writer) error {
	return withCluster(ctx, func(source cluster) error {
		return withCluster(ctx, func(target cluster) error {
			version, err := source.value(ctx, shop, "SHOW server_version")
			if err != nil {
				return err
			}
			from := origin{
				description: "PostgreSQL " + version, pid: source.Pid(),
				digest: func(ctx context.Context) (string, error) { return source.digest(ctx, shop) },
				settle: func(ctx context.Context) error {
					return errors.Join(source.script(ctx, shop, "CHECKPOINT"), target.script(ctx, shop, "CHECKPOINT"))
				},
			}
			return b.compare(ctx, out, from, pair{b, source, target}.workloads())
		})
	})
}

func (p pair) workloads() []workload {
	script := func(text string) func(context.Context) error {
		return func(ctx context.Context) error { return p.source.script(ctx, shop, p.sized(text)) }
	}
	duckdb, avro, postgres := p.syncIntoDuckDB(p.source.URL(shop), "public.orders"), p.syncIntoAvro(), p.syncIntoPostgres()
	verify := route{name: verifying, run: func(ctx context.Context, round int) (usage, error) {
		return timed(p.millrace(ctx, "verify", p.source.URL(shop), "duckdb:"+p.replica("public.orders", round)))
	}}
	return []workload{
		{
			name: "A: copy", change: script(copySQL + "CREATE PUBLICATION baseline FOR TABLE orders;"), rows: p.rows,
			routes: []route{p.copyToNowhere(), p.pipeCSV(), duckdb, verify, avro, p.subscribe(), p.copyDatabase(), postgres},
			goals: []goal{
				{intoDuckDB, 2, []string{csvPipe}}, {intoDuckDB, 0.5, []string{copyLimit}}, {intoAvro, 0.5, []string{copyLimit}},
				{intoPostgres, 1.5, []string{subscription, pgcopydb}}, {verifying, 1, []string{intoDuckDB}},
			},
		},
		{name: "Nothing to do", routes: []route{duckdb, postgres}},
		{name: "1,000 nearby keys", change: script(fmt.Sprintf(fewChanges, p.rows/2, 2)), routes: []route{duckdb, postgres}},
		{name: "1,000 scattered keys", change: script(fmt.Sprintf(fewChanges, 0, p.rows/1000)), routes: []route{duckdb, postgres}},
		{
			name: "B: changes", change: script(p.baselineSlots() + changesSQL), rows: p.rows / 2,
			routes: []route{p.decodeInServer(), p.receiveToNowhere(), p.catchUpSubscription(), duckdb, avro, postgres},
			goals: []goal{
				{intoDuckDB, 2, []string{subscription}}, {intoDuckDB, 0.5, []string{decodeLimit}},
				{intoAvro, 1.5, []string{recvlogical}}, {intoPostgres, 1, []string{subscription}},
			},
		},
	}
}

func (b *bench) replica(table string, round int) string {
	return b.path("replica-%d-of-%s.duckdb", round, table)
}

// syncIntoDuckDB copies the first time that it runs in a round, and after that applies the changes since.
func (b *bench) syncIntoDuckDB(from, table string) route {
	return route{
		name: intoDuckDB,
		run: func(ctx context.Context, round int) (usage, error) {
			return timed(b.millrace(ctx, "sync", from, "duckdb:"+b.replica(table, round)))
		},
		digest: func(ctx context.Context, round int) (string, error) {
			return b.digestOfFile(ctx, b.replica(table, round), table)
		},
	}
}

// syncIntoAvro is checked by loading the files.
func (p pair) syncIntoAvro() route {
	lake := func(round int) string { return "file://" + p.path("lake-%d", round) }
	return route{
		name: intoAvro,
		run: func(ctx context.Context, round int) (usage, error) {
			return timed(p.millrace(ctx, "sync", p.source.URL(shop), lake(round)))
		},
		digest: func(ctx context.Context, round int) (string, error) {
			file := p.path("loaded-%d.duckdb", round)
			if _, err := output(p.millrace(ctx, "sync", lake(round), "duckdb:"+file, "--schema", "loaded")); err != nil {
				return "", err
			}
			return p.digestOfFile(ctx, file, "loaded.orders")
		},
	}
}

// intoDatabase is a route into a database of the round's own, which is made when it is first needed.
func (p pair) intoDatabase(name, prefix string, run func(ctx context.Context, database string) (usage, error)) route {
	const create = `SELECT 'CREATE DATABASE %[1]s' WHERE NOT EXISTS (SELECT FROM pg_database WHERE datname = '%[1]s') \gexec`
	return route{
		name: name,
		run: func(ctx context.Context, round int) (usage, error) {
			database := fmt.Sprint(prefix, round)
			if err := p.target.script(ctx, shop, fmt.Sprintf(create, database)); err != nil {
				return usage{}, err
			}
			return run(ctx, database)
		},
		digest: func(ctx context.Context, round int) (string, error) {
			return p.target.digest(ctx, fmt.Sprint(prefix, round))
		},
	}
}

func (p pair) syncIntoPostgres() route {
	return p.intoDatabase(intoPostgres, "replica", func(ctx context.Context, database string) (usage, error) {
		return timed(p.millrace(ctx, "sync", p.source.URL(shop), p.target.URL(database)))
	})
}
