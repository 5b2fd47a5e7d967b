package agent

import (
	"strings"
	"testing"

	"github.com/millrace/millrace/internal/fleet"
	"github.com/millrace/millrace/internal/launch"
)

func TestTheSieveKeepsTheCauseAndHidesValues(t *testing.T) {
	s := newSieve(fleet.Command{Definition: fleet.Definition{File: "shop.sync.yaml", Texts: launch.Texts{
		"millrace.yaml": []byte("connections: {shop: 'postgres://reader:${secret.shop_key}@db.example.com:5433/shop'}"),
	}}}, strings.NewReplacer("table", "***").Replace)
	s.learn("public.orders")
	for message, want := range map[string]string{
		`password authentication failed for user "reader" (SQLSTATE 28P01)`: "",
		`dial tcp db.example.com:5433: connect: connection refused`:         "",
		`secret shop_key is not set: put it in MILLRACE_SECRET_SHOP_KEY`:    "",
		`the source's log is full; trying again in 1.6s`:                    "",
		`public.orders: could not convert 'not set' to INT32`:               `public.orders: could not convert '…' to INT32`,
		`duplicate key "id: \"4\" is gone" violates`:                        `duplicate key "…" violates`,
		`Failing row contains (4111, Zoë, zoe@mail.test, -12.50, 東京).`:      `Failing row contains (…).`,
		`value 'O''Brien' is too long`:                                      `value '…''…' is too long`,
		`no row for zoe@mail.test, or -12.50: check`:                        `no row for …, or …: check`,
		`value "unclosed 4111`:                                              `value "… …`,
		`the secret is table`:                                               `the secret is ***`,
	} {
		if want == "" {
			want = message
		}
		if got := s.text(message); got != want {
			t.Errorf("got  %s\nwant %s", got, want)
		}
	}
}
