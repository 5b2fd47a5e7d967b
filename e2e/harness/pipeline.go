package harness

import (
	"cmp"
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

const syncFile = "test.sync.yaml"

// Pipeline is a sync between a test's own source and target. Its methods fail
// that test on any error.
type Pipeline struct {
	T      testing.TB
	Source Source
	Target Target
	// Settings are the keys of the sync file, which each command gets anew.
	Settings map[string]any
	// Skip names the source's tables that are not to be compared.
	Skip func(table string) bool
	// Writer, if set, is the sync that writes the change files which this one loads.
	Writer       *Pipeline
	dir, program string
}

// NewPipeline prepares a sync of all tables in mode cdc.
func NewPipeline(t testing.TB, source Source, target Target) *Pipeline {
	return &Pipeline{T: t, Source: source, Target: target, dir: t.TempDir(), Settings: map[string]any{
		"type": "sync", "from": source.URL(), "to": target.URL(), "mode": "cdc", "interval": "1s",
	}}
}

// Through puts change files between source and target. Sync and Follow then run both syncs.
func (p *Pipeline) Through(lake string) *Pipeline {
	p.Writer = &Pipeline{T: p.T, Source: p.Source, Settings: maps.Clone(p.Settings), dir: p.T.TempDir()}
	p.Writer.Settings["to"], p.Writer.Settings["flushEvery"] = lake, "200ms"
	p.Settings["from"], p.Settings["interval"] = lake, "200ms"
	return p
}

// WithClouds gives the commands a millrace.yaml, and the program that has the clouds' libraries.
func (p *Pipeline) WithClouds(project string) {
	p.T.Helper()
	var err error
	if p.program, err = fullBinary(); err == nil {
		err = os.WriteFile(filepath.Join(p.dir, "millrace.yaml"), []byte(project), 0o600)
	}
	if err != nil {
		p.T.Fatal(err)
	}
}

// Start starts a command that takes a sync, such as sync or status.
func (p *Pipeline) Start(command string, flags ...string) *Process {
	p.T.Helper()
	settings, err := json.Marshal(p.Settings) // JSON is YAML
	if err != nil {
		p.T.Fatal(err)
	}
	// An earlier command may be reading the file at this moment.
	path := filepath.Join(p.dir, syncFile)
	if err = os.WriteFile(path+".new", settings, 0o600); err == nil {
		err = os.Rename(path+".new", path)
	}
	if err != nil {
		p.T.Fatal(err)
	}
	cmd := Millrace(p.dir, append([]string{command, syncFile, "--json"}, flags...)...)
	cmd.Path = cmp.Or(p.program, cmd.Path)
	process := Start(p.T, cmd)
	if p.Target != nil {
		p.Target.WrittenBy(process)
	}
	return process
}

// Run runs such a command to its end.
func (p *Pipeline) Run(command string, flags ...string) Outcome {
	p.T.Helper()
	return p.Start(command, flags...).Wait()
}

// Sync catches up, and requires success and a replica equal to the source. The
// outcome is that of the sync which reads the source.
func (p *Pipeline) Sync() Outcome {
	p.T.Helper()
	outcome := cmp.Or(p.Writer, p).Run("sync").Require(0)
	last := outcome
	if p.Writer != nil {
		last = p.Run("sync").Require(0)
	}
	if err := p.Compare(); err != nil {
		p.T.Fatalf("%v\nafter %s", err, last)
	}
	return outcome
}

// Compare returns how the replica differs from the source.
func (p *Pipeline) Compare() error { return Compare(p.Source, p.Target, p.Skip) }

// Follower is a running sync --follow.
type Follower struct {
	*Process
	pipeline *Pipeline
	writer   *Process
}

// Follow starts to follow, and returns when the replica equals the source.
func (p *Pipeline) Follow() Follower {
	p.T.Helper()
	f := Follower{pipeline: p}
	if p.Writer != nil {
		f.writer = p.Writer.Start("sync", "--follow")
	}
	f.Process = p.Start("sync", "--follow")
	f.AwaitEqual()
	return f
}

// AwaitEqual waits until the replica equals the source.
func (f Follower) AwaitEqual() {
	f.t.Helper()
	f.Await(f.pipeline.Compare)
}

// Finish waits for an equal replica, and requires a clean stop on SIGTERM.
func (f Follower) Finish() Outcome {
	f.t.Helper()
	f.AwaitEqual()
	outcome := f.Stop(syscall.SIGTERM).Require(0)
	if f.writer != nil {
		return f.writer.Stop(syscall.SIGTERM).Require(0)
	}
	return outcome
}

// RequireRows requires a query of the target to give these rows, each with its
// fields joined by |.
func (p *Pipeline) RequireRows(query string, want ...string) {
	p.T.Helper()
	rows, err := p.Target.Query(query)
	if err != nil {
		p.T.Fatal(err)
	}
	var got []string
	for _, row := range rows {
		got = append(got, strings.Join(row, "|"))
	}
	if got, want := strings.Join(got, "\n"), strings.Join(want, "\n"); got != want {
		p.T.Fatalf("%s gives\n%s\nwant\n%s", query, got, want)
	}
}
