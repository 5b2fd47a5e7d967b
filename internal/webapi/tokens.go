package webapi

import (
	"cmp"
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"sync"
	"time"
)

// ErrLogin starts the error of a request for a token that was refused.
var ErrLogin = errors.New("login failed")

// Tokens gets OAuth 2.0 access tokens, and keeps each while it lasts.
type Tokens struct {
	URL *url.URL
	// Grant returns the form of a request for a token.
	Grant func() (url.Values, error)
	// TryBasic first sends the form's client_id and client_secret as a header,
	// which is the only way that some servers take them.
	TryBasic bool

	web     *http.Client // as in Client
	mu      sync.Mutex
	current Token
	renewAt time.Time
	// refresh replaces the grant's refresh token, where the server rotates them.
	refresh string
}

// Token is a server's answer to a grant.
type Token struct {
	Access   string      `json:"access_token"`
	Refresh  string      `json:"refresh_token"`
	Lifetime json.Number `json:"expires_in"`
	// Instance is where a Salesforce token is to be used.
	Instance string `json:"instance_url"`
}

// Get returns a token that is not known to have expired.
func (t *Tokens) Get(ctx context.Context) (Token, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.current.Access != "" && (t.renewAt.IsZero() || time.Now().Before(t.renewAt)) {
		return t.current, nil
	}
	asked := time.Now()
	token, err := t.request(ctx, t.TryBasic)
	if refusal, ok := errors.AsType[*Refusal](err); ok && t.TryBasic && refusal.Status/100 == 4 {
		token, err = t.request(ctx, false)
		t.TryBasic = err != nil
	}
	if refusal, ok := errors.AsType[*Refusal](err); ok && !IsOutage(err) { // no longer one, as it is not about the caller's request
		return Token{}, fmt.Errorf("%w: %s; check the credentials", ErrLogin, refusal.text)
	} else if err != nil {
		return Token{}, fmt.Errorf("login failed: %w", err)
	}
	t.current, t.renewAt, t.refresh = token, time.Time{}, cmp.Or(token.Refresh, t.refresh)
	if seconds, err := token.Lifetime.Float64(); err == nil && seconds > 0 {
		const usedShare = 0.9
		t.renewAt = asked.Add(time.Duration(usedShare * seconds * float64(time.Second)))
	}
	return token, nil
}

// forget leaves alone a token that another request has renewed meanwhile.
func (t *Tokens) forget(refused string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.current.Access == refused {
		t.current = Token{}
	}
}

func (t *Tokens) request(ctx context.Context, basic bool) (token Token, err error) {
	form, err := t.Grant()
	if err != nil {
		return token, err
	}
	if form.Has("refresh_token") && t.refresh != "" {
		form.Set("refresh_token", t.refresh)
	}
	client := &Client{Home: t.URL, web: t.web, Header: http.Header{"Content-Type": {"application/x-www-form-urlencoded"}}}
	client.Conceal(form.Get("client_secret"), form.Get("password"), form.Get("refresh_token"), form.Get("assertion"))
	if basic {
		client.UseBasic(url.QueryEscape(form.Get("client_id")), url.QueryEscape(form.Get("client_secret")))
		form.Del("client_id")
		form.Del("client_secret")
	}
	reply, err := client.Do(ctx, Request{Method: http.MethodPost, URL: t.URL, Body: []byte(form.Encode())})
	if err != nil {
		return token, err
	}
	if json.Unmarshal(reply.Body, &token) != nil || token.Access == "" { // what it holds instead may be another token
		return token, fmt.Errorf("the reply of %s has no access_token; check the address and the credentials", client.Show(t.URL))
	}
	return token, CheckHeaders(map[string]string{"Authorization": token.Access})
}

// UseBasic adds basic authentication to a client that has a Header.
func (c *Client) UseBasic(user, password string) {
	encoded := base64.StdEncoding.EncodeToString([]byte(user + ":" + password))
	c.Header.Set("Authorization", "Basic "+encoded)
	c.Conceal(cmp.Or(password, user), encoded) // without a password, the user is a key
}
