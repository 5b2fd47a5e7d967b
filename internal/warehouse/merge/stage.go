package merge

import (
	"context"

	"github.com/millrace/millrace/internal/change"
)

// Temporary tables, which live for one merge.
var (
	keysStage       = change.Name{Table: "_mr_keys"}
	incompleteStage = change.Name{Table: "_mr_incomplete"}
	completedStage  = change.Name{Table: "_mr_completed"}
)

// stage creates a temporary table and loads it.
func (db session) stage(ctx context.Context, r relation, items []int32, add func(change.Rows, int32)) error {
	if err := db.create(ctx, r); err != nil {
		return err
	}
	return db.load(ctx, r, items, add)
}

// load appends what add makes of each item, a few thousand rows at a time.
func (db session) load(ctx context.Context, r relation, items []int32, add func(change.Rows, int32)) error {
	const sliceRows, sliceBytes, measureEvery = 8192, 4 << 20, 16
	if len(items) == 0 {
		return nil
	}
	loader, err := db.conn.Load(ctx, r.name, r.columns)
	if err != nil {
		return err
	}
	rows := change.NewRows(r.columns)
	for n, item := range items {
		add(rows, item)
		if n == len(items)-1 || rows.Len() >= sliceRows || n%measureEvery == 0 && rows.Size() >= sliceBytes {
			if err := loader.Write(rows); err != nil {
				_ = loader.Close() // the write's error is the cause
				return err
			}
			rows.Reset()
		}
	}
	return loader.Close()
}
