// Package monitor watches a served project: it samples syncs, raises and clears
// alerts, tells of them, gives Prometheus its metrics and sends a heartbeat.
//
// All that it knows is in the store, so a restart repeats nothing and every
// server shows the same. Any server samples a sync (sampler.go) or sends a
// message (outbox.go), once it has claimed that. One server judges what is wrong
// (watcher.go). An alert starts or clears in the same transaction that queues
// the word of it, and only if no alert has changed meanwhile (book.go).
package monitor

import (
	"context"
	"sync"
	"time"

	"github.com/millrace/millrace/internal/launch"
	"github.com/millrace/millrace/internal/project"
	"github.com/millrace/millrace/internal/store"
)

// Pace has the times that are not the project's to set.
type Pace struct {
	// Look is how often the store is looked at.
	Look time.Duration
	// Timeout bounds a sample, a message and a heartbeat.
	Timeout time.Duration
	// Slow is how long a sample may keep others waiting.
	Slow time.Duration
	// Retry is the first wait after a message has failed.
	Retry time.Duration
}

// DefaultPace is a server's.
var DefaultPace = Pace{Look: time.Second, Timeout: 30 * time.Second, Slow: 2 * time.Second, Retry: 5 * time.Second}

type monitor struct {
	*launch.Service
	Records
	pace Pace
	// work has the samples and messages that are under way.
	work sync.WaitGroup
	// booking spares this process's writers of alerts from starting over for each other.
	booking sync.Mutex
}

// Records reads what monitors have stored. It contacts nothing else.
type Records struct{ DB *store.DB }

// Run watches until the context ends.
func Run(ctx context.Context, service *launch.Service, pace Pace) {
	m := &monitor{Service: service, Records: Records{service.History.DB}, pace: pace}
	var chores sync.WaitGroup
	defer m.work.Wait()
	defer chores.Wait()
	for name, chore := range map[string]func(context.Context) error{
		"sample syncs":       newSampler(m).look,
		"watch for alerts":   (&watcher{monitor: m}).look,
		"send alerts":        m.sendDue,
		"send the heartbeat": (&heart{monitor: m}).look,
	} {
		chores.Go(func() { m.Repeat(ctx, name, pace.Look, func() error { return chore(ctx) }) })
	}
}

// Home gives the environment whose secrets and mail server alerts use, or a named one. It is never a pinned version.
func Home(ctx context.Context, s *launch.Service, name string) (*project.Environment, error) {
	p := s.Project()
	if name == "" {
		name = p.Alerts.Environment
	}
	return s.Catalog.Environment(p, name, s.Secrets.Afresh(ctx))
}

// closing is for storing how some work went, though the server may be stopping.
func closing(ctx context.Context) (context.Context, context.CancelFunc) {
	const patience = 5 * time.Second
	return context.WithTimeout(context.WithoutCancel(ctx), patience)
}

func later(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}
