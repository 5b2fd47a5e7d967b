// Package fileset describes the data files that a sync reads: where they are, how
// they are written, and which of them make one table. The project fills a Set in,
// and the file source reads it.
package fileset

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"

	"github.com/millrace/millrace/internal/change"
	"github.com/millrace/millrace/internal/cloud"
	"github.com/millrace/millrace/internal/datafile"
	"github.com/millrace/millrace/internal/datafile/infer"
	"github.com/millrace/millrace/internal/endpoint"
	"github.com/millrace/millrace/internal/folder"
	"github.com/millrace/millrace/internal/storage"
)

// Set is the Settings of a file source's endpoint.
type Set struct {
	// Path is an absolute path or a bucket's URL: a file, a folder or a glob.
	Path string
	// Store lacks its Cloud, which is made from the Credentials.
	Store       storage.Store
	Credentials cloud.Credentials
	// Table, if set, takes all files.
	Table         string
	RejectBadRows bool
	Reading
}

// Reading is the settings on which the values depend.
type Reading struct {
	datafile.Hints
	infer.Style
	// Sheet, if set, is the only one that is read of each workbook.
	Sheet string
	// Types go by COLUMN or TABLE.COLUMN, in lower case.
	Types map[string]change.Type
}

// Digest changes with the settings. It is blank for the defaults.
func (r Reading) Digest() string {
	r.AsFlags = false
	text, _ := json.Marshal(r) // it is plain data
	if plain, _ := json.Marshal(Reading{}); string(text) == string(plain) {
		return ""
	}
	sum := sha256.Sum256(text)
	return hex.EncodeToString(sum[:6])
}

// TypeOf gives the type that the user has set for a column.
func (r Reading) TypeOf(table, column string) (t change.Type, set bool) {
	if t, set = r.Types[strings.ToLower(table+"."+column)]; !set {
		t, set = r.Types[strings.ToLower(column)]
	}
	return t, set
}

// Endpoint checks the path, makes it absolute and wraps the set.
func (s Set) Endpoint(dir string) (endpoint.Endpoint, error) {
	if rest, found := strings.CutPrefix(s.Path, "file:"); found && !strings.HasPrefix(rest, "//") {
		s.Path = rest
	}
	at, err := folder.Parse(s.Path, dir)
	if err != nil {
		return endpoint.Endpoint{}, err
	}
	e := endpoint.Endpoint{Scheme: at.Scheme, Path: at.Path, Dir: dir}
	if s.Store.Dir = filepath.Clean(dir); at.Scheme == folder.Local {
		if strings.Contains(s.Path, "://") {
			e.Path = unescapedIfAbsent(e.Path)
		}
		s.Path = e.Path
	} else {
		whole := strings.TrimSuffix(at.String(), "/")
		e.Path = strings.TrimPrefix(whole, at.Scheme+":")
		if strings.HasSuffix(s.Path, "/") {
			whole += "/"
		}
		s.Path = whole
	}
	e.Settings = s
	return e, s.checkGlob()
}

var (
	typeNames = map[string]change.Kind{
		"string": change.Text, "varchar": change.Text, "boolean": change.Bool, "smallint": change.Int16, "int": change.Int64,
		"integer": change.Int64, "bigint": change.Int64, "float": change.Float64, "double": change.Float64, "datetime": change.Timestamp,
	}
	decimalName = regexp.MustCompile(`^(?:decimal|numeric|number)\((\d+)(?:,(\d+))?\)$`)
)

// TypeNames lists the usual names that ParseType takes.
const TypeNames = "text, integer, decimal(18,2), float, boolean, date, time, timestamp, timestamptz, json, uuid"

// ParseType reads a type's name.
func ParseType(name string) (t change.Type, ok bool) {
	name = strings.ToLower(strings.ReplaceAll(name, " ", ""))
	if sizes := decimalName.FindStringSubmatch(name); sizes != nil {
		t.Kind = change.Decimal
		t.Precision, _ = strconv.Atoi(sizes[1]) // one too large is refused below
		t.Scale, _ = strconv.Atoi(sizes[2])     // blank is zero
		return t, t.Precision > 0 && t.Precision <= change.MaxPrecision && t.Scale <= t.Precision
	}
	if t.Kind, ok = typeNames[name]; ok {
		return t, true
	}
	err := t.Kind.UnmarshalText([]byte(name))
	return t, err == nil && t.Kind != change.Decimal
}
