package orchestrate

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"github.com/millrace/millrace/internal/change"
	"github.com/millrace/millrace/internal/sleep"
	"github.com/millrace/millrace/internal/warehouse"
)

// This file has what steps need where a transaction cannot hold everything.

func (db *Warehouse) defines(statement string) bool {
	return slices.Contains([]string{"CREATE", "ALTER", "DROP", "COMMENT"}, db.Dialect.Lexicon.FirstWords(statement)[0])
}

func (db *Warehouse) errNoTransaction(what string) error {
	return fmt.Errorf("on %s a step cannot %s inside a transaction: move it before the begin or after the commit", db.Dialect.Name, what)
}

// OneByOne runs statements that each commit by themselves.
func (db *Warehouse) OneByOne(ctx context.Context, statements ...string) (rows int64, _ error) {
	if db.InTransaction() {
		return 0, db.errNoTransaction("do this")
	}
	for i, statement := range statements {
		written, err := db.exec(ctx, statement)
		if err != nil && i > 0 {
			return rows, fmt.Errorf("%w; %s cannot undo what came before: %.400s", err, db.Dialect.Name, strings.Join(statements[:i], "; "))
		} else if err != nil {
			return rows, err
		}
		rows += written
	}
	return rows, nil
}

// transact sends changes of rows together, so that a process that dies leaves no lock. It cannot count them.
func (db *Warehouse) transact(ctx context.Context, statements []string) error {
	for _, statement := range statements {
		db.log(statement)
	}
	err := db.send(ctx, "", func() error { return db.pin.conn.(warehouse.Remote).Transact(ctx, statements) })
	for _, statement := range statements {
		if err == nil {
			err = db.followEmptying(ctx, statement)
		}
	}
	return err
}

// Define creates a schema, or a table for Millrace's own books. Where that would commit
// the open transaction, or change the session's schema, it takes another connection.
func (db *Warehouse) Define(ctx context.Context, statement string) error {
	if !db.Dialect.Commits(statement) {
		_, err := db.Exec(ctx, statement)
		return err
	}
	db.log(statement)
	return db.step.run.pool.aside(ctx, func(conn warehouse.Conn) error {
		_, err := conn.Exec(ctx, statement)
		return err
	})
}

// Exclusively runs work while no other step does for the same table, in any process. It is for a cloud warehouse, which has no unique keys.
// In a transaction the turn lasts to its end, since others cannot see before then what work has written.
func (db *Warehouse) Exclusively(ctx context.Context, table change.Name, work func() error) error {
	name, tx := "load into "+db.Dialect.Fold(table.String()), db.pin.transaction
	if tx == nil {
		return OneAtATime(ctx, change.Name{Table: name}, func() error {
			return db.step.run.pool.aside(ctx, func(conn warehouse.Conn) error {
				if err := awaitLock(ctx, conn, name); err != nil {
					return err
				}
				return work()
			})
		})
	}
	if tx.locks[name] == nil {
		conn, err := db.step.run.pool.extra(ctx)
		if err != nil {
			return err
		}
		if err := awaitLock(ctx, conn, name); err != nil {
			return errors.Join(err, conn.Close())
		}
		if tx.locks == nil {
			tx.locks = map[string]warehouse.Conn{}
		}
		tx.locks[name] = conn
	}
	return work()
}

// awaitLock gives up in the end, since the holder's transaction may be waiting for this step.
func awaitLock(ctx context.Context, conn warehouse.Conn, name string) error {
	const longestPause, patience = 2 * time.Second, time.Hour
	for began := time.Now(); time.Since(began) < patience; {
		if locked, err := conn.TryLock(ctx, name); locked || err != nil {
			return err
		}
		if !sleep.For(ctx, rand.N(longestPause)) {
			return context.Cause(ctx)
		}
	}
	return fmt.Errorf("another %s has kept its turn for an hour: if it is in a transaction, link this step after the commit", name)
}

const (
	scratchPrefix = "_mr_step_"
	scratchLasts  = 7 * 24 * time.Hour
)

// scratch names a table for a step's own use: a temporary one if there can be such, or else one whose name has the time.
func (db *Warehouse) scratch(name string) change.Name {
	lasting := db.Dialect.Statements.TransactsApart
	if db.InTransaction() {
		lasting = db.Dialect.Commits("CREATE")
	}
	if !lasting && !db.Dialect.Statements.NoTemporaryTables {
		return change.Name{Table: name}
	}
	return change.Name{Schema: warehouse.BooksSchema, Table: fmt.Sprintf("%s%dx%016x", scratchPrefix, time.Now().Unix(), rand.Uint64())}
}

// prepareScratch makes the schema of one that is not temporary, and drops those that killed processes left long ago.
func (db *Warehouse) prepareScratch(ctx context.Context, name change.Name) error {
	if name.Schema == "" {
		return nil
	}
	if err := db.Prepare(ctx, Table{Name: name}); err != nil {
		return err
	}
	db.step.run.swept.Do(func() {
		tables, _ := warehouse.Catalog{Conn: db.pin.conn, Dialect: db.Dialect}.Tables(ctx, name) // what it misses, the next run does not
		for _, table := range tables {
			var made int64
			if _, err := fmt.Sscanf(strings.ToLower(table.Name), scratchPrefix+"%d", &made); err == nil && time.Since(time.Unix(made, 0)) > scratchLasts {
				db.dropTemporary(ctx, change.Name{Schema: name.Schema, Table: table.Name})
			}
		}
	})
	return nil
}

// onScratch lends work the connection that can define such a table.
func (db *Warehouse) onScratch(ctx context.Context, name change.Name, work func(warehouse.Conn) error) error {
	if name.Schema != "" && db.InTransaction() {
		return db.step.run.pool.aside(ctx, work)
	}
	return work(db.pin.conn)
}
