package cli

import (
	"cmp"

	"github.com/spf13/cobra"

	"github.com/millrace/millrace/internal/fault"
	"github.com/millrace/millrace/internal/replicate"
)

func (a *app) resyncCommand() *cobra.Command {
	command := &cobra.Command{
		Use:     "resync",
		Short:   "Copy tables again, while the others keep streaming",
		Example: "  millrace resync shop.sync.yaml --tables public.orders",
	}
	choice := chooseSync(command)
	// Here --tables picks among the sync's tables, and does not define them.
	tables := choice.flags.Lookup("tables")
	tables.Usage = "the tables `A,B` to copy again (default: all)"
	adopt := command.Flags().Bool("adopt", false, "also take in the columns that were not adopted")

	command.RunE = func(command *cobra.Command, args []string) error {
		patterns := choice.Tables
		if tables.Changed && len(patterns) == 0 {
			return fault.Usagef("--tables is empty; name some, or leave it out to copy every table again")
		}
		choice.Tables, tables.Changed = nil, false
		sync, err := a.loadSync(choice, args)
		if err != nil {
			return cmp.Or(a.printResult(&replicate.Result{Status: "failed", Message: err.Error()}), err)
		}
		sync.AsLastRun = len(args) == 0
		result, err := sync.Resync(command.Context(), patterns, *adopt)
		a.console.endBars()
		return cmp.Or(err, a.printResult(result))
	}
	return command
}
