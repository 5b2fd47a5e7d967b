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
		return nil, v.broken
	}
	v.adopt(p)
	v.refresh()
	return v, nil
}

// readProject is Load.
func (v *versions) readProject() (p *project.Project) {
	s := v.service
	v.tape = newTape(s.Dir)
	if p, v.broken = load(v.tape); v.broken == nil {
		s.keep(keepsakeOf(s.Dir, "", project.FileName), v.tape.texts)
	}
	return p
}

func (v *versions) adopt(p *project.Project) {
	s, before := v.service, cmp.Or(v.current, new(snapshot)).pins
	v.current = newSnapshot(p, before)
	for environment, now := range v.current.pins {
		if now.version != nil && now.version != before[environment].version {
			s.keep(keepsakeOfPin(s.Dir, environment), Texts{pinnedCommit: []byte(now.version.Commit)})
			s.Log.Info("an environment is pinned", "environment", environment, "commit", now.version.Commit)
		}
	}
	for environment := range before {
		if _, still := v.current.pins[environment]; !still {
			s.Log.Warn("a pinned environment has been unpinned or removed", "environment", environment)
		}
	}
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
		if p := v.readProject(); v.broken == nil {
			v.adopt(p)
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
			v.adopt(v.current.project)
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
		now := before[environment].advance(p, environment, commit)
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
