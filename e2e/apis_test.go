package e2e

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"testing"
	"time"

	"github.com/millrace/millrace/e2e/harness"
	"github.com/millrace/millrace/internal/source/rest/resttest"
	sf "github.com/millrace/millrace/internal/source/salesforce/salesforcetest"
)

// apiSync runs a sync file whose source has no SQL, and so is its own oracle.
type apiSync struct {
	*testing.T
	dir    string
	target *harness.DuckDB
}

func newAPISync(t *testing.T, file string) apiSync {
	s := apiSync{T: t, dir: t.TempDir(), target: harness.NewDuckDB(t)}
	if err := os.WriteFile(filepath.Join(s.dir, "api.sync.yaml"), []byte("to: "+s.target.URL()+"\ninterval: 100ms\n"+file), 0o600); err != nil {
		t.Fatal(err)
	}
	return s
}

func (s apiSync) start(command string, flags ...string) *harness.Process {
	process := harness.Start(s.T, harness.Millrace(s.dir, append([]string{command, "api.sync.yaml"}, flags...)...))
	s.target.WrittenBy(process)
	return process
}

func (s apiSync) compare(query string, want []string) error {
	rows, err := s.target.Query(query)
	if got := slices.Concat(rows...); err == nil && !slices.Equal(got, want) {
		return fmt.Errorf("%s:\ngot  %q\nwant %q", query, got, want)
	}
	return err
}

func (s apiSync) compareWith(shop *resttest.Shop) error {
	orders, items := shop.Rows()
	if err := s.compare("SELECT concat_ws(',', id, total, ship_city) FROM orders ORDER BY id", orders); err != nil {
		return err
	}
	return s.compare("SELECT concat_ws(',', _mr_parent_id, _mr_index, sku) FROM orders__items ORDER BY _mr_parent_id, _mr_index", items)
}

func shopSync(t *testing.T, shop *resttest.Shop, mode string) apiSync {
	return newAPISync(t, fmt.Sprintf(`from: %s
mode: %s
api:
  auth: {type: bearer, token: %s}
  resources:
    orders: {cursor: {field: updated_at, param: since}}
`, shop.URL, mode, resttest.Token))
}

func randomOrders(random *rand.Rand, first, count int) (orders []resttest.Order) {
	for id := first; id < first+count; id++ {
		order := resttest.Order{ID: int64(id), Total: fmt.Sprintf("%d.%02d", random.IntN(1000), random.IntN(100)), City: fmt.Sprint("city ", random.IntN(9))}
		for range random.IntN(4) {
			order.Items = append(order.Items, fmt.Sprint("sku ", random.IntN(99)))
		}
		orders = append(orders, order)
	}
	return orders
}

func TestFollowingAnAPI(t *testing.T) {
	t.Parallel()
	for _, mode := range []string{"full", "incremental", "hash"} {
		t.Run(mode, func(t *testing.T) {
			t.Parallel()
			shop, random := resttest.NewShop(t, 7), rand.New(rand.NewPCG(*seed, 1))
			shop.Put(randomOrders(random, 1, 20)...)
			s := shopSync(t, shop, mode)
			sync := s.start("sync", "--follow")
			for round := range 3 {
				sync.Await(func() error { return s.compareWith(shop) })
				shop.Put(randomOrders(random, 10+5*round, 15)...)
			}
			shop.Put(resttest.Order{ID: 1, Total: "1.00", City: "Oslo", Extra: map[string]any{"note": "new", "tags": []string{"x"}}})
			sync.Await(func() error {
				return s.compare("SELECT note || value FROM orders JOIN orders__tags ON id = _mr_parent_id", []string{"newx"})
			})
			sync.Await(func() error { return s.compareWith(shop) })
			sync.Stop(syscall.SIGTERM).Require(0)
			s.start("verify").Wait().Require(0)
		})
	}
}

func TestKilledAPISyncLosesAndRepeatsNothing(t *testing.T) {
	t.Parallel()
	// In mode append the orders of one round are not those of the last.
	for mode, stride := range map[string]int{"incremental": 100, "append": 200} {
		t.Run(mode, func(t *testing.T) {
			t.Parallel()
			shop, random := resttest.NewShop(t, 50), rand.New(rand.NewPCG(*seed, 2))
			s := shopSync(t, shop, mode)
			for round := range *kills {
				shop.Put(randomOrders(random, 1+round*stride, 200)...)
				sync := s.start("sync")
				select {
				case <-time.After(time.Duration(random.Int64N(int64(time.Second)))):
				case <-sync.Ended():
				}
				if outcome := sync.Stop(syscall.SIGKILL); outcome.Status != 0 {
					outcome.Require(harness.Killed)
				}
			}
			s.start("sync").Wait().Require(0)
			if err := s.compareWith(shop); err != nil {
				t.Fatal(err)
			}
		})
	}
}

func TestFollowingSalesforce(t *testing.T) {
	t.Parallel()
	org := sf.New(t)
	accounts := org.Define("Account", sf.Field{Name: "Name", Type: "string"})
	s := newAPISync(t, "from: "+org.URL()+"\nmode: incremental\ntables: [Account]\n")
	sync := s.start("sync", "--follow")
	for round := range 3 {
		var ids, want []string
		for i := range 5 {
			ids = append(ids, accounts.Insert(sf.Record{"Name": fmt.Sprint(round, i)}))
		}
		accounts.Update(accounts.Records()[0]["Id"], sf.Record{"Name": fmt.Sprint("round ", round)})
		accounts.Delete(ids[1])
		for _, record := range accounts.Records() {
			want = append(want, record["Id"]+record["Name"])
		}
		sync.Await(func() error { return s.compare("SELECT Id || Name FROM Account ORDER BY Id", want) })
		org.Advance(time.Hour)
		org.EndSession()
	}
	sync.Stop(syscall.SIGTERM).Require(0)
	s.start("verify").Wait().Require(0)
}
