package server_test

import (
	"bufio"
	"encoding/json"
	"io"
	"net/url"
	"strings"
	"testing"

	"github.com/millrace/millrace/internal/history"
	"github.com/millrace/millrace/internal/server"
)

func TestASessionEndsWithLogoutAndWithAnotherPassword(t *testing.T) {
	s := newSite(t, server.Config{})
	here, there := s.signedIn("viewer"), s.signedIn("viewer")
	here.want(403, "POST /api/v1/me/password", `{"currentPassword": "guess", "newPassword": "a new password"}`)
	here.want(400, "POST /api/v1/me/password", `{"currentPassword": "`+password+`", "newPassword": "short"}`)
	here.want(204, "POST /api/v1/me/password", `{"currentPassword": "`+password+`", "newPassword": "a new password"}`)
	here.want(200, "GET /api/v1/me", "").has(`"name":"viewer"`, `"via":"session"`)
	there.want(401, "GET /api/v1/me", "")
	there.want(200, "GET /api/v1/me", "", "Authorization", basic("viewer", "a new password"))

	kept := here.client.Jar.Cookies(must(url.Parse(s.url)))[0].String()
	here.want(204, "POST /api/v1/logout", "")
	program, page := here.want(401, "GET /api/v1/me", "", "Cookie", kept), here.want(401, "GET /api/v1/me", "", "Sec-Fetch-Site", "same-origin")
	if !strings.HasPrefix(program.Get("WWW-Authenticate"), "Basic") || strings.HasPrefix(page.Get("WWW-Authenticate"), "Basic") {
		t.Errorf("a program got %v, and a page %v", program.Header, page.Header)
	}
}

func TestALinkSignsInOnceAndLeadsOnlyHere(t *testing.T) {
	s := newSite(t, server.Config{})
	for next, want := range map[string]string{"/jobs/a?b=c": "/jobs/a?b=c", "": "/", "//other.example": "/", `/\other.example`: "/", "/\t/other.example": "/", "https://other.example": "/"} {
		var link struct{ URL string }
		s.must(json.Unmarshal([]byte(s.as("admin").want(201, "POST /api/v1/users/editor/link?next="+url.QueryEscape(next), "").body), &link))
		browser := s.as("stranger")
		browser.want(200, "HEAD "+link.URL, "")
		if got := browser.want(303, "GET "+link.URL, "").Get("Location"); got != want {
			t.Errorf("%q led to %q", next, got)
		}
		browser.want(200, "GET /api/v1/me", "").has(`"name":"editor"`)
		s.as("stranger").want(401, "GET "+link.URL, "")
	}
	s.as("admin").want(200, "GET /api/v1/audit?action=login-by-link&outcome=done", "").has(`"user":"editor"`).lacks("token=")
}

func TestAStreamIsKeptAliveUntilItsLoginOrItsServerEnds(t *testing.T) {
	for name, c := range map[string]struct {
		reason string
		end    func(*site)
	}{
		"revoked": {"signed-out", func(s *site) { s.as("admin").want(204, "DELETE /api/v1/tokens/1", "") }},
		"removed": {"signed-out", func(s *site) { s.as("admin").want(204, "DELETE /api/v1/users/viewer", "") }},
		"stopped": {"stopping", func(s *site) { s.stop() }},
	} {
		t.Run(name, func(t *testing.T) {
			s := newSite(t, server.Config{})
			response := s.as("viewer").open("GET /api/v1/events", "")
			defer response.Body.Close()
			lines := bufio.NewReader(response.Body)
			await := func(text string) {
				for !strings.Contains(must(lines.ReadString('\n')), text) {
					continue
				}
			}
			await(": alive")
			await(": alive")
			_, _, err := s.server.Service.History.Enqueue(t.Context(), history.Request{Run: history.Run{Job: "a.orch.yaml", Status: history.Failed}})
			s.must(err)
			await(`"job":"a.orch.yaml"`)
			c.end(s)
			if rest := string(must(io.ReadAll(lines))); !strings.Contains(rest, "event: end\ndata: {\"reason\":\""+c.reason) {
				t.Errorf("the stream ended with %s", rest)
			}
		})
	}
}

func TestAUserHasOnlySoManyStreams(t *testing.T) {
	s := newSite(t, server.Config{}, func(s *server.Server) { s.Pulse = server.DefaultPulse })
	for range 100 {
		defer s.as("viewer").open("GET /api/v1/events", "").Body.Close()
	}
	s.as("viewer").want(429, "GET /api/v1/events", "")
	s.as("runner").want(200, "HEAD /api/v1/events", "")
}

func TestATimetableIsPreviewed(t *testing.T) {
	viewer := newSite(t, server.Config{}).as("viewer")
	// Berlin's clocks skip 02:30 on 29 March 2026.
	viewer.want(200, "GET /api/v1/timetable?cron=30+2+*+*+*&timeZone=Europe/Berlin&after=2026-03-28T00:00:00Z&count=3", "").
		has(`["2026-03-28T01:30:00Z","2026-03-29T01:00:00Z","2026-03-30T00:30:00Z"]`)
	viewer.want(200, "GET /api/v1/timetable?every=90m&after=2026-03-28T00:00:00Z&count=1", "").has(`["2026-03-28T01:30:00Z"]`)
	for _, query := range []string{"", "every=0s", "every=1m&cron=*", "cron=x", "cron=*+*+*+*+*&timeZone=Mars", "every=1m&after=9999-01-01T00:00:00Z"} {
		viewer.want(400, "GET /api/v1/timetable?"+query, "")
	}
}
