package server

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"net/http"
	"slices"
	"strconv"

	"github.com/millrace/millrace/internal/fault"
	"github.com/millrace/millrace/internal/history"
	"github.com/millrace/millrace/internal/launch"
	"github.com/millrace/millrace/internal/matillion"
	"github.com/millrace/millrace/internal/project"
)

// The paths of Matillion ETL's API.
const (
	etlBase    = "/rest/v1"
	etlProject = etlBase + "/group/name/{group}/project/name/{project}"
	etlVersion = etlProject + "/version/name/{version}"
)

// etlStatus answers whatever changes something, and every error.
type etlStatus struct {
	Success bool   `json:"success"`
	Message string `json:"msg"`
	ID      int64  `json:"id"`
}

func (s *Server) addMatillion() {
	s.SetErrorBody("/rest/", func(status int, message string) any {
		if status == http.StatusUnauthorized {
			message = http.StatusText(status) // clients compare it
		}
		return etlStatus{Message: message, ID: -1}
	})
	add := func(method, path string, access Access, id string, answer answerer) {
		s.addForeign(Route{Method: method, Path: path, Access: access, ID: "etl-" + id}, answer)
	}
	add(http.MethodGet, etlBase+"/group", Viewer, "list-groups", always([]string{matillion.Default}))
	add(http.MethodGet, etlBase+"/group/name/{group}/project", Viewer, "list-projects", func(*http.Request) (any, error) {
		return []string{s.Service.Project().Name}, nil
	})
	add(http.MethodGet, etlProject+"/version", Viewer, "list-versions", always([]string{matillion.Default}))
	add(http.MethodGet, etlProject+"/environment", Viewer, "list-environments", func(*http.Request) (any, error) {
		return s.Service.Project().EnvironmentNames(), nil
	})
	add(http.MethodGet, etlVersion+"/job", Viewer, "list-jobs", s.etlJobs)
	add(http.MethodPost, etlVersion+"/job/name/{job}/run", Runner, "run-job", s.etlRun)

	add(http.MethodGet, etlBase+"/task/id/{id}", Viewer, "get-any-task", s.etlTask)
	add(http.MethodGet, etlProject+"/task/id/{id}", Viewer, "get-task", s.etlTask)
	add(http.MethodPost, etlProject+"/task/id/{id}/cancel", Runner, "cancel-task", s.etlCancel)
	add(http.MethodGet, etlProject+"/task/running", Viewer, "list-running-tasks", s.etlRunning)
	add(http.MethodGet, etlProject+"/task/filter/by/job/name/{job}", Viewer, "list-tasks-of-job", s.etlTasksOfJob)
	for _, by := range []string{"start", "end"} {
		since := etlProject + "/task/filter/by/" + by + "/range/date/{date}/time/{time}"
		add(http.MethodGet, since, Viewer, "list-tasks-since-"+by, s.etlTasksInRange(by == "end"))
		add(http.MethodGet, since+"/to/date/{lastDate}/time/{lastTime}", Viewer, "list-tasks-by-"+by, s.etlTasksInRange(by == "end"))
	}

	add(http.MethodGet, etlProject+"/schedule", Viewer, "list-schedules", s.etlScheduleNames)
	add(http.MethodGet, etlProject+"/schedule/export", Viewer, "export-schedules", s.etlExport)
	add(http.MethodGet, etlProject+"/schedule/name/{schedule}/export", Viewer, "export-schedule", s.etlExport)

	add(http.MethodPost, etlProject+"/schedule/name/{schedule}/update", Editor, "update-schedule", refusal("edit its entry in "+project.FileName+", or use millrace pause and resume"))
	add(http.MethodPost, etlVersion+"/job/name/{job}/delete", Editor, "delete-job", refusal("remove the job's file"))
	add(http.MethodPost, etlVersion+"/delete", Editor, "delete-version", refusal("versions are kept in Git"))
}

// answerer gives a reply's body: a value to send as JSON, or a lazyList.
type answerer func(*http.Request) (any, error)

// lazyList is an array that may be too long to hold.
type lazyList func(add func(item any) error) error

func always(body any) answerer { return func(*http.Request) (any, error) { return body, nil } }

func refusal(instead string) answerer {
	return func(*http.Request) (any, error) {
		return nil, fault.Usagef("nothing was changed, as this route cannot edit a Millrace project's files: %s", instead)
	}
}

// addForeign adds a route of Matillion's, with and without a slash at its end.
// Its clients send what huma would refuse, such as a body with a GET.
func (s *Server) addForeign(route Route, answer answerer) {
	status := max(route.Status, http.StatusOK)
	handler := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var body any
		err := matillion.Place{Group: r.PathValue("group"), Project: r.PathValue("project"), Version: r.PathValue("version")}.Check(s.Service.Project().Name)
		if err == nil {
			body, err = answer(r)
		}
		if err != nil {
			s.Fail(w, r, err)
			return
		}
		w.Header().Set("Content-Type", "application/json")
		if list, isLazy := body.(lazyList); isLazy {
			s.writeList(w, r, list)
			return
		}
		encoded, _ := json.Marshal(body) // without a line's end, which one client would take for a part of the last name
		w.WriteHeader(status)
		_, _ = w.Write(encoded) // the client may have gone
	})
	s.Handle(route, handler)
	route.Path += "/{$}"
	s.Handle(route, handler)
}

// writeList leaves the array open after an error, so that no client takes a part for the whole.
func (s *Server) writeList(w http.ResponseWriter, r *http.Request, list lazyList) {
	separator, end := "[", "[]"
	if err := list(func(item any) error {
		encoded, err := json.Marshal(item)
		if err == nil {
			_, err = w.Write(append([]byte(separator), encoded...))
		}
		separator, end = ",", "]"
		return err
	}); err != nil {
		s.Fail(w, r, err)
		return
	}
	_, _ = io.WriteString(w, end) // the client may have gone
}

// readForeign takes no body, null and "" for an empty object.
func readForeign(r *http.Request, into any) error {
	body, err := io.ReadAll(r.Body)
	if err != nil || slices.Contains([]string{"", "null", `""`}, string(bytes.TrimSpace(body))) {
		return err
	}
	return matillion.Decode("the request's body", body, into)
}

// launchForeign queues a run for the caller.
func (s *Server) launchForeign(ctx context.Context, file, environment string, variables matillion.Variables) (int64, error) {
	texts, err := variables.Texts()
	if err != nil {
		return 0, err
	}
	id, _, err := s.Service.Launch(ctx, launch.Order{File: file, Environment: environment, Variables: texts, Cause: history.ByAPI, By: CallerOf(ctx).Name})
	if err == nil {
		Note(ctx, "run %d of %s", id, file)
	}
	return id, err
}

// runInPath gives the run that a path's id names.
func (s *Server) runInPath(r *http.Request) (history.Run, error) {
	id, err := strconv.ParseInt(r.PathValue("id"), 10, 64)
	if err != nil {
		return history.Run{}, fault.Usagef("there is %w %q; an id is a number", history.ErrNoRun, r.PathValue("id"))
	}
	return s.Service.History.Run(r.Context(), id)
}

func jobFiles(p *project.Project) ([]string, error) {
	files, err := launch.List(p)
	return slices.DeleteFunc(files, launch.IsSync), err
}

// etlJobs gives a job's path where its name alone would not find it.
func (s *Server) etlJobs(*http.Request) (any, error) {
	files, err := jobFiles(s.Service.Project())
	namesakes, names := map[string]int{}, []string{}
	for _, file := range files {
		namesakes[history.JobName(file)]++
	}
	for _, file := range files {
		if name := history.JobName(file); namesakes[name] == 1 {
			file = name
		}
		names = append(names, file)
	}
	slices.Sort(names)
	return names, err
}

func (s *Server) etlRun(r *http.Request) (any, error) {
	var variables matillion.Variables
	if err := readForeign(r, &variables); err != nil {
		return nil, err
	}
	id, err := s.launchForeign(r.Context(), r.PathValue("job"), r.URL.Query().Get("environmentName"), variables)
	return etlStatus{true, "Successfully queued job " + r.PathValue("job"), id}, err
}

func (s *Server) timedSchedules() []project.Schedule {
	return slices.DeleteFunc(slices.Clone(s.Service.Schedules()), func(schedule project.Schedule) bool { return schedule.Timetable == nil })
}

func (s *Server) etlScheduleNames(*http.Request) (any, error) {
	names := []string{}
	for _, schedule := range s.timedSchedules() {
		names = append(names, schedule.Name)
	}
	return names, nil
}

func (s *Server) etlExport(r *http.Request) (any, error) {
	stored, err := s.Service.History.Schedules(r.Context())
	name, objects := r.PathValue("schedule"), []matillion.Schedule{}
	for _, schedule := range s.timedSchedules() {
		if name == "" || schedule.Name == name {
			objects = append(objects, matillion.ScheduleOf(schedule, stored[schedule.Name].Paused))
		}
	}
	if name != "" && len(objects) == 0 {
		return nil, fault.Usagef("%w schedule %q with a timetable", launch.ErrNotFound, name)
	}
	return map[string]any{"objects": objects}, err
}
