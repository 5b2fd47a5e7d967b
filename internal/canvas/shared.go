package canvas

import (
	"cmp"
	"maps"
	"slices"

	"github.com/millrace/millrace/internal/job"
	"github.com/millrace/millrace/internal/yamlfile"
)

// SharedJob is one that the project or a library publishes.
type SharedJob struct {
	Name       string            `json:"name" doc:"The pipelineName of a run-shared-pipeline that calls it"`
	Title      string            `json:"title"`
	Help       string            `json:"help"`
	Path       string            `json:"path,omitempty" doc:"If it is the project's own"`
	Parameters []SharedParameter `json:"parameters"`
}

// SharedParameter is a variable that callers may set. Its default is left out, as that may be a password.
type SharedParameter struct {
	Name     string       `json:"name"`
	Type     string       `json:"type" enum:"TEXT,NUMBER,DATETIME,GRID"`
	Help     string       `json:"help"`
	Required bool         `json:"required"`
	Columns  []GridColumn `json:"columns,omitempty"`
}

// SharedJobs lists those that can be called, and why any others cannot.
func SharedJobs(own job.Folder, libraries map[string]job.Folder, files yamlfile.Files) (jobs []SharedJob, problems []error) {
	for _, library := range append([]string{""}, slices.Sorted(maps.Keys(libraries))...) {
		folder := cmp.Or(libraries[library], own)
		published, err := folder.ReadShared()
		if err != nil {
			problems = append(problems, err)
		}
		for _, shared := range slices.DeleteFunc(published, func(s job.Shared) bool { return !s.Enabled }) {
			path, _, err := folder.Locate(shared.Path, job.Orchestration, string(folder))
			var j *job.Job
			if err == nil {
				j, err = folder.ReadJobFrom(files, path)
			}
			if err != nil {
				problems = append(problems, err)
				continue
			}
			described := SharedJob{Name: shared.ID, Title: cmp.Or(shared.Title, shared.ID), Help: shared.Help, Path: j.Path, Parameters: parametersOf(shared, j)}
			if library != "" {
				described.Name, described.Path = library+"#"+shared.ID, ""
			}
			jobs = append(jobs, described)
		}
	}
	return jobs, problems
}

func parametersOf(shared job.Shared, j *job.Job) []SharedParameter {
	parameters := []SharedParameter{}
	for _, v := range variablesOf(j) {
		parameter := SharedParameter{Name: v.Name, Type: v.Type, Help: v.Description, Columns: v.Columns}
		if i := slices.IndexFunc(shared.Parameters, func(p job.Parameter) bool { return p.Name == v.Name }); i >= 0 {
			listed := shared.Parameters[i]
			parameter.Help, parameter.Required = cmp.Or(listed.Help, v.Description), listed.Required && len(listed.Default) == 0
		} else if len(shared.Parameters) > 0 {
			continue
		}
		if v.Visibility == "PUBLIC" {
			parameters = append(parameters, parameter)
		}
	}
	return parameters
}
