package cli

import (
	"cmp"
	"context"
	"fmt"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/millrace/millrace/internal/history"
	"github.com/millrace/millrace/internal/monitor"
	"github.com/millrace/millrace/internal/project"
)

func (a *app) alertsCommand() *cobra.Command {
	var all bool
	command := &cobra.Command{Use: "alerts", Short: "List the server's open alerts, or test its channels", Args: unknownCommand}
	command.Flags().BoolVar(&all, "all", false, "list those that have cleared too")
	command.RunE = func(command *cobra.Command, _ []string) error {
		ctx := command.Context()
		return a.withHistory(ctx, func(p *project.Project, runs *history.Store) error {
			return a.listAlerts(ctx, p, monitor.Records{DB: runs.DB}, all)
		})
	}
	command.AddCommand(&cobra.Command{
		Use: "test", Short: "Send a test through each channel", Args: arguments(0, 0, "no arguments"),
		RunE: func(command *cobra.Command, _ []string) error { return a.testAlerts(command.Context()) },
	})
	return command
}

func (a *app) listAlerts(ctx context.Context, p *project.Project, records monitor.Records, all bool) error {
	filter := monitor.Filter{State: monitor.Open}
	if all {
		filter.State = ""
	}
	alerts, err := records.Alerts(ctx, filter)
	if err != nil {
		return err
	}
	channels, err := records.Channels(ctx, p.Alerts)
	if err != nil {
		return err
	} else if a.json {
		return a.printJSON(map[string]any{"alerts": orEmpty(alerts), "channels": channels})
	}
	for _, c := range channels {
		if c.Error != "" {
			a.console.Notice(fmt.Sprintf("warning: %s has %d waiting: %s", c.Name, c.Waiting, visible(c.Error)))
		}
	}
	if len(alerts) == 0 {
		a.printf("No alert is open.\n")
		return nil
	}
	out := newTable(a.Stdout, "alert", "state", "kind", "subject", "started", "message")
	for _, alert := range alerts {
		out.add(strconv.FormatInt(alert.ID, 10), string(alert.State), string(alert.Kind), alert.Subject, instant(alert.Started), alert.Message)
	}
	return out.flush()
}

func (a *app) testAlerts(ctx context.Context) error {
	p, err := project.Load(a.absolute(a.projectDir))
	if err != nil {
		return err
	}
	env, err := a.environmentOf(p, p.Alerts.Environment)
	if err != nil {
		return err
	}
	tests, err := monitor.TryChannels(ctx, env)
	if err != nil {
		return err
	}
	out, failed := newTable(a.Stdout, "channel", "status", "message"), 0
	for _, test := range tests {
		if test.Message != "" {
			failed++
		}
	}
	if failed > 0 {
		err = fmt.Errorf("%d of %s failed", failed, count(int64(len(tests)), "channel"))
	}
	if a.json {
		return cmp.Or(a.printJSON(struct {
			outcome
			Channels []monitor.ChannelTest `json:"channels"`
		}{outcomeOf(err), tests}), err)
	}
	for _, test := range tests {
		out.add(test.Channel, test.Status, test.Message)
	}
	return cmp.Or(out.flush(), err)
}
