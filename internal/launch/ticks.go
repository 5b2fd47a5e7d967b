package launch

import (
	"context"
	"errors"
	"time"

	"github.com/millrace/millrace/internal/history"
	"github.com/millrace/millrace/internal/project"
	"github.com/millrace/millrace/internal/timetable"
)

const (
	// lateness is how long after its time a tick counts as missed, though the server was up.
	lateness = time.Minute
	// mostTicks are queued at once for a schedule that runs all that it has missed.
	mostTicks = 1000
	// These stand in the store for a timetable that has no times.
	following, switchedOff = "follow", "off"
)

// scheduler fires the ticks of schedules, and keeps the syncs going that are followed.
type scheduler struct {
	*Service
	declared *snapshot
	clocks   map[string]*clock
	restarts map[string]*restart
}

// clock spares working out a schedule's next tick at each look.
type clock struct {
	timetable string
	last, due time.Time
	// since is when this server began to wait for its ticks.
	since time.Time
}

func (s *Service) newScheduler() *scheduler {
	return &scheduler{Service: s, clocks: map[string]*clock{}, restarts: map[string]*restart{}}
}

func (s *Service) schedule(ctx context.Context) {
	sc := s.newScheduler()
	for ctx.Err() == nil {
		next, err := sc.look(ctx, time.Now())
		s.complain(ctx, "fire schedules", err)
		wait(ctx, time.Until(next), nil)
	}
}

func timetableOf(s project.Schedule) string {
	switch {
	case !s.Enabled:
		return switchedOff
	case s.Timetable == nil:
		return following
	}
	return s.Timetable.String()
}

// look fires what is due, and says when to look again.
func (sc *scheduler) look(ctx context.Context, now time.Time) (next time.Time, err error) {
	next, files := now.Add(sc.Look), sc.versions.latest()
	if err := sc.declare(ctx, files); err != nil {
		return next, err
	}
	stored, err := sc.History.Schedules(ctx)
	if err != nil {
		return next, err
	}
	var followed []project.Schedule
	var disagrees bool
	for _, schedule := range files.schedules {
		known := stored[schedule.Name]
		switch {
		case known.Timetable != timetableOf(schedule):
			disagrees = true
		case known.Paused || !schedule.Enabled:
			delete(sc.clocks, schedule.Name)
			delete(sc.restarts, schedule.Name)
		case schedule.Timetable == nil:
			followed = append(followed, schedule)
		default:
			due, failure := sc.fire(ctx, schedule, known, now)
			if err = errors.Join(err, failure); due.After(now) && due.Before(next) {
				next = due
			}
		}
	}
	err = errors.Join(err, sc.follow(ctx, followed, stored, now))
	if disagrees { // another server has other files, and they count for as long as it lives
		if servers, err := sc.History.Servers(ctx); err == nil && servers <= 1 {
			sc.declared = nil
		}
	}
	return next, err
}

func (sc *scheduler) declare(ctx context.Context, files *snapshot) error {
	if files == sc.declared {
		return nil
	}
	timetables := map[string]string{}
	if sc.declared != nil { // one that comes back has missed nothing
		for _, schedule := range sc.declared.schedules {
			timetables[schedule.Name] = switchedOff
		}
	}
	for _, schedule := range files.schedules {
		timetables[schedule.Name] = timetableOf(schedule)
	}
	err := sc.History.Declare(ctx, timetables)
	if err == nil {
		sc.declared = files
	}
	return err
}

// fire queues a schedule's ticks up to now, and gives its next one.
func (sc *scheduler) fire(ctx context.Context, schedule project.Schedule, known history.Schedule, now time.Time) (time.Time, error) {
	c := sc.clocks[schedule.Name]
	if c == nil || c.timetable != known.Timetable {
		c = &clock{timetable: known.Timetable, since: now}
		sc.clocks[schedule.Name] = c
	}
	if !c.last.Equal(known.LastTick) {
		c.last, c.due = known.LastTick, schedule.Timetable.Next(known.LastTick)
	}
	if c.due.IsZero() || c.due.After(now) {
		return c.due, nil
	}
	firing := history.Firing{Schedule: known, Room: map[project.Overlap]int{project.SkipOverlap: 1, project.QueueOverlap: 2}[schedule.Overlap]}
	var ticks []time.Time
	switch latest := latestTick(schedule.Timetable, c.due, now); {
	case schedule.Missed == project.AllMissed && (latest.After(c.due) || latest.Before(c.since)):
		for at := c.due; !at.IsZero() && !at.After(now) && len(ticks) < mostTicks; at = schedule.Timetable.Next(at) {
			ticks, firing.Through, firing.Room = append(ticks, at), at, 0 // they wait for each other
		}
	case schedule.Missed == project.NoneMissed && (latest.Before(c.since) || now.Sub(latest) > lateness):
		firing.Through = latest
	default:
		ticks, firing.Through = []time.Time{latest}, latest
	}
	for _, tick := range ticks {
		request := requestOf(schedule)
		request.Tick = tick
		firing.Requests = append(firing.Requests, request)
	}
	_, err := sc.History.Fire(ctx, firing)
	return schedule.Timetable.Next(firing.Through), err
}

// latestTick gives the last one up to now, where first is one. It looks back ever further, as there may be millions.
func latestTick(times timetable.Timetable, first, now time.Time) time.Time {
	latest := first
	for span := time.Second; now.Add(-span).After(first); span *= 2 {
		if at := times.Next(now.Add(-span)); !at.IsZero() && !at.After(now) {
			latest = at
			break
		}
	}
	for at := times.Next(latest); !at.IsZero() && !at.After(now); at = times.Next(at) {
		latest = at
	}
	return latest
}

func requestOf(s project.Schedule) history.Request {
	r := history.Request{Variables: s.Variables, Run: history.Run{
		Kind: history.Job, Job: s.File, Environment: s.Environment, Cause: history.BySchedule, Schedule: s.Name, Agent: s.Agent, Retries: s.Retries,
	}}
	switch {
	case s.Timetable == nil:
		r.Kind, r.Slot, r.Retries = history.Follow, SyncSlot(s.Environment, s.File), 0
	case s.IsSync:
		r.Kind, r.Slot = history.Sync, SyncSlot(s.Environment, s.File)
	case s.Overlap != project.AllowOverlap:
		r.Slot = "schedule " + s.Name
	}
	return r
}

// SyncSlot keeps the runs of a sync from going on at once, however they were launched.
func SyncSlot(environment, file string) string { return "sync " + environment + "/" + file }
