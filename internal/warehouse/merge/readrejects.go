package merge

import (
	"context"
	"time"

	"github.com/millrace/millrace/internal/dialect"
	"github.com/millrace/millrace/internal/warehouse"
)

// Reject is a value that the warehouse could not hold, or a row that could not be read.
type Reject struct {
	Table    string    `json:"table"`
	Key      string    `json:"key" doc:"Of the row, or its place in a file"`
	Column   string    `json:"column"`
	Reason   string    `json:"reason"`
	Original string    `json:"original"`
	At       time.Time `json:"at"`
}

// Rejects gives some of a sync's, oldest first. A blank table means all.
func Rejects(ctx context.Context, conn warehouse.Conn, d *dialect.Dialect, sync, table string, offset, limit int) ([]Reject, error) {
	db := session{conn: conn, d: d}
	if found, err := db.hasBooks(ctx); err != nil || !found {
		return nil, err
	}
	rows, err := db.texts(ctx, "SELECT table_name, row_key, column_name, reason, original, CAST(rejected_at AS timestamp) FROM %s "+
		"WHERE sync = %s AND %s IN ('', table_name) ORDER BY 6, 1, 2, 3, 4, 5 LIMIT %d OFFSET %d",
		db.table(rejectsBook), d.Literal(sync), d.Literal(table), limit, offset)
	if err != nil {
		return nil, err
	}
	found := make([]Reject, len(rows))
	for i, row := range rows {
		found[i] = Reject{Table: row[0], Key: row[1], Column: row[2], Reason: row[3], Original: row[4]}
		if found[i].At, err = time.Parse(instantLayout, row[5]); err != nil {
			return nil, err
		}
	}
	return found, nil
}
