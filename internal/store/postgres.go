package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"

	"github.com/millrace/millrace/internal/endpoint"
	"github.com/millrace/millrace/internal/fault"
	"github.com/millrace/millrace/internal/pgwire"
)

const mostConnections = 8

// A server that stands still within a transaction must not keep its locks from the others.
const postgresSettings = `SET search_path = millrace; SET default_transaction_isolation = 'read committed'; SET idle_in_transaction_session_timeout = '10s'`

func openPostgres(ctx context.Context, at endpoint.Endpoint) (*DB, error) {
	server, err := pgwire.NewServer(at)
	if err != nil {
		return nil, err
	}
	pool := sql.OpenDB(server.Connector(pgwire.Options{Settings: postgresSettings}))
	pool.SetMaxOpenConns(mostConnections)
	pool.SetMaxIdleConns(mostConnections)
	db := &DB{Reader: pool, Writer: pool, release: server.Close}
	if err := db.migrate(ctx); err != nil {
		return nil, errors.Join(err, db.Close())
	}
	return db, nil
}

// preparePostgres makes servers that start together take turns. It needs no right to create a schema that is there.
const preparePostgres = `SELECT pg_advisory_xact_lock(hashtext('millrace store'));
	DO $$ BEGIN IF to_regnamespace('millrace') IS NULL THEN CREATE SCHEMA millrace; END IF; END $$`

func isPostgresDuplicate(err error) bool { return pgwire.Code(err) == "23505" }

func explainPostgres(err error) error {
	if pgwire.Code(err) == pgwire.InsufficientPrivilege {
		return fmt.Errorf("%w; the store's user must own the schema millrace, or be allowed to create it", err)
	}
	if pgwire.Code(err) != "" {
		return pgwire.Classify(err)
	}
	return err
}

// MayPass reports whether an error of a shared store is one of the way to it.
func MayPass(err error) bool { return pgwire.Code(err) == "" || fault.IsTransient(err) }
