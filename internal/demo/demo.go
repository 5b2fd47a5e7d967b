// Package demo writes the sample project: a shop in SQLite, a sync of it, and
// a job that builds a star schema from the replica.
package demo

import (
	"context"
	"database/sql"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"slices"

	"github.com/millrace/millrace/internal/fault"
	"github.com/millrace/millrace/internal/project"
)

// The project's files, and a query for what its job builds.
const (
	Shop           = "shop.db"
	Sync           = "shop.sync.yaml"
	Job            = "shop.orch.yaml"
	Transformation = "star.tran.yaml"
	Query          = "SELECT * FROM mart.revenue_by_category ORDER BY revenue DESC"
)

// marker tells the demo's folder from any other, whatever has been edited in it.
var marker = project.File{Name: ".millrace-demo", Contents: []byte("millrace demo made this folder, and restores the files that it lacks.\n")}

var (
	//go:embed project
	files embed.FS
	//go:embed shop.sql
	shopScript string
)

// Write makes the project in a new or empty folder. In one that it made
// before, it writes only the files that are missing.
func Write(ctx context.Context, dir string) error {
	present, err := os.ReadDir(dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return fault.Usagef("%w; name a new folder for the demo", err)
	}
	if len(present) > 0 && !slices.ContainsFunc(present, func(e fs.DirEntry) bool { return e.Name() == marker.Name }) {
		return fault.Usagef("%s holds other files; name a new or empty folder for the demo", dir)
	}
	wanted := []project.File{marker, project.GitIgnore}
	for _, name := range []string{project.FileName, Sync, Job, Transformation} {
		contents, err := files.ReadFile("project/" + name)
		if err != nil {
			return err
		}
		wanted = append(wanted, project.File{Name: name, Contents: contents})
	}
	if _, err := project.WriteMissing(dir, wanted); err != nil {
		return err
	}
	if _, err := os.Stat(filepath.Join(dir, Shop)); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if err := writeShop(ctx, dir); err != nil {
		return fmt.Errorf("write the sample shop: %w", err)
	}
	return nil
}

// writeShop builds the database aside, so that an interrupted run leaves no
// half of one for the next to keep.
func writeShop(ctx context.Context, dir string) error {
	aside, err := os.MkdirTemp(dir, ".shop-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(aside)
	built := filepath.Join(aside, Shop)
	file := url.URL{Scheme: "file", Path: filepath.ToSlash(built)}
	db, err := sql.Open("sqlite", file.String()) // the SQLite connector registers the driver
	if err != nil {
		return err
	}
	_, err = db.ExecContext(ctx, shopScript)
	if err := errors.Join(err, db.Close()); err != nil {
		return err
	}
	return os.Rename(built, filepath.Join(dir, Shop))
}
