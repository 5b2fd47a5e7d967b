package history_test

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/millrace/millrace/internal/endpoint"
	"github.com/millrace/millrace/internal/history"
	"github.com/millrace/millrace/internal/store"
	"github.com/millrace/millrace/internal/testserver"
)

// onBothStores gives a test the means to open one store many times, as several servers would.
func onBothStores(t *testing.T, test func(t *testing.T, open func() *history.Store)) {
	for name, locate := range map[string]func(*testing.T) endpoint.Endpoint{
		"sqlite": func(t *testing.T) endpoint.Endpoint { return store.Local(t.TempDir()) },
		"postgres": func(t *testing.T) endpoint.Endpoint {
			at, err := endpoint.Parse(testserver.Postgres(t).URL, "")
			must(t, err)
			return at
		},
	} {
		t.Run(name, func(t *testing.T) {
			at := locate(t)
			test(t, func() *history.Store {
				s, err := history.OpenAt(t.Context(), at)
				must(t, err)
				t.Cleanup(func() { must(t, s.Close()) })
				return s
			})
		})
	}
}

func join(t *testing.T, s *history.Store) *history.Worker {
	w, err := s.Join(t.Context(), true, history.DefaultLease)
	must(t, err)
	t.Cleanup(w.Leave)
	return w
}

func enqueue(t *testing.T, s *history.Store, r history.Request) int64 {
	id, _, err := s.Enqueue(t.Context(), r)
	must(t, err)
	return id
}

func claim(t *testing.T, w *history.Worker) *history.Claimed {
	c, err := w.Claim(t.Context(), "", history.Job)
	must(t, err)
	return c
}

func statusOf(t *testing.T, s *history.Store, id int64) history.Status {
	run, err := s.Run(t.Context(), id)
	must(t, err)
	return run.Status
}

func TestEachRunIsClaimedOnceAndASlotHoldsOne(t *testing.T) {
	onBothStores(t, func(t *testing.T, open func() *history.Store) {
		const runs = 60
		first := open()
		for i := range runs {
			enqueue(t, first, history.Request{Slot: []string{"", "a", "b"}[i%3], Variables: map[string]string{"slot": []string{"", "a", "b"}[i%3]}})
		}
		var workers errgroup.Group
		var claimed, busy sync.Map
		for range 4 {
			w := join(t, open())
			workers.Go(func() error {
				for {
					c, err := w.Claim(t.Context(), "", history.Job)
					if c == nil || err != nil {
						return err
					}
					_, twice := claimed.LoadOrStore(c.Run.ID, true)
					if _, shared := busy.LoadOrStore(c.Variables["slot"], true); twice || shared && c.Variables["slot"] != "" {
						return errors.New("a run or a slot was given twice")
					}
					err = c.Save(history.Step{Number: 1, Status: history.Success, Message: "\x00\xff"})
					busy.Delete(c.Variables["slot"])
					if err := errors.Join(err, c.End(history.Success, "", 1)); err != nil {
						return err
					}
				}
			})
		}
		must(t, workers.Wait())
		done, err := first.Runs(t.Context(), history.Filter{Status: history.Success})
		must(t, err)
		expect(t, len(done), runs)
		pruned, err := first.Prune(t.Context(), time.Now())
		must(t, err)
		expect(t, pruned, runs)
	})
}

func TestADeadWorkersRunEndsOnceFreesItsSlotAndUsesOneRetry(t *testing.T) {
	onBothStores(t, func(t *testing.T, open func() *history.Store) {
		s := open()
		dying, other := join(t, s), join(t, s)
		id := enqueue(t, s, history.Request{Run: history.Run{Retries: 2}, Slot: "a"})
		next := enqueue(t, s, history.Request{Slot: "a"})
		c := claim(t, dying)
		must(t, c.Describe(history.Run{State: []byte("{}")}))
		expect(t, claim(t, other), nil)
		dying.Leave()
		var settlers errgroup.Group
		for range 4 {
			s := open()
			settlers.Go(func() error { return s.Settle(t.Context()) })
		}
		must(t, settlers.Wait())
		if err := c.End(history.Success, "", 0); err == nil || statusOf(t, s, id) != history.Failed {
			t.Errorf("a run that was given up ended with %v", err)
		}
		expect(t, claim(t, other).Run.ID, next)
		retries, err := s.Runs(t.Context(), history.Filter{Status: history.Queued})
		must(t, err)
		expect(t, len(retries), 1)
		expect(t, []int64{retries[0].ResumedFrom, int64(retries[0].Attempt), int64(retries[0].Retries)}, []int64{id, 2, 1})
	})
}

func TestALeaseThatRanOutFencesItsWorker(t *testing.T) {
	db := testserver.Postgres(t)
	at, err := endpoint.Parse(db.URL, "")
	must(t, err)
	s, err := history.OpenAt(t.Context(), at)
	must(t, err)
	defer s.Close()
	w := join(t, s)
	id := enqueue(t, s, history.Request{})
	c := claim(t, w)
	ranOut := c.Started.Add(time.Microsecond)
	db.Exec(fmt.Sprint("UPDATE millrace.workers SET lease_until = ", ranOut.UnixMicro()))
	run, err := s.Run(t.Context(), id)
	must(t, err)
	expect(t, run.Status, history.Failed)
	expect(t, run.Finished, ranOut)
	if err := c.Save(history.Step{Number: 1}); err == nil {
		t.Error("a step was saved")
	}
	<-w.Alive().Done()
	expect(t, context.Cause(w.Alive()), history.ErrLeaseLost)
}

func TestATickAndAKeyMakeOneRun(t *testing.T) {
	onBothStores(t, func(t *testing.T, open func() *history.Store) {
		s := open()
		expect(t, enqueue(t, s, history.Request{Key: "m1"}), enqueue(t, open(), history.Request{Key: "m1"}))
		must(t, s.Declare(t.Context(), map[string]string{"hourly": "1h"}, time.Now()))
		for hour := range 2 {
			known, err := s.Schedules(t.Context())
			must(t, err)
			tick := newYear.AddDate(9, 0, 0).Add(time.Duration(hour) * time.Hour)
			var servers errgroup.Group
			for range 3 {
				s := open()
				servers.Go(func() error {
					_, err := s.Fire(t.Context(), history.Firing{
						Schedule: known["hourly"], Through: tick, Room: 1, Requests: []history.Request{{Run: history.Run{Schedule: "hourly", Tick: tick}, Slot: "a"}},
					})
					return err
				})
			}
			must(t, servers.Wait())
		}
		runs, err := s.Runs(t.Context(), history.Filter{Schedule: "hourly"})
		must(t, err)
		expect(t, len(runs), 2)
		expect(t, []history.Status{runs[0].Status, runs[1].Status}, []history.Status{history.Skipped, history.Queued})
		must(t, s.Cancel(t.Context(), runs[1].ID, "admin"))
		// The skipped tick came later, but is not the latest run, which outlasts it.
		for _, before := range []time.Time{{}, time.Now().AddDate(100, 0, 0)} {
			_, err := s.Prune(t.Context(), before)
			must(t, err)
			latest, err := s.Latest(t.Context(), "")
			must(t, err)
			expect(t, latest["hourly"].Message, "cancelled by admin")
		}
		left, err := s.Runs(t.Context(), history.Filter{Schedule: "hourly"})
		must(t, err)
		expect(t, len(left), 1)
		expectUsage(t, s.Cancel(t.Context(), runs[1].ID, "admin"), "already ended")
	})
}
