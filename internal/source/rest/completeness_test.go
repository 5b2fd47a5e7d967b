package rest_test

import (
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/millrace/millrace/internal/webapi"
)

func withHeader(name, value string, handle handler) handler {
	return func(w http.ResponseWriter, r *http.Request) string {
		w.Header().Set(name, value)
		return handle(w, r)
	}
}

func withStatus(status int, body string) handler {
	return func(w http.ResponseWriter, _ *http.Request) string {
		w.WriteHeader(status)
		return body
	}
}

func TestSignsOfMoreFailPagingThatFindsNoWayOn(t *testing.T) {
	servers := map[string]handler{}
	for _, sign := range []string{
		`"page_info":{"end_cursor":"abc"}`, `"page_info":{"has_next_page":true}`, `"has_more":"true"`, `"has_more":1`, `"cursor":"abc"`,
		`"a":{"b":{"c":{"d":{"pageInfo":{"hasNextPage":true}}}}}`, `"paging":{"cursors":{"after":"abc"}}`, `"continuation":"abc"`,
		`"next":{"page":2}`, `"LastEvaluatedKey":{"id":2}`, `"pagination_token":"abc"`, `"total":7`, `"total":7,"has_more":false`, `"total_pages":4`,
	} {
		servers[sign] = fixed(`{"data":` + span(0, 2) + `,` + sign + `}`)
	}
	for name, value := range map[string]string{"X-Next-Cursor": "abc", "X-Has-More": "true", "X-WP-Total": "7", "X-Pagination-Page-Count": "4", "Content-Range": "0-1/7"} {
		servers[name] = withHeader(name, value, fixed(span(0, 2)))
	}
	for name, server := range servers {
		url := serve(t, server)
		for _, paging := range []webapi.Paging{{}, {Type: "link"}, {Type: "cursor", Param: "at", Next: "meta.nxt"}} {
			expect(t, paging.Type+" "+name, load(t, url, only(webapi.Resource{Paging: paging})), "error: paging")
		}
	}
}

func TestNextThatNoReplyHas(t *testing.T) {
	resource := webapi.Resource{Paging: webapi.Paging{Type: "cursor", Param: "at", Next: "meta.onward", SizeParam: "n", Size: 3}}
	for name, c := range map[string]struct {
		server handler
		want   string
	}{
		"it is elsewhere":      {fixed(`{"data":[{"id":1}],"paging":{"onward":"abc"}}`), "error: paging.onward"},
		"another token":        {fixed(`{"data":[{"id":1}],"resume_cursor_v2":"abc"}`), "error: resume_cursor_v2"},
		"a link":               {withHeader("Link", "<?at=1>; rel=next", fixed(span(0, 1))), "error: Link"},
		"a full page":          {fixed(span(0, 3)), "error: is full"},
		"a full last page":     {fixed(`{"data":` + span(0, 3) + `,"has_more":false}`), "1 2 3"},
		"a token for next run": {fixed(`{"data":[{"id":1}],"nextSyncToken":"abc"}`), "1"},
	} {
		expect(t, name, load(t, serve(t, c.server), only(resource)), c.want)
	}
	expectWarning(t, fixed(span(0, 2)), resource, `no reply has "meta.onward"`)
}

func TestLinksInOtherShapesAreFollowed(t *testing.T) {
	for _, server := range []handler{
		chained(`{"data":RECORDS,"links":[{"rel":"self","href":"?"}NEXT]}`, `,{"rel":"next","href":"?at=N"}`, ``),
		chained(`{"data":RECORDS,"next_page":NEXT}`, `{"offset":"x","uri":"/?at=N"}`, `null`),
	} {
		expect(t, "rows", load(t, serve(t, server), webapi.Settings{}), everyID)
	}
}

func TestPagingThatEndsShort(t *testing.T) {
	// pages serves three records each, in a body, and with a 404 for the first few requests for page 2.
	pages := func(first int, body string, outages int32) handler {
		var asked atomic.Int32
		return func(w http.ResponseWriter, r *http.Request) string {
			page := number(r, "page")
			if page == 2 && asked.Add(1) <= outages {
				w.WriteHeader(http.StatusNotFound)
			}
			return strings.Replace(body, "RECORDS", span(3*(page-first), 3), 1)
		}
	}
	moving := func(totals ...int) handler {
		return func(_ http.ResponseWriter, r *http.Request) string {
			page := number(r, "page") - 1
			return fmt.Sprintf(`{"total":%d,"data":%s}`, totals[page], span(3*page, 3))
		}
	}
	for name, c := range map[string]struct {
		server      handler
		total, want string
	}{
		"from 0":                 {pages(0, `{"total":7,"data":RECORDS}`, 0), "", "error: had 4 records, but total is 7"},
		"from 0, by header":      {withHeader("X-Total-Count", "7", pages(0, `RECORDS`, 0)), "", "error: had 4 records, but X-Total-Count is 7"},
		"from 0, by pages":       {pages(0, `{"meta":{"total_pages":3},"data":RECORDS}`, 0), "", "error: meta.total_pages is 3"},
		"a passing 404":          {pages(1, `RECORDS`, 1), "", everyID},
		"a lasting 404":          {pages(1, `RECORDS`, 99), "", "error: 404"},
		"a 404 before the total": {pages(1, `{"total":7,"data":RECORDS}`, 99), "", "error: 404"},
		"a total that grows":     {moving(7, 7, 8, 9), "", everyID},
		"a total that shrinks":   {moving(9, 8, 7, 7), "", everyID},
		"no total at the end":    {moving(9, 9, 9, 0), "", "error: total is 9"},
		"a total of other stuff": {pages(1, `{"summary":{"total":900},"data":RECORDS}`, 0), "", everyID},
		"a total to ignore":      {pages(1, `{"total":900,"data":RECORDS}`, 0), "none", everyID},
	} {
		expect(t, name, load(t, serve(t, c.server), only(webapi.Resource{Paging: webapi.Paging{Type: "page", Total: c.total}})), c.want)
	}
	cut := chained(`{"total":9,"data":RECORDS,"next":NEXT}`, `"N"`, `null`)
	expect(t, "tokens", load(t, serve(t, cut), only(webapi.Resource{Paging: webapi.Paging{Type: "cursor", Param: "at", Next: "next"}})), "error: total is 9")
	expectWarning(t, moving(9, 8, 7, 7), webapi.Resource{Paging: webapi.Paging{Type: "page"}}, "fell from 9 to 7")
}

func TestNewRecordsThatFallShortOfATotalAreFetchedWithAll(t *testing.T) {
	k := newTracker(t, webapi.Cursor{Field: "at", Param: "since"})
	k.resource.Paging = webapi.Paging{Type: "link"}
	var stored atomic.Int32
	k.url = serve(t, func(w http.ResponseWriter, r *http.Request) string {
		w.Header().Set("X-Total-Count", strconv.Itoa(int(stored.Load())))
		if r.FormValue("since") != "" {
			return "[]"
		}
		return "[" + records("10,20"[:3*stored.Load()-1]) + "]"
	})
	stored.Store(1)
	k.run()
	stored.Store(2)
	ids, _ := k.run()
	expect(t, "rows", ids, "1 2")
}

func TestRepliesThatShowNoEmptyList(t *testing.T) {
	for name, c := range map[string]struct {
		server handler
		want   string
	}{
		"202":             {withStatus(http.StatusAccepted, `{"data":[]}`), "error: 202"},
		"204":             {withStatus(http.StatusNoContent, ``), "error: 204"},
		"some empty list": {fixed(`{"message":"down for repairs","details":[]}`), "error: no array of records"},
		"a nested error":  {fixed(`{"data":[],"meta":{"error":"timeout"}}`), "error: reports an error"},
		"a status":        {fixed(`{"data":[],"code":503}`), "error: reports an error"},
		"a list of them":  {fixed(`[{"errorCode":"LIMIT","message":"later"}]`), "error: reports an error"},
	} {
		expect(t, name, load(t, serve(t, c.server), webapi.Settings{}), c.want)
	}
}

func TestRecordsThatShareAKey(t *testing.T) {
	paged := func(pages ...string) handler {
		return func(_ http.ResponseWriter, r *http.Request) string {
			return "[" + append(pages[:len(pages):len(pages)], "")[number(r, "page")-1] + "]"
		}
	}
	resource := webapi.Resource{Key: []string{"k"}, Paging: webapi.Paging{Type: "page"}}
	for name, c := range map[string]struct {
		server handler
		want   string
	}{
		"equal ones":   {paged(`{"k":1,"v":"a"},{"v":"a", "k":1}`), "1|a"},
		"on one page":  {paged(`{"k":1,"v":"a"},{"k":1,"v":"b"}`), "error: k is no key"},
		"on each page": {paged(`{"k":1,"v":1},{"k":2,"v":2}`, `{"k":1,"v":3},{"k":2,"v":4}`, `{"k":1,"v":5}`), "error: k is no key"},
	} {
		expect(t, name, load(t, serve(t, c.server), only(resource)), c.want)
	}
	unsorted := paged(`{"k":1},{"k":2}`, `{"k":2},{"k":4}`)
	expect(t, "in place of another", load(t, serve(t, withHeader("X-Total-Count", "4", unsorted)), only(resource)), "error: some came twice")
	expect(t, "besides all others", load(t, serve(t, withHeader("X-Total-Count", "3", unsorted)), only(resource)), "1 2 4")
	expectWarning(t, paged(`{"k":1,"v":"a"}`, `{"k":1,"v":"b"}`), resource, "same k")
	expectWarning(t, paged(`{"k":1,"v":"a"}`, `{"k":1,"v":"a"},{"k":2}`), resource, "")
}

func TestErrorShowsTheURL(t *testing.T) {
	url := serve(t, withStatus(http.StatusNotFound, ""))
	expect(t, "no base path", load(t, url, only(webapi.Resource{Path: "orders"})), "error: "+url+"/orders answered")
}

// expectWarning requires one with the given words, or without words none.
func expectWarning(t *testing.T, server handler, resource webapi.Resource, words string) {
	t.Helper()
	src := open(t, serve(t, server), only(resource))
	tables, err := src.Discover(t.Context(), all)
	if err != nil {
		t.Fatal(err)
	}
	problems, err := src.Check(t.Context(), tables)
	if err != nil || (len(problems) == 0) != (words == "") || !strings.Contains(fmt.Sprint(problems), words) {
		t.Errorf("problems %v, %v; want %q", problems, err, words)
	}
}
