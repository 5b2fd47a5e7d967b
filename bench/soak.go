package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/millrace/millrace/internal/testserver"
)

const (
	// The tables keep their size, so whatever grows is the server's doing.
	soakRows, soakBatch, soakBeat = 50_000, 50, 100 * time.Millisecond
	soakTable                     = "CREATE TABLE ring (id bigint PRIMARY KEY, n int, note varchar(100))"
	soakSchedules                 = `
server: {retention: 2m}
schedules:
  postgres: {sync: postgres.sync.yaml, follow: true}
  mysql: {sync: mysql.sync.yaml, follow: true}
  polled: {sync: polled.sync.yaml, every: 15s}
  star: {job: shop.orch.yaml, every: 5s}
`
)

// gauges are what must stay flat. Most are the server's own metrics.
var gauges = []struct {
	title, metric string
	read          func(server *served, project string) float64
	unit          float64
}{
	{title: "Resident MB", metric: "process_resident_memory_bytes", unit: 1e6},
	{title: "Of that, in no file", read: func(server *served, _ string) float64 { return anonymousOf(server.pid()) }, unit: 1e6},
	{title: "Go's heap, MB", metric: "go_memstats_heap_inuse_bytes", unit: 1e6},
	{title: "Goroutines", metric: "go_goroutines", unit: 1},
	{title: "File handles", metric: "process_open_fds", unit: 1},
	{title: "Project folder, MB", read: func(_ *served, project string) float64 { return folderSize(project) }, unit: 1e6},
}

// measureSoak has one server follow two busy databases and run schedules.
func (b *bench) measureSoak(ctx context.Context, out io.Writer) (err error) {
	mysql, err := testserver.StartMySQL(testserver.MySQLOptions{Version: testserver.MySQL84})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, mysql.Close()) }()
	root, mysqlShop := mysql.Open(""), mysql.Open(shop)
	defer root.Close()
	defer mysqlShop.Close()
	if _, err := root.ExecContext(ctx, "CREATE DATABASE "+shop); err != nil {
		return err
	}
	return withCluster(ctx, func(postgres cluster) error {
		inBoth := func(ctx context.Context, statements string) error {
			_, inPostgres := postgres.Query(ctx, shop, statements)
			_, inMySQL := mysqlShop.ExecContext(ctx, statements)
			return errors.Join(inPostgres, inMySQL)
		}
		project, err := b.soakProject(ctx, postgres.URL(shop), mysql.URL(shop))
		if err != nil {
			return err
		}
		if err := inBoth(ctx, soakTable+";"+ringRows(0, soakRows)); err != nil {
			return err
		}
		return b.soak(ctx, out, project, inBoth)
	})
}

func (b *bench) soakProject(ctx context.Context, postgres, mysql string) (string, error) {
	project := b.path("soak")
	if _, err := output(exec.CommandContext(ctx, b.binary, "demo", project)); err != nil {
		return "", err
	}
	const sync = "type: sync\nfrom: %s\nmode: %s\nschema: %s\n"
	var errs []error
	for name, text := range map[string]string{
		"millrace.yaml":      "connections: {shop: sqlite:shop.db}\nsqlDialect: snowflake" + soakSchedules,
		"postgres.sync.yaml": fmt.Sprintf(sync, postgres, "cdc", "from_postgres"),
		"mysql.sync.yaml":    fmt.Sprintf(sync, mysql, "cdc", "from_mysql"),
		"polled.sync.yaml":   fmt.Sprintf(sync, postgres, "hash", "polled"),
	} {
		errs = append(errs, os.WriteFile(filepath.Join(project, name), []byte(text), 0o600))
	}
	return project, errors.Join(errs...)
}

func ringRows(first, count int) string {
	statement := []byte("INSERT INTO ring VALUES ")
	for id := first; id < first+count; id++ {
		statement = fmt.Appendf(statement, "(%d, 0, 'note %x'),", id, id*7919)
	}
	return string(statement[:len(statement)-1])
}

func (b *bench) soak(ctx context.Context, out io.Writer, project string, write func(context.Context, string) error) (err error) {
	server, err := b.serve(ctx, project)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, server.stop()) }()
	if err := b.fillEvictionQueues(ctx, project); err != nil {
		return err
	}
	var samples [][]float64
	beats, ends := 0, time.Now().Add(b.soakFor)
	group, working := errgroup.WithContext(ctx)
	group.Go(func() (err error) {
		for beat := time.Tick(soakBeat); err == nil && (<-beat).Before(ends); beats++ {
			oldest := beats * soakBatch
			err = write(working, fmt.Sprintf("BEGIN; %s; UPDATE ring SET n = n + 1 WHERE id BETWEEN %d AND %d; DELETE FROM ring WHERE id < %d; COMMIT",
				ringRows(oldest+soakRows, soakBatch), oldest+soakRows/2, oldest+soakRows/2+soakBatch-1, oldest+soakBatch))
		}
		return err
	})
	group.Go(func() error {
		for every := time.Tick(b.soakFor / 180); (<-every).Before(ends); {
			sample, err := sampleGauges(working, server, project)
			if err != nil {
				return err
			}
			if samples = append(samples, sample); len(samples)%6 == 0 {
				fmt.Fprintf(os.Stderr, "  soak: %.0f\n", sample)
			}
		}
		return nil
	})
	if err := group.Wait(); err != nil {
		return err
	}
	if err := b.checkSoak(ctx, server, project); err != nil {
		return err
	}
	return writeSoak(out, fmt.Sprintf("Over %s and %d changes", b.soakFor, 2*3*soakBatch*beats), samples)
}

// fillEvictionQueues takes DuckDB to where an hour's work would. It notes each buffer that it has
// used, and drops no such note until a queue has 32,768. That slow rise would hide a leak.
func (b *bench) fillEvictionQueues(ctx context.Context, project string) error {
	const join = "SELECT count(*) FROM (SELECT DISTINCT range FROM range(100)) JOIN range(100) USING (range);\n"
	joins := exec.CommandContext(ctx, b.binary, "sql", "-", "--project", project)
	joins.Stdin = strings.NewReader(strings.Repeat(join, 20_000))
	_, err := output(joins)
	return err
}

func sampleGauges(ctx context.Context, server *served, project string) (sample []float64, _ error) {
	var metrics []byte
	if err := server.ask(ctx, "/metrics", "", &metrics); err != nil {
		return nil, err
	}
	for _, gauge := range gauges {
		var value float64
		if gauge.read != nil {
			value = gauge.read(server, project)
		} else {
			found := regexp.MustCompile(`(?m)^` + gauge.metric + ` (\S+)$`).FindSubmatch(metrics)
			if found == nil {
				return nil, fmt.Errorf("the server has no metric %s", gauge.metric)
			}
			value, _ = strconv.ParseFloat(string(found[1]), 64) // Prometheus's library has written it
		}
		sample = append(sample, value/gauge.unit)
	}
	return sample, nil
}

func folderSize(dir string) (size float64) {
	_ = filepath.Walk(dir, func(_ string, info fs.FileInfo, err error) error {
		if err == nil { // files come and go meanwhile
			size += float64(info.Size())
		}
		return nil
	})
	return size
}

// checkSoak requires that the replicas are right, and that no run has failed.
func (b *bench) checkSoak(ctx context.Context, server *served, project string) error {
	for _, sync := range []string{"postgres.sync.yaml", "mysql.sync.yaml"} {
		if _, err := output(exec.CommandContext(ctx, b.binary, "verify", sync, "--project", project)); err != nil {
			return err
		}
	}
	var metrics []byte
	err := server.ask(ctx, "/metrics", "", &metrics)
	if failed := regexp.MustCompile(`(?m)^millrace_runs_total.*"failed".* [1-9].*`).Find(metrics); failed != nil {
		return fmt.Errorf("some runs have failed: %s", failed)
	}
	return err
}

// writeSoak gives the median and the peak in each sixth of the time. The first is for warming up.
func writeSoak(out io.Writer, title string, samples [][]float64) error {
	rows := [][]string{{title, "1st sixth", "2nd", "3rd", "4th", "5th", "6th"}}
	for g, gauge := range gauges {
		row := []string{gauge.title}
		for sixth := range 6 {
			var values []float64
			for _, sample := range samples[sixth*len(samples)/6 : (sixth+1)*len(samples)/6] {
				values = append(values, sample[g])
			}
			slices.Sort(values)
			row = append(row, fmt.Sprintf("%.0f (%.0f)", values[len(values)/2], slices.Max(values)))
		}
		rows = append(rows, row)
	}
	return writeTable(out, rows)
}
