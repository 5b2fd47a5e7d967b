package merge

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/millrace/millrace/internal/change"
)

// This file writes pieces of SQL, and runs none.

func (db session) definition(verb string, r relation) string {
	definition := verb + " " + db.d.Table(r.name) + " (" + db.declare(db.stored(r)) + ")"
	if db.isCloud() {
		definition += db.d.Cloud.TableOptions
	}
	return definition
}

func (db session) declare(columns []change.Column) string {
	return join(columns, ", ", func(_ int, c change.Column) string {
		declared := db.d.Quote(c.Name) + " " + db.d.TypeName(c.Type)
		if c.Name == order {
			declared += db.d.Bytewise
		}
		return declared
	})
}

// list is the quoted names of columns, each behind the prefix. A query needs one for
// a user's columns, since BigQuery takes a name that its table has too for the whole row.
func (db session) list(prefix string, columns []change.Column) string {
	return join(columns, ", ", func(_ int, c change.Column) string { return prefix + db.d.Quote(c.Name) })
}

func (db session) instant(micros int64) string {
	v := change.Vector{Type: instantType}
	v.AddWord(micros)
	return db.d.Constant(&v, 0)
}

func join[T any](items []T, separator string, render func(int, T) string) string {
	parts := make([]string, len(items))
	for i, item := range items {
		parts[i] = render(i, item)
	}
	return strings.Join(parts, separator)
}

// numbered renames columns to _mr_prefix0, _mr_prefix1 and so on. Temporary tables
// use such names, so that their extra columns cannot collide with a user's.
func numbered(prefix string, columns []change.Column) []change.Column {
	renamed := make([]change.Column, len(columns))
	for i, c := range columns {
		renamed[i] = change.Column{Name: "_mr_" + prefix + strconv.Itoa(i), Type: c.Type}
	}
	return renamed
}

// sameKey is the condition that row t has the key that row s has in theirs.
func (db session) sameKey(l layout, theirs []change.Column) string {
	return join(l.pick(l.key), " AND ", func(i int, c change.Column) string {
		return db.d.Equal("t."+db.d.Quote(c.Name), "s."+db.d.Quote(theirs[i].Name), c.Type)
	})
}

// sameValues is the condition that rows t and s agree in the given columns.
func (db session) sameValues(ours, theirs []change.Column) string {
	return join(ours, " AND ", func(i int, c change.Column) string {
		return db.d.Same("t."+db.d.Quote(c.Name), "s."+db.d.Quote(theirs[i].Name), c.Type)
	})
}

// apart is what to group or partition by, so that rows go together which agree in the given columns.
func (db session) apart(prefix string, columns []change.Column) string {
	return join(columns, ", ", func(_ int, c change.Column) string { return db.d.Apart(prefix+db.d.Quote(c.Name), c.Type) })
}

// keysApart is apart for the columns of a key. Those of a local warehouse need no help.
func (db session) keysApart(prefix string, key []change.Column) string {
	if db.isCloud() {
		return db.apart(prefix, key)
	}
	return db.list(prefix, key)
}

// overriding is list with some columns replaced by expressions.
func (db session) overriding(prefix string, columns []change.Column, with map[string]string) string {
	return join(columns, ", ", func(_ int, c change.Column) string { return cmp.Or(with[c.Name], prefix+db.d.Quote(c.Name)) })
}
