package launch

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/millrace/millrace/internal/fault"
	"github.com/millrace/millrace/internal/project"
)

// Problem is something wrong with the project's files.
type Problem struct {
	File        string `json:"file"`
	Environment string `json:"environment,omitempty"`
	Message     string `json:"message"`
	// LastGood says that an earlier version runs in its place.
	LastGood bool `json:"lastGood"`
}

// snapshot is millrace.yaml at one moment, with the commits to which it pins environments.
type snapshot struct {
	project *project.Project
	pins    map[string]pin
	// schedules are in order of name.
	schedules []project.Schedule
	problems  []Problem
}

// pin is how an environment's revision stands. Version is the last that could be read, if any could.
type pin struct {
	commit  string
	version *project.Project
	err     error
}

// of gives the version that an environment runs, and its name.
func (s *snapshot) of(environment string) (*project.Project, string, error) {
	names := s.project.EnvironmentNames()
	if environment = cmp.Or(environment, names[0]); !slices.Contains(names, environment) {
		return nil, "", fault.Usagef("unknown environment %q: choose from %s", environment, strings.Join(names, ", "))
	}
	switch p, pinned := s.pins[environment]; {
	case !pinned:
		return s.project, environment, nil
	case p.version != nil:
		return p.version, environment, nil
	default:
		return nil, "", p.err
	}
}

// versions follows the project's files, and keeps the last good version of what runs unattended.
type versions struct {
	service *Service

	mu      sync.Mutex
	current *snapshot
	tape    *tape
	// broken says why current is not what is in millrace.yaml.
	broken error
	// watched is replaced as a whole.
	watched map[target]*watched
	// logged belongs to refresh, which one goroutine calls.
	logged []Problem
}

func newVersions(s *Service) (*versions, error) {
	v := &versions{service: s}
	p := v.readProject()
	if p == nil {
		if p = LastGood(s.Dir); p == nil {
			return nil, v.broken
		}
	}
	v.current = newSnapshot(p, nil)
	v.refresh()
	return v, nil
}

// LastGood gives the last millrace.yaml that a server could use, or nil.
func LastGood(dir string) *project.Project {
	good := keepsakeOf(dir, "", project.FileName).load()
	p, err := project.LoadWith(dir, good.Over(dir))
	if err != nil || good == nil {
		return nil
	}
	return p.With(nil)
}

// readProject gives nil, and sets broken, if millrace.yaml cannot be used.
func (v *versions) readProject() *project.Project {
	s := v.service
	v.tape = newTape(s.Dir)
	p, err := project.LoadWith(s.Dir, v.tape.read)
	if err == nil {
		err = p.CheckEnvironments()
	}
	if v.broken = err; err != nil {
		return nil
	}
	s.keep(keepsakeOf(s.Dir, "", project.FileName), v.tape.texts)
	return p.With(nil)
}

func (s *Service) keep(k keepsake, texts Texts) {
	if err := k.save(texts); err != nil {
		s.Log.Warn("cannot keep the last good version of a file", "error", err)
	}
}

// latest is never older than the last edit of millrace.yaml.
func (v *versions) latest() *snapshot {
	v.mu.Lock()
	defer v.mu.Unlock()
	if v.tape.outdated(map[string]stamp{}) {
		if p := v.readProject(); p != nil {
			v.current = newSnapshot(p, v.current.pins)
			v.service.Log.Info("read " + project.FileName + " again")
		}
	}
	return v.current
}

// withPins is latest, and never older than the last move of a branch or tag either.
func (v *versions) withPins() *snapshot {
	now := v.latest()
	for environment, was := range now.pins {
		if commit, _ := now.project.Pin(environment); commit != was.commit {
			v.mu.Lock()
			defer v.mu.Unlock()
			v.current = newSnapshot(v.current.project, v.current.pins)
			return v.current
		}
	}
	return now
}

func newSnapshot(p *project.Project, before map[string]pin) *snapshot {
	s, byName := &snapshot{project: p, pins: map[string]pin{}}, map[string]project.Schedule{}
	for _, environment := range p.EnvironmentNames() {
		commit, isPinned := p.Pin(environment)
		if !isPinned {
			continue
		}
		now := before[environment]
		if now.commit != commit || commit == "" {
			var version *project.Project
			if version, now.err = p.For(environment); now.err == nil {
				now.err = version.CheckEnvironments()
			}
			if now.commit = commit; now.err == nil {
				now.version = version
			}
		}
		if s.pins[environment] = now; now.err != nil {
			s.problems = append(s.problems, Problem{File: project.FileName, Environment: environment, Message: now.err.Error(), LastGood: now.version != nil})
		}
		// Without a version, its ticks still come, and fail for all to see.
		for _, schedule := range cmp.Or(now.version, p).Schedules {
			if schedule.Environment == environment {
				byName[schedule.Name] = schedule
			}
		}
	}
	for _, schedule := range p.Schedules {
		if _, pinned := s.pins[schedule.Environment]; pinned {
			continue
		}
		if other, taken := byName[schedule.Name]; taken {
			s.problems = append(s.problems, Problem{File: project.FileName, Environment: schedule.Environment,
				Message: fmt.Sprintf("schedule %q does not run, since %s has one of that name in its commit; rename it", schedule.Name, other.Environment)})
			continue
		}
		byName[schedule.Name] = schedule
	}
	s.schedules = slices.SortedFunc(maps.Values(byName), func(a, b project.Schedule) int { return strings.Compare(a.Name, b.Name) })
	return s
}

// recheckEvery is how often a broken file is read again though it has not changed: what it lacks may have come.
const recheckEvery = 10 * time.Second

// refresh looks at all the files, and logs what has broken or been mended.
func (v *versions) refresh() {
	now, seen, next := v.withPins(), map[string]stamp{}, map[target]*watched{}
	v.mu.Lock()
	before := v.watched
	v.mu.Unlock()
	for _, schedule := range now.schedules {
		t := targetOf(schedule)
		version, _, err := now.of(t.environment)
		if err != nil || !schedule.Enabled || next[t] != nil {
			continue
		}
		w := before[t]
		if !w.holds(version, seen) || w.err != nil && time.Since(w.at) > recheckEvery {
			w = v.service.examine(version, t, w)
		}
		next[t] = w
	}
	v.mu.Lock()
	v.watched = next
	v.mu.Unlock()

	problems, log := v.problems(), v.service.Log
	for _, p := range problems {
		if !slices.Contains(v.logged, p) {
			log.Error("a file is broken", "file", p.File, "environment", p.Environment, "error", p.Message, "lastGoodRuns", p.LastGood)
		}
	}
	for _, p := range v.logged {
		if !slices.ContainsFunc(problems, func(o Problem) bool { return o.File == p.File && o.Environment == p.Environment }) {
			log.Info("a file is no longer broken", "file", p.File, "environment", p.Environment)
		}
	}
	v.logged = problems
}

func (v *versions) problems() []Problem {
	v.mu.Lock()
	defer v.mu.Unlock()
	problems := slices.Clone(v.current.problems)
	if v.broken != nil {
		problems = append(problems, Problem{File: project.FileName, Message: v.broken.Error(), LastGood: true})
	}
	for t, w := range v.watched {
		if w.err != nil {
			problems = append(problems, Problem{File: t.file, Environment: t.environment, Message: w.err.Error(), LastGood: w.good != nil})
		}
	}
	for i := range problems {
		problems[i].Message = v.service.Secrets.Redact(problems[i].Message)
	}
	slices.SortFunc(problems, func(a, b Problem) int {
		return cmp.Or(strings.Compare(a.File, b.File), strings.Compare(a.Environment, b.Environment))
	})
	return problems
}

// lookup gives nil for what no schedule runs.
func (v *versions) lookup(t target) *watched {
	v.mu.Lock()
	defer v.mu.Unlock()
	return v.watched[t]
}
