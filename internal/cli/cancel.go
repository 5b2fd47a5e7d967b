package cli

import (
	"context"
	"os/user"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/millrace/millrace/internal/fault"
	"github.com/millrace/millrace/internal/history"
	"github.com/millrace/millrace/internal/project"
)

// whoAmI names this process's user for the history.
func whoAmI() string {
	if me, err := user.Current(); err == nil {
		return me.Username
	}
	return "a command"
}

// findRun takes a run's number, or gives a schedule's or a file's latest run with the first status that any has.
func (a *app) findRun(ctx context.Context, p *project.Project, runs *history.Store, what string, statuses ...history.Status) (history.Run, error) {
	if id, err := strconv.ParseInt(what, 10, 64); err == nil {
		return runs.Run(ctx, id)
	}
	for _, status := range statuses {
		for _, filter := range []history.Filter{{Schedule: what}, {Job: a.storedJobPath(p, what)}} {
			filter.Environment, filter.Status, filter.NotSkipped, filter.Limit = a.environmentName, status, true, 1
			if found, err := runs.Runs(ctx, filter); err != nil {
				return history.Run{}, err
			} else if len(found) > 0 {
				return found[0], nil
			}
		}
	}
	return history.Run{}, fault.Usagef("no schedule, job or sync %q has such a run; %s lists the runs", what, a.commandLine("history"))
}

func (a *app) cancelCommand() *cobra.Command {
	return &cobra.Command{
		Use: "cancel RUN", Short: "Stop a run that is queued or running",
		Args: arguments(1, 1, "one run's number, or the name of its schedule or file"),
		RunE: func(command *cobra.Command, args []string) error {
			ctx := command.Context()
			return a.withRuns(ctx, func(p *project.Project, runs *history.Store) error {
				run, err := a.findRun(ctx, p, runs, args[0], history.Running, history.Queued)
				if err != nil {
					return err
				}
				return a.cancel(ctx, runs, run.ID)
			})
		},
	}
}

func (a *app) cancel(ctx context.Context, runs *history.Store, id int64) error {
	if err := runs.Cancel(ctx, id, whoAmI()); err != nil {
		return err
	}
	run, err := runs.Wait(ctx, id)
	if err != nil {
		return err
	}
	if run.Kind == history.Follow {
		a.console.Notice("The sync is followed, so it starts again. To stop it: " + a.commandLine("pause", run.Schedule))
	}
	if a.json {
		return a.printJSON(run.View())
	}
	a.printf("Run %d: %s.\n", run.ID, run.Status)
	return nil
}
