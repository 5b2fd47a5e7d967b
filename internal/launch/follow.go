package launch

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/millrace/millrace/internal/history"
	"github.com/millrace/millrace/internal/project"
	"github.com/millrace/millrace/internal/replicate"
	"github.com/millrace/millrace/internal/sink"
)

// RestartAfter says how long a followed sync waits after a failure, given its last wait and how long it has lasted since.
func RestartAfter(last, lasted time.Duration) time.Duration {
	const least, most, steady = time.Second, 2 * time.Minute, time.Minute
	if lasted >= steady {
		return least
	}
	return min(max(2*last, least), most)
}

// restart is when a followed sync may start again.
type restart struct {
	// run is the last one that was found failed, with the files as they then were.
	run   int64
	files *watched
	pause time.Duration
	at    time.Time
}

// follow queues a run for each followed sync that has none.
func (sc *scheduler) follow(ctx context.Context, schedules []project.Schedule, stored map[string]history.Schedule, now time.Time) error {
	open, err := sc.History.OpenSyncs(ctx)
	if err != nil {
		return err
	}
	for _, run := range open { // no agent would ever come for these, and they would hold their slots
		if run.Status == history.Queued && run.Agent != "" && (run.Agent != AgentOf(sc.declared.schedules, run.Environment, run.Job) ||
			run.Kind == history.Follow && !slices.ContainsFunc(schedules, func(s project.Schedule) bool { return s.Name == run.Schedule })) {
			_ = sc.History.Cancel(ctx, run.ID, "a change of its schedule") // it may have ended just now
		}
	}
	slots := bySlot(open)
	for _, schedule := range schedules {
		request := requestOf(schedule)
		if slots[request.Slot] != nil {
			continue
		}
		last, err := sc.History.Runs(ctx, history.Filter{Schedule: schedule.Name, Limit: 1})
		if err != nil {
			return err
		}
		if len(last) > 0 && sc.mustWait(schedule, last[0], now) {
			continue
		}
		if _, err := sc.History.Fire(ctx, history.Firing{Schedule: stored[schedule.Name], Through: now, Requests: []history.Request{request}, Room: 1, Quiet: true}); err != nil {
			return err
		}
	}
	return nil
}

func bySlot(runs []history.Run) map[string][]int64 {
	slots := map[string][]int64{}
	for _, run := range runs {
		slot := SyncSlot(run.Environment, run.Job)
		slots[slot] = append(slots[slot], run.ID)
	}
	return slots
}

func (sc *scheduler) mustWait(schedule project.Schedule, last history.Run, now time.Time) bool {
	r, files := sc.restarts[schedule.Name], sc.versions.lookup(targetOf(schedule))
	if last.Status != history.Failed || last.Message == history.ProcessEnded || r != nil && !sameFiles(r.files, files) {
		delete(sc.restarts, schedule.Name)
		return false
	}
	if r == nil || r.run != last.ID {
		pause := RestartAfter(cmp.Or(r, new(restart)).pause, last.Finished.Sub(last.Started))
		r = &restart{run: last.ID, files: files, pause: pause, at: now.Add(pause)}
		sc.restarts[schedule.Name] = r
	}
	return now.Before(r.at)
}

func sameFiles(a, b *watched) bool {
	return a == b || a != nil && b != nil && a.fingerprint == b.fingerprint && a.good.equal(b.good)
}

// stepAside is why a followed sync stops without anything being wrong.
type stepAside string

func (s stepAside) Error() string { return string(s) }

// errAgentLeft ends the record of a run at an agent, which may well go on with it.
var errAgentLeft = errors.New("the server lost touch with the agent, which goes on with what it follows if it is running")

// MayOutliveRecord reports whether a failed run is an agent's followed sync of which only the server's record has ended.
func MayOutliveRecord(r history.Run) bool {
	return r.Kind == history.Follow && r.Agent != "" &&
		(r.Message == history.ProcessEnded || r.Message == errAgentLeft.Error() || strings.HasSuffix(r.Message, ErrAgentAway.Error()))
}

// IsWanted reports whether a followed sync whose context has ended is still to go on, where it can without this server.
func IsWanted(ctx context.Context) bool {
	cause := context.Cause(ctx)
	return !errors.As(cause, new(stepAside)) && !errors.As(cause, new(cancelledBy))
}

// Followed gives the syncs that are to be going at an agent, or with a blank name at the servers.
func (s *Service) Followed(ctx context.Context, agent string) ([]project.Schedule, error) {
	stored, err := s.History.Schedules(ctx)
	return slices.DeleteFunc(slices.Clone(s.Schedules()), func(schedule project.Schedule) bool {
		return schedule.Timetable != nil || !schedule.Enabled || schedule.Agent != agent || stored[schedule.Name].Paused
	}), err
}

// reviewFollowers stops each followed sync that is no longer wanted as it is.
func (s *Service) reviewFollowers(ctx context.Context, active []*running) error {
	active = slices.DeleteFunc(slices.Clone(active), func(r *running) bool { return r.Kind != history.Follow })
	if len(active) == 0 {
		return nil
	}
	stored, err := s.History.Schedules(ctx)
	if err != nil {
		return err
	}
	open, err := s.History.OpenSyncs(ctx)
	slots := bySlot(open)
	for _, r := range active {
		if reason := s.whyStop(r, stored[r.Schedule], slots[SyncSlot(r.Environment, r.Job)]); reason != "" {
			r.stop(reason)
		}
	}
	return err
}

func (s *Service) whyStop(r *running, stored history.Schedule, inSlot []int64) stepAside {
	t, schedules := target{r.Environment, r.Job, true}, s.Schedules()
	i := slices.IndexFunc(schedules, func(o project.Schedule) bool { return o.Name == r.Schedule })
	if i < 0 || !schedules[i].Enabled || schedules[i].Timetable != nil || targetOf(schedules[i]) != t || schedules[i].Agent != r.Agent {
		return "its schedule was changed or removed"
	}
	if stored.Paused {
		return "paused"
	}
	if began, now := r.files.Load(), s.versions.lookup(t); began != nil && now != nil && now.good != nil && now.at.After(began.at) && !sameFiles(began, now) {
		return "restarted with the changed settings"
	}
	// A run that catches up gets its turn, but not at the price of a copy.
	if report := r.report.Load(); len(inSlot) > 1 && report != nil && !slices.ContainsFunc(report.Tables, func(t replicate.TableResult) bool {
		return t.Status == sink.Copying || t.Status == sink.CatchingUp
	}) {
		return stepAside(fmt.Sprintf("made way for run %d", slices.Max(inSlot)))
	}
	return ""
}
