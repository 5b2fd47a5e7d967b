package rest_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/millrace/millrace/internal/change"
	"github.com/millrace/millrace/internal/endpoint"
	"github.com/millrace/millrace/internal/source"
	"github.com/millrace/millrace/internal/source/rest"
	"github.com/millrace/millrace/internal/source/sourcetest"
	"github.com/millrace/millrace/internal/webapi"
)

// handler returns a reply's body, and may set its headers and status.
type handler func(w http.ResponseWriter, r *http.Request) string

func serve(t *testing.T, handle handler) string {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { _, _ = io.WriteString(w, handle(w, r)) }))
	t.Cleanup(server.Close)
	return server.URL
}

func fixed(body string) handler {
	return func(http.ResponseWriter, *http.Request) string { return body }
}

func open(t *testing.T, url string, settings webapi.Settings) source.Tracked {
	t.Helper()
	at, err := endpoint.Parse(url, "")
	if err != nil {
		t.Fatal(err)
	}
	at.Settings = settings
	src, err := rest.Open(t.Context(), at)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = src.Close() })
	return src.(source.Tracked)
}

func only(resource webapi.Resource) webapi.Settings {
	resource.Name = "things"
	return webapi.Settings{Resources: []webapi.Resource{resource}}
}

func all(change.Name) bool { return true }

// load returns the rows of the root table, joined by spaces, or else the error's text.
func load(t *testing.T, url string, settings webapi.Settings) string {
	t.Helper()
	src := open(t, url, settings)
	tables, err := src.Discover(t.Context(), all)
	if err != nil {
		return "error: " + err.Error()
	}
	return strings.Join(sourcetest.ReadAll(t, src, tables[0]), " ")
}

// expect requires the very rows, or an error with the given words.
func expect(t *testing.T, name, got, want string) {
	t.Helper()
	if words, isError := strings.CutPrefix(want, "error: "); got != want && (!isError || !strings.HasPrefix(got, "error: ") || !strings.Contains(got, words)) {
		t.Errorf("%s: got %s\nwant %s", name, got, want)
	}
}

const count = 7

// span is a JSON array of up to size of the records 1 to count, after the first few.
func span(skip, size int) string {
	var records []string
	for id := skip + 1; id <= min(skip+size, count); id++ {
		records = append(records, fmt.Sprintf(`{"id":%d}`, id))
	}
	return "[" + strings.Join(records, ",") + "]"
}
