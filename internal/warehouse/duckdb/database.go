package duckdb

import (
	"context"
	"fmt"
	"maps"
	"strconv"
	"sync"
	"time"

	capi "github.com/duckdb/duckdb-go-bindings"

	"github.com/millrace/millrace/internal/dialect"
)

// database is one DuckDB instance with the file attached.
type database struct {
	path    string
	workers workers
	budget  *budget
	vacuum  vacuum

	attaching sync.Mutex
	attached  map[string]string // the files of further databases, by folded name

	mu     sync.Mutex
	handle capi.Database
	conns  map[*conn]*holder // to the Open that made each, if one did
	locks  map[string]*conn
}

func settings(path string, b *budget) map[string]string {
	return map[string]string{
		"autoinstall_known_extensions": "false",
		"autoload_known_extensions":    "false",
		"memory_limit":                 strconv.FormatUint(b.limit, 10) + "B",
		"threads":                      strconv.Itoa(b.threads),
		"external_threads":             strconv.Itoa(b.threads), // all of them: see workers
		"temp_directory":               path + ".tmp",
		"max_vacuum_tasks":             strconv.Itoa(usualTasks),
	}
}

func openDatabase(ctx context.Context, path string) (*database, error) {
	b, err := newBudget(path)
	if err != nil {
		return nil, err
	}
	var config capi.Config
	capi.CreateConfig(&config)
	defer capi.DestroyConfig(&config)
	for name, value := range settings(path, b) {
		if capi.SetConfig(config, name, value) == capi.StateError {
			return nil, fmt.Errorf("DuckDB refuses the setting %s = %s", name, value)
		}
	}
	db := &database{path: path, budget: b, conns: map[*conn]*holder{}, locks: map[string]*conn{}}
	var message string
	if capi.OpenExt(":memory:", &db.handle, config, &message) == capi.StateError {
		return nil, fmt.Errorf("start DuckDB: %s", message)
	}
	db.workers.database, db.workers.count = db.handle.Ptr, b.threads-1
	db.vacuum.planned.Store(time.Now().UnixNano())
	defer guardCreation(path)()
	err = db.administer(ctx,
		"SET GLOBAL TimeZone = 'UTC'",
		"SET GLOBAL Calendar = 'gregorian'",
		"ATTACH "+dialect.DuckDB.Literal(path)+" AS "+dialect.DuckDBCatalog+" (TYPE duckdb)")
	if err != nil {
		db.shutDown()
		return nil, attachError(path, err)
	}
	if err := db.attachAll(ctx); err != nil {
		db.shutDown()
		return nil, err
	}
	return db, nil
}

// administer runs statements on a session of their own.
func (db *database) administer(ctx context.Context, statements ...string) error {
	s, err := db.newSession()
	if err != nil {
		return err
	}
	defer s.close()
	defer db.workers.assist()()
	return s.interruptible(ctx, func() error { return s.exec(statements...) })
}

func (db *database) newSession() (*session, error) {
	db.mu.Lock()
	defer db.mu.Unlock()
	s := &session{}
	if db.handle.Ptr == nil || capi.Connect(db.handle, &s.handle) == capi.StateError {
		return nil, errClosed
	}
	return s, nil
}

func (db *database) connect(ctx context.Context, owner *holder) (*conn, error) {
	s, err := db.newSession()
	if err != nil {
		return nil, err
	}
	c := &conn{db: db, session: s, thrifty: true}
	db.mu.Lock()
	db.conns[c] = owner
	db.mu.Unlock()
	if _, err := c.Exec(ctx, "USE "+dialect.DuckDBCatalog); err != nil {
		_ = c.Close() // never fails
		return nil, err
	}
	c.thrifty = false
	return c, nil
}

// disconnect closes the connections that an Open left behind, which would
// keep the file locked.
func (db *database) disconnect(owner *holder) {
	db.mu.Lock()
	conns := maps.Clone(db.conns)
	db.mu.Unlock()
	for c, madeBy := range conns {
		if madeBy == owner {
			_ = c.Close() // never fails
		}
	}
}

func (db *database) tryLock(c *conn, name string) bool {
	db.mu.Lock()
	defer db.mu.Unlock()
	if db.locks[name] == nil {
		db.locks[name] = c
	}
	return db.locks[name] == c
}

func (db *database) forget(c *conn) {
	db.mu.Lock()
	defer db.mu.Unlock()
	delete(db.conns, c)
	maps.DeleteFunc(db.locks, func(_ string, owner *conn) bool { return owner == c })
}

// close folds the write-ahead log into the file, so that the file alone is
// the warehouse. DuckDB would try that itself, but not report a failure.
func (db *database) close() error {
	db.planLastVacuum(context.Background())
	statements := []string{"CHECKPOINT " + dialect.DuckDBCatalog}
	for name := range db.attached {
		statements = append(statements, "CHECKPOINT "+dialect.DuckDB.Quote(name))
	}
	err := db.administer(context.Background(), statements...)
	db.shutDown()
	if err != nil {
		return fmt.Errorf("checkpoint %s: %w", db.path, err)
	}
	return nil
}

func (db *database) shutDown() {
	db.workers.running.Wait()
	db.mu.Lock()
	defer db.mu.Unlock()
	capi.Close(&db.handle)
}
