// Package resttest is a small REST API on a loopback address, for tests that run
// whole syncs. Its orders are their oracle.
package resttest

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"
)

// Token is the bearer token that a Shop takes.
const Token = "t0ken-of-the-shop"

// Order is a record. Extra has any further fields.
type Order struct {
	ID      int64
	Total   string
	City    string
	Items   []string
	Extra   map[string]any
	updated time.Time
}

// Shop serves /v1/orders, a few to a page that a Link header leads to, and with
// the parameter since only those updated after it.
type Shop struct {
	// URL is the base, which ends in /v1.
	URL string

	mu       sync.Mutex
	now      time.Time
	orders   map[int64]Order
	fetches  []string
	failing  bool
	pageSize int
}

// NewShop starts a shop without orders, which lasts as long as the test.
func NewShop(t testing.TB, pageSize int) *Shop {
	s := &Shop{now: time.Date(2026, 3, 1, 9, 0, 0, 0, time.UTC), orders: map[int64]Order{}, pageSize: pageSize}
	mux := http.NewServeMux()
	mux.HandleFunc("GET /v1/orders", s.serve)
	web := httptest.NewServer(mux)
	t.Cleanup(web.Close)
	s.URL = web.URL + "/v1"
	return s
}

// Put adds or replaces orders, an hour after the last ones.
func (s *Shop) Put(orders ...Order) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.now = s.now.Add(time.Hour)
	for _, o := range orders {
		o.updated = s.now
		s.orders[o.ID] = o
	}
}

// Remove deletes an order without a trace.
func (s *Shop) Remove(id int64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.orders, id)
}

// Fail makes each page but the first an error with the status 200, or ends that.
func (s *Shop) Fail(failing bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.failing = failing
}

// Fetches gives the since of each request for a first page, and forgets them.
func (s *Shop) Fetches() (since []string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	since, s.fetches = s.fetches, nil
	return since
}

// Rows gives the orders that are not marked deleted as lines of id,total,city,
// and their items as lines of id,index,sku.
func (s *Shop) Rows() (orders, items []string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, id := range slices.Sorted(maps.Keys(s.orders)) {
		if o := s.orders[id]; o.Extra["deleted"] != true {
			orders = append(orders, fmt.Sprintf("%d,%s,%s", id, o.Total, o.City))
			for i, sku := range o.Items {
				items = append(items, fmt.Sprintf("%d,%d,%s", id, i, sku))
			}
		}
	}
	return orders, items
}

func (s *Shop) serve(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	w.Header().Set("Date", s.now.Format(http.TimeFormat))
	if sent := strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer "); sent != Token && r.FormValue("access_token") != Token {
		http.Error(w, `{"error":"unknown token `+sent+`"}`, http.StatusUnauthorized)
		return
	}
	query := r.URL.Query()
	since, _ := time.Parse(time.RFC3339, query.Get("since")) // without it, the year 1
	after, _ := strconv.ParseInt(query.Get("after"), 10, 64)
	body, page := map[string]any{}, []map[string]any{}
	if !query.Has("after") {
		s.fetches = append(s.fetches, query.Get("since"))
	} else if s.failing {
		body["error"] = "the database is away"
	}
	for _, id := range slices.Sorted(maps.Keys(s.orders)) {
		if o := s.orders[id]; id <= after || !o.updated.After(since) {
			continue
		} else if len(page) < s.pageSize {
			page = append(page, o.record())
			query.Set("after", strconv.FormatInt(id, 10))
		} else {
			w.Header().Set("Link", `<?`+query.Encode()+`>; rel="next"`)
			break
		}
	}
	body["data"] = page
	_ = json.NewEncoder(w).Encode(body) // the client may have gone
}

func (o Order) record() map[string]any {
	items := []map[string]string{}
	for _, sku := range o.Items {
		items = append(items, map[string]string{"sku": sku})
	}
	record := map[string]any{"id": o.ID, "total": json.Number(o.Total), "ship": map[string]string{"city": o.City}, "items": items, "updated_at": o.updated}
	maps.Copy(record, o.Extra)
	return record
}
