package unittest

import (
	"context"
	"encoding/json"
	"fmt"
	"math/big"
	"strconv"
	"strings"

	"github.com/millrace/millrace/internal/change"
	"github.com/millrace/millrace/internal/datafile"
	"github.com/millrace/millrace/internal/dialect"
	"github.com/millrace/millrace/internal/expr"
	"github.com/millrace/millrace/internal/fault"
	"github.com/millrace/millrace/internal/orchestrate"
)

// value is a cell made comparable by its column's type.
type value struct {
	// key is equal for equal values, and shown is for people.
	key, shown string
}

// compare returns how the warehouse differs from an expected table, or "".
func (t *table) compare(ctx context.Context, db *orchestrate.Warehouse) string {
	actual, err := t.fetch(ctx, db)
	if err != nil {
		return err.Error()
	}
	names, places := change.Names(actual.Columns), []int{}
	for _, column := range t.columns {
		i := expr.IndexName(names, column.Key)
		if i < 0 {
			return fmt.Sprintf("there is no column %q%s", column.Key, fault.Suggest(column.Key, names))
		}
		if found := actual.Columns[i].Type; column.Value != "" && !isType(found, column.Value) {
			return fmt.Sprintf("column %s: expected the type %s but found %s", column.Key, column.Value, found)
		}
		places = append(places, i)
	}
	if len(places) == 0 { // rows that are not expected are shown whole
		for i := range names {
			places = append(places, i)
		}
	}
	d := diff{ordered: t.ordered, want: make([][]value, len(t.rows)), got: make([][]value, len(actual.Rows))}
	for c, place := range places {
		column := actual.Columns[place]
		d.columns = append(d.columns, column.Name)
		parser := datafile.NewParser(column.Type)
		for r, w := range t.rows {
			if c < len(w.cells) {
				d.want[r] = append(d.want[r], expectedValue(w.cells[c], column.Type, parser))
			} else {
				d.want[r] = append(d.want[r], null)
			}
		}
		for r, cells := range actual.Rows {
			d.got[r] = append(d.got[r], valueOf(cells[place], column.Type))
		}
	}
	return d.String()
}

// isType compares types as job files tell them apart, which is not by the
// width of an integer or a float.
func isType(found change.Type, declared string) bool {
	want, err := dialect.ParseType(declared, "", "")
	name, size, scale := dialect.JobType(found)
	wantName, wantSize, wantScale := dialect.JobType(want)
	return err == nil && name == wantName && size == wantSize && scale == wantScale
}

func (t *table) fetch(ctx context.Context, db *orchestrate.Warehouse) (orchestrate.Answer, error) {
	if t.query != "" {
		return db.Ask(ctx, t.query, orchestrate.Quota{})
	}
	target, err := db.Table(t.parts[0], t.parts[1], t.parts[2])
	if err != nil {
		return orchestrate.Answer{}, err
	}
	if found, err := db.Inspect(ctx, db.Dialect.Describe(target.Name)); err != nil {
		return found, err
	} else if len(found.Rows) == 0 {
		return found, fmt.Errorf("there is no table %s", target.Name)
	}
	return db.Inspect(ctx, "SELECT * FROM "+target.SQL)
}

var null = value{key: "null", shown: "NULL"}

// expectedValue makes a cell that is no value of the type unequal to all that are.
func expectedValue(c cell, t change.Type, parser *datafile.Parser) value {
	if c.null {
		return null
	}
	v := change.Vector{Type: t}
	if c.addTo(&v, parser) != nil {
		return value{key: "unfit " + c.text, shown: c.text + " (which is no " + t.String() + ")"}
	}
	return valueOf(orchestrate.Cell{Text: v.Text(0)}, t)
}

// floatDigits leaves out the last places, which depend on the order of a sum.
const floatDigits = 14

func valueOf(c orchestrate.Cell, t change.Type) value {
	if c.Null {
		return null
	}
	v := value{key: c.Text, shown: c.Text}
	switch t.Kind {
	case change.Text:
		v.shown = strconv.Quote(c.Text)
	case change.Float64:
		if f, err := strconv.ParseFloat(c.Text, 64); err == nil {
			v.key = strconv.FormatFloat(f+0, 'g', floatDigits, 64) // adding zero makes 0 of -0
		}
	case change.JSON:
		var document any
		decoder := json.NewDecoder(strings.NewReader(c.Text))
		if decoder.UseNumber(); decoder.Decode(&document) == nil {
			v.key = fmt.Sprintf("%#v", withExactNumbers(document)) // which sorts keys
		}
	default:
	}
	v.key = "=" + v.key
	return v
}

// withExactNumbers gives 1.50 and 1.5 one form, and keeps them apart from "1.5".
func withExactNumbers(document any) any {
	switch document := document.(type) {
	case map[string]any:
		for key, member := range document {
			document[key] = withExactNumbers(member)
		}
	case []any:
		for i, item := range document {
			document[i] = withExactNumbers(item)
		}
	case json.Number:
		if exact, ok := new(big.Rat).SetString(string(document)); ok {
			return [1]string{exact.RatString()}
		}
	}
	return document
}
