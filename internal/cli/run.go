package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/millrace/millrace/internal/job"
	"github.com/millrace/millrace/internal/orchestrate"
	"github.com/millrace/millrace/internal/project"
	"github.com/millrace/millrace/internal/replicate"
)

func (a *app) runCommand() *cobra.Command {
	command := &cobra.Command{
		Use:     "run JOB",
		Short:   "Run an orchestration or a transformation",
		Example: "  millrace run load.orch.yaml --env prod --var region=eu",
		Args:    arguments(1, 1, "one job file"),
	}
	flags := addJobFlags(command)
	command.RunE = func(command *cobra.Command, args []string) error {
		began := time.Now()
		result, err := a.runJob(command.Context(), args[0], flags)
		if a.json {
			return cmp.Or(err, a.printJSON(result))
		}
		if result.ID > 0 {
			a.printf("Run %d: %s, %s in %s.\n", result.ID, result.Status, count(int64(len(result.Steps)), "step"), duration(time.Since(began)))
		}
		return err
	}
	return command
}

// runJob gives a result to print even with an error.
func (a *app) runJob(ctx context.Context, path string, flags *jobFlags) (orchestrate.Result, error) {
	env, err := a.environment()
	if err != nil {
		return refusal(err)
	}
	// A wrong URL is no failure of the first step that needs it.
	if _, err := env.Warehouse(); err != nil {
		return refusal(err)
	}
	run, err := a.prepareJob(env, a.newRunner(env), path, flags)
	if err != nil {
		return refusal(err)
	}
	id, err := nextRunID(env.Project.Dir)
	if err != nil {
		return refusal(fmt.Errorf("cannot number the run: %w; the project's folder must be writable", err))
	}
	result := run.Execute(ctx, id)
	if result.Status == orchestrate.Failed {
		return result, errors.New(result.Message)
	}
	return result, nil
}

func refusal(err error) (orchestrate.Result, error) {
	findings, _ := errors.AsType[job.Findings](err)
	return orchestrate.Result{Status: orchestrate.Failed, Message: err.Error(), Steps: []orchestrate.StepResult{}, Findings: findings}, err
}

// nextRunID counts runs by the length of a file. Appending is atomic, so runs
// that start together get different numbers without a lock.
func nextRunID(projectDir string) (id int64, err error) {
	folder := filepath.Join(projectDir, ".millrace")
	if err := os.MkdirAll(folder, 0o750); err != nil {
		return 0, err
	}
	file, err := os.OpenFile(filepath.Join(folder, "run-tally"), os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return 0, err
	}
	defer func() { err = errors.Join(err, file.Close()) }()
	if _, err := file.WriteString("."); err != nil {
		return 0, err
	}
	return file.Seek(0, io.SeekCurrent)
}

// showStep prints a line of progress. Of an error it has room for the cause only.
func (a *app) showStep(step orchestrate.StepResult) {
	line := fmt.Sprintf("%-7s  %s%s", step.Status, strings.Repeat("  ", step.Depth), visible(step.Component))
	if step.Rows > 0 {
		line += " (" + count(step.Rows, "row") + ")"
	}
	if cause, _, _ := strings.Cut(step.Message, "\n"); cause != "" {
		line += ": " + cause
	}
	a.console.Notice(line)
}

// jobSyncs runs the sync files that a job names.
type jobSyncs struct {
	app *app
	env *project.Environment
}

func (s jobSyncs) load(path string) (*replicate.Sync, error) {
	config, err := s.env.ReadSync(path)
	if err != nil {
		return nil, err
	}
	return s.app.catalog.newSync(config, s.app.console)
}

func (s jobSyncs) Check(path string) error {
	_, err := s.load(path)
	return err
}

func (s jobSyncs) Run(ctx context.Context, path string) (orchestrate.Outcome, error) {
	sync, err := s.load(path)
	if err != nil {
		return orchestrate.Outcome{}, err
	}
	result, err := sync.Run(ctx, replicate.RunOptions{})
	s.app.console.endBars()
	outcome := orchestrate.Outcome{Message: "synced " + count(int64(len(result.Tables)), "table")}
	var rejected int64
	for _, table := range result.Tables {
		outcome.Rows += table.Committed
		rejected += table.Rejected
	}
	if rejected > 0 {
		outcome.Message += "; " + count(rejected, "value") + " stored as NULL, see _millrace.rejects"
	}
	if len(result.LeftInSource) > 0 {
		outcome.Message += fmt.Sprintf("; left in the source until %s: %s", s.app.commandLine("drop", path), strings.Join(result.LeftInSource, ", "))
	}
	return outcome, err
}
