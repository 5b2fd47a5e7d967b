package testserver

import (
	"context"
	"crypto/rand"
	"database/sql"
	"net/url"
	"strings"
	"sync"
	"testing"
	"time"
)

// MySQLDatabase is one test's own database. Its methods fail that test on any error.
type MySQLDatabase struct {
	Name   string
	URL    string // as root
	Server *MySQLServer
	pool   *sql.DB
	t      testing.TB
}

// sharedMySQL has, by their options, functions that return the test binary's
// servers. Their watchdogs end them.
var sharedMySQL sync.Map

// MySQL returns an empty database on a server that the tests share, and so its
// users, its settings and its one binary log.
func MySQL(t testing.TB, options MySQLOptions) *MySQLDatabase {
	t.Helper()
	once, _ := sharedMySQL.LoadOrStore(options, sync.OnceValues(func() (*MySQLServer, error) { return StartMySQL(options) }))
	server, err := once.(func() (*MySQLServer, error))()
	if err != nil {
		t.Fatal(err)
	}
	return server.NewDatabase(t)
}

// PrivateMySQL returns an empty database on a server of the test's own, which it
// may stop and start.
func PrivateMySQL(t testing.TB, options MySQLOptions) *MySQLDatabase {
	t.Helper()
	server, err := StartMySQL(options)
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
func (s *MySQLServer) NewDatabase(t testing.TB) *MySQLDatabase {
	t.Helper()
	name := "test_" + strings.ToLower(rand.Text()[:10])
	s.Database(t, "").Exec("CREATE DATABASE " + name)
	return s.Database(t, name)
}

// Database returns one that exists, or with "" the server as a whole.
func (s *MySQLServer) Database(t testing.TB, name string) *MySQLDatabase {
	db := &MySQLDatabase{Name: name, URL: s.URL(name), Server: s, pool: s.Open(name), t: t}
	t.Cleanup(func() { _ = db.pool.Close() })
	return db
}

// Exec runs scripts in one new session, in which each statement commits.
func (db *MySQLDatabase) Exec(scripts ...string) {
	db.t.Helper()
	session := db.Connect()
	defer session.Close()
	session.Exec(scripts...)
}

// TryQuery returns a query's rows as the server prints them, with Null for NULL.
// Statements without a result may come first.
func (db *MySQLDatabase) TryQuery(query string) (result [][]string, err error) {
	rows, err := db.pool.Query(query)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	columns, err := rows.Columns()
	if err != nil {
		return nil, err
	}
	for rows.Next() {
		fields, into := make([]sql.NullString, len(columns)), make([]any, len(columns))
		for i := range fields {
			into[i] = &fields[i]
		}
		if err := rows.Scan(into...); err != nil {
			return nil, err
		}
		row := make([]string, len(fields))
		for i, field := range fields {
			if row[i] = field.String; !field.Valid {
				row[i] = Null
			}
		}
		result = append(result, row)
	}
	return result, rows.Err()
}

// Query is TryQuery for a query that must succeed.
func (db *MySQLDatabase) Query(query string) [][]string {
	db.t.Helper()
	rows, err := db.TryQuery(query)
	if err != nil {
		db.t.Fatalf("%.500s: %v", query, err)
	}
	return rows
}

// NewUser creates a user with a password and the given grants, such as "SELECT
// ON *.*", and returns the database's URL as that user.
func (db *MySQLDatabase) NewUser(grants ...string) *url.URL {
	db.t.Helper()
	name, password := "user_"+strings.ToLower(rand.Text()[:10]), rand.Text()
	db.Exec("CREATE USER " + name + " IDENTIFIED BY '" + password + "'")
	for _, grant := range grants {
		db.Exec("GRANT " + grant + " TO " + name)
	}
	return &url.URL{Scheme: "mysql", User: url.UserPassword(name, password), Host: db.Server.address(), Path: "/" + db.Name}
}

// PurgeLog makes the server forget its binary log so far. It keeps a file for
// as long as a reader that has left seems to be there.
func (db *MySQLDatabase) PurgeLog() {
	db.t.Helper()
	db.Exec("FLUSH BINARY LOGS")
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(20 * time.Millisecond) {
		files := db.Query("SHOW BINARY LOGS")
		if len(files) == 1 {
			return
		}
		if db.Exec("PURGE BINARY LOGS TO '" + files[len(files)-1][0] + "'"); time.Now().After(deadline) {
			db.t.Fatalf("the server keeps %q", files)
		}
	}
}

// MySQLSession is a connection, for a transaction that spans other work.
type MySQLSession struct {
	*sql.Conn
	t testing.TB
}

// Connect opens a session that closes with the test at the latest.
func (db *MySQLDatabase) Connect() MySQLSession {
	db.t.Helper()
	conn, err := db.pool.Conn(context.Background())
	if err != nil {
		db.t.Fatal(err)
	}
	db.t.Cleanup(func() { _ = conn.Close() })
	return MySQLSession{conn, db.t}
}

// Try runs a script.
func (s MySQLSession) Try(script string) error {
	_, err := s.ExecContext(context.Background(), script)
	return err
}

// Exec runs scripts that must succeed.
func (s MySQLSession) Exec(scripts ...string) {
	s.t.Helper()
	for _, script := range scripts {
		if err := s.Try(script); err != nil {
			s.t.Fatalf("%.500s: %v", script, err)
		}
	}
}
