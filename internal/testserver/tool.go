package testserver

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"syscall"
	"testing"
	"time"
)

// startTool runs a server from the tools folder for the length of the test, and
// returns its port once that is open. The server inherits no credentials.
func startTool(t testing.TB, program string, args func(dir, port string) []string, environ ...string) int {
	t.Helper()
	path := Installed(t, program)
	p, err := newProcess()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = errors.Join(p.stop(syscall.SIGKILL), p.remove()) })
	err = p.start(func() *exec.Cmd {
		cmd := p.command(path, args(p.dir, strconv.Itoa(p.port))...)
		cmd.Env = append([]string{"HOME=" + p.dir, "PATH=" + filepath.Dir(path) + string(os.PathListSeparator) + os.Getenv("PATH")}, environ...)
		return cmd
	}, p.accepts)
	if err != nil {
		t.Fatal(err)
	}
	return p.port
}

// accepts succeeds once the server's port is open, and stays so. A search for
// a free port, or a child forked during one, may listen there for a moment.
func (p *process) accepts(ctx context.Context) error {
	if err := p.knock(ctx); err != nil {
		return err
	}
	time.Sleep(100 * time.Millisecond)
	return p.knock(ctx)
}

func (p *process) knock(ctx context.Context) error {
	conn, err := new(net.Dialer).DialContext(ctx, "tcp", fmt.Sprint("127.0.0.1:", p.port))
	if err != nil {
		return err
	}
	return conn.Close()
}
