// Package tunnel dials a database, directly or through the SSH bastion that its
// URL names. A bastion's host key is always checked.
package tunnel

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/url"
	"os"
	"strings"
	"sync"
	"syscall"
	"time"

	"golang.org/x/crypto/ssh"

	"github.com/millrace/millrace/internal/endpoint"
	"github.com/millrace/millrace/internal/fault"
)

const (
	connectTimeout = 10 * time.Second
	keepAliveEvery = 15 * time.Second
)

// ErrBastion marks an error that is about the bastion, and is complete as it is.
var ErrBastion = errors.New("SSH bastion")

// Tunnel makes connections. It is safe for concurrent use.
type Tunnel struct {
	dialer net.Dialer
	// bastion is nil for direct connections.
	bastion *bastion

	mu      sync.Mutex
	client  *ssh.Client
	workers sync.WaitGroup
}

// Open reads an endpoint's ssh options, and returns the endpoint without them.
// It connects to nothing yet.
func Open(at endpoint.Endpoint) (*Tunnel, endpoint.Endpoint, error) {
	t := &Tunnel{dialer: net.Dialer{Timeout: connectTimeout, KeepAlive: keepAliveEvery}}
	options, rest := url.Values{}, at.URL.Query()
	for name, values := range rest {
		if name == "ssh" || strings.HasPrefix(name, "ssh_") {
			options[name] = values
			rest.Del(name)
		}
	}
	if len(options) == 0 {
		return t, at, nil
	}
	var err error
	t.bastion, err = readBastion(at, options)
	plain := *at.URL
	plain.RawQuery, at.URL = rest.Encode(), &plain
	return t, at, err
}

// IsDirect reports whether host names are resolved here, not by a bastion.
func (t *Tunnel) IsDirect() bool { return t.bastion == nil }

// DialContext is net.Dialer's, by way of the bastion if there is one.
func (t *Tunnel) DialContext(ctx context.Context, network, address string) (net.Conn, error) {
	if t.IsDirect() {
		return t.dialer.DialContext(ctx, network, address)
	}
	client, err := t.connect(ctx)
	if err != nil {
		return nil, err
	}
	remote, err := client.DialContext(ctx, network, address)
	if err != nil {
		return nil, fault.Transient(fmt.Errorf("%w %s cannot reach %s: %w; check the host and port as the bastion sees them", ErrBastion, t.bastion.address, address, err))
	}
	return t.bridge(remote)
}

func (t *Tunnel) connect(ctx context.Context) (*ssh.Client, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.client != nil {
		return t.client, nil
	}
	client, err := t.bastion.connect(ctx, &t.dialer)
	if err != nil {
		return nil, err
	}
	t.client = client
	ended := make(chan struct{})
	t.workers.Go(func() { keepAlive(client, ended) })
	t.workers.Go(func() {
		_ = client.Wait() // however it ended, the next dial connects again
		close(ended)
		t.mu.Lock()
		defer t.mu.Unlock()
		t.client = nil
	})
	return client, nil
}

// keepAlive closes a client whose bastion has stopped answering.
func keepAlive(client *ssh.Client, ended <-chan struct{}) {
	for {
		select {
		case <-ended:
			return
		case <-time.After(keepAliveEvery):
			patience := time.AfterFunc(4*keepAliveEvery, func() { _ = client.Close() })
			_, _, _ = client.SendRequest("keepalive@openssh.com", true, nil) // any answer will do
			patience.Stop()
		}
	}
}

// bridge puts a socket in front of an SSH channel, since drivers need deadlines
// and a channel has none.
func (t *Tunnel) bridge(remote net.Conn) (net.Conn, error) {
	near, far, err := socketPair()
	if err != nil {
		return nil, errors.Join(err, remote.Close())
	}
	pump := func(to, from net.Conn) {
		_, _ = io.Copy(to, from) // the driver sees the end, whatever caused it
		_, _ = far.Close(), remote.Close()
	}
	t.workers.Go(func() { pump(remote, far) })
	t.workers.Go(func() { pump(far, remote) })
	return near, nil
}

func socketPair() (near, far net.Conn, err error) {
	pair, err := syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_STREAM, 0)
	if err != nil {
		return nil, nil, err
	}
	wrap := func(fd int) (net.Conn, error) {
		file := os.NewFile(uintptr(fd), "tunnel")
		defer file.Close()
		return net.FileConn(file)
	}
	near, nearErr := wrap(pair[0])
	far, farErr := wrap(pair[1])
	return near, far, errors.Join(nearErr, farErr)
}

// Close ends the connections that run through the bastion.
func (t *Tunnel) Close() error {
	t.mu.Lock()
	if t.client != nil {
		_ = t.client.Close() // it may have ended already
	}
	t.mu.Unlock()
	t.workers.Wait()
	return nil
}
