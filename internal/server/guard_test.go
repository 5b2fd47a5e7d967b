package server_test

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/millrace/millrace/internal/account"
	"github.com/millrace/millrace/internal/fault"
	"github.com/millrace/millrace/internal/server"
)

func basic(name, password string) string {
	return "Basic " + base64.StdEncoding.EncodeToString([]byte(name+":"+password))
}

func TestOnlyOurOwnNamesAreAnswered(t *testing.T) {
	admin := newSite(t, server.Config{PublicURL: must(url.Parse("https://etl.example.com")), Hosts: []string{"Box", "*.lab.example"}}).as("admin")
	for host, status := range map[string]int{
		"localhost:1": 200, "[::1]:80": 200, "192.0.2.1": 200, "ETL.example.com": 200, "box.:8080": 200, "a.lab.example": 200,
		"other.example": 403, "localhost.other.example": 403, "etl.example.com.other.example": 403, "otherlab.example": 403, "127.0.0.1.other.example": 403,
	} {
		reply := admin.want(status, "GET /api/v1/me", "", "Host", host)
		if strict := reply.Get("Strict-Transport-Security") != ""; reply.Get("X-Content-Type-Options") != "nosniff" || strict != (host == "ETL.example.com") {
			t.Errorf("%s: got %v", host, reply.Header)
		}
	}
	if cookie := admin.want(200, "POST /api/v1/login", `{"username": "admin", "password": "`+password+`"}`).Get("Set-Cookie"); !strings.HasSuffix(cookie, "; HttpOnly; Secure; SameSite=Lax") {
		t.Errorf("got %s", cookie)
	}
}

func TestAnotherSitesPageCannotUseASession(t *testing.T) {
	s := newSite(t, server.Config{PublicURL: must(url.Parse("http://etl.example.com"))})
	admin, create := s.signedIn("admin"), `{"name": "x"}`
	for _, headers := range [][]string{
		{"Origin", "https://other.example"}, {"Origin", "null"}, {"Origin", "http://127.0.0.1:1"}, {"Sec-Fetch-Site", "cross-site"}, {"Sec-Fetch-Site", "same-site"},
	} {
		admin.want(403, "POST /api/v1/tokens", create, headers...)
		admin.want(403, "POST /api/v1/login", `{}`, headers...)
	}
	admin.want(403, "GET /api/v1/users", "", "Origin", "https://other.example")
	admin.want(200, "GET /", "", "Sec-Fetch-Site", "cross-site") // a link
	admin.want(201, "POST /api/v1/tokens", create, "Origin", s.url, "Sec-Fetch-Site", "same-origin")
	admin.want(201, "POST /api/v1/tokens", create, "Origin", "http://etl.example.com")
}

func TestLargeRequestsAreRefused(t *testing.T) {
	admin := newSite(t, server.Config{}).as("admin")
	large := `{"job": "` + strings.Repeat("a", 1<<20) + `"}`
	admin.want(413, "POST /api/v1/runs", large, "Expect", "100-continue")
	admin.want(413, "POST /api/v1/runs", large, "Transfer-Encoding", "chunked")
	admin.want(413, "POST /api/v1/login", large[:9000])
	admin.want(431, "GET /healthz", "", "X-Filler", large[:80_000])
}

func TestLoginsAreLimitedByTheClientsTrueAddress(t *testing.T) {
	for _, proxies := range [][]netip.Prefix{nil, {netip.MustParsePrefix("127.0.0.0/8")}} {
		s := newSite(t, server.Config{Proxies: proxies})
		stranger, session := s.as("stranger"), s.signedIn("admin")
		for i := range 5 {
			line, body := "GET /api/v1/me", ""
			if i%2 == 0 {
				line, body = "POST /api/v1/login", `{"username": "admin", "password": "guess"}`
			}
			stranger.want(401, line, body, "Authorization", basic("admin", "guess"), "X-Forwarded-For", fmt.Sprintf("198.51.100.%d, 192.0.2.1", i))
		}
		if stranger.want(429, "GET /api/v1/me", "", "Authorization", basic("admin", password), "X-Forwarded-For", "192.0.2.1").Get("Retry-After") == "" {
			t.Error("there is no Retry-After")
		}
		stranger.want(map[int]int{0: 429, 1: 200}[len(proxies)], "GET /api/v1/me", "", "Authorization", basic("admin", password), "X-Forwarded-For", "192.0.2.2")
		session.want(200, "GET /api/v1/me", "", "X-Forwarded-For", "192.0.2.1")
		stranger.want(200, "GET /api/v1/me", "", "Authorization", basic("", s.tokens["admin"]), "X-Forwarded-For", "192.0.2.1")
	}
}

func TestErrorsHaveAStatusAndNoSecret(t *testing.T) {
	const hidden = "hunter2-hunter2"
	failures := map[string]error{"usage": fault.Usagef("wrong %s", hidden), "passing": fault.Transient(errors.New(hidden)), "other": errors.New("disk " + hidden)}
	s := newSite(t, server.Config{}, func(s *server.Server) {
		s.Service.Secrets.Add(hidden)
		s.SetErrorBody("/own/", func(status int, message string) any { return []any{status, message} })
		for path, access := range map[string]server.Access{"/api/v1/fail": server.Viewer, "/own/fail": server.Viewer, "/open": server.Public} {
			server.Register(s, server.Route{Method: "GET", Path: path + "/{how}", ID: path, Access: access}, func(_ context.Context, in *struct {
				How string `path:"how"`
			}) (*struct{}, error) {
				if failures[in.How] == nil {
					panic(hidden)
				}
				return nil, failures[in.How]
			})
		}
	})
	viewer, stranger := s.as("viewer"), s.as("stranger")
	for how, status := range map[string]int{"usage": 400, "passing": 503, "other": 500, "panic": 500} {
		viewer.want(status, "GET /api/v1/fail/"+how, "").has(`"detail":`).lacks(hidden)
		viewer.want(status, "GET /own/fail/"+how, "").has(fmt.Sprintf(`[%d,"`, status)).lacks(hidden)
	}
	stranger.want(500, "GET /open/other", "").lacks("disk")
	stranger.want(401, "GET /own/fail/usage", "").has(`[401,"`)
	stranger.want(404, "GET /own/none", "").has(`[404,"`)
	stranger.want(400, "POST /api/v1/login", `{"password": "`+password+`"}`).has("username").lacks(password)
	stranger.want(400, "POST /api/v1/login", `{"password": "`+password).lacks(password)
	stranger.want(415, "POST /api/v1/login", `{}`, "Content-Type", "text/plain").has("application/json")
	stranger.want(503, "GET /readyz", "")
	viewer.want(400, "GET /api/v1/runs?stauts=failed", "").has("stauts")
	if allowed := viewer.want(405, "DELETE /api/v1/runs", "").Get("Allow"); allowed != "GET, POST" {
		t.Errorf("got %s", allowed)
	}
}

func TestChangesAndRefusalsAreAudited(t *testing.T) {
	s := newSite(t, server.Config{})
	admin := s.signedIn("admin")
	admin.want(201, "POST /api/v1/users", `{"name": "ana", "password": "`+password+`", "role": "runner"}`)
	admin.want(200, "GET /api/v1/users", "").has(`"ana"`).lacks("$2a$")
	admin.want(409, "PATCH /api/v1/users/admin", `{"role": "viewer", "password": "not to be set"}`)
	s.as("viewer").want(403, "GET /api/v1/audit", "")
	s.as("stranger").want(401, "GET /api/v1/me", "", "Authorization", basic("ana", "mistyped"))
	s.as("stranger").want(401, "POST /api/v1/login", `{"username": "mistyped", "password": "x"}`)
	s.as("stranger").want(403, "GET /", "", "Host", "other.example")
	admin.want(204, "DELETE /api/v1/users/ana", "")

	var got []string
	for _, e := range slices.Backward(must(s.server.Accounts.Audit(t.Context(), account.AuditFilter{}, 99))) {
		if got = append(got, strings.Join([]string{e.User, e.Via, e.Action, e.Target, e.Outcome}, ",")); e.Address != "127.0.0.1" {
			t.Errorf("got %+v", e)
		}
	}
	if want := []string{
		"admin,password,login,/api/v1/login,done", "admin,session,add-user,/api/v1/users,done", "admin,session,change-user,/api/v1/users/admin,failed",
		"viewer,token test,list-audit,/api/v1/audit,refused", "ana,password,get-me,/api/v1/me,refused", ",password,login,/api/v1/login,refused",
		",,request,/,refused", "admin,session,remove-user,/api/v1/users/ana,done",
	}; !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
	all := admin.want(200, "GET /api/v1/audit", "").has("ana as runner")
	for _, text := range []string{password, "mistyped", "not to be set", `"next"`} {
		all.lacks(text)
	}
	admin.want(200, "GET /api/v1/audit?user=admin&before=8&limit=2", "").has(`"id":3`, `"id":2`, `"next":2`)

	for range 150 {
		s.as("stranger").want(http.StatusUnauthorized, "GET /api/v1/me", "")
	}
	if refusals := must(s.server.Accounts.Audit(t.Context(), account.AuditFilter{}, 999)); len(refusals) >= 150 {
		t.Errorf("a stranger has had %d entries written", len(refusals))
	}
}
