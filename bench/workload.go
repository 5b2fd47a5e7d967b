package main

import (
	"context"
	"fmt"
	"io"
	"os"
	"slices"
	"time"
)

// workload is a change to the source, and the routes that then carry it.
type workload struct {
	name string
	// change may be nil, and rows is how many rows it has written.
	change func(context.Context) error
	rows   int
	routes []route
	goals  []goal
}

// route is one row of the report. Each round has targets of its own, which it keeps from one workload to the next.
type route struct {
	name string
	run  func(ctx context.Context, round int) (usage, error)
	// digest summarises the target, for comparison with the source. A limit has none.
	digest func(ctx context.Context, round int) (string, error)
}

// goal asks that a route be so many times as fast as the fastest of some others.
type goal struct {
	route  string
	factor float64
	versus []string
}

// origin is the source of some workloads.
type origin struct {
	description string
	digest      func(context.Context) (string, error)
	// settle keeps a route from paying for what an earlier step left in memory.
	settle func(context.Context) error
	pid    int
}

// compare makes each change once, and lets the routes take turns at it, round after round.
func (b *bench) compare(ctx context.Context, out io.Writer, from origin, workloads []workload) error {
	var results []result
	for _, w := range workloads {
		w.routes = slices.DeleteFunc(w.routes, func(r route) bool { return !b.routes.MatchString(r.name) })
		rounds, err := b.carry(ctx, from, w)
		if err != nil {
			return fmt.Errorf("%s: %w", w.name, err)
		}
		results = append(results, result{w, rounds})
	}
	return b.report(ctx, out, from.description, results)
}

func (b *bench) carry(ctx context.Context, from origin, w workload) (map[string][]measurement, error) {
	if w.change != nil {
		if err := w.change(ctx); err != nil {
			return nil, err
		}
	}
	want, err := from.digest(ctx)
	if err != nil {
		return nil, err
	}
	rounds := map[string][]measurement{}
	for round := range b.repeats {
		for _, r := range w.routes {
			m, err := measure(ctx, from, r, round)
			if err == nil && r.digest != nil {
				err = requireDigest(want, func() (string, error) { return r.digest(ctx, round) })
			}
			if err != nil {
				return nil, fmt.Errorf("%s: %w", r.name, err)
			}
			fmt.Fprintf(os.Stderr, "  %s, %s: %s\n", w.name, r.name, m.elapsed.Round(10*time.Millisecond))
			rounds[r.name] = append(rounds[r.name], m)
		}
	}
	return rounds, nil
}

type measurement struct {
	usage
	sourceCPU time.Duration
}

func measure(ctx context.Context, from origin, r route, round int) (m measurement, err error) {
	if err := from.settle(ctx); err != nil {
		return m, err
	}
	before := cpuOf(from.pid)
	if m.usage, err = r.run(ctx, round); err != nil {
		return m, err
	}
	time.Sleep(100 * time.Millisecond) // for the server to reap the sessions that have ended
	m.sourceCPU = cpuOf(from.pid) - before
	return m, nil
}
