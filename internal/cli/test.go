package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/millrace/millrace/internal/fault"
	"github.com/millrace/millrace/internal/orchestrate"
	"github.com/millrace/millrace/internal/unittest"
)

// testReport is printed by --json: keys may be added, never changed.
type testReport struct {
	outcome
	Passed int64             `json:"passed"`
	Failed int64             `json:"failed"`
	Cases  []unittest.Result `json:"cases"`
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

func (a *app) tester(runner *orchestrate.Runner) unittest.Tester {
	return unittest.Tester{Runner: *runner, Open: a.catalog.OpenWarehouse}
}

func (a *app) runTests(ctx context.Context, paths []string, pattern string) (report testReport, _ error) {
	chosen, err := regexp.Compile(pattern)
	if err != nil {
		return report, fault.Usagef("--run: %w", err)
	}
	a.assumeSecrets(true)
	env, err := a.jobEnvironment()
	if err != nil {
		return report, err
	}
	files, err := a.filesIn(env, paths, unittest.Extension)
	if err != nil {
		return report, err
	}
	tester := a.tester(a.newRunner(env, nil))
	var cases []*unittest.Case
	var mistakes []error
	for _, file := range files {
		found, err := readTests(tester, file)
		cases, mistakes = append(cases, found...), append(mistakes, err)
	}
	if err := errors.Join(mistakes...); err != nil {
		return report, err
	}
	if cases = slices.DeleteFunc(cases, func(c *unittest.Case) bool { return !chosen.MatchString(c.Name) }); len(cases) == 0 {
		return report, fault.Usagef("no case's name matches --run %q", pattern)
	}
	for _, c := range cases {
		result, err := tester.Run(ctx, c)
		if err != nil {
			return report, err
		}
		if report.Cases = append(report.Cases, result); result.Status == orchestrate.Failed {
			report.Failed++
		} else {
			report.Passed++
		}
		if !a.json {
			a.showCase(result)
		}
	}
	return report, nil
}

// readTests reads a test file, and checks its cases as far as can be without running them.
func readTests(tester unittest.Tester, file string) ([]*unittest.Case, error) {
	if !strings.HasSuffix(file, unittest.Extension) {
		return nil, fault.Usagef("%s is no test: name a *%s file, or a folder", file, unittest.Extension)
	}
	cases, err := unittest.Read(tester.Runner.Files, file)
	for _, c := range cases {
		err = cmp.Or(err, tester.Check(c))
	}
	return cases, err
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
