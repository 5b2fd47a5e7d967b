// Package postgres makes a PostgreSQL database a warehouse.
//
// Rows go in by COPY and come out as the server's text. Changes of a table's
// columns keep the views over it, and show no reader an empty table.
package postgres

import (
	"context"
	"sync"

	"github.com/millrace/millrace/internal/change"
	"github.com/millrace/millrace/internal/dialect"
	"github.com/millrace/millrace/internal/endpoint"
	"github.com/millrace/millrace/internal/pgwire"
	"github.com/millrace/millrace/internal/warehouse"
)

// livenessSettings end the session of a client that has died, and so free its
// locks: within a minute if its machine is gone, else at once. Some systems
// cannot check on a client during a statement.
const livenessSettings = `SET tcp_keepalives_idle = 30; SET tcp_keepalives_interval = 10; SET tcp_keepalives_count = 3;
	DO $$ BEGIN SET client_connection_check_interval = 250; EXCEPTION WHEN invalid_parameter_value OR undefined_object THEN END $$`

// database implements warehouse.Warehouse.
type database struct {
	evicts  bool
	server  *pgwire.Server
	facts   dialect.PostgresServer
	dialect *dialect.Dialect
	// name and role are for the GRANT in an error.
	name, role string
	// moneyPoint is what the currency has before its decimals.
	moneyPoint string
	identity   string

	mu    sync.Mutex
	types map[typeUse]change.Type
}

// Open is a warehouse.Opener. The database must exist.
func Open(ctx context.Context, at endpoint.Endpoint, options warehouse.Options) (warehouse.Warehouse, error) {
	server, err := pgwire.NewServer(at)
	if err != nil {
		return nil, err
	}
	db := &database{server: server, evicts: options.Evict, types: map[typeUse]change.Type{}}
	if err := db.learn(ctx); err != nil {
		_ = server.Close() // the first error is the cause
		return nil, err
	}
	return db, nil
}

func (db *database) learn(ctx context.Context) error {
	session, err := db.server.Connect(ctx, pgwire.Options{})
	if err != nil {
		return err
	}
	defer pgwire.Close(session)
	err = session.QueryRow(ctx, `SELECT quote_ident(current_database()), quote_ident(current_user), scale(0::money::numeric), `+pgwire.PlainMoney+`,
		coalesce(substring(1.5::money::text FROM '1(\D+)5'), '.'), `+pgwire.Identity).
		Scan(&db.name, &db.role, &db.facts.MoneyScale, &db.facts.PlainMoney, &db.moneyPoint, &db.identity)
	db.facts.Major = pgwire.Major(session)
	db.dialect = db.facts.Dialect()
	return pgwire.Classify(err)
}

// Identity implements endpoint.Identified.
func (db *database) Identity() string { return db.identity }

func (db *database) Dialect() *dialect.Dialect { return db.dialect }

func (db *database) Connect(ctx context.Context) (warehouse.Conn, error) {
	session, err := db.server.Connect(ctx, pgwire.Options{Settings: livenessSettings})
	if err != nil {
		return nil, err
	}
	return &conn{db: db, session: session, wire: session.PgConn()}, nil
}

func (db *database) Close() error { return db.server.Close() }
