// Package fleet is the server's side of agents: who they are (roster.go), what
// is said to them (wire.go), and each connected one as a launch.Site (link.go).
package fleet

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"regexp"
	"time"

	"github.com/millrace/millrace/internal/account"
	"github.com/millrace/millrace/internal/fault"
	"github.com/millrace/millrace/internal/store"
)

// Roster has the agents that have been enrolled.
type Roster struct{ DB *store.DB }

// Status is how an agent stands.
type Status string

// The statuses.
const (
	New       Status = "new" // it has never connected
	Connected Status = "connected"
	Away      Status = "away"
	Revoked   Status = "revoked"
)

// Agent is printed by --json and sent by the API.
type Agent struct {
	Name     string    `json:"name"`
	Status   Status    `json:"status" enum:"new,connected,away,revoked"`
	Created  time.Time `json:"created"`
	LastSeen time.Time `json:"lastSeen,omitzero"`
	Host     string    `json:"host"`
	Version  string    `json:"version"`
}

// Enrolment has the token, which cannot be had again.
type Enrolment struct {
	Name  string `json:"name"`
	Token string `json:"token"`
}

// ErrRevoked says that an agent is to stop for good.
var ErrRevoked = errors.New("this agent has been revoked")

var agentName = regexp.MustCompile(`^[A-Za-z0-9][\w.-]{0,62}$`)

// Enrol adds an agent. The name of a revoked one is free.
func (r Roster) Enrol(ctx context.Context, name string) (Enrolment, error) {
	if !agentName.MatchString(name) {
		return Enrolment{}, fault.Usagef("an agent's name has up to 63 letters, digits, dots, _ and -")
	}
	e := Enrolment{name, "mra_" + rand.Text()}
	_, err := store.Exec(ctx, r.DB.Writer, `INSERT INTO agents (name, digest, created) VALUES ($1, $2, $3)`, name, account.Digest(e.Token), time.Now().UnixMicro())
	if store.IsDuplicate(err) {
		err = fault.Usagef("agent %s %w; to give it a new token, revoke it first", name, account.ErrExists)
	}
	if err != nil {
		return Enrolment{}, err
	}
	return e, r.DB.Durably(ctx)
}

// Revoke shuts an agent out, and has it stop its syncs.
func (r Roster) Revoke(ctx context.Context, name string) error {
	revoked, err := store.Exec(ctx, r.DB.Writer, `UPDATE agents SET revoked = $2 WHERE name = $1 AND revoked IS NULL`, r.DB.Text(name), time.Now().UnixMicro())
	if err != nil {
		return err
	} else if revoked == 0 {
		return fault.Usagef("%w agent %q that is not revoked; millrace agents lists them", account.ErrNotFound, name)
	}
	return r.DB.Durably(ctx)
}

// List gives the latest agent of each name.
func (r Roster) List(ctx context.Context) ([]Agent, error) {
	// A server that is killed cannot say that its agents have gone.
	return store.Collect(ctx, r.DB.Reader, func(a *Agent) []any {
		return []any{&a.Name, &a.Status, (*store.Instant)(&a.Created), (*store.Instant)(&a.LastSeen), &a.Host, &a.Version}
	}, `SELECT name, CASE WHEN revoked IS NOT NULL THEN 'revoked' WHEN last_seen IS NULL THEN 'new' WHEN connected AND last_seen > $1 THEN 'connected' ELSE 'away' END,
		created, last_seen, host, version FROM agents WHERE id IN (SELECT max(id) FROM agents GROUP BY name) ORDER BY name`, time.Now().Add(-Silence).UnixMicro())
}

// ByToken names a token's agent, or gives account.ErrDenied or ErrRevoked.
func (r Roster) ByToken(ctx context.Context, token string) (string, error) {
	found, err := store.Collect(ctx, r.DB.Reader, func(a *Agent) []any { return []any{&a.Name, &a.Status} },
		`SELECT name, CASE WHEN revoked IS NULL THEN '' ELSE 'revoked' END FROM agents WHERE digest = $1`, account.Digest(token))
	switch {
	case err != nil:
		return "", err
	case len(found) == 0:
		return "", fmt.Errorf("%w: no agent has this token; millrace agents add NAME makes one", account.ErrDenied)
	case found[0].Status == Revoked:
		return "", ErrRevoked
	}
	return found[0].Name, nil
}

// see notes that a token's agent is there, or has just gone.
func (r Roster) see(ctx context.Context, token string, hello Hello, connected bool) error {
	seen, err := store.Exec(ctx, r.DB.Writer, `UPDATE agents SET last_seen = $2, connected = $3, host = $4, version = $5 WHERE digest = $1 AND revoked IS NULL`,
		account.Digest(token), time.Now().UnixMicro(), connected, r.DB.Text(fmt.Sprintf("%.200s", hello.Host)), r.DB.Text(fmt.Sprintf("%.200s", hello.Version)))
	if err == nil && seen == 0 {
		return ErrRevoked
	}
	return err
}
