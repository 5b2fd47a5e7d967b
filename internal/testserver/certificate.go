package testserver

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"errors"
	"testing"
	"time"
)

// Certificate is a server's certificate for the name localhost, and not for its
// address, from an authority of its own. The fields are files that servers can read.
type Certificate struct{ Authority, Certificate, Key string }

// NewCertificate makes a certificate that lasts as long as the test.
func NewCertificate(t testing.TB) Certificate {
	t.Helper()
	folder, err := newProcess()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = folder.remove() })
	from, until := time.Now().Add(-time.Hour), time.Now().Add(24*time.Hour)
	authority := &x509.Certificate{
		Subject: pkix.Name{CommonName: "test authority"}, NotBefore: from, NotAfter: until,
		IsCA: true, BasicConstraintsValid: true, KeyUsage: x509.KeyUsageCertSign,
	}
	server := &x509.Certificate{Subject: pkix.Name{CommonName: "localhost"}, DNSNames: []string{"localhost"}, NotBefore: from, NotAfter: until}
	authorityKey, err1 := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	serverKey, err2 := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err := errors.Join(err1, err2); err != nil {
		t.Fatal(err)
	}
	write := func(name, kind string) func([]byte, error) string {
		return func(der []byte, err error) string {
			if err != nil {
				t.Fatal(err)
			}
			return folder.write(t, name, pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der}))
		}
	}
	return Certificate{
		Authority:   write("ca.pem", "CERTIFICATE")(x509.CreateCertificate(rand.Reader, authority, authority, authorityKey.Public(), authorityKey)),
		Certificate: write("server.pem", "CERTIFICATE")(x509.CreateCertificate(rand.Reader, server, authority, serverKey.Public(), authorityKey)),
		Key:         write("server.key", "PRIVATE KEY")(x509.MarshalPKCS8PrivateKey(serverKey)),
	}
}
