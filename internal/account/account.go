// Package account knows who may use a server: users and their roles, their
// sessions and API tokens, and the audit log of what they did.
//
// All of that is in the store and is read at each request, so a change made by
// any server or command holds at once for all. Passwords and tokens are stored
// only as hashes. Only the count of failed logins is a process's own.
package account

import (
	"cmp"
	"context"
	"errors"
	"runtime"
	"slices"
	"time"

	"github.com/millrace/millrace/internal/fault"
	"github.com/millrace/millrace/internal/store"
)

// Role is what a user may do. Each may do all that those before it may.
type Role string

// The roles.
const (
	Viewer Role = "viewer"
	Runner Role = "runner"
	Editor Role = "editor"
	Admin  Role = "admin"
)

// Roles lists them from the least to the greatest.
var Roles = []Role{Viewer, Runner, Editor, Admin}

// ParseRole reads a role's name.
func ParseRole(name string) (Role, error) {
	if !slices.Contains(Roles, Role(name)) {
		return "", fault.Usagef("%q is not a role; choose viewer, runner, editor or admin", name)
	}
	return Role(name), nil
}

// Covers reports whether the role may do all that another may. What is not a role neither covers nor is covered.
func (r Role) Covers(other Role) bool {
	needed := slices.Index(Roles, other)
	return needed >= 0 && slices.Index(Roles, r) >= needed
}

// AtMost gives the lesser of two roles.
func (r Role) AtMost(limit Role) Role {
	if r.Covers(limit) {
		return limit
	}
	return r
}

// The kinds of error. Each is a part of its message.
var (
	ErrNotFound  = errors.New("there is no")
	ErrExists    = errors.New("already exists")
	ErrLastAdmin = errors.New("is the last admin")
	// ErrDenied never tells whether the user exists.
	ErrDenied = errors.New("not signed in")
)

// Options have defaults for their zero values.
type Options struct {
	Now func() time.Time
	// Cost is bcrypt's, for new passwords.
	Cost int
}

// Accounts is safe for concurrent use.
type Accounts struct {
	db       *store.DB
	now      func() time.Time
	hasher   *hasher
	attempts *attempts
}

// New gives the accounts that a store holds.
func New(db *store.DB, options Options) *Accounts {
	if options.Now == nil {
		options.Now = time.Now
	}
	return &Accounts{
		db: db, now: options.Now, attempts: newAttempts(),
		hasher: &hasher{cost: cmp.Or(options.Cost, defaultCost), turns: make(chan struct{}, max(1, runtime.GOMAXPROCS(0)/2))},
	}
}

// strangersKept is how long the audit log keeps refusals of those who named no user. It keeps all else.
const strangersKept = 30 * 24 * time.Hour

// Tidy removes what is of no more use. Expired tokens stay, so that their owners can see why they fail.
func (a *Accounts) Tidy(ctx context.Context) error {
	_, err := store.Exec(ctx, a.db.Writer, `DELETE FROM credentials WHERE kind <> $1 AND expires <= $2`, ByToken, a.now().UnixMicro())
	if err == nil {
		_, err = store.Exec(ctx, a.db.Writer, `DELETE FROM audit WHERE user_name = '' AND outcome = $1 AND at < $2`, Refused, a.now().Add(-strangersKept).UnixMicro())
	}
	return err
}
