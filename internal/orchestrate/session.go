package orchestrate

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/millrace/millrace/internal/change"
	"github.com/millrace/millrace/internal/sqltext"
	"github.com/millrace/millrace/internal/warehouse"
)

// session is a run's one connection, so that temporary tables and transactions
// last from step to step. It opens when first used.
type session struct {
	open          func(context.Context) (warehouse.Warehouse, error)
	warehouse     warehouse.Warehouse
	conn          warehouse.Conn
	inTransaction bool
}

func (s *session) connect(ctx context.Context) error {
	if s.conn != nil {
		return nil
	}
	opened, err := s.open(ctx)
	if err != nil {
		return err
	}
	conn, err := opened.Connect(ctx)
	if err != nil {
		return errors.Join(err, opened.Close())
	}
	s.warehouse, s.conn = opened, conn
	return nil
}

func (s *session) exec(ctx context.Context, statement string) (int64, error) {
	if err := s.connect(ctx); err != nil {
		return 0, err
	}
	rows, err := s.conn.Exec(ctx, statement)
	if err != nil {
		return 0, s.failed(ctx, err)
	}
	s.inTransaction = sqltext.InTransaction(s.inTransaction, statement)
	return rows, nil
}

// atomically runs statements in the job's open transaction, or in one of their own.
func (s *session) atomically(ctx context.Context, statements []string) error {
	if !s.inTransaction {
		statements = slices.Concat([]string{"BEGIN"}, statements, []string{"COMMIT"})
	}
	for _, statement := range statements {
		if _, err := s.exec(ctx, statement); err != nil {
			return err
		}
	}
	return nil
}

func (s *session) describe(ctx context.Context, query string) ([]change.Column, error) {
	columns, err := s.conn.Query(ctx, query, nil)
	if err != nil {
		return nil, s.failed(ctx, err)
	}
	return columns, nil
}

// failed ends an open transaction, which would refuse the SQL of a failure
// branch. It also drops the excerpt of the statement that follows the cause:
// that may show part of a secret, which redaction would not recognise.
func (s *session) failed(ctx context.Context, err error) error {
	if s.inTransaction {
		s.inTransaction = false
		_, _ = s.conn.Exec(context.WithoutCancel(ctx), "ROLLBACK") // it may be over already
	}
	if cause, _, found := strings.Cut(err.Error(), "\nLINE "); found {
		return errors.New(strings.TrimSpace(cause))
	}
	return err
}

func (s *session) close() error {
	if s.conn == nil {
		return nil
	}
	var unfinished error
	if s.inTransaction {
		unfinished = errors.New("the job left a transaction open, so it was rolled back: add a COMMIT")
	}
	if err := errors.Join(s.conn.Close(), s.warehouse.Close()); err != nil {
		return errors.Join(unfinished, fmt.Errorf("close the warehouse: %w", err))
	}
	return unfinished
}
