package serve

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/millrace/millrace/e2e/harness"
	"github.com/millrace/millrace/internal/testserver"
)

// awaitTicks waits until the clock has passed some more whole seconds.
func awaitTicks(n int) {
	time.Sleep(time.Until(time.Now().Truncate(time.Second).Add(time.Duration(n) * time.Second)))
}

// ticksOf gives a schedule's in order, and fails if one has fired twice.
func ticksOf(p *harness.Project, schedule string) (ticks []int64) {
	p.T.Helper()
	for _, run := range p.Runs() {
		if run.Schedule == schedule && !run.Tick.IsZero() {
			if slices.Contains(ticks, run.Tick.Unix()) {
				p.T.Fatalf("%s fired twice at %s", schedule, run.Tick)
			}
			ticks = append(ticks, run.Tick.Unix())
		}
	}
	slices.Sort(ticks)
	return ticks
}

func TestMissedTicksFollowThePolicyAfterAKillAndAfterAPause(t *testing.T) {
	t.Parallel()
	for _, how := range []string{"kill", "pause"} {
		t.Run(how, func(t *testing.T) {
			t.Parallel()
			p := harness.NewProject(t, map[string]string{"a.orch.yaml": script("true"), "millrace.yaml": `schedules:
  all: {job: a.orch.yaml, every: 1s, missed: all}
  latest: {job: a.orch.yaml, cron: "* * * * * ?"}
  none: {job: a.orch.yaml, every: 1s, missed: none}
  never: {job: a.orch.yaml, every: 1s, enabled: false}`})
			server := p.Serve()
			p.AwaitRun(server.Process, is("none", "success", ""))
			if how == "kill" {
				server.Stop(syscall.SIGKILL)
			} else {
				p.Run("pause", "a.orch.yaml").Require(0)
			}
			stopped := time.Now().Unix()
			awaitTicks(5)
			back := time.Now().Unix()
			if how == "kill" {
				server = p.Serve()
			} else {
				p.Run("resume", "a").Require(0, "never is disabled")
			}
			for _, name := range []string{"all", "latest", "none"} {
				p.AwaitRun(server.Process, func(r harness.Run) bool { return r.Schedule == name && r.Tick.Unix() > back })
			}
			server.Stop(syscall.SIGTERM).Require(0)
			for name, want := range map[string]int64{"all": back - stopped - 1, "latest": 0, "none": 0} {
				missed := slices.DeleteFunc(ticksOf(p, name), func(tick int64) bool { return tick <= stopped || tick >= back })
				if int64(len(missed)) != want {
					t.Errorf("%s ran %v between %d and %d", name, missed, stopped, back)
				}
			}
			if ticks := ticksOf(p, "never"); ticks != nil {
				t.Errorf("a disabled schedule ran at %v", ticks)
			}
		})
	}
}

func TestOverlapFollowsThePolicy(t *testing.T) {
	t.Parallel()
	p := harness.NewProject(t, map[string]string{"a.orch.yaml": script("until [ -e go ]; do sleep 0.1; done"), "millrace.yaml": `schedules:
  skip: {job: a.orch.yaml, every: 1s}
  queue: {job: a.orch.yaml, every: 1s, overlap: queue}
  allow: {job: a.orch.yaml, every: 1s, overlap: allow}`})
	server := p.Serve("--workers", "100")
	p.AwaitRun(server.Process, is("queue", "skipped", "has not ended yet"))
	server.Await(func() error {
		counts := map[string]int{}
		for _, run := range p.Runs() {
			counts[run.Schedule+" "+run.Status]++
		}
		if counts["skip running"] > 1 || counts["queue running"] > 1 || counts["queue queued"] > 1 || counts["skip queued"]+counts["skip running"] > 1 || counts["allow skipped"] > 0 {
			t.Fatalf("got %v", counts)
		}
		if counts["allow running"] < 3 || counts["queue queued"] != 1 || counts["skip skipped"] == 0 {
			return fmt.Errorf("got %v", counts)
		}
		return nil
	})
	p.Write("go", "")
	p.AwaitRun(server.Process, is("skip", "success", ""))
	server.Stop(syscall.SIGTERM).Require(0)
}

func TestAKilledRunEndsOnceAndItsRetryRepeatsNothing(t *testing.T) {
	t.Parallel()
	p := harness.NewProject(t, map[string]string{
		"millrace.yaml": `schedules: {load: {job: a.orch.yaml, cron: "0 0 29 2 *", retries: 1}}`,
		"a.orch.yaml": `pipeline:
  components:
    Append: {type: sql-executor, parameters: {sqlScript: "CREATE TABLE IF NOT EXISTS t (n INT); INSERT INTO t VALUES (1)"}, transitions: {success: Wait}}
    Wait: {type: bash-script, parameters: {script: "touch waiting; until [ -e go ] || [ ! -e waiting ]; do sleep 0.1; done"}}`})
	server := p.Serve()
	server.Post("/api/v1/schedules/load/run", nil).Require(202)
	server.Await(func() error { _, err := os.Stat(filepath.Join(p.Dir, "waiting")); return err })
	server.Stop(syscall.SIGKILL)
	p.Write("go", "")
	if runs := p.Runs("--status", "running"); len(runs) > 0 {
		t.Fatalf("still running: %+v", runs)
	}
	server = p.Serve()
	retry := p.AwaitRun(server.Process, is("load", "success", ""))
	if failed := p.Runs("--status", "failed"); len(failed) != 1 || retry.ResumedFrom != failed[0].ID || retry.Attempt != 2 {
		t.Errorf("got %+v after %+v", retry, failed)
	}
	awaitRows(p, server.Process, "SELECT count(*) FROM t", "1")
	server.Stop(syscall.SIGTERM).Require(0)
}

func TestNoRunIsGreenThatFailedOrNeverStarted(t *testing.T) {
	t.Parallel()
	p := harness.NewProject(t, map[string]string{
		"millrace.yaml": `schedules:
  gone: {job: gone.orch.yaml, every: 1s}
  wrong: {job: tidy.orch.yaml, every: 1s, variables: {count: many}}
  tidy: {job: tidy.orch.yaml, every: 1s, retries: 3}`,
		"tidy.orch.yaml": `pipeline:
  components:
    Load: {type: sql-executor, parameters: {sqlScript: "SELECT * FROM nowhere"}, transitions: {failure: Tidy}}
    Tidy: {type: sql-executor, parameters: {sqlScript: "SELECT 1"}, transitions: {success: End}}
    End: {type: end-failure}
  variables:
    count: {metadata: {type: NUMBER, visibility: PUBLIC}, defaultValue: "1"}`})
	server := p.Serve()
	p.AwaitRun(server.Process, is("gone", "failed", "gone.orch.yaml"))
	p.AwaitRun(server.Process, is("wrong", "failed", "many"))
	p.AwaitRun(server.Process, is("tidy", "failed", "nowhere"))
	server.Stop(syscall.SIGTERM).Require(0, "a file is broken")
	if runs := p.Runs(); slices.ContainsFunc(runs, func(r harness.Run) bool { return r.Status == "success" || r.Attempt > 1 }) {
		t.Errorf("a run is green, or a lasting error was retried: %+v", runs)
	}
}

func TestEditsTakeEffectAndABrokenOneLeavesTheLastGoodVersion(t *testing.T) {
	t.Parallel()
	const settings = "schedules: {load: {job: a.orch.yaml, every: 1s}}"
	set := func(n int) string { return statement(fmt.Sprint("CREATE OR REPLACE TABLE t AS SELECT ", n)) }
	p := harness.NewProject(t, map[string]string{
		"millrace.yaml": "name: shop", "child.orch.yaml": set(1),
		"a.orch.yaml": "pipeline: {components: {Call: {type: run-orchestration, parameters: {orchestrationJob: child}}}}",
	})
	server := p.Serve()
	p.Write("millrace.yaml", settings)
	awaitRows(p, server.Process, "FROM t", "1")
	p.Write("child.orch.yaml", set(2))
	awaitRows(p, server.Process, "FROM t", "2")
	awaitTicks(2) // in which the server has looked at it

	p.Write("child.orch.yaml", "pipeline: {components: {Step: {type: sql-executr}}}")
	p.Write("millrace.yaml", settings+"\nshedules: [")
	server.AwaitMessage("sql-executr")
	server.AwaitMessage("file=millrace.yaml")
	server.Stop(syscall.SIGTERM).Require(0)
	last := p.Runs()[0]
	server = p.Serve()
	good := p.AwaitRun(server.Process, after(last, is("load", "success", "")))
	if log := p.Run("logs", fmt.Sprint(good.ID)).Require(0).Stdout; !strings.Contains(log, "running the last good version") || !strings.Contains(log, "Step: success") {
		t.Errorf("got %s", log)
	}
	p.Write("millrace.yaml", settings)
	p.Write("child.orch.yaml", set(3))
	awaitRows(p, server.Process, "FROM t", "3")
	server.Stop(syscall.SIGTERM).Require(0, "no longer broken")
	if failed := p.Runs("--status", "failed"); len(failed) > 0 {
		t.Errorf("got %+v", failed)
	}
}

func TestCommandsThatLookGoByTheLastGoodVersion(t *testing.T) {
	t.Parallel()
	p := harness.NewProject(t, map[string]string{
		"millrace.yaml": "schedules: {load: {sync: a.sync.yaml, every: 1s}}", "a.sync.yaml": "{type: sync, from: t.csv}", "t.csv": "id,n\n1,2\n",
	})
	server := p.Serve()
	p.AwaitRun(server.Process, is("load", "success", ""))
	const warning = "going by the last good version"
	for _, file := range []string{"a.sync.yaml", "millrace.yaml"} {
		p.Write(file, "oops: [")
		p.Run("status", "a.sync.yaml").Require(0, warning)
		p.Run("verify", "a.sync.yaml").Require(0, warning)
		p.Run("check", "a.sync.yaml").Require(2, warning)
		p.Run("verify", "a.sync.yaml", "--repair").Require(2, "malformed")
	}
	for _, args := range [][]string{{"alerts"}, {"history"}, {"logs", "load"}, {"schedules"}, {"secret", "list"}, {"sql", "SELECT * FROM t"}} {
		p.Run(args...).Require(0, warning)
	}
	p.Run("sql", "CREATE TABLE u (n int)").Require(2, "mend millrace.yaml first")
}

func TestAPinnedEnvironmentRunsOnlyWhatIsPromoted(t *testing.T) {
	t.Parallel()
	const settings = `
environments:
  dev: {warehouse: "duckdb:.millrace/dev.duckdb"}
  prod: {warehouse: "duckdb:.millrace/prod.duckdb", git: release}
schedules:
  dev: {job: a.orch.yaml, every: 1s}
  prod: {job: a.orch.yaml, every: 1s, environment: prod}`
	p := harness.NewProject(t, map[string]string{"millrace.yaml": settings, ".gitignore": ".millrace", "a.orch.yaml": statement("CREATE OR REPLACE TABLE t AS SELECT 1")})
	git := func(script string) string {
		command := exec.Command("sh", "-ec", `git() { command git -c user.name=a -c user.email=a@example.com "$@"; }; `+script)
		command.Dir = p.Dir
		return strings.TrimSpace(harness.Start(t, command).Wait().Require(0).Stdout)
	}
	first := git("git init -q; git add .; git commit -qm one; git tag release; git rev-parse HEAD")
	server := p.Serve()
	p.Write("a.orch.yaml", statement("CREATE OR REPLACE TABLE t AS SELECT 2"))
	p.Write("millrace.yaml", settings+"\n  extra: {job: a.orch.yaml, every: 1s, environment: prod}")
	second := git("git commit -qam two; git rev-parse HEAD")
	awaitRows(p, server.Process, "FROM t", "2")
	if run := p.AwaitRun(server.Process, after(p.Runs()[0], is("prod", "success", ""))); run.Commit != first || ticksOf(p, "extra") != nil {
		t.Errorf("got %+v", p.Runs())
	}
	p.Run("pause", "prod").Require(0)
	awaitRows(p, server.Process, "FROM t", "1", "--env", "prod")

	git("git tag -f release")
	if run := p.AwaitRun(server.Process, is("extra", "success", "")); run.Commit != second {
		t.Errorf("got %+v", run)
	}
	awaitRows(p, server.Process, "FROM t", "2", "--env", "prod")
	server.Stop(syscall.SIGTERM).Require(0)

	// Neither promoting a broken commit nor losing the pin changes prod, even across a restart.
	p.Write("millrace.yaml", "[")
	git("git commit -qam broken; git tag -f release")
	p.Write("millrace.yaml", strings.Replace(settings, ", git: release", "", 1))
	last := p.Runs()[0]
	server = p.Serve()
	if run := p.AwaitRun(server.Process, after(last, is("extra", "success", ""))); run.Commit != second {
		t.Errorf("got %+v", run)
	}
	server.Stop(syscall.SIGTERM).Require(0, "has lost its git: release")
}

func TestCancelStopsAServersRunAndACommands(t *testing.T) {
	t.Parallel()
	p := harness.NewProject(t, map[string]string{"a.orch.yaml": script("sleep 600"), "millrace.yaml": "schedules: {slow: {job: a.orch.yaml, every: 1s, retries: 2}}"})
	server := p.Serve("--drain", "0s")
	first := p.AwaitRun(server.Process, is("slow", "running", ""))
	log := p.Start("logs", "slow", "--follow")
	p.Run("cancel", fmt.Sprint(first.ID)).Require(0)
	p.Run("cancel", fmt.Sprint(first.ID)).Require(2, "has already ended")
	if next := p.AwaitRun(server.Process, after(first, is("slow", "running", ""))); next.Attempt != 1 {
		t.Errorf("a cancelled run was retried: %+v", next)
	}
	p.AwaitRun(server.Process, is("slow", "cancelled", "cancelled by "))

	command := p.Start("run", "a.orch.yaml")
	p.Run("cancel", fmt.Sprint(p.AwaitRun(command, is("", "running", "")).ID)).Require(0)
	command.Wait().Require(1, "cancelled")

	server.Stop(syscall.SIGTERM).Require(0)
	if text := log.Wait().Require(0).Stdout; !strings.Contains(text, "started") {
		t.Errorf("got %s", text)
	}
	if failed := p.Runs("--status", "failed"); len(failed) != 1 || failed[0].Message != "the server stopped" {
		t.Errorf("got %+v", failed)
	}
}

func TestASchedulesLogIsNotThatOfASkippedTick(t *testing.T) {
	t.Parallel()
	p := harness.NewProject(t, map[string]string{"a.orch.yaml": script("sleep 600"), "millrace.yaml": "schedules: {slow: {job: a.orch.yaml, every: 1s}}"})
	server := p.Serve("--drain", "0s")
	p.AwaitRun(server.Process, is("slow", "running", ""))
	p.AwaitRun(server.Process, is("slow", "skipped", ""))
	server.Stop(syscall.SIGTERM).Require(0)
	if text := p.Run("logs", "slow").Require(0).Stdout; !strings.Contains(text, "the server stopped") {
		t.Errorf("got %s", text)
	}
}

func TestRetentionRemovesOldRuns(t *testing.T) {
	t.Parallel()
	p := harness.NewProject(t, map[string]string{"a.orch.yaml": script("true"), "millrace.yaml": "server: {retention: 1s}"})
	p.Run("run", "a.orch.yaml").Require(0)
	p.Serve().AwaitMessage("removed old runs")
	if runs := p.Runs(); len(runs) > 0 {
		t.Errorf("got %+v", runs)
	}
}

func TestALostSettingsFileIsABrokenEditAndALostStoreEndsTheServer(t *testing.T) {
	t.Parallel()
	p := harness.NewProject(t, map[string]string{"a.orch.yaml": script("true"), "millrace.yaml": "environments: {prod: {}}"})
	server := p.Serve()
	p.Write("millrace.yaml", "\n")
	server.AwaitMessage("missing or empty")
	server.Stop(syscall.SIGTERM)
	remove(p, "millrace.yaml")
	server = p.Serve()
	server.Post("/api/v1/runs?wait=1m", `{"job": "a"}`).Require(200, `"environment":"prod"`)
	remove(p, ".millrace/history.db")
	server.Wait().Require(1, "millrace restore")
}

func TestAPauseHoldsWhatIsQueuedAndOutlastsARename(t *testing.T) {
	t.Parallel()
	settings := func(name string) string {
		return "schedules: {" + name + ": {job: a.orch.yaml, every: 1s, overlap: queue}}"
	}
	p := harness.NewProject(t, map[string]string{"a.orch.yaml": script("until [ -e go ]; do sleep 0.1; done"), "millrace.yaml": settings("old")})
	server := p.Serve()
	p.AwaitRun(server.Process, is("old", "skipped", ""))
	p.AwaitRun(server.Process, is("old", "running", ""))
	p.Run("pause", "old").Require(0)
	p.Write("go", "")
	p.AwaitRun(server.Process, is("old", "success", ""))
	server.Post("/api/v1/schedules/old/run?wait=1m", nil).Require(200, "success")
	p.Write("millrace.yaml", settings("new"))
	p.AwaitRun(server.Process, is("old", "cancelled", "removed"))
	server.Get("/api/v1/schedules").Require(200, `"new"`, `"paused":true`)
	if done := p.Runs("--status", "success"); len(done) != 2 {
		t.Errorf("got %+v", done)
	}
}

func TestAServerKeepsToTheStoreOfTheLastOne(t *testing.T) {
	t.Parallel()
	p := harness.NewProject(t, map[string]string{"a.orch.yaml": script("true"), "millrace.yaml": "schedules: {a: {job: a.orch.yaml, every: 24h}}"})
	server := p.Serve("--store", testserver.Postgres(t).URL)
	p.Run("pause", "a").Require(0)
	server.Stop(syscall.SIGTERM).Require(0)
	server = p.Serve()
	server.Get("/api/v1/schedules").Require(200, `"paused":true`)
	server.Stop(syscall.SIGTERM).Require(0)
	p.Serve("--store", "local").Get("/api/v1/schedules").Require(200, `"paused":false`)
}
