// Package salesforce reads the objects of a Salesforce org: all records by Bulk
// API 2.0, and those that have changed by queryAll. Either route gives each
// value as text, and one function makes it a column's (values.go).
//
// It follows the vendor's documentation and is tested against the stand-in in
// salesforcetest. It has not yet been run against the real service.
package salesforce

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"

	"github.com/millrace/millrace/internal/change"
	"github.com/millrace/millrace/internal/fault"
	"github.com/millrace/millrace/internal/source"
	"github.com/millrace/millrace/internal/webapi"
)

type org struct {
	client *webapi.Client
	// root leads the path of each request.
	root    string
	useBulk bool

	// catalogMu is held while Salesforce is asked, so that it is asked once.
	catalogMu sync.Mutex
	listing   *listing
	described map[string]*object // by name in lower case

	mu      sync.Mutex
	known   []change.Table
	ask     func(change.Name) source.Ask
	widened map[string]*widening // by object
	spools  []*webapi.Spool
}

var (
	_ source.Tracked = (*org)(nil)
	_ source.Querier = (*org)(nil)
)

func (o *org) Close() error {
	o.mu.Lock()
	defer o.mu.Unlock()
	for _, spool := range o.spools {
		spool.Close()
	}
	o.spools = nil
	return nil
}

// apiError is a refusal in Salesforce's own words.
type apiError struct {
	Code    string `json:"errorCode"`
	Message string `json:"message"`
	status  int
}

// advice has the fix for each code that has a usual one.
var advice = map[string]string{
	"REQUEST_LIMIT_EXCEEDED": "the org has used up its API requests for now: wait, sync less often, or have the limit raised",
	"API_DISABLED_FOR_ORG":   "give the user the permission API Enabled, in an edition that has it",
	"INVALID_SESSION_ID":     "even a new token was refused: give the connected app the scope api, and check its IP restrictions",
	"INVALID_QUERY_LOCATOR":  "the query's results have expired: run it again",
	"QUERY_TIMEOUT":          "choose a cursor that has an index, or leave out formula fields with exclude",
	"NOT_FOUND":              "check the name, the user's access to it, and api_version",
}

func (e *apiError) Error() string {
	return strings.TrimSuffix("Salesforce answered "+e.Code+": "+strings.TrimSuffix(e.Message, ".")+"; "+advice[e.Code], "; ")
}

func hasCode(err error, codes ...string) bool {
	refusal, ok := errors.AsType[*apiError](err)
	return ok && slices.Contains(codes, refusal.Code)
}

// passing lets a following sync outlast an outage that meets all its tables.
func passing(err error) error {
	if webapi.IsOutage(err) {
		return fault.Transient(err)
	}
	return err
}

// refusalIn is nil unless a body is Salesforce's list of errors.
func (o *org) refusalIn(status int, body []byte) error {
	var list []apiError
	if json.Unmarshal(body, &list) == nil && len(list) > 0 && list[0].Code != "" {
		// A mistake in a query is told after a long piece of that query.
		message := list[0].Message[max(strings.Index(list[0].Message, "ERROR at Row"), 0):]
		return &apiError{Code: list[0].Code, Message: o.client.Excerpt(message), status: status}
	}
	return nil
}

// do asks for a path, with its query. A body is sent as JSON.
func (o *org) do(ctx context.Context, method, path string, header http.Header, body any) (*webapi.Reply, error) {
	at, err := o.client.Home.Parse(path)
	if err != nil {
		return nil, errors.New("the link that Salesforce gave is no URL")
	}
	request := webapi.Request{Method: method, URL: at, Header: header}
	if body != nil {
		if request.Body, err = json.Marshal(body); err != nil {
			return nil, err
		}
	}
	reply, err := o.client.Do(ctx, request)
	if refusal, ok := errors.AsType[*webapi.Refusal](err); ok {
		if own := o.refusalIn(refusal.Status, refusal.Body); own != nil {
			return nil, own
		}
	}
	return reply, err
}

// call is do for a reply in JSON.
func (o *org) call(ctx context.Context, method, path string, body, into any) (*webapi.Reply, error) {
	reply, err := o.do(ctx, method, path, nil, body)
	if err == nil && json.Unmarshal(reply.Body, into) != nil {
		return nil, o.unexpected(reply)
	}
	return reply, err
}

func (o *org) unexpected(reply *webapi.Reply) error {
	return fmt.Errorf("the reply of %s is not what Salesforce documents: %s", o.client.Show(reply.URL), o.client.Excerpt(string(reply.Body)))
}

func (o *org) path(segments ...string) string {
	path := o.root
	for _, segment := range segments {
		path += "/" + url.PathEscape(segment)
	}
	return path
}
