package main

import (
	"context"
	"embed"
	"encoding/json"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"
)

//go:embed jobs
var jobFiles embed.FS

// Each of these jobs adds up the numbers from 1 to 10,000, one in each pass.
var summingJobs = []struct{ name, file string }{
	{"Sets a variable with JavaScript", "variable.orch.yaml"},
	{"Calls a job of two steps", "child.orch.yaml"},
	{"Queries DuckDB", "sql.orch.yaml"},
}

const wantedTotal = "total 50005000"

func (b *bench) measureJobs(ctx context.Context, report io.Writer) error {
	project := filepath.Join(b.dir, "jobs")
	files, err := fs.Sub(jobFiles, "jobs")
	if err == nil {
		err = os.CopyFS(project, files)
	}
	if err != nil {
		return err
	}
	fmt.Fprintf(report, "| Each of 10,000 passes | Steps | Seconds | ms a step |\n|---|---|---|---|\n")
	for _, job := range summingJobs {
		var steps int
		elapsed, err := b.median(func() (err error) {
			steps, err = b.runSummingJob(ctx, project, job.file)
			return err
		})
		if err != nil {
			return fmt.Errorf("%s: %w", job.file, err)
		}
		fmt.Fprintf(report, "| %s | %d | %.2f | %.2f |\n", job.name, steps, elapsed.Seconds(), 1000*elapsed.Seconds()/float64(steps))
	}
	_, err = fmt.Fprintln(report)
	return err
}

func (b *bench) median(work func() error) (time.Duration, error) {
	times := make([]time.Duration, b.repeats)
	for i := range times {
		began := time.Now()
		if err := work(); err != nil {
			return 0, err
		}
		times[i] = time.Since(began)
	}
	return middle(times), nil
}

func (b *bench) runSummingJob(ctx context.Context, project, file string) (steps int, err error) {
	printed, err := output(exec.CommandContext(ctx, b.binary, "run", "--project", project, file, "--json"))
	if err != nil {
		return 0, err
	}
	var result struct{ Steps []struct{ Message string } }
	if err := json.Unmarshal([]byte(printed), &result); err != nil {
		return 0, err
	}
	if len(result.Steps) == 0 || !strings.HasSuffix(result.Steps[0].Message, wantedTotal) {
		return 0, fmt.Errorf("the job did not reach %s", wantedTotal)
	}
	return len(result.Steps), nil
}
