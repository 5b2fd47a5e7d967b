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
	s.Handle(Route{Method: http.MethodGet, Path: "/healthz", Access: Public, ID: "health"}, plainText("ok"))
	s.Handle(Route{Method: http.MethodGet, Path: "/readyz", Access: Public, ID: "readiness"}, http.HandlerFunc(s.readiness))
	document := sync.OnceValues(s.OpenAPI)
	s.Handle(Route{Method: http.MethodGet, Path: V1 + "/openapi.json", Access: Public, ID: "openapi"}, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		text, err := document()
		if err != nil {
			s.Fail(w, r, err)
			return
		}
		w.Header().Set("Content-Type", "application/json")
		_, _ = w.Write(text)
	}))
}

func plainText(line string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/plain; charset=utf-8")
		_, _ = io.WriteString(w, line+"\n")
	}
}

func (s *Server) readiness(w http.ResponseWriter, r *http.Request) {
	ctx, cancel := context.WithTimeout(r.Context(), 2*time.Second)
	defer cancel()
	switch {
	case !s.Service.Ready():
		s.Fail(w, r, Errorf(http.StatusServiceUnavailable, "the server takes no runs: it is starting, stopping, or has lost its store"))
	case s.Service.History.DB.Reader.PingContext(ctx) != nil:
		s.Fail(w, r, Errorf(http.StatusServiceUnavailable, "the server cannot reach its store"))
	default:
		plainText("ok")(w, r)
	}
}
