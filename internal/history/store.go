package history

import (
	"context"
	"database/sql"
	"errors"

	"github.com/millrace/millrace/internal/endpoint"
	"github.com/millrace/millrace/internal/store"
)

// Store is a history. It is safe for concurrent use.
type Store struct {
	DB       *store.DB
	saveStep *sql.Stmt
	// runs and steps are raised when this process has written one; lines count as steps.
	runs, steps signal
}

// Path is where a project keeps its history.
func Path(projectDir string) string { return store.Local(projectDir).Path }

// OpenAt opens the history in a store, which it creates or upgrades as needed.
func OpenAt(ctx context.Context, at endpoint.Endpoint) (*Store, error) {
	db, err := store.Open(ctx, at)
	if err != nil {
		return nil, err
	}
	s, statement := &Store{DB: db}, saveStep
	if db.IsShared() {
		statement = saveStepWhileRunning
	}
	if s.saveStep, err = db.Writer.PrepareContext(ctx, statement); err != nil {
		return nil, errors.Join(err, db.Close())
	}
	return s, nil
}

// Close closes the store. End its journals and workers first.
func (s *Store) Close() error { return s.DB.Close() }
