package monitor_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/millrace/millrace/internal/history"
	"github.com/millrace/millrace/internal/launch"
	"github.com/millrace/millrace/internal/monitor"
	"github.com/millrace/millrace/internal/replicate"
	"github.com/millrace/millrace/internal/sink"
)

// standIn is an agent whose syncs do nothing, and whose answers the test gives.
type standIn struct {
	launch.Site
	status func(ctx context.Context, file string) (*replicate.Status, error)
	// reports and failures are for a followed sync to give.
	reports  chan replicate.Result
	failures chan error
}

func (a standIn) Run(ctx context.Context, _ launch.Task, _ bool, l launch.Listener) (*replicate.Result, error) {
	for {
		select {
		case report := <-a.reports:
			l.Committed(func() *replicate.Result { return &report })
		case err := <-a.failures:
			return nil, err
		case <-ctx.Done():
			return nil, nil
		}
	}
}

func (a standIn) Status(ctx context.Context, task launch.Task) (*replicate.Status, error) {
	return a.status(ctx, task.File)
}

func (s *shop) serveWith(agent standIn) *launch.Service {
	service := s.service()
	s.start(s.working(service), s.watching(service), func(ctx context.Context) { service.Host(ctx, "edge", agent) })
	return service
}

// syncs writes a file and a schedule for each name, with the same keys.
func (s *shop) syncs(keys string, names ...string) (schedules string) {
	for _, name := range names {
		s.write(name+".sync.yaml", "{type: sync, from: 'postgres://127.0.0.1/a', to: 'postgres://127.0.0.1/b'}")
		schedules += fmt.Sprintf("  %s: {sync: %[1]s.sync.yaml, agent: edge, %s}\n", name, keys)
	}
	return schedules
}

// script has each sample of one sync wait for its answer.
type script struct {
	*shop
	answers chan *replicate.Status
}

func (s *shop) scripted() (script, standIn) {
	answers := make(chan *replicate.Status)
	return script{s, answers}, standIn{status: func(ctx context.Context, _ string) (*replicate.Status, error) {
		select {
		case status := <-answers:
			if status == nil {
				return nil, errors.New("the warehouse is down")
			}
			return status, nil
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}}
}

// answer returns when the sample is stored.
func (s script) answer(service *launch.Service, status *replicate.Status) monitor.SyncSample {
	latest := func() monitor.SyncSample {
		return must(s.records().Overview(s.Context(), service.Schedules()))[0].Sample
	}
	before := latest().At
	s.answers <- status
	s.await("the sample", func() bool { return latest().At.After(before) })
	return latest()
}

func lagging(seconds float64, bytes int64) *replicate.Status {
	return &replicate.Status{Started: true, Lag: &replicate.Lag{Seconds: seconds, Bytes: bytes}}
}

func TestLagIsToldOnlyOfASyncThatStaysBehind(t *testing.T) {
	t.Parallel()
	s := newShop(t)
	s.configure("", "schedules:\n"+s.syncs("follow: true", "a"))
	sync, agent := s.scripted()
	service := s.serveWith(agent)
	patient := lagging(1000, 1)
	patient.Lag.PlannedSeconds = 600
	for _, status := range []*replicate.Status{lagging(86400, 1), lagging(2, 1), patient, patient} {
		sync.answer(service, status)
	}
	s.hearsNothing()
	sync.answer(service, lagging(1000, 1))
	sync.answer(service, lagging(1001, 1))
	s.has(s.hears("open lag a.sync.yaml in default").Text, "16m41s, above 15m")
	sync.answer(service, nil)
	sync.answer(service, lagging(890, 1))
	s.hearsNothing()
	sync.answer(service, lagging(0, 0))
	s.hears("cleared lag a.sync.yaml in default")
	if first := sync.answer(service, lagging(86400, 1)); first.Lag.Seconds > 600 {
		t.Errorf("the first write after a quiet day gave %+v", first.Lag)
	}
}

func TestRowsAndEventsAreCountedOnceByTwoServers(t *testing.T) {
	onBothStores(t, func(s *shop) {
		s.configure("", "schedules:\n"+s.syncs("follow: true", "a"))
		sync, agent := s.scripted()
		service, past := s.serveWith(agent), time.Now().AddDate(0, 0, -7)
		s.serveWith(agent)
		status := func(rows, rejected int64, recopy sink.Recopy, changes ...sink.SchemaChange) *replicate.Status {
			status := lagging(float64(rows), 1)
			status.Tables = []replicate.TableResult{{Name: "t", Status: sink.Live, Recopy: recopy, Counts: sink.Counts{Emitted: 2 * rows, Committed: rows, Rejected: rejected}}}
			status.SchemaChanges = append([]sink.SchemaChange{{SeenAt: past, Table: "old", Kind: "added"}}, changes...)
			return status
		}
		sync.answer(service, status(100, 0, sink.Recopy{At: past}))
		sync.answer(service, status(130, 0, sink.Recopy{At: time.Now(), Requested: true}))
		s.hearsNothing()

		recopy, change := sink.Recopy{At: time.Now(), Message: "gap in the log"}, sink.SchemaChange{SeenAt: time.Now(), Table: "t", Column: "c", Kind: "added", Adopted: true}
		sync.answer(service, status(150, 3, recopy, change))
		const of = " table t of a.sync.yaml in default"
		s.has(s.hears("open schema-change"+of, "open rejects"+of, "open recopy"+of).Text, "column c of t added", "3 more", "gap in the log")
		if failed := sync.answer(service, nil); failed.Error == "" || failed.Committed != 150 || failed.Lag != nil {
			s.Errorf("got %+v", failed)
		}
		s.configure("clearAfter: 1s", "schedules:\n"+s.syncs("follow: true", "a"))
		s.hears("cleared schema-change"+of, "cleared rejects"+of, "cleared recopy"+of)
		sync.answer(service, status(150, 3, recopy, change))
		sync.answer(service, status(7, 0, sink.Recopy{})) // it was dropped, and has begun anew
		s.hearsNothing()

		for _, step := range []monitor.Step{monitor.Minute, monitor.Hour} {
			var emitted, committed, lag float64
			for _, p := range must(s.records().Series(s.Context(), "default", "a.sync.yaml", step, time.Time{})) {
				emitted, committed, lag = emitted+float64(p.Emitted), committed+float64(p.Committed), max(lag, *p.LagSeconds)
			}
			if emitted != 114 || committed != 57 || lag != 150 {
				s.Errorf("by the %s: %v emitted, %v committed, a lag of %v", step, emitted, committed, lag)
			}
		}
	})
}

func TestAnIdleSyncIsSampledOnlyAfterItsRuns(t *testing.T) {
	t.Parallel()
	s := newShop(t)
	s.configure("", "schedules:\n"+s.syncs(seldom, "idle")+s.syncs("follow: true", "clock", "paused"))
	s.must(s.runs.Pause(s.Context(), "paused", true))
	var idle, clock, paused atomic.Int64
	service := s.serveWith(standIn{status: func(_ context.Context, file string) (*replicate.Status, error) {
		map[string]*atomic.Int64{"idle.sync.yaml": &idle, "clock.sync.yaml": &clock, "paused.sync.yaml": &paused}[file].Add(1)
		return lagging(86400, 0), nil
	}})
	s.serve() // which cannot reach the agent
	s.await("time to pass", func() bool { return clock.Load() >= 3 })
	if idle.Load() != 1 || paused.Load() != 1 {
		t.Errorf("the idle sync was sampled %d times, and the paused one %d", idle.Load(), paused.Load())
	}
	s.ended(history.Run{Kind: history.Sync, Job: "idle.sync.yaml", Schedule: "idle", Status: history.Success})
	s.await("a sample after the run", func() bool { return idle.Load() == 2 })
	s.configure("sampleIdleEvery: 1s, ignore: [lag]", "schedules:\n"+s.syncs("follow: true", "paused"))
	s.await("samples of the paused sync", func() bool { return paused.Load() >= 3 })
	if sample := must(s.records().Overview(s.Context(), service.Schedules()))[0].Sample; sample.Error != "" {
		t.Errorf("got %+v", sample)
	}
}

func TestSourcesThatHangHoldBackNoOther(t *testing.T) {
	t.Parallel()
	s, never := newShop(t), make(chan struct{})
	defer close(never)
	s.pace.Timeout = 2 * time.Second
	s.configure("", "schedules:\n"+s.syncs("follow: true", strings.Fields("a b c d e f g h well")...))
	var asked sync.Map
	var well atomic.Int64
	service := s.serveWith(standIn{status: func(_ context.Context, file string) (*replicate.Status, error) {
		if file == "well.sync.yaml" {
			well.Add(1)
		} else if _, again := asked.Swap(file, true); again {
			return nil, errors.New("asked again")
		} else {
			<-never
		}
		return lagging(0, 0), nil
	}})
	s.await("the timeouts", func() bool {
		return well.Load() >= 4 && strings.Count(fmt.Sprint(must(s.records().Overview(s.Context(), service.Schedules()))), "did not answer within 2s") == 8
	})
}

func TestOldPointsAndAlertsAreRemoved(t *testing.T) {
	onBothStores(t, func(s *shop) {
		db, now := s.runs.DB.Writer, time.Now()
		must(db.Exec(`INSERT INTO sync_samples (environment, file, asked, busy, wanted) VALUES ('default', 'a', 0, FALSE, FALSE)`))
		for _, hours := range []int{23, 25, 91 * 24} {
			at := now.Add(-time.Duration(hours) * time.Hour).UnixMicro()
			must(db.Exec(`INSERT INTO sync_series VALUES ('default', 'a', 'minute', $1, 0, 0, 0, 0, 0), ('default', 'a', 'hour', $1, 0, 0, 0, 0, 0)`, at))
			must(db.Exec(`INSERT INTO alerts VALUES ($1, 'lag', 'a', '', '', '', '', '', 0, '', 0, 0, $1, '')`, at))
		}
		s.serve()
		s.await("the tidying", func() bool {
			return s.count(`SELECT count(*) FROM alerts`) == 2 && s.count(`SELECT count(*) FROM sync_series WHERE step = 'minute'`) == 1 &&
				s.count(`SELECT count(*) FROM sync_series WHERE step = 'hour'`) == 2
		})
	})
}

func TestAFollowedSyncThatKeepsFailingIsOneAlert(t *testing.T) {
	t.Parallel()
	s := newShop(t)
	s.configure("", "schedules:\n"+s.syncs("follow: true", "a"))
	_, agent := s.scripted()
	agent.reports, agent.failures = make(chan replicate.Result), make(chan error)
	s.serveWith(agent)
	reports := func(status sink.Status, message string) {
		agent.reports <- replicate.Result{Tables: []replicate.TableResult{{Name: "t", Status: status, Message: message}}}
		s.await("the report", func() bool {
			return strings.Contains(must(s.runs.Runs(s.Context(), history.Filter{Schedule: "a", Limit: 1}))[0].Report, fmt.Sprintf(`%q,"message":%q`, status, message))
		})
	}
	reports(sink.Stale, "") // as before its first copy
	s.hearsNothing()
	agent.failures <- fmt.Errorf("agent edge %w", launch.ErrAgentAway)
	reports(sink.Live, "")
	s.hearsNothing()

	agent.failures <- errors.New("no such database")
	s.has(s.hears("open failure schedule a").Text, "no such database")
	for _, status := range []sink.Status{sink.Stale, sink.Copying, sink.Stale} {
		reports(status, "a value does not fit")
		s.hearsNothing()
	}
	reports(sink.Live, "")
	s.has(s.hears("cleared failure schedule a").Text, "is going well")
}
