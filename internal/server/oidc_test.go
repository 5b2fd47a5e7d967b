package server_test

import (
	"crypto/rand"
	"crypto/rsa"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/url"
	"sync"
	"testing"
	"time"

	"github.com/golang-jwt/jwt/v5"

	"github.com/millrace/millrace/internal/account"
	"github.com/millrace/millrace/internal/server"
)

// provider stands in for one that speaks OpenID Connect. It insists on PKCE and on the client's secret.
type provider struct {
	url    string
	key    *rsa.PrivateKey
	grants sync.Map
}

type grant struct {
	asked   url.Values
	idToken string
}

func newProvider(t *testing.T) *provider {
	p, mux, encode := &provider{key: must(rsa.GenerateKey(rand.Reader, 2048))}, http.NewServeMux(), base64.RawURLEncoding.EncodeToString
	answer := func(pattern string, document func(*http.Request) map[string]any) {
		mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Content-Type", "application/json")
			_ = json.NewEncoder(w).Encode(document(r))
		})
	}
	answer("GET /.well-known/openid-configuration", func(*http.Request) map[string]any {
		return map[string]any{"issuer": p.url, "authorization_endpoint": p.url + "/authorize", "token_endpoint": p.url + "/token", "jwks_uri": p.url + "/keys"}
	})
	answer("GET /keys", func(*http.Request) map[string]any {
		return map[string]any{"keys": []any{map[string]any{"kty": "RSA", "n": encode(p.key.N.Bytes()), "e": "AQAB"}}}
	})
	answer("POST /token", func(r *http.Request) map[string]any {
		found, _ := p.grants.LoadAndDelete(r.FormValue("code"))
		g, _ := found.(grant)
		proof := sha256.Sum256([]byte(r.FormValue("code_verifier")))
		if _, secret, _ := r.BasicAuth(); secret != "client-secret" || encode(proof[:]) != g.asked.Get("code_challenge") || r.FormValue("redirect_uri") != g.asked.Get("redirect_uri") {
			return map[string]any{"error": "invalid_grant"}
		}
		return map[string]any{"access_token": "unused", "token_type": "Bearer", "id_token": g.idToken}
	})
	listening := httptest.NewServer(mux)
	t.Cleanup(listening.Close)
	p.url = listening.URL
	return p
}

// authorize begins a browser's sign-in, and gives the request with which the provider sends it back.
func (p *provider) authorize(browser *visitor, key *rsa.PrivateKey, claims jwt.MapClaims) string {
	asked := must(url.Parse(browser.want(302, "GET /api/v1/login/oidc?next=/runs", "").Get("Location"))).Query()
	all := jwt.MapClaims{"iss": p.url, "aud": "millrace", "sub": "1", "exp": time.Now().Add(time.Hour).Unix(), "nonce": asked.Get("nonce"), "preferred_username": "ana", "roles": "editor"}
	maps.Copy(all, claims)
	code := rand.Text()
	p.grants.Store(code, grant{asked, must(jwt.NewWithClaims(jwt.SigningMethodRS256, all).SignedString(key))})
	return "GET " + asked.Get("redirect_uri") + "?" + url.Values{"code": {code}, "state": {asked.Get("state")}}.Encode()
}

func (p *provider) site(t *testing.T, o *server.OIDC) *site {
	o.Issuer, o.ClientID, o.ClientSecret = p.url, "millrace", "client-secret"
	return newSite(t, server.Config{OIDC: o})
}

func TestOIDCGivesTheRoleOfItsClaim(t *testing.T) {
	p := newProvider(t)
	s := p.site(t, &server.OIDC{RoleClaim: "realm.groups", RoleMap: map[string]account.Role{"data": account.Editor, "ops": account.Runner}, DefaultRole: account.Viewer})
	s.as("stranger").want(200, "GET /api/v1/login", "").has("/api/v1/login/oidc")
	for role, groups := range map[string]any{"editor": []any{"ops", "data", 7}, "runner": "ops", "viewer": []string{"admin"}} {
		browser := s.as("stranger")
		if next := browser.want(303, p.authorize(browser, p.key, jwt.MapClaims{"realm": map[string]any{"groups": groups}}), "").Get("Location"); next != "/runs" {
			t.Errorf("led to %s", next)
		}
		browser.want(200, "GET /api/v1/me", "").has(`"name":"ana","role":"` + role + `"`)
	}
	namesake := s.as("stranger")
	namesake.want(303, p.authorize(namesake, p.key, jwt.MapClaims{"sub": "2", "preferred_username": "admin"}), "")
	namesake.want(200, "GET /api/v1/me", "").has(`"name":"admin-`, `"role":"viewer"`)
}

func TestOIDCRefusesWhatItCannotTrust(t *testing.T) {
	p := newProvider(t)
	s := p.site(t, &server.OIDC{RoleClaim: "roles"})
	browser := s.as("stranger")
	for _, claims := range []jwt.MapClaims{{"aud": "another"}, {"iss": "http://127.0.0.1:1"}, {"exp": 1}, {"nonce": "another"}, {"nonce": ""}, {"sub": ""}, {"roles": "owner"}} {
		browser.want(403, p.authorize(browser, p.key, claims), "")
	}
	browser.want(403, p.authorize(browser, must(rsa.GenerateKey(rand.Reader, 2048)), nil), "")
	browser.want(403, p.authorize(browser, p.key, nil)+"&error=access_denied", "").has("access_denied")
	browser.want(403, "GET /api/v1/login/oidc/callback?state=&code=x", "")

	begunElsewhere := p.authorize(s.as("stranger"), p.key, nil)
	own := p.authorize(browser, p.key, nil)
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
