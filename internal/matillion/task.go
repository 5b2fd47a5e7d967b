package matillion

import (
	"cmp"
	"context"
	"hash/crc32"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/millrace/millrace/internal/history"
	"github.com/millrace/millrace/internal/job"
)

// Task is a run. Times are milliseconds since 1970, and 0 until they have come.
type Task struct {
	ID              int64    `json:"id"`
	Type            string   `json:"type"`
	CustomerID      int64    `json:"customerID"`
	GroupName       string   `json:"groupName"`
	ProjectID       int64    `json:"projectID"`
	ProjectName     string   `json:"projectName"`
	VersionID       int64    `json:"versionID"`
	VersionName     string   `json:"versionName"`
	JobID           int64    `json:"jobID"`
	JobName         string   `json:"jobName"`
	EnvironmentID   int64    `json:"environmentID"`
	EnvironmentName string   `json:"environmentName"`
	State           string   `json:"state"`
	EnqueuedTime    int64    `json:"enqueuedTime"`
	StartTime       int64    `json:"startTime"`
	EndTime         int64    `json:"endTime"`
	Message         *string  `json:"message"`
	OriginatorID    string   `json:"originatorID"`
	RowCount        int64    `json:"rowCount"`
	Tasks           []Step   `json:"tasks"`
	HasHistoricJobs bool     `json:"hasHistoricJobs"`
	JobNames        []string `json:"jobNames"`
}

// Step is one of a Task's.
type Step struct {
	TaskID        int64  `json:"taskID"`
	ParentID      int64  `json:"parentID"`
	Type          string `json:"type"`
	JobID         int64  `json:"jobID"`
	JobName       string `json:"jobName"`
	JobRevision   int64  `json:"jobRevision"`
	JobTimestamp  int64  `json:"jobTimestamp"`
	ComponentID   int64  `json:"componentID"`
	ComponentName string `json:"componentName"`
	State         string `json:"state"`
	RowCount      int64  `json:"rowCount"`
	StartTime     int64  `json:"startTime"`
	EndTime       int64  `json:"endTime"`
	Message       string `json:"message"`
	TaskBatchID   int64  `json:"taskBatchID"`
}

// none is the parent of a step at the top, and the row count of one that wrote nothing.
const none = -1

// states has no QUEUED: a client stops waiting at any state but RUNNING.
var states = map[history.Status]string{
	history.Queued: "RUNNING", history.Running: "RUNNING", history.Success: "SUCCESS", history.Failed: "FAILED",
	history.Cancelled: "CANCELLED", history.Skipped: "CANCELLED",
}

// ReadTask describes a run of a project, with the steps that it has so far.
func ReadTask(ctx context.Context, runs *history.Store, project string, run history.Run) (Task, error) {
	steps, err := runs.Steps(ctx, run.ID)
	name := history.JobName(run.Job)
	t := Task{
		ID: run.ID, Type: taskType(run), CustomerID: idOf(Default), GroupName: Default, ProjectID: idOf(project), ProjectName: project,
		VersionID: idOf(Default), VersionName: Default, JobID: jobID(run.Job), JobName: name, EnvironmentID: idOf(run.Environment), EnvironmentName: run.Environment,
		State: states[run.Status], EnqueuedTime: millis(cmp.Or(run.Enqueued, run.Started)), StartTime: millis(run.Started), EndTime: millis(run.Finished),
		OriginatorID: cmp.Or(run.LaunchedBy, run.Schedule), RowCount: run.Rows, Tasks: []Step{}, JobNames: []string{name},
	}
	if run.Message != "" && run.Status != history.Success {
		t.Message = &run.Message
	}
	for _, s := range steps {
		step := stepOf(s, t)
		if t.Tasks = append(t.Tasks, step); !slices.Contains(t.JobNames, step.JobName) {
			t.JobNames = append(t.JobNames, step.JobName)
		}
	}
	return t, err
}

func stepOf(s history.Step, t Task) Step {
	if s.Status == history.Skipped { // the run went on past it
		s.Status = history.Success
	}
	return Step{
		TaskID: s.Number, ParentID: cmp.Or(s.Parent, none), Type: stepType(s), JobID: jobID(s.Job), JobName: history.JobName(s.Job), JobRevision: 1, JobTimestamp: t.StartTime,
		ComponentID: idOf(s.Component), ComponentName: s.Component, State: states[s.Status], RowCount: cmp.Or(s.Rows, none),
		StartTime: millis(s.Started), EndTime: millis(s.Finished), Message: s.Message, TaskBatchID: t.ID,
	}
}

// KindOf is ORCHESTRATION or TRANSFORMATION, by a file's name.
func KindOf(file string) string {
	if strings.HasSuffix(file, job.Transformation.Extension()) {
		return "TRANSFORMATION"
	}
	return "ORCHESTRATION"
}

func taskType(run history.Run) string {
	return cmp.Or(map[history.Cause]string{history.BySchedule: "SCHEDULE_", history.ByQueue: "QUEUE_"}[run.Cause], "RUN_") + KindOf(run.Job)
}

func stepType(s history.Step) string {
	switch {
	case strings.HasSuffix(s.Job, job.Transformation.Extension()):
		return "EXECUTE_COMPONENT"
	case strings.HasSuffix(s.Type, "-iterator"):
		return "GENERATE_ITERATIONS"
	case slices.Contains([]string{"start", "run-orchestration", "run-transformation", "run-shared-pipeline"}, s.Type):
		return "VALIDATE_ORCHESTRATION"
	}
	return "EXECUTE_ORCHESTRATION"
}

// idOf gives the number that a job sees in ${job_id} and the like.
func idOf(name string) int64 { return int64(crc32.ChecksumIEEE([]byte(name)) >> 1) }

// jobID goes by the folder too, since two jobs may have one name.
func jobID(file string) int64 { return idOf(path.Join(path.Dir(file), history.JobName(file))) }

func millis(t time.Time) int64 {
	if t.IsZero() {
		return 0
	}
	return t.UnixMilli()
}
