package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"syscall"

	"modernc.org/sqlite"
	codes "modernc.org/sqlite/lib"
)

// sqliteSettings make a commit a write to the log with no fsync: it survives the
// process, though the last ones may not survive a power cut.
const sqliteSettings = "_pragma=busy_timeout(30000)&_pragma=journal_mode(WAL)&_pragma=synchronous(NORMAL)&_txlock=immediate"

func openSQLite(ctx context.Context, path string) (*DB, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	db := &DB{Path: path, release: func() error { return nil }}
	if err := os.MkdirAll(db.LockFolder(), 0o700); err != nil {
		return nil, err
	}
	// Processes take turns: SQLite fails, and does not wait, when two turn a
	// new file to WAL at once.
	turn, err := Lock(db.LockFolder(), os.O_RDONLY, syscall.LOCK_EX)
	if err != nil {
		return nil, err
	}
	defer turn.Close()
	if err := createPrivate(path); err != nil {
		return nil, err
	}
	if db.file, err = os.Stat(path); err != nil {
		return nil, err
	}
	connector, err := sqlite.NewConnector((&url.URL{Scheme: "file", Path: filepath.ToSlash(path), RawQuery: sqliteSettings}).String())
	if err != nil {
		return nil, err
	}
	db.Writer, db.Reader = sql.OpenDB(connector), sql.OpenDB(connector)
	db.Writer.SetMaxOpenConns(1)
	db.Reader.SetMaxOpenConns(mostConnections)
	if err := db.migrate(ctx); err != nil {
		return nil, errors.Join(err, db.Close())
	}
	return db, nil
}

// Lost gives an error if a SQLite store's file is no longer at its path. SQLite would go on writing to it, for no one to see.
func (db *DB) Lost() error {
	if db.IsShared() {
		return nil
	}
	if now, err := os.Stat(db.Path); errors.Is(err, fs.ErrNotExist) || err == nil && !os.SameFile(now, db.file) {
		return fmt.Errorf("%s was removed or replaced while in use; put it back or run millrace restore, and start again", db.Path)
	}
	return nil
}

// Durably makes all that SQLite has committed survive a power cut, as PostgreSQL's commits do.
func (db *DB) Durably(ctx context.Context) error {
	if db.IsShared() {
		return nil
	}
	// SQLite holds no lock on its log file, so closing it here releases none.
	return db.Transact(ctx, func(*sql.Tx) error {
		log, err := os.Open(db.Path + "-wal")
		if err != nil {
			return err
		}
		return errors.Join(log.Sync(), log.Close())
	})
}

// LockFolder is where the users of a SQLite store keep files that they lock.
func (db *DB) LockFolder() string { return db.Path + "-locks" }

// Lock opens a file and locks it until it is closed, or the process ends.
func Lock(path string, flags, how int) (*os.File, error) {
	file, err := os.OpenFile(path, flags, 0o600)
	if err != nil {
		return nil, err
	}
	for err = syscall.EINTR; errors.Is(err, syscall.EINTR); {
		err = syscall.Flock(int(file.Fd()), how)
	}
	if err != nil {
		file.Close()
		return nil, err
	}
	return file, nil
}

// createPrivate makes a missing file for its owner alone; SQLite gives its
// side files the same mode. An existing file is not opened, because closing it
// would release the locks that SQLite holds on it in this process.
func createPrivate(path string) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if errors.Is(err, fs.ErrExist) {
		return nil
	}
	if err != nil {
		return err
	}
	return file.Close()
}

func sqliteCode(err error) int {
	if failure, ok := errors.AsType[*sqlite.Error](err); ok {
		return failure.Code()
	}
	return codes.SQLITE_OK
}

func isSQLiteDuplicate(err error) bool {
	return sqliteCode(err) == codes.SQLITE_CONSTRAINT_UNIQUE || sqliteCode(err) == codes.SQLITE_CONSTRAINT_PRIMARYKEY
}

func explainSQLite(err error) error {
	switch code := sqliteCode(err) & 0xff; { // without the extension
	case code == codes.SQLITE_NOTADB, code == codes.SQLITE_CORRUPT:
		return fmt.Errorf("%w; put a backup in its place with millrace restore --only history --force, or move the history's file away to start a new one", err)
	case code == codes.SQLITE_BUSY:
		return fmt.Errorf("%w; close the program that keeps a transaction open on the history", err)
	case code == codes.SQLITE_READONLY, code == codes.SQLITE_CANTOPEN, errors.As(err, new(*fs.PathError)):
		return fmt.Errorf("%w; the project's folder must be writable", err)
	}
	return err
}
