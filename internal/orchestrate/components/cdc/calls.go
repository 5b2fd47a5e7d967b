package cdc

import (
	"context"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/millrace/millrace/internal/fault"
	"github.com/millrace/millrace/internal/job"
	"github.com/millrace/millrace/internal/orchestrate"
)

// StandIn has the components that call jobs run ours in place of the vendor's three,
// which are Snowflake's SQL and Python, whether or not the project has them.
func StandIn(components []orchestrate.Component) []orchestrate.Component {
	components = slices.Clone(components)
	for i, caller := range components {
		if !caller.Calls {
			continue
		}
		components[i].Check = func(s *orchestrate.Step) error {
			j := calledBy(s)
			if j == nil {
				return caller.Check(s)
			}
			if s.Pending() {
				return nil
			}
			_, err := j.arguments(s)
			return err
		}
		components[i].Run = func(ctx context.Context, s *orchestrate.Step) (orchestrate.Outcome, error) {
			j := calledBy(s)
			if j == nil {
				return caller.Run(ctx, s)
			}
			given, err := j.arguments(s)
			if err != nil {
				return orchestrate.Outcome{}, err
			}
			return j.perform(ctx, s, given)
		}
	}
	return components
}

// edition is what the vendor, or an import, adds to a shared job's name.
var edition = regexp.MustCompile(`^(exchange)?(template)?(r?\d+|otherrevision)?$`)

// calledBy goes by the job's path or id, and by the variable that no job of the user's own is likely to share with it.
func calledBy(s *orchestrate.Step) *sharedJob {
	folder, file := path.Split(strings.TrimSuffix(s.Text("orchestrationJob"), job.Orchestration.Extension()))
	id := s.Text("pipelineName")
	hasURL := slices.ContainsFunc(s.Rows("setScalarVariables"), func(row job.Params) bool { return squeeze(row.Text("variable")) == squeeze(urlKey) })
	for i, j := range sharedJobs {
		rest, named := strings.CutPrefix(squeeze(id[strings.LastIndex(id, "#")+1:]), squeeze(j.Title))
		if named && edition.MatchString(rest) && hasURL || path.Base(folder) == j.Title && file == j.entry {
			return &sharedJobs[i]
		}
	}
	return nil
}

var separators = strings.NewReplacer(" ", "", "_", "", "-", "")

func squeeze(name string) string { return separators.Replace(strings.ToLower(name)) }

func (j *sharedJob) field(name string) *job.Field {
	for i, f := range j.Fields {
		if slices.ContainsFunc(append([]string{f.Key}, f.Aliases...), func(key string) bool { return squeeze(key) == squeeze(name) }) {
			return &j.Fields[i]
		}
	}
	return nil
}

// arguments reads the variables of a call as the job's parameters.
func (j *sharedJob) arguments(s *orchestrate.Step) (settings, error) {
	given := settings{values: map[string]string{}}
	var keys []string
	for _, f := range j.Fields {
		given.values[f.Key], keys = f.Default, append(keys, f.Key)
	}
	for _, row := range slices.Concat(s.Rows("setScalarVariables"), s.Rows("setGridVariables")) {
		name, value := row.Text("variable"), strings.TrimSpace(row.Text("value"))
		f := j.field(name)
		switch {
		case f == nil:
			return given, row.Errorf("variable", "%s has no parameter %q%s", j.Title, name, fault.Suggest(name, keys))
		case f.Key == overrideKey:
			given.overrides = row.Matrix("gridValues")
			if value != "" || slices.ContainsFunc(given.overrides, func(cells []string) bool { return len(cells) != len(f.Cells) }) {
				return given, row.Errorf("variable", "%s is a grid of a database, a schema, a table and a column", name)
			}
		case value == "" || value == job.EnvironmentDefault:
		case len(f.Choices) == 0:
			given.values[f.Key] = value
		default:
			var names []string
			given.values[f.Key] = ""
			for _, choice := range f.Choices {
				if names = append(names, choice[0]); slices.ContainsFunc(choice, func(word string) bool { return squeeze(word) == squeeze(value) }) {
					given.values[f.Key] = choice[0]
				}
			}
			if given.values[f.Key] == "" {
				return given, row.Errorf("value", "%s cannot be %q: choose from %s", name, value, strings.Join(names, ", "))
			}
		}
	}
	for _, f := range j.Fields {
		if f.Required && given.values[f.Key] == "" {
			return given, s.Errorf("setScalarVariables", "%s needs a value for %s. %s", j.Title, f.Key, f.Help)
		}
	}
	return given, nil
}
