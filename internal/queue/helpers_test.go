package queue_test

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/millrace/millrace/internal/catalog"
	"github.com/millrace/millrace/internal/cloud"
	"github.com/millrace/millrace/internal/endpoint"
	"github.com/millrace/millrace/internal/history"
	"github.com/millrace/millrace/internal/launch"
	"github.com/millrace/millrace/internal/orchestrate"
	"github.com/millrace/millrace/internal/orchestrate/components/flow"
	"github.com/millrace/millrace/internal/orchestrate/components/variables"
	"github.com/millrace/millrace/internal/queue"
	"github.com/millrace/millrace/internal/secret"
	"github.com/millrace/millrace/internal/store"
)

// broker is a cloud whose queues give each message again and again until it is acknowledged.
type broker struct {
	cloud.Refusing
	mu     sync.Mutex
	queues map[string][]cloud.Delivery
	// down has the queues that do not answer, and "acknowledge". refused counts the requests to each.
	down    map[string]bool
	refused map[string]int
	log     strings.Builder
}

func (b *broker) with(do func()) {
	b.mu.Lock()
	defer b.mu.Unlock()
	do()
}

func (b *broker) ask(what string, do func()) (err error) {
	b.with(func() {
		if !b.down[what] {
			do()
			return
		}
		b.refused[what]++
		err = errors.New("no answer")
	})
	return err
}

func (b *broker) put(queue, id, body string) {
	b.with(func() { b.queues[queue] = append(b.queues[queue], cloud.Delivery{ID: id, Body: []byte(body)}) })
}

func (b *broker) held(queue string) (all []cloud.Delivery) {
	b.with(func() { all = slices.Clone(b.queues[queue]) })
	return all
}

func (b *broker) setDown(what string, down bool) { b.with(func() { b.down[what] = down }) }

// Write takes the servers' log.
func (b *broker) Write(line []byte) (n int, err error) {
	b.with(func() { n, err = b.log.Write(line) })
	return n, err
}

func (b *broker) logged(text string) (count int) {
	b.with(func() { count = strings.Count(b.log.String(), text) })
	return count
}

func (b *broker) OpenQueue(_ context.Context, at cloud.QueueAddress) (cloud.Queue, error) {
	return opened{b, at.Name}, nil
}

type opened struct {
	*broker
	name string
}

func (o opened) Receive(context.Context) (all []cloud.Delivery, err error) {
	err = o.ask(o.name, func() { all = slices.Clone(o.queues[o.name]) })
	return all, err
}

func (o opened) Acknowledge(_ context.Context, d cloud.Delivery) error {
	return o.ask("acknowledge", func() {
		o.queues[o.name] = slices.DeleteFunc(o.queues[o.name], func(other cloud.Delivery) bool { return other.ID == d.ID })
	})
}

func (o opened) Send(_ context.Context, to string, body []byte) error {
	return o.ask(to, func() { o.queues[to] = append(o.queues[to], cloud.Delivery{Body: body}) })
}

func (opened) Close() error { return nil }

// shop is a project with its cloud.
type shop struct {
	*testing.T
	*broker
	dir   string
	store endpoint.Endpoint
	runs  *history.Store
}

const withReplies = "sqs: launches, success: done, failure: failed"

func newShop(t *testing.T, settings string, at ...endpoint.Endpoint) *shop {
	s := &shop{T: t, dir: t.TempDir(), broker: &broker{queues: map[string][]cloud.Delivery{}, down: map[string]bool{}, refused: map[string]int{}}}
	s.store = append(at, store.Local(s.dir))[0]
	s.runs = s.open()
	s.configure(settings)
	s.write("check.orch.yaml", `pipeline:
  components:
    Show: {type: update-scalar, parameters: {scalarsToUpdate: [[sum, "${Number(v) + 1}"]]}, postProcessing: {updateOutputMessage: "${v} ${n} ${g.c.join()}"}}
  variables: {v: "0", n: {type: NUMBER}, sum: {type: NUMBER, visibility: PRIVATE}, g: {type: GRID, columns: {c: TEXT}}}`)
	return s
}

func (s *shop) must(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

func (s *shop) write(name, text string) {
	path := filepath.Join(s.dir, name)
	s.must(cmp.Or(os.WriteFile(path+".new", []byte(text), 0o600), os.Rename(path+".new", path)))
}

func (s *shop) configure(settings string) {
	s.write("millrace.yaml", "name: shop\nenvironments: {dev: {}, prod: {}}\nqueues: {in: {"+settings+"}}")
}

func (s *shop) open() *history.Store {
	runs, err := history.OpenAt(s.Context(), s.store)
	s.must(err)
	s.Cleanup(func() { s.must(runs.Close()) })
	return runs
}

// serve starts a server, which the end of the test stops at the latest.
func (s *shop) serve() (stop func()) {
	secrets := secret.NewStore(func(string) (string, bool) { return "", false })
	service, err := launch.New(launch.Config{
		Dir: s.dir, History: s.open(), Secrets: secrets, Log: launch.NewLog(s.broker, false, secrets.Redact),
		Workers: 2, Lease: time.Minute, Drain: time.Minute, Look: 5 * time.Millisecond,
		Catalog: catalog.Catalog{
			Components: orchestrate.Catalog{Steps: slices.Concat(flow.All(), variables.All())},
			Cloud:      func(cloud.Credentials) cloud.Client { return s.broker },
		},
	})
	s.must(err)
	ctx, cancel := context.WithCancel(context.Background())
	var parts sync.WaitGroup
	parts.Go(func() { _ = service.Run(ctx) })
	parts.Go(func() { queue.Run(ctx, service) })
	stop = func() {
		cancel()
		parts.Wait()
	}
	s.Cleanup(stop)
	return stop
}

func (s *shop) await(what string, holds func() bool) {
	s.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			s.with(func() { s.Errorf("the log has %s", s.log.String()) })
			s.Fatalf("still not: %s", what)
		}
	}
}

func (s *shop) awaitHeld(queue string, count int) {
	s.Helper()
	s.await(fmt.Sprintf("%d in %s", count, queue), func() bool { return len(s.held(queue)) == count })
}

func (s *shop) awaitRefused(what string, count int) {
	s.Helper()
	s.await("tries of "+what, func() (enough bool) {
		s.with(func() { enough = s.refused[what] >= count })
		return enough
	})
}

func (s *shop) all() []history.Run {
	runs, err := s.runs.Runs(s.Context(), history.Filter{})
	s.must(err)
	return runs
}

type reply struct {
	ID, EndTime, OmittedTasks                                                  int64
	Type, State, JobName, EnvironmentName, Message, MessageID, OriginalMessage string
	Tasks                                                                      []struct{ ComponentName, Message string }
}

// replies waits for a number of them, and gives them by the IDs of their messages.
func (s *shop) replies(queue string, count int) map[string]reply {
	s.Helper()
	s.awaitHeld(queue, count)
	all := map[string]reply{}
	for _, d := range s.held(queue) {
		var r reply
		s.must(json.Unmarshal(d.Body, &r))
		all[r.MessageID] = r
	}
	return all
}
