package server_test

import (
	"crypto/rand"
	"crypto/rsa"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/golang-jwt/jwt/v5"

	"github.com/millrace/millrace/internal/account"
	"github.com/millrace/millrace/internal/server"
	"github.com/millrace/millrace/internal/testserver"
)

type provider struct{ *testserver.OIDCProvider }

func newProvider(t *testing.T) *provider { return &provider{testserver.StartOIDC(t)} }

// authorize begins a browser's sign-in, and gives the request with which the provider sends it back.
func (p *provider) authorize(browser *visitor, key *rsa.PrivateKey, claims jwt.MapClaims) string {
	return "GET " + p.Authorize(browser.want(302, "GET /api/v1/login/oidc?next=/runs", "").Get("Location"), key, claims)
}

func (p *provider) site(t *testing.T, o *server.OIDC) *site {
	o.Issuer, o.ClientID, o.ClientSecret = p.URL, "millrace", "client-secret"
	return newSite(t, server.Config{OIDC: o})
}

func TestOIDCGivesTheRoleOfItsClaim(t *testing.T) {
	p := newProvider(t)
	s := p.site(t, &server.OIDC{RoleClaim: "realm.groups", RoleMap: map[string]account.Role{"data": account.Editor, "ops": account.Runner}, DefaultRole: account.Viewer})
	s.as("stranger").want(200, "GET /api/v1/login", "").has("/api/v1/login/oidc")
	for role, groups := range map[string]any{"editor": []any{"ops", "data", 7}, "runner": "ops", "viewer": []string{"admin"}} {
		browser := s.as("stranger")
		if next := browser.want(303, p.authorize(browser, p.Key, jwt.MapClaims{"realm": map[string]any{"groups": groups}}), "").Get("Location"); next != "/runs" {
			t.Errorf("led to %s", next)
		}
		browser.want(200, "GET /api/v1/me", "").has(`"name":"ana","role":"` + role + `"`)
	}
	namesake := s.as("stranger")
	namesake.want(303, p.authorize(namesake, p.Key, jwt.MapClaims{"sub": "2", "preferred_username": "admin"}), "")
	namesake.want(200, "GET /api/v1/me", "").has(`"name":"admin-`, `"role":"viewer"`)
}

func TestOIDCRefusesWhatItCannotTrust(t *testing.T) {
	p := newProvider(t)
	s := p.site(t, &server.OIDC{RoleClaim: "roles"})
	browser := s.as("stranger")
	for _, claims := range []jwt.MapClaims{{"aud": "another"}, {"iss": "http://127.0.0.1:1"}, {"exp": 1}, {"nonce": "another"}, {"nonce": ""}, {"sub": ""}, {"roles": "owner"}} {
		browser.want(403, p.authorize(browser, p.Key, claims), "")
	}
	browser.want(403, p.authorize(browser, must(rsa.GenerateKey(rand.Reader, 2048)), nil), "")
	browser.want(403, p.authorize(browser, p.Key, nil)+"&error=access_denied", "").has("access_denied")
	browser.want(403, "GET /api/v1/login/oidc/callback?state=&code=x", "")

	begunElsewhere := p.authorize(s.as("stranger"), p.Key, nil)
	own := p.authorize(browser, p.Key, nil)
	browser.want(403, begunElsewhere, "").has("did not begin in this browser")
	browser.want(401, "GET /api/v1/me", "")
	browser.want(303, own, "")
	browser.want(403, own, "")
	s.as("admin").want(200, "GET /api/v1/audit", "").has("another sign-in's nonce", "expected audience").lacks("client-secret")
}

func TestPasswordsWorkWhileTheProviderIsDown(t *testing.T) {
	down := httptest.NewServer(http.NotFoundHandler())
	defer down.Close()
	s := newSite(t, server.Config{OIDC: &server.OIDC{Issuer: down.URL, ClientID: "millrace"}})
	s.as("stranger").want(502, "GET /api/v1/login/oidc", "")
	s.signedIn("admin").want(200, "GET /api/v1/me", "")
}
