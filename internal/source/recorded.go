package source

import (
	"context"
	"errors"
	"time"

	"github.com/millrace/millrace/internal/change"
)

// Recorded is a source that has kept its tables' copies and changes, as change
// files do. It cannot be asked for a new copy, but any table can be played from
// any place. Discover takes in what has been recorded since its last call, and
// gives each table as it last was. Snapshot is not called.
type Recorded interface {
	Source
	// Play plans the next stretch, up to what Discover has seen at the most.
	Play(ctx context.Context, request Playback) (Stretch, error)
	// Backlog measures how far a checkpoint is behind.
	Backlog(ctx context.Context, at change.Checkpoint) (Backlog, error)
}

// Playback says where the tables stand.
type Playback struct {
	From   change.Checkpoint
	Tables map[change.Name]Place
	// Until, unless zero, leaves out all that was committed later.
	Until time.Time
	// Follow says that the caller waits for a recording that is not there yet.
	Follow bool
}

// Place is where one table stands.
type Place struct {
	// Bookmark is that of its last Chapter, or blank to build it anew.
	Bookmark string
	// Behind says that it may have been left out of stretches since.
	Behind bool
	// Skips lets it go on at its latest copy, if that is still to come.
	Skips bool
	// StopAt is the At of a Halt. The table is played up to there.
	StopAt string
	// Former is the Bookmark that it had before it was to be built anew. With MayLose,
	// that may be done although a part of the recording which it had is gone.
	Former  string
	MayLose bool
	// Columns are those of its definition at Bookmark.
	Columns []change.Column
}

// Stretch is what commits together.
type Stretch struct {
	// Chapters has one for each table that was asked for.
	Chapters []Chapter
	End      change.Commit
	// More says that another stretch follows at once.
	More bool
}

// Chapter is one table's part in a stretch: perhaps a copy, then perhaps changes.
type Chapter struct {
	Table change.Name
	// Anew says that Copy is the table's beginning, whatever the replica holds.
	Anew bool
	// Reason says why, if the source has chosen so.
	Reason string
	Copy   *Copy
	// Read, unless nil, emits each *Batch, Truncate, Doubt and Redefined in order.
	// What concerns only this table and will not pass is a *Halt.
	Read func(ctx context.Context, emit func(change.Item) error) error
	// Bookmark is where the table then stands. Lags says that this is before the stretch's End.
	Bookmark string
	Lags     bool
	// Stopped says that it has come to StopAt.
	Stopped bool
	// Note is said of the table. Mending says that a copy is to be expected which ends its Doubt.
	Note    string
	Mending bool
	// Uncertain makes the Note a warning.
	Uncertain bool
	// Err says why the table cannot go beyond the chapter.
	Err error
}

// Copy is a table's rows at one place.
type Copy struct {
	Table change.Table
	At    *change.Tx
	// Parts read all of Table.Columns, and Rows is their number.
	Parts []Part
	Rows  int64
	// Partial says that the table had rows which were not copied.
	Partial bool
}

// ErrTooEarly says that a table's recording begins after Playback.Until.
var ErrTooEarly = errors.New("nothing is known of it at that time")

// Halt is why a table cannot pass a place.
type Halt struct {
	At  string
	Err error
}

func (h *Halt) Error() string { return h.Err.Error() }
func (h *Halt) Unwrap() error { return h.Err }
