package mysql

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"maps"
	"net"
	"net/url"
	"os"
	"slices"
	"strings"

	"github.com/millrace/millrace/internal/endpoint"
	"github.com/millrace/millrace/internal/fault"
	"github.com/millrace/millrace/internal/tunnel"
)

// server is how to reach and log in to the server that a URL names.
type server struct {
	name, address, user string
	logins              *endpoint.Logins
	// schema is the URL's database, if it has one.
	schema string
	tunnel *tunnel.Tunnel
	// tls is nil for sslmode=disable, and tlsOptional is set for prefer.
	tls         *tls.Config
	tlsOptional bool
	// mariaDB is known from the first connection on.
	mariaDB bool
}

var (
	urlOptions = []string{"sslmode", "sslrootcert", "sslcert", "sslkey"}
	sslModes   = []string{"disable", "prefer", "require", "verify-ca", "verify-full"}
)

func newServer(at endpoint.Endpoint) (*server, error) {
	logins := at.Logins()
	dialer, at, err := tunnel.Open(at)
	if err != nil {
		return nil, err
	}
	u := at.URL
	if u.Hostname() == "" || u.User.Username() == "" {
		return nil, fault.Usagef("the URL needs a user and a host: write mysql://USER:PASSWORD@HOST:PORT/DATABASE")
	}
	s := &server{
		name: at.String(), address: net.JoinHostPort(u.Hostname(), cmp.Or(u.Port(), "3306")),
		user: u.User.Username(), schema: strings.TrimPrefix(u.Path, "/"), tunnel: dialer, logins: logins,
	}
	options := u.Query()
	for _, name := range slices.Sorted(maps.Keys(options)) {
		if !slices.Contains(urlOptions, name) {
			return nil, fault.Usagef("a mysql URL has no option %q%s", name, fault.Suggest(name, urlOptions))
		}
	}
	return s, s.configureTLS(at, options)
}

func (s *server) String() string { return s.name }

// configureTLS gives the options the meaning that they have for PostgreSQL.
func (s *server) configureTLS(at endpoint.Endpoint, options url.Values) error {
	mode, roots := cmp.Or(options.Get("sslmode"), "prefer"), options.Get("sslrootcert")
	if !slices.Contains(sslModes, mode) {
		return fault.Usagef("sslmode is %q; write one of %s", mode, strings.Join(sslModes, ", "))
	}
	if mode == "disable" {
		return nil
	}
	s.tls = &tls.Config{ServerName: at.URL.Hostname(), InsecureSkipVerify: mode != "verify-full"}
	s.tlsOptional = mode == "prefer"
	if roots != "" && roots != "system" {
		pem, err := os.ReadFile(at.Resolve(roots))
		if err != nil {
			return fault.Usagef("read sslrootcert: %w", err)
		}
		if s.tls.RootCAs = x509.NewCertPool(); !s.tls.RootCAs.AppendCertsFromPEM(pem) {
			return fault.Usagef("sslrootcert %s holds no certificate; it must be a PEM file", roots)
		}
	}
	if mode == "verify-ca" || mode == "require" && roots != "" {
		s.tls.VerifyConnection = s.verifyIssuer
	}
	certificate, key := options.Get("sslcert"), options.Get("sslkey")
	if (certificate == "") != (key == "") {
		return fault.Usagef("sslcert and sslkey go together; give both")
	}
	if certificate != "" {
		pair, err := tls.LoadX509KeyPair(at.Resolve(certificate), at.Resolve(key))
		if err != nil {
			return fault.Usagef("read sslcert and sslkey: %w", err)
		}
		s.tls.Certificates = []tls.Certificate{pair}
	}
	return nil
}

// verifyIssuer checks the server's certificate in all but its host name.
func (s *server) verifyIssuer(state tls.ConnectionState) error {
	options := x509.VerifyOptions{Roots: s.tls.RootCAs, Intermediates: x509.NewCertPool()}
	for _, certificate := range state.PeerCertificates[1:] {
		options.Intermediates.AddCert(certificate)
	}
	if _, err := state.PeerCertificates[0].Verify(options); err != nil {
		return &tls.CertificateVerificationError{UnverifiedCertificates: state.PeerCertificates, Err: err}
	}
	return nil
}
