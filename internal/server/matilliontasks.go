package server

import (
	"context"
	"fmt"
	"net/http"
	"time"

	"github.com/millrace/millrace/internal/fault"
	"github.com/millrace/millrace/internal/history"
	"github.com/millrace/millrace/internal/matillion"
)

func (s *Server) taskOf(ctx context.Context, run history.Run) (matillion.Task, error) {
	return matillion.ReadTask(ctx, s.Service.History, s.Service.Project().Name, run)
}

func (s *Server) etlTask(r *http.Request) (any, error) {
	run, err := s.runInPath(r)
	if err != nil {
		return nil, err
	}
	return s.taskOf(r.Context(), run)
}

func (s *Server) etlCancel(r *http.Request) (any, error) {
	run, err := s.runInPath(r)
	if err == nil {
		err = s.Service.History.Cancel(r.Context(), run.ID, CallerOf(r.Context()).Name)
	}
	return etlStatus{true, fmt.Sprint("Successfully cancelled task ", run.ID), run.ID}, err
}

// etlRunning has the queued runs too. They are read first, so that one which starts meanwhile is not missed.
func (s *Server) etlRunning(r *http.Request) (any, error) {
	return s.tasks(r.Context(), history.Filter{Status: history.Queued}, history.Filter{Status: history.Running}), nil
}

func (s *Server) etlTasksOfJob(r *http.Request) (any, error) {
	return s.tasks(r.Context(), history.Filter{Job: r.PathValue("job")}), nil
}

// etlTasksInRange takes in all of the last minute, so that a range up to 23:59 has the whole day.
func (s *Server) etlTasksInRange(byEnd bool) answerer {
	return func(r *http.Request) (any, error) {
		since, err := minuteOf(r.PathValue("date"), r.PathValue("time"))
		var until time.Time
		if err == nil && r.PathValue("lastDate") != "" {
			until, err = minuteOf(r.PathValue("lastDate"), r.PathValue("lastTime"))
			until = until.Add(time.Minute)
		}
		if byEnd {
			return s.tasks(r.Context(), history.Filter{EndedSince: since, EndedUntil: until}), err
		}
		return s.tasks(r.Context(), history.Filter{Since: since, Until: until}), err
	}
}

func minuteOf(date, clock string) (time.Time, error) {
	t, err := time.Parse("2006-01-02 15:04", date+" "+clock)
	if err != nil {
		return t, fault.Usagef("%q at %q is no time; write /date/2026-01-31/time/23:59, in UTC", date, clock)
	}
	return t, nil
}

// tasks lists all that the filters select, each once. It leaves out the syncs
// that are followed, for a client that waits until nothing runs.
func (s *Server) tasks(ctx context.Context, filters ...history.Filter) lazyList {
	const pageSize = 200
	return func(add func(any) error) error {
		listed := map[int64]bool{}
		for _, filter := range filters {
			for filter.Limit = pageSize; ; {
				runs, err := s.Service.History.Runs(ctx, filter)
				for _, run := range runs {
					if filter.Before = run.ID; err != nil || run.Kind == history.Follow || listed[run.ID] {
						continue
					}
					var task matillion.Task
					if task, err = s.taskOf(ctx, run); err == nil {
						listed[run.ID], err = true, add(task)
					}
				}
				if err != nil {
					return err
				} else if len(runs) < pageSize {
					break
				}
			}
		}
		return nil
	}
}
