package launch

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/millrace/millrace/internal/fault"
	"github.com/millrace/millrace/internal/history"
	"github.com/millrace/millrace/internal/orchestrate"
	"github.com/millrace/millrace/internal/project"
	"github.com/millrace/millrace/internal/replicate"
	"github.com/millrace/millrace/internal/sink"
	"github.com/millrace/millrace/internal/sleep"
)

// AgentOf names the agent to which schedules have given a sync, if they have.
func AgentOf(schedules []project.Schedule, environment, file string) string {
	i := slices.IndexFunc(schedules, func(s project.Schedule) bool { return s.Agent != "" && targetOf(s) == target{environment, file, true} })
	if i < 0 {
		return ""
	}
	return schedules[i].Agent
}

// Task gives a sync as it runs unattended: if its file is broken, the last good version.
// With a blank file, it is a task for Site.Test and Site.Tables.
func (s *Service) Task(environment, file string) (Task, error) {
	task, _, err := s.task(environment, file)
	return task, s.redact(err)
}

func (s *Service) task(environment, file string) (Task, *watched, error) {
	version, environment, err := s.versions.latest().of(environment)
	if err != nil || file == "" {
		return Task{Project: version, Environment: environment}, nil, err
	}
	if err := version.CheckPath(file); err != nil {
		return Task{}, nil, err
	}
	w := s.standing(version, target{environment, file, true})
	if w.good == nil {
		return Task{}, nil, w.err
	}
	return Task{Project: version, Environment: environment, File: file, Texts: w.good}, w, nil
}

// Locate is Task, with the site at which the sync runs.
func (s *Service) Locate(environment, file string) (Site, Task, error) {
	task, err := s.Task(environment, file)
	if err != nil {
		return nil, task, err
	}
	site, err := s.Site(AgentOf(s.Schedules(), task.Environment, file))
	return site, task, err
}

func (s *Service) runSync(ctx context.Context, r *running, site Site) {
	task, files, err := s.task(r.Environment, r.Job)
	if err == nil && files.err != nil && !isUnattended(r.Run) {
		err = files.err
	}
	if err == nil {
		var record history.Run
		s.describe(ctx, &record, task.Project, files.tape, files.err != nil)
		err = r.Describe(record)
	}
	if err != nil {
		_ = s.end(ctx, r, err, 0) // which logs its error
		return
	}
	if r.files.Store(files); files.err != nil {
		s.note(r, history.Warning, lastGoodNote(files.err))
	}
	task.TakesOver, task.Run = s.takesOver(ctx, r.Run), r.Run.ID
	l := s.newListener(r)
	reporting, stopReporting := context.WithCancel(ctx)
	var reporter sync.WaitGroup
	defer stopReporting()
	reporter.Go(func() {
		for reporting.Err() == nil { // so that a sync never waits for the store
			sleep.For(reporting, 2*s.Look)
			l.store()
		}
	})
	result, err := site.Run(ctx, task, r.Kind == history.Follow, l)
	stopReporting()
	if reporter.Wait(); result != nil {
		r.report.Store(result)
	}
	if errors.Is(err, sink.ErrBusy) {
		err = fault.Transient(err)
	}
	_ = s.end(ctx, r, err, l.store()) // which logs its error
}

func (s *Service) takesOver(ctx context.Context, run history.Run) bool {
	if !s.History.DB.IsShared() { // whose workers are dead only when their processes are
		return false
	}
	const skippedAtMost = 100
	earlier, _ := s.History.Runs(ctx, history.Filter{Job: run.Job, Environment: run.Environment, Before: run.ID, Limit: skippedAtMost}) // else the sync says that it is busy
	i := slices.IndexFunc(earlier, func(r history.Run) bool { return r.Status == history.Success || r.Status == history.Failed })
	return i >= 0 && earlier[i].Message == history.ProcessEnded
}

// listener writes what a sync says into its run's log, and its counts into the run.
type listener struct {
	service *Service
	run     *running
	// stored is the last report that is in the store, and text its form there.
	stored *replicate.Result
	text   string
}

func (s *Service) newListener(r *running) *listener { return &listener{service: s, run: r} }

// note puts a line into a run's log, and the server's.
func (s *Service) note(r *running, level, text string) {
	r.Log(level, s.Secrets.Redact(text))
	log := s.Log.Info
	if level == history.Warning {
		log = s.Log.Warn
	}
	log(text, "run", r.Run.ID, "file", r.Job)
}

func (l *listener) Notice(message string) { l.service.note(l.run, history.Info, message) }

func (l *listener) Warning(p replicate.Problem) {
	l.service.note(l.run, history.Warning, strings.TrimSpace(p.Message+"\n"+p.Fix))
}

func (l *listener) Progress(p replicate.Progress) {
	if p.Done {
		l.run.Log(history.Info, fmt.Sprintf("%s: read %s in %s", p.Table, orchestrate.Counted(p.Rows, "row"), p.Elapsed.Round(time.Millisecond)))
	}
}

func (l *listener) Committed(standing func() *replicate.Result) { l.run.report.Store(standing()) }

// store writes the latest report if it is news, and gives the rows that it counts.
func (l *listener) store() (rows int64) {
	latest := l.run.report.Load()
	if latest == nil {
		return 0
	}
	for _, t := range latest.Tables {
		rows += t.Committed
	}
	if latest == l.stored {
		return rows
	}
	shown, redact := *latest, l.service.Secrets.Redact
	shown.Message, shown.Tables = redact(shown.Message), slices.Clone(shown.Tables)
	for i := range shown.Tables {
		t := &shown.Tables[i]
		t.Message, t.Recopy.Message = redact(t.Message), redact(t.Recopy.Message)
	}
	text, _ := json.Marshal(shown)                                                 // it is text and numbers
	if string(text) == l.text || l.run.Journal.Report(string(text), rows) == nil { // else the next one is tried
		l.stored, l.text = latest, string(text)
	}
	return rows
}
