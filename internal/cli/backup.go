package cli

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize/english"
	"github.com/spf13/cobra"

	"github.com/millrace/millrace/internal/backup"
	"github.com/millrace/millrace/internal/endpoint"
	"github.com/millrace/millrace/internal/fault"
	"github.com/millrace/millrace/internal/secret"
)

const onlyUsage = "only the parts `A,B`: history, secrets or warehouses"

func (a *app) backupCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "backup [FILE]", Short: "Save the history, the local secrets and the DuckDB warehouses, also while they are in use",
		Args: arguments(0, 1, "the name of one new file"),
	}
	only := command.Flags().StringSlice("only", nil, onlyUsage)
	command.RunE = func(command *cobra.Command, args []string) error {
		state, parts, err := a.projectState(*only)
		if err != nil {
			return err
		}
		path := a.absolute(append(args, "millrace-backup-"+time.Now().UTC().Format("20060102T150405")+".zip")[0])
		manifest, err := state.Save(command.Context(), path, parts)
		if err != nil {
			return err
		} else if a.json {
			return a.printJSON(struct {
				outcome
				File string `json:"file"`
				backup.Manifest
			}{outcomeOf(nil), path, manifest})
		}
		a.printf("Saved the %s to %s.\n", joinParts(manifest.Parts), path)
		return nil
	}
	return command
}

func (a *app) restoreCommand() *cobra.Command {
	command := &cobra.Command{Use: "restore FILE", Short: "Put back what a backup has", Args: arguments(1, 1, "one file from millrace backup")}
	only := command.Flags().StringSlice("only", nil, onlyUsage)
	force := command.Flags().Bool("force", false, "move aside what is in the way")
	command.RunE = func(command *cobra.Command, args []string) error {
		return a.restore(command.Context(), a.absolute(args[0]), *only, *force)
	}
	return command
}

func (a *app) restore(ctx context.Context, path string, only []string, force bool) error {
	state, parts, err := a.projectState(only)
	if err != nil {
		return err
	}
	restored, err := state.Restore(ctx, path, parts, force)
	for _, kept := range restored.MovedAside {
		a.console.Notice("What was there is now " + kept)
	}
	if err == nil && restored.Project != state.Project.Name {
		a.console.Notice(fmt.Sprintf("warning: the backup is of the project %q, and this is %q", restored.Project, state.Project.Name))
	}
	if err != nil {
		return err
	} else if a.json {
		return a.printJSON(struct {
			outcome
			backup.Restored
		}{outcomeOf(nil), restored})
	}
	a.printf("Restored the %s as of %s.\n", joinParts(restored.Parts), instant(restored.Created))
	return nil
}

func joinParts(parts []backup.Part) string {
	return english.WordSeries(strings.Fields(strings.Trim(fmt.Sprint(parts), "[]")), "and")
}

func (a *app) projectState(only []string) (state backup.State, parts []backup.Part, err error) {
	for _, name := range only {
		if parts = append(parts, backup.Part(name)); !slices.Contains(backup.All, backup.Part(name)) {
			return state, nil, fault.Usagef("--only takes %s, and %q is none of them", joinParts(backup.All), name)
		}
	}
	if parts == nil {
		parts = backup.All
	}
	p, err := a.servedProject()
	if err != nil {
		return state, nil, err
	}
	state = backup.State{Project: p, Embedded: map[string]endpoint.Endpoint{}, OpenWarehouse: a.catalog.OpenWarehouse}
	chosen, _ := a.chosenStore(p)
	if state.Store, err = a.storeAt(p, chosen); err != nil {
		return state, nil, err
	}
	// The secrets may be what was lost, and a file's path seldom has one.
	a.secrets.Offline, a.secrets.Assume = true, secret.Placeholder
	for _, name := range p.EnvironmentNames() {
		version, err := p.For(name)
		if err != nil {
			return state, nil, err
		}
		env, err := a.environmentOf(version, name)
		if err != nil {
			return state, nil, err
		}
		if at, err := env.Warehouse(); err == nil && at.Scheme == "duckdb" {
			state.Embedded[name] = at
		}
	}
	return state, parts, nil
}
