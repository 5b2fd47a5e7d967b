package testserver

import (
	"context"
	"crypto/rand"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
)

// PostgresDatabase is one test's own database. Its methods fail that test on
// any error.
type PostgresDatabase struct {
	Name   string
	URL    string // as the superuser
	Server *PostgresServer
	t      testing.TB
}

// shared has the test binary's servers by version. Their watchdogs end them.
var shared = struct {
	sync.Mutex
	servers map[int]*PostgresServer
}{servers: map[int]*PostgresServer{}}

// Postgres returns an empty database on a server that the tests share. Roles
// are shared too, and creating a slot waits for every open transaction that
// has written: a test that holds one open for long needs PrivatePostgres.
func Postgres(t testing.TB) *PostgresDatabase {
	t.Helper()
	return PostgresVersion(t, 0)
}

// PostgresVersion is Postgres with a given major version; zero means any.
func PostgresVersion(t testing.TB, version int) *PostgresDatabase {
	t.Helper()
	shared.Lock()
	defer shared.Unlock()
	if shared.servers[version] == nil {
		server, err := StartPostgres(PostgresOptions{Version: version})
		if err != nil {
			t.Fatal(err)
		}
		shared.servers[version] = server
	}
	db := shared.servers[version].NewDatabase(t)
	t.Cleanup(db.drop)
	return db
}

// PrivatePostgres returns an empty database on a server of the test's own,
// which it may stop and start.
func PrivatePostgres(t testing.TB, options PostgresOptions) *PostgresDatabase {
	t.Helper()
	server, err := StartPostgres(options)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := server.Close(); err != nil {
			t.Error(err)
		}
	})
	return server.NewDatabase(t)
}

// NewDatabase creates an empty database that lasts as long as the server.
func (s *PostgresServer) NewDatabase(t testing.TB) *PostgresDatabase {
	t.Helper()
	name := "test_" + strings.ToLower(rand.Text()[:10])
	if _, err := s.Query(context.Background(), "postgres", "CREATE DATABASE "+name); err != nil {
		t.Fatal(err)
	}
	return &PostgresDatabase{Name: name, URL: s.URL(name), Server: s, t: t}
}

// drop removes the database and, with it, its slots. An active slot prevents
// that, and takes a moment to notice that its sender was ended.
func (db *PostgresDatabase) drop() {
	ctx := context.Background()
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(20 * time.Millisecond) {
		_, err := db.Server.Query(ctx, "postgres", "SELECT pg_terminate_backend(active_pid) FROM pg_replication_slots WHERE database = '"+db.Name+"'")
		if err == nil {
			_, err = db.Server.Query(ctx, "postgres", "DROP DATABASE IF EXISTS "+db.Name+" WITH (FORCE)")
		}
		if err == nil {
			return
		}
		if time.Now().After(deadline) {
			db.t.Errorf("drop database %s: %v", db.Name, err)
			return
		}
	}
}

// Exec runs each script in a transaction and on a connection of its own.
func (db *PostgresDatabase) Exec(scripts ...string) {
	db.t.Helper()
	for _, script := range scripts {
		db.Query(script)
	}
}

// Query returns the rows of the last statement as the server prints them,
// with Null for NULL.
func (db *PostgresDatabase) Query(statements string) [][]string {
	db.t.Helper()
	rows, err := db.Server.Query(context.Background(), db.Name, statements)
	if err != nil {
		db.t.Fatalf("%.500s: %v", statements, err)
	}
	return rows
}

// Value returns the one field of a query's one row.
func (db *PostgresDatabase) Value(query string) string {
	db.t.Helper()
	rows := db.Query(query)
	if len(rows) != 1 || len(rows[0]) != 1 {
		db.t.Fatalf("%s gives %q, want one value", query, rows)
	}
	return rows[0][0]
}

// Connect opens a connection that closes with the test, for a transaction that
// spans other work.
func (db *PostgresDatabase) Connect() *pgx.Conn {
	db.t.Helper()
	conn, err := pgx.Connect(context.Background(), db.URL)
	if err != nil {
		db.t.Fatal(err)
	}
	db.t.Cleanup(func() { _ = conn.Close(context.Background()) })
	return conn
}

// URLAs names the database as another role. The password may be empty.
func (db *PostgresDatabase) URLAs(role, password string) string {
	return db.Server.urlAs(db.Name, role, password)
}

// Tool is the path of a client program, such as psql or pgbench.
func (db *PostgresDatabase) Tool(name string) string { return db.Server.Tool(name) }
