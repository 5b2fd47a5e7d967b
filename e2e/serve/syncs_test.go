package serve

import (
	"fmt"
	"slices"
	"syscall"
	"testing"

	"github.com/millrace/millrace/e2e/harness"
	"github.com/millrace/millrace/internal/testserver"
)

func TestCommandsWorkBesideAServerThatFollowsSyncs(t *testing.T) {
	t.Parallel()
	db := testserver.Postgres(t)
	db.Exec("CREATE TABLE a (id int PRIMARY KEY)", "CREATE TABLE b (id int PRIMARY KEY)", "CREATE TABLE c (id int PRIMARY KEY)", "INSERT INTO a VALUES (1)", "INSERT INTO c VALUES (9)")
	sync := func(tables string) string { return "{type: sync, from: shop, mode: cdc, tables: [" + tables + "]}" }
	p := harness.NewProject(t, map[string]string{
		"a.sync.yaml": sync("a"), "b.sync.yaml": sync("b"), "load.orch.yaml": runsSync, "copy.orch.yaml": statement("CREATE TABLE copy AS FROM public.a"),
		"millrace.yaml": fmt.Sprintf("connections: {shop: %q}\nschedules: {a: {sync: a.sync.yaml, follow: true}, b: {sync: b.sync.yaml, follow: true}}", db.URL),
	})
	server := p.Serve("--workers", "1")
	db.Exec("INSERT INTO b VALUES (5)")
	awaitRows(p, server.Process, "SELECT a.id, b.id FROM public.a, public.b", "1,5")
	other := p.AwaitRun(server.Process, is("b", "running", ""))

	db.Exec("INSERT INTO a VALUES (2)")
	if report := p.Run("sync", "a.sync.yaml", "--json").Require(0, "the server has this sync").Tables()["public.a"]; report.Status != "live" {
		t.Errorf("got %+v", report)
	}
	p.Run("run", "copy.orch.yaml").Require(0)
	awaitRows(p, server.Process, "SELECT sum(id) FROM copy", "3")
	p.AwaitRun(server.Process, is("a", "running", ""))
	server.Post("/api/v1/runs?wait=2m", `{"job": "load"}`).Require(200, `"status":"success"`)
	p.AwaitRun(server.Process, is("a", "running", ""))
	p.Run("run", "load.orch.yaml").Require(0)
	p.Run("status", "a.sync.yaml").Require(0)
	p.Run("verify", "a.sync.yaml").Require(0)

	p.Run("pause", "a.sync.yaml").Require(0)
	db.Exec("INSERT INTO a VALUES (3)", "INSERT INTO b VALUES (6)")
	awaitRows(p, server.Process, "SELECT (SELECT max(id) FROM public.a), max(id) FROM public.b", "2,6")
	p.Run("resume", "a").Require(0)
	awaitRows(p, server.Process, "SELECT max(id) FROM public.a", "3")

	p.Write("a.sync.yaml", "{type: sync, form: shop}")
	server.AwaitMessage("a file is broken")
	db.Exec("INSERT INTO a VALUES (4)")
	awaitRows(p, server.Process, "SELECT max(id) FROM public.a", "4")
	p.Write("a.sync.yaml", sync("a, c"))
	awaitRows(p, server.Process, "SELECT id FROM public.c", "9")

	if now := p.AwaitRun(server.Process, is("b", "running", "")); now.ID != other.ID {
		t.Errorf("the other sync was restarted: %+v", p.Runs())
	}
	server.Stop(syscall.SIGTERM).Require(0)
	if failed := p.Runs("--status", "failed"); len(failed) > 0 {
		t.Errorf("got %+v", failed)
	}
}

func TestAFollowedSyncThatFailsIsStartedAgain(t *testing.T) {
	t.Parallel()
	p := harness.NewProject(t, map[string]string{
		"a.sync.yaml": "{type: sync, from: data/a.csv, schema: raw}", "millrace.yaml": "schedules: {a: {sync: a.sync.yaml, follow: true}}",
	})
	server := p.Serve()
	p.AwaitRun(server.Process, is("a", "failed", "no folder"))
	p.Write("data/a.csv", "id\n7\n")
	awaitRows(p, server.Process, "SELECT id FROM raw.a", "7")
}

func TestTheOtherServerTakesOverFromOneThatIsKilledOrStandsStill(t *testing.T) {
	t.Parallel()
	source := harness.NewPostgres(t, testserver.PrivatePostgres(t, testserver.PostgresOptions{}))
	target, store := harness.NewPostgres(t, testserver.Postgres(t)), testserver.Postgres(t)
	store.Exec("CREATE TABLE marks (run bigint)")
	load := harness.StartBank(t, source.PostgresDatabase)

	newProject := func() *harness.Project {
		p := harness.NewProject(t, map[string]string{
			"bank.sync.yaml": fmt.Sprintf("{type: sync, from: %q, to: %q, mode: cdc}", source.URL(), target.URL()),
			"mark.orch.yaml": statement("INSERT INTO marks VALUES (${run_history_id})"),
			"millrace.yaml": fmt.Sprintf("environments: {prod: {warehouse: %q}}\n", store.URL) +
				"schedules: {bank: {sync: bank.sync.yaml, follow: true}, mark: {job: mark.orch.yaml, every: 1s, missed: all, overlap: allow}}",
		})
		p.Env = []string{"MILLRACE_STORE=" + store.URL}
		return p
	}
	projects := []*harness.Project{newProject(), newProject()}
	p, active := projects[0], projects[0].Serve("--lease", "6s")
	streams := func(before harness.Run) harness.Run {
		t.Helper()
		return p.AwaitRun(active.Process, after(before, func(r harness.Run) bool { return is("bank", "running", "")(r) && r.Rows > 0 }))
	}
	following := streams(harness.Run{})

	standby := projects[1].Serve("--lease", "6s")
	active.Stop(syscall.SIGKILL)
	active = standby
	following = streams(following)

	standby = projects[0].Serve("--lease", "6s")
	active.Signal(syscall.SIGSTOP)
	streams(following)
	active.Signal(syscall.SIGCONT)
	active.AwaitMessage("lost touch with the store")

	load.Stop(syscall.SIGKILL)
	standby.Await(func() error { return harness.Compare(source, target, nil) })
	for _, server := range []*harness.Server{active, standby} {
		server.Stop(syscall.SIGTERM).Require(0)
	}
	if ticks := ticksOf(p, "mark"); ticks[len(ticks)-1]-ticks[0] != int64(len(ticks)-1) {
		t.Errorf("a tick is missing from %v", ticks)
	}
	if counts := store.Value("SELECT count(*) - count(DISTINCT run) FROM marks"); counts != "0" {
		t.Errorf("%s runs ran twice", counts)
	}
	if runs := p.Runs(); slices.ContainsFunc(runs, func(r harness.Run) bool { return r.Status == "running" }) {
		t.Errorf("got %+v", runs)
	}
}
