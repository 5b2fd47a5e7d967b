package server

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"net/url"
	"regexp"
	"time"

	"github.com/millrace/millrace/internal/account"
)

const (
	linkPath = V1 + "/login/link"
	// loginBody is the most that a stranger can have us read.
	loginBody = 8 << 10
)

func (s *Server) addSessions() {
	const tag = "Signing in"
	Register(s, Route{Method: http.MethodGet, Path: V1 + "/login", Access: Public, ID: "get-login-methods", Tag: tag, Summary: "Say how users can sign in"}, s.loginMethods)
	Register(s, Route{Method: http.MethodPost, Path: V1 + "/login", Access: Public, ID: "login", Tag: tag, Summary: "Start a session", MaxBody: loginBody}, s.login)
	Register(s, Route{Method: http.MethodPost, Path: V1 + "/logout", Access: Viewer, ID: "logout", Tag: tag, Summary: "End the session"}, s.logout)
	Register(s, Route{Method: http.MethodGet, Path: V1 + "/me", Access: Viewer, ID: "get-me", Tag: tag, Summary: "Say who is signed in"}, s.me)
	Register(s, Route{Method: http.MethodPost, Path: V1 + "/me/password", Access: Viewer, ID: "change-password", Tag: tag, Summary: "Change your own password"}, s.changePassword)
	s.Handle(Route{Method: http.MethodGet, Path: linkPath, Access: Public, ID: "login-by-link"}, failing(s.loginByLink))
}

type loginMethods struct {
	OIDC string `json:"oidc,omitempty" doc:"Where to send a browser to sign in through the OIDC provider, if there is one"`
}

func (s *Server) loginMethods(context.Context, *struct{}) (*Reply[loginMethods], error) {
	if s.OIDC == nil {
		return reply(loginMethods{}, nil)
	}
	return reply(loginMethods{OIDC: oidcPath}, nil)
}

type me struct {
	account.User
	Via string `json:"via" enum:"password,session,token"`
}

func (s *Server) me(ctx context.Context, _ *struct{}) (*Reply[me], error) {
	return reply(me{CallerOf(ctx).User, string(CallerOf(ctx).Via)}, nil)
}

type login struct {
	Username string `json:"username"`
	Password string `json:"password"`
}

func (s *Server) login(ctx context.Context, in *struct{ Body login }) (*Reply[me], error) {
	x := exchangeOf(ctx)
	if err := x.signIn(s.Accounts.WithPassword(ctx, in.Body.Username, in.Body.Password, x.from)); err != nil {
		return nil, err
	}
	return reply(me{x.caller.User, string(account.BySession)}, s.startSession(x, x.caller.User))
}

func (s *Server) startSession(x *exchange, user account.User) error {
	text, err := s.Accounts.StartSession(x.request.Context(), user)
	if err == nil {
		s.setCookie(x, sessionCookie, text, "/", account.SessionLife)
	}
	return err
}

// setCookie removes the cookie if life is negative. Lax lets it come back with a provider's redirect; guard sees to the rest.
func (s *Server) setCookie(x *exchange, name, value, path string, life time.Duration) {
	http.SetCookie(x, &http.Cookie{
		Name: name, Value: value, Path: path, MaxAge: int(life.Seconds()),
		HttpOnly: true, SameSite: http.SameSiteLaxMode, Secure: s.baseOf(x.request).Scheme == "https",
	})
}

// baseOf is the server's URL as its users know it. The request's host has passed guard.
func (s *Server) baseOf(r *http.Request) *url.URL {
	reached := &url.URL{Scheme: "http", Host: r.Host}
	if r.TLS != nil {
		reached.Scheme = "https"
	}
	return cmp.Or(s.PublicURL, reached)
}

func (s *Server) logout(ctx context.Context, _ *struct{}) (*struct{}, error) {
	s.setCookie(exchangeOf(ctx), sessionCookie, "", "/", -time.Second)
	return nil, s.Accounts.EndSession(ctx, CallerOf(ctx))
}

type passwordChange struct {
	Current string `json:"currentPassword"`
	New     string `json:"newPassword"`
}

func (s *Server) changePassword(ctx context.Context, in *struct{ Body passwordChange }) (*struct{}, error) {
	x := exchangeOf(ctx)
	if x.caller.Issuer != "" {
		return nil, Errorf(http.StatusBadRequest, "you sign in through %s; change your password there", x.caller.Issuer)
	}
	if _, err := s.Accounts.WithPassword(ctx, x.caller.Name, in.Body.Current, x.from); errors.Is(err, account.ErrDenied) {
		return nil, Errorf(http.StatusForbidden, "the current password is wrong")
	} else if err != nil {
		return nil, err
	}
	user, err := s.Accounts.Change(ctx, x.caller.Name, "", &in.Body.New)
	if err != nil || x.caller.Via != account.BySession {
		return nil, err
	}
	return nil, s.startSession(x, user) // the old one has ended with all others
}

// SignInLink gives a URL under a server's that signs a user in once, and leads on to the path next.
func SignInLink(ctx context.Context, accounts *account.Accounts, base, user, next string) (string, error) {
	text, err := accounts.NewLink(ctx, user)
	query := url.Values{"token": {text}}
	if next != "" {
		query.Set("next", next)
	}
	return base + linkPath + "?" + query.Encode(), err
}

func (s *Server) loginByLink(x *exchange) error {
	if x.request.Method == http.MethodHead { // a program that checks links must not use it up
		return nil
	}
	query := x.request.URL.Query()
	err := x.signIn(s.Accounts.WithLink(x.request.Context(), query.Get("token")))
	if errors.Is(err, account.ErrDenied) && isBrowsing(x.request) { // the page goes on if there is a session, and else says so
		x.failure = err.Error()
		return sendPage(x, http.StatusUnauthorized)
	} else if err != nil {
		return err
	}
	return s.enter(x, query.Get("next"))
}

// ownPath matches what no browser takes for another site's address, as it does //host and /\host.
var ownPath = regexp.MustCompile(`^/([^/\\\x00-\x20][^\\\x00-\x1f]*)?$`)

// enter starts a session for a browser that has signed in, and sends it on.
func (s *Server) enter(x *exchange, next string) error {
	if err := s.startSession(x, x.caller.User); err != nil {
		return err
	}
	if !ownPath.MatchString(next) {
		next = "/"
	}
	Note(x.request.Context(), "signed in as %s", x.caller.Role)
	x.Header().Set("Location", next)
	x.WriteHeader(http.StatusSeeOther)
	return nil
}
