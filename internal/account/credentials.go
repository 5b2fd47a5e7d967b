package account

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"database/sql"
	"encoding/hex"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/millrace/millrace/internal/store"
)

// Via is how a caller has proved who they are.
type Via string

// The ways in.
const (
	ByPassword Via = "password"
	BySession  Via = "session"
	ByToken    Via = "token"
	ByLink     Via = "link"
	ByOIDC     Via = "oidc"
	ByAgent    Via = "agent"   // not a user, and without a role
	ByCommand  Via = "command" // whoever can open the store
)

// How long credentials last.
const (
	SessionLife = 12 * time.Hour
	LinkLife    = 10 * time.Minute
)

// tokenPrefix tells a token from a password in HTTP Basic, and lets scanners find one that has leaked.
const tokenPrefix = "mrt_"

// IsToken reports whether a text has the form of an API token.
func IsToken(text string) bool { return strings.HasPrefix(text, tokenPrefix) }

// Caller is a user who has signed in. Its Role is the lesser of the user's and the credential's.
type Caller struct {
	User
	Via Via
	// TokenName is set with ByToken.
	TokenName string

	credential int64 // 0 with a password
	lastUsed   time.Time
}

// Digest is how a token is stored. It needs no salt and no slowness: its text is 130 random bits.
func Digest(text string) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:])
}

// issue stores a new credential, unless the user's password has changed since they were read.
func (a *Accounts) issue(ctx context.Context, kind Via, owner User, name string, role Role, expires time.Time) (id int64, text string, err error) {
	if text = rand.Text(); kind == ByToken {
		text = tokenPrefix + text
	}
	err = a.change(ctx, owner.Name, func(tx *sql.Tx, now User) error {
		if now.id != owner.id || now.hash != owner.hash {
			return errWrongPassword
		}
		return tx.QueryRowContext(ctx, `INSERT INTO credentials (kind, digest, owner, name, role, created, expires) VALUES ($1, $2, $3, $4, $5, $6, $7) RETURNING id`,
			kind, Digest(text), owner.id, name, role, a.now().UnixMicro(), store.Micros(expires)).Scan(&id)
	})
	return id, text, err
}

// holder gives the caller whose live credential has a value in a column.
func (a *Accounts) holder(ctx context.Context, kind Via, column string, value any) (Caller, error) {
	var limit Role
	callers, err := store.Collect(ctx, a.db.Reader, func(c *Caller) []any {
		return append(c.targets(), &c.credential, &c.TokenName, &limit, (*store.Instant)(&c.lastUsed))
	}, `SELECT `+userColumns+`, c.id, c.name, c.role, c.last_used FROM credentials c JOIN users u ON u.id = c.owner
		WHERE c.`+column+` = $1 AND c.kind = $2 AND (c.expires IS NULL OR c.expires > $3)`, value, kind, a.now().UnixMicro())
	if err != nil {
		return Caller{}, err
	}
	if len(callers) == 0 {
		return Caller{}, fmt.Errorf("%w: the %s is wrong, has expired or was revoked", ErrDenied, kind)
	}
	caller := callers[0]
	caller.Via, caller.Role = kind, caller.Role.AtMost(limit)
	return caller, nil
}

// StartSession gives the text of a new session's cookie.
func (a *Accounts) StartSession(ctx context.Context, user User) (string, error) {
	_, text, err := a.issue(ctx, BySession, user, "", Admin, a.now().Add(SessionLife))
	return text, err
}

// WithSession signs in by a session's cookie.
func (a *Accounts) WithSession(ctx context.Context, text string) (Caller, error) {
	return a.holder(ctx, BySession, "digest", Digest(text))
}

// EndSession ends the caller's, if that is how they came.
func (a *Accounts) EndSession(ctx context.Context, caller Caller) error {
	_, err := store.Exec(ctx, a.db.Writer, `DELETE FROM credentials WHERE id = $1 AND kind = $2`, caller.credential, BySession)
	return err
}

// NewLink gives a text that signs a user in once, within LinkLife.
func (a *Accounts) NewLink(ctx context.Context, name string) (string, error) {
	user, err := a.User(ctx, name)
	if err != nil {
		return "", err
	}
	_, text, err := a.issue(ctx, ByLink, user, "", Admin, a.now().Add(LinkLife))
	return text, err
}

// WithLink signs in by a link's text, and uses it up.
func (a *Accounts) WithLink(ctx context.Context, text string) (Caller, error) {
	caller, err := a.holder(ctx, ByLink, "digest", Digest(text))
	if err != nil {
		return Caller{}, err
	}
	if used, err := store.Exec(ctx, a.db.Writer, `DELETE FROM credentials WHERE id = $1`, caller.credential); err != nil {
		return Caller{}, err
	} else if used == 0 {
		return Caller{}, fmt.Errorf("%w: the link has been used", ErrDenied)
	}
	return caller, nil
}

// Recheck gives a caller as they are now, or ErrDenied if their login no longer holds.
func (a *Accounts) Recheck(ctx context.Context, caller Caller) (Caller, error) {
	if caller.credential != 0 {
		return a.holder(ctx, caller.Via, "id", caller.credential)
	}
	user, err := a.User(ctx, caller.Name)
	if errors.Is(err, ErrNotFound) || err == nil && user.hash != caller.hash {
		return Caller{}, errWrongPassword
	}
	return Caller{User: user, Via: caller.Via}, err
}
