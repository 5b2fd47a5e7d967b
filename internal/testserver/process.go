// Package testserver starts throw-away database servers for tests and the
// benchmark. Each listens on a free loopback port, and goes away with its data
// when the process that started it ends, however that ends.
//
// A server that is not installed fails the test; scripts/test installs them.
package testserver

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strconv"
	"syscall"
	"time"
)

const startTimeout = 2 * time.Minute

// watchdog reads the id of the running server, if any, a line at a time. Its
// input ends when we do, and then it stops that server and removes the folder.
const watchdog = `
while read -r line; do pid=$line; done
if [ -n "$pid" ] && kill -QUIT "$pid"; then
	for _ in $(seq 50); do kill -0 "$pid" || break; sleep 0.1; done
fi
rm -rf "$1"`

// process is one server program with its folder and port, whatever its vendor.
type process struct {
	dir  string
	port int
	user *syscall.Credential // nil to run as ourselves

	watchdog *exec.Cmd
	lifeline io.WriteCloser
	running  *exec.Cmd
	exited   chan struct{}
}

func newProcess() (p *process, err error) {
	p = &process{}
	if p.dir, err = os.MkdirTemp("", "millrace-server-"); err != nil {
		return nil, err
	}
	p.watchdog = exec.Command("sh", "-c", watchdog, "watchdog", p.dir)
	p.watchdog.SysProcAttr = &syscall.SysProcAttr{Setpgid: true} // so as to outlive Ctrl-C
	if p.lifeline, err = p.watchdog.StdinPipe(); err != nil {
		return nil, err
	}
	if err := p.watchdog.Start(); err != nil {
		return nil, err
	}
	if err := p.dropRoot("nobody"); err != nil {
		return nil, errors.Join(err, p.remove())
	}
	return p, nil
}

// dropRoot hands the folder to a user that servers agree to run as.
func (p *process) dropRoot(name string) error {
	if os.Geteuid() != 0 {
		return nil
	}
	account, err := user.Lookup(name)
	if err != nil {
		return err
	}
	uid, uidErr := strconv.Atoi(account.Uid)
	gid, gidErr := strconv.Atoi(account.Gid)
	p.user = &syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}
	return errors.Join(uidErr, gidErr, os.Chown(p.dir, uid, gid))
}

func (p *process) command(program string, args ...string) *exec.Cmd {
	cmd := exec.Command(program, args...)
	cmd.Dir = p.dir
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Credential: p.user}
	return cmd
}

// start runs the server until ready succeeds. The first start picks the port,
// and picks again if another program takes it first; restarts keep it.
func (p *process) start(command func() *exec.Cmd, ready func(context.Context) error) (err error) {
	if p.running != nil {
		return errors.New("the server is running already")
	}
	if p.port != 0 {
		return p.launch(command(), ready)
	}
	for range 3 {
		if p.port, err = freePort(); err != nil {
			return err
		}
		if err = p.launch(command(), ready); err == nil {
			break
		}
	}
	return err
}

func (p *process) launch(cmd *exec.Cmd, ready func(context.Context) error) error {
	log, err := os.OpenFile(p.logPath(), os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	defer log.Close()
	cmd.Stdout, cmd.Stderr = log, log
	if err := cmd.Start(); err != nil {
		return err
	}
	exited := make(chan struct{})
	p.running, p.exited = cmd, exited
	go func() {
		_ = cmd.Wait() // the log says more than the status
		close(exited)
	}()
	if _, err := fmt.Fprintln(p.lifeline, cmd.Process.Pid); err != nil {
		return errors.Join(err, p.stop(syscall.SIGQUIT))
	}
	ctx, cancel := context.WithTimeout(context.Background(), startTimeout)
	defer cancel()
	for {
		if err = ready(ctx); err == nil {
			return nil
		}
		select {
		case <-time.After(20 * time.Millisecond):
			continue
		case <-exited:
		case <-ctx.Done():
		}
		return errors.Join(fmt.Errorf("%s did not start: %w\n%s", cmd.Path, err, p.log()), p.stop(syscall.SIGQUIT))
	}
}

// stop signals the server, if it runs, and waits for its end.
func (p *process) stop(signal os.Signal) error {
	if p.running == nil {
		return nil
	}
	if err := p.running.Process.Signal(signal); err != nil && !errors.Is(err, os.ErrProcessDone) {
		return err
	}
	<-p.exited
	p.running = nil
	_, err := fmt.Fprintln(p.lifeline)
	return err
}

func (p *process) remove() error {
	return errors.Join(p.stop(syscall.SIGQUIT), p.lifeline.Close(), p.watchdog.Wait())
}

func (p *process) dataDir() string { return filepath.Join(p.dir, "data") }

func (p *process) logPath() string { return filepath.Join(p.dir, "log") }

func (p *process) log() string {
	text, err := os.ReadFile(p.logPath())
	if err != nil {
		return err.Error()
	}
	return string(text)
}

func freePort() (int, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return 0, err
	}
	return listener.Addr().(*net.TCPAddr).Port, listener.Close()
}
