package server_test

import (
	"encoding/json"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/millrace/millrace/internal/server"
)

// whoMayCall is written apart from the routes, so that opening one up takes two edits. A new route needs a line here.
var whoMayCall = map[string]string{
	"stranger agent viewer runner editor admin": `
		GET /{$}
		GET /assets/{file}
		GET /healthz
		GET /readyz
		GET /api/v1/openapi.json
		GET /api/v1/login
		POST /api/v1/login
		GET /api/v1/login/oidc
		GET /api/v1/login/oidc/callback
		GET /api/v1/login/link`,
	"agent": `
		GET /api/v1/agents/connect`,
	"viewer runner editor admin": `
		POST /api/v1/logout
		GET /api/v1/me
		POST /api/v1/me/password
		GET /api/v1/tokens
		POST /api/v1/tokens
		DELETE /api/v1/tokens/{id}
		GET /api/v1/project
		GET /api/v1/jobs
		GET /api/v1/syncs
		GET /api/v1/runs
		GET /api/v1/runs/{id}
		GET /api/v1/runs/{id}/logs
		GET /api/v1/runs/{id}/events
		GET /api/v1/events
		GET /api/v1/steps/slowest
		GET /api/v1/schedules
		GET /api/v1/timetable
		GET /api/v1/syncs/{sync}/status
		GET /api/v1/syncs/{sync}/layout
		GET /api/v1/syncs/{sync}/series
		GET /api/v1/sync-overview
		GET /api/v1/alerts
		GET /metrics
		GET /api/v1/agents
		GET /api/v1/components
		GET /api/v1/file-events
		GET /api/v1/files
		GET /api/v1/jobs/{path}
		GET /api/v1/lineage
		POST /api/v1/validate
		GET /api/v1/warehouse/columns
		GET /api/v1/warehouse/schemas
		GET /api/v1/warehouse/tables`,
	"runner editor admin": `
		POST /api/v1/runs
		POST /api/v1/runs/{id}/cancel
		POST /api/v1/runs/{id}/resume
		POST /api/v1/schedules/{name}/pause
		POST /api/v1/schedules/{name}/resume
		POST /api/v1/schedules/{name}/run
		GET /api/v1/syncs/{sync}/check
		POST /api/v1/syncs/{sync}/verify
		POST /api/v1/syncs/{sync}/resync
		POST /api/v1/connections/test
		POST /api/v1/connections/tables
		GET /api/v1/syncs/{sync}/rejects`,
	"editor admin": `
		POST /api/v1/alerts/test
		POST /api/v1/mail/test
		PUT /api/v1/alerts/mail
		DELETE /api/v1/connections/{name}
		PUT /api/v1/connections/{name}
		POST /api/v1/connections/{name}/test
		DELETE /api/v1/environments/{environment}/variables/{name}
		PUT /api/v1/environments/{environment}/variables/{name}
		DELETE /api/v1/files/{path}
		GET /api/v1/files/{path}
		PUT /api/v1/files/{path}
		POST /api/v1/files/{path}/move
		PUT /api/v1/folders/{path}
		GET /api/v1/git/branches
		POST /api/v1/git/branches
		POST /api/v1/git/commit
		GET /api/v1/git/diff
		POST /api/v1/git/discard
		POST /api/v1/git/fetch
		POST /api/v1/git/init
		GET /api/v1/git/log
		POST /api/v1/git/pull
		POST /api/v1/git/push
		GET /api/v1/git/remotes
		DELETE /api/v1/git/remotes/{name}
		PUT /api/v1/git/remotes/{name}
		GET /api/v1/git/status
		POST /api/v1/git/switch
		POST /api/v1/jobs
		PATCH /api/v1/jobs/{path}
		POST /api/v1/jobs/{path}/compile
		POST /api/v1/jobs/{path}/describe
		POST /api/v1/jobs/{path}/draft
		POST /api/v1/jobs/{path}/sample
		DELETE /api/v1/mail
		PUT /api/v1/mail
		DELETE /api/v1/schedules/{name}
		PUT /api/v1/schedules/{name}
		GET /api/v1/secrets
		DELETE /api/v1/secrets/{name}
		PUT /api/v1/secrets/{name}
		GET /api/v1/settings
		POST /api/v1/sql
		POST /api/v1/sql/csv
		GET /api/v1/syncs/{sync}
		PUT /api/v1/syncs/{sync}
		POST /api/v1/syncs/{sync}/check
		POST /api/v1/tests`,
	"admin": `
		GET /api/v1/users
		POST /api/v1/users
		PATCH /api/v1/users/{name}
		DELETE /api/v1/users/{name}
		POST /api/v1/users/{name}/link
		GET /api/v1/audit
		POST /api/v1/agents
		DELETE /api/v1/agents/{name}`,
}

// expectations gives the callers for each line of whoMayCall.
func expectations() map[string][]string {
	all := map[string][]string{}
	for callers, lines := range whoMayCall {
		for line := range strings.Lines(strings.TrimSpace(lines)) {
			all[strings.TrimSpace(line)] = strings.Fields(callers)
		}
	}
	return all
}

func TestEveryRouteAdmitsOnlyItsRoles(t *testing.T) {
	s, wildcard, expected, unmet := newSite(t, server.Config{}), regexp.MustCompile(`\{[^}]*\}`), expectations(), expectations()
	for _, route := range s.server.Routes() {
		name := route.Method + " " + route.Path
		allowed := expected[name]
		if delete(unmet, name); allowed == nil {
			t.Errorf("whoMayCall does not know %s", name)
			continue
		}
		line := route.Method + " " + wildcard.ReplaceAllString(strings.TrimSuffix(route.Path, "{$}"), "none")
		if route.ID == "login-by-link" { // whose GET refuses all who have no link
			line = "HEAD " + route.Path
		}
		for _, caller := range []string{"stranger", "agent", "viewer", "runner", "editor", "admin"} {
			response := s.as(caller).open(line, "{") // a broken body, so that little is done
			_ = response.Body.Close()
			want := http.StatusForbidden
			if caller == "stranger" || caller == "agent" || allowed[0] == "agent" {
				want = http.StatusUnauthorized
			}
			refused := response.StatusCode == http.StatusUnauthorized || response.StatusCode == http.StatusForbidden
			if may := slices.Contains(allowed, caller); may && refused || !may && response.StatusCode != want {
				t.Errorf("%s as %s gave %d", line, caller, response.StatusCode)
			}
		}
	}
	if len(unmet) > 0 {
		t.Errorf("there are no such routes as %v", unmet)
	}
}

func TestARouteWithoutARoleCannotBeAdded(t *testing.T) {
	for _, access := range []server.Access{"", "owner"} {
		func() {
			defer func() {
				if recover() == nil {
					t.Errorf("a route for %q was added", access)
				}
			}()
			server.New(server.Config{}).Handle(server.Route{Method: "GET", Path: "/open", ID: "open", Access: access}, http.NotFoundHandler())
		}()
	}
}

func TestSomeUsesOfARouteNeedMore(t *testing.T) {
	s := newSite(t, server.Config{})
	runner := s.as("runner")
	for _, path := range []string{"test", "tables"} {
		runner.want(403, "POST /api/v1/connections/"+path, `{"url": "sqlite:a.db"}`).has("needs the role editor")
		runner.want(404, "POST /api/v1/connections/"+path, `{"connection": "sqlite:a.db"}`)
	}
	s.as("editor").want(503, "POST /api/v1/connections/test", `{"url": "sqlite:a.db", "agent": "edge"}`).has("not connected")
	runner.want(403, "POST /api/v1/syncs/shop/resync", `{"adopt": true}`)
	runner.want(403, "POST /api/v1/tokens", `{"name": "a longer life"}`)
	runner.want(403, "DELETE /api/v1/tokens/2", "")

	session := s.signedIn("runner")
	session.want(403, "POST /api/v1/tokens", `{"name": "x", "user": "admin"}`)
	session.want(403, "GET /api/v1/tokens?user=admin", "")
	session.want(400, "POST /api/v1/tokens", `{"name": "x", "role": "editor"}`)
	session.want(404, "DELETE /api/v1/tokens/4", "")
	session.want(200, "GET /api/v1/tokens", "").has(`"user":"runner"`).lacks("admin")
	session.want(204, "DELETE /api/v1/tokens/2", "")
	runner.want(401, "GET /api/v1/me", "")
}

func TestTheOpenAPIDocumentStandsByItself(t *testing.T) {
	text := newSite(t, server.Config{}).as("stranger").want(200, "GET /api/v1/openapi.json", "").body
	var document struct {
		Paths      map[string]map[string]map[string]any
		Components struct{ Schemas map[string]any }
	}
	if err := json.Unmarshal([]byte(text), &document); err != nil {
		t.Fatal(err)
	}
	for _, reference := range regexp.MustCompile(`"\$ref": "(.*?)"`).FindAllStringSubmatch(text, -1) {
		if document.Components.Schemas[strings.TrimPrefix(reference[1], "#/components/schemas/")] == nil {
			t.Errorf("%s leads nowhere", reference[1])
		}
	}
	for path, operations := range document.Paths {
		for method, operation := range operations {
			allowed := expectations()[strings.ToUpper(method)+" "+path]
			if len(allowed) > 0 && operation["x-role"] != strings.Replace(allowed[0], "stranger", "public", 1) || operation["summary"] == nil {
				t.Errorf("%s %s is described as %v", method, path, operation)
			}
		}
	}
	if document.Paths["/api/v1/runs"]["post"] == nil || text != string(must(server.New(server.Config{}).OpenAPI())) {
		t.Error("the document lacks a route, or differs from one server to the next")
	}
}
