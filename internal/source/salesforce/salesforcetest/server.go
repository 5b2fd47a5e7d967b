// Package salesforcetest is a stand-in for Salesforce on a loopback address.
//
// It answers as the vendor documents: OAuth tokens, describe, query and queryAll
// with their batches, composite requests, and Bulk API 2.0 query jobs. It shares
// no code with the connector, and its records are the oracle of a test.
package salesforcetest

import (
	"crypto/rsa"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/golang-jwt/jwt/v5"
)

// The credentials that a Server takes.
const (
	ClientID     = "3MVG9client"
	ClientSecret = "s3cret-of-the-app"
	User         = "loader@example.com"
	Password     = "pa55word-and-token"
	RefreshToken = "5Aep861refresh"
)

const longestRequest = 16_384

// Server is an org. Set its fields before the requests that they are to affect.
type Server struct {
	// BatchSize is the most records in a batch or a page of results.
	BatchSize int
	// Key, if set, verifies JWT assertions.
	Key *rsa.PublicKey
	// Before, if set, is called ahead of each request, and may answer it.
	Before func(w http.ResponseWriter, r *http.Request) (answered bool)

	web *httptest.Server
	mux *http.ServeMux

	mu       sync.Mutex
	now      time.Time
	objects  []*Object
	token    string
	serial   int
	requests []string
	cursors  map[string]*result
	jobs     map[string]*job
}

// New starts an org without objects, which lasts as long as the test.
func New(t testing.TB) *Server {
	s := &Server{
		BatchSize: 3, mux: http.NewServeMux(), now: time.Date(2026, 3, 1, 9, 0, 0, 0, time.UTC),
		cursors: map[string]*result{}, jobs: map[string]*job{},
	}
	for pattern, handle := range map[string]http.HandlerFunc{
		"GET /sobjects": s.list, "GET /sobjects/{name}/describe": s.describe,
		"GET /query": s.query, "GET /queryAll": s.query, "GET /query/{locator}": s.queryMore, "POST /composite": s.composite,
		"POST /jobs/query": s.createJob, "/jobs/query/{id}": s.serveJob, "GET /jobs/query/{id}/results": s.jobResults,
	} {
		s.mux.HandleFunc(strings.Replace(pattern, "/", "/services/data/{version}/", 1), handle)
	}
	s.web = httptest.NewServer(http.HandlerFunc(s.serve))
	t.Cleanup(s.web.Close)
	return s
}

// Host is the address with its port.
func (s *Server) Host() string { return s.web.Listener.Addr().String() }

// URL logs in by client credentials.
func (s *Server) URL() string {
	return "salesforce://" + ClientID + ":" + ClientSecret + "@" + s.Host()
}

// Advance moves the org's clock, which otherwise stands still, and returns it.
func (s *Server) Advance(d time.Duration) time.Time {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.now = s.now.Add(d)
	return s.now
}

// EndSession makes the access token invalid.
func (s *Server) EndSession() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.token = ""
}

// Requests counts those so far whose method, path and query hold some text, such as "POST /services/oauth2".
func (s *Server) Requests(text string) int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return len(slices.DeleteFunc(slices.Clone(s.requests), func(r string) bool { return !strings.Contains(r, text) }))
}

func (s *Server) serve(w http.ResponseWriter, r *http.Request) {
	if s.Before != nil && s.Before(w, r) {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.requests = append(s.requests, r.Method+" "+r.URL.Path+" "+r.URL.Query().Get("q"))
	w.Header().Set("Date", s.now.Format(http.TimeFormat))
	switch {
	case len(r.RequestURI) > longestRequest:
		w.WriteHeader(http.StatusRequestURITooLong)
	case r.URL.Path == "/services/oauth2/token" && r.Method == http.MethodPost:
		s.login(w, r)
	case s.token == "" || r.Header.Get("Authorization") != "Bearer "+s.token:
		Refuse(w, http.StatusUnauthorized, "INVALID_SESSION_ID", "Session expired or invalid")
	default:
		s.mux.ServeHTTP(w, r)
	}
}

func (s *Server) login(w http.ResponseWriter, r *http.Request) {
	form := r.PostFormValue
	valid := form("client_id") == ClientID && form("client_secret") == ClientSecret
	switch form("grant_type") {
	case "client_credentials":
	case "refresh_token":
		valid = valid && form("refresh_token") == RefreshToken
	case "password":
		valid = valid && form("username") == User && form("password") == Password
	case "urn:ietf:params:oauth:grant-type:jwt-bearer":
		_, err := jwt.Parse(form("assertion"), func(*jwt.Token) (any, error) { return s.Key, nil }, jwt.WithValidMethods([]string{"RS256"}),
			jwt.WithIssuer(ClientID), jwt.WithSubject(User), jwt.WithAudience("https://login.salesforce.com"), jwt.WithExpirationRequired())
		valid = err == nil
	default:
		valid = false
	}
	if !valid {
		answer(w, http.StatusBadRequest, map[string]string{"error": "invalid_grant", "error_description": "authentication failure"})
		return
	}
	if s.token == "" {
		s.token = s.newID("00D") + "!AQ0AQ"
	}
	answer(w, http.StatusOK, map[string]string{
		"access_token": s.token, "instance_url": s.web.URL, "token_type": "Bearer", "issued_at": fmt.Sprint(s.now.UnixMilli()),
	})
}

func (s *Server) newID(prefix string) string {
	s.serial++
	return fmt.Sprintf("%s%012dAAA", prefix, s.serial)
}

func (s *Server) composite(w http.ResponseWriter, r *http.Request) {
	var request struct {
		CompositeRequest []struct{ Method, URL, ReferenceID string }
	}
	if err := json.NewDecoder(r.Body).Decode(&request); err != nil {
		Refuse(w, http.StatusBadRequest, "JSON_PARSER_ERROR", err.Error())
		return
	}
	var replies []map[string]any
	for _, sub := range request.CompositeRequest {
		recorder := httptest.NewRecorder()
		s.mux.ServeHTTP(recorder, httptest.NewRequest(sub.Method, sub.URL, nil))
		replies = append(replies, map[string]any{
			"body": json.RawMessage(recorder.Body.Bytes()), "httpHeaders": struct{}{}, "httpStatusCode": recorder.Code, "referenceId": sub.ReferenceID,
		})
	}
	answer(w, http.StatusOK, map[string]any{"compositeResponse": replies})
}

// Refuse answers with an error in Salesforce's form.
func Refuse(w http.ResponseWriter, status int, code, message string) {
	answer(w, status, []map[string]string{{"message": message, "errorCode": code}})
}

func answer(w http.ResponseWriter, status int, body any) {
	w.Header().Set("Content-Type", "application/json;charset=UTF-8")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body) // the client may have gone
}
