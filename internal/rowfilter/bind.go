package rowfilter

import (
	"bytes"
	"cmp"
	"fmt"
	"math"
	"math/big"
	"strings"

	"github.com/millrace/millrace/internal/change"
	"github.com/millrace/millrace/internal/fault"
)

// Verdict is what a filter says of a row.
type Verdict uint8

// The verdicts. Only Yes keeps a row.
const (
	No Verdict = iota
	Yes
	// Null is SQL's unknown: the answer rests on a NULL.
	Null
	// Unknown means that the answer rests on a field that was not sent.
	Unknown
)

// Row gives a row's field in a column, as a vector and a place in it.
type Row func(column int) (*change.Vector, int)

// Test is a filter bound to columns. It is safe for concurrent use.
type Test func(Row) Verdict

// Bind checks the filter's names and constants against some columns.
func (f *Filter) Bind(columns []change.Column) (Test, error) {
	for _, name := range f.columns {
		if change.IndexOf(columns, name) < 0 {
			return nil, fmt.Errorf("the filter names no column %q%s", name, fault.Suggest(name, change.Names(columns)))
		}
	}
	return bind(f.root, columns)
}

func bind(n node, columns []change.Column) (Test, error) {
	switch n := n.(type) {
	case junction:
		return bindJunction(n, columns)
	case negation:
		test, err := bind(n.term, columns)
		return func(r Row) Verdict { return [...]Verdict{No: Yes, Yes: No, Null: Null, Unknown: Unknown}[test(r)] }, err
	case nullTest:
		column := change.IndexOf(columns, n.column.text)
		return func(r Row) Verdict {
			v, i := r(column)
			if v.States[i] == change.Unchanged {
				return Unknown
			}
			return verdict(v.States[i] == change.Null)
		}, nil
	case undeleted:
		return bindUndeleted(change.IndexOf(columns, n.flag)), nil
	case pattern:
		return ofValue(change.IndexOf(columns, n.column.text), func(_ Row, v *change.Vector, i int) Verdict {
			return verdict(n.like.Match(v.AppendText(nil, i)))
		}), nil
	case comparison:
		return bindComparison(n, columns)
	}
	return nil, fmt.Errorf("unknown part %T of a filter", n)
}

func bindJunction(j junction, columns []change.Column) (Test, error) {
	tests := make([]Test, len(j.terms))
	for i, term := range j.terms {
		var err error
		if tests[i], err = bind(term, columns); err != nil {
			return nil, err
		}
	}
	neutral, decisive := verdict(j.all), verdict(!j.all)
	return func(r Row) Verdict {
		result := neutral
		for _, test := range tests {
			if v := test(r); v == decisive {
				return v
			} else if v != neutral {
				result = max(result, v)
			}
		}
		return result
	}, nil
}

func verdict(yes bool) Verdict {
	if yes {
		return Yes
	}
	return No
}

// ofValue applies a test to fields that have a value. An outlier, such as NaN
// or a zero date, compares like NULL.
func ofValue(column int, test func(r Row, v *change.Vector, i int) Verdict) Test {
	return func(r Row) Verdict {
		switch v, i := r(column); v.States[i] {
		case change.Value:
			return test(r, v, i)
		case change.Unchanged:
			return Unknown
		default:
			return Null
		}
	}
}

// ordering compares two values; false means that they have no order.
type ordering func(a *change.Vector, i int, b *change.Vector, j int) (int, bool)

func bindComparison(c comparison, columns []change.Column) (Test, error) {
	left := change.IndexOf(columns, c.left.text)
	leftType := columns[left].Type
	var order ordering
	judge := func(a *change.Vector, i int, b *change.Vector, j int) Verdict {
		if sign, ordered := order(a, i, b, j); ordered {
			return verdict(c.holds[sign+1])
		}
		return Null
	}
	if c.right.isColumn {
		right := change.IndexOf(columns, c.right.text)
		switch rightType := columns[right].Type; {
		case isNumeric(leftType) && isNumeric(rightType):
			order = byNumber
		case leftType.Plain() == rightType.Plain():
			order = orderOf(leftType)
		default:
			return nil, fmt.Errorf("the filter compares column %s, a %s, with column %s, a %s", c.left.text, leftType, c.right.text, rightType)
		}
		return ofValue(left, func(r Row, a *change.Vector, i int) Verdict {
			return ofValue(right, func(_ Row, b *change.Vector, j int) Verdict { return judge(a, i, b, j) })(r)
		}), nil
	}
	constant, text := &change.Vector{Type: leftType}, c.right.text
	if word, isBool := map[string]string{"true": "1", "false": "0"}[text]; isBool && leftType.Kind.IsNumber() {
		text = word // MySQL's booleans are integers
	}
	constant.AddText([]byte(text))
	_, isNumber := new(big.Rat).SetString(text)
	switch fits := constant.States[0] == change.Value; {
	case fits && (leftType.Kind != change.Text || !c.right.isNumber && !isNumeric(leftType)):
		order = orderOf(leftType)
	case isNumber && (isNumeric(leftType) || leftType.Kind == change.Text):
		order = byNumber
	default:
		return nil, fmt.Errorf("the filter compares column %s with %q, which is no %s", c.left.text, text, leftType)
	}
	return ofValue(left, func(_ Row, v *change.Vector, i int) Verdict { return judge(v, i, constant, 0) }), nil
}

// isNumeric includes the decimals that are too wide for any kind but text.
func isNumeric(t change.Type) bool {
	return t.Kind.IsNumber() || strings.HasPrefix(t.Native, "numeric") || strings.HasPrefix(t.Native, "decimal")
}

func byNumber(a *change.Vector, i int, b *change.Vector, j int) (int, bool) {
	x, isX := new(big.Rat).SetString(a.Text(i))
	y, isY := new(big.Rat).SetString(b.Text(j))
	if !isX || !isY {
		return 0, false
	}
	return x.Cmp(y), true
}

func orderOf(t change.Type) ordering {
	padded := t.Native == "bpchar" || strings.HasPrefix(t.Native, "character(")
	return func(a *change.Vector, i int, b *change.Vector, j int) (int, bool) {
		switch {
		case padded:
			return bytes.Compare(bytes.TrimRight(a.Bytes(i), " "), bytes.TrimRight(b.Bytes(j), " ")), true
		case t.Layout() == change.InBytes:
			return bytes.Compare(a.Bytes(i), b.Bytes(j)), true
		case t.Kind == change.Float32 || t.Kind == change.Float64:
			x, y := a.Float(i), b.Float(j)
			return cmp.Compare(x, y), !math.IsNaN(x) && !math.IsNaN(y)
		case t.Layout() == change.InWords:
			return cmp.Compare(a.Words[i], b.Words[j]), true
		}
		x, y := a.Wides[i], b.Wides[j]
		switch t.Kind {
		case change.Interval:
			return cmp.Compare(length(x), length(y)), true
		case change.Decimal:
			return cmp.Or(cmp.Compare(int64(x.Hi), int64(y.Hi)), cmp.Compare(x.Lo, y.Lo)), true
		default:
			return cmp.Or(cmp.Compare(x.Hi, y.Hi), cmp.Compare(x.Lo, y.Lo)), true
		}
	}
}

// length is an interval in microseconds, with months of 30 days as in SQL.
func length(interval change.Wide) float64 {
	const microsPerDay = 86_400e6
	months, days, micros := interval.Interval()
	return (float64(months)*30+float64(days))*microsPerDay + float64(micros)
}
