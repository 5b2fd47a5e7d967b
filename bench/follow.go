package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"syscall"
	"time"

	"github.com/jackc/pgx/v5"
	"golang.org/x/sync/errgroup"

	"github.com/millrace/millrace/internal/endpoint"
	"github.com/millrace/millrace/internal/warehouse"
	"github.com/millrace/millrace/internal/warehouse/duckdb"
)

// following catches a replica up, and then does some work while a sync follows the source.
func (b *bench) following(ctx context.Context, source cluster, file string, work func(follower *exec.Cmd) error) (peak int64, _ error) {
	if _, err := output(b.millrace(ctx, "sync", source.URL(shop), "duckdb:"+file)); err != nil {
		return 0, err
	}
	follower := b.millrace(ctx, "sync", source.URL(shop), "duckdb:"+file, "--follow")
	if err := follower.Start(); err != nil {
		return 0, err
	}
	_, err := source.await(ctx, shop, "SELECT FROM pg_stat_replication WHERE state = 'streaming'")
	if err == nil {
		err = work(follower)
	}
	err = errors.Join(err, follower.Process.Signal(syscall.SIGINT), follower.Wait())
	return peakOf(follower), err
}

const (
	// Each beat is a transaction with the 100 changes of workload B's. Its last insert tells that it is visible.
	beatsPerSecond, beatingFor = 50, 20 * time.Second
	beat                       = `
		WITH ids AS (SELECT n, n * 7919 % $1 + 1 AS id FROM generate_series($2::bigint * 50, $2 * 50 + 49) n),
			updated AS (UPDATE orders SET status = 'amended', amount = amount + 1.25 WHERE id = ANY (ARRAY(SELECT id FROM ids WHERE n % 50 < 40))),
			deleted AS (DELETE FROM orders WHERE id = ANY (ARRAY(SELECT id FROM ids WHERE n % 50 >= 40)))
		INSERT INTO orders SELECT * FROM make_orders($1 + 1 + $2 * 50, $1 + 50 + $2 * 50)`
)

func (b *bench) measureLag(ctx context.Context, out io.Writer) error {
	return withCluster(ctx, func(source cluster) error {
		if err := source.script(ctx, shop, b.sized(copySQL)+"CHECKPOINT"); err != nil {
			return err
		}
		file, beats := b.path("lag.duckdb"), int(beatingFor.Seconds())*beatsPerSecond
		var medians, tails []time.Duration
		var share float64
		peak, err := b.following(ctx, source, file, func(follower *exec.Cmd) error {
			began := time.Now()
			for round := range b.repeats {
				lags, err := b.lagsOf(ctx, source, file, round*beats, beats)
				if err != nil {
					return err
				}
				slices.Sort(lags)
				medians, tails = append(medians, lags[beats/2]), append(tails, lags[beats*99/100])
				fmt.Fprintf(os.Stderr, "  lag: %s at the 99th percentile\n", milliseconds(tails[round]))
			}
			share = 100 * cpuOf(follower.Process.Pid).Seconds() / time.Since(began).Seconds()
			return nil
		})
		if err := errors.Join(err, b.requireReplica(ctx, source, file)); err != nil {
			return err
		}
		return writeTable(out, [][]string{
			{"Following 5,000 changes a second", "Median lag", "99th percentile", "Goal: under 1 s", "Of a core", "Peak MB"},
			{"Into DuckDB", milliseconds(middle(medians)), milliseconds(middle(tails)), verdict(middle(tails) < time.Second), fmt.Sprintf("%.0f%%", share), fmt.Sprint(peak / 1e6)},
		})
	})
}

// lagsOf commits some beats, and gives for each the time until a query of the replica has returned it.
func (b *bench) lagsOf(ctx context.Context, source cluster, file string, first, count int) ([]time.Duration, error) {
	committed, seen := make([]time.Time, count), make([]time.Time, count)
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error {
		conn, err := pgx.Connect(ctx, source.URL(shop))
		if err != nil {
			return err
		}
		defer conn.Close(ctx)
		start := time.Now()
		for i := 0; i < count && err == nil; i++ {
			time.Sleep(time.Until(start.Add(time.Duration(i) * time.Second / beatsPerSecond)))
			_, err = conn.Exec(ctx, beat, b.rows, first+i)
			committed[i] = time.Now()
		}
		if late := time.Since(start) - beatingFor; err == nil && late > time.Second {
			err = fmt.Errorf("the source could not keep up the rate: it ended %s late", late)
		}
		return err
	})
	group.Go(func() error {
		return watch(ctx, file, func(ask func(string) (string, error)) error {
			for next := 0; next < count; time.Sleep(25 * time.Millisecond) {
				last := b.rows + (first+next)*50
				text, err := ask(fmt.Sprintf("SELECT coalesce(max(id), %[1]d) FROM public.orders WHERE id > %[1]d", last))
				if err != nil {
					return err
				}
				for newest, _ := strconv.Atoi(text); last < newest; last, next = last+50, next+1 {
					seen[next] = time.Now()
				}
			}
			return nil
		})
	})
	err := group.Wait()
	lags := make([]time.Duration, count)
	for i := range lags {
		lags[i] = seen[i].Sub(committed[i])
	}
	return lags, err
}

// watch queries a file through the process that holds it, as millrace sql does.
func watch(ctx context.Context, file string, work func(ask func(string) (string, error)) error) error {
	at, err := endpoint.Parse("duckdb:"+file, "")
	if err != nil {
		return err
	}
	replica, err := duckdb.Open(ctx, at, warehouse.Options{})
	if err != nil {
		return err
	}
	defer replica.Close()
	conn, err := replica.Connect(ctx)
	if err != nil {
		return err
	}
	defer conn.Close()
	return work(func(query string) (string, error) {
		rows, err := warehouse.Texts(ctx, conn, query)
		if err != nil {
			return "", err
		}
		return rows[0][0], nil
	})
}

const (
	idleTables = 1000
	manyTables = `SELECT format('CREATE TABLE t%%s (id bigint PRIMARY KEY, name text, amount numeric(12,2), at timestamptz); INSERT INTO t%%1$s VALUES (%%1$s)', n)
		FROM generate_series(1, %d) n \gexec`
)

func (b *bench) measureIdle(ctx context.Context, out io.Writer) error {
	return withCluster(ctx, func(source cluster) error {
		file := b.path("idle.duckdb")
		if err := source.script(ctx, shop, "SET synchronous_commit = off;"+fmt.Sprintf(manyTables, idleTables)); err != nil {
			return err
		}
		var share float64
		peak, err := b.following(ctx, source, file, func(follower *exec.Cmd) error {
			share = idleShare(follower.Process.Pid)
			return nil
		})
		var times []time.Duration
		for i := 0; i < b.repeats && err == nil; i++ {
			var u usage
			u, err = timed(b.millrace(ctx, "sync", source.URL(shop), "duckdb:"+file))
			times, peak = append(times, u.elapsed), max(peak, u.peak)
		}
		if err == nil {
			const sum = "SELECT sum(id)::text FROM query_table(list_transform(range(1, %d + 1), lambda n: 'public.t' || n))"
			err = requireDigest(strconv.Itoa(idleTables*(idleTables+1)/2), func() (string, error) { return output(b.duckdb(ctx, file, fmt.Sprintf(sum, idleTables))) })
		}
		if err != nil {
			return err
		}
		return writeTable(out, [][]string{
			{"With 1,000 tables and nothing to do", "Result", "Goal", ""},
			{"A catch-up", fmt.Sprintf("%.2f s", middle(times).Seconds()), "under 2 s", verdict(middle(times) < 2*time.Second)},
			{"Following", fmt.Sprintf("%.1f%% of a core", share), "under 1%", verdict(share < 1)},
			{"Peak memory of either", fmt.Sprint(peak/1e6, " MB"), "under 512 MB", verdict(peak < 512e6)},
		})
	})
}
