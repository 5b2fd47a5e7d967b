package harness

import (
	"net"
	"net/url"
	"sync"
	"testing"
	"time"
)

// Proxy stands between the program and one of a test's servers, on loopback, and
// cuts connections on cue.
type Proxy struct {
	// URL is the server's, by way of the proxy.
	URL    string
	server string
	work   sync.WaitGroup

	mu    sync.Mutex
	links map[*link]bool
	armed *Cut
	cuts  int
}

// Cut says how connections are lost.
type Cut struct {
	// After is how many more bytes pass, in either direction, so that the cut
	// falls within a message.
	After int
	// All takes every connection, and not only the one that carries the last byte.
	All bool
	// Linger is how long the server goes on believing in its client.
	Linger time.Duration
}

type link struct{ client, server net.Conn }

// NewProxy forwards to the server of a database's URL until the test ends.
func NewProxy(t testing.TB, database string) *Proxy {
	t.Helper()
	address, err := url.Parse(database)
	if err != nil {
		t.Fatal(err)
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	p := &Proxy{server: address.Host, links: map[*link]bool{}}
	address.Host = listener.Addr().String()
	p.URL = address.String()
	p.work.Go(func() { p.accept(listener) })
	t.Cleanup(func() {
		_ = listener.Close()
		p.work.Wait()
	})
	return p
}

// Arm makes a cut once enough has passed.
func (p *Proxy) Arm(cut Cut) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.armed = &cut
}

// Disarm withdraws a cut that is still to come, and returns how many were made
// since it was last called.
func (p *Proxy) Disarm() (cuts int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	cuts, p.cuts, p.armed = p.cuts, 0, nil
	return cuts
}

func (p *Proxy) accept(listener net.Listener) {
	for {
		client, err := listener.Accept()
		if err != nil {
			break
		}
		server, err := net.Dial("tcp", p.server)
		if err != nil {
			_ = client.Close()
			continue
		}
		l := &link{client, server}
		p.mu.Lock()
		p.links[l] = true
		p.mu.Unlock()
		p.work.Go(func() { p.forward(l, client, server) })
		p.work.Go(func() { p.forward(l, server, client) })
	}
	p.sever(nil, Cut{All: true})
}

func (p *Proxy) forward(l *link, from, to net.Conn) {
	buffer := make([]byte, 32<<10)
	for {
		n, err := from.Read(buffer)
		n, cut := p.admit(n)
		_, writeErr := to.Write(buffer[:n])
		if cut != nil {
			p.sever(l, *cut)
			return
		}
		if err != nil || writeErr != nil {
			p.sever(l, Cut{})
			return
		}
	}
}

// admit returns how many of n bytes may pass, and the cut that follows them.
func (p *Proxy) admit(n int) (int, *Cut) {
	p.mu.Lock()
	defer p.mu.Unlock()
	cut := p.armed
	if cut == nil {
		return n, nil
	}
	if n <= cut.After {
		cut.After -= n
		return n, nil
	}
	p.armed = nil
	p.cuts++
	return cut.After, cut
}

func (p *Proxy) sever(hit *link, cut Cut) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for l := range p.links {
		if l == hit || cut.All {
			delete(p.links, l)
			_ = l.client.Close()
			p.work.Go(func() {
				time.Sleep(cut.Linger)
				_ = l.server.Close()
			})
		}
	}
}
