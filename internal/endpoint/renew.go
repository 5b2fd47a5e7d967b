package endpoint

import (
	"context"
	"fmt"
	"net/url"
	"sync"

	"github.com/millrace/millrace/internal/fault"
)

type renewal func(context.Context) (Endpoint, error)

// RenewedBy returns an endpoint whose secrets resolve can read again. With nil,
// it stays as it is, which is for whoever gives it another login.
func (e Endpoint) RenewedBy(resolve func(context.Context) (Endpoint, error)) Endpoint {
	if e.renew = nil; resolve != nil {
		e.renew = new(renewal(resolve))
	}
	return e
}

// IsRenewable reports whether Afresh may give anything new.
func (e Endpoint) IsRenewable() bool { return e.renew != nil }

// Afresh returns the endpoint with its secrets as they are now. Settings that
// were added after it was resolved are kept.
func (e Endpoint) Afresh(ctx context.Context) (Endpoint, error) {
	if e.renew == nil {
		return e, nil
	}
	fresh, err := (*e.renew)(ctx)
	switch {
	case err != nil && fault.IsTransient(err):
		return e, err
	case err != nil: // as it may be in the middle of a rotation
		return e, fault.Stale(err)
	case fresh.Scheme != e.Scheme:
		return e, fault.Usagef("the URL of %s has been changed to a %s one; start the command again", e, fresh.Scheme)
	}
	if fresh.renew = e.renew; fresh.Settings == nil {
		fresh.Settings = e.Settings
	}
	return fresh, nil
}

// Refused classes the error of a login that the server has refused.
func (e Endpoint) Refused(err error) error {
	if e.renew == nil {
		return err
	}
	return fault.Stale(err)
}

// Logins follows the rotations of a server's password, for a connector that
// opens connections long after its first. It is safe for concurrent use.
type Logins struct {
	mu sync.Mutex
	at Endpoint
}

// Logins starts with the endpoint's own.
func (e Endpoint) Logins() *Logins { return &Logins{at: e} }

// Try calls login with the latest user and password of the URL. If login says
// that they were refused and the secrets now give others, it tries those.
func (l *Logins) Try(ctx context.Context, login func(*url.Userinfo) (refused bool, _ error)) error {
	l.mu.Lock()
	at := l.at
	l.mu.Unlock()
	refused, err := login(at.URL.User)
	if !refused {
		return err
	}
	fresh, unread := at.Afresh(ctx)
	if unread != nil {
		return fmt.Errorf("%s; and %w", err.Error(), unread)
	}
	// Another server's password is not for this one, and needs a new start.
	if fresh.String() != at.String() || fresh.URL.RawQuery != at.URL.RawQuery || fresh.URL.User.String() == at.URL.User.String() {
		return at.Refused(err)
	}
	l.mu.Lock()
	l.at = fresh
	l.mu.Unlock()
	if refused, err = login(fresh.URL.User); refused {
		return at.Refused(err)
	}
	return err
}
