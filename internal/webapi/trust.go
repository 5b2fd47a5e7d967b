package webapi

import (
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"net/http"
	"os"
)

// Trust makes the client and its Tokens take the authorities in a PEM file,
// besides the system's. It comes before the first request.
func (c *Client) Trust(file string) error {
	pem, err := os.ReadFile(file)
	if err != nil {
		return fmt.Errorf("%w; name a file of PEM certificates", err)
	}
	roots, err := x509.SystemCertPool()
	if err != nil {
		roots = x509.NewCertPool()
	}
	if !roots.AppendCertsFromPEM(pem) {
		return fmt.Errorf("%s holds no certificate; name a file of PEM certificates", file)
	}
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.TLSClientConfig = &tls.Config{RootCAs: roots, MinVersion: tls.VersionTLS12}
	trusting := *plainClient
	trusting.Transport = transport
	if c.web = &trusting; c.Tokens != nil {
		c.Tokens.web = c.web
	}
	return nil
}
