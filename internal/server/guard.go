package server

import (
	"cmp"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"time"
)

const (
	defaultMaxBody = 1 << 20
	bodyTimeout    = 30 * time.Second
)

// securityHeaders go with every reply. A handler may replace one.
var securityHeaders = map[string]string{
	"Cache-Control":                "no-store",
	"Content-Security-Policy":      "default-src 'none'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'",
	"Cross-Origin-Opener-Policy":   "same-origin",
	"Cross-Origin-Resource-Policy": "same-origin",
	"Referrer-Policy":              "same-origin",
	"X-Content-Type-Options":       "nosniff",
	"X-Frame-Options":              "DENY",
}

// guard refuses what another site's page has made a browser send.
func (s *Server) guard(x *exchange) error {
	r := x.request
	for name, value := range securityHeaders {
		x.Header().Set(name, value)
	}
	if r.ContentLength != 0 { // net/http lifts it when the body has been read
		_ = http.NewResponseController(x).SetReadDeadline(time.Now().Add(bodyTimeout))
	}
	host := (&url.URL{Host: r.Host}).Hostname()
	if !s.answersTo(host) {
		return Errorf(http.StatusForbidden, "this server does not answer to the name %q; start it with --allow-host or --public-url", host)
	}
	if s.PublicURL != nil && s.PublicURL.Scheme == "https" && s.PublicURL.Port() == "" && strings.EqualFold(host, s.PublicURL.Hostname()) {
		x.Header().Set("Strict-Transport-Security", "max-age=31536000") // it binds all of a host's ports, so only where the host is ours
	}
	judged := *r
	if r.Header.Get("Origin") != "" {
		judged.Method = http.MethodPost // no other site's script has any business here, not even reading
	}
	if s.origins.Check(&judged) != nil {
		return Errorf(http.StatusForbidden, "the request comes from another site's page; if this server is behind a proxy, start it with --public-url")
	}
	return nil
}

func originsFor(public *url.URL) *http.CrossOriginProtection {
	origins := http.NewCrossOriginProtection()
	if public != nil {
		_ = origins.AddTrustedOrigin(public.Scheme + "://" + public.Host) // it has both, and no more
	}
	return origins
}

// answersTo shuts out DNS rebinding, in which a stranger points a name of theirs at us. An address cannot be pointed.
func (s *Server) answersTo(host string) bool {
	host = strings.TrimSuffix(strings.ToLower(host), ".")
	if _, err := netip.ParseAddr(host); err == nil || host == "localhost" {
		return true
	}
	return s.PublicURL != nil && strings.EqualFold(host, s.PublicURL.Hostname()) || slices.ContainsFunc(s.Hosts, func(allowed string) bool {
		allowed = strings.ToLower(allowed)
		return host == allowed || strings.HasPrefix(allowed, "*.") && strings.HasSuffix(host, allowed[1:])
	})
}

// clientOf gives the nearest address that is not one of our proxies. What lies beyond it is the client's own claim.
func (s *Server) clientOf(r *http.Request) netip.Addr {
	peer, _ := netip.ParseAddrPort(r.RemoteAddr) // net/http has set it
	client := peer.Addr().Unmap()
	for _, hop := range slices.Backward(strings.Split(strings.Join(r.Header.Values("X-Forwarded-For"), ","), ",")) {
		hop = strings.TrimSpace(hop)
		withPort, _ := netip.ParseAddrPort(hop)
		bare, _ := netip.ParseAddr(hop)
		before := cmp.Or(bare, withPort.Addr())
		if !before.IsValid() || !slices.ContainsFunc(s.Proxies, func(p netip.Prefix) bool { return p.Contains(client) }) {
			break
		}
		client = before.Unmap().WithZone("")
	}
	return client
}

func limitBody(x *exchange) error {
	r, most := x.request, cmp.Or(x.route.MaxBody, defaultMaxBody)
	switch {
	case most == Unlimited:
		_ = http.NewResponseController(x).SetReadDeadline(time.Time{})
	case r.ContentLength > most:
		return Errorf(http.StatusRequestEntityTooLarge, "the request's body may have %d bytes at most", most)
	default:
		r.Body = http.MaxBytesReader(x.ResponseWriter, r.Body, most)
	}
	return nil
}
