// Package postgres reads PostgreSQL 14 and later: tables by parallel binary
// COPY over one exported snapshot, and changes by logical decoding (pgoutput).
//
// The log has no DDL. Each table therefore carries a stamp of its catalog
// entries (stamp.go), from which a later run tells whether the log's row
// changes are the whole story.
package postgres

import (
	"context"
	"fmt"
	"sync"

	"github.com/jackc/pgx/v5"

	"github.com/millrace/millrace/internal/change"
	"github.com/millrace/millrace/internal/endpoint"
	"github.com/millrace/millrace/internal/pgwire"
	"github.com/millrace/millrace/internal/source"
)

const oldestMajor = 14

// database is a source.Logged.
type database struct {
	server *pgwire.Server
	// settings go on every connection, so that all print values alike.
	settings string
	// moneyScale is the number of decimals in the database's currency.
	moneyScale int
	// plainMoney says that it prints as in the C locale.
	plainMoney bool
	major      int
	identity   string

	// mu guards conn, which serves the catalog and other short queries, and types.
	mu    sync.Mutex
	conn  *pgx.Conn
	types map[uint32]*pgType
}

// Open is a source.Opener.
func Open(ctx context.Context, at endpoint.Endpoint) (source.Source, error) {
	server, err := pgwire.NewServer(at)
	if err != nil {
		return nil, err
	}
	// Row security must fail a copy, not thin it out.
	db := &database{server: server, types: map[uint32]*pgType{}, settings: "SET search_path = pg_catalog; SET row_security = off; SET jit = off;"}
	if db.conn, err = server.Connect(ctx, pgwire.Options{Settings: db.settings + "SET lock_timeout = '10s'"}); err != nil {
		_ = server.Close() // the first error is the cause
		return nil, err
	}
	if err := db.adapt(ctx); err != nil {
		_ = db.Close()
		return nil, err
	}
	return db, nil
}

func (db *database) adapt(ctx context.Context) error {
	if db.major = pgwire.Major(db.conn); db.major < oldestMajor {
		return fmt.Errorf("%s is PostgreSQL %d; Millrace needs %d or later", db.server, db.major, oldestMajor)
	}
	// Such a database holds any bytes. Unconverted, the bad ones become rejects;
	// converted, they would stop the whole stream.
	if db.conn.PgConn().ParameterStatus("server_encoding") == "SQL_ASCII" {
		db.settings += "SET client_encoding = SQL_ASCII;"
		if err := db.exec(ctx, db.settings); err != nil {
			return err
		}
	}
	return db.row(ctx, "SELECT scale(0::money::numeric), "+pgwire.PlainMoney+", "+pgwire.Identity, nil, &db.moneyScale, &db.plainMoney, &db.identity)
}

// Identity implements endpoint.Identified.
func (db *database) Identity() string { return db.identity }

func (db *database) Close() error {
	db.mu.Lock()
	defer db.mu.Unlock()
	pgwire.Close(db.conn)
	return db.server.Close()
}

// with lends the shared connection.
func (db *database) with(work func(*pgx.Conn) error) error {
	db.mu.Lock()
	defer db.mu.Unlock()
	return pgwire.Classify(work(db.conn))
}

func (db *database) exec(ctx context.Context, statements string) error {
	return db.with(func(conn *pgx.Conn) error { return conn.PgConn().Exec(ctx, statements).Close() })
}

func (db *database) row(ctx context.Context, query string, args []any, into ...any) error {
	return db.with(func(conn *pgx.Conn) error { return conn.QueryRow(ctx, query, args...).Scan(into...) })
}

// each scans every row of a query into the same variables.
func (db *database) each(ctx context.Context, query string, args, into []any, visit func()) error {
	return db.with(func(conn *pgx.Conn) error { return each(ctx, conn, query, args, into, visit) })
}

func each(ctx context.Context, conn *pgx.Conn, query string, args, into []any, visit func()) error {
	rows, err := conn.Query(ctx, query, args...)
	if err == nil {
		_, err = pgx.ForEachRow(rows, into, func() error {
			visit()
			return nil
		})
	}
	return err
}

func quote(name string) string { return pgx.Identifier{name}.Sanitize() }

func quoteTable(name change.Name) string { return pgx.Identifier{name.Schema, name.Table}.Sanitize() }
