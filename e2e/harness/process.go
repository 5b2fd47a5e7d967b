package harness

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"
)

// Process is a running program. It ends with the test at the latest.
type Process struct {
	t              testing.TB
	command        *exec.Cmd
	stdout, stderr transcript
	ended          chan struct{}
}

// transcript may be read while it is written.
type transcript struct {
	mu   sync.Mutex
	text strings.Builder
}

func (o *transcript) Write(p []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.text.Write(p)
}

func (o *transcript) String() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.text.String()
}

// Millrace prepares the program under test to run in a folder.
func Millrace(dir string, args ...string) *exec.Cmd {
	command := exec.Command(binary, args...)
	command.Dir = dir
	return command
}

// Start starts a program.
func Start(t testing.TB, command *exec.Cmd) *Process {
	t.Helper()
	p := &Process{t: t, command: command, ended: make(chan struct{})}
	command.Stdout, command.Stderr = &p.stdout, &p.stderr
	if err := command.Start(); err != nil {
		t.Fatal(err)
	}
	go func() {
		_ = command.Wait() // Outcome has the status
		close(p.ended)
	}()
	t.Cleanup(func() {
		if p.Running() {
			t.Logf("killed at the end of the test: %s", p.Stop(syscall.SIGKILL))
		}
	})
	return p
}

// Running reports whether the program has yet to end.
func (p *Process) Running() bool {
	select {
	case <-p.ended:
		return false
	default:
		return true
	}
}

// Ended is closed when the program has ended.
func (p *Process) Ended() <-chan struct{} { return p.ended }

// Await waits for a condition that only this program can bring about.
func (p *Process) Await(condition func() error) {
	p.t.Helper()
	Await(p.t, func() error {
		p.t.Helper()
		running := p.Running()
		err := condition()
		if err != nil && !running {
			p.t.Fatalf("%v, and the program has ended: %s", err, p.Wait())
		}
		return err
	})
}

// Stderr is what the program has printed there so far.
func (p *Process) Stderr() string { return p.stderr.String() }

// AwaitMessage waits for some text on standard error.
func (p *Process) AwaitMessage(text string) {
	p.t.Helper()
	p.Await(func() error {
		if !strings.Contains(p.stderr.String(), text) {
			return fmt.Errorf("no message has %q", text)
		}
		return nil
	})
}

// Signal signals the program, if it still runs.
func (p *Process) Signal(signal os.Signal) { _ = p.command.Process.Signal(signal) }

// Stop is Signal and Wait.
func (p *Process) Stop(signal os.Signal) Outcome {
	p.t.Helper()
	p.Signal(signal)
	return p.Wait()
}

// Wait waits for the program's end. Whatever its status, it must not have crashed.
func (p *Process) Wait() Outcome {
	p.t.Helper()
	select {
	case <-p.ended:
	case <-time.After(patience):
		_ = p.command.Process.Signal(syscall.SIGQUIT) // which prints where it hangs
		<-p.ended
	}
	o := Outcome{t: p.t, Args: p.command.Args[1:], Status: p.command.ProcessState.ExitCode(), Stdout: p.stdout.String(), Stderr: p.stderr.String()}
	if strings.Contains(o.Stderr, "\ngoroutine ") {
		p.t.Fatalf("the program crashed or hung: %s", o)
	}
	return o
}

// Outcome is how a program ended. Status is Killed if a signal ended it.
type Outcome struct {
	t              testing.TB
	Args           []string
	Status         int
	Stdout, Stderr string
}

// Killed is the status of a program that a signal ended.
const Killed = -1

func (o Outcome) String() string {
	return fmt.Sprintf("%.300q gave status %d\n%.10000s\n%.1500s", o.Args, o.Status, o.Stderr, o.Stdout)
}

// Require fails the test unless the status is as given, and standard error has
// each of the messages.
func (o Outcome) Require(status int, messages ...string) Outcome {
	o.t.Helper()
	if o.Status != status {
		o.t.Fatalf("want status %d, but %s", status, o)
	}
	for _, message := range messages {
		if !strings.Contains(o.Stderr, message) {
			o.t.Fatalf("want a message with %q, but %s", message, o)
		}
	}
	return o
}

// TableReport is what sync --json says of a table.
type TableReport struct {
	Name, Target, Mode, Status, Message string
	Emitted, Committed, Rejected        int64
}

// Recopied reports whether the run had to copy the table again.
func (r TableReport) Recopied() bool { return strings.HasPrefix(r.Message, "copied again") }

// Tables reads the report of sync --json, by qualified name.
func (o Outcome) Tables() map[string]TableReport {
	o.t.Helper()
	var report struct{ Tables []TableReport }
	if err := json.Unmarshal([]byte(o.Stdout), &report); err != nil {
		o.t.Fatalf("%v: %s", err, o)
	}
	tables := map[string]TableReport{}
	for _, table := range report.Tables {
		tables[table.Name] = table
	}
	return tables
}
