package source

import (
	"context"
	"time"

	"github.com/millrace/millrace/internal/change"
	"github.com/millrace/millrace/internal/ranges"
)

// Polled is a database whose tables can be read from a cursor on, with no more
// than the right to read them. Its snapshots are Rangers.
type Polled interface {
	Source
	// Activity tells what is going on in the database now.
	Activity(ctx context.Context) (Activity, error)
	// Newest gives the greatest committed value of a cursor that lies below
	// limit, unless that is nil. It is blank if there is none.
	Newest(ctx context.Context, table change.Table, cursor change.Column, limit *string) (string, error)
	// IndexFor gives the SQL that makes an index for a cursor, or "" if there is one.
	IndexFor(ctx context.Context, table change.Table, cursor string) (string, error)
}

// Activity is a database at one moment.
type Activity struct {
	Now time.Time
	// Zone is the server's own time zone, by its name for it.
	Zone string
	// Writers identifies the open transactions that have written something, or may have taken a cursor's value.
	Writers []string
	// Oldest is when the oldest open transaction began, of those that show it.
	Oldest time.Time
	// Blind, if set, is the SQL that would let this user see Writers.
	Blind string
}

// TextTimes marks a Polled source that keeps times in text columns. It takes
// such a column for a cursor when that is given the kind Timestamp.
type TextTimes interface{ KeepsTimesInText() }

// Ranger is a Snapshot that can read a part of a table.
type Ranger interface {
	// Within is Split for the rows of a set. It may give more of them if the
	// set has Null: those whose value has no place in the order.
	Within(ctx context.Context, table change.Table, set ranges.Set) ([]Part, error)
}

// Summer is a Ranger that works out checksums without sending the rows.
type Summer interface {
	Ranger
	// Orders reports whether it sorts a column's values as package ranges means.
	Orders(column change.Column) bool
	// Bounds gives every step-th value of a column that is never NULL, ascending.
	Bounds(ctx context.Context, table change.Table, column change.Column, step int64) ([]string, error)
	// Sums gives the checksum of table.Columns in each of the len(bounds)+1 ranges.
	Sums(ctx context.Context, table change.Table, column change.Column, bounds []string) ([]ranges.Sum, error)
}
