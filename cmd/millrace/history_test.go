package main

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/millrace/millrace/internal/history"
	"github.com/millrace/millrace/internal/store"
)

// storeRuns writes an old failed run with a long iterator, and a fresh good one.
func (sh *shell) storeRuns() {
	check := func(err error) {
		sh.Helper()
		if err != nil {
			sh.Fatal(err)
		}
	}
	past, err := history.OpenAt(sh.Context(), store.Local(sh.dir))
	check(err)
	defer past.Close()
	start := time.Date(2020, 1, 31, 9, 0, 0, 0, time.UTC)
	const job = "jobs/load.orch.yaml"
	old, err := past.Begin(sh.Context(), history.Run{Job: job, Environment: "prod", Started: start, Commit: "abc123", Dirty: true, State: []byte("private")})
	check(err)
	check(old.Save(history.Step{Number: 1, Job: job, Component: "Each", Status: history.Failed, Started: start, Finished: start.Add(time.Minute)}))
	for i := range int64(20) {
		pass := history.Step{
			Number: i + 2, Parent: 1, Job: job, Component: "Fill", Pass: fmt.Sprint("i = ", i), Status: history.Success,
			Started: start, Finished: start.Add(time.Duration(i) * time.Second), SQL: fmt.Sprint("SELECT ", i), State: []byte("private"),
		}
		if i == 9 {
			pass.Status, pass.Message = history.Failed, "no table\x1b\nsecond line"
		}
		check(old.Save(pass))
	}
	fresh, err := past.Begin(sh.Context(), history.Run{Job: "star.tran.yaml", Environment: "dev"})
	check(err)
	check(errors.Join(old.End(history.Failed, "Fill failed", 0), fresh.End(history.Success, "", 1200)))
}

func TestHistoryOfAProjectThatNeverRan(t *testing.T) {
	sh := newShell(t)
	sh.expectText(sh.run(0, "history").stdout, "No job has run")
	sh.expectText(sh.run(0, "history", "--json").stdout, `"runs": []`)
	sh.expectText(sh.run(0, "history", "--slowest", "--json").stdout, `"steps": []`)
	for args, part := range map[string]string{
		"3": "no run 3", "load": "--job", "--status done": "choose from", "--since soon": "7d", "--until 2020-02-30": "--until",
		"--limit -1": "0 or more", "--sql": "one run", "1 --job load": "leave out",
	} {
		sh.expectText(sh.run(2, strings.Fields("history "+args)...).stderr, part)
	}
	if files := sh.files(); len(files) > 0 {
		t.Errorf("history made %v", files)
	}
}

func TestHistoryFilters(t *testing.T) {
	sh := newShell(t)
	sh.write("jobs/load.orch.yaml", "")
	sh.storeRuns()
	for args, want := range map[string][]int{
		"": {2, 1}, "--limit 1": {2}, "--job load": {1}, "--job ./jobs/load.orch.yaml": {1}, "--job star.tran.yaml": {2}, "--job jobs": nil,
		"--status FAILED": {1}, "--env dev": {2}, "--since 7d": {2}, "--until 24h": {1}, "--since 2020-01-31 --until 2020-02-01": {1},
		"--until 2020-01-31T10:00:00+01:00": nil,
	} {
		var list struct{ Runs []struct{ ID int } }
		sh.runJSON(0, &list, strings.Fields("history "+args)...)
		var got []int
		for _, run := range list.Runs {
			got = append(got, run.ID)
		}
		if !slices.Equal(got, want) {
			t.Errorf("%s: runs %v, want %v", args, got, want)
		}
	}
	sh.expectText(sh.run(0, "history").stdout, "2020-01-31 09:00:00 UTC", "Fill failed", "1,200")
	sh.expectText(sh.run(0, "history", "--slowest", "--limit", "2").stdout, "1m0s", "Fill [i = 19]")
	sh.expectText(sh.run(0, "history", "--slowest", "2").stdout, "No step matches")
	sh.expectText(sh.run(2, "history", "--slowest", "3").stderr, "no run 3")
}

func TestHistoryShowsARunAsATree(t *testing.T) {
	sh := newShell(t)
	sh.storeRuns()
	sh.expectText(sh.run(0, "history", "1").stdout, "abc123, with uncommitted changes", `
failed     1m0s  └─ Each
success      0s     ├─ Fill [i = 0]
success      1s     ├─ Fill [i = 1]
success      2s     ├─ Fill [i = 2]
                    ├─ ... 6 more; --all shows every pass
failed       9s     ├─ Fill [i = 9]
                    │    no table\x1b
                    │    second line
                    ├─ ... 7 more; --all shows every pass
success     17s     ├─ Fill [i = 17]
success     18s     ├─ Fill [i = 18]
success     19s     └─ Fill [i = 19]
`)
	sh.expectText(sh.run(0, "history", "1", "--all", "--sql").stdout, "Fill [i = 12]", "> SELECT 12")

	document := sh.run(0, "history", "1", "--json").stdout
	sh.expectText(document, `"pass": "i = 12"`, `"sql": "SELECT 12"`, `"seconds": 12`, `"parent": 1`, `"started": "2020-01-31T09:00:00Z"`)
	if strings.Contains(strings.ToLower(document), "state") {
		t.Errorf("the runner's state is in\n%s", document)
	}
}
