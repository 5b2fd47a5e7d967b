// Package history stores every run of a job or a sync, with its steps and its log.
// The table of runs is also the queue from which servers take their work.
//
// A run is written through its [Journal] as it goes, so whatever was saved
// outlives a killed process and a later run can resume from it. Each running run
// belongs to a [Worker]. A run never stays "running" after its worker has gone:
// whoever reads the store next settles it as failed, once.
package history

import "time"

// Status is how far a run or a step got.
type Status string

// The statuses.
const (
	Queued    Status = "queued" // runs only
	Running   Status = "running"
	Success   Status = "success"
	Failed    Status = "failed"
	Skipped   Status = "skipped"
	Cancelled Status = "cancelled" // runs only
)

// Ended reports whether the status is final.
func (s Status) Ended() bool { return s != Queued && s != Running }

// Kind is what a run runs.
type Kind string

// The kinds.
const (
	Job    Kind = "job"
	Sync   Kind = "sync"   // a sync that catches up
	Follow Kind = "follow" // a sync that goes on
)

// Cause is how a run was launched.
type Cause string

// The causes.
const (
	ByCommand  Cause = "command"
	BySchedule Cause = "schedule"
	ByAPI      Cause = "api"
	ByQueue    Cause = "queue"
)

// Run is one execution of a job or a sync. Times are kept to the microsecond.
type Run struct {
	ID          int64
	Kind        Kind   // blank means Job
	Job         string // the file's path within the project, with forward slashes
	Environment string
	Status      Status
	Message     string
	Enqueued    time.Time // zero for a command's
	Started     time.Time // while it is queued, Enqueued
	Finished    time.Time // zero until it has ended
	Rows        int64
	Commit      string // of the project's files; empty outside Git
	Dirty       bool   // the files differed from that commit
	ResumedFrom int64  // the run that this one continues, or 0
	State       []byte // the runner's own, never printed

	Cause      Cause  // blank means ByCommand
	LaunchedBy string // a user's name, or blank
	Schedule   string
	Tick       time.Time // the instant of the schedule that it is for
	// Agent names the one that is to run it, and is blank for a server.
	Agent string
	// Attempt counts from 1, and Retries is how many more may follow.
	Attempt, Retries int
	// Report is how a sync stands, as JSON.
	Report string
}

// Step is one execution of a component.
type Step struct {
	Number    int64 // from 1 within the run
	Parent    int64 // the step that ran this one; 0 at the top
	Job       string
	Component string
	Type      string
	Pass      string // an iterator's values, "i = 3", or "attempt 2"
	Status    Status
	Started   time.Time
	Finished  time.Time // zero while it runs
	Rows      int64
	Message   string
	SQL       string
	// BytesBilled is what the warehouse has reported for it and the steps below it.
	BytesBilled int64
	Reused      bool   // taken over from the resumed run; its Status is Skipped
	State       []byte // the runner's own, never printed
}

// Filter selects runs. A zero field selects all.
type Filter struct {
	Run         int64
	Job         string // a path, or a bare name: the file's, without its extension
	Kind        Kind
	Environment string
	Schedule    string
	Status      Status
	NotSkipped  bool
	Since       time.Time // started at or after
	Until       time.Time // started before
	// EndedSince and EndedUntil do the same for the time of finishing.
	EndedSince, EndedUntil time.Time
	Before                 int64 // only runs with a lower ID, which gives the next page
	Limit                  int
}
