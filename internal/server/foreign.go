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

// This file has what Matillion's two APIs share.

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
	handler := failing(func(x *exchange) error {
		r := x.request
		place := matillion.Place{Group: r.PathValue("group"), Project: r.PathValue("project"), Version: r.PathValue("version")}
		if err := place.Check(s.Service.Project().Name); err != nil {
			return err
		}
		body, err := answer(r)
		if err != nil {
			return err
		}
		x.Header().Set("Content-Type", "application/json")
		if list, isLazy := body.(lazyList); isLazy {
			return writeList(x, list)
		}
		encoded, _ := json.Marshal(body) // without a line's end, which one client would take for a part of the last name
		x.WriteHeader(status)
		_, _ = x.Write(encoded) // the client may have gone
		return nil
	})
	s.Handle(route, handler)
	route.Path += "/{$}"
	s.Handle(route, handler)
}

// writeList leaves the array open after an error, so that no client takes a part for the whole.
func writeList(w io.Writer, list lazyList) error {
	separator, end := "[", "[]"
	if err := list(func(item any) error {
		encoded, err := json.Marshal(item)
		if err == nil {
			_, err = w.Write(append([]byte(separator), encoded...))
		}
		separator, end = ",", "]"
		return err
	}); err != nil {
		return err
	}
	_, _ = io.WriteString(w, end) // the client may have gone
	return nil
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
