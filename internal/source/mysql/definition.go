package mysql

import (
	"encoding/json"
	"reflect"
	"slices"
	"strings"

	"github.com/millrace/millrace/internal/change"
)

// definition is a table's catalog entries, as far as they bear on its rows. As
// JSON it is the table's Stamp, and part of checkpoints: keys may be added,
// never changed.
type definition struct {
	// Kind is the catalog's TABLE_TYPE.
	Kind    string   `json:"kind"`
	Engine  string   `json:"engine,omitempty"`
	Columns []column `json:"columns"`
	// Query is a digest of a view's definition, as far as the user may see that.
	Query string `json:"query,omitempty"`
	// Hashes counts the columns that MariaDB adds, unseen, for long unique keys.
	Hashes int `json:"hashes,omitempty"`
	// Causes are the changes of other tables that cascade into this one.
	Causes []cause `json:"causes,omitempty"`
	// Unseen is a table that cascades into this one, and that we may not read.
	Unseen *change.Name `json:"unseen,omitempty"`
}

// Values of Kind and Engine.
const (
	baseTable      = "BASE TABLE"
	versionedTable = "SYSTEM VERSIONED"
	innoDB         = "InnoDB"
)

type column struct {
	Name string `json:"name"`
	// Type is empty in a history while we only know that DDL has redefined it.
	Type    string `json:"type"`
	Charset string `json:"charset,omitempty"`
	// Declared is what that DDL said of the type, if anything.
	Declared string `json:"declared,omitempty"`
	// Generated is a digest of a generated column's expression.
	Generated string `json:"generated,omitempty"`
	// Steady says that a row which gives the column no value gets Default,
	// where nil is NULL.
	Steady  bool    `json:"steady,omitempty"`
	Default *string `json:"default,omitempty"`
}

func (d *definition) String() string {
	encoded, _ := json.Marshal(d) // plain data always encodes
	return string(encoded)
}

// definitionOf gives an empty definition for a stamp that cannot be read, and
// that explains nothing.
func definitionOf(t change.Table) *definition {
	d := new(definition)
	if json.Unmarshal([]byte(t.Stamp), d) != nil {
		return new(definition)
	}
	return d
}

// indexOf finds a column as the server does, ignoring case.
func indexOf(columns []column, name string) int {
	return slices.IndexFunc(columns, func(c column) bool { return strings.EqualFold(c.Name, name) })
}

// Explain accepts columns that were dropped, or added at the end with a steady
// default. Two definitions cannot show all that happened between them; the
// stream sees the statements, and doubts the table if there was more.
func (l *log) Explain(before, now change.Table) string {
	was, is := definitionOf(before), definitionOf(now)
	switch {
	case was.Kind != is.Kind || was.Engine != is.Engine:
		return "its storage engine has changed"
	case !slices.Equal(before.Key, now.Key):
		return "its key has changed"
	case !reflect.DeepEqual(was.Causes, is.Causes):
		return "the foreign keys that cascade into it have changed"
	}
	last, added := -1, 0
	for _, c := range is.Columns {
		i := slices.IndexFunc(was.Columns, func(old column) bool { return old.Name == c.Name })
		switch {
		case i < 0 && !c.Steady:
			return "column " + c.Name + " was added with values that the log does not have"
		case i < 0:
			added++
		case added > 0 || i < last:
			return "column " + c.Name + " has another place"
		case was.Columns[i].Type != c.Type || was.Columns[i].Charset != c.Charset:
			return "the type of column " + c.Name + " has changed"
		case was.Columns[i].Generated != c.Generated:
			return "the expression of column " + c.Name + " has changed"
		}
		last = max(last, i)
	}
	if added > 0 && len(is.Columns)-added < len(was.Columns) {
		return "a column was renamed or replaced"
	}
	return ""
}
