package salesforcetest

import (
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"
)

// Field is as describe gives it. Its Type is Salesforce's, such as string or currency.
type Field struct {
	Name      string `json:"name"`
	Type      string `json:"type"`
	Precision int    `json:"precision"`
	Scale     int    `json:"scale"`
	Nillable  bool   `json:"nillable"`
	// Relationship and ReferenceTo are for the type reference.
	Relationship string   `json:"relationshipName,omitempty"`
	ReferenceTo  []string `json:"referenceTo"`
}

// Record has each value as text, and none for null: a number as Salesforce is to
// write it, true or false, 2026-03-01, 09:30:00, or a time in RFC 3339.
type Record map[string]string

// Object is a table of the org.
type Object struct {
	Name string
	// NoBulk refuses Bulk jobs, and FailsBulk lets them fail.
	NoBulk, FailsBulk bool

	server  *Server
	fields  []Field
	records []Record
}

// Define adds an object with the fields Id, IsDeleted, CreatedDate,
// LastModifiedDate and SystemModstamp, and then the given ones, which may be null.
func (s *Server) Define(name string, fields ...Field) *Object {
	o := &Object{Name: name, server: s, fields: []Field{
		{Name: "Id", Type: "id"}, {Name: "IsDeleted", Type: "boolean"},
		{Name: "CreatedDate", Type: "datetime"}, {Name: "LastModifiedDate", Type: "datetime"}, {Name: "SystemModstamp", Type: "datetime"},
	}}
	o.AddFields(fields...)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.objects = append(s.objects, o)
	return o
}

// AddFields changes no record.
func (o *Object) AddFields(fields ...Field) {
	o.server.mu.Lock()
	defer o.server.mu.Unlock()
	for _, f := range fields {
		f.Nillable = true
		o.fields = append(o.fields, f)
	}
}

// DropFields removes fields, also those that Define has added.
func (o *Object) DropFields(names ...string) {
	o.server.mu.Lock()
	defer o.server.mu.Unlock()
	o.fields = slices.DeleteFunc(o.fields, func(f Field) bool { return slices.Contains(names, f.Name) })
}

// Insert adds a record, stamped by the org's clock unless it says otherwise, and returns its Id.
func (o *Object) Insert(values Record) string {
	o.server.mu.Lock()
	id := o.server.newID("001")
	o.records = append(o.records, Record{"Id": id, "IsDeleted": "false", "CreatedDate": o.server.now.Format(time.RFC3339)})
	o.server.mu.Unlock()
	o.Update(id, values)
	return id
}

// Update sets some of a record's values, and stamps it.
func (o *Object) Update(id string, values Record) {
	o.server.mu.Lock()
	defer o.server.mu.Unlock()
	record, now := o.find(id), o.server.now.Format(time.RFC3339)
	record["LastModifiedDate"], record["SystemModstamp"] = now, now
	maps.Copy(record, values)
}

// Delete moves a record to the recycle bin.
func (o *Object) Delete(id string) { o.Update(id, Record{"IsDeleted": "true"}) }

// Purge removes a record without a trace.
func (o *Object) Purge(id string) {
	o.server.mu.Lock()
	defer o.server.mu.Unlock()
	o.records = slices.DeleteFunc(o.records, func(r Record) bool { return r["Id"] == id })
}

// Records returns those that are not deleted, in order of Id.
func (o *Object) Records() (live []Record) {
	o.server.mu.Lock()
	defer o.server.mu.Unlock()
	for _, r := range o.records {
		if r["IsDeleted"] != "true" {
			live = append(live, maps.Clone(r))
		}
	}
	return live
}

func (o *Object) find(id string) Record {
	if i := slices.IndexFunc(o.records, func(r Record) bool { return r["Id"] == id }); i >= 0 {
		return o.records[i]
	}
	return nil
}

func (s *Server) object(name string) *Object {
	if i := slices.IndexFunc(s.objects, func(o *Object) bool { return strings.EqualFold(o.Name, name) }); i >= 0 {
		return s.objects[i]
	}
	return nil
}

func (s *Server) list(w http.ResponseWriter, _ *http.Request) {
	listed := []map[string]any{{"name": "AccountChangeEvent", "queryable": false}}
	for _, o := range s.objects {
		listed = append(listed, map[string]any{"name": o.Name, "queryable": true})
	}
	answer(w, http.StatusOK, map[string]any{"encoding": "UTF-8", "maxBatchSize": 200, "sobjects": listed})
}

func (s *Server) describe(w http.ResponseWriter, r *http.Request) {
	if o := s.object(r.PathValue("name")); o != nil {
		answer(w, http.StatusOK, map[string]any{"name": o.Name, "queryable": true, "fields": o.fields})
	} else {
		Refuse(w, http.StatusNotFound, "NOT_FOUND", "The requested resource does not exist")
	}
}
