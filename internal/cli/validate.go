package cli

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/millrace/millrace/internal/fault"
	"github.com/millrace/millrace/internal/job"
	"github.com/millrace/millrace/internal/orchestrate"
	"github.com/millrace/millrace/internal/project"
	"github.com/millrace/millrace/internal/unittest"
	"github.com/millrace/millrace/internal/yamlfile"
)

const syncExtension = ".sync.yaml"

// fileReport is printed by --json: keys may be added, never changed.
type fileReport struct {
	Path     string       `json:"path"`
	Findings job.Findings `json:"findings"`
	// Components are those of a transformation whose columns the warehouse gave.
	Components []componentReport `json:"components,omitempty"`
}

type componentReport struct {
	Name    string         `json:"name"`
	Columns []columnReport `json:"columns"`
}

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

func (a *app) validate(ctx context.Context, paths []string, offline bool) ([]fileReport, error) {
	a.assumeSecrets(offline)
	env, err := a.jobEnvironment()
	if err != nil {
		return nil, err
	}
	files, err := a.filesIn(env, paths, job.Orchestration.Extension(), job.Transformation.Extension(), syncExtension, unittest.Extension)
	if err != nil {
		return nil, err
	}
	runner := a.newRunner(env, nil)
	var findings job.Findings
	for _, file := range files {
		findings = append(findings, a.validateFile(runner, file)...)
	}
	components := map[string][]componentReport{}
	if !offline {
		found, err := a.describeAll(ctx, env, runner, files, components)
		if err != nil {
			return nil, err
		}
		findings = append(findings, found...)
	}
	reports := groupByFile(files, findings.Tidy())
	for i, report := range reports {
		reports[i].Components = components[report.Path]
	}
	return reports, nil
}

func (a *app) validateFile(runner *orchestrate.Runner, file string) job.Findings {
	var err error
	switch {
	case strings.HasSuffix(file, syncExtension):
		err = runner.Syncs.Check(file)
	case strings.HasSuffix(file, unittest.Extension):
		_, err = readTests(a.tester(runner), file)
	default:
		return runner.Validate(file)
	}
	if err == nil {
		return nil
	}
	finding := job.Finding{Severity: job.Error, Code: job.InvalidValue, Path: file, Message: err.Error()}
	if mistake, ok := errors.AsType[*yamlfile.Error](err); ok && runner.Files.Abs(mistake.Path) == runner.Files.Abs(file) {
		finding.Line, finding.Message = mistake.Line, mistake.Err.Error()
	}
	if _, err := yamlfile.Read(runner.Files.Abs(file)); err != nil {
		finding.Code = job.Unreadable
	}
	return job.Findings{finding}
}

// describeAll checks transformations against the warehouse, with their variables' defaults.
func (a *app) describeAll(ctx context.Context, env *project.Environment, runner *orchestrate.Runner, files []string, into map[string][]componentReport) (findings job.Findings, _ error) {
	runs := map[string]*orchestrate.Run{}
	for _, file := range files {
		if run, err := runner.Open(file, nil); err == nil { // else it is no transformation, or has been reported
			runs[file] = run
		}
	}
	if len(runs) == 0 {
		return nil, nil
	}
	exists, release, err := a.holdWarehouse(ctx, env)
	if err != nil {
		return nil, err
	}
	defer release()
	for file, run := range runs {
		if !exists {
			break
		}
		described, found, err := run.Describe(ctx)
		if findings = append(findings, found...); err != nil {
			return nil, err
		}
		for _, c := range described {
			report := componentReport{Name: c.Name}
			for _, column := range c.Columns {
				report.Columns = append(report.Columns, columnReport{column.Name, column.Type.Native})
			}
			into[file] = append(into[file], report)
		}
	}
	return findings, nil
}

// filesIn gives the named files, and those of the extensions in the named
// folders, as findings name them.
func (a *app) filesIn(env *project.Environment, paths []string, extensions ...string) ([]string, error) {
	folder := job.Folder(env.Project.Dir)
	if len(paths) == 0 {
		paths = []string{env.Project.Dir}
	}
	var files []string
	for _, path := range paths {
		root := a.locate(env, path)
		if info, err := os.Stat(root); err != nil || !info.IsDir() {
			files = append(files, folder.Name(root))
			continue
		}
		before := len(files)
		err := filepath.WalkDir(root+string(filepath.Separator), func(file string, entry fs.DirEntry, err error) error {
			if err != nil {
				return err
			}
			if entry.IsDir() && (entry.Name() == ".git" || entry.Name() == ".millrace") {
				return fs.SkipDir
			}
			for _, extension := range extensions {
				if !entry.IsDir() && strings.HasSuffix(file, extension) {
					files = append(files, folder.Name(file))
				}
			}
			return nil
		})
		if err != nil {
			return nil, err
		}
		if len(files) == before {
			return nil, fault.Usagef("%s holds no *%s file: name another folder", root, strings.Join(extensions, " or *"))
		}
	}
	slices.Sort(files)
	return slices.Compact(files), nil
}

// groupByFile adds a report for each called job that has findings.
func groupByFile(files []string, findings job.Findings) []fileReport {
	reports, index := []fileReport{}, map[string]int{}
	report := func(path string) *fileReport {
		if _, found := index[path]; !found {
			index[path], reports = len(reports), append(reports, fileReport{Path: path, Findings: job.Findings{}})
		}
		return &reports[index[path]]
	}
	for _, file := range files {
		report(file)
	}
	for _, finding := range findings {
		r := report(finding.Path)
		r.Findings = append(r.Findings, finding)
	}
	return reports
}

func (a *app) printReports(reports []fileReport) (err error) {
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
		return errors.Join(err, a.printJSON(map[string][]fileReport{"files": reports}))
	}
	return err
}
