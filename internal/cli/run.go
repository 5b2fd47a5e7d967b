package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/millrace/millrace/internal/fault"
	"github.com/millrace/millrace/internal/gitinfo"
	"github.com/millrace/millrace/internal/history"
	"github.com/millrace/millrace/internal/job"
	"github.com/millrace/millrace/internal/orchestrate"
	"github.com/millrace/millrace/internal/project"
)

type runFlags struct {
	jobFlags
	resume  int64
	threads int
}

func (a *app) runCommand() *cobra.Command {
	command := &cobra.Command{
		Use:     "run JOB",
		Short:   "Run an orchestration or a transformation",
		Example: "  millrace run load.orch.yaml --env prod --var region=eu\n  millrace run --resume 7",
	}
	var flags runFlags
	flags.addTo(command)
	command.Flags().Int64Var(&flags.resume, "resume", 0, "go on with the failed `RUN` from where it stopped")
	command.Flags().IntVar(&flags.threads, "threads", 0, fmt.Sprintf("let `N` steps work at once (default: the project's, or %d)", orchestrate.DefaultThreads))
	command.Args = func(command *cobra.Command, args []string) error {
		switch given := command.Flags().Changed; {
		case given("threads") && (flags.threads < 1 || flags.threads > project.MaxThreads):
			return fmt.Errorf("--threads must be from 1 to %d", project.MaxThreads)
		case given("resume") && flags.resume < 1:
			return errors.New("--resume takes the number of a run")
		case given("resume") && len(args) == 0:
			return nil
		}
		return arguments(1, 1, "one job file")(command, args)
	}
	command.RunE = func(command *cobra.Command, args []string) error {
		began := time.Now()
		result, err := a.runJob(command.Context(), strings.Join(args, ""), flags)
		if a.json {
			return cmp.Or(err, a.printJSON(result))
		}
		if result.ID > 0 {
			a.printf("Run %d: %s, %s in %s.\n", result.ID, result.Status, count(int64(len(result.Steps)), "step"), duration(time.Since(began)))
		}
		if result.ID > 0 && err != nil {
			a.printf("To go on from where it stopped: %s\n", a.commandLine("run", "--resume", strconv.FormatInt(result.ID, 10)))
		}
		return err
	}
	return command
}

// runJob gives a result to print even with an error.
func (a *app) runJob(ctx context.Context, path string, flags runFlags) (orchestrate.Result, error) {
	p, err := project.Load(a.absolute(a.projectDir))
	if err != nil {
		return refusal(err)
	}
	var run *orchestrate.Run
	var env *project.Environment
	if flags.resume > 0 {
		run, env, err = a.prepareResume(ctx, p, path, flags)
	} else {
		run, env, err = a.prepareRun(p, path, flags)
	}
	if err != nil {
		return refusal(err)
	}
	record, err := run.Record()
	if err != nil {
		return refusal(err)
	}
	git := gitinfo.Info{Commit: env.Project.Commit}
	if git.Commit == "" {
		git = gitinfo.Read(ctx, p.Dir)
	}
	record.Commit, record.Dirty, record.ResumedFrom = git.Commit, git.Dirty, flags.resume
	store, err := a.openHistory(ctx, p)
	if err != nil {
		return refusal(err)
	}
	defer func() { _ = store.Close() }() // each step was saved as it ended
	journal, err := store.Begin(ctx, record)
	if err != nil {
		return refusal(err)
	}
	ctx, release := journal.Heed(ctx)
	defer release()
	result := run.Execute(ctx, journal)
	if result.Status == orchestrate.Failed {
		return result, errors.New(result.Message)
	}
	return result, nil
}

func (a *app) runnerFor(p *project.Project, environment string, flags runFlags) (*project.Environment, *orchestrate.Runner, error) {
	env, err := a.runningEnvironment(p, environment)
	if err != nil {
		return nil, nil, err
	}
	// A wrong URL is no failure of the first step that needs it.
	if _, err := env.Warehouse(); err != nil || env.Jobs.WrongDialect != nil {
		return nil, nil, cmp.Or(err, env.Jobs.WrongDialect)
	}
	runner := a.newRunner(env, a.newDeputy(p, env.Name))
	runner.Environment.Threads = cmp.Or(flags.threads, runner.Environment.Threads)
	return env, runner, nil
}

func (a *app) prepareRun(p *project.Project, path string, flags runFlags) (*orchestrate.Run, *project.Environment, error) {
	env, runner, err := a.runnerFor(p, a.environmentName, flags)
	if err != nil {
		return nil, nil, err
	}
	run, err := a.prepareJob(env, runner, path, &flags.jobFlags)
	return run, env, err
}

// prepareResume keeps to the job and the environment of the earlier run.
func (a *app) prepareResume(ctx context.Context, p *project.Project, path string, flags runFlags) (*orchestrate.Run, *project.Environment, error) {
	store, err := a.pastHistory(ctx, p)
	if errors.Is(err, errNoHistory) {
		return nil, nil, fault.Usagef("there is no run %d: no job has run in %s", flags.resume, p.Dir)
	}
	if err != nil {
		return nil, nil, err
	}
	defer func() { _ = store.Close() }() // it was only read
	last, err := store.Run(ctx, flags.resume)
	if err != nil {
		return nil, nil, err
	}
	if last.Kind != history.Job || last.State == nil {
		return nil, nil, fault.Usagef("run %d has no steps to go on from; run %s again", last.ID, last.Job)
	}
	if a.environmentName != "" && a.environmentName != last.Environment {
		return nil, nil, fault.Usagef("run %d belongs to the environment %q: leave --env out", last.ID, last.Environment)
	}
	env, runner, err := a.runnerFor(p, last.Environment, flags)
	if err != nil {
		return nil, nil, err
	}
	if path != "" && a.locate(env, path) != runner.Files.Abs(last.Job) {
		return nil, nil, fault.Usagef("run %d was of %s: name that job, or none", last.ID, last.Job)
	}
	variables, err := flags.apply(runner)
	if err != nil {
		return nil, nil, err
	}
	run, err := a.withWarnings(runner.Resume(ctx, store, last, variables))
	return run, env, err
}

func refusal(err error) (orchestrate.Result, error) {
	findings, _ := errors.AsType[job.Findings](err)
	return orchestrate.Result{Status: orchestrate.Failed, Message: err.Error(), Steps: []orchestrate.StepResult{}, Findings: findings}, err
}

// showStep prints a line of progress. Of an error it has room for the cause only.
func (a *app) showStep(step orchestrate.StepResult) {
	indent := strings.Repeat("  ", step.Depth)
	line := fmt.Sprintf("%-7s  %s%s", step.Status, indent, visible(step.Component))
	if step.Pass != "" {
		line += " [" + visible(summary(step.Pass)) + "]"
	}
	if step.Rows > 0 {
		line += " (" + count(step.Rows, "row") + ")"
	}
	first, rest, more := strings.Cut(step.Message, "\n")
	if first != "" {
		line += ": " + visible(first)
	}
	if more && step.Status == orchestrate.Success {
		for text := range strings.SplitSeq(rest, "\n") {
			line += fmt.Sprintf("\n%11s%s%s", "", indent, visible(text))
		}
	}
	a.console.Notice(line)
}
