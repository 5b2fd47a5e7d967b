package rest

import (
	"fmt"
	"slices"

	"github.com/millrace/millrace/internal/change"
	"github.com/millrace/millrace/internal/fault"
	"github.com/millrace/millrace/internal/flatten"
)

// This file ties the fields that the settings name to columns.

// root has the columns that the records or the replica have.
func (f *fetch) root(m memory) change.Table { return f.survey.Layout(f.recall(m), nil).Tables[0] }

// columnOf refuses a field that no record has ever had, unless there is no record to tell.
func (f *fetch) columnOf(m memory, field string) (string, error) {
	root := f.root(m)
	column := flatten.ColumnOf(root, field)
	if f.spool.Count > 0 && change.IndexOf(root.Columns, column) < 0 {
		return "", fault.Usagef("no record has the field %s%s", field, fault.Suggest(column, change.Names(root.Columns)))
	}
	return column, nil
}

// settleFlag lets the field be missing, as some APIs give it only to deleted
// records. Its column is then made ahead, and has no ID.
func (f *fetch) settleFlag(m memory) {
	field := f.ask.DeletedFlag
	if field == "" {
		return
	}
	l := f.survey.Layout(f.recall(m), nil)
	f.ask.DeletedFlag = flatten.ColumnOf(l.Tables[0], field)
	fields := change.Names(slices.DeleteFunc(slices.Clone(l.Tables[0].Columns), func(c change.Column) bool { return c.ID == 0 && !l.Has(c.Name) }))
	if f.spool.Count > 0 && !slices.Contains(fields, f.ask.DeletedFlag) {
		f.warnings = append(f.warnings, "no record has the field "+field+", which deletedFlag names, so none is taken as deleted"+fault.Suggest(f.ask.DeletedFlag, fields))
	}
}

// requireHidden refuses to put a masked or excluded field's values where the settings do not hide them.
func requireHidden(l *flatten.Layout, m memory) error {
	for _, t := range l.Tables {
		ask := m.ask(t.Name)
		for _, column := range l.Secrets(t) {
			isSelected := ask.Mode != ""
			if isSelected && !slices.ContainsFunc(ask.Hidden, func(name string) bool { return flatten.ColumnOf(t, name) == column }) {
				return fmt.Errorf("the column %s of %s would show values of a masked or excluded field; list it under mask or exclude too", column, t.Name)
			}
		}
	}
	return nil
}
