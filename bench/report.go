package main

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/dustin/go-humanize"
)

// results has each route's measurements, by workload and route.
type results map[[2]string][]measurement

func (all results) add(w workload, r route, m measurement) {
	key := [2]string{w.name, r.name}
	all[key] = append(all[key], m)
}

// summary is the round of median time, with the highest peak of any round.
func (all results) summary(w workload, r route) measurement {
	rounds := all[[2]string{w.name, r.name}]
	slices.SortFunc(rounds, func(a, b measurement) int { return cmp.Compare(a.elapsed, b.elapsed) })
	median := rounds[len(rounds)/2]
	for _, m := range rounds {
		median.peak = max(median.peak, m.peak)
	}
	return median
}

// report writes a Markdown table.
func (b *bench) report(ctx context.Context, out io.Writer, all results) error {
	duckdbVersion, err := output(exec.CommandContext(ctx, b.self, "-duckdb", ":memory:", "SELECT version()"))
	if err != nil {
		return err
	}
	lines := []string{
		fmt.Sprintf("%s rows, median of %d, results checked. PostgreSQL %s, DuckDB %s, %s/%s, %d cores.\n",
			humanize.Comma(int64(b.rows)), b.repeats, b.serverVersion, duckdbVersion, runtime.GOOS, runtime.GOARCH, runtime.NumCPU()),
		tableRow("Workload", "Route", "Seconds", "Rows/s", "Speed", "CPU seconds", "Peak MB"),
		tableRow(slices.Repeat([]string{"---"}, 7)...),
	}
	for _, w := range workloads {
		baseline := all.summary(w, w.routes[0]).elapsed.Seconds()
		for _, r := range w.routes {
			m := all.summary(w, r)
			seconds, cpu, peak := m.elapsed.Seconds(), "", ""
			if m.peak > 0 {
				cpu, peak = fmt.Sprintf("%.1f", m.cpu.Seconds()), fmt.Sprint(m.peak/humanize.MByte)
			}
			rate := humanize.Comma(int64(w.share * float64(b.rows) / seconds))
			lines = append(lines, tableRow(w.name, r.name, fmt.Sprintf("%.2f", seconds), rate, fmt.Sprintf("%.2f×", baseline/seconds), cpu, peak))
		}
	}
	table := tabwriter.NewWriter(out, 0, 0, 1, ' ', 0)
	if _, err := fmt.Fprintln(table, strings.Join(lines, "\n")); err != nil {
		return err
	}
	return table.Flush()
}

func tableRow(cells ...string) string { return "| " + strings.Join(cells, "\t| ") + "\t|" }
