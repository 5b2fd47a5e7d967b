package serve

import (
	"context"
	"encoding/csv"
	"errors"
	"fmt"
	"reflect"
	"strings"
	"testing"

	"github.com/millrace/millrace/internal/testserver"
)

const totalsEdits = `[
{"add": {"name": "Orders", "type": "table-input", "position": {"x": 0, "y": 0}, "parameters": {"schema": "raw", "targetTable": "orders"}}},
{"add": {"name": "Chosen", "type": "filter", "parameters": {"filterConditions": [["amount", "Is", "Greater than", "${least}"]]}}},
{"add": {"name": "Save", "type": "rewrite-table", "parameters": {"schema": "mart", "targetTable": "large"}}},
{"link": {"from": "Orders", "to": "Chosen", "on": "source"}}, {"link": {"from": "Chosen", "to": "Save", "on": "source"}},
{"setVariable": {"name": "least", "type": "NUMBER", "value": "1"}},
{"setNote": {"position": {"x": 1, "y": 2}, "size": {"width": 30, "height": 40}, "content": "Large orders"}}]`

func TestATransformationIsBuiltSampledAndRun(t *testing.T) {
	t.Parallel()
	d := newDesigner(t, map[string]string{
		"greet.orch.yaml":                  "pipeline: {components: {}, variables: {who: nobody}}",
		".matillion/shared-pipelines.yaml": "pipelines: [{id: greet, displayName: Greet, pipeline: greet.orch.yaml}]",
		"large.test.yaml":                  "{job: jobs/large.tran.yaml, given: {raw.orders: [{id: 1, amount: 1}, {id: 2, amount: 2}]}, expect: {tables: {mart.large: [{id: 2, amount: 2}]}}}",
	})
	d.ask("GET /components", nil).Require(200, `"type":"table-input"`, `"group":"Flow"`, `"picks":"table"`, `"name":"greet"`, `"name":"who"`, `"problems":[]`)
	d.ask("GET /warehouse/schemas", nil).Require(200, `"schemas":[]`)
	d.ask("POST /sql", object{"sql": `CREATE SCHEMA raw; CREATE TABLE raw.orders (id bigint, amount decimal(20, 2));
		INSERT INTO raw.orders VALUES (1, 0.5), (9007199254740993, 2.10), (NULL, 3)`}).Require(200)
	viewer := d.as("viewer")
	viewer.ask("GET /warehouse/schemas", nil).Require(200, `"raw"`, `"default":"main"`)
	viewer.ask("GET /warehouse/tables?schema=raw", nil).Require(200, `[{"name":"orders","isView":false}]`)
	viewer.ask("GET /warehouse/columns?schema=raw&table=orders", nil).Require(200, `"name":"amount","type":"DECIMAL(20,2)"`)
	viewer.ask("GET /warehouse/columns?table=orders'", nil).Require(404)

	const path, at = "jobs/large.tran.yaml", " /jobs/jobs%2Flarge.tran.yaml"
	version := d.ask("POST /jobs", `{"path": "`+path+`", "edits": `+totalsEdits+`}`).Require(201, `"spec":"filter"`, `"id":"1"`).Header.Get("ETag")
	d.ask("POST /jobs", object{"path": path}).Require(409)
	d.Run("validate").Require(0)
	d.ask("POST /validate", object{"online": true, "paths": []string{path}}).Require(200, `"valid":true`, `{"name":"Chosen","columns":[{"name":"id","type":"BIGINT"}`)
	d.ask("POST"+at+"/sample", object{"component": "Chosen", "limit": 1, "count": true}).Require(200, `"rows":[["9007199254740993","2.10"]]`, `"truncated":true`, `"count":2`)
	d.ask("POST"+at+"/sample", object{"component": "Chosen", "variables": object{"least": "2.5"}}).Require(200, `"rows":[[null,"3.00"]]`, `"truncated":false`)
	var described, compiled struct{ SQL string }
	d.ask("POST"+at+"/describe", object{"component": "Chosen"}).Require(200, `"name":"amount"`).JSON(&described)
	d.ask("POST /sql", object{"sql": described.SQL}).Require(200, `[["9007199254740993","2.10"],[null,"3.00"]]`)
	d.ask("POST"+at+"/describe", object{"component": "Save"}).Require(200, "CREATE")
	if d.ask("POST"+at+"/compile", object{}).Require(200).JSON(&compiled); compiled.SQL != d.Run("compile", path).Require(0).Stdout {
		t.Errorf("the command compiles otherwise than %s", compiled.SQL)
	}

	saved, mistake := d.onDisk(path), `{"edits": [{"set": {"component": "Chosen", "parameters": {"filterConditions": [["amont", "Is", "Null"]]}}}]}`
	var draft struct{ Text string }
	d.ask("POST"+at+"/draft", mistake).Require(200).JSON(&draft)
	drafts := object{path: draft.Text}
	d.ask("POST /validate", object{"drafts": drafts, "online": true}).Require(200, `"valid":false`, `"component":"Chosen","field":"filterConditions.column"`)
	d.ask("POST"+at+"/sample", object{"component": "Chosen", "drafts": drafts}).Require(400, "amont")
	d.ask("POST /tests", object{"drafts": drafts}).Require(200, `"failed":1`)
	d.ask("POST /tests", object{}).Require(200, `"passed":1`)
	d.ask("POST /validate", object{"drafts": object{"millrace.yaml": "nam: x"}}).Require(200, `"valid":false`, `"line":1`)
	d.as("runner").ask("POST /validate", object{"drafts": drafts}).Require(403)
	viewer.ask("POST /validate", object{"online": true}).Require(403)
	d.wantOnDisk(path, saved)

	move := `{"edits": [{"move": {"component": "Orders", "position": {"x": 160, "y": 0}}}]}`
	d.ask("PATCH"+at, move).Require(428)
	d.ask("PATCH"+at, `{"edits": [{"remove": "Save"}, {"remove": "Sav"}]}`, version).Require(400, "edit 2")
	d.ask("PATCH"+at, move, version).Require(200)
	d.ask("PATCH"+at, mistake, version).Require(412)
	d.wantOnDisk(path, strings.Replace(saved, "x: 0", "x: 160", 1))

	d.ask("POST /jobs", `{"path": "all.orch.yaml", "edits": [{"add": {"name": "Build", "type": "run-transformation", "parameters": {"transformationJob": "jobs/large"}}}]}`).
		Require(201, `"opens":"`+path)
	d.ask("POST /runs?wait=true", object{"job": "all"}).Require(200, `"status":"success"`)
	awaitRows(d.Project, d.server.Process, "SELECT sum(amount) FROM mart.large", "5.10")
	lacks(t, viewer.ask("GET /lineage?of=mart.large.amount", nil).Require(200, `"from":"raw.orders.amount"`).Body, "orders.id")
	viewer.ask("GET /lineage", nil).Require(200, "orders.id")
}

func TestViewersSeeNoPassword(t *testing.T) {
	t.Parallel()
	viewer := newDesigner(t, map[string]string{"millrace.yaml": "connections: {shop: 'postgres://u:hunter0@127.0.0.1:1/d'}", "a.orch.yaml": `
pipeline:
  variables: {db_password: hunter1, region: east, logins: {type: GRID, columns: [user, password], defaultValue: [[u, hunter2]]}}
  components:
    Query: # hunter3
      type: database-query
      parameters: {connectionUrl: "postgres://u:hunter4@127.0.0.1:1/d", password: hunter5, connectionOptions: [[key, hunter6]], targetTable: plain}
    Grant: {type: sql-executor, parameters: {sqlScript: "CREATE ROLE r PASSWORD 'hunter7'"}}
    Shell: {type: bash-script, parameters: {script: "login hunter8"}}
    Hook: {type: webhook-post, parameters: {incomingWebhookUrl: "http://127.0.0.1:1/hunter9", headers: [[X-Auth, hunter10]]}}
    Call: {type: run-orchestration, parameters: {setScalarVariables: [[api_token, hunter11], {variable: pwd, value: hunter12}, [day, monday]]}}
    Other: {type: of-a-vendor, login: hunter13, parameters: {anything: [hunter14], named: "${secret.shop}"}}`}).as("viewer")
	lacks(t, viewer.ask("GET /jobs/a.orch.yaml", nil).Require(200, `"masked":true`, "east", "plain", "CREATE ROLE", "monday", "${secret.shop}").Body, "hunter", `"version"`)
	lacks(t, viewer.ask("POST /validate", object{}).Require(200).Body+viewer.ask("GET /lineage", nil).Require(200).Body, "hunter")
	lacks(t, viewer.ask("GET /jobs/millrace.yaml", nil).Require(400).Body, "hunter")
}

func TestAColumnThatIsNamedForItsExpressionGivesNoSecretAway(t *testing.T) {
	t.Parallel()
	d := newDesigner(t, map[string]string{"a.tran.yaml": `type: transformation
pipeline:
  components:
    Hash: {type: sql, parameters: {query: "SELECT md5(email || '${secret.salt}') FROM people"}}
    Save: {type: rewrite-table, sources: [Hash], parameters: {targetTable: hashed}}`})
	d.ask("PUT /secrets/salt", object{"value": "hunter2"}).Require(200)
	d.ask("POST /sql", object{"sql": "CREATE TABLE people (email text)"}).Require(200)
	runner := d.as("runner")
	runner.ask("POST /runs?wait=true", object{"job": "a"}).Require(200, `"status":"success"`)
	lacks(t, runner.ask("POST /validate", object{"online": true}).Require(200, "'***'").Body, "hunter2", "HUNTER2")
	for _, line := range []string{"GET /lineage", "GET /warehouse/columns?table=hashed", "GET /runs/1"} {
		lacks(t, runner.ask(line, nil).Require(200, "'***'").Body, "hunter2", "HUNTER2")
	}
}

func TestFreeSQLIsBoundedAuditedAndSafeToDownload(t *testing.T) {
	t.Parallel()
	postgres := testserver.Postgres(t)
	d := newDesigner(t, map[string]string{"millrace.yaml": fmt.Sprintf("environments: {duck: {}, pg: {warehouse: %q}}", postgres.URL)})
	for environment, endless := range map[string]string{"duck": "FROM range(100000000000)", "pg": "SELECT generate_series(0, 100000000000)"} {
		sql := func(text string) object { return object{"sql": text, "environment": environment, "limit": 2} }
		d.ask("POST /sql", sql(endless)).Require(200, `"rows":[["0"],["1"]]`, `"truncated":true`)
		d.ask("POST /sql", sql("CREATE TABLE t (n int); INSERT INTO t SELECT * FROM generate_series(1, 50000) RETURNING n")).Require(200, `"truncated":true`)
		d.ask("POST /sql", sql("SELECT count(*) FROM t")).Require(200, `[["50000"]]`, `"truncated":false`)
		d.ask("POST /sql", sql("SELECT nothing FROM t")).Require(400, "nothing")
		d.ask("GET /warehouse/tables?environment="+environment, nil).Require(200, `"name":"t"`)
		d.ask("GET /warehouse/columns?table=t&environment="+environment, nil).Require(200, `"name":"n"`, `"isNumber":true`)
		lacks(t, d.ask("GET /warehouse/schemas?environment="+environment, nil).Require(200).Body, "pg_catalog")
		if cut := d.ask("POST /sql/csv", sql(endless)).Require(200); cut.Header.Get("Millrace-Truncated") != "true" || strings.Count(cut.Body, "\n") != 3 {
			t.Errorf("%s, with %v", cut, cut.Header)
		}

		readOnly := func(text string) object {
			return object{"sql": text, "environment": environment, "limit": 2, "readOnly": true}
		}
		d.ask("POST /sql", sql("CREATE SEQUENCE ids")).Require(200)
		d.ask("POST /sql/csv", readOnly(endless)).Require(200, "0\n1\n")
		d.ask("POST /sql/csv", readOnly("SELECT nextval('ids')")).Require(400, "read-only")
		d.ask("POST /sql/csv", readOnly("SELECT 1; COMMIT; TRUNCATE t")).Require(400, "may write")
		d.ask("POST /sql", sql("INSERT INTO t VALUES (0); SELECT count(*), nextval('ids') FROM t")).Require(200, `[["50001","1"]]`)
	}

	download := d.ask("POST /sql/csv", object{"sql": `SELECT '=1+1' AS "@a", -5 AS b, ' +x' AS c, 'a;=1' AS d, 'é,"' AS e, '2026-01-02' AS f`}).Require(200).Body
	rows, err := csv.NewReader(strings.NewReader(strings.TrimPrefix(download, "\ufeff"))).ReadAll()
	if want := [][]string{{"'@a", "b", "c", "d", "e", "f"}, {"'=1+1", "-5", "' +x", "a;'=1", `é,"`, "2026-01-02"}}; err != nil || !reflect.DeepEqual(rows, want) {
		t.Errorf("got %q, %v", rows, err)
	}

	ctx, hangUp := context.WithCancel(t.Context())
	ended := make(chan error)
	go func() {
		response, err := d.server.Client.Do(d.server.Request("POST", "/api/v1/sql", object{"sql": "SELECT pg_sleep(3600)", "environment": "pg"}).WithContext(ctx))
		if err == nil {
			err = response.Body.Close()
		}
		ended <- err
	}()
	const sleeping = "SELECT count(*) FROM pg_stat_activity WHERE wait_event = 'PgSleep' AND datname = current_database()"
	awaitRows(d.Project, d.server.Process, sleeping, "1", "--env", "pg")
	hangUp()
	if err := <-ended; !errors.Is(err, context.Canceled) {
		t.Fatalf("the request ended with %v", err)
	}
	awaitRows(d.Project, d.server.Process, sleeping, "0", "--env", "pg")

	d.ask("POST /sql", object{"sql": "CREATE ROLE r PASSWORD 'hunter2'"}).Require(400)
	d.ask("POST /sql", object{"sql": `CREATE ROLE r PASSWORD $$hunter3$$; ALTER ROLE r PASSWORD E'it\'s hunter4'`}).Require(400)
	d.ask("PUT /secrets/new", object{"value": "hunter5"}).Require(200)
	d.ask("POST /sql", object{"sql": "SELECT md5('hunter5')"}).Require(200)
	lacks(t, d.server.Get("/api/v1/audit?action=run-sql").Require(200, "SELECT count(*) FROM t", "pg_sleep", "CREATE ROLE", "md5").Body, "hunter")
}
