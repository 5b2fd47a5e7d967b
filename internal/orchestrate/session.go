package orchestrate

import "github.com/millrace/millrace/internal/expr"

// session is what a branch's connection holds at one moment.
type session struct {
	pin         *pin
	transaction *transaction
	settings    []string
}

func (run *Run) sessionOf(b *branch) session {
	if b.pin == nil {
		return session{}
	}
	run.mu.Lock()
	defer run.mu.Unlock()
	if b.transaction != b.pin.transaction {
		return session{b.pin, nil, b.pin.settings}
	}
	return session{b.pin, b.transaction, b.pin.settings}
}

func (run *Run) transactionOf(b *branch) *transaction { return run.sessionOf(b).transaction }

// noteSession tells a resumed run what the step left on its connection.
func (s *Step) noteSession(before session) {
	after := s.run.sessionOf(s.branch)
	if after.pin == before.pin {
		after.settings = after.settings[len(before.settings):]
	}
	for _, statement := range after.settings {
		s.state.Settings = append(s.state.Settings, expr.Value{Text: statement})
	}
	if tx := after.transaction; tx != nil && tx != before.transaction {
		s.run.mu.Lock()
		defer s.run.mu.Unlock()
		s.state.Redo, tx.openers = true, append(tx.openers, s)
	}
}

// lostOpeners returns the openers of a transaction that was not committed.
func (run *Run) lostOpeners(tx *transaction) []*Step {
	run.mu.Lock()
	defer run.mu.Unlock()
	if tx == nil || tx.committed {
		return nil
	}
	return tx.openers
}
