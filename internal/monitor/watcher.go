package monitor

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/millrace/millrace/internal/fleet"
	"github.com/millrace/millrace/internal/history"
	"github.com/millrace/millrace/internal/project"
	"github.com/millrace/millrace/internal/store"
)

const (
	// unscheduledLasts is how long a failure stays open if no schedule will run its file again.
	unscheduledLasts = 24 * time.Hour
	// pastLasts is how long cleared alerts are kept.
	pastLasts = 90 * 24 * time.Hour
	tidyEvery = 10 * time.Minute
)

// watcher judges what is wrong. Only one server's does, for as long as that lives:
// two whose files differ for a moment would start and clear an alert in turns.
type watcher struct {
	*monitor
	// seen says since when each spell has been seen at every look.
	seen   map[spell]time.Time
	tidied time.Time
}

// spell is a time of trouble, or of a run's going well.
type spell struct {
	alertKey
	wellIn int64
}

// review is one look of the watcher.
type review struct {
	*book
	stored map[string]history.Schedule
	health map[string]*health
	// before and seen are watcher.seen as of the last look and this one.
	before, seen map[spell]time.Time
	// watched has the alerts whose subjects are still there to be judged.
	watched map[alertKey]bool
}

func (w *watcher) look(ctx context.Context) error {
	for more := true; more; {
		leads := false
		err := w.keepBook(ctx, func(b *book) (err error) {
			if leads, err = w.lead(ctx, b); err != nil || !leads {
				w.seen = nil
				return err
			}
			r := &review{book: b, before: w.seen, seen: map[spell]time.Time{}, watched: map[alertKey]bool{}}
			if more, err = r.run(ctx); !more {
				w.seen = r.seen
			}
			return err
		})
		if err != nil || !leads {
			return err
		}
	}
	if time.Since(w.tidied) < tidyEvery {
		return nil
	}
	w.tidied = time.Now()
	_, err := store.Exec(ctx, w.DB.Writer, `DELETE FROM alerts WHERE cleared < $1`, w.tidied.Add(-pastLasts).UnixMicro())
	return errors.Join(err, w.thinSeries(ctx, w.tidied), w.dropUndelivered(ctx, w.tidied))
}

// lead takes over from a worker that has gone.
func (w *watcher) lead(ctx context.Context, b *book) (bool, error) {
	self := w.WorkerID()
	if self == "" {
		return false, nil
	}
	leader, err := store.Column[string](ctx, w.DB.Reader, `SELECT worker FROM watcher WHERE worker IN (SELECT id FROM workers)`)
	if len(leader) > 0 || err != nil {
		return slices.Contains(leader, self), err
	}
	b.exec(`UPDATE watcher SET worker = $1`, self)
	return true, nil
}

// run reports whether ended runs are still waiting. Nothing else is judged until none is.
func (r *review) run(ctx context.Context) (more bool, err error) {
	if r.stored, err = r.History.Schedules(ctx); err != nil {
		return false, err
	}
	if err := r.loadHealth(ctx); err != nil {
		return false, err
	}
	defer r.storeHealth()
	if more, err = r.noteRuns(ctx); more || err != nil {
		return more, err
	}
	for _, judge := range []func(context.Context) error{r.judgeFollowers, r.judgeSamples, r.judgeAgents} {
		if err := judge(ctx); err != nil {
			return false, err
		}
	}
	r.judgeStaleness()
	r.judgeFiles()
	r.judgeQueues()
	for _, a := range slices.SortedFunc(maps.Values(r.open), func(a, b *Alert) int { return cmp.Or(a.Started.Compare(b.Started), cmp.Compare(a.ID, b.ID)) }) {
		if why := r.whyLapsed(*a); why != "" {
			r.clear(*a, why)
		}
	}
	return false, nil
}

// lasted notes that a spell goes on, and reports whether it has outlasted the grace.
func (r *review) lasted(s spell) bool {
	since, known := r.before[s]
	if !known {
		since = r.now
	}
	r.seen[s] = since
	return r.now.Sub(since) >= r.settings.Grace
}

// suspect holds an alert once its trouble has lasted. One that is open already stays so meanwhile.
func (r *review) suspect(a Alert) {
	key := r.fit(a).key()
	if r.watched[key] = true; r.lasted(spell{alertKey: key}) {
		r.hold(a)
	}
}

// whyInactive is blank for a schedule that is meant to run.
func (r *review) whyInactive(name string) string {
	switch s, exists := r.schedules[name]; {
	case !exists:
		return "its schedule was removed"
	case !s.Enabled:
		return "its schedule is disabled"
	case r.stored[name].Paused:
		return "its schedule is paused"
	}
	return ""
}

// whyLapsed gives the reason to clear an alert that nothing else will.
func (r *review) whyLapsed(a Alert) string {
	switch quiet := r.now.Sub(a.Updated); {
	case r.ignores(a):
		return "its kind is ignored now"
	case a.Kind == project.FailureAlert && a.Schedule != "":
		return r.whyInactive(a.Schedule)
	case a.Kind == project.FailureAlert:
		if quiet >= unscheduledLasts {
			return "it has not failed again for a day"
		}
	case slices.Contains(eventKinds, a.Kind):
		if quiet >= r.settings.ClearAfter {
			return "there has been no more for " + words(r.settings.ClearAfter)
		}
	case r.watched[a.key()]:
	case a.Kind == project.BrokenFileAlert:
		return "it is mended, or no longer scheduled"
	case a.Kind == project.RetainedLogAlert:
		return "no schedule has it now; the source keeps the log until millrace drop"
	case a.Schedule != "" && r.whyInactive(a.Schedule) != "":
		return r.whyInactive(a.Schedule)
	default:
		return "it is no longer watched"
	}
	return ""
}

func (r *review) judgeFiles() {
	told := map[alertKey]bool{}
	for _, p := range r.Problems() {
		a := ofFile(project.BrokenFileAlert, p.Environment, p.File).saying("%s", p.Message)
		if p.LastGood {
			a.Message = "its last good version runs in its place: " + a.Message
		}
		if !told[a.key()] {
			r.suspect(a)
		}
		told[a.key()] = true
	}
}

func (r *review) judgeAgents(ctx context.Context) error {
	agents, err := fleet.Roster{DB: r.DB}.List(ctx)
	if err != nil {
		return err
	}
	for _, agent := range agents {
		switch a := (Alert{Kind: project.LostAgentAlert, Subject: "agent " + agent.Name, Agent: agent.Name}); agent.Status {
		case fleet.Away:
			r.suspect(a.saying("it was last heard from at %s; see its log, or revoke it if it is gone for good", instant(agent.LastSeen)))
		case fleet.Connected:
			r.clear(a, "it has connected again")
		default:
			r.clear(a, "it was revoked")
		}
	}
	return r.judgeWaitingFollowers(ctx, agents)
}

// judgeQueues goes by this server's own attempts. Before its first, an alert stays as it is.
func (r *review) judgeQueues() {
	for _, q := range r.Project().Queues {
		a := Alert{Kind: project.LostQueueAlert, Subject: "queue " + q.Name, Environment: q.Environment}
		r.watched[a.key()] = q.Enabled
		switch tried, err := r.LastListen(q.Name); {
		case !q.Enabled || !tried:
		case err != nil:
			r.suspect(a.saying("its messages cannot be taken: %v", err))
		default:
			r.clear(a, "its messages are taken again")
		}
	}
}
