package salesforce

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"
)

const (
	firstPoll, lastPoll = 100 * time.Millisecond, 10 * time.Second
	// bulkValues bounds the values in a page of results, which is held in memory.
	bulkValues = 2_000_000
	// tidyPatience bounds the removal of a job, which goes on after an interruption.
	tidyPatience = 5 * time.Second
)

type bulkJob struct {
	ID      string `json:"id"`
	State   string `json:"state"`
	Records int    `json:"numberRecordsProcessed"`
}

func (j *bulkJob) hasEnded() bool {
	return slices.Contains([]string{"JobComplete", "Failed", "Aborted"}, j.State)
}

// bulk reads a query by Bulk API 2.0. If that does not take it, nothing has been
// read, and queryAll either works or gives the better error.
func (o *org) bulk(ctx context.Context, soql string, names []string, take func([]string) error) (taken bool, _ error) {
	job := new(bulkJob)
	request := map[string]string{"operation": "queryAll", "query": soql, "contentType": "CSV", "columnDelimiter": "COMMA", "lineEnding": "LF"}
	reply, err := o.call(ctx, http.MethodPost, o.path("jobs", "query"), request, job)
	if refusal, ok := errors.AsType[*apiError](err); ok && refusal.status/100 == 4 && !hasCode(err, "REQUEST_LIMIT_EXCEEDED", "INVALID_SESSION_ID") {
		return false, nil
	} else if err != nil {
		return false, err
	} else if job.ID == "" {
		return false, o.unexpected(reply)
	}
	path := o.path("jobs", "query", job.ID)
	defer o.tidy(ctx, path, job)
	for delay := firstPoll; !job.hasEnded(); delay = min(2*delay, lastPoll) {
		if err := o.client.Pause(ctx, delay); err != nil {
			return false, err
		}
		if _, err := o.call(ctx, http.MethodGet, path, nil, job); err != nil {
			return false, err
		}
	}
	switch job.State {
	case "Failed":
		return false, nil
	case "Aborted":
		return false, fmt.Errorf("someone has aborted the Bulk job %s; run the sync again", job.ID)
	}
	return true, o.results(ctx, path, job, names, take)
}

// tidy drops its errors: Salesforce removes old jobs by itself.
func (o *org) tidy(ctx context.Context, path string, job *bulkJob) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), tidyPatience)
	defer cancel()
	switch {
	case !job.hasEnded():
		_, _ = o.do(ctx, http.MethodPatch, path, nil, map[string]string{"state": "Aborted"})
	case job.State == "JobComplete": // any other is left for an administrator to see
		_, _ = o.do(ctx, http.MethodDelete, path, nil, nil)
	}
}

func (o *org) results(ctx context.Context, path string, job *bulkJob, names []string, take func([]string) error) error {
	query, seen, count := url.Values{"maxRecords": {strconv.Itoa(bulkValues / len(names))}}, map[string]bool{}, 0
	for {
		reply, err := o.do(ctx, http.MethodGet, path+"/results?"+query.Encode(), http.Header{"Accept": {"text/csv"}}, nil)
		if err != nil {
			return err
		}
		read, err := readCSV(string(reply.Body), names, take)
		if err != nil {
			return err
		}
		count += read
		stated, locator := reply.Header.Get("Sforce-NumberOfRecords"), reply.Header.Get("Sforce-Locator")
		switch {
		case stated != "" && stated != strconv.Itoa(read), (locator == "" || locator == "null") && count < job.Records, seen[locator]:
			return fmt.Errorf("the results of the Bulk job %s do not add up; run the sync again, or add bulk=off to the URL", job.ID)
		case locator == "null" || locator == "":
			return nil
		}
		seen[locator] = true
		query.Set("locator", locator)
	}
}

// readCSV gives each record's fields in the order of names, and counts the records.
func readCSV(text string, names []string, take func([]string) error) (count int, _ error) {
	if text == "" {
		return 0, nil
	}
	malformed := errors.New("a page of Bulk results is not the CSV that was asked for; add bulk=off to the URL")
	header, text := cutRecord(text, nil)
	places := placesOf(header)
	if slices.ContainsFunc(names, func(name string) bool { return !slices.Contains(header, name) }) {
		return 0, malformed
	}
	var fields []string
	for record := make([]string, len(names)); text != ""; count++ {
		if fields, text = cutRecord(text, fields[:0]); len(fields) != len(header) {
			return count, malformed
		}
		for i, name := range names {
			record[i] = fields[places[name]]
		}
		if err := take(record); err != nil {
			return count, err
		}
	}
	return count, nil
}

// cutRecord appends the first record's fields, and gives none if it is malformed.
// Package csv would turn each CR LF within a value into LF.
func cutRecord(text string, fields []string) (_ []string, rest string) {
	for {
		end := len(text)
		if strings.HasPrefix(text, `"`) {
			for end = 0; strings.HasPrefix(text[end:], `"`); { // a doubled quote opens the field again
				closing := strings.IndexByte(text[end+1:], '"')
				if closing < 0 {
					return nil, ""
				}
				end += closing + 2
			}
			fields = append(fields, strings.ReplaceAll(text[1:end-1], `""`, `"`))
		} else {
			if stop := strings.IndexAny(text, ",\r\n"); stop >= 0 {
				end = stop
			}
			fields = append(fields, text[:end])
		}
		switch text = strings.TrimPrefix(text[end:], "\r"); {
		case text == "" || text[0] == '\n':
			return fields, strings.TrimPrefix(text, "\n")
		case text[0] != ',':
			return nil, ""
		}
		text = text[1:]
	}
}
