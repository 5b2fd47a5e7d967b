package server

import (
	"context"
	"net/http"

	"github.com/millrace/millrace/internal/fleet"
)

// AgentList is all agents, by name.
type AgentList struct {
	Agents []fleet.Agent `json:"agents"`
}

// NewAgent asks for one.
type NewAgent struct {
	Name string `json:"name"`
}

func (s *Server) addAgents() {
	const tag, path = "Agents", V1 + "/agents"
	Register(s, Route{Method: http.MethodGet, Path: path, Access: Viewer, ID: "list-agents", Tag: tag, Summary: "List the agents"},
		func(ctx context.Context, _ *struct{}) (*Reply[AgentList], error) {
			agents, err := s.Fleet.List(ctx)
			return reply(AgentList{orEmpty(agents)}, err)
		})
	Register(s, Route{Method: http.MethodPost, Path: path, Access: Admin, ID: "enrol-agent", Tag: tag, Summary: "Add an agent, and get its token once", Status: http.StatusCreated},
		func(ctx context.Context, in *struct{ Body NewAgent }) (*Reply[fleet.Enrolment], error) {
			Note(ctx, "agent %q", in.Body.Name)
			return reply(s.Fleet.Enrol(ctx, in.Body.Name))
		})
	Register(s, Route{Method: http.MethodDelete, Path: path + "/{name}", Access: Admin, ID: "revoke-agent", Tag: tag, Summary: "Shut an agent out, and stop its syncs"},
		func(ctx context.Context, in *struct {
			Name string `path:"name"`
		}) (*struct{}, error) {
			return nil, s.Fleet.Revoke(ctx, in.Name)
		})
	s.Handle(Route{Method: http.MethodGet, Path: fleet.Path, Access: Agent, ID: "connect-agent", MaxBody: Unlimited}, failing(func(x *exchange) error {
		token, _ := bearer(x.request)
		return s.Fleet.Accept(s.stopping, x, x.request, x.caller.Name, token)
	}))
}
