package launch

import (
	"context"
	"slices"
	"time"

	"github.com/millrace/millrace/internal/fault"
	"github.com/millrace/millrace/internal/history"
	"github.com/millrace/millrace/internal/project"
)

// InForce gives a project's schedules as a server has them: for a pinned environment, its commit's.
func InForce(p *project.Project) []project.Schedule { return newSnapshot(p, nil).schedules }

// Standing is how a schedule stands. It is printed by --json and sent by the API.
type Standing struct {
	Name        string       `json:"name"`
	Kind        history.Kind `json:"kind"`
	File        string       `json:"file"`
	Environment string       `json:"environment"`
	Agent       string       `json:"agent,omitempty"`
	// When is its timetable in words.
	When    string `json:"when"`
	Enabled bool   `json:"enabled"`
	Paused  bool   `json:"paused"`
	// Next is zero for one that is followed, paused or disabled.
	Next time.Time        `json:"next,omitzero"`
	Last *history.RunView `json:"last,omitempty"`
}

// Standings gives one for each schedule.
func Standings(ctx context.Context, runs *history.Store, schedules []project.Schedule) ([]Standing, error) {
	stored, err := runs.Schedules(ctx)
	if err != nil {
		return nil, err
	}
	latest, err := runs.Latest(ctx, "")
	all := make([]Standing, len(schedules))
	for i, schedule := range schedules {
		s := Standing{
			Name: schedule.Name, Kind: requestOf(schedule).Kind, File: schedule.File, Environment: schedule.Environment, Agent: schedule.Agent,
			When: following, Enabled: schedule.Enabled, Paused: stored[schedule.Name].Paused,
		}
		if times := schedule.Timetable; times != nil {
			if s.When = times.String(); s.Enabled && !s.Paused {
				s.Next = times.Next(time.Now())
			}
		}
		if run, found := latest[s.Name]; found {
			run.Report = "" // which may be long
			s.Last = new(run.View())
		}
		all[i] = s
	}
	return all, err
}

// Choose gives the schedule of a name, or else those that run a file. A blank environment is any.
func Choose(schedules []project.Schedule, nameOrFile, environment string) ([]project.Schedule, error) {
	var names []string
	var chosen []project.Schedule
	for _, s := range schedules {
		if environment != "" && s.Environment != environment {
			continue
		}
		if names = append(names, s.Name); s.Name == nameOrFile {
			return []project.Schedule{s}, nil
		}
		if slices.Contains([]string{s.File, history.JobName(s.File)}, nameOrFile) {
			chosen = append(chosen, s)
		}
	}
	if len(chosen) == 0 {
		return nil, fault.Usagef("%w schedule %q, nor one that runs such a file%s", ErrNotFound, nameOrFile, fault.Suggest(nameOrFile, names))
	}
	return chosen, nil
}
