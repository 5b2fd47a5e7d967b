package serve

import (
	"bufio"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/millrace/millrace/e2e/harness"
	"github.com/millrace/millrace/internal/source/salesforce/salesforcetest"
	"github.com/millrace/millrace/internal/testserver"
)

type apiRun struct {
	ID, Next                  int64
	Status, Cause, LaunchedBy string
	Steps                     []struct{ Component, Status string }
}

func runOf(reply harness.Reply) (run apiRun) {
	reply.JSON(&run)
	return run
}

const jobWithValues = `
pipeline:
  variables:
    n: {type: NUMBER, defaultValue: 1}
    who: {type: TEXT, defaultValue: nobody}
    hidden: {type: TEXT, visibility: PRIVATE}
    shops: {type: GRID, columns: {code: TEXT, size: NUMBER}}
  components:
    Make:
      type: sql-executor
      parameters: {sqlScript: "CREATE TABLE made AS SELECT ${n} AS n, '${who}' AS who, ${shops.size[1]} AS size"}
      transitions: {success: [Read]}
    Read: {type: sql-executor, parameters: {sqlScript: FROM later}}
`

func TestRunsAreLaunchedReadAndResumedThroughTheAPI(t *testing.T) {
	t.Parallel()
	p := harness.NewProject(t, map[string]string{
		"jobs/load.orch.yaml": jobWithValues, "later.orch.yaml": statement("CREATE TABLE later (id int)"),
		"millrace.yaml": "name: shop\nschedules: {a/b: {job: later.orch.yaml, cron: '0 0 1 1 *'}}",
	})
	s := p.Serve()
	s.Get("/api/v1/project").Require(200, `"name":"shop"`, `"problems":[]`)
	s.Get("/api/v1/jobs").Require(200, `{"name":"load","path":"jobs/load.orch.yaml","kind":"orchestration","schedules":[]}`, `["a/b"]`)
	for body, status := range map[string]int{
		`{}`: 400, `{"job": "lod"}`: 404, `{"sync": "load"}`: 404, `{"job": "../load"}`: 400, `{"job": "load", "environment": "x"}`: 400,
		`{"job": "load", "variables": {"hidden": "x"}}`: 400, `{"job": "load", "variables": {"n": null}}`: 400, `{"job": "load", "variables": {"n": "1; SELECT 2"}}`: 400,
	} {
		s.Post("/api/v1/runs", body).Require(status)
	}
	launch := func(body string) harness.Reply {
		request := s.Request(http.MethodPost, "/api/v1/runs?wait=true", body)
		request.Header.Set("Idempotency-Key", "nightly")
		return s.Send(request)
	}
	const order = `{"job": "load", "variables": {"n": 9007199254740993, "who": "O'Brien"}, "grids": {"shops": [["a", 1], ["b", 2]]}}`
	failed, again := runOf(launch(order).Require(200, "later")), runOf(launch(order).Require(200))
	if failed.ID != 1 || failed.Status != "failed" || failed.Cause != "api" || failed.LaunchedBy != "admin" || again.ID != 1 {
		t.Fatalf("got %+v, then %+v", failed, again)
	}
	launch(`{"job": "later"}`).Require(409)
	awaitRows(p, s.Process, "FROM made", "9007199254740993,O'Brien,2")

	var steps []string
	for after, more := int64(0), true; more; more = after != 0 {
		page := runOf(s.Get(fmt.Sprint("/api/v1/runs/1?limit=1&after=", after)).Require(200))
		steps, after = append(steps, fmt.Sprint(page.Steps)), page.Next
	}
	if want := []string{"[{Make success}]", "[{Read failed}]"}; !slices.Equal(steps, want) {
		t.Errorf("got %q", steps)
	}

	s.Post("/api/v1/schedules/a%2Fb/pause", nil).Require(200, `"paused":true`, `"upcoming":[]`)
	s.Post("/api/v1/schedules/a%2Fb/resume", nil).Require(200, `"paused":false`, `-01-01T00:00:00Z","2`)
	s.Post("/api/v1/schedules/none/run", nil).Require(404)
	second := runOf(s.Post("/api/v1/schedules/a%2Fb/run?wait=1m", nil).Require(200, `"status":"success"`)).ID
	third := runOf(s.Post("/api/v1/runs/1/resume?wait=1m", nil).Require(200, `"status":"success"`, `"resumedFrom":1`)).ID
	ids := strings.NewReplacer("SECOND", fmt.Sprint(second), "THIRD", fmt.Sprint(third))
	s.Post("/api/v1/runs/1/resume", nil).Require(409, "already resumed")
	s.Post("/api/v1/runs/1/cancel", nil).Require(409)
	s.Get("/api/v1/runs/99/logs").Require(404)
	s.Get("/api/v1/runs/1/logs").Require(200, `"lines":[`)
	s.Get("/api/v1/steps/slowest?job=later").Require(200, ids.Replace(`"run":SECOND`))

	for query, want := range map[string]string{
		"limit=2": "[THIRD SECOND] SECOND", "limit=2&before=SECOND": "[1] 0", "job=load": "[THIRD 1] 0", "status=failed": "[1] 0", "schedule=a/b": "[SECOND] 0", "kind=sync": "[] 0",
		"until=2001-01-01T00:00:00Z": "[] 0", "endedSince=2001-01-01T00:00:00Z&run=1": "[1] 0",
	} {
		var page struct {
			Runs []struct{ ID int }
			Next int
		}
		s.Get("/api/v1/runs?" + ids.Replace(query)).Require(200).JSON(&page)
		if got := strings.NewReplacer("{", "", "}", "").Replace(fmt.Sprint(page)); got != ids.Replace(want) {
			t.Errorf("%s gave %s, want %s", query, got, want)
		}
	}
}

func TestARunIsWatchedAndCancelledThroughTheAPI(t *testing.T) {
	t.Parallel()
	s := harness.NewProject(t, map[string]string{"slow.orch.yaml": script("sleep 600")}).Serve()
	listen := func(path, until string) func() string {
		response, err := s.Client.Do(s.Request(http.MethodGet, path, nil))
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { _ = response.Body.Close() })
		events := bufio.NewReader(response.Body)
		for line := ""; !strings.Contains(line, until); {
			if line, err = events.ReadString('\n'); err != nil {
				t.Fatalf("%s has ended before %s: %v", path, until, err)
			}
		}
		return func() string {
			rest, _ := io.ReadAll(events)
			return string(rest)
		}
	}
	all := listen("/api/v1/events", ": alive")
	location := s.Post("/api/v1/runs?wait=1ms", `{"job": "slow"}`).Require(202).Header.Get("Location")
	one := listen(location+"/events", `"component":"Step"`)
	s.Post(location+"/cancel?wait=true", nil).Require(200, "cancelled by admin")
	if rest := one(); !strings.Contains(rest, `"status":"cancelled"`) || !strings.HasSuffix(rest, "event: end\ndata: {\"reason\":\"done\"}\n\n") {
		t.Errorf("got %s", rest)
	}
	s.Stop(syscall.SIGTERM).Require(0)
	if rest := all(); !strings.Contains(rest, `"job":"slow.orch.yaml"`) || !strings.HasSuffix(rest, "{\"reason\":\"stopping\"}\n\n") {
		t.Errorf("got %s", rest)
	}
}

func TestASyncIsLookedAfterThroughTheAPI(t *testing.T) {
	t.Parallel()
	db := testserver.Postgres(t)
	db.Exec("CREATE TABLE a (id int PRIMARY KEY, name varchar(9))", "INSERT INTO a VALUES (1), (2)")
	p := harness.NewProject(t, map[string]string{
		"syncs/shop.sync.yaml": "{type: sync, from: shop, mode: cdc, schemaChanges: ignore}", "shop.orch.yaml": statement("DELETE FROM public.a WHERE id = 1"),
		"millrace.yaml": fmt.Sprintf("connections: {shop: %q}", db.URL),
	})
	s := p.Serve()
	whole := func(reply harness.Reply, texts ...string) {
		t.Helper()
		if strings.Contains(reply.Require(200, texts...).Body, "null") {
			t.Errorf("the OpenAPI document allows no null, but %s", reply)
		}
	}
	whole(s.Get("/api/v1/syncs"), `"path":"syncs/shop.sync.yaml"`, `"from":"shop"`, `"mode":"cdc"`)
	whole(s.Post("/api/v1/connections/test", `{"connection": "shop"}`), "success")
	whole(s.Post("/api/v1/connections/tables", map[string]string{"url": db.URL}), `"name":"public.a"`, `"key":["id"]`, `(9)"`)
	whole(s.Get("/api/v1/syncs/shop/status"), `"started":false`)
	whole(s.Get("/api/v1/syncs/syncs%2Fshop.sync.yaml/check"), `"name":"public.a"`)
	s.Post("/api/v1/syncs/shop/resync", nil).Require(400, "has not run")
	whole(s.Post("/api/v1/runs?wait=true", `{"sync": "shop"}`), `"status":"success"`, `"committed":2`)
	whole(s.Post("/api/v1/syncs/shop/verify", nil), `"equal"`)
	whole(s.Post("/api/v1/runs?wait=true", `{"job": "shop"}`), `"status":"success"`)
	whole(s.Post("/api/v1/syncs/shop/verify", nil), `"kind":"missing"`)
	whole(s.Post("/api/v1/syncs/shop/verify", `{"repair": true}`), `"repaired"`)

	db.Exec("ALTER TABLE a ADD more int DEFAULT 7", "INSERT INTO a VALUES (3)")
	s.Post("/api/v1/runs?wait=true", `{"sync": "shop"}`).Require(200)
	whole(s.Get("/api/v1/syncs/shop/status"), `"adopted":false`, `"unadopted":["more"]`)
	whole(s.Get("/api/v1/syncs/shop/layout"), `"key":["id"]`, `(9)","target":"name","targetType":"VARCHAR"}`, `{"name":"more","sourceType":"integer"}`)
	whole(s.Post("/api/v1/syncs/shop/resync", `{"tables": ["public.a"], "adopt": true}`), `"status":"success"`)
	awaitRows(p, s.Process, "SELECT sum(more) FROM public.a", "21")
}

func TestALargeSalesforceOrgIsListedByName(t *testing.T) {
	t.Parallel()
	org := salesforcetest.New(t)
	for i := range 101 {
		org.Define(fmt.Sprintf("Thing%d__c", i))
	}
	harness.NewProject(t, nil).Serve().Post("/api/v1/connections/tables", map[string]string{"url": org.URL()}).Require(200, `"Thing0__c"`, `"Thing100__c"`)
}
