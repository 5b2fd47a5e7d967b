package server_test

import (
	"context"
	"io"
	"net"
	"net/http"
	"net/http/cookiejar"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"golang.org/x/crypto/bcrypt"

	"github.com/millrace/millrace/internal/account"
	"github.com/millrace/millrace/internal/fleet"
	"github.com/millrace/millrace/internal/history"
	"github.com/millrace/millrace/internal/launch"
	"github.com/millrace/millrace/internal/secret"
	"github.com/millrace/millrace/internal/server"
	"github.com/millrace/millrace/internal/store"
)

const (
	password   = "correct horse"
	agentToken = "the-agents-token"
)

// site is a server on loopback that runs nothing. It has a user and a token for each role, named for it.
type site struct {
	*testing.T
	server *server.Server
	url    string
	tokens map[string]string
	stop   func()
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func (s *site) must(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

// newSite lets prepare add routes and change settings before the first request.
func newSite(t *testing.T, config server.Config, prepare ...func(*server.Server)) *site {
	s, dir := &site{T: t, tokens: map[string]string{"agent": agentToken}}, t.TempDir()
	s.must(os.WriteFile(filepath.Join(dir, "millrace.yaml"), []byte("name: shop"), 0o600))
	runs := must(history.OpenAt(t.Context(), store.Local(dir)))
	secrets := secret.NewStore(func(string) (string, bool) { return "", false })
	config.Log, config.Pulse = launch.NewLog(t.Output(), false, secrets.Redact), 10*time.Millisecond
	config.Service = must(launch.New(launch.Config{Dir: dir, History: runs, Secrets: secrets, Log: config.Log}))
	config.Accounts = account.New(runs.DB, account.Options{Cost: bcrypt.MinCost})
	config.Fleet = &fleet.Hub{Roster: fleet.Roster{DB: runs.DB}, Service: config.Service}
	config.AgentByToken = func(_ context.Context, token string) (string, error) {
		if token != agentToken {
			return "", account.ErrDenied
		}
		return "edge", nil
	}
	for _, role := range []string{"viewer", "runner", "editor", "admin"} {
		must(config.Accounts.Add(t.Context(), role, password, account.Role(role)))
		s.tokens[role] = must(config.Accounts.NewToken(t.Context(), account.Token{Name: "test", User: role})).Text
	}
	s.server = server.New(config)
	for _, step := range prepare {
		step(s.server)
	}
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	ctx, cancel := context.WithCancel(t.Context())
	served := make(chan error)
	go func() { served <- s.server.Serve(ctx, listener, nil) }()
	s.url, s.stop = "http://"+listener.Addr().String(), sync.OnceFunc(func() {
		cancel()
		s.must(<-served)
	})
	t.Cleanup(func() {
		http.DefaultClient.CloseIdleConnections()
		s.stop()
		s.must(runs.Close())
	})
	return s
}

// visitor is a client that keeps cookies and follows no redirect.
type visitor struct {
	*site
	client *http.Client
	token  string
}

// as gives a visitor with a role's token, or with none for another name.
func (s *site) as(role string) *visitor {
	return &visitor{s, &http.Client{Jar: must(cookiejar.New(nil)), CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}, s.tokens[role]}
}

func (s *site) signedIn(name string) *visitor {
	v := s.as("stranger")
	v.want(200, "POST /api/v1/login", `{"username": "`+name+`", "password": "`+password+`"}`)
	return v
}

// open takes a line such as GET /healthz, and headers as names and values.
func (v *visitor) open(line, body string, headers ...string) *http.Response {
	method, path, _ := strings.Cut(line, " ")
	r := must(http.NewRequest(method, v.url+strings.TrimPrefix(path, v.url), strings.NewReader(body)))
	if v.token != "" {
		r.Header.Set("Authorization", "Bearer "+v.token)
	}
	if body != "" {
		r.Header.Set("Content-Type", "application/json")
	}
	for i := 0; i < len(headers); i += 2 {
		r.Header.Set(headers[i], headers[i+1])
	}
	if r.Host = r.Header.Get("Host"); r.Header.Get("Transfer-Encoding") != "" {
		r.ContentLength = -1
	}
	return must(v.client.Do(r))
}

type answer struct {
	http.Header
	t    *testing.T
	body string
}

func (v *visitor) want(status int, line, body string, headers ...string) answer {
	v.Helper()
	response := v.open(line, body, headers...)
	defer response.Body.Close()
	text := string(must(io.ReadAll(response.Body)))
	if response.StatusCode != status {
		v.Fatalf("%s %.100q: want %d, got %d %s", line, headers, status, response.StatusCode, text)
	}
	return answer{response.Header, v.T, text}
}

func (a answer) has(texts ...string) answer {
	a.t.Helper()
	for _, text := range texts {
		if !strings.Contains(a.body, text) {
			a.t.Errorf("want %s in %s", text, a.body)
		}
	}
	return a
}

func (a answer) lacks(text string) {
	a.t.Helper()
	if strings.Contains(a.body, text) {
		a.t.Errorf("%s is in %s", text, a.body)
	}
}
