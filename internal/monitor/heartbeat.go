package monitor

import (
	"context"
	"net/http"
	"time"

	"github.com/millrace/millrace/internal/webhook"
)

// heart tells an outside monitor that the server lives, which no alert of its own could.
type heart struct {
	*monitor
	beaten time.Time
	// failure is the last beat's, so that the log tells only of changes.
	failure error
}

func (h *heart) look(ctx context.Context) error {
	every := h.Project().HeartbeatEvery
	if every == 0 {
		return nil
	}
	if time.Since(h.beaten) < every {
		return h.failure
	}
	ctx, cancel := context.WithTimeout(ctx, h.pace.Timeout)
	defer cancel()
	if h.Ready() && h.DB.Reader.PingContext(ctx) == nil {
		h.beaten = time.Now()
		h.failure = h.beat(ctx)
	}
	return h.failure
}

func (h *heart) beat(ctx context.Context) error {
	env, err := Home(ctx, h.Service, "")
	if err != nil {
		return err
	}
	url, err := env.HeartbeatURL()
	if err == nil {
		_, err = webhook.Send(ctx, webhook.Request{Method: http.MethodGet, URL: url})
	}
	return err
}
