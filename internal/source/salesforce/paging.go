package salesforce

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/millrace/millrace/internal/flatten"
	"github.com/millrace/millrace/internal/webapi"
)

// longestPath leaves room for the headers, with which it may have 16,384 bytes.
const longestPath = 12_000

// queryResult is one batch of the answer to a query.
type queryResult struct {
	Total   int64             `json:"totalSize"`
	Done    bool              `json:"done"`
	Next    string            `json:"nextRecordsUrl"`
	Records []json.RawMessage `json:"records"`
	// began is the server's clock.
	began time.Time
}

// query reads all batches from the resource query or queryAll, and returns the first.
func (o *org) query(ctx context.Context, resource, soql string, take func(record gjson.Result) error) (first queryResult, _ error) {
	seen := map[string]bool{}
	for path := o.path(resource) + "?q=" + url.QueryEscape(soql); !seen[path]; {
		var batch queryResult
		reply, err := o.get(ctx, path, &batch)
		if err != nil {
			return first, err
		}
		if batch.Records == nil || !batch.Done && batch.Next == "" {
			return first, o.unexpected(reply)
		}
		if seen[path] = true; len(seen) == 1 {
			first = queryResult{Total: batch.Total, began: reply.Began}
		}
		for _, record := range batch.Records {
			if err := take(gjson.ParseBytes(record)); err != nil {
				return first, err
			}
		}
		if path = batch.Next; batch.Done {
			return first, nil
		}
	}
	return first, errors.New("nextRecordsUrl leads back to an earlier batch; run the query again")
}

// queryWhole is queryAll for a table's rows, where too few would delete the others.
func (o *org) queryWhole(ctx context.Context, soql string, take func(record gjson.Result) error) error {
	var count int64
	first, err := o.query(ctx, "queryAll", soql, func(record gjson.Result) error {
		count++
		return take(record)
	})
	if err == nil && count < first.Total {
		return fmt.Errorf("the batches had %d records, but totalSize is %d; run the sync again", count, first.Total)
	}
	return err
}

// get puts a query with too many fields for a URL into a composite request.
func (o *org) get(ctx context.Context, path string, into any) (*webapi.Reply, error) {
	if len(path) <= longestPath {
		return o.call(ctx, http.MethodGet, path, nil, into)
	}
	var composite struct {
		Replies []struct {
			Status int             `json:"httpStatusCode"`
			Body   json.RawMessage `json:"body"`
		} `json:"compositeResponse"`
	}
	request := map[string]any{"compositeRequest": []map[string]string{{"method": http.MethodGet, "url": path, "referenceId": "query"}}}
	reply, err := o.call(ctx, http.MethodPost, o.path("composite"), request, &composite)
	if err != nil {
		return nil, err
	}
	if len(composite.Replies) != 1 {
		return nil, o.unexpected(reply)
	}
	inner := composite.Replies[0]
	if err := o.refusalIn(inner.Status, inner.Body); err != nil {
		return nil, err
	}
	if json.Unmarshal(inner.Body, into) != nil {
		return nil, o.unexpected(reply)
	}
	return reply, nil
}

// lookUp follows names in any case through a record and those that it refers to.
func lookUp(record gjson.Result, path ...string) gjson.Result {
	for _, step := range path {
		var found gjson.Result
		for name, value := range record.ForEach {
			if strings.EqualFold(name.Str, step) {
				found = value
				break
			}
		}
		record = found
	}
	return record
}

func textOf(value gjson.Result) string {
	if value.Type == gjson.Null {
		return ""
	}
	return flatten.Text(value)
}
