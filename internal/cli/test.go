package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/spf13/cobra"

	"github.com/millrace/millrace/internal/fault"
	"github.com/millrace/millrace/internal/orchestrate"
	"github.com/millrace/millrace/internal/unittest"
	"github.com/millrace/millrace/internal/workbench"
)

// testReport is printed by --json: keys may be added, never changed.
type testReport struct {
	outcome
	workbench.TestReport
}

func (a *app) testCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "test [PATH]...",
		Short: "Run the tests of jobs on a scratch warehouse",
		Long: "Runs test files, or all *" + unittest.Extension + " files in folders (default: the project).\n" +
			"It leaves the warehouse, the history and the project's files as they are.",
		Example: "  millrace test\n  millrace test tests/sales.test.yaml --run 'late' --junit report.xml",
	}
	junit := command.Flags().String("junit", "", "also write the results to `FILE` as JUnit XML")
	pattern := command.Flags().String("run", "", "run only the cases whose names match the regular expression `PATTERN`")
	command.RunE = func(command *cobra.Command, args []string) error {
		report, err := a.runTests(command.Context(), args, *pattern)
		if err != nil {
			return err
		}
		summary := fmt.Sprintf("%s: %d passed, %d failed", count(report.Passed+report.Failed, "case"), report.Passed, report.Failed)
		if report.Failed > 0 {
			err = errors.New(summary)
		} else if !a.json {
			a.printf("%s.\n", summary)
		}
		if *junit != "" {
			err = errors.Join(err, writeJUnit(a.absolute(*junit), report.Cases))
		}
		if report.outcome = outcomeOf(err); a.json {
			return cmp.Or(err, a.printJSON(report))
		}
		return err
	}
	return command
}

func (a *app) runTests(ctx context.Context, paths []string, pattern string) (report testReport, _ error) {
	chosen, err := regexp.Compile(pattern)
	if err != nil {
		return report, fault.Usagef("--run: %w", err)
	}
	a.assumeSecrets(true)
	bench, err := a.bench(new(jobFlags))
	if err != nil {
		return report, err
	}
	files, err := a.filesIn(bench.Env, paths, unittest.Extension)
	if err != nil {
		return report, err
	}
	report.TestReport, err = bench.Test(ctx, files, chosen, func(result unittest.Result) {
		if !a.json {
			a.showCase(result)
		}
	})
	if err == nil && len(report.Cases) == 0 {
		err = fault.Usagef("no case's name matches --run %q", pattern)
	}
	return report, err
}

func (a *app) showCase(result unittest.Result) {
	verdict := "ok  "
	if result.Status == orchestrate.Failed {
		verdict = "FAIL"
	}
	a.printf("%s  %s:%d: %s\n", verdict, visible(result.File), result.Line, visible(result.Name))
	for line := range strings.Lines(result.Message) {
		a.printf("      %s\n", visible(strings.TrimSuffix(line, "\n")))
	}
}

func writeJUnit(path string, results []unittest.Result) error {
	document, err := unittest.JUnit(results)
	if err == nil {
		err = cmp.Or(os.MkdirAll(filepath.Dir(path), 0o777), os.WriteFile(path, document, 0o666))
	}
	if err != nil {
		return fault.Usagef("--junit: %w; choose another path", err)
	}
	return nil
}
