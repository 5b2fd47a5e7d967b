package monitor_test

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/millrace/millrace/internal/catalog"
	"github.com/millrace/millrace/internal/endpoint"
	"github.com/millrace/millrace/internal/history"
	"github.com/millrace/millrace/internal/launch"
	"github.com/millrace/millrace/internal/monitor"
	"github.com/millrace/millrace/internal/orchestrate"
	"github.com/millrace/millrace/internal/orchestrate/components/flow"
	"github.com/millrace/millrace/internal/secret"
	"github.com/millrace/millrace/internal/source"
	"github.com/millrace/millrace/internal/store"
	"github.com/millrace/millrace/internal/testserver"
	"github.com/millrace/millrace/internal/warehouse"
)

const (
	hookToken = "T0KEN-of-the-hook"
	goodJob   = "pipeline: {components: {Done: {type: end-success}}}"
	badJob    = "pipeline: {components: {Done: {type: end-failure}}}"
	// seldom is a timetable that has no tick during a test.
	seldom = `cron: "0 0 0 1 1 ? 2099"`
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// payload is what a webhook gets, spelled apart from the product's types.
type payload struct {
	Text, Project string
	Mrkdwn        *bool
	Test          bool
	Alerts        []struct {
		ID, Run                                             int64
		State, Kind, Subject, Schedule, Message, Resolution string
	}
}

// shop is a project with a webhook on loopback.
type shop struct {
	testing.TB
	dir   string
	store endpoint.Endpoint
	runs  *history.Store
	url   string
	pace  monitor.Pace

	mu       sync.Mutex
	payloads []payload
	// refusing has the webhook answer 503. requests counts them by path.
	refusing bool
	requests map[string]int
}

func onBothStores(t *testing.T, test func(*shop)) {
	t.Parallel()
	t.Run("sqlite", func(t *testing.T) { t.Parallel(); test(newShop(t)) })
	t.Run("postgres", func(t *testing.T) {
		t.Parallel()
		test(newShop(t, must(endpoint.Parse(testserver.Postgres(t).URL, ""))))
	})
}

func newShop(t testing.TB, at ...endpoint.Endpoint) *shop {
	s := &shop{TB: t, dir: t.TempDir(), requests: map[string]int{}}
	s.pace = monitor.Pace{Look: 20 * time.Millisecond, Timeout: time.Minute, Slow: 20 * time.Millisecond, Retry: 10 * time.Millisecond}
	hook := httptest.NewServer(s)
	t.Cleanup(hook.Close)
	s.url, s.store = hook.URL, append(at, store.Local(s.dir))[0]
	s.runs = s.open()
	s.write("good.orch.yaml", goodJob)
	s.write("bad.orch.yaml", badJob)
	s.configure("", "")
	return s
}

func (s *shop) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	if r.URL.Path == "/hang" {
		<-r.Context().Done()
	}
	s.with(func() {
		var p payload
		if s.requests[r.URL.Path]++; s.refusing {
			http.Error(w, "no "+r.URL.Path, http.StatusServiceUnavailable)
		} else if r.URL.Path == "/"+hookToken && json.Unmarshal(body, &p) == nil {
			s.payloads = append(s.payloads, p)
		}
	})
}

func (s *shop) with(do func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	do()
}

func (s *shop) requested(path string) (count int) {
	s.with(func() { count = s.requests[path] })
	return count
}

func (s *shop) received() (all []payload) {
	s.with(func() { all = slices.Clone(s.payloads) })
	return all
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

// configure takes keys of alerts that override the tests' own, and the rest of millrace.yaml.
func (s *shop) configure(alerts, rest string) {
	s.write("millrace.yaml", fmt.Sprintf("name: shop\nalerts: {<<: {webhooks: {ops: '%s/${secret.hook}'}, spacing: 0s, grace: 0s, sampleEvery: 1s}, %s}\n%s", s.url, alerts, rest))
}

func (s *shop) open() *history.Store {
	runs := must(history.OpenAt(s.Context(), s.store))
	s.Cleanup(func() { s.must(runs.Close()) })
	return runs
}

func (s *shop) service() *launch.Service {
	secrets := secret.NewStore(func(name string) (string, bool) { return hookToken, name == secret.Variable("hook") })
	return must(launch.New(launch.Config{
		Dir: s.dir, History: s.open(), Secrets: secrets, Log: launch.NewLog(io.Discard, false, secrets.Redact),
		Workers: 2, Lease: time.Minute, Drain: time.Minute, Look: 20 * time.Millisecond,
		Catalog: catalog.Catalog{ // a sync's file must be readable, but only a standIn runs it
			Components: orchestrate.Catalog{Steps: flow.All()},
			Sources:    map[string]source.Opener{"postgres": nil}, Warehouses: map[string]warehouse.Opener{"postgres": nil},
		},
	}))
}

// start runs some parts of a server until they are stopped, which the end of the test does at the latest.
func (s *shop) start(parts ...func(context.Context)) (stop func()) {
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	for _, part := range parts {
		running.Go(func() { part(ctx) })
	}
	stop = func() { cancel(); running.Wait() }
	s.Cleanup(stop)
	return stop
}

func (s *shop) working(service *launch.Service) func(context.Context) {
	return func(ctx context.Context) { _ = service.Run(ctx) } // a server that ends shows in what is awaited
}

func (s *shop) watching(service *launch.Service) func(context.Context) {
	return func(ctx context.Context) { monitor.Run(ctx, service, s.pace) }
}

func (s *shop) serve() (_ *launch.Service, stop func()) {
	service := s.service()
	return service, s.start(s.working(service), s.watching(service))
}

func (s *shop) await(what string, holds func() bool) {
	s.Helper()
	const patience = 3 * time.Minute // the race detector makes SQLite very slow
	for deadline := time.Now().Add(patience); !holds(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			s.Fatalf("waited in vain for %s; the webhook has %q", what, s.told())
		}
	}
}

func (s *shop) run(service *launch.Service, order launch.Order) history.Run {
	order.Cause = cmp.Or(order.Cause, history.ByAPI)
	id, _, err := service.Launch(s.Context(), order)
	s.must(err)
	return must(s.runs.Wait(s.Context(), id))
}

// ended stores a run that has.
func (s *shop) ended(run history.Run) {
	run.Cause, run.Environment = cmp.Or(run.Cause, history.ByAPI), "default"
	_, _, err := s.runs.Enqueue(s.Context(), history.Request{Run: run})
	s.must(err)
}

// told has a line for each start and clearing that the webhook has heard of.
func (s *shop) told() (lines []string) {
	for _, p := range s.received() {
		for _, a := range p.Alerts {
			lines = append(lines, a.State+" "+a.Kind+" "+a.Subject)
		}
	}
	return lines
}

// hears waits for some lines, and requires that they are all that has been told since the last call.
func (s *shop) hears(want ...string) (last payload) {
	s.Helper()
	s.await(strings.Join(want, ", "), func() bool { return len(s.told()) >= len(want) })
	if got := s.told(); !slices.Equal(got, want) {
		s.Fatalf("want %q, got %q", want, got)
	}
	s.with(func() { last, s.payloads = s.payloads[len(s.payloads)-1], nil })
	return last
}

// hearsNothing has a launch fail, and requires that nothing is told before that.
func (s *shop) hearsNothing() {
	s.Helper()
	for _, step := range []struct {
		status history.Status
		told   string
	}{{history.Failed, "open"}, {history.Success, "cleared"}} {
		s.ended(history.Run{Job: "marker", Status: step.status})
		s.hears(step.told + " failure marker in default")
	}
}

func (s *shop) records() monitor.Records { return monitor.Records{DB: s.runs.DB} }

func (s *shop) has(text string, parts ...string) {
	s.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			s.Errorf("want %q in %q", part, text)
		}
	}
}
