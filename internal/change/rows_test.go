package change

import (
	"math/big"
	"math/rand/v2"
	"slices"
	"testing"
)

func TestWidest(t *testing.T) {
	for _, c := range [][3]Type{
		{of(Int16), of(Int64), of(Int64)},
		{of(Int64), of(Int32), of(Int64)},
		{of(Float32), of(Float64), of(Float64)},
		{of(Int32), decimal(5, 2), decimal(12, 2)},
		{of(Int64), decimal(18, 0), decimal(19, 0)},
		{decimal(38, 0), decimal(2, 1), of(Text)},
		{of(Int64), of(Float64), of(Text)},
		{of(Timestamp), of(TimestampTZ), of(Text)},
	} {
		if got := Widest(c[0], c[1]); got != c[2] {
			t.Errorf("Widest(%s, %s) = %s, want %s", c[0], c[1], got, c[2])
		}
	}
}

func TestConvertToWidestIsExact(t *testing.T) {
	r := rand.New(rand.NewPCG(4, 4))
	for _, from := range allTypes {
		v := randomValues(r, from, 50)
		for _, other := range allTypes {
			to := Widest(from, other)
			if !to.Holds(from) || !to.Holds(other) {
				t.Errorf("%s does not hold both %s and %s", to, from, other)
			}
			got := v.Convert(to)
			for i := range v.Len() {
				same := got.Text(i) == v.Text(i)
				switch to.Kind {
				case Decimal:
					a, _ := new(big.Rat).SetString(v.Text(i))
					b, _ := new(big.Rat).SetString(got.Text(i))
					same = a.Cmp(b) == 0
				case Float64:
					same = got.Words[i] == v.Words[i]
				default:
				}
				if !same || got.States[i] != Value {
					t.Fatalf("%s %q as %s is %q", from, v.Text(i), to, got.Text(i))
				}
			}
		}
	}
}

func TestConvertStates(t *testing.T) {
	v := parsed(of(Int32), "1", "40000", "3000000000")
	v.AddState(Null)
	v.AddState(Unchanged)
	for to, want := range map[Type][]State{
		of(Int16): {Value, Outlier, Outlier, Null, Unchanged},
		of(Int64): {Value, Value, Value, Null, Unchanged},
		of(Text):  {Value, Value, Value, Null, Unchanged},
	} {
		if got := v.Convert(to); !slices.Equal(got.States, want) || got.Text(2) != "3000000000" {
			t.Errorf("as %s: %+v", to, got)
		}
	}
}

func TestJoinedKeysDoNotCollide(t *testing.T) {
	for _, v := range []*Vector{
		parsed(of(Text), "", "x", "xy", "y", "yz", "z", "\x00", "\x01", "\x00\x00", "\x01x"),
		parsed(of(Int64), "0", "1", "256", "", "x"),
		parsed(decimal(38, 0), "0", "1", "18446744073709551616", "NaN"),
		parsed(of(Float64), "0", "-0", "NaN"),
	} {
		v.AddState(Null)
		v.AddState(Unchanged)
		keys := map[string]bool{}
		for i := range v.Len() {
			for j := range v.Len() {
				keys[string(v.AppendKey(v.AppendKey(nil, i), j))] = true
			}
		}
		if len(keys) != v.Len()*v.Len() {
			t.Errorf("pairs of %d values of %s have only %d keys", v.Len(), v.Type, len(keys))
		}
	}
}

func TestSliceKeepsImagesWithTheirChanges(t *testing.T) {
	b := NewBatch(Name{}, []Column{{Type: of(Date)}}, nil)
	b.Changes = []Change{{Op: Update, Old: 0}, {Op: Insert, Old: NoImage}, {Op: Update, Old: 1}}
	b.Before[0] = *parsed(of(Date), "2001-01-01", "0000-00-00")
	b.After[0] = *parsed(of(Date), "2002-01-01", "2003-01-01", "2004-00-00")
	part := b.Slice(1, 3)
	if part.Changes[0].Old != NoImage || part.Before[0].Text(int(part.Changes[1].Old)) != "0000-00-00" ||
		part.After[0].Text(0) != "2003-01-01" || part.After[0].Text(1) != "2004-00-00" {
		t.Errorf("got %+v", part)
	}
}

func TestOrdersCompareAsBytes(t *testing.T) {
	orders := []Order{NewOrder(1, 255, 9), NewOrder(1, 256, 0), NewOrder(1, 1<<63, 0), NewOrder(2, 0, 0), NewOrder(256, 0, 0)}
	for i, o := range orders[1:] {
		if orders[i] >= o || orders[i].String() >= o.String() {
			t.Errorf("%s is not before %s", orders[i], o)
		}
	}
}

func TestKindsAreStoredByName(t *testing.T) {
	for _, typ := range allTypes {
		var back Kind
		name, _ := typ.Kind.MarshalText()
		if err := back.UnmarshalText(name); err != nil || back != typ.Kind {
			t.Errorf("%s comes back as %s, %v", name, back, err)
		}
	}
	if new(Kind).UnmarshalText([]byte("tensor")) == nil {
		t.Error("an unknown kind was accepted")
	}
}
