package harness

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// AdminPassword is that of the user admin, unless the project's Env sets MILLRACE_ADMIN_PASSWORD.
const AdminPassword = "harness-admin-password"

// Server is a running millrace serve.
type Server struct {
	*Process
	// URL has no slash at its end.
	URL string
	// Client may be replaced, as by one that trusts the server's certificate.
	Client *http.Client
}

var servingAt = regexp.MustCompile(`serving.*?(https?://127\.0\.0\.1:\d+)\D`)

// Serve starts the project's server on a free port, and waits until it serves.
func (p *Project) Serve(flags ...string) *Server {
	p.T.Helper()
	withPassword := *p
	withPassword.Env = slices.Concat([]string{"MILLRACE_ADMIN_PASSWORD=" + AdminPassword}, p.Env)
	s := &Server{Process: withPassword.Start(append([]string{"serve", "--listen", "127.0.0.1:0"}, flags...)...), Client: &http.Client{Timeout: patience}}
	s.Await(func() error {
		found := servingAt.FindStringSubmatch(s.Stderr())
		if found == nil {
			return fmt.Errorf("the server has not said where it serves")
		}
		s.URL = found[1]
		return nil
	})
	return s
}

// Request prepares one as admin. A body is nil, a string to send as it is, or a value to send as JSON.
func (s *Server) Request(method, path string, body any) *http.Request {
	s.t.Helper()
	var content []byte
	if text, isText := body.(string); isText {
		content = []byte(text)
	} else if body != nil {
		var err error
		if content, err = json.Marshal(body); err != nil {
			s.t.Fatal(err)
		}
	}
	request, err := http.NewRequest(method, s.URL+path, bytes.NewReader(content))
	if err != nil {
		s.t.Fatal(err)
	}
	if body != nil {
		request.Header.Set("Content-Type", "application/json")
	}
	request.SetBasicAuth("admin", AdminPassword)
	return request
}

// Send sends a request, and reads all of its reply.
func (s *Server) Send(request *http.Request) Reply {
	s.t.Helper()
	response, err := s.Client.Do(request)
	if err != nil {
		s.t.Fatal(err)
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err != nil {
		s.t.Fatal(err)
	}
	return Reply{s.t, request.Method + " " + request.URL.Path, response.StatusCode, response.Header, string(body)}
}

// Get asks as admin.
func (s *Server) Get(path string) Reply {
	s.t.Helper()
	return s.Send(s.Request(http.MethodGet, path, nil))
}

// Post asks as admin, with a body as for Request.
func (s *Server) Post(path string, body any) Reply {
	s.t.Helper()
	return s.Send(s.Request(http.MethodPost, path, body))
}

// Reply is a server's answer.
type Reply struct {
	t      testing.TB
	asked  string
	Status int
	Header http.Header
	Body   string
}

func (r Reply) String() string { return fmt.Sprintf("%s gave %d %.3000s", r.asked, r.Status, r.Body) }

// Require fails the test unless the status is as given, and the body has each of the texts.
func (r Reply) Require(status int, texts ...string) Reply {
	r.t.Helper()
	if r.Status != status || slices.ContainsFunc(texts, func(text string) bool { return !strings.Contains(r.Body, text) }) {
		r.t.Fatalf("want %d with %q, but %s", status, texts, r)
	}
	return r
}

// JSON reads the body.
func (r Reply) JSON(document any) {
	r.t.Helper()
	if err := json.Unmarshal([]byte(r.Body), document); err != nil {
		r.t.Fatalf("%v: %s", err, r)
	}
}
