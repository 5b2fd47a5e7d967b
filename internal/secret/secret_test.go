package secret_test

import (
	"encoding/json"
	"fmt"
	"net/url"
	"strings"
	"testing"

	"github.com/millrace/millrace/internal/fault"
	"github.com/millrace/millrace/internal/secret"
)

func storeWith(value string) *secret.Store {
	return secret.NewStore(func(name string) (string, bool) { return value, name == "MILLRACE_SECRET_SHOP_KEY" })
}

func TestValueNeverPrints(t *testing.T) {
	value, err := storeWith("hunter2").Get("shop-key")
	if err != nil || value.Reveal() != "hunter2" {
		t.Fatalf("got %q, %v", value.Reveal(), err)
	}
	encoded, _ := json.Marshal(value)
	printed := fmt.Sprintf("%v %#v %q %x %+v %s", value, value, value, value, struct{ hidden secret.Value }{value}, encoded)
	if strings.Contains(printed, "hunter2") {
		t.Error(printed)
	}
}

func TestAnyPasswordSurvivesInURL(t *testing.T) {
	for _, password := range []string{"p@ss/w:rd?#", "a b+c%20&d=", `O'Brien"\`, "${secret.other}", "pässwörd"} {
		store := storeWith(password)
		text, err := store.ExpandURL("postgres://reader:${secret.shop_key}@host/db?x=${secret.shop_key}")
		if err != nil {
			t.Fatal(err)
		}
		u, err := url.Parse(text)
		if err != nil {
			t.Fatal(err)
		}
		if got, _ := u.User.Password(); got != password || u.Query().Get("x") != password || u.Host != "host" {
			t.Errorf("%q became %s", password, text)
		}
		want := `postgres://reader:***@host/db?x=*** *** "***"`
		if got := store.Redact(fmt.Sprintf("%s %s %q", text, password, password)); got != want {
			t.Errorf("%q redacts as %s", password, got)
		}
	}
}

func TestSecretMayBeTheWholeURL(t *testing.T) {
	const whole = "postgres://reader:hunter2@host/db"
	store := storeWith(whole)
	if got, err := store.ExpandURL("${secret.shop_key}"); err != nil || got != whole {
		t.Errorf("got %q, %v", got, err)
	}
	if got := store.Redact("bad hunter2"); got != "bad ***" {
		t.Error(got)
	}
}

func TestMistakesNameTheFix(t *testing.T) {
	for text, want := range map[string]string{
		"x://u:${secret.other}@h": "MILLRACE_SECRET_OTHER",
		"x://u:${PASSWORD}@h":     "${secret.NAME}",
	} {
		if _, err := storeWith("").ExpandURL(text); !fault.IsUsage(err) || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v", text, err)
		}
	}
}

func TestRedact(t *testing.T) {
	for _, c := range []struct{ url, text, want string }{
		{"", `bad "mysql://u:a/b@c@h/db" here`, `bad "mysql://u:***@h/db" here`},
		{"", "host=h password=abc user=u", "host=h password=*** user=u"},
		{"", "write x://USER:PASSWORD@HOST:PORT/DB", "write x://USER:PASSWORD@HOST:PORT/DB"},
		{"--frm=x://u:two words@h", "two words", "***"},
		{"x:/u:hunter2@h", "open x:/u:hunter2@h", "open x:/u:***@h"},
		{"u:hunter2@h/db", "open u:hunter2@h/db", "open u:***@h/db"},
		{"x://u:a%2Fbcd@h?sslpassword=other", "a/bcd other", "*** ***"},
		{"x://u:pw@h", "pw upward", "*** upward"},
		{"x://user@h:1/db", "user at h:1", "user at h:1"},
		{"postgres://postgres:postgres@h", "postgres://postgres:postgres@h", "postgres://postgres:***@h"},
	} {
		var r secret.Redactor
		r.AddURL(c.url)
		if got := r.Redact(c.text); got != c.want {
			t.Errorf("knowing %q: got %q, want %q", c.url, got, c.want)
		}
	}
}

func TestWithoutPassword(t *testing.T) {
	for text, want := range map[string]string{
		"x://u:p@ss@h:1/db?a=1":         "x://u@h:1/db?a=1",
		"x://h/db?password=p&a=1":       "x://h/db?a=1",
		"x://h/db?a=1&password=p":       "x://h/db?a=1",
		"x://u:${secret.p}@h/db":        "x://u:${secret.p}@h/db",
		"x://u@h:1/db":                  "x://u@h:1/db",
		"duckdb:/home/me@work/w.duckdb": "duckdb:/home/me@work/w.duckdb",
	} {
		if got := secret.WithoutPassword(text); got != want {
			t.Errorf("%s: got %s", text, got)
		}
	}
}
