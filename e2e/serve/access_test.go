package serve

import (
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/millrace/millrace/e2e/harness"
	"github.com/millrace/millrace/internal/testserver"
)

func askAs(s *harness.Server, name, password, method, path string) harness.Reply {
	request := s.Request(method, path, nil)
	request.SetBasicAuth(name, password)
	return s.Send(request)
}

func typeInto(p *harness.Project, input string, args ...string) harness.Outcome {
	command := harness.Millrace(p.Dir, args...)
	command.Stdin = strings.NewReader(input + "\n")
	return harness.Start(p.T, command).Wait()
}

func TestTheFirstStartShowsAPasswordOnce(t *testing.T) {
	t.Parallel()
	p := harness.NewProject(t, nil)
	p.Env = []string{"MILLRACE_ADMIN_PASSWORD="}
	first := p.Serve()
	shown := regexp.MustCompile(`user=admin password=(\w{20,})`).FindStringSubmatch(first.Stderr())
	if shown == nil {
		t.Fatalf("got %s", first.Stderr())
	}
	p.Run("serve", "--listen", strings.TrimPrefix(first.URL, "http://")).Require(1, "is in use")
	first.Stop(syscall.SIGTERM).Require(0)

	p.Env = nil
	second := p.Serve()
	second.Get("/api/v1/me").Require(401)
	askAs(second, "admin", shown[1], "GET", "/api/v1/me").Require(200, `"role":"admin"`)
	second.Await(func() error {
		if reply := askAs(second, "", "", "GET", "/readyz"); reply.Status != http.StatusOK {
			return fmt.Errorf("%s", reply)
		}
		return nil
	})
	if strings.Contains(second.Stderr(), "password") || p.Run("openapi").Require(0).Stdout != second.Get("/api/v1/openapi.json").Body {
		t.Errorf("a password is shown again, or the command has another document: %s", second.Stderr())
	}
}

func TestWrongSettingsOfAccessStopTheServer(t *testing.T) {
	t.Parallel()
	p := harness.NewProject(t, nil)
	for flags, message := range map[string]string{
		"--listen 8080": "HOST:PORT", "--tls-cert a.pem": "go together", "--tls-cert a.pem --tls-key b.pem": "a.pem", "--public-url https://a.example/path": "without a path",
		"--allow-host *": "a name", "--trust-proxy any": "neither", "--oidc-issuer http://a.example --oidc-client-id x": "https",
		"--oidc-issuer https://a.example --oidc-client-id x": "no one could", "--oidc-issuer https://a.example --oidc-client-id x --oidc-role-claim g --oidc-role cn=a=root": `"root" is not a role`,
	} {
		p.Run(append([]string{"serve", "--listen", "127.0.0.1:0"}, strings.Fields(flags)...)...).Require(2, message)
	}
}

func TestTheServerSpeaksTLSAndTakesARenewedCertificate(t *testing.T) {
	t.Parallel()
	p := harness.NewProject(t, nil)
	install := func() *http.Transport {
		read := func(path string) string {
			text, err := os.ReadFile(path)
			if err != nil {
				t.Fatal(err)
			}
			return string(text)
		}
		made, trusted := testserver.NewCertificate(t), x509.NewCertPool()
		p.Write("cert.pem", read(made.Certificate))
		p.Write("key.pem", read(made.Key))
		trusted.AppendCertsFromPEM([]byte(read(made.Authority)))
		return &http.Transport{TLSClientConfig: &tls.Config{RootCAs: trusted, ServerName: "localhost"}, ForceAttemptHTTP2: true}
	}
	trusting := install()
	s := p.Serve("--tls-cert", "cert.pem", "--tls-key", "key.pem")
	s.Client.Transport = trusting
	if cookie := s.Post("/api/v1/login", map[string]string{"username": "admin", "password": harness.AdminPassword}).Require(200).Header.Get("Set-Cookie"); !strings.Contains(cookie, "Secure") {
		t.Errorf("got %s", cookie)
	}
	s.Client.Transport = install()
	s.Get("/api/v1/me").Require(200)
	s.URL = strings.Replace(s.URL, "https", "http", 1)
	s.Get("/api/v1/me").Require(400)
}

func TestCommandsKeepUsersAndTokensWithOrWithoutAServer(t *testing.T) {
	t.Parallel()
	p := harness.NewProject(t, nil)
	typeInto(p, "ana's password", "user", "add", "ana", "--role", "editor").Require(0)
	typeInto(p, "short", "user", "add", "bo").Require(2, "8 characters")
	p.Run("user", "add", "bo", "a password").Require(2, "standard input")
	p.Run("token", "create", "ci", "--user", "ana", "--role", "admin").Require(2, "cannot have")
	token := strings.TrimSpace(p.Run("token", "create", "ci", "--user", "ana", "--role", "runner", "--expires", "90d").Require(0).Stdout)

	s := p.Serve()
	askAs(s, "ana", "ana's password", "GET", "/api/v1/me").Require(200, "editor")
	askAs(s, "ana", token, "GET", "/api/v1/me").Require(200, "runner")
	p.Run("user", "role", "ana", "viewer").Require(0)
	askAs(s, "ana", token, "POST", "/api/v1/runs").Require(403)
	typeInto(p, "a new password", "user", "passwd", "ana").Require(0)
	askAs(s, "ana", "ana's password", "GET", "/api/v1/me").Require(401)
	if listed := p.Run("token", "list").Require(0).Stdout; !strings.Contains(listed, "ci") || strings.Contains(listed, "never") || strings.Contains(listed, token) {
		t.Errorf("got %s", listed)
	}
	p.Run("token", "revoke", "1").Require(0)
	askAs(s, "ana", token, "GET", "/api/v1/me").Require(401)
	p.Run("user", "remove", "admin").Require(2, "last admin")
	p.Run("user", "remove", "ana").Require(0)
	var listed struct{ Users []struct{ Name string } }
	if p.JSON(&listed, "user", "list"); fmt.Sprint(listed) != "{[{admin}]}" {
		t.Errorf("got %v", listed)
	}
	s.Get("/api/v1/audit").Require(200, `"via":"command"`, "remove-user", "revoke-token")
}

func TestNoSecretIsInAReplyTheLogOrTheStore(t *testing.T) {
	t.Parallel()
	db := testserver.Postgres(t)
	// The database's refusals name the role, which is spelled like a secret here.
	p := harness.NewProject(t, map[string]string{
		"millrace.yaml": fmt.Sprintf("connections: {named: %q, written: %q}\nschedules: {a: {sync: a.sync.yaml, every: 1000h}, b: {sync: broken.sync.yaml, every: 1000h}}",
			strings.Replace(db.URLAs("hush-stored", "PLACE"), "PLACE", "${secret.db}", 1), db.URLAs("nobody", "hush-written")),
		"a.sync.yaml": "{type: sync, from: named}", "b.sync.yaml": "{type: sync, from: written}",
		"broken.sync.yaml": `{type: sync, mode: "postgres://u:hush-broken@127.0.0.1/db"}`,
		"sql.orch.yaml":    statement("SELECT CAST('${secret.db}' AS int)"),
		"env.orch.yaml":    script(`echo "${secret.db} $MILLRACE_ADMIN_PASSWORD $MILLRACE_OIDC_CLIENT_SECRET"; exit 1`),
	})
	p.Env = []string{"MILLRACE_SECRET_DB=hush-stored", "MILLRACE_OIDC_CLIENT_SECRET=hush-oidc"}
	s := p.Serve()
	seen := []any{
		s.Post("/api/v1/connections/test", `{"connection": "named"}`).Require(200, `"failed"`, "***"),
		s.Post("/api/v1/connections/tables", `{"connection": "written"}`).Require(502),
		s.Post("/api/v1/connections/test", map[string]string{"url": db.URLAs("nobody", "hush-typed")}).Require(200, `"failed"`),
		s.Post("/api/v1/users", `{"name": "ana", "password": "hush-anas", "role": "viewer"}`).Require(201),
		s.Post("/api/v1/users", `{"name": "bo", "password": "hush-bos", "role": 1}`).Require(400),
		askAs(s, "ana", "hush-mistyped", "GET", "/api/v1/me").Require(401),
	}
	paths := []string{"project", "jobs", "syncs", "schedules", "runs?reports=true", "steps/slowest", "tokens", "users", "audit"}
	for _, name := range []string{"a", "b", "sql", "env"} {
		launched := s.Post("/api/v1/runs?wait=true", map[string]string{"job": name}).Require(200, `"failed"`)
		run := fmt.Sprint("runs/", runOf(launched).ID)
		seen, paths = append(seen, launched), append(paths, run, run+"/logs", run+"/events")
	}
	for _, path := range paths {
		seen = append(seen, s.Get("/api/v1/"+path).Require(200).Body)
	}
	for _, sync := range []string{"a", "b", "broken"} {
		at := "/api/v1/syncs/" + sync
		seen = append(seen, s.Get(at+"/status"), s.Get(at+"/check"), s.Post(at+"/verify", nil), s.Post(at+"/resync", nil))
	}
	seen = append(seen, s.Stop(syscall.SIGTERM).Require(0).Stderr)
	stored, err := os.ReadFile(filepath.Join(p.Dir, ".millrace", "history.db"))
	if err != nil {
		t.Fatal(err)
	}
	if leaks := regexp.MustCompile(`.{0,80}(hush-|`+harness.AdminPassword+`).{0,20}`).FindAllString(fmt.Sprintln(append(seen, string(stored))...), -1); leaks != nil {
		t.Errorf("got %q", leaks)
	}
}
