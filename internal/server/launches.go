package server

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"github.com/millrace/millrace/internal/fault"
	"github.com/millrace/millrace/internal/history"
	"github.com/millrace/millrace/internal/launch"
)

func (s *Server) addLaunches() {
	const tag, one = "Runs", V1 + "/runs/{id}"
	registerOrder(s, Route{Path: V1 + "/runs", ID: "launch-run", Tag: tag, Summary: "Launch a job or a sync"}, s.launchRun)
	registerOrder(s, Route{Path: one + "/resume", ID: "resume-run", Tag: tag, Summary: "Go on with a job from the step that failed"}, s.resumeRun)
	registerOrder(s, Route{Path: one + "/cancel", ID: "cancel-run", Tag: tag, Summary: "Cancel a run"}, s.cancelRun)
}

// ordered is a run that has been launched or cancelled, with 200 if it has ended and 202 if not.
type ordered struct {
	Status   int
	Location string `header:"Location"`
	Body     history.RunView
}

// registerOrder adds a runner's POST, and documents both of its statuses.
func registerOrder[I any](s *Server, route Route, handler func(context.Context, *I) (*ordered, error)) {
	route.Method, route.Access = http.MethodPost, Runner
	Register(s, route, handler)
	responses := s.api.OpenAPI().Paths[route.Path].Post.Responses
	going := *responses["200"]
	responses["200"].Description, going.Description = "The run has ended", "The run has not ended yet"
	responses["202"] = &going
}

// Waiting is the part of an input that holds a reply back.
type Waiting struct {
	Wait string `query:"wait" doc:"How long to wait for the run's end, up to 1h; true is 1h" example:"30s"`
}

func (w Waiting) patience() (time.Duration, error) {
	switch w.Wait {
	case "", "false":
		return 0, nil
	case "true":
		return time.Hour, nil
	}
	patience, err := time.ParseDuration(w.Wait)
	if err != nil || patience < 0 || patience > time.Hour {
		return 0, fault.Usagef("wait takes true, or a time of up to 1h such as 30s")
	}
	return patience, nil
}

// await gives a run when it has ended, or as it is when patience ends or the server stops.
func (s *Server) await(ctx context.Context, id int64, patience time.Duration) (history.Run, error) {
	if patience > 0 {
		exchangeOf(ctx).audit(http.StatusOK) // what was ordered is done, however the wait ends
		waiting, cancel := context.WithTimeout(ctx, patience)
		defer cancel()
		defer context.AfterFunc(s.stopping, cancel)()
		if run, err := s.Service.History.Wait(waiting, id); waiting.Err() == nil {
			return run, err
		}
	}
	return s.Service.History.Run(ctx, id)
}

// carryOut does something to a run, and answers with it.
func (s *Server) carryOut(ctx context.Context, w Waiting, do func() (id int64, err error)) (*ordered, error) {
	patience, err := w.patience()
	if err != nil {
		return nil, err
	}
	id, err := do()
	if err != nil {
		return nil, err
	}
	run, err := s.await(ctx, id, patience)
	out := &ordered{Status: http.StatusAccepted, Location: fmt.Sprintf("%s/runs/%d", V1, id), Body: run.View()}
	if run.Status.Ended() {
		out.Status = http.StatusOK
	}
	return out, err
}

// Launching is the part of an input that all launches have.
type Launching struct {
	Waiting
	Key string `header:"Idempotency-Key" maxLength:"255" doc:"A launch that you repeat with the same key gives the first one's run"`
}

// order queues a run. isIt tells whether one that the key has led to is what this order asks for.
func (s *Server) order(ctx context.Context, how Launching, order launch.Order, isIt func(history.Run) bool) (*ordered, error) {
	if order.Cause, order.By = history.ByAPI, CallerOf(ctx).Name; how.Key != "" {
		order.Key = "api " + order.By + " " + strconv.QuoteToASCII(how.Key) // each user's keys are their own
	}
	if len(order.Variables) > 0 {
		Note(ctx, "sets %v", slices.Sorted(maps.Keys(order.Variables))) // their values may be secret
	}
	return s.carryOut(ctx, how.Waiting, func() (int64, error) {
		id, isNew, err := s.Service.Launch(ctx, order)
		if err != nil {
			return 0, err
		}
		if Note(ctx, "run %d", id); isNew {
			return id, nil
		}
		Note(ctx, "a repeat")
		first, err := s.Service.History.Run(ctx, id)
		if err == nil && !isIt(first) {
			err = Errorf(http.StatusConflict, "the Idempotency-Key belongs to run %d, of %s in %s; give each launch a key of its own", id, first.Job, first.Environment)
		}
		return id, err
	})
}

// launchValue is a JSON string, number or boolean, as text. A number keeps its digits.
type launchValue string

// Schema implements huma.SchemaProvider.
func (launchValue) Schema(huma.Registry) *huma.Schema {
	return &huma.Schema{AnyOf: []*huma.Schema{{Type: huma.TypeString}, {Type: huma.TypeNumber}, {Type: huma.TypeBoolean}}}
}

// UnmarshalJSON implements json.Unmarshaler.
func (v *launchValue) UnmarshalJSON(text []byte) error {
	if text[0] == '"' {
		return json.Unmarshal(text, (*string)(v))
	}
	*v = launchValue(text)
	return nil
}

// LaunchValues is the part of a body that sets a job's public variables.
type LaunchValues struct {
	Variables map[string]launchValue     `json:"variables,omitempty"`
	Grids     map[string][][]launchValue `json:"grids,omitempty" doc:"The rows of grid variables"`
}

func (v LaunchValues) texts() (map[string]string, error) {
	texts := map[string]string{}
	for name, value := range v.Variables {
		texts[name] = string(value)
	}
	for name, rows := range v.Grids {
		if _, twice := texts[name]; twice {
			return nil, fault.Usagef("%q is among both the variables and the grids; give it once", name)
		}
		text, _ := json.Marshal(orEmpty(rows)) // they are strings
		texts[name] = string(text)
	}
	return texts, nil
}

type newRun struct {
	Job         string `json:"job,omitempty" doc:"A path in the project, or a file's name without its extension"`
	Sync        string `json:"sync,omitempty" doc:"Likewise, in place of job"`
	Environment string `json:"environment,omitempty" doc:"The project's first by default"`
	LaunchValues
}

func (s *Server) launchRun(ctx context.Context, in *struct {
	Launching
	Body newRun
}) (*ordered, error) {
	if (in.Body.Job == "") == (in.Body.Sync == "") {
		return nil, fault.Usagef("give either job or sync")
	}
	task, err := s.Service.Task(in.Body.Environment, "")
	if err != nil {
		return nil, err
	}
	order := launch.Order{Environment: task.Environment}
	if in.Body.Sync != "" {
		order.File, err = s.findSync(task.Environment, in.Body.Sync)
	} else {
		order.File, err = launch.Find(task.Project, in.Body.Job)
	}
	if err != nil {
		return nil, err
	}
	Note(ctx, "%s in %s", order.File, order.Environment)
	if order.Variables, err = in.Body.texts(); err != nil {
		return nil, err
	}
	return s.order(ctx, in.Launching, order, func(r history.Run) bool { return r.Job == order.File && r.Environment == order.Environment })
}

func (s *Server) resumeRun(ctx context.Context, in *struct {
	RunPath
	Waiting
	Body *LaunchValues
}) (*ordered, error) {
	order := launch.Order{Resume: in.ID}
	if in.Body != nil {
		var err error
		if order.Variables, err = in.Body.texts(); err != nil {
			return nil, err
		}
	}
	return s.order(ctx, Launching{Waiting: in.Waiting}, order, nil) // a run is resumed only once, so no key is needed
}

func (s *Server) cancelRun(ctx context.Context, in *struct {
	RunPath
	Waiting
}) (*ordered, error) {
	return s.carryOut(ctx, in.Waiting, func() (int64, error) { return in.ID, s.Service.History.Cancel(ctx, in.ID, CallerOf(ctx).Name) })
}
