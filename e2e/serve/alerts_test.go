package serve

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"

	"github.com/millrace/millrace/e2e/harness"
	"github.com/millrace/millrace/internal/testserver"
)

type toldAlert struct {
	ID                   int64
	State, Kind, Message string
}

// pager is a webhook that keeps the alerts that it is told of.
type pager struct {
	t *testing.T
	// settings are keys of alerts that make a test quick.
	settings, url string

	mu    sync.Mutex
	told  []toldAlert
	beats int
}

func newPager(t *testing.T) *pager {
	p := &pager{t: t}
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		p.mu.Lock()
		defer p.mu.Unlock()
		var message struct{ Alerts []toldAlert }
		if r.URL.Path == "/beat" {
			p.beats++
		} else if err := json.NewDecoder(r.Body).Decode(&message); err != nil {
			t.Error(err)
		}
		p.told = append(p.told, message.Alerts...)
	}))
	t.Cleanup(server.Close)
	p.url, p.settings = server.URL, fmt.Sprintf("webhooks: {pager: %q}, spacing: 0s, sampleEvery: 1s, sampleIdleEvery: 1s, clearAfter: 1s", server.URL)
	return p
}

// hears takes the first alert of a kind, and requires its state and some text in its message.
func (p *pager) hears(while *harness.Server, state, kind, text string) {
	p.t.Helper()
	var first toldAlert
	while.Await(func() error {
		p.mu.Lock()
		defer p.mu.Unlock()
		i := slices.IndexFunc(p.told, func(a toldAlert) bool { return a.Kind == kind })
		if i < 0 {
			return fmt.Errorf("want %s %s, got %+v", state, kind, p.told)
		}
		first = p.told[i]
		p.told = slices.Delete(p.told, i, i+1)
		return nil
	})
	if first.State != state || !strings.Contains(first.Message, text) {
		p.t.Fatalf("want %s %s with %q, got %+v", state, kind, text, first)
	}
}

func (p *pager) hearsEvent(while *harness.Server, kind, text string) {
	p.t.Helper()
	p.hears(while, "open", kind, text)
	p.hears(while, "cleared", kind, text)
}

// heardNoMore stops the server, and requires that all has been heard.
func (p *pager) heardNoMore(server *harness.Server) {
	p.t.Helper()
	server.Stop(syscall.SIGTERM).Require(0)
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.told) > 0 {
		p.t.Errorf("also told of %+v", p.told)
	}
}

// awaitMetrics goes by Prometheus's parser. A metric is named with its labels' values, in the order of their names.
func awaitMetrics(server *harness.Server, want map[string]float64) (got map[string]float64) {
	server.Await(func() error {
		parser := expfmt.NewTextParser(model.LegacyValidation)
		families, err := parser.TextToMetricFamilies(strings.NewReader(server.Get("/metrics").Require(200).Body))
		got = map[string]float64{}
		for name, family := range families {
			for _, m := range family.GetMetric() {
				key := strings.TrimPrefix(name, "millrace_")
				for _, label := range m.GetLabel() {
					key += " " + label.GetValue()
				}
				got[key] = m.GetGauge().GetValue() + m.GetCounter().GetValue()
			}
		}
		for key, value := range want {
			if is, found := got[key]; err == nil && (!found || is != value) {
				err = fmt.Errorf("want %v for %s, got %v", value, key, got)
			}
		}
		return err
	})
	return got
}

func TestASyncsEventsAndRetainedLogAreTold(t *testing.T) {
	t.Parallel()
	db, store, pager := testserver.PrivatePostgres(t, testserver.PostgresOptions{}), testserver.Postgres(t), newPager(t)
	db.Exec("CREATE TABLE a (id int PRIMARY KEY, price numeric(9, 2))", "INSERT INTO a VALUES (1, 1), (2, 2)")
	p := harness.NewProject(t, map[string]string{
		"a.sync.yaml":   fmt.Sprintf("{type: sync, from: %q, mode: cdc, tables: [a]}", db.URL),
		"millrace.yaml": "alerts: {" + pager.settings + "}\nschedules: {a: {sync: a.sync.yaml, follow: true, alerts: {retainedLog: 20MB}}}",
	})
	server := p.Serve("--store", store.URL)
	const sync, table = " default a.sync.yaml", " default a.sync.yaml public.a"
	awaitMetrics(server, map[string]float64{"sync_rows_committed_total" + table: 2, "sync_table_status default live a.sync.yaml public.a": 1, "runs_running follow": 1})

	db.Exec("INSERT INTO a VALUES (3, 'NaN')")
	pager.hearsEvent(server, "rejects", "1 in all")
	awaitMetrics(server, map[string]float64{"sync_rows_emitted_total" + table: 3, "sync_rows_rejected_total" + table: 1, "sync_lag_seconds" + sync: 0})
	db.Exec("DELETE FROM a WHERE id = 3", "ALTER TABLE a ADD COLUMN note text")
	pager.hearsEvent(server, "schema-change", "column note of public.a added")
	db.Exec("ALTER TABLE a ALTER COLUMN note TYPE text USING 'rewritten'")
	pager.hearsEvent(server, "recopy", "copied again")
	server.Get("/api/v1/syncs/a/status").Require(200, `"recopy":{"at"`)

	p.Run("pause", "a").Require(0)
	db.Exec("SELECT pg_logical_emit_message(true, 'filler', repeat('x', 30000000))")
	pager.hears(server, "open", "retained-log", "above 19 MiB")
	if got := awaitMetrics(server, map[string]float64{"alerts_open retained-log": 1, "schedule_active a": 0}); got["sync_retained_log_bytes"+sync] < 30e6 || got["process_resident_memory_bytes"] == 0 {
		t.Errorf("got %v", got)
	}
	server.Get("/api/v1/sync-overview").Require(200, `"alerts":["retained-log"]`, `"tables":{"live":1}`)
	server.Get("/api/v1/syncs/a/series?step=minute").Require(200, `"retainedBytes":3`)
	server.Get("/api/v1/syncs/a/series?since=2999-01-01T00:00:00Z").Require(200, `"points":[]`)
	p.Run("drop", "a.sync.yaml", "--yes").Require(0)
	pager.hears(server, "cleared", "retained-log", "")

	var first, second struct {
		Alerts []toldAlert
		Next   int64
	}
	server.Get("/api/v1/alerts?limit=3").Require(200).JSON(&first)
	server.Get(fmt.Sprint("/api/v1/alerts?state=cleared&before=", first.Next)).Require(200).JSON(&second)
	if len(first.Alerts) != 3 || len(second.Alerts) != 1 || second.Alerts[0].Kind != "rejects" || second.Next != 0 {
		t.Errorf("got %+v and %+v", first, second)
	}
	pager.heardNoMore(server)
}

func TestAFollowedSyncThatIsStuckOrFailsIsTold(t *testing.T) {
	t.Parallel()
	// The target is private too, as its lock would hold up other tests' slots.
	db, target, pager := testserver.PrivatePostgres(t, testserver.PostgresOptions{}), testserver.PrivatePostgres(t, testserver.PostgresOptions{}), newPager(t)
	db.Exec("CREATE TABLE a (id int PRIMARY KEY, name text)", "INSERT INTO a VALUES (1)")
	settings := func(alerts string) string {
		return "alerts: {grace: 3s, ignore: [recopy], " + alerts + pager.settings + "}\nschedules: {a: {sync: a.sync.yaml, follow: true}}"
	}
	p := harness.NewProject(t, map[string]string{
		"a.sync.yaml": fmt.Sprintf("{type: sync, from: %q, to: %q, mode: cdc, interval: 1s}", db.URL, target.URL), "millrace.yaml": settings(""),
	})
	server := p.Serve()
	awaitMetrics(server, map[string]float64{"sync_table_status default live a.sync.yaml public.a": 1})

	locker := target.Connect()
	if _, err := locker.Exec(t.Context(), "BEGIN; LOCK TABLE a"); err != nil {
		t.Fatal(err)
	}
	db.Exec("INSERT INTO a VALUES (2)")
	p.Write("millrace.yaml", settings("lag: 3s, "))
	pager.hears(server, "open", "lag", "above 3s")
	if _, err := locker.Exec(t.Context(), "COMMIT"); err != nil {
		t.Fatal(err)
	}
	pager.hears(server, "cleared", "lag", "")
	p.Write("millrace.yaml", settings(""))

	if err := db.Server.Stop(); err != nil {
		t.Fatal(err)
	}
	pager.hears(server, "open", "failure", "keeps trying again")
	if err := db.Server.Start(); err != nil {
		t.Fatal(err)
	}
	pager.hears(server, "cleared", "failure", "")
	pager.heardNoMore(server)
}

func TestAStaleTableAndALostAgentAreTold(t *testing.T) {
	t.Parallel()
	db, pager := testserver.Postgres(t), newPager(t)
	db.Exec("CREATE TABLE a (id int PRIMARY KEY, price numeric(9, 2))", "INSERT INTO a VALUES (1, 1)")
	p := harness.NewProject(t, map[string]string{
		"a.sync.yaml":   fmt.Sprintf("{type: sync, from: %q, mode: cdc, unfit: fail, interval: 1s}", db.URL),
		"millrace.yaml": "alerts: {grace: 2s, " + pager.settings + "}\nschedules: {a: {sync: a.sync.yaml, follow: true, agent: dc1}}",
	})
	token, server, home := strings.TrimSpace(p.Run("agents", "add", "dc1").Require(0).Stdout), p.Serve(), harness.NewProject(t, nil)
	pager.hears(server, "open", "failure", "the agent dc1 is not connected")
	agent := home.Start("agent", "--server", server.URL, "--token", token)
	pager.hears(server, "cleared", "failure", "")
	awaitMetrics(server, map[string]float64{"agents_connected": 1, "sync_rows_committed_total default a.sync.yaml public.a": 1})

	db.Exec("INSERT INTO a VALUES (2, 'NaN')")
	pager.hears(server, "open", "failure", "public.a")
	db.Exec("DELETE FROM a WHERE id = 2")
	pager.hears(server, "cleared", "failure", "")
	pager.hearsEvent(server, "recopy", "copied again")
	if alerts := server.Get("/api/v1/alerts").Require(200).Body; strings.Contains(alerts, "NaN") {
		t.Errorf("a value has reached the server: %s", alerts)
	}

	agent.Stop(syscall.SIGKILL)
	pager.hears(server, "open", "lost-agent", "last heard from")
	awaitMetrics(server, map[string]float64{"agents_connected": 0})
	home.Start("agent", "--server", server.URL, "--token", token)
	pager.hears(server, "cleared", "lost-agent", "")
	pager.heardNoMore(server)
}

func TestAKilledServersRunIsToldByMailAndWebhook(t *testing.T) {
	t.Parallel()
	smtp, pager := testserver.StartSMTP(t, "starttls", "PLAIN"), newPager(t)
	settings := func(to string) string {
		return fmt.Sprintf("mail: {host: localhost, port: %d, caFile: %q, from: millrace@example.com}\nalerts: {mail: [%s], %s}\nheartbeat: {url: '${secret.beat}'}",
			smtp.Port, smtp.Authority, to, pager.settings)
	}
	p := harness.NewProject(t, map[string]string{"load.orch.yaml": script("sleep 60"), "millrace.yaml": settings("unknown@example.com")})
	p.Env = []string{"MILLRACE_SECRET_BEAT=" + pager.url + "/beat"}
	if out := p.Run("alerts", "test").Require(1, "1 of 2 channels failed").Stdout; !strings.Contains(out, "did not take the mail") {
		t.Errorf("got %s", out)
	}
	server := p.Serve()
	p.Write("millrace.yaml", settings("ops@example.com"))
	p.Run("alerts", "test").Require(0)
	server.Post("/api/v1/alerts/test", nil).Require(200, `{"channel":"mail","status":"success"}`, `{"channel":"webhook pager","status":"success"}`)
	server.Post("/api/v1/mail/test", `{"to": ["ann@example.com"]}`).Require(200, "success")
	server.Post("/api/v1/mail/test", `{"to": ["unknown@example.com"]}`).Require(200, "failed")
	server.Post("/api/v1/mail/test", `{"to": ["ann"]}`).Require(400)
	if tests := smtp.Take(t); len(tests) != 3 {
		t.Errorf("got %+v", tests)
	}

	server.Post("/api/v1/runs", `{"job": "load"}`)
	p.AwaitRun(server.Process, is("", "running", ""))
	server.Stop(syscall.SIGKILL)
	server = p.Serve()
	pager.hears(server, "open", "failure", "the process ended")
	if out := p.Run("alerts").Require(0).Stdout; !strings.Contains(out, "load.orch.yaml in default") {
		t.Errorf("got %s", out)
	}
	p.Write("load.orch.yaml", script("true"))
	server.Post("/api/v1/runs", `{"job": "load"}`)
	pager.hears(server, "cleared", "failure", "")
	awaitMetrics(server, map[string]float64{"alerts_undelivered mail": 0, "runs_total job failed": 1, "runs_total job success": 1, "queue_depth job": 0})
	if out := p.Run("alerts").Require(0).Stdout; out != "No alert is open.\n" {
		t.Errorf("got %s", out)
	}
	pager.heardNoMore(server)
	if mails := fmt.Sprint(smtp.Take(t)); strings.Count(mails, "the process ended") != 2 || !strings.Contains(mails, "CLEARED failure") || pager.beats == 0 {
		t.Errorf("got %d heartbeats and %s", pager.beats, mails)
	}
}

func TestAFollowedSyncAtAMisspeltAgentIsTold(t *testing.T) {
	t.Parallel()
	pager := newPager(t)
	p := harness.NewProject(t, map[string]string{
		"a.sync.yaml":   "{type: sync, from: 'postgres://127.0.0.1:1/d', mode: cdc}",
		"millrace.yaml": "alerts: {grace: 0s, " + pager.settings + "}\nschedules: {a: {sync: a.sync.yaml, follow: true, agent: cd1}}",
	})
	server := p.Serve()
	pager.hears(server, "open", "failure", "there is no agent cd1")
	p.Write("millrace.yaml", "alerts: {"+pager.settings+"}")
	pager.hears(server, "cleared", "failure", "")
}
