package rest

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/tidwall/gjson"
	"github.com/zeebo/xxh3"

	"github.com/millrace/millrace/internal/change"
	"github.com/millrace/millrace/internal/flatten"
)

var (
	errRepeats = errors.New("records that differ have the same one")
	errNoKey   = errors.New("a record has none")
)

// settleKey takes the user's key, else the replica's, else id if that will do.
func (f *fetch) settleKey(ctx context.Context, m memory) error {
	if f.key = f.ask.Key; len(f.key) == 0 {
		for _, field := range f.Key {
			f.key = append(f.key, columnName(field))
		}
	}
	for _, column := range f.key {
		if err := f.lacks(m, column); err != nil && f.spool.Count > 0 {
			return fmt.Errorf("key: %w", err)
		}
	}
	if len(f.key) > 0 {
		return f.findRepeats(ctx, m, false)
	}
	known, columns := f.recall(m), f.columns(m)
	for _, id := range []string{"id", "Id", "ID", "_id"} {
		if slices.Contains(columns, id) || len(columns) == 0 && f.spool.Count == 0 {
			f.key = []string{id}
			break
		}
	}
	// The choice stands, since a few records could not tell it again.
	if i := slices.IndexFunc(known, func(t change.Table) bool { return t.Name == f.name }); i >= 0 && len(known[i].Key) == 0 {
		f.key = nil
	} else if i >= 0 && slices.Equal(known[i].Key, f.key) {
		return f.findRepeats(ctx, m, false)
	}
	if f.key == nil {
		return nil
	}
	if err := f.findRepeats(ctx, m, true); errors.Is(err, errRepeats) || errors.Is(err, errNoKey) {
		f.warnings = append(f.warnings, fmt.Sprintf("%s is not taken as the key, since %v; without a key, arrays stay JSON: set key", f.key[0], err))
		f.key, f.superseded, f.shifted = nil, nil, false
	} else if err != nil {
		return err
	}
	return nil
}

// findRepeats compares keys as the columns hold them, where 1 and 1.0 are one.
// On trial, a key may come again only as paging brings about: with the same
// record, or with a later state of it on a later page.
func (f *fetch) findRepeats(ctx context.Context, m memory, onTrial bool) error {
	type sighting struct {
		number, page int
		content      uint64
	}
	var (
		l       = f.layout(m)
		columns = slices.DeleteFunc(slices.Clone(l.Tables[0].Columns), func(c change.Column) bool { return !slices.Contains(f.key, c.Name) })
		values  = change.NewRows(columns)
		seen    = make(map[xxh3.Uint128]sighting, f.spool.Count)
		encoded []byte
	)
	f.superseded = map[int]bool{}
	return f.spool.Each(ctx, func(number, page int, record string) error {
		values.Reset()
		encoded = encoded[:0]
		for i, c := range columns {
			value := l.Value(record, c.Name)
			if value.Type == gjson.Null && onTrial {
				return errNoKey
			} else if value.Type == gjson.Null {
				return fmt.Errorf("the key is %s, and %w on page %d; set a key that every record has", c.Name, errNoKey, page)
			}
			flatten.AddText(&values[i], flatten.Text(value))
			encoded = values[i].AppendKey(encoded, 0)
		}
		key, now := xxh3.Hash128(encoded), sighting{number: number, page: page, content: xxh3.HashString(record)}
		if before, repeated := seen[key]; repeated {
			changed := before.content != now.content
			moved := changed && before.page != page
			if onTrial && changed && (!moved || f.cursorFor(f.ask).Field == "") {
				return errRepeats
			}
			f.superseded[before.number], f.shifted = true, f.shifted || moved
		}
		seen[key] = now
		return nil
	})
}
