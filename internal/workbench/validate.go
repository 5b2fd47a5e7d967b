package workbench

import (
	"context"
	"errors"
	"strings"

	"github.com/millrace/millrace/internal/job"
	"github.com/millrace/millrace/internal/orchestrate"
	"github.com/millrace/millrace/internal/project"
	"github.com/millrace/millrace/internal/transform"
	"github.com/millrace/millrace/internal/unittest"
	"github.com/millrace/millrace/internal/yamlfile"
)

// FileReport is printed by --json: keys may be added, never changed.
type FileReport struct {
	Path     string       `json:"path"`
	Findings job.Findings `json:"findings"`
	// Components are those of a transformation whose columns the warehouse gave.
	Components []ComponentReport `json:"components,omitempty"`
}

// ComponentReport has the columns that a component gives.
type ComponentReport struct {
	Name    string         `json:"name"`
	Columns []ColumnReport `json:"columns"`
}

// ColumnReport has a type in the warehouse's SQL.
type ColumnReport struct {
	Name string `json:"name"`
	Type string `json:"type"`
}

func reportColumns(columns []transform.Column) []ColumnReport {
	reports := make([]ColumnReport, len(columns))
	for i, c := range columns {
		reports[i] = ColumnReport{c.Name, c.Type.Native}
	}
	return reports
}

// Validate reports on each file, and on each job that they call which has findings.
func (b *Bench) Validate(ctx context.Context, files []string, offline bool) ([]FileReport, error) {
	var findings job.Findings
	for _, file := range files {
		findings = append(findings, b.validateFile(file)...)
	}
	components := map[string][]ComponentReport{}
	if !offline {
		found, err := b.describeAll(ctx, files, components)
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

func (b *Bench) validateFile(file string) job.Findings {
	var err error
	switch p := b.Env.Project; {
	case file == project.FileName:
		if p, err = project.LoadWith(p.Dir, p.Files); err == nil {
			err = p.CheckEnvironments()
		}
	case strings.HasSuffix(file, SyncExtension):
		err = b.Runner.Syncs.Check(file)
	case strings.HasSuffix(file, unittest.Extension):
		_, err = b.readTests(file)
	default:
		return b.Runner.Validate(file)
	}
	if err == nil {
		return nil
	}
	folder := b.Runner.Files
	finding := job.Finding{Severity: job.Error, Code: job.InvalidValue, Path: file, Message: err.Error()}
	if mistake, ok := errors.AsType[*yamlfile.Error](err); ok && folder.Abs(mistake.Path) == folder.Abs(file) {
		finding.Line, finding.Message = mistake.Line, mistake.Err.Error()
	}
	if _, err := b.Runner.Contents.Read(folder.Abs(file)); err != nil {
		finding.Code = job.Unreadable
	}
	return job.Findings{finding}
}

// describeAll checks transformations against the warehouse, with their variables' defaults.
func (b *Bench) describeAll(ctx context.Context, files []string, into map[string][]ComponentReport) (findings job.Findings, _ error) {
	runs := map[string]*orchestrate.Run{}
	for _, file := range files {
		if run, err := b.Runner.Open(file, nil); err == nil { // else it is no transformation, or has been reported
			runs[file] = run
		}
	}
	if len(runs) == 0 {
		return nil, nil
	}
	exists, release, err := b.holdWarehouse(ctx)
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
			into[file] = append(into[file], ComponentReport{c.Name, reportColumns(c.Columns)})
		}
	}
	return findings, nil
}

// groupByFile adds a report for each called job that has findings.
func groupByFile(files []string, findings job.Findings) []FileReport {
	reports, index := []FileReport{}, map[string]int{}
	report := func(path string) *FileReport {
		if _, found := index[path]; !found {
			index[path], reports = len(reports), append(reports, FileReport{Path: path, Findings: job.Findings{}})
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
