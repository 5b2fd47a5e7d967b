package monitor

import (
	"cmp"
	"context"
	"time"

	"github.com/millrace/millrace/internal/project"
	"github.com/millrace/millrace/internal/store"
)

// A tick's success may come a period after it, but within these bounds.
const leastAllowance, mostAllowance = 15 * time.Minute, 6 * time.Hour

// track is what is stored of a schedule's successes.
type track struct {
	name string
	// timetable has been in force since a time. It is blank for a schedule that is not meant to run.
	timetable   string
	since       time.Time
	lastSuccess time.Time
	took        time.Duration
}

type health struct {
	track
	stored track
	// well says that a followed sync is so now. Undecided says that it seems so, and has not been watched for long.
	well, undecided bool
}

func (r Records) tracks(ctx context.Context) ([]track, error) {
	return store.Collect(ctx, r.DB.Reader, func(t *track) []any {
		return []any{&t.name, &t.timetable, (*store.Instant)(&t.since), (*store.Instant)(&t.lastSuccess), &t.took}
	}, `SELECT name, timetable, since, last_success, took FROM schedule_health`)
}

// loadHealth starts the clock anew for a schedule that is new, changed or resumed.
func (r *review) loadHealth(ctx context.Context) error {
	tracks, err := r.tracks(ctx)
	r.health = make(map[string]*health, len(tracks))
	for _, t := range tracks {
		r.health[t.name] = &health{track: t, stored: t}
	}
	for name := range r.schedules {
		if r.health[name] == nil {
			r.health[name] = &health{track: track{name: name}}
		}
	}
	for name, h := range r.health {
		var timetable string
		if r.whyInactive(name) == "" {
			timetable = "follow"
			if times := r.schedules[name].Timetable; times != nil {
				timetable = times.String()
			}
		}
		if timetable != h.timetable {
			h.timetable, h.since = timetable, r.now
		}
	}
	return err
}

func (r *review) storeHealth() {
	for _, h := range r.health {
		if h.track != h.stored {
			r.exec(`INSERT INTO schedule_health (name, timetable, since, last_success, took) VALUES ($1, $2, $3, $4, $5)
				ON CONFLICT (name) DO UPDATE SET timetable = $2, since = $3, last_success = $4, took = $5`,
				h.name, h.timetable, store.Micros(h.since), store.Micros(h.lastSuccess), int64(h.took))
		}
	}
}

// goesWell is a followed sync's success. It is not worth a write at each look.
func (h *health) goesWell(now time.Time) {
	const precision = 15 * time.Second
	if h.well = true; now.Sub(h.lastSuccess) >= precision {
		h.lastSuccess = now
	}
}

func (r *review) judgeStaleness() {
	for _, s := range r.inForce {
		h := r.health[s.Name]
		if h.timetable == "" {
			continue
		}
		a := ofSchedule(project.StalenessAlert, s)
		r.watched[a.key()] = true
		switch overdue := !h.well && h.isOverdue(s, r.settings.For(s).Staleness, r.now); {
		case h.undecided:
		case !overdue && h.lastSuccess.After(h.since):
			r.clear(a, "it has succeeded")
		case !overdue:
			r.clear(a, "it is no longer overdue")
		case h.lastSuccess.IsZero():
			r.hold(a.saying("it has had no success since it came into force at %s", instant(h.since)))
		default:
			r.hold(a.saying("it has had no success since %s", instant(h.lastSuccess)))
		}
	}
}

// isOverdue goes by the next tick and not by a period, so that a weekend without ticks is no fault.
func (t track) isOverdue(s project.Schedule, limit time.Duration, now time.Time) bool {
	from := later(t.since, t.lastSuccess)
	if limit > 0 || s.Timetable == nil {
		return now.Sub(from) > cmp.Or(limit, leastAllowance)
	}
	if now.Sub(from) <= leastAllowance { // which spares working out ticks
		return false
	}
	tick := s.Timetable.Next(from)
	if tick.IsZero() || tick.After(now) {
		return false
	}
	allowance := mostAllowance
	if next := s.Timetable.Next(tick); !next.IsZero() {
		allowance = min(max(next.Sub(tick), leastAllowance), mostAllowance)
	}
	return now.Sub(tick) > allowance+2*t.took
}
