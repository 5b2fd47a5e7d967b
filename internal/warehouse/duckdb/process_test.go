package duckdb_test

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"testing"

	capi "github.com/duckdb/duckdb-go-bindings"

	"github.com/millrace/millrace/internal/warehouse"
	"github.com/millrace/millrace/internal/warehouse/duckdb"
)

// The test binary doubles as the other process, in one of these roles.
const (
	roleVariable = "DUCKDB_TEST_ROLE"
	asMillrace   = "millrace"
	asOutsider   = "outsider" // plain DuckDB
)

func TestMain(m *testing.M) {
	switch os.Getenv(roleVariable) {
	case asMillrace:
		fmt.Println(obey(os.Args[1]))
	case asOutsider:
		var db capi.Database
		fmt.Println(map[capi.State]string{capi.StateSuccess: "ok", capi.StateError: "failed"}[capi.Open(os.Args[1], &db)])
		_, _ = io.Copy(io.Discard, os.Stdin)
	default:
		os.Exit(m.Run())
	}
}

// obey opens the warehouse, runs each line of input, and closes it at the end.
func obey(path string) string {
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	w, err := duckdb.Open(ctx, at(path), create)
	if err != nil {
		return err.Error()
	}
	var conn warehouse.Conn
	conn, err = w.Connect(ctx)
	for lines := bufio.NewScanner(os.Stdin); err == nil; {
		fmt.Println("ok")
		if !lines.Scan() {
			break
		}
		switch line := lines.Text(); line {
		case "cancel":
			cancel()
		case "lock":
			_, err = conn.TryLock(ctx, "lock")
		default:
			_, err = conn.Exec(ctx, line)
		}
	}
	if err == nil {
		err = w.Close()
	}
	if err != nil {
		return err.Error()
	}
	return "ok"
}

type process struct {
	t      *testing.T
	cmd    *exec.Cmd
	input  io.WriteCloser
	output *bufio.Reader
}

// launch starts a process without waiting for it to open the file.
func launch(t *testing.T, role, path string) *process {
	t.Helper()
	p := &process{t: t, cmd: exec.Command(os.Args[0], path)}
	p.cmd.Env, p.cmd.Stderr = append(os.Environ(), roleVariable+"="+role), os.Stderr
	output, err := p.cmd.StdoutPipe()
	must(t, err)
	p.output = bufio.NewReader(output)
	p.input, err = p.cmd.StdinPipe()
	must(t, err)
	must(t, p.cmd.Start())
	t.Cleanup(p.kill)
	return p
}

func start(t *testing.T, role, path string) *process {
	t.Helper()
	p := launch(t, role, path)
	p.await()
	return p
}

func (p *process) await() {
	p.t.Helper()
	if line, err := p.output.ReadString('\n'); line != "ok\n" {
		p.t.Fatalf("the other process says %q, %v", strings.TrimSpace(line), err)
	}
}

func (p *process) send(line string) {
	p.t.Helper()
	_, err := fmt.Fprintln(p.input, line)
	must(p.t, err)
}

func (p *process) do(lines ...string) {
	p.t.Helper()
	for _, line := range lines {
		p.send(line)
		p.await()
	}
}

// leave makes the process start closing; await then waits for that to finish.
func (p *process) leave() { must(p.t, p.input.Close()) }

func (p *process) kill() {
	_ = p.cmd.Process.Kill() // it may have ended
	_ = p.cmd.Wait()
}
