package monitor_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/millrace/millrace/internal/history"
	"github.com/millrace/millrace/internal/launch"
	"github.com/millrace/millrace/internal/monitor"
	"github.com/millrace/millrace/internal/project"
)

const nightly = "schedules: {nightly: {job: job.orch.yaml, " + seldom + "}}"

func TestAFailureIsToldOnceWhicheverServersComeAndGo(t *testing.T) {
	onBothStores(t, func(s *shop) {
		s.write("job.orch.yaml", badJob)
		s.configure("", nightly)
		first, stopFirst := s.serve()
		second, stopSecond := s.serve()
		failed := s.run(first, launch.Order{Schedule: "nightly"})
		if a := s.hears("open failure schedule nightly").Alerts[0]; a.Run != failed.ID || a.Schedule != "nightly" || !strings.Contains(a.Message, failed.Message) {
			s.Errorf("got %+v for %+v", a, failed)
		}
		s.run(second, launch.Order{Schedule: "nightly"})
		stopFirst()
		s.hearsNothing()
		stopSecond()
		third, _ := s.serve()
		s.run(third, launch.Order{Schedule: "nightly"})
		s.hearsNothing()

		s.write("job.orch.yaml", goodJob)
		mended := s.run(third, launch.Order{Schedule: "nightly"})
		s.has(s.hears("cleared failure schedule nightly").Text, fmt.Sprintf("run %d succeeded", mended.ID))
		s.hearsNothing()
	})
}

func TestWhatHappensBetweenTwoLooksIsTold(t *testing.T) {
	onBothStores(t, func(s *shop) {
		s.configure("", "schedules: {nightly: {job: good.orch.yaml, "+seldom+"}}")
		for _, status := range []history.Status{history.Failed, history.Failed, history.Success, history.Cancelled, history.Skipped} {
			s.ended(history.Run{Job: "good.orch.yaml", Schedule: "nightly", Status: status})
		}
		s.ended(history.Run{Job: "bad.orch.yaml", Status: history.Failed, Cause: history.ByCommand})
		service, _ := s.serve()
		s.hears("open failure schedule nightly", "cleared failure schedule nightly")

		s.run(service, launch.Order{File: "absent", Cause: history.ByQueue})
		s.has(s.hears("open failure absent in default").Text, "there is no job")
		must(s.runs.DB.Writer.Exec(`UPDATE alerts SET updated = updated - 86400000000`))
		s.has(s.hears("cleared failure absent in default").Text, "for a day")
	})
}

func TestADeadServersRunIsToldWhenNoRetryIsLeft(t *testing.T) {
	onBothStores(t, func(s *shop) {
		s.serve()
		_, _, err := s.runs.Enqueue(s.Context(), history.Request{Run: history.Run{Job: "a", Environment: "default", Cause: history.ByAPI, Agent: "test", Retries: 1}})
		s.must(err)
		die := func() {
			worker := must(s.runs.Join(s.Context(), false, history.DefaultLease))
			must(s.runs.DB.Writer.Exec(`UPDATE runs SET not_before = 0`))
			run := must(worker.Claim(s.Context(), "test", history.Job))
			worker.Leave()
			must(s.runs.Wait(s.Context(), run.Run.ID))
		}
		die()
		s.hearsNothing()
		die()
		s.has(s.hears("open failure a in default").Text, history.ProcessEnded)
	})
}

func TestResumingARunByHandClearsItsSchedulesFailure(t *testing.T) {
	t.Parallel()
	s := newShop(t)
	s.write("job.orch.yaml", badJob)
	s.configure("", nightly)
	service, _ := s.serve()
	failed := s.run(service, launch.Order{Schedule: "nightly"})
	s.hears("open failure schedule nightly")
	s.write("job.orch.yaml", goodJob)
	s.run(service, launch.Order{Resume: failed.ID})
	s.hears("cleared failure schedule nightly")
}

func TestNoAlertOutlivesItsSchedule(t *testing.T) {
	for resolution, end := range map[string]func(*shop){
		"paused":  func(s *shop) { s.must(s.runs.Pause(s.Context(), "a", true)) },
		"removed": func(s *shop) { s.configure("", "") },
		"disabled": func(s *shop) {
			s.configure("staleness: 1s", "schedules: {a: {job: bad.orch.yaml, enabled: false, "+seldom+"}}")
		},
		"ignored": func(s *shop) {
			s.configure("staleness: 1s", "schedules: {a: {job: bad.orch.yaml, alerts: {ignore: [failure, staleness]}, "+seldom+"}}")
		},
	} {
		t.Run(resolution, func(t *testing.T) {
			t.Parallel()
			s := newShop(t)
			s.configure("staleness: 1s", "schedules: {a: {job: bad.orch.yaml, "+seldom+"}}")
			service, _ := s.serve()
			s.hears("open staleness schedule a")
			s.run(service, launch.Order{Schedule: "a"})
			s.hears("open failure schedule a")
			end(s)
			s.has(s.hears("cleared staleness schedule a", "cleared failure schedule a").Text, resolution)
			s.hearsNothing()
		})
	}
}

func TestStalenessClearsWithASuccessAndCountsFromAResume(t *testing.T) {
	onBothStores(t, func(s *shop) {
		s.configure("staleness: 30d", "schedules: {a: {job: good.orch.yaml, alerts: {staleness: 1h}, "+seldom+"}, b: {job: good.orch.yaml, "+seldom+"}}")
		service, _ := s.serve()
		twoHoursPass := func() {
			s.hearsNothing()
			must(s.runs.DB.Writer.Exec(`UPDATE schedule_health SET since = since - 7200000000, last_success = last_success - 7200000000`))
		}
		twoHoursPass()
		s.hears("open staleness schedule a")
		s.run(service, launch.Order{Schedule: "a"})
		s.hears("cleared staleness schedule a")

		s.must(s.runs.Pause(s.Context(), "a", true))
		twoHoursPass()
		s.hearsNothing()
		s.must(s.runs.Pause(s.Context(), "a", false))
		twoHoursPass()
		s.has(s.hears("open staleness schedule a").Text, "no success since")
	})
}

func TestABrokenFileIsToldThroughTheLastGoodChannels(t *testing.T) {
	t.Parallel()
	s := newShop(t)
	s.write("job.orch.yaml", goodJob)
	s.configure("", nightly)
	service, _ := s.serve()
	s.write("millrace.yaml", "alerts: {lagg: 5m}")
	s.has(s.hears("open broken-file millrace.yaml").Text, "lagg")
	s.configure("", nightly)
	s.hears("cleared broken-file millrace.yaml")
	s.write("job.orch.yaml", "pipeline: [")
	s.hears("open broken-file job.orch.yaml in default")
	s.write("job.orch.yaml", goodJob)
	s.hears("cleared broken-file job.orch.yaml in default")

	s.configure("grace: 1h", nightly)
	s.await("the longer grace", func() bool { return service.Project().Alerts.Grace > 0 })
	s.hearsNothing() // so that no look with the old one is under way
	s.write("job.orch.yaml", "pipeline: [")
	s.hearsNothing()
	if past := must(s.records().Alerts(s.Context(), monitor.Filter{State: monitor.Cleared, Before: 3, Limit: 1})); len(past) != 1 || past[0].File != "job.orch.yaml" {
		t.Errorf("got %+v", past)
	}
}

func TestMistakesInTheSettingsNameTheirLine(t *testing.T) {
	t.Parallel()
	for text, want := range map[string]string{
		"alerts: {ignore: [lags]}":                                 "choose from failure,",
		"alerts: {lag: 0s}":                                        "lag must be 1s or more",
		"alerts: {retainedLog: much}":                              "is no size",
		"alerts: {mail: ['a@example.com, b@example.com']}":         "not one mail address",
		"alerts: {webhooks: ['https://example.com/hunter2']}":      `NAME: "URL"`,
		"alerts: {webhooks: {ops: example.com/hunter2}}":           `NAME: "URL"`,
		"alerts: {environment: prod}":                              "unknown environment",
		"heartbeat: {every: 1m}":                                   "needs a url",
		"schedules: {a: {job: a, every: 1h, alerts: {grace: 1s}}}": "unknown key",
	} {
		_, err := project.LoadWith(t.TempDir(), func(string) ([]byte, error) { return []byte("name: a\n" + text), nil })
		if message := fmt.Sprint(err); !strings.Contains(message, want) || !strings.Contains(message, ":2") || strings.Contains(message, "hunter2") {
			t.Errorf("%s gave %v", text, err)
		}
	}
}

func TestAQueueThatCannotBeReadIsToldOnceAcrossARestart(t *testing.T) {
	t.Parallel()
	s := newShop(t)
	s.configure("", "queues: {in: {sqs: launches}}")
	service, stop := s.serve()
	service.NoteListen("in", errors.New("the key has expired"))
	s.has(s.hears("open lost-queue queue in").Text, "the key has expired")
	stop()
	service, _ = s.serve()
	s.hearsNothing()
	service.NoteListen("in", nil)
	s.hears("cleared lost-queue queue in")

	service.NoteListen("in", errors.New("no answer"))
	s.hears("open lost-queue queue in")
	s.configure("", "queues: {in: {sqs: launches, enabled: false}}")
	s.hears("cleared lost-queue queue in")
}
