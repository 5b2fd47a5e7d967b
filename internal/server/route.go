package server

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"

	"github.com/millrace/millrace/internal/account"
)

// Access says who may call a route.
type Access string

// A role admits those above it too.
const (
	Public Access = "public"
	Agent  Access = "agent" // by Config.AgentByToken, and no user
	Viewer        = Access(account.Viewer)
	Runner        = Access(account.Runner)
	Editor        = Access(account.Editor)
	Admin         = Access(account.Admin)
)

// V1 is where our own API is.
const V1 = "/api/v1"

// Unlimited is the MaxBody of a route whose request is a stream. It has no time limit either.
const Unlimited = -1

// Route describes one. It needs Method, Path, Access and ID.
type Route struct {
	// Path is a pattern of http.ServeMux.
	Method, Path string
	Access       Access
	// ID names the operation in OpenAPI, and the action in the audit log: launch-run.
	ID string
	// Tag groups routes in OpenAPI.
	Tag, Summary string
	// Status is that of success, if not 200, or 204 for a reply without a body.
	Status int
	// MaxBody is in bytes, and 1 MiB if zero.
	MaxBody int64
	// ChangesNothing keeps a POST out of the audit log, as a GET is. Refusals are always written.
	ChangesNothing bool
}

// Reply is an output that has only a JSON body.
type Reply[T any] struct{ Body T }

// reply takes the results of a call as they are.
func reply[T any](body T, err error) (*Reply[T], error) {
	if err != nil {
		return nil, err
	}
	return &Reply[T]{body}, nil
}

// orEmpty makes a list encode as [] and never as null.
func orEmpty[T any](list []T) []T {
	if list == nil {
		return []T{}
	}
	return list
}

// Routes lists all that have been added.
func (s *Server) Routes() []Route { return slices.Clone(s.routes) }

// Handle adds a route that is not in the OpenAPI document.
// It panics if the route does not say who may call it.
func (s *Server) Handle(route Route, handler http.Handler) {
	if !slices.Contains([]Access{Public, Agent, Viewer, Runner, Editor, Admin}, route.Access) || route.Method == "" || route.ID == "" {
		panic(fmt.Sprintf("the route %s %s needs a Method, an Access and an ID", route.Method, route.Path))
	}
	s.routes = append(s.routes, route)
	s.mux.Handle(route.Method+" "+route.Path, failing(func(x *exchange) error {
		x.route = route
		if err := s.admit(x); err != nil {
			return err
		}
		if err := limitBody(x); err != nil {
			return err
		}
		handler.ServeHTTP(x, x.request)
		return nil
	}))
}

// failing makes a handler of a function that returns its error.
func failing(handle func(*exchange) error) http.HandlerFunc {
	return func(_ http.ResponseWriter, r *http.Request) {
		x := exchangeOf(r.Context())
		if err := handle(x); err != nil {
			x.fail(err)
		}
	}
}

// Register adds a route whose input and output are huma's, and describes it in the OpenAPI document.
func Register[I, O any](s *Server, route Route, handler func(context.Context, *I) (*O, error)) {
	huma.Register(s.api, route.operation(), func(ctx context.Context, input *I) (*O, error) {
		output, err := handler(ctx, input)
		if err != nil {
			exchangeOf(ctx).fail(err)
			return nil, nil
		}
		return output, nil
	})
}

const routeKey = "route"

func (r Route) operation() huma.Operation {
	op := huma.Operation{
		Method: r.Method, Path: r.Path, OperationID: r.ID, Summary: r.Summary, DefaultStatus: r.Status,
		MaxBodyBytes: Unlimited, BodyReadTimeout: bodyTimeout, // Handle limits the size
		Metadata: map[string]any{routeKey: r}, Extensions: map[string]any{"x-role": r.Access},
		Hidden: !strings.HasPrefix(r.Path, V1+"/"),
	}
	if r.Tag != "" {
		op.Tags = []string{r.Tag}
	}
	if r.Access != Public {
		op.Security = []map[string][]string{{"token": {}}, {"basic": {}}, {"session": {}}}
	}
	return op
}

// adapter leads huma's operations through Handle, so there is no other way into the mux.
type adapter struct{ *Server }

func (a adapter) Handle(op *huma.Operation, handler func(huma.Context)) {
	route, _ := op.Metadata[routeKey].(Route) // Handle refuses a zero one
	a.Server.Handle(route, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { handler(humago.NewContext(op, r, w)) }))
}
