package project

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/millrace/millrace/internal/fault"
	"github.com/millrace/millrace/internal/mail"
	"github.com/millrace/millrace/internal/secret"
	"github.com/millrace/millrace/internal/yamlfile"
)

// AlertKind is what an alert is about.
type AlertKind string

// The kinds of alerts.
const (
	FailureAlert      AlertKind = "failure"
	BrokenFileAlert   AlertKind = "broken-file"
	StalenessAlert    AlertKind = "staleness"
	LagAlert          AlertKind = "lag"
	RetainedLogAlert  AlertKind = "retained-log"
	LostAgentAlert    AlertKind = "lost-agent"
	LostQueueAlert    AlertKind = "lost-queue"
	SchemaChangeAlert AlertKind = "schema-change"
	RejectsAlert      AlertKind = "rejects"
	RecopyAlert       AlertKind = "recopy"
)

// AlertKinds lists all.
var AlertKinds = []AlertKind{FailureAlert, BrokenFileAlert, StalenessAlert, LagAlert, RetainedLogAlert, LostAgentAlert, LostQueueAlert, SchemaChangeAlert, RejectsAlert, RecopyAlert}

// Thresholds say when alerts start. In a schedule's own, a zero field is the project's.
type Thresholds struct {
	Lag time.Duration
	// Staleness follows from the timetable if it is zero for the project too.
	Staleness   time.Duration
	RetainedLog int64
	Ignore      []AlertKind
}

// Alerts say how a server watches, and whom it tells.
type Alerts struct {
	Thresholds
	// Mail has the recipients, and Webhooks the names of those.
	Mail, Webhooks []string
	// Environment gives the secrets and the mail server.
	Environment string
	// Grace is how long trouble that often passes by itself must last.
	Grace time.Duration
	// ClearAfter is how long an alert of an event stays open after its last.
	ClearAfter time.Duration
	// Spacing is the least time between a channel's messages.
	Spacing time.Duration
	// SampleEvery is for a sync that is going, and SampleIdleEvery for any other.
	SampleEvery, SampleIdleEvery time.Duration
}

// For gives the thresholds that hold for a schedule. Its Lag is zero if that is not watched.
func (a Alerts) For(s Schedule) Thresholds {
	t := s.Alerts
	if s.Timetable == nil { // one with a timetable is meant to be behind
		t.Lag = cmp.Or(t.Lag, a.Lag)
	}
	if t.Ignore == nil {
		t.Ignore = a.Ignore
	}
	t.Staleness, t.RetainedLog = cmp.Or(t.Staleness, a.Staleness), cmp.Or(t.RetainedLog, a.RetainedLog)
	return t
}

type durationKey = yamlfile.Located[time.Duration]

type thresholdKeys struct {
	Lag         durationKey                       `yaml:"lag"`
	Staleness   durationKey                       `yaml:"staleness"`
	RetainedLog yamlfile.Text                     `yaml:"retainedLog"`
	Ignore      yamlfile.Located[[]yamlfile.Text] `yaml:"ignore"`
}

type alertKeys struct {
	thresholdKeys
	Mail            []yamlfile.Text      `yaml:"mail"`
	Webhooks        yamlfile.Map[string] `yaml:"webhooks"`
	Environment     yamlfile.Text        `yaml:"environment"`
	Grace           durationKey          `yaml:"grace"`
	ClearAfter      durationKey          `yaml:"clearAfter"`
	Spacing         durationKey          `yaml:"spacing"`
	SampleEvery     durationKey          `yaml:"sampleEvery"`
	SampleIdleEvery durationKey          `yaml:"sampleIdleEvery"`
}

type heartbeatKeys struct {
	URL   yamlfile.Text `yaml:"url"`
	Every durationKey   `yaml:"every"`
}

func (r *syncReader) atLeast(key string, given durationKey, least, usual time.Duration) time.Duration {
	if given.Line == 0 {
		return usual
	}
	if given.Value < least {
		r.fail(given.Line, key, " must be %s or more; leave it out for the default", least)
	}
	return given.Value
}

func (r *syncReader) thresholds(keys thresholdKeys) Thresholds {
	t := Thresholds{
		Lag: r.atLeast("lag", keys.Lag, time.Second, 0), Staleness: r.atLeast("staleness", keys.Staleness, time.Second, 0),
		RetainedLog: r.size("retainedLog", keys.RetainedLog, 1<<20),
	}
	if keys.Ignore.Line > 0 {
		t.Ignore = []AlertKind{}
	}
	for _, kind := range keys.Ignore.Value {
		t.Ignore = append(t.Ignore, choices[AlertKind]{"ignore", AlertKinds}.pick(r, kind))
	}
	return t
}

func (p *Project) readAlerts() error {
	r, keys, environments := &syncReader{path: p.path()}, p.file.Alerts, p.EnvironmentNames()
	a := Alerts{
		Thresholds: r.thresholds(keys.thresholdKeys), Webhooks: keys.Webhooks.Keys(), Environment: cmp.Or(keys.Environment.Value, environments[0]),
		Grace: r.atLeast("grace", keys.Grace, 0, time.Minute), Spacing: r.atLeast("spacing", keys.Spacing, 0, 15*time.Second),
		ClearAfter:      r.atLeast("clearAfter", keys.ClearAfter, time.Second, time.Hour),
		SampleEvery:     r.atLeast("sampleEvery", keys.SampleEvery, time.Second, 30*time.Second),
		SampleIdleEvery: r.atLeast("sampleIdleEvery", keys.SampleIdleEvery, time.Second, time.Hour),
	}
	a.Lag, a.RetainedLog = cmp.Or(a.Lag, 15*time.Minute), cmp.Or(a.RetainedLog, 2<<30)
	if !slices.Contains(environments, a.Environment) {
		r.fail(keys.Environment.Line, "alerts", " has the unknown environment %q%s", a.Environment, fault.Suggest(a.Environment, environments))
	}
	for _, to := range keys.Mail {
		if err := mail.CheckAddress(to.Value); err != nil {
			r.fail(to.Line, "alerts", ": %w", err)
		}
		a.Mail = append(a.Mail, to.Value)
	}
	for _, hook := range keys.Webhooks {
		if !connectionName.MatchString(hook.Key) || !mayBeWebURL(hook.Value) {
			r.fail(hook.Line, "webhooks", ` takes NAME: "URL" for each, such as slack: "${secret.slack_url}"`)
		}
	}
	if beat := p.file.Heartbeat; beat.Line > 0 {
		if p.HeartbeatEvery = r.atLeast("every", beat.Value.Every, time.Second, time.Minute); !mayBeWebURL(beat.Value.URL.Value) {
			r.fail(beat.Line, "heartbeat", " needs a url, such as https://monitor.example.com/ping")
		}
	}
	p.Alerts = a
	return r.err
}

func mayBeWebURL(text string) bool { return strings.Contains(text, "${") || isWebURL(text) }

// WebhookURL resolves one of Alerts.Webhooks.
func (e *Environment) WebhookURL(name string) (secret.Value, error) {
	hooks, r := e.Project.file.Alerts.Webhooks, resolver{environment: e, section: "alerts"}
	hook := hooks[slices.Index(hooks.Keys(), name)]
	url := r.secret(yamlfile.Text{Value: hook.Value, Line: hook.Line})
	return url, r.err
}

// HeartbeatURL resolves it.
func (e *Environment) HeartbeatURL() (secret.Value, error) {
	r := resolver{environment: e, section: "heartbeat"}
	url := r.secret(e.Project.file.Heartbeat.Value.URL)
	return url, r.err
}
