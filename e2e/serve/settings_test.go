package serve

import (
	"encoding/json"
	"fmt"
	"net/url"
	"strings"
	"testing"

	"github.com/millrace/millrace/e2e/harness"
	"github.com/millrace/millrace/internal/testserver"
)

const commentedSettings = `# The shop
name: shop
connections:
  # Do not use
  old: "mysql://u:hunter1@127.0.0.1:1/d?ssh=me@127.0.0.1:1&ssh_passphrase=hunter2" # for now
environments:
  dev:
    variables:
      region: east # the first
  prod: {}
schedules:
  nightly:
    job: load.orch.yaml
    cron: "0 2 * * *" # when it is quiet
    overlap: queue
    variables: {days: 7}
`

func TestSettingsChangeInPlace(t *testing.T) {
	t.Parallel()
	d := newDesigner(t, map[string]string{"millrace.yaml": commentedSettings, "load.orch.yaml": statement("SELECT 1")})
	var read struct{ Connections, Schedules map[string]json.RawMessage }
	first := d.ask("GET /settings", nil).Require(200, `"password":{}`, `"login":"me@127.0.0.1:1"`, `"value":"east"`)
	first.JSON(&read)
	lacks(t, first.Body, "hunter")
	d.ask("PUT /connections/old", read.Connections["old"]).Require(200)
	d.ask("PUT /schedules/nightly", read.Schedules["nightly"]).Require(200)
	for line, body := range map[string]any{
		"PUT /schedules/nightly": object{"job": "load.orch.yaml", "cron": "at two"}, "PUT /schedules/other": object{"job": "none.orch.yaml", "every": "1h"},
		"PUT /connections/a:b": object{"type": "postgres", "password": object{"value": "hunter3"}}, "PUT /connections/c": object{"type": "postgres", "port": "high"},
		"PUT /mail": object{"port": "0"}, "PUT /environments/dev/variables/n": object{"name": "n", "type": "NUMBER", "value": "many"},
		"PUT /environments/test/variables/n": object{"name": "n"},
	} {
		d.ask(line, body).Require(400)
	}
	d.wantOnDisk("millrace.yaml", commentedSettings)
	d.ask("GET /secrets", nil).Require(200, `"secrets":[]`)

	d.ask("PUT /schedules/nightly", strings.Replace(string(read.Schedules["nightly"]), "0 2", "0 3", 1), first.Header.Get("ETag")).Require(200)
	d.ask("DELETE /schedules/nightly", nil, first.Header.Get("ETag")).Require(412)
	d.ask("PUT /environments/dev/variables/region", object{"name": "region", "value": "west"}).Require(200)
	d.wantOnDisk("millrace.yaml", strings.NewReplacer("0 2", "0 3", "east", "west").Replace(commentedSettings))
	d.ask("GET /schedules", nil).Require(200, "T03:00:00Z")
	d.ask("DELETE /schedules/nightly", nil).Require(200)
	d.ask("DELETE /schedules/nightly", nil).Require(404)
	d.ask("GET /schedules", nil).Require(200, `"schedules":[]`)

	d.ask("PUT /environments/prod/variables/shops", object{"name": "shops", "type": "GRID", "columns": []object{{"name": "id", "type": "NUMBER"}}, "rows": [][]string{{"1"}}}).Require(200, `"rows":[["1"]]`)
	d.ask("DELETE /environments/dev/variables/region", nil).Require(200)
	d.ask("PUT /mail?environment=prod", object{"host": "127.0.0.1", "port": "1", "username": "u", "password": object{"value": "hunter4"}}).Require(200, `"password":{"secret":"prod_mail_password"}`)
	d.ask("PUT /secrets/key?environment=prod", object{"value": "hunter5"}).Require(200)
	if got := d.Run("secret", "list", "--env", "prod").Require(0).Stdout + d.Run("secret", "list").Require(0).Stdout; got != "key\nprod_mail_password\n" {
		t.Errorf("the stores have %q", got)
	}
	d.ask("DELETE /secrets/key", nil).Require(404)
	d.ask("DELETE /secrets/key?environment=prod", nil).Require(204)
	lacks(t, d.onDisk("millrace.yaml")+d.server.Get("/api/v1/audit").Body+d.server.Stderr(), "hunter3", "hunter4", "hunter5")
}

func TestRecipientsOfAlertsChangeInPlace(t *testing.T) {
	t.Parallel()
	const before = "alerts:\n  ignore: [recopy] # too many\n"
	d := newDesigner(t, map[string]string{"millrace.yaml": before})
	d.ask("PUT /alerts/mail", object{"to": []string{"no address"}}).Require(400)
	d.ask("PUT /alerts/mail", object{"to": []string{"ops@example.com"}}).Require(200, `"alerts":{"mail":["ops@example.com"],"ignore":["recopy"]}`)
	d.ask("GET /alerts", nil).Require(200, `"name":"mail"`)
	d.ask("PUT /alerts/mail", object{"to": []string{}}).Require(200)
	d.wantOnDisk("millrace.yaml", before)
}

func TestASyncIsSetUpThroughForms(t *testing.T) {
	t.Parallel()
	const password = "p@ss/w:rd #${x}"
	source, d := testserver.PrivatePostgres(t, testserver.PostgresOptions{Password: "of-the-owner"}), newDesigner(t, nil)
	at, err := url.Parse(source.URL)
	if err != nil {
		t.Fatal(err)
	}
	user := "reader_" + at.Path[1:]
	source.Exec("CREATE TABLE orders (id int PRIMARY KEY, amount numeric(9, 2))", "INSERT INTO orders VALUES (1, 'NaN'), (2, 'NaN'), (3, 'NaN'), (4, 1)",
		fmt.Sprintf("CREATE ROLE %s LOGIN PASSWORD '%s'", user, password), "GRANT SELECT ON orders TO "+user)
	form := object{"type": "postgres", "host": at.Hostname(), "port": at.Port(), "database": at.Path[1:], "user": user, "password": object{"value": "not-this-one"}, "tls": object{"mode": "prefer"}}
	d.ask("POST /connections/shop/test", form).Require(200, `"status":"failed"`)
	d.ask("PUT /connections/shop", form).Require(200)
	form["password"] = object{"value": password}
	d.ask("POST /connections/shop/test", form).Require(200, `"status":"success"`)
	d.ask("PUT /connections/shop", form).Require(200, `"password":{"secret":"shop_password"}`)
	d.wantOnDisk("millrace.yaml", fmt.Sprintf("sqlDialect: snowflake\nconnections:\n  shop: \"postgres://%s:${secret.shop_password}@%s%s?sslmode=prefer\"\n", user, at.Host, at.Path))
	d.ask("POST /connections/tables", object{"connection": "shop"}).Require(200, "public.orders")

	sync := object{"from": "shop", "mode": "cdc", "tables": []object{{"pattern": "orders"}}}
	d.ask("POST /syncs/shop/check", sync).Require(200, "REPLICATION")
	d.ask("POST /syncs/shop/check?agent=inside", sync).Require(503)
	inside := harness.NewProject(t, nil)
	inside.Env = []string{"MILLRACE_SECRET_SHOP_PASSWORD=" + password}
	agent := inside.Start("agent", "--server", d.server.URL, "--token", strings.TrimSpace(d.Run("agents", "add", "inside").Require(0).Stdout))
	sync["mode"] = "full"
	agent.Await(func() error {
		if checked := d.ask("POST /syncs/shop/check?agent=inside", sync); !strings.Contains(checked.Body, `"name":"public.orders"`) {
			return fmt.Errorf("%s", checked)
		}
		return nil
	})
	d.ask("PUT /syncs/shop", object{"from": "shoq"}).Require(400, "shoq")
	d.wantOnDisk("shop.sync.yaml", "")
	d.ask("PUT /syncs/shop", sync).Require(200)
	d.ask("GET /syncs/shop/rejects", nil).Require(200, `"rejects":[]`)
	d.ask("POST /runs?wait=true", object{"sync": "shop"}).Require(200, `"status":"success"`)
	runner := d.as("runner")
	lacks(t, runner.ask("GET /syncs/shop/rejects?limit=2&after=2&table=public.orders", nil).Require(200, `"column":"amount"`, `"original":"NaN"`).Body, "next")
	runner.ask("GET /syncs/shop/rejects?limit=2", nil).Require(200, `"next":2`)

	const written = "# Orders\ntables:\n  orders: {unfit: null, key: [id]} # all of them\n  other:\nfrom: shop\nunfit: text\n"
	d.Write("shop.sync.yaml", written)
	var read struct{ Definition json.RawMessage }
	stored := d.ask("GET /syncs/shop", nil).Require(200, `{"pattern":"orders","unfit":"null","key":["id"]}`)
	stored.JSON(&read)
	d.ask("PUT /syncs/shop", read.Definition).Require(428)
	d.ask("PUT /syncs/shop", strings.Replace(string(read.Definition), "text", "fail", 1), stored.Header.Get("ETag")).Require(200)
	d.wantOnDisk("shop.sync.yaml", strings.Replace(written, "text", "fail", 1))
	d.ask("PUT /schedules/hourly", object{"sync": "shop.sync.yaml", "cron": "0 0 1 1 *", "agent": "inside"}).Require(200)
	d.ask("GET /syncs", nil).Require(200, `"agent":"inside"`)
	runner.ask("GET /syncs/shop/rejects", nil).Require(409)
}
