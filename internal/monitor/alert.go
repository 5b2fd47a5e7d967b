package monitor

import (
	"context"
	"fmt"
	"time"

	"github.com/millrace/millrace/internal/project"
	"github.com/millrace/millrace/internal/store"
)

// State says whether an alert still holds.
type State string

// The states.
const (
	Open    State = "open"
	Cleared State = "cleared"
)

// Alert is printed by --json, and sent by the API and to webhooks: keys may be added, never changed.
type Alert struct {
	ID    int64             `json:"id"`
	State State             `json:"state" enum:"open,cleared"`
	Kind  project.AlertKind `json:"kind"`
	// Subject says in words what the fields after it name. It has one open alert of a kind at the most.
	Subject     string `json:"subject"`
	Schedule    string `json:"schedule,omitempty"`
	Environment string `json:"environment,omitempty"`
	File        string `json:"file,omitempty"`
	Table       string `json:"table,omitempty"`
	Agent       string `json:"agent,omitempty"`
	Run         int64  `json:"run,omitempty"`
	// Message is the latest, from the time Updated.
	Message string    `json:"message"`
	Started time.Time `json:"started"`
	Updated time.Time `json:"updated"`
	Cleared time.Time `json:"cleared,omitzero"`
	// Resolution says what cleared it.
	Resolution string `json:"resolution,omitempty"`
}

type alertKey struct {
	kind    project.AlertKind
	subject string
}

func (a Alert) key() alertKey { return alertKey{a.Kind, a.Subject} }

func (a Alert) saying(format string, args ...any) Alert {
	a.Message = fmt.Sprintf(format, args...)
	return a
}

func ofSchedule(kind project.AlertKind, s project.Schedule) Alert {
	return Alert{Kind: kind, Subject: "schedule " + s.Name, Schedule: s.Name, Environment: s.Environment, File: s.File, Agent: s.Agent}
}

func ofFile(kind project.AlertKind, environment, file string) Alert {
	a := Alert{Kind: kind, Subject: file, Environment: environment, File: file}
	if environment != "" {
		a.Subject += " in " + environment
	}
	return a
}

// ofSync names a sync by its file, since several schedules may run it.
func ofSync(kind project.AlertKind, s project.Schedule) Alert {
	a := ofFile(kind, s.Environment, s.File)
	a.Schedule, a.Agent = s.Name, s.Agent
	return a
}

func ofTable(kind project.AlertKind, s project.Schedule, table string) Alert {
	a := ofSync(kind, s)
	a.Subject, a.Table = "table "+table+" of "+a.Subject, table
	return a
}

// Filter selects alerts. A zero field selects all.
type Filter struct {
	State State
	// Before leaves those with a lower ID, which gives the next page.
	Before int64
	Limit  int
}

// Alerts gives them newest first.
func (r Records) Alerts(ctx context.Context, f Filter) ([]Alert, error) {
	const columns = `id, CASE WHEN cleared IS NULL THEN 'open' ELSE 'cleared' END, kind, subject, schedule, environment, file, table_name, agent, run,
		message, started, updated, cleared, resolution`
	query := `SELECT ` + columns + ` FROM alerts WHERE TRUE` + map[State]string{
		Open:    ` AND id IN (SELECT id FROM alerts WHERE cleared IS NULL)`, // which keeps SQLite from walking all in the order of IDs
		Cleared: ` AND cleared IS NOT NULL`,
	}[f.State]
	if f.Before > 0 {
		query += fmt.Sprint(` AND id < `, f.Before)
	}
	if query += ` ORDER BY id DESC`; f.Limit > 0 {
		query += fmt.Sprint(` LIMIT `, f.Limit)
	}
	return store.Collect(ctx, r.DB.Reader, func(a *Alert) []any {
		return []any{
			&a.ID, &a.State, &a.Kind, &a.Subject, &a.Schedule, &a.Environment, &a.File, &a.Table, &a.Agent, &a.Run,
			&a.Message, (*store.Instant)(&a.Started), (*store.Instant)(&a.Updated), (*store.Instant)(&a.Cleared), &a.Resolution,
		}
	}, query)
}
