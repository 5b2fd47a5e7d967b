package account

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/millrace/millrace/internal/fault"
	"github.com/millrace/millrace/internal/store"
)

// Token is an API token without its text. It is printed by --json and sent by the API.
type Token struct {
	ID       int64     `json:"id"`
	Name     string    `json:"name"`
	User     string    `json:"user"`
	Role     Role      `json:"role" enum:"viewer,runner,editor,admin"`
	Created  time.Time `json:"created"`
	Expires  time.Time `json:"expires,omitzero"`
	LastUsed time.Time `json:"lastUsed,omitzero"`
}

// Describe names the token for people.
func (t Token) Describe() string {
	return fmt.Sprintf("token %d, %q, for %s as %s", t.ID, t.Name, t.User, t.Role)
}

// IssuedToken has the text, which cannot be had again.
type IssuedToken struct {
	Token
	Text string `json:"token"`
}

const longestTokenName = 100

// NewToken makes one from the User, Name, Role and Expires of another. A blank role is the user's, and a zero time is never.
func (a *Accounts) NewToken(ctx context.Context, t Token) (IssuedToken, error) {
	owner, err := a.User(ctx, t.User)
	if err != nil {
		return IssuedToken{}, err
	}
	role, err := ParseRole(string(cmp.Or(t.Role, owner.Role)))
	switch {
	case err != nil:
		return IssuedToken{}, err
	case !owner.Role.Covers(role):
		return IssuedToken{}, fault.Usagef("%s has the role %s, so a token of theirs cannot have the role %s", owner.Name, owner.Role, role)
	case strings.TrimSpace(t.Name) == "" || len(t.Name) > longestTokenName || !utf8.ValidString(t.Name) || strings.ContainsFunc(t.Name, unicode.IsControl):
		return IssuedToken{}, fault.Usagef("a token needs a name of up to %d characters on one line, which says what it is for", longestTokenName)
	case !t.Expires.IsZero() && !t.Expires.After(a.now()):
		return IssuedToken{}, fault.Usagef("the token would have expired already; give a time to come")
	}
	id, text, err := a.issue(ctx, ByToken, owner, t.Name, role, t.Expires)
	if err != nil {
		return IssuedToken{}, err
	}
	t, err = a.token(ctx, id, "")
	return IssuedToken{t, text}, err
}

// Tokens lists a user's, or with a blank name everyone's.
func (a *Accounts) Tokens(ctx context.Context, user string) ([]Token, error) {
	if user != "" {
		if _, err := a.User(ctx, user); err != nil {
			return nil, err
		}
	}
	return a.tokens(ctx, user, `c.id > $3`, 0)
}

func (a *Accounts) tokens(ctx context.Context, user, condition string, id int64) ([]Token, error) {
	return store.Collect(ctx, a.db.Reader, func(t *Token) []any {
		return []any{&t.ID, &t.Name, &t.User, &t.Role, (*store.Instant)(&t.Created), (*store.Instant)(&t.Expires), (*store.Instant)(&t.LastUsed)}
	}, `SELECT c.id, c.name, u.name, c.role, c.created, c.expires, c.last_used FROM credentials c JOIN users u ON u.id = c.owner
		WHERE c.kind = $1 AND $2 IN ('', u.name) AND `+condition+` ORDER BY c.id`, ByToken, strings.ToLower(user), id)
}

func (a *Accounts) token(ctx context.Context, id int64, user string) (Token, error) {
	tokens, err := a.tokens(ctx, user, `c.id = $3`, id)
	if err != nil || len(tokens) == 0 {
		return Token{}, cmp.Or(err, fault.Usagef("%w token %d; millrace token list gives their IDs", ErrNotFound, id))
	}
	return tokens[0], nil
}

// Revoke removes a token of a user, or with a blank name of anyone.
func (a *Accounts) Revoke(ctx context.Context, id int64, user string) (Token, error) {
	token, err := a.token(ctx, id, user)
	if err == nil {
		_, err = store.Exec(ctx, a.db.Writer, `DELETE FROM credentials WHERE id = $1`, id)
	}
	return token, err
}

// WithToken signs in by an API token.
func (a *Accounts) WithToken(ctx context.Context, text string) (Caller, error) {
	caller, err := a.holder(ctx, ByToken, "digest", Digest(text))
	if now := a.now(); err == nil && now.Sub(caller.lastUsed) > time.Minute { // so that reading is seldom a write
		_, _ = store.Exec(ctx, a.db.Writer, `UPDATE credentials SET last_used = $2 WHERE id = $1`, caller.credential, now.UnixMicro()) // a full disk must not lock anyone out
	}
	return caller, err
}
