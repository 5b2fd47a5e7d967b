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
	"time"

	"github.com/dustin/go-humanize"
)

// result has a workload's measurements, by route.
type result struct {
	workload
	rounds map[string][]measurement
}

// summary is the round of median time, with the highest peak of any round.
func (r result) summary(route string) measurement {
	rounds := slices.SortedFunc(slices.Values(r.rounds[route]), func(a, b measurement) int { return cmp.Compare(a.elapsed, b.elapsed) })
	median := rounds[len(rounds)/2]
	for _, m := range rounds {
		median.peak = max(median.peak, m.peak)
	}
	return median
}

func (r result) figures() (rows [][]string) {
	for i, route := range r.routes {
		m := r.summary(route.name)
		row := []string{"", route.name, fmt.Sprintf("%.2f", m.elapsed.Seconds()), "", "", seconds(m.sourceCPU), ""}
		if i == 0 {
			row[0] = r.name
		}
		if r.rows > 0 {
			row[3] = humanize.Comma(int64(float64(r.rows)/m.elapsed.Seconds()/100) * 100)
		}
		if m.peak > 0 {
			row[4], row[6] = seconds(m.cpu), fmt.Sprint(m.peak/humanize.MByte)
		}
		rows = append(rows, row)
	}
	return rows
}

func (r result) verdicts() (rows [][]string) {
	for _, g := range r.goals {
		if slices.ContainsFunc(append([]string{g.route}, g.versus...), func(name string) bool { return r.rounds[name] == nil }) {
			continue
		}
		best := slices.MinFunc(g.versus, func(a, b string) int { return cmp.Compare(r.summary(a).elapsed, r.summary(b).elapsed) })
		speed := r.summary(best).elapsed.Seconds() / r.summary(g.route).elapsed.Seconds()
		rows = append(rows, []string{r.name, g.route, best, fmt.Sprintf("%g×", g.factor), fmt.Sprintf("%.2f×", speed), verdict(speed >= g.factor)})
	}
	return rows
}

func seconds(d time.Duration) string { return fmt.Sprintf("%.1f", d.Seconds()) }

func verdict(met bool) string {
	if met {
		return "met"
	}
	return "missed"
}

func (b *bench) report(ctx context.Context, out io.Writer, source string, results []result) error {
	duckdbVersion, err := output(exec.CommandContext(ctx, b.self, "-duckdb", ":memory:", "SELECT version()"))
	if err != nil {
		return err
	}
	fmt.Fprintf(out, "%s rows, median of %d, results checked. %s, DuckDB %s, %s/%s, %d cores.\n\n",
		humanize.Comma(int64(b.rows)), b.repeats, source, duckdbVersion, runtime.GOOS, runtime.GOARCH, runtime.NumCPU())
	figures := [][]string{{"Workload", "Route", "Seconds", "Rows/s", "CPU seconds", "The source's", "Peak MB"}}
	verdicts := [][]string{{"Workload", "Route", "Against", "Goal", "Speed", ""}}
	for _, r := range results {
		figures, verdicts = append(figures, r.figures()...), append(verdicts, r.verdicts()...)
	}
	if err := writeTable(out, figures); err != nil || len(verdicts) == 1 {
		return err
	}
	fmt.Fprintln(out)
	return writeTable(out, verdicts)
}

// writeTable writes Markdown. The first row is the header.
func writeTable(out io.Writer, rows [][]string) error {
	table := tabwriter.NewWriter(out, 0, 0, 1, ' ', 0)
	for _, cells := range slices.Insert(rows, 1, slices.Repeat([]string{"---"}, len(rows[0]))) {
		fmt.Fprintln(table, "| "+strings.Join(cells, "\t| ")+"\t|")
	}
	return table.Flush()
}
