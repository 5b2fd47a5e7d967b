package monitor

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/millrace/millrace/internal/fleet"
	"github.com/millrace/millrace/internal/history"
	"github.com/millrace/millrace/internal/launch"
	"github.com/millrace/millrace/internal/project"
	"github.com/millrace/millrace/internal/replicate"
	"github.com/millrace/millrace/internal/sink"
	"github.com/millrace/millrace/internal/store"
)

// mostNoted keeps a transaction short.
const mostNoted = 500

type endedRun struct {
	history.Run
	// retried says that its next attempt was queued.
	retried bool
}

// noteRuns goes through each run that has ended, once. They are marked one by one, since neither
// IDs nor times come in order: a dead server's run ends as of its last sign of life.
func (r *review) noteRuns(ctx context.Context) (more bool, _ error) {
	runs, err := store.Collect(ctx, r.DB.Reader, func(e *endedRun) []any {
		return []any{
			&e.ID, &e.Kind, &e.Job, &e.Environment, &e.Status, &e.Message, (*store.Instant)(&e.Started), (*store.Instant)(&e.Finished),
			&e.Cause, &e.Schedule, &e.Agent, &e.ResumedFrom, &e.retried,
		}
	}, `SELECT id, kind, job, environment, status, message, started, finished, cause, coalesce(schedule, ''), agent, coalesce(resumed_from, 0), retried
		FROM runs WHERE noted = FALSE AND finished IS NOT NULL ORDER BY finished, id LIMIT $1`, mostNoted)
	if err != nil || len(runs) == 0 {
		return false, err
	}
	var ids []string
	counts, synced := map[runSort]int64{}, map[syncKey]bool{}
	for _, run := range runs {
		ids = append(ids, strconv.FormatInt(run.ID, 10))
		counts[runSort{run.Kind, run.Status}]++
		if run.Kind != history.Job && run.Status != history.Skipped {
			synced[syncKey{run.Environment, run.Job}] = true
		}
		switch {
		case run.Status == history.Failed:
			r.noteFailure(run)
		case run.Status == history.Success && run.Kind != history.Follow: // which has only been stopped
			r.noteSuccess(run.Run)
		}
	}
	r.exec(`UPDATE runs SET noted = TRUE WHERE id IN (` + strings.Join(ids, ", ") + `)`)
	for sort, count := range counts {
		r.exec(`INSERT INTO run_counts (kind, status, total) VALUES ($1, $2, $3) ON CONFLICT (kind, status) DO UPDATE SET total = run_counts.total + $3`, sort.kind, sort.status, count)
	}
	for sync := range synced {
		r.exec(`UPDATE sync_samples SET wanted = TRUE WHERE environment = $1 AND file = $2`, sync.environment, sync.file)
	}
	return len(runs) == mostNoted, nil
}

type runSort struct {
	kind   history.Kind
	status history.Status
}

func (r *review) noteFailure(run endedRun) {
	if run.Cause == history.ByCommand || run.retried || launch.MayOutliveRecord(run.Run) {
		return
	}
	a := ofFile(project.FailureAlert, run.Environment, cmp.Or(run.Job, "a launch without a job"))
	if run.Schedule != "" {
		a = ofSchedule(project.FailureAlert, project.Schedule{Name: run.Schedule, Environment: run.Environment, File: run.Job})
	} else { // whoever sends to a queue has chosen these
		a.Subject, a.Environment, a.File = r.Secrets.Redact(a.Subject), r.Secrets.Redact(a.Environment), r.Secrets.Redact(run.Job)
	}
	a.Run, a.Agent = run.ID, run.Agent
	r.raise(a.saying("run %d of %s failed: %s", run.ID, run.Job, run.Message))
}

func (r *review) noteSuccess(run history.Run) {
	resolution := fmt.Sprintf("run %d succeeded", run.ID)
	r.clearFailures(run, resolution)
	if h := r.health[run.Schedule]; h != nil && run.Finished.After(h.lastSuccess) {
		h.lastSuccess, h.took = run.Finished, run.Finished.Sub(run.Started)
	}
	if run.ResumedFrom == 0 {
		return
	}
	for _, a := range r.open { // one that is resumed by hand has no schedule
		if a.Kind == project.FailureAlert && a.Run == run.ResumedFrom {
			r.clear(*a, resolution)
		}
	}
}

func (r *review) clearFailures(run history.Run, resolution string) {
	r.clear(ofFile(project.FailureAlert, run.Environment, run.Job), resolution)
	if run.Schedule != "" {
		r.clear(ofSchedule(project.FailureAlert, project.Schedule{Name: run.Schedule}), resolution)
	}
}

// judgeFollowers goes by the reports of followed syncs, whose runs do not end for an outage or a table's failure.
func (r *review) judgeFollowers(ctx context.Context) error {
	runs, err := r.History.Runs(ctx, history.Filter{Kind: history.Follow, Status: history.Running})
	for _, run := range runs {
		var report replicate.Result
		if r.whyInactive(run.Schedule) != "" || json.Unmarshal([]byte(run.Report), &report) != nil { // it is blank until the first commit
			continue
		}
		a := ofSchedule(project.FailureAlert, r.schedules[run.Schedule])
		if a.Run = run.ID; troubleIn(report) != "" {
			r.suspect(a.saying("run %d of %s %s", run.ID, run.Job, troubleIn(report)))
			continue
		}
		// One that starts and fails in turns has had no success.
		steady, h := r.lasted(spell{a.key(), run.ID}), r.health[run.Schedule]
		if h.undecided = !steady && r.now.Sub(run.Started) > r.settings.Grace; steady {
			h.goesWell(r.now)
		}
		trouble := spell{alertKey: a.key()}
		if since, troubled := r.before[trouble]; troubled && isCopying(report) { // until the copy shows whether it has passed
			r.seen[trouble] = since
		} else if steady && !isCopying(report) {
			r.clearFailures(run, fmt.Sprintf("run %d is going well", run.ID))
		}
	}
	return err
}

// judgeWaitingFollowers tells of those whose agent has never connected, is revoked or does not exist.
// Their runs stay queued and so never fail, and no agent counts as lost.
func (r *review) judgeWaitingFollowers(ctx context.Context, agents []fleet.Agent) error {
	runs, err := r.History.Runs(ctx, history.Filter{Kind: history.Follow, Status: history.Queued})
	for _, run := range runs {
		hasCome := slices.ContainsFunc(agents, func(a fleet.Agent) bool {
			return a.Name == run.Agent && (a.Status == fleet.Connected || a.Status == fleet.Away)
		})
		if run.Agent == "" || hasCome || run.Message == "" || r.whyInactive(run.Schedule) != "" {
			continue
		}
		a := ofSchedule(project.FailureAlert, r.schedules[run.Schedule])
		a.Run = run.ID
		r.suspect(a.saying("run %d of %s cannot start: %s", run.ID, run.Job, run.Message))
	}
	return err
}

func isCopying(report replicate.Result) bool {
	return slices.ContainsFunc(report.Tables, func(t replicate.TableResult) bool {
		return t.Status == sink.Stale || t.Status == sink.Copying || t.Status == sink.CatchingUp
	})
}

func troubleIn(report replicate.Result) string {
	if report.Retrying {
		return "keeps trying again: " + report.Message
	}
	var stale []string
	for _, t := range report.Tables {
		if t.Status == sink.Stale && t.Message != "" { // else it waits for its first copy
			stale = append(stale, t.Name+": "+t.Message)
		}
	}
	switch {
	case len(stale) > 0:
		return "has stale tables: " + strings.Join(stale, "; ")
	case report.Message != "": // a table that has failed is being tried again
		return "has a failure: " + report.Message
	}
	return ""
}
