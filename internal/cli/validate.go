package cli

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/millrace/millrace/internal/job"
	"github.com/millrace/millrace/internal/project"
	"github.com/millrace/millrace/internal/unittest"
	"github.com/millrace/millrace/internal/workbench"
)

func (a *app) validateCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "validate [PATH]...",
		Short: "List what is wrong with job, sync and test files",
		Long: "Checks files, or all job, sync and test files in folders (default: the project), and\n" +
			"the jobs that they call. It changes nothing, and exits with 1 if it finds an error.",
	}
	offline := command.Flags().Bool("offline", false, "do not check tables and columns against the warehouse")
	command.RunE = func(command *cobra.Command, args []string) error {
		reports, err := a.validate(command.Context(), args, *offline)
		if err != nil {
			return err
		}
		return a.printReports(reports)
	}
	return command
}

func (a *app) validate(ctx context.Context, paths []string, offline bool) ([]workbench.FileReport, error) {
	a.assumeSecrets(offline)
	bench, err := a.bench(new(jobFlags))
	if err != nil {
		return nil, err
	}
	files, err := a.filesIn(bench.Env, paths, job.Orchestration.Extension(), job.Transformation.Extension(), workbench.SyncExtension, unittest.Extension)
	if err != nil {
		return nil, err
	}
	return bench.Validate(ctx, files, offline)
}

// filesIn is workbench.FilesIn for the paths of a command line. None means the project.
func (a *app) filesIn(env *project.Environment, paths []string, extensions ...string) ([]string, error) {
	if len(paths) == 0 {
		paths = []string{env.Project.Dir}
	}
	located := make([]string, len(paths))
	for i, path := range paths {
		located[i] = a.locate(env, path)
	}
	return workbench.FilesIn(job.Folder(env.Project.Dir), located, extensions...)
}

func (a *app) printReports(reports []workbench.FileReport) (err error) {
	tally := map[job.Severity]int64{}
	for _, report := range reports {
		for _, finding := range report.Findings {
			if tally[finding.Severity]++; !a.json {
				a.printf("%s: %s\n", finding.Severity, visible(finding.Error()))
			}
		}
	}
	summary := fmt.Sprintf("%s: %s, %s", count(int64(len(reports)), "file"), count(tally[job.Error], "error"), count(tally[job.Warning], "warning"))
	if tally[job.Error] > 0 {
		err = errors.New(summary)
	} else if !a.json {
		a.printf("%s.\n", summary)
	}
	if a.json {
		return errors.Join(err, a.printJSON(map[string][]workbench.FileReport{"files": reports}))
	}
	return err
}
