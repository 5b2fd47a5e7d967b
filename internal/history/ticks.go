package history

import (
	"context"
	"database/sql"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/millrace/millrace/internal/store"
)

// Schedule is what the store knows of one.
type Schedule struct {
	Name string
	// Timetable tells which times LastTick is one of. Up to LastTick all is dealt with.
	Timetable string
	LastTick  time.Time
	Paused    bool
}

// Schedules gives all by name.
func (s *Store) Schedules(ctx context.Context) (map[string]Schedule, error) {
	rows, err := store.Collect(ctx, s.DB.Reader, func(r *Schedule) []any { return []any{&r.Name, &r.Timetable, (*store.Instant)(&r.LastTick), &r.Paused} },
		`SELECT name, timetable, last_tick, paused FROM schedules`)
	all := make(map[string]Schedule, len(rows))
	for _, r := range rows {
		all[r.Name] = r
	}
	return all, err
}

// Off is the timetable of a schedule that is disabled or removed. Declaring it cancels what that has queued.
const Off = "off"

// Declare notes the schedules' timetables, by name. One that is new or has changed begins at a given time, and has missed nothing before.
func (s *Store) Declare(ctx context.Context, timetables map[string]string, since time.Time) error {
	known, err := s.Schedules(ctx)
	if err != nil {
		return err
	}
	return s.DB.Transact(ctx, func(tx *sql.Tx) (err error) {
		for _, name := range slices.Sorted(maps.Keys(timetables)) { // as in Fire
			if err == nil && known[name].Timetable != timetables[name] {
				_, err = store.Exec(ctx, tx, `INSERT INTO schedules (name, timetable, last_tick) VALUES ($1, $2, $3)
					ON CONFLICT (name) DO UPDATE SET timetable = $2, last_tick = $3 WHERE schedules.timetable <> $2`, name, timetables[name], since.UnixMicro())
				if err == nil && timetables[name] == Off {
					_, err = store.Exec(ctx, tx, `UPDATE runs SET status = 'cancelled', message = 'its schedule was disabled or removed', variables = NULL, finished = $2
						WHERE schedule = $1 AND status = 'queued' AND launched_by = ''`, name, since.UnixMicro())
				}
			}
		}
		return err
	})
}

// Pause holds a schedule back, or lets it go on.
func (s *Store) Pause(ctx context.Context, name string, paused bool) error {
	_, err := store.Exec(ctx, s.DB.Writer, `INSERT INTO schedules (name, timetable, last_tick, paused) VALUES ($1, '', 0, $2)
		ON CONFLICT (name) DO UPDATE SET paused = $2`, name, paused)
	return err
}

// Firing moves a schedule on, and has the runs for the ticks that it passes.
type Firing struct {
	Schedule
	Through  time.Time
	Requests []Request
	// Room is how many runs may be in the requests' slot, running or waiting, before more are skipped. Zero is no limit.
	Room int
	// Quiet leaves no record of one that is skipped.
	Quiet bool
}

// Fire does each unless another has, or its schedule has been paused meanwhile. It gives the IDs of the new runs.
func (s *Store) Fire(ctx context.Context, firings ...Firing) (ids []int64, _ error) {
	if len(firings) == 0 {
		return nil, nil
	}
	defer s.runs.raise()
	// In one order, so that two servers never wait for each other.
	firings = slices.SortedFunc(slices.Values(firings), func(a, b Firing) int { return strings.Compare(a.Name, b.Name) })
	err := s.DB.Transact(ctx, func(tx *sql.Tx) error {
		for _, f := range firings {
			fired, err := f.fire(ctx, tx)
			if err != nil {
				return err
			}
			ids = append(ids, fired...)
		}
		return nil
	})
	return ids, err
}

func (f Firing) fire(ctx context.Context, tx *sql.Tx) (ids []int64, _ error) {
	moved, err := store.Exec(ctx, tx, `UPDATE schedules SET last_tick = $4 WHERE name = $1 AND timetable = $2 AND last_tick = $3 AND NOT paused`,
		f.Name, f.Timetable, f.LastTick.UnixMicro(), f.Through.UnixMicro())
	if err != nil || moved == 0 {
		return nil, err
	}
	for _, r := range f.Requests {
		if f.Room > 0 {
			ahead, err := store.Column[int64](ctx, tx, `SELECT id FROM runs WHERE slot = $1 AND status = 'running'
				UNION ALL SELECT id FROM runs WHERE slot = $1 AND status = 'queued'`, r.Slot)
			if err != nil || len(ahead) >= f.Room && f.Quiet {
				return ids, err
			}
			if len(ahead) >= f.Room {
				r.Status, r.Message = Skipped, fmt.Sprintf("run %d has not ended yet", ahead[0])
			}
		}
		id, err := insert(ctx, tx, r.queued(), "")
		if err != nil {
			return nil, err
		}
		if id != 0 {
			ids = append(ids, id)
		}
	}
	return ids, nil
}

// Latest gives each schedule's latest run that was not skipped, or with a status its latest of that.
func (s *Store) Latest(ctx context.Context, status Status) (map[string]Run, error) {
	runs, err := read(ctx, s, `SELECT `+runColumns+` FROM runs WHERE id IN (
		SELECT (SELECT r.id FROM runs r WHERE r.schedule = s.name AND r.status <> 'skipped' AND $1 IN (r.status, '') ORDER BY r.id DESC LIMIT 1) FROM schedules s)`,
		[]any{string(status)}, (*Run).targets)
	latest := make(map[string]Run, len(runs))
	for _, run := range runs {
		latest[run.Schedule] = run
	}
	return latest, err
}
