// Package serve tests the built program as a server, and as its agent.
package serve

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/millrace/millrace/e2e/harness"
)

func TestMain(m *testing.M) { os.Exit(harness.Main(m)) }

// script is a job of one step in Bash.
func script(text string) string {
	return fmt.Sprintf("pipeline: {components: {Step: {type: bash-script, parameters: {script: %q}}}}", text)
}

// statement is a job of one step in SQL.
func statement(text string) string {
	return fmt.Sprintf("pipeline: {components: {Step: {type: sql-executor, parameters: {sqlScript: %q}}}}", text)
}

// awaitRows waits until a query of the project's warehouse gives some CSV, less its header.
func awaitRows(p *harness.Project, while *harness.Process, query, want string, flags ...string) {
	p.T.Helper()
	while.Await(func() error {
		outcome := p.Run(append([]string{"sql", query, "--format", "csv"}, flags...)...)
		if _, got, _ := strings.Cut(strings.TrimSpace(outcome.Stdout), "\n"); got != want {
			return fmt.Errorf("want %q, but %s", want, outcome)
		}
		return nil
	})
}

// is matches the runs of a schedule with a status, and with some text in their message.
func is(schedule, status, message string) func(harness.Run) bool {
	return func(r harness.Run) bool {
		return r.Schedule == schedule && r.Status == status && strings.Contains(r.Message, message)
	}
}

// after matches only the runs that are newer than one.
func after(earlier harness.Run, wanted func(harness.Run) bool) func(harness.Run) bool {
	return func(r harness.Run) bool { return r.ID > earlier.ID && wanted(r) }
}

const runsSync = "pipeline: {components: {Step: {type: run-sync, parameters: {sync: a.sync.yaml}}}}"

func remove(p *harness.Project, path string) {
	p.T.Helper()
	if err := os.RemoveAll(filepath.Join(p.Dir, path)); err != nil {
		p.T.Fatal(err)
	}
}
