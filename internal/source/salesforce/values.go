package salesforce

import (
	"slices"
	"strings"
	"sync"

	"github.com/millrace/millrace/internal/change"
	"github.com/millrace/millrace/internal/flatten"
	"github.com/millrace/millrace/internal/source"
)

const (
	batchRows  = 4096
	batchBytes = 4 << 20
	// usualPrecision is the most digits that a number field can be declared with.
	usualPrecision = 18
	// subquery is our own type of field, for a subquery's records.
	subquery = "subquery"
)

var kinds = map[string]change.Kind{
	"boolean": change.Bool, "int": change.Int64, "long": change.Int64,
	"currency": change.Decimal, "percent": change.Decimal, "double": change.Decimal,
	"date": change.Date, "datetime": change.TimestampTZ, "time": change.Time,
	"complexvalue": change.JSON, "address": change.JSON, "location": change.JSON, subquery: change.JSON,
}

// isColumn is false for a compound field, whose parts are fields too, and for a
// file's contents, of which a query gives only the address.
func (f field) isColumn() bool {
	return !slices.Contains([]string{"address", "location", "base64"}, f.Type)
}

// suitsCSV is false where only JSON tells the value's form.
func (f field) suitsCSV() bool { return f.Type != "anyType" && f.Type != "complexvalue" }

func (f field) columnType() change.Type {
	t := change.Type{Kind: kinds[f.Type]}
	if t.Kind == change.Decimal {
		t.Precision = min(max(f.Precision, usualPrecision), change.MaxPrecision)
		t.Scale = min(max(f.Scale, 0), t.Precision)
	}
	return t
}

// canonical gives a value the one text that both routes share. Salesforce has no
// empty strings, so "" is NULL.
func (f field) canonical(text string) string {
	switch kinds[f.Type] {
	case change.Int64, change.Decimal:
		if text = flatten.PlainNumber(text); strings.Contains(text, ".") && !strings.ContainsAny(text, "eE") {
			text = strings.TrimSuffix(strings.TrimRight(text, "0"), ".")
		}
	case change.Time:
		text = strings.TrimSuffix(text, "Z")
	}
	return text
}

// widening has the types that an object's numbers have turned out to need. A
// declared scale only guides the display: the API and formulas store more digits.
type widening struct {
	mu      sync.Mutex
	columns []change.Column
}

func (o *org) wideningOf(name string) *widening {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.widened[name] == nil {
		o.widened[name] = new(widening)
	}
	return o.widened[name]
}

func (w *widening) all() []change.Column {
	w.mu.Lock()
	defer w.mu.Unlock()
	return slices.Clone(w.columns)
}

func (w *widening) admit(c change.Column, number string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if change.IndexOf(w.columns, c.Name) < 0 {
		w.columns = append(w.columns, c)
	}
	at := &w.columns[change.IndexOf(w.columns, c.Name)].Type
	*at = flatten.Widen(*at, number)
}

// widest also holds the values of the named column, if there is one among others.
func widest(t change.Type, others []change.Column, name string) change.Type {
	if i := change.IndexOf(others, name); i >= 0 {
		return change.Widest(others[i].Type, t)
	}
	return t
}

// batcher makes rows of records, which have a text for each field.
type batcher struct {
	columns []change.Column
	fields  []field
	emit    func(change.Rows) error
	// widening may be nil if the columns are known to be wide enough.
	widening *widening

	rows      change.Rows
	overtaken bool
}

// add goes on after a number without room, so that one more reading is enough for all.
func (b *batcher) add(record []string) error {
	if b.rows == nil {
		b.rows = change.NewRows(b.columns)
	}
	for i, text := range record {
		v := &b.rows[i]
		if text = b.fields[i].canonical(text); text == "" {
			v.AddState(change.Null)
			continue
		}
		flatten.AddText(v, text)
		if v.Type.Kind == change.Decimal && v.States[v.Len()-1] == change.Outlier && b.widening != nil && flatten.Widen(v.Type, text) != v.Type {
			b.widening.admit(b.columns[i], text)
			b.overtaken = true
		}
	}
	if b.rows.Len() < batchRows && b.rows.Size() < batchBytes {
		return nil
	}
	return b.flush()
}

func (b *batcher) flush() error {
	defer b.rows.Reset()
	if b.overtaken || b.rows.Len() == 0 {
		return nil
	}
	return b.emit(b.rows)
}

func (b *batcher) finish() error {
	if b.overtaken {
		return source.ErrOvertaken
	}
	return b.flush()
}
