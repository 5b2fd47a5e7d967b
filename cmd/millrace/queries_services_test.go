package main

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"
	"time"

	"github.com/millrace/millrace/internal/source/salesforce/salesforcetest"
)

// oneStep writes the job load.orch.yaml, whose parameters are in YAML's flow style.
func (sh *shell) oneStep(componentType, parameters string) {
	sh.write("load.orch.yaml", "pipeline:\n  components:\n    Load: {type: "+componentType+", parameters: {"+parameters+"}}\n  variables: {who: \"O'Hara \\\\ \\\"Co\\\"\"}\n")
}

func TestSalesforceQuery(t *testing.T) {
	sh, org := newShell(t), salesforcetest.New(t)
	org.BatchSize = 2
	accounts := org.Define("Account", salesforcetest.Field{Name: "Name", Type: "string"},
		salesforcetest.Field{Name: "Revenue", Type: "currency", Precision: 18, Scale: 2}, salesforcetest.Field{Name: "Since__c", Type: "date"})
	accounts.Insert(salesforcetest.Record{"Name": "Old", "Revenue": "10.5", "Since__c": "2020-01-01"})
	mark := org.Advance(time.Hour).UTC().Format(time.DateTime)
	org.Advance(time.Hour)
	accounts.Insert(salesforcetest.Record{"Name": `O'Hara \ "Co"`, "Revenue": "200.25", "Since__c": "2024-06-01"})
	accounts.Insert(salesforcetest.Record{"Name": "Blank"})
	accounts.Delete(accounts.Insert(salesforcetest.Record{"Name": "Gone"}))
	sh.write("millrace.yaml", fmt.Sprintf("connections: {My Org: %q}\n", org.URL()))
	load := func(status int, parameters string) string {
		t.Helper()
		sh.oneStep("salesforce-query", `authenticationMethod: OAuth, useSandbox: "No", authentication: My Org, targetTable: t, `+parameters)
		return sh.run(status, "run", "load.orch.yaml").stderr
	}

	sh.expectText(load(0, `basicAdvancedMode: Basic, dataSource: account, limit: "", loadOptions: null`), "3 emitted, 3 committed")
	sh.expectRows("210.75", "SELECT sum(Revenue) FROM t")
	for parameters, want := range map[string]string{
		`dataSourceFilter: [[LastModifiedDate, Is, Greater than, "` + mark + `"], [Revenue, Is, Null]]`:             "Blank",
		`dataSourceFilter: [[Name, Is, Equal to, "${who}"], [Revenue, Is, Less than, 11]], combineFilters: Or`:      `"O'Hara \ ""Co"""` + "\nOld",
		`dataSourceFilter: [[Since__c, Not, Null], [Since__c, Is, Less than or equal to, "2020-01-01 00:00:00.0"]]`: "Old",
		`dataSourceFilter: [[IsDeleted, Is, Equal to, "True"]]`:                                                     "Gone",
	} {
		load(0, "dataSource: Account, dataSelection: [Name], "+parameters)
		sh.expectRows(want, "FROM t ORDER BY 1")
	}
	for query, want := range map[string]string{
		`SELECT [Revenue] AS amount FROM [Account] WHERE "Name" = '${who}' AND Since__c IS NOT NULL`:                  "200.25",
		`SELECT Name AS amount FROM Account WHERE LastModifiedDate >= '` + mark + `' AND Revenue IS NULL -- it's new`: "Blank",
		`SELECT Name AS amount FROM Account WHERE Since__c < 2021-01-01 AND IsDeleted = 'false';`:                     "Old",
	} {
		load(0, fmt.Sprintf("basicAdvancedMode: Advanced, sqlQuery: %q", query))
		sh.expectRows(want, "SELECT amount FROM t")
	}

	load(0, "sqlQuery: SELECT * FROM Account")
	sh.expectText(load(1, "dataSource: Acount"), `did you mean "Account"`)
	sh.expectText(load(1, "dataSource: Account, dataSourceFilter: [[CreatedDate, Is, Less than, 'x OR Id != null']]"), "is no time for CreatedDate")
	sh.expectText(load(2, "sqlQuery: SELECT a.Id FROM Account a JOIN Contact c ON c.AccountId = a.Id"), "JOIN is not supported")
	sh.expectRows("3", "SELECT count(*) FROM t")
}

func TestAPIExtract(t *testing.T) {
	sh := newShell(t)
	var broken atomic.Bool
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var sent struct{ Who string }
		switch page := r.URL.Query().Get("page"); {
		case r.Header.Get("Authorization") != "Bearer t0ken-value", page == "2" && broken.Load():
			http.Error(w, "{}", http.StatusForbidden)
		case r.Method == http.MethodPost && json.NewDecoder(r.Body).Decode(&sent) == nil:
			_ = json.NewEncoder(w).Encode(map[string]string{"who": sent.Who, "tenant": r.Header.Get("X-Tenant")})
		case r.URL.EscapedPath() != "/v1/shops/a%2Fb/orders":
			http.NotFound(w, r)
		case r.URL.Query().Get("state") == "open" && page == "1":
			fmt.Fprint(w, `{"Shop": "A", "ok": true, "data": [{"id": 9007199254740993, "buyer": {"city": "Lyon"}, "lines": [1, 2]}, {"id": 2}]}`)
		case r.URL.Query().Get("state") == "open" && page == "2":
			fmt.Fprint(w, `{"Shop": "A", "ok": true, "data": [{"id": 3, "lines": []}]}`)
		default:
			fmt.Fprint(w, `{"data": []}`)
		}
	}))
	defer server.Close()
	const orders = `endpoint: List orders, uriParams: [{name: shop, value: a/b}], queryParams: [{name: state, value: open}], `
	load := func(status int, input string) string {
		t.Helper()
		sh.oneStep("modular-api-extract-input-v2", `componentId: custom_v2-1, inputId: api-extract-input-v2, outputId: snowflake-output-connector-v0,
      api-extract-input-v2: {profile: custom-1, connectionRef: {overrides: {authType: BEARER_TOKEN}}, logLevel: ERROR, `+input+`},
      snowflake-output-connector-v0: {tableName: t, createTableMode: TRUNCATE_AND_INSERT}`)
		return sh.run(status, "run", "load.orch.yaml").stderr
	}

	sh.expectText(load(2, orders), "no apis/custom-1.api.yaml", `"List orders" under its resources`)
	profile := "from: " + server.URL + `/v1
api:
  resources:
    List orders: {path: "shops/{shop}/orders", paging: {type: page}, params: {state: any}}
    Echo: {records: .}
`
	sh.write("apis/custom-1.api.yaml", profile)
	sh.expectText(load(2, orders), "the profile has no login")
	sh.write("apis/custom-1.api.yaml", profile+`  auth: {type: bearer, token: "${secret.token}"}`)
	sh.variables["MILLRACE_SECRET_TOKEN"] = "t0ken-value"
	sh.expectText(load(2, "endpoint: List order"), `did you mean "List orders"`)
	sh.expectText(load(2, "endpoint: List orders"), "{shop}")

	// Jobs take the replies apart in Snowflake's SQL, in either of two ways.
	sh.expectText(load(0, orders+`loadSelectedData: "No"`), "2 emitted, 2 committed")
	for _, from := range []string{"DATA_VALUE:data", `t."data"`} {
		sh.write("ids.orch.yaml", `pipeline: {components: {Ids: {type: sql-executor, parameters: {sqlScript: '
      CREATE OR REPLACE TABLE ids AS SELECT "Shop", f.value:id::NUMBER AS id FROM t, LATERAL FLATTEN(input => `+from+`) f WHERE "ok"'}}}}`)
		sh.run(0, "run", "ids.orch.yaml")
		sh.expectRows("A,2\nA,3\nA,9007199254740993", "FROM ids ORDER BY id")
	}
	sh.expectText(load(0, orders+"pageLimit: 1"), "1 committed")

	sh.run(0, "sql", "DROP TABLE t")
	load(0, orders+"loadSelectedData: Yes")
	const records = "SELECT id, buyer_city, json_array_length(lines) FROM t ORDER BY id"
	broken.Store(true)
	sh.expectText(load(1, orders+"loadSelectedData: Yes"), "403")
	sh.expectRows("2,,\n3,,0\n9007199254740993,Lyon,2", records)
	sh.expectText(load(0, "endpoint: List orders, uriParams: [[shop, a/b]], loadSelectedData: Yes"), "0 emitted")
	sh.expectRows("", records)

	load(0, `endpoint: echo, headerParams: [[X-Tenant, north]], postBody: '{"who": "${who}"}'`)
	sh.expectRows(`"O'Hara \ ""Co""",north`, "SELECT who, tenant FROM t")
}
