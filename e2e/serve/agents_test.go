package serve

import (
	"encoding/pem"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/coder/websocket"

	"github.com/millrace/millrace/e2e/harness"
	"github.com/millrace/millrace/internal/testserver"
)

// tap stands between an agent and its server, with TLS toward the agent, and keeps all that the agent says.
type tap struct {
	*httptest.Server
	mu     sync.Mutex
	server string
	said   strings.Builder
}

func newTap(t *testing.T) *tap {
	tap := new(tap)
	tap.Server = httptest.NewTLSServer(tap)
	t.Cleanup(tap.Close)
	return tap
}

func (tap *tap) leadTo(server *harness.Server) *harness.Server {
	tap.mu.Lock()
	defer tap.mu.Unlock()
	tap.server = server.URL
	return server
}

// hear adds to what the agent has said, and gives all of it.
func (tap *tap) hear(text string) (server, all string) {
	tap.mu.Lock()
	defer tap.mu.Unlock()
	tap.said.WriteString(text)
	return tap.server, tap.said.String()
}

func (tap *tap) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	server, _ := tap.hear(fmt.Sprintln(r.URL, r.Header))
	protocols := []string{r.Header.Get("Sec-WebSocket-Protocol")}
	up, refusal, err := websocket.Dial(r.Context(), server+r.URL.Path, &websocket.DialOptions{ //nolint:bodyclose // Dial sees to it
		Subprotocols: protocols, HTTPHeader: http.Header{"Authorization": r.Header["Authorization"]},
	})
	if err != nil && refusal == nil {
		w.WriteHeader(http.StatusBadGateway)
		return
	} else if err != nil {
		w.WriteHeader(refusal.StatusCode)
		_, _ = io.Copy(w, refusal.Body)
		return
	}
	down, err := websocket.Accept(w, r, &websocket.AcceptOptions{Subprotocols: protocols})
	if err != nil {
		_ = up.CloseNow()
		return
	}
	relay := func(from, to *websocket.Conn) {
		defer func() { _ = to.CloseNow() }()
		for from.SetReadLimit(-1); ; {
			kind, message, err := from.Read(r.Context())
			if from == down {
				tap.hear(string(message))
			}
			if err != nil || to.Write(r.Context(), kind, message) != nil {
				return
			}
		}
	}
	go relay(up, down)
	relay(down, up)
}

func TestAnAgentCapturesWithoutItsServerAndTellsItNoRowOrSecret(t *testing.T) {
	t.Parallel()
	const password, name, card = "quince-and-medlar", "Wilhelmina", "4111222233334444"
	source, target := testserver.Postgres(t), testserver.Postgres(t)
	source.Exec("CREATE TABLE people (name text PRIMARY KEY, card bigint)", fmt.Sprintf("INSERT INTO people VALUES ('%s', %s)", name, card),
		"CREATE TABLE pets (id int PRIMARY KEY)")
	from, err := url.Parse(source.URL)
	if err != nil {
		t.Fatal(err)
	}
	secret := password
	if own, has := from.User.Password(); has {
		secret = own
	}
	from.User = url.UserPassword(from.User.Username(), "SECRET")
	p := harness.NewProject(t, map[string]string{
		"people.sync.yaml": "{type: sync, from: shop, mode: cdc, tables: [people]}", "pets.sync.yaml": "{type: sync, from: shop, mode: cdc, tables: [pets]}",
		"millrace.yaml": fmt.Sprintf(`
connections: {shop: %q, wrong: "postgres://nobody:${secret.other}@%s/shop"}
environments: {prod: {warehouse: %q}}
schedules: {people: {sync: people.sync.yaml, follow: true, agent: inside}, pets: {sync: pets.sync.yaml, follow: true, agent: inside}}`,
			strings.Replace(from.String(), "SECRET", "${secret.shop}", 1), from.Host, target.URL),
	})
	wire, token := newTap(t), strings.TrimSpace(p.Run("agents", "add", "inside").Require(0).Stdout)
	server := wire.leadTo(p.Serve())
	inside := harness.NewProject(t, map[string]string{"ca.pem": string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: wire.Certificate().Raw}))})
	inside.Env = []string{"MILLRACE_SECRET_SHOP=" + secret, "MILLRACE_SECRET_OTHER=" + password}
	start := func(token string) *harness.Process {
		return inside.Start("agent", "--server", wire.URL, "--ca", "ca.pem", "--token", token)
	}
	inside.Run("agent", "--server", wire.URL, "--token", token).Require(1, "--ca")
	start("mra_wrong").Wait().Require(1, "no agent has this token")

	agent, pets := start(token), 0
	addPet := func() { pets++; source.Exec(fmt.Sprintf("INSERT INTO pets VALUES (%d)", pets)) }
	captures := func() {
		t.Helper()
		addPet()
		awaitRows(p, agent, "SELECT count(*) FROM public.pets", fmt.Sprint(pets))
	}
	captures()
	awaitRows(p, agent, "SELECT name FROM public.people", name)
	p.AwaitRun(agent, func(r harness.Run) bool { return is("pets", "running", "")(r) && r.Agent == "inside" && r.Rows > 0 })
	server.Get("/api/v1/agents").Require(200, `"connected"`)
	p.Run("sync", "pets.sync.yaml").Require(0)

	server.Post("/api/v1/connections/test", map[string]any{"connection": "shop", "agent": "inside"}).Require(200, `"success"`)
	server.Post("/api/v1/connections/tables", map[string]any{"connection": "shop", "agent": "inside"}).Require(200, "people", "card")
	server.Get("/api/v1/syncs/people/layout").Require(200, `"target":"card"`)
	server.Get("/api/v1/syncs/people/check").Require(200, "public.people")
	if reply := server.Post("/api/v1/connections/test", map[string]any{"connection": "wrong", "agent": "inside"}); !strings.Contains(reply.Body, "nobody") {
		t.Errorf("got %s", reply)
	}
	// Each of these has a row's values in what the agent finds.
	target.Exec("UPDATE public.people SET card = 0")
	server.Post("/api/v1/syncs/people/verify", map[string]any{}).Require(200, `"different":1`)
	target.Exec(`CREATE FUNCTION refuse() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN RAISE 'cannot take % with "%"', NEW.name, NEW.card; END $$`,
		"CREATE TRIGGER refuse BEFORE INSERT ON public.people FOR EACH ROW EXECUTE FUNCTION refuse()")
	source.Exec("UPDATE people SET card = card + 1")
	agent.AwaitMessage("cannot take " + name)
	agent.Await(func() error {
		if _, said := wire.hear(""); !strings.Contains(said, "cannot take … with") {
			return fmt.Errorf("the failure has not been told: %s", said)
		}
		return nil
	})
	server.Get("/api/v1/syncs/people/status").Require(200, "cannot take")

	server.Stop(syscall.SIGKILL)
	captures()
	agent.Stop(syscall.SIGKILL)
	agent = start(token)
	captures()

	server = wire.leadTo(p.Serve())
	p.AwaitRun(agent, is("pets", "running", ""))
	p.Run("pause", "pets").Require(0)
	server.Stop(syscall.SIGTERM).Require(0)
	agent.Stop(syscall.SIGTERM).Require(0)
	agent = start(token)
	agent.AwaitMessage("following=1")
	server = wire.leadTo(p.Serve())
	p.Run("resume", "pets").Require(0)
	captures()

	server.Send(server.Request(http.MethodDelete, "/api/v1/agents/inside", nil)).Require(204)
	agent.Wait().Require(1, "revoked")
	start(token).Wait().Require(1, "revoked")
	_, said := wire.hear("")
	for _, private := range []string{password, ":" + secret + "@", name, card[:12]} {
		if strings.Contains(said, private) {
			t.Errorf("%s has reached the server in %s", private, said)
		}
	}
}

func TestOnlyItsAgentRunsASyncWhoseURLIsASecret(t *testing.T) {
	t.Parallel()
	source, target := testserver.Postgres(t), testserver.Postgres(t)
	source.Exec("CREATE TABLE a (id int PRIMARY KEY)", "INSERT INTO a VALUES (4)")
	p := harness.NewProject(t, map[string]string{
		"a.sync.yaml": "{type: sync, from: shop}", "load.orch.yaml": runsSync,
		"millrace.yaml": fmt.Sprintf("connections: {shop: '${secret.shop}'}\nenvironments: {prod: {warehouse: %q}}\n", target.URL) +
			"schedules: {a: {sync: a.sync.yaml, cron: '0 0 29 2 *', agent: inside}}",
	})
	p.Run("validate", "--offline").Require(0)
	p.Run("run", "load.orch.yaml").Require(1, "belongs to the agent inside")
	server := p.Serve()
	p.Run("sync", "a.sync.yaml").Require(1, "there is no agent inside")

	inside := harness.NewProject(t, nil)
	inside.Env = []string{"MILLRACE_SECRET_SHOP=" + source.URL, "MILLRACE_AGENT_TOKEN=" + p.Run("agents", "add", "inside").Require(0).Stdout}
	inside.Start("agent", "--server", server.URL)
	server.Post("/api/v1/runs?wait=2m", `{"job": "load"}`).Require(200, `"status":"success"`)
	if got := target.Value("SELECT id FROM a"); got != "4" {
		t.Errorf("got %s", got)
	}
}
