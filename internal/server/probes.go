package server

import (
	"context"
	"io"
	"net/http"
	"sync"
	"time"
)

// addProbes adds the routes that tell nothing of the project, and so need no login.
func (s *Server) addProbes() {
	s.Handle(Route{Method: http.MethodGet, Path: "/healthz", Access: Public, ID: "health"}, failing(sendOK))
	s.Handle(Route{Method: http.MethodGet, Path: "/readyz", Access: Public, ID: "readiness"}, failing(s.readiness))
	document := sync.OnceValues(s.OpenAPI)
	s.Handle(Route{Method: http.MethodGet, Path: V1 + "/openapi.json", Access: Public, ID: "openapi"}, failing(func(x *exchange) error {
		text, err := document()
		if err != nil {
			return err
		}
		x.Header().Set("Content-Type", "application/json")
		_, _ = x.Write(text) // the client may have gone
		return nil
	}))
}

func sendOK(x *exchange) error {
	x.Header().Set("Content-Type", "text/plain; charset=utf-8")
	_, _ = io.WriteString(x, "ok\n") // the client may have gone
	return nil
}

func (s *Server) readiness(x *exchange) error {
	ctx, cancel := context.WithTimeout(x.request.Context(), 2*time.Second)
	defer cancel()
	switch {
	case !s.Service.Ready():
		return Errorf(http.StatusServiceUnavailable, "the server takes no runs: it is starting, stopping, or has lost its store")
	case s.Service.History.DB.Reader.PingContext(ctx) != nil:
		return Errorf(http.StatusServiceUnavailable, "the server cannot reach its store")
	}
	return sendOK(x)
}
