package account

import (
	"cmp"
	"context"
	"database/sql"
	"regexp"
	"strings"
	"time"

	"github.com/millrace/millrace/internal/fault"
	"github.com/millrace/millrace/internal/store"
)

// User is printed by --json and sent by the API.
type User struct {
	Name string `json:"name"`
	Role Role   `json:"role" enum:"viewer,runner,editor,admin"`
	// Issuer is the OIDC provider of a user who has no password.
	Issuer  string    `json:"issuer,omitempty"`
	Email   string    `json:"email,omitempty"`
	Created time.Time `json:"created"`

	id   int64
	hash string
}

const userColumns = `u.id, u.name, u.role, u.password, u.issuer, u.email, u.created`

func (u *User) targets() []any {
	return []any{&u.id, &u.Name, &u.Role, &u.hash, &u.Issuer, &u.Email, (*store.Instant)(&u.Created)}
}

// userName keeps to lower-case ASCII, so that no name looks like another, and has no colon, which HTTP Basic could not carry.
var userName = regexp.MustCompile(`^[a-z0-9][a-z0-9._@+-]{0,99}$`)

// FirstAdmin is the user that a server's first start makes.
const FirstAdmin = "admin"

// Users lists all by name.
func (a *Accounts) Users(ctx context.Context) ([]User, error) {
	return store.Collect(ctx, a.db.Reader, (*User).targets, `SELECT `+userColumns+` FROM users u ORDER BY name`)
}

// User finds one by name, in any case.
func (a *Accounts) User(ctx context.Context, name string) (User, error) {
	return findUser(ctx, a.db.Reader, name)
}

func findUser(ctx context.Context, s store.Session, name string) (User, error) {
	if name = strings.ToLower(name); userName.MatchString(name) {
		users, err := store.Collect(ctx, s, (*User).targets, `SELECT `+userColumns+` FROM users u WHERE name = $1`, name)
		if err != nil {
			return User{}, err
		} else if len(users) == 1 {
			return users[0], nil
		}
	}
	return User{}, fault.Usagef("%w user %q; millrace user list names them", ErrNotFound, name)
}

// Add makes a user who signs in with a password.
func (a *Accounts) Add(ctx context.Context, name, password string, role Role) (User, error) {
	if name = strings.ToLower(name); !userName.MatchString(name) {
		return User{}, fault.Usagef("a user's name has up to 100 of a-z, 0-9 and . _ @ + -, and starts with a letter or a digit")
	}
	if _, err := ParseRole(string(role)); err != nil {
		return User{}, err
	}
	if err := CheckPassword(password); err != nil {
		return User{}, err
	}
	hash, err := a.hasher.hash(ctx, password)
	if err != nil {
		return User{}, err
	}
	_, err = store.Exec(ctx, a.db.Writer, `INSERT INTO users (name, role, password, created) VALUES ($1, $2, $3, $4)`, name, role, hash, a.now().UnixMicro())
	if store.IsDuplicate(err) {
		return User{}, fault.Usagef("the user %s %w; choose another name", name, ErrExists)
	} else if err != nil {
		return User{}, err
	}
	return a.User(ctx, name)
}

// EnsureAdmin makes FirstAdmin unless someone is an admin. Of servers that start together, it reports true to one.
func (a *Accounts) EnsureAdmin(ctx context.Context, password string) (made bool, err error) {
	admins, err := store.Column[int64](ctx, a.db.Reader, `SELECT id FROM users WHERE role = $1`, Admin)
	if err != nil || len(admins) > 0 {
		return false, err
	}
	hash, err := a.hasher.hash(ctx, password)
	if err != nil {
		return false, err
	}
	added, err := store.Exec(ctx, a.db.Writer, `INSERT INTO users (name, role, password, created) VALUES ($1, $2, $3, $4) ON CONFLICT DO NOTHING`,
		FirstAdmin, Admin, hash, a.now().UnixMicro())
	return added == 1, err
}

// Change sets a role unless it is blank, and a password unless it is nil: both or neither.
// A role holds at once for the user's sessions, and limits their tokens. A password ends the sessions, and not the tokens.
func (a *Accounts) Change(ctx context.Context, name string, role Role, password *string) (changed User, err error) {
	if _, err := ParseRole(string(role)); err != nil && role != "" {
		return User{}, err
	}
	var hash string
	if password != nil {
		if err := CheckPassword(*password); err != nil {
			return User{}, err
		}
		if hash, err = a.hasher.hash(ctx, *password); err != nil {
			return User{}, err
		}
	}
	err = a.change(ctx, name, func(tx *sql.Tx, user User) error {
		changed = user
		changed.Role, changed.hash = cmp.Or(role, user.Role), cmp.Or(hash, user.hash)
		if changed.Role != Admin {
			if err := spareLastAdmin(ctx, tx, user); err != nil {
				return err
			}
		}
		if hash != "" && user.Issuer != "" {
			return fault.Usagef("%s signs in through %s, and has no password here", user.Name, user.Issuer)
		}
		_, err := store.Exec(ctx, tx, `UPDATE users SET role = $2, password = $3 WHERE id = $1`, user.id, changed.Role, changed.hash)
		if err == nil && hash != "" {
			_, err = store.Exec(ctx, tx, `DELETE FROM credentials WHERE owner = $1 AND kind <> $2`, user.id, ByToken)
		}
		return err
	})
	return changed, err
}

// Remove removes a user with their sessions and tokens.
func (a *Accounts) Remove(ctx context.Context, name string) error {
	return a.change(ctx, name, func(tx *sql.Tx, user User) error {
		if err := spareLastAdmin(ctx, tx, user); err != nil {
			return err
		}
		if _, err := store.Exec(ctx, tx, `DELETE FROM credentials WHERE owner = $1`, user.id); err != nil {
			return err
		}
		_, err := store.Exec(ctx, tx, `DELETE FROM users WHERE id = $1`, user.id)
		return err
	})
}

// inTurn runs a transaction while no other writes to the users. Else two admins could remove each other.
func (a *Accounts) inTurn(ctx context.Context, work func(*sql.Tx) error) error {
	return a.db.Transact(ctx, func(tx *sql.Tx) error {
		if a.db.IsShared() {
			if _, err := tx.ExecContext(ctx, `LOCK TABLE users IN EXCLUSIVE MODE`); err != nil {
				return err
			}
		}
		return work(tx)
	})
}

func (a *Accounts) change(ctx context.Context, name string, work func(*sql.Tx, User) error) error {
	return a.inTurn(ctx, func(tx *sql.Tx) error {
		user, err := findUser(ctx, tx, name)
		if err != nil {
			return err
		}
		return work(tx, user)
	})
}

func spareLastAdmin(ctx context.Context, tx *sql.Tx, user User) error {
	others, err := store.Column[int64](ctx, tx, `SELECT id FROM users WHERE role = $1 AND id <> $2`, Admin, user.id)
	if err == nil && user.Role == Admin && len(others) == 0 {
		return fault.Usagef("%s %w; make another first", user.Name, ErrLastAdmin)
	}
	return err
}
