package webapi

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/net/http/httpguts"

	"github.com/millrace/millrace/internal/secret"
)

// Settings describe a REST API. They travel as the Settings of an http or https
// endpoint, whose URL is the base. The zero value reads that URL as one resource.
type Settings struct {
	Auth Auth
	// CAFile has authorities to trust besides the system's.
	CAFile string
	// Headers, Params and Paging serve each resource that does not set its own.
	Headers, Params map[string]string
	Paging          Paging
	Resources       []Resource
	// Secrets are those that were put into any of the other settings.
	Secrets []secret.Value
}

// Resource is a list of records, and becomes a table.
type Resource struct {
	Name string
	// Path is added to the base. Each {name} in it comes from PathParams.
	Path                        string
	PathParams, Params, Headers map[string]string
	// Method is by default GET, or POST if there is a Body.
	Method, Body string
	// Records is the path to the records in a reply, or "." for the whole of it.
	// If it is blank, the array is looked for.
	Records string
	// Paging is the API's unless its Type is set.
	Paging Paging
	// PageLimit, if set, ends the reading after so many pages.
	PageLimit int
	Key       []string
	Cursor    Cursor
	// KeepJSON names fields that are not flattened, and KeepArrays makes no child tables.
	KeepJSON   []string
	KeepArrays bool
}

// The types of Auth.
const (
	NoAuth = "none"
	Basic  = "basic"
	Bearer = "bearer"
	APIKey = "apiKey"
	OAuth  = "oauth" // the client credentials grant
)

// Auth says how to log in. A blank Type is NoAuth.
type Auth struct {
	Type string
	// User and Secret are the user and password, or the client's id and secret.
	// A token or a key is a Secret alone.
	User   string
	Secret secret.Value
	// Header or Param carries an API key.
	Header, Param string
	// TokenURL may be relative to the base. TokenParams go to it too, such as scope.
	TokenURL    string
	TokenParams map[string]string
}

// The types of Paging.
const (
	Auto     = "auto" // follows links, and fails if there is more that no link leads to
	NoPaging = "none"
	ByPage   = "page"
	ByOffset = "offset"
	ByCursor = "cursor"
	ByLink   = "link"
)

// NoTotal as a Paging's Total says that no count in a reply is of the records.
const NoTotal = "none"

// Paging says how to get from one page to the next. A blank Type is Auto.
type Paging struct {
	Type string
	// Param carries the page's number, the offset or the token.
	Param string
	// Start is the first number, if that is not page 1 or offset 0.
	Start *int
	// SizeParam carries Size.
	SizeParam string
	Size      int
	// Next is the path in a reply to the token or, without a Param, to the next URL.
	// After, in its place, names the field of the last record that is the token.
	Next, After string
	// More and Total are paths in a reply, to a flag and to the number of records.
	More, Total string
	// InBody puts the parameters into the JSON body, not the query.
	InBody bool
}

// PlainNumber is the format of a cursor that is no time, however much it looks like one.
const PlainNumber = "number"

// CursorFormats maps each format of a cursor's parameter to its layout, if it has one.
var CursorFormats = map[string]string{
	"rfc3339": "2006-01-02T15:04:05Z07:00", "datetime": "2006-01-02 15:04:05", "date": "2006-01-02", "unix": "", "unixMillis": "", PlainNumber: "",
}

// CursorMark stands for the value in a Cursor's Template.
const CursorMark = "{cursor}"

// Cursor says which field tells new records, and how to ask for only those.
type Cursor struct {
	Field string
	// Param may be blank: all records are then fetched, and the old ones dropped.
	Param string
	// Format is by default that of the field's own values.
	Format   string
	Template string
	InBody   bool
}

// Check reports what the Auth lacks.
func (a Auth) Check() error {
	hasSecret := a.Secret.Reveal() != ""
	switch a.Type {
	case "", NoAuth:
		return nil
	case Basic:
		return require(a.User != "", "basic needs user and password")
	case Bearer:
		return errors.Join(require(hasSecret, "bearer needs token"), CheckHeaders(map[string]string{"Authorization": a.Secret.Reveal()}))
	case APIKey:
		if a.Header != "" && a.Param == "" && hasSecret {
			return CheckHeaders(map[string]string{a.Header: a.Secret.Reveal()})
		}
		return require(hasSecret && a.Header == "" && a.Param != "", "apiKey needs key, and either header or param to carry it")
	case OAuth:
		_, err := url.Parse(a.TokenURL)
		return require(err == nil && a.TokenURL != "" && a.User != "" && hasSecret, "oauth needs tokenUrl, clientId and clientSecret")
	}
	return fmt.Errorf("type %q is unknown; choose from basic, bearer, apiKey, oauth, none", a.Type)
}

// Check reports what is missing or at odds in the Paging.
func (p Paging) Check() error {
	switch {
	case !slices.Contains([]string{"", Auto, NoPaging, ByPage, ByOffset, ByCursor, ByLink}, p.Type):
		return fmt.Errorf("type %q is unknown; choose from page, offset, cursor, link, none, auto", p.Type)
	case p.Type == "" && p != Paging{}:
		return errors.New("type is missing; choose from page, offset, cursor, link, none, auto")
	case p.Size < 0 || (p.Size > 0) != (p.SizeParam != ""):
		return errors.New("size and sizeParam go together, as in size: 100 with sizeParam: limit")
	case p.Type != ByCursor:
		return require(p.Next == "" && p.After == "", "next and after belong to type: cursor")
	case (p.Next == "") == (p.After == ""):
		return errors.New("cursor needs either next, the path to the token or URL in a reply, or after, a field of the last record")
	}
	return require(p.After == "" || p.Param != "", "after needs param, the parameter that carries it")
}

var placeholder = regexp.MustCompile(`\{([\w.-]+)\}`)

// FilledPath is the Path with its parameters put in.
func (r Resource) FilledPath() string {
	return placeholder.ReplaceAllStringFunc(r.Path, func(mark string) string {
		if value, given := r.PathParams[mark[1:len(mark)-1]]; given {
			return strings.ReplaceAll(url.QueryEscape(value), "+", "%20")
		}
		return mark
	})
}

// Check reports the first mistake in a Resource whose Paging is settled.
func (r Resource) Check() error {
	path, err := url.Parse(r.FilledPath())
	_, knownFormat := CursorFormats[r.Cursor.Format]
	inBody := r.Paging.InBody || r.Cursor.InBody
	switch unfilled := placeholder.FindString(r.FilledPath()); {
	case unfilled != "":
		return fmt.Errorf("path has %s, and pathParams gives it no value", unfilled)
	case err != nil || path.Host != "" || path.Scheme != "":
		return errors.New("path must be one below the URL in from, such as /orders")
	case !slices.Contains([]string{"", http.MethodGet, http.MethodPost}, strings.ToUpper(r.Method)):
		return fmt.Errorf("method %q might change the source; choose GET or POST", r.Method)
	case inBody && r.Body != "" && json.Unmarshal([]byte(r.Body), new(map[string]any)) != nil:
		return errors.New("body must be a JSON object, since parameters are to go into it")
	case r.Cursor.Format != "" && !knownFormat:
		return fmt.Errorf("cursor: format %q is unknown; choose from rfc3339, datetime, date, unix, unixMillis, number", r.Cursor.Format)
	case r.Cursor.Template != "" && (r.Cursor.Param == "" || !strings.Contains(r.Cursor.Template, CursorMark)):
		return errors.New("cursor: template needs param, and " + CursorMark + " where the value goes")
	case r.PageLimit < 0:
		return errors.New("the page limit must be above zero; leave it out to read every page")
	}
	if err := r.Paging.Check(); err != nil {
		return fmt.Errorf("paging: %w", err)
	}
	return CheckHeaders(r.Headers)
}

// CheckHeaders refuses what HTTP cannot carry, and repeats no value.
func CheckHeaders(headers map[string]string) error {
	for name, value := range headers {
		if !httpguts.ValidHeaderFieldName(name) {
			return errors.New("a header's name may have only letters, digits and -; give its value apart")
		}
		if !httpguts.ValidHeaderFieldValue(value) {
			return fmt.Errorf("the header %s has a line break or another control character; remove it", name)
		}
	}
	return nil
}

func require(met bool, mistake string) error {
	if met {
		return nil
	}
	return errors.New(mistake)
}
