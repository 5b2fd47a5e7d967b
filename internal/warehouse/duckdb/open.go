// Package duckdb is the embedded warehouse. It calls DuckDB's C API directly,
// so that rows move between change vectors and DuckDB's a column at a time.
//
// DuckDB lets one process hold a file. Within that process all Opens share one
// instance.
package duckdb

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/millrace/millrace/internal/endpoint"
	"github.com/millrace/millrace/internal/fault"
	"github.com/millrace/millrace/internal/warehouse"
)

// Open is the warehouse.Opener for duckdb: URLs.
func Open(ctx context.Context, at endpoint.Endpoint, options warehouse.Options) (warehouse.Warehouse, error) {
	path, err := locate(at.Path, options.Create)
	if err != nil {
		return nil, err
	}
	return hold(ctx, path)
}

// locate returns the one path by which every process knows the file, which
// need not exist yet.
func locate(path string, create bool) (string, error) {
	info, err := os.Stat(path)
	switch {
	case err == nil && !info.Mode().IsRegular():
		return "", fault.Usagef("the warehouse %s is not a file: write duckdb:FOLDER/NAME.duckdb", path)
	case err == nil:
		return filepath.EvalSymlinks(path)
	case !errors.Is(err, fs.ErrNotExist):
		return "", fmt.Errorf("cannot reach the warehouse: %w; check the path and its permissions", err)
	case !create:
		return "", fmt.Errorf("warehouse %s: %w; check the path, or run a sync to create it", path, fs.ErrNotExist)
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o750); err != nil {
		return "", fmt.Errorf("cannot create the warehouse's folder: %w; choose a folder that you can write to", err)
	}
	folder, err := filepath.EvalSymlinks(filepath.Dir(path))
	if err != nil {
		return "", err
	}
	if target, err := os.Readlink(path); err == nil {
		if !filepath.IsAbs(target) {
			target = filepath.Join(folder, target)
		}
		return locate(target, create)
	}
	return filepath.Join(folder, filepath.Base(path)), nil
}
