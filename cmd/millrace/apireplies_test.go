package main

import (
	"crypto/hmac"
	"crypto/sha256"
	"crypto/tls"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/millrace/millrace/internal/testserver"
	"github.com/millrace/millrace/internal/thorough"
)

// scriptedAPI is a shell with a sync file for an API that answers as the test says.
type scriptedAPI struct {
	*shell
	url   string
	reply atomic.Pointer[scriptedReply]
}

type scriptedReply struct {
	status int
	body   string
}

func newScriptedAPI(t *testing.T, settings string) *scriptedAPI {
	s := &scriptedAPI{shell: newShell(t)}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		reply := s.reply.Load()
		w.WriteHeader(reply.status)
		_, _ = io.WriteString(w, reply.body)
	}))
	t.Cleanup(server.Close)
	s.url = server.URL
	s.configure(settings)
	return s
}

func (s *scriptedAPI) configure(settings string) {
	s.write("api.sync.yaml", "from: "+s.url+"/people\nmaskKey: pepper-and-salt\n"+settings+"\n")
}

// sync requires an exit status, and returns all that was printed.
func (s *scriptedAPI) sync(exit int, body string) string {
	s.Helper()
	return s.syncWith(exit, scriptedReply{http.StatusOK, body})
}

func (s *scriptedAPI) syncWith(exit int, reply scriptedReply) string {
	s.Helper()
	s.reply.Store(&reply)
	out := s.run(exit, "sync", "api.sync.yaml")
	return out.stdout + out.stderr
}

// expectNoSecret looks for the word in each row of each table.
func (s *scriptedAPI) expectNoSecret() {
	s.Helper()
	tables := s.run(0, "sql", "--format", "csv", "SELECT table_schema || '.' || table_name AS name FROM information_schema.tables").stdout
	for _, table := range strings.Fields(tables)[1:] {
		s.expectRows("0", "SELECT count(*) FROM "+table+" t WHERE CAST(t AS VARCHAR) LIKE '%SECRET%'")
	}
}

func masked(text string) string {
	mac := hmac.New(sha256.New, []byte("pepper-and-salt"))
	mac.Write([]byte(text))
	return fmt.Sprintf("%x", mac.Sum(nil))
}

func TestOnlyAnEmptyListEmptiesATable(t *testing.T) {
	t.Parallel()
	for _, mode := range []string{"full", "hash"} {
		t.Run(mode, func(t *testing.T) {
			s := newScriptedAPI(t, "mode: "+mode)
			s.syncWith(0, scriptedReply{http.StatusNoContent, ""})
			s.sync(0, `{"staff":[{"id":1},{"id":2}]}`)
			for _, reply := range []scriptedReply{
				{200, `{"error":"busy"}`}, {200, `{"errors":[{"message":"busy"}]}`}, {200, `{"message":"busy","details":[]}`},
				{200, `{"items":[]}`}, {200, `[]`}, {200, `{"staff":null}`}, {202, `{"staff":[]}`}, {204, ""},
			} {
				s.syncWith(1, reply)
				s.expectRows("2", "SELECT count(*) FROM people")
			}
			s.sync(0, `{"staff":[],"notices":[]}`)
			s.expectRows("0", "SELECT count(*) FROM people")
			s.expectText(s.sync(1, `{"crew":[{"id":3}]}`), `"staff", where earlier runs found them`)
		})
	}
}

func TestHiddenFieldStaysHiddenInAnyShape(t *testing.T) {
	t.Parallel()
	for _, mode := range thorough.OneOf(t, "full", "hash", "incremental\ncursor: id", "append\ncursor: id") {
		t.Run(strings.Fields(mode)[0], func(t *testing.T) {
			s := newScriptedAPI(t, "mode: "+mode+"\nmask: [ssn, home.phone, pin]\nexclude: [Notes]")
			first := `{"id":1,"ssn":"SECRET","notes":"SECRET","home":{"phone":"SECRET"},"cards":[{"pin":"SECRET"}]}`
			s.sync(0, "["+first+"]")
			s.sync(0, "["+first+`,{"id":2,"ssn":["SECRET"],"notes":{"x":"SECRET"},"home":{"phone":{"x":"SECRET"}},"cards":[{"pin":["SECRET"]}]},
				{"id":3,"ssn":{"x":"SECRET"},"notes":[{"x":"SECRET"}]}]`)
			s.expectNoSecret()
			s.expectRows(masked("SECRET")+"\n"+masked(`["SECRET"]`)+"\n"+masked(`{"x":"SECRET"}`), "SELECT ssn FROM people ORDER BY id")
			s.run(0, "verify", "api.sync.yaml")
		})
	}
}

func TestHiddenFieldThatMovesFailsItsResource(t *testing.T) {
	t.Parallel()
	const object, array = `[{"id":1,"home":{"phone":"SECRET"}}]`, `[{"id":1,"home":[{"phone":"SECRET"}]}]`
	for name, c := range map[string]struct{ settings, before, after, place, remedy string }{
		"into a child":  {"mask: [home_phone]", object, array, "phone of people__home", "mask: [home_phone, phone]"},
		"out of one":    {"tables: {people: {}, people__home: {mask: [phone]}}", array, object, "home_phone of people", "mask: [home_phone, phone]"},
		"into JSON":     {"exclude: [home.phone]", `[{"n":1,"home":{"phone":"SECRET"}}]`, `[{"n":1,"home":[{"phone":"SECRET"}]}]`, "home of people", "exclude: [home.phone, home]"},
		"beside itself": {"mask: [home_phone]", object, `[{"id":1,"home_phone":"SECRET"}]`, "home_phone_", ""},
	} {
		t.Run(name, func(t *testing.T) {
			s := newScriptedAPI(t, c.settings)
			s.sync(0, c.before)
			s.expectText(s.sync(1, c.after), "the column "+c.place)
			if c.remedy != "" {
				s.configure(c.remedy)
				s.sync(0, c.after)
			}
			s.expectNoSecret()
		})
	}
}

func TestHiddenElementsStayHiddenAsObjects(t *testing.T) {
	s := newScriptedAPI(t, "tables: {people: {}, people__phones: {mask: [value]}}")
	s.sync(0, `[{"id":1,"phones":["SECRET"]}]`)
	s.sync(0, `[{"id":1,"phones":[{"number":"SECRET"}]}]`)
	s.expectRows(masked(`{"number":"SECRET"}`), "SELECT value FROM people__phones")
	s.expectText(s.sync(1, `[{"id":1,"phones":"SECRET"}]`), "the column phones of people")
	s.expectNoSecret()
}

func TestHidingAFieldLaterClearsWhatWasMadeOfIt(t *testing.T) {
	const settings, body = "mode: incremental\ncursor: id\n", `[{"id":1,"home":{"phone":"SECRET"},"cards":["SECRET"]},{"id":9}]`
	s := newScriptedAPI(t, settings)
	s.sync(0, body)
	s.configure(settings + "exclude: [home, cards]")
	s.sync(0, body)
	s.expectNoSecret()
}

func TestSettingsNameNestedFields(t *testing.T) {
	s := newScriptedAPI(t, "mode: incremental\ntables:\n  people: {key: [ref.no], cursor: meta.version, deletedFlag: meta.deleted, mask: [ref.no]}")
	const first = `[{"ref":{"no":"SECRET1"},"meta":{"version":1},"tags":["a"]},{"ref":{"no":"SECRET2"},"meta":{"version":2},"tags":["b"]}]`
	for range 2 {
		s.expectText(s.sync(0, first), "no record has the field meta.deleted")
	}
	s.sync(0, `[{"ref":{"no":"SECRET1"},"meta":{"version":3,"deleted":true},"tags":["a"]}]`)
	s.expectRows("2,b", "SELECT meta_version, value FROM people FULL JOIN people__tags ON ref_no = _mr_parent_ref_no")
	s.expectNoSecret()
}

func TestAppendKeepsOneListOfAParent(t *testing.T) {
	s := newScriptedAPI(t, "mode: append\ncursor: at")
	s.sync(0, `[{"id":1,"at":1,"tags":["a"]}]`)
	s.sync(0, `[{"id":1,"at":2,"tags":["x","y"]},{"id":2,"at":2,"tags":["b","c"]}]`)
	s.expectRows("1,a\n2,b\n2,c", "SELECT _mr_parent_id, value FROM people__tags ORDER BY 1, _mr_index")
}

func TestAPIWithAPrivateAuthority(t *testing.T) {
	sh, files := newShell(t), testserver.NewCertificate(t)
	certificate, err := tls.LoadX509KeyPair(files.Certificate, files.Key)
	if err != nil {
		t.Fatal(err)
	}
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/token" {
			_, _ = io.WriteString(w, `{"access_token":"granted"}`)
		} else if r.Header.Get("Authorization") == "Bearer granted" {
			_, _ = io.WriteString(w, `[{"id":7}]`)
		}
	}))
	server.TLS, server.Config.ErrorLog = &tls.Config{Certificates: []tls.Certificate{certificate}}, log.New(io.Discard, "", 0)
	server.StartTLS()
	t.Cleanup(server.Close)
	authority, err := os.ReadFile(files.Authority)
	if err != nil {
		t.Fatal(err)
	}
	sh.write("certs/ca.pem", string(authority))
	for _, c := range []struct {
		host, caFile string
		exit         int
		want         string
	}{
		{"localhost", "", 1, "caFile"},
		{"localhost", testserver.NewCertificate(t).Authority, 1, "is not trusted"},
		{"127.0.0.1", "certs/ca.pem", 1, "is not trusted"},
		{"localhost", "absent.pem", 2, "absent.pem"},
		{"localhost", "api.sync.yaml", 2, "holds no certificate"},
		{"localhost", "certs/ca.pem", 0, ""},
	} {
		sh.write("api.sync.yaml", fmt.Sprintf("from: %s/people\napi:\n  caFile: %q\n  auth: {type: oauth, tokenUrl: /token, clientId: app, clientSecret: s3cret}\n",
			strings.Replace(server.URL, "127.0.0.1", c.host, 1), c.caFile))
		sh.expectText(sh.run(c.exit, "sync", "api.sync.yaml").stderr, c.want)
	}
	sh.expectRows("7", "SELECT id FROM people")
}
