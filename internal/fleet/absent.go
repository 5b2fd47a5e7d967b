package fleet

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/millrace/millrace/internal/history"
)

// patience is how long a catch-up waits for an agent that may come.
const patience = time.Minute

// MindAbsent sees to it that no run waits in silence for an agent. It returns when the context ends.
func (h *Hub) MindAbsent(ctx context.Context) {
	s := h.Service
	s.Repeat(ctx, "look for absent agents", Pulse, func() error {
		open, err := s.History.OpenSyncs(ctx)
		if err != nil || len(open) == 0 {
			return err
		}
		agents, err := h.List(ctx)
		if err != nil {
			return err
		}
		statuses := map[string]Status{}
		for _, agent := range agents {
			statuses[agent.Name] = agent.Status
		}
		for _, run := range open {
			status := statuses[run.Agent]
			if run.Status != history.Queued || run.Agent == "" || status == Connected {
				continue
			}
			why, hopeless := fmt.Sprintf("the agent %s is not connected; start millrace agent there, and see its log", run.Agent), status == "" || status == Revoked
			if hopeless {
				why = fmt.Sprintf("there is no agent %s, or it was revoked; correct the schedule, or run millrace agents add %[1]s", run.Agent)
			}
			// A followed sync stays in the queue, and so starts as soon as its agent is there.
			isNews, failure := s.History.Explain(ctx, run.ID, why, run.Kind != history.Follow && (hopeless || time.Since(run.Started) > patience))
			if err = errors.Join(err, failure); isNews {
				s.Log.Error("a run cannot start", "run", run.ID, "file", run.Job, "error", why)
			}
		}
		return err
	})
}
