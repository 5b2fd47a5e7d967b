package sqlite

import (
	"context"
	"database/sql"
	"strings"

	"github.com/millrace/millrace/internal/change"
	"github.com/millrace/millrace/internal/source"
)

// A batch ends at whichever limit it reaches first.
const (
	batchRows  = 8192
	batchBytes = 4 << 20
)

// snapshot is one read transaction. SQLite cannot share a transaction between
// connections, so all parts take turns on the one.
type snapshot struct {
	*database
	tx *sql.Tx
}

func (d *database) Snapshot(ctx context.Context, _ int) (source.Snapshot, error) {
	tx, err := d.db.BeginTx(context.WithoutCancel(ctx), nil) // it lasts until Close
	if err != nil {
		return nil, d.explain(err)
	}
	if err := touch(ctx, tx); err != nil {
		_ = tx.Rollback()
		return nil, d.explain(err)
	}
	return &snapshot{database: d, tx: tx}, nil
}

func (s *snapshot) Close() error { return s.tx.Rollback() }

func (s *snapshot) Split(_ context.Context, table change.Table) ([]source.Part, error) {
	return s.parts(table, quote(table.Name.Table)), nil
}

func (s *snapshot) parts(table change.Table, from string) []source.Part {
	return []source.Part{func(ctx context.Context, emit func(change.Rows) error) error {
		return s.explain(read(ctx, s.tx, table.Columns, from, emit))
	}}
}

func read(ctx context.Context, q querier, columns []change.Column, from string, emit func(change.Rows) error) error {
	rows := change.NewRows(columns)
	targets := make([]any, len(rows))
	for i := range rows {
		targets[i] = &field{vector: &rows[i]}
	}
	flush := func() error {
		if err := ctx.Err(); err != nil || rows.Len() == 0 {
			return err
		}
		err := emit(rows)
		for i, column := range columns { // emit may have replaced a vector
			rows[i].Reset()
			rows[i].Type = column.Type
		}
		return err
	}
	// Cancelling the query itself would interrupt every part on the connection.
	err := each(context.WithoutCancel(ctx), q, selectRows(columns, from), nil, targets, func() error {
		if rows.Len() < batchRows && rows.Size() < batchBytes {
			return nil
		}
		return flush()
	})
	if err != nil {
		return err
	}
	return flush()
}

// selectRows reads each column as +t."name". The plus changes no value but
// hides the declared type, by which the driver would parse times its own way.
// Without t., SQLite would take the name of a missing column for a string.
func selectRows(columns []change.Column, from string) string {
	list := "*" // of a view that could not be described, to get its error
	if len(columns) > 0 {
		items := make([]string, len(columns))
		for i, column := range columns {
			items[i] = "+t." + quote(column.Name)
		}
		list = strings.Join(items, ", ")
	}
	return "SELECT " + list + " FROM " + from + " AS t"
}
