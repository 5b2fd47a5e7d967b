package harness

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

// Project is a project's folder. Its methods fail the test on any error.
type Project struct {
	T   testing.TB
	Dir string
	// Env is added to the environment of each command.
	Env     []string
	program string
}

// NewProject writes files, by their paths, into a new folder.
func NewProject(t testing.TB, files map[string]string) *Project {
	t.Helper()
	p := &Project{T: t, Dir: t.TempDir()}
	for name, text := range files {
		p.Write(name, text)
	}
	return p
}

// WithClouds has commands run by the program that has the clouds' libraries.
func (p *Project) WithClouds() *Project {
	p.T.Helper()
	var err error
	if p.program, err = fullBinary(); err != nil {
		p.T.Fatal(err)
	}
	return p
}

// Write makes or replaces a file in one step.
func (p *Project) Write(name, text string) {
	p.T.Helper()
	path := filepath.Join(p.Dir, name)
	if err := cmp.Or(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path+".new", []byte(text), 0o600), os.Rename(path+".new", path)); err != nil {
		p.T.Fatal(err)
	}
}

func (p *Project) command(args []string) *exec.Cmd {
	command := Millrace(p.Dir, args...)
	command.Path, command.Env = cmp.Or(p.program, command.Path), append(os.Environ(), p.Env...)
	return command
}

// Start starts a command in the project.
func (p *Project) Start(args ...string) *Process {
	p.T.Helper()
	return Start(p.T, p.command(args))
}

// RunWith is Run with some standard input.
func (p *Project) RunWith(input string, args ...string) Outcome {
	p.T.Helper()
	command := p.command(args)
	command.Stdin = strings.NewReader(input)
	return Start(p.T, command).Wait()
}

// Run runs a command to its end.
func (p *Project) Run(args ...string) Outcome {
	p.T.Helper()
	return p.Start(args...).Wait()
}

// JSON reads the document of a command that must succeed.
func (p *Project) JSON(document any, args ...string) {
	p.T.Helper()
	if err := json.Unmarshal([]byte(p.Run(append(args, "--json")...).Require(0).Stdout), document); err != nil {
		p.T.Fatal(err)
	}
}

// Run is one that millrace history lists.
type Run struct {
	ID, ResumedFrom, Rows                                         int64
	Kind, Job, Environment, Status, Message, Commit, Cause, Agent string
	Schedule, LaunchedBy                                          string
	Attempt                                                       int
	Tick, Started, Finished                                       time.Time
}

// Runs lists all that the flags of millrace history select, newest first.
func (p *Project) Runs(flags ...string) []Run {
	p.T.Helper()
	var listed struct{ Runs []Run }
	p.JSON(&listed, append([]string{"history", "--limit", "0"}, flags...)...)
	return listed.Runs
}

// AwaitRun waits for a run that is as wanted, and gives the newest such.
func (p *Project) AwaitRun(while *Process, wanted func(Run) bool) (found Run) {
	p.T.Helper()
	while.Await(func() error {
		runs := p.Runs()
		for _, found = range runs {
			if wanted(found) {
				return nil
			}
		}
		return fmt.Errorf("no run is as wanted among %+v", runs[:min(len(runs), 5)])
	})
	return found
}
