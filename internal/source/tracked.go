package source

import (
	"context"
	"time"

	"github.com/millrace/millrace/internal/change"
)

// Tracked is a source that tells by itself which rows are new, as files and
// APIs do. Its snapshots are Trackers.
//
// It may know a table's columns only from the data. Discover then gives the
// recalled columns, widened by all that it has read since, and a Stamp that
// changes only with them. A read that meets a value for which the table has no
// room gives ErrOvertaken, and the next Discover makes room. The engine calls
// Discover several times for each read, so it must not fetch anew each time.
type Tracked interface {
	Source
	// Recall comes before each Discover. Known has the tables that the replica
	// holds, as it took them in, and ask gives any table's settings and bookmark.
	Recall(known []change.Table, ask func(change.Name) Ask)
	// FindsNewBy names what tells a table's new rows, such as its cursor
	// column, or is blank if the table can only be read whole.
	FindsNewBy(table change.Table) string
}

// Unrepeating marks a Tracked source whose deltas are always Unseen for a table without a key.
// Its rows may go away once they are loaded, in mode incremental too.
type Unrepeating interface{ GivesRowsOnce() }

// Again is a Bookmark for an Ask in mode incremental. It has an Unrepeating source go on from the
// recalled one and repeat its rows, except those of which the replica may have a newer version.
const Again = "again"

// Ask says what a sync wants of a table.
type Ask struct {
	// Mode is full, incremental, append or hash.
	Mode string
	// Bookmark is that of the last Delta that the replica holds, or blank.
	Bookmark string
	// The rest are the user's settings, and zero where there is none.
	Key                 []string
	Cursor, DeletedFlag string
	Overlap             *time.Duration
	// Hidden names the columns that are masked or excluded.
	Hidden []string
	// OverlapValues is the overlap of an integer cursor.
	OverlapValues int64
	// TimeZone is that of times which name none; nil means UTC.
	TimeZone *time.Location
}

// DefaultOverlap is how far back a time cursor reads again, for late commits.
const DefaultOverlap = 5 * time.Minute

// Tracker is a Snapshot of a Tracked source.
type Tracker interface {
	// Since gives the rows that are new or changed since ask.Bookmark, or with
	// a blank one all rows, as Split does. It reads table.Columns.
	Since(ctx context.Context, table change.Table, ask Ask) (Delta, error)
}

// Delta is what has become of a table since a bookmark. Its rows commit
// together with its Bookmark.
type Delta struct {
	// Parts give no key twice. They may repeat rows that the replica has.
	Parts []Part
	// Unseen promises that they repeat none, so that a row without a key is
	// added even if an equal one is there.
	Unseen bool
	// Parents, for a child table, reads the table.Parent columns of each parent
	// that is new or changed. Its children are then exactly those in Parts.
	Parents Part
	// Bookmark is opaque, versioned and the source's own. If it is blank, the
	// next run asks for all rows again.
	Bookmark string
	// Recopy, if set, says why no delta can tell what happened, as when a file
	// that was loaded has changed. The engine then asks for all rows.
	Recopy string
	// Rejects may be nil. It is called after the parts, for the records that
	// were set aside because they are no rows.
	Rejects func() []change.Reject
	// Notes are told to the user, such as which files were read and how.
	Notes []string
}

// Nester is a Tracked source that makes child tables of its records' arrays.
// Whatever selects a table selects its children, in the same mode.
type Nester interface {
	// RootOf gives the table whose records a child table is made of, or else the name itself.
	RootOf(name change.Name) change.Name
	// ColumnOf gives the column of a nested field that is named by its path, such as ship.city.
	ColumnOf(table change.Table, field string) string
}

// ParentPrefix leads the name of a child table's column that holds a key column of its root.
const ParentPrefix = "_mr_parent_"
