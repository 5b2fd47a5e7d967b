package replicate

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"hash"
	"slices"

	"github.com/millrace/millrace/internal/change"
	"github.com/millrace/millrace/internal/fault"
	"github.com/millrace/millrace/internal/secret"
	"github.com/millrace/millrace/internal/sink"
)

// This file decides which of a source table's columns reach the replica, and
// in what form.

// wantedColumns returns the columns that the replica takes, and notes in the
// revision those that it leaves out on its own.
func (t *table) wantedColumns(r *revision) (wanted []change.Column) {
	// Without identities, any new column may be a lost secret one, renamed.
	secretLost := slices.ContainsFunc(t.Source.Columns, func(old change.Column) bool { return t.isSecret(old.Name) && t.isGone(old) })
	for _, c := range t.seen.Columns {
		old := t.origin(c)
		identified := c.ID != 0 && t.seen.ID == t.Source.ID
		switch {
		case slices.Contains(t.options.Exclude, c.Name):
		case t.adopting || !t.Published || slices.Contains(t.options.Mask, c.Name):
			wanted = append(wanted, c)
		case old != nil && (slices.Contains(t.Withheld, old.Name) || old.Name != c.Name && t.isSecret(old.Name)), old == nil && secretLost && !identified:
			r.withheld = append(r.withheld, c.Name)
		case t.settings.SchemaChanges == AdoptNothing && (old == nil && t.Index(c.Name) < 0 || old != nil && slices.Contains(t.Skipped, old.Name)) && !slices.Contains(t.seen.Key, c.Name):
			r.skipped = append(r.skipped, c.Name)
		default:
			wanted = append(wanted, c)
		}
	}
	return wanted
}

func (t *table) leftOut(column string) bool {
	return slices.Contains(t.Skipped, column) || slices.Contains(t.Withheld, column)
}

func (t *table) isSecret(column string) bool {
	return slices.Contains(t.options.Exclude, column) || slices.Contains(t.options.Mask, column) || slices.Contains(t.Withheld, column)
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

// conceal masks a batch, and blanks what the replica must not have, before any
// of it can reach a file. A column of unknown name may be a secret one.
func (t *table) conceal(batch *change.Batch) {
	if !t.hasSecrets() {
		return
	}
	var next revision
	wanted, masker := t.wantedColumns(&next), newMasker(t.settings.MaskKey)
	for i, c := range batch.Columns {
		for _, rows := range []change.Rows{batch.After, batch.Before} {
			switch {
			case slices.Contains(t.options.Mask, c.Name) && !slices.Contains(t.options.Exclude, c.Name):
				rows[i] = masker.mask(&rows[i])
			case change.IndexOf(wanted, c.Name) < 0 && (t.hides(c.Name) || t.Index(c.Name) < 0):
				blank := change.Vector{Type: c.Type}
				for range rows[i].States {
					blank.AddState(change.Unchanged)
				}
				rows[i] = blank
			}
		}
	}
}

// masker replaces values with the HMAC-SHA256 of their text, in hex. Equal
// values stay equal across tables, so joins still work.
type masker struct {
	mac       hash.Hash
	text, sum []byte
}

func newMasker(key secret.Value) *masker {
	return &masker{mac: hmac.New(sha256.New, []byte(key.Reveal()))}
}

func (m *masker) mask(v *change.Vector) change.Vector {
	masked := change.Vector{Type: change.Type{Kind: change.Text}}
	for i, state := range v.States {
		if state == change.Null || state == change.Unchanged {
			masked.AddState(state)
			continue
		}
		m.text = v.AppendText(m.text[:0], i)
		m.mac.Reset()
		m.mac.Write(m.text)
		m.sum = m.mac.Sum(m.sum[:0])
		m.text = hex.AppendEncode(m.text[:0], m.sum)
		masked.AddBytes(m.text)
	}
	return masked
}

func (m *masker) maskText(t change.Type, text string) string {
	v := change.Vector{Type: t}
	v.AddText([]byte(text))
	masked := m.mask(&v)
	return masked.Text(0)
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
		fresh := &table{Table: &sink.Table{Source: t}, seen: t, options: e.options(t.Name), settings: &e.Config}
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
			if !slices.Contains(names, name) {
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
