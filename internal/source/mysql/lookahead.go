package mysql

import (
	"context"
	"slices"

	"github.com/millrace/millrace/internal/change"
	"github.com/millrace/millrace/internal/source/mysql/binlog"
	"github.com/millrace/millrace/internal/source/mysql/statement"
)

// lookahead knows the DDL between the reader and the end of the log. It reads
// each stretch of the log once, and only when asked.
type lookahead struct {
	db      *database
	through binlog.Position
	found   []comingDDL
}

type comingDDL struct {
	// end is where its event ends.
	end binlog.Position
	statement.Statement
}

// scan covers the log from a place between transactions to its present end.
func (a *lookahead) scan(ctx context.Context, from binlog.Position) error {
	head, err := a.db.head(ctx)
	if err != nil {
		return err
	}
	a.found = slices.DeleteFunc(a.found, func(ddl comingDDL) bool { return !from.Before(ddl.end) })
	if a.through.File == "" || a.through.Before(from) {
		a.through = from
	}
	if !a.through.Before(head) {
		return nil
	}
	d, err := a.db.server.dumpFrom(ctx, a.through, visitor)
	if err != nil {
		return err
	}
	defer d.close()
	for d.At.Before(head) {
		e, err := d.Next()
		if err != nil {
			return err
		}
		if e.Kind() != binlog.Query {
			continue
		}
		st, _, err := a.db.readStatement(ctx, e)
		if err != nil {
			return err
		}
		if len(st.Effects) > 0 || st.Kind == statement.DropSchema {
			a.found = append(a.found, comingDDL{end: d.At, Statement: st})
		}
	}
	a.through = head
	return nil
}

// after returns what DDL beyond a place does to a table's columns.
func (a *lookahead) after(at binlog.Position, name change.Name) (edits []statement.Edit, opaque bool) {
	for _, ddl := range a.found {
		if !at.Before(ddl.end) {
			continue
		}
		opaque = opaque || ddl.Kind == statement.DropSchema && a.db.fold(change.Name{Schema: ddl.Name}).Schema == name.Schema
		for _, effect := range ddl.Effects {
			if a.db.fold(effect.Table) == name {
				edits, opaque = append(edits, effect.Edits...), opaque || effect.Opaque
			}
		}
	}
	return edits, opaque
}
