package rest

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
	"github.com/zeebo/xxh3"

	"github.com/millrace/millrace/internal/change"
	"github.com/millrace/millrace/internal/flatten"
)

// More records than this do not change and move during one fetch: their key is none.
const fewChanges, mostChangedPercent = 2, 10

var (
	errRepeats = errors.New("records that differ have the same one")
	errNoKey   = errors.New("a record has none")
)

// settleKey takes the user's key, else the replica's, else id if that will do.
func (f *fetch) settleKey(ctx context.Context, m memory) error {
	fields := f.ask.Key
	if len(fields) == 0 {
		fields = f.Key
	}
	for _, field := range fields {
		column, err := f.columnOf(m, field)
		if err != nil {
			return fmt.Errorf("key: %w", err)
		}
		f.key = append(f.key, column)
	}
	if len(f.key) > 0 {
		return f.findRepeats(ctx, m, false)
	}
	known, columns := f.recall(m), change.Names(f.root(m).Columns)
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
		f.key, f.superseded, f.repeats, f.shifted = nil, nil, 0, false
	} else if err != nil {
		return err
	}
	return nil
}

// findRepeats compares keys as the columns hold them, where 1 and 1.0 are one.
// A key may come again only as paging brings about: with the same record, or now
// and then with a later state of it on a later page. On trial, that takes a cursor.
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
		changes int
	)
	name := strings.Join(f.key, ", ")
	refuse := func(where string) error {
		if onTrial {
			return errRepeats
		}
		return fmt.Errorf("%s is no key, since %w (%s); set key to the fields that tell records apart", name, errRepeats, where)
	}
	f.superseded = map[int]bool{}
	err := f.spool.Each(ctx, func(number, page int, record string) error {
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
		key, now := xxh3.Hash128(encoded), sighting{number: number, page: page, content: contentOf(gjson.Parse(record))}
		if before, repeated := seen[key]; repeated {
			changed, moved := before.content != now.content, before.page != page
			if changed && (!moved || onTrial && f.cursorFor(f.ask).Field == "") {
				return refuse(fmt.Sprintf("records %d and %d, on page %d", before.number+1, number+1, page))
			}
			if f.superseded[before.number] = true; moved {
				f.repeats++
			}
			if changed {
				changes++
			}
		}
		seen[key] = now
		return nil
	})
	switch {
	case err != nil || changes == 0:
		return err
	case changes > fewChanges && changes*100 > f.spool.Count*mostChangedPercent:
		return refuse(fmt.Sprintf("%d of %d", changes, f.spool.Count))
	}
	f.shifted = true
	f.warnings = append(f.warnings, fmt.Sprintf("records on different pages have the same %s and other values (%d of %d), and the last is kept; "+
		"unless they changed during the fetch, set key to the fields that tell them apart", name, changes, f.spool.Count))
	return nil
}

// contentOf is a digest that ignores spacing and the order of fields.
func contentOf(value gjson.Result) (digest uint64) {
	if value.Type != gjson.JSON {
		return xxh3.HashString(value.Raw)
	}
	for name, inner := range value.ForEach {
		if value.IsObject() {
			digest += xxh3.HashStringSeed(name.Str, contentOf(inner))
		} else {
			digest = xxh3.HashStringSeed("[", digest*31+contentOf(inner))
		}
	}
	return digest
}
