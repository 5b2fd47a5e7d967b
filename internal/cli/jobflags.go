package cli

import (
	"strings"

	"github.com/spf13/cobra"

	"github.com/millrace/millrace/internal/catalog"
	"github.com/millrace/millrace/internal/fault"
	"github.com/millrace/millrace/internal/orchestrate"
	"github.com/millrace/millrace/internal/project"
	"github.com/millrace/millrace/internal/workbench"
)

// jobFlags are what the commands that take a job share.
type jobFlags struct {
	variables    []string
	substitution string
}

func (f *jobFlags) addTo(command *cobra.Command) {
	command.Flags().StringArrayVar(&f.variables, "var", nil, "set a variable, as `NAME=VALUE`; may be repeated")
	command.Flags().StringVar(&f.substitution, "substitution", "", "with `raw`, paste values into SQL without escaping them")
}

// apply adjusts a runner, and returns the given variables.
func (f *jobFlags) apply(runner *orchestrate.Runner) (map[string]string, error) {
	switch strings.ToLower(f.substitution) {
	case "raw", "escape":
		runner.Environment.Raw = strings.EqualFold(f.substitution, "raw")
	case "":
	default:
		return nil, fault.Usagef("--substitution %q is unknown; choose from escape, raw", f.substitution)
	}
	variables := map[string]string{}
	for _, pair := range f.variables {
		name, value, found := strings.Cut(pair, "=")
		if !found || name == "" {
			return nil, fault.Usagef("write --var NAME=VALUE")
		}
		variables[name] = value
	}
	return variables, nil
}

// jobEnvironment is environment for a command that reads jobs.
func (a *app) jobEnvironment() (*project.Environment, error) {
	env, err := a.environment()
	if err != nil {
		return nil, err
	}
	return env, env.Jobs.WrongDialect
}

// newRunner takes a deputy if jobs are to be run, and else nil.
func (a *app) newRunner(env *project.Environment, deputy catalog.Deputy) *orchestrate.Runner {
	runner := a.catalog.NewRunner(env, catalog.Host{
		Environ: a.Environ, Deputy: deputy, Observer: a.console, SyncEnded: a.console.endBars,
		DropCommand: func(path string) string { return a.commandLine("drop", path) },
	})
	runner.Finished = a.showStep
	return runner
}

// prepareJob checks the job that the command line names, and prints its warnings.
func (a *app) prepareJob(env *project.Environment, runner *orchestrate.Runner, path string, flags *jobFlags) (*orchestrate.Run, error) {
	variables, err := flags.apply(runner)
	if err != nil {
		return nil, err
	}
	return a.withWarnings(runner.Prepare(a.locate(env, path), variables))
}

// bench readies the environment for a command that only looks at jobs.
func (a *app) bench(flags *jobFlags) (*workbench.Bench, error) {
	env, err := a.jobEnvironment()
	if err != nil {
		return nil, err
	}
	bench := &workbench.Bench{Catalog: a.catalog, Env: env, Runner: a.newRunner(env, nil), Warn: func(text string) { a.console.Notice("warning: " + text) }}
	bench.Variables, err = flags.apply(bench.Runner)
	return bench, err
}

func (a *app) withWarnings(run *orchestrate.Run, err error) (*orchestrate.Run, error) {
	if err != nil {
		return nil, err
	}
	for _, warning := range run.Warnings {
		a.console.Notice("warning: " + warning.Error())
	}
	return run, nil
}
