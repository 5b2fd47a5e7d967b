package salesforcetest

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
)

func (s *Server) query(w http.ResponseWriter, r *http.Request) {
	found, failed := s.run(r.URL.Query().Get("q"), strings.HasSuffix(r.URL.Path, "All"))
	if failed != nil {
		Refuse(w, http.StatusBadRequest, failed.code, failed.message)
		return
	}
	id := s.newID("01g")
	s.cursors[id] = found
	s.batch(w, r, id, 0)
}

func (s *Server) queryMore(w http.ResponseWriter, r *http.Request) {
	id, offset, _ := strings.Cut(r.PathValue("locator"), "-")
	from, err := strconv.Atoi(offset)
	if s.cursors[id] == nil || err != nil {
		Refuse(w, http.StatusBadRequest, "INVALID_QUERY_LOCATOR", "invalid query locator")
		return
	}
	s.batch(w, r, id, from)
}

func (s *Server) batch(w http.ResponseWriter, r *http.Request, id string, from int) {
	found, root := s.cursors[id], "/services/data/"+r.PathValue("version")
	to, records := min(from+s.BatchSize, len(found.rows)), []map[string]any{}
	if found.columns == nil { // COUNT()
		from, to = len(found.rows), len(found.rows)
	}
	for _, row := range found.rows[from:to] {
		record := map[string]any{"attributes": map[string]string{"type": found.object.Name}}
		for i, c := range found.columns {
			put(record, c.path, c.inJSON(row[i]))
		}
		records = append(records, record)
	}
	body := map[string]any{"totalSize": len(found.rows), "done": to == len(found.rows), "records": records}
	if to < len(found.rows) {
		body["nextRecordsUrl"] = fmt.Sprintf("%s/query/%s-%d", root, id, to)
	}
	answer(w, http.StatusOK, body)
}

// put leaves a related record null until it has a value.
func put(record map[string]any, path []string, value any) {
	inner, exists := record[path[0]].(map[string]any)
	switch {
	case len(path) == 1 || value == nil && !exists:
		record[path[0]] = value
	case !exists:
		inner = map[string]any{}
		record[path[0]] = inner
		fallthrough
	default:
		put(inner, path[1:], value)
	}
}

func (f Field) inJSON(text string) any {
	switch {
	case text == "":
		return nil
	case f.isNumber() || f.Type == "boolean" || f.Type == "address":
		return json.RawMessage(text)
	case f.Type == "datetime":
		return instant(text).Format("2006-01-02T15:04:05.000-0700")
	}
	return f.inCSV(text)
}

func (f Field) inCSV(text string) string {
	switch {
	case text == "":
	case f.Type == "datetime":
		return instant(text).Format("2006-01-02T15:04:05.000Z")
	case f.Type == "time":
		return text + ".000Z"
	}
	return text
}

type job struct {
	*result
	state string
}

func (s *Server) createJob(w http.ResponseWriter, r *http.Request) {
	var request struct{ Operation, Query string }
	if err := json.NewDecoder(r.Body).Decode(&request); err != nil || request.Operation != "query" && request.Operation != "queryAll" {
		Refuse(w, http.StatusBadRequest, "INVALIDJOB", "Invalid job")
		return
	}
	switch found, failed := s.run(request.Query, request.Operation == "queryAll"); {
	case failed != nil:
		Refuse(w, http.StatusBadRequest, "INVALIDJOB", failed.message)
	case found.object.NoBulk:
		Refuse(w, http.StatusBadRequest, "INVALIDENTITY", "Entity '"+found.object.Name+"' is not supported by the Bulk API.")
	case slices.ContainsFunc(found.columns, func(c column) bool { return c.Type == "address" || c.Type == "location" }):
		Refuse(w, http.StatusBadRequest, "API_ERROR", "Selecting compound data not supported in Bulk Query")
	default:
		id := s.newID("750")
		s.jobs[id] = &job{result: found, state: "UploadComplete"}
		answer(w, http.StatusOK, map[string]any{"id": id, "operation": request.Operation, "object": found.object.Name, "state": "UploadComplete"})
	}
}

// Jobs gives the state of each Bulk job that has not been deleted.
func (s *Server) Jobs() (states []string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, j := range s.jobs {
		states = append(states, j.state)
	}
	return states
}

// serveJob lets a job take one step each time it is asked about.
func (s *Server) serveJob(w http.ResponseWriter, r *http.Request) {
	id := r.PathValue("id")
	j := s.jobs[id]
	switch {
	case j == nil:
		Refuse(w, http.StatusNotFound, "NOT_FOUND", "The requested resource does not exist")
		return
	case r.Method == http.MethodDelete:
		delete(s.jobs, id)
		w.WriteHeader(http.StatusNoContent)
		return
	case r.Method == http.MethodPatch:
		j.state = "Aborted"
	case j.state == "UploadComplete":
		j.state = "InProgress"
	case j.state == "InProgress" && j.object.FailsBulk:
		j.state = "Failed"
	case j.state == "InProgress":
		j.state = "JobComplete"
	}
	answer(w, http.StatusOK, map[string]any{"id": id, "object": j.object.Name, "state": j.state, "numberRecordsProcessed": len(j.rows)})
}

func (s *Server) jobResults(w http.ResponseWriter, r *http.Request) {
	j := s.jobs[r.PathValue("id")]
	if j == nil || j.state != "JobComplete" {
		Refuse(w, http.StatusBadRequest, "INVALIDJOBSTATE", "Job is not complete")
		return
	}
	from, _ := strconv.Atoi(strings.TrimPrefix(r.URL.Query().Get("locator"), "MTAw")) // the first page has none
	to, locator := min(from+s.BatchSize, len(j.rows)), "null"
	if to < len(j.rows) {
		locator = "MTAw" + strconv.Itoa(to)
	}
	w.Header().Set("Content-Type", "text/csv")
	w.Header().Set("Sforce-NumberOfRecords", strconv.Itoa(to-from))
	w.Header().Set("Sforce-Locator", locator)
	line := func(text func(int, column) string) {
		var fields []string
		for i, c := range j.columns {
			fields = append(fields, `"`+strings.ReplaceAll(text(i, c), `"`, `""`)+`"`)
		}
		_, _ = fmt.Fprintln(w, strings.Join(fields, ",")) // the client may have gone
	}
	line(func(_ int, c column) string { return strings.Join(c.path, ".") })
	for _, row := range j.rows[from:to] {
		line(func(i int, c column) string { return c.inCSV(row[i]) })
	}
}
