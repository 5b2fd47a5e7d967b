package monitor

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/millrace/millrace/internal/history"
	"github.com/millrace/millrace/internal/project"
	"github.com/millrace/millrace/internal/replicate"
	"github.com/millrace/millrace/internal/store"
)

// samplesAtOnce does not count the slow ones, which give up their turn and so hold back no other.
// Those are bounded too, as each turn yields one in Pace.Slow and they end at Pace.Timeout.
const samplesAtOnce = 4

type sampler struct {
	*monitor
	turns chan struct{}
	// inHand has the syncs that wait for a turn or an answer here.
	inHand sync.Map
}

func newSampler(m *monitor) *sampler {
	return &sampler{monitor: m, turns: make(chan struct{}, samplesAtOnce)}
}

func (s *sampler) look(ctx context.Context) error {
	syncs := syncsOf(s.Schedules())
	if len(syncs) == 0 {
		return nil
	}
	rows, err := s.sampleRows(ctx, false)
	if err != nil {
		return err
	}
	going, err := s.going(ctx, syncs)
	if err != nil {
		return err
	}
	settings, lending := s.Project().Alerts, s.IsLending()
	for _, schedule := range syncs {
		key := keyOf(schedule)
		if _, elsewhere := s.Site(schedule.Agent); elsewhere != nil || !s.isDue(rows[key], going[key], settings) {
			continue
		}
		if lending && !going[key] { // the target of one that is going is not the file that is lent
			continue
		}
		if _, taken := s.inHand.LoadOrStore(key, true); taken {
			continue
		}
		s.work.Go(func() {
			if err := s.take(ctx, schedule, rows[key].asked); err != nil && ctx.Err() == nil {
				s.Log.Error("cannot store a sample", "file", key.file, "environment", key.environment, "error", err)
			}
		})
	}
	return nil
}

// going has the syncs that keep their warehouses awake anyway.
func (s *sampler) going(ctx context.Context, syncs []project.Schedule) (map[syncKey]bool, error) {
	stored, err := s.History.Schedules(ctx)
	if err != nil {
		return nil, err
	}
	going := map[syncKey]bool{}
	for _, schedule := range syncs {
		going[keyOf(schedule)] = schedule.Timetable == nil && schedule.Enabled && !stored[schedule.Name].Paused
	}
	open, err := s.History.OpenSyncs(ctx)
	for _, run := range open {
		if run.Status == history.Running {
			going[syncKey{run.Environment, run.Job}] = true
		}
	}
	return going, err
}

func (s *sampler) isDue(row sampleRow, going bool, settings project.Alerts) bool {
	switch age := time.Since(row.asked); {
	case row.busy: // its server may have died
		return age > s.pace.Timeout+s.pace.Slow
	case going || row.wanted:
		return age >= settings.SampleEvery
	case row.Started && row.hasNoLog(): // nothing changes until it runs
		return false
	default:
		return age >= settings.SampleIdleEvery
	}
}

// take samples a sync, unless another server has since it was last asked.
func (s *sampler) take(ctx context.Context, schedule project.Schedule, asked time.Time) error {
	key := keyOf(schedule)
	// A site that does not heed its timeout is not asked again until it has answered.
	var asking sync.WaitGroup
	defer func() { go func() { asking.Wait(); s.inHand.Delete(key) }() }()
	select {
	case s.turns <- struct{}{}:
	case <-ctx.Done():
		return nil
	}
	endTurn := sync.OnceFunc(func() { <-s.turns })
	defer endTurn()
	defer time.AfterFunc(s.pace.Slow, endTurn).Stop()

	now := time.Now().UTC().Truncate(time.Microsecond)
	claimed, err := store.Collect(ctx, s.DB.Writer, func(r *sampleRow) []any { return []any{decoded{&r.sample}, decoded{&r.tables}} },
		`INSERT INTO sync_samples (environment, file, asked, busy, wanted) VALUES ($1, $2, $3, TRUE, FALSE)
		ON CONFLICT (environment, file) DO UPDATE SET asked = $3, busy = TRUE, wanted = FALSE WHERE sync_samples.asked = $4 RETURNING sample, tables`,
		key.environment, key.file, now.UnixMicro(), asked.UnixMicro())
	if err != nil || len(claimed) == 0 {
		return err
	}
	row := claimed[0]
	row.syncKey, row.asked = key, now
	status, failure := s.ask(ctx, key, &asking)
	if ctx.Err() != nil {
		ctx, cancel := closing(ctx)
		defer cancel()
		_, err := store.Exec(ctx, s.DB.Writer, `UPDATE sync_samples SET busy = FALSE, wanted = TRUE WHERE environment = $1 AND file = $2 AND asked = $3`,
			key.environment, key.file, now.UnixMicro())
		return err
	}
	if err := s.keep(ctx, schedule, row, status, failure); !errors.Is(err, errTooLate) {
		return err
	}
	return nil
}

func (s *sampler) ask(ctx context.Context, key syncKey, asking *sync.WaitGroup) (*replicate.Status, error) {
	site, task, err := s.Locate(key.environment, key.file)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, s.pace.Timeout)
	defer cancel()
	var status *replicate.Status
	answered := make(chan error, 1)
	asking.Go(func() {
		var err error
		defer func() {
			if cause := recover(); cause != nil { // a sample must not end the server
				err = fmt.Errorf("internal error: %v; please report it", cause)
			}
			answered <- err
		}()
		status, err = site.Status(ctx, task)
	})
	select {
	case err := <-answered:
		if ctx.Err() == nil {
			return status, err
		}
	case <-ctx.Done():
	}
	return nil, fmt.Errorf("the sync's source or target did not answer within %s", s.pace.Timeout)
}

var errTooLate = errors.New("another server has taken the sample over")

// keep stores a sample with its point of the series and its events, so that each is counted once.
func (s *sampler) keep(ctx context.Context, schedule project.Schedule, row sampleRow, status *replicate.Status, failure error) error {
	var events []Alert
	var point *SeriesPoint
	if failure != nil {
		row.At, row.Error, row.Lag, row.Warnings = row.asked, s.Secrets.Redact(failure.Error()), nil, nil
	} else {
		point = &SeriesPoint{At: row.asked}
		point.Counts, events = row.compare(schedule, status)
		row.sample, row.tables = row.next(row.asked, status), slices.Clone(status.Tables)
		for i, warning := range row.Warnings {
			row.Warnings[i] = s.Secrets.Redact(warning)
		}
		for i, t := range row.tables { // without messages, which nothing shows
			row.tables[i] = replicate.TableResult{Name: t.Name, Status: t.Status, Counts: t.Counts}
			row.tables[i].Recopy.At = t.Recopy.At
		}
		if row.Lag != nil {
			point.LagSeconds, point.RetainedBytes = &row.Lag.Seconds, &row.Lag.RetainedBytes
		}
	}
	save := func(ctx context.Context, tx *sql.Tx) error {
		saved, err := store.Exec(ctx, tx, `UPDATE sync_samples SET busy = FALSE, sample = $4, tables = $5 WHERE environment = $1 AND file = $2 AND asked = $3`,
			row.environment, row.file, row.asked.UnixMicro(), encode(row.sample), encode(row.tables))
		switch {
		case err == nil && saved == 0:
			return errTooLate
		case err != nil || point == nil:
			return err
		}
		return addPoint(ctx, tx, row.syncKey, *point)
	}
	if len(events) == 0 {
		return s.DB.Transact(ctx, func(tx *sql.Tx) error { return save(ctx, tx) })
	}
	return s.keepBook(ctx, func(b *book) error {
		b.writes = append(b.writes, save)
		for _, event := range events {
			b.raise(event)
		}
		return nil
	})
}
