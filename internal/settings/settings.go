// Package settings gives millrace.yaml and sync files the shape of forms, and puts
// what a form sends back into the file's own text.
//
// A change is checked as the server would read it before anything is stored. Passwords
// only go in: into the local store of secrets, with a reference left in the file.
package settings

import (
	"cmp"
	"errors"
	"path/filepath"
	"slices"

	"go.yaml.in/yaml/v3"

	"github.com/millrace/millrace/internal/canvas"
	"github.com/millrace/millrace/internal/fault"
	"github.com/millrace/millrace/internal/job/jobtext"
	"github.com/millrace/millrace/internal/project"
	"github.com/millrace/millrace/internal/secret"
	"github.com/millrace/millrace/internal/workspace"
	"github.com/millrace/millrace/internal/yamledit"
	"github.com/millrace/millrace/internal/yamlfile"
)

// Settings are those of the project, which its environments inherit.
type Settings struct {
	Connections  map[string]Connection   `json:"connections"`
	Mail         *Mail                   `json:"mail,omitempty"`
	Alerts       AlertSettings           `json:"alerts,omitzero" required:"false"`
	Schedules    map[string]ScheduleKeys `json:"schedules"`
	Environments []EnvironmentSettings   `json:"environments"`
}

// EnvironmentSettings are an environment's own.
type EnvironmentSettings struct {
	Name        string                `json:"name"`
	Git         string                `json:"git,omitempty" doc:"The revision to which it is pinned; changes reach it only through that"`
	Connections map[string]Connection `json:"connections"`
	Mail        *Mail                 `json:"mail,omitempty"`
	Variables   []canvas.Variable     `json:"variables"`
}

// File is millrace.yaml while it is read or changed.
type File struct {
	dir     string
	text    []byte
	root    *yaml.Node
	project *project.Project
	secrets *secret.Store
	// passwords wait for StorePasswords.
	passwords []password
}

// Open takes the text of a project's file, which is nil if it has none yet.
func Open(dir string, text []byte, secrets *secret.Store) (f *File, err error) {
	if text == nil {
		text = []byte(project.Implied)
	}
	f = &File{dir: dir, text: text, secrets: secrets}
	if f.root, err = yamlfile.Parse(project.FileName, text); err != nil {
		return nil, err
	}
	f.project, err = f.load(text)
	return f, err
}

func (f *File) load(text []byte) (*project.Project, error) {
	p, err := project.LoadWith(f.dir, func(path string) ([]byte, error) {
		if filepath.Base(path) == project.FileName {
			return text, nil
		}
		return yamlfile.OnDisk(path)
	})
	if err != nil {
		return nil, err
	}
	return p, p.CheckEnvironments()
}

// Read gives all the settings.
func (f *File) Read() (all Settings, _ error) {
	all = Settings{Connections: readConnections(f.root), Mail: readMail(f.root), Schedules: map[string]ScheduleKeys{}}
	all.Alerts = AlertSettings{f.project.Alerts.Mail, f.project.Alerts.Ignore}
	for _, entry := range yamledit.Entries(yamledit.Get(f.root, "schedules")) {
		var keys ScheduleKeys
		if err := yamlfile.Decode(project.FileName, entry.Value, &keys); err != nil {
			return all, err
		}
		all.Schedules[entry.Key] = keys
	}
	for _, name := range f.project.EnvironmentNames() {
		env, err := f.project.Environment(name, f.secrets)
		if err != nil {
			return all, err
		}
		node := yamledit.Get(f.root, "environments", name)
		all.Environments = append(all.Environments, EnvironmentSettings{
			Name: name, Git: yamledit.TextAt(node, "git"), Connections: readConnections(node), Mail: readMail(node),
			Variables: canvas.Variables(env.Jobs.Variables, yamledit.Get(node, "variables")),
		})
	}
	return all, nil
}

// Place is the path of a setting in the file.
type Place []string

// Place gives that of keys in an environment, or for a blank one in the project.
func (f *File) Place(environment string, keys ...string) (Place, error) {
	if environment == "" {
		return keys, nil
	}
	names := f.project.EnvironmentNames()
	if !slices.Contains(names, environment) {
		return nil, fault.Usagef("unknown environment %q%s", environment, fault.Suggest(environment, names))
	}
	if listed := yamledit.Get(f.root, "environments"); listed != nil && listed.Kind == yaml.SequenceNode { // bare names, which can hold no keys
		for _, name := range names {
			f.root = yamledit.Set(f.root, &yaml.Node{Kind: yaml.MappingNode}, "environments", name)
		}
	}
	return append(Place{"environments", environment}, keys...), nil
}

// Has reports whether a setting is there.
func (f *File) Has(at Place) bool { return yamledit.Get(f.root, at...) != nil }

// Delete removes a setting. The secrets that it names stay.
func (f *File) Delete(at Place) error {
	if !f.Has(at) {
		return workspace.Missingf("%s has no %q there", project.FileName, at[len(at)-1])
	}
	f.root = yamledit.Set(f.root, nil, at...)
	return nil
}

// SetVariable declares one among an environment's.
func (f *File) SetVariable(at Place, v canvas.Variable) error {
	within := at[:len(at)-1]
	if v.Name != at[len(within)] {
		return fault.Usagef("the variable's name differs from that in the path; to rename it, add one and delete the other")
	}
	variables, err := v.Declare(yamledit.Get(f.root, within...), false)
	f.root = yamledit.Set(f.root, variables, within...)
	return err
}

// Text gives the file after the changes, if the server could use that.
func (f *File) Text() ([]byte, error) {
	text, err := jobtext.Rewrite(project.FileName, f.text, f.root)
	if err == nil {
		_, err = f.load(text)
	}
	if mistake, ok := errors.AsType[*yamlfile.Error](err); ok {
		err = mistake.Err // its line is of a text that is never saved
	}
	if err != nil {
		return nil, fault.Usagef("%w", err)
	}
	return text, nil
}

// ScheduleKeys are a schedule's, as millrace.yaml has them.
type ScheduleKeys struct {
	Job         string         `json:"job,omitempty" yaml:"job"`
	Sync        string         `json:"sync,omitempty" yaml:"sync"`
	Every       string         `json:"every,omitempty" yaml:"every" example:"5m"`
	Cron        string         `json:"cron,omitempty" yaml:"cron"`
	TimeZone    string         `json:"timeZone,omitempty" yaml:"timeZone"`
	Follow      *bool          `json:"follow,omitempty" yaml:"follow"`
	Environment string         `json:"environment,omitempty" yaml:"environment"`
	Enabled     *bool          `json:"enabled,omitempty" yaml:"enabled"`
	Variables   yamledit.Value `json:"variables,omitzero" yaml:"variables" doc:"By name: a text, or a grid's rows"`
	Overlap     word           `json:"overlap,omitempty" yaml:"overlap" enum:"skip,queue,allow"`
	Missed      word           `json:"missed,omitempty" yaml:"missed" enum:"latest,none,all"`
	Retries     *int           `json:"retries,omitempty" yaml:"retries"`
	Agent       string         `json:"agent,omitempty" yaml:"agent"`
	Alerts      yamledit.Value `json:"alerts,omitzero" yaml:"alerts" doc:"Its own thresholds"`
}

// SetSchedule adds or replaces one. Exists judges the file that it is to run, unless it ran that before.
func (f *File) SetSchedule(at Place, keys ScheduleKeys, exists func(path string) error) error {
	old := yamledit.Get(f.root, at...)
	if file := cmp.Or(keys.Job, keys.Sync); file != "" && file != cmp.Or(yamledit.TextAt(old, "job"), yamledit.TextAt(old, "sync")) {
		if err := exists(file); err != nil {
			return fault.Usagef("the schedule has nothing to run: %v", err)
		}
	}
	node, err := yamledit.Of(keys)
	f.root = yamledit.Put(f.root, node, at...)
	return err
}
