package main

import (
	"testing"

	"github.com/millrace/millrace/internal/store"
)

// The benchmark writes to the history's tables itself, so a migration can break it.
func TestTheFillOfTheHistoryFitsItsTables(t *testing.T) {
	db, err := store.Open(t.Context(), store.Local(t.TempDir()))
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	if _, err := store.Exec(t.Context(), db.Writer, fillHistory); err != nil {
		t.Errorf("the history cannot be filled: %v", err)
	}
}
