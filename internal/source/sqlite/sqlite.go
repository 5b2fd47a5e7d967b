// Package sqlite reads a SQLite file as a source without a log. It opens the
// file read-only, and never creates one.
//
// SQLite lets any column hold any value. The declared type picks a column's
// kind here, and a value that is not exactly of that kind is an Outlier.
package sqlite

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	driver "modernc.org/sqlite"
	codes "modernc.org/sqlite/lib"

	"github.com/millrace/millrace/internal/endpoint"
	"github.com/millrace/millrace/internal/fault"
	"github.com/millrace/millrace/internal/source"
)

// schema is the one schema of a SQLite file.
const schema = "main"

type database struct {
	db   *sql.DB
	path string
}

// Open is the source.Opener for sqlite:PATH.
func Open(ctx context.Context, at endpoint.Endpoint) (source.Source, error) {
	switch info, err := os.Stat(at.Path); {
	case errors.Is(err, fs.ErrNotExist):
		return nil, fault.Usagef("there is no SQLite database at %s; check the path", at.Path)
	case err != nil:
		return nil, err
	case info.IsDir():
		return nil, fault.Usagef("%s is a folder; name the SQLite file in it", at.Path)
	}
	file := url.URL{Scheme: "file", Path: filepath.ToSlash(at.Path), RawQuery: "mode=ro&_pragma=busy_timeout(10000)"}
	db, err := sql.Open("sqlite", file.String())
	if err != nil {
		return nil, err
	}
	d := &database{db: db, path: at.Path}
	if err := touch(ctx, db); err != nil {
		_ = db.Close()
		return nil, d.explain(err)
	}
	return d, nil
}

func (d *database) Close() error { return d.db.Close() }

// querier is a database or a transaction.
type querier interface {
	QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error)
}

// touch reads from the file, which neither opening it nor BEGIN does.
func touch(ctx context.Context, q querier) error {
	return each(ctx, q, "SELECT count(*) FROM sqlite_schema", nil, []any{new(int)}, func() error { return nil })
}

// each scans every row of a query into the targets, and calls visit after each.
func each(ctx context.Context, q querier, query string, args, targets []any, visit func() error) error {
	rows, err := q.QueryContext(ctx, query, args...)
	if err != nil {
		return err
	}
	defer func() { _ = rows.Close() }() // rows.Err has what matters
	for rows.Next() {
		if err := rows.Scan(targets...); err != nil {
			return err
		}
		if err := visit(); err != nil {
			return err
		}
	}
	return rows.Err()
}

// explain adds the fix to SQLite's errors, and passes others on.
func (d *database) explain(err error) error {
	var failure *driver.Error
	if !errors.As(err, &failure) {
		return err
	}
	const primaryCode = 0xff
	switch failure.Code() & primaryCode {
	case codes.SQLITE_NOTADB:
		return fault.Usagef("%s is not a SQLite database, or is encrypted; check the path", d.path)
	case codes.SQLITE_BUSY, codes.SQLITE_LOCKED:
		return fault.Transient(fmt.Errorf("another program holds %s locked; try again when it has committed", d.path))
	case codes.SQLITE_CANTOPEN, codes.SQLITE_READONLY:
		return fmt.Errorf("read %s: %w; check the permissions of the file and its folder", d.path, err)
	case codes.SQLITE_CORRUPT:
		return fmt.Errorf("%s is damaged; restore it, or run PRAGMA integrity_check to see where", d.path)
	}
	return fmt.Errorf("read %s: %w", d.path, err)
}

func quote(name string) string { return `"` + strings.ReplaceAll(name, `"`, `""`) + `"` }
