package server

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/millrace/millrace/internal/account"
)

// Note adds to what the audit log says of a request, beside its route and path. Bodies are never written by themselves.
func Note(ctx context.Context, format string, args ...any) {
	x := exchangeOf(ctx)
	x.notes = append(x.notes, fmt.Sprintf(format, args...))
}

// audit writes the request's entry, if it is to have one and has none yet.
func (x *exchange) audit(status int) {
	if x.audited {
		return
	}
	x.audited = true
	s, r := x.server, x.request
	entry := account.AuditEntry{
		User: x.caller.Name, Via: strings.TrimSpace(string(x.caller.Via) + " " + x.caller.TokenName), Address: x.from.String(),
		Action: cmp.Or(x.route.ID, "request"), Outcome: account.Done,
	}
	reads := r.Method == http.MethodGet || r.Method == http.MethodHead || x.route.ChangesNothing
	switch {
	case slices.Contains([]int{http.StatusUnauthorized, http.StatusForbidden, http.StatusTooManyRequests}, status):
		entry.Outcome = account.Refused
	case !x.signedIn, reads && len(x.notes) == 0: // a GET with a note has changed something, as a sign-in link does
		return
	case status >= http.StatusBadRequest:
		entry.Outcome = account.Failed
	}
	// Guesses at a user's password are bounded by the limit on logins, and are all written.
	if !x.signedIn && (entry.User == "" || status == http.StatusTooManyRequests) {
		skipped, fits := s.strangers.take(time.Now())
		if !fits {
			return
		} else if skipped > 0 {
			x.notes = append(x.notes, fmt.Sprintf("%d refusals before this one were not written", skipped))
		}
	}
	if x.failure != "" {
		x.notes = append(x.notes, x.failure)
	}
	entry.Target, entry.Detail = s.Redact(r.URL.Path), s.Redact(strings.Join(x.notes, "; "))
	ctx, cancel := context.WithTimeout(context.WithoutCancel(r.Context()), 10*time.Second)
	defer cancel()
	if err := s.Accounts.Record(ctx, entry); err != nil {
		s.Log.Error("cannot write the audit log", "error", err, "user", entry.User, "address", entry.Address, "action", entry.Action, "target", entry.Target, "outcome", entry.Outcome)
	}
}

// strangersPerMinute keeps those who have no login from filling the store with refusals.
const strangersPerMinute = 120

type strangers struct {
	mu               sync.Mutex
	minute           time.Time
	written, skipped int
}

// take reports whether one more entry fits, and if so how many did not since the last.
func (s *strangers) take(now time.Time) (skipped int, fits bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if now.Sub(s.minute) >= time.Minute {
		s.minute, s.written = now, 0
	}
	if s.written == strangersPerMinute {
		s.skipped++
		return 0, false
	}
	s.written++
	skipped, s.skipped = s.skipped, 0
	return skipped, true
}
