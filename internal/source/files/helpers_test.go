package files_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/millrace/millrace/internal/change"
	"github.com/millrace/millrace/internal/cloud"
	"github.com/millrace/millrace/internal/fileset"
	"github.com/millrace/millrace/internal/source"
	"github.com/millrace/millrace/internal/source/files"
)

func write(t testing.TB, path, contents string) string {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o750); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(contents), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func open(t testing.TB, set fileset.Set) source.Tracked {
	t.Helper()
	at, err := set.Endpoint("/")
	if err != nil {
		t.Fatal(err)
	}
	opened, err := files.Opener(func(cloud.Credentials) cloud.Client { return cloud.Refusing{Err: cloud.ErrLite} })(t.Context(), at)
	if err != nil {
		t.Fatal(err)
	}
	return opened.(source.Tracked)
}

func all(change.Name) bool { return true }

// prepare gives the first table and all its rows, yet to be read.
func prepare(t testing.TB, s source.Tracked, mode string) (change.Table, source.Delta, error) {
	t.Helper()
	ask := source.Ask{Mode: mode}
	s.Recall(nil, func(change.Name) source.Ask { return ask })
	tables, err := s.Discover(t.Context(), all)
	if err != nil {
		return change.Table{}, source.Delta{}, err
	}
	snapshot, err := s.Snapshot(t.Context(), 1)
	if err != nil {
		t.Fatal(err)
	}
	delta, err := snapshot.(source.Tracker).Since(t.Context(), tables[0], ask)
	return tables[0], delta, err
}

// show prints the columns, and then each row, on a line. NULL is ~.
func show(t testing.TB, table change.Table, delta source.Delta) (string, error) {
	t.Helper()
	var out strings.Builder
	for _, c := range table.Columns {
		fmt.Fprintf(&out, "%s %s|", c.Name, c.Type)
	}
	for _, part := range delta.Parts {
		err := part(t.Context(), func(rows change.Rows) error {
			for row := range rows.Len() {
				out.WriteString("\n")
				for _, v := range rows {
					out.WriteString(map[change.State]string{change.Value: v.Text(row), change.Null: "~", change.Outlier: "OUTLIER"}[v.States[row]] + "|")
				}
			}
			return nil
		})
		if err != nil {
			return "", err
		}
	}
	return out.String(), nil
}

// read shows the table of one file, and its notes.
func read(t testing.TB, name, contents string, set fileset.Set) (rows, notes string, err error) {
	t.Helper()
	set.Path = write(t, filepath.Join(t.TempDir(), name), contents)
	table, delta, err := prepare(t, open(t, set), "full")
	if err == nil {
		rows, err = show(t, table, delta)
	}
	return rows, strings.Join(delta.Notes, "\n"), err
}
