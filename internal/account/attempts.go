package account

import (
	"context"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"net/netip"
	"strings"
	"sync"
	"time"
)

// An origin is a name tried from an address.
type origin struct {
	name    string
	network netip.Prefix
}

// allowance lets some logins fail at once, and one more after each interval.
type allowance struct {
	burst int
	every time.Duration
}

// Failures count against the origin, against its address and against its name.
// The last two spare an origin that has signed in before, so a stranger elsewhere cannot lock a user out.
var (
	perOrigin  = allowance{5, 30 * time.Second}
	perAddress = allowance{20, 5 * time.Second}
	perName    = allowance{50, 5 * time.Second}
)

const (
	// verifiedFor is how long a right password is known without bcrypt, for clients that send it with each request.
	verifiedFor = 5 * time.Minute
	familiarFor = 30 * 24 * time.Hour
)

// TooManyAttempts says that a password was not looked at.
type TooManyAttempts struct{ Wait time.Duration }

func (e TooManyAttempts) Error() string {
	return fmt.Sprintf("too many logins have failed; try again in %s", e.Wait)
}

// attempts is what a process remembers of logins by password.
type attempts struct {
	key []byte // of the proofs

	mu sync.Mutex
	// forgiven says when all failures of an origin, or of one of its halves, no longer count.
	forgiven map[origin]time.Time
	passed   map[origin]pass
	// busy makes an origin's attempts take turns, so that a burst of guesses is counted one by one.
	busy  map[origin]chan struct{}
	swept time.Time
}

// pass is an origin's last good login. Its proof covers the stored hash, and so ends with a change of password.
type pass struct {
	at    time.Time
	proof []byte
}

func newAttempts() *attempts {
	return &attempts{key: []byte(rand.Text()), forgiven: map[origin]time.Time{}, passed: map[origin]pass{}, busy: map[origin]chan struct{}{}}
}

// WithPassword signs in by a password. With ErrDenied or TooManyAttempts, the caller has only a Name, if that is a user's.
func (a *Accounts) WithPassword(ctx context.Context, name, password string, from netip.Addr) (Caller, error) {
	o := originOf(name, from)
	leave, err := a.attempts.enter(ctx, o)
	if err != nil {
		return Caller{}, err
	}
	defer leave()
	user, err := a.User(ctx, name)
	if err != nil && !errors.Is(err, ErrNotFound) {
		return Caller{}, err
	}
	claimed := Caller{User: User{Name: user.Name}, Via: ByPassword}
	mac := hmac.New(sha256.New, a.attempts.key)
	mac.Write([]byte(user.hash + "\x00" + password))
	proof := mac.Sum(nil)
	known, err := a.attempts.admit(o, proof, a.now())
	if err == nil && !known {
		if err = a.hasher.verify(ctx, user.hash, password); err == nil {
			a.attempts.pass(o, proof, a.now())
		}
	}
	if err != nil {
		return claimed, err
	}
	return Caller{User: user, Via: ByPassword}, nil
}

func originOf(name string, from netip.Addr) origin {
	bits := 64 // one IPv6 client has a whole network
	if from = from.Unmap(); from.Is4() {
		bits = 32
	}
	network, _ := from.Prefix(bits) // the bits fit
	if name = strings.ToLower(name); !userName.MatchString(name) {
		name = "?"
	}
	return origin{name, network}
}

func (t *attempts) enter(ctx context.Context, o origin) (leave func(), err error) {
	for {
		t.mu.Lock()
		other, taken := t.busy[o]
		if !taken {
			mine := make(chan struct{})
			t.busy[o] = mine
			t.mu.Unlock()
			return func() {
				t.mu.Lock()
				defer t.mu.Unlock()
				delete(t.busy, o)
				close(mine)
			}, nil
		}
		t.mu.Unlock()
		select {
		case <-other:
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

func (t *attempts) limits(o origin) map[origin]allowance {
	if _, familiar := t.passed[o]; familiar {
		return map[origin]allowance{o: perOrigin}
	}
	return map[origin]allowance{{network: o.network}: perAddress, {name: o.name}: perName, o: perOrigin}
}

// admit reports whether a proof is known to be right. If not, it counts a failure ahead, for pass to take back.
func (t *attempts) admit(o origin, proof []byte, now time.Time) (known bool, _ error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if now.Sub(t.swept) > time.Minute {
		t.swept = now
		maps.DeleteFunc(t.forgiven, func(_ origin, at time.Time) bool { return at.Before(now) })
		maps.DeleteFunc(t.passed, func(_ origin, p pass) bool { return now.Sub(p.at) > familiarFor })
	}
	var wait time.Duration
	for key, limit := range t.limits(o) {
		wait = max(wait, t.forgiven[key].Sub(now.Add(time.Duration(limit.burst-1)*limit.every)))
	}
	if wait > 0 { // before the proof, or guesses could be tried against that without limit
		return false, TooManyAttempts{wait.Truncate(time.Second) + time.Second}
	}
	if last := t.passed[o]; now.Sub(last.at) < verifiedFor && hmac.Equal(last.proof, proof) {
		return true, nil
	}
	for key, limit := range t.limits(o) {
		t.forgiven[key] = now.Add(max(t.forgiven[key].Sub(now), 0) + limit.every)
	}
	return false, nil
}

func (t *attempts) pass(o origin, proof []byte, now time.Time) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for key, limit := range t.limits(o) {
		t.forgiven[key] = t.forgiven[key].Add(-limit.every)
	}
	t.passed[o] = pass{now, proof}
}
