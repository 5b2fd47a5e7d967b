package project

import (
	"cmp"
	"encoding/json"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/millrace/millrace/internal/fault"
	"github.com/millrace/millrace/internal/timetable"
	"github.com/millrace/millrace/internal/yamlfile"
)

// Overlap says what becomes of a tick while an earlier run has not ended.
type Overlap string

// The policies for overlap.
const (
	SkipOverlap  Overlap = "skip"
	QueueOverlap Overlap = "queue" // one may wait
	AllowOverlap Overlap = "allow"
)

// Missed says which ticks are run of those that passed without a server, or during a pause.
type Missed string

// The policies for missed ticks.
const (
	LatestMissed Missed = "latest"
	NoneMissed   Missed = "none"
	AllMissed    Missed = "all"
)

// Schedule runs a job or a sync.
type Schedule struct {
	Name string
	// File is a path within the project, with forward slashes.
	File   string
	IsSync bool
	// Timetable is nil for a sync that is followed.
	Timetable   timetable.Timetable
	Environment string
	Enabled     bool
	Variables   map[string]string
	Overlap     Overlap
	Missed      Missed
	Retries     int
	// Agent names the one that runs a sync, and is blank for the server.
	Agent  string
	Alerts Thresholds
}

type scheduleKeys struct {
	Job         string                          `yaml:"job"`
	Sync        string                          `yaml:"sync"`
	Every       yamlfile.Located[time.Duration] `yaml:"every"`
	Cron        yamlfile.Text                   `yaml:"cron"`
	TimeZone    yamlfile.Text                   `yaml:"timeZone"`
	Follow      bool                            `yaml:"follow"`
	Environment yamlfile.Text                   `yaml:"environment"`
	Enabled     *bool                           `yaml:"enabled"`
	Variables   yamlfile.Map[yaml.Node]         `yaml:"variables"`
	Overlap     yamlfile.Text                   `yaml:"overlap"`
	Missed      yamlfile.Text                   `yaml:"missed"`
	Retries     yamlfile.Located[int]           `yaml:"retries"`
	Agent       string                          `yaml:"agent"`
	Alerts      thresholdKeys                   `yaml:"alerts"`
}

func (p *Project) readSchedules() error {
	for _, entry := range p.file.Schedules {
		s, err := p.readSchedule(entry.Key, entry.Line, entry.Value)
		if err != nil {
			return err
		}
		if i := slices.IndexFunc(p.Schedules, func(o Schedule) bool {
			return (s.Timetable == nil || o.Timetable == nil) && o.File == s.File && o.Environment == s.Environment && o.Enabled && s.Enabled
		}); i >= 0 {
			return yamlfile.Errorf(p.path(), entry.Line, "schedules %q and %q both run %s, and one follows it; keep only that one", p.Schedules[i].Name, s.Name, s.File)
		}
		if i := slices.IndexFunc(p.Schedules, func(o Schedule) bool { return o.Agent != s.Agent && o.File == s.File && o.Environment == s.Environment }); i >= 0 {
			return yamlfile.Errorf(p.path(), entry.Line, "schedules %q and %q run %s in different places; give them the same agent", p.Schedules[i].Name, s.Name, s.File)
		}
		p.Schedules = append(p.Schedules, s)
	}
	return nil
}

func (p *Project) readSchedule(name string, line int, keys scheduleKeys) (Schedule, error) {
	// A sync file's reader knows how to pick a word and a time zone.
	r, environments := &syncReader{path: p.path()}, p.EnvironmentNames()
	fail := func(at int, format string, args ...any) {
		r.fail(cmp.Or(at, line), "schedule", " %q "+format, append([]any{name}, args...)...)
	}
	s := Schedule{
		Name: name, File: filepath.ToSlash(filepath.Clean(cmp.Or(keys.Job, keys.Sync))), IsSync: keys.Sync != "",
		Environment: cmp.Or(keys.Environment.Value, environments[0]), Enabled: keys.Enabled == nil || *keys.Enabled, Retries: keys.Retries.Value, Agent: keys.Agent,
		Overlap: cmp.Or(choices[Overlap]{"overlap", []Overlap{SkipOverlap, QueueOverlap, AllowOverlap}}.pick(r, keys.Overlap), SkipOverlap),
		Missed:  cmp.Or(choices[Missed]{"missed", []Missed{LatestMissed, NoneMissed, AllMissed}}.pick(r, keys.Missed), LatestMissed),
	}
	zone, every, cron := cmp.Or(r.timeZone(keys.TimeZone), time.UTC), keys.Every.Line > 0, keys.Cron.Value != ""
	var err error
	switch {
	case (keys.Job == "") == (keys.Sync == ""):
		fail(0, "needs either job or sync")
	case !filepath.IsLocal(s.File):
		fail(0, "names %s, which is outside the project; write a path within it", s.File)
	case !slices.Contains(environments, s.Environment):
		fail(keys.Environment.Line, "has the unknown environment %q%s", s.Environment, fault.Suggest(s.Environment, environments))
	case keys.Follow && (!s.IsSync || every || cron):
		fail(0, "has follow, which keeps a sync going without times; leave out either that, or job, every and cron")
	case !keys.Follow && every == cron:
		fail(0, `needs either every, such as 5m, or cron, such as "30 2 * * *"`)
	case keys.TimeZone.Value != "" && !cron:
		fail(keys.TimeZone.Line, "has a timeZone, which only cron uses; write the times as cron")
	case s.IsSync && (len(keys.Variables) > 0 || s.Overlap == AllowOverlap):
		fail(0, "runs a sync, which has no variables and never runs beside itself")
	case !s.IsSync && s.Agent != "":
		fail(0, "has an agent, and agents run only syncs; leave it out")
	case s.Retries < 0:
		fail(keys.Retries.Line, "cannot have fewer than 0 retries")
	case every && keys.Every.Value < time.Second:
		fail(keys.Every.Line, "cannot run more often than every 1s")
	case every:
		s.Timetable = timetable.Every(keys.Every.Value)
	case cron:
		if s.Timetable, err = timetable.Cron(strings.TrimSpace(keys.Cron.Value), zone); err != nil {
			fail(keys.Cron.Line, "has a wrong cron: %w", err)
		}
	}
	s.Alerts, s.Variables = r.thresholds(keys.Alerts), map[string]string{}
	for _, v := range keys.Variables {
		s.Variables[v.Key] = givenText(&v.Value)
	}
	return s, r.err
}

// givenText is a value as --var takes it: a scalar as written, and a grid as JSON.
func givenText(node *yaml.Node) string {
	if node.Kind == yaml.AliasNode {
		node = node.Alias
	}
	if node.Kind != yaml.SequenceNode {
		return node.Value
	}
	rows := make([][]string, len(node.Content))
	for i, row := range node.Content {
		if row.Kind == yaml.ScalarNode {
			rows[i] = []string{row.Value}
		}
		for _, cell := range row.Content {
			rows[i] = append(rows[i], cell.Value)
		}
	}
	text, _ := json.Marshal(rows) // they are strings
	return string(text)
}
