package cli

import (
	"strings"

	"github.com/spf13/cobra"

	"github.com/millrace/millrace/internal/fault"
)

func (a *app) dropCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "drop",
		Short: "Remove a sync's slot, publication and checkpoint; its tables stay",
		Example: "  millrace drop shop.sync.yaml --yes\n" +
			"  millrace drop --from postgres://reader@localhost/shop --slot NAME --yes",
	}
	choice := chooseSync(command)
	confirmed := command.Flags().Bool("yes", false, "remove them; without this, only list them")
	slot := command.Flags().String("slot", "", "remove the slot `NAME` of a sync whose replica is gone")

	command.RunE = func(command *cobra.Command, args []string) error {
		// An unset shell variable must not turn this into dropping the live sync.
		if command.Flags().Changed("slot") && *slot == "" {
			return fault.Usagef("--slot is empty; give the slot's name")
		}
		sync, err := a.loadSync(choice, args)
		if err != nil {
			return err
		}
		var objects []string
		if *slot != "" {
			objects, err = sync.DropSlot(command.Context(), *slot, *confirmed)
		} else {
			objects, err = sync.Drop(command.Context(), *confirmed)
		}
		if err != nil {
			return err
		}
		return a.printDropped(objects, *confirmed)
	}
	return command
}

func (a *app) printDropped(objects []string, confirmed bool) error {
	list := prefixLines("  ", strings.Join(objects, "\n"))
	switch {
	case a.json:
		return a.printJSON(struct {
			outcome
			Removed bool     `json:"removed"`
			Objects []string `json:"objects"`
		}{outcomeOf(nil), confirmed, orEmpty(objects)})
	case len(objects) == 0:
		a.printf("There is nothing to remove.\n")
	case confirmed:
		a.printf("Removed:\n%s\n", list)
	default:
		a.printf("Would remove:\n%s\nNothing has changed. Add --yes to remove them.\n", list)
	}
	return nil
}
