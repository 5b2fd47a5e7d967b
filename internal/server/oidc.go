package server

import (
	"context"
	"crypto/rand"
	"crypto/subtle"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"golang.org/x/oauth2"

	"github.com/millrace/millrace/internal/account"
)

const (
	oidcPath     = V1 + "/login/oidc"
	callbackPath = oidcPath + "/callback"
	// oidcCookie holds a sign-in that is under way, so that it can end at any of several servers, and only in its own browser.
	oidcCookie      = "millrace_oidc"
	oidcPatience    = 10 * time.Minute
	providerTimeout = 15 * time.Second
)

// OIDC is a provider through which users sign in, by the code flow with PKCE.
type OIDC struct {
	Issuer, ClientID, ClientSecret string
	// Scopes are asked for beside openid.
	Scopes []string
	// RoleClaim names the ID token's claim that gives roles. Dots lead into objects.
	RoleClaim string
	// RoleMap gives the role for a value of that claim. If it is empty, the values are the roles' own names.
	RoleMap map[string]account.Role
	// DefaultRole is for those whom the claim gives none. If it is blank, they are refused.
	DefaultRole account.Role

	// provider is asked for at the first sign-in, so that the server starts while it is down.
	provider atomic.Pointer[oidc.Provider]
}

func (s *Server) addOIDC() {
	s.Handle(Route{Method: http.MethodGet, Path: oidcPath, Access: Public, ID: "start-oidc"}, failing(s.startOIDC))
	s.Handle(Route{Method: http.MethodGet, Path: callbackPath, Access: Public, ID: "login-by-oidc"}, failing(s.finishOIDC))
}

// relyingParty is us, as the provider's client for one request.
type relyingParty struct {
	oauth2.Config
	provider *oidc.Provider
}

func withProviderClient(ctx context.Context) context.Context {
	return oidc.ClientContext(ctx, &http.Client{Timeout: providerTimeout})
}

func (s *Server) relyingParty(r *http.Request) (*relyingParty, error) {
	o := s.OIDC
	if o == nil {
		return nil, Errorf(http.StatusNotFound, "this server has no OIDC provider; start it with --oidc-issuer")
	}
	provider := o.provider.Load()
	if provider == nil {
		var err error
		if provider, err = oidc.NewProvider(withProviderClient(r.Context()), o.Issuer); err != nil {
			s.Log.Error("cannot reach the OIDC provider", "issuer", o.Issuer, "error", err)
			return nil, Errorf(http.StatusBadGateway, "the OIDC provider cannot be reached; see the server's log")
		}
		o.provider.Store(provider)
	}
	return &relyingParty{provider: provider, Config: oauth2.Config{
		ClientID: o.ClientID, ClientSecret: o.ClientSecret, Endpoint: provider.Endpoint(),
		RedirectURL: s.baseOf(r).String() + callbackPath, Scopes: append([]string{oidc.ScopeOpenID}, o.Scopes...),
	}}, nil
}

func (s *Server) startOIDC(x *exchange) error {
	party, err := s.relyingParty(x.request)
	if err != nil {
		return err
	}
	state, nonce, verifier := rand.Text(), rand.Text(), oauth2.GenerateVerifier()
	begun := url.Values{"state": {state}, "nonce": {nonce}, "verifier": {verifier}, "next": {x.request.URL.Query().Get("next")}}
	s.setCookie(x, oidcCookie, begun.Encode(), oidcPath, oidcPatience)
	http.Redirect(x, x.request, party.AuthCodeURL(state, oidc.Nonce(nonce), oauth2.S256ChallengeOption(verifier)), http.StatusFound)
	return nil
}

func matches(given, wanted string) bool {
	return wanted != "" && subtle.ConstantTimeCompare([]byte(given), []byte(wanted)) == 1
}

func (s *Server) finishOIDC(x *exchange) error {
	ctx, query := x.request.Context(), x.request.URL.Query()
	party, err := s.relyingParty(x.request)
	if err != nil {
		return err
	}
	var begun url.Values
	if cookie, err := x.request.Cookie(oidcCookie); err == nil {
		begun, _ = url.ParseQuery(cookie.Value) // a broken one has no state
	}
	if !matches(query.Get("state"), begun.Get("state")) {
		return Errorf(http.StatusForbidden, "this sign-in did not begin in this browser, or took too long; begin again at %s", oidcPath)
	}
	s.setCookie(x, oidcCookie, "", oidcPath, -time.Second)
	if refusal := query.Get("error"); refusal != "" {
		return Errorf(http.StatusForbidden, "the OIDC provider has refused: %.100s %.300s", refusal, query.Get("error_description"))
	}
	token, err := party.redeem(withProviderClient(ctx), query.Get("code"), begun)
	if err != nil {
		Note(ctx, "%v", err)
		return Errorf(http.StatusForbidden, "the OIDC provider's answer cannot be accepted; the audit log says why")
	}
	identity, err := s.OIDC.identityOf(token)
	if err != nil {
		return err
	}
	if Note(ctx, "subject %s", identity.Subject); identity.Role == "" {
		return Errorf(http.StatusForbidden, "the OIDC provider gives you no role here; ask its administrator for one in the claim %s", s.OIDC.RoleClaim)
	}
	if err := x.signIn(s.Accounts.WithIdentity(ctx, identity)); err != nil {
		return err
	}
	return s.enter(x, begun.Get("next"))
}

// redeem trades a code for an ID token, and checks its signature, issuer, audience, expiry and nonce.
func (p *relyingParty) redeem(ctx context.Context, code string, begun url.Values) (*oidc.IDToken, error) {
	tokens, err := p.Exchange(ctx, code, oauth2.VerifierOption(begun.Get("verifier")))
	if err != nil {
		return nil, err
	}
	signed, _ := tokens.Extra("id_token").(string)
	token, err := p.provider.Verifier(&oidc.Config{ClientID: p.ClientID}).Verify(ctx, signed)
	switch {
	case err != nil:
		return nil, err
	case !matches(token.Nonce, begun.Get("nonce")):
		return nil, errors.New("the ID token has another sign-in's nonce")
	case token.Subject == "":
		return nil, errors.New("the ID token has no subject")
	}
	return token, nil
}

func (o *OIDC) identityOf(token *oidc.IDToken) (account.Identity, error) {
	var claims map[string]any
	if err := token.Claims(&claims); err != nil {
		return account.Identity{}, fmt.Errorf("read the ID token's claims: %w", err)
	}
	identity := account.Identity{Issuer: token.Issuer, Subject: token.Subject, Governed: o.RoleClaim != ""}
	identity.Name, _ = claims["preferred_username"].(string)
	identity.Email, _ = claims["email"].(string)
	for _, value := range claimValues(claims, o.RoleClaim) {
		name, _ := value.(string)
		role := o.RoleMap[name]
		if len(o.RoleMap) == 0 {
			role = account.Role(name)
		}
		if role.Covers(account.Viewer) && !identity.Role.Covers(role) {
			identity.Role = role
		}
	}
	if identity.Role == "" {
		identity.Role = o.DefaultRole
	}
	return identity, nil
}

// claimValues tries the whole name first, as some providers name their claims by URLs.
func claimValues(claims map[string]any, name string) []any {
	value, found := claims[name]
	if outer, inner, dotted := strings.Cut(name, "."); !found && dotted {
		object, _ := claims[outer].(map[string]any)
		return claimValues(object, inner)
	}
	if list, isList := value.([]any); isList {
		return list
	}
	return []any{value}
}
