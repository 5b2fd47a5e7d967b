package replicate

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/millrace/millrace/internal/change"
	"github.com/millrace/millrace/internal/fault"
	"github.com/millrace/millrace/internal/sink"
)

// This file decides which of a source table's columns reach the replica, and
// in what form.

// wantedColumns returns the columns that the replica takes, and notes in the
// revision those that it leaves out on its own.
func (t *table) wantedColumns(r *revision) (wanted []change.Column) {
	for _, c := range t.seen.Columns {
		switch {
		case slices.Contains(t.options.Exclude, c.Name):
		case slices.Contains(t.formerSecrets, c.Name):
			r.withheld = append(r.withheld, c.Name)
		case t.adopting || !t.Published || slices.Contains(t.options.Mask, c.Name):
			wanted = append(wanted, c)
		case t.mayBeSecret(c):
			r.withheld = append(r.withheld, c.Name)
		case t.settings.SchemaChanges == AdoptNothing && t.isUnadopted(c) && !slices.Contains(t.seen.Key, c.Name):
			r.skipped = append(r.skipped, c.Name)
		default:
			wanted = append(wanted, c)
		}
	}
	return wanted
}

// mayBeSecret tells an excluded or masked column under a new name. Where columns
// have no identity, only their places give a rename away.
func (t *table) mayBeSecret(c change.Column) bool {
	old := t.origin(c)
	if old != nil && (slices.Contains(t.Withheld, old.Name) || old.Name != c.Name && t.isSecret(old.Name)) {
		return true
	}
	if c.ID != 0 && t.seen.ID == t.Source.ID {
		return false
	}
	before, now := change.Names(t.Source.Columns), change.Names(t.seen.Columns)
	// rank is a column's place among those that both definitions have.
	rank := func(names []string, name string) (place int) {
		for _, earlier := range names[:slices.Index(names, name)] {
			if slices.Contains(before, earlier) && slices.Contains(now, earlier) {
				place++
			}
		}
		return place
	}
	return slices.ContainsFunc(before, func(secret string) bool {
		switch gone := !slices.Contains(now, secret); {
		case !t.isSecret(secret):
			return false
		case old == nil:
			moved := gone || rank(now, secret) != rank(before, secret)
			return moved || rank(now, c.Name) == rank(before, secret)
		default:
			return !gone && rank(now, secret) == rank(before, c.Name) && rank(now, c.Name) == rank(before, secret)
		}
	})
}

// exposes returns the columns that a new table would show although they are
// hidden in a table that it looks like: its twin from an online schema change,
// a backup, or the same table under a new name.
func (a *attempt) exposes(d change.Table) (original change.Name, columns []string) {
	own := a.optionsFor(d)
	for name, t := range a.tables {
		if name == d.Name || !t.hasSecrets() {
			continue
		}
		shared := slices.DeleteFunc(change.Names(t.Source.Columns), func(c string) bool { return change.IndexOf(d.Columns, c) < 0 })
		if renamed := d.ID != "" && d.ID == t.Source.ID; !renamed && 2*len(shared) <= len(t.Source.Columns) {
			continue
		}
		successor := *t
		successor.seen = d
		for _, c := range d.Columns {
			if !own.hides(c.Name) && (t.isSecret(c.Name) || successor.mayBeSecret(c)) {
				columns = append(columns, c.Name)
			}
		}
		if len(columns) > 0 {
			return name, columns
		}
	}
	return change.Name{}, nil
}

func (t *table) isUnadopted(c change.Column) bool {
	if old := t.origin(c); old != nil {
		return slices.Contains(t.Skipped, old.Name)
	}
	return t.Index(c.Name) < 0
}

func (t *table) leftOut(column string) bool {
	return slices.Contains(t.Skipped, column) || slices.Contains(t.Withheld, column)
}

func (t *table) isSecret(column string) bool {
	return t.options.hides(column) || slices.Contains(t.Withheld, column)
}

func (o Options) hides(column string) bool {
	return slices.Contains(o.Exclude, column) || slices.Contains(o.Mask, column)
}

// optionsFor also hides a column that is listed in another letter case, unless
// the table has one by that very spelling.
func (c *Config) optionsFor(t change.Table) Options {
	o := c.options(t.Name)
	o.Key, o.DeletedFlag = slices.Clone(o.Key), c.column(t, o.DeletedFlag)
	for _, names := range [][]string{o.Key, o.Exclude, o.Mask} {
		for i, name := range names {
			names[i] = c.column(t, name)
		}
	}
	for _, names := range []*[]string{&o.Exclude, &o.Mask} {
		for _, name := range *names {
			for _, column := range t.Columns {
				if strings.EqualFold(column.Name, name) && change.IndexOf(t.Columns, name) < 0 {
					*names = append(*names, column.Name)
				}
			}
		}
	}
	return o.withFlag(t)
}

func (t *table) hasSecrets() bool {
	return len(t.options.Exclude)+len(t.options.Mask)+len(t.Withheld) > 0
}

// hides reports whether the replica is meant to lack a column.
func (t *table) hides(column string) bool {
	return slices.Contains(t.options.Exclude, column) || t.leftOut(column)
}

// neverReads reports whether a column's values need not even be fetched.
func (o Options) neverReads(c change.Column) bool {
	return slices.Contains(o.Exclude, c.Name) && !slices.Contains(o.Filter.Columns(), c.Name)
}

// keyOf returns the replica's key, which must be among the wanted columns.
func (o Options) keyOf(t change.Table, wanted []change.Column) ([]string, error) {
	lacking := func(name string) bool { return change.IndexOf(wanted, name) < 0 }
	key := t.Key
	// A mirror has the same rows under any key, and the log always has the source's.
	if o.Key != nil && (o.Write != sink.Mirror || len(key) == 0 || slices.ContainsFunc(key, lacking)) {
		key = o.Key
	}
	switch i := slices.IndexFunc(key, lacking); {
	case len(wanted) == 0:
		return nil, errors.New("all its columns are excluded; leave the table out with excludeTables")
	case i >= 0:
		return nil, fmt.Errorf("key column %s is excluded or does not exist; mask it instead, or set another key", key[i])
	case len(key) == 0 && (o.Write == sink.SoftDelete || o.Write == sink.History):
		return nil, fmt.Errorf("write: %s needs a key, and the table has none; give it key: or write: mirror", o.Write)
	}
	return key, nil
}

// digest changes with the settings that a table's contents depend on.
func (t *table) digest() string {
	o := t.options
	if len(o.Exclude)+len(o.Mask)+len(o.Key) == 0 && o.Filter == nil {
		return ""
	}
	keyCheck := ""
	if len(o.Mask) > 0 {
		keyCheck = newMasker(t.settings.MaskKey).maskText(change.Type{}, "")
	}
	sum := sha256.Sum256(fmt.Appendf(nil, "%q %q %q %q %s", slices.Sorted(slices.Values(o.Exclude)), slices.Sorted(slices.Values(o.Mask)), o.Key, o.Filter, keyCheck))
	return hex.EncodeToString(sum[:8])
}

// requireColumns refuses settings that name a column which no table they apply
// to has ever had: a misspelt exclude or mask would let the values through.
func (e *ends) requireColumns(tables []change.Table) error {
	records := map[change.Name]*sink.Table{}
	for _, record := range e.state.Tables {
		records[record.Source.Name] = record
	}
	var unsettled []change.Table
	for _, t := range tables {
		fresh := &table{Table: &sink.Table{Source: t}, seen: t, options: e.optionsFor(t), settings: &e.Config}
		if record := records[t.Name]; record != nil && record.Published && record.Settings == fresh.digest() ||
			record == nil && wasSelected(e.state.Selection, t.Name) {
			continue // whatever is wrong now, the source has changed, and only that table fails
		}
		unsettled = append(unsettled, t)
		if err := fresh.checkSettings(e.names(t.Name)); err != nil {
			return fault.Usagef("table %s: %w", t.Name, err)
		}
	}
	for _, rule := range append([]Rule{{Pattern: "*", Options: e.Defaults}}, e.Tables...) {
		if !slices.ContainsFunc(unsettled, func(t change.Table) bool { return matches(rule.Pattern, t.Name) }) {
			continue
		}
		var names []string
		for _, t := range tables {
			if matches(rule.Pattern, t.Name) {
				names = append(names, change.Names(t.Columns)...)
			}
		}
		for _, name := range slices.Concat(rule.Exclude, rule.Mask) {
			if !slices.ContainsFunc(tables, func(t change.Table) bool {
				return matches(rule.Pattern, t.Name) && findColumn(t, e.column(t, name)) != nil
			}) {
				return fault.Usagef("no table that matches %s has a column %q to exclude or mask%s", rule.Pattern, name, fault.Suggest(name, names))
			}
		}
	}
	return nil
}

// checkSettings lets a table that only a pattern selects lack a key: it then
// fails alone.
func (t *table) checkSettings(named bool) error {
	if t.options.Filter != nil {
		if _, err := t.options.Filter.Bind(t.seen.Columns); err != nil {
			return err
		}
	}
	if err := t.nextShape().unsuited; named || t.options.Key != nil || len(t.seen.Key) > 0 {
		return err
	}
	return nil
}
