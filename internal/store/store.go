// Package store is the database that holds a project's runs, and a server's
// accounts and alerts: a SQLite file, or a schema in PostgreSQL that several
// servers share.
//
// Its users write one SQL for both, with $1 for arguments. Times are
// microseconds since 1970. All tables are made in migrations.
package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"strings"
	"time"

	"github.com/millrace/millrace/internal/endpoint"
	"github.com/millrace/millrace/internal/fault"
)

// DB is an open store. It is safe for concurrent use.
type DB struct {
	// Reader and Writer are one pool in PostgreSQL. SQLite's Writer has one connection,
	// so that this process's writers queue here and not in SQLite, which would put them to sleep.
	Reader, Writer *sql.DB
	// Path is the SQLite file, and blank for PostgreSQL.
	Path string
	// Name is for people.
	Name string
	// file is what Path was when it was opened.
	file fs.FileInfo

	release func() error
}

// Local is a project's own store.
func Local(projectDir string) endpoint.Endpoint {
	return endpoint.Endpoint{Scheme: "sqlite", Path: filepath.Join(projectDir, ".millrace", "history.db")}
}

// Open opens a store, which it creates or upgrades as needed.
func Open(ctx context.Context, at endpoint.Endpoint) (db *DB, err error) {
	switch at.Scheme {
	case "sqlite":
		db, err = openSQLite(ctx, at.Path)
	case "postgres":
		db, err = openPostgres(ctx, at)
	default:
		return nil, fault.Usagef("a store is postgres://... or sqlite:PATH, and %s is neither", at)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot open the history %s: %w", strings.TrimPrefix(at.String(), "sqlite:"), Explain(err))
	}
	db.Name = at.String()
	return db, nil
}

// IsShared reports whether processes on other machines may use the store.
func (db *DB) IsShared() bool { return db.Path == "" }

// Close closes the store.
func (db *DB) Close() error { return errors.Join(db.Reader.Close(), db.Writer.Close(), db.release()) }

// Transact runs work in a transaction. In SQLite no one else writes meanwhile; in PostgreSQL it reads what is committed.
func (db *DB) Transact(ctx context.Context, work func(*sql.Tx) error) error {
	tx, err := db.Writer.BeginTx(ctx, nil)
	if err != nil {
		return Explain(err)
	}
	if err := work(tx); err != nil {
		_ = tx.Rollback() // the first error is the cause
		return Explain(err)
	}
	return Explain(tx.Commit())
}

// Session is a pool or a transaction.
type Session interface {
	ExecContext(ctx context.Context, query string, args ...any) (sql.Result, error)
	QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error)
}

// Exec runs a statement, and returns how many rows it has changed.
func Exec(ctx context.Context, s Session, statement string, args ...any) (int64, error) {
	result, err := s.ExecContext(ctx, statement, args...)
	if err != nil {
		return 0, Explain(err)
	}
	return result.RowsAffected()
}

// Collect reads a query's rows, each into the fields that targets points to.
func Collect[T any](ctx context.Context, s Session, targets func(*T) []any, query string, args ...any) ([]T, error) {
	rows, err := s.QueryContext(ctx, query, args...)
	if err != nil {
		return nil, Explain(err)
	}
	defer rows.Close()
	var all []T
	for rows.Next() {
		var one T
		if err := rows.Scan(targets(&one)...); err != nil {
			return nil, err
		}
		all = append(all, one)
	}
	return all, Explain(rows.Err())
}

// Column reads a query of one column.
func Column[T any](ctx context.Context, s Session, query string, args ...any) ([]T, error) {
	return Collect(ctx, s, func(value *T) []any { return []any{value} }, query, args...)
}

// Micros is the stored form of a time. That of the zero time is NULL.
func Micros(t time.Time) any {
	if t.IsZero() {
		return nil
	}
	return t.UnixMicro()
}

// Optional stores a zero value as NULL.
func Optional[T comparable](value T) any {
	if value == *new(T) {
		return nil
	}
	return value
}

// Text makes any string fit to be stored. PostgreSQL takes no NUL, and only valid UTF-8.
func (db *DB) Text(text string) string {
	if !db.IsShared() {
		return text
	}
	return strings.ToValidUTF8(strings.ReplaceAll(text, "\x00", "\ufffd"), "\ufffd")
}

// Instant reads a stored time.
type Instant time.Time

// Scan implements sql.Scanner.
func (t *Instant) Scan(stored any) error {
	switch stored := stored.(type) {
	case nil:
	case int64:
		*t = Instant(time.UnixMicro(stored).UTC())
	default:
		return fmt.Errorf("%v is not a time", stored)
	}
	return nil
}

// Explain adds what the user can do about an error, and marks one that may pass.
func Explain(err error) error {
	if err == nil || errors.As(err, new(explained)) {
		return err
	}
	return explained{explainPostgres(explainSQLite(err))}
}

type explained struct{ error }

func (e explained) Unwrap() error { return e.error }

// IsDuplicate reports whether a unique index has refused a row.
func IsDuplicate(err error) bool { return isSQLiteDuplicate(err) || isPostgresDuplicate(err) }
