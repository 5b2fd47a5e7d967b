package rest_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"testing"

	"github.com/millrace/millrace/internal/secret"
	"github.com/millrace/millrace/internal/webapi"
)

const everyID = "1 2 3 4 5 6 7"

func number(r *http.Request, name string) int {
	n, _ := strconv.Atoi(r.FormValue(name))
	return n
}

// chained gives three records from the parameter at, in a body whose NEXT is made of the next at.
func chained(body, next, end string) handler {
	return func(w http.ResponseWriter, r *http.Request) string {
		at, onward := number(r, "at"), end
		if at+3 < count {
			onward = strings.ReplaceAll(next, "N", strconv.Itoa(at+3))
		}
		if !strings.Contains(body, "NEXT") {
			w.Header().Set("Link", onward)
		}
		return strings.NewReplacer("RECORDS", span(at, 3), "NEXT", onward).Replace(body)
	}
}

func TestPaging(t *testing.T) {
	type paging = webapi.Paging
	// Each of these servers caps its pages at three records.
	pages := func(first int, beyond func(http.ResponseWriter) string) handler {
		return func(w http.ResponseWriter, r *http.Request) string {
			if skip := 3 * (number(r, "page") - first); skip < count || beyond == nil {
				return `{"n":7,"data":` + span(skip, 3) + `}`
			}
			return beyond(w)
		}
	}
	status := func(status int) func(http.ResponseWriter) string {
		return func(w http.ResponseWriter) string {
			w.WriteHeader(status)
			return ""
		}
	}
	for name, c := range map[string]struct {
		paging paging
		server handler
		want   string
	}{
		"page":                  {paging{Type: "page", SizeParam: "size", Size: 100}, pages(1, nil), everyID},
		"page from 0":           {paging{Type: "page", Start: new(0)}, pages(0, nil), everyID},
		"page from a wrong one": {paging{Type: "page", Total: "n"}, pages(0, nil), "error: had 4 records, but n is 7"},
		"page up to the total":  {paging{Type: "page", Total: "n"}, pages(1, status(400)), everyID},
		"page up to 404":        {paging{Type: "page"}, pages(1, status(404)), everyID},
		"page up to 400":        {paging{Type: "page"}, pages(1, status(400)), "error: 400"},
		"last page again":       {paging{Type: "page"}, pages(1, func(http.ResponseWriter) string { return `{"data":[{"id":7}]}` }), everyID},
		"page ignored":          {paging{Type: "page"}, fixed(span(0, 3)), "error: page 2 has the same records"},
		"offset": {paging{Type: "offset", Param: "at", SizeParam: "limit", Size: 5},
			func(_ http.ResponseWriter, r *http.Request) string {
				return span(number(r, "at"), min(3, number(r, "limit")))
			}, everyID},
		"token":                {paging{Type: "cursor", Param: "at", Next: "meta.next"}, chained(`{"a":RECORDS,"meta":{"next":NEXT}}`, `"N"`, `""`), everyID},
		"misspelt token":       {paging{Type: "cursor", Param: "at", Next: "nxt"}, chained(`{"a":RECORDS,"next":NEXT}`, `"N"`, `null`), "error: but not where"},
		"token without param":  {paging{Type: "cursor", Next: "next"}, chained(`{"a":RECORDS,"next":NEXT}`, `"N"`, `null`), "error: set param"},
		"token in a circle":    {paging{Type: "cursor", Param: "at", Next: "next"}, chained(`{"a":RECORDS,"next":NEXT}`, `N`, `3`), "error: leads back"},
		"token left over":      {paging{Type: "cursor", Param: "at", Next: "p.at", More: "p.on"}, chained(`{"a":RECORDS,"p":{NEXT}}`, `"at":N,"on":true`, `"at":3,"on":false`), everyID},
		"more without a token": {paging{Type: "cursor", Param: "at", Next: "at", More: "on"}, fixed(`{"a":[{"id":1}],"on":true}`), "error: on is true"},
		"last id":              {paging{Type: "cursor", Param: "at", After: "id"}, chained(`{"a":RECORDS,"has_more":NEXT}`, `true`, `false`), everyID},
		"URL":                  {paging{Type: "cursor", Next: "@odata.nextLink"}, chained(`{"value":RECORDS NEXT}`, `,"@odata.nextLink":"/x?at=N"`, ``), everyID},
		"Link":                 {paging{Type: "link"}, chained(`RECORDS`, `</x?a=1,2>; title="<a>, b"; rel=prev, </x?at=N>; rel="last next"`, `</x>; rel="first"`), everyID},
		"Link in a circle":     {paging{Type: "link"}, chained(`RECORDS`, `<?at=N>; rel=next`, `<?at=0>; rel=next`), "error: the same records"},
		"none":                 {paging{Type: "none"}, chained(`{"a":RECORDS,"next":NEXT}`, `"?at=N"`, `null`), "1 2 3"},
		"found Link":           {paging{}, chained(`RECORDS`, `<?at=N>; rel="next"`, ``), everyID},
		"found URL":            {paging{}, chained(`{"count":7,"results":RECORDS,"_links":{"next":NEXT}}`, `{"href":"?at=N"}`, `null`), everyID},
	} {
		expect(t, name, load(t, serve(t, c.server), only(webapi.Resource{Paging: c.paging})), c.want)
	}
	expect(t, "page limit", load(t, serve(t, pages(1, nil)), only(webapi.Resource{Paging: paging{Type: "page"}, PageLimit: 2})), "1 2 3 4 5 6")
}

func TestOnePageIsNotTakenForAll(t *testing.T) {
	for _, sign := range []string{
		`"has_more":true`, `"next_cursor":"abc"`, `"nextPageToken":"abc"`, `"next":2`, `"total":3`, `"meta":{"totalCount":30}`,
		`"page":1,"total_pages":2`, `"done":false`, `"pageInfo":{"hasNextPage":true}`, `"offset":"itr7/rec2"`,
	} {
		expect(t, sign, load(t, serve(t, fixed(`{"data":`+span(0, 2)+`,`+sign+`}`)), webapi.Settings{}), "error: describe its paging")
	}
	for _, sign := range []string{`"has_more":false,"cursor":"abc"`, `"next":null`, `"total":2,"offset":0,"limit":50`, `"page":1,"total_pages":1`, `"errors":[]`} {
		expect(t, sign, load(t, serve(t, fixed(`{"data":`+span(0, 2)+`,`+sign+`}`)), webapi.Settings{}), "1 2")
	}
	expect(t, "no records yet", load(t, serve(t, fixed(`{"data":[],"total":5}`)), webapi.Settings{}), "error: total is 5")
	counted := func(w http.ResponseWriter, _ *http.Request) string {
		w.Header().Set("X-Total-Count", "7")
		return span(0, 2)
	}
	expect(t, "header", load(t, serve(t, counted), webapi.Settings{}), "error: X-Total-Count is 7")
}

func TestReplies(t *testing.T) {
	for _, c := range []struct{ records, body, want string }{
		{"", `[]`, ""},
		{"", "\uFEFF" + `{"meta":{"tags":["a"]},"out":{"people":[{"id":1}]}}`, "1"},
		{"", `{"cats":[{"id":1}],"dogs":[{"id":2}]}`, "error: the arrays cats, dogs"},
		{"", `{"message":"Bad credentials"}`, "error: no array of records"},
		{"", `{"errors":[{"message":"no"}]}`, "error: reports an error"},
		{"", `[{},{}]`, "error: no fields"},
		{"", `<html>Log in</html>`, "error: not valid JSON"},
		{"", `[{"id":1},{"id"`, "error: not valid JSON"},
		{"", ``, "error: not valid JSON"},
		{"data", `{"ok":false,"data":[]}`, "error: reports an error"},
		{"data", `{"status":"error","data":[]}`, "error: reports an error"},
		{"data", `{"items":[]}`, `error: no records at "data"`},
		{"data", `{"data":null}`, `error: no records at "data"`},
		{".", `{"id":1,"total":50}`, "1|50"},
	} {
		expect(t, c.body, load(t, serve(t, fixed(c.body)), only(webapi.Resource{Records: c.records})), c.want)
	}
}

func TestRequest(t *testing.T) {
	url := serve(t, func(_ http.ResponseWriter, r *http.Request) string {
		var body struct {
			Big  json.Number
			Page struct{ From int }
		}
		_ = json.NewDecoder(r.Body).Decode(&body)
		if got := fmt.Sprint(r.Method, r.RequestURI, r.Header["X-A"], r.Header["X-B"], body.Big); got != "POST/v1/a%2Fb%20c/list?v=2&x=1&p=own[1] [own]9007199254740993" {
			t.Error(got)
		}
		return span(body.Page.From, 3)
	})
	settings := only(webapi.Resource{
		Path: "/{shop}/list?x=1", PathParams: map[string]string{"shop": "a/b c"}, Params: map[string]string{"p": "own"},
		Headers: map[string]string{"x-b": "own"}, Body: `{"big":9007199254740993}`,
	})
	settings.Params, settings.Headers = map[string]string{"p": "shared"}, map[string]string{"X-A": "1", "X-B": "shared"}
	settings.Paging = webapi.Paging{Type: "offset", Param: "page.from", InBody: true}
	expect(t, "rows", load(t, url+"/v1?v=2", settings), everyID)
}

func TestLoginsGoToEachPageButNotToAnotherHost(t *testing.T) {
	const key = "sesame-opens"
	value := secret.NewValue(key)
	for name, c := range map[string]struct {
		settings webapi.Settings
		sent     func(r *http.Request) string
	}{
		"basic": {webapi.Settings{Auth: webapi.Auth{Type: "basic", User: "ann", Secret: value}}, func(r *http.Request) string {
			_, password, _ := r.BasicAuth()
			return password
		}},
		"bearer":        {webapi.Settings{Auth: webapi.Auth{Type: "bearer", Secret: value}}, bearer},
		"oauth":         {webapi.Settings{Auth: webapi.Auth{Type: "oauth", User: "app", Secret: secret.NewValue("s3cret"), TokenURL: "/token", TokenParams: map[string]string{"scope": "read"}}}, bearer},
		"header":        {webapi.Settings{Auth: webapi.Auth{Type: "apiKey", Header: "K", Secret: value}}, func(r *http.Request) string { return r.Header.Get("K") }},
		"query":         {webapi.Settings{Auth: webapi.Auth{Type: "apiKey", Param: "k", Secret: value}}, func(r *http.Request) string { return r.FormValue("k") }},
		"custom header": {webapi.Settings{Headers: map[string]string{"K": key}}, func(r *http.Request) string { return r.Header.Get("K") }},
		"custom param":  {webapi.Settings{Params: map[string]string{"k": key}, Secrets: []secret.Value{value}}, func(r *http.Request) string { return r.FormValue("k") }},
	} {
		other := serve(t, func(_ http.ResponseWriter, r *http.Request) string {
			if strings.Contains(fmt.Sprint(r.RequestURI, r.Header), key) || r.Header.Get("Authorization") != "" {
				t.Errorf("%s: the other host got %s %v", name, r.RequestURI, r.Header)
			}
			return span(6, 3)
		})
		home := serve(t, func(w http.ResponseWriter, r *http.Request) string {
			switch {
			case r.URL.Path == "/token" && r.FormValue("scope") == "read" && r.FormValue("grant_type") == "client_credentials":
				return `{"access_token":"` + key + `"}`
			case c.sent(r) != key:
				w.WriteHeader(http.StatusUnauthorized)
			case number(r, "at") == 0: // this link lacks the query that the request had
				w.Header().Set("Link", `</?at=3>; rel=next`)
			default:
				w.Header().Set("Link", `<`+other+`?`+r.URL.RawQuery+`>; rel=next`)
			}
			return span(number(r, "at"), 3)
		})
		expect(t, name, load(t, home, c.settings), everyID)
	}
}

func bearer(r *http.Request) string {
	return strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")
}
