package testserver

import (
	"bytes"
	_ "embed" // for the server's script
	"encoding/json"
	"os"
	"path/filepath"
	"testing"
)

//go:embed smtp.py
var smtpScript string

// SMTP is an aiosmtpd server on localhost. It takes mail with or without a
// login, for any mailbox but unknown@.
type SMTP struct {
	Port           int
	User, Password string
	// Authority is the file that vouches for its certificate.
	Authority string
	// Inbox is a file with a Mail on each line, as JSON.
	Inbox string
}

// Mail is a received mail, as Python's email package reads it.
type Mail struct {
	// Sender and Recipients are those of the envelope.
	Sender              string
	Recipients          []string
	Headers             map[string][]string
	Body                string
	Encrypted, LoggedIn bool
}

// StartSMTP starts a server that lasts as long as the test. Its security is
// tls, starttls or none, and its login mechanism PLAIN or LOGIN.
func StartSMTP(t testing.TB, security, mechanism string) *SMTP {
	t.Helper()
	certificate := NewCertificate(t)
	s := &SMTP{User: "ann", Password: "pässword 1", Authority: certificate.Authority}
	s.Port = startTool(t, "aiosmtpd/bin/python", func(dir, port string) []string {
		s.Inbox = filepath.Join(dir, "inbox")
		return []string{"-X", "utf8", "-c", smtpScript, port, security, certificate.Certificate, certificate.Key, s.User, s.Password, mechanism, s.Inbox}
	})
	return s
}

// Take returns the mail that has arrived since the last call.
func (s *SMTP) Take(t testing.TB) (received []Mail) {
	t.Helper()
	lines, err := os.ReadFile(s.Inbox)
	if os.IsNotExist(err) {
		return nil
	}
	if err == nil {
		err = os.Remove(s.Inbox)
	}
	if err != nil {
		t.Fatal(err)
	}
	for line := range bytes.Lines(lines) {
		var mail Mail
		if err := json.Unmarshal(line, &mail); err != nil {
			t.Fatal(err)
		}
		received = append(received, mail)
	}
	return received
}
