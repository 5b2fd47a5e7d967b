package account_test

import (
	"errors"
	"fmt"
	"net/netip"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/crypto/bcrypt"

	"github.com/millrace/millrace/internal/account"
	"github.com/millrace/millrace/internal/endpoint"
	"github.com/millrace/millrace/internal/store"
	"github.com/millrace/millrace/internal/testserver"
)

const password = "correct horse"

var home = netip.MustParseAddr("192.0.2.1")

// pair is one store as two servers have it, on a clock that the test moves.
type pair struct {
	*testing.T
	one, other *account.Accounts
	db         *store.DB
	elapsed    atomic.Int64
}

func (p *pair) now() time.Time { return time.Unix(1_800_000_000, p.elapsed.Load()) }

func (p *pair) pass(d time.Duration) { p.elapsed.Add(int64(d)) }

func openPair(t *testing.T, at endpoint.Endpoint) *pair {
	p := &pair{T: t}
	for _, accounts := range []**account.Accounts{&p.one, &p.other} {
		db, err := store.Open(t.Context(), at)
		p.is(err, nil)
		t.Cleanup(func() { p.is(db.Close(), nil) })
		p.db, *accounts = db, account.New(db, account.Options{Now: p.now, Cost: bcrypt.MinCost})
	}
	return p
}

func onBothStores(t *testing.T, test func(*pair)) {
	t.Run("sqlite", func(t *testing.T) { test(openPair(t, store.Local(t.TempDir()))) })
	t.Run("postgres", func(t *testing.T) {
		at, err := endpoint.Parse(testserver.Postgres(t).URL, "")
		if err != nil {
			t.Fatal(err)
		}
		test(openPair(t, at))
	})
}

func (p *pair) is(err, want error) {
	p.Helper()
	if !errors.Is(err, want) {
		p.Fatalf("want %v, got %v", want, err)
	}
}

func errOf[T any](_ T, err error) error { return err }

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func (p *pair) add(name string, role account.Role) account.User {
	return must(p.one.Add(p.Context(), name, password, role))
}

// together gives how many of some calls, half on each server, report true.
func (p *pair) together(n int, call func(i int, accounts *account.Accounts) bool) int {
	var calls sync.WaitGroup
	var count atomic.Int64
	for i := range n {
		calls.Go(func() {
			if call(i, []*account.Accounts{p.one, p.other}[i%2]) {
				count.Add(1)
			}
		})
	}
	calls.Wait()
	return int(count.Load())
}

func TestServersThatStartTogetherMakeOneAdmin(t *testing.T) {
	onBothStores(t, func(p *pair) {
		var winner atomic.Value
		made := p.together(8, func(i int, accounts *account.Accounts) bool {
			made := must(accounts.EnsureAdmin(p.Context(), fmt.Sprint(password, i)))
			if made {
				winner.Store(fmt.Sprint(password, i))
			}
			return made
		})
		if caller := must(p.one.WithPassword(p.Context(), "Admin", winner.Load().(string), home)); made != 1 || caller.Role != account.Admin {
			p.Errorf("%d were made: %+v", made, caller)
		}
		p.add("ana", account.Admin)
		p.is(p.one.Remove(p.Context(), "admin"), nil)
		if must(p.other.EnsureAdmin(p.Context(), password)) {
			p.Error("a removed admin came back")
		}
	})
}

func TestTheLastAdminStays(t *testing.T) {
	onBothStores(t, func(p *pair) {
		for i := range 8 {
			p.add(fmt.Sprint("admin", i), account.Admin)
		}
		spared := p.together(8, func(i int, accounts *account.Accounts) bool {
			if i < 4 {
				return errors.Is(accounts.Remove(p.Context(), fmt.Sprint("admin", i)), account.ErrLastAdmin)
			}
			return errors.Is(errOf(accounts.Change(p.Context(), fmt.Sprint("admin", i), account.Editor, nil)), account.ErrLastAdmin)
		})
		if left := must(store.Column[string](p.Context(), p.db.Reader, `SELECT name FROM users WHERE role = 'admin'`)); spared != 1 || len(left) != 1 {
			p.Errorf("%d were spared, and %v are left", spared, left)
		}
	})
}

func TestWrongUsersAreRefused(t *testing.T) {
	onBothStores(t, func(p *pair) {
		p.add("Ana", account.Viewer)
		for _, c := range []struct{ name, password, role, want string }{
			{"ANA", password, "viewer", "already exists"}, {"a:b", password, "viewer", "a user's name"}, {"аna", password, "viewer", "a user's name"},
			{"bo", "short", "viewer", "8 characters"}, {"bo", "mrt_looks_like_a_token", "viewer", "cannot start"}, {"bo", password, "root", "not a role"},
		} {
			if _, err := p.other.Add(p.Context(), c.name, c.password, account.Role(c.role)); err == nil || !strings.Contains(err.Error(), c.want) {
				p.Errorf("%+v gave %v", c, err)
			}
		}
		p.is(errOf(p.one.WithPassword(p.Context(), "a\x00\xff", password, home)), account.ErrDenied)

		long := strings.Repeat("x", 100)
		must(p.one.Add(p.Context(), "long", long+"a", account.Viewer))
		p.is(errOf(p.one.WithPassword(p.Context(), "long", long+"b", home)), account.ErrDenied)
		p.is(errOf(p.one.WithPassword(p.Context(), "long", long+"a", home)), nil)
	})
}

func TestAChangeAtOneServerHoldsAtOnceAtAnother(t *testing.T) {
	onBothStores(t, func(p *pair) {
		ctx, ana := p.Context(), p.add("ana", account.Editor)
		session, token := must(p.one.StartSession(ctx, ana)), must(p.one.NewToken(ctx, account.Token{Name: "ci", User: "ana", Role: account.Runner}))
		first := must(p.one.WithPassword(ctx, "ana", password, home))
		expect := func(want string) {
			p.Helper()
			show := func(c account.Caller, err error) string {
				if errors.Is(err, account.ErrDenied) {
					return "denied"
				}
				return string(must(c, err).Role)
			}
			got := []string{show(p.one.WithPassword(ctx, "ana", password, home)), show(p.one.Recheck(ctx, first)), show(p.one.WithSession(ctx, session)), show(p.one.WithToken(ctx, token.Text))}
			if strings.Join(got, " ") != want {
				p.Errorf("want %s, got %s", want, got)
			}
		}
		expect("editor editor editor runner")
		must(p.other.Change(ctx, "ana", account.Viewer, nil))
		expect("viewer viewer viewer viewer")
		must(p.other.Change(ctx, "ana", account.Editor, new("another password")))
		expect("denied denied denied runner")
		p.is(errOf(p.one.StartSession(ctx, ana)), account.ErrDenied) // a login that was under way
		p.is(p.other.Remove(ctx, "ana"), nil)
		must(p.other.Add(ctx, "ana", "a namesake's password", account.Admin))
		expect("denied denied denied denied")
	})
}

func TestCredentialsExpireAndStandOnlyForTheirKind(t *testing.T) {
	onBothStores(t, func(p *pair) {
		ctx, ana := p.Context(), p.add("ana", account.Runner)
		session, link, late := must(p.one.StartSession(ctx, ana)), must(p.one.NewLink(ctx, "ana")), must(p.one.NewLink(ctx, "ana"))
		token := must(p.one.NewToken(ctx, account.Token{Name: "ci", User: "ana", Expires: p.now().Add(24 * time.Hour)}))
		stored := must(store.Column[string](ctx, p.db.Reader, `SELECT password FROM users UNION ALL SELECT digest || name FROM credentials`))
		for _, text := range []string{password, session, link, token.Text[4:]} {
			if strings.Contains(fmt.Sprint(stored), text) {
				p.Errorf("%s is stored", text)
			}
		}
		p.is(errOf(p.one.WithToken(ctx, session)), account.ErrDenied)
		p.is(errOf(p.one.WithSession(ctx, link)), account.ErrDenied)
		p.is(errOf(p.one.WithLink(ctx, token.Text)), account.ErrDenied)
		if used := p.together(8, func(_ int, a *account.Accounts) bool { return errOf(a.WithLink(ctx, link)) == nil }); used != 1 {
			p.Errorf("the link was used %d times", used)
		}
		p.pass(10 * time.Minute)
		p.is(errOf(p.one.WithLink(ctx, late)), account.ErrDenied)
		p.is(p.one.Tidy(ctx), nil)
		p.is(errOf(p.one.WithSession(ctx, session)), nil)
		p.pass(12 * time.Hour)
		p.is(errOf(p.one.WithSession(ctx, session)), account.ErrDenied)
		p.is(errOf(p.one.WithToken(ctx, token.Text)), nil)
		if listed := must(p.other.Tokens(ctx, "")); len(listed) != 1 || !listed[0].LastUsed.Equal(p.now()) || listed[0].Role != account.Runner {
			p.Errorf("got %+v", listed)
		}
		p.pass(12 * time.Hour)
		p.is(errOf(p.one.WithToken(ctx, token.Text)), account.ErrDenied)

		for _, wrong := range []account.Token{{Name: "x", User: "ana", Role: account.Editor}, {User: "ana"}, {Name: "a\nb", User: "ana"}, {Name: "x", User: "ana", Expires: p.now()}} {
			if errOf(p.one.NewToken(ctx, wrong)) == nil {
				p.Errorf("%+v was made", wrong)
			}
		}
		p.is(errOf(p.one.Revoke(ctx, token.ID, "bo")), account.ErrNotFound)
		p.is(errOf(p.one.Revoke(ctx, token.ID, "ana")), nil)
	})
}

func TestAnIdentityNeverBecomesAnotherUser(t *testing.T) {
	onBothStores(t, func(p *pair) {
		ctx := p.Context()
		p.add("ana", account.Admin)
		names := map[string]bool{"ana": true, "admin": true}
		for _, id := range []account.Identity{{Subject: "1", Name: "Ana"}, {Subject: "2", Name: "ana"}, {Subject: "3", Name: "admin"}, {Subject: "4", Name: "李"}} {
			id.Issuer, id.Role = "https://id.example.com", account.Viewer
			caller := must(p.one.WithIdentity(ctx, id))
			if names[caller.Name] || caller.Role != account.Viewer {
				p.Errorf("%+v became %+v", id, caller)
			}
			names[caller.Name] = true
			p.is(errOf(p.one.WithPassword(ctx, caller.Name, "", home)), account.ErrDenied)
			if errOf(p.one.Change(ctx, caller.Name, "", new(password))) == nil {
				p.Errorf("%s got a password", caller.Name)
			}
			id.Name, id.Role, id.Governed = "renamed", account.Editor, id.Subject == "1"
			if again := must(p.other.WithIdentity(ctx, id)); again.Name != caller.Name || (again.Role == account.Editor) != id.Governed {
				p.Errorf("%+v became %+v", id, again)
			}
		}
	})
}

func TestTheAuditLogForgetsOnlyStrangers(t *testing.T) {
	onBothStores(t, func(p *pair) {
		ctx := p.Context()
		for _, e := range []account.AuditEntry{{User: "ana", Outcome: account.Refused}, {Outcome: account.Refused}, {Outcome: account.Done, Target: "\x00\xff" + strings.Repeat("é", 9999)}} {
			p.is(p.one.Record(ctx, e), nil)
		}
		if got := must(p.other.Audit(ctx, account.AuditFilter{Outcome: account.Refused, Before: 2}, 9)); len(got) != 1 || got[0].User != "ana" {
			p.Errorf("got %+v", got)
		}
		p.pass(31 * 24 * time.Hour)
		p.is(p.one.Tidy(ctx), nil)
		if got := must(p.other.Audit(ctx, account.AuditFilter{}, 9)); len(got) != 2 || len(got[0].Target) > 400 || got[1].User != "ana" {
			p.Errorf("got %+v", got)
		}
	})
}
