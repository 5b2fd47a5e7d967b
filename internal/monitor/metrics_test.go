package monitor_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus/testutil/promlint"

	"github.com/millrace/millrace/internal/history"
	"github.com/millrace/millrace/internal/launch"
	"github.com/millrace/millrace/internal/monitor"
)

// metric sums those of a name whose labels have some values.
func (s *shop) metric(service *launch.Service, name string, values ...string) (sum float64) {
	for _, family := range must(must(monitor.Metrics(s.Context(), service, "test")).Gather()) {
		for _, m := range family.GetMetric() {
			matches := 0
			for _, label := range m.GetLabel() {
				for _, value := range values {
					if label.GetValue() == value {
						matches++
					}
				}
			}
			if family.GetName() == "millrace_"+name && matches == len(values) {
				sum += m.GetCounter().GetValue() + m.GetGauge().GetValue()
			}
		}
	}
	return sum
}

func TestCountsOfRunsOutlastPruningAndRestarts(t *testing.T) {
	onBothStores(t, func(s *shop) {
		s.configure("", "schedules: {a: {job: good.orch.yaml, "+seldom+"}}")
		first, stop := s.serve()
		second, _ := s.serve()
		for range 3 {
			s.run(first, launch.Order{File: "bad"})
		}
		last := s.run(second, launch.Order{Schedule: "a"})
		s.await("the counts", func() bool { return s.metric(first, "runs_total") == 4 })
		stop()
		if pruned := must(s.runs.Prune(s.Context(), time.Now())); pruned != 3 {
			s.Fatalf("pruned %d", pruned)
		}
		third, _ := s.serve()
		s.hears("open failure bad.orch.yaml in default")
		for _, service := range []*launch.Service{second, third} {
			got := fmt.Sprint(s.metric(service, "runs_total", "job", "failed"), s.metric(service, "runs_total", "success"), s.metric(service, "alerts_open", "failure"))
			if succeeded := s.metric(service, "schedule_last_success_timestamp_seconds", "a"); got != "3 1 1" || int64(succeeded) != last.Finished.Unix() {
				s.Errorf("got %s, and a last success at %f", got, succeeded)
			}
		}
		_, _, err := s.runs.Enqueue(s.Context(), history.Request{NotBefore: time.Now().Add(time.Hour)})
		if s.must(err); s.metric(third, "queue_depth", "job") != 1 {
			s.Error("the waiting run is not counted")
		}
		if problems := must(promlint.NewWithMetricFamilies(must(must(monitor.Metrics(s.Context(), third, "test")).Gather())).Lint()); len(problems) > 0 {
			s.Errorf("got %v", problems)
		}
	})
}

// BenchmarkScrape has 1,000 schedules, and a million runs of one step.
func BenchmarkScrape(b *testing.B) {
	s, schedules := newShop(b), "schedules:\n"
	for i := range 1000 {
		schedules += fmt.Sprintf("  s%d: {job: good.orch.yaml, every: 9999d}\n", i)
	}
	s.configure("", schedules)
	must(s.runs.DB.Writer.Exec(`WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 1000000)
		INSERT INTO runs (job, job_name, environment, status, started, finished, git_commit, git_dirty, schedule, noted) SELECT 'a', 'a', '', 'success', i, i, '', FALSE, 's' || (i % 1000), TRUE FROM n;
		INSERT INTO steps SELECT id, 1, 0, status, started, finished, 0, FALSE, '', '', '', '', '', '', NULL FROM runs`))
	s.pace = monitor.DefaultPace
	service := s.service()
	service.Look = launch.DefaultLook
	s.start(s.working(service), s.watching(service))
	s.hearsNothing()
	for b.Loop() {
		must(must(monitor.Metrics(b.Context(), service, "test")).Gather())
	}
}
