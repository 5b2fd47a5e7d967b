// Package backup saves what a project keeps outside Git into one ZIP file, while
// it is in use, and puts it back. Restoring moves aside whatever it replaces.
package backup

import (
	"archive/zip"
	"cmp"
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/millrace/millrace/internal/dialect"
	"github.com/millrace/millrace/internal/endpoint"
	"github.com/millrace/millrace/internal/fault"
	"github.com/millrace/millrace/internal/project"
	"github.com/millrace/millrace/internal/store"
	"github.com/millrace/millrace/internal/warehouse"
)

// Part is a kind of state. Each is a folder in the file.
type Part string

// The parts.
const (
	History    Part = "history"
	Secrets    Part = "secrets"
	Warehouses Part = "warehouses"
)

// All lists them.
var All = []Part{History, Secrets, Warehouses}

// Manifest describes a backup. It is in the file, and is printed by --json.
type Manifest struct {
	Version int       `json:"version"`
	Project string    `json:"project"`
	Created time.Time `json:"created"`
	Parts   []Part    `json:"parts"`
	// Environments are those whose warehouses it has.
	Environments []string `json:"environments"`
}

const (
	version      = 1
	manifestFile = "manifest.json"
	historyFile  = "history/history.db"
	// mainDatabase starts the names of a warehouse's files, as its path does on the disk.
	mainDatabase = "warehouse"
)

// State says where a project's is.
type State struct {
	Project *project.Project
	Store   endpoint.Endpoint
	// Embedded has the DuckDB warehouses by environment.
	Embedded      map[string]endpoint.Endpoint
	OpenWarehouse warehouse.Opener
}

func (s State) folder(name string) string {
	return filepath.Join(s.Project.Dir, project.StateFolder, name)
}

// workshop is in the project, where a server that holds a warehouse can write too.
func (s State) workshop() (string, error) {
	if err := os.MkdirAll(s.folder(""), 0o700); err != nil {
		return "", err
	}
	return os.MkdirTemp(s.folder(""), ".backup")
}

// Save writes a backup of those of some parts that the project has. The file appears whole, or not at all.
func (s State) Save(ctx context.Context, path string, parts []Part) (Manifest, error) {
	m := Manifest{Version: version, Project: s.Project.Name, Created: time.Now().UTC().Truncate(time.Second), Environments: []string{}}
	if _, err := os.Lstat(path); err == nil {
		return m, fault.Usagef("%s exists; give the backup a new name", path)
	}
	dir, err := s.workshop()
	if err != nil {
		return m, err
	}
	defer os.RemoveAll(dir)
	// The history comes first, so that it never tells of work which the warehouses lack.
	for _, part := range All {
		if !slices.Contains(parts, part) {
			continue
		}
		switch part {
		case History:
			err = copyStore(ctx, s.Store, filepath.Join(dir, historyFile))
		case Secrets:
			if exists(s.folder(string(Secrets))) {
				err = os.CopyFS(filepath.Join(dir, string(Secrets)), os.DirFS(s.folder(string(Secrets))))
			}
		case Warehouses:
			m.Environments, err = s.copyWarehouses(ctx, filepath.Join(dir, string(Warehouses)))
		}
		if err != nil {
			return m, fmt.Errorf("cannot back up the %s: %w", part, err)
		}
		if exists(filepath.Join(dir, string(part))) {
			m.Parts = append(m.Parts, part)
		}
	}
	if m.Parts == nil {
		return m, fault.Usagef("%s has nothing of that to back up yet; check the folder, or --project", s.Project.Dir)
	}
	described, _ := json.MarshalIndent(m, "", "  ") // it is text and numbers
	if err := os.WriteFile(filepath.Join(dir, manifestFile), described, 0o600); err != nil {
		return m, err
	}
	return m, pack(dir, path)
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return !errors.Is(err, fs.ErrNotExist)
}

func inFile(path string) endpoint.Endpoint { return endpoint.Endpoint{Scheme: "sqlite", Path: path} }

// copyStore makes nothing of a file that is not there.
func copyStore(ctx context.Context, from endpoint.Endpoint, path string) error {
	if from.Scheme == "sqlite" && !exists(from.Path) {
		return nil
	}
	defer os.RemoveAll(path + "-locks")
	return transfer(ctx, from, inFile(path), func(*sql.Tx) error { return nil })
}

func transfer(ctx context.Context, from, to endpoint.Endpoint, afterwards func(*sql.Tx) error) error {
	source, err := store.Open(ctx, from)
	if err != nil {
		return err
	}
	defer source.Close()
	target, err := store.Open(ctx, to)
	if err != nil {
		return err
	}
	return errors.Join(target.Replace(ctx, source, afterwards), target.Close())
}

func (s State) copyWarehouses(ctx context.Context, dir string) ([]string, error) {
	environments, copied := []string{}, map[string]bool{}
	for _, environment := range s.Project.EnvironmentNames() {
		at, embedded := s.Embedded[environment]
		if !embedded || copied[at.Path] || !exists(at.Path) {
			continue
		}
		if err := s.copyWarehouse(ctx, at, filepath.Join(dir, url.PathEscape(environment), mainDatabase)); err != nil {
			return nil, fmt.Errorf("%s: %w", at.Path, err)
		}
		environments, copied[at.Path] = append(environments, environment), true
	}
	return environments, nil
}

// copyWarehouse has DuckDB write each database as of one commit, in whichever process holds it.
func (s State) copyWarehouse(ctx context.Context, at endpoint.Endpoint, path string) error {
	w, err := s.OpenWarehouse(ctx, at, warehouse.Options{})
	if err != nil {
		return err
	}
	defer w.Close()
	conn, err := w.Connect(ctx)
	if err != nil {
		return err
	}
	defer conn.Close()
	d := dialect.DuckDB
	databases, err := warehouse.Texts(ctx, conn, `SELECT d.database_name, d.path[length(m.path) + 1:] FROM duckdb_databases() d, duckdb_databases() m
		WHERE m.database_name = `+d.Literal(dialect.DuckDBCatalog)+` AND (d.path = m.path OR starts_with(d.path, m.path || '.databases/'))`)
	exec := func(ctx context.Context, statement string) error {
		_, err := conn.Exec(ctx, statement)
		return err
	}
	alias := d.Quote(fmt.Sprint("millrace_backup_", time.Now().UnixNano()))
	for _, database := range databases {
		file := path + database[1]
		if err = cmp.Or(os.MkdirAll(filepath.Dir(file), 0o700), exec(ctx, "ATTACH "+d.Literal(file)+" AS "+alias+" (TYPE duckdb)")); err != nil {
			return err
		}
		for _, statement := range []string{"BEGIN", "COPY FROM DATABASE " + d.Quote(database[0]) + " TO " + alias, "COMMIT"} {
			if err == nil {
				err = exec(ctx, statement)
			}
		}
		lasting := context.WithoutCancel(ctx)
		if err != nil {
			_ = exec(lasting, "ROLLBACK") // there may be nothing to undo
		}
		if err = cmp.Or(err, exec(lasting, "DETACH "+alias)); err != nil {
			return err
		}
	}
	return err
}

func pack(dir, path string) error {
	draft, err := os.CreateTemp(filepath.Dir(path), "."+strings.TrimPrefix(filepath.Base(path), "."))
	if err != nil {
		return fmt.Errorf("cannot write the backup: %w; choose a folder that you can write to", err)
	}
	defer os.Remove(draft.Name()) // it is gone after the rename
	archive := zip.NewWriter(draft)
	if err := errors.Join(archive.AddFS(os.DirFS(dir)), archive.Close(), draft.Sync(), draft.Close()); err != nil {
		return err
	}
	return os.Rename(draft.Name(), path)
}
