// Bench measures the millrace binary beside baselines, on a PostgreSQL server
// of its own, and checks every result. docs/performance.md gives the method.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"syscall"
)

type options struct {
	rows, repeats int
	binary, only  string
}

func main() {
	var o options
	flag.IntVar(&o.rows, "rows", 2_000_000, "rows to copy, a multiple of 200; half as many changes follow")
	flag.IntVar(&o.repeats, "repeats", 3, "rounds; the median time is reported")
	flag.StringVar(&o.binary, "binary", "", "a millrace binary to measure, instead of building one")
	flag.StringVar(&o.only, "only", "", "measure only `sync`, jobs, hash or server")
	sqlOn := flag.String("duckdb", "", "only run the argument as SQL on this DuckDB file, as the baseline and the checks do")
	flag.Parse()

	var err error
	switch {
	case *sqlOn != "":
		err = plainDuckDB(*sqlOn, flag.Arg(0))
	case o.rows <= 0 || o.rows%200 != 0 || o.rows%7919 == 0 || o.repeats < 1 || flag.NArg() > 0, !slices.Contains([]string{"", "sync", "jobs", "hash", "server"}, o.only):
		flag.Usage()
		os.Exit(2)
	default:
		err = run(o)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func run(o options) (err error) {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	b, err := setUp(ctx, o)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, b.close()) }()
	if o.only == "" || o.only == "server" {
		if err := b.measureServer(ctx, os.Stdout); err != nil || o.only == "server" {
			return err
		}
	}
	if o.only == "" || o.only == "hash" {
		if err := b.measureHash(ctx, os.Stdout); err != nil || o.only == "hash" {
			return err
		}
	}
	if o.only != "sync" {
		if err := errors.Join(b.measureJobs(ctx, os.Stdout), b.measureTransformation(ctx, os.Stdout)); err != nil || o.only == "jobs" {
			return err
		}
	}
	results := results{}
	for i := range o.repeats {
		fmt.Fprintf(os.Stderr, "Round %d of %d\n", i+1, o.repeats)
		if err := b.round(ctx, results); err != nil {
			return err
		}
	}
	return b.report(ctx, os.Stdout, results)
}
