package main

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/millrace/millrace/internal/source/rest/resttest"
	"github.com/millrace/millrace/internal/testserver"
	"github.com/millrace/millrace/internal/thorough"
)

const bigID = 9007199254740993

// apiSync is a shell with a sync file for a shop that has five orders.
type apiSync struct {
	*shell
	shop *resttest.Shop
}

func newAPISync(t *testing.T, settings string) apiSync {
	s := apiSync{newShell(t), resttest.NewShop(t, 2)}
	s.variables["MILLRACE_SECRET_TOKEN"] = resttest.Token
	s.configure(settings)
	s.shop.Put(
		resttest.Order{ID: 1, Total: "19.99", City: "Oslo", Items: []string{"a", "b", "c"}},
		resttest.Order{ID: 2, Total: "0.10", City: "Lima", Items: []string{"d"}},
		resttest.Order{ID: 3, Total: "5.00", City: "Bern", Items: []string{"e", "f"}},
		resttest.Order{ID: 4, Total: "7.25", City: "Graz", Items: []string{"g"}},
	)
	s.shop.Put(resttest.Order{ID: bigID, Total: "1234567890123456.78", City: "Pune"})
	return s
}

func (s apiSync) configure(settings string) {
	s.write("shop.sync.yaml", "type: sync\nfrom: "+s.shop.URL+"\n"+settings+`
api:
  auth:
    type: bearer
    token: ${secret.token}
  resources:
    orders:
      cursor: {field: updated_at, param: since}
`)
}

// sync requires each table's name, mode, status and counts, and the since of each fetch.
func (s apiSync) sync(tables string, fetches ...string) {
	s.Helper()
	s.shop.Fetches()
	var result report
	s.runJSON(0, &result, "sync", "shop.sync.yaml")
	if got := fmt.Sprint(result.Tables); tables != "" && got != tables {
		s.Errorf("tables %s, want %s", got, tables)
	}
	if got := s.shop.Fetches(); fetches != nil && !slices.Equal(got, fetches) {
		s.Errorf("fetched since %q, want %q", got, fetches)
	}
}

func (s apiSync) expectMirror(where string) {
	s.Helper()
	orders, items := s.shop.Rows()
	s.expectRows(strings.Join(orders, "\n"), "SELECT id, total, ship_city FROM orders "+where+" ORDER BY id")
	s.expectRows(strings.Join(items, "\n"), "SELECT _mr_parent_id, _mr_index, sku FROM orders__items "+where+" ORDER BY 1, 2")
	s.run(0, "verify", "shop.sync.yaml")
}

func (s apiSync) changeOrders() {
	s.shop.Put(
		resttest.Order{ID: 1, Total: "20.00", City: "Oslo", Items: []string{"z"}},
		resttest.Order{ID: 2, Total: "0.10", City: "Lima"},
		resttest.Order{ID: 6, Total: "6.00", City: "Kobe", Items: []string{"h"}},
	)
}

// inEachWarehouse runs a test on the embedded DuckDB and on PostgreSQL.
func inEachWarehouse(t *testing.T, name, settings string, test func(apiSync)) {
	t.Run(name+" into DuckDB", func(t *testing.T) { test(newAPISync(t, settings)) })
	t.Run(name+" into PostgreSQL", func(t *testing.T) {
		s := newAPISync(t, settings)
		s.write("millrace.yaml", fmt.Sprintf("environments: {dev: {warehouse: %q}}\n", testserver.Postgres(t).URL))
		s.expectRows("true", "SELECT version() LIKE 'PostgreSQL%'")
		test(s)
	})
}

func TestAPIInEachMode(t *testing.T) {
	t.Parallel()
	for mode, c := range map[string]struct{ second, since string }{
		"full":        {"[{orders full live 6 6 0} {orders__items full live 0 5 0}]", ""},
		"hash":        {"[{orders hash live 6 3 0} {orders__items hash live 0 5 0}]", ""},
		"incremental": {"[{orders incremental live 4 3 0} {orders__items incremental live 0 5 0}]", "2026-03-01T10:55:00Z"},
	} {
		inEachWarehouse(t, mode, "mode: "+mode, func(s apiSync) {
			s.expectText(s.run(0, "check", "shop.sync.yaml").stdout, "No problems")
			s.sync(fmt.Sprintf("[{orders %s live 5 5 0} {orders__items %[1]s live 0 7 0}]", mode), "")
			s.expectMirror("")
			s.changeOrders()
			s.sync(c.second, c.since)
			s.expectMirror("")

			s.run(0, "sql", "UPDATE orders__items SET sku = 'wrong' WHERE _mr_parent_id = 3")
			s.run(1, "verify", "shop.sync.yaml")
			s.run(0, "verify", "shop.sync.yaml", "--repair")
			s.expectMirror("")
		})
	}
}

func TestAPIGrowsFieldsAndArrays(t *testing.T) {
	t.Parallel()
	for _, mode := range thorough.Choose([]string{"incremental"}, []string{"full", "hash", "incremental"}) {
		t.Run(mode, func(t *testing.T) {
			s := newAPISync(t, "mode: "+mode)
			s.sync("")
			put := func(id int64, extra map[string]any) {
				s.shop.Put(resttest.Order{ID: id, Total: "1.00", City: "Rome", Extra: extra})
				s.sync("")
				s.expectMirror("")
			}
			put(7, map[string]any{"rank": 1, "paid": "2026-03-01T10:00:00+01:00"})
			put(8, map[string]any{"rank": 1.5, "tags": []string{"x", "y"}, "ship_city": "Nice"})
			s.expectText(s.run(0, "sync", "shop.sync.yaml").stderr, "the field ship_city is the column ship_city_")
			put(9, map[string]any{"rank": "top", "paid": "soon"})
			s.expectRows("7,1,2026-03-01T10:00:00+01:00\n8,1.5,\n9,top,soon", "SELECT id, rank, paid FROM orders WHERE rank IS NOT NULL ORDER BY id")
			s.expectRows("8,0,x\n8,1,y", "SELECT _mr_parent_id, _mr_index, value FROM orders__tags ORDER BY 2")
			s.expectRows("Nice", "SELECT max(COLUMNS('^ship_city_')) FROM orders")
			put(8, nil)
			s.expectRows("0", "SELECT count(*) FROM orders__tags")
		})
	}
}

func TestAPIAppends(t *testing.T) {
	t.Parallel()
	inEachWarehouse(t, "append", "mode: append", appendOrders)
}

func appendOrders(s apiSync) {
	s.sync("", "")
	s.changeOrders()
	s.shop.Put(resttest.Order{ID: 4, Total: "7.25", City: "Graz", Items: []string{"x", "y"}})
	s.shop.Remove(3)
	s.sync("", "2026-03-01T10:55:00Z")
	s.sync("[{orders append live 1 0 0} {orders__items append live 0 0 0}]", "2026-03-01T12:55:00Z")
	s.expectRows("1,19.99\n2,0.10\n3,5.00\n4,7.25\n6,6.00", "SELECT id, total FROM orders WHERE id < 10 ORDER BY id")
	s.expectRows("abcdefgh", "SELECT string_agg(sku, '' ORDER BY _mr_parent_id, _mr_index) FROM orders__items")
}

func TestAPIDeletes(t *testing.T) {
	t.Parallel()
	for write, current := range map[string]string{"mirror": "", "soft-delete": "WHERE NOT _mr_deleted"} {
		t.Run(write, func(t *testing.T) {
			settings := "mode: incremental\ndeletedFlag: deleted\nwrite: " + write
			s := newAPISync(t, settings)
			s.sync("")
			s.shop.Put(resttest.Order{ID: 1, Total: "19.99", City: "Oslo", Items: []string{"a"}, Extra: map[string]any{"deleted": true}},
				resttest.Order{ID: 2, Total: "0.10", City: "Lima", Items: []string{"a"}, Extra: map[string]any{"deleted": false}})
			s.sync("")
			s.expectMirror(current)
			s.shop.Remove(3)
			s.configure(settings + "\nreconcile: 1ms")
			s.sync("")
			s.expectMirror(current)
		})
	}
}

func TestAPIThatFailsLeavesTheReplica(t *testing.T) {
	t.Parallel()
	for _, mode := range []string{"full", "incremental"} {
		t.Run(mode, func(t *testing.T) {
			s := newAPISync(t, "mode: "+mode)
			s.sync("")
			s.changeOrders()
			s.shop.Fail(true)
			s.expectText(s.run(1, "sync", "shop.sync.yaml").stderr, "the database is away")
			s.expectRows("5,7", "SELECT count(*), (SELECT count(*) FROM orders__items) FROM orders")
			s.shop.Fail(false)
			s.sync("")
			s.expectMirror("")
		})
	}
}

func TestAPIThatStartsEmpty(t *testing.T) {
	s := newAPISync(t, "mode: incremental")
	for _, id := range []int64{1, 2, 3, 4, bigID} {
		s.shop.Remove(id)
	}
	s.sync("[{orders incremental live 0 0 0}]")
	s.changeOrders()
	s.sync("")
	s.expectMirror("")
	s.expectRows("BIGINT,TIMESTAMP WITH TIME ZONE", "SELECT DISTINCT typeof(id), typeof(updated_at) FROM orders")
}

func TestChildTableThatIsSelectedLaterGetsAllRows(t *testing.T) {
	s := newAPISync(t, "mode: incremental\nexcludeTables: [orders__items]")
	s.sync("[{orders incremental live 5 5 0}]", "")
	s.sync("", "2026-03-01T10:55:00Z")
	s.configure("mode: incremental")
	s.sync("", "")
	s.expectMirror("")
}

func TestBareURL(t *testing.T) {
	s := newAPISync(t, "")
	from := s.shop.URL + "/orders?access_token=" + resttest.Token
	out := s.run(0, "sync", "--from", from, "--schema", "raw")
	s.expectRows("5,7", "SELECT count(*), (SELECT count(*) FROM raw.orders__items) FROM raw.orders")
	s.changeOrders()
	s.run(0, "sync", "--from", from, "--schema", "raw", "--mode", "incremental", "--cursor", "updated_at")
	s.shop.Put(resttest.Order{ID: 7, Total: "1.00", City: "Rome"})
	var result report
	s.runJSON(0, &result, "sync", "--from", from, "--schema", "raw", "--mode", "incremental", "--cursor", "updated_at")
	if got := fmt.Sprint(result.Tables[0]); got != "{orders incremental live 4 1 0}" {
		t.Error(got)
	}
	s.variables["MILLRACE_SECRET_TOKEN"] = "a-wrong-token"
	refused := s.run(1, "sync", "shop.sync.yaml")
	s.expectText(refused.stderr, "401", "check auth")
	if all := out.stdout + out.stderr + refused.stderr; strings.Contains(all, resttest.Token) || strings.Contains(all, "a-wrong-token") {
		t.Errorf("a token shows in:\n%s", all)
	}
}

func TestMistakesInAnAPIBlock(t *testing.T) {
	s := newAPISync(t, "")
	head := "type: sync\nfrom: " + s.shop.URL + "\nmode: incremental\napi:\n"
	login := "  auth: {type: bearer, token: \"${secret.token}\"}\n"
	for block, want := range map[string]string{
		"  auth: {type: bearer}":                                      ":5: auth: bearer needs token",
		"  auth: {token: x}":                                          "auth needs a type",
		"  auth: {type: apiKey, key: abcdef}":                         "either header or param",
		"  headers: {X-Key: \"${secret.nope}\"}":                      "MILLRACE_SECRET_NOPE",
		"  paging: {type: pages}":                                     `paging: type "pages" is unknown`,
		"  paging: {type: cursor}":                                    "cursor needs either next",
		"  resources: {orders: {record: data}}":                       `did you mean "records"`,
		"  resources: {orders: {path: \"/a/{id}\"}}":                  "pathParams gives it no value",
		"  resources: {orders: {path: \"//127.0.0.1:1/orders\"}}":     "below the URL in from",
		"  resources: {orders: {method: DELETE}}":                     "might change the source",
		"  resources: [orders, orders__items]":                        "rename it",
		login + "  resources: {orders: {key: [idd]}}":                 `key: no record has the field idd; did you mean "id"`,
		login + "  resources: {orders: {cursor: {field: updatedAt}}}": `did you mean "updated_at"`,
	} {
		s.write("bad.sync.yaml", head+block+"\n")
		s.expectText(s.run(2, "sync", "bad.sync.yaml").stderr, want)
	}
	s.write("bad.sync.yaml", "type: sync\nfrom: sqlite:x.db\napi: {}\n")
	s.expectText(s.run(2, "sync", "bad.sync.yaml").stderr, "from must be its URL")
}
