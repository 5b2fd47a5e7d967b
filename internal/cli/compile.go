package cli

import (
	"cmp"
	"context"
	"errors"

	"github.com/spf13/cobra"

	"github.com/millrace/millrace/internal/dialect"
	"github.com/millrace/millrace/internal/fault"
	"github.com/millrace/millrace/internal/job"
	"github.com/millrace/millrace/internal/orchestrate"
	"github.com/millrace/millrace/internal/project"
	"github.com/millrace/millrace/internal/secret"
	"github.com/millrace/millrace/internal/transform"
)

type compileFlags struct {
	jobFlags
	dialect string
	offline bool
}

func (a *app) compileCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "compile JOB",
		Short: "Print a transformation's SQL",
		Long: "Prints the SQL that a transformation would run, and changes nothing. Secrets\n" +
			"are masked. Columns are checked against the warehouse if there is one.",
		Args: arguments(1, 1, "one transformation file"),
	}
	var flags compileFlags
	flags.addTo(command)
	command.Flags().StringVar(&flags.dialect, "dialect", "", "the SQL `DIALECT` (default: the warehouse's)")
	command.Flags().BoolVar(&flags.offline, "offline", false, "go by the columns that the job lists, without the warehouse")
	command.RunE = func(command *cobra.Command, args []string) error {
		sql, err := a.compile(command.Context(), args[0], flags)
		switch {
		case err != nil:
			return err
		case a.json:
			return a.printJSON(struct {
				outcome
				SQL string `json:"sql"`
			}{outcomeOf(nil), sql})
		}
		a.printf("%s", sql)
		return nil
	}
	return command
}

func (a *app) compile(ctx context.Context, path string, flags compileFlags) (string, error) {
	env, err := a.jobEnvironment()
	if err != nil {
		return "", err
	}
	runner := a.newRunner(env, nil)
	runner.Services.Secret = func(string) (string, error) { return secret.Mask, nil }
	run, err := a.prepareJob(env, runner, path, &flags.jobFlags)
	if err != nil {
		return "", err
	}
	if j, _ := run.Job(); j.Kind != job.Transformation {
		return "", fault.Usagef("%s is an orchestration; compile takes a transformation (*%s)", j.Path, job.Transformation.Extension())
	}
	plan, err := a.plan(ctx, env, run, flags)
	if findings, ok := errors.AsType[job.Findings](err); ok {
		return "", fault.Usagef("%w", findings)
	} else if err != nil {
		return "", err
	}
	return plan.SQL(), nil
}

// plan connects only to a warehouse that exists and speaks the dialect.
func (a *app) plan(ctx context.Context, env *project.Environment, run *orchestrate.Run, flags compileFlags) (*transform.Plan, error) {
	at, err := env.Warehouse()
	if err != nil && (flags.dialect == "" || !flags.offline) {
		return nil, err
	}
	d, err := dialect.Named(cmp.Or(flags.dialect, at.Scheme))
	if err != nil {
		return nil, err
	}
	if flags.offline || d.Name != at.Scheme {
		return run.PlanOffline(ctx, d)
	}
	exists, release, err := a.holdWarehouse(ctx, env)
	if err != nil {
		return nil, err
	}
	defer release()
	if !exists {
		return run.PlanOffline(ctx, d)
	}
	return run.Plan(ctx)
}
