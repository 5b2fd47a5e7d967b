package history

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/millrace/millrace/internal/store"
)

// What this process writes is seen at once, and what others write at the next look.
const (
	lookEvery = 250 * time.Millisecond
	// breather keeps a watcher of a busy store from asking after each write.
	breather = 10 * time.Millisecond
)

// signal wakes all who wait for it.
type signal struct {
	mu     sync.Mutex
	raised chan struct{}
}

func (s *signal) next() <-chan struct{} {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.raised == nil {
		s.raised = make(chan struct{})
	}
	return s.raised
}

func (s *signal) raise() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.raised != nil {
		close(s.raised)
		s.raised = nil
	}
}

// Changed is closed when this process next queues, starts, ends or reports on a run.
func (s *Store) Changed() <-chan struct{} { return s.runs.next() }

// poll looks until look is done or fails.
func (s *Store) poll(ctx context.Context, atSteps bool, look func() (done bool, err error)) error {
	for {
		runs, steps := s.runs.next(), (<-chan struct{})(nil)
		if atSteps {
			steps = s.steps.next()
		}
		if done, err := look(); done || err != nil {
			return err
		}
		time.Sleep(breather)
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-runs:
		case <-steps:
		case <-time.After(lookEvery):
		}
	}
}

// Wait returns a run when it has ended.
func (s *Store) Wait(ctx context.Context, id int64) (run Run, err error) {
	err = s.poll(ctx, false, func() (_ bool, err error) {
		run, err = s.Run(ctx, id)
		return run.Status.Ended(), err
	})
	return run, err
}

// News is what has happened in a run.
type News struct {
	Run Run
	// Steps have begun or ended, and are without State.
	Steps []Step
	Lines []Line
}

// Tail tells all that a run has done so far, and then what it does, until it has ended.
func (s *Store) Tail(ctx context.Context, id int64, hear func(News) error) error {
	var last Run
	var lastStep, lastLine int64
	// pending has the steps up to lastStep that have not ended, and says whether each is known to have begun.
	pending := map[int64]bool{}
	return s.poll(ctx, true, func() (bool, error) {
		run, err := s.Run(ctx, id) // first, so that all is there of one that has ended
		if err != nil {
			return false, err
		}
		steps, err := store.Collect(ctx, s.DB.Reader, (*Step).targets, `SELECT `+stepColumns+` FROM steps WHERE run = $1 AND number > $2
			UNION ALL SELECT `+stepColumns+` FROM steps WHERE run = $1 AND number IN (`+numbers(pending)+`) ORDER BY 1`, id, lastStep)
		if err != nil {
			return false, err
		}
		news := News{Run: run}
		for _, step := range steps {
			for ; lastStep < step.Number; lastStep++ {
				pending[lastStep+1] = false
			}
			if step.Status != Running || !pending[step.Number] {
				news.Steps = append(news.Steps, step)
			}
			if pending[step.Number] = true; step.Status != Running {
				delete(pending, step.Number)
			}
		}
		if news.Lines, err = s.Lines(ctx, id, lastLine, 0); len(news.Lines) > 0 {
			lastLine = news.Lines[len(news.Lines)-1].ID
		}
		if err == nil && (len(news.Steps)+len(news.Lines) > 0 || isNews(last, run)) {
			err = hear(news)
		}
		last = run
		return run.Status.Ended(), err
	})
}

func isNews(was, is Run) bool { return was.Status != is.Status || was.Report != is.Report }

// numbers spells a map's keys for IN.
func numbers[V any](keys map[int64]V) string {
	return strings.ReplaceAll(strings.Trim(fmt.Sprint(append(slices.Collect(maps.Keys(keys)), 0)), "[]"), " ", ", ")
}

// Watch tells of the runs that are running, and from then on of each that is queued, starts, reports or
// ends, in whichever process. Of several changes between two looks it tells the last. Runs are without State.
func (s *Store) Watch(ctx context.Context, hear func(Run) error) error {
	// In PostgreSQL a run may be committed after one with a higher ID, and servers' clocks differ.
	const slack = 5 * time.Second
	var floor int64
	told, running, began := map[int64]Run{}, map[int64]bool{}, time.Now()
	if err := s.DB.Reader.QueryRowContext(ctx, `SELECT coalesce(max(id), 0) FROM runs`).Scan(&floor); err != nil {
		return store.Explain(err)
	}
	since := began
	return s.poll(ctx, false, func() (bool, error) {
		const from = `SELECT id FROM runs WHERE `
		now := time.Now()
		runs, err := read(ctx, s, `SELECT `+runColumns+` FROM runs WHERE id IN (`+from+`id > $1 UNION `+from+`status = 'running' UNION `+
			from+`finished >= $2 UNION `+from+`id IN (`+numbers(running)+`)) ORDER BY id`, []any{floor, since.UnixMicro()}, (*Run).targets)
		before := told
		told, running = make(map[int64]Run, len(runs)), map[int64]bool{}
		for _, run := range runs {
			if told[run.ID] = run; run.Status == Running {
				running[run.ID] = true
			}
			if err == nil && isNews(before[run.ID], run) {
				err = hear(run)
			}
			if !s.DB.IsShared() || now.Sub(run.Started) > slack {
				floor = max(floor, run.ID)
			}
		}
		if now.Sub(began) > slack {
			since = now.Add(-slack)
		}
		return false, err
	})
}
