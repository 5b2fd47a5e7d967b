package main

import (
	"bytes"
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/millrace/millrace/internal/cli"
)

// shell runs commands in a working directory of its own, as a user would.
type shell struct {
	*testing.T
	dir       string
	variables map[string]string
	stdin     string
}

type output struct {
	status         int
	stdout, stderr string
}

func newShell(t *testing.T) *shell {
	t.Parallel()
	return &shell{T: t, dir: t.TempDir(), variables: map[string]string{}}
}

func (sh *shell) runContext(ctx context.Context, args ...string) output {
	var stdout, stderr bytes.Buffer
	status := cli.Run(ctx, catalog(), cli.Process{
		Program: "millrace", Args: args, Dir: sh.dir, Stdin: strings.NewReader(sh.stdin), Stdout: &stdout, Stderr: &stderr,
		LookupEnv: func(name string) (string, bool) {
			value, found := sh.variables[name]
			return value, found
		},
	})
	return output{status, stdout.String(), stderr.String()}
}

// run runs a command that must end with the given exit status.
func (sh *shell) run(status int, args ...string) output {
	sh.Helper()
	ctx, cancel := context.WithTimeout(sh.Context(), 5*time.Minute) // a command that never ends must not hold up the suite
	defer cancel()
	out := sh.runContext(ctx, args...)
	if out.status != status {
		sh.Fatalf("%q: exit status %d, want %d\n%s%s", args, out.status, status, out.stdout, out.stderr)
	}
	return out
}

// runJSON runs a command with --json, and decodes its one document.
func (sh *shell) runJSON(status int, into any, args ...string) {
	sh.Helper()
	out := sh.run(status, append(slices.Clone(args), "--json")...)
	if err := json.Unmarshal([]byte(out.stdout), into); err != nil {
		sh.Fatalf("%q: %v in\n%s", args, err, out.stdout)
	}
}

// paste runs a command that Millrace has printed, with the system's shell
// splitting its words.
func (sh *shell) paste(line string) {
	sh.Helper()
	words, err := exec.CommandContext(sh.Context(), "sh", "-c", `printf '%s\0' `+line).Output()
	if err != nil {
		sh.Fatalf("%s: %v", line, err)
	}
	sh.run(0, strings.Split(strings.TrimSuffix(string(words), "\x00"), "\x00")[1:]...)
}

// suggestions are the commands in a text.
func suggestions(text string) (commands []string) {
	for line := range strings.Lines(text) {
		if strings.HasPrefix(line, "  millrace ") {
			commands = append(commands, strings.TrimSpace(line))
		}
	}
	return commands
}

// expectRows checks a query's rows, as CSV without the heading.
func (sh *shell) expectRows(want string, sqlArgs ...string) {
	sh.Helper()
	_, got, _ := strings.Cut(sh.run(0, append([]string{"sql", "--format", "csv"}, sqlArgs...)...).stdout, "\n")
	if got = strings.TrimSuffix(got, "\n"); got != want {
		sh.Errorf("%q:\ngot  %q\nwant %q", sqlArgs, got, want)
	}
}

func (sh *shell) expectText(text string, parts ...string) {
	sh.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			sh.Errorf("no %q in\n%s", part, text)
		}
	}
}

func (sh *shell) write(name, contents string) {
	sh.Helper()
	path := filepath.Join(sh.dir, name)
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o750), os.WriteFile(path, []byte(contents), 0o600)); err != nil {
		sh.Fatal(err)
	}
}

// files lists everything in the working directory.
func (sh *shell) files() (names []string) {
	_ = fs.WalkDir(os.DirFS(sh.dir), ".", func(name string, _ fs.DirEntry, err error) error {
		names = append(names, name)
		return err
	})
	return names[1:]
}

// sqlite runs a script in a SQLite file, and returns the database.
func (sh *shell) sqlite(name, script string) *sql.DB {
	sh.Helper()
	db, err := sql.Open("sqlite", filepath.Join(sh.dir, name))
	if err == nil {
		sh.Cleanup(func() { _ = db.Close() })
		_, err = db.Exec(script)
	}
	if err != nil {
		sh.Fatal(err)
	}
	return db
}
