package webapi

import (
	"cmp"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
)

// This file decides what a request may carry, by where it goes.

var usualPorts = map[string]string{"http": "80", "https": "443"}

func portOf(u *url.URL) string { return cmp.Or(u.Port(), usualPorts[u.Scheme]) }

func (c *Client) isHome(u *url.URL) bool {
	same := u.Scheme == c.Home.Scheme && portOf(u) == portOf(c.Home)
	upgraded := c.Home.Scheme == "http" && portOf(c.Home) == "80" && u.Scheme == "https" && portOf(u) == "443"
	return strings.EqualFold(u.Hostname(), c.Home.Hostname()) && (same || upgraded)
}

// address returns the URL and the headers that a request is really made with.
func (c *Client) address(r Request, token string) (*url.URL, http.Header, error) {
	to := *r.URL
	to.User, to.Fragment = nil, ""
	if usualPorts[to.Scheme] == "" {
		return nil, nil, fmt.Errorf("the server points to a %s: address; only http and https are followed", to.Scheme)
	}
	if !c.isHome(&to) {
		return &to, nil, c.disarm(&to, r)
	}
	for _, name := range slices.Sorted(maps.Keys(c.Query)) {
		SetParam(&to, name, c.Query.Get(name))
	}
	header := http.Header{}
	maps.Copy(header, c.Header)
	maps.Copy(header, r.Header)
	if token != "" {
		header.Set("Authorization", "Bearer "+token)
	}
	return &to, header, nil
}

// disarm takes out of a link the credentials that a server has copied into it.
func (c *Client) disarm(to *url.URL, r Request) error {
	dropParams(to, func(name, value string) bool { return c.Query.Has(name) || c.Conceals(value) })
	if r.Body != nil || c.Conceals(to.Path) {
		return fmt.Errorf("%s points to %s, and a request that may hold credentials is not sent on to another host; if that is the API's address, name it in the URL",
			c.Home.Host, to.Scheme+"://"+to.Host)
	}
	return nil
}

// SetParam sets one parameter of a query. The others stay as they are written,
// since a server may have signed them.
func SetParam(u *url.URL, name, value string) {
	dropParams(u, func(other, _ string) bool { return other == name })
	u.RawQuery = strings.TrimPrefix(u.RawQuery+"&"+url.QueryEscape(name)+"="+url.QueryEscape(value), "&")
}

func dropParams(u *url.URL, unwanted func(name, value string) bool) {
	unescape := func(text string) string {
		plain, _ := url.QueryUnescape(text) // what is malformed is judged as it stands
		return cmp.Or(plain, text)
	}
	u.RawQuery = strings.Join(slices.DeleteFunc(strings.Split(u.RawQuery, "&"), func(pair string) bool {
		name, value, _ := strings.Cut(pair, "=")
		return unwanted(unescape(name), unescape(value))
	}), "&")
}
