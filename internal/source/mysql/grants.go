package mysql

import (
	"context"
	"fmt"

	"github.com/millrace/millrace/internal/change"
	"github.com/millrace/millrace/internal/source"
	"github.com/millrace/millrace/internal/source/mysql/statement"
)

// The catalog shows only the tables and columns that the user has a privilege
// on. This file tells those from ones that do not exist.

// denies reports whether the user is refused a select list of a table.
func (db *database) denies(ctx context.Context, columns string, table change.Name) (bool, error) {
	_, err := db.query(ctx, "SELECT "+columns+" FROM "+quoteTable(table)+" LIMIT 0")
	if codeOf(err) != 0 {
		return isDenied(err), nil
	}
	return false, err
}

func (db *database) grantSelect(ctx context.Context, table change.Name) (string, error) {
	account, err := db.account(ctx)
	return fmt.Sprintf("GRANT SELECT ON %s TO %s", quoteTable(table), account), err
}

// Conceals consults the log, since the server denies access to a table whether
// or not it exists.
func (db *database) Conceals(ctx context.Context, table change.Name, at change.Checkpoint) (string, error) {
	if denied, err := db.denies(ctx, "1", table); !denied {
		return "", err
	}
	if removed, err := db.wasRemoved(ctx, db.fold(table), at); removed || err != nil {
		return "", err
	}
	grant, err := db.grantSelect(ctx, table)
	return fmt.Sprintf("user %s may no longer read it, and no DROP or RENAME of it was seen in the log; run %s", db.server.user, grant), err
}

// wasRemoved reports whether the last DDL on a table dropped or renamed it,
// going by what streams have read and by the log from a checkpoint on.
func (db *database) wasRemoved(ctx context.Context, folded change.Name, at change.Checkpoint) (bool, error) {
	_, removed := db.removed.Load(folded)
	if at == "" {
		return removed, nil
	}
	place, err := readCheckpoint(at)
	if err != nil {
		return false, err
	}
	place, gap, err := db.locate(ctx, place)
	if gap != "" || err != nil {
		return removed, err
	}
	ahead := lookahead{db: db}
	if err := ahead.scan(ctx, place.Position); err != nil && !isDenied(err) {
		return false, err
	}
	for _, ddl := range ahead.found {
		removed = removed || ddl.Kind == statement.DropSchema && db.fold(change.Name{Schema: ddl.Name}).Schema == folded.Schema
		for _, effect := range ddl.Effects {
			if db.fold(effect.Table) == folded {
				removed = effect.Removes()
			}
		}
	}
	return removed, nil
}

// hiddenColumns returns a warning if the user may read only some of a table's
// columns. The log has them all, so its rows never fit the catalog.
func (db *database) hiddenColumns(ctx context.Context, table change.Name) (*source.Problem, error) {
	if some, err := db.denies(ctx, "*", table); !some {
		return nil, err
	}
	if all, err := db.denies(ctx, "1", table); all || err != nil {
		return nil, err
	}
	grant, err := db.grantSelect(ctx, table)
	return &source.Problem{
		Table: table, Warning: true, Fix: grant + "; -- and leave columns out with exclude",
		Message: fmt.Sprintf("user %s may read only some columns of %s, so its events are skipped and each write has it copied again", db.server.user, table),
	}, err
}
