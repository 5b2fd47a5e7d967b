package formats

import (
	"archive/zip"
	"bytes"
	"database/sql"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/millrace/millrace/internal/conform"
)

func (p project) rewrite(pattern, old, newer string) {
	p.T.Helper()
	paths, _ := filepath.Glob(filepath.Join(p.Dir, pattern))
	for _, path := range paths {
		contents, err := os.ReadFile(path)
		conform.Must(p.T, err)
		conform.Must(p.T, os.WriteFile(path, bytes.Replace(contents, []byte(old), []byte(newer), 1), 0o600))
	}
}

// inBooks raises a version from 1 to 2 within the text of one of the bookkeeping's columns.
func inBooks(table, column, version string) func(project) {
	return func(p project) {
		p.Run("sql", fmt.Sprintf("UPDATE _millrace.%s SET %s = replace(%[2]s, '%s', '%s')", table, column, version, strings.Replace(version, "1", "2", 1))).Require(0)
	}
}

func TestANewerFormatIsRefused(t *testing.T) {
	t.Parallel()
	const newerFile = "version: 2\nunheardOf: true"
	archive, err := zip.OpenReader("testdata/1.zip")
	conform.Must(t, err)
	t.Cleanup(func() { _ = archive.Close() })
	for name, c := range map[string]struct {
		age     func(project)
		command string
		status  int
	}{
		"project":     {func(p project) { p.rewrite("millrace.yaml", "version: 1", newerFile) }, "schedules", 2},
		"sync file":   {func(p project) { p.rewrite("shop.sync.yaml", "version: 1", newerFile) }, "sync shop.sync.yaml", 2},
		"test file":   {func(p project) { p.rewrite("build.test.yaml", "version: 1", newerFile) }, "test", 2},
		"job":         {func(p project) { p.rewrite("build.orch.yaml", `"1.0"`, `"2.0"`) }, "run build.orch.yaml", 2},
		"secrets":     {func(p project) { p.rewrite(".millrace/secrets/dev.json", `"version": 1`, `"version": 2`) }, "secret list", 2},
		"manifest":    {func(p project) { p.rewrite("lake/_millrace/*/*/*.json", `"format":1`, `"format":2`) }, "sync load.sync.yaml", 1},
		"bookkeeping": {func(p project) { p.Run("sql", "UPDATE _millrace.format SET version = 2").Require(0) }, "sync shop.sync.yaml", 1},
		"checkpoint":  {inBooks("syncs", "state", `v\":1`), "sync load.sync.yaml", 1},
		"bookmark":    {inBooks("tables", "record", `v\":1`), "sync shop.sync.yaml", 1},
		"history": {func(p project) {
			db, err := sql.Open("sqlite", filepath.Join(p.Dir, ".millrace", "history.db"))
			conform.Must(p.T, err)
			defer db.Close()
			_, err = db.ExecContext(p.T.Context(), "INSERT INTO migrations VALUES (999)")
			conform.Must(p.T, err)
		}, "history", 2},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := newProject(t, archive)
			c.age(p)
			if outcome := p.Run(strings.Fields(c.command)...); outcome.Status != c.status || !strings.Contains(outcome.Stdout+outcome.Stderr, "upgrade") {
				t.Errorf("it should ask for an upgrade, but %s", outcome)
			}
		})
	}
}
