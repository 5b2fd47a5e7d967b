package server

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"reflect"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"github.com/millrace/millrace/internal/account"
	"github.com/millrace/millrace/internal/launch"
)

// Send sends one server-sent event, with its data as JSON.
type Send func(event string, data any) error

// Feed sends events until it has no more, or the context ends.
type Feed func(ctx context.Context, send Send) error

// streamEnd is the data of the event end, which closes every stream.
type streamEnd struct {
	Reason  string `json:"reason" enum:"done,signed-out,stopping,failed" doc:"After stopping or failed, connect again"`
	Message string `json:"message,omitempty"`
}

// RegisterStream adds a GET of server-sent events, given by name with a value of their data's type.
// The stream is kept alive, and ends when the server stops or the login no longer holds.
func RegisterStream[I any](s *Server, route Route, events map[string]any, open func(context.Context, *I) (Feed, error)) {
	route.Method = http.MethodGet
	Register(s, route, func(ctx context.Context, input *I) (*huma.StreamResponse, error) {
		feed, err := open(ctx, input)
		return &huma.StreamResponse{Body: func(huma.Context) { s.stream(exchangeOf(ctx), feed) }}, err
	})
	events["end"] = streamEnd{}
	names, data := slices.Sorted(maps.Keys(events)), &huma.Schema{}
	for _, name := range names {
		data.AnyOf = append(data.AnyOf, s.api.OpenAPI().Components.Schemas.Schema(reflect.TypeOf(events[name]), true, ""))
	}
	success := s.api.OpenAPI().Paths[route.Path].Get.Responses["200"]
	success.Description = "The events " + strings.Join(names, ", ") + ", whose data have these schemas in that order"
	success.Content = map[string]*huma.MediaType{"text/event-stream": {Schema: data}}
}

func (s *Server) stream(x *exchange, feed Feed) {
	if !s.streams.add(x.caller.Name, 1) {
		x.fail(Errorf(http.StatusTooManyRequests, "you have %d streams open, which is the most; close some", streamsPerUser))
		return
	}
	defer s.streams.add(x.caller.Name, -1)
	x.Header().Set("Content-Type", "text/event-stream")
	x.Header().Set("X-Accel-Buffering", "no") // or nginx holds events back
	if x.request.Method == http.MethodHead {
		return
	}
	var writing sync.Mutex
	write := func(text string) error {
		writing.Lock()
		defer writing.Unlock()
		if _, err := x.Write([]byte(text)); err != nil {
			return err
		}
		return x.FlushError()
	}
	send := func(event string, data any) error {
		encoded, err := json.Marshal(data) // on one line
		if err != nil {
			return err
		}
		return write(fmt.Sprintf("event: %s\ndata: %s\n\n", event, encoded))
	}
	ctx, end := context.WithCancelCause(x.request.Context())
	var keeper sync.WaitGroup
	keeper.Go(func() { end(s.keepAlive(ctx, x, write)) })
	err := feed(ctx, send)
	if err != nil && ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	end(nil)
	keeper.Wait()
	_ = send("end", s.endOf(err)) // the client may have gone
}

// keepAlive returns why the stream must end.
func (s *Server) keepAlive(ctx context.Context, x *exchange, write func(string) error) error {
	pulse := time.NewTicker(s.Pulse)
	defer pulse.Stop()
	for {
		if err := write(": alive\n\n"); err != nil {
			return err
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-s.stopping.Done():
			return launch.ErrStopping
		case <-pulse.C:
		}
		now, err := s.Accounts.Recheck(ctx, x.caller)
		if err != nil {
			return err
		}
		if !now.Role.Covers(account.Role(x.route.Access)) {
			return fmt.Errorf("%w: your role is now %s", account.ErrDenied, now.Role)
		}
	}
}

func (s *Server) endOf(err error) streamEnd {
	switch {
	case err == nil:
		return streamEnd{Reason: "done"}
	case errors.Is(err, account.ErrDenied):
		return streamEnd{"signed-out", err.Error()}
	case errors.Is(err, launch.ErrStopping):
		return streamEnd{Reason: "stopping"}
	}
	return streamEnd{"failed", s.Redact(err.Error())}
}

// streamsPerUser bounds the load on the store, which each stream polls.
const streamsPerUser = 100

type streamCounts struct {
	mu   sync.Mutex
	open map[string]int
}

// add reports false, and changes nothing, if the user would have too many.
func (c *streamCounts) add(user string, n int) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.open[user]+n > streamsPerUser {
		return false
	}
	if c.open == nil {
		c.open = map[string]int{}
	}
	c.open[user] += n
	return true
}
