package monitor

import (
	"context"
	"slices"
	"time"

	"github.com/millrace/millrace/internal/project"
	"github.com/millrace/millrace/internal/replicate"
	"github.com/millrace/millrace/internal/sink"
	"github.com/millrace/millrace/internal/store"
)

// SyncSample is how a sync stood when it was last asked. It is sent by the API.
type SyncSample struct {
	At time.Time `json:"at"`
	// Error says why there was no answer. The counts are then those of the last one.
	Error       string         `json:"error,omitempty"`
	Started     bool           `json:"started"`
	CommittedAt time.Time      `json:"committedAt,omitzero"`
	Lag         *replicate.Lag `json:"lag,omitempty"`
	sink.Counts
	// Tables counts them by status.
	Tables   map[sink.Status]int `json:"tables,omitempty"`
	Warnings []string            `json:"warnings,omitempty"`
}

// sample has besides what is needed of earlier ones.
type sample struct {
	SyncSample
	// Answered is when there last was an answer, and CaughtUp when that had no log left to read.
	Answered time.Time `json:"answered,omitzero"`
	CaughtUp time.Time `json:"caughtUp,omitzero"`
	// EarlierLag is that of the sample before.
	EarlierAt  time.Time      `json:"earlierAt,omitzero"`
	EarlierLag *replicate.Lag `json:"earlierLag,omitempty"`
	// SchemaChanged is the time of the last schema change.
	SchemaChanged time.Time `json:"schemaChanged,omitzero"`
}

type syncKey struct{ environment, file string }

func keyOf(s project.Schedule) syncKey { return syncKey{s.Environment, s.File} }

// syncsOf gives one schedule for each sync: its first that is enabled, if any is.
func syncsOf(schedules []project.Schedule) (syncs []project.Schedule) {
	places := map[syncKey]int{}
	for _, s := range schedules {
		switch i, known := places[keyOf(s)]; {
		case !s.IsSync:
		case !known:
			places[keyOf(s)], syncs = len(syncs), append(syncs, s)
		case s.Enabled && !syncs[i].Enabled:
			syncs[i] = s
		}
	}
	return syncs
}

// sampleRow is a sync's row in the store.
type sampleRow struct {
	syncKey
	asked        time.Time
	busy, wanted bool
	sample
	tables []replicate.TableResult
}

func (r Records) sampleRows(ctx context.Context, withTables bool) (map[syncKey]sampleRow, error) {
	tables := `'[]'`
	if withTables {
		tables = `tables`
	}
	rows, err := store.Collect(ctx, r.DB.Reader, func(s *sampleRow) []any {
		return []any{&s.environment, &s.file, (*store.Instant)(&s.asked), &s.busy, &s.wanted, decoded{&s.sample}, decoded{&s.tables}}
	}, `SELECT environment, file, asked, busy, wanted, sample, `+tables+` FROM sync_samples`)
	all := make(map[syncKey]sampleRow, len(rows))
	for _, row := range rows {
		all[row.syncKey] = row
	}
	return all, err
}

// next is the sample after one, from a sync's answer.
func (s sample) next(at time.Time, status *replicate.Status) sample {
	n := sample{
		SyncSample: SyncSample{At: at, Started: status.Started, CommittedAt: status.CommittedAt, Tables: map[sink.Status]int{}, Warnings: status.Warnings},
		Answered:   at, CaughtUp: s.CaughtUp, EarlierAt: s.At, EarlierLag: s.Lag, SchemaChanged: s.SchemaChanged,
	}
	for _, t := range status.Tables {
		n.Tables[t.Status]++
		n.Counts = plus(n.Counts, t.Counts)
	}
	for _, c := range status.SchemaChanges {
		n.SchemaChanged = later(n.SchemaChanged, c.SeenAt)
	}
	if status.Lag == nil {
		return n
	}
	// An idle sync commits nothing, so the first write after a quiet night makes its place look a night old.
	if n.Lag = new(*status.Lag); n.Lag.Bytes == 0 {
		n.CaughtUp = at
	} else if !n.CaughtUp.IsZero() {
		n.Lag.Seconds = min(n.Lag.Seconds, max(0, at.Sub(n.CaughtUp).Round(time.Millisecond).Seconds()))
	}
	return n
}

func plus(a, b sink.Counts) sink.Counts {
	return sink.Counts{Emitted: a.Emitted + b.Emitted, Committed: a.Committed + b.Committed, Rejected: a.Rejected + b.Rejected}
}

// gain is what has been counted between two totals. One that has fallen has begun anew.
func gain(was, is sink.Counts) sink.Counts {
	if more := is.Since(was); min(more.Emitted, more.Committed, more.Rejected) >= 0 {
		return more
	}
	return is
}

// SyncOverview is a scheduled sync with its last sample. It is sent by the API.
type SyncOverview struct {
	File        string `json:"file"`
	Environment string `json:"environment"`
	Schedule    string `json:"schedule"`
	Agent       string `json:"agent,omitempty"`
	// Sample is left out before the first.
	Sample SyncSample `json:"sample,omitzero"`
	// Alerts has the kinds of those that are open.
	Alerts []project.AlertKind `json:"alerts"`
}

// Overview gives each sync of some schedules.
func (r Records) Overview(ctx context.Context, schedules []project.Schedule) ([]SyncOverview, error) {
	rows, err := r.sampleRows(ctx, false)
	if err != nil {
		return nil, err
	}
	open, err := r.Alerts(ctx, Filter{State: Open})
	kinds := map[syncKey][]project.AlertKind{}
	for _, a := range open {
		key := syncKey{a.Environment, a.File}
		kinds[key] = append(kinds[key], a.Kind)
	}
	all := []SyncOverview{}
	for _, s := range syncsOf(schedules) {
		alerts := append([]project.AlertKind{}, kinds[keyOf(s)]...)
		slices.Sort(alerts)
		all = append(all, SyncOverview{s.File, s.Environment, s.Name, s.Agent, rows[keyOf(s)].SyncSample, slices.Compact(alerts)})
	}
	return all, err
}
