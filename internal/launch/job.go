package launch

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/millrace/millrace/internal/catalog"
	"github.com/millrace/millrace/internal/fault"
	"github.com/millrace/millrace/internal/gitinfo"
	"github.com/millrace/millrace/internal/history"
	"github.com/millrace/millrace/internal/orchestrate"
	"github.com/millrace/millrace/internal/project"
)

// prepared is a job that is ready to run.
type prepared struct {
	*orchestrate.Run
	version *project.Project
	files   *tape
	// broken is set if it is the last good version.
	broken error
}

// isUnattended says that no one waits to hear of a broken file, so that the last good version is better than none.
func isUnattended(run history.Run) bool {
	return run.Cause == history.BySchedule || run.Cause == history.ByQueue
}

// prepare checks a job with its variables.
func (s *Service) prepare(ctx context.Context, run history.Run, variables map[string]string, host catalog.Host) (*prepared, error) {
	version, _, err := s.versions.latest().of(run.Environment)
	if err != nil {
		return nil, err
	}
	p := &prepared{version: version, files: newTape(version.Definitions)}
	if p.Run, err = s.prepareFrom(ctx, version.With(p.files.read), run, variables, host); err == nil || !isUnattended(run) {
		return p, err
	}
	if w := s.standing(version, target{run.Environment, run.Job, false}); w.err != nil && w.good != nil {
		var failure error
		if p.Run, failure = s.prepareFrom(ctx, version.With(w.good.Over(version.Definitions)), run, variables, host); failure == nil {
			p.broken, err = err, nil
		}
	}
	return p, err
}

func (s *Service) prepareFrom(ctx context.Context, version *project.Project, run history.Run, variables map[string]string, host catalog.Host) (*orchestrate.Run, error) {
	env, err := s.Catalog.Environment(version, run.Environment, s.Secrets.Afresh(ctx))
	if err != nil {
		return nil, err
	}
	if _, err := env.Warehouse(); err != nil || env.Jobs.WrongDialect != nil {
		return nil, cmp.Or(err, env.Jobs.WrongDialect)
	}
	host.Deputy = Handover{History: s.History, Schedules: s.Schedules(), Environment: env.Name, By: fmt.Sprint("run ", run.ID)}
	runner := s.Catalog.NewRunner(env, host)
	runner.Launched = run.Cause == history.ByAPI || run.Cause == history.ByQueue
	runner.LendWarehouse, runner.Finished = s.warehouses.lend, func(orchestrate.StepResult) {} // the history has them
	if run.ResumedFrom == 0 {
		return runner.Prepare(run.Job, variables)
	}
	last, err := s.History.Run(ctx, run.ResumedFrom)
	if err != nil {
		return nil, err
	}
	return runner.Resume(ctx, s.History, last, variables)
}

func (s *Service) runJob(ctx context.Context, r *running) {
	job, err := s.prepare(ctx, r.Run, r.Variables, catalog.Host{Environ: s.Environ, Observer: s.newListener(r)})
	var record history.Run
	if err == nil {
		record, err = job.Record()
	}
	if err == nil {
		s.describe(ctx, &record, job.version, job.files, job.broken != nil)
		err = r.Describe(record)
	}
	if err != nil {
		_ = s.end(ctx, r, err, 0) // which logs its error
		return
	}
	if job.broken != nil {
		s.note(r, history.Warning, lastGoodNote(job.broken))
	}
	for _, warning := range job.Warnings {
		r.Log(history.Warning, s.Secrets.Redact(warning.Error()))
	}
	job.Execute(ctx, jobJournal{r.Journal, func(outcome error, rows int64) error { return s.end(ctx, r, outcome, rows) }})
}

// jobJournal lets the server say how a job has ended.
type jobJournal struct {
	*history.Journal
	end func(outcome error, rows int64) error
}

func (j jobJournal) End(status history.Status, message string, rows int64) error {
	if status == history.Success {
		return j.end(nil, rows)
	}
	return j.end(errors.New(message), rows)
}

func (j jobJournal) Fail(message string, rows int64) error {
	return j.end(fault.Transient(errors.New(message)), rows)
}

// describe says which commit a run's files are from.
func (s *Service) describe(ctx context.Context, record *history.Run, version *project.Project, files *tape, isLastGood bool) {
	if record.Commit = version.Commit; record.Commit == "" {
		info := s.git.read(ctx, version.Dir, files)
		record.Commit, record.Dirty = info.Commit, info.Dirty
	}
	record.Dirty = record.Dirty || isLastGood && record.Commit != ""
}

// gitCache spares a backlog of runs a git process each.
type gitCache struct {
	mu   sync.Mutex
	info gitinfo.Info
	at   time.Time
}

func (c *gitCache) read(ctx context.Context, dir string, files *tape) gitinfo.Info {
	c.mu.Lock()
	defer c.mu.Unlock()
	if time.Since(c.at) > time.Second || files.changedAfter(c.at) {
		c.at = time.Now()
		c.info = gitinfo.Read(ctx, dir)
	}
	return c.info
}
