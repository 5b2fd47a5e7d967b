package server

import (
	"context"
	"fmt"
	"net/http"
	"strings"

	"github.com/millrace/millrace/internal/account"
)

const sessionCookie = "millrace_session"

// admit lets a request through to its route, or says why not.
func (s *Server) admit(x *exchange) (err error) {
	switch x.route.Access {
	case Public:
		return nil
	case Agent:
		return x.signIn(s.identifyAgent(x.request))
	}
	if err := x.signIn(s.identify(x)); err != nil {
		return err
	}
	return Require(x.request.Context(), x.route.Access, "this")
}

// signIn takes the results of a login as they are.
func (x *exchange) signIn(caller account.Caller, err error) error {
	x.caller, x.signedIn = caller, err == nil
	return err
}

// Require refuses a caller who lacks a role, for a handler of which some uses need more than its route does.
func Require(ctx context.Context, least Access, what string) error {
	if caller := CallerOf(ctx); !caller.Role.Covers(account.Role(least)) {
		return Errorf(http.StatusForbidden, "%s needs the role %s, and your %s gives %s; ask an admin", what, least, caller.Via, caller.Role)
	}
	return nil
}

func bearer(r *http.Request) (token string, found bool) {
	scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	return strings.TrimSpace(token), strings.EqualFold(scheme, "Bearer")
}

func (s *Server) identify(x *exchange) (account.Caller, error) {
	r, ctx := x.request, x.request.Context()
	if token, found := bearer(r); found {
		return s.Accounts.WithToken(ctx, token)
	}
	if name, password, found := r.BasicAuth(); found {
		if account.IsToken(password) { // which names its user by itself
			return s.Accounts.WithToken(ctx, password)
		}
		return s.Accounts.WithPassword(ctx, name, password, x.from)
	}
	if cookie, err := r.Cookie(sessionCookie); err == nil {
		return s.Accounts.WithSession(ctx, cookie.Value)
	}
	return account.Caller{}, fmt.Errorf("%w: send an API token as Authorization: Bearer, or a name and a password by HTTP Basic", account.ErrDenied)
}

func (s *Server) identifyAgent(r *http.Request) (account.Caller, error) {
	token, found := bearer(r)
	if !found || s.AgentByToken == nil {
		return account.Caller{}, fmt.Errorf("%w: this route takes an agent's token", account.ErrDenied)
	}
	name, err := s.AgentByToken(r.Context(), token)
	return account.Caller{User: account.User{Name: name}, Via: account.ByAgent}, err
}

// challenge asks for Basic, without which some clients send no password. A page's script is
// not asked so, or the browser would open a dialog of its own and keep the password.
func challenge(r *http.Request) string {
	if r.Header.Get("Sec-Fetch-Site") != "" {
		return `Bearer realm="Millrace"`
	}
	return `Basic realm="Millrace", charset="UTF-8"`
}
