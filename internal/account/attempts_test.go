package account_test

import (
	"errors"
	"fmt"
	"net/netip"
	"testing"
	"time"

	"github.com/millrace/millrace/internal/account"
	"github.com/millrace/millrace/internal/store"
)

func withAdmin(t *testing.T) *pair {
	p := openPair(t, store.Local(t.TempDir()))
	p.add("admin", account.Admin)
	return p
}

// try gives how long the server says to wait, which is zero if it has looked at the password.
func (p *pair) try(name, password, from string) time.Duration {
	_, err := p.one.WithPassword(p.Context(), name, password, netip.MustParseAddr(from))
	limit, _ := errors.AsType[account.TooManyAttempts](err)
	return limit.Wait
}

func TestGuessesAreLimitedWhicheverWayTheyAreSpread(t *testing.T) {
	for name, c := range map[string]struct {
		name, from string
		want       int
	}{
		"one name from one address":    {"admin%.0s", "192.0.2.9%.0s", 5},
		"a name that is no user's":     {"nobody%.0s", "192.0.2.9%.0s", 5},
		"one name from an IPv6 subnet": {"admin%.0s", "2001:db8::%s", 5},
		"many names from one address":  {"user%s", "192.0.2.9%.0s", 20},
		"one name from many addresses": {"admin%.0s", "192.0.2.%s", 50},
	} {
		t.Run(name, func(t *testing.T) {
			p := withAdmin(t)
			looked := p.together(80, func(i int, _ *account.Accounts) bool {
				n := fmt.Sprint(i)
				return p.try(fmt.Sprintf(c.name, n), "guess"+n, fmt.Sprintf(c.from, n)) == 0
			})
			if looked != c.want {
				t.Errorf("%d guesses were looked at, want %d", looked, c.want)
			}
		})
	}
}

func TestAStrangerCannotLockTheAdminOut(t *testing.T) {
	p := withAdmin(t)
	must(p.one.WithPassword(p.Context(), "admin", password, home))
	p.pass(time.Hour)
	for i := range 100 {
		p.try("admin", "guess", fmt.Sprint("198.51.100.", i))
		p.try(fmt.Sprint("user", i), "guess", home.String())
	}
	p.is(errOf(p.one.WithPassword(p.Context(), "admin", password, home)), nil)

	wait := p.try("admin", password, "203.0.113.1")
	if wait == 0 || wait > 10*time.Second {
		t.Fatalf("a new address must wait %s", wait)
	}
	p.pass(wait)
	p.is(errOf(p.one.WithPassword(p.Context(), "admin", password, netip.MustParseAddr("203.0.113.1"))), nil)
}

func TestRightPasswordsAreNotCountedAndDoNotSlipPastTheLimit(t *testing.T) {
	p := withAdmin(t)
	if passed := p.together(100, func(int, *account.Accounts) bool {
		return errOf(p.one.WithPassword(p.Context(), "admin", password, home)) == nil
	}); passed != 100 {
		t.Errorf("%d of 100 passed", passed)
	}
	for i := range 5 {
		if p.try("admin", password, home.String())+p.try("admin", "guess", home.String()) != 0 {
			t.Fatalf("limited after %d failures", i)
		}
	}
	if p.try("admin", password, home.String()) == 0 {
		t.Error("a password that was verified before can be guessed without limit")
	}
}
