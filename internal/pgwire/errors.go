package pgwire

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/millrace/millrace/internal/fault"
	"github.com/millrace/millrace/internal/tunnel"
)

// Error codes that callers decide on.
const (
	InsufficientPrivilege = "42501"
	UndefinedObject       = "42704"
	ObjectInUse           = "55006"
	NotInPrerequisite     = "55000"
	LimitExceeded         = "53400"
)

// loginRefused starts the codes for a wrong user or password.
const loginRefused = "28"

// Code returns an error's SQLSTATE, or "".
func Code(err error) string {
	var serverErr *pgconn.PgError
	if errors.As(err, &serverErr) {
		return serverErr.Code
	}
	return ""
}

// Classify marks the errors that may pass by themselves.
func Classify(err error) error {
	if err == nil || errors.Is(err, context.Canceled) {
		return err
	}
	switch code := Code(err); {
	case strings.HasPrefix(code, "08"), strings.HasPrefix(code, "57P"), strings.HasPrefix(code, "40"),
		code == "53300", code == "55P03", code == "57014", code == ObjectInUse:
		return fault.Transient(err)
	case code == "" && isNetwork(err):
		return fault.Transient(fmt.Errorf("the connection to PostgreSQL was lost: %w", err))
	}
	return err
}

func isNetwork(err error) bool {
	var netErr *net.OpError
	return errors.As(err, &netErr) || errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, io.ErrClosedPipe) ||
		errors.Is(err, net.ErrClosed) || errors.Is(err, pgconn.ErrConnClosed) || pgconn.Timeout(err) || pgconn.SafeToRetry(err)
}

// connectError says in one line why no session came about, and what to do.
func (s *Server) connectError(err error) error {
	var (
		serverErr *pgconn.PgError
		certErr   *tls.CertificateVerificationError
		dnsErr    *net.DNSError
		netErr    *net.OpError
	)
	switch {
	case errors.Is(err, context.Canceled):
		return err
	case errors.Is(err, tunnel.ErrBastion):
		return &shortened{text: err.Error()[strings.LastIndex(err.Error(), tunnel.ErrBastion.Error()):], cause: err}
	case errors.As(err, &serverErr):
		return Classify(&refusal{server: s.String(), cause: serverErr})
	case errors.As(err, &certErr):
		return fmt.Errorf("the certificate of %s is not trusted: %w; name its CA's file with sslrootcert=, and use the host name that it was issued for", s, certErr.Err)
	case errors.As(err, &dnsErr):
		return fault.Transient(fmt.Errorf("cannot reach %s: the host %s is unknown; check its name", s, dnsErr.Name))
	case errors.As(err, &netErr):
		return fault.Transient(fmt.Errorf("cannot reach %s: %w; check the host and port, and that the server is running", s, netErr.Err))
	case isNetwork(err) || errors.Is(err, context.DeadlineExceeded):
		return fault.Transient(fmt.Errorf("cannot reach %s: it does not answer as PostgreSQL; check the host, the port and any firewall", s))
	case strings.Contains(err.Error(), "server refused TLS connection"): // the driver gives this no type
		return fmt.Errorf("%s does not offer TLS; set ssl = on in the server, or lower sslmode", s)
	}
	lines := strings.Split(err.Error(), "\n")
	return fmt.Errorf("cannot connect to %s: %w", s, &shortened{text: strings.TrimSpace(lines[len(lines)-1]), cause: err})
}

// shortened is the last of a driver's several attempts to connect.
type shortened struct {
	text  string
	cause error
}

func (e *shortened) Error() string { return e.text }

func (e *shortened) Unwrap() error { return e.cause }

// refusal is a server's answer to a login.
type refusal struct {
	server string
	cause  *pgconn.PgError
}

var loginFixes = map[string]string{
	"28P01":               "check the user and password",
	"28000":               "check the user, and that pg_hba.conf admits it from this host",
	"3D000":               "check the database's name in the URL",
	"42704":               "check the options in the URL",
	"53300":               "close some connections, or raise the server's limit",
	InsufficientPrivilege: "millrace check prints the SQL that grants it",
}

func (e *refusal) Error() string {
	text := e.server + " refused the connection: " + e.cause.Message
	if fix, ok := loginFixes[e.cause.Code]; ok {
		text += "; " + fix
	}
	return text
}

func (e *refusal) Unwrap() error { return e.cause }
