package secret_test

import (
	"context"
	"encoding/json"
	"errors"
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/millrace/millrace/internal/fault"
	"github.com/millrace/millrace/internal/secret"
)

// shelf is a Keeper that notes what it is asked.
type shelf struct {
	values map[string]string
	down   error
	asked  []string
}

func (s *shelf) Read(_ context.Context, id string) (string, error) {
	s.asked = append(s.asked, id)
	if text, found := s.values[id]; found || s.down != nil {
		return text, s.down
	}
	return "", secret.ErrMissing
}

func (*shelf) Fix(id string) string { return "shelve " + id }

func over(sources ...*secret.Source) *secret.Store {
	return secret.NewStore(func(name string) (string, bool) { return "from-variable", name == "MILLRACE_SECRET_FIXED" }).Over(sources...)
}

func TestTheSearch(t *testing.T) {
	first := &shelf{values: map[string]string{"fixed": "no", "both": "first", "login": "no", "gone": "no"}}
	second := &shelf{values: map[string]string{
		"app/both": "no", "app/a-b": "second", "db": `{"password": "p\"\u00e9", "port": 12345678901234567890, "none": null}`, "app/plain": "hunter2",
	}}
	store := over(&secret.Source{Keeper: first}, &secret.Source{
		Keeper: second, Title: "the second", Prefix: "app/", Respell: strings.NewReplacer("_", "-"),
		Names: map[string]string{"login": "db#password", "port": "db#port", "none": "db#none", "case": "db#Password", "gone": "absent"},
	})
	for name, want := range map[string]string{
		"fixed": "from-variable", "both": "first", "a_b": "second", "login": `p"é`, "port": "12345678901234567890",
		"none":      `secret none cannot be read from the second: db has no key "none"; check its spelling and case`,
		"case":      `secret case cannot be read from the second: db has no key "Password"; check its spelling and case`,
		"plain#key": "secret plain#key cannot be read from the second: app/plain is no JSON object; leave out #key to take the whole of it",
		"gone":      "secret gone is not set: put it in the environment variable MILLRACE_SECRET_GONE, or shelve absent",
		"x_y":       "secret x_y is not set: put it in the environment variable MILLRACE_SECRET_X_Y, or shelve x_y, or shelve app/x-y",
	} {
		value, err := store.Get(name)
		if got := value.Reveal(); err == nil && got != want || err != nil && (err.Error() != want || !fault.IsUsage(err)) {
			t.Errorf("%s gave %q, %v; want %q", name, got, err, want)
		}
	}
	if slices.Contains(first.asked, "fixed") || slices.Contains(first.asked, "login") || slices.Contains(second.asked, "app/both") {
		t.Errorf("needless questions in %q and %q", first.asked, second.asked)
	}
}

func TestAStoreThatIsDownIsNotPassedOver(t *testing.T) {
	down := &shelf{down: fault.Transient(errors.New("no answer about hunter2"))}
	store := over(&secret.Source{Keeper: down, Title: "the vault", Remote: true}, &secret.Source{Keeper: &shelf{values: map[string]string{"hunter2": "outdated"}}})
	_, err := store.Get("hunter2")
	if failure, ok := errors.AsType[*secret.Error](err); !ok || !fault.IsTransient(err) || failure.Nameless() != "cannot be read from the vault: no answer about NAME" {
		t.Errorf("got %v", err)
	}
	down.down, down.values = nil, map[string]string{"hunter2": "current"}
	if value, err := store.Get("hunter2"); value.Reveal() != "current" {
		t.Errorf("after the outage, got %q, %v", value.Reveal(), err)
	}
}

func TestAfreshReadsOnceAndBothValuesAreRedacted(t *testing.T) {
	const old, current = "old <pass>&$word", "new\x01 pass"
	login := func(user, password string) map[string]string {
		encoded, _ := json.Marshal(map[string]string{"user": user, "password": password})
		return map[string]string{"db": string(encoded)}
	}
	vault := &shelf{values: login("alice", old)}
	store := over(&secret.Source{Keeper: vault, Names: map[string]string{"u": "db#user", "p": "db#password"}})
	expect := func(store *secret.Store, want string, reads int) {
		t.Helper()
		if got, err := store.Expand("${secret.u}:${secret.p}"); got != want || len(vault.asked) != reads {
			t.Errorf("got %q, %v in %d reads; want %q in %d", got, err, len(vault.asked), want, reads)
		}
	}
	expect(store, "alice:"+old, 1)
	vault.values = login("bobby", current)
	expect(store.Afresh(t.Context()), "bobby:"+current, 2)
	for _, password := range []string{old, current} {
		inJSON, _ := json.Marshal(password)
		for _, form := range []string{password, string(inJSON), url.QueryEscape(password), url.UserPassword("u", password).String()} {
			if got := store.Redact(form); strings.Contains(got, "pass") {
				t.Errorf("%q was redacted as %q", form, got)
			}
		}
	}
	if !store.MayChange("x ${secret.p}") || store.MayChange("x ${secret.fixed}") {
		t.Error("only a secret that is in no variable may change")
	}
}
