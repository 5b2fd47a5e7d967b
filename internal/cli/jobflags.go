package cli

import (
	"context"
	"strings"

	"github.com/spf13/cobra"

	"github.com/millrace/millrace/internal/expr"
	"github.com/millrace/millrace/internal/fault"
	"github.com/millrace/millrace/internal/job"
	"github.com/millrace/millrace/internal/orchestrate"
	"github.com/millrace/millrace/internal/project"
	"github.com/millrace/millrace/internal/warehouse"
	"github.com/millrace/millrace/internal/warehouse/merge"
)

// jobFlags are what the commands that take a job share.
type jobFlags struct {
	variables    []string
	substitution string
}

func addJobFlags(command *cobra.Command) *jobFlags {
	var f jobFlags
	command.Flags().StringArrayVar(&f.variables, "var", nil, "set a variable, as `NAME=VALUE`; may be repeated")
	command.Flags().StringVar(&f.substitution, "substitution", "", "with `raw`, paste values into SQL without escaping them")
	return &f
}

func (a *app) newRunner(env *project.Environment) *orchestrate.Runner {
	return &orchestrate.Runner{
		Catalog: a.catalog.Components,
		Files:   job.Folder(env.Project.Dir),
		Syncs:   jobSyncs{a, env},
		Owner:   merge.Owner,
		Environment: expr.Scope{
			Variables: expr.Texts(env.Variables),
			Secret: func(name string) (string, error) {
				value, err := a.secrets.Get(name)
				return value.Reveal(), err
			},
		},
		Warehouse: func(ctx context.Context) (warehouse.Warehouse, error) {
			at, err := env.Warehouse()
			if err != nil {
				return nil, err
			}
			return a.catalog.openWarehouse(ctx, at, warehouse.Options{Create: true})
		},
		Redact:   a.secrets.Redact,
		Finished: a.showStep,
	}
}

// prepareJob checks the job that the command line names, and prints its warnings.
func (a *app) prepareJob(env *project.Environment, runner *orchestrate.Runner, path string, flags *jobFlags) (*orchestrate.Run, error) {
	switch strings.ToLower(flags.substitution) {
	case "raw":
		runner.Environment.Raw = true
	case "", "escape":
	default:
		return nil, fault.Usagef("--substitution %q is unknown; choose from escape, raw", flags.substitution)
	}
	variables := map[string]string{}
	for _, pair := range flags.variables {
		name, value, found := strings.Cut(pair, "=")
		if !found || name == "" {
			return nil, fault.Usagef("write --var NAME=VALUE")
		}
		variables[name] = value
	}
	run, err := runner.Prepare(a.locate(env, path), variables)
	if err != nil {
		return nil, err
	}
	for _, warning := range run.Warnings {
		a.console.Notice("warning: " + warning.Error())
	}
	return run, nil
}
