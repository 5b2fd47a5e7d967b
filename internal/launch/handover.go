package launch

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/millrace/millrace/internal/history"
	"github.com/millrace/millrace/internal/project"
	"github.com/millrace/millrace/internal/replicate"
)

// Handover lets a command or a job's step catch up a sync that is not its own to run. It is a catalog.Deputy.
type Handover struct {
	// History is nil if nothing has run in the project.
	History     *history.Store
	Schedules   []project.Schedule
	Environment string
	By          string
}

// IsElsewhere reports whether a sync belongs to an agent.
func (h Handover) IsElsewhere(file string) bool {
	return AgentOf(h.Schedules, h.Environment, file) != ""
}

// CatchUp has a server do the work and waits for it, if the sync is an agent's, or one that
// a server follows or is running. For any other it gives nil, and no error.
func (h Handover) CatchUp(ctx context.Context, file string, tell func(string)) (*replicate.Result, error) {
	agent, result := AgentOf(h.Schedules, h.Environment, file), &replicate.Result{Status: "failed"}
	var servers int
	var open []history.Run
	if h.History != nil { // if the store fails, so does no sync that can do without it
		servers, _ = h.History.Servers(ctx)
		open, _ = h.History.OpenSyncs(ctx)
	}
	var err error
	switch {
	case agent != "" && servers == 0:
		err = fmt.Errorf("%s belongs to the agent %s, and no server is running to ask it; start millrace serve", file, agent)
	case agent == "" && (servers == 0 || !slices.ContainsFunc(open, func(r history.Run) bool { return r.Job == file && r.Environment == h.Environment })):
		return nil, nil
	default:
		err = h.await(ctx, history.Run{Kind: history.Sync, Job: file, Environment: h.Environment, LaunchedBy: h.By, Agent: agent}, tell, result)
	}
	if err != nil {
		result.Status, result.Message = "failed", err.Error()
	}
	return result, err
}

func (h Handover) await(ctx context.Context, run history.Run, tell func(string), result *replicate.Result) error {
	id, _, err := h.History.Enqueue(ctx, history.Request{Run: run, Slot: SyncSlot(run.Environment, run.Job)})
	if err != nil {
		return err
	}
	who := "the server"
	if run.Agent != "" {
		who = "the agent " + run.Agent
	}
	tell(fmt.Sprintf("%s has this sync, and catches it up as run %d", who, id))
	err = h.History.Tail(ctx, id, func(news history.News) error {
		for _, line := range news.Lines {
			tell(line.Text)
		}
		run = news.Run
		return nil
	})
	if ctx.Err() != nil {
		_ = h.History.Cancel(context.WithoutCancel(ctx), id, h.By) // it may have ended
	}
	if err == nil && run.Report != "" {
		err = json.Unmarshal([]byte(run.Report), result)
	}
	if err == nil && run.Status != history.Success {
		return errors.New(run.Message)
	}
	return err
}
