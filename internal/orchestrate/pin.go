package orchestrate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/millrace/millrace/internal/dialect"
	"github.com/millrace/millrace/internal/warehouse"
)

// pin is a connection in a step's hands. If the step leaves something on it,
// a transaction, a temporary table or a setting, it stays with the branch, and
// all that follows takes turns on it. Otherwise it goes back to the pool.
type pin struct {
	turn    chan struct{}
	dialect *dialect.Dialect

	// These change under the run's mutex, by the step whose turn it is.
	conn        warehouse.Conn // nil once given back
	transaction *transaction
	stateful    bool
	settings    []string
	broken      bool
}

type transaction struct {
	// began is the step that began it. It must end in that step's job.
	began *Step
	// openers are that step and those around it that have ended since.
	openers []*Step
	// failed says that it has been rolled back, and waits for the job to say so.
	failed, committed  bool
	spareThread, ended chan struct{}
	// endedBy is the first word of a statement with which the warehouse has committed it unasked.
	endedBy string
	// locks has, by their names, the connections that hold locks until it ends.
	locks map[string]warehouse.Conn
}

// weight ranks branches for a join, which can go on with only one connection.
// It needs the run's mutex.
func (b *branch) weight() int {
	switch {
	case b.pin == nil || b.pin.conn == nil:
		return 0
	case b.transaction == nil || b.transaction != b.pin.transaction:
		return 1
	}
	return 2
}

// awaitTurn reports whether the pin still has its connection. A branch that
// shares it only for a temporary table must stay out of another's transaction.
func (s *Step) awaitTurn(ctx context.Context, p *pin) (bool, error) {
	for {
		select {
		case p.turn <- struct{}{}:
		case <-ctx.Done():
			return false, context.Cause(ctx)
		}
		tx := p.transaction
		if p.conn != nil && (tx == nil || tx == s.branch.transaction) {
			return true, nil
		}
		if <-p.turn; tx == nil {
			return false, nil
		}
		select {
		case <-tx.ended:
		case <-ctx.Done():
			return false, context.Cause(ctx)
		case <-time.After(conflictPatience):
			return false, fmt.Errorf("a SET or a temporary table keeps this branch on a connection where %q has a transaction open: "+
				"link this step after that one, or after its commit", tx.began.Name)
		}
	}
}

// end needs the run's mutex.
func (p *pin) end() {
	if p.transaction != nil {
		for _, conn := range p.transaction.locks {
			_ = conn.Close() // else its lease runs out
		}
		close(p.transaction.ended)
		p.transaction = nil
	}
}

func (s *Step) takePin(ctx context.Context) (*pin, error) {
	if p := s.branch.pin; p != nil {
		if kept, err := s.awaitTurn(ctx, p); kept || err != nil {
			return p, err
		}
	}
	conn, d, err := s.run.pool.take(ctx)
	if err != nil {
		return nil, err
	}
	p := &pin{turn: make(chan struct{}, 1), conn: conn, dialect: d}
	p.turn <- struct{}{}
	return p, nil
}

// release ends the step's turn on its connection, if it has one.
func (s *Step) release() {
	if s.db == nil {
		return
	}
	p, run := s.db.pin, s.run
	s.db = nil
	defer func() { <-p.turn }()
	run.mu.Lock()
	if tx := p.transaction; tx != nil && tx.failed && tx.began == s {
		p.end()
	}
	conn, keep := p.conn, p.transaction != nil || p.stateful
	if !keep {
		p.conn, s.branch.pin = nil, nil
	} else if p != s.branch.pin {
		s.branch.pin, s.branch.frame.pins[p] = p, true
	}
	run.mu.Unlock()
	if !keep {
		run.pool.giveBack(conn, !p.broken)
	}
}

// unpin closes a connection that no step will use again.
func (run *Run) unpin(f *frame, p *pin) error {
	if p == nil {
		return nil
	}
	run.mu.Lock()
	conn, tx := p.conn, p.transaction
	p.conn = nil
	p.end()
	delete(f.pins, p)
	run.mu.Unlock()
	if conn != nil {
		run.pool.giveBack(conn, false)
	}
	return tx.abandoned()
}

func (tx *transaction) abandoned() error {
	switch {
	case tx == nil:
		return nil
	case tx.failed:
		return errors.New(tx.began.describe() + "its transaction failed and was rolled back: put a rollback on the failure link")
	}
	return errors.New(tx.began.describe() + "the job left its transaction open, so it was rolled back: add a commit")
}

// unpinAll ends a job: its transactions are rolled back, and of its connections
// only the final branch's goes on, with the caller.
func (run *Run) unpinAll(end *branch, inherited *pin) (err error) {
	f := end.frame
	if inherited != nil {
		err = run.rollBackFor(f, inherited)
	}
	run.mu.Lock()
	pins, kept := slices.Collect(maps.Keys(f.pins)), inherited
	if f.caller != nil && (&branch{pin: inherited}).weight() == 0 && end.weight() == 1 && end.pin.transaction == nil {
		kept, f.caller.branch.frame.pins[end.pin] = end.pin, true
	}
	run.mu.Unlock()
	for _, p := range pins {
		if p != kept {
			err = cmp.Or(run.unpin(f, p), err)
		}
	}
	end.pin = kept
	return err
}

// rollBackFor ends the transaction on a connection, if the job began it.
func (run *Run) rollBackFor(f *frame, p *pin) error {
	began := func() *transaction {
		run.mu.Lock()
		defer run.mu.Unlock()
		if tx := p.transaction; tx != nil && tx.began.branch.frame == f {
			return tx
		}
		return nil
	}
	if began() == nil {
		return nil
	}
	p.turn <- struct{}{}
	defer func() { <-p.turn }()
	tx := began()
	if tx == nil {
		return nil
	}
	_, _ = p.conn.Exec(context.Background(), "ROLLBACK") // it may be over already
	run.mu.Lock()
	defer run.mu.Unlock()
	p.end()
	return tx.abandoned()
}
