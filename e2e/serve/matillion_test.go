package serve

import (
	"fmt"
	"net/http"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/millrace/millrace/e2e/harness"
)

const (
	etlProject = "/rest/v1/group/name/default/project/name/My%20Shop"
	etlJob     = etlProject + "/version/name/default/job/name/"
	dpcProject = "/dpc/v1/projects/My%20Shop"
)

// vendorShop has one worker, so that a run waits while hold goes on.
func vendorShop(t *testing.T) (*harness.Project, *harness.Server) {
	p := harness.NewProject(t, map[string]string{
		"millrace.yaml": `name: My Shop
environments: {dev: {}, prod: {}}
schedules:
  nightly: {job: hold.orch.yaml, cron: "30 2 * * MON-FRI", timeZone: Europe/Oslo, environment: prod, enabled: false}
  shop: {sync: shop.sync.yaml, follow: true}`,
		"shop.sync.yaml": "type: sync\nfrom: sqlite:absent.db",
		"jobs/Load Day.orch.yaml": `pipeline:
  components:
    Make: {type: sql-executor, parameters: {sqlScript: "CREATE OR REPLACE TABLE seen AS SELECT '${day} ${g.c.join()}' AS x, ${n} AS n"}, transitions: {success: [Call]}}
    Call: {type: run-orchestration, parameters: {orchestrationJob: child}}
  variables: {day: none, n: "0", g: {type: GRID, columns: {c: TEXT}}, own: {type: TEXT, visibility: PRIVATE}}`,
		"child.orch.yaml":  statement("SELECT 1"),
		"broken.orch.yaml": statement("SELECT * FROM absent"),
		"hold.orch.yaml":   script("sleep 600"),
	})
	return p, p.Serve("--workers", "1", "--drain", "0s")
}

type etlTask struct {
	ID, StartTime, EnqueuedTime           int64
	EndTime                               *int64
	Type, JobName, State, EnvironmentName string
	Message                               *string
	JobNames                              []string
	Tasks                                 []struct {
		TaskID, ParentID, TaskBatchID int64
		ComponentName, State          string
	}
}

func runJob(s *harness.Server, job, query string, body any) int64 {
	var status struct{ ID int64 }
	s.Post(etlJob+job+"/run"+query, body).Require(http.StatusOK, `"success":true`, `"msg":"Successfully queued job `).JSON(&status)
	return status.ID
}

// awaitTask stops waiting at any state but RUNNING, as a client does.
func awaitTask(s *harness.Server, id int64) (task etlTask) {
	s.Await(func() error {
		task = etlTask{}
		if s.Get(fmt.Sprint(etlProject, "/task/id/", id)).Require(http.StatusOK).JSON(&task); task.State == "RUNNING" {
			return fmt.Errorf("task %d is running", id)
		}
		return nil
	})
	return task
}

func taskIDs(s *harness.Server, path string) string {
	var tasks []struct{ ID int64 }
	s.Get(etlProject + path).Require(http.StatusOK).JSON(&tasks)
	return fmt.Sprint(tasks)
}

func TestMatillionETLClients(t *testing.T) {
	t.Parallel()
	p, s := vendorShop(t)
	same := func(got, want any) {
		t.Helper()
		if !reflect.DeepEqual(got, want) {
			t.Errorf("got %+v, want %+v", got, want)
		}
	}
	// One client sends {} with each GET, and another ends these with a slash and cuts the text up itself.
	for path, want := range map[string]string{
		"/rest/v1/group": `["default"]`, "/rest/v1/group/name/default/project": `["My Shop"]`,
		etlProject + "/version/name/default/job": `["Load Day","broken","child","hold"]`,
	} {
		same(s.Send(s.Request(http.MethodGet, path, "{}")).Require(http.StatusOK).Body, want)
		same(s.Get(path+"/").Require(http.StatusOK).Body, want)
	}
	stranger := s.Request(http.MethodGet, "/rest/v1/group", nil)
	stranger.SetBasicAuth("admin", "not the password")
	s.Send(stranger).Require(http.StatusUnauthorized, `{"success":false,"msg":"Unauthorized","id":-1}`)

	// Without an environment, and with each kind of value.
	loaded := awaitTask(s, runJob(s, "Load%20Day", "", `{"scalarVariables": {"day": "it's", "n": -3}, "gridVariables": {"g": [["a"], [true]]}}`))
	same(fmt.Sprint(loaded.Type, " ", loaded.State, " ", loaded.EnvironmentName, " ", loaded.Message, loaded.JobNames), "RUN_ORCHESTRATION SUCCESS dev <nil> [Load Day child]")
	same(fmt.Sprint(loaded.Tasks), fmt.Sprintf("[{1 -1 %[1]d Make SUCCESS} {2 -1 %[1]d Call SUCCESS} {3 2 %[1]d Step SUCCESS}]", loaded.ID))
	awaitRows(p, s.Process, "SELECT * FROM seen", `"it's a,true",-3`)
	if now := time.Now().UnixMilli(); loaded.EnqueuedTime > loaded.StartTime || loaded.StartTime > *loaded.EndTime || *loaded.EndTime > now || loaded.EnqueuedTime < now-3600_000 {
		t.Errorf("the times are not milliseconds in order: %+v", loaded)
	}
	s.Get(fmt.Sprint("/rest/v1/task/id/", loaded.ID)).Require(http.StatusOK, `"projectName":"My Shop"`, `"groupName":"default"`, `"originatorID":"admin"`, `"message":null`)

	// An empty body that is called JSON. The second run is only queued.
	holding, waiting := runJob(s, "hold", "?environmentName=prod", ""), runJob(s, "broken", "", "")
	for _, id := range []int64{holding, waiting} {
		s.Get(fmt.Sprint(etlProject, "/task/id/", id)).Require(http.StatusOK, `"state":"RUNNING"`, `"endTime":0,"message":null`)
	}
	same(taskIDs(s, "/task/running"), fmt.Sprintf("[{%d} {%d}]", waiting, holding))
	s.Post(fmt.Sprint(etlProject, "/task/id/", holding, "/cancel"), nil).Require(http.StatusOK, `"success":true`)
	same(awaitTask(s, holding).State, "CANCELLED")
	if failed := awaitTask(s, waiting); failed.State != "FAILED" || !strings.Contains(*failed.Message, "absent") {
		t.Errorf("got %+v", failed)
	}
	same(taskIDs(s, "/task/running"), "[]")

	at := func(millis int64) string { return time.UnixMilli(millis).UTC().Format("/date/2006-01-02/time/15:04") }
	all := fmt.Sprintf("[{%d} {%d} {%d}]", waiting, holding, loaded.ID)
	for _, by := range []string{"/task/filter/by/start/range", "/task/filter/by/end/range"} {
		same(taskIDs(s, by+at(loaded.StartTime)+"/to"+at(time.Now().UnixMilli())), all)
		same(taskIDs(s, by+at(loaded.StartTime)), all)
		same(taskIDs(s, by+at(0)+"/to"+at(loaded.StartTime-60_000)), "[]")
	}
	same(taskIDs(s, "/task/filter/by/job/name/Load%20Day"), fmt.Sprintf("[{%d}]", loaded.ID))
	s.Get(etlProject+"/schedule/name/nightly/export").Require(http.StatusOK, `{"objects":[{"name":"nightly","minute":"30","hour":"2","dayOfWeek":true,"monday":true`,
		`"sunday":false`, `"enabled":false,"timezone":"Europe/Oslo"`, `"jobName":"hold","environmentName":"prod","preventDuplicateJob":true`)

	for _, c := range []struct {
		method, path, body string
		status             int
		want               string
	}{
		{"GET", "/rest/v1/group/name/Sales/project", "", 404, "no group"},
		{"GET", "/rest/v1/group/name/default/project/name/Other/task/running", "", 404, "no project"},
		{"GET", etlProject + "/version/name/v2/job", "", 404, "no version"},
		{"GET", etlProject + "/task/id/999", "", 404, "no run"},
		{"GET", etlProject + "/task/id/x", "", 404, "a number"},
		{"GET", etlProject + "/task/filter/by/end/range/date/today/time/1", "", 400, "is no time"},
		{"GET", etlProject + "/schedule/name/shop/export", "", 404, "no schedule"},
		{"GET", "/rest/v1/userconfig", "", 404, "no such route"},
		{"POST", etlJob + "absent/run", "", 404, "no job"},
		{"POST", etlJob + "..%2Fchild/run", "", 400, "not a path"},
		{"POST", etlJob + "child/run?environmentName=qa", "", 400, "unknown environment"},
		{"POST", etlJob + "child/run", "{", 400, "not the JSON"},
		{"POST", etlJob + "Load%20Day/run", `{"scalarVariables": {"own": 1}}`, 400, "is private"},
		{"POST", etlJob + "Load%20Day/run", `{"scalarVariables": {"n": "1; DROP TABLE seen"}}`, 400, "a number or a plain name"},
		{"POST", fmt.Sprint(etlProject, "/task/id/", holding, "/cancel"), "", 409, "already ended"},
		{"POST", etlJob + "child/delete", "{}", 400, "nothing was changed"},
		{"POST", etlProject + "/version/name/default/delete", "{}", 400, "nothing was changed"},
		{"POST", etlProject + "/schedule/name/nightly/update", "{}", 400, "nothing was changed"},
	} {
		s.Send(s.Request(c.method, c.path, c.body)).Require(c.status, `"success":false`, `"id":-1`, c.want)
	}
	same(taskIDs(s, "/task/filter/by/start/range"+at(0)), all)
}

func TestMatillionDPCClients(t *testing.T) {
	t.Parallel()
	p, s := vendorShop(t)
	s.Get("/dpc/v1/projects").Require(http.StatusOK, `{"page":0,"results":[{"id":"My Shop","name":"My Shop"}],"size":25,"total":1}`)
	s.Get(dpcProject+"/environments?size=1&page=1").Require(http.StatusOK, `"results":[{"name":"prod"}]`, `"total":2`)
	s.Get(dpcProject+"/environments?page=9").Require(http.StatusOK, `"results":[]`)
	s.Get(dpcProject+"/published-pipelines?environmentName=prod").Require(http.StatusOK, `{"name":"jobs/Load Day.orch.yaml"}`, `"total":4`)

	execute := func(body string) (path, id string) {
		var made struct{ PipelineExecutionID string }
		s.Post(dpcProject+"/pipeline-executions", body).Require(http.StatusCreated).JSON(&made)
		return dpcProject + "/pipeline-executions/" + made.PipelineExecutionID, made.PipelineExecutionID
	}
	await := func(path, status string) {
		t.Helper()
		s.Await(func() error {
			if reply := s.Get(path + "/status"); !strings.Contains(reply.Body, `"status":"`+status+`"`) {
				return fmt.Errorf("%s", reply)
			}
			return nil
		})
	}
	held, heldID := execute(`{"pipelineName": "hold", "environmentName": "prod", "executionTag": "x"}`)
	loaded, loadedID := execute(`{"pipelineName": "jobs/Load Day.orch.yaml", "environmentName": "dev", "scalarVariables": {"day": "d"}, "gridVariables": {"g": [["a"]]}}`)
	s.Get(loaded).Require(http.StatusOK, `"status":"RUNNING"`, `"result":{"pipelineExecutionId":"`+loadedID, `"pipelineType":"ORCHESTRATION"`, `"trigger":"API"`)
	s.Send(s.Request(http.MethodPatch, held, `{"status": "SUCCESS"}`)).Require(http.StatusBadRequest)
	s.Send(s.Request(http.MethodPatch, held, `{"status": "TERMINATED", "forceUpdate": true}`)).Require(http.StatusOK)
	await(held, "TERMINATED")
	await(loaded, "SUCCESS")
	awaitRows(p, s.Process, "SELECT x FROM seen", "d a")
	s.Get(loaded+"/steps").Require(http.StatusOK, `{"id":"1","name":"Make","result":{"status":"SUCCESS","startedAt":"`, `"childPipeline":{"name":"child.orch.yaml"}`, `"total":3`)

	const list = "/dpc/v1/pipeline-executions?projectId=My+Shop&timeFrame=P1D&limit=1"
	s.Get(list).Require(http.StatusOK, `[{"pipelineExecutionId":"`+loadedID, `"more":"`+loadedID)
	s.Get(list+"&paginationToken="+loadedID).Require(http.StatusOK, `[{"pipelineExecutionId":"`+heldID, `"more":null`)
	s.Get(list+"&pipelineName=hold").Require(http.StatusOK, `[{"pipelineExecutionId":"`+heldID)
	s.Get(list+"&startedBefore=2020-01-01T00:00:00Z").Require(http.StatusOK, `"results":[]`)
	for path, status := range map[string]int{
		"/dpc/v1/pipeline-executions?timeFrame=P1Y": 400, "/dpc/v1/pipeline-executions?limit=0": 400, "/dpc/v1/projects?page=-1": 400,
		"/dpc/v1/projects/other/environments": 404, dpcProject + "/pipeline-executions/999": 404, dpcProject + "/streaming-pipelines/nightly": 404,
	} {
		s.Get(path).Require(status)
	}

	const stream = dpcProject + "/streaming-pipelines/shop"
	s.Get(dpcProject+"/streaming-pipelines").Require(http.StatusOK, `[{"streamingPipelineId":"shop","name":"shop","projectId":"My Shop"`, `"total":1`)
	for command, paused := range map[string]bool{"stop": true, "start": false} {
		s.Post(stream+"/commands", map[string]string{"command": command}).Require(http.StatusOK)
		if listed := s.Get("/api/v1/schedules").Require(http.StatusOK); strings.Contains(listed.Body, `"paused":true`) != paused {
			t.Errorf("after %s, %s", command, listed)
		}
		if paused {
			await(stream, "stopped")
		}
	}
	s.Post(stream+"/commands", "{}").Require(http.StatusBadRequest)
	s.Send(s.Request(http.MethodDelete, stream, nil)).Require(http.StatusBadRequest, "nothing was changed")
}
