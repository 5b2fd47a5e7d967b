package server

import (
	"cmp"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/millrace/millrace/internal/fault"
	"github.com/millrace/millrace/internal/history"
	"github.com/millrace/millrace/internal/launch"
	"github.com/millrace/millrace/internal/lists"
	"github.com/millrace/millrace/internal/project"
)

// The paths of the API of Matillion's Data Productivity Cloud. A project's id is its name.
const (
	dpcBase       = "/dpc/v1"
	dpcProject    = dpcBase + "/projects/{project}"
	dpcExecutions = dpcProject + "/pipeline-executions"
	dpcStreams    = dpcProject + "/streaming-pipelines"
)

func (s *Server) addDPC() {
	add := func(method, path string, access Access, id string, answer answerer) {
		s.addForeign(Route{Method: method, Path: path, Access: access, ID: "dpc-" + id}, answer)
	}
	add(http.MethodGet, dpcBase+"/projects", Viewer, "list-projects", func(r *http.Request) (any, error) {
		name := s.Service.Project().Name
		return dpcPage(r, []dpcNamed{{ID: name, Name: name}})
	})
	add(http.MethodGet, dpcProject+"/environments", Viewer, "list-environments", func(r *http.Request) (any, error) {
		return dpcPage(r, named(s.Service.Project().EnvironmentNames()))
	})
	add(http.MethodGet, dpcProject+"/published-pipelines", Viewer, "list-pipelines", s.dpcPipelines)

	s.addForeign(Route{Method: http.MethodPost, Path: dpcExecutions, Access: Runner, ID: "dpc-execute", Status: http.StatusCreated}, s.dpcExecute)
	add(http.MethodGet, dpcBase+"/pipeline-executions", Viewer, "list-executions", s.dpcList)
	add(http.MethodGet, dpcExecutions+"/{id}", Viewer, "get-execution", s.dpcGet)
	add(http.MethodGet, dpcExecutions+"/{id}/status", Viewer, "get-execution-status", s.dpcGet)
	add(http.MethodGet, dpcExecutions+"/{id}/steps", Viewer, "list-steps", s.dpcSteps)
	add(http.MethodPatch, dpcExecutions+"/{id}", Runner, "terminate-execution", s.dpcTerminate)

	add(http.MethodGet, dpcStreams, Viewer, "list-streams", func(r *http.Request) (any, error) {
		all, err := s.dpcStreams(r)
		if err != nil {
			return nil, err
		}
		return dpcPage(r, all)
	})
	get := func(r *http.Request) (any, error) { return s.dpcStream(r) }
	add(http.MethodGet, dpcStreams+"/{schedule}", Viewer, "get-stream", get)
	add(http.MethodGet, dpcStreams+"/{schedule}/status", Viewer, "get-stream-status", get)
	add(http.MethodPost, dpcStreams+"/{schedule}/commands", Runner, "command-stream", s.dpcCommand)
	inFiles := refusal("a streaming pipeline is a sync file, and a schedule with follow in " + project.FileName)
	add(http.MethodPost, dpcStreams, Editor, "create-stream", inFiles)
	add(http.MethodPut, dpcStreams+"/{schedule}", Editor, "replace-stream", inFiles)
	add(http.MethodDelete, dpcStreams+"/{schedule}", Editor, "delete-stream", inFiles)
}

type dpcNamed struct {
	ID   string `json:"id,omitempty"`
	Name string `json:"name"`
}

func named(names []string) []dpcNamed {
	return lists.Map(names, func(name string) dpcNamed { return dpcNamed{Name: name} })
}

const dpcPageSize, dpcLargestPage = 25, 1000

// dpcPage gives the page of a list that a request asks for. Pages count from 0.
func dpcPage[T any](r *http.Request, all []T) (any, error) {
	page, err := queryNumber(r, "page", 0, 0, 1<<31-1)
	size, wrongSize := queryNumber(r, "size", dpcPageSize, 1, dpcLargestPage)
	if err = cmp.Or(err, wrongSize); err != nil {
		return nil, err
	}
	rest := all[min(page*size, len(all)):]
	return map[string]any{"page": page, "size": size, "total": len(all), "results": orEmpty(rest[:min(size, len(rest))])}, nil
}

func queryNumber(r *http.Request, key string, otherwise, least, most int) (int, error) {
	n, err := strconv.Atoi(cmp.Or(r.URL.Query().Get(key), strconv.Itoa(otherwise)))
	if err != nil || n < least || n > most {
		return 0, fault.Usagef("%s must be a number from %d to %d", key, least, most)
	}
	return n, nil
}

// dpcPipelines lists the jobs that an environment runs: for a pinned one, its commit's.
func (s *Server) dpcPipelines(r *http.Request) (any, error) {
	env, err := s.Service.Environment(r.Context(), r.URL.Query().Get("environmentName"))
	if err != nil {
		return nil, err
	}
	files, err := jobFiles(env.Project)
	if err != nil {
		return nil, err
	}
	return dpcPage(r, named(files))
}

// dpcStream is a schedule that follows a sync.
type dpcStream struct {
	ID          string `json:"streamingPipelineId"`
	Name        string `json:"name"`
	ProjectID   string `json:"projectId"`
	Environment string `json:"environmentName"`
	AgentID     string `json:"agentId,omitempty"`
	Status      string `json:"status"`
	enabled     bool
}

func (s *Server) dpcStreams(r *http.Request) (all []dpcStream, _ error) {
	followed := slices.DeleteFunc(slices.Clone(s.Service.Schedules()), func(schedule project.Schedule) bool { return schedule.Timetable != nil })
	standings, err := launch.Standings(r.Context(), s.Service.History, followed)
	for _, now := range standings {
		stream := dpcStream{now.Name, now.Name, r.PathValue("project"), now.Environment, now.Agent, "starting", now.Enabled}
		switch isRunning := now.Last != nil && now.Last.Status == history.Running; {
		case isRunning && (now.Paused || !now.Enabled):
			stream.Status = "stopping"
		case isRunning:
			stream.Status = "streaming"
		case now.Paused || !now.Enabled:
			stream.Status = "stopped"
		case now.Last != nil && now.Last.Status == history.Failed:
			stream.Status = "failed"
		}
		all = append(all, stream)
	}
	return all, err
}

func (s *Server) dpcStream(r *http.Request) (dpcStream, error) {
	all, err := s.dpcStreams(r)
	if i := slices.IndexFunc(all, func(stream dpcStream) bool { return stream.ID == r.PathValue("schedule") }); i >= 0 {
		return all[i], err
	}
	return dpcStream{}, cmp.Or(err, fault.Usagef("%w schedule %q that follows a sync", launch.ErrNotFound, r.PathValue("schedule")))
}

func (s *Server) dpcCommand(r *http.Request) (any, error) {
	var body struct{ Command string }
	stream, err := s.dpcStream(r)
	if err = cmp.Or(err, readForeign(r, &body)); err != nil {
		return nil, err
	}
	command := strings.ToLower(body.Command)
	switch {
	case command != "start" && command != "stop":
		return nil, fault.Usagef(`send {"command": "start"} or {"command": "stop"}`)
	case command == "start" && !stream.enabled:
		return nil, Errorf(http.StatusConflict, "schedule %q has enabled: false; change that in %s", stream.Name, project.FileName)
	}
	Note(r.Context(), "%s", command)
	if err := s.Service.History.Pause(r.Context(), stream.Name, command == "stop"); err != nil {
		return nil, err
	}
	return s.dpcStream(r)
}
