package cli

import (
	"time"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"github.com/millrace/millrace/internal/replicate"
	"github.com/millrace/millrace/internal/sink"
)

func (a *app) statusCommand() *cobra.Command {
	command := &cobra.Command{Use: "status", Short: "Show a sync's lag, tables and counts"}
	choice := chooseSync(command)
	choice.onlyLooks = true
	command.RunE = func(command *cobra.Command, args []string) error {
		sync, err := a.loadSync(choice, args)
		if err != nil {
			return err
		}
		status, err := sync.Status(command.Context())
		if err != nil {
			return err
		}
		for i, warning := range status.Warnings {
			status.Warnings[i] = a.secrets.Redact(warning)
		}
		if a.json {
			status.Tables, status.SchemaChanges, status.Warnings = orEmpty(status.Tables), orEmpty(status.SchemaChanges), orEmpty(status.Warnings)
			return a.printJSON(status)
		}
		if !status.Started {
			a.printf("Sync %s has not run into %s yet.\n", status.Name, sync.To)
			return nil
		}
		return a.printStatus(status)
	}
	return command
}

func (a *app) printStatus(status *replicate.Status) error {
	a.printf("Sync:         %s\n", status.Name)
	if !status.CommittedAt.IsZero() {
		a.printf("Last commit:  %s (%s)\n", instant(status.CommittedAt), humanize.Time(status.CommittedAt))
	}
	if lag := status.Lag; lag != nil {
		a.printf("Lag:          %s, %s of log\n", duration(time.Duration(lag.Seconds*float64(time.Second))), size(lag.Bytes))
		a.printf("Retained log: %s\n", size(lag.RetainedBytes))
	}
	for _, warning := range status.Warnings {
		a.printf("Warning:      %s\n", warning)
	}
	a.printf("\n")
	if err := a.printTables(status.Tables); err != nil {
		return err
	}
	return a.printSchemaChanges(status.SchemaChanges)
}

func (a *app) printSchemaChanges(changes []sink.SchemaChange) error {
	if len(changes) == 0 {
		return nil
	}
	a.printf("\n")
	out := newTable(a.Stdout, "seen", "table", "column", "change", "adopted", "detail")
	for _, c := range changes {
		adopted := "no"
		if c.Adopted {
			adopted = "yes"
		}
		out.add(instant(c.SeenAt), c.Table, c.Column, c.Kind, adopted, c.Detail)
	}
	return out.flush()
}

func instant(t time.Time) string { return t.UTC().Format(time.DateTime + " UTC") }
