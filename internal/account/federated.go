package account

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"regexp"
	"strings"

	"github.com/millrace/millrace/internal/store"
)

// Identity is someone for whom an OIDC provider has vouched.
type Identity struct {
	// Issuer and Subject are who it is. Name and Email are only labels, which their bearer may have chosen.
	Issuer, Subject string
	Name, Email     string
	Role            Role
	// Governed has Role replace the user's at each sign-in. Else it is only the first one.
	Governed bool
}

var notInName = regexp.MustCompile(`^[^a-z0-9]+|[^a-z0-9._@+-]+`)

// WithIdentity signs in the user of an identity, who is made at the first time. It is never a user who has a password.
func (a *Accounts) WithIdentity(ctx context.Context, id Identity) (Caller, error) {
	if id.Issuer == "" || id.Subject == "" || !id.Role.Covers(Viewer) {
		return Caller{}, errors.New("an identity needs an issuer, a subject and a role")
	}
	caller := Caller{Via: ByOIDC}
	err := a.inTurn(ctx, func(tx *sql.Tx) error {
		email := a.clip(id.Email, 300)
		known, err := store.Exec(ctx, tx, `UPDATE users SET email = $3, role = CASE WHEN $4 THEN $5 ELSE role END WHERE issuer = $1 AND subject = $2`,
			id.Issuer, id.Subject, email, id.Governed, id.Role)
		if err == nil && known == 0 {
			var name string
			if name, err = freeName(ctx, tx, id); err == nil {
				_, err = store.Exec(ctx, tx, `INSERT INTO users (name, role, issuer, subject, email, created) VALUES ($1, $2, $3, $4, $5, $6)`,
					name, id.Role, id.Issuer, id.Subject, email, a.now().UnixMicro())
			}
		}
		if err != nil {
			return err
		}
		return tx.QueryRowContext(ctx, `SELECT `+userColumns+` FROM users u WHERE issuer = $1 AND subject = $2`, id.Issuer, id.Subject).Scan(caller.targets()...)
	})
	return caller, err
}

// freeName adds a suffix to a name that is taken, or that a server may need for its first admin.
func freeName(ctx context.Context, tx *sql.Tx, id Identity) (string, error) {
	name := cmp.Or(notInName.ReplaceAllString(strings.ToLower(cmp.Or(id.Name, id.Email)), ""), "user")
	name = name[:min(len(name), 80)]
	if _, err := findUser(ctx, tx, name); errors.Is(err, ErrNotFound) && name != FirstAdmin {
		return name, nil
	} else if err != nil && !errors.Is(err, ErrNotFound) {
		return "", err
	}
	return name + "-" + Digest(id.Issuer + " " + id.Subject)[:8], nil
}
