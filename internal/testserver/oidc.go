package testserver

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
)

// OIDCProvider stands in for one that speaks OpenID Connect. It insists on PKCE and on the client's secret.
type OIDCProvider struct {
	URL    string
	Key    *rsa.PrivateKey
	t      testing.TB
	grants sync.Map
}

type oidcGrant struct {
	asked   url.Values
	idToken string
}

// StartOIDC starts one for the client millrace, whose secret is client-secret.
func StartOIDC(t testing.TB) *OIDCProvider {
	t.Helper()
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	if err != nil {
		t.Fatal(err)
	}
	p, mux, encode := &OIDCProvider{t: t, Key: key}, http.NewServeMux(), base64.RawURLEncoding.EncodeToString
	answer := func(pattern string, document func(*http.Request) map[string]any) {
		mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Content-Type", "application/json")
			_ = json.NewEncoder(w).Encode(document(r))
		})
	}
	answer("GET /.well-known/openid-configuration", func(*http.Request) map[string]any {
		return map[string]any{"issuer": p.URL, "authorization_endpoint": p.URL + "/authorize", "token_endpoint": p.URL + "/token", "jwks_uri": p.URL + "/keys"}
	})
	answer("GET /keys", func(*http.Request) map[string]any {
		return map[string]any{"keys": []any{map[string]any{"kty": "RSA", "n": encode(p.Key.N.Bytes()), "e": "AQAB"}}}
	})
	answer("POST /token", func(r *http.Request) map[string]any {
		found, _ := p.grants.LoadAndDelete(r.FormValue("code"))
		g, _ := found.(oidcGrant)
		proof := sha256.Sum256([]byte(r.FormValue("code_verifier")))
		if _, secret, _ := r.BasicAuth(); secret != "client-secret" || encode(proof[:]) != g.asked.Get("code_challenge") || r.FormValue("redirect_uri") != g.asked.Get("redirect_uri") {
			return map[string]any{"error": "invalid_grant"}
		}
		return map[string]any{"access_token": "unused", "token_type": "Bearer", "id_token": g.idToken}
	})
	listening := httptest.NewServer(mux)
	t.Cleanup(listening.Close)
	p.URL = listening.URL
	return p
}

// Authorize takes the URL to which a browser was sent, and gives the one that it comes back with.
// The ID token is signed with the key, and its claims replace those of the editor ana.
func (p *OIDCProvider) Authorize(sentTo string, key *rsa.PrivateKey, claims jwt.MapClaims) string {
	p.t.Helper()
	request, err := url.Parse(sentTo)
	if err != nil {
		p.t.Fatal(err)
	}
	asked := request.Query()
	all := jwt.MapClaims{"iss": p.URL, "aud": "millrace", "sub": "1", "exp": time.Now().Add(time.Hour).Unix(), "nonce": asked.Get("nonce"), "preferred_username": "ana", "roles": "editor"}
	maps.Copy(all, claims)
	token, err := jwt.NewWithClaims(jwt.SigningMethodRS256, all).SignedString(key)
	if err != nil {
		p.t.Fatal(err)
	}
	code := rand.Text()
	p.grants.Store(code, oidcGrant{asked, token})
	return asked.Get("redirect_uri") + "?" + url.Values{"code": {code}, "state": {asked.Get("state")}}.Encode()
}
