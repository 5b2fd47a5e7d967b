package orchestrate

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/millrace/millrace/internal/clip"
	"github.com/millrace/millrace/internal/dialect"
	"github.com/millrace/millrace/internal/fault"
	"github.com/millrace/millrace/internal/sleep"
	"github.com/millrace/millrace/internal/sqltext"
	"github.com/millrace/millrace/internal/warehouse"
)

const (
	// maxStoredSQL bounds what the history keeps of one step's statements.
	maxStoredSQL = 256 << 10
	// conflictPatience is how long a statement waits for another transaction.
	conflictPatience = time.Minute
)

var errFailedTransaction = errors.New("the transaction failed earlier and its work is undone: run a rollback before any further SQL")

// send runs one statement through work, and follows what it does to the session.
func (db *Warehouse) send(ctx context.Context, statement string, work func() error) error {
	effect, tx := db.Dialect.Lexicon.EffectOf(statement), db.pin.transaction
	switch {
	case tx != nil && tx.failed && effect == sqltext.Rollback:
		db.endTransaction(false)
		return tx.lapse()
	case tx != nil && tx.failed:
		// Going on would commit some of the transaction's statements without the others.
		return errFailedTransaction
	case tx != nil && effect == sqltext.Begin:
		return errors.New("a transaction is open already: commit it or roll it back first")
	case effect == sqltext.Begin && db.Dialect.Reach() == dialect.OneStatement:
		return fmt.Errorf("%s has no transactions, and each statement commits by itself: take the begin out", db.Dialect.Name)
	case tx != nil && tx.endedBy == "" && db.Dialect.Commits(statement):
		tx.endedBy = db.Dialect.Lexicon.FirstWords(statement)[0]
		db.step.notes = append(db.step.notes, "its "+tx.endedBy+" committed the open transaction")
	}
	if err := db.untilNoConflict(ctx, work); err != nil {
		return db.failed(ctx, err)
	}
	if effect == sqltext.Commit || effect == sqltext.Rollback {
		if db.endTransaction(effect == sqltext.Commit); effect == sqltext.Rollback {
			return tx.lapse()
		}
		return nil
	}
	db.step.run.mu.Lock()
	defer db.step.run.mu.Unlock()
	switch p := db.pin; effect {
	case sqltext.Begin:
		p.transaction = &transaction{began: db.step, spareThread: make(chan struct{}, 1), ended: make(chan struct{})}
		db.step.branch.transaction = p.transaction
	case sqltext.Setting:
		p.stateful, p.settings = true, append(p.settings, statement)
	case sqltext.Temporary:
		p.stateful = true
	default:
	}
	return nil
}

// lapse is the error of a rollback that comes too late.
func (tx *transaction) lapse() error {
	if tx == nil || tx.endedBy == "" {
		return nil
	}
	return fmt.Errorf("nothing was rolled back, since %s had committed the transaction: move that statement before the begin", tx.endedBy)
}

// untilNoConflict repeats work that is a transaction of its own. DuckDB refuses
// the second of two parallel changes to one row or table, where others would wait.
func (db *Warehouse) untilNoConflict(ctx context.Context, work func() error) error {
	began := time.Now()
	for pause := time.Millisecond; ; pause = min(2*pause, time.Second/4) {
		err := work()
		if !errors.Is(err, warehouse.ErrConflict) || db.pin.transaction != nil || time.Since(began) > conflictPatience {
			return err
		}
		if !sleep.Jittered(ctx, 2*pause) {
			return context.Cause(ctx)
		}
	}
}

func (db *Warehouse) endTransaction(committed bool) {
	run, tx := db.step.run, db.pin.transaction
	if tx == nil {
		return
	}
	run.mu.Lock()
	tx.committed = committed
	db.pin.end()
	openers := tx.openers
	run.mu.Unlock()
	for _, opener := range openers {
		opener.setRedo(false)
	}
}

// failed rolls an open transaction back at once, to free its locks. It also
// drops the excerpt of the statement that follows the cause: that may show part
// of a secret, which redaction would not recognise.
func (db *Warehouse) failed(ctx context.Context, err error) error {
	p := db.pin
	if p.transaction != nil {
		_, _ = p.conn.Exec(context.WithoutCancel(ctx), "ROLLBACK") // it may be over already
	}
	db.step.run.mu.Lock()
	if p.broken = p.broken || ctx.Err() != nil || fault.IsTransient(err); p.transaction != nil {
		p.transaction.failed = true
	}
	db.step.run.mu.Unlock()
	if cause, _, found := strings.Cut(err.Error(), "\nLINE "); found {
		return errors.New(strings.TrimSpace(cause))
	}
	return err
}

// log keeps a statement for the history. It is redacted before it is cut.
func (db *Warehouse) log(statement string) {
	sql := &db.step.sql
	if sql.Len() >= maxStoredSQL {
		return
	}
	if sql.Len() > 0 {
		sql.WriteString(";\n")
	}
	if room := maxStoredSQL - sql.Len(); len(statement) > room {
		statement = db.step.run.runner.Redact(statement)
		statement = clip.To(statement, max(0, room)) + "\n-- the rest was not kept"
	}
	sql.WriteString(statement)
}

// atomically runs work in the open transaction, or in one of its own where that can hold anything.
func (db *Warehouse) atomically(ctx context.Context, work func() error) error {
	if db.InTransaction() || db.Dialect.Reach() != dialect.Everything {
		return work()
	}
	control := func(ctx context.Context, statement string) error {
		return db.send(ctx, statement, func() error {
			_, err := db.pin.conn.Exec(ctx, statement)
			return err
		})
	}
	defer func(was *transaction) { db.step.branch.transaction = was }(db.step.branch.transaction)
	return db.untilNoConflict(ctx, func() error {
		err := control(ctx, "BEGIN")
		if err == nil {
			err = work()
		}
		if err == nil {
			err = control(ctx, "COMMIT")
		}
		if db.InTransaction() {
			_ = control(context.WithoutCancel(ctx), "ROLLBACK") // err has the cause
		}
		return err
	})
}
