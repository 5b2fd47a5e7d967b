package server

import (
	"net/http"
	"slices"

	"github.com/millrace/millrace/internal/fault"
	"github.com/millrace/millrace/internal/history"
	"github.com/millrace/millrace/internal/launch"
	"github.com/millrace/millrace/internal/lists"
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
	return lists.Map(s.timedSchedules(), func(schedule project.Schedule) string { return schedule.Name }), nil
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
