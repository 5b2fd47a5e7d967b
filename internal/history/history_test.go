package history_test

import (
	"database/sql"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/millrace/millrace/internal/endpoint"
	"github.com/millrace/millrace/internal/fault"
	"github.com/millrace/millrace/internal/history"
)

var newYear = time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func openFile(t testing.TB, path string) (*history.Store, error) {
	return history.OpenAt(t.Context(), endpoint.Endpoint{Scheme: "sqlite", Path: path})
}

func open(t testing.TB, path string) *history.Store {
	t.Helper()
	store, err := openFile(t, path)
	must(t, err)
	t.Cleanup(func() { must(t, store.Close()) })
	return store
}

func begin(t testing.TB, store *history.Store, run history.Run) *history.Journal {
	t.Helper()
	journal, err := store.Begin(t.Context(), run)
	must(t, err)
	return journal
}

func expect[T any](t *testing.T, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got  %+v\nwant %+v", got, want)
	}
}

func expectUsage(t *testing.T, err error, part string) {
	t.Helper()
	if !fault.IsUsage(err) || !strings.Contains(err.Error(), part) {
		t.Errorf("got %v, want a usage error with %q", err, part)
	}
}

// fileFrom makes a SQLite file without the code under test.
func fileFrom(t testing.TB, script string) string {
	path := filepath.Join(t.TempDir(), "history.db")
	db, err := sql.Open("sqlite", path)
	must(t, err)
	defer db.Close()
	_, err = db.ExecContext(t.Context(), script)
	must(t, err)
	return path
}

func firstVersion(t testing.TB) string {
	script, err := os.ReadFile("testdata/v1.sql")
	must(t, err)
	return string(script)
}

func TestARunReadsAsItWasWritten(t *testing.T) {
	path := history.Path(filepath.Join(t.TempDir(), "odd ?#% name"))
	store := open(t, path)
	run := history.Run{Job: "a.orch.yaml", Environment: "dev", Started: newYear, Commit: "abc", Dirty: true, State: []byte{0, 255}}
	journal := begin(t, store, run)
	step := history.Step{Number: 2, Parent: 1, Job: "b", Component: "O'Brien", Type: "if", Pass: "i = 3", Status: history.Running, Started: newYear}
	must(t, journal.Save(step))
	step.Status, step.Finished, step.Rows = history.Success, newYear.Add(time.Microsecond), 1<<40
	step.Message, step.SQL, step.State = "naïve\x00", "SELECT '$1'", []byte{1}
	must(t, journal.Save(step))
	reused := history.Step{Number: 1, Status: history.Skipped, Reused: true}
	must(t, journal.Save(reused))
	must(t, journal.End(history.Cancelled, "interrupted", 7))

	steps, err := store.Steps(t.Context(), journal.ID())
	must(t, err)
	expect(t, steps, []history.Step{reused, step})
	got, err := store.Run(t.Context(), journal.ID())
	must(t, err)
	expect(t, got.Finished.After(newYear), true)
	run.ID, run.Status, run.Message, run.Rows, run.Finished = 1, history.Cancelled, "interrupted", 7, got.Finished
	run.Kind, run.Cause, run.Attempt = history.Job, history.ByCommand, 1
	expect(t, got, run)
	_, err = store.Run(t.Context(), 2)
	expectUsage(t, err, "no run 2")

	for _, suffix := range []string{"", "-wal", "-shm", "-locks"} {
		info, err := os.Stat(path + suffix)
		must(t, err)
		expect(t, info.Mode().Perm()&0o077, 0)
	}
}

func TestFiltersAndSlowestSteps(t *testing.T) {
	store := open(t, history.Path(t.TempDir()))
	for day, run := range []struct {
		job, environment string
		status           history.Status
		seconds          []int
	}{
		{"a/load.orch.yaml", "dev", history.Success, []int{9, 8, 1}},
		{"b/load.tran.yaml", "prod", history.Failed, []int{2}},
		{"load_all.orch.yaml", "prod", history.Success, []int{3, 7}},
		{"a/load.orch.yaml", "dev", history.Running, []int{6}},
	} {
		journal := begin(t, store, history.Run{Job: run.job, Environment: run.environment, Started: newYear.AddDate(0, 0, day)})
		for i, seconds := range run.seconds {
			must(t, journal.Save(history.Step{Number: int64(i + 1), Status: history.Success, Started: newYear, Finished: newYear.Add(time.Duration(seconds) * time.Second)}))
		}
		must(t, journal.Save(history.Step{Number: 9, Status: history.Skipped, Reused: true, Started: newYear, Finished: newYear.Add(time.Hour)}))
		if run.status == history.Running {
			defer func() { must(t, journal.End(history.Success, "", 0)) }()
		} else {
			must(t, journal.End(run.status, "", 0))
		}
	}
	for _, c := range []struct {
		filter        history.Filter
		runs, seconds []int64
	}{
		{history.Filter{}, []int64{4, 3, 2, 1}, []int64{9, 8, 7, 6, 3, 2, 1}},
		{history.Filter{Limit: 2}, []int64{4, 3}, []int64{9, 8}},
		{history.Filter{Job: "load", Limit: 3}, []int64{4, 2, 1}, []int64{9, 8, 6}},
		{history.Filter{Job: "b/load.tran.yaml"}, []int64{2}, []int64{2}},
		{history.Filter{Job: "lo%"}, nil, nil},
		{history.Filter{Environment: "prod", Status: history.Success}, []int64{3}, []int64{7, 3}},
		{history.Filter{Since: newYear.AddDate(0, 0, 1), Until: newYear.AddDate(0, 0, 2)}, []int64{2}, []int64{2}},
		{history.Filter{Before: 3, Limit: 1}, []int64{2}, []int64{9}},
		{history.Filter{Run: 4}, []int64{4}, []int64{6}},
	} {
		runs, err := store.Runs(t.Context(), c.filter)
		must(t, err)
		steps, err := store.Slowest(t.Context(), c.filter)
		must(t, err)
		var ids, seconds []int64
		for _, run := range runs {
			ids = append(ids, run.ID)
		}
		for _, step := range steps {
			seconds = append(seconds, int64(step.Finished.Sub(step.Started).Seconds()))
		}
		if !slices.Equal(ids, c.runs) || !slices.Equal(seconds, c.seconds) {
			t.Errorf("%+v: runs %v and seconds %v, want %v and %v", c.filter, ids, seconds, c.runs, c.seconds)
		}
	}
}

func TestARunIsResumedOnce(t *testing.T) {
	store := open(t, history.Path(t.TempDir()))
	refused := func(id int64, part string) {
		t.Helper()
		_, err := store.Begin(t.Context(), history.Run{ResumedFrom: id})
		expectUsage(t, err, part)
	}
	refused(1, "no run 1")
	first := begin(t, store, history.Run{})
	refused(1, "run 1 is still running")
	must(t, first.End(history.Failed, "", 0))
	second := begin(t, store, history.Run{ResumedFrom: 1})
	refused(1, "as run 2, which is still running")
	must(t, second.End(history.Cancelled, "", 0))
	must(t, begin(t, store, history.Run{ResumedFrom: 2}).End(history.Failed, "", 0))
	refused(1, "resume run 3 instead")
	must(t, begin(t, store, history.Run{ResumedFrom: 3}).End(history.Success, "", 0))
	refused(1, "as run 4, which succeeded")
	refused(4, "run 4 succeeded")
}

func TestStoresShareANewFile(t *testing.T) {
	path := history.Path(t.TempDir())
	var writers errgroup.Group
	for range 8 {
		writers.Go(func() error {
			store, err := openFile(t, path)
			if err != nil {
				return err
			}
			defer store.Close()
			journal, err := store.Begin(t.Context(), history.Run{})
			if err != nil {
				return err
			}
			var steps errgroup.Group
			for n := range int64(25) {
				steps.Go(func() error {
					return journal.Save(history.Step{Number: n + 1, Status: history.Success, Started: newYear, Finished: newYear})
				})
			}
			if err := steps.Wait(); err != nil {
				return err
			}
			return journal.End(history.Success, "", 0)
		})
	}
	must(t, writers.Wait())
	steps, err := open(t, path).Slowest(t.Context(), history.Filter{Status: history.Success})
	must(t, err)
	expect(t, len(steps), 8*25)
}

func TestTheFirstVersionOpens(t *testing.T) {
	store := open(t, fileFrom(t, firstVersion(t)))
	run, err := store.Run(t.Context(), 1)
	must(t, err)
	expect(t, run, history.Run{
		ID: 1, Job: "jobs/load.orch.yaml", Environment: "prod", Status: history.Failed, Message: "no table",
		Started: newYear, Finished: newYear.Add(2 * time.Second), Rows: 3, Commit: "abc123", Dirty: true, State: []byte("{}"),
		Kind: history.Job, Cause: history.ByCommand, Attempt: 1,
	})
	steps, err := store.Steps(t.Context(), 1)
	must(t, err)
	expect(t, steps, []history.Step{{
		Number: 1, Job: run.Job, Component: "Fill", Type: "sql-executor", Pass: "i = 3", Status: history.Failed,
		Started: newYear.Add(time.Second / 2), Finished: run.Finished, Rows: 3, Message: "no table", SQL: "SELECT 1", State: []byte{1},
	}})
	journal := begin(t, store, history.Run{ResumedFrom: 2})
	expect(t, journal.ID(), 3)
	must(t, journal.End(history.Success, "", 0))
}

func TestUnreadableFilesAreRefused(t *testing.T) {
	_, err := openFile(t, fileFrom(t, firstVersion(t)+"INSERT INTO migrations VALUES (999)"))
	expectUsage(t, err, "format 999")

	path := filepath.Join(t.TempDir(), "history.db")
	must(t, os.WriteFile(path, []byte(strings.Repeat("not a database", 100)), 0o600))
	if _, err := openFile(t, path); err == nil || !strings.Contains(err.Error(), "start a new one") {
		t.Errorf("got %v", err)
	}
}
