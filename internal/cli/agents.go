package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/millrace/millrace/internal/account"
	"github.com/millrace/millrace/internal/fleet"
	"github.com/millrace/millrace/internal/history"
	"github.com/millrace/millrace/internal/project"
)

func (a *app) agentsCommand() *cobra.Command {
	// on gives a command's RunE. One with an action is written to the audit log.
	on := func(action string, work func(ctx context.Context, roster fleet.Roster, args []string) error) func(*cobra.Command, []string) error {
		return func(command *cobra.Command, args []string) error {
			ctx := command.Context()
			return a.withHistory(ctx, func(_ *project.Project, runs *history.Store) error {
				if err := work(ctx, fleet.Roster{DB: runs.DB}, args); err != nil || action == "" {
					return err
				}
				return account.New(runs.DB, account.Options{}).Record(ctx, account.AuditEntry{User: whoAmI(), Via: string(account.ByCommand), Action: action, Target: args[0], Outcome: account.Done})
			})
		}
	}
	command := &cobra.Command{Use: "agents", Short: "List, add and revoke the server's agents", Args: unknownCommand, RunE: on("", a.listAgents)}
	command.AddCommand(
		&cobra.Command{Use: "list", Short: "List the agents", Args: arguments(0, 0, "no arguments"), RunE: on("", a.listAgents)},
		&cobra.Command{Use: "add NAME", Short: "Enrol an agent, and print its token once", Args: arguments(1, 1, "one name"), RunE: on("enrol-agent", a.enrolAgent)},
		&cobra.Command{Use: "revoke NAME", Short: "Shut an agent out, and stop its syncs", Args: arguments(1, 1, "one name"), RunE: on("revoke-agent", a.revokeAgent)},
	)
	return command
}

func (a *app) listAgents(ctx context.Context, roster fleet.Roster, _ []string) error {
	agents, err := roster.List(ctx)
	switch {
	case err != nil:
		return err
	case a.json:
		return a.printJSON(map[string]any{"agents": orEmpty(agents)})
	case len(agents) == 0:
		a.printf("There is no agent. To add one: %s\n", a.commandLine("agents", "add", "NAME"))
		return nil
	}
	out := newTable(a.Stdout, "agent", "status", "last seen", "host", "version")
	for _, agent := range agents {
		var seen string
		if !agent.LastSeen.IsZero() {
			seen = instant(agent.LastSeen)
		}
		out.add(agent.Name, string(agent.Status), seen, agent.Host, agent.Version)
	}
	return out.flush()
}

func (a *app) enrolAgent(ctx context.Context, roster fleet.Roster, args []string) error {
	enrolment, err := roster.Enrol(ctx, args[0])
	if err != nil {
		return err
	} else if a.json {
		return a.printJSON(enrolment)
	}
	a.console.Notice("This token is shown once. Start the agent with it: millrace agent --server URL --token TOKEN\n" +
		"To give it a sync, put agent: " + enrolment.Name + " in the sync's schedule.")
	a.printf("%s\n", enrolment.Token)
	return nil
}

func (a *app) revokeAgent(ctx context.Context, roster fleet.Roster, args []string) error {
	if err := roster.Revoke(ctx, args[0]); err != nil {
		return err
	} else if a.json {
		return a.printJSON(outcomeOf(nil))
	}
	a.printf("Revoked %s. It stops its syncs when it next reaches a server.\n", visible(args[0]))
	return nil
}
