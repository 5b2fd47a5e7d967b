package server

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"strconv"
	"strings"

	"github.com/danielgtaylor/huma/v2"

	"github.com/millrace/millrace/internal/account"
	"github.com/millrace/millrace/internal/fault"
	"github.com/millrace/millrace/internal/fleet"
	"github.com/millrace/millrace/internal/gitrepo"
	"github.com/millrace/millrace/internal/history"
	"github.com/millrace/millrace/internal/launch"
	"github.com/millrace/millrace/internal/warehouse"
	"github.com/millrace/millrace/internal/workspace"
)

// statuses are tried in order, after an error's own status and before its class in package fault.
var statuses = []struct {
	kind   error
	status int
}{
	{account.ErrDenied, http.StatusUnauthorized},
	{account.ErrNotFound, http.StatusNotFound},
	{launch.ErrNotFound, http.StatusNotFound},
	{history.ErrNoRun, http.StatusNotFound},
	{account.ErrExists, http.StatusConflict},
	{account.ErrLastAdmin, http.StatusConflict},
	{history.ErrEnded, http.StatusConflict},
	{fs.ErrExist, http.StatusConflict},
	{gitrepo.ErrState, http.StatusConflict},
	{workspace.ErrMissing, http.StatusNotFound},
	{workspace.ErrChanged, http.StatusPreconditionFailed},
	{workspace.ErrNoVersion, http.StatusPreconditionRequired},
	{workspace.ErrTooLarge, http.StatusRequestEntityTooLarge},
	{fleet.ErrRevoked, http.StatusGone},
	{launch.ErrAgentAway, http.StatusServiceUnavailable},
	{launch.ErrStopping, http.StatusServiceUnavailable},
	{context.Canceled, http.StatusServiceUnavailable},
	{context.DeadlineExceeded, http.StatusGatewayTimeout},
}

type statusError struct {
	error
	status int
}

func (e statusError) Unwrap() error { return e.error }

func (e statusError) GetStatus() int { return e.status }

// Errorf formats an error that is answered with a status of the handler's choice.
func Errorf(status int, format string, args ...any) error {
	return statusError{fmt.Errorf(format, args...), status}
}

func statusOf(err error) int {
	if own, ok := errors.AsType[huma.StatusError](err); ok {
		return own.GetStatus()
	}
	for _, known := range statuses {
		if errors.Is(err, known.kind) {
			return known.status
		}
	}
	switch {
	case errors.As(err, new(account.TooManyAttempts)):
		return http.StatusTooManyRequests
	case errors.As(err, new(history.NotResumable)):
		return http.StatusConflict
	case errors.As(err, new(*http.MaxBytesError)):
		return http.StatusRequestEntityTooLarge
	case fault.IsTransient(err):
		return http.StatusServiceUnavailable
	case fault.IsUsage(err):
		return http.StatusBadRequest
	}
	return http.StatusInternalServerError
}

// ErrorBody gives what is sent as JSON for an error. The message is redacted.
type ErrorBody func(status int, message string) any

// SetErrorBody chooses the body of all errors under a path, those of logins and of unknown routes included.
func (s *Server) SetErrorBody(prefix string, body ErrorBody) { s.errorBodies[prefix] = body }

// fail answers with an error. What the handler writes afterwards is dropped.
func (x *exchange) fail(err error) {
	s, r := x.server, x.request
	status, message := statusOf(err), s.Redact(err.Error())
	if status == http.StatusInternalServerError || !x.signedIn && status > http.StatusInternalServerError && fault.IsTransient(err) {
		s.Log.Error("cannot answer a request", "method", r.Method, "path", r.URL.Path, "error", message)
	}
	if x.status != 0 {
		return // too late
	}
	if x.failure = message; !x.signedIn {
		message = forStranger(status, err)
	}
	header := x.Header()
	if limit, ok := errors.AsType[account.TooManyAttempts](err); ok {
		header.Set("Retry-After", strconv.Itoa(int(limit.Wait.Seconds())))
	}
	if status == http.StatusUnauthorized {
		header.Set("WWW-Authenticate", challenge(r))
	}
	var body any = huma.ErrorModel{Status: status, Title: http.StatusText(status), Detail: message}
	header.Set("Content-Type", "application/problem+json")
	for prefix, own := range s.errorBodies {
		if strings.HasPrefix(r.URL.Path, prefix) {
			body = own(status, message)
			header.Set("Content-Type", "application/json")
		}
	}
	x.WriteHeader(status)
	_ = json.NewEncoder(x).Encode(body) // the client may have gone
	x.closed = true
}

// forStranger tells nothing of the store. The refusals that a stranger meets have no secret, and
// are not redacted: they repeat the request, and so would show whether a guess in it is one.
func forStranger(status int, err error) string {
	if status < http.StatusInternalServerError || errors.As(err, new(statusError)) {
		return err.Error()
	}
	return "the server cannot answer now; see its log"
}

// failValidation takes huma's own errors to fail. It leaves out the values that huma would send back, which may be passwords.
func failValidation(ctx huma.Context, _ string, body any) (any, error) {
	model, isError := body.(*huma.ErrorModel)
	if !isError {
		return body, nil
	}
	status, message := model.Status, model.Detail
	if status == http.StatusUnprocessableEntity {
		status = http.StatusBadRequest
	}
	var faults []string
	for _, detail := range model.Errors[:min(len(model.Errors), 10)] {
		if detail != nil {
			faults = append(faults, strings.TrimPrefix(detail.Location+": "+detail.Message, ": "))
		}
	}
	if status == http.StatusUnsupportedMediaType {
		message = "the body must be JSON; send Content-Type: application/json"
	} else if len(faults) > 0 {
		message = strings.Join(faults, "; ")
	}
	exchangeOf(ctx.Context()).fail(Errorf(status, "%s", message))
	return nil, nil
}

// noRoute tells a wrong method from a wrong path.
func (s *Server) noRoute(x *exchange) error {
	var allowed []string
	probe := *x.request
	for _, probe.Method = range []string{http.MethodGet, http.MethodPost, http.MethodPut, http.MethodPatch, http.MethodDelete} {
		if _, pattern := s.mux.Handler(&probe); pattern != "" {
			allowed = append(allowed, probe.Method)
		}
	}
	if len(allowed) == 0 {
		return Errorf(http.StatusNotFound, "there is no such route; %s/openapi.json lists them", V1)
	}
	x.Header().Set("Allow", strings.Join(allowed, ", "))
	return Errorf(http.StatusMethodNotAllowed, "this route takes %s", strings.Join(allowed, " or "))
}

// fromSite blames the database and not this server for an error of no known kind.
func fromSite(err error) error {
	if err != nil && (statusOf(err) == http.StatusInternalServerError || fault.IsTransient(err)) {
		return statusError{err, http.StatusBadGateway}
	}
	return err
}

// fromWarehouse blames the request for what the warehouse refuses, unless that has failed as a whole.
func fromWarehouse(err error) error {
	switch {
	case err == nil:
		return nil
	case fault.IsTransient(err), errors.Is(err, warehouse.ErrStorage):
		return statusError{err, http.StatusBadGateway}
	case statusOf(err) == http.StatusInternalServerError:
		return statusError{err, http.StatusBadRequest}
	}
	return err
}
