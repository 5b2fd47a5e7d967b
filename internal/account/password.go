package account

import (
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"unicode/utf8"

	"golang.org/x/crypto/bcrypt"

	"github.com/millrace/millrace/internal/fault"
)

const (
	defaultCost      = 11
	shortestPassword = 8
)

// CheckPassword says why a password may not be set.
func CheckPassword(password string) error {
	switch {
	case utf8.RuneCountInString(password) < shortestPassword:
		return fault.Usagef("a password needs %d characters or more", shortestPassword)
	case IsToken(password):
		return fault.Usagef("a password cannot start with %s, as API tokens do", tokenPrefix)
	}
	return nil
}

// hasher uses bcrypt, which needs 4 kB for a hash. It takes at most half of the
// processors, so that a flood of logins leaves the rest to the runs.
type hasher struct {
	cost  int
	turns chan struct{}
}

func (h *hasher) inTurn(ctx context.Context, work func() error) error {
	select {
	case h.turns <- struct{}{}:
		defer func() { <-h.turns }()
		return work()
	case <-ctx.Done():
		return ctx.Err()
	}
}

// condense makes all of a long password count: bcrypt reads only 72 bytes.
func condense(password string) []byte {
	mac := hmac.New(sha256.New, []byte("millrace password"))
	mac.Write([]byte(password))
	return base64.RawStdEncoding.AppendEncode(nil, mac.Sum(nil))
}

func (h *hasher) hash(ctx context.Context, password string) (string, error) {
	var hash []byte
	err := h.inTurn(ctx, func() (err error) {
		hash, err = bcrypt.GenerateFromPassword(condense(password), h.cost)
		return err
	})
	return string(hash), err
}

var errWrongPassword = fmt.Errorf("%w: the name or the password is wrong", ErrDenied)

// verify takes as long without a hash as with one, so its time does not tell who is a user.
func (h *hasher) verify(ctx context.Context, hash, password string) error {
	if hash == "" {
		if _, err := h.hash(ctx, password); err != nil {
			return err
		}
		return errWrongPassword
	}
	err := h.inTurn(ctx, func() error { return bcrypt.CompareHashAndPassword([]byte(hash), condense(password)) })
	if errors.Is(err, bcrypt.ErrMismatchedHashAndPassword) {
		return errWrongPassword
	}
	return err
}
