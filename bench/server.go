package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/millrace/millrace/internal/history"
	"github.com/millrace/millrace/internal/store"
)

const (
	schedules, launches = 1000, 10_000
	// markJob leaves its run's number in the warehouse.
	markJob = `pipeline: {components: {Mark: {type: sql-executor, parameters: {sqlScript: "INSERT INTO marks VALUES (${run_history_id})"}}}}`
)

// serverTrial is the load on one server.
type serverTrial struct {
	*bench
	*served
	project string
	report  io.Writer
}

func (b *bench) measureServer(ctx context.Context, report io.Writer) (err error) {
	t := &serverTrial{bench: b, project: filepath.Join(b.dir, "served"), report: report}
	err = os.Mkdir(t.project, 0o700)
	for i := range schedules {
		err = errors.Join(err, os.WriteFile(filepath.Join(t.project, fmt.Sprintf("job%d.orch.yaml", i)), []byte(markJob), 0o600))
	}
	if err := errors.Join(err, t.schedule(time.Now().AddDate(0, 1, 0))); err != nil {
		return err
	}
	if _, err := t.command(ctx, "sql", "CREATE TABLE marks (run BIGINT)"); err != nil {
		return err
	}
	if t.served, err = b.serve(ctx, t.project); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, t.stop()) }()
	fmt.Fprintf(report, "| With %d schedules | Result |\n|---|---|\n", schedules)
	for _, step := range []func(context.Context) error{t.idle, t.launchWhenIdle, t.backlog, t.pages} {
		if err := step(ctx); err != nil {
			return err
		}
	}
	return nil
}

func (t *serverTrial) row(what, format string, args ...any) {
	fmt.Fprintf(t.report, "| %s | %s |\n", what, fmt.Sprintf(format, args...))
}

func (t *serverTrial) command(ctx context.Context, args ...string) (string, error) {
	return output(exec.CommandContext(ctx, t.binary, append(args, "--project", t.project)...))
}

// schedule makes every job due at one instant.
func (t *serverTrial) schedule(at time.Time) error {
	text := "schedules:\n"
	for i := range schedules {
		text += fmt.Sprintf("  s%d: {job: job%[1]d.orch.yaml, cron: %q}\n", i, at.UTC().Format("5 4 15 2 1 ?"))
	}
	path := filepath.Join(t.project, "millrace.yaml")
	return errors.Join(os.WriteFile(path+".new", []byte(text), 0o600), os.Rename(path+".new", path))
}

func (t *serverTrial) idle(context.Context) error {
	share := idleShare(t.pid())
	const residentPages, filePages = 1, 2
	pages := procNumbers(t.pid(), "statm")
	if len(pages) <= filePages {
		return errors.New("this part needs Linux")
	}
	megabytes := func(n int64) int64 { return n * int64(os.Getpagesize()) / 1e6 }
	t.row("Idle, holding DuckDB", "%d MB of its own, %d MB resident; %.1f%% of a core", megabytes(pages[residentPages]-pages[filePages]), megabytes(pages[residentPages]), share)
	return nil
}

func (t *serverTrial) launchWhenIdle(ctx context.Context) error {
	var times []time.Duration
	for range 51 {
		time.Sleep(137 * time.Millisecond) // out of step with the server's looks
		var run history.RunView
		began := time.Now()
		if err := t.ask(ctx, "/api/v1/runs?wait=1m", `{"job": "job0.orch.yaml"}`, &run); err != nil {
			return err
		}
		if err := t.ask(ctx, fmt.Sprint("/api/v1/runs/", run.ID), "", &run); err != nil || len(run.Steps) == 0 {
			return errors.Join(err, fmt.Errorf("run %d has no step", run.ID))
		}
		times = append(times, run.Steps[0].Started.Sub(began))
	}
	t.row("From sending a launch to its first step", "%s; at worst %s", milliseconds(middle(times)), milliseconds(slices.Max(times)))
	_, err := t.command(ctx, "sql", "DELETE FROM marks")
	return err
}

func middle(times []time.Duration) time.Duration {
	return slices.Sorted(slices.Values(times))[len(times)/2]
}

func milliseconds(d time.Duration) string { return fmt.Sprintf("%.0f ms", d.Seconds()*1000) }

// backlog has all schedules come due amid a flood of launches.
func (t *serverTrial) backlog(ctx context.Context) error {
	began, due := time.Now(), time.Now().Add(10*time.Second)
	if err := t.schedule(due); err != nil {
		return err
	}
	clients, ids := new(errgroup.Group), make([]string, launches)
	clients.SetLimit(32)
	for i := range launches {
		clients.Go(func() error {
			var run history.RunView
			err := t.ask(ctx, "/api/v1/runs", fmt.Sprintf(`{"job": "job%d.orch.yaml"}`, i%schedules), &run)
			ids[i] = strconv.FormatInt(run.ID, 10)
			return err
		})
	}
	if err := clients.Wait(); err != nil {
		return err
	}
	queued := time.Since(began)
	time.Sleep(time.Until(due.Add(2 * time.Second)))
	for _, status := range []string{"queued", "running"} {
		for page := (struct{ Runs []any }{Runs: []any{nil}}); len(page.Runs) > 0; time.Sleep(100 * time.Millisecond) {
			if err := t.ask(ctx, "/api/v1/runs?limit=1&status="+status, "", &page); err != nil {
				return err
			}
		}
	}
	ended := time.Since(began)
	marks, err := t.command(ctx, "sql", "--format", "csv", "SELECT run FROM marks")
	if err != nil {
		return err
	}
	times := map[string]int{}
	for _, id := range strings.Fields(marks)[1:] {
		times[id]++
	}
	if want := launches + schedules; len(times) != want || len(strings.Fields(marks)) != want+1 || slices.ContainsFunc(ids, func(id string) bool { return times[id] != 1 }) {
		return fmt.Errorf("%d of %d runs left %d marks", len(times), want, len(strings.Fields(marks))-1)
	}
	t.row(fmt.Sprintf("%d launches, and every schedule at once", launches), "queued in %.0f s, each run once in %.0f s", queued.Seconds(), ended.Seconds())
	return nil
}

// fillHistory adds 40,000 runs to those of the backlog, and gives all 20 steps. The first gets 50,000.
const fillHistory = `
	CREATE TEMP TABLE n AS WITH RECURSIVE n (i) AS (SELECT 2 UNION ALL SELECT i + 1 FROM n WHERE i < 50000) SELECT i FROM n;
	INSERT INTO runs (job, job_name, environment, status, started, finished, git_commit, git_dirty, slowest_step, cause, schedule)
	SELECT job, job_name, environment, status, started, finished, '', FALSE, slowest_step, cause, schedule FROM n, runs WHERE i <= 5 LIMIT 40000;
	INSERT INTO steps (run, number, parent, status, started, finished, row_count, reused, job, component, type, pass, message, sql_text)
	SELECT id, i, 0, status, started, finished, 1, FALSE, job, 'Step ' || i, 'sql-executor', '', '', 'INSERT INTO marks VALUES (1)'
	FROM (SELECT * FROM runs CROSS JOIN (SELECT i FROM n WHERE i <= 20) UNION ALL SELECT * FROM runs, n WHERE id = 1 AND i > 20)`

func (t *serverTrial) pages(ctx context.Context) error {
	db, err := store.Open(ctx, store.Local(t.project))
	if err != nil {
		return err
	}
	defer db.Close()
	if _, err := store.Exec(ctx, db.Writer, fillHistory); err != nil {
		return err
	}
	steps, err := store.Column[int](ctx, db.Reader, `SELECT count(*) FROM steps`)
	if err != nil {
		return err
	}
	var slowest time.Duration
	var which string
	for _, page := range []string{
		"runs", "runs?before=5000", "runs?job=job7", "runs?schedule=s7", "runs?status=failed", "runs?environment=other", "runs?kind=sync",
		"runs?until=2020-01-01T00:00:00Z", "runs/1", "runs/1?after=45000", "runs/20000", "steps/slowest",
	} {
		var times []time.Duration
		for range 5 {
			began := time.Now()
			if err := t.ask(ctx, "/api/v1/"+page, "", nil); err != nil {
				return err
			}
			times = append(times, time.Since(began))
		}
		if middle(times) > slowest {
			slowest, which = middle(times), page
		}
	}
	t.row(fmt.Sprintf("The slowest page of the history, with %d steps stored", steps[0]), "%s (`%s`)", milliseconds(slowest), which)
	return nil
}
