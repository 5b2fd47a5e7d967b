package server

import (
	"crypto/tls"
	"os"
	"sync"
	"time"

	"github.com/millrace/millrace/internal/fault"
)

// KeyPair is a TLS certificate and its key, read again when their files change, so that a renewal needs no restart.
type KeyPair struct {
	files [2]string

	mu      sync.Mutex
	current *tls.Certificate
	changed [2]time.Time
}

// LoadKeyPair reads two PEM files.
func LoadKeyPair(certificate, key string) (*KeyPair, error) {
	p := &KeyPair{files: [2]string{certificate, key}}
	if err := p.refresh(); err != nil {
		return nil, fault.Usagef("cannot use the TLS certificate: %w; --tls-cert and --tls-key take PEM files that belong together", err)
	}
	return p, nil
}

func (p *KeyPair) refresh() error {
	var changed [2]time.Time
	for i, file := range p.files {
		info, err := os.Stat(file)
		if err != nil {
			return err
		}
		changed[i] = info.ModTime()
	}
	if p.current != nil && changed == p.changed {
		return nil
	}
	pair, err := tls.LoadX509KeyPair(p.files[0], p.files[1])
	if err == nil {
		p.current, p.changed = &pair, changed
	}
	return err
}

// Certificate is for tls.Config's GetCertificate.
func (p *KeyPair) Certificate(*tls.ClientHelloInfo) (*tls.Certificate, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	_ = p.refresh() // halfway through a renewal, the last good pair serves
	return p.current, nil
}

// Names gives the hosts that the certificate is for.
func (p *KeyPair) Names() []string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.current.Leaf.DNSNames
}
