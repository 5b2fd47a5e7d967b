package rest_test

import (
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/millrace/millrace/internal/change"
	"github.com/millrace/millrace/internal/source"
	"github.com/millrace/millrace/internal/source/sourcetest"
	"github.com/millrace/millrace/internal/webapi"
)

// tracker plays the engine's part for one root table, against pages that the test sets.
type tracker struct {
	*testing.T
	url      string
	resource webapi.Resource
	ask      source.Ask
	known    []change.Table
	delta    source.Delta

	mu    sync.Mutex
	pages []string
	// asked has the since of each fetch.
	asked []string
}

// The server's clock stands at noon.
func newTracker(t *testing.T, cursor webapi.Cursor) *tracker {
	k := &tracker{T: t, resource: webapi.Resource{Cursor: cursor, Paging: webapi.Paging{Type: "page"}}, ask: source.Ask{Mode: "incremental"}}
	k.url = serve(t, func(w http.ResponseWriter, r *http.Request) string {
		k.mu.Lock()
		defer k.mu.Unlock()
		w.Header().Set("Date", "Sun, 25 Oct 2026 12:00:00 GMT")
		page := number(r, "page")
		if page == 1 {
			k.asked = append(k.asked, r.FormValue("since"))
		}
		return "[" + append(k.pages, "")[page-1] + "]"
	})
	return k
}

func (k *tracker) set(pages ...string) {
	k.mu.Lock()
	defer k.mu.Unlock()
	k.pages = pages
}

func (k *tracker) must(err error) {
	if k.Helper(); err != nil {
		k.Fatal(err)
	}
}

func (k *tracker) discover(src source.Tracked) []change.Table {
	src.Recall(k.known, func(change.Name) source.Ask { return k.ask })
	tables, err := src.Discover(k.Context(), all)
	k.must(err)
	return tables
}

func (k *tracker) read(src source.Source, tables []change.Table) (ids string, err error) {
	snapshot, err := src.Snapshot(k.Context(), 1)
	k.must(err)
	defer snapshot.Close()
	root := tables[0]
	root.Columns = root.Columns[:1]
	if k.delta, err = snapshot.(source.Tracker).Since(k.Context(), root, k.ask); err != nil {
		return "", err
	}
	rows, err := sourcetest.ReadParts(k.T, k.delta.Parts, 1)
	k.known, k.ask.Bookmark = tables, k.delta.Bookmark
	return strings.Join(rows, " "), err
}

// run returns the first column of a whole run's rows, and what it asked for.
func (k *tracker) run(pages ...string) (ids, since string) {
	k.Helper()
	k.set(pages...)
	k.asked = nil
	src := open(k.T, k.url, only(k.resource))
	ids, err := k.read(src, k.discover(src))
	k.must(err)
	return ids, strings.Join(k.asked, ",")
}

func records(cursors string) string {
	var all []string
	for i, cursor := range strings.Split(cursors, ",") {
		all = append(all, fmt.Sprintf(`{"id":%d,"at":%s}`, i+1, cursor))
	}
	return strings.Join(all, ",")
}

func TestWhatTheNextRunAsksFor(t *testing.T) {
	berlin, err := time.LoadLocation("Europe/Berlin")
	if err != nil {
		t.Fatal(err)
	}
	for name, c := range map[string]struct {
		cursors, want string
		cursor        webapi.Cursor
		ask           source.Ask
	}{
		"the greatest, less the overlap":  {cursors: `"2026-10-25T10:00:00Z","2026-10-25T11:00:00+02:00"`, want: "2026-10-25T09:55:00Z"},
		"below a tie":                     {cursors: `"2026-10-25T10:00:00Z"`, ask: source.Ask{Overlap: new(time.Duration(0))}, want: "2026-10-25T09:59:59Z"},
		"never rounded up":                {cursors: `"2026-10-25T10:00:00.999999999Z"`, ask: source.Ask{Overlap: new(time.Hour)}, want: "2026-10-25T09:00:00Z"},
		"not beyond the server's clock":   {cursors: `"2099-01-01T00:00:00Z"`, want: "2026-10-25T11:55:00Z"},
		"all, if some have none":          {cursors: `"2026-10-25T10:00:00Z",null`, want: ""},
		"local time as it came":           {cursors: `"2026-10-25 10:00:00"`, ask: source.Ask{TimeZone: berlin}, want: "2026-10-25 09:55:00"},
		"before the repeated hour":        {cursors: `"2026-10-25T02:59:00"`, ask: source.Ask{TimeZone: berlin}, want: "2026-10-25T01:54:00"},
		"a date":                          {cursors: `"2026-10-20"`, want: "2026-10-19"},
		"a time as a number":              {cursors: `"1970-01-01T01:00:00Z"`, cursor: webapi.Cursor{Format: "unixMillis"}, want: "3300000"},
		"a number as a time":              {cursors: `4000000000`, cursor: webapi.Cursor{Format: "unix"}, want: "1792929300"},
		"a template":                      {cursors: `"2026-10-25T10:00:00Z"`, cursor: webapi.Cursor{Template: "at gt {cursor}"}, want: "at gt 2026-10-25T09:55:00Z"},
		"an integer":                      {cursors: `9,"18446744073709551617"`, want: "18446744073709551616"},
		"seconds, one in the future":      {cursors: `1792900000,4102444800`, want: "1792899999"},
		"seconds, one in milliseconds":    {cursors: `1792900000,1792900500000`, want: "1792899999"},
		"milliseconds, one in the future": {cursors: `1792900000000,4102444800000`, want: "1792899999999"},
		"a number that is no time":        {cursors: `1792900000,4102444800`, cursor: webapi.Cursor{Format: "number"}, want: "4102444799"},
		"an integer's overlap":            {cursors: `100`, ask: source.Ask{OverlapValues: 10}, want: "90"},
		"an integer that is the key":      {cursors: `100`, ask: source.Ask{Key: []string{"at"}}, want: "100"},
		"all, by another cursor":          {cursors: `100`, ask: source.Ask{Cursor: "id"}, want: ""},
	} {
		c.cursor.Field, c.cursor.Param, c.ask.Mode = "at", "since", "incremental"
		k := newTracker(t, c.cursor)
		k.ask = c.ask
		k.run(records(c.cursors))
		for range 2 { // a run that finds nothing must not move it
			if _, since := k.run(); since != c.want {
				t.Errorf("%s: asked since %q, want %q", name, since, c.want)
			} else if since == "" {
				break
			}
		}
	}
}

func TestWithoutAParameterOldRecordsAreDropped(t *testing.T) {
	k := newTracker(t, webapi.Cursor{Field: "at"})
	const first = `"2026-10-25T08:00:00Z","2026-10-25T10:00:00Z"`
	k.run(records(first))
	ids, _ := k.run(records(first + `,"2026-10-25T10:00:00Z","2026-10-25T09:56:00Z",null`))
	expect(t, "a tie, a late commit and no cursor", ids, "2 3 4 5")
	ids, _ = k.run(records(first+`,null,null,null,null,null,null,null`) + `,{"id":0,"at":"2020-01-01T00:00:00Z","new":1}`)
	expect(t, "with a new field", ids, "0 1 2 3 4 5 6 7 8 9")
}

func TestEpochOutOfLineHidesNoLaterChange(t *testing.T) {
	k := newTracker(t, webapi.Cursor{Field: "at", Param: "since"})
	k.run(records("1792900000"))
	k.run(records("1792900500000"))
	if _, since := k.run(); since != "1792899999" {
		t.Errorf("asked since %s", since)
	}
	k = newTracker(t, webapi.Cursor{Field: "at"})
	k.run(records("1792900500000"))
	ids, _ := k.run(records("1792900500000,1792900600"))
	expect(t, "seconds after milliseconds", ids, "1 2")
}

func TestRecordThatMovesBetweenPagesHoldsTheBookmark(t *testing.T) {
	k := newTracker(t, webapi.Cursor{Field: "at", Param: "since"})
	k.run(`{"id":1,"at":10}`)
	ids, _ := k.run(`{"id":2,"at":20}`, `{"id":4,"at":40},{"id":2,"at":50}`)
	expect(t, "rows", ids, "2 4")
	if _, since := k.run(); since != "9" {
		t.Errorf("record 3 has slipped between the pages, and the next run asked since %s", since)
	}
}

func TestAnotherRequestCopiesAgain(t *testing.T) {
	k := newTracker(t, webapi.Cursor{Field: "at", Param: "since"})
	k.resource.Params = map[string]string{"api_key": "first-key"}
	k.run(records("10"))
	k.resource.Params["api_key"] = "second-key"
	if _, since := k.run(); since != "9" {
		t.Errorf("with a new key it asked since %q", since)
	}
	k.resource.Params["status"] = "any"
	if _, since := k.run(); since != "" || k.delta.Recopy == "" {
		t.Errorf("with a new filter it asked since %q, and gave %+v", since, k.delta)
	}
}

func TestTableThatIsReadWholeHasNoBookmark(t *testing.T) {
	k := newTracker(t, webapi.Cursor{Field: "at", Param: "since"})
	k.ask.Mode = "full"
	if k.run(records("10")); k.ask.Bookmark != "" {
		t.Error(k.ask.Bookmark)
	}
}

func TestKeys(t *testing.T) {
	for _, c := range []struct {
		key        []string
		body, want string
	}{
		{nil, `[{"id":1,"a":[1]},{"id":1,"a":[1]}]`, "1"},
		{nil, `[{"id":1,"a":[1]},{"id":1,"a":[2]}]`, "1|[1] 1|[2]"},
		{nil, `[{"id":1,"a":[1]},{"a":[2]}]`, "1|[1] NULL|[2]"},
		{[]string{"id"}, `[{"id":1,"v":"old"},{"id":2.5,"v":"x"},{"id":1.0,"v":"new"}]`, "error: id is no key"},
		{[]string{"a.b"}, `[{"a.b":1},{"a.b":2}]`, "1 2"},
		{[]string{"a.b"}, `[{"a_b":1,"a":{"b":1}},{"a_b":1,"a":{"b":2}}]`, "1|1 1|2"},
		{[]string{"a.b", "c"}, `[{"a":{"b":"x"},"c":"yz"},{"a":{"b":"xy"},"c":"z"}]`, "xy|z x|yz"},
		{[]string{"id"}, `[{"id":1},{"id":null}]`, "error: a record has none"},
	} {
		expect(t, c.body, load(t, serve(t, fixed(c.body)), only(webapi.Resource{Key: c.key})), c.want)
	}
}

func TestEachSnapshotFetchesOnceUnlessTheLastWasOvertaken(t *testing.T) {
	k := newTracker(t, webapi.Cursor{})
	src := open(t, k.url, only(k.resource))
	round := func(want string, wantErr error, fetches int) {
		t.Helper()
		k.discover(src)
		ids, err := k.read(src, k.discover(src))
		if ids != want || !errors.Is(err, wantErr) || len(k.asked) != fetches {
			t.Fatalf("read %q, %v, after %d fetches", ids, err, len(k.asked))
		}
	}
	k.set(`{"id":1}`)
	round("1", nil, 1)
	k.set(`{"id":2}`)
	round("2", nil, 2)
	k.set(`{"id":"three"}`)
	round("", source.ErrOvertaken, 3)
	round("three", nil, 3)
	round("three", nil, 4)
}
