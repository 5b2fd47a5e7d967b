package server

import (
	"cmp"
	"math"
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/millrace/millrace/internal/fault"
	"github.com/millrace/millrace/internal/history"
	"github.com/millrace/millrace/internal/matillion"
)

// dpcResult is how a run or a step stands.
type dpcResult struct {
	Status     string    `json:"status"`
	StartedAt  time.Time `json:"startedAt,omitzero"`
	FinishedAt time.Time `json:"finishedAt,omitzero"`
	Message    string    `json:"message"`
}

// dpcStatuses has a queued run as RUNNING, as Matillion ETL's routes have.
var dpcStatuses = map[history.Status]string{
	history.Queued: "RUNNING", history.Running: "RUNNING", history.Success: "SUCCESS", history.Failed: "FAILED",
	history.Cancelled: "TERMINATED", history.Skipped: "SKIPPED",
}

type dpcExecution struct {
	ID           string `json:"pipelineExecutionId"`
	PipelineName string `json:"pipelineName"`
	PipelineType string `json:"pipelineType"`
	ProjectID    string `json:"projectId"`
	Environment  string `json:"environmentName"`
	dpcResult
	ScheduleID string `json:"scheduleId,omitempty"`
	Trigger    string `json:"trigger"`
}

func (s *Server) executionOf(run history.Run) dpcExecution {
	trigger := "API"
	switch {
	case run.Cause == history.ByCommand:
		trigger = "UNKNOWN"
	case run.Cause == history.BySchedule && run.LaunchedBy != "":
		trigger = "SCHEDULE_RUN_NOW"
	case run.Cause == history.BySchedule:
		trigger = "SCHEDULE"
	}
	return dpcExecution{
		strconv.FormatInt(run.ID, 10), run.Job, matillion.KindOf(run.Job), s.Service.Project().Name, run.Environment,
		dpcResult{dpcStatuses[run.Status], run.Started, run.Finished, run.Message}, run.Schedule, trigger,
	}
}

func (s *Server) dpcExecute(r *http.Request) (any, error) {
	var body struct {
		PipelineName    string `json:"pipelineName"`
		EnvironmentName string `json:"environmentName"`
		VersionName     string `json:"versionName"`
		matillion.Variables
	}
	if err := cmp.Or(readForeign(r, &body), matillion.Place{Version: body.VersionName}.Check("")); err != nil {
		return nil, err
	}
	if body.PipelineName == "" {
		return nil, fault.Usagef(`the request names no job; send {"pipelineName": "NAME"}`)
	}
	id, err := s.launchForeign(r.Context(), body.PipelineName, body.EnvironmentName, body.Variables)
	return map[string]string{"pipelineExecutionId": strconv.FormatInt(id, 10)}, err
}

// dpcGet gives the keys both at the top and under result, as descriptions of the API differ.
func (s *Server) dpcGet(r *http.Request) (any, error) {
	run, err := s.runInPath(r)
	execution := s.executionOf(run)
	return struct {
		dpcExecution
		Result dpcExecution `json:"result"`
	}{execution, execution}, err
}

func (s *Server) dpcTerminate(r *http.Request) (any, error) {
	var body struct{ Status string }
	run, err := s.runInPath(r)
	if err = cmp.Or(err, readForeign(r, &body)); err != nil {
		return nil, err
	}
	if body.Status != "TERMINATED" && body.Status != "CANCELLED" {
		return nil, fault.Usagef(`only {"status": "TERMINATED"} can be set, which cancels the run`)
	}
	if err := s.Service.History.Cancel(r.Context(), run.ID, CallerOf(r.Context()).Name); err != nil {
		return nil, err
	}
	return s.dpcGet(r)
}

type dpcStep struct {
	ID            string    `json:"id"`
	Name          string    `json:"name"`
	Result        dpcResult `json:"result"`
	ChildPipeline *dpcNamed `json:"childPipeline,omitempty"`
}

// dpcSteps has those of child jobs in the same list.
func (s *Server) dpcSteps(r *http.Request) (any, error) {
	run, err := s.runInPath(r)
	if err != nil {
		return nil, err
	}
	steps, err := s.Service.History.Steps(r.Context(), run.ID)
	if err != nil {
		return nil, err
	}
	all, byNumber := make([]dpcStep, len(steps)), map[int64]int{}
	for i, step := range steps {
		all[i] = dpcStep{ID: strconv.FormatInt(step.Number, 10), Name: step.Component, Result: dpcResult{dpcStatuses[step.Status], step.Started, step.Finished, step.Message}}
		if parent, found := byNumber[step.Parent]; found && steps[parent].Job != step.Job {
			all[parent].ChildPipeline = &dpcNamed{Name: step.Job}
		}
		byNumber[step.Number] = i
	}
	return dpcPage(r, all)
}

func (s *Server) dpcList(r *http.Request) (any, error) {
	query := r.URL.Query()
	limit, wrongLimit := queryNumber(r, "limit", dpcPageSize, 1, dpcLargestPage)
	before, wrongToken := queryNumber(r, "paginationToken", 0, 0, math.MaxInt)
	since, wrongSince := queryTime(r, "startedAfter")
	until, wrongUntil := queryTime(r, "startedBefore")
	frame, wrongFrame := parsePeriod(query.Get("timeFrame"))
	if err := cmp.Or(wrongLimit, wrongToken, wrongSince, wrongUntil, wrongFrame, matillion.Place{Project: query.Get("projectId")}.Check(s.Service.Project().Name)); err != nil {
		return nil, err
	}
	if start := time.Now().Add(-frame); frame > 0 && start.After(since) {
		since = start
	}
	runs, err := s.Service.History.Runs(r.Context(), history.Filter{
		Kind: history.Job, Job: query.Get("pipelineName"), Environment: query.Get("environmentName"), Since: since, Until: until, Before: int64(before), Limit: limit + 1,
	})
	page := struct {
		Results []dpcExecution `json:"results"`
		More    *string        `json:"more"`
	}{Results: []dpcExecution{}}
	for _, run := range runs[:min(limit, len(runs))] {
		page.Results = append(page.Results, s.executionOf(run))
	}
	if len(runs) > limit {
		page.More = &page.Results[limit-1].ID
	}
	return page, err
}

func queryTime(r *http.Request, key string) (time.Time, error) {
	text := r.URL.Query().Get(key)
	t, err := time.Parse(time.RFC3339, text)
	if text != "" && err != nil {
		return t, fault.Usagef("%s must be a time such as 2026-01-31T23:59:00Z", key)
	}
	return t, nil
}

var period = regexp.MustCompile(`^P(?:(\d{1,3})W)?(?:(\d{1,4})D)?(?:T(?:(\d{1,5})H)?(?:(\d{1,6})M)?(?:(\d{1,8})S)?)?$`)

// parsePeriod reads ISO 8601's durations of a fixed length. Blank and * are no limit.
func parsePeriod(text string) (total time.Duration, _ error) {
	if text == "" || text == "*" {
		return 0, nil
	}
	if parts := period.FindStringSubmatch(strings.ToUpper(text)); parts != nil {
		for i, unit := range []time.Duration{7 * 24 * time.Hour, 24 * time.Hour, time.Hour, time.Minute, time.Second} {
			count, _ := strconv.Atoi(parts[i+1]) // 0 if it is left out
			total += time.Duration(count) * unit
		}
	}
	if total == 0 {
		return 0, fault.Usagef("timeFrame must be a period such as P1D or PT6H")
	}
	return total, nil
}
