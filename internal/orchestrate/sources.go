package orchestrate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/millrace/millrace/internal/change"
	"github.com/millrace/millrace/internal/endpoint"
	"github.com/millrace/millrace/internal/expr"
	"github.com/millrace/millrace/internal/fault"
	"github.com/millrace/millrace/internal/source"
	"github.com/millrace/millrace/internal/sqltext"
)

// This file has what all steps that read a connection share.

// SourceQuery expands one statement, escaping values as its source reads them.
func SourceQuery(x *expr.Expansion, lexicon sqltext.Lexicon, written string) (string, error) {
	defer func(own sqltext.Lexicon) { x.Scope.Lexicon = own }(x.Scope.Lexicon)
	x.Scope.Lexicon = lexicon
	query, err := x.SQL(written)
	if err != nil {
		return "", err
	}
	statements := lexicon.Split(query)
	if len(statements) != 1 {
		return "", fmt.Errorf("holds %d statements, and takes one SELECT", len(statements))
	}
	return statements[0], nil
}

// FindTable takes a name without a schema for the one in the connection's own
// schema, or in public, or else for the only one of that name.
func FindTable(ctx context.Context, from source.Source, at endpoint.Endpoint, wanted change.Name) (change.Table, error) {
	var seen []string
	tables, err := from.Discover(ctx, func(name change.Name) bool {
		seen = append(seen, name.Table)
		return strings.EqualFold(name.Table, wanted.Table) && (wanted.Schema == "" || strings.EqualFold(name.Schema, wanted.Schema))
	})
	if err != nil {
		return change.Table{}, err
	}
	for _, prefer := range []func(change.Name) bool{
		func(name change.Name) bool { return name.Schema == wanted.Schema },
		func(name change.Name) bool { return name.Schema == SchemaOf(at) },
		func(name change.Name) bool { return name.Schema == "public" },
		func(name change.Name) bool { return name.Table == wanted.Table },
	} {
		if kept := slices.DeleteFunc(slices.Clone(tables), func(t change.Table) bool { return !prefer(t.Name) }); len(kept) > 0 {
			tables = kept
		}
	}
	switch {
	case len(tables) == 0:
		return change.Table{}, fmt.Errorf("the connection has no table %s%s", wanted, fault.Suggest(wanted.Table, seen))
	case len(tables) > 1:
		return change.Table{}, fmt.Errorf("the connection has both %s and %s: set schema", tables[0].Name, tables[1].Name)
	}
	return tables[0], nil
}

// ReadTable reads the table.Columns of all rows, as of one moment.
func ReadTable(ctx context.Context, from source.Source, table change.Table, emit func(change.Rows) error) (err error) {
	snapshot, err := from.Snapshot(ctx, 1)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, snapshot.Close()) }()
	parts, err := snapshot.Split(ctx, table)
	for _, part := range parts {
		if err == nil {
			err = part(ctx, emit)
		}
	}
	return err
}

// SchemaOf gives the schema that a URL leads to: the first of its search path,
// or else its database, which in MySQL is one.
func SchemaOf(at endpoint.Endpoint) string {
	if at.URL == nil {
		return ""
	}
	first, _, _ := strings.Cut(at.URL.Query().Get("search_path"), ",")
	return cmp.Or(first, strings.TrimPrefix(at.URL.Path, "/"))
}
