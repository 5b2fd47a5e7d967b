package webapi_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/millrace/millrace/internal/webapi"
)

func parse(t *testing.T, text string) *url.URL {
	t.Helper()
	u, err := url.Parse(text)
	if err != nil {
		t.Fatal(err)
	}
	return u
}

func serve(t *testing.T, handle http.HandlerFunc) *url.URL {
	server := httptest.NewServer(handle)
	t.Cleanup(server.Close)
	return parse(t, server.URL)
}

func TestRetries(t *testing.T) {
	const noon = "Sun, 01 Mar 2026 12:00:00 GMT"
	for script, want := range map[string]string{
		"429=7|200":                             "[7s] ok",
		"503=Sun, 01 Mar 2026 12:01:30 GMT|200": "[1m30s] ok",
		"403=2|429|429=soon|200":                "[2s 1s 2s] ok",
		"500|cut|half|502|200":                  "[250ms 500ms 1s 2s] ok",
		"500":                                   "[250ms 500ms 1s 2s 4s] 6 times in a row",
		"429=1":                                 "[1s 1s 1s 1s 1s 1s 1s 1s 1s 1s] 11 times in a row",
		"429=86400":                             "[] a wait of 24h0m0s",
		"404|200":                               "[] 404 Not Found",
	} {
		var (
			steps = strings.Split(script, "|")
			asked atomic.Int32
			waits = []time.Duration{}
		)
		home := serve(t, func(w http.ResponseWriter, _ *http.Request) {
			step, after, _ := strings.Cut(steps[min(int(asked.Add(1)), len(steps))-1], "=")
			w.Header().Set("Date", noon)
			w.Header().Set("Connection", "close") // or the transport would itself try again
			w.Header().Set("Retry-After", after)
			status := http.StatusOK
			switch step {
			case "cut":
				panic(http.ErrAbortHandler)
			case "half":
				w.Header().Set("Content-Length", "100")
			default:
				_, _ = fmt.Sscan(step, &status)
			}
			w.WriteHeader(status)
			_, _ = io.WriteString(w, "ok")
		})
		client := &webapi.Client{Home: home, Wait: func(_ context.Context, d time.Duration) error {
			waits = append(waits, d)
			return nil
		}}
		reply, err := client.Do(t.Context(), webapi.Request{URL: home})
		outcome := fmt.Sprint(err)
		if err == nil {
			outcome = string(reply.Body)
		}
		if webapi.IsOutage(err) != (script == "500") {
			t.Errorf("%s: is %v an outage?", script, err)
		}
		if wantWaits, wantOutcome, _ := strings.Cut(want, "] "); fmt.Sprint(waits) != wantWaits+"]" || !strings.Contains(outcome, wantOutcome) || (err == nil) != (wantOutcome == "ok") {
			t.Errorf("%s: waited %v, then %s; want %s", script, waits, outcome, want)
		}
	}
}

func TestCredentialsStayAtHome(t *testing.T) {
	echo := func(w http.ResponseWriter, r *http.Request) {
		dump, _ := httputil.DumpRequest(r, true)
		_, _ = w.Write(dump)
	}
	other := serve(t, echo)
	home := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if to := r.Header.Get("X-To"); r.URL.Path == "/go" {
			http.Redirect(w, r, to+"?"+r.URL.RawQuery, http.StatusTemporaryRedirect)
		} else {
			echo(w, r)
		}
	})
	client := &webapi.Client{Home: home, Header: http.Header{"X-Key": {"secret-1"}}, Query: url.Values{"k": {"secret-2"}}}
	client.Conceal("secret 3")
	via := func(to string, body []byte) (string, error) {
		header := http.Header{"X-To": {to}, "X-Own": {"secret-4"}}
		reply, err := client.Do(t.Context(), webapi.Request{URL: parse(t, home.String()+"/go?page=2&own=secret+3"), Header: header, Body: body})
		if err != nil {
			return "", err
		}
		return string(reply.Body), nil
	}
	if seen, err := via("/here", []byte("secret-5")); err != nil || strings.Count(seen, "secret") != 5 {
		t.Errorf("home got %s, %v", seen, err)
	}
	for _, to := range []string{other.String(), "http://user:secret@" + other.Host} {
		if seen, err := via(to, nil); err != nil || strings.Contains(seen, "secret") || strings.Contains(seen, "Authorization") || !strings.Contains(seen, "?page=2 ") {
			t.Errorf("another port got %s, %v", seen, err)
		}
	}
	for to, body := range map[string][]byte{other.String(): []byte("secret-5"), other.String() + "/secret%203": nil, "ftp://" + other.Host: nil, "/go": nil} {
		if seen, err := via(to, body); err == nil || strings.Contains(err.Error(), "secret") {
			t.Errorf("%s got %s, %v", to, seen, err)
		}
	}

	client.Home = parse(t, "https://"+home.Host)
	if reply, err := client.Do(t.Context(), webapi.Request{URL: home}); err != nil || strings.Contains(string(reply.Body), "secret") {
		t.Errorf("plain http got %v, %v", reply, err)
	}
}

func TestErrorsShowNoCredentials(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		http.Error(w, "no "+r.URL.RawQuery+" "+r.Header.Get("Authorization"), http.StatusBadRequest)
	}))
	ask := func() error {
		client := &webapi.Client{Home: parse(t, server.URL), Header: http.Header{}, Query: url.Values{"k": {"a secret/key"}}}
		client.Conceal("a secret/key")
		client.UseBasic("ann", "hunter2")
		_, err := client.Do(t.Context(), webapi.Request{URL: client.Home})
		return err
	}
	if err := ask(); !errors.As(err, new(*webapi.Refusal)) || !strings.HasSuffix(err.Error(), "400 Bad Request: no k=*** Basic ***") {
		t.Error(err)
	}
	server.Close()
	if err := ask(); err == nil || strings.Contains(err.Error(), "secret") || !strings.Contains(err.Error(), "check the URL") {
		t.Error(err)
	}
}

func TestTokens(t *testing.T) {
	for name, c := range map[string]struct {
		inHeader bool
		lifetime string
		// uses is how many requests a token is good for.
		uses, wantTokens, wantRefusals int32
	}{
		"kept while it lasts": {inHeader: true, lifetime: `3600`, uses: 9, wantTokens: 1},
		"renewed on expiry":   {lifetime: `"1e-9"`, uses: 1, wantTokens: 4},
		"renewed on 401":      {lifetime: `null`, uses: 2, wantTokens: 2, wantRefusals: 1},
		"never accepted":      {lifetime: `3600`, wantTokens: 2, wantRefusals: 2},
	} {
		var issued, used, refused atomic.Int32
		home := serve(t, func(w http.ResponseWriter, r *http.Request) {
			id, secret, _ := r.BasicAuth()
			if !c.inHeader {
				id, secret = r.PostFormValue("client_id"), r.PostFormValue("client_secret")
			}
			switch {
			case r.URL.Path == "/token" && id == "app" && secret == "sesame":
				used.Store(0)
				_, _ = fmt.Fprintf(w, `{"access_token":"t%d","expires_in":%s}`, issued.Add(1), c.lifetime)
			case r.URL.Path == "/token":
				http.Error(w, `{"error":"invalid_client"}`, http.StatusUnauthorized)
			case r.Header.Get("Authorization") != fmt.Sprint("Bearer t", issued.Load()) || used.Add(1) > c.uses:
				refused.Add(1)
				w.WriteHeader(http.StatusUnauthorized)
			}
		})
		client := &webapi.Client{Home: home, Tokens: &webapi.Tokens{URL: home.JoinPath("token"), TryBasic: true, Grant: func() (url.Values, error) {
			return url.Values{"client_id": {"app"}, "client_secret": {"sesame"}}, nil
		}}}
		var err error
		for i := 0; i < 4 && err == nil; i++ {
			_, err = client.Do(t.Context(), webapi.Request{URL: home})
		}
		if (err == nil) != (c.uses > 0) || issued.Load() != c.wantTokens || refused.Load() != c.wantRefusals {
			t.Errorf("%s: %d tokens, %d refusals, %v", name, issued.Load(), refused.Load(), err)
		}
	}
}
