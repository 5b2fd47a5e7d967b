package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/millrace/millrace/internal/history"
	"github.com/millrace/millrace/internal/launch"
	"github.com/millrace/millrace/internal/project"
	"github.com/millrace/millrace/internal/replicate"
)

// handToServer has the project's server catch a sync up, if the sync is in its hands or an agent's.
// If it is not, or that cannot be told, the command does the work itself.
func (a *app) handToServer(ctx context.Context, file string) (handed bool, _ error) {
	p, err := project.Load(a.absolute(a.projectDir))
	if err != nil {
		return false, nil // the command will come upon it too
	}
	runs, err := a.pastHistory(ctx, p)
	if err != nil {
		return false, nil // a sync needs no history
	}
	defer runs.Close()
	environment := cmp.Or(a.environmentName, p.EnvironmentNames()[0])
	file = a.storedJobPath(p, file)
	request := history.Request{Slot: launch.SyncSlot(environment, file), Run: history.Run{
		Kind: history.Sync, Job: file, Environment: environment, LaunchedBy: whoAmI(), Agent: launch.AgentOf(launch.InForce(p), environment, file),
	}}
	servers, _ := runs.Servers(ctx)
	open, _ := runs.OpenSyncs(ctx)
	if servers == 0 || request.Agent == "" && !slices.ContainsFunc(open, func(r history.Run) bool { return r.Job == file && r.Environment == environment }) {
		return false, nil
	}
	result := &replicate.Result{Status: "failed"}
	if err = a.catchUpAtServer(ctx, runs, request, result); err != nil {
		result.Status, result.Message = "failed", err.Error()
	}
	return true, cmp.Or(err, a.printResult(result))
}

func (a *app) catchUpAtServer(ctx context.Context, runs *history.Store, request history.Request, result *replicate.Result) error {
	id, _, err := runs.Enqueue(ctx, request)
	if err != nil {
		return err
	}
	a.console.Notice(fmt.Sprintf("the server has this sync, and catches it up as run %d", id))
	var run history.Run
	err = runs.Tail(ctx, id, func(news history.News) error {
		for _, line := range news.Lines {
			a.console.Notice(line.Text)
		}
		run = news.Run
		return nil
	})
	if ctx.Err() != nil {
		_ = runs.Cancel(context.WithoutCancel(ctx), id, whoAmI()) // it may have ended
	}
	if err == nil && run.Report != "" {
		err = json.Unmarshal([]byte(run.Report), result)
	}
	if err == nil && run.Status != history.Success {
		return errors.New(run.Message)
	}
	return err
}
